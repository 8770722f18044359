// Turns the calls and operations that were kept, which refer to each other by CUPTI's ids, into the trace.
#include <stdlib.h>

#include "../trace/findings.h"
#include "cupti_records.h"
#include "nvtx/ranges.h"

// ---- Calls

typedef struct {
    uint32_t id;
    int call;  // in trace.calls
} Numbered;

static Numbered *numbered;  // by id
static int numbered_count;

static int by_id(const void *a, const void *b) { return COMPARE(((const Numbered *)a)->id, ((const Numbered *)b)->id); }

static int call_of(uint32_t id) {
    const Numbered *found =
        numbered ? bsearch(&(Numbered){.id = id}, numbered, numbered_count, sizeof *found, by_id) : NULL;
    return found ? found->call : NONE;
}

static int raw_by_start(const void *a, const void *b) {
    const RawCall *left = a, *right = b;
    return left->call.start != right->call.start ? COMPARE(left->call.start, right->call.start)
                                                 : COMPARE(left->id, right->id);
}

// Threads are numbered in the order of their first calls.
static int thread_number(int thread) {
    static void *numbers;
    static intptr_t count;
    void **number = slot_in(&numbers, thread);
    if (!*number) *number = (void *)++count;
    return (int)(intptr_t)*number - 1;
}

// A call has a target only if it waited for that, or asked about it and was told that it had ended.
static void take_call(const RawCall *raw) {
    TraceCall call = raw->call;
    call.thread = thread_number(call.thread);
    const bool may_wait = call.role == CALL_SYNC || (call.role == CALL_QUERY && !raw->error);
    const Target target = may_wait || call.target.kind == A_TIMER ? call.target : (Target){0};
    call.target = (Target){0};
    add_call(call);
    trace.calls[trace.call_count - 1].target = target;
    trace.calls[trace.call_count - 1].gpu = (int)raw->context;  // until the contexts are sorted out
    if (call.role == CALL_SYNC && !target.kind && raw->context) note_context_use(raw->context, raw->id);
    add_if_failed(call.name, call.site, raw->error, call.start);
}

static void sort_numbered(void) {
    if (numbered_count) qsort(numbered, numbered_count, sizeof *numbered, by_id);
}

// A part of a call gets the number of the whole.
static void assemble_calls(Records *records) {
    if (records->call_count) qsort(records->calls, records->call_count, sizeof *records->calls, raw_by_start);
    const RawCall *end = records->calls + records->call_count;
    for (const RawCall *raw = records->calls; raw < end; raw++) {
        if (raw->outer_id) continue;
        take_call(raw);
        *APPEND(numbered, numbered_count) = (Numbered){raw->id, trace.call_count - 1};
    }
    sort_numbered();
    Numbered *parts = NULL;
    int part_count = 0;
    for (const RawCall *raw = records->calls; raw < end; raw++)
        if (raw->outer_id) *APPEND(parts, part_count) = (Numbered){raw->id, call_of(raw->outer_id)};
    for (int i = 0; i < part_count; i++) *APPEND(numbered, numbered_count) = parts[i];
    if (part_count) sort_numbered();
    free(parts);
    free(records->calls);
}

static void place_calls(void) {
    for (TraceCall *call = trace.calls; call < trace.calls + trace.call_count; call++) {
        const int gpu = gpu_of_context((uint32_t)call->gpu);
        trace.mixes_contexts |= gpu == NONE && call->role == CALL_SYNC && !call->target.kind;
        call->gpu = (int)max(0, gpu);
    }
}

// ---- Operations

static uint32_t fewer(uint32_t limit, uint32_t available, uint32_t each) {
    return each && available / each < limit ? available / each : limit;
}

// An SM holds as many blocks as its scarcest resource allows.
static double kernel_fill(Shape kernel) {
    const CUpti_ActivityDevice4 *device = &described.devices[kernel.device];
    const uint32_t registers = (kernel.registers + 7u) / 8 * 256 * kernel.warps;
    uint32_t per_sm = fewer(device->maxBlocksPerMultiprocessor, device->maxWarpsPerMultiprocessor, kernel.warps);
    per_sm = fewer(per_sm, device->maxRegistersPerMultiprocessor, registers);
    per_sm = fewer(per_sm, device->maxSharedMemoryPerMultiprocessor, kernel.shared_bytes);
    const double slots = (double)per_sm * device->numMultiprocessors;
    return slots ? kernel.blocks / slots : 0;
}

