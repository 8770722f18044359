// Several GPUs and managed memory: what is reported, and what takes how long. tests/conformance/ has CUDA's own rules.
#include <cublas_v2.h>
#include <math.h>
#include <time.h>

#include "scenario.h"

const int simulated_gpus = 2;

enum { WORDS = 1 << 20, BYTES = WORDS * sizeof(int), THREADS = 256, PAGE_WORDS = 1024, MILLISECOND = 2000000 };

static bool has(const char *word) { return arguments[0] && !strcmp(arguments[0], word); }
static void use(int gpu) { CHECK(cudaSetDevice(gpu)); }

static double now_ms(void) {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void finish_all(void) {
    for (int gpu = 1; gpu >= 0; gpu--) {
        use(gpu);
        finish();
    }
}

template <class Step>
static double time_of(Step step) {
    finish_all();
    const double start = now_ms();
    step();
    finish_all();
    return now_ms() - start;
}

// Within a tenth, and the 50 µs that calls and waits take.
static bool is_about(double ms, double expected) { return fabs(ms - expected) < expected / 10 + 0.05; }
static double ms_at(double gigabytes_a_second) { return BYTES / gigabytes_a_second / 1e6; }

__global__ void put(int *to, int value, long long cycles = 0) {
    hold(cycles);
    if (to) *to = value;
}

__global__ void pass_on(const int *from, int *to) { *to = *from; }

static int *on_gpu(int gpu, size_t count = WORDS) {
    use(gpu);
    return on_device(count);
}

static cudaStream_t stream_on(int gpu) {
    use(gpu);
    put<<<1, 1>>>(NULL, 0);
    finish();
    return new_stream(cudaStreamNonBlocking);
}

// ---- Several GPUs

SCENARIO(count) {
    int count;
    CHECK(cudaGetDeviceCount(&count));
    printf("%d GPUs\n", count);
    for (int i = 0; i < 2; i++) EXPECT(cudaSetDevice(1) == (count > 1 ? cudaSuccess : cudaErrorInvalidDevice));
}

// The record fails unnoticed, so the pinned buffer is filled again while its upload is still queued.
SCENARIO(event_wrong_device) {
    int *target = on_gpu(1, 1), *slab = pinned(1), got;
    const cudaStream_t stream = stream_on(1);
    cudaEvent_t is_free;
    use(has("fixed") ? 1 : 0);
    CHECK(cudaEventCreate(&is_free));
    use(1);
    *slab = 5;
    put<<<1, 1, 0, stream>>>(NULL, 0, MILLISECOND);
    CHECK(cudaMemcpyAsync(target, slab, sizeof got, cudaMemcpyHostToDevice, stream));
    cudaEventRecord(is_free, stream);
    CHECK(cudaEventSynchronize(is_free));
    *slab = -1;
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemcpy(&got, target, sizeof got, cudaMemcpyDeviceToHost));
    printf("got %d\n", got);
}

SCENARIO(launch_in_other_stream) {
    const cudaStream_t stream = stream_on(1);
    use(0);
    put<<<1, 1, 0, stream>>>(NULL, 0);
}

SCENARIO(peer_memory) {
    int *memory = on_gpu(0), *result = pinned(1);
    if (has("pool") || has("open-pool")) CHECK(cudaMallocAsync(&memory, 4, 0));
    put<<<1, 1>>>(memory, 3);
    finish();
    if (has("backwards")) CHECK(cudaDeviceEnablePeerAccess(1, 0));
    use(1);
    if (has("enabled") || has("pool")) CHECK(cudaDeviceEnablePeerAccess(0, 0));
    if (has("open-pool")) {
        cudaMemPool_t pool;
        const cudaMemAccessDesc wish = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
        CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
        CHECK(cudaMemPoolSetAccess(pool, &wish, 1));
    }
    pass_on<<<1, 1>>>(memory, result);
    const cudaError_t error = cudaDeviceSynchronize();
    EXPECT(error ? cudaMalloc(&memory, 4) == error : *result == 3);
    puts(cudaGetErrorName(error));
    EXPECT(cudaSetDevice(0) == error && cudaDeviceSynchronize() == error);
}

SCENARIO(halo) {
    int *from = on_gpu(0), *to = on_gpu(1), *result = pinned(1);
    const cudaStream_t second = stream_on(1), first = stream_on(0);
    cudaEvent_t sent;
    CHECK(cudaEventCreate(&sent));
    put<<<1, 1, 0, first>>>(from, 9, MILLISECOND);
    CHECK(cudaMemcpyPeerAsync(to, 1, from, 0, 4, first));
    CHECK(cudaEventRecord(sent, first));
    use(1);
    if (has("event")) CHECK(cudaStreamWaitEvent(second, sent));
    if (has("wrong-sync")) finish();
    pass_on<<<1, 1, 0, second>>>(to, result);
    finish_all();
    printf("got %d\n", *result);
}

