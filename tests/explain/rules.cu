// Each program here needs one of the analysis's smaller rules to get the right report:  rules NAME
#include <pthread.h>
#include <unistd.h>

#include "../sim/scenario_table.h"
#include "check.h"

enum { STREAMS = 4, EACH = 16 << 20, MS = 2000000, FULL_GPU = 132 * 4, SHARED_BYTES = 48 << 10 };

static cudaStream_t streams[STREAMS];
static char *device, *pinned;

__global__ void work(char *values, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    if (blockIdx.x == 0) values[0]++;
}

__global__ void never_warmed_up(long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
}

__global__ void read_table(const int4 *table, int *sum, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    if (table[blockIdx.x * blockDim.x + threadIdx.x].x) *sum = 1;
}

static void launch(int chunk, int stream, long long cycles, int blocks = 1) {
    work<<<blocks, 1, SHARED_BYTES, streams[stream]>>>(device + chunk * EACH, cycles);
}

static void upload(int chunk, int stream, size_t bytes = EACH) {
    CHECK(cudaMemcpyAsync(device + chunk * EACH, pinned + chunk * EACH, bytes, cudaMemcpyDefault, streams[stream]));
}

static void download(int chunk, int stream, size_t bytes = EACH) {
    CHECK(cudaMemcpyAsync(pinned + chunk * EACH, device + chunk * EACH, bytes, cudaMemcpyDefault, streams[stream]));
}

// 4 ms on the GPU, 4 on the host, and 1 more. The host reads the result only at the end of its own work.
SCENARIO(result_used_late) {
    launch(0, 0, 4 * MS);
    download(0, 0, 1024);
    CHECK(cudaStreamSynchronize(streams[0]));
    usleep(4000);
    printf("%d\n", pinned[0]);
    launch(1, 1, MS);
}

static void *two_in_turn(void *) {
    for (int i = 0; i < 2; i++) {
        launch(i, i, 4 * MS);
        CHECK(cudaStreamSynchronize(streams[i]));
    }
    return NULL;
}

// The main thread goes on long after the other has ended, but only because that one has ended.
SCENARIO(work_after_join) {
    pthread_t thread;
    launch(2, 2, 0);
    pthread_create(&thread, NULL, two_in_turn, NULL);
    pthread_join(thread, NULL);
    usleep(3000);
    launch(2, 2, MS);
}

SCENARIO(few_long_sleeps) {
    for (int step = 0; step < 4; step++) {
        launch(0, 0, MS);
        while (cudaStreamQuery(streams[0]) == cudaErrorNotReady) usleep(10000);
    }
}

SCENARIO(long_warm_up) {
    never_warmed_up<<<1, 1>>>(4 * MS);
    CHECK(cudaDeviceSynchronize());
    usleep(50000);
    never_warmed_up<<<1, 1>>>(4 * MS);
}

SCENARIO(steps_between_copies) {
    upload(0, 0);
    for (int step = 0; step < 3; step++) launch(0, 0, MS / 10, FULL_GPU);
    download(0, 0);
}

SCENARIO(small_grid_between_copies) {
    upload(0, 0);
    launch(0, 0, MS / 3);
    download(0, 0);
}

// Once the first wait has gone, only cudaFree stands between two kernels that use one buffer.
SCENARIO(only_a_free_between) {
    void *scratch;
    CHECK(cudaMalloc(&scratch, 64));
    launch(0, 0, MS);
    CHECK(cudaStreamSynchronize(streams[0]));
    usleep(1000);
    CHECK(cudaFree(scratch));
    launch(0, 1, MS);
}

// The bulk is three waves of 4 ms. With a priority the short kernel starts after the first, and saves 8 ms of 24.
SCENARIO(three_long_waves) {
    launch(0, 0, 4 * MS, 2 * FULL_GPU);
    launch(2, 2, 4 * MS, FULL_GPU);
    launch(1, 1, 0, FULL_GPU);
    download(1, 1, 1024);
    CHECK(cudaStreamSynchronize(streams[1]));
    printf("%d\n", pinned[EACH]);
    usleep(12000);
    launch(1, 1, 0);
}

// Each kernel computes for half as long as its fetches take.
SCENARIO(computes_while_fetching) {
    for (int i = 0; i < 6; i++)
        read_table<<<EACH / 4 / sizeof(int4) / 1024, 1024, 0, streams[0]>>>((int4 *)pinned, (int *)device, MS / 20);
}

// The small copy could go first, but the bus still has to carry both.
SCENARIO(bus_is_full) {
    CHECK(cudaMemcpyAsync(device, pinned, 3 * EACH, cudaMemcpyDefault, streams[0]));
    upload(3, 1, EACH * 2 / 3);
}

SCENARIO(one_wait_matters) {
    launch(3, 3, MS / 100);
    CHECK(cudaStreamSynchronize(streams[3]));  // harmless
    launch(0, 0, 4 * MS);
    CHECK(cudaStreamSynchronize(streams[0]));
    launch(1, 1, 4 * MS);
}

// A ring gives each pass a buffer, but the two halves of one pass would still share it.
SCENARIO(reuse_within_a_pass) {
    for (int pass = 0; pass < 6; pass++) {
        upload(0, 0, 1024);
        launch(0, 0, MS);
        CHECK(cudaStreamSynchronize(streams[0]));
        upload(0, 1, 1024);
        launch(0, 1, MS);
        CHECK(cudaStreamSynchronize(streams[1]));
    }
}

int main(int, char **argv) {
    Scenario *const scenario = scenario_named(argv[1]);
    CHECK(cudaMalloc(&device, STREAMS * EACH));
    CHECK(cudaMallocHost(&pinned, STREAMS * EACH));
    for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamCreate(&streams[i]));
    CHECK(cudaMemset(device, 0, STREAMS * EACH));
    work<<<1, 1>>>(device, 0);
    read_table<<<1, 1>>>((int4 *)device, (int *)device, 0);
    CHECK(cudaDeviceSynchronize());

    scenario();
    CHECK(cudaDeviceSynchronize());
    return 0;
}
