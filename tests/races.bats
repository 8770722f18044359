#!/usr/bin/env bats
# ./explain --races. With BACKEND=gpu these run on the GPU, and otherwise on a stand-in for its driver.

load helpers
load explained

STAND_IN=$BUILD/sim/stand-in

need_toolkit() { [[ -x $STAND_IN/random-alone ]] || skip 'needs a CUDA toolkit with the Sanitizer API, named by NVCC'; }
need_stand_in() { need_toolkit && { [[ $BACKEND == sim ]] || skip 'only the stand-in can be made to fail'; }; }

# checked PROGRAM [ARGUMENTS…]  Only the script turns a finding into an exit status.
checked() {
    local program=explained/tests/$1 saved=$BATS_TEST_TMPDIR/ahead/$*
    if [[ -f $saved.status ]]; then cat "$saved" && return "$(<"$saved.status")"; fi
    [[ $1 != lesson* ]] || program=$1
    if [[ $BACKEND == gpu ]]; then alone timeout 100 "$EXPLAIN" --races "$BUILD/gpu/$program" "${@:2}"; else timeout 100 "$STAND_IN/$1" "${@:2}"; fi
}

# Starting CUDA takes most of a small program's time. So on a GPU the commands on standard input run together first.
check_ahead() {
    [[ $BACKEND == gpu ]] || return 0
    mkdir -p "$BATS_TEST_TMPDIR"/ahead/{cases,races/gpu}
    # shellcheck disable=SC2016  # for the inner shell
    alone xargs -P 8 -I{} sh -c 'timeout 100 "$0" --races "$1"/{} >"$2/{}" 2>&1; echo $? >"$2/{}.status"' \
        "$EXPLAIN" "$BUILD/gpu/explained/tests" "$BATS_TEST_TMPDIR/ahead"
}

# is_clean 'PROGRAM ARGUMENTS…' [TEXT…], and the same for one race.
is_clean() {
    local words text
    read -ra words <<<"$1" && echo "$1"
    run -0 checked "${words[@]}"
    never_says 'finding['
    for text in 'No race' "${@:2}"; do says "$text"; done
}

has_a_race() {
    local words text
    read -ra words <<<"$1" && echo "$1"
    run "-$([[ $BACKEND == gpu ]] && echo 1 || echo 0)" checked "${words[@]}"
    [[ $(findings) == race ]]
    never_says 'No race'
    for text in "${@:2}"; do says "$text"; done
}

@test "with no GPU, --races uses the simulator" {
    BACKEND=sim run -1 "$EXPLAIN" --races tests/cases/missing_event.cu
    says 'finding[race]'
    says simulated
}

@test "on a GPU it saves no timeline, and says why it checked nothing" {
    BACKEND=gpu run -2 "$EXPLAIN" --races --svg "$BATS_TEST_TMPDIR/run.svg" /bin/true
    says 'distorts the times'
    BACKEND=gpu BUILD=$BATS_TEST_TMPDIR run -2 "$EXPLAIN" --races /bin/true
    says 'lacks the Sanitizer API'
    says --sim
    mkdir "$BATS_TEST_TMPDIR/gpu" && touch "$BATS_TEST_TMPDIR/gpu/libexplain-races.so"
    BACKEND=gpu BUILD=$BATS_TEST_TMPDIR run -2 "$EXPLAIN" --races /bin/true
    says 'nothing was checked'
}

@test "each case of a race gives one finding with its line, and no repair gives any" {
    need_toolkit
    check_ahead < <(awk 'NR > 1 { print "cases/" $1, "fixed" } $2 == "race" { print "cases/" $1 }' tests/cases/expected.tsv)
    while read -r -u 5 name finding _; do
        [[ $finding != race ]] || has_a_race "cases/$name" "$name.cu:"
        is_clean "cases/$name fixed" result=ok
    done 5< <(tail -n +2 tests/cases/expected.tsv)
}

