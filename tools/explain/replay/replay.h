// The second stage: the run as a graph whose edges have causes. The graph can be built with a change to the program,
// and run, to see how long the changed program would take. With no change it gives back the measured run.
#pragma once

#include "../model/model.h"

// Why one moment follows another. Where several lie between two operations, the later one in this list says more.
typedef enum {
    NO_CAUSE,        // an edge that only joins the moments of one call or operation
    PROGRAM_ORDER,   // a thread makes its calls one after another, with its own code between them
    STARTING,        // an operation starts a little after it is ready
    DATA,            // the data needs it. In the measured run some other edge already gives this order
    IN_STREAM,       // work in a stream runs in order
    UNKNOWN_ORDER,   // the operation started when another ended, and the trace does not say why
    HOST_DELAYED,    // a call waited for the GPU, although CUDA does not promise that it will
    HOST_BLOCKED,    // a call waited for the GPU, as it must
    OTHER_THREAD,    // a thread went on after another
    EVENT,           // cudaStreamWaitEvent
    FENCE,           // the default stream and the blocking streams wait for each other
    HARDWARE_QUEUE,  // the operation ahead in the queue was not ready
    LOADING,         // a kernel's first launch waits for an idle GPU
    FULL_RESOURCE,   // no edge: another operation had the slots, the link or the thread for host functions
    CAUSES
} Cause;

// ---- Changes

typedef uint32_t Cures;  // a bit for each Cure

static inline Cures only(Cure cure) { return (Cures)1 << cure; }

typedef enum {
    KEEP_DATA,     // keep every order that the data needs
    MORE_BUFFERS,  // a loop's passes get a buffer each, and the host uses their results later
    IGNORE_DATA,   // as a careless change would
    ONLY_DATA      // drop every other order and all the host's time: the best that these operations can do
} DataRule;

// How much of the time that tracing added is left out of a replay.
typedef enum {
    ALL_POSSIBLE,  // so that no saving is only the tracer's time
    THE_MEASURED,  // as in the lengths that a report gives
    NOTHING
} LeftOut;

typedef struct {
    Scope scope;
    const Cures *cures;  // for each call; NULL if there are none
    DataRule data;
    Cause dropped;            // the edges that DROP_EDGES removes
    bool pins_single_copies;  // a cudaMemcpy that becomes asynchronous gets pinned memory, even outside a loop
    bool doubts_homes;        // work that leaves the default stream goes to a stream of its own, not to its likely home
    LeftOut left_out;
} Change;

static inline Cures cures_of(const Change *change, int call) { return change->cures ? change->cures[call] : 0; }

// Issuing an operation by itself, through any wrapper, takes up to this long. A graph or a merged copy saves it.
#define MOST_ISSUE_COST (20 * MICROSECOND)

// On a quick host tracing adds less too, and it was never more than half of a launch.
static inline Nanos tracing_in_launch(Nanos time) { return max(0, min(trace.source.launch_overhead, time / 2)); }

// ---- baseline.c: the measured run, in the graph's terms

typedef struct {
    int from;  // a node, or NONE
    Cause cause;
} Arrival;

typedef struct {
    Nanos *call_lengths;   // for each node of a call: how long after its last edge it happened
    Arrival *last_edges;   // for each node: the edge that arrived last
    int *awaited;          // for each call: the last to end of the work that it waited for, or NONE
    double tracing_share;  // of a usual launch's time on the host
} Baseline;

Baseline *measure_baseline(const Model *model);

// ---- costs.c: how long things take after a change

typedef struct {
    Nanos gap;  // the program's own time before the call
    Nanos issuing, returning;
    bool still_blocks;  // if it did before
} CallCost;

typedef struct {
    Nanos lag, length;
    Resource resource;
    Nanos prefetch_time;  // that a prefetch before it holds the link
} OpCost;

CallCost cost_of_call(const Model *model, const Baseline *baseline, const Change *change, int call);
OpCost cost_of_op(const Model *model, const Change *change, int op);
Resource link_of_prefetch(int op);
Nanos faults_after(const Model *model, const Change *change, int call);  // the host's, or the prefetch in their place
Nanos saved_on_faults_before(const Model *model, const Change *change, int call);
bool gets_pinned(const Model *model, const Change *change, int op);

// The part of an operation that still delays the next stage once its piece is cut into chunks.
Nanos unhidden_length(const Model *model, const Change *change, int op, Nanos length);

// Whether the need is only that of a slot in a ring: with more slots it would go. No floor rests on such a need.
bool is_for_slot(const Model *model, const Link *link, int op);

// Whether the change keeps the order that this link stands for. `to` is the node that it leads to.
bool keeps_link(const Model *model, const Change *change, const Link *link, int to);

// ---- replay.c

typedef struct Graph Graph;

// Room for one replay at a time.
typedef struct {
    const Model *model;
    const Baseline *baseline;
    Graph *graph;
} Replayer;

Replayer new_replayer(const Model *model, const Baseline *baseline);
void free_replayer(Replayer *replayer);

// How long the episodes that have calls in the change's scope would take, each from its first work to its last.
Nanos replay(const Replayer *replayer, const Change *change);

#define NOT_REPLAYED INT64_MIN

// The same, with a length for each episode. It replays only those that are NOT_REPLAYED, and fills them in.
Nanos replay_missing(const Replayer *replayer, const Change *change, Nanos *lengths);

Nanos *new_lengths(const Model *model);  // all NOT_REPLAYED

Span replayed_span(const Replayer *replayer, int op);      // in the last replay
Span replayed_prefetch(const Replayer *replayer, int op);  // that the change put before it, or empty
Span replayed_faults(const Replayer *replayer, const Change *change, int call);  // of the host, after the call
int stream_after(const Model *model, const Change *change, int op);  // OWN_STREAM for one that the change adds

// ---- lost_orders.c

// Two uses of the same bytes that are ordered today, and would not be after a change unless the user adds an order.
typedef struct {
    const Link *link;
    int second;     // an operation, or NONE for the host
    int host_call;  // that follows the host's use
} LostOrder;

// Lists each pair of lines once, and no pair that follows from those before it.
LostOrder *find_lost_orders(const Replayer *replayer, const Change *change, int *count);
