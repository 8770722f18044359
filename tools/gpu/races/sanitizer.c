// The Sanitizer API tells this of each call of the driver, and of each launch, copy, allocation and event inside it.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../names.h"
#include "work.h"

// A thread that has waited is held back a little before the others are taken to know that. One that does not really
// wait for it then goes first, and its race shows.
enum { HEAD_START_US = 3000, MOST_HEAD_STARTS = 200 };

static _Atomic bool has_ended;

static const char *refusal(SanitizerResult result) {
    const char *name = "an unknown error";
    sanitizerGetResultString(result, &name);
    return format("the toolkit's Sanitizer API refused with %s", name);
}

// ---- Contexts, streams and events

static void begin_context(const Sanitizer_ResourceContextData *created) {
    Sanitizer_StreamHandle legacy = NULL;
    const SanitizerResult patching = add_patches(created->context);
    const SanitizerResult asking = sanitizerGetStreamHandle(created->context, CU_STREAM_LEGACY, &legacy);
    const char *why = patching || asking ? refusal(patching ? patching : asking) : NULL;
    pthread_mutex_lock(&races_lock);
    if (why && !contexts_alive()) trace.checked.refusal = why;
    Context *context = context_of(created->context);
    context->device = created->device;
    context->is_alive = true;
    context->has_patches = !why;
    set_legacy_stream(created->context, legacy);
    pthread_mutex_unlock(&races_lock);
}

// Its work ends with it, and so does its pinned memory.
static void end_context(CUcontext handle) {
    if (!handle) return;
    if (handle == first_context) first_context = NULL;
    stop_collecting(handle);
    pthread_mutex_lock(&races_lock);
    Context *context = context_of(handle);
    const bool was_used = context->legacy_lane != NONE;
    context->is_alive = false;
    context->has_patches = false;
    if (was_used) {
        cover_context(&call, handle);
        host_learns(&call);
    }
    if (was_used || !contexts_alive()) forget_host_memory();
    context->legacy_lane = NONE;
    pthread_mutex_unlock(&races_lock);
}

static void take_resource(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_ResourceContextData *context = data;
    const Sanitizer_ResourceStreamData *stream = data;
    switch (id) {
        case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED: begin_context(context); break;
        case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: end_context(context->context); break;
        case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
            LOCKED(find_variables(data));
            patch_module(data);
            break;
        case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING: LOCKED(forget_module(data)); break;
        case SANITIZER_CBID_RESOURCE_STREAM_CREATED:
            LOCKED(create_stream(stream->context, stream->hStream, !call.makes_non_blocking));
            break;
        case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC: LOCKED(take_memory(data, ALLOCATE, false, NULL)); break;
        case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE: LOCKED(take_memory(data, FREE, false, NULL)); break;
        case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC: LOCKED(take_memory(data, ALLOCATE, true, NULL)); break;
        case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE: LOCKED(take_memory(data, FREE, true, NULL)); break;
        case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
            LOCKED(take_memory(data, ALLOCATE, false, "cudaMallocAsync"));
            break;
        case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC: LOCKED(take_memory(data, FREE, false, "cudaFreeAsync")); break;
        default: break;
    }
}

static void take_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event) {
    if (id == SANITIZER_CBID_EVENTS_CREATED) clear_event(event->event);
    if (id == SANITIZER_CBID_EVENTS_RECORD) record_event(event->event, event->hStream);
    if (id == SANITIZER_CBID_EVENTS_STREAM_WAIT) await_event(event->hStream, event->event);
}

// ---- Calls. Waits are taken from these, since the driver's own waits inside a call are no promise

// A thread may wait for a stream of any context, and the Sanitizer API must be told whose it is.
static bool find_in_other_contexts(CUcontext own, CUstream stream, Sanitizer_StreamHandle *found) {
    bool is_found = false;
    pthread_mutex_lock(&races_lock);
    for (const Context *context = contexts; context && !is_found; context = context->next)
        if (context->is_alive && context->handle != own && contexts_alive() > 1)
            UNLOCKED(is_found = !sanitizerGetStreamHandle(context->handle, stream, found));
    if (!is_found) note_work_without_context();
    pthread_mutex_unlock(&races_lock);
    return is_found;
}

static bool find_stream(const Sanitizer_CallbackData *api, Sanitizer_StreamHandle *found) {
    CUstream stream = *(const CUstream *)api->functionParams;
    if (!stream) stream = has_per_thread_default(api->functionName) ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (!sanitizerGetStreamHandle(api->context, stream, found)) return true;
    const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    return !is_default && find_in_other_contexts(api->context, stream, found);
}

// Order that cannot be seen is put down to the thread's own GPU. This needs the lock.
static const void *own_legacy_stream(const Sanitizer_CallbackData *api) {
    return api->context && contexts_alive() > 1 ? context_of(api->context)->legacy_stream : NULL;
}

static CUcontext awaited_context(const Sanitizer_CallbackData *api) {
    const CUcontext named = call.form == CONTEXT_SYNC_FORM ? *(const CUcontext *)api->functionParams : NULL;
    return named ? named : api->context;
}

