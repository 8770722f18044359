// Runs trials on one scope.
#include "search.h"

#include <stdlib.h>

// A smaller gain is within the jitter of a GPU's trace, however short the run.
#define LEAST_GAIN (100 * MICROSECOND)

static void find_cures(Search *search) {
    const Evidence *evidence = search->evidence;
    const Suspects *suspects = evidence->suspects;
    for (const Suspect *suspect = suspects->all; suspect < suspects->all + suspects->count; suspect++)
        if (covers(evidence->model, search->scope, suspect->call)) search->present |= only(suspect->cure);
    for (int call = search->scope.first_call; call < search->scope.end_call; call++) {
        if (!covers(evidence->model, search->scope, call)) continue;
        search->of_episodes[evidence->model->calls[call].episode] |= suspects->of_call[call];
        if (evidence->path->is_critical[call]) search->critical |= suspects->of_call[call] & search->present;
    }
}

Search begin_search(const Evidence *evidence, Scope scope) {
    Search search = {.evidence = evidence,
                     .scope = scope,
                     .replayer = new_replayer(evidence->model, evidence->baseline),
                     .cures = allocate(trace.call_count, sizeof(Cures)),
                     .of_episodes = allocate(evidence->model->episode_count, sizeof(Cures))};
    find_cures(&search);
    Nanos *unchanged = new_lengths(evidence->model);
    search.replayed = replay_missing(&search.replayer, &(Change){.scope = scope}, unchanged);
    *APPEND(search.tried, search.tried_count) = (Tried){.lengths = unchanged};
    const Nanos reported = trace.is_python
                               ? replay(&search.replayer, &(Change){.scope = scope, .left_out = THE_MEASURED})
                               : search.replayed;
    search.scale = (double)max(1, reported) / (double)max(1, search.replayed);

    Stretch time = time_of(evidence->model, scope);
    const Nanos working = time_in_both(&time, &evidence->model->working);
    if (trace.source.call_overhead) {
        // A range may be only a part of its episodes, and tracing never doubled a run.
        const Nanos as_traced = replay(&search.replayer, &(Change){.scope = scope, .left_out = NOTHING});
        const double share = (double)(as_traced - reported) / (double)max(1, as_traced);
        search.overhead = max(0, min(working / 2, (Nanos)(share * (double)working)));
    }
    search.length = time.length - search.overhead;
    search.least = max(LEAST_GAIN, (Nanos)(LEAST_SHARE * (double)(working - search.overhead)));
    free_stretch(&time);
    return search;
}

void end_search(Search *search) {
    free_replayer(&search->replayer);
    free(search->cures);
    free(search->of_episodes);
    for (int i = 0; i < search->tried_count; i++) free(search->tried[i].lengths);
    free(search->tried);
}

// Only a pass that is repeated can be given buffers of its own, and a cudaMemcpy takes no stream.
static Cures cures_at(const Search *search, const Trial *trial, int call) {
    const Cures new_streams = only(PASS_STREAM) | only(SPLIT_STREAM);
    const Model *model = search->evidence->model;
    Cures cures = trial->cures & search->evidence->suspects->of_call[call];
    if (!cures || !covers(model, search->scope, call)) return 0;
    if (trial->data == MORE_BUFFERS && !is_in_loop(model, call)) return 0;
    for (int i = 0; i < trial->spared_count; i++)
        if (trial->spared[i].site == trace.calls[call].site) cures &= ~only(trial->spared[i].cure);
    if (!(cures & new_streams) || cures & only(WAIT_LATER)) return cures;
    const bool is_blocking_copy = model->calls[call].block != NOT_BLOCKED && trace.calls[call].role == CALL_COPY;
    return is_blocking_copy ? cures & ~new_streams : cures;
}

Change change_of(const Search *search, const Trial *trial) {
    for (int call = search->scope.first_call; call < search->scope.end_call; call++)
        search->cures[call] = cures_at(search, trial, call);
    return (Change){.scope = search->scope,
                    .cures = search->cures,
                    .data = trial->data,
                    .pins_single_copies = trial->pins_single_copies};
}

static Nanos gain_from(const Search *search, Nanos length) {
    return (Nanos)(search->scale * (double)(search->replayed - length));
}

Nanos gain_of(const Search *search, const Change *change) {
    return gain_from(search, replay(&search->replayer, change));
}

// Two trials that make the same cures in an episode give it the same length. So a cure for the warm-up costs no replay
// of the main loop.
static void take_known_lengths(const Search *search, const Trial *trial, Nanos *lengths) {
    for (const Tried *old = search->tried; old < search->tried + search->tried_count; old++) {
        if (old->trial.data != trial->data) continue;
        const Cures differing = old->trial.cures ^ trial->cures;
        for (int episode = 0; episode < search->evidence->model->episode_count; episode++)
            if (!(differing & search->of_episodes[episode])) lengths[episode] = old->lengths[episode];
    }
}

Trial run_trial(Search *search, Trial trial) {
    if (!trial.cures) return (Trial){.data = trial.data};
    const bool is_plain = !trial.spared_count && !trial.pins_single_copies;
    for (const Tried *old = search->tried; is_plain && old < search->tried + search->tried_count; old++)
        if (old->trial.cures == trial.cures && old->trial.data == trial.data) return old->trial;
    const Change change = change_of(search, &trial);
    Nanos *lengths = new_lengths(search->evidence->model);
    if (is_plain) take_known_lengths(search, &trial, lengths);
    trial.gain = min(search->length, gain_from(search, replay_missing(&search->replayer, &change, lengths)));
    if (is_plain)
        *APPEND(search->tried, search->tried_count) = (Tried){trial, lengths};
    else
        free(lengths);
    return trial;
}

Trial with_cures(Search *search, Trial trial, Cures cures) {
    trial.cures = cures;
    return run_trial(search, trial);
}
