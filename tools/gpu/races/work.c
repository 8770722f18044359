// Turns what the Sanitizer API says of a launch, a copy or an allocation into a use.
#include "work.h"

#include "../names.h"

_Thread_local Call call;
_Atomic(CUcontext) first_context;

// ---- Launches

void take_ticket_for(CUcontext context, bool may_wait) {
    if (!context) return;
    pthread_mutex_lock(&races_lock);
    const bool has_patches = context_of(context)->has_patches;
    if (!first_context && has_patches) first_context = context;
    pthread_mutex_unlock(&races_lock);
    call.ticket_context = context;
    if (has_patches) call.ticket = take_ticket(context, may_wait);
}

static const char *name_of(const char *mangled) { return kernel_name(mangled ? mangled : "kernel"); }

// A kernel runs in its stream's context, which need not be the thread's. What was prepared is then of no use.
static void begin_launch(CUcontext context, Sanitizer_StreamHandle stream, OpKind kind, const char *name) {
    if (context != call.ticket_context) {
        if (call.ticket) return_ticket(call.ticket, NULL);
        call.ticket = NULL;
        call.kernel = NULL;
        call.product = NULL;
    }
    if (!call.ticket) take_ticket_for(context, false);
    call.stream = stream;
    pthread_mutex_lock(&races_lock);
    call.launch = add_operation(stream, kind, kind == OP_KERNEL ? name_of(name) : name);
    call.launch->is_missed = !call.ticket;
    trace.checked.launches++;
    pthread_mutex_unlock(&races_lock);
}

// Two shapes that get the same number are only weighed together.
static uintptr_t with_kernel(uintptr_t shape, const Sanitizer_LaunchData *kernel) {
    const uintptr_t blocks = (uintptr_t)kernel->gridDim_x * kernel->gridDim_y * kernel->gridDim_z;
    const uintptr_t prime = 0x100000001b3;
    return ((shape ^ (uintptr_t)kernel->function) * prime ^ blocks) * prime;
}

// All of a graph's kernels share one ticket.
void begin_kernel(const Sanitizer_LaunchData *kernel) {
    if (!call.in_graph) begin_launch(kernel->context, kernel->hStream, OP_KERNEL, kernel->functionName);
    Ticket *ticket = kernel->context == call.ticket_context ? call.ticket : NULL;
    const bool has_ticket =
        !sanitizerSetLaunchCallbackData(kernel->hLaunch, kernel->function, call.stream, ticket) && ticket;
    pthread_mutex_lock(&races_lock);
    call.launch->is_missed |= !will_be_seen(kernel) || !has_ticket;
    call.launch->shape = with_kernel(call.launch->shape, kernel);
    tally_launch(&trace.checked.kernels, name_of(kernel->functionName));
    add_constants(call.launch, kernel->module);
    add_bulk_copies(call.launch, kernel);
    pthread_mutex_unlock(&races_lock);
}

void end_launch(void) {
    const bool is_marked = call.ticket && !sanitizerMemset(call.ticket, 1, sizeof *call.ticket, call.stream);
    if (is_marked) return_ticket(call.ticket, call.launch);
    pthread_mutex_lock(&races_lock);
    call.launch->is_missed |= !is_marked;
    let_go(call.launch);
    pthread_mutex_unlock(&races_lock);
    call.ticket = NULL;
    call.launch = NULL;
    call.in_graph = false;
}

// ---- Copies and memory. These hold the lock

static void *allocations;             // that are alive, by address
static bool has_lost_pinned_buffers;  // of a context that lives on

static Use *begin_work(Sanitizer_StreamHandle stream, OpKind kind, const char *name) {
    if (call.in_graph) {
        call.launch->holds++;
        return call.launch;
    }
    trace.checked.copies += kind != OP_MARKER;
    return add_operation(stream, kind, name);
}

static Area rows_of(uint64_t address, size_t bytes, size_t width, size_t height, size_t pitch, Access access) {
    return height > 1 && pitch > width ? (Area){address, width, height, pitch, .access = access}
                                       : (Area){address, bytes, 1, .access = access};
}

