// Takes a sample of a run, and finds in it the kernel that marks the steps of the main loop.
#include <stdlib.h>

#include "steady.h"

// An outer loop whose own work is less than a fiftieth of the operations, such as a log line, does not set the step.
enum { RARE_PART = 50 };

// Each marker that is tried costs a pass over the sample.
enum { MOST_MARKERS_TRIED = 16 };

// Steps are alike if at most this share of their operations would have to move to another step to make them all equal.
// In traces of real networks it was 0.3 or more for parts of a step, and less than 0.05 for whole steps.
#define MOST_MISPLACED 0.25

// A layer of a network has at least this many kernels.
enum { OPS_OF_A_LAYER = 8 };

// ---- The sample

uintptr_t key_of_sort(const TraceOp *op) {
    if (op->kind == OP_KERNEL) return (uintptr_t)op->name;
    return (uintptr_t)__builtin_clzll(op->bytes | 1) * OP_RECORD + op->kind;
}

static int op_at_kernel_time(const Run *run, Nanos time) {
    int op = run->all.first;
    while (op < run->all.end && run->kernel_times[op] < time) op++;
    return op;
}

static int rarest_first(const void *a, const void *b) {
    const Sort *left = *(Sort *const *)a;
    const Sort *right = *(Sort *const *)b;
    return left->in_sample != right->in_sample ? COMPARE(left->in_sample, right->in_sample)
                                               : COMPARE(left->op, right->op);
}

// The sample has half of the steps, but for one at its edge.
enum { LEAST_IN_SAMPLE = LEAST_STEPS / 2 - 1 };

// It takes two steps to compare one with another.
enum { LEAST_MARKS = 3 };

Run read_run(const Model *model, Scope scope) {
    Run run = {.model = model,
               .all = {model->calls[scope.first_call].first_op, model->calls[scope.end_call].first_op},
               .kernel_times = allocate(trace.op_count + 1, sizeof *run.kernel_times),
               .sorts = allocate(trace.op_count, sizeof *run.sorts)};
    void *by_key = NULL;
    int last_launch = NONE;
    for (int i = run.all.first; i < run.all.end; i++) {
        const TraceOp *op = &trace.ops[i];
        const bool counts = has_run(op) && covers(model, scope, op->call);
        run.kernel_times[i + 1] = run.kernel_times[i] + (counts && op->kind == OP_KERNEL ? length_of(op) : 0);
        if (!counts || op->call == last_launch) continue;  // a graph's first kernel stands for the rest of it
        if (op->kind == OP_KERNEL) last_launch = op->call;
        Sort **sort = (Sort **)slot_in(&by_key, key_of_sort(op));
        if (!*sort) *sort = copy_of(&(Sort){.op = i}, sizeof **sort);
        run.sorts[i] = *sort;
    }
    const Nanos quarter = run.kernel_times[run.all.end] / 4;
    run.sample = (Ops){op_at_kernel_time(&run, quarter), op_at_kernel_time(&run, 3 * quarter)};
    for (int op = run.sample.first; op < run.sample.end; op++)
        if (run.sorts[op] && ++run.sorts[op]->in_sample == LEAST_MARKS && trace.ops[op].kind == OP_KERNEL)
            *APPEND(run.kernels, run.kernel_count) = run.sorts[op];
    if (run.kernel_count) qsort(run.kernels, run.kernel_count, sizeof *run.kernels, rarest_first);
    return run;
}

// ---- The marker

Marks marks_of(const Run *run, const Sort *marker, Ops ops) {
    Marks marks = {0};
    for (int op = ops.first; op < ops.end; op++)
        if (run->sorts[op] == marker) *APPEND(marks.ops, marks.count) = op;
    return marks;
}

static int least_first(const void *a, const void *b) { return COMPARE(*(const Nanos *)a, *(const Nanos *)b); }

Nanos median_of(Nanos *values, int count) {
    qsort(values, count, sizeof *values, least_first);
    return values[count / 2];
}

