#!/usr/bin/env bats
# The Makefile as a student meets it: in a fresh copy, in a folder whose name has a space.

load helpers

setup() {
    COPY="$BATS_TEST_TMPDIR/my lab"
    mkdir "$COPY"
    cp -r Makefile common lessons tools "$COPY"
}

in_copy() { env -C "$COPY" -u BACKEND -u BUILD -u SIM_BUILD -u NVCC -u ARCH "$@"; }

# Makes the copy one in which lesson 01 has been built for the simulator. The first test that asks does the building.
start_with_lesson01() {
    local built=$BATS_FILE_TMPDIR/built
    [[ -d $built ]] || { in_copy make lesson01 BACKEND=sim && cp -a "$COPY" "$built"; }
    cp -a "$built/." "$COPY"
}

@test "with no toolkit, lesson 03 builds for the simulator and says why" {
    run -0 in_copy make lesson03 NVCC=no-such-nvcc
    says 'for the simulator'
    run -0 in_copy ./lesson03
    [[ ${lines[2]} == 'This run is simulated: '*nvcc* ]]
    says 'conclusion: '
}

@test "nothing is rebuilt until a header changes" {
    start_with_lesson01
    run -0 in_copy make lesson01 BACKEND=sim
    never_says Built
    sed -i 's/results: /outcome: /g' "$COPY/common/measure.h"
    in_copy make lesson01 BACKEND=sim
    run -0 in_copy ./lesson01
    says 'outcome: correct'
}

@test "switching back ends replaces the program, and a toolkit without CUPTI still builds it" {
    command -v "${NVCC:-nvcc}" >/dev/null || skip 'needs nvcc'
    start_with_lesson01
    for back_end in sim gpu sim; do
        in_copy make lesson01 BACKEND=$back_end NVCC="${NVCC:-nvcc}" ARCH=sm_75 CUPTI_LIB=
        cmp "$COPY/lesson01" "$COPY/build/$back_end/lesson01"
    done
    run alone "$COPY/build/gpu/lesson01"
    if [[ $BACKEND == gpu ]]; then
        says 'There is no drawing: this toolkit lacks CUPTI'
        says 'results: correct'
    elif ! nvidia-smi -L; then
        says 'rebuild with BACKEND=sim'
    fi
}

@test "./explain and ./simcc work from another folder, and from another Makefile" {
    start_with_lesson01
    in_copy make explain simcc BACKEND=sim
    cp tests/cases/first_launch.cu "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016  # for make
    printf 'export BUILD = out\nexport CXX = $(NVCC)\nmine: ; "$(NVCC)" first_launch.cu -o $@\n' >"$BATS_TEST_TMPDIR/Makefile"
    make -C "$BATS_TEST_TMPDIR" NVCC="$COPY/simcc"
    "$BATS_TEST_TMPDIR/mine"
    run -0 env -C tests/cases "$COPY/explain" first_launch.cu
    says 'finding[lazy-loading]'
}

@test "mistakes on the command line get a next step" {
    run -2 in_copy make lesson3
    says 'with two digits'
    run -2 in_copy make BACKEND=cpu
    says 'It must be gpu or sim'
    run -2 in_copy make lesson01 BACKEND=gpu NVCC=no-such-nvcc
    says 'use BACKEND=sim'
    run -2 in_copy make refresh BACKEND=sim
    says 'come from a real GPU'
}

@test "help lists the targets" {
    run -0 in_copy make help
    for target in lesson03 check03 hint03 watch progress explain simcc test grade slides dist bench; do says "make $target"; done
}

# Prints each command in which make would compile a user of managed memory for a GPU. The conformance suite's is left out,
# since it runs only with MANAGED_ON_GPU=yes.
managed_for_gpu() {
    printf '#!/bin/sh\n' >"$BATS_TEST_TMPDIR/fake-nvcc" && chmod +x "$BATS_TEST_TMPDIR/fake-nvcc"
    grep -rlE --include='*.cu' 'cudaMallocManaged|__managed__' lessons projects tests tools |
        grep -v conformance/managed.cu >"$BATS_TEST_TMPDIR/users"
    make -n BACKEND=gpu BUILD="$BATS_TEST_TMPDIR/build" NVCC="$BATS_TEST_TMPDIR/fake-nvcc" "$@" >"$BATS_TEST_TMPDIR/commands" || return 2
    grep -F '/fake-nvcc" -O' "$BATS_TEST_TMPDIR/commands" | grep -Ff "$BATS_TEST_TMPDIR/users"
}

@test "make test, refresh and bench build nothing for a GPU that uses managed memory" {
    run -1 managed_for_gpu test refresh bench
    grep -q 'fake-nvcc" -O.*lesson19.cu' "$BATS_TEST_TMPDIR/commands"
    run -0 managed_for_gpu lesson20
    says lesson20.cu
}

@test "with a GPU, check20 and the figures of lessons 19 and 20 still use only the simulator" {
    run -2 env CUDA_VISIBLE_DEVICES= make check20 BACKEND=gpu BUILD="$BUILD" WORK="$BATS_TEST_TMPDIR/work"
    says 'your file will not be run on the GPU'
    says 'FAIL  no race'
    never_says 'Now on the real GPU'

    mkdir -p "$COPY"/build/{sim,gpu}
    for number in 18 19 20; do
        for back_end in sim gpu; do
            # shellcheck disable=SC2016  # for the program
            printf '#!/bin/sh\ntouch "$TIMELINE_SVG"; echo conclusion: %s\n' $back_end >"$COPY/build/$back_end/lesson$number"
        done
        chmod +x "$COPY"/build/*/lesson$number
        BUILD=build "$COPY/tools/publish-lesson" $number
    done
    [[ $(cat "$COPY"/lessons/{18,19,20}-*/output.txt | xargs) == 'conclusion: gpu conclusion: sim conclusion: sim' ]]
}
