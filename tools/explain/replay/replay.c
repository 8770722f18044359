// Runs the graph of each episode, and adds up their lengths.
#include <stdlib.h>

#include "graph.h"

Replayer new_replayer(const Model *model, const Baseline *baseline) {
    return (Replayer){model, baseline, new_graph(model)};
}

void free_replayer(Replayer *replayer) { free_graph(replayer->graph); }

static Span span_of(const Replayer *replayer, int index) {
    const Node *node = &replayer->graph->nodes[index];
    return (Span){node->time - node->length, node->time};
}

Span replayed_span(const Replayer *replayer, int op) { return span_of(replayer, op_node(op, ENDED)); }

Span replayed_prefetch(const Replayer *replayer, int op) { return span_of(replayer, op_node(op, READY)); }

static void widen(Span *whole, Span part) {
    whole->start = min(whole->start, part.start);
    whole->end = max(whole->end, part.end);
}

// The host faults once the call has returned, and not before the work that its code needs has ended.
Span replayed_faults(const Replayer *replayer, const Change *change, int call) {
    const Model *model = replayer->model;
    Nanos start = span_of(replayer, call_node(call, RETURNED)).end;
    const int awaited = replayer->baseline->awaited[call];
    const int first_call = (int)max(change->scope.first_call, model->episodes[model->calls[call].episode].first_call);
    if (awaited != NONE && trace.ops[awaited].call >= first_call)
        start = max(start, replayed_span(replayer, awaited).end);
    return (Span){start, start + faults_after(model, change, call)};
}

typedef struct {
    const Change *change;
    Nanos *lengths;  // of the episodes
} Lengths;

static bool is_known(int episode, void *context) {
    return ((const Lengths *)context)->lengths[episode] != NOT_REPLAYED;
}

static void measure_episode(const Replayer *replayer, Calls calls, void *context) {
    const Model *model = replayer->model;
    const Lengths *found = context;
    const Change *change = found->change;
    Span whole = {INT64_MAX, INT64_MIN};
    for (int call = calls.first_call; call < calls.end_call; call++) {
        const CallFacts *facts = &model->calls[call];
        const Nanos due = span_of(replayer, call_node(call, RETURNED)).end + USUAL_WAKING_TIME;
        for (int op = facts->first_op; op < facts[1].first_op; op++) {
            const Span span = replayed_span(replayer, op);
            if (has_run(&trace.ops[op])) widen(&whole, (Span){min(span.start, due), span.end});
            const Span prefetch = replayed_prefetch(replayer, op);
            if (prefetch.end > prefetch.start) widen(&whole, prefetch);
        }
        if (facts->faults_after.time && change->data != ONLY_DATA)
            widen(&whole, replayed_faults(replayer, change, call));
        if (facts->repeats_setup) widen(&whole, span_of(replayer, call_node(call, RETURNED)));
        if (facts->loop_code && change->data != ONLY_DATA) {
            const Nanos begun = span_of(replayer, call_node(call, ISSUED)).start;
            widen(&whole, (Span){begun - facts->loop_code, begun});
        }
    }
    found->lengths[model->calls[calls.first_call].episode] = whole.end > whole.start ? whole.end - whole.start : 0;
}

Nanos *new_lengths(const Model *model) {
    Nanos *lengths = allocate(model->episode_count, sizeof *lengths);
    for (int episode = 0; episode < model->episode_count; episode++) lengths[episode] = NOT_REPLAYED;
    return lengths;
}

Nanos replay_missing(const Replayer *replayer, const Change *change, Nanos *lengths) {
    build_episodes(
        replayer, change,
        (GraphReader){.skips = is_known, .read_episode = measure_episode, .context = &(Lengths){change, lengths}});
    Nanos total = 0;
    for (int episode = 0; episode < replayer->model->episode_count; episode++)
        if (lengths[episode] != NOT_REPLAYED) total += lengths[episode];
    return total;
}

Nanos replay(const Replayer *replayer, const Change *change) {
    Nanos *lengths = new_lengths(replayer->model);
    const Nanos total = replay_missing(replayer, change, lengths);
    free(lengths);
    return total;
}