// The arguments are the numbers that the calls give for the target, which is on GPU 1, and the source, on GPU 0.
SCENARIO(peer_numbers) {
    const int to_gpu = atoi(arguments[0]), from_gpu = atoi(arguments[1]);
    int *from = on_gpu(0), *to = on_gpu(1), *anywhere;
    const cudaError_t expected = to_gpu == 1 && from_gpu == 0 ? cudaSuccess : cudaErrorInvalidValue;
    for (int i = 0; i < 3; i++) EXPECT(cudaMemcpyPeerAsync(to + i, to_gpu, from + i, from_gpu, 4, 0) == expected);
    EXPECT(cudaMemcpyPeer(to, to_gpu, from, from_gpu, 4) == expected);
    CHECK(cudaMemcpyPeer(to, to_gpu, from, from_gpu, 0));
    CHECK(cudaMemcpyPeer(to, 1, to + 1, 1, 4));
    CHECK(cudaMallocManaged(&anywhere, 4));
    CHECK(cudaMemcpyPeer(anywhere, to_gpu, from, 0, 4));
}

SCENARIO(free_waits_for_a_copy_of_the_other_gpu) {
    int *from = on_gpu(0), *to = on_gpu(1);
    const cudaStream_t stream = stream_on(1);
    put<<<1, 1, 0, stream>>>(NULL, 0, MILLISECOND);
    CHECK(cudaMemcpyPeerAsync(to, 1, from, 0, 4, stream));
    use(0);
    CHECK(cudaFree(from));
    finish_all();
}

// Each GPU also has a count of its own, in the same page, for which a plain atomic is enough.
__global__ void count_together(int *counts, int gpu, bool is_system_wide) {
    atomicAdd(&counts[1 + gpu], 1);
    if (is_system_wide)
        atomicAdd_system(counts, 1);
    else
        atomicAdd(counts, 1);
}

SCENARIO(atomics) {
    int *counts = pinned(3);
    for (int turn = 0; turn < 2; turn++) {
        const int gpu = has("one-gpu") ? 0 : turn;
        use(gpu);
        count_together<<<2, 32, 0, new_stream()>>>(counts, gpu, has("system"));
        if (has("in-turn")) finish();
    }
    finish_all();
    EXPECT(counts[0] == 128);
}

SCENARIO(cublas_handle) {
    const float two = 2;
    cublasHandle_t handle;
    use(has("fixed") ? 1 : 0);
    EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasSscal(handle, 1, &two, (float *)(void *)on_gpu(1), 1) == CUBLAS_STATUS_SUCCESS);
    finish();
}

SCENARIO(own_resources) {
    int *memory[] = {on_gpu(0), on_gpu(1)}, *host = pinned(WORDS), *more;
    const cudaStream_t streams[] = {stream_on(0), stream_on(1)};
    const auto on_each = [](auto step) {
        return time_of([=] {
            for (int gpu = 0; gpu < 2; gpu++) {
                use(gpu);
                step(gpu);
            }
        });
    };
    EXPECT(is_about(on_each([=](int gpu) { put<<<132 * 32, 1, 0, streams[gpu]>>>(NULL, 0, MILLISECOND); }), 1));
    const auto upload = [=](int gpu) { cudaMemcpyAsync(memory[gpu], host, BYTES, cudaMemcpyDefault, streams[gpu]); };
    EXPECT(is_about(on_each([=](int gpu) {
                        for (int i = 0; i < 10; i++) upload(gpu);
                    }),
                    10 * ms_at(52)));
    size_t before, after;
    CHECK(cudaMemGetInfo(&before, NULL));
    use(1);
    CHECK(cudaMalloc(&more, BYTES));
    use(0);
    CHECK(cudaMemGetInfo(&after, NULL));
    EXPECT(before == after);
}

SCENARIO(peer_speeds) {
    enum { COPIES = 20 };
    int *first = on_gpu(0), *second = on_gpu(1), *other = on_gpu(1), *host = pinned(WORDS);
    const cudaStream_t sending = stream_on(0), loading = stream_on(1);
    const auto send = [=] {
        for (int i = 0; i < COPIES; i++) cudaMemcpyAsync(second, first, BYTES, cudaMemcpyDeviceToDevice, sending);
    };
    const auto send_and_upload = [=] {
        send();
        for (int i = 0; i < COPIES; i++) cudaMemcpyAsync(other, host, BYTES, cudaMemcpyDefault, loading);
    };
    EXPECT(is_about(time_of(send), COPIES * ms_at(37)));
    EXPECT(is_about(time_of(send_and_upload), COPIES * (ms_at(37) + ms_at(52))));
    CHECK(cudaDeviceEnablePeerAccess(1, 0));
    EXPECT(is_about(time_of(send), COPIES * ms_at(375)));
    EXPECT(time_of(send_and_upload) < COPIES * (ms_at(52) + ms_at(375)));
}

__device__ int counter = 10;
__global__ void count_slowly(int amount) {
    counter += amount;
    hold(MILLISECOND);
}

