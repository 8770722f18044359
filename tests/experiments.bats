#!/usr/bin/env bats
# Runs each README's "Try it" steps from its own text, on the back end in use.

load helpers
load lessons

# Prints the fields after the first two, of a step's actions with this verb.
actions() { awk -f tests/steps.awk "$README" | sed -n "s/^$1\t$2\t//p"; }

prepare_step() {
    local number=$1 step=$2 copy=$BATS_TEST_TMPDIR/step$2.cu old new
    cp lessons/"$number"-*/lesson"$number".cu "$copy"
    while IFS=$'\t' read -r old new; do
        change "$copy" "$old" "$new" || return
    done < <(actions "$step" change)
    while IFS=$'\t' read -r old new; do
        old=$(grep -F -- "$old" "$copy") && change "$copy" "$old" "$old"$'\n'"$new" || return
    done < <(actions "$step" add)
    build_copy "$number" "$copy"
}

check_step() {
    local step=$1 text condition settings
    read -ra settings <<<"$(actions "$step" setting)"
    [[ -n $(actions "$step" '\(change\|add\|setting\)') && -n $(actions "$step" '\(figure\|prints\|stops\)') ]] ||
        { echo "step $step should make a change, and say what follows" && return 1; }
    run_lesson alone env "${settings[@]}" "$BATS_TEST_TMPDIR/step$step"
    if [[ $output == *'cannot show it all here: this GPU'* && $BACKEND == gpu ]]; then
        skip "$(grep 'cannot show' <<<"$output")"
    fi
    holds "(status != 0) == stops" status="$status" stops="$(actions "$step" stops | grep -c .)" || return
    while IFS=$'\t' read -r text _; do
        says_wrapped "$text" || return
    done < <(actions "$step" '\(prints\|stops\)')
    while IFS=$'\t' read -r text condition; do
        holds "$condition" x="$(figure "$text")" || return
    done < <(actions "$step" figure)
}

# A promise that the unchanged lesson also keeps shows the reader nothing, unless the step says "as before".
check_news() {
    local step=$1 output=$2 text condition
    while IFS=$'\t' read -r text _; do
        ! says_wrapped "$text" >/dev/null || { echo "the unchanged lesson also prints: $text" && return 1; }
    done < <(actions "$step" new-prints)
    while IFS=$'\t' read -r text condition; do
        [[ -z $(figure "$text") ]] || holds "!($condition)" x="$(figure "$text")" ||
            { echo "the unchanged lesson also gives: $text" && return 1; }
    done < <(actions "$step" new-figure)
}

try_it() {
    local README=${2:-$(echo lessons/"$1"-*/README.md)} steps step unchanged builds=() BACKEND=$BACKEND
    ! is_simulated_lesson "$1" || BACKEND=sim
    mapfile -t steps < <(sed -n 's/^\*\*\([0-9]\)\.\*\* .*/\1/p' "$README")
    holds 'steps >= 2 && steps <= 4' steps=${#steps[@]} || return
    for step in "${steps[@]}"; do
        prepare_step "$1" "$step" &
        builds+=($!)
    done
    for step in "${builds[@]}"; do wait "$step" || return; done
    unchanged=$(simulated_output "$1")
    for step in "${steps[@]}"; do
        echo "step $step"
        check_step "$step" || return
        check_news "$step" "$unchanged" || return
    done
}

@test "01: the steps go as the README says" { try_it 01; }
@test "02: the steps go as the README says" { try_it 02; }
@test "03: the steps go as the README says" { try_it 03; }
@test "04: the steps go as the README says" { try_it 04; }
@test "05: the steps go as the README says" { try_it 05; }
@test "06: the steps go as the README says" { try_it 06; }
@test "07: the steps go as the README says" { try_it 07; }
@test "08: the steps go as the README says" { try_it 08; }
@test "09: the steps go as the README says" { try_it 09; }
@test "10: the steps go as the README says" { try_it 10; }
@test "11: the steps go as the README says" { try_it 11; }
@test "12: the steps go as the README says" { try_it 12; }
@test "13: the steps go as the README says" { try_it 13; }
@test "14: the steps go as the README says" { try_it 14; }
@test "15: the steps go as the README says" { try_it 15; }
@test "16: the steps go as the README says" { try_it 16; }
@test "17: the steps go as the README says" { try_it 17; }
@test "18: the steps go as the README says" { try_it 18; }
@test "19: the steps go as the README says" { try_it 19; }
@test "20: the steps go as the README says" { try_it 20; }

@test "every lesson's steps are tried here" {
    for folder in lessons/*/; do grep -q "{ try_it ${folder:8:2}; }" "$BATS_TEST_FILENAME"; done
}

@test "a step whose change, figure or words are wrong, or that promises nothing new, is caught" {
    for fault in 's/Change .KERNEL_MS = 5/&0/|exactly once' 's/and[[:space:]]30/and 16/|does not hold' \
        's/neither timer/no timer/|should contain' 's/between[[:space:]]15/between 1/|unchanged lesson also gives'; do
        sed -z "${fault%|*}" lessons/01-*/README.md >"$BATS_TEST_TMPDIR/README.md"
        run -1 try_it 01 "$BATS_TEST_TMPDIR/README.md"
        says "${fault#*|}"
    done
}
