#!/usr/bin/env bats
# ./explain as a command: its drawing, its files, its limits, and what it says to bad input.

load helpers
load explained

@test "idle time does not squash the drawing" {
    run -0 explained "$BACKEND" tests/explain/scenes idle
    says 'idle time shortened'
    holds 'x > 40' x="$(grep '^  stream 1' <<<"$output" | tr -cd '#' | wc -c)"
}

@test "numbered ranges fold into one" {
    run -0 explained sim tests/explain/scenes frames
    [[ $(in_range 'frame N') == blocking-call ]]
    says '50 times'
}

@test "past the limit it says what it left out" {
    run -0 explained sim tests/explain/scenes huge 1000100
    says 'Left out: everything after the first 1000000'
    never_says 'Nothing wrong'
}

@test "ranges get their own findings, and odd names stay text in SVG and JSON" {
    run -0 alone env -C "$BATS_TEST_TMPDIR" "$EXPLAIN" --svg 'a b.svg' --json 'a b.json' "$PWD/tests/explain/scenes.cu" ranges
    cd "$BATS_TEST_TMPDIR"
    [[ $(in_range fast) == '' && $(findings) == blocking-call ]]
    grep -qF '"<b>\u0022slow\u0022 & \u005c 慢 \u00ff"' 'a b.json'
    if [[ $BACKEND == gpu ]]; then grep -qF 'filters::work&#60;char&#62;' 'a b.svg'; else grep -q simulated 'a b.svg'; fi
    command -v node >/dev/null || skip 'parsing the JSON needs node'
    node -e 'const events = require("./a b.json").traceEvents.filter(event => event.ph == "X");
             process.exit(events.length > 10 && events.every(event => event.ts >= 0 && event.dur >= 0) ? 0 : 1)'
}

@test "input, output, arguments and the exit status pass through, and the report goes to standard error" {
    run -7 --separate-stderr alone "$EXPLAIN" tests/explain/scenes.cu echo '--svg *' <<<'typed'
    [[ $output == '[--svg *]typed' ]]
    # shellcheck disable=SC2154  # Bats sets $stderr
    [[ $stderr == *'The GPU was busy'* ]]
}

@test "a race fails the run although the program exits 0" {
    run -1 "$EXPLAIN" --sim tests/cases/missing_event.cu
    first_finding_is race
}

@test "a simulated program that is stopped in full flight gets its report" {
    run -124 timeout -k 15 0.3 "$BUILD/sim/explained/tests/explain/scenes" huge 900000
    says 'finding[launch-bound]'
}

@test "a wrong timer or a wrong capture fails the run too" {
    for name in timer_other_stream escapes_capture; do
        run -1 alone "$EXPLAIN" tests/cases/$name.cu
        says 'finding['
    done
}

@test "several sources, UTF-16, and flags from make or the environment reach the build" {
    cd "$BATS_TEST_TMPDIR"
    echo 'int answer(void) { return FROM_MAKE + FROM_ENVIRONMENT; }' >part.cpp
    printf '#include <stdio.h>\nint answer(void);\nint main(int, char **argv) { printf("%%d %%s\\n", answer(), argv[1]); return cudaFree(0); }\n' |
        iconv -t UTF-16 >main.cu
    FLAGS_FROM_MAKE=-DFROM_MAKE=40 NVCCFLAGS=-DFROM_ENVIRONMENT=2 run -0 alone "$EXPLAIN" main.cu part.cpp -- input.c
    says '42 input.c'
    run -0 make -n -C "$BATS_TEST_DIRNAME/.." BUILD="$BUILD" explain NVCCFLAGS=-DFROM_MAKE=40
    says 'FLAGS_FROM_MAKE="-DFROM_MAKE=40"'
}

@test "each process saves under a name of its own, and overlapping ranges get rows of their own" {
    program=$(realpath "$BUILD/sim/explained/tests/explain/scenes")
    cd "$BATS_TEST_TMPDIR"
    echo mine >run.2.json
    EXPLAIN_STATUS=$PWD/status EXPLAIN_JSON=$PWD/run.json run -0 "$program" forks
    says "saved in $PWD/run.3.json"
    [[ $(<run.2.json) == mine ]]
    grep -q cudaFree run.json
    grep -q cudaStreamSynchronize run.3.json
    EXPLAIN_JSON=$PWD/run.json run -0 "$program" overlapping-ranges
    [[ $(grep '"cat":"range"' run.json | grep -o '"tid":[0-9]*' | sort -u | wc -l) == 2 ]]
}

@test "GPU: a failed driver call is an error, and work that never ended is no all-clear" {
    need_gpu
    run -1 explained gpu tests/explain/gpu/driver
    says 'finding[api-error]: cuMemFree'
    run explained gpu tests/explain/scenes leave-early
    never_says 'Nothing wrong'
}

@test "a source with CRLF, a BOM, Chinese comments, its own header and spaces in its path just works" {
    folder="$BATS_TEST_TMPDIR/my 作业"
    mkdir "$folder"
    sed 's/$/\r/' tests/cases/sync_in_macro.cu >"$folder/my part.h"
    printf '\xef\xbb\xbf// 同步\r\n#include "my part.h"\r\n' >"$folder/My Program.CU"
    run -0 alone "$EXPLAIN" "$folder/My Program.CU"
    first_finding_is blocking-call
}

@test "bad input gets a clear message" {
    run -2 "$EXPLAIN" missing.cu
    says 'cannot read missing.cu'
    run -2 "$EXPLAIN" ./missing
    says 'there is no file ./missing'
    run -2 "$EXPLAIN" --sim /bin/true
    says 'the simulator runs source code, not executables'
    run -2 "$EXPLAIN" --svg /no/such/folder/a.svg tests/explain/healthy.cu
    says 'cannot write /no/such/folder/a.svg'
    run -2 "$EXPLAIN" --svg tests/explain/healthy.cu
    says 'ends in .svg'
    printf 'int main() {\n    oops;\n}\n' >"$BATS_TEST_TMPDIR/broken.cu"
    run -2 "$EXPLAIN" "$BATS_TEST_TMPDIR/broken.cu"
    [[ $output =~ broken\.cu[:\(]2 ]]
    says 'did not compile'
}

@test "a program that never uses CUDA, crashes or is interrupted gets a clear message" {
    program=tests/explain/scenes.cu
    [[ $BACKEND == sim ]] || program=$BUILD/gpu/explained/${program%.cu}
    run -0 "$EXPLAIN" "$program" no-cuda
    says 'never used CUDA'
    run -139 alone "$EXPLAIN" "$program" crash
    says 'crashed (SIGSEGV)'
    says 'The GPU was busy'
    never_says 'Nothing wrong'
    run -0 alone "$EXPLAIN" "$program" _exit
    says 'left by _exit'
    run -130 alone env --default-signal=INT "$EXPLAIN" "$program" interrupt
    says 'was interrupted (SIGINT)'
    says 'The GPU was busy'
}
