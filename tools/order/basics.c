#include "basics.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory) {
    if (memory) return memory;
    fputs("Out of memory while recording this run. Try a smaller problem.\n", stderr);
    _Exit(EXIT_FAILURE);
}

// The C library's malloc keeps a quick store of blocks up to this size, which its calloc does not use.
enum { SMALL_BYTES = 1024 };

void *allocate(size_t count, size_t size) {
    const bool is_small = count && size && count <= SMALL_BYTES && size <= SMALL_BYTES && count * size <= SMALL_BYTES;
    return is_small ? memset(or_exit(malloc(count * size)), 0, count * size) : or_exit(calloc(count ? count : 1, size));
}

void *copy_of(const void *bytes, size_t size) { return memcpy(or_exit(malloc(size ? size : 1)), bytes, size); }

void *resized(void *array, size_t count, size_t size) { return or_exit(realloc(array, count * size)); }

char *format(const char *pattern, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    const int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text);
}

typedef struct {
    uintptr_t key;
    void *value;
} Slot;

static int by_key(const void *a, const void *b) { return COMPARE(((const Slot *)a)->key, ((const Slot *)b)->key); }

void **slot_in(void **table, uintptr_t key) {
    const Slot wanted = {key, NULL};
    Slot **found = tfind(&wanted, table, by_key);
    if (!found) found = or_exit(tsearch(copy_of(&wanted, sizeof wanted), table, by_key));
    return &(*found)->value;
}

void *value_in(void **table, uintptr_t key) {
    Slot **found = tfind(&(Slot){key, NULL}, table, by_key);
    return found ? (*found)->value : NULL;
}
