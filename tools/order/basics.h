// What all the tools use: times, growing arrays, tables and text. Memory that runs out ends the program.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t Nanos;
#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

enum { NONE = -1 };

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline Nanos min(Nanos a, Nanos b) { return a < b ? a : b; }
static inline Nanos max(Nanos a, Nanos b) { return a > b ? a : b; }

// Adds a zeroed element to a growing array and returns it.
#define APPEND(array, count) ((array) = grown((array), (count), sizeof *(array)), &(array)[(count)++])
// The same for an array that is emptied and filled again, and keeps its room. The element is not zeroed.
#define APPEND_IN_ROOM(array, count, capacity) \
    ((count) == (capacity) ? (void)APPEND(array, capacity) : (void)0, &(array)[(count)++])
void *resized(void *array, size_t count, size_t size);
static inline void *grown(void *array, int count, size_t size) {
    const bool is_full = (count & (count - 1)) == 0;  // capacity doubles, so it need not be stored
    if (is_full) array = resized(array, count ? 2 * (size_t)count : 1, size);
    __builtin_memset((char *)array + (size_t)count * size, 0, size);
    return array;
}

void *allocate(size_t count, size_t size);
void *copy_of(const void *bytes, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// Where a table keeps the value of a key. A table starts as NULL, and so does each value.
void **slot_in(void **table, uintptr_t key);
void *value_in(void **table, uintptr_t key);  // makes no slot
