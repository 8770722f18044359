// The graph of one episode. build.c makes it, and graph.c runs it.
//
// A long run's graph is far larger than the CPU's caches, so it runs while it is being made. An arc from a node whose
// time is known takes effect at once. The others are stored until it is.
#pragma once

#include "../model/heap.h"
#include "replay.h"

// The host's clock and the GPU's can disagree by this much at worst: a sync seems to return before its work has ended,
// or work to start before its call.
#define MOST_SKEW (100 * MICROSECOND)

// A run's time depends on how much memory it reads, so the last three share a word.
typedef struct {
    Nanos time;               // when it happens; until then, when the last edge so far arrived
    Nanos length;             // what it adds to that
    int first_arc;            // of the stored arcs out of it, or NONE
    unsigned blockers : 27;   // the stored arcs into it, and one more until it is complete
    unsigned is_reached : 1;  // its time is known
    Resource resource : 4;    // that it holds for its length
} Node;

// An edge. All the arcs into a node are made before all the arcs out of it.
typedef struct {
    int from, to;
    Cause cause;
    Nanos lag;
} Arc;

typedef struct {
    int to;
    int next;  // out of the same node, or among the unused ones; or NONE
    Nanos lag;
} StoredArc;

// One resource of one GPU.
typedef struct {
    Heap waiting;  // by their turn in the measured run
    double load;
} Pool;

enum { POOLS = TRACE_GPU_LIMIT * RESOURCES };

// What a node asks of its resource.
typedef struct {
    double needs, takes;
    Nanos tail;
    int turn, owner;
} Claim;

struct Graph {
    Node *nodes;    // room for the whole run's; only the episode's are in use
    Claim *claims;  // of the operations: the few of their facts that a run reads
    StoredArc *arcs;
    int arc_count, arc_capacity, first_unused_arc;
    int *reached;   // room for a list of nodes
    Heap requests;  // nodes, by when they ask for their resource
    Heap releases;  // and by when they give it back
    Pool pools[POOLS];
};

// ---- build.c

typedef struct {
    int first_call, end_call;
} Calls;

// Any of the three functions may be NULL.
typedef struct {
    bool (*skips)(int episode, void *context);
    void (*read_arc)(const Replayer *replayer, const Arc *arc, void *context);  // in place of running the graph
    void (*read_episode)(const Replayer *replayer, Calls calls, void *context);
    void *context;
} GraphReader;

// Builds the graph of each episode that has calls in the change's scope.
void build_episodes(const Replayer *replayer, const Change *change, GraphReader reader);

// ---- graph.c

Graph *new_graph(const Model *model);
void free_graph(Graph *graph);

void store_arc(Graph *graph, int from, int to, Nanos lag);

static inline void run_arc(Graph *graph, int from, int to, Nanos lag) {
    if (graph->nodes[from].is_reached)
        graph->nodes[to].time = max(graph->nodes[to].time, graph->nodes[from].time + lag);
    else
        store_arc(graph, from, to, lag);
}

void complete_node(Graph *graph, int node);  // all the arcs into it have been made

// Finds the node's time, and lets the GPU come near that. No node that is made later may happen before this one.
void run_up_to(Graph *graph, int node);
void run_to_end(Graph *graph);  // gives every node its time
