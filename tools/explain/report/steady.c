// Finds how far the main loop of a run reaches, once marker.c has cut the run into steps.
#include "steady.h"

#include <stdlib.h>

// This many usual steps in a row show that the loop is under way, whatever follows them.
enum { STEPS_IN_A_ROW = 8 };

// A pipeline is filled, or drained, with the work of at most this many steps.
enum { DEEPEST_PIPELINE = 8 };

// What has more than a fifth of the kernel time is a part of the computation, and no start-up or teardown,
// unless it is no more than a few steps that warm up.
enum { MOST_OUTSIDE_PART = 5, MOST_WARM_UP_STEPS = 3 };

// Each step of a loop over chunks has a few copies in one direction.
enum { MOST_COPIES_A_CHUNK = 4 };

// ---- How far the loop reaches

// When all the work that was issued before `op` had ended.
static Nanos done_before(const Run *run, int op) {
    const int drained = run->model->ops[op].drained;
    return drained == NONE ? trace.calls[trace.ops[op].call].start : end_of(drained);
}

static Nanos time_of_step(const Run *run, const int *mark) {
    return done_before(run, mark[1]) - done_before(run, *mark);
}
static Nanos work_of_step(const Run *run, const int *mark) {
    return run->kernel_times[mark[1]] - run->kernel_times[*mark];
}

// What the steps of the sample are like.
typedef struct {
    int count;
    Nanos usual_time, longest_time, most_time;
    Nanos least_work, most_work;  // the time of their kernels
} Limits;

static Limits limits_of(const Run *run, const Sort *marker) {
    const Marks marks = marks_of(run, marker, run->sample);
    Limits limits = {.count = marks.count, .least_work = INT64_MAX};
    Nanos *times = allocate(marks.count, sizeof *times);
    for (int i = 0; i < marks.count - 1; i++) {
        times[i] = time_of_step(run, &marks.ops[i]);
        limits.longest_time = max(limits.longest_time, times[i]);
        limits.least_work = min(limits.least_work, work_of_step(run, &marks.ops[i]) / MOST_UNEVEN);
        limits.most_work = max(limits.most_work, MOST_UNEVEN * work_of_step(run, &marks.ops[i]));
    }
    limits.usual_time = median_of(times, marks.count - 1);
    // A pipeline's first step takes as long as all its stages, and the later ones only as long as the slowest.
    limits.most_time = max(MOST_UNEVEN * limits.longest_time, limits.most_work);
    free(times);
    free(marks.ops);
    return limits;
}

static bool is_usual(const Run *run, const Limits *limits, const int *mark) {
    const Nanos work = work_of_step(run, mark);
    return time_of_step(run, mark) <= limits->most_time && work >= limits->least_work && work <= limits->most_work;
}

// From the first row of usual steps to the last. It is empty if there is no such row.
static Ops usual_steps(const Run *run, const Limits *limits, const Marks *marks) {
    const int least_row = (int)min(STEPS_IN_A_ROW, limits->count + 1);
    Ops loop = {0};
    for (int i = 0, in_a_row = 0; i < marks->count - 1; i++) {
        in_a_row = is_usual(run, limits, &marks->ops[i]) ? in_a_row + 1 : 0;
        if (in_a_row < least_row) continue;
        if (!loop.end) loop.first = marks->ops[i + 1 - least_row];
        loop.end = marks->ops[i + 1] + 1;
    }
    return loop;
}

static bool has_room_for(const Limits *limits, const Sort *sort, int *taken) {
    return ++*taken * (Nanos)limits->count <= DEEPEST_PIPELINE * (Nanos)sort->in_sample;
}

// The marker may stand anywhere in its step. So the loop takes in the work at its ends that is of the steps' own sorts,
// until the GPU has been idle for as long as a step takes. That also takes in a pipeline's filling and draining.
static Ops with_ends(const Run *run, const Limits *limits, Ops loop) {
    Nanos idle = 0;
    for (int op = loop.first - 1; op >= run->all.first; op--) {
        if (!run->sorts[op]) continue;
        idle += max(0, trace.ops[loop.first].start - done_before(run, loop.first));
        if (idle > limits->longest_time) break;
        if (!has_room_for(limits, run->sorts[op], &run->sorts[op]->before)) break;
        loop.first = op;
    }
    idle = 0;
    for (int op = loop.end; op < run->all.end; op++) {
        if (!run->sorts[op]) continue;
        idle += max(0, trace.ops[op].start - done_before(run, op));
        if (idle > limits->longest_time) break;
        if (!has_room_for(limits, run->sorts[op], &run->sorts[op]->after)) break;
        loop.end = op + 1;
    }
    return loop;
}

