// Issues the program's work again, as a change would have it, and makes a graph of that. CUDA's own ordering rules give
// the edges between operations, so work that moves to another stream gets that stream's order.
#include <stdlib.h>

#include "graph.h"

// Lanes are the trace's streams and then, on each GPU, a stream for each thread and one for work that has left the
// default stream. The last lane is for operations that a change removes.
typedef struct {
    const Model *model;
    const Change *change;
    const Replayer *replayer;
    GraphReader reader;
    Graph *graph;
    Order order;
    int *last_waits;                       // for each lane: its latest cudaStreamWaitEvent, or NONE
    int first_call, first_op, first_step;  // of the episode
} Builder;

static int added_lane(const Model *model, int gpu, int number) {
    return trace.stream_count + gpu * (model->thread_count + 1) + number;
}
static int spare_lane(const Model *model, int gpu) { return added_lane(model, gpu, model->thread_count); }
static int last_lane(const Model *model) { return added_lane(model, model->gpu_count, 0); }

// That takes the place of a stream which threads share.
static int lane_of_thread(const Model *model, int call, int shared) {
    return added_lane(model, trace.streams[shared].gpu, trace.calls[call].thread);
}

static int op_of(const Builder *builder, int step) { return step - builder->first_step + builder->first_op; }

static int step_of(const Builder *builder, int op) {
    return op < builder->first_op ? NONE : op - builder->first_op + builder->first_step;
}

// ---- Nodes and arcs

static void add_node(const Builder *builder, int node, Nanos length, Resource resource) {
    builder->graph->nodes[node] =
        (Node){.time = INT64_MIN / 2, .length = length, .first_arc = NONE, .blockers = 1, .resource = resource};
}

static bool is_dropped(const Change *change, Cause cause, int to) {
    if (change->data == ONLY_DATA) return cause > DATA;
    return cause && cause == change->dropped && cures_of(change, call_at(to)) & only(DROP_EDGES);
}

static inline void add_arc(const Builder *builder, int from, int to, Cause cause, Nanos lag) {
    if (is_dropped(builder->change, cause, to)) return;
    if (builder->reader.read_arc)
        builder->reader.read_arc(builder->replayer, &(Arc){from, to, cause, lag}, builder->reader.context);
    else
        run_arc(builder->graph, from, to, lag);
}

static inline void complete(const Builder *builder, int node) {
    if (!builder->reader.read_arc) complete_node(builder->graph, node);
}

// The work of earlier episodes has ended, so it needs no arc.
static inline void follow_op(const Builder *builder, int op, int moment, int to, Cause cause) {
    if (op >= builder->first_op) add_arc(builder, op_node(op, moment), to, cause, 0);
}

// The lag is the host's own code, with any page faults in it.
static Nanos lag_of_link(const Builder *builder, const Link *link, int to) {
    if (builder->change->data == ONLY_DATA) return 0;
    if (is_op_node(to) || !is_need(link)) return link->lag;
    return max(0, link->lag - saved_on_faults_before(builder->model, builder->change, call_at(to)));
}

static void add_links(const Builder *builder, int first_link, int to) {
    static const Cause causes[] = {[SEEN_AFTER_THREAD] = OTHER_THREAD,
                                   [SEEN_AFTER_WORK] = UNKNOWN_ORDER,
                                   [NEEDS_RESULT] = DATA,
                                   [NEEDS_BUFFER] = DATA};
    for (int i = first_link; i != NONE; i = builder->model->links[i].next) {
        const Link *link = &builder->model->links[i];
        if (call_at(link->from) < builder->first_call) continue;
        if (!keeps_link(builder->model, builder->change, link, to)) continue;
        add_arc(builder, link->from, to, causes[link->kind], lag_of_link(builder, link, to));
    }
}

// ---- Operations

// A cudaMemcpy that becomes asynchronous also needs a stream.
static bool leaves_default_stream(int op, Cures cures) {
    return is_default_stream(trace.ops[op].stream) && cures & (only(PASS_STREAM) | only(WAIT_LATER));
}

int stream_after(const Model *model, const Change *change, int op) {
    const Cures cures = cures_of(change, trace.ops[op].call);
    if (cures & only(SPLIT_STREAM) && trace.ops[op].kind < OP_HOST_FUNCTION) return OWN_STREAM;
    if (!leaves_default_stream(op, cures)) return trace.ops[op].stream;
    const int home = model->ops[op].home;
    return change->doubts_homes && is_created_stream(home) && is_work(trace.ops[op].kind) ? OWN_STREAM : home;
}

// Work that gets a stream of its own stays in its lane, so that a later sync still covers it, but skips the lane's
// order. It keeps only the lane's last cudaStreamWaitEvent, and what its data needs.
static int lane_of_op(const Builder *builder, int op, Cures cures) {
    const Model *model = builder->model;
    const int stream = trace.ops[op].stream;
    if (cures & only(SPLIT_STREAM) && model->is_shared[stream])
        return lane_of_thread(model, trace.ops[op].call, stream);
    const int new_stream = stream_after(model, builder->change, op);
    if (new_stream != OWN_STREAM) return new_stream;
    return is_default_stream(stream) ? spare_lane(model, gpu_of(op)) : stream;
}

