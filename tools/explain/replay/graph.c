// Runs a graph. Resources are not edges: they are handed out here, so that a change which only frees work to run on a
// full GPU gains nothing.
#include "graph.h"

#include <stdlib.h>

// A run moves through the nodes and the arcs from start to end, but not evenly enough for the CPU to fetch them ahead
// by itself. So it asks for those that lie this far ahead.
enum { LOOK_AHEAD = 192 };

typedef uint64_t PoolBits;  // a bit for each pool
_Static_assert(POOLS <= 64, "PoolBits is too narrow");

Graph *new_graph(const Model *model) {
    Graph *graph = allocate(1, sizeof *graph);
    graph->nodes = allocate(node_count(), sizeof *graph->nodes);
    graph->reached = allocate(node_count(), sizeof *graph->reached);
    graph->claims = allocate(trace.op_count, sizeof *graph->claims);
    graph->first_unused_arc = NONE;
    for (int op = 0; op < trace.op_count; op++) {
        const OpFacts *facts = &model->ops[op];
        graph->claims[op] = (Claim){facts->needs, facts->takes, facts->tail, facts->turn, facts->owner};
    }
    return graph;
}

void free_graph(Graph *graph) {
    for (int pool = 0; pool < POOLS; pool++) free(graph->pools[pool].waiting.entries);
    free(graph->requests.entries);
    free(graph->releases.entries);
    free(graph->nodes);
    free(graph->reached);
    free(graph->claims);
    free(graph->arcs);
    free(graph);
}

// ---- Arcs

void store_arc(Graph *graph, int from, int to, Nanos lag) {
    int place = graph->first_unused_arc;
    if (place == NONE) {
        place = graph->arc_count;
        (void)APPEND_IN_ROOM(graph->arcs, graph->arc_count, graph->arc_capacity);
    } else {
        graph->first_unused_arc = graph->arcs[place].next;
    }
    graph->arcs[place] = (StoredArc){to, graph->nodes[from].first_arc, lag};
    graph->nodes[from].first_arc = place;
    graph->nodes[to].blockers++;
}

static inline void reach(Node *node) {
    node->time += node->length;
    node->is_reached = true;
}

// Returns whether that reached the node.
static inline bool remove_blocker(Graph *graph, int index) {
    Node *node = &graph->nodes[index];
    if (--node->blockers) return false;
    if (node->resource != NO_RESOURCE) {
        heap_add(&graph->requests, node->time, index);
        return false;
    }
    reach(node);
    return true;
}

void complete_node(Graph *graph, int node) { remove_blocker(graph, node); }

// From a node that has just been reached, and from all that this reaches.
static void follow_arcs(Graph *graph, int first) {
    Node *const nodes = graph->nodes;
    StoredArc *const arcs = graph->arcs;
    int *const reached = graph->reached;
    int first_unused = graph->first_unused_arc;
    int count = 0;
    reached[count++] = first;
    while (count) {
        const int index = reached[--count];
        const Node from = nodes[index];
        __builtin_prefetch(nodes + index + LOOK_AHEAD);
        for (int place = from.first_arc; place != NONE;) {
            const StoredArc arc = arcs[place];
            __builtin_prefetch(arcs + place + 2 * LOOK_AHEAD);
            __builtin_prefetch(nodes + arc.to + LOOK_AHEAD);
            nodes[arc.to].time = max(nodes[arc.to].time, from.time + arc.lag);
            if (remove_blocker(graph, arc.to)) reached[count++] = arc.to;
            arcs[place].next = first_unused;
            first_unused = place;
            place = arc.next;
        }
    }
    graph->first_unused_arc = first_unused;
}

// ---- Resources

// An operation's READY node has a resource only for the prefetch that a change puts before it.
static inline Claim claim_of(const Graph *graph, int node) {
    const Claim own = graph->claims[op_at(node)];
    return node == op_node(op_at(node), READY) ? (Claim){1, 1, 0, own.turn, own.owner} : own;
}

static inline int pool_of(const Graph *graph, int node) {
    return claim_of(graph, node).owner * RESOURCES + graph->nodes[node].resource;
}

static inline Nanos next_time(const Heap *heap) { return heap->count ? heap->entries[0].key : INT64_MAX; }

static inline Nanos next_event(const Graph *graph) {
    return min(next_time(&graph->requests), next_time(&graph->releases));
}

// Returns the pools that they changed.
static PoolBits take_events(Graph *graph, Nanos now) {
    PoolBits changed = 0;
    while (next_time(&graph->releases) == now) {
        const int node = heap_take(&graph->releases).value;
        const int pool = pool_of(graph, node);
        graph->pools[pool].load -= claim_of(graph, node).takes;
        changed |= (PoolBits)1 << pool;
    }
    while (next_time(&graph->requests) == now) {
        const int node = heap_take(&graph->requests).value;
        const int pool = pool_of(graph, node);
        heap_add(&graph->pools[pool].waiting, claim_of(graph, node).turn, node);
        changed |= (PoolBits)1 << pool;
    }
    return changed;
}

// Of those that wait, the one that really started first goes first.
static void hand_out(Graph *graph, Pool *pool, Nanos now) {
    while (pool->waiting.count) {
        const int index = pool->waiting.entries[0].value;
        const Claim claim = claim_of(graph, index);
        if (pool->load + claim.needs > FULL_LOAD) return;
        heap_take(&pool->waiting);
        pool->load += claim.takes;
        Node *node = &graph->nodes[index];
        node->time = max(node->time, now);
        reach(node);
        heap_add(&graph->releases, node->time - min(node->length, claim.tail), index);
        follow_arcs(graph, index);
    }
}

static void run_next_events(Graph *graph) {
    const Nanos now = next_event(graph);
    for (PoolBits changed = take_events(graph, now); changed; changed &= changed - 1)
        hand_out(graph, &graph->pools[__builtin_ctzll(changed)], now);
}

// Every arc leads forward in the order of issue, so every node is reached.
void run_up_to(Graph *graph, int node) {
    while (!graph->nodes[node].is_reached && next_event(graph) != INT64_MAX) run_next_events(graph);
    while (next_event(graph) < graph->nodes[node].time - MOST_SKEW) run_next_events(graph);
}

void run_to_end(Graph *graph) {
    while (next_event(graph) != INT64_MAX) run_next_events(graph);
    graph->arc_count = 0;
    graph->first_unused_arc = NONE;
}
