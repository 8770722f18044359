#!/usr/bin/env bats
# The lessons as programs: their drawings, their limits, other cards, and lesson 13 as a filter.

load helpers
load lessons

numbers() { printf '%s\n' lessons/*/ | cut -c9-10; }

@test "a drawing fits the terminal, and has no colour in a pipe" {
    for width in 40 120; do
        run -0 env COLUMNS=$width "$BUILD/sim/lesson07"
        holds "longest < $width && longest > $width - 5" longest="$(grep -E '^  (host|default|stream)' <<<"$output" | wc -L)"
        never_says $'\e'
    done
}

@test "a drawing has colour on a terminal, unless NO_COLOR is set" {
    command -v script >/dev/null || skip 'needs the script command for a terminal'
    run -0 env -u NO_COLOR script -qec "$BUILD/sim/lesson07" /dev/null
    says $'\e[32m#'
    run -0 env NO_COLOR=1 script -qec "$BUILD/sim/lesson07" /dev/null
    never_says $'\e'
}

@test "a simulated run and its picture say that they are simulated, and two runs print the same" {
    run -0 env TIMELINE_SVG="$BATS_TEST_TMPDIR/a.svg" "$BUILD/sim/lesson05"
    [[ ${lines[2]} == 'This run is simulated: '* && ${lines[*]:3:3} == *BACKEND=gpu* ]]
    grep -q 'is simulated' "$BATS_TEST_TMPDIR/a.svg"
    [[ $output == "$("$BUILD/sim/lesson05")" ]]
}

@test "a picture that cannot be saved is an error" {
    run -1 env TIMELINE_SVG=/no/such/folder/a.svg "$BUILD/sim/lesson05"
    says 'Cannot write /no/such/folder/a.svg'
}

@test "a lesson whose kernel is wrong says so and fails" {
    sed 's/values\[threadIdx.x\] += 1/values[threadIdx.x] += threadIdx.x > 0/' lessons/01-*/lesson01.cu >"$BATS_TEST_TMPDIR/wrong.cu"
    SIM_RUNTIME=lesson tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/wrong.cu" -o "$BATS_TEST_TMPDIR/wrong"
    run -1 "$BATS_TEST_TMPDIR/wrong"
    says 'results: WRONG'
    never_says conclusion
}

@test "a lesson whose runs disagree says inconclusive" {
    sed 's/^static void launch_and_wait(.*{/& static int n; for (double end = now_ms() + 9 * n++; now_ms() < end;);/' \
        lessons/01-*/lesson01.cu >"$BATS_TEST_TMPDIR/noisy.cu"
    SIM_RUNTIME=lesson tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/noisy.cu" -o "$BATS_TEST_TMPDIR/noisy"
    run -0 "$BATS_TEST_TMPDIR/noisy"
    says 'inconclusive: runs differ'
}

@test "a variant that does nothing cannot pass on the results of the one before" {
    sed 's/^        in_chunks(pinned_in/        if (false) in_chunks(pinned_in/' lessons/03-*/lesson03.cu >"$BATS_TEST_TMPDIR/lazy.cu"
    SIM_RUNTIME=lesson tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/lazy.cu" -o "$BATS_TEST_TMPDIR/lazy"
    run -1 "$BATS_TEST_TMPDIR/lazy"
    says 'results: WRONG, in 8 streams, pinned'
}

@test "an exercise may use the names that only the lessons' measuring has" {
    printf '%s\n' '#include "workload.h"' 'int experiment, verify, poison, median, expect, need, probe, say, start_timer;' \
        'int main() { return blocks_for(smaller(THREADS, 999)) != 1 || now_ms() < 0; }' >"$BATS_TEST_TMPDIR/names.cu"
    tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/names.cu" -o "$BATS_TEST_TMPDIR/names"
    "$BATS_TEST_TMPDIR/names"
}

@test "CHECK names the file, the line, the call and the error" {
    printf '#include "check.h"\nint main() { void *p;\n CHECK(cudaMalloc(&p, -1)); }\n' >"$BATS_TEST_TMPDIR/big.cu"
    tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/big.cu" -o "$BATS_TEST_TMPDIR/big"
    run -1 "$BATS_TEST_TMPDIR/big"
    says 'big.cu:3: cudaMalloc(&p, -1) failed with cudaErrorMemoryAllocation: out of memory'
}

@test "CHECK_PTHREAD and CHECK_CUBLAS do the same, and make the call once" {
    printf '%s\n' '#include <cublas_v2.h>' '#include "check.h"' 'int main(int count, char **) { int calls = 21;' \
        'if (count > 1) CHECK_CUBLAS(cublasSetStream(0, 0)); else CHECK_PTHREAD(++calls); }' >"$BATS_TEST_TMPDIR/own.cu"
    tools/sim/simcc -Icommon "$BATS_TEST_TMPDIR/own.cu" -o "$BATS_TEST_TMPDIR/own"
    run -1 "$BATS_TEST_TMPDIR/own"
    says 'own.cu:4: ++calls failed: Invalid argument'
    run -1 "$BATS_TEST_TMPDIR/own" cublas
    says 'own.cu:4: cublasSetStream(0, 0) failed: '
}

@test "on a small card each lesson is right, and says what the card cannot show" {
    for number in $(numbers); do
        run -0 env SIM_CARD=small "$BUILD/sim/lesson$number"
        says 'results: correct'
        case $number in
        03 | 12 | 13 | 18) says 'cannot show it all here: this GPU has one copy engine' ;;
        06) says 'cannot show it all here: this GPU has only one priority level' ;;
        *) says 'conclusion: ' ;;
        esac
        [[ $number == @(08|14|16) ]] || never_says 'finding['
    done
}

