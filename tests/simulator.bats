#!/usr/bin/env bats
# The simulator itself: what it runs, what it reports and what it refuses. Every program is built by each compiler.
# shellcheck disable=SC2030,SC2031  # each test sets $output for itself

load helpers

setup_file() {
    local fixture compiler
    for fixture in kernels host races faults threads memory libraries uses; do
        for compiler in $(compilers); do
            SIM_RUNTIME=$([[ $fixture == uses ]] && echo uses || echo plain) CXX=$compiler tools/sim/simcc -Wall -Wextra -Werror -Icommon -Xcompiler -fopenmp tests/sim/$fixture.cu \
                -o "$BATS_FILE_TMPDIR/$fixture.$compiler"
        done
    done
}

setup() {
    unset CUDA_LAUNCH_BLOCKING CUDA_DEVICE_MAX_CONNECTIONS CUDA_MODULE_LOADING SIM_CARD
    scratch=$BATS_TEST_TMPDIR
}

# ends_with STATUS 'FIXTURE SCENARIO [ARGUMENT]' TEXT…  Without a TEXT that names a finding, there must be none.
ends_with() {
    local compiler text words
    read -ra words <<<"$2"
    for compiler in $(compilers); do
        echo "$2, built by $compiler"
        run "-$1" timeout 20 "$BATS_FILE_TMPDIR/${words[0]}.$compiler" "${words[@]:1}"
        for text in "${@:3}"; do says "$text"; done
        [[ ${*:3} == *'finding['* ]] || never_says 'finding['
    done
}

runs() { ends_with 0 "$1" 'reached the end' "${@:2}"; }
races() { runs "races $1" 'finding[race]' "${@:2}"; }
faults() { runs "faults $1" 'finding[bad-access]' "${@:2}"; }
stops() { ends_with 1 "$1" 'the simulator cannot run' "${@:2}"; }

