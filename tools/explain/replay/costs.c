// What each cure does to the time that calls and operations take. build.c has what it does to their order.
#include "replay.h"

// A call that has nothing slow left to do takes no longer than this. Measured: waking from a sync takes about 6 us.
#define QUICK_CALL (10 * MICROSECOND)

// What a thread's first launch costs without the tracer, which fetches a buffer for each thread in that call.
#define FIRST_LAUNCH_OF_THREAD (50 * MICROSECOND)

// ---- Operations

// Pinning takes longer than one copy, so a cudaMemcpy outside a loop is at first judged without it.
bool gets_pinned(const Model *model, const Change *change, int op) {
    if (!trace.ops[op].pageable) return false;
    const int call = trace.ops[op].call;
    const Cures cures = cures_of(change, call);
    if (cures & (only(PIN_MEMORY) | only(CUT_INTO_CHUNKS))) return true;
    return cures & only(WAIT_LATER) && (change->pins_single_copies || is_worth_pinning(model, call));
}

// With its data on the device, a kernel fetches across the link only what it fetches for the first time.
static Nanos length_without_refetching(const TraceOp *op, Nanos length) {
    const double first_share = 1 - (double)op->refetched_bytes / (double)op->mapped_bytes;
    return min(length, max(op->computing, (Nanos)(first_share * (double)length)));
}

OpCost cost_of_op(const Model *model, const Change *change, int index) {
    const TraceOp *op = &trace.ops[index];
    const OpFacts *facts = &model->ops[index];
    const Cures cures = cures_of(change, op->call);
    OpCost cost = {facts->lag, facts->length, facts->resource, 0};
    if (change->data == ONLY_DATA) {
        if (!op->pageable) cost.lag = 0;
        if (!covers(model, change->scope, op->call)) cost = (OpCost){.resource = NO_RESOURCE};
    }
    if (change->left_out != NOTHING && op->kind == OP_KERNEL)
        cost.lag -= min(trace.source.work_overhead, max(0, cost.lag));
    if (!cures) return cost;

    if (gets_pinned(model, change, index)) {
        cost.lag = min(cost.lag, ISSUE_COST);
        cost.length = pinned_length(op, cost.length);
    }
    if (cures & only(MERGE_OPERATIONS)) {
        cost.lag = min(cost.lag, 0);
        if (op->kind != OP_KERNEL) cost.length = min(cost.length, crossing_time(op->bytes));
    }
    if (cures & only(SHORTEN_HOST_FUNCTION) && op->kind == OP_HOST_FUNCTION) cost.length = min(cost.length, ISSUE_COST);
    if (cures & only(COPY_TO_DEVICE) && op->refetched_bytes) cost.length = length_without_refetching(op, cost.length);
    if (cures & only(PREFETCH) && facts->faults.time) {
        cost.length = max(MICROSECOND, cost.length - facts->paging_delay);
        cost.prefetch_time = facts->faults.prefetch_time;
    }
    // Urgent blocks overtake those that wait, but not those that run. So they still wait for one wave to end.
    if (cures & only(RAISE_PRIORITY)) cost.lag += wave_time(model, facts->overtakes);
    if (cures & (only(RAISE_PRIORITY) | only(SMALL_COPY_FIRST) | only(MORE_SLOTS) | only(WIDER_LINK)))
        cost.resource = NO_RESOURCE;
    return cost;
}

Resource link_of_prefetch(int op) { return link_of_kind(trace.ops[op].kind == OP_KERNEL ? OP_UPLOAD : OP_DOWNLOAD); }

// The longest stage stays whole. Of each other stage, only one chunk is not hidden behind it.
Nanos unhidden_length(const Model *model, const Change *change, int op, Nanos length) {
    if (!(cures_of(change, trace.ops[op].call) & only(CUT_INTO_CHUNKS))) return length;
    const Piece *piece = &model->pieces[model->ops[op].piece];
    const OpKind kind = trace.ops[op].kind;
    const bool stays_whole = kind == piece->longest || (kind == OP_KERNEL && !piece->splits_kernels);
    return stays_whole ? length : length / piece->chunks;
}

// ---- Calls

// A prediction is for the program run by itself.
static void remove_tracing(const Model *model, int call, CallCost *cost) {
    const CallFacts *facts = &model->calls[call];
    if (!trace.source.call_overhead) return;
    if (facts->begins_thread && facts->block == NOT_BLOCKED && last_op_of(model, call) != NONE) {
        cost->issuing = min(cost->issuing, FIRST_LAUNCH_OF_THREAD);
        cost->returning = min(cost->returning, ISSUE_COST);
    }
    if (trace.calls[call].role == CALL_LAUNCH) cost->issuing -= tracing_in_launch(cost->issuing);
    const int last = last_op_of(model, call);
    if (last != NONE && trace.ops[last].in_graph)
        cost->issuing -=
            max(0, min((last + 1 - facts->first_op) * trace.source.graph_overhead, cost->issuing - ISSUE_COST));
    cost->gap -= min(trace.source.call_overhead, max(0, cost->gap));
}

