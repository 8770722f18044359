// The source for a real GPU: asks CUPTI, the toolkit's tracing library, for its activity records.
#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>

#include "cupti_records.h"
#include "modules.h"
#include "names.h"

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
    const char *name = "an unknown error";
    cuptiGetResultString(result, &name);
    return format("CUPTI, the toolkit's tracing library, refused with %s", name);
}

static const char *start_cupti(bool mid_run) {
    // CONCURRENT_KERNEL, because plain KERNEL makes kernels run one at a time.
    static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMCPY2,
                                               CUPTI_ACTIVITY_KIND_MEMSET,
                                               CUPTI_ACTIVITY_KIND_RUNTIME,
                                               CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                               CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                                               CUPTI_ACTIVITY_KIND_MARKER,
                                               CUPTI_ACTIVITY_KIND_DRIVER};
    static const CUpti_ActivityKind objects[] = {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT,
                                                 CUPTI_ACTIVITY_KIND_STREAM};
    CUptiResult result = cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
    for (size_t i = 0; i < sizeof objects / sizeof *objects && !result; i++)
        result = mid_run ? cuptiActivityEnableAndDump(objects[i]) : cuptiActivityEnable(objects[i]);
    // A lesson calls only the runtime, so it is spared the cost of tracing the driver.
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds - mid_run && !result; i++)
        result = cuptiActivityEnable(kinds[i]);
    return result ? refusal(result) : NULL;
}

const char *trace_whole_run(void) {
    trace.is_python = runs_python();
    trace.is_pytorch = runs_pytorch();
    const CUptiResult result = watch_calls();
    return result ? refusal(result) : start_cupti(false);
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
    trace.has_managed_variables = has_managed_variables();
    pthread_mutex_unlock(&lock);
}

Nanos trace_now(void) {
    uint64_t now = 0;
    cuptiGetTimestamp(&now);
    return (Nanos)now;
}

const char *trace_notice(void) { return ""; }
