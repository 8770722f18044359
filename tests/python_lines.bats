#!/usr/bin/env bats
# In a Python program, sites name the user's own lines. No GPU is needed: tests/python/probe.c is called in place of CUDA.
# PYTHON chooses the interpreter. Otherwise it is the first on the path that is 3.12 or later.

load helpers

setup_file() {
    local candidate
    for candidate in ${PYTHON:-$(type -ap python3 python3.{12..19})}; do
        PYTHON=$("$candidate" -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)' 2>/dev/null) && break
    done
    PROBE=$(realpath "$BUILD/sim/python/libprobe.so")
    export PYTHON PROBE BETWEEN=${PROBE%/*}/libbetween.so FIXTURES=$PWD/tests/python
    export PYTHONPATH=$FIXTURES/site-packages PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
}

setup() {
    [[ -n $PYTHON ]] || skip "needs Python 3.12 or later"
    cd "$BATS_TEST_TMPDIR" || return
}

scene() { "$PYTHON" "$FIXTURES/scenes.py" "$1"; }

# marked FILE WORD prints the file's name and the line whose comment is that word.
marked() { echo "${1##*/}:$(grep -nE "(#|//) $2\$" "$FIXTURES/$1" | cut -d : -f 1)"; }

ONE_LAUNCH='import gpulib; print(gpulib.words(gpulib.launch()), gpulib.probe.notice())'

@test "a site is the user's line and two of its callers, as Python itself gives them, with or without the GIL" {
    scene lines
}

@test "calls from the same lines have the same site, and others do not" {
    scene identity
}

@test "installed and generated code is not the user's, and a notebook's cell is" {
    scene owners
}

@test "new code at the address of freed code gets its own line" {
    scene reuse
}

@test "a C thread's work gets the line that waits for it, and a library's Python thread gets none" {
    scene helpers
}

@test "several threads may ask at once, and one may go on asking while Python ends" {
    scene threads
}

@test "child processes name their lines, however they are started" {
    scene children
}

@test "for --races, one line's calls still tell which library each went through" {
    scene libraries
}

@test "python -m, -I and -c all work, with spaces and Chinese in the names" {
    mkdir '我的 项目'
    cp "$FIXTURES/scenes.py" '我的 项目/训练 一.py'
    "$PYTHON" '我的 项目/训练 一.py' lines
    env -C '我的 项目' "$PYTHON" -m '训练 一' lines
    printf '%s\n' "import sys; sys.path.append('$PYTHONPATH')" "$ONE_LAUNCH" >alone.py
    run -0 "$PYTHON" -IB alone.py
    [[ $output == 'alone.py:2 None' ]]
    run -0 "$PYTHON" -W ignore -c $'\n\n'"$ONE_LAUNCH"
    [[ $output == '<string>:3 None' ]]
}

@test "an installed package that is run is the user's, in its workers too" {
    step=$(marked site-packages/trainer/__init__.py step)
    main=$(marked site-packages/trainer/__main__.py main)
    module=$(marked site-packages/trainer/__main__.py module)
    for command in '-m trainer' '-X utf8 -Bmtrainer' "$PYTHONPATH/trainer/__main__.py"; do
        read -ra words <<<"$command"
        run -0 "$PYTHON" "${words[@]}"
        [[ $output == "$step, called from $main, from $module"$'\n'"$step"$'\nno line' ]]
    done
    mkdir bin
    printf '%s\n' "#!$PYTHON" 'import sys' 'from trainer.__main__ import main' "if __name__ == '__main__':" \
        '    sys.exit(main())' >bin/train
    chmod +x bin/train
    run -0 bin/train
    [[ $output == "$step, called from $main"$'\n'"$step"$'\nno line' ]]
}

@test "a Python that is too old, or whose frames have changed, gets no line and a sentence; a newer one is tried" {
    PRETEND_VERSION=3.11.2 run -0 "$PYTHON" -c "$ONE_LAUNCH"
    says 'no line'
    says 'The lines of a Python 3.11 program cannot be read'
    PRETEND_VERSION=3.99.0 PRETEND_NEW_LAYOUT=yes run -0 "$PYTHON" -c "$ONE_LAUNCH"
    says 'no line'
    says 'Python 3.99'
    # A future Python that is laid out as 3.13 is passes the trial. One like 3.12 fails it.
    PRETEND_VERSION=3.99.0 run -0 "$PYTHON" -c "$ONE_LAUNCH"
    if [[ $("$PYTHON" -V) == *' 3.12.'* ]]; then says 'Python 3.99'; else [[ $output == '<string>:1 None' ]]; fi
}

@test "a compiled program with Python inside it has Python lines under Python, and C lines elsewhere" {
    setting() { "$PYTHON" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"; }
    library=$(setting LIBDIR)/libpython$(setting LDVERSION).so
    [[ -f $library && -f $(setting INCLUDEPY)/Python.h ]] || skip "needs Python's headers and shared library"
    "${CXX:-c++}" -x c -g -I"$(setting INCLUDEPY)" "$FIXTURES/embedding.c" -x none "$library" -Wl,-rpath,"${library%/*}" -ldl -o host
    echo "$ONE_LAUNCH" >plugin.py
    PYTHONHOME=$(setting prefix) run -0 ./host "$PROBE" plugin.py
    [[ $output == $'plugin.py:1 None\n'"$(marked embedding.c 'in C')" ]]
}

@test "a site under 40 frames of a library takes less than half a microsecond" {
    run -0 scene cost
    holds 'nanoseconds > 0 && nanoseconds < 500' nanoseconds="$output"
}
