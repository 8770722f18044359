// Programs for several simulated GPUs, each with its repair:  several_gpus NAME [fixed]
#include <pthread.h>
#include <time.h>

#include <initializer_list>

#include "../../sim/scenario_table.h"
#include "check.h"

extern const int simulated_gpus = 2;

enum { MOST_GPUS = 4, BYTES = 16 << 20, HALO = 4 << 20, STEPS = 4, MS = 2000000 };

static struct Gpu {
    cudaStream_t stream, second;
    cudaEvent_t start, done, sent;
    char *data, *halo, *pinned, *pageable;
} gpus[MOST_GPUS];
static int count;
static bool fixed;

#define FOR_EACH_GPU for (Gpu *gpu = gpus; gpu < gpus + count && cudaSetDevice(gpu - gpus) == cudaSuccess; gpu++)

__global__ void work(char *values, const char *halo, long long cycles) {
    for (const long long end = clock64() + cycles; cycles && clock64() < end;) continue;
    values[threadIdx.x] += 1 + (halo ? halo[threadIdx.x] : 0);
}

__global__ void unloaded(char *values, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    values[threadIdx.x]++;
}

// Shared memory keeps the blocks on an SM few, so that a few hundred threads fill the GPU.
__global__ void tiles(char *values, size_t piece, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    values[blockIdx.x * piece]++;
}

static void fill_gpu(char *values, size_t bytes, cudaStream_t stream, int waves, long long cycles_a_wave) {
    enum { SHARED_BYTES = 48 << 10, BLOCKS_A_WAVE = 132 * 4 };
    tiles<<<waves * BLOCKS_A_WAVE, 1, SHARED_BYTES, stream>>>(values, bytes / (waves * BLOCKS_A_WAVE), cycles_a_wave);
}

static Gpu *next_of(Gpu *gpu) { return gpus + (gpu - gpus + 1) % count; }
static Gpu *before(Gpu *gpu) { return gpus + (gpu - gpus + count - 1) % count; }

static void wait_for_all(void) { FOR_EACH_GPU CHECK(cudaDeviceSynchronize()); }

static void open_peers(void) { FOR_EACH_GPU CHECK(cudaDeviceEnablePeerAccess(next_of(gpu) - gpus, 0)); }

// ---- The GPUs take turns

SCENARIO(sync_in_loop) {
    FOR_EACH_GPU {
        work<<<1, 32>>>(gpu->data, NULL, 3 * MS);
        if (!fixed) CHECK(cudaDeviceSynchronize());
    }
}

SCENARIO(sync_in_every_step) {
    for (int step = 0; step < STEPS; step++) {
        FOR_EACH_GPU {
            fill_gpu(gpu->data, BYTES, gpu->stream, 2, MS / 2);
            if (!fixed) CHECK(cudaStreamSynchronize(gpu->stream));
        }
        if (fixed) wait_for_all();
    }
}

SCENARIO(timed_in_turn) {
    float ms;
    FOR_EACH_GPU {
        CHECK(cudaEventRecord(gpu->start));
        work<<<1, 32>>>(gpu->data, NULL, 2 * MS);
        CHECK(cudaEventRecord(gpu->done));
        if (fixed) continue;
        CHECK(cudaEventSynchronize(gpu->done));
        CHECK(cudaEventElapsedTime(&ms, gpu->start, gpu->done));
    }
    if (!fixed) return;
    wait_for_all();
    FOR_EACH_GPU CHECK(cudaEventElapsedTime(&ms, gpu->start, gpu->done));
}

SCENARIO(plain_copies) {
    FOR_EACH_GPU {
        if (fixed)
            CHECK(cudaMemcpyAsync(gpu->data, gpu->pinned, BYTES, cudaMemcpyHostToDevice));
        else
            CHECK(cudaMemcpy(gpu->data, gpu->pinned, BYTES, cudaMemcpyHostToDevice));
        work<<<1, 32>>>(gpu->data, NULL, 4 * MS);
        if (fixed)
            CHECK(cudaMemcpyAsync(gpu->pinned, gpu->data, BYTES, cudaMemcpyDeviceToHost));
        else
            CHECK(cudaMemcpy(gpu->pinned, gpu->data, BYTES, cudaMemcpyDeviceToHost));
    }
}

