// The GPUs' clock. An operation passes through a hardware queue, then waits for a copy engine or for block slots.
// Nothing runs before its time comes, so a missing wait really does read stale data.
#include <stdlib.h>

#include "schedule.h"

// An SM's slots as a number that any count of blocks from 1 to 32 divides.
#define SM_SLOTS INT64_C(144403552893600)

enum { MAX_RUNNING_KERNELS = 128 };

typedef struct Queue {
    Op *first, *last;
} Queue;

typedef struct {
    Queue waiting;
    bool busy;
} Engine;

typedef struct {
    Nanos time;
    long serial;  // breaks ties in the order of creation
    Op *op;
    long blocks;
    double busy_threads;
} Timer;

static struct {
    Timer *timers;  // a binary heap
    int timer_count, timer_capacity;
    long serial;
} agenda;

// What the operations of one GPU compete for.
typedef struct {
    Queue hardware_queues[2][MAX_QUEUES + 1];  // copies have queues of their own
    Queue kernels_waiting[PRIORITY_LEVELS];
    Engine upload_engine, download_engine, peer_engine;
    int64_t slots_taken;
    int kernels_running, waiting_count;
    double busy_threads, lanes_free_at;
    Nanos link_free_at[2], faults_served_at;
} Resources;

static Resources resources[MAX_GPUS];
static Engine callback_thread;

static Resources *resources_of(const Op *op) { return &resources[op->actor.gpu]; }

static TraceOp *traced(const Op *op) {
    static TraceOp unrecorded;
    return op->actor.traced == NONE ? &unrecorded : &trace.ops[op->actor.traced];
}

