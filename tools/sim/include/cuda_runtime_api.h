// The part of the CUDA runtime's C interface that the simulator implements.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
#define SIM_DEFAULT(value) = value
extern "C" {
#else
#define SIM_DEFAULT(value)
#endif

// Clang would merge two like calls into one, and reports could then name neither's line.
#if defined(__clang__) && defined(__cplusplus)
#define SIM_API __attribute__((nomerge))
#else
#define SIM_API
#endif

#pragma GCC visibility push(default)

#define CUDART_VERSION 12040
#define CUDART_CB
#define CUDARTAPI
#define __DRIVER_TYPES_H__  // programs test these to learn that the runtime is there
#define __CUDA_RUNTIME_API_H__

typedef enum cudaError {
#define CUDA_ERROR(name, code, text, cure) name = code,
#include "../../trace/errors.def"
#undef CUDA_ERROR
} cudaError_t;

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
} cudaMemcpyKind;

typedef enum cudaDeviceAttr {
#define PROPERTY(type, field, attribute, number, value) cudaDevAttr##attribute = number,
#include "sim_properties.def"
    cudaDevAttrMaxBlockDimX = 2,
    cudaDevAttrMaxBlockDimY,
    cudaDevAttrMaxBlockDimZ,
    cudaDevAttrMaxGridDimX,
    cudaDevAttrMaxGridDimY,
    cudaDevAttrMaxGridDimZ
} cudaDeviceAttr;

typedef enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed,
} cudaStreamCaptureMode;

typedef enum cudaStreamCaptureStatus {
    cudaStreamCaptureStatusNone,
    cudaStreamCaptureStatusActive,
    cudaStreamCaptureStatusInvalidated,
} cudaStreamCaptureStatus;

typedef enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged
} cudaMemoryType;

// clang-format off
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess };
enum { cudaGraphInstantiateFlagAutoFreeOnLaunch = 1 };
typedef enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize,
    cudaLimitDevRuntimeSyncDepth, cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity,
    cudaLimitPersistingL2CacheSize } cudaLimit;
typedef enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual } cudaFuncCache;
typedef enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout } cudaFuncAttribute;
typedef enum cudaMemoryAdvise { cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation, cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy } cudaMemoryAdvise;
typedef enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4, cudaMemPoolAttrReservedMemCurrent,
    cudaMemPoolAttrReservedMemHigh, cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh } cudaMemPoolAttr;
typedef enum cudaMemAllocationType { cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned } cudaMemAllocationType;
typedef enum cudaMemAllocationHandleType { cudaMemHandleTypeNone } cudaMemAllocationHandleType;
typedef enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice,
    cudaMemLocationTypeHost } cudaMemLocationType;
typedef enum cudaGraphExecUpdateResult { cudaGraphExecUpdateSuccess, cudaGraphExecUpdateError,
    cudaGraphExecUpdateErrorTopologyChanged, cudaGraphExecUpdateErrorNodeTypeChanged } cudaGraphExecUpdateResult;
// clang-format on

#define cudaStreamDefault 0u
#define cudaStreamNonBlocking 1u
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaEventDefault 0u
#define cudaEventBlockingSync 1u
#define cudaEventDisableTiming 2u
#define cudaEventWaitDefault 0u
#define cudaEventRecordDefault 0u
#define cudaHostAllocDefault 0u
#define cudaHostAllocPortable 1u
#define cudaHostAllocMapped 2u
#define cudaHostAllocWriteCombined 4u
#define cudaHostRegisterDefault 0u
#define cudaHostRegisterPortable 1u
#define cudaHostRegisterMapped 2u
#define cudaDeviceScheduleAuto 0u
#define cudaDeviceScheduleSpin 1u
#define cudaDeviceScheduleYield 2u
#define cudaDeviceScheduleBlockingSync 4u
#define cudaDeviceBlockingSync 4u
#define cudaDeviceMapHost 8u
#define cudaMemAttachGlobal 1u
#define cudaMemAttachHost 2u
#define cudaMemAttachSingle 4u
#define cudaCpuDeviceId (-1)

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef struct CUgraphNode_st *cudaGraphNode_t;
typedef struct CUmemPoolHandle_st *cudaMemPool_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

