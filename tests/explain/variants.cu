// Mistakes written unlike those in cases/, each with its repair:  variants NAME [fixed]
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "../sim/scenario_table.h"
#include "check.h"

enum { STREAMS = 4, EACH = 1 << 22, LARGE = 96 << 20, MS = 2000000 };

static cudaStream_t streams[STREAMS], apart;
static cudaEvent_t start, stop, joined;
static char *device, *pinned, *large_device, *large_pinned;
static bool fixed;

__global__ void work(char *values, long long cycles) {
    for (const long long end = clock64() + cycles; cycles && clock64() < end;) continue;
    values[threadIdx.x]++;
}

// Each block works on a piece of its own.
__global__ void tiles(char *values, size_t piece, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    values[blockIdx.x * piece]++;
}

// Shared memory keeps the blocks on an SM few, so that a few hundred threads fill the GPU.
static void launch_waves(int waves, char *values, size_t bytes, cudaStream_t stream, long long cycles_a_wave) {
    enum { SHARED_BYTES = 48 << 10 };
    int sms, blocks_per_sm;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, tiles, 1, SHARED_BYTES));
    const int blocks = waves * sms * blocks_per_sm;
    tiles<<<blocks, 1, SHARED_BYTES, stream>>>(values, bytes / blocks, cycles_a_wave);
}

static void launch(int chunk, cudaStream_t stream, long long cycles = MS) {
    work<<<1, 32, 0, stream>>>(device + chunk * EACH, cycles);
}

static void copy(int chunk, cudaMemcpyKind kind, cudaStream_t stream, size_t bytes = EACH) {
    char *there = device + chunk * EACH, *here = pinned + chunk * EACH;
    const bool up = kind == cudaMemcpyHostToDevice;
    CHECK(cudaMemcpyAsync(up ? there : here, up ? here : there, bytes, kind, stream));
}

