#!/usr/bin/env bats
# explain as an NVTX tool, with the toolkit's own headers and no GPU. Times are ticks of tests/nvtx/tracer.c's clock.

load helpers

PARTS=$BUILD/gpu/nvtx-test

setup() { [[ -x $PARTS/marks ]] || skip 'needs a CUDA toolkit with NVTX, named by NVCC'; }

marks() { NVTX_INJECTION64_PATH=$PARTS/tracer.so "$PARTS/marks" "$@"; }

prints() { diff <(printf '%s\n' "$@") - <<<"$output"; }

@test "every form of a range arrives, with its depth, and one that is left open lasts to the end" {
    run -0 marks forms
    prints 'a 1-6' '训练 é 2-5' 'c 3-4' 'd 7-9' 'e 8-10' 'f 11-12' 'open 13-15' 'open too 14-15' '8 new'
}

@test "the user's domains nest apart, and a library's domain and CUB's names are passed over" {
    run -0 marks domains
    prints 'default 1-3' 'own 2-4' 'started 5-6' 'inside 7-8' '4 new'
}

@test "each library's copy of NVTX is served, unless the library is a known one" {
    for name in libtorch_cuda.so libcublasLt.so.13 libnvToolsExt.so.1; do cp "$PARTS/library.so" "$BATS_TEST_TMPDIR/$name"; done
    run -0 marks libraries "$BATS_TEST_TMPDIR"/lib*
    prints 'program 1-6' 'in the library 2-3' 'in the library 4-5' '2 new'
}

@test "wrong ids and missing names do no harm, and a long name is cut between characters" {
    run -0 marks mistakes
    prints 'once 1-2' ' '{6,7,8}-10 "$(printf 'é%.0s' {1..127}) 9-10" '3 new'
}

@test "the tracer is told of a name once, whatever its numbers" {
    run -0 marks numbered
    prints 'step 8 1-2' 'step 9 3-4' 'step 10 5-6' 'test 1 7-8' 'step 11 9-10' '2 new'
}

@test "each thread has its own nest, and may end another's range" {
    marks threads >"$BATS_TEST_TMPDIR/ranges"
    awk -F '[ -]' '/^step/ { steps += $2 < $3 && $3 < main } /^main/ { main = $3 } /^handed/ { handed = $4 }
                   END { exit !(steps == 20000 && handed < main && $0 == "3 new") }' "$BATS_TEST_TMPDIR/ranges"
}

@test "two million ranges fit in 150 MB, leave room for a later part, and are said to be too many" {
    (ulimit -v 150000 && marks flood) >"$BATS_TEST_TMPDIR/ranges"
    run -0 sed -n '1,2p; 900000,900005p' "$BATS_TEST_TMPDIR/ranges"
    [[ $output == $'training 1-4000002\nstep 0 2-3\nstep N '*$'\ntest N 4000003-4000004\n'* ]]
    says 'no room for 1100001 of'
}

@test "names and domains without end are bounded too, and none is lost in silence" {
    marks babble >"$BATS_TEST_TMPDIR/ranges"
    kept=$(grep -c '! ' "$BATS_TEST_TMPDIR/ranges")
    holds 'kept > 50000 && kept <= 60000' kept="$kept"
    grep -q "no room for $((100000 - kept)) of" "$BATS_TEST_TMPDIR/ranges"
}
