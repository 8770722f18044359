// In place of nvtx/: for lessons, which mark their own variants, and for a toolkit that lacks NVTX's headers.
#include <stddef.h>

#include "nvtx/ranges.h"

void collect_ranges(void) {}

const char *ranges_notice(void) { return NULL; }
