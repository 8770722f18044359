#!/usr/bin/env bats
# The analysis, on traces that a real GPU left in tests/traces/.

load helpers
load explained

saved() { gzip -dc "tests/traces/$1.trace.gz" | "$BUILD/sim/traces/explain" "${@:2}" 2>&1; }

edited() { gzip -dc "tests/traces/$1.trace.gz" | sed "$2" | "$BUILD/sim/traces/explain" 2>&1; }

@test "a trace that is saved and loaded gives the same findings" {
    SIM_RUNTIME=saver tools/sim/simcc -Icommon tests/explain/scenes.cu -o "$BATS_TEST_TMPDIR/scenes"
    gist() { grep -oE '^  stream.*|^Range.*|finding\[[a-z-]+\]|Fixing it.*'; }
    for scene in event-in-default poll-each-stream frames; do
        SAVE_TRACE=$BATS_TEST_TMPDIR/trace "$BATS_TEST_TMPDIR/scenes" $scene
        run -0 "$BUILD/sim/traces/explain" <"$BATS_TEST_TMPDIR/trace"
        says 'finding['
        diff <(gist <<<"$output") <(explained sim tests/explain/scenes $scene 2>&1 | gist)
    done
}

@test "replaying a GPU's trace with nothing changed gives its length within 5%" {
    for file in tests/traces/*.trace.gz; do
        read -r error unaided < <(saved "$(basename "$file" .trace.gz)" error)
        echo "$file"
        holds 'error <= 5 && unaided <= 5' error="$error" unaided="$unaided"
    done
}

replays_random() { # SEED
    local cards=(real large small) error unaided
    SIM_CARD=${cards[$1 / 3 % 3]} SAVE_TRACE=$BATS_TEST_TMPDIR/trace "$BUILD/sim/traces/random" "$1" 2>/dev/null
    read -r error unaided < <("$BUILD/sim/traces/explain" error <"$BATS_TEST_TMPDIR/trace")
    holds 'error <= 5 && unaided <= 5' error="$error" unaided="$unaided" seed="$1"
}

@test "replaying a random program with nothing changed gives its length within 5%, on each card" {
    for seed in {1..90}; do replays_random "$seed"; done
}

@test "and on two, three and four GPUs" {
    for seed in {1..36}; do SIM_GPUS=$((2 + seed / 9 % 3)) replays_random "$seed"; done
}

@test "each mistake's saved trace draws its finding first, and the repair's does not" {
    checked=0
    while read -r -u 5 name finding; do
        [[ -f tests/traces/$name.trace.gz ]] || continue
        run -0 saved "$name"
        says 'Device: NVIDIA'
        first_finding_is "$finding" "$name"
        is_consistent
        run -0 saved "$name-fixed"
        [[ $name == @(parallel_uploads|slow_callback) ]] || never_finds "$finding" "$name-fixed"
        checked=$((checked + 1))
    done 5< <(cut -f 1,2 tests/cases/expected.tsv tests/explain/variants.tsv)
    ((checked >= 38))
}

@test "each predicted saving is within 10 points of what the repair saved on that GPU" {
    while read -r -u 5 name _ faulty fixed; do
        run -0 saved "$name"
        predicted=$(saving)
        predicted_well "${predicted:-0}" "$faulty" "$fixed"
    done 5<tests/traces/measured.tsv
}

@test "saved traces with events, frees, polling and ranges are understood" {
    for pair in event-in-default:default-stream free-in-loop:blocking-call poll-each-stream:blocking-call needed_wait:blocking-call; do
        run -0 saved "${pair%:*}"
        first_finding_is "${pair#*:}" "$pair"
        says 'Check first'
    done
    run -0 saved cold-second-kernel
    first_finding_is lazy-loading
    run -0 saved frames
    [[ $(in_range 'frame N') == blocking-call ]]
    for name in timer_for_each_stream timer_around_sync off_the_path healthy; do
        run -0 saved $name
        says 'Nothing wrong was found'
    done
    says 'Races were not checked'
    never_says 'no errors'
}

@test "records that have no times are no all-clear" {
    run -0 "$BUILD/sim/traces/explain" < <(gzip -dc tests/traces/healthy.trace.gz | awk '$1 == "op" { $8 = -1 } 1')
    says 'have no times'
    never_says 'Nothing wrong'
}

# The trace of a host that registers memory in that share of the time. Calls come before operations in a trace.
with_quicker_registering() {
    gzip -dc tests/traces/register_every_pass.trace.gz | awk -v share="$1" -v CONVFMT=%.0f '
        $1 == "call" { $2 -= cut; if ($NF ~ /egister/) { cut += $3 * (1 - share); $3 *= share }; cuts[calls++] = cut }
        $1 == "op" && $7 { $7 -= cuts[$4] } 1' | "$BUILD/sim/traces/explain" 2>&1
}

@test "set-up that could also be hidden behind the GPU's work is still called set-up" {
    for share in 0.9 0.7 0.5; do
        run -0 with_quicker_registering $share
        [[ $(findings) == repeated-setup ]]
    done
}

@test "in a GPU's trace, a mistake that has no finding is located, and gets no all-clear" { check_unnamed saved; }

@test "a repaired program is promised no saving that it cannot give" {
    for name in sleepy_poll callback_wants_lock fork_join_in_loop event_after_interior priority_clamped; do
        run -0 saved $name-fixed
        has_no_finding
    done
}

@test "on a GPU, a cure that takes order away says what to check, pinning included" {
    run -0 saved pinning_exposes_race
    first_finding_is pageable-copy
    says 'Check first'
    run -0 saved pin_every_call
    says 'Once the passes share a buffer'
    run -0 saved frames_in_turn
    first_finding_is 'blocking-call|pageable-copy'
    never_says 'More streams will not help'
}

@test "what tracing added is left out of the length and of the saving" {
    run -0 saved tiny_kernels
    length=$(run_length)
    run -0 edited tiny_kernels 's/^tracer 400 2500/tracer 0 0/'
    holds 'traced > 1.2 * length_' traced="$(run_length)" length_="$length"
}

@test "contexts that are not kept apart get no findings and no all-clear" {
    run -0 edited forgotten_stream_arg '1a mixes_contexts 0 0'
    says 'two contexts on one GPU'
    says 'no all-clear'
    never_says 'finding['
    never_says 'The floor'
}

@test "page faults and a peer copy's order, which a GPU's trace does not show, spoil only the all-clear" {
    for pair in 's/ cudaMalloc$/ cudaMallocManaged/:Not seen: page faults' '1a has_managed_variables 0 0:Not seen: page faults' \
        '1a hides_peer_order 0 0:Not seen: how a copy'; do
        run -0 edited healthy "${pair%%:*}"
        says "${pair#*:}"
        says 'no all-clear'
        never_says 'Nothing wrong'
        run -0 edited forgotten_stream_arg "${pair%%:*}"
        first_finding_is default-stream
    done
}

@test "a __managed__ variable is noticed in a program that nvcc built, and a __device__ one is not" {
    command -v "$NVCC" >/dev/null || skip 'needs nvcc'
    cd "$BATS_TEST_TMPDIR"
    echo 'int has_managed_variables(void); int main(void) { return has_managed_variables() & 1; }' >main.c
    cc -D_GNU_SOURCE -Wl,--gc-sections -ffunction-sections main.c "$OLDPWD"/tools/{gpu/modules,order/basics}.c -o plain
    for pair in __device__:0 __managed__:1; do
        echo "${pair%:*} int shared;" >variable.cu
        "$NVCC" -c variable.cu
        # The program gets only the sections' names, so nothing calls CUDA, and no managed memory is made.
        mapfile -t sections < <(objdump -h variable.o | awk '$2 ~ /nv/ { print "--add-section=" $2 "=variable.cu" }')
        objcopy "${sections[@]}" plain program
        run "-${pair#*:}" ./program
    done
}

# A trace of kernels in one stream, which take 100 us each. A launch takes 5 us, but waits while 512 have not ended.
launches_into_full_queue() {
    gzip -dc tests/traces/healthy.trace.gz | grep -E '^(device|tracer|stream) '
    awk 'BEGIN {
        now = 1000000
        for (i = 0; i < 3000; i++) {
            room = 1010000 + (i - 511) * 100000
            if (room < now) room = now
            calls = calls sprintf("call %d %d 1 0 0 0 0 cudaLaunchKernel\n", now, room - now + 5000)
            ops = ops sprintf("op 0 1 %d 1 -1 %d 100000 0 0.001 0 0 0 work\n", i, 1010000 + i * 100000)
            now = room + 5000
        }
        printf "%s%s", calls, ops
    }'
}

@test "a launch that waited for room in the driver's queue does not keep that wait after a fix" {
    run -0 "$BUILD/sim/traces/explain" < <(launches_into_full_queue)
    first_finding_is one-stream
    holds 'saving > 90' saving="$(saving)"
}

@test "many like idle times are the program's rhythm, even with no kernel between them" {
    run -0 explained sim tests/explain/unnamed copies_with_pauses
    holds 'took > 20' took="$(run_length)"
}
