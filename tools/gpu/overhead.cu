// Measures what tracing adds on this machine, so that explain can leave it out of its figures. It times launches alone,
// starts the tracer, and times them again. It prints how many nanoseconds longer these then take: a launch on the host,
// a kernel on the GPU, and the launch of a graph for each of its kernels. The tracer measures its own code's time in
// each run, so that is not included. Last, it prints how much an upload and a download slow each other, in percent.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "check.h"

extern "C" const char *trace_start(void);
extern "C" int64_t own_time_per_call(void);

// Other programs can only slow a round, so the quickest counts.
enum { LAUNCHES = 100, ROUNDS = 20 };

// A real program's own code, between two launches, pushes the driver's and the tracer's data out of the nearest caches.
enum { PROGRAM_BYTES = 1 << 20, CACHE_LINE_BYTES = 64 };

// More than the host needs to issue a round, on a GPU of up to 3 GHz.
enum { HOLD_CYCLES = 5000000 };

// A copy of this size takes over a hundred times as long as issuing it.
enum { COPY_BYTES = 32 << 20 };

typedef struct {
    double host, gpu, in_graph;
} Cost;

__global__ void nothing(void) {}

__global__ void hold(void) {
    const long long start = clock64();
    while (clock64() - start < HOLD_CYCLES) continue;
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * now.tv_sec + now.tv_nsec;
}

static void run_own_code(void) {
    static volatile char memory[PROGRAM_BYTES];
    for (int i = 0; i < PROGRAM_BYTES; i += CACHE_LINE_BYTES) memory[i] = memory[i] + 1;
}

static double time_on_host(void) {
    double total = 0;
    for (int i = 0; i < LAUNCHES; i++) {
        run_own_code();
        const double start = now_ns();
        nothing<<<1, 1>>>();
        total += now_ns() - start;
    }
    return total / LAUNCHES;
}

// The GPU is held until all are issued, so that it then runs them at its own pace.
static double time_on_gpu(cudaEvent_t start, cudaEvent_t end) {
    hold<<<1, 1>>>();
    CHECK(cudaEventRecord(start));
    for (int i = 0; i < LAUNCHES; i++) nothing<<<1, 1>>>();
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float ms;
    CHECK(cudaEventElapsedTime(&ms, start, end));
    return 1e6 * ms / LAUNCHES;
}

static cudaGraphExec_t make_graph(void) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < LAUNCHES; i++) nothing<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    return ready;
}

static double time_graph(cudaGraphExec_t graph) {
    run_own_code();
    const double start = now_ns();
    CHECK(cudaGraphLaunch(graph, 0));
    const double time = now_ns() - start;
    CHECK(cudaDeviceSynchronize());
    return time / LAUNCHES;
}

static Cost measure(cudaEvent_t start, cudaEvent_t end) {
    const cudaGraphExec_t graph = make_graph();
    Cost best = {INFINITY, INFINITY, INFINITY};
    for (int round = 0; round < ROUNDS; round++) {
        best.host = fmin(best.host, time_on_host());
        best.gpu = fmin(best.gpu, time_on_gpu(start, end));
        best.in_graph = fmin(best.in_graph, time_graph(graph));
    }
    return best;
}

// The first half of each buffer is for the upload, and the second for the download.
static double time_copies(char *host, char *device, bool uploads, bool downloads, const cudaStream_t streams[2]) {
    const double start = now_ns();
    if (uploads) CHECK(cudaMemcpyAsync(device, host, COPY_BYTES, cudaMemcpyHostToDevice, streams[0]));
    if (downloads)
        CHECK(cudaMemcpyAsync(host + COPY_BYTES, device + COPY_BYTES, COPY_BYTES, cudaMemcpyDeviceToHost, streams[1]));
    CHECK(cudaDeviceSynchronize());
    return now_ns() - start;
}

// See two_way_percent in tools/trace/trace.h. Hosts with the same card differ widely in this.
static double measure_two_way_percent(void) {
    char *host, *device;
    cudaStream_t streams[2];
    CHECK(cudaMallocHost(&host, 2 * COPY_BYTES));
    CHECK(cudaMalloc(&device, 2 * COPY_BYTES));
    for (int i = 0; i < 2; i++) CHECK(cudaStreamCreate(&streams[i]));
    double upload = INFINITY;
    double download = INFINITY;
    double both = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        upload = fmin(upload, time_copies(host, device, true, false, streams));
        download = fmin(download, time_copies(host, device, false, true, streams));
        both = fmin(both, time_copies(host, device, true, true, streams));
    }
    const double share = (both - fmax(upload, download)) / fmin(upload, download);
    return 100 * fmin(1, fmax(0, share));
}

int main(void) {
    const double two_way_percent = measure_two_way_percent();
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    const Cost alone = measure(start, end);
    if (trace_start()) return 1;
    const Cost traced = measure(start, end);
    printf("%.0f %.0f %.0f %.0f\n", fmax(0, traced.host - alone.host - own_time_per_call()),
           fmax(0, traced.gpu - alone.gpu), fmax(0, traced.in_graph - alone.in_graph), two_way_percent);
    return 0;
}
