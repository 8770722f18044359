// Calls whose own cost adds up: set-up in every pass, and many small operations.
#include "suspects.h"

// ---- Set-up

// An allocation or a free in stream order takes less than this, unless its pool has to grow. Measured: 11 ms then.
#define POOL_HIT_TIME (30 * MICROSECOND)

typedef struct {
    Nanos own, waiting;  // the time of this part's repeated calls: their own cost, and their waits for the GPU
    bool pool_regrew;    // so the next sync gives the memory back
    bool graph_is_new;   // so its next launch first sends it to the GPU
    void *sections_seen[TRACE_GPU_LIMIT];  // by the call's name
} Setup;

// The first such call in a section, for each GPU, is still needed after the cure.
static bool is_first_in_section(const Model *model, Setup *setup, int call) {
    uintptr_t *seen =
        (uintptr_t *)slot_in(&setup->sections_seen[trace.calls[call].gpu], (uintptr_t)trace.calls[call].name);
    const uintptr_t section = (uintptr_t)1 << model->calls[call].section;
    const bool is_first = !(*seen & section);
    *seen |= section;
    return is_first;
}

static void mark_consequences(const Inquiry *inquiry, Setup *setup, int call) {
    const int op = last_op_of(inquiry->model, call);
    if (setup->pool_regrew && trace.calls[call].role == CALL_SYNC) {
        mark(inquiry, SET_UP_ONCE, call);
        setup->pool_regrew = false;
    }
    if (setup->graph_is_new && op != NONE && trace.ops[op].in_graph) {
        mark(inquiry, SET_UP_ONCE, call);
        setup->graph_is_new = false;
    }
}

// A free that mostly waits for the GPU is a blocking call, not set-up. Of the two, the finding names what takes memory
// rather than what gives it back.
static void suspect_repeat(const Inquiry *inquiry, Setup *setup, int index) {
    enum { WEIGHT_OF_TAKING = 4 };
    const TraceCall *call = &trace.calls[index];
    const Nanos *lengths = &inquiry->baseline->call_lengths[call_node(index, 0)];
    const Nanos cost = lengths[ISSUED] + lengths[RETURNED];
    const bool uses_pool = has_trait(call->name, USES_POOL);
    if ((uses_pool && cost < POOL_HIT_TIME) || is_first_in_section(inquiry->model, setup, index)) return;
    setup->pool_regrew |= uses_pool;
    setup->graph_is_new |= has_trait(call->name, INSTANTIATES);
    setup->own += cost;
    setup->waiting += duration_of(index) - cost;
    const bool gives_back = call->role == CALL_FREE || call->role == CALL_DESTROY;
    if (setup->own >= setup->waiting)
        accuse(inquiry, (Suspect){SET_UP_ONCE, index, NONE, NONE, gives_back ? cost : WEIGHT_OF_TAKING * cost});
}

static void suspect_setup(const Inquiry *inquiry) {
    Setup setup = {0};
    for (int call = 0; call < trace.call_count; call++) {
        const CallFacts *facts = &inquiry->model->calls[call];
        if (call > 0 && facts->outer_section != facts[-1].outer_section) {
            setup.own = 0;
            setup.waiting = 0;
        }
        mark_consequences(inquiry, &setup, call);
        if (facts->repeats_setup) suspect_repeat(inquiry, &setup, call);
    }
}

// ---- Small operations

// Fewer operations are not worth a graph.
enum { MANY = 16 };

// Building a graph costs about as much as this many launches. So the first launches keep their cost in the trial.
enum { LAUNCHES_TO_BUILD_GRAPH = 32 };

// What issuing can cost an operation at most; a call that takes longer is doing something else.
#define MOST_ISSUE_TIME (20 * MICROSECOND)
#define MOST_BLOCKING_ISSUE_TIME (10 * MICROSECOND)

// A small copy's round trip takes up to this long. A call that blocks for longer waits for other work too.
#define ROUND_TRIP (50 * MICROSECOND)

// A copy that blocks the host cannot go into a graph. It can only be merged with its like, just before or after it.
static bool can_merge_blocking(const Model *model, int op) {
    const int call = trace.ops[op].call;
    const bool waits_for_more = duration_of(call) > ROUND_TRIP && model->ops[op].lag < duration_of(call) / 2;
    const bool has_like =
        (op > 0 && site_of(op - 1) == site_of(op)) || (op + 1 < trace.op_count && site_of(op + 1) == site_of(op));
    return has_like && !waits_for_more;
}

// In a long run of calls with no wait, the host can fall behind operations that take many times as long as issuing one.
static bool is_small(const Model *model, int index, bool in_long_run) {
    const TraceOp *op = &trace.ops[index];
    const CallFacts *call = &model->calls[op->call];
    const bool blocks = call->block != NOT_BLOCKED;
    if (!has_run(op) || op->in_graph || op->kind == OP_HOST_FUNCTION) return false;
    if (!in_long_run && call->site_count < MANY) return false;
    if (blocks && !can_merge_blocking(model, index)) return false;
    const Nanos cost = min(blocks ? MOST_BLOCKING_ISSUE_TIME : MOST_ISSUE_TIME, duration_of(op->call));
    return length_of(op) < (in_long_run ? MANY * cost : cost);
}

// Events, questions and error checks between small operations go with them.
static bool goes_with_small_work(const Inquiry *inquiry, int call) {
    const Role role = trace.calls[call].role;
    const int op = last_op_of(inquiry->model, call);
    if (role != CALL_OTHER && role != CALL_PROBE && role != CALL_LAST_ERROR && role != CALL_LOAD) return false;
    if (op != NONE && (trace.ops[op].in_graph || is_work(trace.ops[op].kind))) return false;
    return call > 0 && duration_of(call) < MOST_BLOCKING_ISSUE_TIME &&
           inquiry->found->of_call[call - 1] & only(MERGE_OPERATIONS);
}

// The end of the calls from `first` up to and including the next that blocks the host.
static int end_of_run(const Model *model, int first) {
    int end = first + 1;
    while (end < trace.call_count && model->calls[end - 1].block == NOT_BLOCKED && in_same_episode(model, end, first))
        end++;
    return end;
}

static void suspect_issuing(const Inquiry *inquiry) {
    const Model *model = inquiry->model;
    int small_kernels = 0;
    int first = 0;
    while (first < trace.call_count) {
        const int end = end_of_run(model, first);
        const bool is_long = model->calls[end].first_op - model->calls[first].first_op >= MANY;
        for (int call = first; call < end; call++) {
            const int op = last_op_of(model, call);
            if (op != NONE && is_small(model, op, is_long)) {
                const bool is_kernel = trace.ops[op].kind == OP_KERNEL;
                small_kernels += is_kernel;
                if (!is_kernel || small_kernels > LAUNCHES_TO_BUILD_GRAPH)
                    accuse(inquiry,
                           (Suspect){MERGE_OPERATIONS, call, op, NONE, min(MOST_ISSUE_TIME, duration_of(call))});
            } else if (goes_with_small_work(inquiry, call)) {
                mark(inquiry, MERGE_OPERATIONS, call);
            }
        }
        first = end;
    }
}

void suspect_overhead(const Inquiry *inquiry) {
    suspect_setup(inquiry);
    suspect_issuing(inquiry);
}
