// The report as text. The sentences of the findings themselves are in tools/trace/words*.c.
#include "../../trace/words.h"

#include <string.h>

#include "report.h"

// More errors than this in one chapter are only counted. The first few usually cause the rest.
enum { MOST_ERRORS_SHOWN = 8 };

// A smaller part's wait is not worth a second line.
enum { LEAST_PERCENT_FOR_WAIT = 10 };

// Pauses are mentioned if they are a twentieth of the run.
enum { LEAST_PAUSE_PART = 20 };

// ---- Phrases

static IsHidden hiding_of(const Report *report) { return report->is_hidden ? report->is_hidden : hides_nothing; }

static int percent(Nanos part, Nanos whole) {
    return (int)(100.0 * (double)part / (double)max(part, max(1, whole)) + 0.5);
}

static const char *time_in_words(Nanos time) {
    return format("%.2f %sms", (double)time / MILLISECOND, trace.source.is_simulated ? "simulated " : "");
}

static const char *call_in_words(const Report *report, int call) {
    return with_line(trace.calls[call].name, trace.calls[call].site, hiding_of(report));
}

static const char *op_in_words(const Report *report, int index) {
    const TraceOp *op = &trace.ops[index];
    const char *what = op_description(op->kind, op->name);
    if (op->pageable) what = format("%s of pageable memory", what);
    if (op->through_host) what = format("%s through the host", what);
    if (op->in_graph) what = format("%s in a graph", what);
    return format("%s%s", with_line(what, site_of(index), hiding_of(report)),
                  op->link_bound ? ", which waits for mapped host memory" : "");
}

static const char *several_lines_in_words(const Part *part) {
    static const char *const kinds[SPENDINGS + 1] = {
        [OP_KERNEL] = "other kernels",
        [OP_UPLOAD] = "other uploads",
        [OP_DOWNLOAD] = "other downloads",
        [OP_DEVICE_COPY] = "other device copies",
        [OP_MEMSET] = "other memsets",
        [OP_HOST_FUNCTION] = "other host functions",
        [ISSUING] = "issuing, at several lines",
        [INSIDE_CALL] = "inside other CUDA calls",
        [BETWEEN_POLLS] = "between the polls of several polling loops",
        [HOST_CODE] = "the host's own code, at several lines",
        [LATE_START] = "late starts of several operations, for no known reason",
        [FAULTS_OF_WORK] = "page faults of other work",
        [FAULTS_OF_HOST] = "page faults in the host's own code, at several lines",
        [SPENDINGS] = "smaller parts"};
    return kinds[part->spending];
}

static const char *one_line_in_words(const Report *report, const Part *part) {
    const char *call = call_in_words(report, part->call);
    switch (part->spending) {
        case ISSUING: return format("issuing, in %s", call);
        case INSIDE_CALL: return format("inside %s", call);
        case BETWEEN_POLLS: return format("between the calls of %s, after the work had ended", call);
        case HOST_CODE: return format("the host's own code, before %s", call);
        case LATE_START: return format("the late start of %s, for no known reason", op_in_words(report, part->op));
        case FAULTS_OF_WORK: return format("page faults of %s", op_in_words(report, part->op));
        case FAULTS_OF_HOST: return format("page faults in the host's own code, after %s", call);
        default: break;
    }
    if (part->mixes_kernels) return with_line("a kernel in a graph", site_of(part->op), hiding_of(report));
    return op_in_words(report, part->op);
}

const char *part_in_words(const Report *report, const Part *part) {
    if (part->call == NONE) return several_lines_in_words(part);
    const char *words = one_line_in_words(report, part);
    return gpu_count() > 1 && part->op != NONE && part->gpu != NONE ? format("%s, on GPU %d", words, part->gpu) : words;
}

