// The record of what ran when. A source (CUPTI or the simulator) fills it; drawings and findings read it.
#pragma once

#include "../order/conflicts.h"

enum { LEGACY_STREAM = 0, TRACE_LIMIT = 1000000 };

// A trace keeps this many GPUs apart, which is as many as a large server has.
enum { TRACE_GPU_LIMIT = 8 };

typedef uintptr_t Site;  // an address in the program's code, or what site_here() gave, or 0 if unknown

typedef enum {
    OP_KERNEL,
    OP_UPLOAD,
    OP_DOWNLOAD,
    OP_DEVICE_COPY,
    OP_MEMSET,
    OP_HOST_FUNCTION,
    // The rest only order other work. They take no time and are not drawn.
    OP_RECORD,
    OP_WAIT,
    OP_MARKER,
} OpKind;

// One piece of work in a stream.
typedef struct {
    OpKind kind;
    const char *name;
    int stream;  // index into trace.streams
    int call;    // index into trace.calls: the call that issued it
    int queue;   // hardware queue, or NONE
    int after;   // the record that an OP_WAIT waits for, or NONE
    Nanos start, end;
    size_t bytes;
    size_t mapped_bytes;     // that a kernel read from host memory, across the link
    size_t refetched_bytes;  // of those, the ones that an earlier kernel had read, with no write in between
    Nanos computing;         // how long a kernel with such reads would have taken without them
    double fill;             // the share of the GPU's block slots that a kernel wants; above 1 it runs in waves
    bool pageable;           // a copy whose host side is not pinned
    bool link_bound;         // a kernel that waited for mapped memory more than it computed; only the simulator knows
    bool first_launch;       // of this kernel, which is when it is loaded
    bool in_graph;           // the graph, not the stream, says what it waits for
    bool between_gpus;       // an OP_DEVICE_COPY from one GPU's memory to another's,
    bool through_host;       // which has no peer access and so crosses both GPUs' links
    int from_gpu, to_gpu;    // of such a copy
} TraceOp;

// What a call is for. calls.c has the table.
typedef enum {
    CALL_OTHER,
    CALL_SYNC,
    CALL_QUERY,
    CALL_LAUNCH,
    CALL_COPY,  // or a memset
    CALL_ASYNC_COPY,
    CALL_ALLOCATE,  // or pin
    CALL_FREE,      // or unpin; not in stream order
    CALL_LAST_ERROR,
    CALL_CREATE,   // a stream, an event, a graph or a library's handle
    CALL_DESTROY,  // one of those, or free in stream order
    CALL_BEGIN_CAPTURE,
    CALL_END_CAPTURE,
    CALL_LOAD,   // may load a kernel without launching it
    CALL_PROBE,  // the driver's answer to a question, which may well be an error
    CALL_START_PROFILE,
    CALL_STOP_PROFILE,
} Role;

// What a call of the driver means for order, beyond the work that it issues. calls.c has this table too.
typedef enum {
    NO_EFFECT,
    LAUNCHES,
    CREATES_STREAM,
    MAKES_GRAPH,
    REGISTERS,
    HIDES_ACCESSES,  // it makes a texture or a surface
    LOCATES_VARIABLE,
    MAY_END_CONTEXT,
    ADDS_HOST_FUNCTION,
    HIDES_ORDER,  // it orders work by other means than streams and events
    // The rest are waits, if they succeed.
    AWAITS_STREAM,
    AWAITS_EVENT,
    AWAITS_TIMER,
    AWAITS_DEVICE,
} Effect;

// What else a reader asks about a call. calls.c has these tables too.
typedef enum {
    USES_POOL,     // it allocates or frees in stream order
    BUILDS_GRAPH,  // it is a step from a capture to a graph that can be launched
    INSTANTIATES,  // it is the last of those
    QUERIES_EVENT,
    ALLOCATES_MANAGED,
    PREFETCHES,
    PINS,
    ONLY_ASKS,      // or chooses a GPU. If it has no other role, it matters only when it fails or is slow
    TELLS_NOTHING,  // the compiler adds it, or it cannot fail
} Trait;

// What a sync, a query that succeeded or an elapsed time was about. A sync with NO_TARGET waits for the whole device.
typedef struct {
    enum { NO_TARGET, A_STREAM, AN_EVENT, A_TIMER } kind;
    int index;  // of the stream, or of the event's record in trace.ops; NONE if it has none
    int start;  // the record of a timer's first event
} Target;

// One call of the CUDA runtime, as the host saw it.
typedef struct {
    const char *name;
    Role role;
    Nanos start, end;
    Site site;
    int thread;    // 0 is the first
    Nanos queued;  // it began this long before `start`, and waited for other threads' calls
    Target target;
    int gpu;  // the thread's current device
} TraceCall;

