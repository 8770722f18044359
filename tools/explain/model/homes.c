// Where work would go if it left its stream: the stream that work in the default stream belongs in, and the streams
// that several threads share.
#include <stdlib.h>

#include "steps.h"

// A task's operations are issued close together.
enum { TASK_OPS = 64 };

// The nearest work of the same thread, GPU and episode in a created stream, or NONE. `direction` is 1 or -1.
static int neighbour_of(const Model *model, int op, int direction) {
    for (int i = op + direction; i >= 0 && i < trace.op_count && abs(i - op) < TASK_OPS; i += direction) {
        if (!in_same_episode(model, trace.ops[i].call, trace.ops[op].call)) break;
        if (has_run(&trace.ops[i]) && is_created_stream(trace.ops[i].stream) && thread_of(i) == thread_of(op) &&
            gpu_of(i) == gpu_of(op))
            return i;
    }
    return NONE;
}

// An input belongs with the work after it, and anything else with the work before it.
static int likely_partner(const Model *model, int op) {
    const int before = neighbour_of(model, op, -1);
    const int after = neighbour_of(model, op, 1);
    const bool is_input = trace.ops[op].kind == OP_UPLOAD || trace.ops[op].kind == OP_MEMSET;
    return before == NONE || (is_input && after != NONE) ? after : before;
}

// Another launch of its partner's kernel is a task of its own, and so is a lone kernel between two that share a stream.
static int guessed_home(const Model *model, int index, int partner) {
    const TraceOp *op = &trace.ops[index];
    if (op->kind != OP_KERNEL) return trace.ops[partner].stream;
    const int after = neighbour_of(model, index, 1);
    const bool is_lone =
        runs_per_gpu(model, op->call) == 1 && (after == NONE || trace.ops[after].stream == trace.ops[partner].stream);
    return is_lone || are_alike(index, partner) ? OWN_STREAM : trace.ops[partner].stream;
}

// The latest work of its GPU whose result the operation needs, or NONE.
static int producer_of(const Model *model, int op) {
    int producer = NONE;
    for (int i = model->ops[op].first_link; i != NONE; i = model->links[i].next)
        if (model->links[i].carries && gpu_of(op_at(model->links[i].from)) == gpu_of(op))
            producer = (int)max(producer, op_at(model->links[i].from));
    return producer;
}

// The stream of the first work nearby that needs the operation's result, or OWN_STREAM.
static int consumers_stream(const Model *model, int op) {
    for (int next = op + 1; next < trace.op_count && next - op < TASK_OPS; next++) {
        if (is_default_stream(trace.ops[next].stream) || gpu_of(next) != gpu_of(op)) continue;
        for (int i = model->ops[next].first_link; i != NONE; i = model->links[i].next)
            if (model->links[i].carries && op_at(model->links[i].from) == op) return trace.ops[next].stream;
    }
    return OWN_STREAM;
}

// Work belongs with the work whose result it needs, or else with the work that needs its result.
static int home_by_data(const Model *model, int op) {
    const int producer = producer_of(model, op);
    if (producer != NONE && is_created_stream(trace.ops[producer].stream)) return trace.ops[producer].stream;
    if (producer != NONE && is_created_stream(model->ops[producer].home)) return model->ops[producer].home;
    return consumers_stream(model, op);
}

static int home_of(const Model *model, int op) {
    const int partner = likely_partner(model, op);
    if (partner == NONE) return trace.ops[op].stream;
    return trace.source.sees_data && has_run(&trace.ops[op]) ? home_by_data(model, op)
                                                             : guessed_home(model, op, partner);
}

static bool queued_behind_other_thread(const Model *model, int op) {
    const int previous = model->ops[op].previous;
    return previous != NONE && has_run(&trace.ops[op]) && !trace.ops[op].in_graph &&
           thread_of(previous) != thread_of(op) && end_of(previous) > trace.calls[trace.ops[op].call].start;
}

void find_homes(Model *model) {
    model->is_shared = allocate(trace.stream_count, sizeof *model->is_shared);
    for (int op = 0; op < trace.op_count; op++) {
        if (is_default_stream(trace.ops[op].stream)) model->ops[op].home = home_of(model, op);
        if (queued_behind_other_thread(model, op)) model->is_shared[trace.ops[op].stream] = true;
    }
}