@test "only the lessons that show a race draw one, and their results stay right" {
    need_toolkit
    for folder in lessons/*/; do
        lesson=lesson${folder:8:2} && echo "$lesson"
        [[ $lesson$BACKEND != lesson20gpu ]] || continue # no test uses managed memory on a GPU
        run checked "$lesson"
        says 'results: correct'
        if [[ $lesson == lesson@(08|14|16) ]]; then says 'finding[race]'; else says 'No race'; fi
        [[ $lesson$BACKEND != lesson08gpu || $(findings) == race ]] # with no lines, its four read the same
    done
}

@test "a report names both operations, their streams, the buffer and the wait" {
    need_toolkit
    has_a_race 'sim/races lucky_hand_over' 'kernel consume in stream ' 'kernel produce in stream ' \
        '1024 bytes of device memory allocated at races.cu:' cudaStreamWaitEvent
    is_clean 'sim/races ordered_hand_over' 'No race between streams was found in 2 launches' 'Not covered: races inside one kernel'
}

@test "bytes are tracked exactly, and atomics on both sides are no race" {
    need_toolkit
    for scene in disjoint strided halo atomics_on_both_sides 'large_grid out 300007 0'; do is_clean "sim/races $scene" 'No race between'; done
    for scene in one_element_in_common halo_not_yet_uploaded atomic_against_plain both_increment device_variable \
        'struct_of_3_bytes input' 'large_grid out 300006 0'; do has_a_race "sim/races $scene"; done
    for offset in 0 16; do
        is_clean "races/scenes widths ordered $offset" 'No race between'
        has_a_race "races/scenes widths racy $offset" 'Seen 5 times'
    done
    is_clean 'races/scenes rows' 'No race between'
    has_a_race 'races/scenes rows racy'
}

@test "the host races with a copy that still owns a pinned buffer, but not with the chunk beside it" {
    need_toolkit
    has_a_race 'sim/races host_refills_too_soon' 'the host (races.cu:' ') writes bytes that the upload'
    for scene in waits_for_the_wrong_stream never_waits uses_fwrite uses_memset; do has_a_race "sim/races host_$scene" 'the host'; done
    is_clean 'sim/races host_reads_what_is_being_uploaded' 'No race between'
    is_clean 'sim/races host_polls_first' 'No race between'
    is_clean 'races/scenes fread_into_the_next_chunk' 'No race between'
    has_a_race 'races/scenes fread_into_the_next_chunk racy' 'a system call'
    is_clean 'races/scenes registered_again' 'No race between'
    has_a_race 'races/scenes registered_again racy' 'host memory registered at'
    run -42 checked races/scenes own_handler_gets_a_crash
}

@test "memory that is freed and handed out again has no past, and a free waits only for its own users" {
    need_toolkit
    is_clean 'races/scenes freed_memory_is_used_again' 'No race between'
    run -0 "$STAND_IN/scripted" reused_address
    says 'No race between'
    is_clean 'sim/races pooled_in_order' 'No race between'
    has_a_race 'sim/races pooled_used_too_soon' cudaMallocAsync
    has_a_race 'sim/races pooled_freed_too_soon' cudaFreeAsync
    is_clean 'races/scenes free_waits_for_its_own_users' 'No race between'
    has_a_race 'races/scenes free_waits_for_its_own_users racy'
}

@test "a query is a wait only if it succeeds, and a plain upload waits only for what came before" {
    need_toolkit
    is_clean 'races/scenes query' 'No race between'
    has_a_race 'races/scenes query racy'
    is_clean 'races/scenes plain_pageable_upload' 'No race between'
    has_a_race 'races/scenes plain_pageable_upload racy' 'even cudaMemcpy may return'
    [[ $BACKEND == gpu ]] || CALLER=libcufft.so.12 is_clean 'races/scenes plain_pageable_upload racy'
}

@test "a graph's launch races with other streams, and not with its own launches" {
    need_toolkit
    is_clean 'races/scenes graph_beside_a_stream' 'No race between' 'or one graph'
    has_a_race 'races/scenes graph_beside_a_stream racy' 'the graph launch in stream'
    is_clean 'races/scenes graph_downloads' 'No race between'
    has_a_race 'races/scenes graph_downloads racy'
    is_clean 'sim/races graph_branches_apart' 'No race between'
}

@test "a thread may count on another's wait only if it waits for that thread" {
    need_toolkit
    is_clean 'races/scenes thread_counts_on_anothers_wait' 'No race between' 'by luck'
    has_a_race 'races/scenes thread_counts_on_anothers_wait racy'
}

@test "what cannot be seen is no alarm, and no all-clear either" {
    need_toolkit
    is_clean 'races/scenes host_function_signals' 'note[race]' 'no all-clear'
    is_clean 'races/scenes hand_over_by_atomic' 'note[race]' 'no all-clear'
    is_clean 'races/scenes host_functions_use_a_ring_slot' 'used the pinned buffer' 'no all-clear'
    is_clean 'sim/races host_uses_registered_memory' 'used the pinned buffer' 'no all-clear'
}

@test "a small download that cannot be guarded is clear only if one function of PyTorch also waits for it" {
    need_toolkit
    CALLER=libtorch_cuda.so stand_in clear scripted small_download nothing
    CALLER=libmine.so stand_in unsure scripted small_download nothing
    for between in memset other_wait return; do CALLER=libtorch_cuda.so stand_in unsure scripted small_download $between; done
}

@test "a kernel that polls a flag of someone else's draws only a note" {
    need_toolkit
    run -0 "$STAND_IN/scripted" polling 100
    says 'note[race]'
    never_says 'finding['
    run -0 "$STAND_IN/scripted" polling 3
    says 'finding[race]'
    run -0 "$STAND_IN/scripted" polling 100 own
    says 'finding[race]'
}

@test "a flag that both kernels use strongly may order them" {
    need_toolkit
    stand_in unsure scripted flag store,load
    says 'note[race]'
    for strong in store load neither; do stand_in race scripted flag $strong; done
}

@test "on a GPU, a volatile flag does so if the toolkit marks it" {
    need_gpu
    grep -qs FLAG_SCOPE_GPU "$(tools/gpu/cuda-root "$NVCC")"/{compute-sanitizer/,}include/sanitizer_patching.h ||
        skip 'needs CUDA 13.2 or later'
    is_clean 'races/scenes hand_over_by_flag' 'note[race]' 'no all-clear'
}

@test "one missing wait is one finding, which names the other operations" {
    need_toolkit
    stand_in race scripted two_memsets a
    [[ $(findings) == race ]]
    says 'The same order is missing for kernel late in stream 2.'
    stand_in race scripted two_memsets b
    [[ $(findings) == $'race\nrace' ]]
}

@test "one buffer for all the passes of a loop is one finding" {
    need_toolkit
    stand_in race scripted shared_scratch
    [[ $(findings) == race ]]
    says 'give each stream a buffer of its own'
}

@test "a library's race has readable names, and its cure in that library's words" {
    need_toolkit
    fill=_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEESt5arrayIPcLm1EEEEviT0_T1_
    for pair in "$fill:wait_stream" cupy_add:wait_event {_ZN6cudapy8__main__4fillE,_ZN8__main__4fillB2v2B4cw51Ex}':cuda.event()' \
        loop_add_fusion:block_until_ready; do
        stand_in race scripted named "${pair%:*}" a "${pair%:*}" b
        says "${pair#*:}"
        never_says cudaStreamWaitEvent
    done
    stand_in race scripted named $fill a $fill b
    says 'kernel vectorized_elementwise_kernel<FillFunctor> in stream 2'
    says record_stream
    stand_in race scripted named _ZN6thrust4fillEv a other b
    says cudaStreamWaitEvent
    says 'thrust::cuda::par.on(stream)'
}

@test "a launch with more ragged pages than one summary holds is seen exactly" {
    need_toolkit
    stand_in race scripted ragged 40000 0
    stand_in clear scripted ragged 40000 1
}

# bulk VERDICT STEPS…  tests/races/bulk.c lists the steps.
bulk() { stand_in "$1" bulk "$STAND_IN/bulk-${MODULE:-plain}.cubin" "${@:2}"; }

@test "a tensor map gives the bytes of a bulk copy, and the kernel's code its direction" {
    need_toolkit
    for kernel in copy_tiles nvjet_copy; do
        bulk race set:b $kernel:a,b
        says "$kernel in stream 2 reads bytes that the memset"
        bulk race $kernel:a,b get:a
        says "$kernel in stream 1 writes"
        bulk clear set:c $kernel:a,b get:b
        bulk clear $kernel:aleft,b set:aright
        bulk race $kernel:aleft,b set:aleft
    done
    bulk race only_stores:a get:a
}

@test "a conflict with a part of a map's array is a race only if the map is a library's" {
    need_toolkit
    for part in bend bright; do
        bulk race set:$part nvjet_copy:a,b
        bulk unsure set:$part copy_tiles:a,b
        says 'note[race]'
        says 'bulk copies (TMA)'
        bulk unsure copy_tiles:a,b set:$part
    done
}

@test "where a kernel picks its map as it runs, a conflict that depends on which is only a note" {
    need_toolkit
    bulk clear nvjet_picks:a,b,c get:c
    bulk race set:b nvjet_picks:a,b,c
    bulk race nvjet_picks:aleft,aleft,c get:a
    bulk unsure nvjet_picks:a,b,c get:b
    says 'note[race]'
}

@test "a bulk copy whose array cannot be found gets no all-clear" {
    need_toolkit
    for launch in has_its_map_in_memory:a picks_its_map:a,b,c nvjet_copy:a,z not_in_the_module; do
        bulk unsure $launch
        says 'all or part of 1 operation'
    done
    MODULE=apart bulk unsure copy_tiles:a,b
    MODULE=apart bulk clear never_waits
}

@test "a graph's tensor maps are read as it is made" {
    need_toolkit
    bulk race set:c graph nvjet_copy:a,b nvjet_copy:a,c replay
    bulk clear set:c graph nvjet_copy:a,b never_waits replay
    REFUSE=cuGraphNodeGetType bulk unsure graph nvjet_copy:a,b replay
}

@test "a dependent launch gets an all-clear only if its kernel waits before every access" {
    need_toolkit
    bulk clear waits_first:dependent
    for kernel in reads_first adds_first sometimes_waits never_waits; do
        bulk clear $kernel
        bulk unsure $kernel:dependent
        says '1 dependent launch'
    done
}

need_bulk_copies() {
    need_gpu
    [[ $(nvidia-smi -i 0 --query-gpu=compute_cap --format=csv,noheader) == 9.0 ]] || skip 'needs compute capability 9.0'
}

@test "on a GPU, bulk copies and dependent launches are seen, or else get no all-clear" {
    need_bulk_copies
    pairs=(tensor_load tensor_store graph)
    if grep -q on_bulk_load "$BUILD/gpu/libexplain-races.so"; then pairs+=(range_{load,store,reduction}); fi
    check_ahead < <(printf 'races/gpu/bulk %s\n' "${pairs[@]}" "${pairs[@]/%/ racy}" halves part map_in_memory dependent{,_too_soon})
    for scene in "${pairs[@]}" halves dependent; do is_clean "races/gpu/bulk $scene" 'No race between'; done
    for scene in "${pairs[@]}"; do has_a_race "races/gpu/bulk $scene racy"; done
    for scene in part map_in_memory dependent_too_soon; do is_clean "races/gpu/bulk $scene" 'no all-clear'; done
}

@test "PyTorch's products, convolutions and attention race as any kernel does, and right training is clear" {
    need_bulk_copies
    python3 -c 'import torch' 2>/dev/null || skip 'needs Python with torch'
    scenes=(weight result halves attention convolution graph offload)
    # shellcheck disable=SC2016  # for the inner shell
    printf '%s\n' "${scenes[@]}" "${scenes[@]/%/ racy}" training number{,' racy'} |
        alone xargs -P 9 -I{} sh -c '"$0" --races python3 tests/torch/products.py {} >"$1/{}" 2>&1' "$EXPLAIN" "$BATS_TEST_TMPDIR" || true
    for scene in "${scenes[@]}" training number; do
        run cat "$BATS_TEST_TMPDIR/$scene"
        says result=ok
        says 'No race between'
    done
    for scene in "${scenes[@]}"; do
        run cat "$BATS_TEST_TMPDIR/$scene racy"
        [[ $(findings) == race ]]
        says products.py:
    done
    run cat "$BATS_TEST_TMPDIR/number racy"
    never_says 'No race between'
}

# stand_in VERDICT PROGRAM [ARGUMENTS…]  The verdict is clear, race or unsure.
stand_in() {
    echo "$*"
    COLUMNS=1000 run -0 "$STAND_IN/$2" "${@:3}"
    if [[ $1 == race ]]; then says 'finding[race]'; else never_says 'finding['; fi
    if [[ $1 == unsure ]]; then says 'no all-clear'; else never_says 'Not checked'; fi
    [[ $1 != clear ]] || says 'No race between'
}

# two_gpus VERDICT STEPS…  tests/races/two_gpus.c lists the steps.
two_gpus() { stand_in "$1" two_gpus "${@:2}"; }

@test "each GPU's kernels are checked, and its waits and fences are its own" {
    need_toolkit
    for wait in sync sync-null fence; do two_gpus race gpu0 write gpu1 $wait gpu0 other; done
    two_gpus race gpu0 pin download gpu1 sync look
    two_gpus race gpu0 read gpu1 pin download gpu0 sync look
    two_gpus race gpu0 fence gpu1 write other
    two_gpus race gpu0 write gpu1 copy
    two_gpus race gpu0 fence gpu1 write sync-stream0 other
    two_gpus race gpu0 fence gpu1 write0 read
    two_gpus race gpu1 malloc null gpu0 null
    says 'in the default stream of GPU 0 writes bytes that kernel work in the default stream of GPU 1 writes'
    says 'device memory on GPU 1'
    two_gpus race gpu0 write gpu1 read
    says 'cudaEventRecord in stream 1 of GPU 0'
    says 'cudaStreamWaitEvent in stream 2 of GPU 1'
}

@test "what is ordered on two GPUs gets an all-clear" {
    need_toolkit
    for wait in sync sync-null fence; do two_gpus clear gpu0 write gpu1 fence gpu0 $wait other; done
    for wait in sync0 sync-stream0; do two_gpus clear gpu0 write gpu1 $wait write; done
    two_gpus clear gpu0 write record gpu1 wait copy write
    two_gpus clear gpu0 read gpu1 read
    two_gpus clear gpu0 fence gpu1 pin write set-null set download sync-null look
    two_gpus clear gpu0 write reset gpu1 write
    two_gpus clear gpu0 write gpu1 fence gpu0 reset gpu1 write gpu0 fence
}

@test "memory that is mapped for a second GPU keeps its past, and each GPU has its own variables" {
    need_toolkit
    for news in map unmap malloc; do two_gpus race gpu0 malloc write gpu1 $news read; done
    two_gpus race gpu0 pin download gpu1 pin look
    for gpu in gpu0 gpu1; do
        two_gpus unsure gpu0 constant sync gpu1 constant sync $gpu read constant
        says 'note[race]'
    done
    two_gpus clear gpu0 gpu1 gpu0 constant gpu1 read
}

@test "what cannot be seen of two GPUs gets no all-clear" {
    need_toolkit
    two_gpus unsure gpu0 write gpu1 peer set
    two_gpus unsure gpu0 write gpu1 peer gpu0 other
    two_gpus unsure gpu0 read gpu4 read
    says 'two contexts on one GPU'
    two_gpus unsure gpu0 fence gpu1 stray
    two_gpus unsure gpu0 stray sync gpu1 write
    two_gpus unsure gpu0 write gpu1 pin fence gpu0 reset gpu1 download look
    REFUSE='later tables' two_gpus unsure gpu0 write gpu1 write
    says 'all or part of 1 operation'
}

@test "one GPU is checked in full, whichever it is, also beside an unused one and after a reset" {
    need_toolkit
    two_gpus clear gpu1 write sync other sync stray
    two_gpus clear gpu0 gpu1 pin other null download sync look
    two_gpus clear gpu0 gpu1 write gpu0 reset gpu1 fence other
    two_gpus clear gpu0 write reset gpu0 other null write
    two_gpus race gpu0 write reset gpu0 write other
    two_gpus race gpu0 gpu1 write other
    never_says 'GPU 1'
}

build_guarded() { # COMPILER [FLAGS…]
    echo 'typedef void *CUcontext, *CUstream, *CUfunction; typedef int CUdevice, CUresult;' >"$BATS_TEST_TMPDIR/cuda.h"
    for source in tests/races/guarded.c tools/gpu/races/{guards,faults,buffers}.c tools/order/{basics,clocks}.c; do
        "$@" -x c -std=c11 -D_GNU_SOURCE -Itools -I"$BATS_TEST_TMPDIR" -c "$source" -o "$BATS_TEST_TMPDIR/${source##*/}.o"
    done
    "$@" "$BATS_TEST_TMPDIR"/*.o -pthread -o "$BATS_TEST_TMPDIR/guarded"
}

@test "a guard tells the host's writes from its reads" {
    build_guarded "${CXX:-c++}"
    run -0 "$BATS_TEST_TMPDIR/guarded"
}

@test "on Arm too, with pages of 4, 16 and 64 KiB" {
    hash aarch64-linux-gnu-gcc qemu-aarch64 || skip 'needs aarch64-linux-gnu-gcc and qemu-aarch64'
    build_guarded aarch64-linux-gnu-gcc -static -march=armv8.4-a+sve
    for bytes in 4096 16384 65536; do
        run -0 qemu-aarch64 -cpu max -p $bytes "$BATS_TEST_TMPDIR/guarded"
        says "0 failures with pages of $bytes"
    done
}

@test "a kernel that ends late holds up nothing, and is still checked" {
    need_toolkit
    run -0 timeout 5 "$STAND_IN/scripted" late_kernel
    says 'finding[race]: kernel fill in stream 2'
    never_says 'Not checked'
}

@test "threads may launch at once, and a launch that touches too much says so" {
    need_toolkit
    run -0 "$STAND_IN/scripted" threads 300
    says 'No race between streams was found in 1200 launches'
    run -0 "$STAND_IN/scripted" scattered 4000
    says 'No race between'
    run -0 "$STAND_IN/scripted" scattered 25000
    says 'Not checked: all or part of 1 operation.'
}

@test "ten times the run takes no more memory" {
    need_toolkit
    run -0 "$STAND_IN/scripted" long_run 30000
    short=${lines[0]% KiB}
    # On a busy CPU the collector can fall behind for a moment, and a table then doubles once. Growth would show every time.
    peaks=()
    for _ in 1 2 3 4 5; do
        run -0 "$STAND_IN/scripted" long_run 300000
        says 'No race between'
        peaks+=("${lines[0]% KiB}")
    done
    holds 'long < 1.2 * short' long="$(printf '%s\n' "${peaks[@]}" | sort -n | head -n 1)" short="$short"
}

@test "a product that is known runs unpatched, and still races; any other launch is patched again" {
    need_toolkit
    for pair in 'same:most, then 1' 'other_argument:most, then 0' 'other_kernel:most, then 0' 'graph:most, then 0' 'batched:none, then 0'; do
        CALLER=libcublasLt.so.13 run -0 "$STAND_IN/scripted" products "${pair%:*}"
        says "bare: ${pair#*:}"
        says 'finding[race]: the memset'
        never_says 'Not checked'
    done
    CALLER=libmine.so run -0 "$STAND_IN/scripted" products same
    says 'bare: none'
}

@test "records from a real GPU give one finding for each race, and an all-clear for each repair" {
    need_toolkit
    records=(tests/races/records/*.gz)
    ((${#records[@]} >= 20))
    for record in "${records[@]}"; do
        echo "$record"
        run -0 "$STAND_IN/player" < <(gzip -dc "$record")
        never_says 'Not checked: all'
        if [[ $record == *-racy.gz ]]; then [[ $(findings) == race ]]; else says 'No race between'; fi
    done
}

@test "cuBLAS's products keep their results and their races, repeated, batched, in a graph or on threads" {
    need_gpu
    [[ -x $BUILD/gpu/explained/tests/races/gpu/libraries ]] || skip 'needs cuBLAS'
    for scene in same_product new_product product_in_a_graph batched_products words; do
        is_clean "races/gpu/libraries $scene" 'No race between'
        has_a_race "races/gpu/libraries $scene racy"
    done
    is_clean 'races/gpu/libraries products_on_threads' 'No race between'
    is_clean 'races/gpu/libraries texture' 'textures and surfaces' 'no all-clear'
}

@test "a variable is named, and a kernel that may read a constant draws a note" {
    need_gpu
    is_clean 'races/scenes variables ordered' 'No race between'
    has_a_race 'races/scenes variables racy' 'total, 4 bytes of a device variable'
    is_clean 'races/scenes variables constant' 'note[race]' 'factor, 4 bytes of constant memory' 'no all-clear'
}

@test "no solution draws a race" {
    need_gpu
    [[ -d solutions ]] || skip 'needs solutions/'
    for solution in "$BUILD"/gpu/solution[0-9][0-9]; do
        run alone "$EXPLAIN" --races "$solution"
        says 'No race'
    done
}

@test "a kernel that waits for the host, or for another kernel, does not hang and is no alarm" {
    need_gpu
    is_clean 'races/scenes kernel_waits_for_a_kernel' 'note[race]' 'no all-clear'
    is_clean 'races/scenes kernel_waits_for_the_host'
}

@test "a run that could not be checked is never called clean" {
    need_stand_in
    for function in sanitizerSubscribe sanitizerAddPatchesFromFile cuMemAlloc callbacks; do
        EXPLAIN_STATUS=$BATS_TEST_TMPDIR/$function REFUSE=$function run -0 checked cases/missing_event fixed
        says result=ok
        says 'try --sim'
        never_says 'No race'
        grep -qx refused "$BATS_TEST_TMPDIR/$function"
    done
    REFUSE=on_access is_clean 'cases/missing_event fixed' 'Not checked: the kernels' 'no all-clear'
    for function in sanitizerPatchModule sanitizerSetLaunchCallbackData; do
        REFUSE=$function is_clean 'cases/missing_event fixed' 'Not checked: ' ' 4 ' 'no all-clear'
    done
}

@test "a long run forgets its past, but not what can still race" {
    need_toolkit
    is_clean 'races/scenes long_run ordered 30000' 'No race between'
    has_a_race 'races/scenes long_run racy 30000' 'kernel fill'
}

# agrees_with_simulator COUNT [GPUS]  Where the two differ, --races must say that it has a doubt.
agrees_with_simulator() {
    buffers() { tr -s ' \n' ' ' | sed 's/note\[race.*//' | grep -oE 'buffer is [0-9]+' | sort -u; }
    local same=0 racy=0 count=$1
    for ((seed = 1; seed <= count; seed++)); do
        echo "seed $seed"
        expected=$("$STAND_IN/random-alone" $seed "${@:2}" 2>&1 | buffers || true)
        report=$(checked races/random $seed "${@:2}" 2>&1 || true)
        found=$(buffers <<<"$report" || true)
        if [[ $found == "$expected" ]]; then same=$((same + 1)); else [[ $report == *'note[race]'* ]]; fi
        [[ -z $(comm -13 <(echo "$expected") <(echo "$found")) ]]
        [[ -z $found ]] || racy=$((racy + 1))
    done
    holds 'same >= 0.8 * count && racy >= 0.5 * count && racy < count' same=$same racy=$racy count="$count"
}

@test "random programs have races in the same buffers as on the simulator" {
    need_toolkit
    check_ahead < <(seq -f 'races/random %g' 40)
    agrees_with_simulator 40
}

@test "so do random programs on two GPUs" {
    need_stand_in
    SIM_GPUS=2 agrees_with_simulator 15 2
}
