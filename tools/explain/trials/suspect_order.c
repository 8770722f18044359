// Order that may be needless: the default stream's, one stream's, and an event's.
#include <stdlib.h>

#include "suspects.h"

// The work in created streams during one round, on one GPU.
typedef struct {
    int gpu;
    int first_op, end_op;
    int first_blocking, last_blocking;  // of the work in blocking streams, or NONE
    bool has_several_blocking;          // streams with work
    bool has_several_with_kernels;      // streams of any kind
    bool has_events;                    // that a stream waits for
} Round;

static Round read_round(const Model *model, int gpu, int first_op) {
    Round round = {.gpu = gpu, .first_op = first_op, .end_op = first_op, .first_blocking = NONE, .last_blocking = NONE};
    const TraceOp *last_kernel = NULL;
    while (round.end_op < trace.op_count &&
           issuer_of(model, round.end_op)->round == issuer_of(model, first_op)->round) {
        const int index = round.end_op++;
        const TraceOp *op = &trace.ops[index];
        if (gpu_of(index) != gpu) continue;
        round.has_events |= op->kind == OP_WAIT;
        if (op->kind == OP_KERNEL) {
            round.has_several_with_kernels |= last_kernel && last_kernel->stream != op->stream;
            last_kernel = op;
        }
        if (!has_run(op) || !trace.streams[op->stream].blocking) continue;
        if (round.first_blocking == NONE) round.first_blocking = index;
        round.last_blocking = index;
        round.has_several_blocking |= op->stream != trace.ops[round.first_blocking].stream;
    }
    return round;
}

// ---- The default stream

// The next work of the round in a created stream, which the fence delayed; or the operation itself.
static int delayed_by(int fence, const Round *round) {
    for (int op = fence + 1; op <= round->last_blocking; op++)
        if (gpu_of(op) == round->gpu && has_run(&trace.ops[op]) && trace.streams[trace.ops[op].stream].blocking)
            return op;
    return fence;
}

// Before the streams' first work and after their last, the default stream sets up and gathers, and that is no mistake.
// A kernel there is still suspect, unless it is the one launch of its line and several streams depend on it. So is
// a copy that is a fence on two GPUs.
static bool is_needless_fence(const Model *model, int index, const Round *round) {
    const TraceOp *op = &trace.ops[index];
    if (op->between_gpus && trace.calls[op->call].role == CALL_COPY) return true;
    if (round->first_blocking == NONE || model->ops[index].home == op->stream) return false;
    if (round->first_blocking < index && index < round->last_blocking) return true;
    if (op->kind != OP_KERNEL) return false;
    const int nearest = index < round->first_blocking ? round->first_blocking : round->last_blocking;
    return !round->has_several_blocking || runs_per_gpu(model, op->call) > 1 || are_alike(index, nearest);
}

static void suspect_fences(const Inquiry *inquiry, const Round *round) {
    const Model *model = inquiry->model;
    int late = NONE;
    for (int op = round->first_op; op < round->end_op; op++) {
        const int call = trace.ops[op].call;
        if (gpu_of(op) != round->gpu || !is_default_stream(trace.ops[op].stream)) continue;
        if (trace.ops[op].in_graph || is_part_of_fence(&trace.ops[op]) || !is_needless_fence(model, op, round))
            continue;
        if (late <= op) late = delayed_by(op, round);
        const Nanos waited = model->measured[op_node(op, ENDED)] - model->measured[call_node(call, ISSUED)];
        accuse(inquiry, (Suspect){PASS_STREAM, call, late, op, waited});
    }
}

// ---- One stream

// A program that uses events, or that already overlaps this work, has had its order thought about. Without the data,
// so has one with kernels in several streams.
static bool may_be_split(const Model *model, int op, const Round *round) {
    return !round->has_events && !model->ops[op].mostly[OVERLAPPING] &&
           !model->ops[model->ops[op].previous].mostly[OVERLAPPING] &&
           (trace.source.sees_data || !round->has_several_with_kernels);
}

static void suspect_stream(const Inquiry *inquiry, int index, const Round *round) {
    // Work that queues behind another thread's is the clearest sign, so it is named before any other.
    enum { WEIGHT_OF_THREADS = 4 };
    const Model *model = inquiry->model;
    const TraceOp *op = &trace.ops[index];
    const int previous = model->ops[index].previous;
    if (previous == NONE || !in_same_episode(model, op->call, trace.ops[previous].call)) return;
    const Nanos queued = end_of(previous) - trace.calls[op->call].start;
    if (thread_of(previous) != thread_of(index) && queued > 0) {
        accuse(inquiry, (Suspect){SPLIT_STREAM, op->call, index, previous, WEIGHT_OF_THREADS * queued});
    } else if (may_be_split(model, index, round)) {
        mark(inquiry, SPLIT_STREAM, op->call);
        const bool is_first_task =
            !trace.ops[previous].in_graph && issuer_of(model, previous)->round == issuer_of(model, index)->round;
        if (is_first_task) mark(inquiry, SPLIT_STREAM, trace.ops[previous].call);
        const bool share_a_link = op->kind != OP_KERNEL && op->kind == trace.ops[previous].kind;
        const Nanos both = length_of(op) + length_of(&trace.ops[previous]);
        if (!model->ops[index].needs_previous && !share_a_link)
            accuse(inquiry, (Suspect){SPLIT_STREAM, op->call, index, previous, min(queued, both)});
    }
}

