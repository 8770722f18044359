#!/usr/bin/env bats
# The programs in tests/programs/ must do on the simulator, under each compiler, what they do on a GPU.

load helpers

stem_of() { echo "$BATS_FILE_TMPDIR/${1//\//-}.$2"; }

# try_program ROW  Leaves what a program printed, its errors or why it was not built, and its status, in three files.
try_program() {
    local name=${1%%$'\t'*} flags stem
    stem=$(stem_of "$name" "$CXX")
    read -ra flags < <(sed -n 's|^// flags: ||p' "tests/programs/$name") || true
    { tools/sim/simcc -c "${flags[@]}" "tests/programs/$name" -o "$stem.o" && tools/sim/simcc "$stem.o" "${flags[@]}" -o "$stem" &&
        timeout 20 "$stem"; } >"$stem.out" 2>"$stem.errors"
    echo $? >"$stem.status"
}

build_for_gpu() {
    local flags
    read -ra flags < <(sed -n 's|^// flags: ||p' "tests/programs/$1") || true
    "$NVCC" -arch="$ARCH" "tests/programs/$1" "${flags[@]}" -o "$(stem_of "$1" nvcc)"
}

setup_file() {
    export -f stem_of try_program build_for_gpu
    for compiler in $(compilers); do
        # shellcheck disable=SC2016  # for the inner shell
        tail -n +2 tests/programs/expected.tsv | CXX=$compiler xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'try_program "$0"'
    done
}

# each_in FOLDER CHECK  Calls CHECK with $stem, $output (its errors), $status, $finding and $printed set.
each_in() {
    while IFS=$'\t' read -r -u 5 name finding printed; do
        for compiler in $(compilers); do
            echo "$name, built by $compiler"
            stem=$(stem_of "$name" "$compiler")
            output=$(<"$stem.errors") status=$(<"$stem.status")
            "$2"
        done
    done 5< <(grep "^$1/" tests/programs/expected.tsv)
}

prints_as_on_a_gpu() {
    if [[ $finding == or-refused && $status != 0 ]]; then
        [[ $output =~ ^[^\ ]*\.cu:[0-9]+:\ (error:\ )?the\ simulator\ cannot\ run && $(wc -l <<<"$output") -le 2 ]]
        return
    fi
    diff <(paste -sd '|' "$stem.out") - <<<"$printed"
    [[ $status == 0 ]]
    # A call that fails on a GPU too is reported. Nothing else is.
    [[ -z $output || ($printed == *cudaError* && $(grep -cv '^finding\[api-error\]\|^    ' <<<"$output") == 0) ]]
}

draws_its_finding() {
    [[ $(grep -o '^finding\[[a-z-]*\]' <<<"$output") == "finding[$finding]" ]]
    says "${name#*/}:"
}

@test "every program has a row in expected.tsv" {
    diff <(cd tests/programs && printf '%s\n' */*.cu | sort) <(tail -n +2 tests/programs/expected.tsv | cut -f 1 | sort)
}

@test "each right program prints what a GPU prints or, where it may, is refused in one sentence" { each_in right prints_as_on_a_gpu; }
@test "each wrong program draws its finding, with a line, and no other" { each_in wrong draws_its_finding; }

# run_on_gpu HOW_MANY_AT_ONCE NAME…
run_on_gpu() {
    # shellcheck disable=SC2016  # for the inner shell
    printf '%s\n' "${@:2}" |
        alone xargs -n 1 -P "$1" bash -c 'program=$(stem_of "$0" nvcc); timeout 30 "$program" >"$program.printed"; true'
}

@test "GPU: each right program prints what expected.tsv says" {
    need_gpu
    # shellcheck disable=SC2016  # for the inner shell
    grep -o '^right/[^[:space:]]*' tests/programs/expected.tsv | xargs -n 1 -P "$(nproc)" bash -c 'build_for_gpu "$0"'
    # Programs that share a GPU take turns on it. So those that read a clock run one at a time, and the rest together.
    mapfile -t timed < <(cd tests/programs && grep -lE 'Elapsed|clock' right/*.cu)
    mapfile -t untimed < <(cd tests/programs && grep -LE 'Elapsed|clock' right/*.cu)
    run_on_gpu 1 "${timed[@]}"
    run_on_gpu 8 "${untimed[@]}"
    # cuBLAS prints a line of its own when it refuses an argument.
    while IFS=$'\t' read -r -u 5 name _ printed; do
        diff --label "$name" <(sed '/^ \*\* On entry to/d' "$(stem_of "$name" nvcc).printed" | paste -sd '|') - -u <<<"$printed" || failed=yes
    done 5< <(grep ^right/ tests/programs/expected.tsv)
    [[ -z ${failed:-} ]]
}
