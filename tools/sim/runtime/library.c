// What the C library reads and writes on the program's behalf.
#include "library.h"

#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// A kernel's thread moves at most a float4 in one step.
enum { BYTES_PER_KERNEL_STEP = 16 };

void charge_for_copying(size_t bytes) {
    cpu.steps_left -= cpu.run ? (Nanos)bytes / BYTES_PER_KERNEL_STEP : host_copy_time(bytes);
}

// The first byte goes first, so that a device pointer is reported before it is followed.
size_t see_text(const char *text, size_t most, Site site) {
    if (!text || !most) return 0;
    see_range(text, 1, READ, site);
    const size_t length = strnlen(text, most);
    see_range(text, length + (length < most), READ, site);
    return length;
}

static void see_copy(void *to, const void *from, size_t bytes, Site site) {
    see_range(from, bytes, READ, site);
    see_range(to, bytes, WRITE, site);
}

static void see_both(const void *a, const void *b, size_t bytes, Site site) {
    see_range(a, bytes, READ, site);
    see_range(b, bytes, READ, site);
}

static void see_texts(const char *a, const char *b, size_t most, Site site) {
    see_text(a, most, site);
    see_text(b, most, site);
}

static void see_appending(char *to, const char *from, size_t most, Site site) {
    char *end = to + see_text(to, SIZE_MAX, site);
    see_range(end, see_text(from, most, site) + 1, WRITE, site);
}

static void see_pieces(const struct iovec *pieces, ssize_t bytes, Access access, Site site) {
    for (; bytes > 0; pieces++) {
        see_range(pieces->iov_base, min(bytes, pieces->iov_len), access, site);
        bytes -= pieces->iov_len;
    }
}

// Reading a number touches its characters, but none of the text that follows.
static void see_number(const char *text, Site site) {
    see_range(text, 1, READ, site);
    char *end;
    (void)!strtold(text, &end);
    see_range(text, end - text, READ, site);
}

// ---- The arguments of printf and scanf

static void see_printed_texts(const char *pattern, va_list original, Site site) {
    va_list values;
    va_copy(values, original);
    see_text(pattern, SIZE_MAX, site);
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + (*at != '\0'), '%')) {
        size_t most = SIZE_MAX;
        for (at++; *at && strchr("-+ #'*.0123456789hlLjzt", *at); at++) {
            if (*at == '.') most = strtoul(at + 1, NULL, 10);
            if (*at != '*') continue;
            const int number = va_arg(values, int);
            if (at[-1] == '.') most = (size_t)number;
        }
        if (*at == '$') break;
        const bool is_real = *at && strchr("aAeEfFgG", *at);
        if (*at == 's')
            see_text(va_arg(values, char *), most, site);
        else if (is_real && at[-1] == 'L')
            (void)va_arg(values, long double);
        else if (is_real)
            (void)va_arg(values, double);
        else if (*at != '%' && *at != 'm')
            (void)va_arg(values, long);
    }
    va_end(values);
}

// What one conversion stored. `letter` is its last character, as the `d` of "%5ld".
static size_t scanned_bytes(const char *letter, size_t width, const char *stored) {
    if (letter[-1] == 'm' || *letter == 'p') return sizeof(void *);
    if (*letter == 'c') return width ? width : 1;
    if (*letter == 's' || *letter == '[') return strlen(stored) + 1;
    if (strchr("aAeEfFgG", *letter))
        return letter[-1] == 'L' ? sizeof(long double) : letter[-1] == 'l' ? sizeof(double) : sizeof(float);
    if (letter[-1] == 'h') return letter[-2] == 'h' ? sizeof(char) : sizeof(short);
    return strchr("lLqjzt", letter[-1]) ? sizeof(long) : sizeof(int);
}

