// Finds what today's order protects. The changed graph has an arc for each need of the data. Clocks are passed along
// the arcs that CUDA promises, and a need that its clock does not already satisfy is one that the user must keep.
#include <stdlib.h>

#include "graph.h"

typedef struct {
    Clock *clocks;       // for each node
    Stamp *stamps;       // for each operation
    Stamp *last_stamps;  // for each stream
    int lane_count;
    void *listed;  // for each line, the lines that have been listed after it
    LostOrder *lost;
    int count;
} Search;

static bool is_promised(Cause cause) {
    return cause != HOST_DELAYED && cause != UNKNOWN_ORDER && cause != HARDWARE_QUEUE && cause != LOADING;
}

// The stamps of a lane must be in order. So an operation that no longer follows its stream's last begins a new lane.
static Clock with_own_stamp(Search *search, int op, Clock clock) {
    Stamp *last = &search->last_stamps[trace.ops[op].stream];
    if (!last->position || !knows(clock, *last)) *last = (Stamp){search->lane_count++, 0};
    last->position++;
    search->stamps[op] = *last;
    return stamped(clock, *last);
}

static const Link *link_of(const Model *model, const Arc *arc) {
    const int first =
        is_op_node(arc->to) ? model->ops[op_at(arc->to)].first_link : model->calls[call_at(arc->to)].first_link;
    const Link *link = &model->links[first];
    while (link->from != arc->from || !is_need(link)) link = &model->links[link->next];
    return link;
}

static void list_once(Search *search, const Model *model, const Arc *arc) {
    void **later_lines = slot_in(&search->listed, trace.calls[call_at(arc->from)].site);
    void **is_listed = slot_in(later_lines, 2 * trace.calls[call_at(arc->to)].site + is_op_node(arc->to));
    if (*is_listed) return;
    *is_listed = search;
    *APPEND(search->lost, search->count) = (LostOrder){.link = link_of(model, arc),
                                                       .second = is_op_node(arc->to) ? op_at(arc->to) : NONE,
                                                       .host_call = call_at(arc->to)};
}

static void pass_clock(const Replayer *replayer, const Arc *arc, void *context) {
    Search *search = context;
    if (!is_promised(arc->cause)) return;
    Clock *clock = &search->clocks[arc->to];
    if (arc->cause == DATA) {
        if (knows(*clock, search->stamps[op_at(arc->from)])) return;
        list_once(search, replayer->model, arc);
    }
    *clock = merged(*clock, search->clocks[arc->from]);
    if (arc->cause == STARTING && uses_data(&trace.ops[op_at(arc->to)]))
        *clock = with_own_stamp(search, op_at(arc->to), *clock);
}

LostOrder *find_lost_orders(const Replayer *replayer, const Change *change, int *count) {
    Search search = {.clocks = allocate(node_count(), sizeof(Clock)),
                     .stamps = allocate(trace.op_count, sizeof(Stamp)),
                     .last_stamps = allocate(trace.stream_count, sizeof(Stamp))};
    build_episodes(replayer, change, (GraphReader){.read_arc = pass_clock, .context = &search});
    free(search.clocks);
    free(search.stamps);
    free(search.last_stamps);
    *count = search.count;
    return search.lost;
}
