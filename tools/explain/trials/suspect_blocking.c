// Calls that made the host wait while it had more to do.
#include "suspects.h"

// A program reads its timer, or issues its next task's first operation, within this many calls or operations.
enum { NEXT_FEW = 16 };

// A sync wakes the host within about 6 us. A polling loop that is this late has slept.
#define LATE_WAKING (50 * MICROSECOND)

// The work that the wait delayed. Of the next few, one in another stream than the awaited work shows that best,
// and better still one on a GPU that stood idle.
static int work_delayed_by(const Inquiry *inquiry, int call) {
    const int next = next_work(inquiry->model, call);
    const int awaited = inquiry->baseline->awaited[call];
    int in_other_stream = NONE;
    for (int op = next; next != NONE && awaited != NONE && op < trace.op_count && op < next + NEXT_FEW / 4; op++) {
        if (!has_run(&trace.ops[op]) || !in_same_episode(inquiry->model, call, trace.ops[op].call)) continue;
        if (thread_of(op) != trace.calls[call].thread) continue;
        if (stood_idle_for(inquiry->model, op, awaited)) return op;
        if (in_other_stream == NONE && trace.ops[op].stream != trace.ops[awaited].stream) in_other_stream = op;
    }
    return in_other_stream == NONE ? next : in_other_stream;
}

// A wait in order to read a timer ends a measurement, unless the next work goes to a stream that it does not time.
static bool ends_measurement(const Model *model, int call, int next_op) {
    for (int i = call + 1; i < trace.ops[next_op].call && i < call + NEXT_FEW; i++) {
        const Target timer = trace.calls[i].target;
        if (timer.kind != A_TIMER || timer.index == NONE) continue;
        const int timed = trace.ops[timer.index].stream;
        if (gpu_of(timer.index) != gpu_of(next_op)) return false;
        return is_default_stream(timed) || timed == trace.ops[next_op].stream || model->calls[call].block == FOR_DEVICE;
    }
    return false;
}

// The host's next use of data needs some of the work before the event, but not the last.
static bool needs_less_than_event(const Inquiry *inquiry, int call) {
    const Model *model = inquiry->model;
    if (trace.calls[call].target.kind != AN_EVENT || call + 1 == trace.call_count) return false;
    int needed = NONE;
    for (int i = model->calls[call + 1].first_link; i != NONE; i = model->links[i].next)
        if (is_need(&model->links[i])) needed = last_to_end(needed, op_at(model->links[i].from));
    return needed != NONE && end_of(needed) < end_of(inquiry->baseline->awaited[call]);
}

// A warm-up is over once all the GPUs are idle, which may be before the host has waited for each.
static bool ends_warm_up(const Model *model, int call) {
    const int first = model->calls[call].first_from_site;
    return first != call && runs_per_gpu(model, call) == 1 && model->episodes[model->calls[first].episode].is_warm_up;
}

static void suspect_wait(const Inquiry *inquiry, int call) {
    const Model *model = inquiry->model;
    const int late = work_delayed_by(inquiry, call);
    const int awaited = inquiry->baseline->awaited[call];
    const Nanos waited = model->measured[call_node(call, RETURNED)] - model->measured[call_node(call, ISSUED)];
    const Nanos waking = inquiry->baseline->call_lengths[call_node(call, RETURNED)];
    const int previous = model->calls[call].previous;
    if (late != NONE && !ends_measurement(model, call, late) && !ends_warm_up(model, call))
        accuse(inquiry, (Suspect){WAIT_LATER, call, late, awaited, waited});
    if (previous != NONE && model->calls[previous].polls && waking > LATE_WAKING)
        accuse(inquiry, (Suspect){WAKE_AT_ONCE, call, late, awaited, waking});
    if (needs_less_than_event(inquiry, call)) accuse(inquiry, (Suspect){NARROW_WAIT, call, NONE, awaited, waited});
}

static void suspect_call(const Inquiry *inquiry, int call) {
    const Model *model = inquiry->model;
    const CallFacts *facts = &model->calls[call];
    const int own = last_op_of(model, call);
    const bool is_pageable = own != NONE && trace.ops[own].pageable && !trace.ops[own].in_graph;
    if (is_pageable && trace.calls[call].role != CALL_COPY && !reads_value(&trace.ops[own])) {
        accuse(inquiry, (Suspect){PIN_MEMORY, call, work_delayed_by(inquiry, call), own, duration_of(call)});
    } else if (facts->block == FOR_LOADING) {
        const int drained = drained_on(model, gpu_of_call(model, call), facts->first_op);
        accuse(inquiry, (Suspect){LOAD_EARLY, call, own, drained, duration_of(call)});
    } else if (facts->block != NOT_BLOCKED) {
        if (is_pageable && trace.ops[own].bytes >= LEAST_BYTES_TO_PIN && is_worth_pinning(model, call))
            accuse(inquiry, (Suspect){PIN_MEMORY, call, NONE, own, duration_of(call)});
        suspect_wait(inquiry, call);
    }
}

void suspect_blocking(const Inquiry *inquiry) {
    for (int call = 0; call < trace.call_count; call++) suspect_call(inquiry, call);
}