typedef struct uint3 {
    unsigned x, y, z;
} uint3;

#ifdef __cplusplus
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
#else
typedef uint3 dim3;
#endif

typedef struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int maxThreadsDim[3], maxGridSize[3];
#define PROPERTY(type, field, attribute, number, value) type field;
#include "sim_properties.def"
} cudaDeviceProp;

typedef struct cudaFuncAttributes {
    int maxThreadsPerBlock, maxDynamicSharedSizeBytes;
} cudaFuncAttributes;

// clang-format off
typedef struct cudaPos { size_t x, y, z; } cudaPos;
typedef struct cudaExtent { size_t width, height, depth; } cudaExtent;
typedef struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; } cudaPitchedPtr;
typedef struct cudaMemLocation { cudaMemLocationType type; int id; } cudaMemLocation;
typedef struct cudaMemPoolProps { cudaMemAllocationType allocType; cudaMemAllocationHandleType handleTypes;
    cudaMemLocation location; } cudaMemPoolProps;
typedef struct cudaMemAllocNodeParams { cudaMemPoolProps poolProps; size_t bytesize; void *dptr; } cudaMemAllocNodeParams;
typedef struct cudaKernelNodeParams { void *func; dim3 gridDim, blockDim; unsigned sharedMemBytes;
    void **kernelParams, **extra; } cudaKernelNodeParams;
typedef struct cudaMemcpy3DParms { void *srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr; void *dstArray; cudaPos dstPos;
    cudaPitchedPtr dstPtr; cudaExtent extent; cudaMemcpyKind kind; } cudaMemcpy3DParms;
typedef struct cudaMemsetParams { void *dst; size_t pitch; unsigned value, elementSize; size_t width, height; } cudaMemsetParams;
typedef struct cudaHostNodeParams { cudaHostFn_t fn; void *userData; } cudaHostNodeParams;
typedef struct cudaGraphExecUpdateResultInfo { cudaGraphExecUpdateResult result; cudaGraphNode_t errorNode,
    errorFromNode; } cudaGraphExecUpdateResultInfo;
// clang-format on

typedef struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
} cudaPointerAttributes;

const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);

SIM_API cudaError_t cudaGetDeviceCount(int *count);
SIM_API cudaError_t cudaGetDevice(int *device);
SIM_API cudaError_t cudaDriverGetVersion(int *version);
SIM_API cudaError_t cudaRuntimeGetVersion(int *version);
SIM_API cudaError_t cudaSetDevice(int device);
SIM_API cudaError_t cudaSetDeviceFlags(unsigned flags);
SIM_API cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
SIM_API cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
SIM_API cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
SIM_API cudaError_t cudaDeviceSynchronize(void);
SIM_API cudaError_t cudaDeviceReset(void);
SIM_API cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value);
SIM_API cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache wish);

SIM_API cudaError_t cudaStreamCreate(cudaStream_t *stream);
SIM_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
SIM_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
SIM_API cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
SIM_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority);
SIM_API cudaError_t cudaStreamDestroy(cudaStream_t stream);
SIM_API cudaError_t cudaStreamSynchronize(cudaStream_t stream);
SIM_API cudaError_t cudaStreamQuery(cudaStream_t stream);
SIM_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags SIM_DEFAULT(0));
SIM_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data);
SIM_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                          unsigned flags);

SIM_API cudaError_t cudaEventCreate(cudaEvent_t *event);
SIM_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
SIM_API cudaError_t cudaEventDestroy(cudaEvent_t event);
SIM_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaEventSynchronize(cudaEvent_t event);
SIM_API cudaError_t cudaEventQuery(cudaEvent_t event);
SIM_API cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end);