static cudaGraphExec_t capture(int launches, long long cycles) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < launches; i++) launch(0, apart, cycles);
    CHECK(cudaStreamEndCapture(apart, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// ---- Slow

SCENARIO(tiny_kernels) {
    const cudaGraphExec_t step = fixed ? capture(40, 0) : NULL;
    for (int i = 0; i < 25; i++)
        if (fixed)
            CHECK(cudaGraphLaunch(step, apart));
        else
            for (int j = 0; j < 40; j++) launch(0, apart, 0);
}

SCENARIO(word_by_word) {
    launch(0, 0, MS / 10);
    for (int i = 0; i < (fixed ? 1 : 300); i++)
        CHECK(cudaMemcpy(pinned + 4 * i, device + 4 * i, fixed ? 1200 : 4, cudaMemcpyDeviceToHost));
}

SCENARIO(graph_every_pass) {
    cudaGraphExec_t step = NULL;
    for (int pass = 0; pass < 20; pass++) {
        if (!step) step = capture(20, 0);
        CHECK(cudaGraphLaunch(step, apart));
        CHECK(cudaStreamSynchronize(apart));
        if (fixed) continue;
        CHECK(cudaGraphExecDestroy(step));
        step = NULL;
    }
}

SCENARIO(register_every_pass) {
    static char frame[EACH];
    for (int pass = 0; pass < 20; pass++) {
        if (!fixed || pass == 0) CHECK(cudaHostRegister(frame, EACH, cudaHostRegisterDefault));
        CHECK(cudaMemcpyAsync(device, frame, EACH, cudaMemcpyHostToDevice, apart));
        launch(0, apart, MS / 4);
        CHECK(cudaStreamSynchronize(apart));
        if (!fixed) CHECK(cudaHostUnregister(frame));
    }
}

static void CUDART_CB log_result(cudaStream_t, cudaError_t, void *is_slow) {
    if (is_slow) usleep(6000);
}

// The slow one is the last thing in its stream, and holds up only the other streams' host functions.
SCENARIO(callback_holds_others) {
    for (int i = 0; i < STREAMS; i++) {
        launch(i, streams[i], i ? MS : MS / 2);
        CHECK(cudaStreamAddCallback(streams[i], log_result, i || fixed ? NULL : &fixed, 0));
        if (i) launch(i, streams[i], 6 * MS);
    }
}

SCENARIO(event_after_each) {
    for (int i = 0; i < STREAMS; i++) {
        launch(i, streams[i], 2 * MS);
        CHECK(cudaEventRecord(joined, streams[i]));
        if (!fixed) CHECK(cudaEventSynchronize(joined));
    }
}

SCENARIO(sync_in_one_stream) {
    for (int i = 0; i < STREAMS; i++) {
        launch(i, streams[fixed ? i : 0], 2 * MS);
        if (!fixed) CHECK(cudaStreamSynchronize(streams[0]));
    }
}

SCENARIO(read_each_result) {
    int sum = 0;
    for (int i = 0; i < STREAMS; i++) {
        launch(i, streams[i], 2 * MS);
        copy(i, cudaMemcpyDeviceToHost, streams[i], 32);
        if (fixed) continue;
        CHECK(cudaStreamSynchronize(streams[i]));
        sum += pinned[i * EACH];
    }
    for (int i = 0; fixed && i < STREAMS; i++) {
        CHECK(cudaStreamSynchronize(streams[i]));
        sum += pinned[i * EACH];
    }
    printf("sum=%d\n", sum);
}

SCENARIO(plain_copies) {
    static char frame[EACH];
    for (int pass = 0; pass < 6; pass++) {
        CHECK(cudaMemcpy(device, fixed ? pinned : frame, EACH, cudaMemcpyHostToDevice));
        launch(0, 0, MS / 50);
        CHECK(cudaMemcpy(fixed ? pinned : frame, device, EACH, cudaMemcpyDeviceToHost));
    }
}

// The second kernel needs the first, but the others do not.
SCENARIO(read_each_mapped) {
    for (int i = 0; i < STREAMS; i++) {
        work<<<1, 32, 0, streams[i]>>>(pinned + i * EACH, 4 * MS);
        if (!fixed) CHECK(cudaStreamSynchronize(streams[i]));
        if (!fixed) printf("%d\n", pinned[i * EACH]);
    }
}

SCENARIO(wait_too_wide) {
    launch(0, streams[0], 3 * MS);
    CHECK(cudaEventRecord(joined, streams[0]));
    CHECK(fixed ? cudaStreamWaitEvent(streams[1], joined, 0) : cudaDeviceSynchronize());
    launch(0, streams[1], MS);
    launch(2, streams[2], 4 * MS);
}

// The consumer needs the producer, but its event also covers a chore.
SCENARIO(record_after_chore) {
    launch(0, streams[0]);
    if (fixed) CHECK(cudaEventRecord(joined, streams[0]));
    launch(1, streams[0], 4 * MS);
    if (!fixed) CHECK(cudaEventRecord(joined, streams[0]));
    CHECK(cudaStreamWaitEvent(streams[1], joined, 0));
    launch(0, streams[1], 4 * MS);
}

// Only the last kernel needs the other stream's result.
SCENARIO(wait_too_soon) {
    launch(0, streams[0], 4 * MS);
    CHECK(cudaEventRecord(joined, streams[0]));
    if (!fixed) CHECK(cudaStreamWaitEvent(streams[1], joined, 0));
    launch(1, streams[1], 4 * MS);
    if (fixed) CHECK(cudaStreamWaitEvent(streams[1], joined, 0));
    launch(0, streams[1]);
}

// One event is recorded in each stream and waited for by the next, although the streams share nothing.
SCENARIO(event_passed_on) {
    for (int i = 0; i < STREAMS; i++) {
        if (i && !fixed) CHECK(cudaStreamWaitEvent(streams[i], joined, 0));
        launch(i, streams[i], 2 * MS);
        CHECK(cudaEventRecord(joined, streams[i]));
    }
}

SCENARIO(all_in_one_piece) {
    enum { WAVES = 8 };
    const int chunks = fixed ? WAVES : 1;
    const size_t bytes = LARGE / chunks;
    for (int i = 0; i < chunks; i++) {
        const cudaStream_t stream = streams[i % STREAMS];
        CHECK(cudaMemcpyAsync(large_device + i * bytes, large_pinned + i * bytes, bytes, cudaMemcpyDefault, stream));
        launch_waves(WAVES / chunks, large_device + i * bytes, bytes, stream, MS * 3 / 8);
        CHECK(cudaMemcpyAsync(large_pinned + i * bytes, large_device + i * bytes, bytes, cudaMemcpyDefault, stream));
    }
}

// Each of three kernels fills the GPU, and the host has a long job to do with the short one's result.
SCENARIO(urgent_behind_others) {
    int least, greatest;
    cudaStream_t urgent;
    CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, fixed ? greatest : least));
    for (int i = 1; i < STREAMS; i++) launch_waves(4, device + i * EACH, EACH, streams[i], MS);
    launch_waves(1, device, EACH, urgent, 0);
    launch(0, urgent, 0);
    copy(0, cudaMemcpyDeviceToHost, urgent, 32);
    CHECK(cudaStreamSynchronize(urgent));
    for (const double end = now_ms() + 8; now_ms() < end;) continue;
    launch(0, urgent, pinned[0] & 1);
}

