// Runs one block's threads, one after another. A thread runs until it ends or waits, and then hands over to the next.
//
// At all times one warp has the turn, and keeps it until each of its threads has ended or reached a barrier. When the
// last warp has got that far, the barrier opens and the first has the turn again. The threads from `row_first` up to
// the running one are a row (see machine.h): they have had their turn, but that is not yet noted.
//
// Example: in `if (threadIdx.x < 20) tile[threadIdx.x] = 0; __syncthreads();` threads 0 to 19 take two steps, and the
// rest one. Only threads 0 and 20 and the last come to choose_next, which notes the rows before them.
#include <link.h>
#include <string.h>

#include "machine.h"

enum { WARPS = MAX_BLOCK_THREADS / WARP, MAX_WAITS = 20000000 };

typedef struct {
    uint32_t mask;  // whom a lane waits for
    Site site;
    bool has_value;
} WarpCall;

typedef struct {
    Thread threads[MAX_BLOCK_THREADS];
    uint3 size;  // for which their indexes are filled in
    int thread_count;
    struct {
        int warp, row_first;
        int started, stacks_kept, waits, votes;
        uint32_t ready, in_warp_call;  // lanes of the warp that has the turn
        bool any_waits;                // in this phase
    } now;
    uint32_t alive[WARPS];
    WarpCall calls[WARP];
    uint32_t met[WARP];                   // who came to each lane's call,
    uint64_t offered[WARP], shown[WARP];  // and with what: to the calls that wait, and to those that have finished
    void *home;                           // the stack of run_block
    void *ended;                          // of the thread that ended last, which nobody returns to
} Block;

static Block *blocks[MAX_WORKERS];

static Block *own_block(void) { return blocks[cpu.worker]; }
static uint32_t lanes_from(int first, int count) { return (uint32_t)byte_mask(first % WARP, count); }

static int find_variables(struct dl_phdr_info *program, size_t size, void *unused) {
    (void)size;
    (void)unused;
    cpu.variables = (Region){(uintptr_t)program->dlpi_tls_data, (char *)&cpu - (char *)program->dlpi_tls_data};
    return 1;  // the program itself comes first, and is all we want
}

static void number_threads(Block *block, uint3 size) {
    block->size = size;
    block->thread_count = 0;
    for (unsigned z = 0; z < size.z; z++) {
        for (unsigned y = 0; y < size.y; y++) {
            for (unsigned x = 0; x < size.x; x++) {
                block->threads[block->thread_count] = (Thread){.index = {x, y, z}, .number = block->thread_count};
                block->thread_count++;
            }
        }
    }
}

// Whichever host thread moves the device on is worker 0.
void prepare_worker(int worker, Run *run) {
    const Kernel *kernel = run->kernel;
    cpu.worker = worker;
    cpu.run = run;
    cpu.running = run->actor;
    cpu.block_size = kernel->block;
    cpu.grid_size = kernel->grid;
    memcpy(cpu.arguments, kernel->arguments, kernel->argument_bytes);
    if (!cpu.variables.base) dl_iterate_phdr(find_variables, NULL);
    prepare_permits();
    prepare_stacks();
    begin_timing();  // before the watchdog looks, since the last thread that was this worker may be gone
    if (!blocks[worker]) blocks[worker] = allocate(1, sizeof(Block));
    if (memcmp(&blocks[worker]->size, &kernel->block, sizeof(uint3))) number_threads(blocks[worker], kernel->block);
}

static _Noreturn void go_home(void) {
    stop_row();
    switch_stacks(NULL, &own_block()->ended, own_block()->home, NULL, 0);
    __builtin_unreachable();
}

// Results must not depend on the number of cores. So a shared round is given up, and the block will run again in order.
void require_block_order(void) {
    if (!cpu.run->is_ordered) cpu.run->is_ordered = true;
    if (cpu.run->is_shared) go_home();
}

