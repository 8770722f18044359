// Times the program's calls, and notes where each was made. CUPTI has records of calls too, but asking for them slows
// every call, and PyTorch asks a dozen questions for each launch. A callback slows only the calls that it is set for.
#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <string.h>

#include "cupti_records.h"

enum { CALL_KINDS = 2048 };  // more than the runtime or the driver has functions, which CUPTI numbers from 1

// A question that is answered sooner than this is left in the program's own time.
#define QUICK_ANSWER (20 * MICROSECOND)

// Finding a line for the first time takes longer than this, and says nothing of the usual cost.
#define MOST_OWN_TIME (3 * MICROSECOND)

static CallKind runtime_kinds[CALL_KINDS], driver_kinds[CALL_KINDS];
static bool wants_sites;
static atomic_long own_time, timed_calls;

typedef struct {
    const CallKind *kind;  // of the outermost call that the thread is in, or NULL
    RawCall outer;
    int number;  // from 1
} Thread;

static _Thread_local Thread this_thread;

// ---- Crashes

const char *crashed_call;
Site crash_site;

// Past the signal handler and the C library, the first frame is the one at fault.
static bool driver_has_crashed(void) {
    void *frames[16];
    Dl_info module;
    for (int i = 0, count = backtrace(frames, COUNT_OF(frames)); i < count; i++)
        if (dladdr(frames[i], &module) && !strstr(module.dli_fname, "/libexplain") &&
            !strstr(module.dli_fname, "/libc."))
            return strstr(module.dli_fname, "/libcuda") || strstr(module.dli_fname, "/libcupti");
    return false;
}

// A dead stream can be looked at, and crash the driver, before CUPTI says which call has begun.
void trace_crash(void) {
    crashed_call = this_thread.kind ? this_thread.kind->name : driver_has_crashed() ? "A CUDA call" : NULL;
    if (crashed_call) crash_site = light_site_here();
}

// ---- Calls

static void begin_call(Thread *thread, const CallKind *kind, uint32_t id) {
    static atomic_int thread_count;
    if (!thread->number) thread->number = ++thread_count;
    thread->kind = kind;
    thread->outer = (RawCall){.call = {.name = kind->name, .role = kind->role, .thread = thread->number}, .id = id};
    thread->outer.call.start = trace_now();
}

// The driver's calls share the id of the runtime's call that makes them. One that did not could still issue work.
static void note_part(const RawCall *outer, uint32_t id) {
    if (id != outer->id) keep_call(&(RawCall){.call.start = outer->call.start, .id = id, .outer_id = outer->id}, false);
}

// The very first call is kept in any case, to show that the program used CUDA.
static bool is_worth_keeping(const CallKind *kind, const RawCall *raw) {
    return !kind->only_asks || raw->error || raw->call.end - raw->call.start >= QUICK_ANSWER || !timed_calls;
}

// The line is found last, so that the GPU does not wait for it.
static void end_call(Thread *thread, const CUpti_CallbackData *call) {
    RawCall *raw = &thread->outer;
    raw->call.end = trace_now();
    raw->error = call->functionReturnValue ? *(const int *)call->functionReturnValue : 0;
    if (raw->error == CUDA_ERROR_DEINITIALIZED) raw->error = 0;  // the runtime and the libraries may outlive the driver
    if (is_worth_keeping(thread->kind, raw)) {
        if (wants_sites) raw->call.site = light_site_here();
        keep_call(raw, !is_capture_open());
        own_time += min(MOST_OWN_TIME, trace_now() - raw->call.end);
        timed_calls++;
    }
    thread->kind = NULL;
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)unused;
    const CUpti_CallbackData *call = data;
    const bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    const CallKind *kind = is_driver ? &driver_kinds[id] : &runtime_kinds[id];
    Thread *thread = &this_thread;
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (thread->kind)
            note_part(&thread->outer, call->correlationId);
        else
            begin_call(thread, kind, call->correlationId);
        if (call->context) thread->outer.context = call->contextUid;
        if (is_driver) enter_driver_call(kind, call, &thread->outer);
    } else if (thread->kind) {
        if (is_driver) leave_driver_call(kind, call, &thread->outer);
        if (kind == thread->kind) end_call(thread, call);
    }
}

Nanos own_time_per_call(void) { return own_time / max(1, timed_calls); }

// ---- Which calls

static void watch_domain(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain, CallKind *kinds) {
    for (uint32_t id = 1; id < CALL_KINDS; id++) {
        const char *full_name = NULL;
        if (cuptiGetCallbackName(domain, id, &full_name) || !full_name) continue;
        const char *name = plain_call_name(full_name);
        const Role role = role_of(name);
        if (role == CALL_PROBE || role == CALL_LAST_ERROR || has_trait(name, TELLS_NOTHING)) continue;
        kinds[id] = (CallKind){.name = name,
                               .role = role,
                               .effect = effect_of(full_name),
                               .form = form_of(full_name),
                               .is_per_thread = has_per_thread_default(full_name),
                               .only_asks = role == CALL_OTHER && has_trait(name, ONLY_ASKS)};
        cuptiEnableCallback(1, subscriber, domain, id);
    }
}

CUptiResult watch_calls(bool with_sites) {
    CUpti_SubscriberHandle subscriber;
    const CUptiResult result = cuptiSubscribe(&subscriber, on_call, NULL);
    if (result) return result;
    wants_sites = with_sites;
    watch_domain(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_kinds);
    watch_domain(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_kinds);
    return CUPTI_SUCCESS;
}
