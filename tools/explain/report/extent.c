// Chooses the part of the run that the report is about, and accounts for the start-up and teardown beside it.
#include "report.h"

// A drawing of a few steps shows more than that of the whole run if it is on this many times the scale.
enum { LEAST_ZOOM = 10 };

// A first step also loads kernels and fills pools, which a C program can do earlier. So its start-up and teardown are
// told apart only if they take longer than that explains: longer than this many steps, and than this time.
enum { LEAST_MARGIN_STEPS = 4 };
#define LEAST_MARGIN MILLISECOND

// A program's first call also starts CUDA, which took 0.11 s on an H100. Pinning must take longer to be told.
#define LEAST_EARLY_PINNING (200 * MILLISECOND)

Account account_within(const Evidence *evidence, const Stretch *time, Span span) {
    Stretch part = part_within(time, span);
    const Account account = account_for(evidence->path, &part, overhead_on_path(evidence->path, &part));
    free_stretch(&part);
    return account;
}

// A Python program's first pass loads its libraries' kernels and fills their caches, and the user cannot change that.
// A kernel that is first launched in the second half of the run is no part of it. This serves for a run that is too
// short, or too uneven, to have steady steps.
static int count_start_up_ops(const Report *report) {
    if (!trace.is_python || report->gaps.unmarked_ops) return 0;
    int count = 0;
    for (int op = 0; op < trace.op_count / 2; op++)
        if (trace.ops[op].first_launch) count = op + 1;
    return count;
}

static int call_after_ops(int count) { return first_call_from(trace.calls[trace.ops[count - 1].call].end); }

// A program with ranges, or an exercise's harness, has said itself which parts matter. A library's start-up may try out
// so many kernels that it hides the loop.
static Steady look_for_steps(const Model *model, const Extent *extent, int start_up_ops) {
    if (model->section_count > 1 || extent->earliest_call > 0 || trace.mixes_contexts) return (Steady){0};
    const Steady steady = find_steady(model, extent->whole);
    if (steady.count || !start_up_ops) return steady;
    return find_steady(model, (Scope){call_after_ops(start_up_ops), extent->whole.end_call, NONE});
}

// What happens once is no finding in a run that repeats. But it gets a note if its fix would halve the whole run.
static void find_margin_stall(const Evidence *evidence, const Report *report, Scope scope, Margin *margin) {
    const Nanos whole = report->whole.length + (report->gaps.dropped_calls ? trace.sample.time_left_out : 0);
    if (2 * margin->account.length < whole) return;
    const Advice advice = advise(evidence, scope);
    if (!advice.count || 2 * advice.stalls[0].cost < whole) return;
    // A Python program's libraries load their kernels, and grow their pools, when they choose.
    if (trace.is_python && only(advice.stalls[0].cure) & (only(SET_UP_ONCE) | only(LOAD_EARLY))) return;
    margin->stall = copy_of(&advice.stalls[0], sizeof *margin->stall);
    margin->stall->library = report->library;
    margin->stall->share = (double)margin->stall->cost / (double)whole;
}

// Narrows the chapters to the steady steps, unless the rest of the run is too short to hold a finding.
static void split_run(const Evidence *evidence, Extent *extent, Report *report) {
    const Scope all = extent->whole;
    const Scope steps = {report->steady.first_call, report->steady.end_call, NONE};
    Stretch whole = time_of(evidence->model, all);
    Stretch steady = time_of(evidence->model, steps);
    const Nanos margins = whole.length - steady.length;
    const Nanos first_step = max(LEAST_MARGIN, LEAST_MARGIN_STEPS * steady.length / report->steady.count);
    report->is_split = steady.count && (double)margins >= LEAST_SHARE * (double)whole.length &&
                       (trace.is_python || margins >= first_step);
    if (report->is_split) {
        report->whole.length = whole.length;
        report->start_up.account = account_within(evidence, &whole, (Span){0, steady.spans[0].start});
        report->teardown.account =
            account_within(evidence, &whole, (Span){steady.spans[steady.count - 1].end, INT64_MAX});
        find_margin_stall(evidence, report, (Scope){all.first_call, steps.first_call, NONE}, &report->start_up);
        find_margin_stall(evidence, report, (Scope){steps.end_call, all.end_call, NONE}, &report->teardown);
        extent->covered = steps;
    }
    free_stretch(&whole);
    free_stretch(&steady);
}

// In a run that is reported whole, the steps are drawn only if that shows more and still leaves room for the findings.
Panel *draw_steps(const Report *report) {
    const Panel steps = picture_of_steps(&report->steady);
    const bool helps =
        LEAST_ZOOM * steps.length <= report->drawing.length && report->drawing.row_count + steps.row_count <= MAX_ROWS;
    return report->is_split || helps ? copy_of(&steps, sizeof steps) : NULL;
}

// The run begins with its first work, but pinning before that can take longer than all the steps.
Part find_early_pinning(const Model *model, int first_call, Nanos length) {
    Part pinning = {.spending = INSIDE_CALL, .call = NONE, .op = NONE, .gpu = NONE};
    for (int call = first_call; call < trace.call_count && trace.calls[call].end <= model->run.spans[0].start; call++) {
        if (trace.calls[call].role != CALL_ALLOCATE || !has_trait(trace.calls[call].name, PINS)) continue;
        pinning.time += duration_of(call);
        if (pinning.call == NONE || duration_of(call) > duration_of(pinning.call)) pinning.call = call;
    }
    if (pinning.time < max(length, LEAST_EARLY_PINNING)) pinning.time = 0;
    return pinning;
}

Extent choose_extent(const Evidence *evidence, Nanos from, Report *report) {
    const Stretch *marked = &evidence->model->marked;
    Extent extent = {.earliest_call = first_call_from(from),
                     .time = {max(from, marked->spans[0].start), marked->spans[marked->count - 1].end}};
    extent.whole = (Scope){first_call_from(extent.time.start), first_call_from(extent.time.end), NONE};
    extent.covered = extent.whole;
    const int start_up_ops = count_start_up_ops(report);
    report->steady = look_for_steps(evidence->model, &extent, start_up_ops);
    if (report->steady.count) split_run(evidence, &extent, report);
    if (report->steady.count || !start_up_ops) return extent;
    report->gaps.start_up_ops = start_up_ops;
    extent.time.start = trace.calls[trace.ops[start_up_ops - 1].call].end;
    extent.whole.first_call = call_after_ops(start_up_ops);
    extent.covered = extent.whole;
    return extent;
}
