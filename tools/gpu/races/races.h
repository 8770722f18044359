// The source of accesses on a real GPU, for ./explain --races. sanitizer.c is told what the program does, and the files
// below keep track of it. A file here uses only those that are declared above it.
#pragma once

#include <cuda.h>
#include <pthread.h>
#include <ucontext.h>

#include "../../trace/calls.h"
#include "../../trace/findings.h"
#include "code.h"
#include "table.h"

// ---- buffers.c

typedef struct {
    uintptr_t base;
    Buffer buffer;
} Placed;

// A map starts as NULL. A new buffer replaces those that it overlaps.
void place_buffer(void **map, Placed buffer);
void remove_buffers(void **map, uintptr_t base, size_t bytes);
const Placed *buffer_in(void **map, uintptr_t base, size_t bytes);  // any that overlaps these bytes, or NULL

// ---- What the files below share

// Guards all of this folder's state. Nothing calls the driver while it holds this, since the driver has locks too.
extern pthread_mutex_t races_lock;

typedef struct {
    uintptr_t address;
    size_t bytes, rows, pitch;
    Access access;
    MemoryKind kind;   // of an allocation,
    const char *name;  // and of a variable
    int gpu;           // that has the allocation
} Area;

// The same touch in each of some neighbouring pages.
typedef struct {
    uintptr_t page;
    int page_count;
    Access access;
    bool is_strong;  // volatile, acquiring or releasing, if the toolkit can tell
    Touch touch;
} PageTouch;

static inline uintptr_t end_of_run(const PageTouch *run) { return run->page + (size_t)run->page_count * PAGE; }

// A launch of a matrix product, with certain arguments.
typedef struct {
    const char *call;  // the kernel and its arguments
    size_t size;
    PageTouch *touches;  // once they are known
    int touch_count;
} Product;

static inline uintptr_t first_byte(uintptr_t page, Touch touch) {
    return page + LINE * __builtin_ctzll(touch.lines) + __builtin_ctzll(touch.bytes);
}

// An operation, or one thing that the host did. They are checked in the order of issue, each once it is complete.
typedef struct Use {
    Toucher order;
    Party party;
    pthread_t thread;
    Area *areas;
    PageTouch *touches;  // a kernel's. Once it has been checked, only those of its flags are kept,
    Tensors tensors;     // and of these only the ones that are not exact
    Product *product;    // if it is one
    uintptr_t shape;     // the same for launches of one kernel with one grid
    size_t copied;       // bytes, if it is a copy
    int area_count, touch_count;
    int holds;             // by whoever may still add to it
    bool hides_order;      // from here on, the program has order that cannot be seen
    bool is_missed;        // not all that it touched was seen
    bool polls;            // it waited for a flag that it does not write itself
    bool has_unread_code;  // so a barrier is all that shows its bulk copies
    bool is_needed;
    struct Use *next;
} Use;

// ---- histories.c

typedef void Visit(void *context, History *history, const PageTouch *part);  // the part of a run with that history
typedef void RunVisit(void *context, PageTouch run);

void visit_histories(PageTouch run, Visit *visit, void *context);
void visit_range(uintptr_t address, size_t bytes, Access access, RunVisit *visit, void *context);
void visit_tensor(const Tensor *tensor, RunVisit *visit, void *context);

// Whether any use of the tensor, however small, would conflict with what the toucher did.
bool conflicts_with_all_of(const Toucher *toucher, const Tensor *tensor);
void mark_needed_uses(void);  // those that are in a history

// ---- checker.c

Use *new_use(Toucher order, Party party);  // held once
void let_go(Use *use);
void check_the_rest(void);

// Frees the uses that nothing can race with any more, and adds the places of the clocks that are left to the list.
void sweep_uses(Clock ***clocks, int *count);

// ---- products.c

Product *product_of(const char *call, size_t size);  // NULL if there are too many
void share_touches(Use *launch);                     // with its product, one way or the other

// ---- faults.c