// cuFFT counts on its tables having landed, and such a library's own uploads are nothing that its user could change.
// Looking through a stack is slow, so each is asked about once.
static bool is_a_librarys_own(Site site) {
    enum { UNASKED, NO, YES };
    static void *answers;
    intptr_t *answer = (intptr_t *)slot_in(&answers, site);
    if (*answer == UNASKED) *answer = passes_through(site, "libcu@(fft|dnn|rand|solver|sparse)*") ? YES : NO;
    return *answer == YES;
}

// A copy between two GPUs in a legacy stream is a fence on both, which the order here does not know.
static bool may_fence_two_gpus(const Sanitizer_MemcpyData *copy) {
    if (copy->direction != SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE) return false;
    const bool has_both = copy->srcContext && copy->dstContext;  // memory from a pool has none
    if (has_both && copy->srcContext == copy->dstContext) return false;
    const bool may_be_between_gpus = (has_both && contexts_alive() > 1) || uses_several_gpus() || trace.mixes_contexts;
    return may_be_between_gpus && !call.in_graph && is_legacy_stream(copy->hApiStream);
}

// Pageable memory is staged before the call returns, so only the other side is watched. A pageable upload may land
// later, and then the call has only waited for what came before it.
void take_copy(const Sanitizer_MemcpyData *copy) {
    const bool between_hosts = copy->direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST;
    const bool up = copy->direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE;
    const bool down = copy->direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST;
    const bool from_pageable = (up || between_hosts) && !buffer_in(&pinned_buffers, copy->srcAddress, 1);
    const bool to_pageable = (down || between_hosts) && !buffer_in(&pinned_buffers, copy->dstAddress, 1);
    const bool is_plain = !copy->isAsync && (up || down);
    const bool waits = !call.in_graph && (is_plain || between_hosts || to_pageable);
    const bool lands_late = waits && up && from_pageable && !is_a_librarys_own(site_here());
    if (may_fence_two_gpus(copy)) add_host_function(copy->hApiStream, true);
    if (lands_late) cover_stream(&call, copy->hApiStream);
    const OpKind kind = up ? OP_UPLOAD : down ? OP_DOWNLOAD : OP_DEVICE_COPY;
    Use *use = begin_work(copy->hApiStream, kind, op_kind_name(kind));
    if (waits && !lands_late) cover_stream(&call, copy->hApiStream);
    call.waits |= waits;
    call.awaits_copy = false;
    if (!call.in_graph) use->copied = copy->size;
    const bool is_seen = copy->depth <= 1 && copy->srcAddress && copy->dstAddress;  // not 3-D, nor a CUDA array
    const bool may_be_pinned = (from_pageable || to_pageable) && has_lost_pinned_buffers && uses_several_gpus();
    use->is_missed |= !is_seen || may_be_pinned;
    if (is_seen && !from_pageable)
        add_area(use, rows_of(copy->srcAddress, copy->size, copy->width, copy->height, copy->srcPitch, READ), waits);
    if (is_seen && !to_pageable)
        add_area(use, rows_of(copy->dstAddress, copy->size, copy->width, copy->height, copy->dstPitch, WRITE), waits);
    let_go(use);
}

// Setting pinned memory holds the host.
void take_memset(const Sanitizer_MemsetData *set) {
    const bool waits = !call.in_graph && !set->isAsync && buffer_in(&pinned_buffers, set->address, 1);
    Use *use = begin_work(set->hStream, OP_MEMSET, op_kind_name(OP_MEMSET));
    if (waits) {
        cover_stream(&call, set->hStream);
        call.waits = true;
    }
    const size_t width = set->width * set->elementSize;
    add_area(use, rows_of(set->address, width * max(1, set->height), width, set->height, set->pitch, WRITE), waits);
    let_go(use);
}

// Memory that another context can reach may be told of again for that context. It is not new, and keeps its past.
static bool is_only_mapped(const Sanitizer_ResourceMemoryData *memory, Access access) {
    const bool is_shared = contexts_alive() > 1;
    if (is_shared && memory->flags & SANITIZER_MEMORY_FLAG_PEER) return true;
    void **is_alive = slot_in(&allocations, memory->address);
    const bool was_alive = *is_alive;
    *is_alive = access == ALLOCATE ? is_alive : NULL;
    return is_shared && was_alive && access == ALLOCATE;
}

