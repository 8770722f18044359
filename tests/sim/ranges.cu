// Elementwise kernels, and kernels that only look so. With -DORDINARY none is elementwise, and all must be as before.
#include "scenario.h"
#include "seeded.h"

#ifdef ORDINARY
#define BEGIN (void)0;
#else
#define BEGIN
#endif

#define OWN_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

typedef float real;
enum { ELEMENTS = 6000, KINDS = 16, TRIALS = 6 * KINDS };
__device__ float table[ELEMENTS];
__device__ int counter;

// ---- Elementwise

template <class T>
__global__ void fast_add(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n) out[i] += in[i] + in[i + 2];
}

template <class T>
__global__ void fast_leave_first(const T *__restrict__ in, T *__restrict__ out, int n) {
    BEGIN const size_t i = OWN_INDEX;
    if (i < 5 || i >= (size_t)n) return;
    real sum = 0.5f * in[i - 1];
    for (int k = 0; k < n % 2 * 2; ++k) sum += sqrtf((real)in[i + 3]) * k;
    out[i] = (int)sum >> n % 2;
}

template <class T>
__global__ void fast_with_gaps(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n && i % 50 != 7) {
        int j = i + i / 64;
        out[j] = in[i] * table[i];
    }
}

template <class T>
__global__ void fast_every_other(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (2 * i < n) out[2 * i] = in[i];
}

// Each thread reads what the one before it wrote.
template <class T>
__global__ void fast_chain(const T *, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n) out[i + 1] = out[i] + 1;
}

// In some launches `in` is `out`.
template <class T>
__global__ void fast_repeat(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n) {
        for (int k = 0; k < n % 4; k++) {
            out[i] = in[i] + k;
            out[i] += in[i] + out[i + 1] / 4;
        }
    }
}

template <class T>
__global__ void fast_weighted(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i >= n) return;
    for (int k = 0; k < 3; k++) out[i] += in[k + 56] * *in + out[70] / 64;
}

// In some launches the stride is so short that a thread has more passes than a range has room for.
template <class T>
__global__ void fast_stride(const T *in, T *out, int n) {
    BEGIN const int threads = 3 + n % 3 * 200;
    if (OWN_INDEX >= (unsigned)threads) return;
    for (int i = OWN_INDEX; i < n; i += threads) {
        int before = i - (i > 2000);
        out[i] += in[before] + i % 5;
    }
}

// ---- Not so

template <class T>
__global__ void slow_stride_and_sum(const T *in, T *out, int n) {
    BEGIN T sum = 0;
    for (int i = OWN_INDEX; i < n; i += 1000) {
        sum += in[i];
        out[i] = sum;
    }
}

template <class T>
__global__ void slow_branch_on_data(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n)
        if (in[i] > 3) out[i] = 1;
}

template <class T>
__global__ void slow_index_changes(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i >= n) return;
    out[i] = in[i];
    i += i % 2;
    out[i] = 2;
}

template <class T>
__global__ void slow_index_from_data(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n) out[i + (int)in[i]] = 1;
}

template <class T>
__global__ void slow_own_loop(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n)
        for (int k = 0; k < i % 4; k++) out[i] += in[i];
}

template <class T>
__global__ void slow_otherwise(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n / 2)
        out[i] = in[i];
    else
        counter = i;
}

template <class T>
__global__ void slow_work_after(const T *in, T *out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n / 2) out[i] = in[i];
    counter = i;
}

template <class T>
struct Reversed {
    T *last;
    __device__ T &operator[](int i) const { return last[-i]; }
};

template <class T>
__global__ void slow_own_subscript(const T *in, Reversed<T> out, int n) {
    BEGIN int i = OWN_INDEX;
    if (i < n) out[i] = in[i];
}

// The reader of uses then says whether the kernel wrote this byte, and whether it touched it.
static void probe(void *buffer, long byte, char *result) {
    if (byte < 0) return;
    CHECK(cudaMemcpyAsync(result, (char *)buffer + byte, 1, cudaMemcpyDeviceToHost));
    CHECK(cudaMemsetAsync((char *)buffer + byte, 0, 1));
}

