// The graph of one episode. build.c makes it, and graph.c runs it.
#pragma once

#include "../model/heap.h"
#include "replay.h"

// A run's time depends on how much memory it reads, so the last two share a word.
typedef struct {
    Nanos time;    // when it happens; until then, when the last edge so far arrived
    Nanos length;  // what it adds to that
    int first_arc;
    Resource resource : 4;   // that it holds for its length
    unsigned blockers : 28;  // the edges that have yet to arrive
} Node;

// An edge. All the arcs into a node stand before all the arcs out of it.
typedef struct {
    int from, to;
    int next;  // out of the same node, or NONE
    Cause cause;
    Nanos lag;
} Arc;

struct Graph {
    Node *nodes;  // room for the whole run's; only the episode's are in use
    Arc *arcs;
    int arc_count, arc_capacity;
    int *reached;  // room for a list of nodes
};

// ---- build.c

typedef struct {
    int first_call, end_call;
} Calls;

typedef void EpisodeReader(const Replayer *replayer, Calls calls, void *context);

// Builds the graph of each episode that has calls in the change's scope, and hands it to `read`.
void build_episodes(const Replayer *replayer, const Change *change, EpisodeReader *read, void *context);

// ---- graph.c

void run_graph(const Model *model, Graph *graph, Calls calls);  // gives every node its time
