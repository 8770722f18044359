// Runs the stages, and collects their results. Nothing is printed here.
#include "report.h"

#include <stdlib.h>

// A report draws the run, and at most this many ranges.
enum { MOST_RANGES_DRAWN = 3 };

typedef struct {
    Evidence evidence;
    Errors errors;
    Extent extent;
} Inputs;

static Scope scope_of(const Inputs *inputs, int section) {
    return (Scope){inputs->extent.covered.first_call, inputs->extent.covered.end_call, section};
}

// ---- Figures

static void measure_sharing(const Model *model, Scope scope, Sharing *sharing) {
    Nanos total = 0;
    for (int gpu = 0; gpu < model->gpu_count; gpu++) {
        Stretch work = work_of(model, scope, gpu);
        sharing->busy[gpu] = time_in_both(&work, &model->busy_gpus[gpu]);
        free_stretch(&work);
        sharing->count += sharing->busy[gpu] > 0;
        total += sharing->busy[gpu];
        if (sharing->busy[gpu] > sharing->busy[sharing->busiest]) sharing->busiest = gpu;
    }
    sharing->excess = sharing->busy[sharing->busiest] - total / max(1, sharing->count);
}

static void measure_activity(const Model *model, Scope scope, Chapter *chapter) {
    Stretch work = work_of(model, scope, NONE);
    chapter->busy = time_in_both(&work, &model->busy);
    chapter->overlapping = time_in_both(&work, &model->overlapping);
    chapter->sharing.side_by_side = time_in_both(&work, &model->side_by_side);
    free_stretch(&work);
    if (model->gpu_count > 1) measure_sharing(model, scope, &chapter->sharing);
}

static Account marked_account(const Evidence *evidence, const Stretch *time, Nanos from) {
    Stretch marked = intersection(time, &evidence->model->marked);
    const Account account = account_within(evidence, &marked, (Span){from, INT64_MAX});
    free_stretch(&marked);
    return account;
}

static void make_account(const Evidence *evidence, Scope scope, Nanos overhead, Chapter *chapter) {
    Stretch time = time_of(evidence->model, scope);
    chapter->account = account_for(evidence->path, &time, overhead);
    chapter->length = chapter->account.length;
    free_stretch(&time);
}

// Repeated set-up and the host's page faults are part of the run, so the drawing must not shorten them as idle time.
static Panel draw(const Model *model, const char *title, Span span) {
    Stretch kept = {0};
    Nanos faults_end = 0;
    for (int i = first_call_from(span.start); i < first_call_from(span.end); i++) {
        const TraceCall *call = &trace.calls[i];
        const Nanos faults = model->calls[i].faults_after.time;
        if (model->calls[i].repeats_setup) add_span(&kept, call->start, call->end);
        add_span(&kept, call->end, call->end + faults);
        if (faults) faults_end = max(faults_end, call->end + faults);
    }
    const Panel panel = shortened_panel_of(title, span, kept.spans, kept.count, faults_end);
    free_stretch(&kept);
    return panel;
}

// ---- Findings

// Atomics never race, but the result of two that do not commute depends on which comes first.
static void note_unordered_atomics(const Inputs *inputs, int section, Chapter *chapter) {
    for (const TraceUse *use = trace.uses; use < trace.uses + trace.use_count; use++) {
        if (!use->is_unordered || use->second == NONE) continue;
        const int call = trace.ops[use->second].call;
        if (call < inputs->extent.earliest_call || inputs->evidence.model->calls[call].section != section) continue;
        Finding note = {.kind = RACE, .subject = party_of(use->second), .other = party_of(use->first)};
        note.subject.access = ATOMIC;
        note.other.access = ATOMIC;
        *APPEND(chapter->notes, chapter->note_count) = note;
        return;
    }
}

static Finding as_told(const Report *report, Finding stall) {
    stall.library = report->library;
    stall.is_of_steps = report->is_split;
    return stall;
}

static void collect_findings(const Inputs *inputs, const Report *report, int section, const Advice *advice,
                             Chapter *chapter) {
    const Model *model = inputs->evidence.model;
    for (int i = 0; i < inputs->errors.count; i++) {
        Finding error = inputs->errors.all[i];
        error.count = repeats_in(model, section, &error);
        if (error.count) *APPEND(chapter->findings, chapter->finding_count) = error;
    }
    chapter->error_count = chapter->finding_count;
    for (int i = 0; i < advice->count; i++)
        *APPEND(chapter->findings, chapter->finding_count) = as_told(report, advice->stalls[i]);
    note_unordered_atomics(inputs, section, chapter);
    if (!chapter->finding_count && advice->needed_wait)
        *APPEND(chapter->notes, chapter->note_count) = *advice->needed_wait;
}