// Two that are ordered touch the same bytes, and one writes. So the order between them is needed.
typedef struct {
    int first, second;  // operations; `second` is NONE for the host,
    int call, thread;   // which then did so before this call
    Nanos time;         // and not before this time
    bool carries;       // the second reads what the first wrote
    bool is_unordered;  // nothing orders the two. Both are atomic, so this is no race, but they do not commute
} TraceUse;

typedef struct {
    int number;     // what drawings and findings call it
    bool blocking;  // ordered against the legacy default stream
    int priority;   // as CUDA counts: 0 is the default, and a lower number is more urgent
    int gpu;
    bool is_legacy;  // it is its GPU's legacy default stream. That of GPU 0 is always stream LEGACY_STREAM
} TraceStream;

// Managed pages that moved on demand, because one side touched them while the other had them.
typedef struct {
    int op;     // that touched them, or NONE for the host's own code,
    int call;   // which then did so before this call,
    Site site;  // at this line
    Site allocated_at;
    size_t bytes;
    Nanos time;  // that the faults added to the operation, or to the host's code
    int thread;  // whose code that was
} TracePaging;

// A named stretch of the host's time: an NVTX range, or one variant of a lesson.
typedef struct {
    const char *name;
    Nanos start, end;
} TraceRange;

// Why a conflict may be no race: what cannot be seen.
typedef enum {
    NO_DOUBT,
    UNSEEN_ORDER,
    UNSEEN_CONSTANT,  // whether a kernel reads it
    UNSEEN_PART       // of an array, that a kernel's bulk copies use
} Doubt;

typedef struct {
    const char *name;
    long launches;
} KernelCount;

// In the order of their first launches. A name is known by its address.
typedef struct {
    KernelCount *all;
    int count;
    void *numbers;  // by name, from 1
} KernelCounts;

static inline void tally_launch(KernelCounts *counts, const char *name) {
    intptr_t *number = (intptr_t *)slot_in(&counts->numbers, (uintptr_t)name);
    if (!*number) {
        APPEND(counts->all, counts->count)->name = name;
        *number = counts->count;
    }
    counts->all[*number - 1].launches++;
}

// How far a search for races on a GPU got.
typedef struct {
    long launches, copies;
    long missed;     // of those, how many were not seen, or only in part
    long unguarded;  // copies of pinned memory whose host side was not watched
    long doubts;     // conflicts that something which cannot be seen may have ordered
    long early;      // launches that may start before the kernel ahead of them has ended
    const struct Party *first_missed;
    const char *first_early;  // kernel
    struct Finding *doubt;    // the first
    Doubt reason_for_doubt;
    KernelCounts kernels;
    int threads;        // that called CUDA
    bool has_accesses;  // some kernel was seen to touch memory
    bool has_graphs, has_textures;
    bool has_refused_call;  // a system call failed on the buffer of a queued copy, it seems
    const char *refusal;    // why no kernel could be seen, or NULL
} Checked;

// What a source declares about itself, so that no reader has to know which one it is.
typedef struct {
    const char *card;   // the GPU's name
    bool is_simulated;  // only for labels: a simulated time must never pass for a measured one
    bool sees_data;     // it has recorded each TraceUse, and checked for races and bad accesses
    bool
        hides_loading;  // a call such as cudaFuncGetAttributes can load a kernel, and `first_launch` does not show that
    bool lacks_priorities;
    int copy_engines;
    int launch_queue_depth;  // once this many operations have not ended, a launch waits for room; 0 if it never does
    Nanos call_overhead;     // what recording adds to each call,
    Nanos launch_overhead;   // and to a launch besides,
    Nanos work_overhead;     // and to the start of each kernel,
    Nanos graph_overhead;    // and to the launch of a graph, for each operation in it
    long link_bytes_per_us;  // of a large pinned copy
    int two_way_percent;     // how much longer an upload and a download take together than the longer one takes alone,
                             // as a share of the shorter one: 0 if they never slow each other, 100 if they gain nothing
} Source;

// A source may keep only parts of a long run, from all over it, and join them with no time between.
typedef struct {
    int parts;
    long calls_left_out;
    long unmarked_left_out;  // more calls, which lay outside cudaProfilerStart and cudaProfilerStop
    Nanos time_left_out;
} Sample;

