#!/usr/bin/env bats
# Where explain says that the time went, and what it gives to scripts.

load helpers
load explained

line_of() { grep -n -m 1 -F "$2" "tests/$1.cu" | cut -d: -f1; }

# The columns at which the rows of the picture under the first finding begin and end.
rows_with_fix() {
    sed -n '/With that fix/,/^[^ ]/p' <<<"$output" | awk '/^  (stream|new) .*###/ { print index($0, "#"), length($0) }'
}

@test "the run's length is what the program measures, and the account names the line and the wait" {
    run -0 explained sim tests/cases/fork_join_in_loop
    holds '(took / elapsed - 1) ^ 2 < 0.02 ^ 2' took="$(run_length)" elapsed="$(elapsed)"
    says "kernel slice (fork_join_in_loop.cu:$(line_of cases/fork_join_in_loop 'worker[i]>>>')), 4 times"
    says "waited for the one before, through cudaStreamWaitEvent (fork_join_in_loop.cu:$(line_of cases/fork_join_in_loop cudaStreamWaitEvent)"
}

@test "each kind of wait is named in the account" {
    while IFS='|' read -r -u 5 program words; do
        # shellcheck disable=SC2086  # a program and its argument
        run -0 explained sim tests/$program
        [[ $(account) == *"$words"* ]] || says "the account should say: $words"
    done 5<<'END'
cases/pool_never_used|in the same stream
cases/forgotten_stream_arg|because of the default stream
cases/sync_in_macro|was issued only after cuda
cases/thirty_two_streams|in a hardware queue
cases/first_launch|because a kernel had to be loaded
cases/wide_blocks|using the same hardware
cases/pin_every_call|inside cuda
cases/sleepy_poll|between the calls of cudaStreamQuery
cases/tiny_copies|issuing, in cudaMemcpyAsync
cases/malloc_chunks|of pageable memory
cases/mapped_weights|waits for mapped host memory
explain/unnamed lock_around_wait|another thread
explain/unnamed slow_loader|the host's own code, before cudaMemcpyAsync
END
}

@test "a mistake that has no finding is located, and gets no all-clear" {
    check_unnamed explained_unnamed sim
    run -0 explained sim tests/explain/unnamed graph_in_one_line
    says '%  kernel work in a graph ('
    says 'Waiting for that takes 75% of the time, and the data does not need it'
}

@test "an operation that starts late for no known reason is listed as such" {
    run -0 "$BUILD/sim/traces/explain" < <(gzip -dc tests/traces/timer_around_sync.trace.gz |
        awk -v CONVFMT=%.0f '$1 == "op" && $8 > 1000000 { $7 += 2000000; $8 -= 2000000 } 1')
    says 'the late start of kernel work (variants.cu:'
    never_says 'Nothing wrong'
}

@test "set-up and the check of the results are not counted, but a pause amid the work is" {
    run -0 explained sim tests/cases/pool_never_used fixed
    says 'Not counted: '
    says 'Nothing wrong was found'
    holds 'took < 1.05 * elapsed' took="$(run_length)" elapsed="$(elapsed)"
    run -0 explained sim tests/explain/unnamed one_long_pause
    holds 'took > 42 && took < 43' took="$(run_length)"
}

@test "a run far above its floor is all right only if its data allows no better" {
    run -0 explained sim tests/explain/variants plain_copies fixed
    holds 'floor < 50' floor="$(floor)"
    says 'near the least that the data allows'
    run -0 explained sim tests/cases/free_on_home_stream fixed
    says 'Nothing wrong was found'
    run -0 explained sim tests/cases/callback_wants_lock fixed
    never_says 'Nothing wrong'
    says 'The run waits for kernel work'
    run -0 explained sim tests/explain/unnamed results_at_the_end
    says 'The run waits for the download'
    run -0 explained sim tests/explain/unnamed ring_too_small
    never_says 'Nothing wrong'
}

@test "each range has an account of its own, and the host's time between them is not all right" {
    run -0 explained sim tests/explain/scenes ranges
    [[ $(grep -c '^It took' <<<"$output") == 2 ]]
    run -0 explained sim tests/explain/unnamed loader_between_ranges
    [[ $(sed -n '/^Outside the ranges/,/^Range/p' <<<"$output") == *'The run waits for the host'* ]]
}

@test "the picture under the first finding shows the fix, on the scale of the run" {
    for name in fork_join_in_loop forgotten_stream_arg; do
        run -0 explained sim tests/cases/$name
        [[ $(rows_with_fix | wc -l) == 4 ]]
        while read -r first last; do holds 'first <= 15 && last >= 29 && last <= 32' first="$first" last="$last"; done < <(rows_with_fix)
    done
    run -0 explained sim tests/explain/variants all_in_one_piece
    [[ $(rows_with_fix | cut -d' ' -f1 | uniq | wc -l) == 8 ]]
}

@test "the JSON has the findings, the account, source lines and an arrow for each wait on the path" {
    command -v jq >/dev/null || skip 'reading the JSON needs jq'
    json=$BATS_TEST_TMPDIR/run.json
    EXPLAIN_JSON=$json run -0 explained sim tests/cases/fork_join_in_loop
    wait=fork_join_in_loop.cu:$(line_of cases/fork_join_in_loop cudaStreamWaitEvent)
    jq -e --arg wait "$wait" --argjson saving "$(saving)" '.report |
        (.findings[0] | .name == "wide-wait" and .line == $wait and .saving_percent == $saving and (.keep_order | length) == 1)
        and .account[0].wait_line == $wait and (([.account[].ms] | add) - .length_ms | fabs) < 0.001' "$json"
    jq -e '[.traceEvents[] | select(.name == "slice")] as $bars | [.traceEvents[] | select(.ph == "s" and .name == "event")] as $arrows |
        ($bars | all(.args.line | startswith("fork_join_in_loop.cu:"))) and ($arrows | length) >= 4 and
        ([$arrows[] | . as $arrow | $bars[] | select(.tid == $arrow.tid and .ts < $arrow.ts and $arrow.ts < .ts + .dur)] | length) == 4' "$json"
    EXPLAIN_JSON=$json run -0 explained sim tests/explain/scenes ranges
    jq -e '.report.ranges | map(.verdict) == ["findings", "nothing wrong"]' "$json"
}

@test "--strict fails on any finding, and on a run that could not be checked" {
    strictly() { "$EXPLAIN" --sim --strict "$@"; }
    run -1 strictly tests/cases/sync_in_macro.cu
    first_finding_is blocking-call
    run -0 strictly tests/cases/sync_in_macro.cu fixed
    run -1 strictly tests/explain/scenes.cu _exit
    # The launcher needs a GPU to take a built program, and the words that it acts on do not.
    told() { EXPLAIN_STATUS=$BATS_TEST_TMPDIR/$1 "${@:2}" 2>/dev/null && tail -n 1 "$BATS_TEST_TMPDIR/$1"; }
    [[ $(gzip -dc tests/traces/healthy.trace.gz | told whole "$BUILD/sim/traces/explain") == clean ]]
    [[ $(gzip -dc tests/traces/healthy.trace.gz | sed '1a mixes_contexts 0 0' | told part "$BUILD/sim/traces/explain") == doubtful ]]
}