static void see_scanned(const char *pattern, va_list values, int converted, Site site) {
    for (const char *at = strchr(pattern, '%'); at && converted > 0; at = strchr(at + 1, '%')) {
        const char *first = at + 1, *letter = first + strspn(first, "*'0123456789mhlLqjzt");
        if (!*letter || *letter == '$') return;
        // A set's first character may be a closing bracket, as in %[]a] and %[^]a].
        at = *letter == '[' ? strchr(letter + 2 + (letter[1] == '^'), ']') : letter;
        if (*first != '*' && *letter != '%') {
            char *stored = va_arg(values, char *);
            see_range(stored, scanned_bytes(letter, strtoul(first, NULL, 10), stored), WRITE, site);
            converted -= *letter != 'n';
        }
        if (!at) return;
    }
}

static int print(FILE *file, const char *pattern, va_list values, Site site) {
    see_printed_texts(pattern, values, site);
    return cpu.run ? print_in_kernel(pattern, values) : vfprintf(file, pattern, values);
}

static int print_into(char *to, size_t room, const char *pattern, va_list values, Site site) {
    see_printed_texts(pattern, values, site);
    const int length = room == SIZE_MAX ? vsprintf(to, pattern, values) : vsnprintf(to, room, pattern, values);
    see_range(to, (size_t)length < room ? (size_t)length + 1 : length < 0 ? 0 : room, WRITE, site);
    return length;
}

// From the file or, without one, from the text.
static int scan(FILE *file, const char *text, const char *pattern, va_list values, Site site) {
    va_list again;
    va_copy(again, values);
    if (!file) see_text(text, SIZE_MAX, site);
    const int converted = file ? vfscanf(file, pattern, values) : vsscanf(text, pattern, values);
    see_scanned(pattern, again, converted, site);
    va_end(again);
    return converted;
}

#pragma GCC visibility push(default)

#define FORMATTED(Type, name, parameters, call) \
    Type __sim_##name parameters {              \
        va_list values;                         \
        va_start(values, pattern);              \
        const Type result = call;               \
        va_end(values);                         \
        return result;                          \
    }
#define COPIES(to, from, bytes) see_copy(to, from, bytes, CALLER)
#define TEXTS(a, b, most) see_texts(a, b, most, CALLER)
#define NUMBER(text) see_number(text, CALLER)
#define END(end) WRITES(end, (end) ? sizeof *(end) : 0)
#define UP_TO(text, found) SOME_TEXT(text, (found) ? (size_t)((found) - (text)) + 1 : SIZE_MAX)
#define GOT(to, result) WRITES(to, max(0, result))