static void add_stream_order(Builder *builder, int index, Cures cures) {
    static const Cause causes[] = {[STREAM_ORDER] = IN_STREAM, [EVENT_WAIT] = EVENT, [LEGACY_FENCE] = FENCE};
    const TraceOp *op = &trace.ops[index];
    if (cures & only(PASS_STREAM) && is_part_of_fence(op)) {
        add_step(&builder->order, last_lane(builder->model), 0, NONE);
        return;
    }
    const int lane = lane_of_op(builder, index, cures);
    const bool has_own_stream = stream_after(builder->model, builder->change, index) == OWN_STREAM;
    const int after = cures & only(NARROW_WAIT) ? NONE : step_of(builder, op->after);
    const int step = add_step(&builder->order, lane, 0, after);
    for (int i = 0; i < builder->order.steps[step].edge_count; i++) {
        const Edge edge = edges_of(&builder->order, step)[i];
        int before = op_of(builder, edge.step);
        if (edge.reason == STREAM_ORDER) {
            follow_op(builder, before, STREAM_ENDED, op_node(index, STREAM_ENDED), NO_CAUSE);
            if (has_own_stream) before = builder->last_waits[lane];
        }
        follow_op(builder, before, STREAM_ENDED, op_node(index, READY), causes[edge.reason]);
    }
    if (op->kind == OP_WAIT) builder->last_waits[lane] = index;
}

// Work in another stream stands in another hardware queue.
static void add_hardware_order(const Builder *builder, int op, Cures cures) {
    const OpFacts *facts = &builder->model->ops[op];
    if (!leaves_default_stream(op, cures) && !(cures & (only(ISSUE_ROUND_ROBIN) | only(SPLIT_STREAM))))
        follow_op(builder, facts->ahead, READY, op_node(op, READY), HARDWARE_QUEUE);
    if (facts->loading != NONE && !(cures_of(builder->change, trace.ops[facts->loading].call) & only(LOAD_EARLY)))
        follow_op(builder, latest_on(builder->model, gpu_of(op), facts->loading), ALL_ENDED, op_node(op, READY),
                  LOADING);
}

static void issue_op(Builder *builder, int op, Cures cures) {
    const OpCost cost = cost_of_op(builder->model, builder->change, op);
    const int ready = op_node(op, READY);
    const int ended = op_node(op, ENDED);
    add_node(builder, ready, cost.prefetch_time, cost.prefetch_time ? link_of_prefetch(op) : NO_RESOURCE);
    add_node(builder, ended, unhidden_length(builder->model, builder->change, op, cost.length), cost.resource);
    add_node(builder, op_node(op, STREAM_ENDED), 0, NO_RESOURCE);
    add_node(builder, op_node(op, ALL_ENDED), 0, NO_RESOURCE);

    add_arc(builder, call_node(trace.ops[op].call, ISSUED), ready, NO_CAUSE, 0);
    add_stream_order(builder, op, cures);
    add_hardware_order(builder, op, cures);
    add_links(builder, builder->model->ops[op].first_link, ready);
    complete(builder, ready);
    add_arc(builder, ready, ended, STARTING, cost.lag);
    complete(builder, ended);
    add_arc(builder, ended, op_node(op, STREAM_ENDED), NO_CAUSE, 0);
    complete(builder, op_node(op, STREAM_ENDED));
    add_arc(builder, ended, op_node(op, ALL_ENDED), NO_CAUSE, 0);
    follow_op(builder, latest_on(builder->model, gpu_of(op), op), ALL_ENDED, op_node(op, ALL_ENDED), NO_CAUSE);
    complete(builder, op_node(op, ALL_ENDED));
}

// ---- Calls

// Work that another thread issued at about the same moment may not have been waited for. It was not if it ended long
// after the call returned. Each thread can have slipped in one such operation.
static void await_op(const Builder *builder, int call, int op, int moment, Cause cause) {
    const Model *model = builder->model;
    for (int slipped = 0; moment != ENDED && op >= builder->first_op; slipped++) {
        if (model->measured[op_node(op, moment)] <= trace.calls[call].end + MOST_SKEW) break;
        if (slipped == model->thread_count) return;
        op = moment == ALL_ENDED ? latest_on(model, gpu_of(op), op) : model->ops[op].previous;
    }
    follow_op(builder, op, moment, call_node(call, RETURNED), cause);
}

static void await_target(Builder *builder, int call, Cures cures) {
    const Target target = trace.calls[call].target;
    if (target.index == NONE) return;
    if (target.kind == AN_EVENT && target.index < end_op_of(builder->model, call))
        await_op(builder, call, target.index, STREAM_ENDED, HOST_BLOCKED);
    if (target.kind != A_STREAM) return;
    const bool has_moved = cures & only(SPLIT_STREAM) && builder->model->is_shared[target.index];
    int count;
    const Edge *awaited = awaited_in(
        &builder->order, has_moved ? lane_of_thread(builder->model, call, target.index) : target.index, &count);
    for (int i = 0; i < count; i++)
        await_op(builder, call, op_of(builder, awaited[i].step), STREAM_ENDED, HOST_BLOCKED);
}

