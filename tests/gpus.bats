#!/usr/bin/env bats
# The simulator's several GPUs and its managed memory. conformance.bats has the rules that a real machine keeps too.

load helpers

setup_file() { tools/sim/simcc -Wall -Wextra -Werror -Icommon tests/sim/gpus.cu -o "$BATS_FILE_TMPDIR/gpus"; }
setup() { unset CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING SIM_CARD SIM_GPUS; }

# runs 'SCENARIO [ARGUMENT]' TEXT…  Without a TEXT that names a finding, there must be none.
runs() {
    local text words
    read -ra words <<<"$1"
    run -0 timeout 20 "$BATS_FILE_TMPDIR/gpus" "${words[@]}"
    for text in 'reached the end' "${@:2}"; do says "$text"; done
    [[ ${*:2} == *'finding['* ]] || never_says 'finding['
}

@test "a program gets the GPUs that it asks for, and SIM_GPUS overrides that" {
    runs count '2 GPUs'
    SIM_GPUS=4 runs count '4 GPUs'
    SIM_GPUS=1 runs count '1 GPUs' 'finding[api-error]' cudaErrorInvalidDevice
    [[ $(grep -c 'Run it with SIM_GPUS=2' <<<"$output") == 1 ]]
    run -0 "$BUILD/sim/conformance/errors"
    never_says SIM_GPUS
}

@test "a bad SIM_GPUS says what is allowed" {
    for count in 0 5 -1 two 22; do
        SIM_GPUS=$count run -1 "$BATS_FILE_TMPDIR/gpus" count
        says "cannot have \"$count\" GPUs. Set SIM_GPUS to a number from 1 to 4"
    done
}

@test "an event or a stream of the wrong GPU is reported with its cure" {
    runs event_wrong_device 'finding[api-error]: cudaEventRecord' 'event belongs to another GPU' 'finding[race]' 'got -1'
    runs 'event_wrong_device fixed' 'got 5'
    runs launch_in_other_stream 'finding[api-error]' 'Call cudaSetDevice before the launch'
}

@test "a kernel needs access to another GPU's memory, and its fault spoils every GPU" {
    runs peer_memory 'finding[bad-access]' 'cudaDeviceEnablePeerAccess(0, 0) while GPU 1' cudaErrorIllegalAddress
    runs 'peer_memory backwards' 'finding[bad-access]' cudaErrorIllegalAddress
    runs 'peer_memory enabled' cudaSuccess
    runs 'peer_memory pool' 'finding[bad-access]' cudaMemPoolSetAccess
    runs 'peer_memory open-pool' cudaSuccess
}

@test "races across GPUs are found, and an event cures them" {
    runs halo 'finding[race]' 'peer copy' 'got 0'
    runs 'halo wrong-sync' 'finding[race]' 'got 0'
    runs 'halo event' 'got 9'
    runs free_waits_for_a_copy_of_the_other_gpu
}

@test "a peer copy fails if a GPU's number is not that of its pointer, and says which, once for each line" {
    runs 'peer_numbers 1 0'
    never_says 'names GPU'
    for numbers in '0 1' '0 0'; do
        runs "peer_numbers $numbers" 'finding[api-error]: cudaMemcpyPeerAsync' 'finding[api-error]: cudaMemcpyPeer at' \
            'cudaMemcpyPeerAsync names GPU 0 for its target, but that memory is on GPU 1'
    done
    runs 'peer_numbers 1 1' 'finding[api-error]' 'cudaMemcpyPeer names GPU 1 for its source, but that memory is on GPU 0'
    [[ $(grep -c 'names GPU' <<<"$output") == 2 ]]
}

@test "plain atomics of two GPUs on the same bytes need an order, and those for the whole system do not" {
    run -1 "$BATS_FILE_TMPDIR/gpus" atomics
    [[ $output == gpus.cu:*'kernel count_together on GPU 1'*'on GPU 0'*atomicAdd_system* ]]
    for way in system in-turn one-gpu; do runs "atomics $way"; done
}

@test "a handle of cuBLAS's works only on the GPU that it was created on" {
    run -1 "$BATS_FILE_TMPDIR/gpus" cublas_handle
    says "gpus.cu:$(grep -n cublasSscal tests/sim/gpus.cu | cut -d: -f1): the simulator cannot run cuBLAS with a handle"
    runs 'cublas_handle fixed'
}

@test "each GPU has its own slots, link and memory" { runs own_resources; }
@test "a peer copy with no access is slower, and takes both GPUs' links" { runs peer_speeds; }
@test "kernels on two GPUs use their own copies of a variable at the same time" { runs variables_side_by_side; }
@test "a graph's nodes run on their own GPUs, whichever stream launches it" { runs graph_across; }

@test "a managed page moves to the side that touches it, and a first touch is free" { runs pages_move_on_demand; }
@test "a prefetch moves the pages that are elsewhere, at the link's speed" { runs prefetch_moves_what_is_elsewhere; }
@test "advice keeps pages on both sides, or where they are" { runs advice; }
@test "a prefetch to the host does not make an early read safe" { runs prefetch_is_no_wait 'finding[race]' 'got 0'; }
