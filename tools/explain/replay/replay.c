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
    Nanos length;
} Total;

static void add_length(const Replayer *replayer, Calls calls, void *context) {
    const Model *model = replayer->model;
    Total *total = context;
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
        if (facts->faults_after.time && total->change->data != ONLY_DATA)
            widen(&whole, replayed_faults(replayer, total->change, call));
        if (facts->repeats_setup) widen(&whole, span_of(replayer, call_node(call, RETURNED)));
        if (facts->loop_code && total->change->data != ONLY_DATA) {
            const Nanos begun = span_of(replayer, call_node(call, ISSUED)).start;
            widen(&whole, (Span){begun - facts->loop_code, begun});
        }
    }
    if (whole.end > whole.start) total->length += whole.end - whole.start;
}

Nanos replay(const Replayer *replayer, const Change *change) {
    Total total = {.change = change};
    build_episodes(replayer, change, (GraphReader){.read_episode = add_length, .context = &total});
    return total.length;
}
