// The stand-in's side that listens to the simulator. Each LISTEN takes the place of one of its functions.
#include <string.h>

#include "sim/runtime/runtime.h"
#include "stand_in.h"

#define LISTEN(Result, name, ...)                                             \
    Result __real_##name(__VA_ARGS__);                                        \
    __attribute__((visibility("default"))) Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

static _Thread_local struct {
    const char *name;     // the driver's
    void *parameters[8];  // as many as cuLaunchKernel has words
    Stream *graph_stream;
} call;
static void *patch_data;  // by the operation's serial number

static const char *driver_name(const char *name) {
    static void *names;
    const char **known = (const char **)slot_in(&names, (uintptr_t)name);
    if (!strcmp(name, "cudaDeviceSynchronize")) return "cuCtxSynchronize";
    if (!strcmp(name, "cudaHostRegister")) return "cuMemHostRegister_v2";
    const bool is_per_thread = strstr(name, "Stream") && !find_stream(0)->is_legacy;
    return *known ? *known : (*known = format("cu%s%s", name + strlen("cuda"), is_per_thread ? "_ptsz" : ""));
}

// The simulator runs a kernel's own function to launch it, and that would be taken for the launch's line.
Site __wrap_site_here(void);
Site __wrap_site_here(void) { return call.name ? CALL_SITE : site_here(); }

static bool is_in(const char *part) { return call.name && strstr(call.name, part); }

void *stream_for(void *handle) { return find_stream(handle); }

// The simulator frees an operation that nothing keeps.
const bool *end_of_work_in(void *stream) {
    Op **kept = allocate(1, sizeof *kept);
    keep_op(kept, last_op_in(stream));
    return &(*kept)->done;
}

LISTEN(bool, begin_call, const char *name, Site site, Site caller) {
    static bool has_context[MAX_GPUS];
    const bool may_go_on = __real_begin_call(name, site, caller);
    request.holds_faults = true;
    current_gpu = this_host()->gpu;
    if (!has_context[current_gpu]) has_context[current_gpu] = true, tell_context(legacy_stream_of(current_gpu));
    tell_call(call.name = driver_name(name), call.parameters, NULL);
    return may_go_on;
}

LISTEN(cudaError_t, end_call, const char *name, Site site, cudaError_t result) {
    if (call.graph_stream) tell_graph(call.parameters[0], call.graph_stream, false);
    tell_call(call.name, call.parameters, &(int){result});
    memset(&call, 0, sizeof call);
    return __real_end_call(name, site, result);
}

// clang-format off
#define PASS(name, ...) (memcpy(call.parameters, (void *[8]){__VA_ARGS__}, sizeof call.parameters), __real_##name)
LISTEN(cudaError_t, cudaStreamCreateWithFlags, cudaStream_t *s, unsigned flags) { return PASS(cudaStreamCreateWithFlags, s, (void *)(uintptr_t)flags)(s, flags); }
LISTEN(cudaError_t, cudaStreamCreateWithPriority, cudaStream_t *s, unsigned flags, int priority) { return PASS(cudaStreamCreateWithPriority, s, (void *)(uintptr_t)flags)(s, flags, priority); }
LISTEN(cudaError_t, cudaStreamSynchronize, cudaStream_t s) { return PASS(cudaStreamSynchronize, s)(s); }
LISTEN(cudaError_t, cudaStreamQuery, cudaStream_t s) { return PASS(cudaStreamQuery, s)(s); }
LISTEN(cudaError_t, cudaStreamWaitEvent, cudaStream_t s, cudaEvent_t e, unsigned flags) { return PASS(cudaStreamWaitEvent, s, e)(s, e, flags); }
LISTEN(cudaError_t, cudaEventRecord, cudaEvent_t e, cudaStream_t s) { return PASS(cudaEventRecord, e, s)(e, s); }
LISTEN(cudaError_t, cudaEventSynchronize, cudaEvent_t e) { return PASS(cudaEventSynchronize, e)(e); }
LISTEN(cudaError_t, cudaEventQuery, cudaEvent_t e) { return PASS(cudaEventQuery, e)(e); }
LISTEN(cudaError_t, cudaEventElapsedTime, float *ms, cudaEvent_t a, cudaEvent_t b) { return PASS(cudaEventElapsedTime, ms, a, b)(ms, a, b); }
LISTEN(cudaError_t, cudaLaunchHostFunc, cudaStream_t s, cudaHostFn_t f, void *data) { return PASS(cudaLaunchHostFunc, s)(s, f, data); }
LISTEN(cudaError_t, cudaStreamAddCallback, cudaStream_t s, cudaStreamCallback_t f, void *data, unsigned flags) { return PASS(cudaStreamAddCallback, s)(s, f, data, flags); }
LISTEN(cudaError_t, cudaGraphLaunch, cudaGraphExec_t graph, cudaStream_t s) { return PASS(cudaGraphLaunch, graph, s)(graph, s); }
// clang-format on