static void enter_call(const Sanitizer_CallbackData *api) {
    const struct {
        CUstream *stream;
        unsigned flags;
    } *created = api->functionParams;
    void *const *parameters = api->functionParams;
    Sanitizer_StreamHandle stream = NULL;
    pthread_mutex_lock(&races_lock);
    check_errno();
    call.effect = effect_of(api->functionName);
    call.form = form_of(api->functionName);
    trace.checked.threads += !call.is_counted;
    clear_event(&call);
    pthread_mutex_unlock(&races_lock);
    call.is_inside = true;
    call.is_counted = true;
    call.waits = call.effect >= AWAITS_STREAM;
    call.makes_non_blocking = call.effect == CREATES_STREAM && created->flags & CU_STREAM_NON_BLOCKING;
    const bool has_stream =
        (call.effect == AWAITS_STREAM || call.effect == ADDS_HOST_FUNCTION) && find_stream(api, &stream);
    switch (call.effect) {
        case LAUNCHES:
            if (call.ticket) break;
            take_ticket_for(api->context, true);
            LOCKED(read_launch(api));
            if (api->context && api->context == first_context) LOCKED(prepare_launch());
            break;
        case MAKES_GRAPH: LOCKED(patch_for_good()); break;
        case HIDES_ACCESSES: LOCKED(trace.checked.has_textures = true); break;
        case MAY_END_CONTEXT: collect_all(); break;
        case ADDS_HOST_FUNCTION:
        case HIDES_ORDER: LOCKED(add_host_function(has_stream ? stream : own_legacy_stream(api), !has_stream)); break;
        case AWAITS_STREAM:
        case AWAITS_DEVICE:
            LOCKED(has_stream ? cover_stream(&call, stream) : cover_context(&call, awaited_context(api)));
            break;
        case AWAITS_EVENT: LOCKED(cover_event(&call, parameters[0])); break;
        case AWAITS_TIMER:
            pthread_mutex_lock(&races_lock);
            cover_event(&call, parameters[1]);
            cover_event(&call, parameters[2]);
            pthread_mutex_unlock(&races_lock);
            break;
        default: break;
    }
}

static void leave_call(const Sanitizer_CallbackData *api) {
    static int head_starts;
    if (call.launch) end_launch();
    if (call.ticket) return_ticket(call.ticket, NULL);
    bool holds_back = false;
    void *const *parameters = api->functionParams;
    const bool has_worked = api->functionReturnValue && *(const CUresult *)api->functionReturnValue == CUDA_SUCCESS;
    const bool has_waited = call.waits && has_worked;
    if (has_worked && call.effect == LOCATES_VARIABLE)
        LOCKED(locate_variable(api->context, parameters[3], parameters[0]));
    if (has_worked && call.effect == MAKES_GRAPH) follow_graph_call(api);
    if (has_waited) {
        pthread_mutex_lock(&races_lock);
        holds_back = trace.checked.threads > 1 && head_starts < MOST_HEAD_STARTS && !host_knows(&call);
        head_starts += holds_back;
        pthread_mutex_unlock(&races_lock);
    }
    if (holds_back) usleep(HEAD_START_US);
    if (has_waited) LOCKED(host_learns(&call));
    call = (Call){.is_counted = call.is_counted};
}

static void SANITIZERAPI on_callback(void *unused, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                                     const void *data) {
    (void)unused;
    if (is_our_call || has_ended) return;
    is_our_call = true;
    const Sanitizer_CallbackData *api = data;
    switch (domain) {
        case SANITIZER_CB_DOMAIN_DRIVER_API:
            if (api->callbackSite == SANITIZER_API_ENTER)
                enter_call(api);
            else
                leave_call(api);
            break;
        case SANITIZER_CB_DOMAIN_RESOURCE: take_resource(id, data); break;
        case SANITIZER_CB_DOMAIN_GRAPHS: take_graph(id, data); break;
        case SANITIZER_CB_DOMAIN_EVENTS: LOCKED(take_event(id, data)); break;
        case SANITIZER_CB_DOMAIN_MEMCPY: LOCKED(take_copy(data)); break;
        case SANITIZER_CB_DOMAIN_MEMSET: LOCKED(take_memset(data)); break;
        case SANITIZER_CB_DOMAIN_LAUNCH:
            if (id == SANITIZER_CBID_LAUNCH_BEGIN) begin_kernel(data);
            if (id == SANITIZER_CBID_LAUNCH_END && call.launch && !call.in_graph) end_launch();
            break;
        default: break;
    }
    is_our_call = false;
}

// ---- What a source provides

const char *trace_whole_run(void) {
    Sanitizer_SubscriberHandle subscriber;
    trace.is_pytorch = runs_pytorch();
    trace.is_cupy = runs_cupy();
    start_streams();
    watch_guards(take_host_access);
    SanitizerResult result = sanitizerSubscribe(&subscriber, on_callback, NULL);
    if (!result) result = sanitizerEnableAllDomains(1, subscriber);
    return result ? refusal(result) : NULL;
}

// The program's other threads, and its last calls, must not change what is being reported.
void trace_collect(void) {
    LOCKED(check_errno());
    collect_all();
    stop_collecting(NULL);
    has_ended = true;
    pthread_mutex_lock(&races_lock);
    drop_guards(0, INT64_MAX);
    check_the_rest();
    pthread_mutex_unlock(&races_lock);
    if (!trace.checked.threads) trace.checked.refusal = "the toolkit's Sanitizer API told of no call at all";
}

void trace_crash(void) {}
