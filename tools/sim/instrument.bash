# shellcheck shell=bash disable=SC2154  # simcc and options.bash set these
# From preprocessed C or C++ to an object in which the simulator sees every load, store and branch.

# These read $version, which is what the compiler says of itself.
is_clang() { [[ $version == *'clang version'* ]]; }
is_gcc_before() { ! is_clang && [[ $version =~ gcc\ version\ ([0-9]+) ]] && ((BASH_REMATCH[1] < $1)); }

# Clang's thread sanitizer skips a 3-byte pixel, so its address sanitizer is there too, for such odd sizes. The checks
# of undefined behaviour find where a GPU would do otherwise than a CPU.
instrumentation() { # PREPROCESSED
    # Steps stand for time, so their number must not depend on the optimiser's mood: -O1, and no unrolling.
    echo -O1 -fno-unroll-loops -fno-optimize-sibling-calls -fno-defer-pop -fno-strict-aliasing -fno-pie -gdwarf-4 -g1 -fstack-clash-protection \
        -fsanitize-coverage=trace-pc -fsanitize=float-cast-overflow,shift-exponent -Wno-unknown-pragmas
    # Only x86 stops a program that divides an integer by zero.
    [[ $target == x86_64* ]] || echo -fsanitize=integer-divide-by-zero
    if is_clang; then
        echo -fsanitize=kernel-address -Xclang -fsanitize=thread -fno-finite-loops -Wno-pass-failed -Wno-ignored-optimization-argument -Wno-parentheses-equality -Wno-register \
            -Wno-unused-command-line-argument '-mllvm -asan-'{instrumentation-with-call-threshold,stack,globals,opt}=0 \
            '-mllvm -tsan-'{distinguish-volatile,instrument-read-before-write,instrument-func-entry-exit=0}
    else
        # Inlining lets a report name the line in the user's file. A short loop that straddles two cache lines runs a
        # quarter slower.
        echo -fsanitize=thread -finline-functions -finline-small-functions -falign-loops=64
        ! has_wide_types "$1" || echo -fsanitize=alignment
        is_gcc_before 11 || echo --param=tsan-{instrument-func-entry-exit=0,distinguish-volatile=1}
    fi
}

# The hooks check that a number is aligned to its size. A type such as float4 needs more, and GCC's check of that slows
# every kernel of the file. So look for such types, outside the system's headers and the simulator's own.
has_wide_types() {
    LC_ALL=C own=$here/include/ awk '/^# [0-9]/ { skips = $0 ~ /"\/usr\/.*" .*3/ || index($0, "\"" ENVIRON["own"]); next }
        !skips && /aligned(__)? *\(|[aA]lignas|(char|short|int|long|float|double|half)[24]|Complex/ { found = 1; exit }
        END { exit !found }' "$1"
}

# show_every_struct STEM COMMAND…
# GCC puts no hook on a struct that goes straight from memory into a call, or from a call into memory, as in
# `out[i] = f(in[i])`. It does once it may not leave out copies. But a class with a destructor and no copy constructor
# often works only because they are left out. So a file that copies one keeps that, unless it does have such a call.
show_every_struct() {
    local status=0 in_memory='(\*[A-Za-z_]|MEM[ [<]|[A-Za-z0-9_)]+->)'
    "${@:2}" -fno-elide-constructors -Wdeprecated-copy-dtor 2>"$1.first" || status=$?
    if [[ " ${flags[*]} " != *' -w '* && $(<"$1.first") != *deprecated-copy* ]]; then
        pass_on "$1.first"
        return $status
    fi
    "${@:2}" "-fdump-tree-optimized=$1.tree" || return
    ! grep -qaE "^  (${in_memory}[^=]* = [^ ]+ \(|([^ ]+ = )?[^ (]+ \((.*, )?$in_memory).*\);" "$1.tree" || "${@:2}" -fno-elide-constructors -w
}

# compile_to_assembly PLAIN STEM COMMAND…
# An elementwise kernel is in the file twice. So after an error the copies go, and the compiler says it again, once.
compile_to_assembly() {
    "${@:3}" "$1" 2>"$2.twice" && { pass_on "$2.twice" && return; }
    grep -qaFx '/* ranges: */' "$1" || { cat "$2.twice" >&2 && return 1; }
    LC_ALL=C sed '\|^/\* ranges: \*/$|,\|^/\* :ranges \*/$| d' "$1" >"$2.once.ii"
    "${@:3}" "$2.once.ii"
}

# build_instrumented PLAIN STEM LANGUAGE_FLAG…   STEM.ii is the source as the preprocessor gave it; the result is STEM.o
build_instrumented() {
    local read=$1 language=("${@:3}") watched watched_cxx version target command edits scripts=() registers=()
    version=$(LC_ALL=C "${compiler[@]}" -v 2>&1)
    target=${version#*Target: }
    mapfile -t watched < <(LC_ALL=C sed -nE 's/^(WATCHED|REPLACED|FORMATTED)\([^,]*, (\w+).*/\2/p' "$here/runtime/library.c")
    mapfile -t watched_cxx < <(LC_ALL=C sed -nE 's/^BY_LINKER_NAME\((\w+).*/\1/p' "$here/runtime/library_cxx.c")
    edits='s/^(\s(callq?|bl)\s+)(__isoc[0-9]+_)?('$(IFS='|' && echo "${watched[*]}|${watched_cxx[*]}")')(@PLT)?$/\1__sim_\4/'
    # Before GCC 11 a volatile flag looks like any other variable, so every small one is taken for a flag.
    ! is_gcc_before 11 || edits+='; s/__tsan_(read|write)([14])\b/__tsan_volatile_\1\2/'
    # Before GCC 12 a function cannot be told not to count its steps.
    ! is_gcc_before 12 || edits+=$'\n''/^_Z15__sim_run_range[^:]*:/,/^\t\.size/ { /__sanitizer_cov_trace_pc/ d }'
    if [[ $target == x86_64* ]]; then
        scripts=(-e "1 { r $here/fast_paths.s" -e '}' -f "$here/instrument.sed")
        is_clang || registers=(-ffixed-r11) scripts+=(-e '1 a .set .Lcounts_in_register, 1')
    fi
    # The runtime tells by a call's address whether its file has a per-thread default stream.
    ! grep -qaF __sim_per_thread_default_stream "$2.ii" ||
        edits+='; s/^\t\.text$/\t.section\t.text,"ax",@progbits/; s/^(\t\.section\s+)\.text[^,]*(,"axG?",|$)/\1sim_per_thread\2/'
    [[ $is_fast_math == no ]] || edits+='; s/^(\s(callq?|bl)\s+)powf(@PLT)?$/\1__sim_fast_powf/' watched+=(powf)
    [[ ${language[1]} == c ]] && language=(-x cpp-output) || language[1]=c++-cpp-output
    # shellcheck disable=SC2207  # a list of flags
    command=("${compiler[@]}" -S "${language[@]}" "${flags[@]}" $(instrumentation "$2.ii") "${registers[@]}" "${watched[@]/#/-fno-builtin-}" -o "$2.raw.s")
    is_clang || [[ ${language[1]} == cpp-output ]] || command=(show_every_struct "$2" "${command[@]}")
    compile_to_assembly "$read" "$2" "${command[@]}" &&
        LC_ALL=C sed -E -e "$edits" "${scripts[@]}" "$2.raw.s" | "${compiler[@]}" -c -x assembler - -o "$2.o"
}
