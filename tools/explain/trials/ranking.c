// Decides which trials are worth telling. They are ranked by their gain, with these exceptions:
//   - in a near tie the smaller change to the program comes first;
//   - cures that must be made together, or that need more buffers, must gain twice as much as any single cure;
//   - so must a graph in Python, which cannot be captured while the host waits inside the step;
//   - a limit of the hardware must far outweigh every mistake.
#include <stdlib.h>

#include "search.h"

// A gain of this share of the best one is a near tie: the two differ by less than a prediction may.
#define NEAR_TIE 0.8

// A larger change to the program must gain this many times as much as a smaller one.
enum { WORTH_MORE_WORK = 2 };

// No program can have more hardware. A limit must cost a third of the time, and three times as much as any mistake.
enum { LIMIT_FACTOR = 3 };

#define LIMITS (only(MORE_SLOTS) | only(WIDER_LINK))

// The cures that give work other streams or take a wait away, so that a loop's passes can overlap.
#define REORDERINGS (only(PIN_MEMORY) | only(PASS_STREAM) | only(WAIT_LATER) | only(SPLIT_STREAM))

// How much of the program has to be thought about again.
static int effort_of(const Trial *trial) {
    enum { REORDERING = 1, NEW_BUFFERS = 1, SEVERAL_CURES = 2, NEW_KERNELS = 8 };
    if (trial->cures & only(CUT_INTO_CHUNKS)) return NEW_KERNELS;
    return REORDERING * (trial->cures >= only(FIRST_REORDERING)) + NEW_BUFFERS * (trial->data == MORE_BUFFERS) +
           SEVERAL_CURES * is_joint(trial);
}

typedef struct {
    Trial all[2 * CURES];
    int count;
    Nanos best;  // the gain of the best single cure
} Candidates;

static void propose(Candidates *candidates, const Search *search, Trial trial) {
    if (!is_joint(&trial)) candidates->best = max(candidates->best, trial.gain);
    if (trial.gain >= search->least) candidates->all[candidates->count++] = trial;
}

// Whether anything could still gain enough more than the best so far.
static bool has_room_for_more(const Search *search, Nanos best) { return WORTH_MORE_WORK * best < search->length; }

// Takes away each cure that the others can do without, the largest change first.
static Trial without_needless_cures(Search *search, Trial joint) {
    const Nanos allowed_loss = max(search->least / 2, (Nanos)((1 - NEAR_TIE) * (double)joint.gain));
    const Nanos enough = max(search->least, joint.gain - allowed_loss);
    for (int cure = CURES - 1; cure >= 0; cure--) {
        if (!(joint.cures & only(cure))) continue;
        const Trial fewer = with_cures(search, joint, joint.cures & ~only(cure));
        if (fewer.gain >= enough) joint = fewer;
    }
    return joint;
}

// Tries each cure alone, and then all at once, in case one cause hides another.
static Candidates try_cures(Search *search, Cures cures, DataRule data) {
    Candidates candidates = {0};
    for (Cure cure = 0; cure < CURES; cure++)
        if (cures & search->critical & only(cure))
            propose(&candidates, search, run_trial(search, (Trial){.cures = only(cure), .data = data}));
    if (__builtin_popcount(cures) < 2 || !has_room_for_more(search, candidates.best)) return candidates;
    const Trial joint = run_trial(search, (Trial){.cures = cures, .data = data});
    if (joint.gain >= max(search->least, WORTH_MORE_WORK * candidates.best))
        propose(&candidates, search, without_needless_cures(search, joint));
    return candidates;
}

// More buffers help only a loop that copies, or whose results the host uses. Other loops reuse a buffer because each
// step builds on the last.
static bool has_passes(const Search *search) {
    const Model *model = search->evidence->model;
    for (int call = search->scope.first_call; call < search->scope.end_call && trace.source.sees_data; call++) {
        if (!covers(model, search->scope, call) || !is_in_loop(model, call)) continue;
        const int op = last_op_of(model, call);
        if (op != NONE && is_transfer(trace.ops[op].kind)) return true;
        for (int i = model->calls[call].first_link; i != NONE; i = model->links[i].next)
            if (model->links[i].kind == NEEDS_BUFFER) return true;
    }
    return false;
}

