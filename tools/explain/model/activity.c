// What each GPU was doing at each moment: whether it was busy, and what ran beside each operation.
#include <stdlib.h>

#include "steps.h"

// An operation starts or ends.
typedef struct {
    Nanos time;
    int op;
    int change;  // 1 or -1
} Moment;

static int by_time(const void *a, const void *b) {
    return COMPARE(((const Moment *)a)->time, ((const Moment *)b)->time);
}

static Moment *moments_in_order(int *count) {
    Moment *moments = allocate(2 * (size_t)trace.op_count, sizeof *moments);
    for (int i = 0; i < trace.op_count; i++) {
        const TraceOp *op = &trace.ops[i];
        if (!has_run(op) || op->kind == OP_HOST_FUNCTION) continue;
        moments[(*count)++] = (Moment){op->start, i, 1};
        moments[(*count)++] = (Moment){op->end, i, -1};
    }
    qsort(moments, *count, sizeof *moments, by_time);
    return moments;
}

// One GPU. Each condition has a running total of the time for which it has held. An operation's share is the total at
// its end less the total at its start.
typedef struct {
    int running[OP_RECORD];
    int all_running;
    Nanos totals[CONDITIONS];
} Activity;

static void pass_time(Activity *gpu, Nanos time) {
    const bool uploading = gpu->running[OP_UPLOAD] > 0;
    const bool downloading = gpu->running[OP_DOWNLOAD] > 0;
    const bool holds[CONDITIONS] = {[OVERLAPPING] = gpu->all_running > 1,
                                    [NO_TRANSFER] = !uploading && !downloading,
                                    [ONLY_ONE_DIRECTION] = !gpu->running[OP_KERNEL] && uploading != downloading,
                                    [BOTH_DIRECTIONS] = uploading && downloading};
    for (Condition condition = 0; condition < CONDITIONS; condition++)
        if (holds[condition]) gpu->totals[condition] += time;
}

static void chart_span(Model *model, Activity *gpus, Span span) {
    int running = 0;
    int busy_gpus = 0;
    for (int gpu = 0; gpu < model->gpu_count; gpu++) {
        pass_time(&gpus[gpu], span.end - span.start);
        if (gpus[gpu].all_running > 0) add_span(&model->busy_gpus[gpu], span.start, span.end);
        running += gpus[gpu].all_running;
        busy_gpus += gpus[gpu].all_running > 0;
    }
    if (running > 0) add_span(&model->busy, span.start, span.end);
    if (running > 1) add_span(&model->overlapping, span.start, span.end);
    if (busy_gpus > 1) add_span(&model->side_by_side, span.start, span.end);
}

void chart_activity(Model *model) {
    int count = 0;
    Moment *moments = moments_in_order(&count);
    Nanos(*shares)[CONDITIONS] = allocate(trace.op_count, sizeof *shares);
    Activity gpus[TRACE_GPU_LIMIT] = {0};
    for (const Moment *moment = moments; moment < moments + count; moment++) {
        if (moment > moments) chart_span(model, gpus, (Span){moment[-1].time, moment->time});
        Activity *gpu = &gpus[gpu_of(moment->op)];
        for (Condition condition = 0; condition < CONDITIONS; condition++)
            shares[moment->op][condition] -= moment->change * gpu->totals[condition];
        gpu->running[trace.ops[moment->op].kind] += moment->change;
        gpu->all_running += moment->change;
    }
    for (int op = 0; op < trace.op_count; op++) {
        model->ops[op].two_way_time = shares[op][BOTH_DIRECTIONS];
        for (Condition condition = 0; condition < CONDITIONS; condition++)
            model->ops[op].mostly[condition] = 2 * shares[op][condition] > length_of(&trace.ops[op]);
    }
    finish_stretch(&model->busy);
    finish_stretch(&model->overlapping);
    finish_stretch(&model->side_by_side);
    for (int gpu = 0; gpu < model->gpu_count; gpu++) finish_stretch(&model->busy_gpus[gpu]);
    free(shares);
    free(moments);
}
