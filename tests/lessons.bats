#!/usr/bin/env bats
# Every lesson, on the back end in use: its output, its ratios, and from its trace that the overlap really happened.
# The limits leave room for other GPUs. Those of changed lessons stand in the READMEs, and experiments.bats checks them.
# docs/results.md has what one card reaches.

load helpers
load lessons

# Runs a lesson, which may take 5 s, and saves its trace.
lesson() {
    TRACE=$BATS_TEST_TMPDIR/trace.json
    run_lesson -0 timeout 5 env TIMELINE_JSON="$TRACE" "${@:2}" "$BUILD/$BACKEND/lesson$1"
    [[ $BACKEND == gpu || $# -gt 1 ]] || save_output "$1" <<<"$output"
    says "Lesson $((10#$1)): "
    says 'results: correct'
    says "Next: make check$1"
    [[ $1 == @(08|14|16) && $BACKEND == sim ]] || fits_80_columns "$output" # a finding is wrapped only on a terminal
}

concluded() {
    if [[ $output == *'cannot show it all here: this GPU'* && $BACKEND == gpu ]]; then
        skip "$(grep 'cannot show' <<<"$output")"
    fi
    says $'\nconclusion: '
}

# overlap VARIANT A B: for what percentage of the time that work of kind A ran, other work of kind B ran too.
overlap() { awk -v range="$1" -v a="$2" -v b="$3" -f tests/overlap.awk "$TRACE"; }
overlaps() { holds "x >= ${4:-60}" x="$(overlap "$@")"; }
never_overlaps() { holds 'x <= 5' x="$(overlap "$@")"; }

@test "01: a launch returns at once, and the next call that waits takes the kernel's time" {
    lesson 01
    concluded
    at_most "the launch's share" 5
    overlaps 'launch, then download' kernel cudaMemcpy 90
    overlaps 'launch, wait, then download' kernel cudaDeviceSynchronize 90
}

@test "02: kernels in one stream take their sum, small ones overlap in two streams, and large ones gain nothing" {
    lesson 02
    concluded
    at_least 'slowdown from splitting one kernel' 1.9
    at_least 'speedup of small kernels' 1.8
    at_least 'speedup of large kernels' 0.9
    at_most 'speedup of large kernels' 1.1
    overlaps '2 small kernels, own streams' kernel kernel
    never_overlaps '2 small kernels, default stream' kernel kernel
}

@test "03: pinned chunks overlap copies with kernels and with each other, and pageable ones do not" {
    lesson 03
    concluded
    at_least 'overlap speedup' 1.5
    at_least 'pinned against pageable' 1.5
    overlaps '8 streams, pinned' upload kernel 50
    overlaps '8 streams, pinned' upload download 40
    never_overlaps 'one piece, pinned' upload kernel
    never_overlaps '8 streams, pageable' download kernel
}

@test "04: the CPU works while it polls" {
    lesson 04
    concluded
    at_least 'speedup over waiting first' 1.5
    at_least 'not ready' 10
    holds 'x < 50' x="$(overlap 'work while polling' upload cudaStreamSynchronize)"
    overlaps 'wait, then work' download cudaStreamSynchronize
}

@test "05: events order the fork and the join, and leave the host free" {
    lesson 05
    concluded
    at_least 'speedup over cudaDeviceSynchronize' 1.3
    holds 'x < 0.5' x="$(figure 'host blocked with events')"
    overlaps events kernel kernel 90
    holds 'x < 70' x="$(overlap 'device synchronisation' kernel kernel)"
}

@test "06: high priority overtakes waiting blocks, but not running ones" {
    lesson 06
    concluded
    at_least 'latency lowered' 10
    holds 'long > 10 * short' long="$(figure 'behind long blocks')" short="$(figure 'latency at high priority')"
    # The urgent kernel is 1/80 of the background, and counts twice when it runs inside it.
    overlaps '16 waves, high priority' kernel kernel 1.5
}

@test "07: the default stream fences the others, and each fix removes the fence" {
    lesson 07
    concluded
    never_overlaps '4 streams, one argument forgotten' kernel kernel
    for fix in 'passing the stream|always passed' 'non-blocking streams|non-blocking' 'the per-thread default|per-thread default'; do
        at_least "speedup from ${fix%|*}" 3
        overlaps "4 streams, ${fix#*|}" kernel kernel
    done
}

@test "08: the racy variants are wrong every time, and the fix is right and still overlaps" {
    lesson 08
    concluded
    says 'with no events: 10 of 10'
    says 'cudaStreamWaitEvent first: 10 of 10'
    says 'cudaEventRecord first: 0 of 10'
    says 'wrong part of the racy picture: the top half'
    at_least 'speedup that the fix keeps' 1.5
    overlaps 'record, then wait' kernel kernel
    [[ $BACKEND == gpu ]] || says 'finding[race]: kernel turn_over in stream 1'
}

@test "09: eight streams are like four on a full GPU, and round robin beats stream by stream" {
    lesson 09
    concluded
    at_least 'round robin against stream by stream' 2
    at_most '8 streams against 4, for large kernels' 1.15
    [[ $(grep -cE '^ +[0-9]+ streams? .*x \*+$' <<<"$output") == 21 ]]
    says '1000 streams: '
    overlaps '32 streams, round robin' kernel kernel
}

@test "10: each hidden wait serialises the streams, cudaMemcpy waits for blocking streams, and destroying does not wait" {
    lesson 10
    concluded
    for mistake in cudaFree 'first launches' '4-byte pageable download'; do
        at_least "slowdown from $mistake" 3
        never_overlaps "$mistake" kernel kernel
    done
    overlaps 'nothing blocks the host' kernel kernel
    holds 'held > 5 * free' held="$(figure "a blocking stream's kernel")" free="$(figure "a non-blocking stream's kernel")"
    at_most 'cudaStreamDestroy beside a running kernel' 2.5
}

@test "11: a graph runs the same thousand kernels in far less time, and keeps its arguments until it is updated" {
    lesson 11
    concluded
    at_least 'graph speedup' 3
    says 'after the variable became 2: 1'
    says 'after the update: 2'
    [[ $(grep -c '"name":"advance"' "$TRACE") == 2000 && $(grep -c cudaGraphLaunch "$TRACE") == 5 ]]
}

@test "12: the pipeline comes near the floor" {
    lesson 12
    concluded
    at_least 'a stream per stage' 70
    at_most serial 50
    at_least 'opposite directions against one' 1.2
    at_least 'its speedup over serial' 1.7
    overlaps "$(grep -oE '^[0-9]+ chunks, a stream per stage' <<<"$output")" upload download 50
    never_overlaps serial upload download
}

@test "13: the ring beats frame by frame, and ten times the frames take no more memory" {
    lesson 13
    concluded
    at_least 'ring speedup' 1.7
    holds 'long <= short + 3' long="$(figure 'after 160 frames')" short="$(sed -nE 's/.*after 16 frames.*: ([0-9]+) MiB/\1/p' <<<"$output")"
    # During a kernel the next frame is on its way: being uploaded or, if the CPU is the slowest stage, being read.
    holds 'uploading >= 20 || waiting + launching < 50' uploading="$(overlap '4 slots, in a ring' upload kernel)" \
        waiting="$(overlap '4 slots, in a ring' kernel cudaEventSynchronize)" \
        launching="$(overlap '4 slots, in a ring' kernel cudaLaunchKernel)"
    overlaps 'frame by frame' kernel cudaStreamSynchronize
    never_overlaps 'frame by frame' upload kernel
}

@test "14: threads overlap only with a stream each, and a hand-over needs an event" {
    lesson 14
    concluded
    at_least 'speedup from a stream each' 3
    at_least 'speedup from the per-thread default' 3
    at_least 'wrong hand-overs with no event' 9
    says 'with an event: 0 of 10'
    never_overlaps '4 threads, no stream named' kernel kernel
    overlaps '4 threads, a stream each' kernel kernel
    overlaps '4 threads, per-thread default' kernel kernel
    overlaps 'hand-over, no event' kernel kernel 50
    never_overlaps 'hand-over, with an event' kernel kernel
}

@test "15: one worker and registering gain little, several workers gain much, and the ring says what it cost to open" {
    lesson 15
    concluded
    holds 'ring >= 3 && ring > 1.5 * registering' ring="$(figure 'from the whole ring')" registering="$(figure 'from registering')"
    at_most 'a ring with one worker' 1.5
    holds 'four >= 2 * one' four="$(figure 'a ring with 4 workers')" one="$(figure 'a ring with one worker')"
    at_most 'runs until it has saved that time' 5
    never_overlaps 'plain copies' upload kernel
    [[ $(grep -A 13 '^4 workers, in a ring' <<<"$output" | grep -c '^  stream .*#') -ge 9 ]] # more than three workers' slots
}

@test "16: a handle with no stream fences or races, and a result on the host is a wait" {
    lesson 16
    concluded
    at_least 'speedup from setting the stream' 3
    at_least 'speedup from sums on the device' 3
    at_least 'wrong results with none set, non-blocking' 9
    for variant in 'none set' 'sums to the host'; do never_overlaps "4 streams, $variant" kernel kernel; done
    for variant in 'each one set' 'sums on the device'; do overlaps "4 streams, $variant" kernel kernel; done
}

@test "17: cutting a stencil apart spoils the seams and the sum, and both fixes keep the overlap" {
    lesson 17
    concluded
    says 'wrong values when cut apart: 60 of'
    says 'beside a seam: 60'
    says 'the sum when cut apart: wrong'
    for fix in halos events; do
        at_least "speedup with $fix" 1.6
        overlaps "16 chunks, with $fix" upload download 50
    done
    never_overlaps 'one piece' upload kernel
}

@test "18: each fix gains, and the three together come near the floor" {
    lesson 18
    concluded
    for fix in first second third; do at_least "speedup from the $fix fix" 1.2; done
    at_least "share of the floor's speed" 75
    never_overlaps 'one fix' upload download
    overlaps 'two fixes' upload download 50
    never_overlaps 'two fixes' kernel upload
    overlaps 'three fixes' kernel upload 50
}

@test "19: two GPUs gain nothing while the host waits for each, and halve the time when it issues to both" {
    BACKEND=sim lesson 19
    concluded
    says 'peer access: on'
    at_most 'speedup when waiting for each' 1.05
    at_least 'speedup when issuing to both' 1.9
    never_overlaps 'two GPUs, wait for each' kernel kernel
    overlaps 'two GPUs, issue to both' kernel kernel 90
}

@test "19: with one GPU, both halves run there and are right, and it claims nothing about two" {
    local first=${CUDA_VISIBLE_DEVICES:-0}
    lesson 19 SIM_GPUS=1 CUDA_VISIBLE_DEVICES="${first%%,*}"
    says_wrapped 'cannot show it all here: this machine has one GPU, so both halves ran on it'
    never_says 'two GPUs, '
    never_says speedup
    never_overlaps 'one GPU, wait for each' kernel kernel
}

@test "GPU: on two real GPUs, lesson 19 reaches its conclusion" {
    need_gpu
    lesson 19
    [[ $output != *'this machine has one GPU'* ]] || skip 'needs two GPUs'
    concluded
}

@test "20: page faults hide in the kernel and in the host's code, and prefetches in its stream remove them" {
    BACKEND=sim lesson 20
    concluded
    at_least 'speedup from prefetching' 3
    [[ $(overlap 'no prefetch' upload kernel) == 'no upload in no prefetch' ]]
    never_overlaps 'with prefetches' upload kernel
    never_overlaps 'with prefetches' download kernel
}

@test "GPU: lesson 20 is right on a real GPU" {
    need_gpu
    [[ ${MANAGED_ON_GPU:-} == yes ]] || skip 'uses managed memory on a real GPU, so it needs MANAGED_ON_GPU=yes'
    cp lessons/20-*/lesson20.cu "$BATS_TEST_TMPDIR"
    build_copy 20 "$BATS_TEST_TMPDIR/lesson20.cu"
    run -0 "$BATS_TEST_TMPDIR/lesson20"
    says 'results: correct'
}

first_finding() { grep -oP -m 1 '^finding\[\K[a-z-]+' || echo none; }

@test "18: explain names album.cu's mistakes in the README's order, now and in the published reports" {
    local findings=(pageable-copy blocking-call default-stream none) fixes
    for fixes in 0 1 2 3; do
        run -0 tools/bench/album $fixes
        says ' ms: correct'
        [[ $(first_finding <<<"$output") == "${findings[fixes]}" ]]
        [[ $(cat lessons/18-*/report$fixes.txt | first_finding) == "${findings[fixes]}" ]]
    done
    says_wrapped 'near its floor'
    line=$(grep -n cudaMemcpyDeviceToHost lessons/18-*/album.cu | cut -d : -f 1)
    grep -qF "finding[pageable-copy]: cudaMemcpyAsync (album.cu:$line)" lessons/18-*/report0.txt
}

# The table "Beside a real GPU" of docs/simulator.md, from each lesson's published output and a new simulated run.
beside_a_real_gpu() {
    local table=$BATS_FILE_TMPDIR/ratios folder
    [[ -f $table ]] || for folder in lessons/*/; do
        ! is_simulated_lesson "${folder:8:2}" || continue
        simulated_output "${folder:8:2}" >"$BATS_TEST_TMPDIR/simulated"
        grep -q '^conclusion: ' "$BATS_TEST_TMPDIR/simulated" || { echo "$folder reached no conclusion" >&2 && return 1; }
        tools/bench/ratios "$folder/output.txt" "$BATS_TEST_TMPDIR/simulated" | sed "s/^/${folder:8:2} /" >>"$table"
    done
    cat "$table"
}

@test "each simulated ratio is within a factor of two of the GPU's, and supports the same conclusion" {
    beside_a_real_gpu >"$BATS_TEST_TMPDIR/ratios"
    run -0 awk -f tests/agreement.awk "$BATS_TEST_TMPDIR/ratios"
    holds 'compared >= 30' compared="${output%% *}"
}

@test "the published outputs have the ratios that the lessons print now (make refresh renews them)" {
    beside_a_real_gpu >"$BATS_TEST_TMPDIR/ratios"
    run -1 grep -E '\|\||\|$' "$BATS_TEST_TMPDIR/ratios"
}

@test "a published output that is simulated has the figures that the lesson prints now (tools/publish-lesson renews it)" {
    for number in 19 20; do
        diff <(sed -n '/^results:/,$p' lessons/$number-*/output.txt) <(simulated_output $number | sed -n '/^results:/,$p')
    done
}

@test "control: ratios that are far apart, or that lead to different conclusions, are caught" {
    for pair in '0.95x|4.51x|factor of two' '9.0x|4.4x|factor of two' '0.93x|1.80x|no change against a gain' \
        '0.60x|1.00x|a loss against no change' '88%|48%|a large share against a small'; do
        run -1 awk -f tests/agreement.awk <<<"speedup|${pair%|*}"
        says "${pair##*|}"
    done
}

@test "control: with CUDA_LAUNCH_BLOCKING=1 the overlap checks fail, and the lessons say why" {
    for control in '02 2 small kernels, own streams' '05 events' '07 4 streams, always passed' '10 nothing blocks the host'; do
        lesson "${control:0:2}" CUDA_LAUNCH_BLOCKING=1
        says 'CUDA_LAUNCH_BLOCKING=1 makes every launch wait'
        never_says 'conclusion: '
        run -1 overlaps "${control:3}" kernel kernel
        says 'does not hold'
    done
    lesson 03 CUDA_LAUNCH_BLOCKING=1
    run -1 overlaps '8 streams, pinned' upload kernel 50
    says 'does not hold'
}
