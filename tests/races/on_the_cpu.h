// Lets the stand-in call patch.cu and summary.cu, of tools/gpu/races/, as ordinary code. A block has one thread.
#include <sanitizer_patching.h>

#undef __device__
#undef __noinline__
#define __device__
#define __noinline__
#define __global__
#define __shared__

// The stand-in marks strong accesses as newer toolkits do, whichever one's headers are here.
#ifndef HAS_FLAG_SCOPE_GPU
#define HAS_FLAG_SCOPE_GPU
enum { SANITIZER_MEMORY_DEVICE_FLAG_SCOPE_GPU = 0x40, SANITIZER_MEMORY_DEVICE_FLAG_SCOPE_SYS = 0x80 };
#endif

struct Index {
    unsigned x, y, z;
};

static const Index threadIdx = {0, 0, 0}, blockDim = {1, 1, 1};
extern "C" __thread Index stand_in_block;  // driver.c sets it. The simulator has a blockIdx of its own
#define blockIdx stand_in_block

template <typename Word>
static Word atomicCAS(Word *place, Word expected, Word value) {
    return __sync_val_compare_and_swap(place, expected, value);
}

template <typename Word>
static void atomicOr(Word *place, Word bits) {
    *place |= bits;
}

static inline unsigned atomicAdd(unsigned *place, unsigned value) { return __sync_fetch_and_add(place, value); }
static inline unsigned __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
static inline unsigned __activemask(void) { return 1; }
static inline unsigned long long __shfl_sync(unsigned, unsigned long long value, int) { return value; }
static inline bool __all_sync(unsigned, bool holds) { return holds; }
static inline void __syncthreads(void) {}
static inline void __threadfence(void) { __sync_synchronize(); }
