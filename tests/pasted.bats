#!/usr/bin/env bats
# A lesson is there to be changed and copied. These make the changes that are not among its own steps, and paste its
# functions elsewhere.

load helpers
load lessons

@test "with 1, 2 or 32 streams, lessons 03 and 07 are right, name the number, and say what happened" {
    for number in 03 07; do
        for streams in 1 2 32; do
            sed -E "s/STREAMS = [0-9]+/STREAMS = $streams/" lessons/$number-*/lesson$number.cu >"$BATS_TEST_TMPDIR/$number-$streams.cu"
            build_copy $number "$BATS_TEST_TMPDIR/$number-$streams.cu"
            run_lesson -0 alone "$BATS_TEST_TMPDIR/$number-$streams"
            says 'results: correct'
            fits_80_columns "$output"
            if ((streams == 1)); then
                says $'\n1 stream, '
                says $'\nthis time: '
                never_says 'conclusion: '
            else
                says $'\n'"$streams streams, "
                says $'\nconclusion: '
            fi
        done
    done
}

@test "the changes that the myths suggest fail as they say" {
    copy=$BATS_TEST_TMPDIR/myth.cu
    cp lessons/02-*/lesson02.cu "$copy"
    change "$copy" '0, streams[i]>>>' 'streams[i]>>>'
    run ! build_copy 02 "$copy"
    cp lessons/03-*/lesson03.cu "$copy"
    change "$copy" 'at = i * chunk' 'at = i * chunk * 4'
    build_copy 03 "$copy"
    run ! alone "${copy%.cu}"
    never_says 'results: correct'
}

@test "20: where the system cannot prefetch, the lesson does not try, checks its results and says so" {
    copy=$BATS_TEST_TMPDIR/limited.cu
    cat - lessons/20-*/lesson20.cu >"$copy" <<'END'
#include <cuda_runtime.h>
static cudaError_t as_on_windows(int *value, cudaDeviceAttr attribute, int gpu) {
    *value = 0;
    return attribute == cudaDevAttrConcurrentManagedAccess ? cudaSuccess : cudaDeviceGetAttribute(value, attribute, gpu);
}
#define cudaDeviceGetAttribute as_on_windows
#define cudaMemPrefetchAsync(...) cudaErrorInvalidDevice
END
    BACKEND=sim build_copy 20 "$copy"
    run -0 "${copy%.cu}"
    says 'results: correct'
    says_wrapped 'cannot show it all here: this system cannot prefetch managed memory'
    never_says speedup
}

# All that stands above the experiment, with check.h as its only header of ours and the kernels' bodies left out.
pasted() {
    echo '#include "check.h"'
    sed -E '/^#include "/d; /^\/\/ ---- The experiment/,$d; /^__device__/,/^}/d' "$1" |
        sed -E '/^__global__/ { /}$/! { :body; N; /\n}$/! b body }; s/ \{.*/ {}/ }'
}

@test "the functions that show the idea compile with check.h alone" {
    mkdir "$BATS_TEST_TMPDIR/elsewhere"
    cp common/check.h "$BATS_TEST_TMPDIR/elsewhere"
    copy=$BATS_TEST_TMPDIR/elsewhere/pasted.cu
    if [[ $BACKEND == gpu ]]; then compile=("$NVCC" -arch="$ARCH"); else compile=(tools/sim/simcc); fi
    for lesson in lessons/*/lesson??.cu; do
        pasted "$lesson" >"$copy"
        grep -q '<<<' "$copy"
        "${compile[@]}" -c "$copy" -o "$copy.o"
    done
    sed 's/CHECK(cudaDeviceSynchronize());/now_ms();/' lessons/01-*/lesson01.cu >"$BATS_TEST_TMPDIR/tied.cu"
    pasted "$BATS_TEST_TMPDIR/tied.cu" >"$copy"
    run ! "${compile[@]}" -c "$copy" -o "$copy.o"
    says now_ms
}

# Builds tests/pasted/NN.cu below the lesson's own functions, as a reader's program would have them, and runs it.
# The second argument is a sed script that changes those functions first.
run_pasted() {
    local copy=$BATS_TEST_TMPDIR/pasted$1.cu
    {
        sed -E "/^#include \"frames.h\"/d; /^\/\/ ---- The experiment/,\$d; ${2:-}" lessons/"$1"-*/lesson"$1".cu
        cat "tests/pasted/$1.cu"
        echo 'int main(void) { return behaves() ? puts("it behaves") < 0 : EXIT_FAILURE; }'
    } >"$copy"
    build_copy "$1" "$copy"
    run alone "${copy%.cu}"
}

@test "pasted functions cope with empty arrays, uneven counts, failed writes and a borrowed handle" {
    for number in 03 04 09 12 13 15 16 17 19; do
        run_pasted $number
        [[ $output == 'it behaves' ]] || { echo "lesson $number: $output" && false; }
    done
}

@test "20: the pasted functions cope with any count, with CUDA 13's form of the prefetch too" {
    BACKEND=sim run_pasted 20 's/#if CUDART_VERSION >= 13000/#if 1/'
    [[ $output == 'it behaves' ]]
}

@test "control: a ring that writes on after a failure is caught" {
    run_pasted 13 's/slot->previous->write_failed \|\| //'
    says 'wrong when write'
}

@test "14's receiver still waits for the sender when sem_wait is interrupted" {
    interrupt_once='s/\bsem_wait\(semaphore\)/(interruptions++ ? sem_wait(semaphore) : -1)/; 1i static int interruptions;'
    run_pasted 14 "$interrupt_once"
    [[ $output == 'it behaves' ]]
    run_pasted 14 "s/while \((sem_wait.*)\) continue;/(void)(\1);/; $interrupt_once"
    never_says 'it behaves'
}
