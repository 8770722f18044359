// All that is assumed about CPython's insides. One build serves every version, so none's headers are used.
#include "frames.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../../order/basics.h"
#include "../names.h"

// Offsets in bytes, from the headers of 3.12 to 3.15, with and without the GIL.
enum {
    OLDEST_MINOR = 12,
    NEWEST_MINOR = 15,
    THREADS_C_FRAME = 56,  // PyThreadState.cframe, in 3.12. That begins with the current frame
    THREADS_FRAME = 72,    // PyThreadState.current_frame, from 3.13
    FRAMES_CODE = 0,       // _PyInterpreterFrame.f_executable
    FRAMES_CALLER = 8,     // _PyInterpreterFrame.previous
    TAG_BITS = 3,          // from 3.14, these bits of f_executable are not part of the address
    // An object's header is longer without the GIL. So these two count from its last field, the type.
    CODES_SERIAL = 84,  // PyCodeObject.co_version
    CODES_PATH = 104,   // PyCodeObject.co_filename
    LONGEST_HEADER = 32,
};

// PyMemberDef, and the number that asks a type for its list of them. Both are in Python's stable ABI.
typedef struct {
    const char *name;
    int type;
    ssize_t offset;
    int flags;
    const char *doc;
} Member;
enum { MEMBERS_SLOT = 72 };

static struct {
    int minor;
    int type_offset;  // in any object
    const char *code_type, *type_type, *none;
    const char *(*this_thread)(void);
    int (*is_finalizing)(void);
    int (*instruction)(const void *frame);
    int (*locate)(const void *code, int instruction, int *line, int *column, int *last_line, int *last_column);
    ssize_t (*length)(const void *text);
    uint32_t (*character)(const void *text, ssize_t index);
    const Member *(*slot)(const void *type, int slot);
} python;

#define FIND(field, name) (python.field = dlsym(RTLD_DEFAULT, name))

const char *python_version(void) {
    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    int major = 0, minor = 0;
    return version && sscanf(version(), "%d.%d", &major, &minor) == 2 ? format("%d.%d", major, minor) : NULL;
}

static const char *pointer_at(const char *address) { return *(const char *const *)address; }

static const char *untagged(const char *reference) { return (const char *)((uintptr_t)reference & ~TAG_BITS); }

// The lines come from PyCode_Addr2Location, which only reads a table that never changes. PyCode_Addr2Line also reads
// what a debugger in another thread may be changing.
static bool find_functions(void) {
    return FIND(code_type, "PyCode_Type") && FIND(type_type, "PyType_Type") && FIND(none, "_Py_NoneStruct") &&
           FIND(this_thread, "PyGILState_GetThisThreadState") &&
           FIND(is_finalizing, python.minor == OLDEST_MINOR ? "_Py_IsFinalizing" : "Py_IsFinalizing") &&
           FIND(instruction, "PyUnstable_InterpreterFrame_GetLasti") && FIND(locate, "PyCode_Addr2Location") &&
           FIND(length, "PyUnicode_GetLength") && FIND(character, "PyUnicode_ReadChar") && FIND(slot, "PyType_GetSlot");
}

static bool has_known_code_objects(void) {
    while (python.type_offset < LONGEST_HEADER && pointer_at(python.code_type + python.type_offset) != python.type_type)
        python.type_offset += sizeof(void *);
    for (const Member *member = python.slot(python.code_type, MEMBERS_SLOT); member && member->name; member++)
        if (!strcmp(member->name, "co_filename")) return member->offset == python.type_offset + CODES_PATH;
    return false;
}

// A bad address makes this fail, not crash.
static bool try_pointer_at(const char *address, const char **pointer) {
    const struct iovec to = {pointer, sizeof *pointer}, from = {(void *)address, sizeof *pointer};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof *pointer;
}

// A newer Python is trusted if the same offsets lead from this thread, through nothing but frames, to the stack's end.
static bool has_known_frames(void) {
    enum { MOST_FRAMES = 10000 };  // ten times Python's own limit, so a longer chain is a circle
    const char *thread = python.this_thread();
    const char *frame = NULL, *code = NULL, *type = NULL;
    bool has_code = false;
    if (!thread || !try_pointer_at(thread + THREADS_FRAME, &frame)) return false;
    for (int depth = 0; frame && depth < MOST_FRAMES; depth++) {
        if (!try_pointer_at(frame + FRAMES_CODE, &code)) return false;
        if (!try_pointer_at(untagged(code) + python.type_offset, &type)) return false;
        if (type != python.code_type && untagged(code) != python.none) return false;
        if (!try_pointer_at(frame + FRAMES_CALLER, &frame)) return false;
        has_code |= type == python.code_type;
    }
    return has_code && !frame;
}

bool learn_frame_layout(void) {
    const char *version = python_version();
    if (!version || sscanf(version, "3.%d", &python.minor) != 1 || python.minor < OLDEST_MINOR) return false;
    return find_functions() && has_known_code_objects() && (python.minor <= NEWEST_MINOR || has_known_frames());
}

// Where C has called Python there is a frame that runs no code object. It is passed over.
static bool first_with_code(const char *address, Frame *frame) {
    for (; address; address = pointer_at(address + FRAMES_CALLER)) {
        const char *code = untagged(pointer_at(address + FRAMES_CODE));
        if (!code || pointer_at(code + python.type_offset) != python.code_type) continue;
        *frame = (Frame){address, code, *(const uint32_t *)(code + python.type_offset + CODES_SERIAL)};
        return true;
    }
    return false;
}

// As Python ends, it frees the state of each thread that still runs, though not its frames. So what was read from the
// state is used only if the end had still not begun.
bool innermost_frame(Frame *frame) {
    const bool has_c_frames = python.minor == OLDEST_MINOR;
    const char *thread = python.is_finalizing() ? NULL : python.this_thread();
    if (!thread) return false;
    const char *current = pointer_at(thread + (has_c_frames ? THREADS_C_FRAME : THREADS_FRAME));
    return !python.is_finalizing() && first_with_code(has_c_frames ? pointer_at(current) : current, frame);
}

bool step_to_caller(Frame *frame) { return first_with_code(pointer_at(frame->address + FRAMES_CALLER), frame); }

int instruction_of(const Frame *frame) { return python.instruction(frame->address); }

int line_of(const Frame *frame) {
    int line = 0, unused = 0;
    python.locate(frame->code, instruction_of(frame), &line, &unused, &unused, &unused);
    return line;
}

// Python keeps a byte of a path that it could not decode as U+DC00 plus that byte.
static bool is_raw_byte(uint32_t character) { return character >= 0xdc80 && character <= 0xdcff; }

char *path_of(const Frame *frame) {
    const char *text = pointer_at(frame->code + python.type_offset + CODES_PATH);
    const ssize_t length = python.length(text);
    char *path = allocate(length + 1, MOST_BYTES_A_CHARACTER);
    char *end = path;
    for (ssize_t i = 0; i < length; i++) {
        const uint32_t character = python.character(text, i);
        if (is_raw_byte(character))
            *end++ = (char)character;
        else
            end = append_utf8(end, character < ' ' ? '?' : character);
    }
    return path;
}
