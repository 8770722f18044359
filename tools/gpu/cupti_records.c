// Takes CUPTI's records of what the GPU did, and its descriptions of devices and streams. They arrive in no order.
// The record versions used here exist from CUDA 12.1, and later versions only add fields at the end.
#include "cupti_records.h"

#include "names.h"

Descriptions described;

RawOp raw_op(OpKind kind, uint32_t stream, uint32_t call, uint64_t start, uint64_t end) {
    const bool is_timed = start && end >= start;
    return (RawOp){.op = {.kind = kind,
                          .name = op_kind_name(kind),
                          .stream = (int)stream,
                          .call = (int)call,
                          .queue = NONE,
                          .after = NONE,
                          .start = (Nanos)start,
                          .end = is_timed ? (Nanos)end : 0}};
}

static void note_stream(uint32_t id, uint32_t context) {
    static void *last_notes;  // by stream: the number of the latest, from 1
    intptr_t *last = (intptr_t *)slot_in(&last_notes, id);
    if (*last && described.used_streams[*last - 1].context == context) return;
    *APPEND(described.used_streams, described.used_count) = (Belonging){id, context};
    *last = described.used_count;
}

static void keep_work(const RawOp *raw, uint32_t context) {
    note_stream((uint32_t)raw->op.stream, context);
    keep_op(raw);
}

static void take_kernel(const CUpti_ActivityKernel8 *kernel) {
    RawOp raw = raw_op(OP_KERNEL, kernel->streamId, kernel->correlationId, kernel->start, kernel->end);
    raw.op.name = kernel_name(kernel->name ? kernel->name : "kernel");
    raw.op.queue = (int)kernel->channelID;
    raw.op.in_graph = kernel->graphId != 0;
    raw.shape = (Shape){.blocks = (float)kernel->gridX * (float)kernel->gridY * (float)kernel->gridZ,
                        .shared_bytes = kernel->staticSharedMemory + kernel->dynamicSharedMemory,
                        .warps = (kernel->blockX * kernel->blockY * kernel->blockZ + 31) / 32,
                        .registers = kernel->registersPerThread,
                        .device = kernel->deviceId % MOST_DEVICES};
    keep_work(&raw, kernel->contextId);
}

static void take_copy(const CUpti_ActivityMemcpy5 *copy) {
    const OpKind kind = copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD   ? OP_UPLOAD
                        : copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ? OP_DOWNLOAD
                                                                            : OP_DEVICE_COPY;
    RawOp raw = raw_op(kind, copy->streamId, copy->correlationId, copy->start, copy->end);
    raw.op.bytes = copy->bytes;
    raw.op.queue = (int)copy->channelID;
    raw.op.in_graph = copy->graphId != 0;
    raw.op.pageable =
        copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    keep_work(&raw, copy->contextId);
}

// Until the trace is assembled, its two GPUs are CUPTI's ids.
static void take_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy) {
    RawOp raw = raw_op(OP_DEVICE_COPY, copy->streamId, copy->correlationId, copy->start, copy->end);
    raw.op.name = "peer copy";
    raw.op.bytes = copy->bytes;
    raw.op.queue = (int)copy->channelID;
    raw.op.in_graph = copy->graphId != 0;
    raw.op.between_gpus = true;
    raw.op.from_gpu = (int)copy->srcDeviceId;
    raw.op.to_gpu = (int)copy->dstDeviceId;
    keep_work(&raw, copy->contextId);
}

static void take_memset(const CUpti_ActivityMemset4 *set) {
    RawOp raw = raw_op(OP_MEMSET, set->streamId, set->correlationId, set->start, set->end);
    raw.op.in_graph = set->graphId != 0;
    keep_work(&raw, set->contextId);
}

static void take_device(const CUpti_ActivityDevice4 *device) {
    described.devices[device->id % MOST_DEVICES] = *device;
    described.devices[device->id % MOST_DEVICES].name = format("%s", device->name);
}

static void take_context(const CUpti_ActivityContext *context) {
    *APPEND(described.legacy_streams, described.legacy_count) = (Belonging){context->nullStreamId, context->contextId};
}

static void take_stream(const CUpti_ActivityStream *stream) {
    *APPEND(described.streams, described.stream_count) = *stream;
    note_stream(stream->streamId, stream->contextId);
}

void take_record(const CUpti_Activity *record) {
    note_contexts(record);
    switch (record->kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: take_kernel((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_MEMCPY: take_copy((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_MEMCPY2: take_peer_copy((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_MEMSET: take_memset((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_DEVICE: take_device((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_CONTEXT: take_context((const void *)record); break;
        case CUPTI_ACTIVITY_KIND_STREAM: take_stream((const void *)record); break;
        default: break;
    }
}
