// Scenes for --races that need compute capability 9.0. An argument "racy" leaves out a wait.

// flags: -lcuda
#include "../../sim/scenario.h"
#include "bulk_kernels.h"

enum { SIDE = 256, COUNT = SIDE * SIDE, BYTES = COUNT * sizeof(int), TILES = SIDE / TILE_SIDE };

static const cudaStream_t a = new_stream(cudaStreamNonBlocking), b = new_stream(cudaStreamNonBlocking);
static const dim3 grid(TILES, TILES);

// The arrays lie side by side in one block, as a library's do.
static int *const first = on_device(3 * COUNT), *const second = first + COUNT, *const third = second + COUNT;

static cudaStream_t second_stream(void) { return arguments[0] && !strcmp(arguments[0], "racy") ? b : a; }

static CUtensorMap map_of(int *array, unsigned columns = SIDE) {
    const cuuint64_t sides[] = {columns, SIDE}, pitch = SIDE * sizeof(int);
    const cuuint32_t tile_sides[] = {TILE_SIDE, TILE_SIDE}, steps[] = {1, 1};
    CUtensorMap map;
    EXPECT(!cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, array, sides, &pitch, tile_sides, steps,
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

SCENARIO(tensor_load) {
    int last;
    CHECK(cudaMemsetAsync(third, 1, BYTES, b));
    CHECK(cudaMemsetAsync(second, 1, BYTES, second_stream()));
    copy_tiles<<<grid, 1, 0, a>>>(map_of(first), map_of(second));
    finish();
    CHECK(cudaMemcpy(&last, first + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost));
    EXPECT(last == 0x01010101 || second_stream() == b);
}

SCENARIO(tensor_store) {
    only_stores<<<grid, 1, 0, a>>>(map_of(first));
    CHECK(cudaMemcpyAsync(third, first, BYTES, cudaMemcpyDeviceToDevice, second_stream()));
    finish();
}

// Two streams read one array, and each writes half of every row of another.
SCENARIO(halves) {
    copy_tiles<<<grid, 1, 0, a>>>(map_of(first, SIDE / 2), map_of(second));
    copy_tiles<<<grid, 1, 0, b>>>(map_of(first + SIDE / 2, SIDE / 2), map_of(second));
    finish();
}

// The kernel uses only the first tile, but that cannot be seen.
SCENARIO(part) {
    CHECK(cudaMemsetAsync(second + COUNT - 1, 1, 1, b));
    copy_tiles<<<1, 1, 0, a>>>(map_of(first), map_of(second));
    finish();
}

SCENARIO(map_in_memory) {
    const CUtensorMap map = map_of(first);
    CHECK(cudaMemcpyAsync(third, &map, sizeof map, cudaMemcpyHostToDevice, a));
    has_its_map_in_memory<<<grid, 1, 0, a>>>((const CUtensorMap *)third);
    finish();
}

// The race appears only once the graph has been given another array.
SCENARIO(graph) {
    CUtensorMap to = map_of(first), from = map_of(second);
    void *given[] = {&to, &from};
    const cudaKernelNodeParams kernel = {(void *)copy_tiles, grid, 1, 0, given, NULL};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaMemsetAsync(third, 1, BYTES, second_stream()));
    CHECK(cudaGraphLaunch(executable, a));
    from = map_of(third);
    CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
    CHECK(cudaGraphLaunch(executable, a));
    finish();
}

// A race is on the very last byte.
static void copy_range_beside(int *array) {
    copy_range<<<1, 1, 0, a>>>(first, second, third);
    CHECK(cudaMemsetAsync((char *)array + TILE_BYTES - (second_stream() == b), 0, 1, b));
    finish();
}

SCENARIO(range_store) { copy_range_beside(first); }
SCENARIO(range_reduction) { copy_range_beside(second); }
SCENARIO(range_load) { copy_range_beside(third); }

template <class Word>
static void launch_dependent(void (*kernel)(Word *)) {
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration = {1, 1, 0, a, &attribute, 1};
    never_waits<<<1, 1, 0, a>>>(first);
    CHECK(cudaLaunchKernelEx(&configuration, kernel, first + 1));
    finish();
}

SCENARIO(dependent) { launch_dependent(waits_first); }
SCENARIO(dependent_too_soon) { launch_dependent(reads_first); }
