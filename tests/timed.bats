#!/usr/bin/env bats
# explain on a real GPU, and its own speed. These depend on times, so tests/run gives this file the machine alone: on a
# busy CPU, a host thread can stand still for milliseconds, and even its CPU time grows, since cores share their parts.

load helpers
load explained
load findings

@test "GPU: each case draws its finding first, and its repair draws none" { need_gpu && check_cases gpu; }
@test "GPU: a lesson's faulty variant draws the finding that it teaches" { need_gpu && check_lessons gpu; }
@test "GPU: the same mistakes written otherwise are found, and a healthy program is told so" { need_gpu && check_scenes gpu; }

@test "GPU: a mistake that has no finding is located, and gets no all-clear" { need_gpu && check_unnamed explained_unnamed gpu; }

@test "100,000 operations in 1,000 streams give a screenful within 2 s" {
    TIMEFORMAT='cpu: %U'
    output=$({ time explained sim tests/explain/scenes huge 100000; } 2>&1)
    says '990 more'
    holds 'lines <= 40 && cpu < 2' lines="$(wc -l <<<"$output")" cpu="${output##*cpu: }"
    output=$({ time explained sim tests/explain/scenes huge-and-slow; } 2>&1)
    says 'Together with that'
    holds 'cpu < 2' cpu="${output##*cpu: }"
}