// A free only may wait.
static void await_gpus(const Builder *builder, int call) {
    const Model *model = builder->model;
    const Cause cause = trace.calls[call].role == CALL_FREE ? HOST_DELAYED : HOST_BLOCKED;
    for (int gpu = 0; gpu < model->gpu_count; gpu++)
        if (model->calls[call].awaited_gpus >> gpu & 1)
            await_op(builder, call, latest_on(model, gpu, end_op_of(model, call)), ALL_ENDED, cause);
}

// An upload of pageable memory returns once its data has been copied aside.
static void block_host(Builder *builder, int call, Cures cures) {
    const Block block = builder->model->calls[call].block;
    const int last_op = end_op_of(builder->model, call) - 1;
    if (block == FOR_TARGET) await_target(builder, call, cures);
    if (block == FOR_DEVICE) await_gpus(builder, call);
    if (block != FOR_OWN_WORK) return;
    const bool is_promised = trace.ops[last_op].kind != OP_UPLOAD || !trace.ops[last_op].pageable ||
                             gets_pinned(builder->model, builder->change, last_op);
    await_op(builder, call, last_op, ENDED, is_promised ? HOST_BLOCKED : HOST_DELAYED);
}

static void make_call(Builder *builder, int call) {
    const CallFacts *facts = &builder->model->calls[call];
    const Cures cures = cures_of(builder->change, call);
    const CallCost cost = cost_of_call(builder->model, builder->replayer->baseline, builder->change, call);
    const int issued = call_node(call, ISSUED);
    add_node(builder, issued, cost.issuing, NO_RESOURCE);
    add_node(builder, call_node(call, RETURNED), cost.returning, NO_RESOURCE);

    if (facts->previous >= builder->first_call)
        add_arc(builder, call_node(facts->previous, RETURNED), issued, PROGRAM_ORDER, cost.gap);
    else
        builder->graph->nodes[issued].time =
            trace.calls[builder->first_call].start + (facts->previous == NONE ? cost.gap : 0);
    if (facts->block == FOR_LOADING && !(cures & only(LOAD_EARLY)))
        follow_op(builder, latest_on(builder->model, gpu_of_call(builder->model, call), facts->first_op), ALL_ENDED,
                  issued, LOADING);
    add_links(builder, facts->first_link, issued);
    complete(builder, issued);

    for (int op = facts->first_op; op < facts[1].first_op; op++) issue_op(builder, op, cures);
    add_arc(builder, issued, call_node(call, RETURNED), NO_CAUSE, 0);
    if (cost.still_blocks) block_host(builder, call, cures);
    complete(builder, call_node(call, RETURNED));
}

// With one thread, nothing that is still to be issued can happen before the latest call has returned.
static void make_calls(Builder *builder, Calls calls) {
    const bool is_run = !builder->reader.read_arc;
    for (int call = calls.first_call; call < calls.end_call; call++) {
        make_call(builder, call);
        if (is_run && builder->model->thread_count == 1) run_up_to(builder->graph, call_node(call, RETURNED));
    }
    if (is_run) run_to_end(builder->graph);
}

static void add_lanes(const Model *model, Order *order) {
    add_stream_lanes(order);
    for (int gpu = 0; gpu < model->gpu_count; gpu++)
        for (int lane = added_lane(model, gpu, 0); lane <= spare_lane(model, gpu); lane++)
            add_lane_beside(order, default_stream_of(gpu), lane == spare_lane(model, gpu));
    add_lane(order, false);
}

void build_episodes(const Replayer *replayer, const Change *change, GraphReader reader) {
    const Model *model = replayer->model;
    const Scope scope = change->scope;
    Builder builder = {.model = model,
                       .change = change,
                       .replayer = replayer,
                       .reader = reader,
                       .graph = replayer->graph,
                       .order.edges_only = true,
                       .last_waits = allocate(last_lane(model), sizeof(int))};
    add_lanes(model, &builder.order);
    for (int lane = 0; lane < last_lane(model); lane++) builder.last_waits[lane] = NONE;
    for (const Episode *episode = model->episodes; episode < model->episodes + model->episode_count; episode++) {
        const Calls calls = {(int)max(episode->first_call, scope.first_call),
                             (int)min(episode->end_call, scope.end_call)};
        if (calls.first_call >= calls.end_call) continue;
        if (scope.section != NONE && !(episode->sections & 1u << scope.section)) continue;
        if (reader.skips && reader.skips((int)(episode - model->episodes), reader.context)) continue;
        builder.first_call = calls.first_call;
        builder.first_op = model->calls[calls.first_call].first_op;
        builder.first_step = builder.order.step_count;
        make_calls(&builder, calls);
        if (reader.read_episode) reader.read_episode(replayer, calls, reader.context);
    }
    free(builder.order.steps);
    free(builder.order.edges);
    free(builder.order.lanes);
    free(builder.order.ahead);
    free(builder.last_waits);
}
