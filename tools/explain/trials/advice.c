// Everything that trials can say about one scope.
#include <stdlib.h>

#include "search.h"

static Change copy_of_change(Change change) {
    change.cures = copy_of(change.cures, trace.call_count * sizeof *change.cures);
    return change;
}

// The findings stay in the order of their savings.
static void add_finding(Advice *advice, const Finding *finding, Change change, int call) {
    int place = advice->count++;
    for (; place > 0 && advice->stalls[place - 1].cost < finding->cost; place--)
        advice->stalls[place] = advice->stalls[place - 1];
    advice->stalls[place] = *finding;
    if (place > 0) return;
    free((void *)advice->first_fix.cures);
    advice->first_fix = copy_of_change(change);
    advice->first_call = call;
}

static void find_stalls(Search *search, Advice *advice) {
    Trial chosen[CURES];
    Cures *all_cures = allocate(trace.call_count, sizeof *all_cures);
    Change all_fixes = {.scope = search->scope, .cures = all_cures};
    const int count = choose_trials(search, chosen);
    for (int i = 0; i < count; i++) {
        Finding finding;
        const int call = make_finding(search, &chosen[i], &finding);
        if (call == NONE || finding.cost < search->least) continue;
        const Change change = change_of(search, &chosen[i]);
        add_finding(advice, &finding, change, call);
        for (int each = 0; each < trace.call_count; each++) all_cures[each] |= change.cures[each];
        if (change.data == MORE_BUFFERS) all_fixes.data = MORE_BUFFERS;
        all_fixes.pins_single_copies |= change.pins_single_copies;
    }
    advice->floor = floor_of(search->evidence->model, &all_fixes);
    free(all_cures);
}

// A wait between two operations that would be worth removing, if the second did not need the first.
static Finding *find_needed_wait(Search *search) {
    if (!(search->critical & only(WAIT_LATER))) return NULL;
    Trial careless = run_trial(search, (Trial){.cures = only(WAIT_LATER), .data = IGNORE_DATA});
    Finding wait;
    if (careless.gain < search->least || make_finding(search, &careless, &wait) == NONE) return NULL;
    if (!wait.order_count || !wait.orders[0].second.name) return NULL;
    wait.data = WAIT_NEEDED;
    return copy_of(&wait, sizeof wait);
}

Advice advise(const Evidence *evidence, Scope scope) {
    Search search = begin_search(evidence, scope);
    Advice advice = {.length = search.length, .overhead = search.overhead};
    find_stalls(&search, &advice);
    if (!advice.count && trace.source.sees_data) advice.needed_wait = find_needed_wait(&search);
    end_search(&search);
    return advice;
}

Nanos best_of(const Evidence *evidence, Scope scope) {
    if (!trace.source.sees_data) return 0;
    Replayer replayer = new_replayer(evidence->model, evidence->baseline);
    const Nanos best = replay(&replayer, &(Change){.scope = scope, .data = ONLY_DATA});
    free_replayer(&replayer);
    return best;
}

Nanos gain_without(const Evidence *evidence, Scope scope, Wait wait) {
    Search search = begin_search(evidence, scope);
    for (int call = scope.first_call; call < scope.end_call; call++)
        if (trace.calls[call].site == trace.calls[wait.call].site) search.cures[call] = only(DROP_EDGES);
    const Change change = {.scope = scope, .cures = search.cures, .dropped = wait.cause};
    const Nanos gain = min(gain_of(&search, &change), search.length - floor_of(evidence->model, &change).time);
    const bool is_worth_telling = gain >= search.least;
    end_search(&search);
    return is_worth_telling ? gain : 0;
}
