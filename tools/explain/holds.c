// Works out which calls held the host, and for what.
#include <stdlib.h>
#include <string.h>

#include "explain.h"

enum { STAGING_BYTES = 1 << 20 };

// A small pageable upload is copied aside, and a larger one returns just before its last piece lands.
static bool waited_for_own(const TraceCall *call, const TraceOp *op) {
    if (!has_run(op) || op->in_graph) return false;
    if (op->kind == OP_KERNEL) return op->end <= call->end && length_of(op) > (call->end - call->start) / 2;
    if (!is_transfer(op->kind) || op->start > call->end + 10 * SLACK) return false;
    return call->role == CALL_COPY || (op->pageable && (op->kind == OP_DOWNLOAD || op->bytes > STAGING_BYTES));
}

// PyTorch's allocators ask whether a block is still in use, and go on either way.
static bool only_asks(const TraceCall *call) { return trace.is_pytorch && !strcmp(call->name, "cudaEventQuery"); }

// `drained` is the last to end of the work issued before the call.
static Hold hold_of(int index, int drained) {
    const TraceCall *call = &trace.calls[index];
    const int end_op = model.calls[index + 1].first_op;
    const TraceOp *own = end_op > model.calls[index].first_op ? &trace.ops[end_op - 1] : NULL;
    const bool outlasted_all = end_of(drained) <= call->end + SLACK;
    if (only_asks(call)) return NO_HOLD;
    if (call->role == CALL_SYNC || call->role == CALL_QUERY)
        return call->target.kind ? FOR_TARGET : call->role == CALL_SYNC ? FOR_DEVICE : NO_HOLD;
    if (own && waited_for_own(call, own)) return FOR_OWN_WORK;
    if (call->role == CALL_FREE && outlasted_all) return FOR_DEVICE;
    const bool may_load = own ? own->first_launch : call->role == CALL_LOAD;
    return may_load && outlasted_all && end_of(drained) > call->start + 4 * SLACK ? FOR_LOADING : NO_HOLD;
}

// How often a loop polls depends on how long the GPU takes, so the whole loop is one wait.
static void find_polling(void) {
    bool *in_loop = allocate(model.thread_count, sizeof *in_loop);
    for (int i = trace.call_count - 1; i >= 0; i--) {
        const TraceCall *call = &trace.calls[i];
        if (call->role == CALL_LAST_ERROR || only_asks(call)) continue;
        model.calls[i].polls = call->role == CALL_QUERY && !call->target.kind && in_loop[call->thread];
        in_loop[call->thread] = model.calls[i].polls || (call->role == CALL_QUERY && call->target.kind);
    }
    free(in_loop);
}

void find_holds(void) {
    model.calls = allocate(trace.call_count + 1, sizeof *model.calls);
    model.ops = allocate(trace.op_count + 1, sizeof *model.ops);
    void *site_counts = NULL;
    for (int call = 0, op = 0; call <= trace.call_count; call++) {
        model.calls[call] = (CallFacts){.first_op = op, .first_link = NONE, .awaited = NONE};
        while (op < trace.op_count && trace.ops[op].call == call) op++;
    }
    for (int op = 0, drained = NONE; op <= trace.op_count; op++) {
        model.ops[op] = (OpFacts){
            .resource = RESOURCES, .drained = drained, .rival = NONE, .ahead = NONE, .stuck = NONE, .loading = NONE};
        if (op < trace.op_count && has_run(&trace.ops[op])) drained = last_to_end(drained, op);
    }
    for (int i = 0; i < trace.call_count; i++) {
        *(intptr_t *)slot_in(&site_counts, trace.calls[i].site) += 1;
        model.thread_count = (int)later(model.thread_count, trace.calls[i].thread + 1);
    }
    for (int i = 0; i < trace.call_count; i++) {
        model.calls[i].site_count = (int)*(intptr_t *)slot_in(&site_counts, trace.calls[i].site);
        model.calls[i].hold = hold_of(i, model.ops[model.calls[i].first_op].drained);
    }
    find_polling();
}
