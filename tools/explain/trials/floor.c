// The floor: no order of the same work is faster than the busiest resource of any GPU: its uploads, its downloads, its
// copies to other GPUs, its page faults or its kernels.
#include <stdlib.h>

#include "trials.h"

// Without the data, work is taken to need the work before it in its stream, unless the change moves either. A graph's
// order is not taken on trust, since no trial has tested it.
static bool stays_behind_previous(const Model *model, const Change *change, int op) {
    const int previous = model->ops[op].previous;
    if (trace.source.sees_data || previous == NONE || trace.ops[op].call == trace.ops[previous].call) return false;
    return in_same_episode(model, trace.ops[op].call, trace.ops[previous].call) &&
           stream_after(model, change, op) == trace.ops[op].stream &&
           stream_after(model, change, previous) == trace.ops[op].stream;
}

// Kernels that must stay in order.
typedef struct {
    Nanos time;
    GpuBits gpus;
} Chain;

static Chain longer(Chain a, Chain b) { return b.time > a.time ? b : a; }

// Kernels that leave room for each other still take as long as the longest chain of them.
static Chain chain_before(const Model *model, const Change *change, int op, const Chain *chains) {
    Chain longest = {0};
    if (stays_behind_previous(model, change, op)) longest = chains[model->ops[op].previous];
    for (int i = model->ops[op].first_link; i != NONE; i = model->links[i].next) {
        const Link *link = &model->links[i];
        if (is_need(link) && !is_for_slot(model, link, op) && keeps_link(model, change, link, op_node(op, READY)))
            longest = longer(longest, chains[op_at(link->from)]);
    }
    return longest;
}

typedef struct {
    Nanos load;
    Nanos longest;  // single copy: the floor where the hardware has no limit
    Nanos one_way;  // the part of the load that was measured with no copy in the other direction
} Use;

static void add_copy(Use *link, Nanos length, bool is_shared) {
    if (is_shared) link->load += length;
    link->longest = max(link->longest, length);
}

static void add_use(const Model *model, const Change *change, int index, Use (*uses)[RESOURCES]) {
    const TraceOp *op = &trace.ops[index];
    const OpFacts *facts = &model->ops[index];
    const OpCost cost = cost_of_op(model, change, index);
    const Nanos length = cost.length;
    if (cost.prefetch_time)
        uses[gpu_of(index)][link_of_prefetch(index)].load += cost.prefetch_time;
    else if (op->kind == OP_KERNEL)
        uses[gpu_of(index)][FAULT_HANDLER].load += facts->faults.time;
    const bool has_no_limit = cures_of(change, op->call) & (only(MORE_SLOTS) | only(WIDER_LINK));
    const bool is_shared = facts->resource != NO_RESOURCE && !has_no_limit;
    if (op->through_host) {
        add_copy(&uses[op->from_gpu][link_of_kind(OP_DOWNLOAD)], length, is_shared);
        add_copy(&uses[op->to_gpu][UP_LINK], length, is_shared);
    } else if (op->between_gpus) {
        add_copy(&uses[op->from_gpu][PEER_LINK], length, is_shared);
    } else if (is_transfer(op->kind)) {
        Use *link = &uses[gpu_of(index)][link_of_kind(op->kind)];
        add_copy(link, length, is_shared);
        if (is_shared) link->one_way += max(0, pinned_length(op, length) - facts->two_way_time);
    } else if (op->kind == OP_KERNEL && is_shared) {
        uses[gpu_of(index)][SLOTS].load += (Nanos)((double)max(0, length - facts->tail) * facts->takes);
    }
}

// What the busier direction loses once the other one's copies run beside it. Where they already did, that is measured.
static Nanos two_way_delay(const Use *uses) {
    return min(uses[UP_LINK].one_way, uses[DOWN_LINK].one_way) * trace.source.two_way_percent / 100;
}

// The episodes follow each other, and so do their longest chains. The floor is a GPU's if its chains are most of it.
static Floor floor_of_chains(const Model *model, const Chain *episodes) {
    Floor floor = {.busiest = SLOTS, .gpu = NONE};
    Nanos alone[TRACE_GPU_LIMIT] = {0};
    for (const Chain *chain = episodes; chain < episodes + model->episode_count; chain++) {
        floor.time += chain->time;
        if (__builtin_popcount(chain->gpus) == 1) alone[__builtin_ctz(chain->gpus)] += chain->time;
    }
    for (int gpu = 0; gpu < model->gpu_count; gpu++)
        if (2 * alone[gpu] > floor.time) floor.gpu = gpu;
    return floor;
}

Floor floor_of(const Model *model, const Change *change) {
    Chain *chains = allocate(trace.op_count, sizeof *chains);
    Chain *episodes = allocate(model->episode_count, sizeof *episodes);
    Use uses[TRACE_GPU_LIMIT][RESOURCES] = {0};
    Nanos unchained = 0;
    for (int op = model->calls[change->scope.first_call].first_op; op < model->calls[change->scope.end_call].first_op;
         op++) {
        chains[op] = chain_before(model, change, op, chains);
        if (!covers(model, change->scope, trace.ops[op].call)) continue;
        if (has_run(&trace.ops[op])) add_use(model, change, op, uses);
        if (counts_as_kernel(&trace.ops[op])) {
            const Nanos length = cost_of_op(model, change, op).length;
            unchained = max(unchained, length);
            chains[op].time += length;
            chains[op].gpus |= 1u << gpu_of(op);
        }
        Chain *episode = &episodes[issuer_of(model, op)->episode];
        *episode = longer(*episode, chains[op]);
    }
    Floor floor = floor_of_chains(model, episodes);
    free(chains);
    free(episodes);

    for (int gpu = 0; gpu < model->gpu_count; gpu++) {
        for (Resource resource = SLOTS; resource <= FAULT_HANDLER; resource++) {
            const Nanos delay = resource == UP_LINK || resource == DOWN_LINK ? two_way_delay(uses[gpu]) : 0;
            const Nanos time = max(uses[gpu][resource].load + delay, uses[gpu][resource].longest);
            if (time > floor.time)
                floor = (Floor){.time = time, .busiest = resource, .gpu = gpu, .two_way_delay = delay};
            unchained = max(unchained, time);
        }
    }
    floor.unchained = unchained;
    return floor;
}
