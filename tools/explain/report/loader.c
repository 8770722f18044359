// Finds out whether the GPU waits for the code that reads and prepares its input.
#include "report.h"

// Whether the first work from this call on is new input for the GPU.
static bool leads_to_upload(const Model *model, int call) {
    enum { MOST_EVENTS = 8 };  // that may come first
    const int first = model->calls[call].first_op;
    for (int op = first; op < trace.op_count && op <= first + MOST_EVENTS; op++)
        if (has_run(&trace.ops[op])) return trace.ops[op].kind == OP_UPLOAD;
    return false;
}

// A slow loader shows as an idle GPU while the host runs its own code, again and again, just before an upload. A fix
// can hide that code behind the GPU's work, so beside a finding it is told only if much of it would still be left.
Nanos time_starved(const Evidence *evidence, Scope scope, const Chapter *chapter) {
    const Model *model = evidence->model;
    const CriticalPath *path = evidence->path;
    Stretch time = time_of(model, scope);
    Nanos starved = 0;
    int waits = 0;
    for (const Segment *segment = path->segments; segment < path->segments + path->count; segment++) {
        if (segment->spending != HOST_CODE || !leads_to_upload(model, segment->call)) continue;
        const Nanos idle = time_within(&time, segment->span) - time_within(&model->busy, segment->span);
        if (idle < MOST_INTERPRETER_TIME) continue;
        starved += idle;
        waits++;
    }
    free_stretch(&time);
    const Nanos left = chapter->finding_count ? starved - chapter->busy : starved;
    return waits >= LOOP_PASSES && chapter->length && is_much_of(chapter, left) ? starved : 0;
}
