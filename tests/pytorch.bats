#!/usr/bin/env bats
# explain on PyTorch programs, and the snippets of docs/pytorch.md. Python is no dependency, so most of these may skip.

load helpers
load explained

need_module() {
    need_gpu
    python3 -c "import $1" 2>/dev/null || skip "needs Python with $1"
}

# A saved GPU trace, explained as if PyTorch had made it, after an optional edit by sed.
as_pytorch() { { gzip -dc "tests/traces/$1.trace.gz" | sed "${2:-}" && echo 'pytorch 0 0'; } | "$BUILD/sim/traces/explain" 2>&1; }

@test "a PyTorch program gets its cures in PyTorch's words" {
    for pair in malloc_chunks:pin_memory=True short_syncs:.item pool_never_used:wait_stream tiny_kernels:torch.compile; do
        COLUMNS=1000 run -0 as_pytorch "${pair%:*}"
        says "${pair#*:}"
        never_says cudaMallocHost
        never_says cudaStreamWaitEvent
    done
}

@test "the event queries of PyTorch's allocators are no waits" {
    run -0 as_pytorch poll-each-stream
    first_finding_is blocking-call
    run -0 as_pytorch poll-each-stream s/cudaStreamQuery/cudaEventQuery/
    never_finds blocking-call queries
}

@test "--races finds PyTorch's three usual races, and none in their repairs" {
    need_module torch
    # Python is slow to start, and these are not timed, so they run together.
    # shellcheck disable=SC2016  # for the inner shell
    printf '%s\n' {missing_wait,reused_block,early_read}.py{,' fixed'} training.py libraries.py |
        alone xargs -P 8 -I{} sh -c '{ "$0" --races python3 tests/torch/{}; echo "status $?"; } >"$1/{}" 2>&1' "$EXPLAIN" "$BATS_TEST_TMPDIR"
    for pair in missing_wait:wait_stream reused_block:record_stream early_read:non_blocking=True; do
        run cat "$BATS_TEST_TMPDIR/${pair%:*}.py"
        [[ $(findings) == race ]]
        says "${pair#*:}"
        says 'status 1'
    done
    for program in {missing_wait,reused_block,early_read}'.py fixed' training.py libraries.py; do
        run cat "$BATS_TEST_TMPDIR/$program"
        says result=ok
        says 'status 0'
    done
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