// Under Python, tracing can add more than was measured. A library makes many calls that are not recorded, and its code
// shares the caches with the tracer's. So the way to a call may be slowed as much as a launch is. And without tracing,
// a graph's first kernel may start at once.
static void remove_unmeasured_tracing(const Model *model, const Baseline *baseline, int call, CallCost *cost) {
    const int last = last_op_of(model, call);
    if (last != NONE && trace.ops[last].in_graph) cost->issuing = min(cost->issuing, ISSUE_COST);
    cost->gap -= (Nanos)(baseline->tracing_share * (double)max(0, min(cost->gap, MOST_INTERPRETER_TIME)));
}

static bool stops_blocking(const Model *model, int call, Cures cures) {
    if (cures & (only(WAIT_LATER) | only(NARROW_WAIT) | only(MERGE_OPERATIONS))) return true;
    if (cures & only(PIN_MEMORY) && trace.calls[call].role != CALL_COPY) return true;
    return cures & only(SET_UP_ONCE) && model->calls[call].repeats_setup;
}

static void apply_cures(const Model *model, const Change *change, int call, CallCost *cost) {
    const Cures cures = cures_of(change, call);
    const int op = last_op_of(model, call);
    const bool is_pinned = op != NONE && gets_pinned(model, change, op);
    const bool is_set_up_once = cures & only(SET_UP_ONCE);
    const bool keeps_value = cures & only(WAIT_LATER) && op != NONE && reads_value(&trace.ops[op]);
    const bool is_merged = cures & only(MERGE_OPERATIONS) || keeps_value;
    // Threads that share a stream also wait for each other inside the driver.
    const bool is_uncontended = cures & only(SPLIT_STREAM) && trace.calls[call].queued;

    if (is_pinned) cost->issuing = min(cost->issuing, ISSUE_COST);
    if (is_set_up_once || is_uncontended) cost->issuing = min(cost->issuing, QUICK_CALL);
    if (is_set_up_once || is_uncontended || is_pinned || cures & only(WAKE_AT_ONCE))
        cost->returning = min(cost->returning, QUICK_CALL);
    if (is_merged) cost->issuing = max(0, cost->issuing - MOST_ISSUE_COST);
    // A short gap is the loop's own counting, which goes with the calls. In Python it is the way to the call.
    const Nanos short_gap = trace.is_python ? MOST_INTERPRETER_TIME : QUICK_CALL;
    if ((is_set_up_once || is_merged) && cost->gap < short_gap) cost->gap = 0;

    cost->still_blocks = !stops_blocking(model, call, cures);
    const bool frees_later = trace.calls[call].role == CALL_FREE && !is_set_up_once;  // which still has its own cost
    if (!cost->still_blocks && !frees_later) cost->returning = 0;
}

Nanos faults_after(const Model *model, const Change *change, int call) {
    const Faults faults = model->calls[call].faults_after;
    return cures_of(change, call) & only(PREFETCH) ? faults.prefetch_time : faults.time;
}

Nanos saved_on_faults_before(const Model *model, const Change *change, int call) {
    const int previous = model->calls[call].previous;
    if (previous == NONE || !model->calls[previous].faults_after.time) return 0;
    return min(model->calls[call].gap,
               model->calls[previous].faults_after.time - faults_after(model, change, previous));
}

CallCost cost_of_call(const Model *model, const Baseline *baseline, const Change *change, int call) {
    if (change->data == ONLY_DATA) return (CallCost){0};
    CallCost cost = {.gap = model->calls[call].gap - saved_on_faults_before(model, change, call),
                     .issuing = baseline->call_lengths[call_node(call, ISSUED)],
                     .returning = baseline->call_lengths[call_node(call, RETURNED)],
                     .still_blocks = true};
    if (change->left_out != NOTHING) remove_tracing(model, call, &cost);
    if (change->left_out == ALL_POSSIBLE && trace.is_python) remove_unmeasured_tracing(model, baseline, call, &cost);
    if (cures_of(change, call)) apply_cures(model, change, call, &cost);
    return cost;
}

// ---- Links

// A long copy could be cut into chunks, and then need not wait for all that it waits for today, nor be waited for
// whole.
static bool is_long_copy(const Model *model, int node) {
    return is_op_node(node) && is_transfer(trace.ops[op_at(node)].kind) &&
           model->ops[op_at(node)].length >= 2 * LEAST_CHUNK_TIME;
}

// A kernel has a slot if each pass uploads new input for it. Other kernels that reuse a buffer are steps of one task.
bool is_for_slot(const Model *model, const Link *link, int op) {
    if (link->kind != NEEDS_BUFFER) return false;
    if (is_transfer(trace.ops[op].kind) || is_transfer(trace.ops[op_at(link->from)].kind)) return true;
    for (int i = model->ops[op].first_link; i != NONE; i = model->links[i].next) {
        const TraceOp *input = &trace.ops[op_at(model->links[i].from)];
        if (model->links[i].carries && input->kind == OP_UPLOAD && is_in_loop(model, input->call)) return true;
    }
    return false;
}

bool keeps_link(const Model *model, const Change *change, const Link *link, int to) {
    if (!is_need(link)) return true;
    if (change->data == IGNORE_DATA) return false;
    if (link->only_if_pinned && !gets_pinned(model, change, op_at(link->from))) return false;
    if (change->data == ONLY_DATA && (is_long_copy(model, link->from) || is_long_copy(model, to))) return false;
    if (link->kind == NEEDS_RESULT) return true;
    if (change->data == ONLY_DATA) return is_op_node(to) && !is_for_slot(model, link, op_at(to));
    return change->data != MORE_BUFFERS || !is_in_loop(model, call_at(link->from));
}
