// The C++ that CUDA's syntax forces: dim3, launches, and the overloads that spare a cast.
#pragma once

#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifndef __CUDACC__  // in a .cpp or .c file these mean nothing
#define __global__
#define __device__
#define __constant__
#define __host__
#endif

#ifdef __cplusplus

#include <string.h>

// GCC would turn the C++ library's short copies into moves that no hook sees. These headers' own copies, which only
// change a value's type, put the name in brackets.
#ifndef __clang__
#define __builtin_memcpy(...) ::memcpy(__VA_ARGS__)
#define __builtin_memmove(...) ::memmove(__VA_ARGS__)
#define __builtin_memset(...) ::memset(__VA_ARGS__)
#endif

// Inlined, so that a report finds the caller's line.
#define SIM_INLINE inline __attribute__((always_inline))

#include "sim_vectors.h"

#ifdef __CUDACC__
// nvcc gives every program these too.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include <initializer_list>

#include "sim_device.h"
#include "sim_threads.h"
#include "sim_warps.h"

// Calls a kernel with an array of pointers to its arguments. Braces are evaluated from left to right.
template <class Signature>
struct SimCall;
template <class... Parameters>
struct SimCall<void(Parameters...)> {
    SimCall(const void *function, Parameters &...values) { ((void (*)(Parameters...))function)(values...); }
    static void call(const void *function, void **arguments) { SimCall{function, *(Parameters *)*arguments++...}; }
};

constexpr int __sim_first(int most_threads, int = 0, int = 0) { return most_threads; }

struct SimDynamicShared {
    template <class T>
    operator T *() const {
        return static_cast<T *>(__sim_dynamic_shared());
    }
};
#endif

SIM_INLINE cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
SIM_INLINE cudaExtent make_cudaExtent(size_t x, size_t y, size_t z) { return {x, y, z}; }
SIM_INLINE cudaPitchedPtr make_cudaPitchedPtr(void *base, size_t pitch, size_t x, size_t y) {
    return {base, pitch, x, y};
}

#define SIM_TYPED(name, parameters, ...)     \
    template <class T>                       \
    SIM_INLINE cudaError_t name parameters { \
        return name(__VA_ARGS__);            \
    }
// clang-format off
SIM_TYPED(cudaMalloc, (T **pointer, size_t bytes), (void **)pointer, bytes)
SIM_TYPED(cudaMallocPitch, (T **pointer, size_t *pitch, size_t x, size_t y), (void **)pointer, pitch, x, y)
SIM_TYPED(cudaMallocHost, (T **pointer, size_t bytes, unsigned = 0), (void **)pointer, bytes)
SIM_TYPED(cudaHostAlloc, (T **pointer, size_t bytes, unsigned flags), (void **)pointer, bytes, flags)
SIM_TYPED(cudaMallocAsync, (T **pointer, size_t bytes, cudaStream_t stream), (void **)pointer, bytes, stream)
SIM_TYPED(cudaMallocManaged, (T **pointer, size_t bytes, unsigned flags = 1), (void **)pointer, bytes, flags)
SIM_TYPED(cudaMallocFromPoolAsync, (T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
          (void **)pointer, bytes, pool, stream)
SIM_TYPED(cudaLaunchKernel, (T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0,
          cudaStream_t stream = 0), (const void *)kernel, grid, block, arguments, shared_bytes, stream)
SIM_TYPED(cudaFuncSetAttribute, (T *kernel, cudaFuncAttribute which, int value), (const void *)kernel, which, value)
SIM_TYPED(cudaFuncSetCacheConfig, (T *kernel, cudaFuncCache wish), (const void *)kernel, wish)
SIM_TYPED(cudaHostGetDevicePointer, (T **pointer, void *host, unsigned flags), (void **)pointer, host, flags)
SIM_TYPED(cudaGetSymbolAddress, (void **pointer, const T &symbol), pointer, (const void *)&symbol)
SIM_TYPED(cudaMemcpyToSymbol, (const T &symbol, const void *from, size_t bytes, size_t offset = 0,
          cudaMemcpyKind kind = cudaMemcpyHostToDevice), (const void *)&symbol, from, bytes, offset, kind)
SIM_TYPED(cudaMemcpyFromSymbol, (void *to, const T &symbol, size_t bytes, size_t offset = 0,
          cudaMemcpyKind kind = cudaMemcpyDeviceToHost), to, (const void *)&symbol, bytes, offset, kind)
SIM_TYPED(cudaMemcpyToSymbolAsync, (const T &symbol, const void *from, size_t bytes, size_t offset = 0,
          cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0),
          (const void *)&symbol, from, bytes, offset, kind, stream)
SIM_TYPED(cudaMemcpyFromSymbolAsync, (void *to, const T &symbol, size_t bytes, size_t offset = 0,
          cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0),
          to, (const void *)&symbol, bytes, offset, kind, stream)
SIM_TYPED(cudaFuncGetAttributes, (cudaFuncAttributes *attributes, T *kernel), attributes, (const void *)kernel)
SIM_TYPED(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, T *kernel, int threads, size_t shared_bytes),
          blocks, (const void *)kernel, threads, shared_bytes)
SIM_TYPED(cudaOccupancyMaxPotentialBlockSize, (int *blocks, int *threads, T *kernel, size_t shared_bytes = 0,
          int limit = 0), blocks, threads, (const void *)kernel, shared_bytes, limit)
// clang-format on

template <class T>
SIM_INLINE cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return cudaMallocFromPoolAsync(pointer, bytes, pool, stream);
}
template <class T>
SIM_INLINE cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
    void *address;
    *bytes = sizeof symbol;
    return cudaGetSymbolAddress(&address, symbol);
}
SIM_INLINE cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) {  // all are alike
    *device = 0;
    return cudaSuccess;
}
SIM_INLINE cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream = 0, unsigned flags = 0) {
    if (flags) __sim_refuse("flags to cudaEventRecordWithFlags");
    return cudaEventRecord(event, stream);
}
SIM_INLINE cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}
SIM_INLINE cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                            unsigned long long flags = 0) {
    return cudaGraphInstantiateWithFlags(executable, graph, flags);
}
SIM_INLINE cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *, char *,
                                            size_t) {
    return cudaGraphInstantiateWithFlags(executable, graph, 0);
}
SIM_INLINE cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t *,
                                           cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError};
    const cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
    *result = info.result;
    return error;
}

// CUDA 13 takes data for each edge, of a type that the simulator lacks. So here there is none.
SIM_INLINE cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                                const cudaGraphNode_t *to, decltype(nullptr), size_t count) {
    return cudaGraphAddDependencies(graph, from, to, count);
}

// CUDA 13 names the place by a struct.
SIM_INLINE cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation place, unsigned,
                                            cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, place.type == cudaMemLocationTypeHost ? cudaCpuDeviceId : place.id,
                                stream);
}
SIM_INLINE cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice,
                                     cudaMemLocation place) {
    return cudaMemAdvise(pointer, bytes, advice, place.type == cudaMemLocationTypeHost ? cudaCpuDeviceId : place.id);
}

#endif
