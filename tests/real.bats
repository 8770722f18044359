#!/usr/bin/env bats
# The analysis, on the traces that the programs of tests/real/ and tests/torch/ left on an H200. They started side by
# side and took turns at their loops, so their start-ups are slow. The waits for a turn are cut out, except JAX's.
# Those of cupy_streams, recurrent and vit are from an H100, and from drafts of these programs with other lines.

load helpers
load explained

real() { gzip -dc "tests/traces/real-$1.trace.gz" | sed "${2:-}" | "$BUILD/sim/traces/explain" 2>&1; }

# line_of FILE TEXT  As a report names it.
line_of() { echo "${1##*/}:$(grep -nF -m 1 -- "$2" "tests/$1" | cut -d : -f 1)"; }

# The last two fields say how long the loop and its repair took there, in ms: traced, except fft's.
@test "the first finding is the real mistake, at the user's line, in the library's words, and its saving is right" {
    while IFS='|' read -r -u 5 name finding file text words slow fixed; do
        echo "$name"
        run -0 real "$name-slow"
        first_finding_is "$finding" "$name"
        [[ $(grep -m 1 '^finding' <<<"$output") =~ \($(line_of "$file" "$text")[,\)] ]]
        says "$words"
        is_consistent
        holds '(predicted - 100 * (1 - fixed / slow)) ^ 2 <= 15 ^ 2' predicted="$(saving)" slow="$slow" fixed="$fixed"
    done 5<<'END'
gen|launch-bound|real/gen.py|model.generate|torch.cuda.graph|700.5|119.0
numba|default-stream|real/numba_prog.py|else slot.stream|kernel[blocks, threads, s]|1028.6|666.4
fft|blocking-call|real/fft.cu|cuda::par.on|par_nosync|117.9|68.6
loader|pageable-copy|torch/loader.py|batch.to|pin_memory|70.0|17.9
training|blocking-call|torch/training.py|loss.item|.item()|128.6|106.1
END
}

@test "their repairs are near the floor" {
    for name in numba fft jax loader training; do
        run -0 real $name-fixed
        says 'Nothing wrong was found'
    done
}

@test "reading a number is one blocking call, which no pinning cures" {
    run -0 real cupy-slow
    [[ $(findings) == blocking-call ]]
    says "($(line_of real/cupy_prog.py 'float(error)'),"
    says 'Seen 200 times'
    says 'cupy.asnumpy(x), float(x)'
    never_says pageable-copy
}

@test "a slow loader is named, with the line that waits for it" {
    run -0 real resnet-starved
    [[ -z $(findings) && $output =~ The\ loader\ is\ slow:\ for\ 7.% ]]
    says "the host's own code, before cudaMemcpyAsync ($(line_of real/resnet.py 'images.to'),"
    says num_workers
    run -0 real jax-slow
    says 'The loader is slow'
    says jax.device_put
}

# The first steps of each warm up, and are mostly start-up.
@test "the steps are the program's own, not its layers" {
    for pair in resnet-starved:25 gen-slow:40 gen-fixed:40 jax-slow:100 cupy-slow:203 training-slow:32; do
        run -0 real "${pair%:*}"
        holds 'found == count || found == count - 1' count="${pair#*:}" found="$(sed -nE 's/^3 of its ([0-9]+) steps.*/\1/p' <<<"$output")"
    done
}

# The trace has no figure for that, so it is given one. Its launches took 1700 ns for each kernel.
@test "what tracing adds to the launch of a graph is never promised as a saving, and is left out once it is measured" {
    run -0 real gen-fixed
    [[ -z $(findings) ]]
    holds 'floor < 70' floor="$(floor)"
    run -0 real gen-fixed '/^tracer/s/$/ 1500/'
    says 'Nothing wrong was found'
}

# Without its reads the loop was 11% shorter.
@test "the reads that stand in a graph's way come first, and downloads after the training are no finding" {
    run -0 real light-slow
    [[ $(findings) == blocking-call && $(grep -m 1 '^finding' <<<"$output") == *"($(line_of real/light.py 'norm().item()'),"* ]]
    holds '(predicted - 11) ^ 2 <= 15 ^ 2' predicted="$(saving)"
    says '%  teardown.'
    never_says pageable-copy
}

# with_bus NAME PERCENT  The trace has no figure for how much the two directions slow each other, so it is given one.
with_bus() { real "$1" "/^two_way/d; 1a two_way $2 0"; }

