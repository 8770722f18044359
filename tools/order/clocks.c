// A clock is a tree with a node for each lane, and shares with older clocks all the nodes that did not change. So an
// operation costs a few nodes, however many streams there are.
#include <stdlib.h>
#include <string.h>

#include "order.h"

enum { BRANCHES = 3, MEMO_BITS = 14 };

typedef struct {
    uint32_t position;
    Clock branches[BRANCHES];
} Node;

static struct {
    Node *nodes;  // clock N is nodes[N - 1]
    int count;
    // One merge differs from the last by a few nodes, so the rest of it is found here.
    struct {
        Clock a, b, result;
    } memo[1 << MEMO_BITS];
} forest;

static inline Node node_of(Clock clock) { return clock ? forest.nodes[clock - 1] : (Node){0}; }

static Clock clock_of(Node node) {
    *APPEND(forest.nodes, forest.count) = node;
    return (Clock)forest.count;
}

bool knows(Clock clock, Stamp stamp) {
    for (int lane = stamp.lane; lane && clock; lane = (lane - 1) / BRANCHES)
        clock = forest.nodes[clock - 1].branches[(lane - 1) % BRANCHES];
    return node_of(clock).position >= stamp.position;
}

Clock stamped(Clock clock, Stamp stamp) {
    Node node = node_of(clock);
    if (stamp.lane) {
        Clock *branch = &node.branches[(stamp.lane - 1) % BRANCHES];
        *branch = stamped(*branch, (Stamp){(stamp.lane - 1) / BRANCHES, stamp.position});
    } else if (node.position < stamp.position) {
        node.position = stamp.position;
    }
    return clock_of(node);
}

static inline bool are_equal(const Node *a, const Node *b) {
    bool is_equal = a->position == b->position;
    for (int i = 0; i < BRANCHES; i++) is_equal &= a->branches[i] == b->branches[i];
    return is_equal;
}

static Clock merged_trees(Clock a, Clock b);

// Most branches are empty or shared, and cost no call.
static inline Clock merged_branches(Clock a, Clock b) { return !a ? b : !b || a == b ? a : merged_trees(a, b); }

static Clock merged_trees(Clock a, Clock b) {
    const uint32_t place = (a * 2654435761u + b * 2246822519u) >> (32 - MEMO_BITS);
    if (forest.memo[place].a == a && forest.memo[place].b == b) return forest.memo[place].result;
    const Node left = node_of(a), right = node_of(b);
    Node both = {.position = (uint32_t)max(left.position, right.position)};
    for (int i = 0; i < BRANCHES; i++) both.branches[i] = merged_branches(left.branches[i], right.branches[i]);
    const Clock result = are_equal(&both, &left) ? a : are_equal(&both, &right) ? b : clock_of(both);
    forest.memo[place].a = a;
    forest.memo[place].b = b;
    forest.memo[place].result = result;
    return result;
}

Clock merged(Clock a, Clock b) { return merged_branches(a, b); }

typedef struct {
    bool *is_seen;  // by clock
    Stamp *stamps;
    int count;
} Listing;

// Going down a branch adds `step` times its number to the lane.
static void list_stamps(Listing *listing, Clock clock, int64_t lane, int64_t step) {
    if (!clock || listing->is_seen[clock]) return;
    listing->is_seen[clock] = true;
    const Node node = node_of(clock);
    if (node.position) *APPEND(listing->stamps, listing->count) = (Stamp){(int)lane, node.position};
    for (int i = 0; i < BRANCHES; i++) list_stamps(listing, node.branches[i], lane + (i + 1) * step, step * BRANCHES);
}

Stamp *stamps_in(Clock *const *clocks, int count, int *stamp_count) {
    Listing listing = {.is_seen = allocate(forest.count + 1, sizeof(bool))};
    for (int i = 0; i < count; i++) list_stamps(&listing, *clocks[i], 0, 1);
    free(listing.is_seen);
    *stamp_count = listing.count;
    return listing.stamps;
}

static Clock moved(const Node *old, Clock *moves, Clock clock) {
    if (!clock || moves[clock]) return moves[clock];
    Node node = old[clock - 1];
    for (int i = 0; i < BRANCHES; i++) node.branches[i] = moved(old, moves, node.branches[i]);
    moves[clock] = clock_of(node);
    return moves[clock];
}

void keep_only(Clock **clocks, int count) {
    Node *old = forest.nodes;
    Clock *moves = allocate(forest.count + 1, sizeof *moves);
    memset(&forest, 0, sizeof forest);
    for (int i = 0; i < count; i++) *clocks[i] = moved(old, moves, *clocks[i]);
    free(old);
    free(moves);
}
