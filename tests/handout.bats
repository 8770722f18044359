#!/usr/bin/env bats
# What `make dist` gives to students. Each test has a copy of the course with no git.
load helpers
load course

setup() {
    [[ -d solutions ]] || skip 'this is the handout, which has nothing to leave out'
    COURSE=$PWD
    copy_the_course "$BATS_TEST_TMPDIR/my lab"
    cd "$BATS_TEST_TMPDIR/my lab" || return
    unset BUILD
}

packed() { tar tzf build/cuda-streams-lab.tar.gz | grep -v '/$' | cut -d/ -f2- | sort; }
put() { local file && for file; do mkdir -p "$(dirname "$file")" && echo 'not for students' >"$file"; done; }

@test "every file of the course goes in, but for the instructor's, also when packed again from the handout" {
    git -C "$COURSE" ls-files --error-unmatch Makefile || skip 'needs the repository'
    make dist
    diff <(git -C "$COURSE" ls-files | grep -vE '^(solutions/|worksheets/keys/|docs/instructors.md)' | sort) <(packed)
    packed >../first
    tar xzf build/cuda-streams-lab.tar.gz -C ..
    cd ../cuda-streams-lab
    make dist
    packed | diff ../first -
}

@test "stray answers, keys, grades and notes stay out, and are named" {
    make dist
    packed >../clean
    strays=(lessons/02-explicit-streams/{solution02.cu,answer.h,notes.md,exercise02_done.cu,exercise03.cu,exercise02.cu~}
        docs/{exam.md,hints.md,'instructors (1).md',instructors-2027.md} worksheets/{02-key.md,exam.pdf} slides/quiz-answers.md
        common/solved.h tools/marks.csv tests/{exercise02.cu,solution05.cu,ann.zip} tools/judge/.token notes.txt)
    folders=('worksheets/keys copy' worksheets/Keys2 docs/grades tests/term1 lessons/02-done slides/submissions)
    put "${strays[@]}" docs/grades/{grades.csv,summary.txt,feedback/ann.txt} tests/term1/{grades.csv,ann/ex2.cu} \
        lessons/02-done/{README.md,lesson02.cu,exercise02.cu} slides/submissions/01-default-stream.md
    cp -r worksheets/keys 'worksheets/keys copy'
    cp -r worksheets/keys worksheets/Keys2
    cat solutions/solution03.cu - <<<'// edited' >tests/cases/try.cu
    ln -s ../solutions/solution02.cu tools/linked.cu
    run -0 make dist
    packed | diff ../clean -
    for name in "${strays[@]}" "${folders[@]/%//}" tests/cases/try.cu tools/linked.cu solutions/; do says "  $name"$'\n'; done
}

@test "a lesson that an instructor added goes in, with what it includes and links to" {
    added=(lessons/17-zero-copy/{README.md,hints.md,lesson17.cu,exercise17.cu,grid.h,figures/plan.png} common/extra.h
        docs/our-cluster.md {slides,worksheets}/17-zero-copy.md tools/judge/harnesses/harness17.cu tests/on-the-cpu/17.body)
    put "${added[@]}" worksheets/keys/17-zero-copy.md lessons/17-zero-copy/solution17.cu
    echo key >worksheets/keys/17-zero-copy.md
    echo '#include "grid.h"' >lessons/17-zero-copy/lesson17.cu
    echo '#include "extra.h"' >lessons/17-zero-copy/grid.h
    echo '![](figures/plan.png) [Log in](../../docs/our-cluster.md#first) [Answer](solution17.cu)' >lessons/17-zero-copy/README.md
    make dist
    run -0 packed
    for name in "${added[@]}"; do says "$name"; done
    never_says keys/
    never_says solution17
}

@test "a starter that was replaced by its solution stops the handout" {
    cp solutions/solution02.cu lessons/02-explicit-streams/exercise02.cu
    run -2 make dist
    says 'exercise02.cu is a copy of solutions/solution02.cu'
    [[ ! -e build/cuda-streams-lab.tar.gz ]]
}

@test "a project goes in with what it includes and shows, and its solution stays out under any name" {
    added=(projects/9-sort/{README.md,hints.md,output.txt,main.cu,project9.cu,given.h,before.png})
    put "${added[@]}" projects/9-sort/{notes.md,unused.png,solved.h}
    echo '// Project 9: sort' >projects/9-sort/project9.cu
    echo '#include "given.h"' >>projects/9-sort/project9.cu
    echo '![](before.png) [Mine](fast.cu) [Done](project9_done.cu)' >projects/9-sort/README.md
    echo '// Solution P9: sort' | tee solutions/solutionP9.cu projects/9-sort/{fast,project9_done}.cu >tests/cases/quick.cu
    diff <(printf '%s\n' "${added[@]}" | sort) <(tools/handout list | grep -E '9-sort|project9|quick' | sort)

    cp solutions/solutionP9.cu projects/9-sort/project9.cu
    run -1 tools/handout list
    says 'projects/9-sort/project9.cu is a copy of '
}

@test "a level that an instructor added goes in, and notes beside it do not" {
    put playground/levels/99-ours.txt playground/levels/{answers.txt,99-ours.txt~} playground/marks.csv
    [[ $(tools/handout list | grep -E '99-ours|answers.txt|marks.csv') == playground/levels/99-ours.txt ]]
}
