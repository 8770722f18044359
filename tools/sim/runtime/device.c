// The calls that describe and choose a GPU, and that open it to its peers.
#include "runtime.h"

static const int dimensions[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64, INT32_MAX, 65535, 65535};

enum { MEMORY_BUS_BITS = 6144 };  // about an H200's

// Programs take the memory's peak to be 2 * clock * bus width. A copy within the device reads and writes each byte,
// and gets five sixths of that peak.
static int memory_kilohertz(const Card *card) {
    const Nanos peak_bytes_per_ms = 2 * card->speeds->in_device * 1000 * 6 / 5;
    return (int)(peak_bytes_per_ms / (2 * MEMORY_BUS_BITS / 8));
}

static cudaError_t give(int *where, int value) {
    if (where) *where = value;
    return where ? cudaSuccess : cudaErrorInvalidValue;
}

CUDA_CALL(cudaGetDeviceProperties, (cudaDeviceProp * properties, int ordinal), (properties, ordinal)) {
    const Card *card = &computer.card;
    TRY(check_gpu(ordinal));
    if (!properties) return cudaErrorInvalidValue;
    *properties = (cudaDeviceProp){.totalGlobalMem = card->memory};
    for (int i = 0; i < 3; i++) {
        properties->maxThreadsDim[i] = dimensions[i];
        properties->maxGridSize[i] = dimensions[3 + i];
    }
#define PROPERTY(type, field, attribute, number, value) properties->field = (value);
#include "../include/sim_properties.def"
    snprintf(properties->name, sizeof properties->name, "%s", card->name);
    return cudaSuccess;
}

CUDA_CALL(cudaDeviceGetAttribute, (int *result, cudaDeviceAttr asked, int ordinal), (result, asked, ordinal)) {
    const Card *card = &computer.card;
    TRY(check_gpu(ordinal));
#define PROPERTY(type, field, attribute, number, value) \
    if (asked == number) return give(result, value);
#include "../include/sim_properties.def"
    if (asked >= cudaDevAttrMaxBlockDimX && asked <= cudaDevAttrMaxGridDimZ)
        return give(result, dimensions[asked - cudaDevAttrMaxBlockDimX]);
    return cudaErrorInvalidValue;
}

CUDA_CALL(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest), (least, greatest)) {
    give(least, 0);
    give(greatest, 1 - computer.card.priority_levels);
    return cudaSuccess;
}

CUDA_CALL(cudaDeviceReset, (void), ()) {
    const int gpu = CURRENT_GPU;
    host_waits_for_gpu(gpu);
    release_memory_of(gpu, CALL_SITE);
    drop_handles_of(gpu);
    reset_variables(gpu);
    unload_kernels(gpu);
    reset_default_pool(gpu);
    for (int other = 0; other < computer.gpu_count; other++) computer.gpus[other].peers &= ~only_gpu(gpu);
    computer.gpus[gpu].peers = 0;
    return cudaSuccess;
}

static cudaError_t set_gpu(int ordinal) {
    TRY(check_gpu(ordinal));
    legacy_stream_of(ordinal);
    this_host()->gpu = ordinal;
    this_host()->call.gpu = ordinal;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) { return API(set_gpu(ordinal)); }

// Every GPU can reach every other, but none is its own peer.
CUDA_CALL(cudaDeviceCanAccessPeer, (int *can_access, int ordinal, int peer), (can_access, ordinal, peer)) {
    TRY(check_gpu(ordinal));
    TRY(check_gpu(peer));
    return give(can_access, ordinal != peer);
}

CUDA_CALL(cudaDeviceGetP2PAttribute, (int *value, cudaDeviceP2PAttr asked, int from, int to),
          (value, asked, from, to)) {
    TRY(check_gpu(from));
    TRY(check_gpu(to));
    if (from == to) return cudaErrorInvalidDevice;
    if (asked < cudaDevP2PAttrPerformanceRank || asked > cudaDevP2PAttrCudaArrayAccessSupported)
        return cudaErrorInvalidValue;
    return give(value, asked == cudaDevP2PAttrAccessSupported || asked == cudaDevP2PAttrNativeAtomicSupported);
}

CUDA_CALL(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags)) {
    if (flags) return cudaErrorInvalidValue;
    TRY(peer == CURRENT_GPU ? cudaErrorInvalidDevice : check_gpu(peer));
    Gpu *owner = &computer.gpus[peer];
    if (owner->peers & only_gpu(CURRENT_GPU)) return cudaErrorPeerAccessAlreadyEnabled;
    owner->peers |= only_gpu(CURRENT_GPU);
    owner->visitors |= only_gpu(CURRENT_GPU);
    return cudaSuccess;
}

// Kernels that were launched with the access keep it.
CUDA_CALL(cudaDeviceDisablePeerAccess, (int peer), (peer)) {
    TRY(check_gpu(peer));
    if (!(computer.gpus[peer].peers & only_gpu(CURRENT_GPU))) return cudaErrorPeerAccessNotEnabled;
    hold_host_until_idle(only_gpu(CURRENT_GPU));
    computer.gpus[peer].peers &= ~only_gpu(CURRENT_GPU);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) { return API(give(count, computer.gpu_count)); }
int __sim_current_gpu(void) { return CURRENT_GPU; }  // for cuBLAS, to which it is no call of the program's
cudaError_t cudaGetDevice(int *ordinal) { return API(give(ordinal, CURRENT_GPU)); }
cudaError_t cudaDriverGetVersion(int *version) { return API(give(version, CUDART_VERSION)); }
cudaError_t cudaRuntimeGetVersion(int *version) { return API(give(version, CUDART_VERSION)); }

// Sizes of caches, stacks and the like are not modelled.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    (void)limit;
    (void)value;
    return API(cudaSuccess);
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache wish) {
    (void)wish;
    return API(cudaSuccess);
}
cudaError_t cudaFuncSetCacheConfig(const void *function, cudaFuncCache wish) {
    (void)function;
    (void)wish;
    return API(cudaSuccess);
}

// The flags choose whether a waiting host spins or sleeps, which changes nothing about order.
cudaError_t cudaSetDeviceFlags(unsigned flags) { return API(flags > 0xff ? cudaErrorInvalidValue : cudaSuccess); }
