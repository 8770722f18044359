// The paths through a kernel's machine code. Where it is not clear whether a path exists, it is taken to.
#include <stdlib.h>

#include "code.h"

// A branch and an exit have a second condition. A branch may also depend on whether its warp has split.
static bool may_go_on(Instruction instruction) {
    const Opcode opcode = opcode_of(instruction);
    if (opcode != BRANCH && opcode != EXIT && opcode != RETURN) return true;
    const bool asks_about_warp = opcode == BRANCH && bits_of(instruction, 32, 2);
    return guard_of(instruction) != ALWAYS || bits_of(instruction, 87, 4) != ALWAYS || asks_about_warp;
}

// The distance is in words of four bytes, from the next instruction, and is kept in two pieces.
static int target_of(const Flow *flow, int at) {
    const Instruction instruction = flow->instructions[at];
    const int32_t words = (int32_t)(bits_of(instruction, 34, 24) << 8 | bits_of(instruction, 16, 8));
    return at + 1 + words / (int)(sizeof instruction / 4);
}

static void add_path(Flow *flow, int from, int to) {
    if (to >= 0 && to < flow->count) *APPEND(flow->predecessors[to].all, flow->predecessors[to].count) = from;
}

Flow flow_of(const Instruction *instructions, int count) {
    Flow flow = {instructions, allocate(count, sizeof(Predecessors)), count};
    for (int at = 0; at < count; at++) {
        const Opcode opcode = opcode_of(instructions[at]);
        const bool goes_anywhere = opcode == COMPUTED_BRANCH || opcode == JUMP || opcode == COMPUTED_JUMP;
        if (may_go_on(instructions[at])) add_path(&flow, at, at + 1);
        if (opcode == BRANCH || opcode == NEAR_CALL) add_path(&flow, at, target_of(&flow, at));
        for (int to = 1; to < count && (goes_anywhere || opcode == RETURN); to++)
            if (goes_anywhere || opcode_of(instructions[to - 1]) == NEAR_CALL) add_path(&flow, at, to);
    }
    return flow;
}

void free_flow(Flow *flow) {
    for (int at = 0; at < flow->count; at++) free(flow->predecessors[at].all);
    free(flow->predecessors);
}

static bool may_use_global_memory(Instruction instruction) {
    switch (opcode_of(instruction)) {
        case LOAD_GENERIC:
        case LOAD_GLOBAL:
        case STORE_GENERIC:
        case STORE_GLOBAL:
        case ATOMIC_GENERIC:
        case ATOMIC_GLOBAL:
        case ATOMIC_FLOAT_GENERIC:
        case ATOMIC_FLOAT_GLOBAL:
        case COMPARE_AND_SWAP_GENERIC:
        case COMPARE_AND_SWAP_GLOBAL:
        case REDUCE_GLOBAL:
        case REDUCE_FLOAT_GLOBAL:
        case COPY_TO_SHARED:
        case BULK_COPY:
        case BULK_REDUCE:
        case FAR_CALL: return true;
        default: return uses_tensor_map(instruction);
    }
}

// Walks back from every access as far as a wait, and sees whether that reaches the kernel's start.
bool waits_before_accesses(const Flow *flow) {
    bool *is_reached = allocate(flow->count, sizeof *is_reached);
    int *pending = allocate(flow->count, sizeof *pending);
    int pending_count = 0;
    for (int at = 0; at < flow->count; at++) {
        is_reached[at] = may_use_global_memory(flow->instructions[at]);
        if (is_reached[at]) pending[pending_count++] = at;
    }
    while (pending_count) {
        const Predecessors *before = &flow->predecessors[pending[--pending_count]];
        for (const int *at = before->all; at < before->all + before->count; at++) {
            const Instruction instruction = flow->instructions[*at];
            if (is_reached[*at] || (opcode_of(instruction) == AWAIT_EARLIER_KERNEL && guard_of(instruction) == ALWAYS))
                continue;
            is_reached[*at] = true;
            pending[pending_count++] = *at;
        }
    }
    const bool waits = !is_reached[0];
    free(is_reached);
    free(pending);
    return waits;
}
