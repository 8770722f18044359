// A stand-in for CUPTI, and for the calls and the work that it tells of. It follows CUPTI's headers.
#pragma once

#include <cupti.h>

#define SHARED __attribute__((visibility("default")))

// A context's number gives its ids. A stream's handle is its id.
enum { FIRST_CONTEXT_ID = 1, FIRST_LEGACY_ID = 10, FIRST_STREAM_ID = 20 };

SHARED extern uint64_t host_clock;
SHARED extern int current_context;  // its number, or -1
SHARED extern long callbacks_made;

// A call of the runtime, which makes one of the driver unless that name is NULL. Returns its id.
SHARED uint32_t make_call(const char *name, const char *driver_name, void *parameters, int result, uint64_t length);

SHARED void add_record(const void *record, size_t size);
SHARED void describe_machine(void);  // contexts 0 and 2 are on GPU 0, and 1 is on GPU 1

#define RECORD(Type, KIND, ...) add_record(&(Type){.kind = CUPTI_ACTIVITY_KIND_##KIND, __VA_ARGS__}, sizeof(Type))

static inline CUstream stream_handle(uintptr_t id) { return (CUstream)id; }
static inline CUevent event_handle(uintptr_t number) { return (CUevent)(1000 + number); }

SHARED int start_own_profiler(void);  // in a library of its own
