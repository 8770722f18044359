// What the files that search one scope for findings share.
#pragma once

#include "trials.h"

// Only this many lines of a finding are tested one by one, since each test is a replay.
enum { MOST_LINES_TESTED = 6 };

// A set of cures, each made at all the calls that are suspect of it.
typedef struct {
    Cures cures;
    DataRule data;
    bool pins_single_copies;
    struct {
        Cure cure;
        Site site;
    } spared[MOST_LINES_TESTED * CURES];  // lines that keep their calls as they are
    int spared_count;
    Nanos gain;  // once it has been tried
} Trial;

static inline bool is_joint(const Trial *trial) { return __builtin_popcount(trial->cures) > 1; }

typedef struct {
    Trial trial;
    Nanos *lengths;  // of the episodes
} Tried;

typedef struct {
    const Evidence *evidence;
    Scope scope;
    Replayer replayer;
    Nanos replayed;      // the length of the scope's episodes, unchanged
    double scale;        // from a replay's times to the report's, which leave out less of the tracing
    Nanos overhead;      // of tracing
    Nanos length;        // of the scope, without that
    Nanos least;         // the gain that is worth a finding
    Cures present;       // those that have suspects in the scope
    Cures critical;      // and on the critical path
    Cures *cures;        // room for one change
    Cures *of_episodes;  // the cures that would change each
    Tried *tried;        // those with no line spared. The first has no cure
    int tried_count;
} Search;

// ---- search.c

Search begin_search(const Evidence *evidence, Scope scope);
void end_search(Search *search);
Change change_of(const Search *search, const Trial *trial);  // valid until the next one is made
Nanos gain_of(const Search *search, const Change *change);
Trial run_trial(Search *search, Trial trial);
Trial with_cures(Search *search, Trial trial, Cures cures);

// ---- ranking.c

int choose_trials(Search *search, Trial chosen[CURES]);  // those that are worth telling; returns how many
bool streams_would_help(Search *search);

// ---- accusation.c

// Narrows the trial to the lines that matter, and describes it. Returns a call that the finding names, or NONE if the
// trial accuses none.
int make_finding(Search *search, Trial *trial, Finding *finding);
