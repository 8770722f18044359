// The report for scripts: the timeline in Perfetto's format, with the rest beside it under "report". docs/explain.md
// lists the fields. Each finding and each part of an account stands on a line of its own.
#include "report.h"

static double ms(Nanos time) { return (double)time / MILLISECOND; }

// Starts a list's element on a new line.
static void begin_element(FILE *out, int index) { fputs(index ? ",\n" : "\n", out); }

static const char *shown_line(const Report *report, Site site) {
    return report->is_hidden && report->is_hidden(site) ? NULL : trace_site(site);
}

static void write_text(FILE *out, const char *key, const char *text) {
    fprintf(out, ",\"%s\":", key);
    write_json_string(out, text);
}

static void write_part(FILE *out, const Report *report, const Part *part) {
    static const char *const kinds[SPENDINGS + 1] = {[ISSUING] = "issuing",
                                                     [INSIDE_CALL] = "call",
                                                     [BETWEEN_POLLS] = "polling",
                                                     [HOST_CODE] = "host code",
                                                     [LATE_START] = "late start",
                                                     [FAULTS_OF_WORK] = "page faults",
                                                     [FAULTS_OF_HOST] = "page faults",
                                                     [SPENDINGS] = "rest"};
    const char *kind = kinds[part->spending] ? kinds[part->spending] : op_kind_name((OpKind)part->spending);
    if (part->op != NONE && trace.ops[part->op].between_gpus && is_on_gpu(part->spending))
        kind = trace.ops[part->op].name;
    fprintf(out, "{\"kind\":\"%s\",\"ms\":%.6f,\"percent\":%d,\"count\":%d", kind, ms(part->time), part->percent,
            part->count);
    write_text(out, "line", part->call == NONE ? NULL : shown_line(report, trace.calls[part->call].site));
    if (gpu_count() > 1 && part->gpu != NONE) fprintf(out, ",\"gpu\":%d", part->gpu);
    write_text(out, "text", part_in_words(report, part));
    if (part->wait.cause != NO_CAUSE) {
        write_text(out, "wait", cause_name(part->wait.cause));
        write_text(out, "wait_line", shown_line(report, trace.calls[part->wait.call].site));
    }
    fputc('}', out);
}

static void write_changes(FILE *out, const Report *report, const Finding *finding) {
    fputs(",\"changes\":[", out);
    for (const Finding *part = finding; part; part = part->together) {
        fprintf(out, "%s{\"name\":\"%s\",\"lines\":[", part == finding ? "" : ",", finding_name(part->kind));
        for (int i = 0; i < part->changed_count; i++) {
            if (i) fputc(',', out);
            write_json_string(out, shown_line(report, part->changed_sites[i]));
        }
        fputs("]}", out);
    }
    fputc(']', out);
}

static void write_orders(FILE *out, const Report *report, const Finding *finding) {
    fputs(",\"keep_order\":[", out);
    for (int i = 0; i < finding->order_count; i++) {
        const NeededOrder *order = &finding->orders[i];
        fprintf(out, "%s{\"host\":%s", i ? "," : "", order->second.name ? "false" : "true");
        write_text(out, "first", shown_line(report, order->first.site));
        write_text(out, "second", shown_line(report, order->second.site));
        fputc('}', out);
    }
    fputc(']', out);
}

// An error's line is that of the operation at fault, and a stall's is that of the call to change.
static void write_finding(FILE *out, const Report *report, const Finding *finding) {
    const Words words = words_for(finding, report->is_hidden);
    const bool is_stall = finding->kind >= FIRST_STALL;
    fprintf(out, "{\"name\":\"%s\",\"count\":%d", words.name, (int)max(1, finding->count));
    write_text(out, "line", shown_line(report, is_stall ? finding->call.site : finding->subject.site));
    write_text(out, "other_line", shown_line(report, finding->other.site));
    if (is_stall && finding->data != WAIT_NEEDED) {
        fprintf(out, ",\"saving_ms\":%.6f,\"saving_percent\":%d,\"needs_more_buffers\":%s", ms(finding->cost),
                saving_percent(finding),
                finding->data == BUFFERS_REUSED || finding->data == RESULTS_USED_AT_ONCE ? "true" : "false");
        write_changes(out, report, finding);
    }
    if (is_stall && finding->data != DATA_UNKNOWN) write_orders(out, report, finding);
    write_text(out, "text", words.what);
    write_text(out, "cure", words.cure);
    fputc('}', out);
}