SCENARIO(pageable_downloads) {
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 4 * MS);
        CHECK(cudaMemcpyAsync(fixed ? gpu->pinned : gpu->pageable, gpu->data, BYTES, cudaMemcpyDeviceToHost,
                              gpu->stream));
    }
}

// The wait in the middle is for the first GPU alone, so after the repair it need not wait for the second.
SCENARIO(wait_for_one_gpu) {
    CHECK(cudaSetDevice(1));
    work<<<1, 32>>>(gpus[1].data, NULL, 4 * MS);
    CHECK(cudaMemcpyAsync(fixed ? gpus[1].pinned : gpus[1].pageable, gpus[1].data, 32, cudaMemcpyDeviceToHost));
    CHECK(cudaSetDevice(0));
    work<<<1, 32>>>(gpus->data, NULL, MS / 2);
    CHECK(cudaDeviceSynchronize());
    work<<<1, 32>>>(gpus->data, NULL, 7 * MS / 2);
}

SCENARIO(loading_in_turn) {
    FOR_EACH_GPU if (fixed) unloaded<<<1, 32, 0, gpu->stream>>>(gpu->data, 0);
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 3 * MS);
        unloaded<<<1, 32, 0, gpu->stream>>>(gpu->data, MS / 2);
    }
}

SCENARIO(sum_at_once) {
    int sum = 0;
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 3 * MS);
        CHECK(cudaMemcpyAsync(gpu->pinned, gpu->data, 4, cudaMemcpyDeviceToHost, gpu->stream));
        if (fixed) continue;
        CHECK(cudaStreamSynchronize(gpu->stream));
        sum += gpu->pinned[0];
    }
    wait_for_all();
    FOR_EACH_GPU sum += fixed ? gpu->pinned[0] : 0;
    printf("sum=%d\n", sum);
}

SCENARIO(free_in_loop) {
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 3 * MS);
        if (!fixed) CHECK(cudaFree(gpu->halo));
    }
}

// Each GPU's edge goes to the host as soon as it is made, and after that to the next GPU.
SCENARIO(halo_through_host) {
    for (int step = 0; step < STEPS; step++) {
        FOR_EACH_GPU {
            work<<<1, 32, 0, gpu->stream>>>(gpu->data, gpu->halo, MS);
            if (fixed)
                CHECK(cudaMemcpyAsync(gpu->pinned, gpu->data, HALO, cudaMemcpyDeviceToHost, gpu->stream));
            else
                CHECK(cudaMemcpy(gpu->pinned, gpu->data, HALO, cudaMemcpyDeviceToHost));
        }
        if (fixed) wait_for_all();
        FOR_EACH_GPU CHECK(cudaMemcpyAsync(gpu->halo, before(gpu)->pinned, HALO, cudaMemcpyHostToDevice, gpu->stream));
        wait_for_all();
    }
}

// ---- Copies between GPUs

// Each GPU sends its edge into the half of the next one's halo that this step does not read.
static void exchange_halos(bool with_fence) {
    for (int step = 0; step < STEPS; step++) {
        FOR_EACH_GPU {
            char *target = next_of(gpu)->halo + (step + 1) % 2 * HALO;
            work<<<1, 32, 0, gpu->stream>>>(gpu->data, gpu->halo + step % 2 * HALO, MS);
            if (with_fence)
                CHECK(cudaMemcpyPeer(target, next_of(gpu) - gpus, gpu->data, gpu - gpus, HALO));
            else
                CHECK(cudaMemcpyPeerAsync(target, next_of(gpu) - gpus, gpu->data, gpu - gpus, HALO, gpu->stream));
            if (!with_fence) CHECK(cudaEventRecord(gpu->sent, gpu->stream));
        }
        if (with_fence) continue;
        FOR_EACH_GPU {
            CHECK(cudaStreamWaitEvent(gpu->stream, before(gpu)->sent, 0));
            CHECK(cudaStreamWaitEvent(gpu->stream, next_of(gpu)->sent, 0));
        }
    }
}

