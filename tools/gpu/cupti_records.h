// The tracer for a real GPU. CUPTI calls it at the start and end of each call that matters, and hands it records of the
// work that the GPU did. Both carry the call's id, and ids rise with time.
#pragma once

#include <cupti.h>

#include "../trace/calls.h"

// ---- What is noted while the program runs

typedef struct {
    CUhostFn function;
    CUstreamCallback callback;  // in its place, from cudaStreamAddCallback
    void *data;
    uint32_t stream;
    uint64_t start, end;
} HostFunction;

// A target's index is CUPTI's id of a stream, or the id of the call that recorded an event.
typedef struct {
    TraceCall call;
    uint32_t id;
    uint32_t outer_id;  // if it is only a part of that call; otherwise 0
    uint32_t context;   // that was current, or that a wait for a device names; or 0
    int error;
    const HostFunction *host_function;
} RawCall;

// What decides how many of a kernel's blocks fit on a GPU.
typedef struct {
    float blocks;
    uint32_t shared_bytes;
    uint16_t warps, registers, device;
} Shape;

// Its stream is CUPTI's id. Its call, and the `after` of a wait, are ids of calls.
typedef struct {
    TraceOp op;
    Shape shape;
} RawOp;

typedef struct {
    RawCall *calls;
    RawOp *ops;
    int call_count, op_count;
} Records;

// ---- cupti_portions.c: keeps them, in bounded memory. Any thread may call these

void keep_call(const RawCall *call, bool may_cut_after);
void keep_op(const RawOp *op);

// All that is kept, with the time of the rest cut out. Also fills in trace.sample.
Records join_portions(void);
Nanos joined_time(Nanos time);                   // of the host, after those cuts
bool is_cut_between(Nanos first, Nanos second);  // two such times

// ---- cupti_callbacks.c: the calls

extern const char *crashed_call;  // or NULL
extern Site crash_site;

CUptiResult watch_calls(bool with_sites);
Nanos own_time_per_call(void);  // that the tracer took to note a call and its line

// ---- cupti_order.c: what the driver's calls mean for order

// One of CUDA's functions.
typedef struct {
    const char *name;  // without its suffixes
    Role role;
    Effect effect;
    Form form;
    bool is_per_thread;  // stream 0 means the calling thread's own
    bool only_asks;
} CallKind;

// `outer` is the call that the program itself made.
void enter_driver_call(const CallKind *kind, const CUpti_CallbackData *call, RawCall *outer);
void leave_driver_call(const CallKind *kind, const CUpti_CallbackData *call, RawCall *outer);
bool is_capture_open(void);

// ---- cupti_records.c: the GPU's work, and descriptions of the GPU and its streams. Not for two threads at once

// Some record says that this stream belongs to that context.
typedef struct {
    uint32_t id, context;
} Belonging;

enum { MOST_DEVICES = 64 };

typedef struct {
    CUpti_ActivityDevice4 devices[MOST_DEVICES];
    CUpti_ActivityStream *streams;
    Belonging *legacy_streams, *used_streams;
    int stream_count, legacy_count, used_count;
} Descriptions;

extern Descriptions described;

void take_record(const CUpti_Activity *record);
RawOp raw_op(OpKind kind, uint32_t stream, uint32_t call, uint64_t start, uint64_t end);  // for any thread

// ---- cupti_assembly.c

void assemble_trace(void);  // turns all of that into `trace`, once

// ---- cupti_contexts.c

void note_contexts(const CUpti_Activity *record);
void note_context_use(uint32_t context, uint32_t call_id);

// Comes after all the records, and before the questions below. It may set trace.mixes_contexts. `call_of` turns one of
// CUPTI's ids into an index of trace.calls, or NONE.
void sort_out_contexts(int (*call_of)(uint32_t id));

// A program's only GPU is GPU 0 of the trace, whichever device it is.
uint32_t first_device_used(void);
bool uses_several_gpus(void);
bool uses_gpu(int gpu);
int gpu_of_device(uint32_t device);
int gpu_of_context(uint32_t id);  // or NONE if that is not known

// ---- cupti_rivals.c

void turn_away_other_profilers(void);
bool has_turned_away_a_profiler(void);
