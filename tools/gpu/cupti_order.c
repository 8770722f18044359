// Reads from the parameters of the driver's calls what orders the work: events, waits, captures and host functions. The
// runtime does all of these through the driver. Every version of a call begins with the same parameters.
#include <pthread.h>
#include <stdatomic.h>

#include "cupti_records.h"

enum { CAPTURED = NONE - 1 };  // in place of a record, for an event that belongs to a capture

static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER;  // for the two tables
static void *last_records;                                      // by event: the id of the call that recorded it
static void *capturing;  // by stream: the round of captures that it joined. A round ends when no capture is open
static atomic_int open_captures, capture_round = 1;

static void put(void **table, uintptr_t key, int value) {
    pthread_mutex_lock(&order_lock);
    *slot_in(table, key) = (void *)(intptr_t)value;
    pthread_mutex_unlock(&order_lock);
}

static int get(void **table, uintptr_t key) {
    pthread_mutex_lock(&order_lock);
    const int value = (int)(intptr_t)value_in(table, key);
    pthread_mutex_unlock(&order_lock);
    return value;
}

static int record_in(CUevent event) {
    const int id = get(&last_records, (uintptr_t)event);
    return id ? id : NONE;
}

// CUPTI's id, or NONE. The second question is for a stream of another GPU than the thread's.
static int id_of_stream(const CallKind *kind, const CUpti_CallbackData *call, CUstream stream) {
    uint32_t id = 0;
    const bool is_unknown = cuptiGetStreamIdEx(call->context, stream, kind->is_per_thread, &id) &&
                            cuptiGetStreamIdEx(NULL, stream, kind->is_per_thread, &id);
    return is_unknown ? NONE : (int)id;
}

// ---- Captures. What is issued to a capturing stream does not run, and orders nothing

bool is_capture_open(void) { return open_captures > 0; }

static bool is_capturing(int stream) { return is_capture_open() && get(&capturing, stream) == capture_round; }

static void begin_capture(int stream) {
    open_captures++;
    put(&capturing, stream, capture_round);
}

static void end_capture(int stream) {
    if (!is_capturing(stream)) return;
    put(&capturing, stream, 0);
    if (--open_captures == 0) capture_round++;
}

// ---- Events

static void record_event(int stream, CUevent event, const RawCall *outer) {
    put(&last_records, (uintptr_t)event, is_capturing(stream) ? CAPTURED : (int)outer->id);
    if (is_capturing(stream)) return;
    const RawOp record = raw_op(OP_RECORD, stream, outer->id, 0, 0);
    keep_op(&record);
}

static void wait_for_event(int stream, CUevent event, const RawCall *outer) {
    if (is_capture_open() && record_in(event) == CAPTURED) put(&capturing, stream, capture_round);
    if (is_capturing(stream)) return;
    RawOp wait = raw_op(OP_WAIT, stream, outer->id, 0, 0);
    wait.op.after = record_in(event);
    keep_op(&wait);
}

// ---- Host functions

static void CUDA_CB run_callback(CUstream stream, CUresult status, void *data) {
    HostFunction *timed = data;
    timed->start = trace_now();
    if (timed->function)
        timed->function(timed->data);
    else
        timed->callback(stream, status, timed->data);
    timed->end = trace_now();
}

static void CUDA_CB run_function(void *data) { run_callback(NULL, CUDA_SUCCESS, data); }

// CUPTI has no record for a host function, so the driver is handed one that times the program's. CUPTI does not promise
// that the driver sees the change. If it does not, the function runs untimed, and the report says so.
static HostFunction *time_host_function(const CallKind *kind, const CUpti_CallbackData *call) {
    cuLaunchHostFunc_params *function = (void *)call->functionParams;
    cuStreamAddCallback_params *callback = (void *)call->functionParams;
    const bool is_callback = kind->form == CALLBACK_FORM;
    const int stream = id_of_stream(kind, call, is_callback ? callback->hStream : function->hStream);
    if (stream == NONE || is_capturing(stream)) return NULL;
    HostFunction *timed = allocate(1, sizeof *timed);
    timed->stream = stream;
    if (is_callback && callback->callback) {
        timed->callback = callback->callback;
        timed->data = callback->userData;
        callback->callback = run_callback;
        callback->userData = timed;
    } else if (!is_callback && function->fn) {
        timed->function = function->fn;
        timed->data = function->userData;
        function->fn = run_function;
        function->userData = timed;
    }
    return timed;
}

// ---- The calls

// A wait is for the record that its event holds as the wait begins.
void enter_driver_call(const CallKind *kind, const CUpti_CallbackData *call, RawCall *outer) {
    const cuEventSynchronize_params *of_event = call->functionParams;
    const struct {
        float *result;
        CUevent start, end;
    } *elapsed = call->functionParams;
    if (kind->effect == AWAITS_EVENT)
        outer->call.target = (Target){AN_EVENT, record_in(of_event->hEvent), NONE};
    else if (kind->effect == AWAITS_TIMER)
        outer->call.target = (Target){A_TIMER, record_in(elapsed->end), record_in(elapsed->start)};
    else if (kind->effect == ADDS_HOST_FUNCTION)
        outer->host_function = time_host_function(kind, call);
    else if (kind->form == EVENT_DESTROY_FORM)
        put(&last_records, (uintptr_t)of_event->hEvent, 0);
}

// Only a call that has succeeded shows that its stream exists. A capture also ends if it was spoiled.
void leave_driver_call(const CallKind *kind, const CUpti_CallbackData *call, RawCall *outer) {
    const cuStreamWaitEvent_params *of_stream = call->functionParams;
    const cuEventRecord_params *record = call->functionParams;
    const CUcontext *named = call->functionParams;
    const CUresult result = call->functionReturnValue ? *(const CUresult *)call->functionReturnValue : CUDA_SUCCESS;
    const bool is_spoiled =
        result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED || result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (result && !(kind->form == END_CAPTURE_FORM && is_spoiled)) {
        if (kind->effect == ADDS_HOST_FUNCTION) outer->host_function = NULL;
    } else if (kind->effect == AWAITS_STREAM) {
        outer->call.target = (Target){A_STREAM, id_of_stream(kind, call, of_stream->hStream), NONE};
    } else if (kind->form == EVENT_RECORD_FORM) {
        record_event(id_of_stream(kind, call, record->hStream), record->hEvent, outer);
    } else if (kind->form == STREAM_WAIT_FORM) {
        wait_for_event(id_of_stream(kind, call, of_stream->hStream), of_stream->hEvent, outer);
    } else if (kind->form == BEGIN_CAPTURE_FORM) {
        begin_capture(id_of_stream(kind, call, of_stream->hStream));
    } else if (kind->form == END_CAPTURE_FORM) {
        end_capture(id_of_stream(kind, call, of_stream->hStream));
    } else if (kind->form == CONTEXT_SYNC_FORM && *named) {
        cuptiGetContextId(*named, &outer->context);
    }
}
