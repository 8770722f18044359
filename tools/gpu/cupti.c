// The source for a real GPU: starts and ends the tracing with CUPTI, the toolkit's tracing library.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "cupti_records.h"
#include "modules.h"
#include "names.h"
#include "nvtx/ranges.h"

// Small, because CUPTI clears a buffer inside each thread's first call, which delays that thread's work.
enum { BUFFER_BYTES = 128 << 10 };

// CUPTI hands over full buffers from a thread of its own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = allocate(BUFFER_BYTES, 1);
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
    (void)size;
    size_t dropped = 0;
    cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    pthread_mutex_lock(&lock);
    trace.dropped_records += (long)dropped;
    for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;)
        take_record(record);
    pthread_mutex_unlock(&lock);
    free(buffer);
}

static const char *refusal(CUptiResult result) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another profiler, perhaps the program's own, was started first. CUPTI serves only one, and explain "
               "gave way";
    const char *name = "an unknown error";
    cuptiGetResultString(result, &name);
    return format("CUPTI, the toolkit's tracing library, refused with %s", name);
}

// A lesson starts it in mid-run, and needs no lines.
static const char *start_cupti(bool mid_run) {
    // CONCURRENT_KERNEL, because plain KERNEL makes kernels run one at a time.
    static const CUpti_ActivityKind work[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                              CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    static const CUpti_ActivityKind objects[] = {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT,
                                                 CUPTI_ACTIVITY_KIND_STREAM};
    CUptiResult result = watch_calls(!mid_run);
    if (!result) result = cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
    for (int i = 0; i < COUNT_OF(objects) && !result; i++)
        result = mid_run ? cuptiActivityEnableAndDump(objects[i]) : cuptiActivityEnable(objects[i]);
    for (int i = 0; i < COUNT_OF(work) && !result; i++) result = cuptiActivityEnable(work[i]);
    return result ? refusal(result) : NULL;
}

// tools/explain/explain passes on what tools/gpu/overhead.cu has measured.
static void declare_overhead(void) {
    const char *measured = getenv("EXPLAIN_OVERHEAD");
    Source *source = &trace.source;
    if (measured)
        sscanf(measured, "%ld %ld %ld %d", &source->launch_overhead, &source->work_overhead, &source->graph_overhead,
               &source->two_way_percent);
}

const char *trace_whole_run(void) {
    trace.is_python = runs_python();
    trace.is_pytorch = runs_pytorch();
    trace.is_cupy = runs_cupy();
    declare_overhead();
    const char *why_not = start_cupti(false);
    if (!why_not) turn_away_other_profilers();
    return why_not;
}

const char *trace_start(void) {
    if (getenv("CUDA_INJECTION64_PATH") || getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        return "another tool is already tracing this run";
    return start_cupti(true);
}

void trace_collect(void) {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    assemble_trace();
    trace.source.call_overhead = own_time_per_call();
    trace.has_managed_variables = has_managed_variables();
    pthread_mutex_unlock(&lock);
}

Nanos trace_now(void) {
    uint64_t now = 0;
    cuptiGetTimestamp(&now);
    return (Nanos)now;
}

const char *trace_notice(void) {
    const char *profiler = has_turned_away_a_profiler()
                               ? "The program started a profiler of its own. CUPTI serves only one, so the program's "
                                 "gave way, and saw nothing of the GPU. To use it, run the program without explain.\n"
                               : "";
    return ranges_notice() ? format("%s%s\n", profiler, ranges_notice()) : profiler;
}