SIM_API cudaError_t cudaMalloc(void **pointer, size_t bytes);
SIM_API cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
SIM_API cudaError_t cudaMallocHost(void **pointer, size_t bytes);
SIM_API cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags);
SIM_API cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream);
SIM_API cudaError_t cudaFree(void *pointer);
SIM_API cudaError_t cudaFreeHost(void *pointer);
SIM_API cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream);
SIM_API cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags);
SIM_API cudaError_t cudaHostUnregister(void *pointer);
SIM_API cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags);
SIM_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer);
SIM_API cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
SIM_API cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol);

SIM_API cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags SIM_DEFAULT(cudaMemAttachGlobal));
SIM_API cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device,
                                         cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device);
SIM_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes SIM_DEFAULT(0),
                                             unsigned flags SIM_DEFAULT(cudaMemAttachSingle));

SIM_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
SIM_API cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
SIM_API cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
SIM_API cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
SIM_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept);
SIM_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
SIM_API cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
SIM_API cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream);

SIM_API cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
SIM_API cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                    cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                 size_t height, cudaMemcpyKind kind);
SIM_API cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                      size_t height, cudaMemcpyKind kind, cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                                       cudaMemcpyKind kind);
SIM_API cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                         cudaMemcpyKind kind);
SIM_API cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                            cudaMemcpyKind kind, cudaStream_t stream);
SIM_API cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                              cudaMemcpyKind kind, cudaStream_t stream);
SIM_API cudaError_t cudaMemset(void *pointer, int value, size_t bytes);
SIM_API cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaMemset2D(void *pointer, size_t pitch, int value, size_t width, size_t height);
SIM_API cudaError_t cudaMemset2DAsync(void *pointer, size_t pitch, int value, size_t width, size_t height,
                                      cudaStream_t stream SIM_DEFAULT(0));

SIM_API cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t shared_bytes SIM_DEFAULT(0), cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value);
SIM_API cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache wish);
SIM_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel);
SIM_API cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, const void *kernel,
                                                       size_t shared_bytes, int limit);
SIM_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                                  size_t shared_bytes);

SIM_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
SIM_API cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
SIM_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status);
SIM_API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                                  unsigned long long flags SIM_DEFAULT(0));
SIM_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
SIM_API cudaError_t cudaGraphDestroy(cudaGraph_t graph);
SIM_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
SIM_API cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream);
SIM_API cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                        cudaGraphExecUpdateResultInfo *info);
SIM_API cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const cudaKernelNodeParams *launch);

#define SIM_NEW_NODE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
SIM_API cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags);
SIM_API cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph);
SIM_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
SIM_API cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                             size_t count);
SIM_API cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *launch);
SIM_API cudaError_t cudaGraphAddEmptyNode(SIM_NEW_NODE);
SIM_API cudaError_t cudaGraphAddKernelNode(SIM_NEW_NODE, const cudaKernelNodeParams *launch);
SIM_API cudaError_t cudaGraphAddMemcpyNode(SIM_NEW_NODE, const cudaMemcpy3DParms *copy);
SIM_API cudaError_t cudaGraphAddMemcpyNode1D(SIM_NEW_NODE, void *to, const void *from, size_t bytes,
                                             cudaMemcpyKind kind);
SIM_API cudaError_t cudaGraphAddMemsetNode(SIM_NEW_NODE, const cudaMemsetParams *fill);
SIM_API cudaError_t cudaGraphAddHostNode(SIM_NEW_NODE, const cudaHostNodeParams *call);
SIM_API cudaError_t cudaGraphAddChildGraphNode(SIM_NEW_NODE, cudaGraph_t child);
SIM_API cudaError_t cudaGraphAddMemAllocNode(SIM_NEW_NODE, cudaMemAllocNodeParams *wish);
SIM_API cudaError_t cudaGraphAddMemFreeNode(SIM_NEW_NODE, void *pointer);

// The names that older courses use.
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