SCENARIO(peer_copy_as_fence) {
    open_peers();
    exchange_halos(!fixed);
}

SCENARIO(no_peer_access) {
    if (fixed) open_peers();
    for (int step = 0; step < STEPS; step++) {
        CHECK(cudaSetDevice(0));
        work<<<1, 32, 0, gpus->stream>>>(gpus->data, NULL, MS / 4);
        CHECK(cudaMemcpyPeerAsync(gpus[1].data, 1, gpus->data, 0, BYTES, gpus->stream));
    }
}

// Every other GPU sends to the first, through the host, and they share its link.
SCENARIO(gather_in_turn) {
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, MS / 4);
        if (gpu > gpus)
            CHECK(cudaMemcpyPeerAsync(gpus->halo + (gpu - gpus) * (BYTES / 2), 0, gpu->data, gpu - gpus, BYTES / 2,
                                      gpu->stream));
        if (!fixed) CHECK(cudaStreamSynchronize(gpu->stream));
    }
}

// The next GPU needs only the first kernel's result.
SCENARIO(event_too_late) {
    CHECK(cudaSetDevice(0));
    work<<<1, 32, 0, gpus->stream>>>(gpus->data, NULL, MS / 4);
    CHECK(cudaMemcpyPeerAsync(gpus[1].halo, 1, gpus->data, 0, 32, gpus->stream));
    if (fixed) CHECK(cudaEventRecord(gpus->sent, gpus->stream));
    work<<<1, 32, 0, gpus->stream>>>(gpus->data, NULL, 3 * MS);
    if (!fixed) CHECK(cudaEventRecord(gpus->sent, gpus->stream));
    CHECK(cudaSetDevice(1));
    CHECK(cudaStreamWaitEvent(gpus[1].stream, gpus->sent, 0));
    work<<<1, 32, 0, gpus[1].stream>>>(gpus[1].data, gpus[1].halo, 3 * MS);
}

// ---- Threads

static void *drive(void *data) {
    Gpu *gpu = (Gpu *)data;
    CHECK(cudaSetDevice(gpu - gpus));
    for (int step = 0; step < STEPS; step++) work<<<1, 32>>>(gpu->data, NULL, MS);
    CHECK(cudaDeviceSynchronize());
    return NULL;
}

SCENARIO(joined_in_loop) {
    pthread_t threads[MOST_GPUS];
    for (int i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, drive, &gpus[i]);
        if (!fixed) pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < count && fixed; i++) pthread_join(threads[i], NULL);
}

static void *drive_two_streams(void *data) {
    Gpu *gpu = (Gpu *)data;
    CHECK(cudaSetDevice(gpu - gpus));
    work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 2 * MS);
    if (!fixed) CHECK(cudaDeviceSynchronize());
    work<<<1, 32, 0, gpu->second>>>(gpu->halo, NULL, 2 * MS);
    CHECK(cudaDeviceSynchronize());
    return NULL;
}

SCENARIO(sync_in_each_thread) {
    pthread_t threads[MOST_GPUS];
    for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, drive_two_streams, &gpus[i]);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

// ---- One GPU's mistakes, made on each

SCENARIO(forgotten_stream) {
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 2 * MS);
        work<<<1, 32, 0, fixed ? gpu->stream : 0>>>(gpu->data, NULL, 0);
        work<<<1, 32, 0, gpu->second>>>(gpu->halo, NULL, 2 * MS);
    }
}

SCENARIO(one_stream_each) {
    FOR_EACH_GPU {
        work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 2 * MS);
        work<<<1, 32, 0, fixed ? gpu->second : gpu->stream>>>(gpu->halo, NULL, 2 * MS);
    }
}

SCENARIO(first_launch_on_each) {
    FOR_EACH_GPU if (fixed) unloaded<<<1, 32, 0, gpu->second>>>(gpu->halo, 0);
    FOR_EACH_GPU work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, 2 * MS);
    FOR_EACH_GPU unloaded<<<1, 32, 0, gpu->second>>>(gpu->halo, 2 * MS);
}