const char *wait_in_words(const Report *report, const Part *part) {
    const Wait wait = part->wait;
    if (wait.cause == NO_CAUSE) return NULL;
    const char *work = op_in_words(report, wait.op);
    const bool is_alike = trace.ops[wait.op].name == trace.ops[part->op].name ||
                          (part->mixes_kernels && trace.ops[wait.op].kind == OP_KERNEL);
    if (site_of(wait.op) == site_of(part->op) && is_alike) work = "the one before";
    if (wait.is_across_gpus) work = format("%s on another GPU", work);
    const char *call = call_in_words(report, wait.call);
    switch (wait.cause) {
        case IN_STREAM: return format("waited for %s, in the same stream", work);
        case EVENT: return format("waited for %s, through %s", work, call);
        case FENCE: return format("waited for %s, because of the default stream", work);
        case HOST_BLOCKED:
        case HOST_DELAYED: return format("was issued only after %s had waited for %s", call, work);
        case OTHER_THREAD: return format("was issued only after another thread had waited for %s", work);
        case HARDWARE_QUEUE: return format("waited for %s, in a hardware queue that streams share", work);
        case LOADING: return format("waited for %s, because a kernel had to be loaded", work);
        case FULL_RESOURCE: return format("waited for %s, which was using the same hardware", work);
        default: return format("started when %s had ended; the trace does not say why", work);
    }
}

// ---- The account

// Its lines are broken as a finding's are, and stay clear of the percentages.
enum { INDENT = 8 };

static const char *name_of_run(const Report *report) {
    return report->gaps.dropped_calls ? "The parts that were kept" : "The run";
}

static void print_account(FILE *out, const Report *report, const Chapter *chapter) {
    if (!chapter->length) return;
    fprintf(out, "%s took %s. Where the time went:\n",
            chapter->name      ? "It"
            : report->is_split ? "The steps"
                               : name_of_run(report),
            time_in_words(chapter->length));
    for (const Part *part = chapter->account.parts; part < chapter->account.parts + chapter->account.count; part++) {
        if (!part->percent) continue;
        const char *wait = part->percent >= LEAST_PERCENT_FOR_WAIT ? wait_in_words(report, part) : NULL;
        const char *times = part->count > 1 && part->call != NONE ? format(", %d times", part->count) : "";
        print_indented(out, INDENT,
                       format("  %3d%%  %s%s%s%s", part->percent, part_in_words(report, part), times, wait ? "\n" : "",
                              wait ? wait : ""));
    }
}

// Rounding the running total makes the three add up to 100.
static void share_out_whole(const Report *report, int percents[3]) {
    const Nanos whole = report->whole.length;
    percents[0] = percent(report->start_up.account.length, whole);
    percents[1] = percent(whole - report->teardown.account.length, whole) - percents[0];
    percents[2] = 100 - percents[0] - percents[1];
}

static const char *name_of_margin(const Report *report, const Margin *margin) {
    return margin == &report->start_up ? "start-up" : "teardown";
}

static const char *margin_in_words(const Report *report, const Margin *margin) {
    return format("%s. Its largest part: %s", name_of_margin(report, margin),
                  part_in_words(report, margin->account.parts));
}

static void print_split_account(FILE *out, const Report *report) {
    int percents[3];
    share_out_whole(report, percents);
    fprintf(out, "%s took %s. Where the time went:\n", name_of_run(report), time_in_words(report->whole.length));
    if (percents[0])
        print_indented(out, INDENT, format("  %3d%%  %s", percents[0], margin_in_words(report, &report->start_up)));
    fprintf(out, "  %3d%%  %d steady steps\n", percents[1], report->steady.count);
    if (percents[2])
        print_indented(out, INDENT, format("  %3d%%  %s", percents[2], margin_in_words(report, &report->teardown)));
}

// "GPU 0 was busy for 50% of the time, GPU 1 for 25% and GPU 2 for 25%"
static const char *busy_gpus_in_words(const Chapter *chapter) {
    const char *words = "";
    for (int gpu = 0, told = 0; gpu < TRACE_GPU_LIMIT; gpu++) {
        if (!chapter->sharing.busy[gpu]) continue;
        const int share = percent(chapter->sharing.busy[gpu], chapter->length);
        if (told++ == 0)
            words = format("GPU %d was busy for %d%% of the time", gpu, share);
        else
            words = format("%s%s GPU %d for %d%%", words, told == chapter->sharing.count ? " and" : ",", gpu, share);
    }
    return words;
}

static void print_sharing(FILE *out, const Chapter *chapter) {
    print_hanging(out, format("%s. %s worked at once for %d%% of it.", busy_gpus_in_words(chapter),
                              chapter->sharing.count == 2 ? "Both" : "Two or more",
                              percent(chapter->sharing.side_by_side, chapter->length)));
}