SCENARIO(variables_side_by_side) {
    for (int pass = 0; pass < 6; pass++) {
        use(pass % 2);
        count_slowly<<<1, 1>>>(1 + pass % 2);
    }
    for (int gpu = 0, value; gpu < 2; gpu++) {
        use(gpu);
        CHECK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
        EXPECT(value == 13 + 3 * gpu);
    }
}

// A kernel that ran on the wrong GPU would have no access to its buffer.
SCENARIO(graph_across) {
    int *first = on_gpu(0), *second = on_gpu(1), *result = pinned(1);
    const cudaStream_t streams[] = {stream_on(0), stream_on(1)};
    cudaEvent_t events[2];
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    for (int gpu = 1; gpu >= 0; gpu--) {
        use(gpu);
        CHECK(cudaEventCreate(&events[gpu]));
    }
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    put<<<1, 1, 0, streams[0]>>>(first, 6, MILLISECOND);
    CHECK(cudaEventRecord(events[0], streams[0]));
    use(1);
    CHECK(cudaStreamWaitEvent(streams[1], events[0]));
    CHECK(cudaMemcpyAsync(second, first, 4, cudaMemcpyDefault, streams[1]));
    pass_on<<<1, 1, 0, streams[1]>>>(second, result);
    CHECK(cudaEventRecord(events[1], streams[1]));
    CHECK(cudaStreamWaitEvent(streams[0], events[1]));
    CHECK(cudaStreamEndCapture(streams[0], &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (const cudaStream_t stream : streams) {
        *result = 0;
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
        EXPECT(*result == 6);
    }
}

// ---- Managed memory

__global__ void touch_pages(int *values, bool writes) {
    int *value = values + (blockIdx.x * blockDim.x + threadIdx.x) * PAGE_WORDS;
    if (writes || *value == -1) *value = 1;
}

static int *managed;
static const double FAULTS = ms_at(8.2), PREFETCH = ms_at(52);

static void start_managed(void) {
    CHECK(cudaMallocManaged(&managed, BYTES));
    EXPECT(is_about(time_of([] {
                        for (int i = 0; i < WORDS; i += PAGE_WORDS) managed[i] = 0;
                    }),
                    0));
}

static double kernel_ms(bool writes = true, int gpu = 0) {
    return time_of([=] {
        use(gpu);
        touch_pages<<<WORDS / PAGE_WORDS / THREADS, THREADS>>>(managed, writes);
    });
}

static double host_ms(bool writes = true) {
    return time_of([=] {
        for (int i = 0; i < WORDS; i += PAGE_WORDS)
            if (writes || managed[i] == -1) managed[i] = 2;
    });
}

static double prefetch_ms(int side, size_t bytes = BYTES) {
    return time_of([=] { CHECK(cudaMemPrefetchAsync(managed, bytes, side)); });
}

SCENARIO(pages_move_on_demand) {
    start_managed();
    EXPECT(is_about(kernel_ms(), FAULTS));
    EXPECT(is_about(kernel_ms(), 0));
    EXPECT(is_about(kernel_ms(false, 1), FAULTS));
    EXPECT(is_about(host_ms(false), FAULTS));
    EXPECT(is_about(host_ms(), 0));
    CHECK(cudaMemset(managed, 0, BYTES));
    EXPECT(is_about(kernel_ms(), 0));
    CHECK(cudaMallocManaged(&managed, BYTES));
    EXPECT(is_about(kernel_ms(), 0));
}

SCENARIO(prefetch_moves_what_is_elsewhere) {
    start_managed();
    const double there = prefetch_ms(0), again = prefetch_ms(0);
    EXPECT(fabs(there - again - PREFETCH) < 0.005);
    EXPECT(is_about(kernel_ms(), 0));
    prefetch_ms(cudaCpuDeviceId, BYTES / 2);
    EXPECT(is_about(host_ms(), FAULTS / 2));
    prefetch_ms(1);
    EXPECT(is_about(kernel_ms(true, 1), 0));
}

SCENARIO(advice) {
    start_managed();
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseSetReadMostly, 0));
    EXPECT(is_about(kernel_ms(false), FAULTS));
    EXPECT(is_about(host_ms(false), 0));
    EXPECT(is_about(kernel_ms(), 0));
    EXPECT(is_about(host_ms(), FAULTS));
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseUnsetReadMostly, 0));
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseSetAccessedBy, 0));
    EXPECT(is_about(kernel_ms() + host_ms(), 0));
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseUnsetAccessedBy, 0));
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
    EXPECT(is_about(kernel_ms() + host_ms(), 0));
    CHECK(cudaMemAdvise(managed, BYTES, cudaMemAdviseUnsetPreferredLocation, 0));
    EXPECT(is_about(kernel_ms(), FAULTS));
}

SCENARIO(prefetch_is_no_wait) {
    start_managed();
    put<<<1, 1>>>(managed, 4, MILLISECOND);
    CHECK(cudaMemPrefetchAsync(managed, BYTES, cudaCpuDeviceId));
    printf("got %d\n", *managed);
}
