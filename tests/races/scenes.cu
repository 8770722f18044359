// What only --races on a GPU could get wrong. An argument "racy" leaves out the wait that a scene needs.
#include <signal.h>
#include <unistd.h>

#include <thread>

#include "../sim/scenario.h"

enum { COUNT = 256, BYTES = COUNT * sizeof(int), CHUNK = 100000 };

static const cudaStream_t a = new_stream(cudaStreamNonBlocking), b = new_stream(cudaStreamNonBlocking);

static bool is_racy(void) { return arguments[0] && !strcmp(arguments[0], "racy"); }

__global__ void fill(int *out, long long cycles = 0) { hold(cycles), out[threadIdx.x] = 7; }
__global__ void copy(const int *in, int *out) { out[threadIdx.x] = in[threadIdx.x]; }

// The two chunks share a page.
SCENARIO(fread_into_the_next_chunk) {
    char *host = pinned<char>(2 * CHUNK), *device = on_device<char>(CHUNK);
    FILE *file = fopen("/dev/zero", "r");
    CHECK(cudaMemcpyAsync(device, host, CHUNK, cudaMemcpyHostToDevice, a));
    const size_t got = fread(host + (is_racy() ? 0 : CHUNK), 1, CHUNK, file);
    finish();
    fclose(file);
    EXPECT(got == CHUNK || is_racy());
}

SCENARIO(host_functions_use_a_ring_slot) {
    int *host = pinned(COUNT), *device = on_device(COUNT);
    fill<<<1, 1, 0, a>>>(device, 2000000);
    for (int i = 0; i < 3; i++) {
        CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, a));
        CHECK(cudaLaunchHostFunc(
            a, [](void *slot) { *(int *)slot += 7; }, host));
        CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, a));
    }
    finish();
    EXPECT(host[0] == 28);
}

SCENARIO(host_function_signals) {
    static volatile int is_done;
    int *shared = on_device(COUNT), *out = on_device(COUNT);
    fill<<<1, COUNT, 0, a>>>(shared);
    CHECK(cudaLaunchHostFunc(
        a, [](void *) { is_done = 1; }, NULL));
    while (!is_done) usleep(100);
    copy<<<1, COUNT, 0, b>>>(shared, out);
    finish();
}

__global__ void publish(int *data, int *flag) { *data = 7, __threadfence(), atomicExch(flag, 1); }

__global__ void take(const int *data, int *flag, int *out) {
    if (atomicAdd(flag, 0)) *out = *data;
}

SCENARIO(hand_over_by_atomic) {
    int *cells = on_device(3);
    publish<<<1, 1, 0, a>>>(cells, cells + 1);
    usleep(100000);
    take<<<1, 1, 0, b>>>(cells, cells + 1, cells + 2);
    finish();
}

template <class Word>
__global__ void clear(Word *out) {
    out[threadIdx.x] = Word{};
}

// The memsets are of the bytes on either side of the kernel's. A race is on its very last byte.
template <class Word>
static void clear_between_memsets(int offset) {
    enum { MARGIN = 256 };
    char *start = on_device<char>(COUNT * sizeof(Word) + 2 * MARGIN) + MARGIN + offset;
    clear<<<1, COUNT, 0, a>>>((Word *)(void *)start);
    CHECK(cudaMemsetAsync(start - 1, 1, 1, b));
    CHECK(cudaMemsetAsync(start + COUNT * sizeof(Word) - is_racy(), 1, 1, b));
    finish();
}

// A warp whose threads together fill whole lines is noted in another way than one that does not.
SCENARIO(widths) {
    const int offset = atoi(arguments[1]);
    clear_between_memsets<char>(offset);
    clear_between_memsets<short>(offset);
    clear_between_memsets<int>(offset);
    clear_between_memsets<double>(offset);
    clear_between_memsets<int4>(offset);
}

SCENARIO(free_waits_for_its_own_users) {
    int *host = pinned(COUNT), *used = on_device(COUNT), *other = on_device(COUNT);
    CHECK(cudaMemcpyAsync(host, used, BYTES, cudaMemcpyDeviceToHost, a));
    CHECK(cudaFree(is_racy() ? other : used));
    EXPECT(host[5] == 0);
}

SCENARIO(query) {
    int *shared = on_device(COUNT), *out = on_device(COUNT);
    fill<<<1, COUNT, 0, a>>>(shared, 200000000);
    while (cudaStreamQuery(a) == cudaErrorNotReady && !is_racy()) usleep(1000);
    copy<<<1, COUNT, 0, b>>>(shared, out);
    finish();
}

// It waits for the work before it, but may return before its own data has landed.
SCENARIO(plain_pageable_upload) {
    int host[COUNT] = {0}, *before = on_device(COUNT), *uploaded = on_device(COUNT), *out = on_device(COUNT);
    fill<<<1, COUNT>>>(before);
    CHECK(cudaMemcpy(uploaded, host, BYTES, cudaMemcpyHostToDevice));
    copy<<<1, COUNT, 0, a>>>(is_racy() ? uploaded : before, out);
    finish();
}

SCENARIO(freed_memory_is_used_again) {
    for (int i = 0; i < 20; i++) {
        int *values;
        CHECK(cudaMallocAsync(&values, BYTES, i % 2 ? a : b));
        fill<<<1, COUNT, 0, i % 2 ? a : b>>>(values);
        CHECK(cudaFreeAsync(values, i % 2 ? a : b));
        CHECK(cudaMalloc(&values, BYTES));
        fill<<<1, COUNT, 0, i % 2 ? a : b>>>(values);
        CHECK(cudaFree(values));
    }
    finish();
}