LISTEN(void, open_stream, Stream *stream) {
    __real_open_stream(stream);
    if (is_in("StreamCreate")) tell_stream(stream);
}

static bool is_host_memory(const Allocation *allocation) {
    return allocation->buffer.kind == PINNED_MEMORY || allocation->buffer.kind == REGISTERED_MEMORY;
}

LISTEN(Allocation *, add_allocation, uintptr_t base, Buffer buffer) {
    Allocation *added = __real_add_allocation(base, buffer);
    if (added && call.name && !is_in("Async"))
        tell_memory(is_host_memory(added) ? HOST_ALLOC : DEVICE_ALLOC, added->base, buffer.bytes, NULL);
    return added;
}

LISTEN(void, return_to_pool, const Allocation *freed) {
    if (!is_in("Async"))
        tell_memory(is_host_memory(freed) ? HOST_FREE : DEVICE_FREE, freed->base, freed->buffer.bytes, NULL);
    __real_return_to_pool(freed);
}

static void tell_of(const Work *work, void *stream) {
    const Copy *copy = &work->copy;
    if (copy->prefetched.bytes && is_transfer(work->kind)) return;
    if (!is_work(work->kind) && is_in("Memcpy")) return;  // the driver does not tell of a copy's own fences
    if (work->kind == OP_RECORD) tell_event(call.parameters[0], stream, false);
    if (work->kind == OP_WAIT && !call.graph_stream) tell_event(call.parameters[1], stream, true);
    if (work->kind == OP_HOST_FUNCTION) tell_host_node();
    if (work->kind > OP_KERNEL && work->kind < OP_HOST_FUNCTION)
        tell_rows((Rows){(uintptr_t)copy->to, (uintptr_t)copy->from, copy->bytes, copy->rows, copy->to_pitch,
                         copy->from_pitch, is_on_device(allocation_at((uintptr_t)copy->to)),
                         is_on_device(allocation_at((uintptr_t)copy->from)), copy->to_gpu, copy->from_gpu},
                  stream, is_in("Async"));
    const Allocation *memory = work->kind != OP_MARKER ? NULL : work->to_allocate ? work->to_allocate : work->to_free;
    if (memory) tell_memory(work->to_allocate ? STREAM_ALLOC : STREAM_FREE, memory->base, memory->buffer.bytes, stream);
}

LISTEN(Op *, submit, Stream *stream, Work work, const Op *after, bool in_graph) {
    if (in_graph && !call.graph_stream) tell_graph(call.parameters[0], call.graph_stream = stream, true);
    tell_of(&work, stream);
    void *data = work.kind == OP_KERNEL ? tell_kernel(work.name, stream) : NULL;
    if (data) *slot_in(&patch_data, computer.issued) = data;
    Op *op = __real_submit(stream, work, after, in_graph);
    if (work.kind == OP_KERNEL) tell_kernel_end();
    return op;
}

LISTEN(void, commit_footprints, Run *run) {
    void *data = value_in(&patch_data, ((Op *)run->actor)->serial);
    for (Footprint **page = run->footprints; page < run->footprints + run->footprint_count; page++)
        for (Access access = READ; access <= ATOMIC; access++)
            for (int byte = 0; (*page)->masks[access] && byte < PAGE; byte++)
                if ((*page)->masks[access][byte / LINE] >> byte % LINE & 1)
                    tell_access(data, (*page)->region.base / PAGE * PAGE + byte, access != WRITE, access != READ);
    __real_commit_footprints(run);
}

LISTEN(void, ring_next_timer, void) { lift_guards(true), __real_ring_next_timer(), lift_guards(false); }
LISTEN(void, schedule, Op *op, int queue) { lift_guards(true), __real_schedule(op, queue), lift_guards(false); }
