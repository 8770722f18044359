// The helpers and the `main` of a fixture whose scenarios need no common set-up. Its first argument chooses one.
#ifndef SCENARIO_H
#define SCENARIO_H

#include "check.h"
#include "scenario_table.h"

static char **arguments;

#define EXPECT(condition)                                                   \
    do {                                                                    \
        if (!(condition)) {                                                 \
            printf("%s:%d: expected %s\n", __FILE__, __LINE__, #condition); \
            exit(2);                                                        \
        }                                                                   \
    } while (0)

template <class T = int>
static T *on_device(size_t count) {
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    CHECK(cudaMemset(memory, 0, count * sizeof(T)));
    CHECK(cudaDeviceSynchronize());
    return memory;
}

template <class T = int>
static T *pinned(size_t count) {
    T *memory;
    CHECK(cudaMallocHost(&memory, count * sizeof(T)));
    memset((void *)memory, 0, count * sizeof(T));
    return memory;
}

static inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static inline void finish(void) {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

static inline __device__ void hold(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) continue;
}

int main(int, char **argv) {
    arguments = argv + 2;
    scenario_named(argv[1])();
    puts("reached the end");
    return 0;
}

#endif