// clang-format off
WATCHED(void *, memcpy, (void *to, const void *from, size_t n), (to, from, n), COPIES(to, from, n), charge_for_copying(n))
WATCHED(void *, memmove, (void *to, const void *from, size_t n), (to, from, n), COPIES(to, from, n), charge_for_copying(n))
WATCHED(void *, mempcpy, (void *to, const void *from, size_t n), (to, from, n), COPIES(to, from, n), charge_for_copying(n))
WATCHED(void *, memset, (void *to, int value, size_t n), (to, value, n), WRITES(to, n), charge_for_copying(n))
WATCHED(int, memcmp, (const void *a, const void *b, size_t n), (a, b, n), see_both(a, b, n, CALLER), charge_for_copying(n))
WATCHED(int, bcmp, (const void *a, const void *b, size_t n), (a, b, n), see_both(a, b, n, CALLER), charge_for_copying(n))
WATCHED(void *, memchr, (const void *in, int c, size_t n), (in, c, n), 0, READS(in, result ? (size_t)((char *)result - (char *)in) + 1 : n))
WATCHED(size_t, strlen, (const char *text), (text), TEXT(text), 0)
WATCHED(size_t, strnlen, (const char *text, size_t n), (text, n), SOME_TEXT(text, n), 0)
WATCHED(int, strcmp, (const char *a, const char *b), (a, b), TEXTS(a, b, SIZE_MAX), 0)
WATCHED(int, strncmp, (const char *a, const char *b, size_t n), (a, b, n), TEXTS(a, b, n), 0)
WATCHED(int, strcasecmp, (const char *a, const char *b), (a, b), TEXTS(a, b, SIZE_MAX), 0)
WATCHED(int, strncasecmp, (const char *a, const char *b, size_t n), (a, b, n), TEXTS(a, b, n), 0)
WATCHED(char *, strchr, (const char *text, int c), (text, c), 0, UP_TO(text, result))
WATCHED(char *, strrchr, (const char *text, int c), (text, c), TEXT(text), 0)
WATCHED(char *, strstr, (const char *text, const char *part), (text, part), TEXT(part), UP_TO(text, result))
WATCHED(char *, strpbrk, (const char *text, const char *set), (text, set), TEXT(set), UP_TO(text, result))
WATCHED(size_t, strspn, (const char *text, const char *set), (text, set), TEXT(set), READS(text, result + 1))
WATCHED(size_t, strcspn, (const char *text, const char *set), (text, set), TEXT(set), READS(text, result + 1))
WATCHED(char *, strtok, (char *text, const char *set), (text, set), TEXT(set), TEXT(result))
WATCHED(char *, strtok_r, (char *text, const char *set, char **rest), (text, set, rest), TEXT(set), TEXT(result))
WATCHED(char *, strdup, (const char *text), (text), TEXT(text), 0)
WATCHED(char *, strndup, (const char *text, size_t n), (text, n), SOME_TEXT(text, n), 0)
WATCHED(char *, strcpy, (char *to, const char *from), (to, from), WRITES(to, TEXT(from) + 1), 0)
WATCHED(char *, stpcpy, (char *to, const char *from), (to, from), WRITES(to, TEXT(from) + 1), 0)
WATCHED(char *, strncpy, (char *to, const char *from, size_t n), (to, from, n), WRITES(to, n), SOME_TEXT(from, n))
WATCHED(char *, strcat, (char *to, const char *from), (to, from), see_appending(to, from, SIZE_MAX, CALLER), 0)
WATCHED(char *, strncat, (char *to, const char *from, size_t n), (to, from, n), see_appending(to, from, n, CALLER), 0)
WATCHED(int, atoi, (const char *text), (text), NUMBER(text), 0)
WATCHED(long, atol, (const char *text), (text), NUMBER(text), 0)
WATCHED(long long, atoll, (const char *text), (text), NUMBER(text), 0)
WATCHED(double, atof, (const char *text), (text), NUMBER(text), 0)
WATCHED(long, strtol, (const char *text, char **end, int base), (text, end, base), NUMBER(text), END(end))
WATCHED(long long, strtoll, (const char *text, char **end, int base), (text, end, base), NUMBER(text), END(end))
WATCHED(unsigned long, strtoul, (const char *text, char **end, int base), (text, end, base), NUMBER(text), END(end))
WATCHED(unsigned long long, strtoull, (const char *text, char **end, int base), (text, end, base), NUMBER(text), END(end))
WATCHED(float, strtof, (const char *text, char **end), (text, end), NUMBER(text), END(end))
WATCHED(double, strtod, (const char *text, char **end), (text, end), NUMBER(text), END(end))
WATCHED(long double, strtold, (const char *text, char **end), (text, end), NUMBER(text), END(end))
WATCHED(int, puts, (const char *text), (text), TEXT(text), 0)
WATCHED(int, fputs, (const char *text, FILE *file), (text, file), TEXT(text), 0)
WATCHED(char *, fgets, (char *to, int n, FILE *file), (to, n, file), 0, WRITES(to, result ? strlen(to) + 1 : 0))
WATCHED(size_t, fwrite, (const void *from, size_t size, size_t n, FILE *file), (from, size, n, file), READS(from, size * n), 0)
WATCHED(size_t, fwrite_unlocked, (const void *from, size_t size, size_t n, FILE *file), (from, size, n, file), READS(from, size * n), 0)
WATCHED(size_t, fread, (void *to, size_t size, size_t n, FILE *file), (to, size, n, file), 0, WRITES(to, size * result))
WATCHED(size_t, fread_unlocked, (void *to, size_t size, size_t n, FILE *file), (to, size, n, file), 0, WRITES(to, size * result))
WATCHED(ssize_t, write, (int file, const void *from, size_t n), (file, from, n), READS(from, n), 0)
WATCHED(ssize_t, read, (int file, void *to, size_t n), (file, to, n), 0, GOT(to, result))
WATCHED(ssize_t, pwrite, (int file, const void *from, size_t n, off_t at), (file, from, n, at), READS(from, n), 0)
WATCHED(ssize_t, pwrite64, (int file, const void *from, size_t n, off_t at), (file, from, n, at), READS(from, n), 0)
WATCHED(ssize_t, pread, (int file, void *to, size_t n, off_t at), (file, to, n, at), 0, GOT(to, result))
WATCHED(ssize_t, pread64, (int file, void *to, size_t n, off_t at), (file, to, n, at), 0, GOT(to, result))
WATCHED(ssize_t, writev, (int file, const struct iovec *pieces, int n), (file, pieces, n), 0, see_pieces(pieces, result, READ, CALLER))
WATCHED(ssize_t, readv, (int file, const struct iovec *pieces, int n), (file, pieces, n), 0, see_pieces(pieces, result, WRITE, CALLER))
WATCHED(ssize_t, send, (int file, const void *from, size_t n, int flags), (file, from, n, flags), READS(from, n), 0)
WATCHED(ssize_t, recv, (int file, void *to, size_t n, int flags), (file, to, n, flags), 0, GOT(to, min(n, result)))
WATCHED(float, modff, (float x, float *whole), (x, whole), WRITES(whole, sizeof *whole), 0)
WATCHED(double, modf, (double x, double *whole), (x, whole), WRITES(whole, sizeof *whole), 0)
WATCHED(float, frexpf, (float x, int *power), (x, power), WRITES(power, sizeof *power), 0)
WATCHED(double, frexp, (double x, int *power), (x, power), WRITES(power, sizeof *power), 0)
WATCHED(float, remquof, (float x, float y, int *quotient), (x, y, quotient), WRITES(quotient, sizeof *quotient), 0)
WATCHED(double, remquo, (double x, double y, int *quotient), (x, y, quotient), WRITES(quotient, sizeof *quotient), 0)
FORMATTED(int, printf, (const char *pattern, ...), print(stdout, pattern, values, CALLER))
FORMATTED(int, fprintf, (FILE *file, const char *pattern, ...), print(file, pattern, values, CALLER))
FORMATTED(int, sprintf, (char *to, const char *pattern, ...), print_into(to, SIZE_MAX, pattern, values, CALLER))
FORMATTED(int, snprintf, (char *to, size_t n, const char *pattern, ...), print_into(to, n, pattern, values, CALLER))
FORMATTED(int, scanf, (const char *pattern, ...), scan(stdin, "", pattern, values, CALLER))
FORMATTED(int, fscanf, (FILE *file, const char *pattern, ...), scan(file, "", pattern, values, CALLER))
FORMATTED(int, sscanf, (const char *text, const char *pattern, ...), scan(NULL, text, pattern, values, CALLER))
REPLACED(int, vprintf)(const char *pattern, va_list values) { return print(stdout, pattern, values, CALLER); }
REPLACED(int, vfprintf)(FILE *file, const char *pattern, va_list values) { return print(file, pattern, values, CALLER); }
REPLACED(int, vsprintf)(char *to, const char *pattern, va_list values) { return print_into(to, SIZE_MAX, pattern, values, CALLER); }
REPLACED(int, vsnprintf)(char *to, size_t n, const char *pattern, va_list values) { return print_into(to, n, pattern, values, CALLER); }
REPLACED(int, vfscanf)(FILE *file, const char *pattern, va_list values) { return scan(file, "", pattern, values, CALLER); }
REPLACED(int, vsscanf)(const char *text, const char *pattern, va_list values) { return scan(NULL, text, pattern, values, CALLER); }
// clang-format on

