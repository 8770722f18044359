// The last stage: everything that explain has to say, as data. It becomes words, a picture and JSON.
#pragma once

#include "../../trace/json.h"
#include "../../trace/panel.h"
#include "../trials/trials.h"
#include "libraries.h"

// What a chapter concludes when it has no finding.
typedef enum {
    HAS_FINDINGS,
    INCOMPLETE,  // part of the run is missing, so nothing can be concluded
    NO_WORK,
    NEAR_FLOOR,    // nothing is wrong
    NEAR_BEST,     // nothing is wrong: the data allows little better
    BESIDE_STEPS,  // the steps have no finding, but most of the run is lost before or after them
    UNEQUAL,       // no cure is known, but one GPU has much more work than the others
    WAITS          // no cure is known, but the time is far above both
} Verdict;

// How the GPUs shared a chapter's work.
typedef struct {
    Nanos busy[TRACE_GPU_LIMIT];  // 0 for one that had none
    Nanos side_by_side;           // with at least two busy
    int count;                    // of those that had some
    int busiest;
    Nanos excess;  // of the busiest over the mean
} Sharing;

typedef struct {
    int first, end;
} Ops;

enum { STEPS_DRAWN = 3 };

// The loop of a run that repeats.
typedef struct {
    int count;  // of its steps; 0 if there is no such loop
    int first_call, end_call;
    Ops drawn;  // STEPS_DRAWN usual steps
} Steady;

// What comes before the steady steps, or after them.
typedef struct {
    Account account;
    Finding *stall;  // one that costs most of the whole run, or NULL
} Margin;

// The whole run, its steady steps, or the NVTX ranges of one name.
typedef struct {
    const char *name;  // NULL for the whole run
    int repeats;
    Nanos length;
    Account account;
    Nanos busy, overlapping;  // how long its work kept any GPU busy, and how much of that beside other work
    Sharing sharing;
    Floor floor;

    Finding *findings;  // errors first, and then stalls by their saving
    int finding_count, error_count;
    Finding *notes;
    int note_count;
    Panel *as_it_ran;  // the last of its ranges, or NULL
    Panel *with_fix;   // the first stall's, or NULL

    Verdict verdict;
    Part waits_for;   // with WAITS: the part of the account that says most about why
    Nanos wait_cost;  // what that part's wait costs although the data does not need it, or 0
    Nanos starved;    // how long the GPU stood idle behind a slow loader, or 0
} Chapter;

// A run is as good as it can be made when its floor is this share of it. Filling and draining a pipeline of eight
// chunks alone costs more than a tenth.
#define NEAR_SHARE 0.85

static inline bool is_much_of(const Chapter *chapter, Nanos time) {
    return (double)time > (1 - NEAR_SHARE) * (double)chapter->length;
}

// What the report cannot speak for.
typedef struct {
    int start_up_ops;  // left out on purpose, so they spoil no all-clear
    int unmarked_ops;  // outside cudaProfilerStart and cudaProfilerStop; likewise
    int ranges;        // whose names found no room; likewise
    int untimed_ops;
    long lost_records;
    bool is_truncated, was_interrupted, mixes_contexts;
    // These three spoil an all-clear, but leave the rest of the verdict worth telling
    long dropped_calls;  // of a long run, of which only parts were kept
    bool hides_peer_order;
    bool hides_paging;  // the program has managed memory, and the source does not see its pages move
} Gaps;

static inline bool lacks_part_of_run(const Gaps *gaps) {
    return gaps->untimed_ops || gaps->lost_records || gaps->is_truncated || gaps->was_interrupted ||
           gaps->mixes_contexts;
}

static inline bool is_incomplete(const Gaps *gaps) {
    return lacks_part_of_run(gaps) || gaps->dropped_calls || gaps->hides_peer_order || gaps->hides_paging;
}

typedef struct {
    Panel drawing;
    Chapter chapters[MAX_SECTIONS];  // the first has the whole run's account, and the findings outside the ranges
    int chapter_count;

    Steady steady;
    Panel *some_steps;  // or NULL
    bool is_split;      // start-up and teardown are much of the run, so the first chapter covers only the steady steps
    Margin start_up, teardown;  // if it is split
    Chapter whole;              // the figures of the whole run, split or not
    Part early_pinning;         // before the first work, if that took long beside the run

    const Library *library;  // that the program is written with, or NULL
    Account left_out;        // the pauses before and after the program's main work
    Gaps gaps;
    Arrow *arrows;  // the waits on the critical path
    int arrow_count;
    bool (*is_hidden)(Site site);  // lines that must not be named, or NULL
} Report;

// ---- report.c

// Of the calls from the time `from` on. `was_interrupted` says that a signal ended the program.
Report make_report(Nanos from, bool was_interrupted);

// ---- extent.c

typedef struct {
    int earliest_call;  // that the caller asks about
    Span time;          // that is drawn
    Scope whole;        // the calls of that time
    Scope covered;      // by the chapters: the same, or only the steady steps
} Extent;

// Also fills in the report's steady steps, and its start-up and teardown.
Extent choose_extent(const Evidence *evidence, Nanos from, Report *report);
Account account_within(const Evidence *evidence, const Stretch *time, Span span);
Panel *draw_steps(const Report *report);  // or NULL
Part find_early_pinning(const Model *model, int first_call, Nanos length);

// ---- loader.c

Nanos time_starved(const Evidence *evidence, Scope scope, const Chapter *chapter);

// ---- errors.c and misuse.c

typedef struct {
    Finding *all;
    int count;
} Errors;

Errors find_errors(const Model *model);                // the source's and explain's own, with one for each mistake
void find_misuse(const Model *model, Errors *errors);  // adds wrong timers, and work that escapes a capture
int repeats_in(const Model *model, int section, const Finding *error);

// ---- fix_picture.c

// The episode of `call`, as it would run with the change, on the scale of that episode as it is.
Panel picture_of_fix(const Evidence *evidence, const Change *change, int call);

// Likewise for some steps, which now take `length`.
Panel picture_of_fixed_steps(const Evidence *evidence, const Change *change, Ops steps, Nanos length);

// ---- steady.c and step_picture.c

Steady find_steady(const Model *model, Scope scope);
Panel picture_of_steps(const Steady *steady);

// From their first work to the start of the next step, or to the end of their own work if that is later.
Span span_of_steps(Ops steps, Span (*span_of)(const void *context, int op), const void *context);
void crop_bars(Panel *panel, Span span);

// ---- words.c and json.c

void print_report_of_run(FILE *out, const Report *report);
const char *part_in_words(const Report *report, const Part *part);
const char *wait_in_words(const Report *report, const Part *part);  // NULL if the part waited for nothing
void write_report_json(FILE *out, const void *report);
