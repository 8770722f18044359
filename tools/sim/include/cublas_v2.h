// A little of cuBLAS, in both precisions, as ordinary kernels in the handle's stream: axpy, scal, copy, dot, nrm2,
// asum, gemv and gemm.
#pragma once
#define CUBLAS_API_H_
#define CUBLAS_V2_H_
#define CUBLAS_VERSION 120400

#include "cuda_runtime.h"

extern const int __sim_library_header;  // translate/errors.c looks for this

// simcc reads a C++ file again, as CUDA, when it sees this name. In a C file each use is refused.
#if defined(__cplusplus) && !defined(__CUDACC__)
extern const int __sim_needs_kernels;
#elif defined(__cplusplus)

// clang-format off
#define SIM_BLAS_STATUSES SIM_BLAS_STATUS(SUCCESS, 0) SIM_BLAS_STATUS(NOT_INITIALIZED, 1) SIM_BLAS_STATUS(ALLOC_FAILED, 3) \
    SIM_BLAS_STATUS(INVALID_VALUE, 7) SIM_BLAS_STATUS(ARCH_MISMATCH, 8) SIM_BLAS_STATUS(MAPPING_ERROR, 11)                  \
    SIM_BLAS_STATUS(EXECUTION_FAILED, 13) SIM_BLAS_STATUS(INTERNAL_ERROR, 14) SIM_BLAS_STATUS(NOT_SUPPORTED, 15)            \
    SIM_BLAS_STATUS(LICENSE_ERROR, 16)
#define SIM_BLAS_STATUS(name, number) CUBLAS_STATUS_##name = number,
enum cublasStatus_t { SIM_BLAS_STATUSES };
#undef SIM_BLAS_STATUS
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
typedef struct cublasContext { cudaStream_t stream; cublasPointerMode_t mode; double *results; int gpu; unsigned char turn; } *cublasHandle_t;
// clang-format on

