// What explain's report and that of --races both say of a run's kernels and its library.
#pragma once

#include "../../trace/findings.h"

// ---- kernel_names.c

KernelCounts count_kernels(void);  // of the whole run
void shorten_kernel_names(void);   // for op_description

// ---- libraries.c. Each returns NULL for a program that calls CUDA itself

const Library *find_library(void);

// Each is one or more sentences. A NULL leaves the usual words.
typedef struct {
    const char *name;
    bool only_adds;              // the program calls CUDA itself too, so these words follow the usual ones
    const char *for_host;        // the host used a buffer too early
    const char *for_streams;     // one stream must wait for another
    const char *for_used_again;  // the later one writes, perhaps to memory that the library has handed out again
    bool has_pool;               // it carves its arrays out of large blocks
} RaceCures;

const RaceCures *find_race_cures(void);