// Every call about a stream that threads share would be about the thread's own stream.
static void mark_shared_streams(const Inquiry *inquiry) {
    for (int call = 0; call < trace.call_count; call++) {
        const Target target = trace.calls[call].target;
        const int op = last_op_of(inquiry->model, call);
        int stream = target.kind == A_STREAM ? target.index : NONE;
        if (op != NONE) stream = trace.ops[op].stream;
        if (stream != NONE && inquiry->model->is_shared[stream]) mark(inquiry, SPLIT_STREAM, call);
    }
}

// ---- Events

// Without the data, an event is suspect only if it makes a staircase: the work waits for its twin, the last operation
// of the same name, which ran alone in another stream.
static bool is_staircase(const Model *model, int wait, int work, int twin) {
    return twin != NONE && trace.ops[twin].stream != trace.ops[work].stream && !model->ops[twin].mostly[OVERLAPPING] &&
           precedes(&trace.order, twin, trace.ops[wait].after);
}

// The work that the event waited for longest.
static int covered_work(const Inquiry *inquiry, int wait) {
    int node = op_node(trace.ops[wait].after, STREAM_ENDED);
    while (node != NONE && is_op_node(node) &&
           !(node == op_node(op_at(node), ENDED) && has_run(&trace.ops[op_at(node)])))
        node = inquiry->baseline->last_edges[node].from;
    return node != NONE && is_op_node(node) ? op_at(node) : NONE;
}

static void suspect_event_wait(const Inquiry *inquiry, int wait, int work, int twin) {
    const Model *model = inquiry->model;
    const int call = trace.ops[wait].call;
    if (trace.ops[wait].after == NONE || trace.ops[wait].in_graph || is_part_of_fence(&trace.ops[wait])) return;
    if (!trace.source.sees_data && !is_staircase(model, wait, work, twin)) return;
    const int covered = covered_work(inquiry, wait);
    const Nanos waited = end_of(covered) - model->measured[call_node(call, ISSUED)];
    if (covered != NONE && waited > 0) accuse(inquiry, (Suspect){NARROW_WAIT, call, work, covered, waited});
}

// Only a wait that work follows is suspect. One that only passes its order on to another event is the cause of that
// event's width, and the cure belongs with the work that waits in the end.
static void suspect_events(const Inquiry *inquiry) {
    int *before = allocate(trace.op_count, sizeof *before);  // in its stream, work or not
    int *last_in_stream = allocate(trace.stream_count, sizeof *last_in_stream);
    void *last_of_name = NULL;
    for (int stream = 0; stream < trace.stream_count; stream++) last_in_stream[stream] = NONE;
    for (int index = 0; index < trace.op_count; index++) {
        TraceOp *op = &trace.ops[index];
        before[index] = last_in_stream[op->stream];
        last_in_stream[op->stream] = index;
        if (!has_run(op)) continue;
        TraceOp **twin = (TraceOp **)slot_in(&last_of_name, (uintptr_t)op->name);
        for (int wait = before[index]; wait != NONE && trace.ops[wait].kind == OP_WAIT; wait = before[wait])
            suspect_event_wait(inquiry, wait, index, *twin ? (int)(*twin - trace.ops) : NONE);
        *twin = op;
    }
    free(before);
    free(last_in_stream);
}

static void suspect_rounds(const Inquiry *inquiry, int gpu) {
    int first_op = 0;
    while (first_op < trace.op_count) {
        const Round round = read_round(inquiry->model, gpu, first_op);
        suspect_fences(inquiry, &round);
        for (int op = round.first_op; op < round.end_op; op++)
            if (gpu_of(op) == gpu && has_run(&trace.ops[op]) && !trace.ops[op].in_graph)
                suspect_stream(inquiry, op, &round);
        first_op = round.end_op;
    }
}

void suspect_order(const Inquiry *inquiry) {
    for (int gpu = 0; gpu < inquiry->model->gpu_count; gpu++) suspect_rounds(inquiry, gpu);
    mark_shared_streams(inquiry);
    suspect_events(inquiry);
}
