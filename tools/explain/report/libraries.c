// The cures in each library's words, and how a trace shows which library a program is written with.
#include "libraries.h"

#include <regex.h>

#define SEE_PAGE " See docs/pytorch.md."

enum { PYTORCH, CUPY, NUMBA, JAX, THRUST, LIBRARIES };

static const struct {
    const char *kernels;  // a regular expression that its kernels' names match
    Library words;
    RaceCures races;
} libraries[LIBRARIES] = {
    [PYTORCH] =
        {"^at::native::",
         {.cures = {[PIN_MEMORY] = "Pin the tensors once, with DataLoader(pin_memory=True) or tensor.pin_memory(), and "
                                   "move them with .to(device, non_blocking=True)." SEE_PAGE,
                    [PASS_STREAM] = "Run that work inside `with torch.cuda.stream(side):`." SEE_PAGE,
                    [WAIT_LATER] =
                        "Every .item(), .cpu(), print or `if` on a tensor blocks the host, and so does .to(device) "
                        "without non_blocking=True. Keep sums on the GPU, and read them once after the loop." SEE_PAGE,
                    [SPLIT_STREAM] =
                        "Upload the next batch inside `with torch.cuda.stream(side):`, with non_blocking=True. Before "
                        "you use it, call torch.cuda.current_stream().wait_stream(side) and record_stream on the "
                        "tensor." SEE_PAGE,
                    [RAISE_PRIORITY] = "Run the short work in a torch.cuda.Stream(priority=-1)." SEE_PAGE,
                    [MERGE_OPERATIONS] = "Use larger batches, torch.compile, or torch.cuda.graph." SEE_PAGE,
                    [SET_UP_ONCE] = "Pin buffers and create streams once, before the loop, and do not call "
                                    "torch.cuda.empty_cache() inside it." SEE_PAGE},
          .for_slow_loader = "Give the DataLoader more workers, with num_workers, or do less work for each sample.",
          .way_to_order = "wait_stream"},
         {.name = "PyTorch",
          .for_host =
              "A copy with non_blocking=True is not done when it returns. Call synchronize() on its stream, or on an "
              "event recorded after it, before the CPU uses the tensor." SEE_PAGE,
          .for_streams = "Call later.wait_stream(earlier), where the default stream is torch.cuda.default_stream().",
          .for_used_again = "If the two use different tensors, the first was freed and its memory used again: call "
                            "record_stream on it, with the stream that still uses it.",
          .has_pool = true}},
    [CUPY] =
        {"^cupy_",
         {.cures =
              {[PIN_MEMORY] = "Make the host arrays once, with cupyx.empty_pinned. Copy with x.set(host, stream=s) and "
                              "cupy.asnumpy(x, stream=s, out=host, blocking=False), and call s.synchronize() before "
                              "you touch them." SEE_PAGE,
               [PASS_STREAM] =
                   "Run that work inside `with s:`, where s is the stream of the work that it belongs with." SEE_PAGE,
               [WAIT_LATER] = "Every x.get(), cupy.asnumpy(x), float(x), print or `if` on an array blocks the host. "
                              "Keep sums on the GPU, and read them once after the loop. Download arrays with "
                              "x.get(out=pinned, blocking=False), and call synchronize() before you use them." SEE_PAGE,
               [SPLIT_STREAM] = "Make a cupy.cuda.Stream(non_blocking=True) for each independent task, and run the "
                                "task inside `with s:`." SEE_PAGE,
               [RAISE_PRIORITY] = "Run the short work in a cupy.cuda.Stream(priority=-1)." SEE_PAGE,
               [MERGE_OPERATIONS] = "Use larger arrays, join elementwise steps with @cupy.fuse, or make a graph with "
                                    "s.begin_capture() and s.end_capture()." SEE_PAGE,
               [SET_UP_ONCE] = "Make streams and pinned arrays once, before the loop, and do not call a pool's "
                               "free_all_blocks() inside it." SEE_PAGE},
          .way_to_order = "wait_event"},
         {.name = "CuPy",
          .for_host = "A copy of a pinned array is not done when x.set or cupy.asnumpy(blocking=False) returns. Call "
                      "synchronize() on its stream before you use the host array." SEE_PAGE,
          .for_streams = "Call later.wait_event(earlier.record()), where the default stream is cupy.cuda.Stream.null.",
          .for_used_again = "If the two use different arrays, the first was freed and its memory used again: keep a "
                            "reference to it until the other stream has finished with it.",
          .has_pool = true}},
    [NUMBA] =
        {"^(cudapy::|_ZN6cudapy)|\\[abi:v[0-9]+]\\[abi:",  // numba-cuda has only the two tags
         {.cures =
              {[PIN_MEMORY] = "Make the host arrays once, with cuda.pinned_array. Give stream=s to copy_to_device and "
                              "copy_to_host, and call s.synchronize() before you touch them." SEE_PAGE,
               [PASS_STREAM] = "Give the launch its stream, as in kernel[blocks, threads, s](...), and give each copy "
                               "stream=s." SEE_PAGE,
               [WAIT_LATER] = "A copy with no stream= blocks the host, and so does a launch that is given a NumPy "
                              "array. Keep the data in device arrays, give each copy a stream, and call synchronize() "
                              "once after the loop." SEE_PAGE,
               [SPLIT_STREAM] = "Make a cuda.stream() for each independent task, and give it to the task's launches "
                                "and copies." SEE_PAGE,
               [MERGE_OPERATIONS] =
                   "Give each kernel more to do: use larger arrays, or move the Python loop into the kernel." SEE_PAGE,
               [SET_UP_ONCE] = "Make the arrays once, before the loop, with cuda.device_array and cuda.pinned_array, "
                               "and fill them with copy_to_device." SEE_PAGE},
          .way_to_order = "a cuda.event(), its record and its wait"},
         {.name = "Numba",
          .for_host = "A copy with stream=s is not done when it returns. Call s.synchronize() before you use the host "
                      "array." SEE_PAGE,
          .for_streams = "Make e = cuda.event(), and call e.record(earlier) and then e.wait(later). Or give both the "
                         "same stream."}},
    [JAX] =
        {"^((loop|input)_[a-z_]*|gemm_)fusion(_dot[a-z_]*)?([_.][0-9]+)*$",
         {.cures = {[PIN_MEMORY] = "Keep the arrays on the GPU between steps. Send the next batch early with "
                                   "jax.device_put, and start a download early with x.copy_to_host_async()." SEE_PAGE,
                    [WAIT_LATER] = "Every block_until_ready(), float(x), numpy.asarray(x), print or `if` on an array "
                                   "blocks the host. Keep sums on the GPU, and read them once after the loop." SEE_PAGE,
                    [SPLIT_STREAM] = "JAX chooses the streams itself. Send the next batch early with jax.device_put, "
                                     "and join independent calls with jax.vmap." SEE_PAGE,
                    [MERGE_OPERATIONS] =
                        "Put the whole step under jax.jit, and a loop of steps in jax.lax.scan." SEE_PAGE},
          .for_slow_loader = "JAX first copies a NumPy argument to pinned memory. Keep the batches on the GPU, or send "
                             "the next one early with jax.device_put, before you wait for this step's result."},
         {.name = "JAX",
          .for_host =
              "JAX may still be reading a NumPy array after jax.device_put returns. Call block_until_ready() on "
              "the result before you change the array." SEE_PAGE,
          .for_streams =
              "JAX orders its own work, so look at what it shares with other code. Call block_until_ready() "
              "on an array before you hand it over, and let a foreign call use the stream that JAX gives it.",
          .has_pool = true}},
    [THRUST] =
        {"thrust::|^cub::",  // most of its algorithms are CUB's kernels
         {.cures =
              {[PASS_STREAM] =
                   "A Thrust algorithm takes its stream from its first argument: thrust::cuda::par_nosync.on(stream).",
               [WAIT_LATER] = "If Thrust made this call: thrust::cuda::par waits after each algorithm, and "
                              "thrust::cuda::par_nosync.on(stream) only where it must. One that returns a value, such "
                              "as thrust::reduce, always waits; CUB's leaves the value on the GPU.",
               [SET_UP_ONCE] =
                   "If Thrust made this call: thrust::sort and others allocate temporary storage each time, and so "
                   "does each new device_vector. Keep the vectors, and call CUB with storage that you keep."},
          .only_adds = true},
         {.name = "Thrust",
          .only_adds = true,
          .for_streams = "A Thrust algorithm runs in the default stream unless its first argument names another, as "
                         "thrust::cuda::par.on(stream) does. With par_nosync it may return before it is done."}},
};

