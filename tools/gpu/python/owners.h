// Whose a Python file is.
#pragma once

#include <stdbool.h>

typedef enum {
    USERS_FILE,
    PROGRAMS_FILE,  // it is in the installed package that was run, as by "python -m package"
    LIBRARYS_FILE,  // or a library has generated it
    PYTHONS_FILE,   // it is in the standard library
} Owner;

bool is_python_program(void);  // rather than a compiled one, which may still have Python inside it
void read_command_line(void);  // once, before owner_of
Owner owner_of(const char *path);