static int ops_by_issue(const void *a, const void *b) {
    const TraceOp *left = a, *right = b;
    return left->call != right->call ? COMPARE(left->call, right->call) : COMPARE(left->start, right->start);
}

// An event is recorded in the context that is current, unless the program has several.
static void assemble_ops(Records *records) {
    for (RawOp *raw = records->ops; raw < records->ops + records->op_count; raw++) {
        const uint32_t id = (uint32_t)raw->op.call;
        raw->op.call = call_of(id);
        const bool is_placed = raw->op.call != NONE && raw->op.stream >= 0;
        trace.dropped_records += !is_placed && !trace.truncated;
        if (!is_placed) continue;
        if (raw->op.kind == OP_RECORD) note_context_use((uint32_t)trace.calls[raw->op.call].gpu, id);
        raw->op.fill = kernel_fill(raw->shape);
        *APPEND(trace.ops, trace.op_count) = raw->op;
    }
    free(records->ops);
    if (trace.op_count) qsort(trace.ops, trace.op_count, sizeof *trace.ops, ops_by_issue);
}

// ---- Streams

// CUPTI promises only that a stream's id is unique in its context. So one that is seen on two GPUs, or on none, is a
// mix-up.
static void place_streams(const int *numbers, uint32_t id_limit) {
    bool *is_placed = allocate(trace.stream_count, sizeof *is_placed);
    for (int i = 0; i < trace.stream_count; i++) is_placed[i] = is_default_stream(i);
    for (const Belonging *seen = described.used_streams; seen < described.used_streams + described.used_count; seen++) {
        const int stream = seen->id < id_limit ? numbers[seen->id] : NONE;
        const int gpu = gpu_of_context(seen->context);
        if (stream == NONE || gpu == NONE || !uses_gpu(gpu)) continue;
        trace.mixes_contexts |= is_placed[stream] && trace.streams[stream].gpu != gpu;
        if (!is_placed[stream]) trace.streams[stream].gpu = gpu;
        is_placed[stream] = true;
    }
    for (int i = 0; i < trace.stream_count; i++) trace.mixes_contexts |= !is_placed[i];
    free(is_placed);
}

// Numbers the streams that were used from 1, in the order of their creation.
static void assemble_streams(void) {
    enum { UNNUMBERED = NONE - 1 };
    uint32_t id_limit = 0;
    for (int i = 0; i < trace.op_count; i++) id_limit = (uint32_t)max(id_limit, trace.ops[i].stream + 1);
    for (int i = 0; i < described.legacy_count; i++)
        id_limit = (uint32_t)max(id_limit, described.legacy_streams[i].id + 1);
    int *numbers = allocate(id_limit, sizeof *numbers);
    for (uint32_t id = 0; id < id_limit; id++) numbers[id] = NONE;
    for (int i = 0; i < trace.op_count; i++) numbers[trace.ops[i].stream] = UNNUMBERED;
    for (int gpu = 0; gpu < TRACE_GPU_LIMIT; gpu++)
        if (gpu == 0 || uses_gpu(gpu))
            *APPEND(trace.streams, trace.stream_count) = (TraceStream){.gpu = gpu, .is_legacy = true};
    for (int i = 0; i < described.legacy_count; i++) {
        const int gpu = gpu_of_context(described.legacy_streams[i].context);
        if (gpu != NONE && uses_gpu(gpu)) numbers[described.legacy_streams[i].id] = default_stream_of(gpu);
    }
    int number = 0;
    for (uint32_t id = 0; id < id_limit; id++) {
        if (numbers[id] != UNNUMBERED) continue;
        numbers[id] = trace.stream_count;
        number++;
        *APPEND(trace.streams, trace.stream_count) = (TraceStream){.number = number, .blocking = true};
    }
    if (uses_several_gpus()) place_streams(numbers, id_limit);
    for (const CUpti_ActivityStream *stream = described.streams; stream < described.streams + described.stream_count;
         stream++) {
        if (stream->streamId >= id_limit || numbers[stream->streamId] == NONE) continue;
        TraceStream *traced = &trace.streams[numbers[stream->streamId]];
        traced->blocking &= stream->flag != CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING;
        traced->priority = (int32_t)stream->priority;
    }
    for (int i = 0; i < trace.op_count; i++) trace.ops[i].stream = numbers[trace.ops[i].stream];
    for (TraceCall *call = trace.calls; call < trace.calls + trace.call_count; call++)
        if (call->target.kind == A_STREAM)
            call->target.index = (uint32_t)call->target.index < id_limit ? numbers[call->target.index] : NONE;
    free(numbers);
}