static long launches_of(int library, const KernelCounts *kernels) {
    regex_t pattern;
    if (regcomp(&pattern, libraries[library].kernels, REG_EXTENDED | REG_NOSUB)) return 0;
    long launches = 0;
    for (const KernelCount *kernel = kernels->all; kernel < kernels->all + kernels->count; kernel++)
        if (!regexec(&pattern, kernel->name, 0, NULL, 0)) launches += kernel->launches;
    regfree(&pattern);
    return launches;
}

// A program may load several, so the one with the most launches is chosen. The others use Thrust inside.
static int library_of_run(void) {
    const KernelCounts kernels = count_kernels();
    int chosen = trace.is_pytorch ? PYTORCH : trace.is_cupy ? CUPY : NONE;
    long most = 0;
    for (int library = 0; library < THRUST; library++) {
        const long launches = launches_of(library, &kernels);
        if (launches <= most) continue;
        most = launches;
        chosen = library;
    }
    return chosen == NONE && launches_of(THRUST, &kernels) ? THRUST : chosen;
}

const Library *find_library(void) {
    const int library = library_of_run();
    return library == NONE ? NULL : &libraries[library].words;
}

const RaceCures *find_race_cures(void) {
    const int library = library_of_run();
    return library == NONE ? NULL : &libraries[library].races;
}
