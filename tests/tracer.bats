#!/usr/bin/env bats
# The tracer for a real GPU, on a stand-in for CUPTI: several GPUs, long runs, and the program's own profiler.

load helpers
load explained

setup() {
    TRACER=$BUILD/sim/tracer
    [[ -x $TRACER/runs ]] || skip 'needs a CUDA toolkit with CUPTI, named by NVCC'
}

printed() { sed -n "s/^$1=//p" <<<"$output"; }

@test "CUPTI's records show whether there are several GPUs, and whether they can be kept apart" {
    for pair in {'k0 s0','k0 s9','k0 r0 k2'}':first one' 'c1 s1:second one' {'k0 '{k1,c1,m1,e1,s1,p0},'k0 r0 k1','k0 k1 r0 k2'}':first apart' \
        'k0 '{k2,x1,'k1 u9','w1 s1','r0 k2 k0'}':first mixed' 'k0 '{f0,h0}':first unseen'; do
        # shellcheck disable=SC2086  # several words
        run -0 "$TRACER/contexts" ${pair%:*}
        [[ ${lines[0]} == "${pair#*:}" ]] || { echo "$pair" && false; }
    done
}

@test "from CUPTI's records, each GPU gets its own streams, fences, first launches and waits" {
    run -0 "$TRACER/contexts" k0 k1 n1 n0 e0 w1 p1 s1 u1 u0
    diff - <(echo "$output") <<'END'
first apart
0: kernel in stream 1 of GPU 0, first.
1: kernel in stream 2 of GPU 1, first.
2: kernel in the default stream of GPU 1, after 1.
3: kernel in the default stream of GPU 0, after 0.
4: event record in stream 1 of GPU 0, after 0, after 3.
5: event wait in stream 2 of GPU 1, after 0, after 1, after 2, after 3, after 4.
6: peer copy in stream 2 of GPU 1, from 1 to 0, after 0, after 1, after 2, after 3, after 4, after 5.
sync of GPU 1
sync of GPU 1
sync of GPU 0
END
    run -0 "$TRACER/contexts" k1 n1 s1
    says '1: kernel in the default stream, after 0.'
    says 'sync of GPU 0'
}

@test "events in a capture order nothing, and a destroyed event has no record" {
    run -0 "$TRACER/contexts" k0 b0 e0 w2 e2 z0 k0
    never_says event
    run -0 "$TRACER/contexts" k0 b0 e2 z0 e0
    says '1: event record in stream 2.'
    says '2: event record in stream 1, after 0.'
    run -0 "$TRACER/contexts" k0 e0 d0 w2
    says '2: event wait in stream 2.'
}

@test "questions that cannot fail cost no callback, and those that can are kept only if they do" {
    run -0 "$TRACER/runs" busy 2
    holds 'callbacks == 2 * (3 * 1000 + 2)' callbacks="$(printed callbacks)"
    run -0 "$TRACER/runs" wrong-gpu
    first_finding_is api-error
    says cudaSetDevice
}

@test "a run of any length is kept in the same memory, and its parts are joined with no hole" {
    run -0 "$TRACER/runs" busy 40
    says 'Nothing wrong'
    run -0 "$TRACER/runs" busy 8000
    holds 'mib < 160' mib="$(printed memory_mib)"
    says 'The parts that were kept took'
    never_says 'The run took'
    says 'The GPU was busy for 98% of the run'
    [[ $output =~ Left\ out:\ 3[5-6].....\ of\ the\ run.s\ calls,\ which\ took\ 14[3-8]\..\ s ]]
    says 'no all-clear'
    never_says 'finding['
}

@test "an error, a marked part and a range are kept, wherever in a long run they are" {
    run -0 "$TRACER/runs" error 3000
    first_finding_is api-error
    says 'Left out: '
    run -0 "$TRACER/runs" marked 3000
    says 'kernel late'
    never_says 'too long to keep'
    says 'Left out: more than '
    run -0 "$TRACER/runs" range 3000
    says 'Range "mine"'
    says 'It took 10'
}

@test "a polling loop is one call, however long it goes on" {
    run -0 "$TRACER/runs" polls 3000000
    says 'Nothing wrong'
    holds 'mib < 20' mib="$(printed memory_mib)"
}

@test "the report says when the program starts a profiler of its own, and which of the two gave way" {
    for name in profiler profiler-by-name; do
        run -0 "$TRACER/runs" $name
        says 'it got 39'
        says "the program's gave way"
    done
    run -0 "$TRACER/runs" busy
    never_says profiler
    run -1 "$TRACER/runs" profiler-first
    says 'explain gave way'
}