namespace sim_blas {

// A value from the host is read at the call, and one on the device when the kernel runs.
template <class T>
struct Scalar {
    const T *on_device;
    T value;
    SIM_INLINE Scalar(cublasHandle_t handle, const T *where)
        : on_device(handle->mode ? where : 0), value(handle->mode ? 0 : *where) {}
    SIM_INLINE operator T() const { return on_device ? *on_device : value; }
};

// With a negative step, a vector is walked from its far end.
template <class T>
struct Strided {
    T *first;
    long step, other_step;
    SIM_INLINE T &operator()(long i, long j = 0) const { return first[i * step + j * other_step]; }
};
template <class T>
SIM_INLINE Strided<T> vector(T *base, int count, int step) {
    return {step < 0 ? base + (1L - count) * step : base, step, 0};
}
template <class T>
SIM_INLINE Strided<T> matrix(T *base, cublasOperation_t turned, int lead) {
    return {base, turned ? lead : 1, turned ? 1 : lead};
}

template <class T>
__global__ void cublas_axpy(int count, Scalar<T> alpha, Strided<const T> x, Strided<T> y) {
    const long i = blockIdx.x * 256L + threadIdx.x;
    if (i < count) y(i) += alpha * x(i);
}

template <class T>
__global__ void cublas_scal(int count, Scalar<T> alpha, Strided<T> x) {
    const long i = blockIdx.x * 256L + threadIdx.x;
    if (i < count) x(i) *= alpha;
}

template <class T>
__global__ void cublas_copy(int count, Strided<const T> x, Strided<T> y) {
    const long i = blockIdx.x * 256L + threadIdx.x;
    if (i < count) y(i) = x(i);
}

// Only thread 0 gets the whole sum.
__device__ inline double sum_over_block(double sum) {
    __shared__ double sums[32];
    for (int by = 16; by; by /= 2) sum += __shfl_down_sync(~0u, sum, by);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    for (unsigned warp = 1; threadIdx.x == 0 && warp < blockDim.x / 32; warp++) sum += sums[warp];
    return sum;
}

template <class T>
__global__ void cublas_dot(int count, Strided<const T> x, Strided<const T> y, T *result) {
    double sum = 0;
    for (long i = threadIdx.x; i < count; i += blockDim.x) sum += (double)x(i) * y(i);
    sum = sum_over_block(sum);
    if (threadIdx.x == 0) *result = sum;
}

template <class T>
__global__ void cublas_asum(int count, Strided<const T> x, T *result) {
    double sum = 0;
    for (long i = threadIdx.x; i < count; i += blockDim.x) sum += fabs((double)x(i));
    sum = sum_over_block(sum);
    if (threadIdx.x == 0) *result = sum;
}

// The square of a very large or very small double does not fit in one, so such a vector is scaled by a power of two.
__device__ inline double scale_for_squares(int count, Strided<const double> x) {
    double largest = 0;
    for (long i = threadIdx.x; i < count; i += blockDim.x) largest = fmax(largest, fabs(x(i)));
    if (__syncthreads_or(largest > 0x1p400)) return 0x1p-600;
    return __syncthreads_or(largest > 0x1p-400) ? 1 : 0x1p600;
}
__device__ inline double scale_for_squares(int, Strided<const float>) { return 1; }

template <class T>
__global__ void cublas_nrm2(int count, Strided<const T> x, T *result) {
    const double scale = scale_for_squares(count, x);
    double sum = 0;
    for (long i = threadIdx.x; i < count; i += blockDim.x) sum += (scale * x(i)) * (scale * x(i));
    sum = sum_over_block(sum);
    if (threadIdx.x == 0) *result = sqrt(sum) / scale;
}

template <class T>
__global__ void cublas_gemm(int m, int n, int k, Scalar<T> alpha, Strided<const T> a, Strided<const T> b,
                            Scalar<T> beta, Strided<T> c) {
    const long index = blockIdx.x * 256L + threadIdx.x, row = index % m, column = index / m;
    if (column >= n) return;
    T sum = 0;
    for (int i = 0; i < k; i++) sum += a(row, i) * b(i, column);
    c(row, column) = alpha * sum + (beta == 0 ? 0 : beta * c(row, column));
}

// The library's own business, which is not the program's use of the result.
template <class T>
SIM_UNWATCHED T own_read(const T *where) {
    return *where;
}

// The library was compiled without --default-stream per-thread, whatever the program was.
SIM_INLINE cudaStream_t stream_of(cublasHandle_t handle) {
    if (handle->gpu != __sim_current_gpu())
        __sim_refuse("cuBLAS with a handle that was created while another GPU was current. Create one for each GPU");
    return handle->stream ? handle->stream : cudaStreamLegacy;
}

SIM_INLINE cublasStatus_t status_of(cudaError_t error) {
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

// A kernel leaves a result for the host in pinned memory. One place for all would tie the streams together.
template <class T>
SIM_INLINE T *place_for_result(cublasHandle_t handle, T *result) {
    return handle->mode == CUBLAS_POINTER_MODE_DEVICE ? result : (T *)&handle->results[handle->turn++];
}

// In host mode the call waits, whatever kind of memory `result` is.
template <class T>
SIM_INLINE cublasStatus_t deliver(cublasHandle_t handle, const T *place, T *result) {
    if (handle->mode == CUBLAS_POINTER_MODE_DEVICE) return CUBLAS_STATUS_SUCCESS;
    const cudaError_t error = cudaStreamSynchronize(stream_of(handle));
    *result = own_read(place);
    return status_of(error);
}

}  // namespace sim_blas

// clang-format off
#define SIM_BLAS_CHECK(is_wrong) if (!handle || (is_wrong)) return handle ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_NOT_INITIALIZED
#define SIM_BLAS_LAUNCH(kernel, count, ...) \
    if ((count) > 0) sim_blas::kernel<<<((count) + 255) / 256, 256, 0, sim_blas::stream_of(handle)>>>(__VA_ARGS__); \
    return CUBLAS_STATUS_SUCCESS
#define SIM_BLAS_REDUCE(kernel, ...)                                                \
    T *const place = sim_blas::place_for_result(handle, result);                      \
    sim_blas::kernel<<<1, 1024, 0, sim_blas::stream_of(handle)>>>(__VA_ARGS__, place);  \
    return sim_blas::deliver(handle, place, result)

// Templates, so that only those which a program uses are compiled.
#define SIM_BLAS(S, Real)                                                                                               \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##axpy(cublasHandle_t handle, int n, const Real *alpha, const Real *x, int x_step, Real *y, int y_step) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_LAUNCH(cublas_axpy<T>, n, n, {handle, alpha}, sim_blas::vector(x, n, x_step), sim_blas::vector(y, n, y_step)); \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##scal(cublasHandle_t handle, int n, const Real *alpha, Real *x, int step) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_LAUNCH(cublas_scal<T>, step > 0 ? n : 0, n, {handle, alpha}, sim_blas::vector(x, n, step));              \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##copy(cublasHandle_t handle, int n, const Real *x, int x_step, Real *y, int y_step) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_LAUNCH(cublas_copy<T>, n, n, sim_blas::vector(x, n, x_step), sim_blas::vector(y, n, y_step));              \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##dot(cublasHandle_t handle, int n, const Real *x, int x_step, const Real *y, int y_step, Real *result) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_REDUCE(cublas_dot<T>, n, sim_blas::vector(x, n, x_step), sim_blas::vector(y, n, y_step));                  \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##nrm2(cublasHandle_t handle, int n, const Real *x, int step, Real *result) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_REDUCE(cublas_nrm2<T>, step > 0 ? n : 0, sim_blas::vector(x, n, step));                                  \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##asum(cublasHandle_t handle, int n, const Real *x, int step, Real *result) { \
        SIM_BLAS_CHECK(false);                                                                                          \
        SIM_BLAS_REDUCE(cublas_asum<T>, step > 0 ? n : 0, sim_blas::vector(x, n, step));                                  \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##gemm(cublasHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b, int m, int n, int k, \
            const Real *alpha, const Real *a, int lda, const Real *b, int ldb, const Real *beta, Real *c, int ldc) {    \
        SIM_BLAS_CHECK(m < 0 || n < 0 || k < 0 || lda < max(1, turn_a ? k : m) || ldb < max(1, turn_b ? n : k) || ldc < max(1, m)); \
        SIM_BLAS_LAUNCH(cublas_gemm<T>, (long)m * n, m, n, k, {handle, alpha}, sim_blas::matrix(a, turn_a, lda), sim_blas::matrix(b, turn_b, ldb), {handle, beta}, sim_blas::matrix(c, CUBLAS_OP_N, ldc)); \
    }                                                                                                                   \
    template <class T = Real> SIM_INLINE cublasStatus_t cublas##S##gemv(cublasHandle_t handle, cublasOperation_t turn, int m, int n, \
            const Real *alpha, const Real *a, int lda, const Real *x, int x_step, const Real *beta, Real *y, int y_step) { \
        const int rows = turn ? n : m, columns = turn ? m : n;                                                          \
        SIM_BLAS_CHECK(m < 0 || n < 0 || lda < max(1, m) || !x_step || !y_step);                                        \
        SIM_BLAS_LAUNCH(cublas_gemm<T>, columns ? rows : 0, rows, 1, columns, {handle, alpha}, sim_blas::matrix(a, turn, lda), sim_blas::vector(x, columns, x_step), {handle, beta}, sim_blas::vector(y, rows, y_step)); \
    }