REPLACED(void, bcopy)(const void *from, void *to, size_t bytes) {
    COPIES(to, from, bytes);
    memmove(to, from, bytes);
    charge_for_copying(bytes);
}

REPLACED(void, bzero)(void *to, size_t bytes) {
    WRITES(to, bytes);
    memset(to, 0, bytes);
    charge_for_copying(bytes);
}

REPLACED(void, explicit_bzero)(void *to, size_t bytes) SAME_AS(__sim_bzero);

// time.c defines these three.
WATCHED(int, clock_gettime, (clockid_t clock, struct timespec *now), (clock, now), WRITES(now, sizeof *now), 0)
WATCHED(int, gettimeofday, (struct timeval * now, void *zone), (now, zone), WRITES(now, sizeof *now), 0)
WATCHED(time_t, time, (time_t * now), (now), now ? WRITES(now, sizeof *now) : (void)0, 0)

REPLACED(void, sincosf)(float x, float *sine, float *cosine) {
    WRITES(sine, sizeof *sine);
    WRITES(cosine, sizeof *cosine);
    sincosf(x, sine, cosine);
}

REPLACED(void, sincos)(double x, double *sine, double *cosine) {
    WRITES(sine, sizeof *sine);
    WRITES(cosine, sizeof *cosine);
    sincos(x, sine, cosine);
}

