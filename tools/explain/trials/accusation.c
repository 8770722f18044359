// From a trial to a finding: which lines must change, what that saves, and what today's order protects.
#include <stdlib.h>

#include "search.h"

// Each line of these is a mistake of its own, so each can be tested, and left as it is if changing it gains nothing.
#define TESTED_BY_LINE (only(PIN_MEMORY) | only(PASS_STREAM) | only(WAIT_LATER) | only(NARROW_WAIT))

// These cures change how long things take, and take no order away.
#define KEEP_ALL_ORDER                                                                                              \
    (only(LOAD_EARLY) | only(WAKE_AT_ONCE) | only(RAISE_PRIORITY) | only(SMALL_COPY_FIRST) | only(COPY_TO_DEVICE) | \
     only(ISSUE_ROUND_ROBIN) | only(SHORTEN_HOST_FUNCTION) | only(CUT_INTO_CHUNKS) | only(MORE_SLOTS) |             \
     only(WIDER_LINK) | only(PREFETCH))

// Of other cures, a line is named if it weighs a tenth as much as the heaviest.
enum { LEAST_WEIGHT_PART = 10 };

// A suspect on the critical path weighs this much more than one beside it.
enum { CRITICAL_WEIGHT = 4 };

// Leaving lines alone may lose this part of the least gain in all: 2% of the time.
enum { ALLOWED_LOSS_PART = 5 };

// The suspects of one cure at one line.
typedef struct {
    const Suspect *witness;  // the earliest stands for them all, unless a later one is twice as heavy
    Nanos weight;
    int count;  // of calls
    bool is_spared;
} Line;

typedef struct {
    Line *all;
    int count;
} Lines;

static Site site_of_line(const Line *line) { return trace.calls[line->witness->call].site; }
static int heaviest_first(const void *a, const void *b) {
    return COMPARE(((const Line *)b)->weight, ((const Line *)a)->weight);
}

// A library reads a value with a copy and then a sync. For the user that is one wait.
static bool ends_reading(const Model *model, int call) {
    const int previous = model->calls[call].previous;
    const int copy = previous == NONE ? NONE : last_op_of(model, previous);
    return trace.calls[call].role == CALL_SYNC && copy != NONE && reads_value(&trace.ops[copy]) &&
           site_of(copy) == trace.calls[call].site;
}

static Lines lines_of(const Search *search, const Trial *trial, Cure cure) {
    const Suspects *suspects = search->evidence->suspects;
    const Change change = change_of(search, trial);
    Lines lines = {0};
    void *numbers = NULL;
    bool *is_counted =
        allocate(trace.call_count, sizeof *is_counted);  // a first launch is suspect as a call and as work
    for (const Suspect *suspect = suspects->all; suspect < suspects->all + suspects->count; suspect++) {
        if (suspect->cure != cure || !(cures_of(&change, suspect->call) & only(cure))) continue;
        intptr_t *number = (intptr_t *)slot_in(&numbers, trace.calls[suspect->call].site);
        if (!*number) {
            APPEND(lines.all, lines.count)->witness = suspect;
            *number = lines.count;
        }
        Line *line = &lines.all[*number - 1];
        if (suspect->weight > 2 * line->witness->weight) line->witness = suspect;
        line->weight += suspect->weight * (search->evidence->path->is_critical[suspect->call] ? CRITICAL_WEIGHT : 1);
        line->count += !is_counted[suspect->call] && !ends_reading(search->evidence->model, suspect->call);
        is_counted[suspect->call] = true;
    }
    free(is_counted);
    if (lines.count) qsort(lines.all, lines.count, sizeof *lines.all, heaviest_first);
    return lines;
}

// Tests the lightest line first.
static void spare_lines(Search *search, Trial *trial, Cure cure, Lines *lines) {
    const Nanos enough = max(search->least, trial->gain - search->least / ALLOWED_LOSS_PART);
    for (int i = (int)min(lines->count, MOST_LINES_TESTED) - 1; i >= 0 && lines->count > 1; i--) {
        Trial fewer = *trial;
        fewer.spared[fewer.spared_count].cure = cure;
        fewer.spared[fewer.spared_count].site = site_of_line(&lines->all[i]);
        fewer.spared_count++;
        fewer = run_trial(search, fewer);
        if (fewer.gain < enough) continue;
        *trial = fewer;
        lines->all[i].is_spared = true;
    }
}