// A program may upload all its chunks, then launch a kernel for each, and then download them all. Those are the stages
// of one loop. They are known by a copy for each step, in a direction in which the steps themselves copy nothing.
// Most of the copies must be such, since a few of a model's many tensors fit that count by chance.
static bool is_stage_of_chunks(const Run *run, Ops loop, Ops beside, OpKind direction, int steps) {
    for (int op = loop.first; op < loop.end; op++)
        if (trace.ops[op].kind == direction) return false;
    void *counts = NULL;
    for (int op = beside.first; op < beside.end; op++)
        if (run->sorts[op] && trace.ops[op].kind == direction)
            ++*(intptr_t *)slot_in(&counts, key_of_sort(&trace.ops[op]));
    int all = 0;
    int of_chunks = 0;
    for (int op = beside.first; op < beside.end; op++) {
        const intptr_t copies = (intptr_t)value_in(&counts, key_of_sort(&trace.ops[op]));
        all += copies > 0;
        of_chunks += copies && copies % steps == 0 && copies / steps <= MOST_COPIES_A_CHUNK;
    }
    return 2 * of_chunks > all;
}

// A Python loop often pauses after its first steps, to compile or to save a checkpoint. Those steps are a warm-up too,
// unless they are half as many as the rest.
static Nanos work_of_early_steps(const Run *run, const Sort *marker, Ops loop, int steps) {
    if (!trace.is_python) return 0;
    const Marks early = marks_of(run, marker, (Ops){run->all.first, loop.first});
    free(early.ops);
    if (!early.count || 2 * early.count >= steps) return 0;
    Nanos work = 0;
    for (int op = run->all.first; op < loop.first; op++)
        if (run->sorts[op] && run->sorts[op]->in_sample) work += run->kernel_times[op + 1] - run->kernel_times[op];
    return work;
}

static bool is_whole_computation(const Run *run, const Sort *marker, Ops loop, int steps) {
    const Nanos all = run->kernel_times[run->all.end] - work_of_early_steps(run, marker, loop, steps);
    const Nanos outside = all - (run->kernel_times[loop.end] - run->kernel_times[loop.first]);
    return outside <= max(all / MOST_OUTSIDE_PART, MOST_WARM_UP_STEPS * (all - outside) / steps) &&
           !is_stage_of_chunks(run, loop, (Ops){run->all.first, loop.first}, OP_UPLOAD, steps) &&
           !is_stage_of_chunks(run, loop, (Ops){loop.end, run->all.end}, OP_DOWNLOAD, steps);
}

// ---- The result

// Of the steps in the sample, those that are nearest to the usual length.
static const int *steps_to_draw(const Run *run, const Limits *limits, const Marks *marks) {
    const int *best = marks->ops;
    Nanos least_error = INT64_MAX;
    for (const int *mark = marks->ops; mark + STEPS_DRAWN < marks->ops + marks->count; mark++) {
        Nanos error = 0;
        for (int i = 0; i < STEPS_DRAWN; i++) error += llabs(time_of_step(run, mark + i) - limits->usual_time);
        if (*mark < run->sample.first || *mark >= run->sample.end || error >= least_error) continue;
        least_error = error;
        best = mark;
    }
    return best;
}

static Steady steady_steps(const Run *run, const Sort *marker) {
    const Limits limits = limits_of(run, marker);
    Marks marks = marks_of(run, marker, run->all);
    Ops loop = usual_steps(run, &limits, &marks);
    free(marks.ops);
    if (!loop.end) return (Steady){0};
    loop = with_ends(run, &limits, loop);
    marks = marks_of(run, marker, loop);
    Steady steady = {0};
    const int least = are_few_enough((loop.end - loop.first) / marks.count) ? FEW_STEPS : LEAST_STEPS;
    if (marks.count >= least && is_whole_computation(run, marker, loop, marks.count)) {
        // The drawn steps begin as far before their marker as the first step does.
        const int *drawn = steps_to_draw(run, &limits, &marks);
        const int lead = (marks.ops[0] - loop.first) % (drawn[1] - drawn[0]);
        steady = (Steady){.count = marks.count,
                          .first_call = trace.ops[loop.first].call,
                          .end_call = trace.ops[loop.end - 1].call + 1,
                          .drawn = {drawn[0] - lead, drawn[STEPS_DRAWN] - lead}};
    }
    free(marks.ops);
    return steady;
}

Steady find_steady(const Model *model, Scope scope) {
    Run run = read_run(model, scope);
    const Sort *marker = choose_marker(&run);
    Steady steady = {0};
    if (marker) steady = steady_steps(&run, marker);
    free(run.kernel_times);
    free(run.sorts);
    free(run.kernels);
    return steady;
}
