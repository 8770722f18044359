// A finding is data: what kind it is, who took part and where, and what it cost. The files words*.c make its sentences.
#pragma once

#include <stdio.h>

#include "buffers.h"

typedef enum {
    // Faults, which a source finds
    RACE,
    BAD_ACCESS,
    API_ERROR,
    UNINITIALIZED,
    // Faults that explain finds
    WRONG_TIMER,
    GRAPH_CAPTURE,
    // Stalls, which explain finds
    PAGEABLE_COPY,
    DEFAULT_STREAM,
    BLOCKING_CALL,
    ONE_STREAM,
    GPU_FULL,
    LAZY_LOADING,
    SHARED_QUEUE,
    SHARED_LINK,
    LAUNCH_BOUND,
    REPEATED_SETUP,
    SLOW_CALLBACK,
    WIDE_WAIT,
    ONE_PIECE,
    PRIORITY,
    MAPPED_MEMORY,
    PAGE_FAULTS,
    FINDING_KINDS,
    FIRST_STALL = PAGEABLE_COPY
} FindingKind;

// A stall is lost time, and a cure is a change to the program that wins it back. Some stalls have more than one.
typedef enum {
    // These change one thing, and leave the program's shape as it is
    PIN_MEMORY,
    SET_UP_ONCE,
    LOAD_EARLY,
    SHORTEN_HOST_FUNCTION,
    WAKE_AT_ONCE,
    NARROW_WAIT,
    RAISE_PRIORITY,
    SMALL_COPY_FIRST,
    COPY_TO_DEVICE,
    PREFETCH,
    // These issue the work in another way
    PASS_STREAM,
    WAIT_LATER,
    SPLIT_STREAM,
    ISSUE_ROUND_ROBIN,
    MERGE_OPERATIONS,
    CUT_INTO_CHUNKS,
    // These stand for hardware without a limit
    MORE_SLOTS,
    WIDER_LINK,
    // This one only asks what a wait costs, and is never advised
    DROP_EDGES,
    CURES,
    FIRST_REORDERING = PASS_STREAM
} Cure;

// What a cure means for the program's data.
typedef enum {
    DATA_UNKNOWN,
    DATA_KNOWN,            // the finding lists every order that must be kept
    BUFFERS_REUSED,        // so it does, but first the passes of a loop need a buffer each,
    RESULTS_USED_AT_ONCE,  // or the host must use their results later
    WAIT_NEEDED            // with those orders kept, the cure gains little
} DataAdvice;

// The cures in the words of the library that a program is written with. A NULL leaves the usual words.
typedef struct {
    const char *cures[CURES];
    const char *for_slow_loader;
    const char *way_to_order;  // what it has in place of cudaStreamWaitEvent
    bool only_adds;            // the program calls CUDA itself too, so these words follow the usual ones
} Library;

// An operation, or the host.
typedef struct Party {
    const char *name;  // NULL for the host
    OpKind kind;
    int stream;
    Site site;
    Nanos issued;  // when its call began
    Access access;
} Party;

// Two uses of the same bytes, which a cure would leave unordered. If the second is the host's, its site is that of the
// call that follows the use.
typedef struct {
    Party first, second;
} NeededOrder;

typedef struct Finding {
    FindingKind kind;
    Party subject;   // what was late, or at fault; of a race's two, the one issued second
    Party other;     // what it waited for, or raced with
    TraceCall call;  // that failed or held the host; for a bad access, only the site of the access
    Buffer buffer;
    Misuse misuse;
    long figure;          // what the kind's sentence counts: an error's code, an offset, bytes, chunks or a percentage
    bool across_threads;  // `subject` and `other` were issued by different threads
    int count;
    Nanos *times;  // of a fault: when the call was made, for each repeat

    // Only for a stall
    Cure cure;
    Nanos cost;                // what the cure would save
    double share;              // that, as a share of the run or the range
    bool is_of_steps;          // or rather of the run's steady steps
    const Library *library;    // or NULL
    struct Finding *together;  // a cause that must be cured as well, or NULL
    Site more_sites[3];        // other lines with the same mistake
    Site *changed_sites;       // every line that the cure changes
    int changed_count;
    bool pageable;             // `subject` or `other` is a copy of pageable memory
    bool is_between_gpus;      // `other` is a copy from one GPU to another
    bool goes_back_and_forth;  // managed pages do, between the host and a GPU
    bool takes_turns;          // while the host waited for `other`,
    int idle_gpu;              // this other GPU had nothing to do
    bool streams_cannot_help;  // a replay has shown it
    DataAdvice data;
    NeededOrder *orders;
    int order_count;
} Finding;

// ---- faults.c

enum { NOT_READY = 600, CRASHED = -2, MAX_FAULTS = 20 };

// Adds a fault to a list. Repeats at the same lines fold into one, which is returned; or NULL, if the list is full.
Finding *fold_fault(Finding **faults, int *count, Finding fault, Nanos when);

// Adds it to the trace's list, and prints it unless request.holds_faults.
void add_fault(Finding fault, Nanos when);
void add_if_failed(const char *call, Site site, int code, Nanos when);

// ---- words*.c

typedef struct {
    int code;
    const char *name, *text, *cure;
} Error;

const Error *find_error(int code);

typedef struct {
    const char *name, *what, *cost, *cure;  // `cost` may be empty
} Words;

FindingKind finding_for(Cure cure);
const char *finding_name(FindingKind kind);
int saving_percent(const Finding *stall);

// Lines for which `is_hidden` is true are not named, since the reader has never seen them. It may be NULL.
Words words_for(const Finding *finding, bool (*is_hidden)(Site site));
void print_finding(FILE *out, const Finding *finding);
void print_words(FILE *out, const char *label, Words words);  // `label` is "finding" or "note"