SIM_BLAS(S, float)
SIM_BLAS(D, double)

SIM_INLINE cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = (cublasHandle_t)calloc(1, sizeof **handle);
    (*handle)->gpu = __sim_current_gpu();
    return cudaMallocHost(&(*handle)->results, 256 * sizeof(double)) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}
SIM_INLINE cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    SIM_BLAS_CHECK(false);
    const cudaError_t error = cudaDeviceSynchronize();  // as its documentation says
    cudaFreeHost(handle->results);
    free(handle);
    return sim_blas::status_of(error);
}
SIM_INLINE cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    SIM_BLAS_CHECK(false);
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}
SIM_INLINE cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *stream) {
    SIM_BLAS_CHECK(false);
    *stream = handle->stream;
    return CUBLAS_STATUS_SUCCESS;
}
SIM_INLINE cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
    SIM_BLAS_CHECK(false);
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}
SIM_INLINE cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode) {
    SIM_BLAS_CHECK(false);
    *mode = handle->mode;
    return CUBLAS_STATUS_SUCCESS;
}
// A mode can only allow less exact arithmetic.
SIM_INLINE cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) {
    SIM_BLAS_CHECK(false);
    return CUBLAS_STATUS_SUCCESS;
}

// Columns that follow each other with no gap are copied as one.
#define SIM_BLAS_COPY(call, ...)                                                                                   \
    if (rows < 0 || columns < 0 || size <= 0 || from_lead <= 0 || to_lead <= 0) return CUBLAS_STATUS_INVALID_VALUE; \
    const size_t joined = from_lead == rows && to_lead == rows ? max(columns, 1) : 1, each = size * joined;        \
    return call(to, each * to_lead, from, each * from_lead, each * rows, columns / joined, __VA_ARGS__)            \
        ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM  // this copy uses the legacy stream, so it must lie outside the file's own code
static __attribute__((unused, noinline, section("sim_library")))
#else
SIM_INLINE
#endif
cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void *from, int from_lead, void *to, int to_lead) {
    SIM_BLAS_COPY(cudaMemcpy2D, cudaMemcpyDefault);
}
SIM_INLINE cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void *from, int from_lead, void *to, int to_lead, cudaStream_t stream) {
    SIM_BLAS_COPY(cudaMemcpy2DAsync, cudaMemcpyDefault, stream ? stream : cudaStreamLegacy);
}
SIM_INLINE cublasStatus_t cublasSetVector(int n, int size, const void *from, int from_step, void *to, int to_step) {
    return cublasSetMatrix(1, n, size, from, from_step, to, to_step);
}
SIM_INLINE cublasStatus_t cublasSetVectorAsync(int n, int size, const void *from, int from_step, void *to, int to_step, cudaStream_t stream) {
    return cublasSetMatrixAsync(1, n, size, from, from_step, to, to_step, stream);
}
#define cublasGetMatrix cublasSetMatrix
#define cublasGetVector cublasSetVector
#define cublasGetMatrixAsync cublasSetMatrixAsync
#define cublasGetVectorAsync cublasSetVectorAsync

inline const char *cublasGetStatusString(cublasStatus_t status) { return status ? "the cuBLAS call failed" : "the operation completed successfully"; }
inline const char *cublasGetStatusName(cublasStatus_t status) {
    switch (status) {
#define SIM_BLAS_STATUS(name, number) case CUBLAS_STATUS_##name: return "CUBLAS_STATUS_" #name;
        SIM_BLAS_STATUSES
#undef SIM_BLAS_STATUS
    }
    return "an unknown status";
}
// clang-format on
#endif