// They can only help work that is free to overlap, so they are judged with all the reorderings made.
static bool would_buffers_help(Search *search) {
    const Cures cures = search->present & REORDERINGS;
    const Trial with = run_trial(search, (Trial){.cures = cures, .data = MORE_BUFFERS});
    return with.gain >= search->least && with.gain > run_trial(search, (Trial){.cures = cures}).gain;
}

static void add_with_more_buffers(Search *search, Candidates *candidates) {
    if (!has_room_for_more(search, candidates->best) || !has_passes(search) || !would_buffers_help(search)) return;
    const Candidates ring = try_cures(search, search->present & REORDERINGS, MORE_BUFFERS);
    const Nanos enough = candidates->best >= search->least ? WORTH_MORE_WORK * candidates->best : 0;
    for (int i = 0; i < ring.count; i++)
        if (ring.all[i].gain > enough) propose(candidates, search, ring.all[i]);
}

static int greatest_first(const void *a, const void *b) {
    const Trial *left = a;
    const Trial *right = b;
    return left->gain != right->gain ? COMPARE(right->gain, left->gain) : COMPARE(left->cures, right->cures);
}

static const Trial *leader_of(const Candidates *candidates) {
    const Trial *leader = &candidates->all[0];
    for (const Trial *trial = candidates->all; trial < candidates->all + candidates->count; trial++)
        if ((double)trial->gain > NEAR_TIE * (double)candidates->all[0].gain && effort_of(trial) < effort_of(leader))
            leader = trial;
    return leader;
}

// Two cures that win back the same time are for one mistake. So a further one is told only if it keeps half of its
// gain once the others have been made.
static int choose_distinct(Search *search, const Candidates *candidates, Trial *chosen) {
    Trial all = *leader_of(candidates);
    int count = 0;
    chosen[count++] = all;
    for (const Trial *trial = candidates->all; trial < candidates->all + candidates->count; trial++) {
        if (trial->cures & all.cures) continue;
        const Trial more = with_cures(search, all, all.cures | trial->cures);
        if (more.gain - all.gain < trial->gain / 2) continue;
        all = more;
        chosen[count++] = *trial;
    }
    return count;
}

// The waits go with the graph if they add half of what a finding must save.
static Trial try_graph(Search *search, Cures cures) {
    const Trial graph = run_trial(search, (Trial){.cures = cures & only(MERGE_OPERATIONS)});
    const Trial both = with_cures(search, graph, graph.cures | (cures & only(WAIT_LATER)));
    return graph.cures && both.gain - graph.gain >= search->least / 2 ? both : graph;
}

static Candidates try_graph_last(Search *search, Cures cures) {
    Candidates candidates = try_cures(search, cures & ~only(MERGE_OPERATIONS), KEEP_DATA);
    Nanos best = 0;
    for (int i = 0; i < candidates.count; i++) best = max(best, candidates.all[i].gain);
    const Trial graph = try_graph(search, cures);
    if (graph.gain >= WORTH_MORE_WORK * best) propose(&candidates, search, graph);
    return candidates.count ? candidates : try_cures(search, cures, KEEP_DATA);
}

int choose_trials(Search *search, Trial chosen[CURES]) {
    const Cures cures = search->present & ~LIMITS & ~only(CUT_INTO_CHUNKS);
    Candidates candidates = trace.is_python ? try_graph_last(search, cures) : try_cures(search, cures, KEEP_DATA);
    add_with_more_buffers(search, &candidates);
    if (search->critical & only(CUT_INTO_CHUNKS))
        propose(&candidates, search, run_trial(search, (Trial){.cures = only(CUT_INTO_CHUNKS)}));
    qsort(candidates.all, candidates.count, sizeof *candidates.all, greatest_first);
    int count = candidates.count ? choose_distinct(search, &candidates, chosen) : 0;

    const Nanos least_for_limit =
        max(max(search->least, search->length / LIMIT_FACTOR), count ? LIMIT_FACTOR * chosen->gain : 0);
    for (Cure cure = 0; cure < CURES && least_for_limit <= search->length; cure++) {
        if (!(LIMITS & search->critical & only(cure))) continue;
        const Trial trial = run_trial(search, (Trial){.cures = only(cure)});
        if (trial.gain >= least_for_limit) chosen[count++] = trial;
    }
    return count;
}

bool streams_would_help(Search *search) {
    const Trial trial = {.cures = search->present & REORDERINGS, .data = has_passes(search) ? MORE_BUFFERS : KEEP_DATA};
    return run_trial(search, trial).gain >= search->least;
}
