// A library that makes a call for its caller, as cuBLAS does. It has line numbers, which no Python site may show.
#include <stdint.h>

#pragma GCC visibility push(default)
uintptr_t pass_on(uintptr_t (*call)(void));

uintptr_t pass_on(uintptr_t (*call)(void)) { return call(); }
