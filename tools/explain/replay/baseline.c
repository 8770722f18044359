// Lays the measured times over the unchanged graph. That shows which edge each moment waited for, and how much of each
// call was its own cost. For example, a sync that took 5.01 ms and whose kernel ended after 5 ms costs 0.01 ms.
#include "graph.h"

static int work_at(const Model *model, int node) {
    const int op = op_at(node);
    if (node == op_node(op, ALL_ENDED)) return model->ops[op].last_to_end;
    return has_run(&trace.ops[op]) ? op : model->ops[op].previous;
}

static bool has_unfinished(const Model *model, int call, int count, Nanos time) {
    const int oldest = model->calls[call].first_op - count;
    return oldest >= 0 && end_of(oldest) > time;
}

// These calls have more to do than to issue one operation.
static bool is_slow_by_itself(const TraceOp *op) {
    return op->first_launch || op->pageable || op->in_graph || op->kind == OP_MARKER;
}

// Once the driver's queue is full, a launch waits for room. That is no cost of its own: it goes if the GPU is quicker.
// The queue's depth is not documented, so a slow call that leaves a long queue behind is also taken to have waited.
// Otherwise the host would seem to set the pace of every run that is long enough to fill the queue.
static bool found_queue_full(const Model *model, int call) {
    enum { LONG_QUEUE = 32, SLOW_FACTOR = 4 };
    const int op = last_op_of(model, call);
    if (!trace.source.launch_queue_depth || op == NONE || model->calls[call].block != NOT_BLOCKED) return false;
    if (has_unfinished(model, call, trace.source.launch_queue_depth, trace.calls[call].start)) return true;
    return duration_of(call) > SLOW_FACTOR * ISSUE_COST && !is_slow_by_itself(&trace.ops[op]) &&
           has_unfinished(model, call, LONG_QUEUE, trace.calls[call].end);
}

// A node's `time` is used here for the latest measured arrival at it.
static void take_arrival(const Replayer *replayer, const Arc *arc, void *context) {
    const Model *model = replayer->model;
    Baseline *baseline = context;
    Node *to = &replayer->graph->nodes[arc->to];
    if (arc->cause == HOST_BLOCKED || arc->cause == HOST_DELAYED) {
        int *awaited = &baseline->awaited[call_at(arc->to)];
        *awaited = last_to_end(*awaited, work_at(model, arc->from));
    }
    const Nanos arrival = model->measured[arc->from] + arc->lag;
    const bool is_first = baseline->last_edges[arc->to].from == NONE;
    if (arrival < to->time || (arrival == to->time && !is_first)) return;
    to->time = arrival;
    baseline->last_edges[arc->to] = (Arrival){arc->from, arc->cause};
}

static void measure_calls(const Replayer *replayer, Calls calls, void *context) {
    const Model *model = replayer->model;
    Baseline *baseline = context;
    for (int node = call_node(calls.first_call, 0); node < call_node(calls.end_call, 0); node++) {
        const Nanos length = model->measured[node] - replayer->graph->nodes[node].time;
        baseline->call_lengths[node] = found_queue_full(model, call_at(node)) ? min(length, ISSUE_COST) : length;
    }
}

static double tracing_share_of_launches(void) {
    Nanos overhead = 0;
    Nanos total = 0;
    for (int call = 0; call < trace.call_count; call++) {
        if (trace.calls[call].role != CALL_LAUNCH) continue;
        const Nanos time = min(duration_of(call), MOST_ISSUE_COST);
        overhead += tracing_in_launch(time);
        total += time;
    }
    return (double)overhead / (double)max(1, total);
}

Baseline *measure_baseline(const Model *model) {
    Baseline *baseline = allocate(1, sizeof *baseline);
    baseline->tracing_share = tracing_share_of_launches();
    baseline->call_lengths = allocate(call_node(trace.call_count, 0), sizeof *baseline->call_lengths);
    baseline->last_edges = allocate(node_count(), sizeof *baseline->last_edges);
    baseline->awaited = allocate(trace.call_count, sizeof *baseline->awaited);
    for (int node = 0; node < node_count(); node++) baseline->last_edges[node].from = NONE;
    for (int call = 0; call < trace.call_count; call++) baseline->awaited[call] = NONE;

    const Change none = {.scope = {0, trace.call_count, NONE}, .data = IGNORE_DATA, .left_out = NOTHING};
    Replayer replayer = new_replayer(model, baseline);
    build_episodes(&replayer, &none,
                   (GraphReader){.read_arc = take_arrival, .read_episode = measure_calls, .context = baseline});
    free_replayer(&replayer);
    return baseline;
}