// The next pass's input is fetched early, and the table that this pass's kernel needs queues behind it.
SCENARIO(table_behind_bulk) {
    const size_t bytes = 1 << 20;
    for (int pass = 0; pass < 3; pass++) {
        if (fixed) copy(0, cudaMemcpyHostToDevice, streams[0], bytes);
        CHECK(cudaMemcpyAsync(large_device, large_pinned, LARGE, cudaMemcpyHostToDevice, streams[1]));
        if (!fixed) copy(0, cudaMemcpyHostToDevice, streams[0], bytes);
        launch(0, streams[0], 2 * MS);
        CHECK(cudaDeviceSynchronize());
    }
}

// The host fills the buffer again at once, which is safe only while it is pageable.
SCENARIO(refill_after_upload) {
    static char frame[EACH];
    for (int i = 0; i < STREAMS; i++) {
        frame[0] = (char)i;
        CHECK(cudaMemcpyAsync(device + i * EACH, frame, EACH, cudaMemcpyHostToDevice, streams[i]));
    }
}

// The other stream's kernel does not need the event, but the free after it does.
SCENARIO(wait_guards_free) {
    char *scratch;
    CHECK(cudaMallocAsync(&scratch, 32, streams[0]));
    CHECK(cudaMemsetAsync(scratch, 0, 32, streams[0]));
    work<<<1, 32, 0, streams[0]>>>(scratch, 4 * MS);
    CHECK(cudaEventRecord(joined, streams[0]));
    CHECK(cudaStreamWaitEvent(streams[1], joined, 0));
    launch(1, streams[1], 4 * MS);
    CHECK(cudaFreeAsync(scratch, streams[1]));
}

static void *run_in_each_stream(void *) {
    event_after_each();
    CHECK(cudaDeviceSynchronize());
    return NULL;
}

// The second thread is started once the first has ended, so a fix to the first lets it start sooner.
SCENARIO(threads_in_turn) {
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_in_each_stream, NULL);
        pthread_join(thread, NULL);
    }
}

// ---- Wrong

static void read_timer(void) {
    float ms;
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
}

SCENARIO(timer_without_join) {
    CHECK(cudaEventRecord(start, streams[0]));
    for (int i = 0; i < STREAMS; i++) launch(i, streams[i], (i + 1) * MS);
    for (int i = 1; fixed && i < STREAMS; i++) {
        CHECK(cudaEventRecord(joined, streams[i]));
        CHECK(cudaStreamWaitEvent(streams[0], joined, 0));
    }
    CHECK(cudaEventRecord(stop, streams[0]));
    read_timer();
}

// The start event queues behind other work, so the kernel is half done by then.
SCENARIO(timer_starts_late) {
    launch(1, streams[1], 2 * MS);
    CHECK(cudaEventRecord(start, streams[fixed ? 0 : 1]));
    launch(0, streams[0], 4 * MS);
    CHECK(cudaEventRecord(stop, streams[0]));
    read_timer();
}

SCENARIO(memset_escapes) {
    cudaGraph_t graph;
    cudaGraphExec_t step;
    CHECK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeRelaxed));
    CHECK(cudaMemsetAsync(device, 0, 32, fixed ? apart : streams[1]));
    launch(0, apart);
    CHECK(cudaStreamEndCapture(apart, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&step, graph, 0));
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < 3; i++) CHECK(cudaGraphLaunch(step, apart));
}

