// Calls of the C and C++ libraries on pinned memory. A download lands on the last byte that each touches, or on the
// next.
#include <stdarg.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <complex>
#include <sstream>
#include <string>
#include <string_view>

#include "scenario.h"

static const char input[] = "125 7.5 word";
static std::istringstream in(input);
static std::ostringstream out;
static std::string text;
static volatile long kept;

static FILE *file(void) { return fmemopen((void *)input, sizeof input, "r"); }

static int pipe_with_input(void) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], input, sizeof input) > 0);
    return ends[0];
}

static void print_into(char *to, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    vsnprintf(to, 9, pattern, values);
    va_end(values);
}

// At first `p` holds the input too, and so has 13 bytes.
#define CALL(bytes, call)                     \
    {                                         \
        bytes, [](char *p) { (void)!(call); } \
    }

// clang-format off
static const struct {
    int bytes;
    void (*run)(char *p);
} calls[] = {
    CALL(4, in >> *(float *)p),
    CALL(8, in >> *(double *)p),
    CALL(2, in >> *(short *)p),
    CALL(4, in >> *(int *)p),
    CALL(4, in >> *(unsigned *)p),
    CALL(8, in >> *(long long *)p),
    CALL(1, in >> *p),
    CALL(1, in >> *(unsigned char *)p),
    CALL(8, in >> *(std::complex<float> *)p),
    CALL(1, in.get(*p)),
    CALL(5, in.get(p, 5)),
    CALL(13, in.getline(p, 40)),
    CALL(4, in.getline(p, 40, ' ')),
    CALL(12, in.read(p, 40)),
    CALL(6, in.readsome(p, 6)),
    CALL(12, in.rdbuf()->sgetn(p, 40)),
    CALL(7, out.rdbuf()->sputn(p, 7)),
    CALL(7, out.write(p, 7)),
    CALL(13, out << p),
    CALL(7, out << std::string_view(p, 7)),
    CALL(13, out << std::string(p)),
    CALL(7, out << std::string(p, 7)),
    CALL(7, out << std::string(p, p + 7)),
    CALL(13, out << (text = p)),
    CALL(13, out << (text += p)),
    CALL(7, out << text.append(p, 7)),
    CALL(7, out << text.assign(p, 7)),
    CALL(3, std::string("abc").copy(p, 7)),
    CALL(7, kept = std::hash<std::string_view>()({p, 7})),
    CALL(8, sscanf(input, "%*d %lf", (double *)p)),
    CALL(2, sscanf(input, "%hd", (short *)p)),
    CALL(4, sscanf(input, "%[0-9]", p)),
    CALL(4, fscanf(file(), "%ld %f", (long *)(p + 64), (float *)p)),
    CALL(3, kept = strtoll(p, NULL, 10)),
    CALL(7, kept = strtod(p + 4, NULL)),
    CALL(4, kept = strspn(p, "125")),
    CALL(15, strncat(p, "abc", 2)),
    CALL(6, readv(pipe_with_input(), std::initializer_list<iovec>{{p, 2}, {p + 2, 4}}.begin(), 2)),
    CALL(16, clock_gettime(CLOCK_MONOTONIC, (timespec *)p)),
    CALL(16, gettimeofday((timeval *)p, NULL)),
    CALL(8, time((time_t *)p)),
    {5, [](char *p) { explicit_bzero(p, 5); }},
    {3, [](char *p) { print_into(p, "%d", 42); }},
};
// clang-format on

SCENARIO(count) { printf("%zu\n", sizeof calls / sizeof *calls); }

SCENARIO(touch) {
    const auto call = calls[atoi(arguments[0])];
    char *host = strcpy(pinned<char>(128), input), *device = on_device<char>(1);
    char *landing = host + call.bytes - !strcmp(arguments[1], "last");
    CHECK(cudaMemcpy(device, landing, 1, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(landing, device, 1, cudaMemcpyDeviceToHost, new_stream()));
    call.run(host);
    finish();
}