// Whose a pinned buffer is, is not known, so all are forgotten.
void forget_host_memory(void) {
    has_lost_pinned_buffers |= pinned_buffers && contexts_alive();
    trace.checked.unguarded += drop_guards(0, INT64_MAX);
    remove_buffers(&pinned_buffers, 0, INT64_MAX);
    allocations = NULL;
}

void take_memory(const Sanitizer_ResourceMemoryData *memory, Access access, bool on_host, const char *in_stream) {
    if (!in_stream && is_only_mapped(memory, access)) return;
    const MemoryKind kind = on_host ? call.effect == REGISTERS ? REGISTERED_MEMORY : PINNED_MEMORY
                            : memory->flags & SANITIZER_MEMORY_FLAG_MANAGED ? MANAGED_MEMORY
                            : memory->flags & SANITIZER_MEMORY_FLAG_MODULE  ? DEVICE_VARIABLE
                                                                            : DEVICE_MEMORY;
    const int dropped = on_host ? drop_guards(memory->address, memory->size) : 0;
    if (access == ALLOCATE) trace.checked.unguarded += dropped;
    if (on_host) remove_buffers(&pinned_buffers, memory->address, 1);
    if (on_host && access == ALLOCATE)
        place_buffer(&pinned_buffers, (Placed){memory->address, {.kind = kind, memory->size}});
    Use *use = in_stream ? begin_work(memory->hStream, OP_MARKER, in_stream) : add_host_use();
    if (!call.in_graph) use->party.access = access;
    if (kind == DEVICE_VARIABLE) use->party.site = 0;  // which is only where it was loaded
    add_area(use, (Area){memory->address, memory->size, 1, 0, access, kind, NULL, memory->device}, true);
    let_go(use);
}

// The driver itself may touch a pinned buffer, in its turn.
void take_host_access(uintptr_t address, Access access) {
    if (call.is_inside) return;
    Use *use = add_host_use();
    add_area(use, (Area){address, 1, 1, .access = access}, true);
    let_go(use);
}

// A copy's node may be empty, and is then followed by the news of an ordinary copy.
static void take_node(const Sanitizer_GraphNodeLaunchData *node) {
    switch (node->nodeType) {
        case CU_GRAPH_NODE_TYPE_MEMCPY:
            call.awaits_copy = true;
            if (node->memcpyData.size) take_copy(&node->memcpyData);
            break;
        case CU_GRAPH_NODE_TYPE_MEMSET: take_memset(&node->memsetData); break;
        case CU_GRAPH_NODE_TYPE_MEM_ALLOC: take_memory(&node->memAllocData, ALLOCATE, false, ""); break;
        case CU_GRAPH_NODE_TYPE_HOST: add_host_function(call.stream, false); break;
        case CU_GRAPH_NODE_TYPE_MEM_FREE:
        case CU_GRAPH_NODE_TYPE_GRAPH:
        case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        case CU_GRAPH_NODE_TYPE_EMPTY: break;
        default: call.launch->hides_order = true; add_host_function(call.stream, true);
    }
}

static void take_executable(const Sanitizer_GraphExecData *made) {
    clear_event(made->graphExec);
    if (!made->containsDeviceGraphLaunches) return;
    static const Party graph = {.name = "graph that a kernel launches", .kind = OP_MARKER};
    if (!trace.checked.missed) trace.checked.first_missed = &graph;
    trace.checked.missed++;
}

// Launches of one executable graph never overlap, so it acts as an event too.
void take_graph(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_GraphLaunchData *graph = data;
    const Sanitizer_GraphNodeLaunchData *node = data;
    if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED) {
        LOCKED(take_executable(data));
    } else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN && !graph->isGraphUpload) {
        LOCKED(await_event(graph->hStream, graph->graphExec));
        begin_launch(graph->context, graph->hStream, OP_MARKER, "graph launch");
        call.in_graph = true;
        LOCKED(trace.checked.has_graphs = true);
    } else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN && call.in_graph) {
        if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL)
            begin_kernel(&node->launchData);
        else
            LOCKED(take_node(node));
    } else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_END && call.in_graph) {
        LOCKED(call.launch->is_missed |= call.awaits_copy);
        call.awaits_copy = false;
    } else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_END && call.in_graph) {
        LOCKED(add_graph_tensors(call.launch, graph->graphExec));
        LOCKED(record_event(graph->graphExec, call.stream));
        end_launch();
    }
}
