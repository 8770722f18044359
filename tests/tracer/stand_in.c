#pragma GCC visibility push(default)
#include "stand_in.h"
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

uint64_t host_clock = 1000000;
int current_context;
long callbacks_made;

// ---- Calls

// Both domains have all the names.
static const char *const names[] = {NULL,
                                    "__cudaLaunchKernel_v13000",
                                    "__cudaPushCallConfiguration_v13000",
                                    "cudaDeviceReset_v3020",
                                    "cudaDeviceSynchronize_v3020",
                                    "cudaEventDestroy_v3020",
                                    "cudaEventElapsedTime_v3020",
                                    "cudaEventRecord_v3020",
                                    "cudaGetDevice_v3020",
                                    "cudaGetLastError_v3020",
                                    "cudaMalloc_v3020",
                                    "cudaMemcpyAsync_v3020",
                                    "cudaMemcpyPeer_v4000",
                                    "cudaProfilerStart_v4000",
                                    "cudaProfilerStop_v4000",
                                    "cudaSetDevice_v3020",
                                    "cudaStreamBeginCapture_v10000",
                                    "cudaStreamEndCapture_v10000",
                                    "cudaStreamQuery_v3020",
                                    "cudaStreamSynchronize_v3020",
                                    "cudaStreamWaitEvent_v3020",
                                    "cuCtxSynchronize",
                                    "cuCtxSynchronize_v2",
                                    "cuEventDestroy_v2",
                                    "cuEventElapsedTime_v2",
                                    "cuEventRecord",
                                    "cuLaunchKernel",
                                    "cuStreamBeginCapture_v2",
                                    "cuStreamEndCapture",
                                    "cuStreamQuery",
                                    "cuStreamSynchronize",
                                    "cuStreamWaitEvent"};
enum { NAMES = sizeof names / sizeof *names };

static CUpti_CallbackFunc subscribed;
static bool is_watched[CUPTI_CB_DOMAIN_SIZE][NAMES];

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *data) {
    (void)data;
    *subscriber = NULL;
    if (subscribed) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscribed = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    (void)domain;
    if (id >= NAMES) return CUPTI_ERROR_INVALID_PARAMETER;
    *name = names[id];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
    (void)subscriber;
    is_watched[domain][id] = enable;
    return CUPTI_SUCCESS;
}

static void call_back(CUpti_CallbackDomain domain, const char *name, CUpti_ApiCallbackSite site,
                      CUpti_CallbackData data) {
    if (!name) return;
    uint32_t id = 1;
    while (strcmp(names[id], name) != 0)
        if (++id == NAMES) abort();
    if (!is_watched[domain][id]) return;
    data.functionName = name;
    data.callbackSite = site;
    callbacks_made++;
    subscribed(NULL, domain, id, &data);
}

uint32_t make_call(const char *name, const char *driver_name, void *parameters, int result, uint64_t length) {
    static uint32_t id;
    const CUpti_CallbackData data = {.functionParams = parameters,
                                     .functionReturnValue = &result,
                                     .context = (CUcontext)(uintptr_t)(FIRST_CONTEXT_ID + current_context),
                                     .contextUid = FIRST_CONTEXT_ID + current_context,
                                     .correlationId = ++id};
    call_back(CUPTI_CB_DOMAIN_RUNTIME_API, name, CUPTI_API_ENTER, data);
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, driver_name, CUPTI_API_ENTER, data);
    host_clock += length;
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, driver_name, CUPTI_API_EXIT, data);
    call_back(CUPTI_CB_DOMAIN_RUNTIME_API, name, CUPTI_API_EXIT, data);
    return id;
}

// ---- Questions

CUptiResult cuptiGetTimestamp(uint64_t *now) {
    *now = host_clock;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t is_per_thread, uint32_t *id) {
    (void)context;
    (void)is_per_thread;
    *id = stream ? (uint32_t)(uintptr_t)stream : (uint32_t)(FIRST_LEGACY_ID + current_context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id) {
    *id = (uint32_t)(uintptr_t)context;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    (void)result;
    *text = "an error";
    return CUPTI_SUCCESS;
}

// ---- Records. They arrive late, and in no order: a buffer is filled from its end

enum { SLOT_BYTES = 512 };

static CUpti_BuffersCallbackRequestFunc lend;
static CUpti_BuffersCallbackCompleteFunc take;
static uint8_t *buffer;
static size_t buffer_size, filled;

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    lend = request;
    take = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return kind ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND; }
CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) { return cuptiActivityEnable(kind); }

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    (void)flags;
    if (buffer) take(NULL, 0, buffer, buffer_size, filled);
    buffer = NULL;
    filled = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record) {
    uint8_t *last = *record ? (uint8_t *)*record : records + size;
    if (last == records) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)(last - SLOT_BYTES);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped) {
    (void)context;
    (void)stream;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

void add_record(const void *record, size_t size) {
    if (!buffer) lend(&buffer, &buffer_size, &(size_t){0});
    memcpy(buffer + filled, record, size);
    filled += SLOT_BYTES;
    if (filled + SLOT_BYTES > buffer_size) cuptiActivityFlushAll(0);
}

void describe_machine(void) {
    for (uint32_t i = 0; i < 3; i++)
        RECORD(CUpti_ActivityContext, CONTEXT, .contextId = FIRST_CONTEXT_ID + i, .deviceId = i % 2,
               .nullStreamId = FIRST_LEGACY_ID + i);
    RECORD(CUpti_ActivityDevice4, DEVICE, .id = 0, .name = "first", .numMultiprocessors = 100,
           .maxBlocksPerMultiprocessor = 32, .maxWarpsPerMultiprocessor = 64, .maxRegistersPerMultiprocessor = 65536);
    RECORD(CUpti_ActivityDevice4, DEVICE, .id = 1, .name = "second");
}
