// The first stage: what the trace means. The model says when each moment of the run happened, and records what
// CUDA's ordering rules alone do not tell: which calls blocked the host, who waited for a full GPU, and what the data
// needs. Once build_model has returned, nothing changes it.
#pragma once

#include <string.h>

#include "../../trace/findings.h"
#include "stretch.h"

// The host's clock and those of the GPU's engines disagree by up to this much in a trace of an H200.
#define CLOCK_SKEW (5 * MICROSECOND)

// What it costs the host to issue one operation. Measured: 4.4 ms for 1000 empty launches.
#define ISSUE_COST (5 * MICROSECOND)

// An operation with nothing to wait for starts within this time. A longer delay has some other cause.
#define USUAL_START_DELAY (20 * MICROSECOND)

// The system takes up to this long to wake a thread, or to start a host function. Work that starts later is late.
#define USUAL_WAKING_TIME (100 * MICROSECOND)

// Python and a library take up to this long to get from one call to the next. A longer gap holds other work.
#define MOST_INTERPRETER_TIME (200 * MICROSECOND)

// A chunk's copy must take this long, or issuing its three operations costs more than the overlap gains.
#define LEAST_CHUNK_TIME (100 * MICROSECOND)

// A line that runs at least this often is in a loop. Twice may be a warm-up and the real thing.
enum { LOOP_PASSES = 3 };

// ---- Nodes

// The nodes of the run's graph are moments. A call has two, and an operation has four.
enum {
    ISSUED,  // the call has handed its work to the GPU
    RETURNED,
    CALL_MOMENTS
};
enum {
    READY,  // nothing orders the operation any more
    ENDED,
    STREAM_ENDED,  // it has ended, and so has all earlier work of its stream
    ALL_ENDED,     // it has ended, and so has all earlier work of its GPU
    OP_MOMENTS
};

static inline int call_node(int call, int moment) { return CALL_MOMENTS * call + moment; }
static inline int op_node(int op, int moment) { return CALL_MOMENTS * trace.call_count + OP_MOMENTS * op + moment; }
static inline int node_count(void) { return op_node(trace.op_count, 0); }
static inline bool is_op_node(int node) { return node >= op_node(0, 0); }
static inline int op_at(int node) { return (node - op_node(0, 0)) / OP_MOMENTS; }
static inline int call_at(int node) { return is_op_node(node) ? trace.ops[op_at(node)].call : node / CALL_MOMENTS; }

// ---- Edges that CUDA's ordering rules do not give

typedef enum {
    SEEN_AFTER_THREAD,  // a thread went on just after another, as after a join or a lock
    SEEN_AFTER_WORK,    // an operation started just after another had ended, as inside a graph
    NEEDS_RESULT,       // the data needs this order, and no change can remove the need
    NEEDS_BUFFER,       // the need would go if a loop's passes had a buffer each, or the host used its results later
} LinkKind;

typedef struct {
    LinkKind kind;
    int from;  // a node. The link leads to the ISSUED or READY node of whoever lists it
    Nanos lag;
    bool carries;         // the second use reads what the first wrote
    bool only_if_pinned;  // `from` is a pageable upload, which is safe today because the driver copies its data aside
    int next;             // in the same list, or NONE
} Link;

static inline bool is_need(const Link *link) { return link->kind >= NEEDS_RESULT; }

// The page faults of one operation, or of the host's code between two calls.
typedef struct {
    Nanos time;
    Nanos prefetch_time;  // that the same pages would take with a prefetch for each buffer
} Faults;

// ---- Calls

typedef uint8_t GpuBits;  // a bit for each GPU
_Static_assert(TRACE_GPU_LIMIT <= 8, "GpuBits is too narrow");

// What a call blocked the host for.
typedef enum { NOT_BLOCKED, FOR_DEVICE, FOR_TARGET, FOR_OWN_WORK, FOR_LOADING } Block;