// Work that the host could not issue while it waited for the culprit, although that work's GPU was idle; or NONE.
static int work_for_idle_gpu(const Model *model, const Suspect *witness) {
    enum { OPS_OF_A_TASK = 4 };
    if (witness->cure == WAIT_LATER || witness->cure == PIN_MEMORY)
        return witness->late != NONE && stood_idle_for(model, witness->late, witness->culprit) ? witness->late : NONE;
    if (witness->cure != LOAD_EARLY || model->calls[witness->call].block != FOR_LOADING) return NONE;
    for (int i = 0, op = next_work(model, witness->call); i < OPS_OF_A_TASK && op != NONE; i++) {
        if (stood_idle_for(model, op, witness->culprit)) return op;
        op = next_work(model, trace.ops[op].call);
    }
    return NONE;
}

static void describe_witness(const Model *model, const Suspect *witness, Finding *finding) {
    finding->call = trace.calls[witness->call];
    finding->subject = party_of(witness->late);
    finding->other = party_of(witness->culprit);
    if (witness->culprit == NONE) return;
    const TraceOp *culprit = &trace.ops[witness->culprit];
    finding->across_threads = witness->late != NONE && thread_of(witness->late) != thread_of(witness->culprit);
    finding->is_between_gpus = culprit->between_gpus;
    const int idle = work_for_idle_gpu(model, witness);
    finding->takes_turns = idle != NONE;
    finding->idle_gpu = idle == NONE ? NONE : gpu_of(idle);
    finding->pageable = culprit->pageable || (witness->late != NONE && trace.ops[witness->late].pageable);
    switch (witness->cure) {
        case MORE_SLOTS: finding->figure = (long)(100 * culprit->fill + 0.5); break;
        case COPY_TO_DEVICE: finding->figure = (long)culprit->refetched_bytes; break;
        case CUT_INTO_CHUNKS: finding->figure = model->pieces[model->ops[witness->culprit].piece].chunks; break;
        default: finding->figure = (long)culprit->bytes;
    }
}

// The call before the host's page faults is not to blame for them.
static bool is_hosts_fault(const Suspect *suspect) { return suspect->cure == PREFETCH && suspect->late == NONE; }

// Returns the call of the first line that is named, or NONE.
static int accuse_lines(Search *search, Trial *trial, Finding *finding) {
    Lines lines = lines_of(search, trial, finding->cure);
    const bool is_tested = only(finding->cure) & TESTED_BY_LINE;
    if (is_tested) spare_lines(search, trial, finding->cure, &lines);
    int first_call = NONE;
    int others = 0;
    for (const Line *line = lines.all; line < lines.all + lines.count; line++) {
        if (line->is_spared || (!is_tested && line->weight < lines.all->weight / LEAST_WEIGHT_PART)) continue;
        finding->count += line->count;
        if (first_call == NONE) {
            first_call = line->witness->call;
            describe_witness(search->evidence->model, line->witness, finding);
        } else if (others < COUNT_OF(finding->more_sites) && !is_hosts_fault(line->witness)) {
            finding->more_sites[others++] = site_of_line(line);
        }
    }
    free(lines.all);
    return first_call;
}

static void list_changed_sites(const Search *search, const Change *change, Finding *finding) {
    void *listed = NULL;
    for (int call = search->scope.first_call; call < search->scope.end_call; call++) {
        if (!(cures_of(change, call) & only(finding->cure))) continue;
        void **is_listed = slot_in(&listed, trace.calls[call].site);
        if (!*is_listed) *APPEND(finding->changed_sites, finding->changed_count) = trace.calls[call].site;
        *is_listed = finding;
    }
}

// ---- The data

// With more buffers the user either has to stop reusing one, or only to use the results later.
static DataAdvice advice_on_buffers(const Search *search, Change change) {
    change.data = KEEP_DATA;
    int count;
    LostOrder *lost = find_lost_orders(&search->replayer, &change, &count);
    bool reuses = false;
    for (int i = 0; i < count; i++) reuses |= lost[i].link->kind == NEEDS_BUFFER && !lost[i].link->carries;
    free(lost);
    return reuses ? BUFFERS_REUSED : RESULTS_USED_AT_ONCE;
}

// The orders that are easiest to overlook are told first.
typedef enum { BETWEEN_STREAMS, WITH_HOST, IN_ONE_STREAM } Obviousness;