// Operations and calls are in the order of issue.
typedef struct {
    Source source;
    TraceOp *ops;
    TraceCall *calls;
    TraceStream *streams;
    TraceRange *ranges;
    TraceUse *uses;          // only if they were requested, and the source sees data
    TracePaging *pagings;    // only if the source sees data
    struct Finding *faults;  // races, bad accesses and failed calls
    int op_count, call_count, stream_count, range_count, use_count, paging_count, fault_count;
    Order order;            // if the trace began with the program, operation N is its step N
    bool truncated;         // TRACE_LIMIT operations or calls were reached, and the rest left out
    long dropped_records;   // that the source lost
    bool mixes_contexts;    // the record does not keep the program's contexts apart, as when one GPU has two
    bool hides_peer_order;  // a copy between two GPUs ordered their work in a way that is not recorded
    bool has_managed_variables;
    Sample sample;
    Checked checked;
    bool is_python;   // the program is, so an interpreter runs between its calls
    bool is_pytorch;  // the program is, so cures are put in its words
    bool is_cupy;     // likewise. The names of the user's own CuPy kernels do not show it
} Trace;

// What a reader asks of the source.
typedef struct {
    bool holds_faults;              // do not print faults as they happen: the reader will report them
    bool poisons_memory;            // fill new memory with something other than zeros
    bool wants_uses;                // record each TraceUse
    void (*on_free)(void *memory);  // call this for each free(), if the source can see it
    volatile int ending_signal;     // this signal is ending the program: stop at the next safe moment
} Request;

extern Trace trace;
extern Request request;

static inline bool is_work(OpKind kind) { return kind < OP_RECORD; }
static inline bool has_run(const TraceOp *op) { return is_work(op->kind) && op->end; }
static inline bool is_transfer(OpKind kind) { return kind == OP_UPLOAD || kind == OP_DOWNLOAD; }
static inline int gpu_of(int op) { return trace.streams[trace.ops[op].stream].gpu; }
static inline bool is_default_stream(int stream) { return stream == LEGACY_STREAM || trace.streams[stream].is_legacy; }

// ---- trace.c

int gpu_count(void);             // up to the last that has a stream
int default_stream_of(int gpu);  // the legacy one. A GPU that has any stream has this
const char *op_kind_name(OpKind kind);
char *op_description(OpKind kind, const char *name);
const char *short_kernel_name(const char *name);
void name_kernel(const char *name, const char *shown);  // for a reader that knows a better short name
char *stream_name(int stream);                          // with its GPU, if there are several
int printable_length(const char *text);                 // of the UTF-8 character there, or 0 if it is not printable
TraceRange *sorted_ranges(void);                        // a copy, by their start and outermost first

// ---- ordering.c

void order_trace(void);               // fills trace.order from the operations, once
void add_stream_lanes(Order *order);  // to an empty order, so that stream N is its lane N

// ---- calls.c

Role role_of(const char *call);  // the name must last
Effect effect_of(const char *call);
bool has_trait(const char *call, Trait trait);
bool names_library_call(const char *range);  // CUB and Thrust put a range around each of their calls
void add_call(TraceCall call);               // a tight polling loop is kept as one long call
bool call_waits(const TraceCall *call);
bool only_fills(const TraceOp *op);  // it writes one value all over a buffer
int first_call_from(Nanos time);
int first_op_from(int call);

// ---- sites.c

// The calls that led here. In a Python program their lines are those of the user's Python files. A source uses one of
// the two.
Site site_here(void);        // not for two threads at once
Site light_site_here(void);  // for any threads at once. In Python it has only lines, so it passes through no library

const char *trace_site(Site site);                      // "file.cu:12", or NULL
bool passes_through(Site site, const char *libraries);  // a frame of its stack is in a file of this pattern
void name_site(Site site, const char *line);            // for a source that knows a site's line itself
const char *trace_callers(Site site);                   // ", called from file.cu:30", or empty

// Whether one function, in a file of this pattern, made both calls.
bool come_from_one_function(Site first, Site second, const char *libraries);

enum { MAX_SITE_LINES = 3 };
typedef struct {
    const char *lines[MAX_SITE_LINES];  // innermost first
    int count;
} SiteLines;

// A part that can read an interpreter's stack sets this. It returns false if the call's lines are those of the C stack.
extern bool (*find_script_site)(Site *site);
Site site_with_lines(const SiteLines *lines);  // a new one, for that part. The lines must last

// ---- What a source provides

// Each returns NULL, or why nothing can be recorded. The first is for a reader that is loaded before any CUDA call.
const char *trace_whole_run(void);
const char *trace_start(void);
void trace_collect(void);  // brings `trace` up to date
Nanos trace_now(void);
const char *trace_notice(void);  // what a reader must be told first about this source; may be empty

// Only on a GPU, from a signal handler: the call that this thread is in has crashed.
void trace_crash(void);

// Only a source that runs the program itself can tell these.
typedef struct {
    Clock host;      // what the host has waited for
    int running_op;  // whose code is running, or NONE for the host's own
    long live_buffers, live_handles;
} TraceState;
TraceState trace_state(void);