static void print_summary(FILE *out, const Report *report) {
    const Chapter *whole = &report->whole;
    if (!whole->length) return;
    fputc('\n', out);
    if (report->is_split)
        print_split_account(out, report);
    else
        print_account(out, report, whole);
    if (whole->sharing.count > 1)
        print_sharing(out, whole);
    else
        print_hanging(out, format("The GPU was busy for %d%% of the run, and operations overlapped for %d%% of that.",
                                  percent(whole->busy, whole->length), percent(whole->overlapping, whole->busy)));
    if (report->left_out.length > whole->length / LEAST_PAUSE_PART)
        print_hanging(out,
                      format("Not counted: %s with an idle GPU, before or after the main work. The largest part: %s.",
                             time_in_words(report->left_out.length), part_in_words(report, report->left_out.parts)));
    if (report->early_pinning.time)
        print_hanging(out,
                      format("Not counted: %s of pinning memory, before the first work. The largest part: %s.",
                             time_in_words(report->early_pinning.time), part_in_words(report, &report->early_pinning)));
}

static void print_steps(FILE *out, const Report *report) {
    const Chapter *steps = &report->chapters[0];
    draw_terminal(out, report->some_steps, 1);
    if (!report->is_split) return;
    fputc('\n', out);
    print_account(out, report, steps);
    if (steps->sharing.count > 1)
        print_sharing(out, steps);
    else
        print_hanging(
            out, format("In the steps, the GPU was busy for %d%% of the time.", percent(steps->busy, steps->length)));
}

// ---- Findings and verdicts

static const char *scale_of_fix(const Report *report) {
    if (!report->some_steps) return "the same scale";
    return report->is_split ? "the scale of the steps above" : "the scale of the whole run";
}

static void print_findings(FILE *out, const Report *report, const Chapter *chapter) {
    for (int i = 0; i < chapter->finding_count; i++) {
        if (i == MOST_ERRORS_SHOWN && i < chapter->error_count)
            fprintf(out, "Left out: %d more errors. Fix these first.\n", chapter->error_count - i);
        if (i >= MOST_ERRORS_SHOWN && i < chapter->error_count) continue;
        print_words(out, "finding", words_for(&chapter->findings[i], report->is_hidden));
        if (i != chapter->error_count || !chapter->with_fix) continue;
        fprintf(out, "    With that fix (predicted, on %s):\n", scale_of_fix(report));
        draw_rows(out, chapter->with_fix);
    }
}

static Words note_in_words(const Report *report, const Margin *margin) {
    Words words = words_for(margin->stall, report->is_hidden);
    words.cost = format(
        "That is in the %s, so it does not grow with the steps. Fixing it would take about %d%% off the whole run.",
        name_of_margin(report, margin), saving_percent(margin->stall));
    return words;
}

static void print_starving(FILE *out, const Report *report, const Chapter *chapter) {
    const char *cure = report->library ? report->library->for_slow_loader : NULL;
    if (!cure)
        cure = "Read and prepare the next inputs on other threads, while the GPU works on this one. See lesson 14.";
    print_hanging(out, format("The loader is slow: for %d%% of this time the GPU stood idle while the host's own code "
                              "ran, just before an upload.\n%s",
                              percent(chapter->starved, chapter->length), cure));
}

static const char *what_it_waits_for(const Report *report, const Chapter *chapter) {
    const Part *part = &chapter->waits_for;
    const char *what = part_in_words(report, part);
    const char *wait = wait_in_words(report, part);
    if (part->spending >= LATE_START) return format("The run waits for %s.", what);
    if (!is_on_gpu(part->spending)) return format("The run waits for the host. The largest part of that: %s.", what);
    if (is_transfer((OpKind)part->spending) && part->call == chapter->account.largest_slow_copy.call &&
        chapter->account.slow_copy_time)
        return format("The run waits for %s, which is far slower than the PCIe bus allows.", what);
    if (part->op != NONE && trace.ops[part->op].through_host)
        return format(
            "The run waits for %s. With cudaDeviceEnablePeerAccess it would go straight from one GPU to the other. See "
            "lesson 19.",
            what);
    if (!wait) return format("The run waits for %s.", what);
    const char *cost = chapter->wait_cost
                           ? format(" Waiting for that takes %d%% of the time, and the data does not need it.",
                                    percent(chapter->wait_cost, chapter->length))
                           : "";
    return format("The run waits for %s, which %s.%s", what, wait, cost);
}

