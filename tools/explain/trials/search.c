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
    for (int call = search->scope.first_call; call < search->scope.end_call; call++)
        if (evidence->path->is_critical[call] && covers(evidence->model, search->scope, call))
            search->critical |= suspects->of_call[call] & search->present;
}

Search begin_search(const Evidence *evidence, Scope scope) {
    Search search = {.evidence = evidence,
                     .scope = scope,
                     .replayer = new_replayer(evidence->model, evidence->baseline),
                     .cures = allocate(trace.call_count, sizeof(Cures))};
    find_cures(&search);
    search.replayed = replay(&search.replayer, &(Change){.scope = scope});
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
    free(search->tried);
}

// Only a pass that is repeated can be given buffers of its own, and a cudaMemcpy takes no stream.
Change change_of(const Search *search, const Trial *trial) {
    const Model *model = search->evidence->model;
    for (int call = search->scope.first_call; call < search->scope.end_call; call++) {
        Cures cures = trial->cures & search->evidence->suspects->of_call[call];
        if (!covers(model, search->scope, call) || (trial->data == MORE_BUFFERS && !is_in_loop(model, call))) cures = 0;
        for (int i = 0; cures && i < trial->spared_count; i++)
            if (trial->spared[i].site == trace.calls[call].site) cures &= ~only(trial->spared[i].cure);
        const bool stays_blocking_copy = trace.calls[call].role == CALL_COPY &&
                                         model->calls[call].block != NOT_BLOCKED && !(cures & only(WAIT_LATER));
        search->cures[call] = stays_blocking_copy ? cures & ~(only(PASS_STREAM) | only(SPLIT_STREAM)) : cures;
    }
    return (Change){.scope = search->scope,
                    .cures = search->cures,
                    .data = trial->data,
                    .pins_single_copies = trial->pins_single_copies};
}

Nanos gain_of(const Search *search, const Change *change) {
    return (Nanos)(search->scale * (double)(search->replayed - replay(&search->replayer, change)));
}

Trial run_trial(Search *search, Trial trial) {
    const bool is_plain = !trial.spared_count && !trial.pins_single_copies;
    for (const Trial *old = search->tried; is_plain && old < search->tried + search->tried_count; old++)
        if (old->cures == trial.cures && old->data == trial.data) return *old;
    const Change change = change_of(search, &trial);
    trial.gain = trial.cures ? min(search->length, gain_of(search, &change)) : 0;
    if (is_plain) *APPEND(search->tried, search->tried_count) = trial;
    return trial;
}

Trial with_cures(Search *search, Trial trial, Cures cures) {
    trial.cures = cures;
    return run_trial(search, trial);
}