# That machine's bus gained nothing from both directions at once. Untraced, the repair took 252.5 ms in place of 380.3.
@test "no saving counts on overlap that the bus cannot give, and overlap that was measured is not slowed again" {
    run -0 with_bus cupy_streams-slow 100
    first_finding_is blocking-call
    holds '(predicted - 100 * (1 - 252.5 / 380.3)) ^ 2 <= 15 ^ 2' predicted="$(saving)"
    says 'set by the uploads and downloads together'
    is_consistent
    slow_bus=$(sed -n '/With that fix/{n;p}' <<<"$output")
    run -0 with_bus cupy_streams-slow 0
    holds 'predicted > 55' predicted="$(saving)"
    never_says together
    quick_bus=$(sed -n '/With that fix/{n;p}' <<<"$output")
    holds 'slow > 1.4 * quick' slow=${#slow_bus} quick=${#quick_bus}

    run -0 with_bus cupy_streams-fixed 100
    says 'Nothing wrong was found'
    holds 'floor < 1.02 * took' floor="$(sed -nE 's/^The floor is .*\(([0-9.]+) ms\).*/\1/p' <<<"$output")" took="$(run_length)"
}

@test "a program that has loaded CuPy gets its words, even if all its kernels are its own" {
    run -0 real cupy_streams-slow '1a cupy 0 0'
    says 'x.get(out=pinned, blocking=False)'
    never_says cudaStreamWaitEvent
}

@test "a network's layers are one chain, through a library's memsets and inside a graph" {
    run -0 real vit-slow
    [[ $(findings) == one-stream ]]
    says 'finding[one-stream]: the upload'
    never_says 'The same is true'
    run -0 real recurrent-fixed
    says 'Nothing wrong was found'
    says '%  a kernel in a graph ('
}

# paused NAME COUNT  The host stands still for ten seconds, after so many waits for a stream.
paused() {
    gzip -dc "tests/traces/real-$1.trace.gz" >"$BATS_TEST_TMPDIR/trace"
    awk -v count="$2" 'NR == FNR { if ($1 == "call" && /StreamSynchronize/ && ++waits == count) pause = $2 + $3; next }
        { field = $1 == "call" ? 2 : $1 == "op" ? 7 : 0 }
        field && $field > pause { $field = sprintf("%.0f", $field + 1e10) } 1' "$BATS_TEST_TMPDIR"/trace{,} |
        "$BUILD/sim/traces/explain" 2>&1
}

# The pause follows 8 of its 32 steps, which have more than a fifth of the kernel time.
@test "a pause after the first steps makes them a warm-up, and does not hide the loop" {
    run -0 paused training-slow 12
    says 'steady steps'
    first_finding_is blocking-call
}

@test "in Python, a kernel that sets up does not make a chain of the independent launches after it" {
    run -0 "$BUILD/sim/traces/explain" < <(gzip -dc tests/traces/pool_never_used.trace.gz | sed -E '0,/^op 0 /s/^(op 0 .*) head$/\1 fill/; $a python 0 0')
    first_finding_is one-stream
    holds 'predicted > 75' predicted="$(saving)"
}

# tasks KIND NAME MICROSECONDS  A simulated trace of Python: six times, that operation and then a long, narrow kernel.
tasks() {
    awk -v kind="$1" -v name="$2" -v first="$3" 'BEGIN {
        print "device 0 3 52000 simulated GPU\nstream 0 0 0\nstream 1 1 0\npython 0 0"
        print "site 1 0 tasks.py:5\nsite 2 0 tasks.py:6\nsite 3 0 tasks.py:7"
        now = 1020000
        for (i = 0; i < 12; i++) {
            lasts = i % 2 ? 5000000 : 1000 * first
            print "call", 1000000 + 10000 * i, 5000, 1 + i % 2, 0, 0, 0, 0, i % 2 || !kind ? "cudaLaunchKernel" : "cudaMemsetAsync"
            ops[i] = sprintf("op %d 1 %d 1 -1 %d %d 128 0.001 0 0 0 %s", i % 2 ? 0 : kind, i, now, lasts, i % 2 ? "solve" : name)
            now += lasts + 1000
        }
        print "call 1120000", now - 1120000, "3 0 0 0 0 cudaDeviceSynchronize"
        for (i = 0; i < 12; i++) print ops[i]
    }' | "$BUILD/sim/traces/explain" 2>&1
}

@test "in Python, tasks that each begin by clearing a buffer are still independent" {
    for clearing in '4 memset' '0 vectorized_elementwise_kernel<4,FillFunctor<float>>' '0 cupy_fill'; do
        run -0 tasks "${clearing% *}" "${clearing#* }" 2
        first_finding_is one-stream "$clearing"
        holds 'predicted > 75' predicted="$(saving)"
    done
}

@test "a floor that rests on a guessed chain of narrow kernels says so" {
    run -0 tasks 0 prepare 5000
    [[ -z $(findings) ]]
    says 'if each of them needs the one before'
    never_says 'Only less work'
    run -0 real training-fixed
    says 'Only less work'
}
