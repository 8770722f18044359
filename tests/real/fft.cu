// flags: -lcufft
// Sorted spectra of chunks, with cuFFT, Thrust and CUB in four streams. Bare, Thrust waits after each algorithm, and
// allocates for each sort. "fixed" uses par_nosync, and sorts with CUB in storage that it keeps.
#include <cufft.h>
#include <stdio.h>
#include <string.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <chrono>
#include <cub/cub.cuh>

static const int COUNT = 1 << 22, SLOTS = 4, CHUNKS = 100;

struct Power {
    __device__ float operator()(cufftComplex value) const { return value.x * value.x + value.y * value.y; }
};

struct Slot {
    cudaStream_t stream;
    cufftHandle plan;
    cufftComplex *host_in, *signal;
    float *host_out, *powers, *sorted, *sum;
    void *storage;
    size_t storage_bytes;
};

static void open_slot(Slot *slot) {
    cub::DeviceRadixSort::SortKeys(NULL, slot->storage_bytes, slot->powers, slot->sorted, COUNT);
    cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
    cufftPlan1d(&slot->plan, COUNT, CUFFT_C2C, 1);
    cufftSetStream(slot->plan, slot->stream);
    cudaMallocHost(&slot->host_in, COUNT * sizeof(cufftComplex));
    cudaMallocHost(&slot->host_out, COUNT * sizeof(float));
    cudaMalloc(&slot->signal, COUNT * sizeof(cufftComplex));
    cudaMalloc(&slot->powers, COUNT * sizeof(float));
    cudaMalloc(&slot->sorted, COUNT * sizeof(float));
    cudaMalloc(&slot->sum, sizeof(float));
    cudaMalloc(&slot->storage, slot->storage_bytes);
    for (int i = 0; i < COUNT; i++) slot->host_in[i] = {(float)(i * 7919u % 1013) / 1013, 0};
}

static void issue_chunk(Slot *slot, bool fixed) {
    const cudaStream_t stream = slot->stream;
    cufftComplex *signal = slot->signal;
    cudaMemcpyAsync(signal, slot->host_in, COUNT * sizeof(cufftComplex), cudaMemcpyHostToDevice, stream);
    cufftExecC2C(slot->plan, signal, signal, CUFFT_FORWARD);
    if (fixed) {
        thrust::transform(thrust::cuda::par_nosync.on(stream), signal, signal + COUNT, slot->powers, Power());
        cub::DeviceRadixSort::SortKeys(slot->storage, slot->storage_bytes, slot->powers, slot->sorted, COUNT, 0, 32,
                                       stream);
    } else {
        thrust::transform(thrust::cuda::par.on(stream), signal, signal + COUNT, slot->sorted, Power());
        thrust::sort(thrust::cuda::par.on(stream), slot->sorted, slot->sorted + COUNT);
    }
    cub::DeviceReduce::Sum(slot->storage, slot->storage_bytes, slot->sorted, slot->sum, COUNT, stream);
    cudaMemcpyAsync(slot->host_out, slot->sorted, COUNT * sizeof(float), cudaMemcpyDeviceToHost, stream);
}

static double time_chunks(Slot *slots, int chunks, bool fixed) {
    const auto start = std::chrono::steady_clock::now();
    for (int chunk = 0; chunk < chunks; chunk++) issue_chunk(&slots[chunk % SLOTS], fixed);
    cudaDeviceSynchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char **argv) {
    const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
    Slot slots[SLOTS] = {};
    for (int i = 0; i < SLOTS; i++) open_slot(&slots[i]);
    time_chunks(slots, 1, fixed);
    printf("elapsed_ms=%.1f\n", time_chunks(slots, CHUNKS, fixed));
    return cudaGetLastError() != cudaSuccess;
}