// ---- Links

static int record_made_by(int id) {
    const int call = id < 0 ? NONE : call_of((uint32_t)id);
    const int op = first_op_from(call);
    return op < trace.op_count && trace.ops[op].call == call && trace.ops[op].kind == OP_RECORD ? op : NONE;
}

static Nanos issue_time_of(int op) { return trace.calls[trace.ops[op].call].start; }

// Finds each kernel's first launch on each GPU. After a cut that is not known.
static void link_ops(void) {
    void *launched[TRACE_GPU_LIMIT] = {0};
    for (int i = 0; i < trace.op_count; i++) {
        TraceOp *op = &trace.ops[i];
        const int record = record_made_by(op->after);
        op->after = record < i ? record : NONE;
        if (op->kind != OP_KERNEL) continue;
        void **last = slot_in(&launched[gpu_of(i)], (uintptr_t)op->name);
        op->first_launch = !*last && !is_cut_between(0, issue_time_of(i));
        *last = op;
    }
}

// A timer across a cut would seem to miss work whose waits were dropped.
static void link_targets(void) {
    for (TraceCall *call = trace.calls; call < trace.calls + trace.call_count; call++) {
        Target *target = &call->target;
        if (target->kind < AN_EVENT) continue;
        target->index = record_made_by(target->index);
        target->start = record_made_by(target->start);
        if (target->start != NONE && is_cut_between(issue_time_of(target->start), call->start)) target->start = NONE;
    }
}

// A copy between GPUs that takes no stream is a fence on both. And one call's work on two GPUs is a copy that the
// driver has cut in two, with waits of its own between the parts. No record shows either order.
static void place_peer_copies(void) {
    for (int i = 0; i < trace.op_count; i++) {
        TraceOp *op = &trace.ops[i];
        op->from_gpu = gpu_of_device((uint32_t)op->from_gpu);
        op->to_gpu = gpu_of_device((uint32_t)op->to_gpu);
        const bool is_fence = op->between_gpus && trace.calls[op->call].role == CALL_COPY;
        const bool is_part = i > 0 && op[-1].call == op->call && gpu_of(i - 1) != gpu_of(i) && !op->in_graph;
        trace.hides_peer_order |= is_fence || is_part;
    }
}

// ---- The whole

// A range that lay within a cut is gone.
static void assemble_ranges(void) {
    collect_ranges();
    const int count = trace.range_count;
    trace.range_count = 0;
    for (int i = 0; i < count; i++) {
        const TraceRange whole = trace.ranges[i];
        const TraceRange range = {whole.name, joined_time(whole.start), joined_time(whole.end)};
        if (range.end > range.start || whole.end == whole.start) trace.ranges[trace.range_count++] = range;
    }
}

// Nothing in CUPTI's records gives the link's speed. A card is taken to have the PCIe generation that it was built for.
static void describe_device(const CUpti_ActivityDevice4 *device) {
    trace.source.card = device->name ? device->name : "GPU";
    trace.source.hides_loading = true;
    trace.source.launch_queue_depth = 512;  // half of what an H200 takes of launches with no arguments
    trace.source.copy_engines = (int)device->numMemcpyEngines;
    trace.source.link_bytes_per_us = device->computeCapabilityMajor >= 9   ? 52000
                                     : device->computeCapabilityMajor == 8 ? 24000
                                                                           : 12000;
}

void assemble_trace(void) {
    Records records = join_portions();
    assemble_calls(&records);
    assemble_ops(&records);
    sort_out_contexts(call_of);
    place_calls();
    assemble_streams();
    link_ops();
    link_targets();
    place_peer_copies();
    order_trace();
    assemble_ranges();
    if (crashed_call) add_if_failed(crashed_call, crash_site, CRASHED, INT64_MAX / 2);
    describe_device(&described.devices[first_device_used() % MOST_DEVICES]);
}
