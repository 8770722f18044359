// What both sources on a GPU learn from names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool runs_python(void);
bool runs_pytorch(void);
bool runs_cupy(void);

// The mangled name of "void scale<float>(float*, int)" becomes "scale<float>". Each is worked out once.
const char *kernel_name(const char *mangled);

enum { MOST_BYTES_A_CHARACTER = 4 };
char *append_utf8(char *end, uint32_t character);  // returns the new end
