# shellcheck shell=bash disable=SC2154  # simcc and options.bash set these
# From one source file to the plain C or C++ that instrument.bash builds.

# The files that the preprocessor read, other than the system's.
included_files() { LC_ALL=C sed -n 's/^# 1 "\([^<].*\)" 1$/\1/; T; s/\\"/"/g; p' "$1" | while read -r name; do printf '%b\n' "$name"; done; }

# Does any file that the preprocessor read, or a flag, mention __CUDA_ARCH__?
tests_architecture() { # SOURCE PREPROCESSED
    local system
    mapfile -t system < <(LC_ALL=C sed -n 's/^# 1 "\([^<].*\)" 1 3.*/\1/p' "$2")
    [[ ${flags[*]} == *__CUDA_ARCH__* ]] || grep -qsaF -e __CUDA_ARCH__ -- "$1" "$2.plain" "${files[@]}" "${system[@]}"
}

# A third of the compiler's time for a small file goes on the C++ special functions in <math.h>. Only a name in std can
# reach them, or the headers that they bring, so they are left out unless the program has one.
readonly WITHOUT_SPECIAL_FUNCTIONS=-D_GLIBCXX_BITS_SPECFUN_H

# Does any code but the C++ library's own name std?
names_std() { # PREPROCESSED
    LC_ALL=C awk '/^# [0-9]/ { skips = /\/c\+\+\/.*" .*3/; next } !skips && /(^|[^a-z_])std([^a-z_]|$)/ { found = 1; exit } END { exit !found }' "$1"
}

is_plain() { ! LC_ALL=C grep -qaP '^(\xff\xfe|\xfe\xff)|//.*[\x80-\xff]\\[ \t\r]*$' -- "$@"; }

# preprocess SOURCE OUTPUT FLAG…
preprocess() {
    local input=$1 name=${1//\\/\\\\}
    if ! is_plain "$1"; then
        input=$2.plain
        { echo "#line 1 \"${name//\"/\\\"}\"" && "$here/plain-source" "$1"; } >"$input"
    fi
    "${compiler[@]}" -E -U_FORTIFY_SOURCE -iquote "$(dirname -- "$1")" -isystem "$here/include" -D__NVCC__ \
        -D__CUDACC_VER_{MAJOR__=12,MINOR__=4,BUILD__=0} "${shortcut[@]}" "${@:3}" "${flags[@]}" "$input" -o "$2"
}

pass_on() { [[ ! -s $1 ]] || cat "$1" >&2; }

# read_source SOURCE STEM FLAG…   Writes STEM.ii. A header that the simulator lacks is read as if it declared nothing.
read_source() {
    local how=("${language[@]}" "${cuda[@]}" "${@:3}")
    preprocess "$1" "$2.ii" "${how[@]}" 2>"$2.said" &&
        ! LC_ALL=C grep -qaE "^# 1 \"([^\"]*/)?($LACKING_HEADERS)\" 1" "$2.ii" && { pass_on "$2.said" && return; }
    preprocess "$1" "$2.headers" "${how[@]}" -M -MG 2>/dev/null || true
    stand_in_for_headers "$2.headers" "$2.include"
    preprocess "$1" "$2.ii" "${how[@]}"
}

# build_with_cuts STEM KIND READING…
# While the compiler misses names that the simulator lacks, the translator cuts their uses out; see translate/cuts.c.
build_with_cuts() {
    local plain=$1.plain.ii
    : >"$1.history"
    if [[ $2 == cuda ]]; then "$build/translate" "$2" "$1.history" "${@:3}" >"$plain" || return; else ln -s "$3" "$plain"; fi
    until build_instrumented "$plain" "$1" "${language[@]}" 2>"$1.said"; do
        { cat "$1.said" && printf '\f'; } >>"$1.history"
        ! grep -qaF ferror-limit "$1.said" || flags+=(-ferror-limit=0)
        "$build/translate" "$2" "$1.history" "${@:3}" >"$1.next" || return
        ! cmp -s "$1.next" "$plain" || { pass_on "$1.said" && return 1; }
        mv "$1.next" "$plain"
    done
    pass_on "$1.said"
}

# build_object SOURCE STEM
build_object() {
    local language=(-x c++ "-std=$standard") cuda=() as_cuda=(-D__CUDACC__ -include cuda_runtime.h) shortcut=() files reads_twice=no
    case $all_are_cuda:${1,,} in
    no:*.c) language=(-x c) ;;
    no:*.@(cpp|cc|cxx)) ;;
    *) cuda=("${as_cuda[@]}") ;;
    esac
    grep -qaw std -- "$1" || shortcut=("$WITHOUT_SPECIAL_FUNCTIONS")
    read_source "$1" "$2" || return
    # The simulator's cuBLAS is made of kernels.
    if ((${#cuda[@]} == 0)) && grep -qaF __sim_needs_kernels "$2.ii"; then
        cuda=("${as_cuda[@]}")
        preprocess "$1" "$2.ii" "${language[@]}" "${cuda[@]}" || return
    fi
    mapfile -t files < <(included_files "$2.ii")
    spare "${files[@]}"
    ((${#files[@]} == 0)) || is_plain "${files[@]}" ||
        { echo "$1:1: error: a header that this includes is in UTF-16, or has a comment whose last character ends in a backslash's byte. Save it as UTF-8." >&2 && return 1; }
    ((${#cuda[@]} == 0)) || ! tests_architecture "$1" "$2.ii" || reads_twice=yes
    # The reading for the device may name std where the host's does not.
    if ((${#shortcut[@]})) && { [[ $reads_twice == yes ]] || names_std "$2.ii"; }; then
        shortcut=()
        preprocess "$1" "$2.ii" "${language[@]}" "${cuda[@]}" -w || return
    fi
    if ((${#cuda[@]} == 0)); then
        build_with_cuts "$2" plain "$2.ii"
    elif [[ $reads_twice == yes ]]; then
        read_source "$1" "$2.device" -D__CUDA_ARCH__=900 || return
        [[ ! -d $2.device.include ]] || preprocess "$1" "$2.ii" "${language[@]}" "${cuda[@]}" || return
        build_with_cuts "$2" cuda "$2.device.ii" "$2.ii"
    else
        build_with_cuts "$2" cuda "$2.ii"
    fi
}

compile() {
    local status=0
    (build_object "$1" "$2") 2>"$2.errors" || status=$?
    if ((status)); then show_errors "$2.errors"; else pass_on "$2.errors"; fi
    return $status
}
