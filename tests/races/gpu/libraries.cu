// Scenes for --races that need cuBLAS or the driver, and so a GPU. An argument "racy" leaves out a wait.

// flags: -lcublas -lcuda
#include <cublas_v2.h>
#include <cuda.h>

#include <thread>

#include "../../sim/scenario.h"

enum { SIDE = 512, COUNT = SIDE * SIDE, REPEATS = 20 };

static const cudaStream_t a = new_stream(cudaStreamNonBlocking), b = new_stream(cudaStreamNonBlocking);
static const float one = 1, zero = 0;

static cudaStream_t second_stream(void) { return arguments[0] && !strcmp(arguments[0], "racy") ? b : a; }

static cublasHandle_t handle_for(cudaStream_t stream) {
    cublasHandle_t handle;
    EXPECT(!cublasCreate(&handle) && !cublasSetStream(handle, stream));
    return handle;
}

__global__ void fill(float *out) { out[blockIdx.x * SIDE + threadIdx.x] = 1; }

static float *ones(void) {
    float *matrix = on_device<float>(COUNT);
    fill<<<SIDE, SIDE>>>(matrix);
    finish();
    return matrix;
}

static void square(cublasHandle_t handle, const float *in, float *out, int times) {
    while (times--)
        EXPECT(!cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, in, SIDE, in, SIDE, &zero, out,
                            SIDE));
}

static float last_of(const float *matrix, cudaStream_t stream) {
    float value;
    CHECK(cudaMemcpyAsync(&value, matrix + COUNT - 1, sizeof value, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return value;
}

static void expect_square(const float *matrix) {
    const float value = last_of(matrix, second_stream());
    EXPECT(value == SIDE || second_stream() == b);
    finish();
}

SCENARIO(same_product) {
    const cublasHandle_t handle = handle_for(a);
    float *in = ones(), *out = ones();
    square(handle, in, out, REPEATS);
    finish();
    square(handle, in, out, 1);
    CHECK(cudaMemsetAsync(in + COUNT - 1, 0, 1, second_stream()));
    finish();
}

SCENARIO(new_product) {
    const cublasHandle_t handle = handle_for(a);
    float *in = ones(), *out = ones(), *other = ones();
    square(handle, in, out, REPEATS);
    square(handle, in, other, 1);
    expect_square(other);
}

SCENARIO(product_in_a_graph) {
    const cublasHandle_t handle = handle_for(a);
    float *in = ones(), *out = ones(), *other = ones();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    square(handle, in, out, REPEATS);
    CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    square(handle, in, other, 1);
    CHECK(cudaStreamEndCapture(a, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    square(handle, in, out, REPEATS);
    CHECK(cudaGraphLaunch(executable, a));
    expect_square(other);
}

// The arguments stay the same, but the array that they point to changes.
SCENARIO(batched_products) {
    const cublasHandle_t handle = handle_for(a);
    float *matrices[4] = {ones(), ones(), ones(), ones()}, *other = ones(), **array = on_device<float *>(4);
    for (int i = 0; i <= REPEATS; i++) {
        if (i == REPEATS) matrices[3] = other;
        CHECK(cudaMemcpyAsync(array, matrices, sizeof matrices, cudaMemcpyHostToDevice, a));
        EXPECT(!cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, array, SIDE, array, SIDE,
                                   &zero, array + 2, SIDE, 2));
    }
    expect_square(other);
}

SCENARIO(products_on_threads) {
    std::thread threads[4];
    for (std::thread &thread : threads)
        thread = std::thread([in = ones(), stream = new_stream(cudaStreamNonBlocking)] {
            const cublasHandle_t handle = handle_for(stream);
            for (int i = 0; i < 4; i++) {
                float *out;
                CHECK(cudaMalloc(&out, COUNT * sizeof *out));
                square(handle, in, out, REPEATS << i);
                EXPECT(last_of(out, stream) == SIDE);
            }
        });
    for (std::thread &thread : threads) thread.join();
}

// A race is on the very last byte.
SCENARIO(words) {
    char *bytes = on_device<char>(1024);
    EXPECT(!cuMemsetD32Async((CUdeviceptr)bytes, 7, 100, a));
    CHECK(cudaMemsetAsync(bytes + 400 - (second_stream() == b), 0, 100, b));
    finish();
}

__global__ void read_texture(cudaTextureObject_t texture, float *out) { *out = tex1Dfetch<float>(texture, 0); }

SCENARIO(texture) {
    cudaResourceDesc memory = {};
    const cudaTextureDesc plain = {};
    cudaTextureObject_t texture;
    memory.resType = cudaResourceTypeLinear, memory.res.linear.desc = cudaCreateChannelDesc<float>();
    memory.res.linear.devPtr = ones(), memory.res.linear.sizeInBytes = SIDE * sizeof(float);
    CHECK(cudaCreateTextureObject(&texture, &memory, &plain, NULL));
    read_texture<<<1, 1, 0, a>>>(texture, ones());
    finish();
}
