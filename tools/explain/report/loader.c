// Finds out whether the GPU waits for the code that reads and prepares its input.
#include "report.h"

static Stretch host_code_on(const CriticalPath *path, const Stretch *time) {
    Stretch code = {0};
    for (const Segment *segment = path->segments; segment < path->segments + path->count; segment++)
        if (segment->spending == HOST_CODE) add_span(&code, segment->span.start, segment->span.end);
    finish_stretch(&code);
    const Stretch within = intersection(&code, time);
    free_stretch(&code);
    return within;
}

static Stretch starts_of_uploads(void) {
    Stretch starts = {0};
    for (const TraceOp *op = trace.ops; op < trace.ops + trace.op_count; op++)
        if (op->kind == OP_UPLOAD && has_run(op)) add_span(&starts, op->start, op->start + 1);
    finish_stretch(&starts);
    return starts;
}

// A slow loader shows as an idle GPU while the host runs its own code, again and again, just before an upload. A fix
// can hide that code behind the GPU's work, so beside a finding it is told only if much of it would still be left.
// A graph can hide it too, but is far more work than a faster loader.
Nanos time_starved(const Evidence *evidence, Scope scope, const Chapter *chapter) {
    const Stretch *busy = &evidence->model->busy;
    Stretch time = time_of(evidence->model, scope);
    Stretch code = host_code_on(evidence->path, &time);
    Stretch uploads = starts_of_uploads();
    Nanos starved = 0;
    int waits = 0;
    for (int i = 0; i < busy->count; i++) {
        const Span idle = {i ? busy->spans[i - 1].end : 0, busy->spans[i].start};
        const Nanos loading = time_within(&code, idle);
        if (loading < MOST_INTERPRETER_TIME || !time_within(&uploads, (Span){idle.end, idle.end + 1})) continue;
        starved += loading;
        waits++;
    }
    free_stretch(&time);
    free_stretch(&code);
    free_stretch(&uploads);
    const bool has_quick_fix = chapter->finding_count && chapter->findings[0].kind != LAUNCH_BOUND;
    const Nanos left = has_quick_fix ? starved - chapter->busy : starved;
    return waits >= LOOP_PASSES && chapter->length && is_much_of(chapter, left) ? starved : 0;
}