// The stages are issued to all the GPUs in turn, so no GPU's operations stand together in the trace.
SCENARIO(one_piece_each) {
    const int chunks = fixed ? 4 : 1;
    const size_t bytes = 2 * BYTES / chunks;
    for (int chunk = 0; chunk < chunks; chunk++) {
        const size_t at = chunk * bytes;
#define STREAM (chunk % 2 ? gpu->second : gpu->stream)
        FOR_EACH_GPU CHECK(cudaMemcpyAsync(gpu->halo + at, gpu->pinned + at, bytes, cudaMemcpyHostToDevice, STREAM));
        FOR_EACH_GPU fill_gpu(gpu->halo + at, bytes, STREAM, 4 / chunks, MS / 4);
        FOR_EACH_GPU CHECK(cudaMemcpyAsync(gpu->pinned + at, gpu->halo + at, bytes, cudaMemcpyDeviceToHost, STREAM));
    }
}

// ---- No finding is due

SCENARIO(unequal_shares) {
    FOR_EACH_GPU fill_gpu(gpu->data, BYTES, gpu->stream, fixed ? 3 : gpu == gpus + 1 ? 2 + count : 2, MS);
}

SCENARIO(until_converged) {
    for (int step = 0, total = 0; step < 8 && total < 1000; step++) {
        FOR_EACH_GPU work<<<1, 32, 0, gpu->stream>>>(gpu->data, NULL, MS / 20);
        FOR_EACH_GPU CHECK(cudaMemcpyAsync(gpu->pinned, gpu->data, 4, cudaMemcpyDeviceToHost, gpu->stream));
        FOR_EACH_GPU {
            CHECK(cudaStreamSynchronize(gpu->stream));
            total += gpu->pinned[0];
        }
    }
}

// Each GPU needs the whole result of the one before.
SCENARIO(chain_of_gpus) {
    FOR_EACH_GPU {
        if (gpu > gpus) CHECK(cudaMemcpy(gpu->halo, before(gpu)->pinned, 32, cudaMemcpyHostToDevice));
        work<<<1, 32>>>(gpu->data, gpu->halo, 2 * MS);
        CHECK(cudaMemcpy(gpu->pinned, gpu->data, 32, cudaMemcpyDeviceToHost));
    }
}

SCENARIO(timer_of_one_gpu) {
    float ms;
    CHECK(cudaSetDevice(0));
    CHECK(cudaEventRecord(gpus->start));
    FOR_EACH_GPU work<<<1, 32>>>(gpu->data, NULL, (1 + gpu - gpus) * MS);
    CHECK(cudaSetDevice(0));
    if (fixed) wait_for_all();
    CHECK(cudaSetDevice(0));
    CHECK(cudaEventRecord(gpus->done));
    CHECK(cudaEventSynchronize(gpus->done));
    CHECK(cudaEventElapsedTime(&ms, gpus->start, gpus->done));
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void set_up(Gpu *gpu) {
    CHECK(cudaStreamCreate(&gpu->stream));
    CHECK(cudaStreamCreate(&gpu->second));
    CHECK(cudaEventCreate(&gpu->start));
    CHECK(cudaEventCreate(&gpu->done));
    CHECK(cudaEventCreate(&gpu->sent));
    CHECK(cudaMalloc(&gpu->data, BYTES));
    CHECK(cudaMalloc(&gpu->halo, 2 * BYTES));
    CHECK(cudaMallocHost(&gpu->pinned, 2 * BYTES));
    gpu->pageable = (char *)malloc(BYTES);
    for (char *read : {gpu->data, gpu->halo, gpu->halo + HALO}) CHECK(cudaMemset(read, 0, 32));
}

int main(int argc, char **argv) {
    Scenario *const scenario = scenario_named(argv[1]);
    fixed = argc > 2;
    CHECK(cudaGetDeviceCount(&count));
    FOR_EACH_GPU set_up(gpu);
    FOR_EACH_GPU {
        work<<<1, 32>>>(gpu->data, NULL, 0);
        tiles<<<1, 1>>>(gpu->data, 0, 0);
    }
    FOR_EACH_GPU CHECK(cudaDeviceSynchronize());

    const double begun = now_ms();
    scenario();
    wait_for_all();
    printf("elapsed_ms=%.3f\n", now_ms() - begun);
    return 0;
}