static void write_findings(FILE *out, const Report *report, const char *key, const Finding *findings, int count) {
    fprintf(out, ",\n\"%s\":[", key);
    for (int i = 0; i < count; i++) {
        begin_element(out, i);
        write_finding(out, report, &findings[i]);
    }
    fputc(']', out);
}

static void write_sharing(FILE *out, const Sharing *sharing) {
    fputs(",\"busy_ms\":[", out);
    for (int gpu = 0; gpu < gpu_count(); gpu++) fprintf(out, "%s%.6f", gpu ? "," : "", ms(sharing->busy[gpu]));
    fprintf(out, "],\"side_by_side_ms\":%.6f", ms(sharing->side_by_side));
}

static void write_account(FILE *out, const Report *report, const Account *account) {
    fputs(",\n\"account\":[", out);
    for (int i = 0; i < account->count; i++) {
        begin_element(out, i);
        write_part(out, report, &account->parts[i]);
    }
    fputc(']', out);
}

static void write_margin(FILE *out, const Report *report, const char *key, const Margin *margin) {
    fprintf(out, ",\n\"%s\":{\"length_ms\":%.6f", key, ms(margin->account.length));
    write_account(out, report, &margin->account);
    write_findings(out, report, "notes", margin->stall, margin->stall != NULL);
    fputc('}', out);
}

static void write_split(FILE *out, const Report *report) {
    fprintf(out, ",\n\"steps\":%d,\"whole_ms\":%.6f", report->steady.count, ms(report->whole.length));
    write_margin(out, report, "start_up", &report->start_up);
    write_margin(out, report, "teardown", &report->teardown);
}

// Leaves the object open.
static void write_chapter(FILE *out, const Report *report, const Chapter *chapter) {
    static const char *const verdicts[] = {
        [HAS_FINDINGS] = "findings",    [INCOMPLETE] = "incomplete",   [NO_WORK] = "no work",
        [NEAR_FLOOR] = "nothing wrong", [NEAR_BEST] = "nothing wrong", [UNEQUAL] = "no finding",
        [WAITS] = "no finding",         [BESIDE_STEPS] = "no finding"};
    fprintf(out, "{\"verdict\":\"%s\",\"length_ms\":%.6f,\"floor_ms\":%.6f", verdicts[chapter->verdict],
            ms(chapter->length), ms(min(chapter->floor.time, chapter->length)));
    if (gpu_count() > 1) write_sharing(out, &chapter->sharing);
    if (chapter->starved) fprintf(out, ",\"starved_ms\":%.6f", ms(chapter->starved));
    write_account(out, report, &chapter->account);
    write_findings(out, report, "findings", chapter->findings, chapter->finding_count);
    write_findings(out, report, "notes", chapter->notes, chapter->note_count);
}

void write_report_json(FILE *out, const void *data) {
    const Report *report = data;
    begin_json(out, &(Annotations){.has_lines = true, report->is_hidden, report->arrows, report->arrow_count});
    fputs(",\n\"report\":", out);
    write_chapter(out, report, &report->chapters[0]);
    if (report->is_split) write_split(out, report);
    fprintf(out, ",\n\"simulated\":%s,\"races_checked\":%s,\"complete\":%s",
            trace.source.is_simulated ? "true" : "false", trace.source.sees_data ? "true" : "false",
            is_incomplete(&report->gaps) ? "false" : "true");
    if (report->gaps.dropped_calls) fprintf(out, ",\"left_out_ms\":%.6f", ms(trace.sample.time_left_out));
    write_text(out, "device", trace.source.card);
    fputs(",\n\"ranges\":[", out);
    for (int i = 1; i < report->chapter_count; i++) {
        begin_element(out, i - 1);
        write_chapter(out, report, &report->chapters[i]);
        write_text(out, "name", report->chapters[i].name);
        fprintf(out, ",\"repeats\":%d}", report->chapters[i].repeats);
    }
    fputs("]}}\n", out);
}
