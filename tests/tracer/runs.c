// Whole programs on the stand-in for CUPTI, with explain's report of them. The arguments are a name from main and a
// number of steps. Each prints the most memory that it had before the report, and how many callbacks it caused.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "explain/explain.h"
#include "gpu/nvtx/ranges.h"
#include "stand_in.h"

enum { STREAM = FIRST_STREAM_ID, LAUNCHES_A_STEP = 500, QUEUE = 1000 };

static uint64_t gpu_clock, ends[QUEUE];  // of the latest kernels
static long launches;
static TraceRange own_range;

void collect_ranges(void) {
    if (own_range.name) *APPEND(trace.ranges, trace.range_count) = own_range;
}

const char *ranges_notice(void) { return NULL; }

static void call(const char *name, int result) { make_call(name, NULL, NULL, result, 500); }

// It asks questions around the launch, as PyTorch does, and waits while the queue is full.
static void launch(const char *kernel, uint64_t host_time, uint64_t gpu_time) {
    call("cudaGetDevice_v3020", 0);
    call("cudaSetDevice_v3020", 0);
    call("__cudaPushCallConfiguration_v13000", 0);
    host_clock += host_time;
    uint64_t *end = &ends[launches++ % QUEUE];
    const uint32_t id =
        make_call("__cudaLaunchKernel_v13000", "cuLaunchKernel", NULL, 0, max(4000, (Nanos)(*end - host_clock)));
    const uint64_t start = max((Nanos)gpu_clock, (Nanos)host_clock) + 1000;
    gpu_clock = start + gpu_time;
    *end = gpu_clock;
    RECORD(CUpti_ActivityKernel8, CONCURRENT_KERNEL, .contextId = FIRST_CONTEXT_ID, .streamId = STREAM,
           .correlationId = id, .name = kernel, .gridX = 10000, .gridY = 1, .gridZ = 1, .blockX = 256, .blockY = 1,
           .blockZ = 1, .start = start, .end = gpu_clock);
    call("cudaGetLastError_v3020", 0);
}

static void wait_for_stream(void) {
    CUstream stream = stream_handle(STREAM);
    make_call("cudaStreamSynchronize_v3020", "cuStreamSynchronize", &stream, 0,
              max(0, (Nanos)(gpu_clock - host_clock)) + 2000);
}

static void run_steps(long steps, uint64_t gpu_time) {
    for (long step = 0; step < steps; step++)
        for (int i = 0; i < LAUNCHES_A_STEP; i++) launch(i ? "layer" : "update", 2000, gpu_time);
}

// The host's own code takes as long as the kernel, and could run beside it.
static void wait_too_often(void) {
    for (int i = 0; i < 50; i++) {
        launch("late", 1000000, 1000000);
        wait_for_stream();
    }
}

static void poll_for_long(long polls) {
    CUstream stream = stream_handle(STREAM);
    launch("long", 0, polls * 500);
    while (host_clock < gpu_clock)
        make_call("cudaStreamQuery_v3020", "cuStreamQuery", &stream, CUDA_ERROR_NOT_READY, 500);
    make_call("cudaStreamQuery_v3020", "cuStreamQuery", &stream, 0, 500);
}

// Something happens once, in the middle of a long run.
static void run_with_middle(const char *name, long steps) {
    run_steps(steps / 2, 1000);
    wait_for_stream();
    if (!strcmp(name, "error")) call("cudaMalloc_v3020", CUDA_ERROR_OUT_OF_MEMORY);
    if (!strcmp(name, "marked")) {
        call("cudaProfilerStart_v4000", 0);
        wait_too_often();
        call("cudaProfilerStop_v4000", 0);
    }
    if (!strcmp(name, "range")) {
        on_new_range_name();
        own_range = (TraceRange){"mine", trace_now(), 0};
        wait_too_often();
        own_range.end = trace_now();
    }
    run_steps(steps / 2, 1000);
}

static int subscribe_through_dlsym(void) {
    CUpti_SubscriberHandle subscriber;
    __typeof__(cuptiSubscribe) *subscribe = (__typeof__(cuptiSubscribe) *)dlsym(RTLD_DEFAULT, "cuptiSubscribe");
    return subscribe(&subscriber, NULL, NULL);
}

int main(int argc, char **argv) {
    const char *name = argv[1];
    const long steps = argc > 2 ? atol(argv[2]) : 1;
    if (!strcmp(name, "profiler-first")) start_own_profiler();
    const char *refusal = trace_whole_run();
    if (refusal) return puts(refusal) > 0;
    report_at_exit();
    describe_machine();
    if (!strcmp(name, "profiler")) printf("it got %d\n", start_own_profiler());
    if (!strcmp(name, "profiler-by-name")) printf("it got %d\n", subscribe_through_dlsym());
    if (!strcmp(name, "wrong-gpu")) call("cudaSetDevice_v3020", CUDA_ERROR_INVALID_DEVICE);
    if (!strcmp(name, "polls"))
        poll_for_long(steps);
    else if (!strcmp(name, "busy"))
        run_steps(steps, 40000);
    else
        run_with_middle(name, 2 * ((steps + 1) / 2));
    wait_for_stream();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("memory_mib=%ld\ncallbacks=%ld\n", usage.ru_maxrss >> 10, callbacks_made);
}
