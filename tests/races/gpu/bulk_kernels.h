// Kernels that make bulk copies (TMA) or wait for the kernel before them. bulk.cu runs them on a GPU, and ../bulk.c
// gives their code to the stand-in. Before compute capability 9.0 they are empty.

#include <cuda.h>

enum { TILE_SIDE = 32, TILE_BYTES = TILE_SIDE * TILE_SIDE * sizeof(int) };

#if __CUDA_ARCH__ >= 900
#define PTX(...) asm volatile(__VA_ARGS__ : "memory")
#else
#define PTX(...)
#endif

#ifdef APART
#define STEP __device__ __noinline__
#else
#define STEP static __device__ __forceinline__
#endif

#define MAP const __grid_constant__ CUtensorMap

// Each block has one thread, and one tile in shared memory with a barrier behind it.
static __device__ __forceinline__ unsigned tile(void) {
    __shared__ alignas(128) char bytes[TILE_BYTES + 8];
    return (unsigned)__cvta_generic_to_shared(bytes);
}

static __device__ __forceinline__ void expect_tile(void) {
    PTX("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
        :
        : "r"(tile() + TILE_BYTES), "n"(+TILE_BYTES));
}

static __device__ __forceinline__ void await_tile(void) {
    PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }"
        :
        : "r"(tile() + TILE_BYTES));
}

static __device__ __forceinline__ void await_stores(void) {
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" : :);
}

STEP void load_tile([[maybe_unused]] const CUtensorMap *map) {
    expect_tile();
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(tile()), "l"(map), "r"(blockIdx.x * TILE_SIDE), "r"(blockIdx.y * TILE_SIDE), "r"(tile() + TILE_BYTES));
    await_tile();
}

STEP void store_tile([[maybe_unused]] const CUtensorMap *map) {
    PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
        :
        : "l"(map), "r"(blockIdx.x * TILE_SIDE), "r"(blockIdx.y * TILE_SIDE), "r"(tile()));
    await_stores();
}

struct Maps {
    CUtensorMap of[3];
};

extern "C" {

__global__ void copy_tiles(MAP to, MAP from) {
    load_tile(&from);
    store_tile(&to);
}

__global__ void only_stores(MAP to) { store_tile(&to); }

// The last map is only ever read.
__global__ void picks_its_map(const __grid_constant__ Maps maps) {
    load_tile(&maps.of[2]);
    store_tile(&maps.of[blockIdx.z]);
}

__global__ void has_its_map_in_memory(const CUtensorMap *from) { load_tile(from); }

// These two are named as cuBLAS names its kernels.
__global__ void nvjet_copy(MAP to, MAP from) {
    load_tile(&from);
    store_tile(&to);
}

__global__ void nvjet_picks(const __grid_constant__ Maps maps) {
    load_tile(&maps.of[2]);
    store_tile(&maps.of[blockIdx.z]);
}

// Copies a tile's bytes to one place, and adds them to another.
__global__ void copy_range([[maybe_unused]] int *to, [[maybe_unused]] int *sums, [[maybe_unused]] const int *from) {
    expect_tile();
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        :
        : "r"(tile()), "l"(from), "n"(+TILE_BYTES), "r"(tile() + TILE_BYTES));
    await_tile();
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" : : "l"(to), "r"(tile()), "n"(+TILE_BYTES));
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;"
        :
        : "l"(sums), "r"(tile()), "n"(+TILE_BYTES));
    await_stores();
}

__global__ void waits_first(int *words) {
    PTX("griddepcontrol.wait;" : :);
    words[1] = words[0];
}

__global__ void reads_first(volatile int *words) {
    const int early = words[0];
    PTX("griddepcontrol.wait;" : :);
    words[1] = early;
}

__global__ void adds_first(float *words) {
    atomicAdd(words, 1);
    PTX("griddepcontrol.wait;" : :);
    words[1] = 1;
}

__global__ void sometimes_waits(int *words) {
    if (blockIdx.x) PTX("griddepcontrol.wait;" : :);
    words[1] = 1;
}

__global__ void never_waits(int *words) { words[1] = words[0]; }
}
