// What the search for a run's main loop works with. It goes by the work's names and times, and needs no lines.
//
// The middle half of the kernel time is taken as a sample of the loop. A kernel that recurs evenly there is the
// *marker*, which cuts the run into steps. The loop reaches as far as the steps are like those of the sample.
#pragma once

#include "report.h"

// With fewer than LEAST_STEPS, a run is short enough to be read whole. But a few are enough if they are large, as those
// of a network are, or if the program is in Python, whose start-up always hides them.
enum { LEAST_STEPS = 16, FEW_STEPS = 5, OPS_OF_LARGE_STEP = 64 };

static inline bool are_few_enough(int ops_of_step) { return trace.is_python || ops_of_step >= OPS_OF_LARGE_STEP; }

// A step may take this many times as long as the longest of the sample, or this part of the shortest.
enum { MOST_UNEVEN = 2 };

// Kernels of one name, or copies of one direction and about one size.
typedef struct {
    int op;  // one of them
    int in_sample;
    int in_step;        // while a step is being looked at
    int before, after;  // how many the loop has taken in at its two ends
} Sort;

typedef struct {
    const Model *model;
    Ops all, sample;
    Nanos *kernel_times;  // for each operation: of all before it
    Sort **sorts;         // for each operation; NULL for those that are passed over
    Sort **kernels;       // the sorts of kernel in the sample, rarest first
    int kernel_count;
} Run;

// Step N goes from one launch of the marker to the next.
typedef struct {
    int *ops;
    int count;
} Marks;

// ---- marker.c

Run read_run(const Model *model, Scope scope);
const Sort *choose_marker(const Run *run);  // or NULL
Marks marks_of(const Run *run, const Sort *marker, Ops ops);
uintptr_t key_of_sort(const TraceOp *op);
Nanos median_of(Nanos *values, int count);  // which it sorts