# The place of a `// line: NAME` comment, as reports write it.
at() { echo "$1.cu:$(grep -n "// line: $2\$" "tests/sim/$1.cu" | cut -d: -f1)"; }

on_one_core() { taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$@"; }

# ---- Kernels and launches

@test "every thread of a 3-D grid runs once, with arguments of its own" {
    runs 'kernels grid_in_three_dimensions'
    runs 'kernels each_thread_has_its_own_arguments'
}

@test "kernels may be templates and overloads, and take functors and lambdas" { runs 'kernels templates_and_overloads'; }

@test "a program's globals may have the simulator's own names, also when it is compiled and linked in two steps" {
    printf '%s\n' 'int steps = 3, trace = 4, format = 5, device, host, cpu;' \
        'int main() { return cudaDeviceSynchronize() + steps + trace + format; }' >"$scratch/names.cu"
    tools/sim/simcc -c "$scratch/names.cu" -o "$scratch/names.o"
    tools/sim/simcc "$scratch/names.o" -o "$scratch/names"
    run -12 "$scratch/names"
}

@test "a launch may be spelled in many ways" { runs 'kernels launch_spellings'; }

@test "a block shares static and dynamic memory across barriers" {
    runs 'kernels static_shared_memory'
    runs 'kernels dynamic_shared_memory'
    runs 'kernels barriers_that_vote'
}

@test "atomics, device variables, maths and the everyday calls give the right results" {
    for scenario in atomics device_variables maths everyday_calls; do runs "kernels $scenario"; done
}

@test "a kernel that watches the clock takes the time it asks for, in one wait or a hundred" {
    runs 'kernels waits_add_up'
}

@test "what a kernel prints appears when the host waits, and is missed if it never does" {
    runs 'host print_in_a_kernel' $'host before the wait\ngreet from 0.0\ngreet from 0.1\ngreet from 1.0\ngreet from 1.1'
    runs 'host print_and_never_wait' 'What a kernel printed is lost'
    never_says greet
    runs 'host print_from_two_streams' $'kernel 2\nhost\nkernel 1'
}

# ---- The host

@test "two runs print the same times, counts and pointers" {
    for compiler in $(compilers); do
        run -0 "$BATS_FILE_TMPDIR/host.$compiler" print_what_could_vary
        first=$output
        run -0 "$BATS_FILE_TMPDIR/host.$compiler" print_what_could_vary
        [[ $output == "$first" ]]
    done
}

@test "a host thread copies as fast as a pageable copy, two copy twice as fast, and registering gains nothing" {
    for card in real large small; do SIM_CARD=$card runs 'host copying_takes_time_in_each_thread'; done
}

@test "sleeps pass on the virtual clock" { runs 'host sleep_for_three_hours'; }

@test "a flag or a signal from a host function orders the host, but only if the host looks" {
    for scenario in volatile_flag atomic_flag flag_under_a_mutex condition_variable{,_with_timeout} host_function_waits_for_the_host; do
        runs "host $scenario"
    done
    runs 'host flag_never_read' 'finding[race]'
}

@test "failed calls are reported by name and line, even when the program ignores them" {
    runs 'host dead_handles' 'finding[api-error]' \
        "cudaLaunchKernel at $(at host 'dead launch') failed with cudaErrorInvalidResourceHandle"
    runs 'host host_function_calls_cuda' 'finding[api-error]' 'may not call CUDA'
}

@test "an absurd allocation returns cudaErrorMemoryAllocation" { runs 'host absurd_allocations' 'finding[api-error]'; }

@test "a crash of the host's is not blamed on a kernel" {
    ends_with 139 'host crash_after_a_kernel'
    never_says kernel
}

@test "SIM_CARD chooses the card" {
    runs 'host describe_the_card' '132 SMs, copy engines: 2'
    SIM_CARD=small runs 'host describe_the_card' '14 SMs, copy engines: 1'
    for card in real large; do SIM_CARD=$card runs 'host memory_is_as_fast_as_its_attributes_say'; done
    SIM_CARD=huge ends_with 1 'host describe_the_card' 'Set SIM_CARD to large or small'
}

@test "--default-stream per-thread takes the fence away" {
    runs 'host time_default_stream_beside_another' '20 ms'
    tools/sim/simcc --default-stream per-thread -I common tests/sim/host.cu -o "$scratch/host"
    run -0 "$scratch/host" time_default_stream_beside_another
    says '10 ms'
}

@test "--default-stream per-thread holds for its own source file, and no other" {
    # Each file fills a value in the null stream, and a created stream then reads it. Only the legacy stream orders that.
    echo 'void NAME(int *value) { cudaMemsetAsync(value, 1, 4); }' >"$scratch/fill.cu"
    echo '#include <cstring>
          void legacy(int *), own(int *); __global__ void take(int *value) { ++*value; }
          int main(int, char **words) { int *value; cudaStream_t s; cudaMalloc(&value, 4); cudaStreamCreate(&s);
              (strcmp(words[1], "own") ? legacy : own)(value); take<<<1, 1, 0, s>>>(value); return cudaDeviceSynchronize(); }' >"$scratch/main.cu"
    for compiler in $(compilers); do
        export CXX=$compiler
        tools/sim/simcc -c -DNAME=legacy "$scratch/fill.cu" -o "$scratch/legacy.o"
        tools/sim/simcc -c -DNAME=own --default-stream per-thread "$scratch/fill.cu" -o "$scratch/own.o"
        tools/sim/simcc "$scratch"/{main.cu,legacy.o,own.o} -o "$scratch/mixed"
        run -0 "$scratch/mixed" legacy
        never_says 'finding['
        run -0 "$scratch/mixed" own
        says 'finding[race]'
        says 'fill.cu:1'
    done
}

# ---- Host threads

@test "joins, futures, locks, barriers and atomics order one thread after another's wait, and sleeping does not" {
    for means in join async promise atomic semaphore barrier condition shared_mutex static_variable; do runs "threads by_$means"; done
    runs 'threads by_sleeping' 'finding[race]' 'the download in stream 1'
    runs 'threads join_without_a_wait' 'finding[race]' "kernel answer in stream 1 ($(at threads producer))" 'download in stream 2'
}

@test "each thread has its own default stream, last error and clock" {
    runs 'threads each_has_its_own_stream_error_and_clock' 'finding[api-error]'
}

@test "threads that race on their own data still print the same on every run" {
    run -0 "$BATS_FILE_TMPDIR/threads.$(compilers | head -n 1)" print_in_turns
    first=$output
    run -0 "$BATS_FILE_TMPDIR/threads.$(compilers | head -n 1)" print_in_turns
    [[ $output == "$first" && ${#lines[@]} == 6 ]]
}

@test "OpenMP shares out its loops, and its barriers give order" {
    runs 'threads openmp'
    runs 'threads openmp_without_its_barrier' 'finding[race]'
}

@test "the host races with a host function on ordinary memory, but not through free() or a gate" {
    runs 'threads function_fills_what_the_host_reads_later' 'finding[race]' 'ordinary host memory' 'atomic or volatile'
    runs 'threads function_frees_what_the_host_gets_again'
    runs 'threads function_is_a_gate'
    runs 'threads refill_after_a_pageable_upload'
}

# ---- Memory

@test "a read of unwritten memory is reported if what was made of it reaches the host, by any road" {
    runs 'memory taint_passes_through_kernels_and_copies 62'
    runs 'memory taint_passes_through_kernels_and_copies 63' 'finding[uninitialized]' "at $(at memory read), reads" \
        "offset 252 of 8000 bytes of device memory allocated at $(at memory allocation)"
    runs 'memory taint_reaches_mapped_memory' 'finding[uninitialized]'
    for road in warp shared; do runs "memory taint_passes_between_threads $road" 'finding[uninitialized]' 'of device memory'; done
    runs 'memory warm_up_is_discarded'
    runs 'memory padding_is_no_read'
    runs 'memory early_read_is_only_a_race' 'finding[race]'
    never_says uninitialized
}

@test "a read of unwritten shared memory is reported too" {
    runs 'memory sum_in_shared_memory 640'
    runs 'memory sum_in_shared_memory 639' 'finding[uninitialized]' "at $(at memory halves), reads" "block's shared memory"
}

@test "both sides may use managed memory, in order" {
    runs 'memory managed'
    runs 'memory managed too-soon' 'finding[race]' 'managed memory'
}

@test "a fence and an atomic hand data from kernel to kernel, and an atomic alone does not" {
    runs 'memory hand_over_by_atomic'
    runs 'memory hand_over_by_atomic unfenced' 'finding[race]'
}

@test "cudaFree waits for the work that uses its buffer" { runs 'memory free_waits_for_its_own_users'; }

@test "code whose result would differ from a GPU's is stopped at its line" {
    stops 'memory lockstep_in_global_memory' "$(at memory fold): " __syncwarp
    stops 'memory lockstep_without_volatile' __syncwarp
    stops 'memory lockstep_in_a_later_warp' __syncwarp
    stops 'memory mask_names_too_many' 'never reach it'
    stops 'memory implicit_conversion' 'memory.cu:' 'conversion of 3e+09'
}

@test "results, times, printing and faults are the same on one core and on all" {
    program=$BATS_FILE_TMPDIR/memory.$(compilers | head -n 1)
    run -0 on_one_core "$program" print_what_blocks_make
    says 'offset 754688 of 524288 bytes'
    first=$output
    for _ in 1 2 3; do [[ $("$program" print_what_blocks_make 2>&1) == "$first" ]]; done
    runs 'memory blocks_that_were_idle_run_again'
    runs 'memory late_blocks_collide'
}

@test "a run takes at most 1.5 times the program's memory and 64 MiB, and one that cannot fit is told so" {
    runs 'memory print_peak_mib 256'
    holds 'peak <= 1.5 * 256 + 64' peak="${lines[0]}"
    ulimit -m $((200 << 10))
    stops 'memory print_peak_mib 256' 'needs 320 MiB' 'has 200 MiB free'
}

@test "a long run shows its progress on a terminal" {
    command -v script >/dev/null || skip 'needs the script command for a terminal'
    # The program never ends by itself, so its shell says which process to stop.
    {
        read -r process && read -r output
        kill "${process%$'\r'}"
    } < <(script -qec "echo \$\$; exec timeout --foreground 20 $BATS_FILE_TMPDIR/memory.$(compilers | head -n 1) take_long" /dev/null 3>&-)
    says "% of it in increment at $(at memory long). Launch "
}

# ---- Races

@test "a race is reported though the answer is right, with both operations, the buffer and the cure" {
    races lucky_hand_over "kernel consume in stream 2 ($(at races consumer)) reads" \
        "kernel produce in stream 1 ($(at races producer)) writes" \
        "1024 bytes of device memory allocated at $(at races allocation)" \
        "cudaEventRecord in stream 1 after $(at races producer)" \
        "cudaStreamWaitEvent in stream 2 before $(at races consumer)"
    runs 'races ordered_hand_over'
}

@test "a race in a loop is reported once" {
    races both_increment
    [[ $(grep -c 'finding\[' <<<"$output") == 1 ]]
}

@test "disjoint, strided and halo access, and atomics on both sides, raise no alarm" {
    for scenario in disjoint strided halo atomics_on_both_sides graph_branches_apart; do runs "races $scenario"; done
}

@test "one element in common is a race, whatever touches it" {
    for scenario in one_element_in_common halo_not_yet_uploaded graph_branches_collide; do races $scenario; done
    races atomic_against_plain 'atomically updates'
    races device_variable 'a device variable declared at races.cu:'
}

@test "a large grid is checked to the byte as well" {
    for buffer in in out; do
        for offset in 123457 204799 204800 300006; do races "large_grid $buffer $offset 0"; done
        runs "races large_grid $buffer 300007 0"
    done
    runs 'races large_grid none 0 1'
    runs 'races large_grid none 0 2' 'finding[bad-access]' 'offset 300008 of 300008 bytes'
    runs 'races large_grid_reads_what_it_wrote -1'
    runs 'races large_grid_reads_what_it_wrote 5000' 'finding[uninitialized]' "offset $((4 * (64 * 5000 + 63))) of"
}

@test "structs that are passed and returned whole are watched too" {
    for bytes in 3 12 200; do
        for call in '' by-pointer; do
            races "struct_of_${bytes}_bytes input $call" ') reads, and'
            races "struct_of_${bytes}_bytes output $call" ') writes, and'
        done
    done
}

@test "the host races with a copy that still owns a pinned buffer" {
    races host_refills_too_soon "the host ($(at races refill)) writes" "the upload in stream 1 ($(at races copy)) reads" \
        'pinned memory' 'cudaStreamSynchronize on stream 1'
    for scenario in waits_for_the_wrong_stream never_waits uses_{fwrite,ofstream,memset,std_copy} \
        uses_{a_returned_struct,a_passed_struct,registered_memory}; do
        races "host_$scenario" 'the host (races.cu:'
    done
    runs 'races host_reads_what_is_being_uploaded'
    runs 'races host_polls_first'
}

@test "stream-ordered memory may be used only between its allocation and its free" {
    runs 'races pooled_in_order'
    races pooled_used_too_soon cudaMallocAsync allocates
    races pooled_freed_too_soon cudaFreeAsync frees
}

@test "random programs are ordered, scheduled and reported as a brute-force graph says" {
    run -0 "$BUILD/sim/property" 1 2000
    read -r racy _ _ clean _ <<<"$output"
    holds 'racy > 500 && clean > 500' racy="$racy" clean="$clean"
}

@test "what the C and C++ libraries read and write for the host is seen, to the last byte" {
    for compiler in $(compilers); do
        program=$BATS_FILE_TMPDIR/libraries.$compiler
        for ((call = 0; call < $("$program" count | head -n 1); call++)); do
            run -0 "$program" touch "$call" last
            says 'finding[race]: the host'
            run -0 "$program" touch "$call" next
            never_says 'finding['
        done
        holds 'calls > 30' calls="$call"
    done
}

# ---- What explain is told

# uses 'SCENARIO [ARGUMENT…]' USE…  These are all that it has.
uses() {
    local compiler words
    read -ra words <<<"$1"
    for compiler in $(compilers); do
        echo "$1, built by $compiler"
        run -0 "$BATS_FILE_TMPDIR/uses.$compiler" "${words[@]}"
        never_says 'finding['
        diff <(sed -n 's/^use: //p' <<<"$output" | sort) <(printf '%s\n' "${@:2}" | grep . | sort)
    done
}

@test "a kernel's reads of host memory are counted, and so are those that cross the link again unchanged" {
    runs 'uses fetching' $'fetch: 200, 0 again\nfetch: 400, 200 again\nfetch: 400, 388 again'
}

@test "a write needs every read before it" { uses two_reads_then_a_write 'look 0 precedes set 2' 'look 1 precedes set 2'; }

@test "a copy of ordinary memory is needed by what the host, or another copy, does to those bytes" {
    for size in small large; do
        for deed in writes writes_from_beside calls_memset calls_read extracts frees; do uses "ordinary $size $deed" 'upload 0 precedes host'; done
        for deed in reads writes_beside uploads; do uses "ordinary $size $deed"; done
        uses "ordinary $size downloads" 'upload 0 precedes download 1'
    done
    uses 'ordinary download reads' 'download 0 feeds host'
    uses 'ordinary download frees' 'download 0 precedes host'
    uses 'ordinary download uploads' 'download 0 feeds upload 1'
    uses 'ordinary download writes_beside'
}

@test "the order between atomics is needed unless they commute" {
    for streams in together apart; do
        for kernel in add largest; do uses "atomics $streams $kernel $kernel"; done
    done
    uses 'atomics together add largest' 'add 0 feeds largest 1'
    uses 'atomics together draw draw' 'draw 0 feeds draw 1'
    uses 'atomics together add add take' 'add 0 feeds take 2' 'add 1 feeds take 2'
    uses 'atomics apart add take' 'add 0 unordered with take 1'
    uses 'atomics apart draw add' 'draw 0 unordered with add 1'
}

# ---- Bad accesses

@test "a kernel that leaves its buffer is reported, and its fault is sticky" {
    faults past_the_end "kernel store in the default stream ($(at faults launch)), at $(at faults store), writes" \
        'offset 400 of 400 bytes'
    faults before_the_start 'offset -4 of'
    faults no_guard_on_the_last_block 'offset 400 of'
    faults atomic_past_the_end "at $(at faults atomic)"
    faults pixel_past_the_end 'offset 30 of 30 bytes'
    faults shared_memory_counted_in_elements 'past the end of its shared memory' '32 here'
    faults block_larger_than_its_tile 'past the end of its shared memory'
}

@test "a kernel that is given freed or host memory is reported" {
    faults freed "freed at $(at faults free)"
    for scenario in null_pointer host_heap host_stack; do faults $scenario 'the device cannot reach'; done
}

@test "a copy that runs past an ordinary buffer is reported" {
    faults last_chunk_past_a_vector 'writes 96 bytes past the end of 4000 bytes of ordinary host memory'
    faults copy_past_an_array 'reads 40 bytes past the end of 40 bytes'
    runs 'faults copy_after_realloc'
}

@test "the host's constants, and its own address of a device variable, are no pointers for the device" {
    faults string_of_the_host 'the device cannot reach'
    faults variable_as_argument "the host's own address of table" cudaGetSymbolAddress
    runs 'faults variable_in_a_copy' 'finding[api-error]'
}

@test "a fault is not echoed as a race of the host's, whose waits then fail" {
    faults host_goes_on_after_a_fault
    never_says 'finding[race]'
}

@test "the host is stopped where it touches device memory, freed memory or a pinned buffer's end" {
    ends_with 1 'faults host_reads_device_memory' "finding[bad-access]: the host ($(at faults 'host read'))" cudaMemcpy
    ends_with 1 'faults host_reads_freed_pinned_memory' 'finding[bad-access]' 'freed at'
    ends_with 1 'faults host_overruns_pinned_memory' 'finding[bad-access]' 'offset 40 of 40 bytes'
}

# ---- Limits

@test "code that can never finish is reported, not left hanging" {
    for scenario in loop wait_for_the_host barriers clock_watching; do
        stops "faults endless_$scenario" 'faults.cu:' 'does not finish'
    done
    stops 'faults endless_printing' 'kernel chatter, which prints more than'
    stops 'host condition_variable_never_signalled' 'condition variable'
}

@test "what cannot be run is named when it is reached" {
    stops 'threads deadlock' 'all wait for something'
    stops 'faults division_by_zero' 'kernel divide, which divides an integer by zero'
    stops 'faults static_on_both_sides' 'the host got 1' 'a static variable inside a kernel'
    stops 'faults endless_recursion' 'kernel recurse, which crashed'
    stops 'faults enormous_grid' 'more than 2^30 threads'
    stops 'faults launch_inside_a_kernel' 'inside a kernel'
    stops 'faults launch_without_global' 'not __global__'
    stops 'faults call_without_launch' 'without <<<grid, block>>>'
}

# ---- Arm

@test "built for Arm, it runs kernels, finds races, and stops at a division by zero" {
    local arm=aarch64-linux-gnu fixture
    for tool in $arm-g++ qemu-aarch64; do command -v "$tool" >/dev/null || skip "needs $tool"; done
    make BACKEND=sim BUILD="$scratch/build" CXX=$arm-g++ LD=$arm-ld OBJCOPY=$arm-objcopy "$scratch/build/sim/runtime-plain.o"
    cp "$SIM_BUILD/translate" "$scratch/build/sim" # this one must run here
    for fixture in kernels faults races; do
        CXX=$arm-g++ SIM_BUILD=$scratch/build/sim tools/sim/simcc -Icommon tests/sim/$fixture.cu -o "$scratch/$fixture"
    done
    export QEMU_LD_PREFIX=/usr/$arm
    for scenario in static_shared_memory dynamic_shared_memory atomics; do
        run -0 qemu-aarch64 "$scratch/kernels" $scenario
        [[ $output == 'reached the end' ]]
    done
    run -0 qemu-aarch64 "$scratch/races" host_refills_too_soon
    says "finding[race]: the host ($(at races refill)) writes"
    run -1 qemu-aarch64 "$scratch/faults" division_by_zero
    says 'kernel divide, which divides an integer by zero'
}

# ---- Scale

# run_scale RUNS SCENARIO OPERATIONS STREAMS
run_scale() {
    for _ in $(seq "$1"); do
        on_one_core "$scratch/scale" "${@:2}" || echo failed
    done >"$BATS_TEST_TMPDIR/$3x$4" 2>&1
}

# mean_cost OPERATIONS STREAMS  Sets $seconds and $kib.
mean_cost() {
    local runs=$BATS_TEST_TMPDIR/$1x$2
    if grep -E 'failed|finding' "$runs"; then return 1; fi
    read -r seconds kib < <(awk '/^[0-9]/ { seconds += $1; kib += $2; runs++ } END { print seconds / runs, kib / runs }' "$runs")
}

# A cost that grew with the square would be a hundred times as great. Twenty leaves room for the CPU's caches.
# A shared machine changes its speed by half from second to second. So the four sizes run on one core at the same time,
# and the small ones are repeated to last as long as the large ones.
@test "ten times the operations, the streams or both cost about ten times as much at most" {
    tools/sim/simcc -Icommon tests/sim/scale.cu -o "$scratch/scale"
    while read -r scenario; do
        echo "$scenario"
        (
            run_scale 1 "$scenario" 100000 1000 &
            run_scale 1 "$scenario" 100000 100 &
            run_scale 10 "$scenario" 10000 1000 &
            run_scale 10 "$scenario" 10000 100 &
            wait
        )
        mean_cost 100000 1000
        large=(seconds="$seconds" kib="$kib")
        mean_cost 10000 1000
        holds 'seconds < 20 * tenth && kib < 12 * tenth_kib' "${large[@]}" tenth="$seconds" tenth_kib="$kib"
        mean_cost 10000 100
        holds 'seconds < 20 * tenth && kib < 12 * tenth_kib' "${large[@]}" tenth="$seconds" tenth_kib="$kib"
        mean_cost 100000 100
        holds 'seconds < 12 * tenth && kib < 12 * tenth_kib' "${large[@]}" tenth="$seconds" tenth_kib="$kib"
    done < <(sed -n 's/^SCENARIO(\([a-z_]*\)).*/\1/p' tests/sim/scale.cu)
}