void abandon_kernel(cudaError_t error) {
    cpu.run->error = error;
    go_home();
}

// ---- Choosing the next thread

// The lanes among `waiting` that are in the same call as the first of them. With no mask, that is the same place.
static uint32_t partners_of_first(const Block *block, uint32_t waiting) {
    const WarpCall *first = &block->calls[__builtin_ctz(waiting)];
    uint32_t same = 0;
    for (int lane = 0; lane < WARP; lane++) {
        const WarpCall *call = &block->calls[lane];
        same |= (uint32_t)(call->mask == first->mask && (call->mask || call->site == first->site)) << lane;
    }
    return same & waiting;
}

// Lets go the lanes whose partners have all arrived. Those that named none go only if nobody else can.
static void finish_warp_calls(Block *block) {
    const uint32_t waiting = block->now.in_warp_call, alive = block->alive[block->now.warp];
    for (int unnamed = 0; unnamed < 2 && !block->now.ready; unnamed++) {
        for (uint32_t rest = waiting, same; rest; rest &= ~same) {
            const WarpCall *call = &block->calls[__builtin_ctz(rest)];
            same = partners_of_first(block, rest);
            if (call->mask ? call->mask & alive & ~same : !unnamed) continue;
            block->now.ready |= same;
            for (uint32_t bits = same; bits; bits &= bits - 1) block->met[__builtin_ctz(bits)] = same;
            if (cpu.any_taint && call->has_value) pass_taint_in_warp(block->now.warp, same);
        }
    }
    if (!block->now.ready) {
        require_block_order();
        cannot_simulate(format("kernel %s, where the mask of a warp function names threads that never reach it",
                               cpu.running->party.name),
                        block->calls[__builtin_ctz(waiting)].site);
    }
    block->now.in_warp_call &= ~block->now.ready;
    memcpy(block->shown, block->offered, sizeof block->shown);
}

// A mistake in the use of shared memory shows in the first block, or in the last, which is often only partly filled.
static bool is_sampled(void) {
    return cpu.run->watches_shared && (cpu.block_index == 0 || cpu.block_index == cpu.run->block_count - 1);
}

// Lockstep is looked for in every launch's first warp, and in all warps of the sampled blocks.
static void enter_warp(Block *block, int warp) {
    const bool is_first = warp == 0 && cpu.block_index == 0;
    const bool is_checked = (is_first || (cpu.watches_shared && is_sampled())) && block->thread_count > 1;
    const bool is_quick = !is_checked && !cpu.watches_shared;
    block->now.warp = warp;
    block->now.ready = block->alive[warp];
    cpu.mode = is_checked ? IN_CHECKED_WARP : IN_KERNEL;
    if (is_quick != is_way_to_shared_quick()) set_way_to_shared(is_quick);
}

static void open_barrier(Block *block) {
    time_phase();
    cpu.votes = block->now.votes;
    block->now.votes = 0;
    block->now.any_waits = false;
    if (cpu.any_taint) pass_barrier();
}

// Returns false once every thread has ended.
static bool find_ready_lanes(Block *block) {
    cpu.warp_turn++;
    if (block->now.in_warp_call) finish_warp_calls(block);
    while (!block->now.ready) {
        block->now.any_waits |= block->alive[block->now.warp] != 0;
        if ((block->now.warp + 1) * WARP >= block->thread_count) {
            if (!block->now.any_waits) return false;
            open_barrier(block);
            block->now.warp = -1;
        }
        enter_warp(block, block->now.warp + 1);
    }
    return true;
}

static inline void enter_thread(Thread *thread) {
    cpu.row.resumed = thread;
    memcpy(&cpu, thread, sizeof thread->index + sizeof thread->number);
    cpu.steps_left = MAX_STEPS;
}

static Thread **last_of_row(void) { return cpu.row.is_starting ? &cpu.row.last_to_start : &cpu.row.last_to_resume; }
static int length_of_run(uint32_t lanes) { return __builtin_ctzll(~(uint64_t)lanes); }

