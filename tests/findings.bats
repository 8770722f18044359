#!/usr/bin/env bats
# What explain finds, and does not find, on both back ends.

load helpers
load explained

# check_pair BACK_END FINDING REPAIR_CLEARS_IT PROGRAM [ARGUMENT]
check_pair() {
    local predicted faulty
    run explained "$1" "${@:4}"
    first_finding_is "$2" "${*:4}"
    [[ $(findings | wc -l) == 1 || $2 == repeated-setup || $1 == gpu ]]
    grep -qE '^finding.*\.cu:[0-9]+' <<<"$output"
    [[ $1 == sim ]] || says 'Races were not checked'
    [[ $1 == gpu ]] || never_says ' ms)'
    predicted=$(saving) faulty=$(elapsed)
    run -0 explained "$1" "${@:4}" fixed
    [[ $3 == no ]] || never_finds "$2" "${*:4} fixed"
    # That case's repair also writes one log at the end. On a GPU, tests/traces.bats compares with untraced times.
    is_error "$2" || [[ $1 == gpu || $4 == */slow_callback ]] || predicted_well "$predicted" "$faulty" "$(elapsed)"
}

check_cases() {
    local name finding clears checked=0
    while read -r -u 5 name finding _ _ _ clears; do
        [[ $1 == sim || $finding != race ]] || continue
        check_pair "$1" "$finding" "$clears" "tests/cases/$name"
        [[ $clears == no || $finding == repeated-setup ]] || says 'Nothing wrong was found'
        checked=$((checked + 1))
    done 5< <(tail -n +2 tests/cases/expected.tsv)
    while read -r -u 5 name finding seen; do
        [[ $1 == gpu && $seen == sim ]] || check_pair "$1" "$finding" yes tests/explain/variants "$name"
    done 5< <(tail -n +2 tests/explain/variants.tsv)
    ((checked >= 17))
}

check_lessons() {
    local number finding faulty repaired last=''
    while IFS='|' read -r -u 5 number finding faulty repaired; do
        [[ $1 == sim || $finding != race ]] || continue
        [[ $number == "$last" ]] || run explained "$1" "lesson$number"
        last=$number
        says "Range \"$repaired\""
        [[ $(in_range "$faulty" | head -n 1) =~ ^(${finding/ or /|})$ ]]
        # The ring's host function writes a frame, which on a slow CPU really is a tenth of the run.
        [[ $(in_range "$repaired") == '' || $1$number$(in_range "$repaired") == gpu13slow-callback ]]
    done 5<<'END'
02|one-stream|2 small kernels, default stream|2 small kernels, own streams
03|pageable-copy|8 streams, pageable|8 streams, pinned
05|blocking-call|device-wide waits|events
07|default-stream|4 streams, one argument forgotten|4 streams, always passed
08|race|two streams, no events|record, then wait
08|race|wait, then record|record, then wait
09|shared-queue|32 streams, stream by stream|32 streams, round robin
10|blocking-call|cudaFree|no hidden waits
10|lazy-loading|first launches|no hidden waits
10|pageable-copy|4-byte pageable download|no hidden waits
11|launch-bound|5 steps, launch by launch|5 steps, from a graph
13|blocking-call|frame by frame|4 slots, in a ring
14|one-stream|4 threads, no stream named|4 threads, a stream each
14|one-stream|4 threads, no stream named|4 threads, per-thread default
14|race|hand-over, no event|hand-over, with an event
15|pageable-copy|plain copies|the whole ring
15|repeated-setup|registered for one use|the whole ring
16|default-stream|4 streams, none set|4 streams, each one set
16|race|4 streams, none set, non-blocking|4 streams, each one set
16|blocking-call or pageable-copy|4 streams, sums to the host|4 streams, sums on the device
END
}

check_scenes() {
    for pair in sync-each-stream:blocking-call free-in-loop:blocking-call event-in-default:default-stream \
        memset-in-default:default-stream copy-in-default:default-stream chunks-in-one-stream:one-stream \
        shared-counter:one-stream poll-each-stream:blocking-call sync-after-pairs:blocking-call \
        blocking-copies:blocking-call cold-second-kernel:lazy-loading; do
        run -0 explained "$1" tests/explain/scenes "${pair%:*}"
        first_finding_is "${pair#*:}" "$pair"
        says 'See lesson'
    done
    run explained "$1" tests/explain/scenes time-too-early
    says 'cudaErrorNotReady'
    run -0 explained "$1" tests/explain/healthy
    says 'Nothing wrong was found'
    for name in timer_for_each_stream timer_around_sync one_task; do
        run -0 explained "$1" tests/explain/variants $name
        says 'Nothing wrong was found'
    done
}