// Steps that the fix leaves as they are would show nothing, and steps of two episodes have no common time in a replay.
static Panel *draw_fixed_steps(const Evidence *evidence, const Report *report, const Change *fix) {
    const Ops steps = report->steady.drawn;
    const int first_call = trace.ops[steps.first].call;
    const int last_call = trace.ops[steps.end].call;
    bool is_changed = false;
    for (int call = first_call; call < last_call; call++) is_changed |= cures_of(fix, call) != 0;
    if (!is_changed || !in_same_episode(evidence->model, first_call, last_call)) return NULL;
    const Panel fixed = picture_of_fixed_steps(evidence, fix, steps, report->some_steps->length);
    return copy_of(&fixed, sizeof fixed);
}

// With ranges, the first chapter's trials cover only what lies outside them, but its figures are the whole run's.
static Chapter make_chapter(const Inputs *inputs, const Report *report, int section, bool may_draw) {
    const Evidence *evidence = &inputs->evidence;
    const Section *ranges = &evidence->model->sections[section];
    // Two contexts' work that is not kept apart would draw false findings.
    Advice advice = {0};
    if (!trace.mixes_contexts) advice = advise(evidence, scope_of(inputs, section));
    const Scope whole = scope_of(inputs, section ? section : NONE);
    Chapter chapter = {.name = ranges->name, .repeats = ranges->repeats, .floor = advice.floor};
    if (section == 0 && evidence->model->section_count > 1)
        chapter.floor = floor_of(evidence->model, &(Change){.scope = whole});
    if (!trace.mixes_contexts) make_account(evidence, whole, advice.overhead, &chapter);
    measure_activity(evidence->model, whole, &chapter);
    collect_findings(inputs, report, section, &advice, &chapter);
    chapter.starved = time_starved(evidence, whole, &chapter);
    if (!advice.count || !may_draw) return chapter;

    if (report->is_split) {
        chapter.with_fix = draw_fixed_steps(evidence, report, &advice.first_fix);
        return chapter;
    }
    if (section) {
        const Panel run = draw(evidence->model, ranges->repeats > 1 ? "its last run" : "its run", ranges->last_run);
        chapter.as_it_ran = copy_of(&run, sizeof run);
    }
    const Panel fixed = picture_of_fix(evidence, &advice.first_fix, advice.first_call);
    chapter.with_fix = copy_of(&fixed, sizeof fixed);
    return chapter;
}

// ---- Verdicts

static bool is_near(const Chapter *chapter, Nanos least) { return !is_much_of(chapter, chapter->length - least); }

// The largest part that has a wait before it, or else the largest.
static Part largest_waiting_part(const Account *account) {
    for (const Part *part = account->parts; part < account->parts + account->count; part++)
        if (part->wait.cause != NO_CAUSE) return *part;
    return account->parts[0];
}

static Nanos time_off_gpu(const Account *account) {
    Nanos time = 0;
    for (const Part *part = account->parts; part < account->parts + account->count; part++)
        if (!is_on_gpu(part->spending) && !is_the_rest(part)) time += part->time;
    return time;
}

// The floor is made of measured times, so a run of slow copies can be at its floor. And what the host does before it
// fetches the results cannot need them, so it could have been done while the kernels ran. Neither gets an all-clear,
// nor does a run that is at the floor of one GPU while the others stand idle.
static void judge_chapter(const Inputs *inputs, int section, const Account *before_results, Chapter *chapter) {
    const Account *account = &chapter->account;
    const Scope whole = scope_of(inputs, section ? section : NONE);
    const bool is_at_limit =
        is_near(chapter, chapter->floor.time) || is_near(chapter, best_of(&inputs->evidence, whole));
    chapter->verdict = WAITS;
    if (is_much_of(chapter, account->slow_copy_time)) {
        chapter->waits_for = account->largest_slow_copy;
    } else if (!is_at_limit && is_much_of(chapter, time_off_gpu(account))) {
        chapter->waits_for = account->largest_off_gpu;
    } else if (!is_at_limit) {
        chapter->waits_for = largest_waiting_part(account);
        const Wait wait = chapter->waits_for.wait;
        if (trace.source.sees_data && wait.cause != NO_CAUSE && wait.cause != FULL_RESOURCE)
            chapter->wait_cost = gain_without(&inputs->evidence, whole, wait);
    } else if (!section && before_results->largest_off_gpu.spending == HOST_CODE &&
               is_much_of(chapter, before_results->largest_off_gpu.time)) {
        chapter->waits_for = before_results->largest_off_gpu;
    } else if (is_much_of(chapter, chapter->sharing.excess)) {
        chapter->verdict = UNEQUAL;
    } else {
        chapter->verdict = is_near(chapter, chapter->floor.time) ? NEAR_FLOOR : NEAR_BEST;
    }
}