template <class T>
static void try_one(int trial) {
    void (*const kernels[KINDS])(const T *, T *, int) = {fast_add,
                                                         fast_leave_first,
                                                         fast_with_gaps,
                                                         fast_every_other,
                                                         fast_chain,
                                                         fast_repeat,
                                                         fast_weighted,
                                                         fast_stride,
                                                         slow_stride_and_sum,
                                                         slow_branch_on_data,
                                                         slow_index_changes,
                                                         slow_index_from_data,
                                                         slow_own_loop,
                                                         slow_otherwise,
                                                         slow_work_after,
                                                         NULL};
    const int n = 100 + below(5000), threads = 1 + below(300), shift = below(9);
    T *values = pinned<T>(ELEMENTS), *in = on_device<T>(ELEMENTS), *out = on_device<T>(ELEMENTS);
    const bool is_in_place = trial >= TRIALS / 2 && kernels[trial % KINDS] == fast_repeat<T>;
    char *results = pinned<char>(100);
    cudaEvent_t start, end;
    for (int i = 0; i < ELEMENTS; i++) values[i] = (T)below(8);
    CHECK(cudaMemcpy(in, values, ELEMENTS * sizeof(T), cudaMemcpyDefault));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    CHECK(cudaEventRecord(start));
    if (kernels[trial % KINDS])
        kernels[trial % KINDS]<<<n / threads + 1, threads>>>(is_in_place ? out + shift : in + shift, out + shift, n);
    else
        slow_own_subscript<<<n / threads + 1, threads>>>(in + shift, Reversed<T>{out + n}, n);
    CHECK(cudaEventRecord(end));
    CHECK(cudaMemcpy(values, out, ELEMENTS * sizeof(T), cudaMemcpyDefault));
    double sum = 0;
    for (int i = 0; i < ELEMENTS; i++) sum += (double)values[i] * (i + 1);
    float ms;
    CHECK(cudaEventElapsedTime(&ms, start, end));
    printf("trial %d: %.1f in %.6f ms\n", trial, sum, ms);
    const int elements[] = {0, 5, 57, n - 1, n, n + 2, below(n), below(n)};
    for (int element : elements) {
        for (int byte = -1; byte <= 0; byte++) {
            probe(in, (shift + element) * (long)sizeof(T) + byte, results++);
            probe(out, (shift + element) * (long)sizeof(T) + byte, results++);
        }
    }
    finish();
}

SCENARIO(random_launches) {
    float *ones = pinned<float>(ELEMENTS);
    for (int i = 0; i < ELEMENTS; i++) ones[i] = 1;
    CHECK(cudaMemcpyToSymbol(table, ones, sizeof table));
    for (int trial = 0; trial < TRIALS; trial++) {
        if (trial / KINDS % 3 == 0) try_one<float>(trial);
        if (trial / KINDS % 3 == 1) try_one<unsigned char>(trial);
        if (trial / KINDS % 3 == 2) try_one<double>(trial);
    }
}

SCENARIO(overrun) {
    fast_add<<<8, 256>>>(on_device<float>(2000), on_device<float>(1500), 1501);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

// Element 1500 of the input is never written. The argument is the first element of the result that is fetched.
SCENARIO(one_unwritten) {
    float *in, *out = on_device<float>(2000), fetched[2];
    CHECK(cudaMalloc(&in, 2002 * sizeof *in));
    CHECK(cudaMemset(in, 0, 1500 * sizeof *in));
    CHECK(cudaMemset(in + 1501, 0, 501 * sizeof *in));
    fast_add<<<8, 256>>>(in, out, 2000);
    CHECK(cudaMemcpy(fetched, out + atoi(arguments[0]), sizeof fetched, cudaMemcpyDefault));
}

// GCC makes one call of sincosf of these, whose writes to the stack are watched and so are granted permits.
__global__ void fast_circle(float *out) {
    BEGIN int i = OWN_INDEX;
    const float angle = (float)i;
    out[i] = sinf(angle) + cosf(angle);
}

// There are more pages than permits, so some page shares its permit's place with the stack.
SCENARIO(every_place_for_a_permit) {
    const int pages = 40000;
    float *out;
    CHECK(cudaMalloc(&out, pages * 4096L));
    for (int page = 0; page < pages; page++) fast_circle<<<2, 8>>>(out + page * 1024L);
    finish();
}

__global__ void fast_convert(const float *in, int *out) {
    BEGIN int i = OWN_INDEX;
    out[i] = in[i];  // line: conversion
}

SCENARIO(too_large_for_int) {
    float *in = pinned<float>(512);
    in[300] = 3e9f;
    fast_convert<<<2, 256>>>(in, on_device(512));
    finish();
}
