# shellcheck shell=bash
# Reading a lesson's output, and building a changed copy of a lesson.
# shellcheck disable=SC2154  # Bats sets $output

# The number after "label: ", on the last line that has it.
figure() { grep -F -- "$1: " <<<"$output" | tail -n 1 | sed -E 's/^[^:]*: (-?[0-9.]+).*/\1/'; }
at_least() { holds "x >= $2" x="$(figure "$1")"; }
at_most() { holds "x <= $2" x="$(figure "$1")"; }

# Like `says`, for a sentence that may be broken over lines.
says_wrapped() { output=${output//$'\n'/ } says "$1"; }

fits_80_columns() { holds 'longest <= 80' longest="$(wc -L <<<"$1")"; }

# Like `run`. A lesson whose rounds disagree draws no conclusion, and tells its reader to run it again.
run_lesson() {
    for _ in 1 2 3; do
        run "$@"
        [[ $output == *'inconclusive: runs differ'* && $BACKEND == gpu ]] || break
    done
}

# An unchanged lesson prints the same on every simulated run, so the files that tests/run starts share one.
saved_output_of() { echo "${RESULTS:-$BATS_FILE_TMPDIR}/lesson$1.txt"; }
save_output() { cat >"$BATS_TEST_TMPDIR/saving" && mv "$BATS_TEST_TMPDIR/saving" "$(saved_output_of "$1")"; }
simulated_output() {
    local printed
    [[ -f $(saved_output_of "$1") ]] || { printed=$("$BUILD/sim/lesson$1" 2>&1) && save_output "$1" <<<"$printed"; } || return
    cat "$(saved_output_of "$1")"
}

# change FILE OLD NEW, where OLD must stand exactly once.
change() {
    local text
    text=$(<"$1")
    [[ $(grep -oF -- "$2" "$1" | wc -l) == 1 ]] || { echo "$1 should have this exactly once: $2" && return 1; }
    printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}

# build_copy NUMBER FILE makes a program beside FILE. For a GPU this is the one nvcc command that any lesson needs.
build_copy() {
    local folder=(lessons/"$1"-*) libraries=()
    [[ $1 != 16 ]] || libraries=(-lcublas)
    if [[ $BACKEND == gpu ]]; then
        "$NVCC" -O2 -arch="$ARCH" -Icommon -I"${folder[0]}" "$2" "${libraries[@]}" -o "${2%.cu}"
    else
        SIM_RUNTIME=lesson tools/sim/simcc -Icommon -I"${folder[0]}" "$2" -o "${2%.cu}"
    fi
}

# The published figures and the steps of these lessons are the simulator's, whatever the back end.
is_simulated_lesson() { grep -q '^Device: simulated' lessons/"$1"-*/output.txt; }