// Whether the access that raised SIGSEGV is known to have been a write.
bool was_write(const ucontext_t *context);

// ---- guards.c

extern void *pinned_buffers;  // as they are now, not as of the use that is being checked

// Protects the pinned side of a queued copy from the host. Returns false if it cannot.
bool guard(Area area, Stamp copy);
void release_guards(Clock done);
int drop_guards(uintptr_t address, size_t bytes);  // that share a page with these bytes; returns how many

void check_errno(void);  // for a system call that ran into one

// From now on `on_touch` is told, with the lock held, when the host runs into a guard.
void watch_guards(void (*on_touch)(uintptr_t address, Access access));

// ---- unguarded.c

void count_unguarded(const Use *copy);
void pass_unguarded(void);          // as this thread issues anything
void excuse_unguarded(Clock done);  // as it ends a wait

// ---- contexts.c

// A context is a program's share of one GPU. It has its own streams, and a legacy default stream among them.
typedef struct Context {
    CUcontext handle;
    CUdevice device;
    const void *legacy_stream;
    int legacy_lane;  // or NONE, until the program gives it work or waits on it
    bool is_alive;
    bool has_patches;  // so its kernels can be made to note what they touch
    struct Context *next;
} Context;

extern Context *contexts;  // the newest first. None ever leaves the list

Context *context_of(CUcontext handle);  // NULL for NULL
int contexts_alive(void);

// These two set trace.mixes_contexts once the contexts cannot be kept apart.
void note_first_use(const Context *context);
void note_work_without_context(void);

bool uses_several_gpus(void);  // so far
CUdevice first_gpu(void);      // that was used, or NONE

// ---- streams.c: streams and events are known by their handles, and NULL is the first context's legacy stream

void start_streams(void);
void set_legacy_stream(CUcontext context, const void *stream);
void create_stream(CUcontext context, const void *stream, bool blocking);
bool is_legacy_stream(const void *stream);
Use *add_operation(const void *stream, OpKind kind, const char *name);
Use *add_host_use(void);
void add_host_function(const void *stream, bool hides_order);
void add_area(Use *use, Area area, bool holds_host);  // if not, pinned memory gets a guard

void record_event(const void *event, const void *stream);
void await_event(const void *stream, const void *event);

// A wait of the host's is an event of its own. It is made to cover work as the wait begins, and counts when it ends.
void clear_event(const void *event);
void cover_event(const void *event, const void *other_event);
void cover_stream(const void *event, const void *stream);
void cover_context(const void *event, CUcontext context);
bool host_knows(const void *event);
void host_learns(const void *event);

// ---- tables.c

typedef struct {
    CUstream stream;
    CUfunction summarise;
    Table *table;
    Summary *summary;
} Reader;

// What one launch did.
typedef struct {
    PageTouch *touches;
    int touch_count, slot_count;
    Remarks remarks;
} Seen;

CUresult make_table(Reader *reader, CUcontext context);
CUresult find_ended(const Reader *reader, Tickets running, Tickets *ended);
CUresult empty_slots(Reader *reader, Tickets ended, Seen seen[TICKETS]);  // which start as zeros

// ---- collector.c. These take the lock themselves

extern _Thread_local bool is_our_call;  // this thread's calls of the driver are not the program's

Ticket *take_ticket(CUcontext context, bool may_wait);  // NULL if there is none to be had
void return_ticket(const Ticket *ticket, Use *launch);  // with no launch, it is unused

// Takes back this thread's ticket, and waits until it alone may launch in the context. Returns its new one, or NULL if
// it gave up.
Ticket *pause_launches(CUcontext context, const Ticket *own);
void resume_launches(CUcontext context);

void collect_all(void);                   // waits for the launches so far, for a limited time
void stop_collecting(CUcontext context);  // since it is going. NULL stands for all

// ---- errands.c

// Runs a function that calls the driver. This must not hold the lock. Returns false if it could not be run.
bool call_driver(CUcontext context, void (*function)(void *data), void *data);