@test "GPU: a lesson builds with nvcc alone, and without a visible GPU says what to do" {
    need_gpu
    "$NVCC" -arch="$ARCH" -Icommon lessons/03-*/lesson03.cu -o "$BATS_TEST_TMPDIR/alone"
    run -0 alone "$BATS_TEST_TMPDIR/alone"
    says 'overlap speedup: '
    never_says '>>'
    run -1 env CUDA_VISIBLE_DEVICES= "$BATS_TEST_TMPDIR/alone"
    says 'No GPU is visible'
}

@test "GPU: eight copies at once are right, and none draws a false conclusion" {
    need_gpu
    # shellcheck disable=SC2016  # for the inner shell
    run -0 alone bash -c 'for copy in 1 2 3 4 5 6 7 8; do "$0" >"$1/$copy" & done; wait' "$BUILD/gpu/lesson02" "$BATS_TEST_TMPDIR"
    for copy in "$BATS_TEST_TMPDIR"/[1-8]; do
        output=$(<"$copy")
        says 'results: correct'
        [[ $output == *'inconclusive: '* ]] || holds 'x > 1.5' x="$(sed -nE 's/^speedup of small kernels: (.*)x/\1/p' "$copy")"
    done
}

@test "GPU: lessons are clean under memcheck, leaks included" {
    need_gpu
    command -v compute-sanitizer >/dev/null || skip 'compute-sanitizer is not installed'
    numbers=$(numbers | grep -vx 20) # no test uses managed memory on a GPU
    # shellcheck disable=SC2016
    echo "$numbers" | alone xargs -P 4 -I{} sh -c 'compute-sanitizer --leak-check full "$0" >"$1" 2>&1; true' "$BUILD/gpu/lesson{}" "$BATS_TEST_TMPDIR/{}"
    for number in $numbers; do
        output=$(<"$BATS_TEST_TMPDIR/$number")
        [[ $output != *'Device not supported'* ]] || skip 'compute-sanitizer cannot attach to this GPU'
        says 'results: correct'
        says 'ERROR SUMMARY: 0 errors'
    done
}

@test "GPU: the benchmark verifies and prints a row for each case" {
    need_gpu
    run -0 alone "$BUILD/gpu/bench-pinned" 4
    [[ $(grep -cE '^\| +4 MiB .*(mapped|chunks) \|$' <<<"$output") == 3 ]]
    run -0 alone "$BUILD/gpu/bench-pageable" 4
    [[ $(grep -cE '^\| +[0-9]+ [KM]iB .*x\) \| +[0-9]+ \|' <<<"$output") == 5 ]]
}

@test "15's ring takes any length, at any address, in place or not, and writes nothing beyond it" {
    cp tests/ring_edges.cu "$BATS_TEST_TMPDIR"
    build_copy 15 "$BATS_TEST_TMPDIR/ring_edges.cu"
    run -0 alone "$BATS_TEST_TMPDIR/ring_edges"
    [[ $output == 'all right' ]]
}

@test "15 on the simulator is the same with any number of cores" {
    [[ $(taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$BUILD/sim/lesson15") == "$("$BUILD/sim/lesson15")" ]]
}

@test "a toolkit without cuBLAS builds the rest, checks exercise 16 on the simulator, and says what lesson 16 needs" {
    # Any program will do for nvcc. The simulator keeps its notice, so that it is not rebuilt under the other tests.
    lacking() { make BUILD="$BUILD" BACKEND=gpu NVCC=true CUBLAS_LIB= WHY_SIMULATED="$(<"$BUILD/sim/why")" "$@"; }
    run -0 lacking --dry-run all
    says lesson15.cu
    never_says lesson16.cu
    says 'Lesson 16 needs cuBLAS'
    run -2 lacking lesson16
    says 'make BACKEND=sim lesson16'
    run -2 lacking check16 FILE="$(echo lessons/16-*/exercise16.cu)"
    says 'lacks cuBLAS'
    says 'race: '
}

filter() { alone "$BUILD/$BACKEND/lesson13" "$@"; }

@test "13 as a filter: frames come out blurred and in order" {
    cd "$BATS_TEST_TMPDIR"
    # Frames of two pixels. The second is blurred with 14 copies of the first: (14 * 65 + 80) / 15 is 66, a "B".
    for letter in {a..z}; do printf '%sAA%sPA' "$letter" "$letter"; done >in
    for letter in {a..z}; do printf '%sAA%sBA' "$letter" "$letter"; done >expected
    (cd "$OLDPWD" && filter 2x1) <in >out
    cmp out expected
}

@test "13 as a filter: a truncated frame is an error, and the whole frames still come out" {
    run -1 --separate-stderr filter 2x1 < <(printf 'AAAAAABBBBBBCC')
    [[ $output == AAAAAABBBBBB ]]
    # shellcheck disable=SC2154  # Bats sets $stderr
    [[ $stderr == *'truncated: 2 of 6 bytes'* ]]
}

@test "13 as a filter: a closed pipe ends endless input with a clear error" {
    { filter 64x64 </dev/zero 2>"$BATS_TEST_TMPDIR/errors" || echo "status $?" >>"$BATS_TEST_TMPDIR/errors"; } | head -c 1 >/dev/null
    output=$(<"$BATS_TEST_TMPDIR/errors")
    says 'Broken pipe'
    says 'status 1'
}

@test "13 as a filter: a bad size gets the usage" {
    for size in 0x4 4 9000x9000 4x4x4 -4x4 123456x2; do
        run -1 "$BUILD/sim/lesson13" "$size"
        says 'Usage: ./lesson13 WIDTHxHEIGHT'
    done
}
