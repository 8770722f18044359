// The calling thread's Python frames. They stand still while it is in a C call, so they are read without the GIL, which
// the thread may or may not hold. Nothing here makes a Python object, counts a reference or takes a lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *address;
    const char *code;  // the object that it runs
    uint32_t serial;   // of that object. Addresses are used again, and serial numbers are not
} Frame;

const char *python_version(void);  // "3.12", or NULL if the process has no Python

// Call this once. The rest may be used only if it returns true.
bool learn_frame_layout(void);

// Each returns false if there is no such frame. Once Python is ending there are none.
bool innermost_frame(Frame *frame);
bool step_to_caller(Frame *frame);

int instruction_of(const Frame *frame);
int line_of(const Frame *frame);    // not above 0 if it has none
char *path_of(const Frame *frame);  // in UTF-8; the caller frees it