static bool sooner(const Timer *a, const Timer *b) {
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void set_timer(Op *op, Nanos delay, long blocks, double threads) {
    const Timer timer = {computer.now + delay, agenda.serial++, op, blocks, threads};
    int place = agenda.timer_count;
    (void)APPEND_IN_ROOM(agenda.timers, agenda.timer_count, agenda.timer_capacity);
    for (; place > 0 && sooner(&timer, &agenda.timers[(place - 1) / 2]); place = (place - 1) / 2)
        agenda.timers[place] = agenda.timers[(place - 1) / 2];
    agenda.timers[place] = timer;
}

static Timer take_timer(void) {
    const Timer first = agenda.timers[0], moved = agenda.timers[--agenda.timer_count];
    int place = 0;
    for (int child = 1; child < agenda.timer_count; child = 2 * place + 1) {
        if (child + 1 < agenda.timer_count && sooner(&agenda.timers[child + 1], &agenda.timers[child])) child++;
        if (!sooner(&agenda.timers[child], &moved)) break;
        agenda.timers[place] = agenda.timers[child];
        place = child;
    }
    agenda.timers[place] = moved;
    return first;
}

static void push(Queue *queue, Op *op) {
    op->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = op;
    queue->last = op;
}

static void join_in_issue_order(Queue *queue, Op *op) {
    if (!queue->first || queue->last->serial < op->serial) {
        push(queue, op);
        return;
    }
    Op **link = &queue->first;
    while ((*link)->serial < op->serial) link = &(*link)->next;
    op->next = *link;
    *link = op;
}

static Op *pop(Queue *queue) {
    Op *op = queue->first;
    queue->first = op->next;
    return op;
}

static Engine *download_engine(int gpu) {
    return computer.card.copy_engines > 1 ? &resources[gpu].download_engine : &resources[gpu].upload_engine;
}

// A copy uses the link of the GPU whose memory it moves, whichever stream it is in. One that goes through the host uses
// two. All take them in the order of their GPUs, so that no two copies wait for each other. Returns NULL past the last.
static Engine *engine_of(const Op *op, int index) {
    const Copy *copy = &op->work.copy;
    if (op->work.kind == OP_DEVICE_COPY && copy->through_host && index < 2)
        return (copy->from_gpu < copy->to_gpu) == !index ? download_engine(copy->from_gpu)
                                                         : &resources[copy->to_gpu].upload_engine;
    if (index) return NULL;
    switch (op->work.kind) {
        case OP_HOST_FUNCTION: return &callback_thread;
        case OP_UPLOAD: return &resources[copy->to_gpu].upload_engine;
        case OP_DOWNLOAD: return download_engine(copy->from_gpu);
        case OP_DEVICE_COPY: return is_between_gpus(copy) ? &resources[copy->from_gpu].peer_engine : NULL;
        default: return NULL;
    }
}

static Nanos speed_of(const Work *work) {
    const Speeds *speeds = computer.card.speeds;
    if (is_transfer(work->kind)) return work->copy.pageable && !work->copy.staged ? speeds->pageable : speeds->pinned;
    if (!is_between_gpus(&work->copy)) return speeds->in_device;
    return work->copy.through_host ? speeds->through_host : speeds->peer;
}

static void start(Op *op) {
    const Work *work = &op->work;
    Nanos duration = 0;
    traced(op)->start = computer.now;
    if (work->kind == OP_HOST_FUNCTION && !computer.is_closing) {  // once the program has ended, its data may be gone
        computer.due_function = op;
        return;
    }
    if (is_transfer(work->kind) && work->copy.prefetched.bytes) {
        const Region pages = work->copy.prefetched;
        op->work.copy.bytes = bytes_elsewhere(allocation_at(pages.base), pages, work->copy.to_gpu);
        traced(op)->bytes = work->copy.bytes;
    }
    if (work->kind < OP_HOST_FUNCTION)
        duration = DEVICE_GAP_NS + (Nanos)(work->copy.bytes * work->copy.rows) * MICROSECOND / speed_of(work);
    set_timer(op, duration, 0, 0);
}

void finish_host_function(Op *op, Nanos end) { set_timer(op, ISSUE_NS + max(0, end - computer.now), 0, 0); }

static void take_next_engine(Op *op);

static void feed(Engine *engine) {
    if (engine->busy || !engine->waiting.first) return;
    engine->busy = true;
    take_next_engine(pop(&engine->waiting));
}

// An operation starts once it has all its engines.
static void take_next_engine(Op *op) {
    Engine *engine = engine_of(op, op->engines_taken++);
    if (!engine) {
        start(op);
        return;
    }
    join_in_issue_order(&engine->waiting, op);
    feed(engine);
}

// How long until these blocks' share of the kernel's traffic to host memory has crossed the link.
static Nanos mapped_time(Resources *gpu, const Run *run, long blocks) {
    Nanos time = 0;
    for (int direction = 0; direction < 2; direction++) {
        const double bytes = run->mapped_bytes[direction] * (double)blocks / (double)run->block_count;
        if (bytes == 0) continue;
        gpu->link_free_at[direction] = max(gpu->link_free_at[direction], computer.now) +
                                       (Nanos)(bytes * MICROSECOND / computer.card.speeds->mapped);
        time = max(time, gpu->link_free_at[direction] - computer.now);
    }
    return time;
}

// How long these blocks wait for their share of the kernel's page faults. A GPU serves one kernel's at a time.
static Nanos fault_time(Resources *gpu, const Op *op, long blocks) {
    if (!op->fault_time) return 0;
    gpu->faults_served_at = max(gpu->faults_served_at, computer.now) + op->fault_time * blocks / op->run->block_count;
    return gpu->faults_served_at - computer.now;
}

// Places as many of a kernel's blocks as fit. Blocks that take equally long share a timer.
static void place_blocks(Op *op, long room) {
    Resources *gpu = resources_of(op);
    const Run *run = op->run;
    const long end = min(run->block_count, op->blocks_placed + room);
    gpu->slots_taken += (end - op->blocks_placed) * (SM_SLOTS / op->work.per_sm);
    // Threads beyond the arithmetic lanes stretch a block's time, but never past when the lanes' backlog is cleared.
    const double lanes = computer.card.sms * LANES_PER_SM;
    if (gpu->lanes_free_at < (double)computer.now) gpu->lanes_free_at = (double)computer.now;
    for (long i = op->blocks_placed; i < end; i++) {
        gpu->busy_threads += run->blocks[i].busy_threads;
        gpu->lanes_free_at += run->blocks[i].busy_threads * (double)run->blocks[i].computing / lanes;
    }
    const long room_on_gpu = (long)computer.card.sms * op->work.per_sm;
    const Nanos crossing = mapped_time(gpu, run, end - op->blocks_placed);
    const Nanos faults = fault_time(gpu, op, end - op->blocks_placed);
    const Nanos to_peers = op->peer_time * (end - op->blocks_placed) / run->block_count;
    while (op->blocks_placed < end) {
        const BlockTime time = run->blocks[op->blocks_placed];
        const long first = op->blocks_placed;
        double threads = 0;
        while (op->blocks_placed < end && run->blocks[op->blocks_placed].spinning == time.spinning &&
               run->blocks[op->blocks_placed].computing == time.computing)
            threads += run->blocks[op->blocks_placed++].busy_threads;
        const Nanos stretched =
            min((Nanos)(time.computing * gpu->busy_threads / lanes), (Nanos)gpu->lanes_free_at - computer.now);
        const Nanos duration = max(max(crossing, to_peers), time.spinning + max(time.computing, stretched));
        traced(op)->link_bound = crossing && duration == crossing;
        const double share_of_a_wave = (double)(op->blocks_placed - first) / (double)min(run->block_count, room_on_gpu);
        traced(op)->computing += (Nanos)(share_of_a_wave * (double)(time.spinning + max(time.computing, stretched)));
        set_timer(op, DEVICE_GAP_NS + faults + duration, op->blocks_placed - first, threads);
    }
}

static void execute(Op *op) {
    traced(op)->start = computer.now;
    show_variables_of(op->actor.gpu);
    op->run = execute_kernel(&op->work.kernel, &op->actor, computer.now, computer.sticky_error);
    const Reach reach = take_reach();
    if (reach.is_denied && !op->run->error) op->run->error = cudaErrorIllegalAddress;
    for (Access access = READ; access <= WRITE; access++)
        op->run->mapped_bytes[access] += (double)reach.host_bytes[access];
    op->fault_time = reach.fault_time;
    op->peer_time = (Nanos)reach.peer_bytes * MICROSECOND / computer.card.speeds->peer;
}

// Free slots go to the most urgent kernel that waits. Blocks that already run are never disturbed.
static void fill_slots(Resources *gpu) {
    for (int level = PRIORITY_LEVELS - 1; level >= 0 && gpu->waiting_count; level--) {
        for (Queue *waiting = &gpu->kernels_waiting[level]; waiting->first; pop(waiting)) {
            Op *op = waiting->first;
            const long room = (computer.card.sms * SM_SLOTS - gpu->slots_taken) / (SM_SLOTS / op->work.per_sm);
            if (!room) return;
            if (!op->run) {
                if (gpu->kernels_running == MAX_RUNNING_KERNELS) break;
                gpu->kernels_running++;
                execute(op);
            }
            place_blocks(op, room);
            if (op->blocks_placed < op->run->block_count) return;
            gpu->waiting_count--;
        }
    }
}

static void dispatch(Op *op) {
    if (op->work.kind != OP_KERNEL) {
        take_next_engine(op);
        return;
    }
    push(&resources_of(op)->kernels_waiting[-op->work.priority], op);
    resources_of(op)->waiting_count++;
}

// An operation at the head of a hardware queue that still waits for something holds up everything behind it.
static void unblock(Op *op) {
    Queue *queue = op->queue;
    if (!queue) dispatch(op);
    while (queue && queue->first && !queue->first->blockers) dispatch(pop(queue));
}

static void take_effect(Op *op) {
    const Work *work = &op->work;
    if (work->kind == OP_KERNEL) {
        if (!computer.sticky_error) computer.sticky_error = op->run->error;
        show_variables_of(op->actor.gpu);
        finish_kernel(op->run);
        free(work->kernel.arguments);
    } else if (work->kind < OP_HOST_FUNCTION) {
        run_copy(&work->copy, &op->actor);
    } else if (work->kind == OP_MARKER && work->to_allocate) {
        work->to_allocate->freed = !work->to_allocate->pages;
        work->to_allocate->born = &op->actor;
    } else if (work->kind == OP_MARKER && work->to_free && !work->to_free->freed) {
        touch_to_free(work->to_free, &op->actor);
        release(work->to_free);
    }
}

static void finish(Op *op) {
    take_effect(op);
    watch_ordinary_memory(-uses_ordinary_memory(op));
    op->done = true;
    computer.unfinished--;
    computer.unfinished_bytes -= kept_bytes(&op->work);
    op->end = computer.now;
    traced(op)->end = computer.now;

    for (int i = 0; i < op->dependent_count; i++)
        if (--op->dependents[i]->blockers == 0) unblock(op->dependents[i]);
    free(op->dependents);
    // Only now, so that a copy which this one has just released is in the running.
    for (int i = 0; engine_of(op, i); i++) {
        engine_of(op, i)->busy = false;
        feed(engine_of(op, i));
    }
}

void ring_next_timer(void) {
    const Timer timer = take_timer();
    Op *op = timer.op;
    Resources *gpu = resources_of(op);
    computer.now = timer.time;
    if (timer.blocks) {
        gpu->slots_taken -= timer.blocks * (SM_SLOTS / op->work.per_sm);
        gpu->busy_threads = gpu->slots_taken ? gpu->busy_threads - timer.busy_threads : 0;
        op->blocks_finished += timer.blocks;
        gpu->kernels_running -= op->blocks_finished == op->run->block_count;
    }
    if (!timer.blocks || op->blocks_finished == op->run->block_count) finish(op);
    // Everything that ends at this instant ends before the freed slots are given away.
    if (next_device_event() > computer.now)
        for (int i = 0; i < computer.gpu_count; i++) fill_slots(&resources[i]);
}

Nanos next_device_event(void) { return agenda.timer_count ? agenda.timers[0].time : NEVER; }

// The device's clock has caught up with the host's, as every call sees to.
void schedule(Op *op, int queue) {
    const bool is_copy = is_transfer(op->work.kind);
    if (queue != NONE && (op->work.kind == OP_KERNEL || is_copy)) {
        TraceOp *record = traced(op);
        record->queue = (2 * op->actor.gpu + is_copy) * (MAX_QUEUES + 1) + queue;
        op->queue = &resources_of(op)->hardware_queues[is_copy][queue];
        push(op->queue, op);
    }
    if (!op->blockers) unblock(op);
    fill_slots(resources_of(op));
}
