// Programs that repeat, most with a start-up and a teardown:  steps NAME COUNT [fixed]
// Most print how long their loop took.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <time.h>
#include <unistd.h>
#include <initializer_list>

#include "../../sim/scenario_table.h"
#include "check.h"

enum {
    STREAMS = 4,
    BATCH = 256 << 10,
    MODEL = 32 << 20,
    TENSORS = 32,
    US = 2000,
    FULL_GPU = 132 * 4,
    SHARED_BYTES = 48 << 10
};

static cudaStream_t streams[STREAMS];
static char *batches, *pinned, *model, *pageable;
static int count;
static bool fixed;

#define KERNEL(name)                                                               \
    __global__ void name(char *values, long long cycles) {                         \
        for (const long long end = clock64() + cycles; clock64() < end;) continue; \
        if (blockIdx.x == 0) values[0]++;                                          \
    }
KERNEL(initialise)
KERNEL(layer)
KERNEL(scale)
KERNEL(update)
KERNEL(score)

static double now_ms(void) {
    timespec time;
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void timed(void (*step)(int)) {
    const double start = now_ms();
    for (int i = 0; i < count; i++) step(i);
    printf("elapsed_ms=%.3f\n", now_ms() - start);
}

// ---- Chunks in four streams

static void upload(int slot, char *from = pinned) {
    CHECK(cudaMemcpyAsync(batches + slot * BATCH, from + slot * BATCH, BATCH, cudaMemcpyDefault, streams[slot]));
}

static void download(int slot, char *to = pinned) {
    CHECK(cudaMemcpyAsync(to + slot * BATCH, batches + slot * BATCH, BATCH, cudaMemcpyDefault, streams[slot]));
}

static void compute(int slot) { layer<<<1, 1, 0, streams[slot]>>>(batches + slot * BATCH, 300 * US); }

// One launch forgets its stream, and the host runs far ahead of the GPU.
static void chunk(int i) {
    const int slot = i % STREAMS;
    upload(slot);
    compute(slot);
    scale<<<1, 1, 0, fixed ? streams[slot] : 0>>>(batches + slot * BATCH, 100 * US);
    download(slot);
}

SCENARIO(forgotten_stream) {
    for (int i = 0; i < STREAMS; i++) chunk(i);
    timed(chunk);
}

// The first uploads and the last downloads have lines of their own.
SCENARIO(fill_and_drain) {
    for (int i = 0; i < 2; i++) upload(i);
    for (int i = 0; i < count; i++) {
        if (i + 2 < count) upload((i + 2) % STREAMS);
        compute(i % STREAMS);
        if (i > 0) download((i - 1) % STREAMS);
    }
    download((count - 1) % STREAMS);
}

SCENARIO(stage_by_stage) {
    const size_t each = MODEL / count;
    for (int i = 0; i < count; i++)
        CHECK(cudaMemcpyAsync(model + i * each, pageable + i * each, each, cudaMemcpyDefault, streams[0]));
    for (int i = 0; i < count; i++) layer<<<FULL_GPU, 1, SHARED_BYTES, streams[0]>>>(model + i * each, 100 * US);
    for (int i = 0; i < count; i++)
        CHECK(cudaMemcpyAsync(pageable + i * each, model + i * each, each, cudaMemcpyDefault, streams[0]));
}

// ---- Training, all in one stream

#define RUN(kernel, us) kernel<<<1, 1, 0, streams[0]>>>(model, (us)*US)

static void move_model(char *to, const char *from, int times) {
    const int each = MODEL / TENSORS;
    for (int i = 0; i < times * TENSORS; i++) {
        const int at = i % TENSORS * each;
        CHECK(cudaMemcpyAsync(to + at, from + at, each, cudaMemcpyDefault, streams[0]));
        CHECK(cudaStreamSynchronize(streams[0]));
    }
}

static void read_number(void) {
    CHECK(cudaMemcpyAsync(pinned + BATCH, model, 4, cudaMemcpyDefault, streams[0]));
    CHECK(cudaStreamSynchronize(streams[0]));
}

// The host needs 150 us to prepare a step, and the GPU 300 to run it.
static void step(int i) {
    usleep(150);
    upload(0);
    for (int layers = 0; layers < 4; layers++) RUN(layer, 50);
    RUN(scale, 50);
    RUN(update, 50);
    if (!fixed) read_number();
}

static void start_up(void) {
    move_model(model, pageable, 1);
    for (int i = 0; i < TENSORS; i++) RUN(initialise, 2);
}

static void train(void (*one_step)(int), int times_saved = 3) {
    start_up();
    timed(one_step);
    move_model(pageable, model, times_saved);
}

SCENARIO(training) { train(step); }

// The number of kernels varies, every 50th step writes a log line, and every 100th ends an epoch.
static void uneven_step(int i) {
    for (int extra = 0; extra < i * 7 % 3; extra++) RUN(layer, 10 + i % 5);
    step(i);
    if (i % 50 == 49) read_number();
    for (int batch = 0; i % 100 == 99 && batch < 10; batch++) RUN(score, 100);
}

SCENARIO(uneven_training) { train(uneven_step); }

// Three steps with the same kernels wait for a compiler.
SCENARIO(slow_warm_up) {
    for (int i = 0; i < 3; i++) {
        step(i);
        usleep(3000);
    }
    timed(step);
}

SCENARIO(long_teardown) { train(step, 12); }

SCENARIO(pins_in_start_up) {
    start_up();
    CHECK(cudaHostRegister(calloc(8, MODEL), 8 * MODEL, 0));
    training();
}

static void starved_step(int i) {
    usleep(1200);  // the loader
    step(i);
}

SCENARIO(starved) { train(starved_step); }

SCENARIO(two_loops) {
    timed(step);
    timed(chunk);
}

// ---- Marks

SCENARIO(profiled) {
    for (int part = 0; part < 2; part++) {
        nvtxRangePushA("unmarked");
        move_model(pageable, model, 3);
        nvtxRangePop();
        CHECK(cudaProfilerStart());
        timed(chunk);
        CHECK(cudaProfilerStop());
    }
    cudaSetDevice(99);
}

SCENARIO(only_stops) {
    timed(chunk);
    CHECK(cudaProfilerStop());
    move_model(pageable, model, 3);
}

SCENARIO(marks_nothing) {
    CHECK(cudaProfilerStart());
    CHECK(cudaProfilerStop());
    timed(chunk);
}

static void chunk_in_library(int i) {
    nvtxRangePushA(i % 2 ? "cub::DeviceReduce::Sum" : "thrust::sort");
    chunk(i);
    nvtxRangePop();
}

SCENARIO(library_ranges) { timed(chunk_in_library); }

int main(int argc, char **argv) {
    Scenario *const scenario = scenario_named(argv[1]);
    if (argc < 3) return 2;
    count = atoi(argv[2]);
    fixed = argc > 3;
    CHECK(cudaMalloc(&batches, STREAMS * BATCH));
    CHECK(cudaMalloc(&model, MODEL));
    CHECK(cudaMallocHost(&pinned, STREAMS * BATCH));
    pageable = (char *)calloc(MODEL, 1);
    for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamCreate(&streams[i]));
    CHECK(cudaMemset(model, 0, MODEL));
    cudaFuncAttributes attributes;
    for (auto kernel : {initialise, layer, scale, update, score}) CHECK(cudaFuncGetAttributes(&attributes, kernel));

    scenario();
    CHECK(cudaDeviceSynchronize());
    return 0;
}