@test "GPU: each case draws its finding first, and its repair draws none" { need_gpu && check_cases gpu; }
@test "GPU: a lesson's faulty variant draws the finding that it teaches" { need_gpu && check_lessons gpu; }
@test "GPU: the same mistakes written otherwise are found, and a healthy program is told so" { need_gpu && check_scenes gpu; }
@test "simulator: each case draws its finding first, and its repair draws none" { check_cases sim; }
@test "simulator: a lesson's faulty variant draws the finding that it teaches" { check_lessons sim; }
@test "simulator: the same mistakes written otherwise are found, and a healthy program is told so" { check_scenes sim; }

@test "a mistake off the critical path is no finding, and many short waits are one" {
    run -0 explained sim tests/explain/off_the_path
    says 'Nothing wrong was found'
    says 'The floor is 100% of this time, set by the kernels'
    run -0 explained sim tests/explain/scenes pageable-under-long-kernels
    says 'Nothing wrong was found'
    check_pair sim blocking-call yes tests/explain/short_syncs
}

@test "a wait that protects data is not called needless, and a narrower one is named" {
    run -0 explained sim tests/explain/needed_wait
    never_says 'finding['
    says 'Do not just remove it'
    says 'cudaEventRecord in stream 1 after the first, and cudaStreamWaitEvent in stream 2'
    run -0 explained sim tests/explain/variants wait_too_wide
    says 'cudaEventRecord in stream 1 after the first, and cudaStreamWaitEvent in stream 2'
    run -0 explained sim tests/explain/variants read_each_result
    says 'protects'
    run -0 explained sim tests/explain/variants read_each_mapped
    first_finding_is blocking-call
    says 'protects'
    run -0 explained sim tests/explain/variants event_after_each
    never_says 'protects'
}

@test "a timer may leave out a little work, and the wait to read it is no stall" {
    for name in timer_beside_a_chore timer_for_each_pass; do
        run -0 explained sim tests/explain/variants $name
        says 'Nothing wrong was found'
    done
}

@test "causes that gain only together are one finding" {
    run -0 explained sim tests/explain/variants sync_in_one_stream
    says 'Together with that, finding[one-stream]'
    says 'about 75%, but only if'
}

@test "a finding names the line inside a wrapper and its caller, and shortens a long kernel name" {
    line_of() { grep -n -m 1 -F "$1" tests/cases/forgotten_stream_arg.cu | cut -d: -f1; }
    run -0 explained "$BACKEND" tests/cases/forgotten_stream_arg
    says "(forgotten_stream_arg.cu:$(line_of 'halve<<<grid, block>>>'), called from forgotten_stream_arg.cu:$(line_of 'normalise(d[f]'))"
    run -0 explained "$BACKEND" tests/explain/scenes long-name
    [[ $output =~ kernel\ for_each_in_tiles(<...>)?\ in\ stream ]]
}

@test "a race on a symbol, a reused block or a library's stream says so, with its cure" {
    run explained sim tests/cases/constant_overwritten
    says 'The buffer is c_map'
    says 'as an argument'
    run explained sim tests/cases/free_on_home_stream
    says 'Free it in the stream that uses it last'
    run explained sim tests/cases/per_thread_arena
    says 'cudaStreamPerThread is another stream in each'
    run explained sim tests/cases/blas_handle_unset
    says cublasSetStream
}

@test "work that reads earlier results is not told to overlap with them" {
    for scene in dependent-chain producer-then-consumer; do
        run -0 explained sim tests/explain/scenes $scene
        says 'Nothing wrong was found'
    done
}

# Four kernels of 3 ms that could all run at once: three of the four lengths are lost.
@test "a finding's gain is the time that its cure saves" {
    for scene in free-in-loop event-in-default memset-in-default poll-each-stream; do
        run -0 explained sim tests/explain/scenes $scene
        holds 'percent >= 72 && percent <= 76' percent="$(saving)"
    done
}