static const char *verdict_in_words(const Report *report, const Chapter *chapter) {
    const char *no_gain = format("no change that explain knows would save %.0f%% or more", 100 * LEAST_SHARE);
    const char *no_error = trace.source.sees_data
                               ? "Nothing wrong was found: no race, bad access or failed call"
                               : "Nothing wrong was found in the calls or their timing: no call failed";
    const char *whose = report->is_split ? "the steps' time" : "the time";
    if (report->is_split) no_gain = format("%s of the steps' time", no_gain);
    switch (chapter->verdict) {
        case BESIDE_STEPS: return "No finding in the steps, but most of the run is lost outside them.";
        case INCOMPLETE: return "No finding, but part of the run is missing, so this is no all-clear.";
        case NO_WORK: return "No call failed, and no work was recorded here.";
        case NEAR_FLOOR: return format("%s, and %s is near its floor.", no_error, whose);
        case NEAR_BEST: return format("%s, and %s is near the least that the data allows.", no_error, whose);
        case UNEQUAL:
            return format(
                "No finding: %s.\nThe run waits for GPU %d, which has more than its share of the work. If that can be "
                "divided equally, the run would take about %d%% less time. See lesson 19.",
                no_gain, chapter->sharing.busiest, percent(chapter->sharing.excess, chapter->length));
        case WAITS: return format("No finding: %s.\n%s", no_gain, what_it_waits_for(report, chapter));
        default: return chapter->finding_count || chapter->note_count ? NULL : "No finding.";
    }
}

// On a GPU, a chain of kernels is a guess. That matters if the all-clear rests on it, the work mostly takes turns,
// and the hardware has room to run it twice as fast.
static bool rests_on_guess(const Chapter *chapter) {
    if (trace.source.sees_data || chapter->verdict != NEAR_FLOOR) return false;
    return 2 * chapter->overlapping < chapter->busy && 2 * chapter->floor.unchained < chapter->floor.time;
}

static void print_floor(FILE *out, const Report *report, const Chapter *chapter) {
    const char *busiest[] = {[SLOTS] = "the kernels",
                             [UP_LINK] = trace.source.copy_engines == 1 ? "the copies" : "the uploads",
                             [DOWN_LINK] = "the downloads",
                             [PEER_LINK] = "the peer copies",
                             [FAULT_HANDLER] = "the page faults"};
    // The other direction is named once it adds as much as a finding must save.
    const bool is_two_way = (double)chapter->floor.two_way_delay > LEAST_SHARE * (double)chapter->floor.time;
    const char *cause = is_two_way ? "the uploads and downloads together" : busiest[chapter->floor.busiest];
    const char *whose =
        chapter->sharing.count > 1 && chapter->floor.gpu != NONE ? format(" of GPU %d", chapter->floor.gpu) : "";
    const char *time = trace.source.is_simulated ? "" : format(" (%s)", time_in_words(chapter->floor.time));
    const char *below =
        rests_on_guess(chapter)
            ? "That holds if each of them needs the one before, which a GPU's trace cannot show. They leave most of "
              "the GPU idle, so any that are independent could overlap in several streams."
            : format("Only less work%s can go below that.", *whose ? " there" : "");
    print_hanging(out, format("The floor is %d%% of %s time%s, set by %s%s%s. %s",
                              percent(chapter->floor.time, chapter->length), report->is_split ? "the steps'" : "this",
                              time, cause, whose, chapter->finding_count ? " once the fixes are made" : "", below));
}

static void print_chapter(FILE *out, const Report *report, const Chapter *chapter) {
    const bool is_alone = report->chapter_count == 1;
    if (chapter->name) {
        fprintf(out, "\nRange \"%s\"%s: %d%% overlapped\n", chapter->name,
                chapter->repeats > 1 ? format(", %d times", chapter->repeats) : "",
                percent(chapter->overlapping, chapter->busy));
        if (chapter->as_it_ran) draw_terminal(out, chapter->as_it_ran, 1);
        if (chapter->as_it_ran) fputc('\n', out);
        print_account(out, report, chapter);
        if (chapter->sharing.count > 1 && chapter->length) print_sharing(out, chapter);
    } else {
        fputs(is_alone ? "\n" : "\nOutside the ranges:\n", out);
    }
    print_findings(out, report, chapter);
    const char *verdict = verdict_in_words(report, chapter);
    if (verdict) print_hanging(out, verdict);
    if (chapter->starved && (chapter->name || is_alone)) print_starving(out, report, chapter);
    for (int i = 0; i < chapter->note_count; i++)
        print_words(out, "note", words_for(&chapter->notes[i], report->is_hidden));
    if (!chapter->error_count && chapter->busy && chapter->length && (chapter->name || is_alone))
        print_floor(out, report, chapter);
}