SCENARIO(graph_outlives_buffer) {
    char *kept = device;
    CHECK(cudaMalloc(&device, 32));
    CHECK(cudaMemset(device, 0, 32));
    CHECK(cudaDeviceSynchronize());
    const cudaGraphExec_t step = capture(1, MS);
    if (!fixed) CHECK(cudaFree(device));
    device = kept;
    CHECK(cudaGraphLaunch(step, apart));
}

static cudaGraphExec_t capture_upload(const char *from) {
    cudaGraph_t graph;
    cudaGraphExec_t step;
    CHECK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device, from, 32, cudaMemcpyHostToDevice, apart));
    CHECK(cudaStreamEndCapture(apart, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&step, graph, 0));
    return step;
}

static __attribute__((noinline)) cudaGraphExec_t capture_settings(void) {
    const char settings[32] = {1};
    return capture_upload(fixed ? pinned : settings);
}

SCENARIO(graph_outlives_local) { CHECK(cudaGraphLaunch(capture_settings(), apart)); }

SCENARIO(graph_outlives_malloc) {
    char *settings = (char *)calloc(32, 1);
    const cudaGraphExec_t step = capture_upload(settings);
    if (!fixed) free(settings);
    CHECK(cudaGraphLaunch(step, apart));
}

// ---- Right

SCENARIO(timer_for_each_stream) {
    cudaEvent_t events[2][STREAMS];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < STREAMS; i++) {
            CHECK(cudaEventCreate(&events[side][i]));
            CHECK(cudaEventRecord(events[side][i], streams[i]));
        }
        for (int i = 0; !side && i < STREAMS; i++) launch(i, streams[i], 4 * MS);
    }
    for (int i = 0; i < STREAMS; i++) start = events[0][i], stop = events[1][i], read_timer();
}

SCENARIO(timer_around_sync) {
    CHECK(cudaEventRecord(start));
    launch(0, apart, 4 * MS);
    CHECK(cudaStreamSynchronize(apart));
    CHECK(cudaEventRecord(stop));
    read_timer();
}

SCENARIO(timer_beside_a_chore) {
    CHECK(cudaEventRecord(start, streams[0]));
    launch(0, streams[0], 8 * MS);
    launch(1, streams[1]);
    CHECK(cudaEventRecord(stop, streams[0]));
    read_timer();
}

SCENARIO(timer_for_each_pass) {
    for (int pass = 0; pass < 8; pass++) {
        CHECK(cudaEventRecord(start, streams[0]));
        launch(pass % STREAMS, streams[0]);
        CHECK(cudaEventRecord(stop, streams[0]));
        read_timer();
        for (const double end = now_ms() + 1; now_ms() < end;) continue;
    }
}

SCENARIO(one_task) {
    CHECK(cudaMemcpy(device, pinned, EACH, cudaMemcpyHostToDevice));
    launch(0, 0);
    CHECK(cudaMemcpy(pinned, device, EACH, cudaMemcpyDeviceToHost));
}

int main(int argc, char **argv) {
    Scenario *const scenario = scenario_named(argv[1]);
    fixed = argc > 2;
    CHECK(cudaMalloc(&device, STREAMS * EACH));
    CHECK(cudaMallocHost(&pinned, STREAMS * EACH));
    for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamCreate(&streams[i]));
    CHECK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventCreate(&joined));
    CHECK(cudaMemset(device, 0, STREAMS * EACH));
    if (strstr(argv[1], "_piece") || strstr(argv[1], "_bulk")) {
        CHECK(cudaMalloc(&large_device, LARGE));
        CHECK(cudaMallocHost(&large_pinned, LARGE));
    }
    launch(0, 0, 0);
    tiles<<<1, 1>>>(device, 0, 0);
    CHECK(cudaStreamAddCallback(apart, log_result, NULL, 0));  // the first starts a thread
    CHECK(cudaDeviceSynchronize());

    const double begun = now_ms();
    scenario();
    CHECK(cudaDeviceSynchronize());
    printf("elapsed_ms=%.3f\n", now_ms() - begun);
    return 0;
}