// Whether steps of about one size make up most of the sample.
static bool recurs_evenly(const Run *run, const Sort *marker) {
    const Marks marks = marks_of(run, marker, run->sample);
    Nanos *sizes = allocate(marks.count, sizeof *sizes);
    for (int i = 1; i < marks.count; i++) sizes[i - 1] = marks.ops[i] - marks.ops[i - 1];
    const Nanos usual = median_of(sizes, marks.count - 1);
    Nanos in_even_steps = 0;
    for (int i = 0; i < marks.count - 1; i++)
        if (max(sizes[i], usual) <= MOST_UNEVEN * min(sizes[i], usual)) in_even_steps += sizes[i];
    free(sizes);
    free(marks.ops);
    return 2 * in_even_steps > run->sample.end - run->sample.first &&
           (marks.count >= LEAST_IN_SAMPLE || are_few_enough((int)usual));
}

// A kernel that is missing from a few steps is a little rarer than one that is in them all, which counts them better.
static const Sort *commonest_like(const Run *run, int index) {
    enum { MISSING_PART = 3 };
    const int count = run->kernels[index]->in_sample;
    int last = index;
    while (last + 1 < run->kernel_count && run->kernels[last + 1]->in_sample <= count + count / MISSING_PART) last++;
    return recurs_evenly(run, run->kernels[last]) ? run->kernels[last] : run->kernels[index];
}

static const Sort *first_even(const Run *run, int first, int end) {
    for (int i = first; i < end && i < first + MOST_MARKERS_TRIED; i++)
        if (recurs_evenly(run, run->kernels[i])) return commonest_like(run, i);
    return NULL;
}

// The rarest kernel belongs to the outermost loop: to the step, and not to a layer inside it. NULL if there is none.
static const Sort *marker_of_many_steps(const Run *run) {
    int first = 0;
    while (first < run->kernel_count && run->kernels[first]->in_sample < LEAST_IN_SAMPLE) first++;
    int rare = first;
    for (int ops = 0; rare < run->kernel_count; rare++) {
        ops += run->kernels[rare]->in_sample;
        if (ops >= (run->sample.end - run->sample.first) / RARE_PART) break;
    }
    const Sort *marker = first_even(run, rare, run->kernel_count);
    return marker ? marker : first_even(run, first, rare);
}

// ---- Whole steps, and parts of them

// What a marker's steps in the sample are made of.
typedef struct {
    bool are_alike;
    bool mostly_copy;  // between the host and the GPU
    int usual_size;
} Makeup;

// The operations that a step has beyond its share of each sort, among `step_count` steps.
static double surplus_of(const Run *run, Ops step, int step_count) {
    double surplus = 0;
    for (int op = step.first; op < step.end; op++)
        if (run->sorts[op]) run->sorts[op]->in_step++;
    for (int op = step.first; op < step.end; op++) {
        Sort *sort = run->sorts[op];
        if (!sort) continue;
        const double beyond = sort->in_step - (double)sort->in_sample / step_count;
        if (beyond > 0) surplus += beyond;
        sort->in_step = 0;
    }
    return surplus;
}

static bool has_transfer(Ops step) {
    for (int op = step.first; op < step.end; op++)
        if (is_transfer(trace.ops[op].kind)) return true;
    return false;
}

static Makeup makeup_of(const Run *run, const Sort *marker) {
    const Marks marks = marks_of(run, marker, run->sample);
    double misplaced = 0;
    int copying = 0;
    for (int i = 1; i < marks.count; i++) {
        const Ops step = {marks.ops[i - 1], marks.ops[i]};
        misplaced += surplus_of(run, step, marks.count);
        copying += has_transfer(step);
    }
    const int size = marks.ops[marks.count - 1] - marks.ops[0];
    free(marks.ops);
    return (Makeup){.are_alike = misplaced <= MOST_MISPLACED * size,
                    .mostly_copy = 2 * copying >= marks.count,
                    .usual_size = size / (marks.count - 1)};
}

// A kernel can recur evenly and still mark only parts of the real step. Those differ from each other, as the forward
// and the backward pass do. Or they are layers, which leave it to the loop around them to fetch input and read results.
const Sort *choose_marker(const Run *run) {
    const Sort *inner = marker_of_many_steps(run);
    const Sort *outer = first_even(run, 0, run->kernel_count);
    const Makeup part = inner ? makeup_of(run, inner) : (Makeup){0};
    const Makeup whole = outer ? makeup_of(run, outer) : (Makeup){0};
    const bool is_layer = !part.mostly_copy && whole.mostly_copy && part.usual_size >= OPS_OF_A_LAYER;
    if (whole.are_alike && (!part.are_alike || is_layer)) return outer;
    return part.are_alike ? inner : NULL;
}
