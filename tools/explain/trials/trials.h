// The fourth stage: what would help. Suspects are the calls that a cure would change. A trial replays the run with some
// cures, and the trials that gain most become findings.
#pragma once

#include "../account/account.h"

// A finding must save this share of the time. Less is within the error of the replay on a GPU's trace.
#define LEAST_SHARE 0.1

// ---- suspects.c

typedef struct {
    Cure cure;
    int call;      // to change
    int late;      // the operation that was late, or NONE
    int culprit;   // the one that it waited for, or NONE
    Nanos weight;  // for choosing which of many to name
} Suspect;

typedef struct {
    Suspect *all;
    int count;
    Cures *of_call;  // the cures that would change each call. Some change more calls than they accuse
} Suspects;

// What the earlier stages and the suspects have found. Nothing changes it afterwards.
typedef struct {
    const Model *model;
    const Baseline *baseline;
    const CriticalPath *path;
    const Suspects *suspects;
} Evidence;

Evidence gather_evidence(void);  // runs the earlier stages, and finds the suspects

// ---- suspect_paging.c

void describe_paging(const Change *change,
                     Finding *finding);  // names who waited for the pages that the change prefetches

// ---- floor.c

typedef struct {
    Nanos time;
    Resource busiest;     // SLOTS stands for the kernels
    int gpu;              // whose resource that is, or NONE for a chain of kernels on several
    Nanos unchained;      // what the time would be if no kernel needed another
    Nanos two_way_delay;  // the part of the time that copies in the other direction add
} Floor;

// No order of the scope's work, once it has been changed, is faster than this.
Floor floor_of(const Model *model, const Change *change);

// ---- advice.c

typedef struct {
    Nanos length;           // of the scope, without
    Nanos overhead;         // what tracing added
    Finding stalls[CURES];  // greatest gain first
    int count;
    Change first_fix;      // the first finding's change,
    int first_call;        // and a call that it names
    Floor floor;           // with every fix made
    Finding *needed_wait;  // if there is no finding: a wait that looks like one, but protects data; or NULL
} Advice;

Advice advise(const Evidence *evidence, Scope scope);

Nanos best_of(const Evidence *evidence, Scope scope);  // the least time that the data allows, or 0 if it is not known

// What the scope would gain if the waits like this one were dropped, as far as the data allows.
Nanos gain_without(const Evidence *evidence, Scope scope, Wait wait);
