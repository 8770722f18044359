// Which contexts the program gave work to, or waited on, and which GPU each is on. The trace has one legacy default
// stream for each GPU, so it is right only for one context on a GPU at a time.
#include <stdlib.h>

#include "cupti_records.h"

typedef struct {
    uint32_t id, device;
    bool has_device;                 // some record has said which
    uint32_t first_call, last_call;  // the ids of the calls that used it, or 0; ids rise with time
} Context;

static Context *contexts;
static int context_count;
static bool is_used[TRACE_GPU_LIMIT];  // for each GPU
static bool has_several_gpus;
static uint32_t *peers;  // the devices at the ends of copies between two
static int peer_count;

static Context *context_of(uint32_t id) {
    for (Context *context = contexts; context < contexts + context_count; context++)
        if (context->id == id) return context;
    Context *added = APPEND(contexts, context_count);
    added->id = id;
    return added;
}

static void note_device(uint32_t id, uint32_t device) {
    Context *context = context_of(id);
    context->device = device;
    context->has_device = true;
}

void note_context_use(uint32_t id, uint32_t call) {
    if (!call) return;
    Context *context = context_of(id);
    if (!context->first_call || call < context->first_call) context->first_call = call;
    if (call > context->last_call) context->last_call = call;
}

static void note_work(uint32_t id, uint32_t device, uint32_t call) {
    note_device(id, device);
    note_context_use(id, call);
}

static void note_peer(uint32_t device) {
    for (int i = 0; i < peer_count; i++)
        if (peers[i] == device) return;
    *APPEND(peers, peer_count) = device;
}

static void note_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy) {
    note_work(copy->contextId, copy->deviceId, copy->correlationId);
    note_peer(copy->srcDeviceId);
    note_peer(copy->dstDeviceId);
    trace.mixes_contexts |= copy->srcDeviceId == copy->dstDeviceId;
}

void note_contexts(const CUpti_Activity *record) {
    const CUpti_ActivityContext *context = (const void *)record;
    const CUpti_ActivityKernel8 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;
    switch (record->kind) {
        case CUPTI_ACTIVITY_KIND_CONTEXT: note_device(context->contextId, context->deviceId); break;
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
            note_work(kernel->contextId, kernel->deviceId, kernel->correlationId);
            break;
        case CUPTI_ACTIVITY_KIND_MEMCPY: note_work(copy->contextId, copy->deviceId, copy->correlationId); break;
        case CUPTI_ACTIVITY_KIND_MEMSET: note_work(set->contextId, set->deviceId, set->correlationId); break;
        case CUPTI_ACTIVITY_KIND_MEMCPY2: note_peer_copy((const void *)record); break;
        default: break;
    }
}

static int by_first_call(const void *a, const void *b) {
    return COMPARE(((const Context *)a)->first_call, ((const Context *)b)->first_call);
}

static bool was_used(const Context *context) { return context->has_device && context->first_call; }

uint32_t first_device_used(void) {
    for (int i = 0; i < context_count; i++)
        if (was_used(&contexts[i])) return contexts[i].device;
    return 0;
}

static bool ends_a_context(int first_call, int last_call) {
    for (int i = first_call; i != NONE && i <= last_call; i++)
        if (effect_of(trace.calls[i].name) == MAY_END_CONTEXT) return true;
    return false;
}

// A context that takes the place of another, as after cudaDeviceReset, is no second one.
static bool shares_its_gpu(const Context *context, int (*call_of)(uint32_t id)) {
    for (const Context *old = contexts; old < context; old++)
        if (was_used(old) && old->device == context->device &&
            !ends_a_context(call_of(old->last_call), call_of(context->first_call)))
            return true;
    return false;
}

static void use_device(uint32_t device) {
    has_several_gpus |= device != first_device_used();
    if (device < TRACE_GPU_LIMIT) is_used[device] = true;
    trace.mixes_contexts |= has_several_gpus && max(device, first_device_used()) >= TRACE_GPU_LIMIT;
}

void sort_out_contexts(int (*call_of)(uint32_t id)) {
    if (context_count) qsort(contexts, context_count, sizeof *contexts, by_first_call);
    for (const Context *context = contexts; context < contexts + context_count; context++) {
        if (!was_used(context)) continue;
        use_device(context->device);
        trace.mixes_contexts |= shares_its_gpu(context, call_of);
    }
    for (int i = 0; i < peer_count; i++) use_device(peers[i]);
}

bool uses_several_gpus(void) { return has_several_gpus; }
bool uses_gpu(int gpu) { return has_several_gpus ? is_used[gpu] : gpu == 0; }
int gpu_of_device(uint32_t device) { return has_several_gpus && device < TRACE_GPU_LIMIT ? (int)device : 0; }

int gpu_of_context(uint32_t id) {
    for (const Context *context = contexts; context < contexts + context_count; context++)
        if (context->id == id && context->has_device) return gpu_of_device(context->device);
    return has_several_gpus ? NONE : 0;
}
