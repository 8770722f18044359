// The third stage: where the time went. The critical path is the chain of work and waits that sets the run's end. It
// covers every moment exactly once, so its parts add up to the whole. None of this needs to know any mistake.
#pragma once

#include "../replay/replay.h"

// What a moment on the path was spent on. The first kinds are those of work, in OpKind's order.
typedef enum {
    ISSUING = OP_RECORD,  // calls that take their usual few microseconds, and the start of what they issue
    INSIDE_CALL,          // a call's own cost, where that is more
    BETWEEN_POLLS,        // the work had ended, and a polling loop had not yet noticed
    HOST_CODE,            // the program's own code
    LATE_START,           // an operation was ready and did not start, for no known reason
    FAULTS_OF_WORK,       // an operation waited for managed pages
    FAULTS_OF_HOST,       // the host's code did, after the call
    SPENDINGS
} Spending;

static inline bool is_on_gpu(Spending spending) { return spending < ISSUING || spending == FAULTS_OF_WORK; }

// Why an operation on the path came after the one before it.
typedef struct {
    Cause cause;  // NO_CAUSE if nothing but the host's own time lies between them
    int call;     // that made the wait
    int op;       // that it waited for, or NONE
    bool is_across_gpus;
} Wait;

#define NO_WAIT ((Wait){.cause = NO_CAUSE, .call = NONE, .op = NONE})

// ---- critical_path.c

const char *cause_name(Cause cause);  // for scripts

typedef struct {
    Span span;
    Spending spending;
    int call;  // whose time it is, or that issued the operation, or that follows the host's code
    int op;    // or NONE
    Wait wait;
} Segment;

typedef struct {
    Segment *segments;
    int count;
    bool *is_critical;  // for each call: whether it, or its work, is on the path
} CriticalPath;

CriticalPath *find_critical_path(const Model *model, const Baseline *baseline);

// ---- account.c

// The segments of one kind at one line.
typedef struct {
    Spending spending;
    int call;  // the longest of them, which stands for all. NONE if the part sums up several lines
    int op;
    int gpu;  // of work: the GPU that all of it ran on, or NONE
    Nanos time;
    int count;  // of calls or operations
    Wait wait;  // the one that came before most of their time
    int percent;
    bool mixes_kernels;  // it sums up different kernels of a graph, so no single name fits it
} Part;

// Five lines can be read at a glance, and there is one more for the rest.
enum { MAX_PARTS = 6 };

typedef struct {
    Nanos length;
    Part parts[MAX_PARTS];  // largest first. Their times add up to `length`, and their percentages to 100
    int count;
    Part largest_off_gpu;    // among all lines, shown or not
    Part largest_slow_copy;  // likewise
    Nanos slow_copy_time;    // of all the copies and page faults that are far slower than a link allows
} Account;

// The account of some of the run's time, without the `overhead` that tracing added to the host's calls.
Account account_for(const CriticalPath *path, const Stretch *time, Nanos overhead);

// What tracing added to the calls that the path passes in that time. It is a quick estimate, with no replay.
Nanos overhead_on_path(const CriticalPath *path, const Stretch *time);

// The last part sums up what is too small to list.
static inline bool is_the_rest(const Part *part) { return part->spending == SPENDINGS; }