static Obviousness obviousness_of(const LostOrder *order) {
    if (order->second == NONE) return WITH_HOST;
    return trace.ops[op_at(order->link->from)].stream == trace.ops[order->second].stream ? IN_ONE_STREAM
                                                                                         : BETWEEN_STREAMS;
}

// The user chooses the stream for work that leaves the default one, so no order may rest on explain's guess at it.
static void find_what_order_protects(const Search *search, Change change, Finding *finding) {
    if (!trace.source.sees_data) return;
    if (change.data == IGNORE_DATA) change.data = KEEP_DATA;
    change.doubts_homes = true;
    int count;
    LostOrder *lost = find_lost_orders(&search->replayer, &change, &count);
    for (Obviousness rank = BETWEEN_STREAMS; rank <= IN_ONE_STREAM; rank++) {
        for (const LostOrder *order = lost; order < lost + count; order++) {
            if (obviousness_of(order) != rank) continue;
            const Party host = {.site = trace.calls[users_call(order->host_call)].site};
            *APPEND(finding->orders, finding->order_count) = (NeededOrder){
                party_of(op_at(order->link->from)), order->second == NONE ? host : party_of(order->second)};
        }
    }
    free(lost);
    const DataAdvice data = change.data == MORE_BUFFERS ? advice_on_buffers(search, change) : DATA_KNOWN;
    for (Finding *part = finding; part; part = part->together) part->data = data;
}

// ---- The finding

static bool changes_single_pageable_copy(const Search *search, const Trial *trial) {
    const Model *model = search->evidence->model;
    const Change change = change_of(search, trial);
    for (int op = 0; op < trace.op_count; op++)
        if (trace.ops[op].pageable && cures_of(&change, trace.ops[op].call) & only(WAIT_LATER) &&
            !is_worth_pinning(model, trace.ops[op].call))
            return true;
    return false;
}

// Of cures that go together, the first to name is the smallest change that is worth a finding by itself. If none is, it
// is the host's wait, which hides whatever else is wrong. In Python the waits must also go before a graph can be made.
static Cure leading_cure(const Search *search, Cures cures) {
    if (trace.is_python && cures & only(WAIT_LATER)) cures &= ~only(MERGE_OPERATIONS);
    Cures worth_it = 0;
    for (int i = 0; i < search->tried_count; i++) {
        const Trial *tried = &search->tried[i].trial;
        if (!is_joint(tried) && tried->data == KEEP_DATA && tried->gain >= search->least)
            worth_it |= tried->cures & cures;
    }
    return worth_it ? (Cure)__builtin_ctz(worth_it) : WAIT_LATER;
}

static Cure cure_in_turn(int turn, Cure leader) {
    if (turn == 0) return leader;
    return turn <= (int)leader ? turn - 1 : turn;
}

int make_finding(Search *search, Trial *trial, Finding *finding) {
    int first_call = NONE;
    Finding *last = NULL;
    const Cure leader = leading_cure(search, trial->cures);
    for (int turn = 0; turn < CURES; turn++) {
        const Cure cure = cure_in_turn(turn, leader);
        Finding part = {.cure = cure, .kind = finding_for(cure)};
        const int call = trial->cures & only(part.cure) ? accuse_lines(search, trial, &part) : NONE;
        if (call == NONE) continue;
        if (last) {
            last->together = copy_of(&part, sizeof part);
            last = last->together;
        } else {
            first_call = call;
            *finding = part;
            last = finding;
        }
    }
    if (first_call == NONE) return NONE;

    // The user who follows the advice pins every copy that becomes asynchronous.
    if (changes_single_pageable_copy(search, trial)) {
        trial->pins_single_copies = true;
        *trial = run_trial(search, *trial);
    }
    if (finding->cure == MERGE_OPERATIONS) finding->streams_cannot_help = !streams_would_help(search);

    const Change change = change_of(search, trial);
    for (Finding *part = finding; part; part = part->together) {
        list_changed_sites(search, &change, part);
        if (part->cure == PREFETCH) describe_paging(&change, part);
    }
    if (trial->cures & ~KEEP_ALL_ORDER) find_what_order_protects(search, change, finding);
    // The replay is a model, and may be a little off. The floor is not, so it has the last word.
    finding->cost = min(trial->gain, search->length - floor_of(search->evidence->model, &change).time);
    finding->share = (double)finding->cost / (double)search->length;
    return first_call;
}