// A row reaches over the ready lanes that follow with no gap. It goes on into later warps, unless its own must have
// the turn again, or is being checked, or has started while they have not.
static int end_of_row(const Block *block, int first) {
    int end = first + length_of_run(block->now.ready >> first % WARP);
    const bool others_are_alike = first >= block->now.started || block->now.started == block->thread_count;
    if (block->now.in_warp_call || cpu.mode == IN_CHECKED_WARP || !others_are_alike) return end;
    if (end % WARP) return end;
    int warp = end / WARP;
    while (warp * WARP < block->thread_count && block->alive[warp] == UINT32_MAX) warp++;
    return warp * WARP + (warp * WARP < block->thread_count ? length_of_run(block->alive[warp]) : 0);
}

static inline Thread *begin_row(Block *block) {
    Thread *first = &block->threads[block->now.warp * WARP + __builtin_ctz(block->now.ready)];
    const bool goes_singly = cpu.any_spin || (cpu.any_taint && !is_block_tainted());
    block->now.row_first = first->number;
    cpu.row.is_starting = first->number >= block->now.started;
    stop_row();
    if (!goes_singly) *last_of_row() = &block->threads[end_of_row(block, first->number) - 1];
    enter_thread(first);
    if (cpu.any_taint) follow_taint();
    return first;
}

// These are lanes of the warp that has the turn.
static inline void note_lanes(Block *block, uint32_t lanes, TurnEnd turn_end) {
    block->now.ready &= ~lanes;
    if (turn_end == ENDS) block->alive[block->now.warp] &= ~lanes;
}

static inline void note_row(Block *block, int end) {
    const TurnEnd turn_end = cpu.row.steps_left[ENDS] == NEVER ? WAITS : ENDS;
    int first = block->now.row_first;
    if (first == end) return;
    time_threads(end - first, MAX_STEPS - cpu.row.steps_left[turn_end]);
    block->now.waits += turn_end == WAITS ? end - first : 0;
    while (block->now.warp < end / WARP) {
        note_lanes(block, UINT32_MAX << first % WARP, turn_end);
        block->now.any_waits |= block->alive[block->now.warp] != 0;
        block->now.ready = block->alive[++block->now.warp];
        first = block->now.warp * WARP;
    }
    if (first < end) note_lanes(block, lanes_from(first, end - first), turn_end);
}

// Notes the row and the thread that ends it, which the next row is then expected to be like. Returns NULL for no next.
static __attribute__((noinline)) Thread *choose_next(Block *block, const Thread *own, TurnEnd turn_end) {
    if (cpu.steps_left < 0 || block->now.waits > MAX_WAITS) report_endless_kernel(cpu.run);
    note_row(block, own->number);
    time_threads(1, MAX_STEPS - cpu.steps_left);
    block->now.waits += turn_end == WAITS;
    note_lanes(block, lanes_from(own->number, 1), turn_end);
    cpu.row.steps_left[turn_end] = cpu.steps_left;
    cpu.row.steps_left[!turn_end] = NEVER;
    if (cpu.row.is_starting) block->now.started = own->number + 1;
    return block->now.ready || find_ready_lanes(block) ? begin_row(block) : NULL;
}

// ---- Handing over. fast_paths.s does the same for a thread that ends in a row of starting ones

static inline bool continues_row(const Thread *own, const Thread *last, TurnEnd turn_end) {
    return own < last && cpu.steps_left == cpu.row.steps_left[turn_end];
}

static inline Thread *enter_next(Thread *own, TurnEnd turn_end) {
    if (!continues_row(own, *last_of_row(), turn_end)) return choose_next(own_block(), own, turn_end);
    enter_thread(own + 1);
    return own + 1;
}