static bool has_race_note(const Chapter *chapter) { return chapter->note_count && chapter->notes[0].kind == RACE; }

// The whole run gets no verdict of its own if any part of it has a finding.
static void give_verdicts(const Inputs *inputs, Report *report) {
    const Evidence *evidence = &inputs->evidence;
    Account before_results = {0};
    if (!report->is_split) before_results = marked_account(evidence, &evidence->model->before_results, 0);
    bool any_has_findings = false;
    for (int section = report->chapter_count - 1; section >= 0; section--) {
        Chapter *chapter = &report->chapters[section];
        const bool has_findings = chapter->finding_count || has_race_note(chapter);
        any_has_findings |= has_findings;
        if (section ? has_findings : any_has_findings)
            chapter->verdict = HAS_FINDINGS;
        else if (lacks_part_of_run(&report->gaps))
            chapter->verdict = INCOMPLETE;
        else if (!chapter->busy || !chapter->length)
            chapter->verdict = NO_WORK;
        else
            judge_chapter(inputs, section, &before_results, chapter);
        const bool is_all_clear = chapter->verdict == NEAR_FLOOR || chapter->verdict == NEAR_BEST;
        if (is_all_clear && is_incomplete(&report->gaps)) chapter->verdict = INCOMPLETE;
        if (is_all_clear && (report->start_up.stall || report->teardown.stall)) chapter->verdict = BESIDE_STEPS;
    }
}

// ---- The whole

static bool has_managed_memory(void) {
    for (const TraceCall *call = trace.calls; call < trace.calls + trace.call_count; call++)
        if (call->role == CALL_ALLOCATE && has_trait(call->name, ALLOCATES_MANAGED)) return true;
    return trace.has_managed_variables;
}

static Gaps find_gaps(const Model *model, bool was_interrupted) {
    Gaps gaps = {.ranges = model->ranges_left_out,
                 .lost_records = trace.dropped_records,
                 .is_truncated = trace.truncated,
                 .was_interrupted = was_interrupted,
                 .mixes_contexts = trace.mixes_contexts,
                 .hides_peer_order = trace.hides_peer_order,
                 .hides_paging = !trace.source.sees_data && has_managed_memory()};
    for (const TraceOp *op = trace.ops; op < trace.ops + trace.op_count; op++) {
        gaps.untimed_ops += is_work(op->kind) && !op->end;
        gaps.unmarked_ops += is_work(op->kind) && model->calls[op->call].is_unmarked;
    }
    gaps.dropped_calls = trace.sample.calls_left_out + (gaps.unmarked_ops ? 0 : trace.sample.unmarked_left_out);
    return gaps;
}

// The order within a stream needs no arrow.
static void list_arrows(const CriticalPath *path, Report *report) {
    for (const Segment *segment = path->segments; segment < path->segments + path->count; segment++)
        if (segment->wait.op != NONE && segment->wait.cause > IN_STREAM)
            *APPEND(report->arrows, report->arrow_count) =
                (Arrow){segment->wait.op, segment->op, cause_name(segment->wait.cause)};
}

Report make_report(Nanos from, bool was_interrupted) {
    Inputs inputs = {.evidence = gather_evidence()};
    const Model *model = inputs.evidence.model;
    Report report = {
        .chapter_count = model->section_count, .gaps = find_gaps(model, was_interrupted), .library = find_library()};
    inputs.extent = choose_extent(&inputs.evidence, from, &report);
    const Span span = inputs.extent.time;
    inputs.errors = find_errors(model);
    shorten_kernel_names();

    const char *title = report.gaps.unmarked_ops ? "the marked part" : "the whole run";
    report.drawing = draw(model, report.gaps.dropped_calls ? "the parts that were kept" : title, span);
    if (report.steady.count) report.some_steps = draw_steps(&report);
    int drawn = 0;
    for (int section = 0; section < model->section_count; section++) {
        report.chapters[section] = make_chapter(&inputs, &report, section, drawn < MOST_RANGES_DRAWN);
        drawn += report.chapters[section].as_it_ran != NULL;
    }
    give_verdicts(&inputs, &report);
    if (report.is_split)
        measure_activity(model, inputs.extent.whole, &report.whole);
    else
        report.whole = report.chapters[0];
    report.whole.length = report.start_up.account.length + report.chapters[0].length + report.teardown.account.length;
    if (report.steady.count)
        report.early_pinning = find_early_pinning(model, inputs.extent.whole.first_call, report.whole.length);
    report.left_out = marked_account(&inputs.evidence, &model->left_out, span.start);
    list_arrows(inputs.evidence.path, &report);
    return report;
}
