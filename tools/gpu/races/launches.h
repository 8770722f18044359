// The parameters of the driver's two usual launch calls, as a callback is given them. The toolkit's header for these
// needs types that cuda.h does not declare.
#pragma once

#include <cuda.h>

// A launch passes its arguments in one of two ways: a pointer to each, or one buffer among its extra options.
typedef struct {
    void *const *each;
    void *const *extra;
} Arguments;

typedef struct {
    CUfunction kernel;
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    Arguments arguments;
} PlainLaunch;

typedef struct {
    const CUlaunchConfig *configuration;
    CUfunction kernel;
    Arguments arguments;
} ExtendedLaunch;