static inline int switch_to(Thread *next, void **save) {
    if (cpu.row.is_starting) return switch_stacks(next, save, cpu.row.stack_for_start, cpu.run->kernel->run_thread, 0);
    return switch_stacks(next, save, next->stack, NULL, cpu.votes);
}

void __sim_end_thread(Thread *own) {
    Thread *next = enter_next(own, ENDS);
    if (next) switch_to(next, &own->stack);
    go_home();
}

// These two return the last barrier's votes, once the running thread is next chosen.
static __attribute__((noinline)) int wait_slowly(void) {
    Thread *own = &own_block()->threads[cpu.thread_number];
    if (cpu.row.is_starting) cpu.row.stack_for_start = stack_top(++own_block()->now.stacks_kept);
    Thread *next = enter_next(own, WAITS);
    return next == own ? cpu.votes : switch_to(next, &own->stack);
}

static inline int let_others_run(void) {
    Thread *own = cpu.row.resumed;
    if (!continues_row(own, cpu.row.last_to_resume, WAITS)) return wait_slowly();
    enter_thread(own + 1);
    return switch_stacks(own + 1, &own->stack, own[1].stack, NULL, cpu.votes);
}

Nanos run_block(long index) {
    Block *block = own_block();
    const uint3 grid = cpu.grid_size;
    const unsigned number = (unsigned)index;  // which divides faster
    cpu.block_index = index;
    cpu.block = (uint3){number, 0, 0};
    if (number >= grid.x) cpu.block = (uint3){number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y};
    cpu.warp_turn++;
    cpu.ordered_thread = NONE;
    cpu.row.stack_for_start = stack_top(0);
    cpu.row.tries_ranges = true;
    begin_taints(is_sampled());
    begin_timing();
    memset(&block->now, 0, sizeof block->now);
    for (int first = 0; first < block->thread_count; first += WARP)
        block->alive[first / WARP] = lanes_from(0, (int)min(WARP, block->thread_count - first));
    enter_warp(block, 0);
    switch_to(begin_row(block), &block->home);
    time_phase();
    return end_timing(&cpu.run->blocks[index]);
}

// ---- What a kernel calls to wait

int __sim_barrier(int vote) {
    if (!cpu.run) refuse_outside("__syncthreads", CALLER);
    if (vote) own_block()->now.votes++;
    return let_others_run();
}

int __sim_lane(void) {
    if (!cpu.run) refuse_outside("a warp function", CALLER);
    return cpu.thread_number % WARP;
}

// This ends no phase, so the thread keeps its steps and its spin for later.
unsigned __sim_warp_call(unsigned mask, unsigned long long value, const unsigned long long **values) {
    if (!cpu.run) refuse_outside("a warp function", CALLER);
    Block *block = own_block();
    const unsigned lane = (unsigned)cpu.thread_number % WARP;
    const Nanos steps_left = cpu.steps_left;
    const bool has_spin = cpu.any_spin;
    Spin spin;
    block->calls[lane] = (WarpCall){mask, CALLER, values != NULL};
    block->offered[lane] = value;
    Thread *last_lane = &block->threads[cpu.thread_number | (WARP - 1)];
    if (*last_of_row() > last_lane) *last_of_row() = last_lane;
    block->now.in_warp_call |= 1u << lane;
    cpu.steps_left = MAX_STEPS;
    if (has_spin) {
        spin = *running_spin();
        *running_spin() = (Spin){0};
    }
    let_others_run();
    cpu.steps_left = steps_left;
    if (has_spin) *running_spin() = spin;
    if (values) *values = (const unsigned long long *)block->shown;
    return block->met[lane];
}

unsigned __sim_lanes_with(const unsigned long long *values, unsigned lanes, const void *value, size_t bytes) {
    unsigned long long bits = 0;
    memcpy(&bits, value, bytes);
    for (int lane = 0; lane < WARP; lane++) lanes &= ~((unsigned)(values[lane] != bits) << lane);
    return lanes;
}
