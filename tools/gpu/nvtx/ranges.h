// The program's NVTX ranges. They arrive when NVTX_INJECTION64_PATH names a library that has this folder in it.
#pragma once

// Appends all the ranges so far to trace.ranges. One that is still open ends now.
void collect_ranges(void);

const char *ranges_notice(void);  // a sentence on the ranges that found no room, or NULL

// The tracer defines this. It is called just before a range begins whose name, apart from its numbers, is new. That
// may be in any thread and before CUDA has started, which goes for trace_now() too. No lock is held for either.
void on_new_range_name(void);