#ifndef __cplusplus
#define cudaGraphInstantiate cudaGraphInstantiateWithFlags
#endif

#include "sim_hints.h"
#include "sim_several_gpus.h"

// Only the compiler knows how long an array is. So where it does, a copy says so first. Unknown is (size_t)-1.
void __sim_know_room(size_t in_source, size_t in_target);
#if defined(__cplusplus) && defined(__clang__)
#define SIM_SIZED __attribute__((pass_object_size(0)))
#define SIM_SIZED_COPY extern "C++" inline __attribute__((always_inline))
#elif defined(__cplusplus)
#define SIM_SIZED
#define SIM_SIZED_COPY extern inline __attribute__((always_inline, gnu_inline))
#endif
#ifdef __cplusplus
SIM_API cudaError_t __sim_copy(void *, const void *, size_t, cudaMemcpyKind) __asm__("cudaMemcpy");
SIM_API cudaError_t __sim_copy_async(void *, const void *, size_t, cudaMemcpyKind,
                                     cudaStream_t) __asm__("cudaMemcpyAsync");

SIM_SIZED_COPY cudaError_t cudaMemcpy(void *const to SIM_SIZED, const void *const from SIM_SIZED, size_t bytes,
                                      cudaMemcpyKind kind) {
    __sim_know_room(__builtin_object_size(from, 0), __builtin_object_size(to, 0));
    return __sim_copy(to, from, bytes, kind);
}

SIM_SIZED_COPY cudaError_t cudaMemcpyAsync(void *const to SIM_SIZED, const void *const from SIM_SIZED, size_t bytes,
                                           cudaMemcpyKind kind, cudaStream_t stream) {
    __sim_know_room(__builtin_object_size(from, 0), __builtin_object_size(to, 0));
    return __sim_copy_async(to, from, bytes, kind, stream);
}
#endif

// simcc looks for this name.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
extern const int __sim_per_thread_default_stream;
#endif

// What translated kernels and launches call; see translate/kernels.c.
typedef struct SimKernel {
    const char *name;
    void (*call)(const void *function, void **arguments);
    int most_threads, shared_limit, is_loaded;
} SimKernel;

// Atomics of one kind give the same result in any order, except for those that are SIM_IN_ORDER.
typedef enum { SIM_IN_ORDER, SIM_ADD, SIM_MIN, SIM_MAX, SIM_AND, SIM_OR, SIM_XOR, SIM_ATOMIC_KINDS } SimAtomic;

SIM_API void __sim_set_launch(dim3 grid, dim3 block, size_t shared_bytes SIM_DEFAULT(0),
                              cudaStream_t stream SIM_DEFAULT(0));
int __sim_is_asked(SimKernel *kernel);
void __sim_launch(SimKernel *kernel, void (*run_thread)(void), const void *arguments, size_t size);
SIM_API void __sim_end_launch(void);
int __sim_register_symbol(const void *symbol, size_t bytes, int is_managed, const char *name);
void __sim_pointer_argument(const volatile void *pointer);
void __sim_static_variable(void);
SIM_API __attribute__((noreturn)) void __sim_refuse(const char *reason);
float __sim_powf(float base, float power);
int __sim_in_kernel(void);
int __sim_current_gpu(void);
void *__sim_dynamic_shared(void);
void __sim_atomic_access(const void *address, size_t bytes, const void *site, SimAtomic kind, int is_system_wide);
void __sim_sleep_thread(unsigned nanoseconds);
void __sim_fence(void);
int __sim_barrier(int vote);
int __sim_lane(void);
unsigned __sim_lanes_with(const unsigned long long *values, unsigned lanes, const void *value, size_t bytes);
// Waits for the lanes in `mask` or, if that is 0, for those that come to the same place. Returns who came.
SIM_API unsigned __sim_warp_call(unsigned mask, unsigned long long value, const unsigned long long **values);
SIM_API long long clock64(void);
SIM_API unsigned long long __sim_global_timer(void);
void __trap(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