// ---- What is missing

static void print_gap(FILE *out, const char *text) {
    fputc('\n', out);
    print_hanging(out, text);
}

static void print_gaps(FILE *out, const Gaps *gaps) {
    if (gaps->start_up_ops)
        print_gap(out, format("Left out: the start-up, which loads the kernels. It is the first %d of %d operations.",
                              gaps->start_up_ops, trace.op_count));
    if (gaps->unmarked_ops)
        print_gap(out, format("Left out: %s%d operations outside cudaProfilerStart and cudaProfilerStop. Their errors "
                              "are still reported.",
                              trace.sample.unmarked_left_out ? "more than " : "", gaps->unmarked_ops));
    if (gaps->ranges)
        print_gap(out,
                  format("Left out: %d ranges, past the limit of %d names. Their work counts with what surrounds them.",
                         gaps->ranges, MAX_SECTIONS - 1));
    if (gaps->dropped_calls)
        print_gap(out, format("Left out: %ld of the run's calls, which took %.1f s. The run is too long to keep whole, "
                              "so this report is about %d parts from all over it, joined together. They have %d calls.",
                              gaps->dropped_calls, (double)trace.sample.time_left_out / (1000 * MILLISECOND),
                              trace.sample.parts, trace.call_count));
    if (gaps->is_truncated)
        print_gap(out, format("Left out: everything after the first %d operations or calls.",
                              (int)max(trace.call_count, trace.op_count)));
    if (gaps->lost_records) print_gap(out, format("Left out: %ld records that the tracer lost.", gaps->lost_records));
    if (gaps->untimed_ops)
        print_gap(
            out,
            format("Left out: %d of the operations, which have no times: they had not ended, or could not be timed.",
                   gaps->untimed_ops));
    if (gaps->mixes_contexts)
        print_gap(out,
                  "Not explained: the program used two contexts on one GPU, or more than eight GPUs, or streams whose "
                  "GPU the trace does not show. Some share a row above, and the time is not analysed.");
    if (gaps->hides_peer_order)
        print_gap(out,
                  "Not seen: how a copy between two GPUs ordered their work. cudaMemcpyPeer is a fence on both, and "
                  "with no peer access the driver adds waits of its own. So the savings are less certain. ./explain "
                  "--sim on the source shows both.");
    if (gaps->hides_paging)
        print_gap(
            out,
            "Not seen: page faults. The program uses managed memory, and any time that its pages took to move is "
            "hidden in its kernels and its host code above. ./explain --sim on the source shows it. See lesson 20.");
    if (!trace.source.sees_data)
        print_gap(
            out,
            "Races were not checked, nor bad accesses, nor the addresses that a graph keeps: a GPU's trace cannot "
            "show them. For races, run it again with ./explain --races. For all three, run ./explain --sim on the "
            "source.");
}

static void print_notice(FILE *out, const char *lines) {
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        print_indented(out, 0, format("%.*s", (int)(end - lines), lines));
}

void print_report_of_run(FILE *out, const Report *report) {
    fprintf(out, "\nDevice: %s\n", trace.source.card);
    print_notice(out, trace_notice());
    if (report->drawing.row_count > 1) {
        draw_terminal(out, &report->drawing, 1);
        print_summary(out, report);
        if (report->some_steps) print_steps(out, report);
    } else {
        fputs("The program called CUDA, but no kernel or copy was seen to run on the GPU.\n", out);
    }
    for (int i = 0; i < report->chapter_count; i++) print_chapter(out, report, &report->chapters[i]);
    if (report->start_up.stall) print_words(out, "note", note_in_words(report, &report->start_up));
    if (report->teardown.stall) print_words(out, "note", note_in_words(report, &report->teardown));
    print_gaps(out, &report->gaps);
}