SCENARIO(registered_again) {
    alignas(4096) static int host[1024];
    int *device = on_device(1024);
    for (int i = 0; i < 2; i++) {
        CHECK(cudaHostRegister(host, sizeof host, cudaHostRegisterDefault));
        CHECK(cudaMemcpyAsync(host, device, sizeof host, cudaMemcpyDeviceToHost, i ? a : b));
        if (is_racy()) host[9] = 1;
        CHECK(cudaHostUnregister(host));
    }
}

SCENARIO(graph_beside_a_stream) {
    int *shared = on_device(COUNT), *out = on_device(COUNT), *host = pinned(COUNT);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    fill<<<1, COUNT, 0, a>>>(shared);
    copy<<<1, COUNT, 0, a>>>(shared, out);
    CHECK(cudaMemcpyAsync(host, out, BYTES, cudaMemcpyDeviceToHost, a));
    CHECK(cudaStreamEndCapture(a, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphLaunch(executable, a));
    CHECK(cudaMemsetAsync(shared, 0, 4, is_racy() ? b : a));
    finish();
    EXPECT(host[5] == 7);
}

SCENARIO(graph_downloads) {
    int *shared = on_device(COUNT), *host = pinned(COUNT);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(host, shared, BYTES, cudaMemcpyDeviceToHost, a));
    CHECK(cudaStreamEndCapture(a, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphLaunch(executable, a));
    fill<<<1, COUNT, 0, is_racy() ? b : a>>>(shared);
    finish();
}

// The rows leave gaps. A race is on the very last byte.
SCENARIO(rows) {
    char *image = on_device<char>(8 * 512), *other = on_device<char>(8 * 512);
    CHECK(cudaMemset2DAsync(image, 512, 1, 100, 8, a));
    CHECK(cudaMemcpy2DAsync(image + 100, 512, other, 512, 412, 7, cudaMemcpyDeviceToDevice, b));
    CHECK(cudaMemsetAsync(image + 7 * 512 + 100 - is_racy(), 0, 400, b));
    finish();
}

SCENARIO(thread_counts_on_anothers_wait) {
    int *shared = on_device(COUNT), *out = on_device(COUNT);
    fill<<<1, COUNT, 0, a>>>(shared);
    std::thread other([] { CHECK(cudaStreamSynchronize(a)); });
    if (!is_racy()) other.join();
    usleep(500);
    copy<<<1, COUNT, 0, b>>>(shared, out);
    if (is_racy()) other.join();
    finish();
}

SCENARIO(own_handler_gets_a_crash) {
    signal(SIGSEGV, [](int) { _exit(42); });
    int *host = pinned(COUNT), *device = on_device(COUNT);
    CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, a));
    *(volatile char *)"constant" = 0;
}

// A race at the very end, with an operation from the very start.
SCENARIO(long_run) {
    int *shared = on_device(COUNT), *own = on_device(COUNT), *out = on_device(COUNT);
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    const cudaStream_t c = new_stream(cudaStreamNonBlocking);
    fill<<<1, COUNT, 0, c>>>(shared);
    for (int i = atoi(arguments[1]); i > 0; i--) {
        CHECK(cudaStreamWaitEvent(i % 2 ? a : b, event, 0));
        CHECK(cudaMemsetAsync(own, 0, BYTES, i % 2 ? a : b));
        CHECK(cudaEventRecord(event, i % 2 ? a : b));
    }
    copy<<<1, COUNT, 0, is_racy() ? a : c>>>(shared, out);
    finish();
}

// ---- The simulator cannot run these

__global__ void wait_for(volatile int *flag, int *out) {
    while (!*flag) continue;
    *out = 1;
}

__global__ void raise_flag(int *data, volatile int *flag) {
    *data = 7;
    __threadfence();
    *flag = 1;
}

__global__ void take_if_raised(const int *data, volatile int *flag, int *out) {
    if (!*flag) return;
    __threadfence();
    *out = *data;
}

// The reader does not have to wait, so only a toolkit that marks strong accesses shows the flag.
SCENARIO(hand_over_by_flag) {
    int *cells = on_device(3);
    raise_flag<<<1, 1, 0, a>>>(cells, cells + 1);
    usleep(100000);
    take_if_raised<<<1, 1, 0, b>>>(cells, cells + 1, cells + 2);
    finish();
}

__constant__ int factor;
__device__ int total;
__global__ void use_variables(int *out) { *out = factor, total = 1; }

// The kernel writes `total` before the host has asked for its address.
SCENARIO(variables) {
    int *out = on_device(1), *host = pinned(1), value = 2;
    const bool is_constant = !strcmp(arguments[0], "constant");
    CHECK(cudaMemcpyToSymbol(factor, &value, sizeof value));
    finish();
    use_variables<<<1, 1, 0, a>>>(out);
    if (is_constant) CHECK(cudaMemcpyToSymbolAsync(factor, host, sizeof *host, 0, cudaMemcpyHostToDevice, b));
    CHECK(cudaMemcpyFromSymbolAsync(&value, total, sizeof value, 0, cudaMemcpyDeviceToHost, is_racy() ? b : a));
    finish();
}

SCENARIO(kernel_waits_for_a_kernel) {
    int *flag = on_device(1), *out = on_device(1);
    fill<<<1, 1, 0, a>>>(out);
    wait_for<<<1, 1, 0, a>>>(flag, out);
    fill<<<1, 1, 0, b>>>(flag, 2000000);
    finish();
}

SCENARIO(kernel_waits_for_the_host) {
    int *flag = pinned(1), *out = on_device(COUNT);
    fill<<<1, 1, 0, a>>>(out + 1);
    wait_for<<<1, 1, 0, a>>>(flag, out);
    fill<<<1, 1, 0, a>>>(out + 1);
    *(volatile int *)flag = 1;
    finish();
}