REPLACED(long, sysconf)(int name) {
    return name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF ? HOST_CORES : sysconf(name);
}

REPLACED(int, sched_getaffinity)(pid_t process, size_t bytes, cpu_set_t *cores) {
    (void)process;
    CPU_ZERO_S(bytes, cores);
    for (int core = 0; core < HOST_CORES; core++) CPU_SET_S(core, bytes, cores);
    return 0;
}

REPLACED(void, qsort)(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    WRITES(items, count * size);
    qsort(items, count, size, compare);
}

// A memcpy that takes no time, for code that is not the subject of a measurement.
void *__sim_untimed_copy(void *to, const void *from, size_t bytes) {
    READS(from, bytes);
    WRITES(to, bytes);
    return memcpy(to, from, bytes);
}

void *__asan_memcpy(void *to, const void *from, size_t bytes) __attribute__((alias("__sim_memcpy")));
void *__asan_memmove(void *to, const void *from, size_t bytes) __attribute__((alias("__sim_memmove")));
void *__asan_memset(void *to, int value, size_t bytes) __attribute__((alias("__sim_memset")));
void *__tsan_memcpy(void *to, const void *from, size_t bytes) __attribute__((alias("__sim_memcpy")));
void *__tsan_memmove(void *to, const void *from, size_t bytes) __attribute__((alias("__sim_memmove")));
void *__tsan_memset(void *to, int value, size_t bytes) __attribute__((alias("__sim_memset")));

// As on a GPU, a failed assert ends its kernel and spoils the device, but the program goes on.
REPLACED(void, __assert_fail)(const char *condition, const char *file, unsigned line, const char *function) {
    extern void __assert_fail(const char *, const char *, unsigned, const char *);
    if (!cpu.run) __assert_fail(condition, file, line, function);
    require_block_order();
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
            cpu.running->party.name, cpu.block.x, cpu.block.y, cpu.block.z, cpu.thread.x, cpu.thread.y, cpu.thread.z,
            condition);
    abandon_kernel(cudaErrorAssert);
}

void __trap(void) {
    require_block_order();
    abandon_kernel(cudaErrorLaunchFailure);
}

// --use_fast_math turns powf into __powf, in device code only.
float __sim_fast_powf(float base, float power) { return cpu.run ? __sim_powf(base, power) : powf(base, power); }

// It works through a logarithm, so a negative base gives NaN. A GPU's NaN has no sign.
float __sim_powf(float base, float power) {
    const float result = exp2f(power * log2f(base));
    return isnan(result) ? NAN : result;
}

#pragma GCC visibility pop