typedef struct {
    int first_op;    // its operations go from here to the next call's first_op
    int first_link;  // or NONE
    int previous;    // the call before it in its thread and episode, or NONE
    Nanos gap;       // the program's own time before it
    int section, outer_section;
    int episode;
    int round;            // a round ends whenever the host has waited for all the work
    int site_count;       // how many calls come from its line
    int first_from_site;  // the first of those
    GpuBits site_gpus;    // that were current in them
    Block block;
    GpuBits awaited_gpus;  // with FOR_DEVICE
    bool begins_thread;
    bool is_unmarked;     // it lies outside cudaProfilerStart and cudaProfilerStop, so no scope covers it
    bool polls;           // a query that failed, in a loop that went on until one succeeded
    bool repeats_setup;   // it sets up again what an earlier pass had
    Nanos loop_code;      // the time before it, if that is long and every pass of a loop has the like; otherwise 0
    Faults faults_after;  // in the code of its thread, before the next call
} CallFacts;

// ---- Operations

// Each GPU has its own, but all share the first one's thread for host functions. PEER_LINK carries its copies to
// others.
typedef enum {
    SLOTS,
    UP_LINK,
    DOWN_LINK,
    PEER_LINK,
    FAULT_HANDLER,
    CALLBACK_THREAD,
    RESOURCES,
    NO_RESOURCE = RESOURCES
} Resource;

// A resource holds a load of 1. The rest is room for rounding.
#define FULL_LOAD 1.0001

// What its own GPU was doing for most of the time that an operation ran.
typedef enum { OVERLAPPING, NO_TRANSFER, ONLY_ONE_DIRECTION, BOTH_DIRECTIONS, CONDITIONS } Condition;

enum { OWN_STREAM = NONE };

typedef struct {
    int first_link;   // or NONE
    int previous;     // the work before it in its stream, or NONE
    int drained;      // the last to end of all the work that was issued before it, on any GPU, or NONE
    int last_to_end;  // of it and the earlier work of its GPU, or NONE
    int ahead;        // the one before it in its hardware queue, or NONE
    int stuck;        // the one in that queue that delayed it, or NONE
    int loading;      // the first launch that it had to wait for, or NONE

    Resource resource;
    int owner;      // the GPU whose resource that is
    double needs;   // the share of the resource that must be free for it to start
    double takes;   // and the share that it then holds
    int turn;       // its place in the order in which operations really started
    int overtakes;  // the kernel whose waiting blocks it would overtake if its stream had a higher priority, or NONE
    int rival;      // whose share it waited for, or NONE
    Nanos lag;      // from READY until it asks for the resource
    Nanos length;   // from getting the resource to its end
    Nanos tail;     // how long before its end it gives the resource back

    Faults faults;
    Nanos paging_delay;  // what its own faults, and those that were served first, added to its length
    bool is_prefetch;
    int prefetched_by;  // the prefetch that took its results to the host, or NONE

    int home;  // for work in the default stream: the stream that it belongs in, or OWN_STREAM
    bool needs_previous;
    bool mostly[CONDITIONS];
    Nanos two_way_time;  // for which an upload and a download both ran while it did
    int piece;           // index into the model's pieces, or NONE
} OpFacts;

// Uploads, their kernels and downloads that took turns, and that could be cut into chunks.
typedef struct {
    int first_op, end_op;  // other GPUs' operations may lie between
    int chunks;
    bool splits_kernels;  // they fill the GPU, so a chunk of one takes less time than the whole
    OpKind longest;       // of the stages that can be split, the one that takes longest
} Piece;

// ---- Parts of the run

// Nine: the 8 names of NVTX ranges that fit in one report, and section 0 for whatever lies outside them.
enum { MAX_SECTIONS = 9 };

typedef struct {
    const char *name;
    Span last_run;
    int repeats;
    Stretch host_time;  // when one of its ranges was the innermost
} Section;

