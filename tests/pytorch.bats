#!/usr/bin/env bats
# explain on PyTorch programs, and the snippets of docs/pytorch.md. Python is no dependency, so most of these may skip.

load helpers
load explained

need_module() {
    need_gpu
    python3 -c "import $1" 2>/dev/null || skip "needs Python with $1"
}

# A saved GPU trace, explained as if PyTorch had made it.
as_pytorch() { { gzip -dc "tests/traces/$1.trace.gz" && echo 'pytorch 0 0'; } | "$BUILD/sim/traces/explain" 2>&1; }

@test "a PyTorch program gets its cures in PyTorch's words" {
    for pair in malloc_chunks:pin_memory=True short_syncs:.item pool_never_used:wait_stream tiny_kernels:torch.compile; do
        COLUMNS=1000 run -0 as_pytorch "${pair%:*}"
        says "${pair#*:}"
        never_says cudaMallocHost
        never_says cudaStreamWaitEvent
    done
}

@test "what comes before a PyTorch program's kernels are all loaded is left out, and the report says so" {
    run -0 as_pytorch pin_every_call
    says "Left out: PyTorch's start-up"
    first_finding_is repeated-setup
}

@test "--races finds PyTorch's three usual races, and none in their repairs" {
    need_module torch
    for pair in missing_wait:wait_stream reused_block:record_stream early_read:non_blocking=True; do
        run -1 alone "$EXPLAIN" --races python3 "tests/torch/${pair%:*}.py"
        first_finding_is race "$pair"
        says "${pair#*:}"
        run -0 alone "$EXPLAIN" --races python3 "tests/torch/${pair%:*}.py" fixed
        says result=ok
    done
    run -0 alone "$EXPLAIN" --races python3 tests/torch/training.py
    says result=ok
    run -0 alone "$EXPLAIN" --races python3 tests/torch/libraries.py
    says result=ok
}

@test "explain names pageable batches and an .item() in every step, and nothing in their repairs" {
    need_module torch
    for pair in loader:pin_memory=True training:.item; do
        run -0 alone "$EXPLAIN" python3 "tests/torch/${pair%:*}.py"
        says "${pair#*:}"
        run -0 alone "$EXPLAIN" python3 "tests/torch/${pair%:*}.py" fixed
        never_says 'finding['
    done
}

@test "the snippets for PyTorch and CuPy run" {
    need_module 'torch, cupy'
    awk '/^```/ { inside = $0 == "```python"; next } inside' docs/pytorch.md >"$BATS_TEST_TMPDIR/snippets.py"
    run -0 alone python3 "$BATS_TEST_TMPDIR/snippets.py"
    [[ $output == $'8.0\n8.0' ]]
}
