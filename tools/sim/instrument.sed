# On x86-64, turns the compiler's calls of the commonest hooks into the macros of fast_paths.s. A call that no line here
# matches stays a call, which is slower but does the same.

# A kernel's function, and the instructions with which it makes its frame. A name with a dot is a part that GCC has set aside.
/^_Z16__sim_run_thread[^.:]*:/ {
    s/:.*/: KERNEL_BEGINS/
    h
    :opening
    n
    /^\t(pushq\t%r..|subq\t\$[0-9]+, %rsp|endbr64)$|^\t?[.#]/ b opening
    i \\tOPENING_ENDS
}
/^\t\.size\t_Z16__sim_run_thread/ {
    s/^/\tKERNEL_ENDS; /
    x
    z
    x
}

/^\tcallq?\t__/ {
    s/^\tcallq?\t__sanitizer_cov_trace_pc(@PLT)?$/\tSTEP/
    s/^\tcallq?\t__tsan_(read|write)(1|2|4|8|16)(@PLT)?$/\tACCESS \1, \2/
    s/^\tcallq?\t__sim_end_thread(@PLT)?$/\tTHREAD_ENDS/
    # Clang's address sanitizer is there only for the sizes that its thread sanitizer leaves out.
    /^\tcallq?\t__asan_(load|store)[0-9]/ d
}

# Inside a kernel, fast_paths.s must know of every call, and checks that there is no other way out. The hold space is
# the flag: it is empty outside a kernel.
x
/./ {
    x
    s/^\t(notrack )?callq?[ \t][^#]*/\tBEFORE_CALL; &; AFTER_CALL /
    s/^\tjmpq?\t[A-Za-z_].*/\tUNEXPECTED "a kernel that jumps to another function"/
    s/^\t(push|pop|[a-z].*, %rsp$)/\tMOVES_STACK; \1/
    s/^\t[a-z].*%r11.*/\tUSES_R11; &/
    b
}
x