// Calls that begin and end with an idle GPU. No change may reach from one episode into another.
typedef struct {
    int first_call, end_call;
    unsigned sections;  // a bit for each that it has calls of
    Span busy;          // from its first work to its last; empty if it has none
    bool is_warm_up;
} Episode;

// The calls that a question is about: those from `first_call` to before `end_call` that lie in `section`.
typedef struct {
    int first_call, end_call;
    int section;  // NONE stands for all
} Scope;

typedef struct {
    CallFacts *calls;  // one more than there are calls, for the last one's operations
    OpFacts *ops;      // likewise
    Nanos *measured;   // when each node happened
    Link *links;
    Piece *pieces;
    Episode *episodes;
    Section sections[MAX_SECTIONS];
    int link_count, piece_count, episode_count, section_count, thread_count, gpu_count;
    int *latest_ops;  // for latest_on
    int ranges_left_out;
    bool *is_shared;  // for each stream: whether one thread's work queued behind another's there

    Stretch busy, overlapping;  // when at least one operation ran, and at least two
    Stretch busy_gpus[TRACE_GPU_LIMIT];
    Stretch side_by_side;    // when at least two GPUs were busy
    Stretch marked;          // by cudaProfilerStart and cudaProfilerStop; or else all time
    Stretch working;         // the episodes
    Stretch run;             // those, and the pauses that lie amid the program's main work
    Stretch left_out;        // the pauses before and after that work: set-up, and the check of the results
    Stretch before_results;  // of those, the ones between the last of the main kernels and the download after them
} Model;

Model *build_model(void);  // of a trace that began with the program

// ---- Questions that every stage asks

static inline Nanos end_of(int op) { return op == NONE ? 0 : trace.ops[op].end; }
static inline Nanos length_of(const TraceOp *op) { return op->end - op->start; }
static inline Nanos duration_of(int call) { return trace.calls[call].end - trace.calls[call].start; }
// A marker takes no time, but it allocates or frees in stream order.
static inline bool uses_data(const TraceOp *op) { return has_run(op) || op->kind == OP_MARKER; }

// Memsets and copies within the device count as kernels: the driver runs most of them as such.
static inline bool counts_as_kernel(const TraceOp *op) {
    return has_run(op) && op->kind != OP_HOST_FUNCTION && !is_transfer(op->kind) && !op->between_gpus;
}

static inline int last_to_end(int a, int b) { return end_of(b) > end_of(a) ? b : a; }
static inline bool are_alike(int op, int other) { return !strcmp(trace.ops[op].name, trace.ops[other].name); }
static inline int thread_of(int op) { return trace.calls[trace.ops[op].call].thread; }
static inline Site site_of(int op) { return trace.calls[trace.ops[op].call].site; }

static inline int end_op_of(const Model *model, int call) { return model->calls[call + 1].first_op; }

// The last operation that the call issued, or NONE.
static inline int last_op_of(const Model *model, int call) {
    return end_op_of(model, call) > model->calls[call].first_op ? end_op_of(model, call) - 1 : NONE;
}

static inline const CallFacts *issuer_of(const Model *model, int op) { return &model->calls[trace.ops[op].call]; }

// The last operation before `op` that was issued to the GPU, or NONE.
static inline int latest_on(const Model *model, int gpu, int op) {
    return model->latest_ops[op * model->gpu_count + gpu];
}

// The last to end of the GPU's work that was issued before `op`, or NONE.
static inline int drained_on(const Model *model, int gpu, int op) {
    const int latest = latest_on(model, gpu, op);
    return latest == NONE ? NONE : model->ops[latest].last_to_end;
}

// A line that runs once for each GPU has run once.
static inline int runs_per_gpu(const Model *model, int call) {
    return model->calls[call].site_count / __builtin_popcount(model->calls[call].site_gpus);
}

// A loop over two GPUs is a loop too.
static inline bool is_in_loop(const Model *model, int call) {
    return model->calls[call].site_count >= LOOP_PASSES || __builtin_popcount(model->calls[call].site_gpus) > 1;
}

// Pinning takes longer than one copy, so it pays only for a line that a GPU runs again and again.
static inline bool is_worth_pinning(const Model *model, int call) { return runs_per_gpu(model, call) >= LOOP_PASSES; }

// A smaller cudaMemcpy is slow because of its round trip, which pinned memory does not shorten. Measured: 7 GB/s even
// when pinned.
enum { LEAST_BYTES_TO_PIN = 64 << 10 };

// As .item() and float(x) do. The user cannot pin that memory, and the cure is to leave the value on the GPU.
static inline bool reads_value(const TraceOp *op) {
    return trace.is_python && op->kind == OP_DOWNLOAD && op->pageable && op->bytes < LEAST_BYTES_TO_PIN;
}

// A copy between GPUs that takes no stream is a fence on both. The source records that as events, in the same call.
static inline bool is_part_of_fence(const TraceOp *op) {
    return !is_work(op->kind) && trace.calls[op->call].role == CALL_COPY;
}

static inline bool is_created_stream(int stream) { return stream != OWN_STREAM && !is_default_stream(stream); }

static inline Resource link_of_kind(OpKind kind) {
    return kind == OP_DOWNLOAD && trace.source.copy_engines != 1 ? DOWN_LINK : UP_LINK;
}

static inline bool is_in_piece(const Model *model, int op, const Piece *piece) {
    return model->ops[op].piece == piece - model->pieces;
}

static inline bool in_same_episode(const Model *model, int call, int other_call) {
    return model->calls[call].episode == model->calls[other_call].episode;
}

static inline bool covers(const Model *model, Scope scope, int call) {
    return call >= scope.first_call && call < scope.end_call && !model->calls[call].is_unmarked &&
           (scope.section == NONE || model->calls[call].section == scope.section);
}

// Whether the GPU of `late` had nothing left to do while `op` still ran on another.
static inline bool stood_idle_for(const Model *model, int late, int op) {
    return gpu_of(late) != gpu_of(op) && end_of(drained_on(model, gpu_of(late), late)) < end_of(op);
}

static inline Nanos released_at(const Model *model, int op) {
    return op == NONE ? 0 : end_of(op) - model->ops[op].tail;
}

static inline Nanos wait_for_rival(const Model *model, int op) {
    return released_at(model, model->ops[op].rival) - model->measured[op_node(op, READY)];
}

// Letting work of a quarter of the length go first costs the other little.
static inline bool is_short_beside(const Model *model, int op, int other) {
    return 4 * model->ops[op].length <= model->ops[other].length;
}

// How long each wave of a kernel's blocks took. A wave is as many blocks as the GPU holds at once.
static inline Nanos wave_time(const Model *model, int op) {
    const double fill = trace.ops[op].fill;
    return fill > 1 ? (Nanos)((double)model->ops[op].length / fill) : model->ops[op].length;
}

// How long the link needs for a copy's bytes.
static inline Nanos crossing_time(size_t bytes) { return (Nanos)bytes * MICROSECOND / trace.source.link_bytes_per_us; }

// How long an operation that took `length` would take with pinned memory. Even an empty copy takes a microsecond.
static inline Nanos pinned_length(const TraceOp *op, Nanos length) {
    return op->pageable ? min(length, crossing_time(op->bytes) + MICROSECOND) : length;
}

int gpu_of_call(const Model *model, int call);  // that of its work, or else the current one
int next_work(const Model *model, int call);    // the first that is issued after the call in its episode, or NONE
Stretch work_of(const Model *model, Scope scope, int gpu);  // when its work ran, on one GPU or, for NONE, on any
Stretch time_of(const Model *model, Scope scope);           // the part of the run that its calls and their work took
int users_call(int call);  // the call that the program itself made, if this one is only a part of that
int call_before_faults(const TracePaging *paging);  // that issued its operation, or that the host made last
Party party_of(int op);                             // for NONE, the host
