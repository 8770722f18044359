// The simulator's lowest layer: memory, and running the program's kernels on it. It knows nothing of streams or of when
// work runs. A file here uses only memory.h and those that are declared above it.
//
// Every thread of every launch runs, and every access is checked. An access travels like this:
//
//   a permit ──► a mark on a sheet ──► the masks of a footprint ──► the history of the page, which finds races
//   says that    of one worker's       once the round is over       once the kernel has been executed
//   it is valid  draft
#pragma once

#include "memory.h"

enum { MAX_BLOCK_THREADS = 1024, WARP = 32, CLOCK_GHZ = 2, MAX_STEPS = 200000000 /* of one thread */ };
enum { MAX_ARGUMENT_BYTES = 32 << 10, MAX_SHARED_BYTES = 227 << 10, MAX_WORKERS = 16 };

enum { TAINTED = ATOMIC + 1, MASK_KINDS };  // after the kinds of access: the bytes that a tainted thread wrote

// After the kinds of SimAtomic: those of any kind that are atomic only within their own GPU, where there are several.
enum { WITHIN_GPU = SIM_ATOMIC_KINDS, ATOMIC_MASK_KINDS };

// What the kernel being executed has done to one page.
typedef struct Footprint {
    Allocation *allocation;
    Page *page;
    Region region;                    // the part of the page that lies in the allocation
    uint64_t *masks[MASK_KINDS];      // a bit for each byte of the page; NULL for none, and ALL_BYTES for all
    uint64_t (*atomics)[PAGE_LINES];  // the masks again, for each SimAtomic if request.wants_uses, and for WITHIN_GPU
    uint64_t defined_lines;           // a bit for each line that had no unwritten byte when the kernel began
    char *held;                       // the other version of the region
    char *saved;                      // the region as it was when this round began; may be `held`
    _Atomic(struct Draft *) drafts;   // a list
    bool is_written;
    atomic_bool is_locked;
} Footprint;

// A sheet has a mark for each word of a page. The low bits of a mark stand for the word's bytes, so the usual access,
// of a whole word, is noted by a plain store.
enum { WORD = 4, WHOLE_WORD = 0xf, SHEET_BYTES = PAGE / WORD };
enum { TAINTED_WRITE = ATOMIC + 1, TAINTED_ATOMIC, SHEET_KINDS };  // after the kinds of access

// What one worker has done to one page in this round.
typedef struct Draft {
    Footprint *footprint;
    struct Draft *next;
    int worker;
    union {
        uint8_t *sheets[SHEET_KINDS];
        uint64_t *masks[SHEET_KINDS];  // once it has been folded
    };
} Draft;

// Lets one kind of access use some words with no further look. It only has to mark them.
typedef struct {
    _Alignas(32) uintptr_t base;
    size_t words;
    uint8_t *marks;  // the first word's
} Permit;

enum { PERMIT_BITS = 14, PERMIT_SITES = 128 };

typedef struct {
    void (*run_thread)(void);  // really takes a Thread, and never returns; see sim_threads.h
    void *arguments;
    size_t argument_bytes, shared_bytes;
    uint3 grid, block;
    uintptr_t host_pointer;  // an argument that points where only the host can read, though here a kernel could; or 0
} Kernel;

typedef struct {
    Nanos spinning, computing;
    float busy_threads;
} BlockTime;

// One execution of a kernel. Its blocks may run on several cores, each with a worker of its own.
typedef struct Run {
    const Kernel *kernel;
    Actor *actor;
    Nanos start;
    BlockTime *blocks;
    long block_count;
    atomic_bool is_ordered;  // the rest of its blocks must run in order, on one core
    bool is_shared;          // this round's blocks run on several
    size_t room;             // that one worker's drafts and saved pages may never pass
    Footprint **footprints;
    int footprint_count;
    size_t held_bytes;
    double mapped_bytes[2];  // read from and written to host memory
    struct Origin *origin;   // its first read of undefined bytes,
    long origin_block;       // and the block that made it
    bool is_all_tainted;     // every thread of its first block was
    bool watches_shared;     // in its first and its last block
    cudaError_t error;
    atomic_long next_block;
    atomic_flag lock;
} Run;

// One thread of the running block.
typedef struct {
    uint3 index;
    int number;
    void *stack;  // where it waits
} Thread;

typedef enum { ENDS, WAITS } TurnEnd;  // how a thread's turn ends

// Neighbouring threads mostly take as many steps as each other, and then all end or all wait. For as long as they do,
// each hands over to the next and nothing is noted. See blocks.c.
typedef struct {
    Thread *last_to_start;   // that may be reached like that, if the row is starting; otherwise NULL
    Thread *last_to_resume;  // the same, if it is not
    Thread *resumed;         // the running thread, if it is not
    Nanos steps_left[2];     // with which its threads come to each TurnEnd; NEVER for the one that they do not come to
    bool is_starting;        // its threads have not run before
    char *stack_for_start;   // the top of the stack that no waiting thread has
    bool tries_ranges;       // none has failed in this block; see ranges.c
    bool range_fits;         // the last had room for a thread
} Row;

typedef enum { ON_HOST, IN_KERNEL, IN_CHECKED_WARP /* for lockstep */ } Mode;

// All that the simulator keeps for each of the process's threads. It follows the program's own thread-local variables,
// which are its __shared__ ones.
typedef struct {
    uint3 thread;
    int thread_number;
    uint3 block, block_size, grid_size;
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    Nanos steps_left;  // instrumented code counts its steps down, and the alarm rings below zero
    uintptr_t own_base;
    size_t own_bytes[2];  // from there the running code may freely read, and write
    Row row;
    int votes;        // at the last barrier
    Permit *permits;  // a table by page for each kind of access
    int sites_used;
    Permit at_sites[PERMIT_SITES];  // the last that each of the kernel's loads and stores used
    Nanos alarm;                    // for the host a step is a nanosecond, and this is the time at which none are left
    Mode mode;
    Region stacks, dynamic_shared, variables;
    int worker;
    long block_index;
    int warp_turn;        // changes whenever a warp's threads meet
    int ordered_thread;   // that has used an atomic in this turn, or NONE
    bool any_spin;        // a thread of the running block has read the clock, or slept
    bool any_taint;       // one is tainted
    bool watches_shared;  // the running block's accesses to shared memory go to taint.c
    Run *run;
    Actor *running;  // the operation whose code this is, or NULL for the host's own
    Observer *host;
    int host_number;
    bool has_signal_stack;
} Cpu;
extern EXPORTED _Thread_local Cpu cpu __asm__("__sim_cpu");

static inline Nanos host_time(void) { return cpu.alarm - cpu.steps_left; }
static inline void allow_freely(Region region) {
    cpu.own_base = region.base;
    cpu.own_bytes[READ] = region.bytes;
    cpu.own_bytes[WRITE] = region.bytes;
}

// The running thread will hand over by way of choose_next.
static inline void stop_row(void) {
    cpu.row.last_to_start = NULL;
    cpu.row.last_to_resume = NULL;
}

static inline void lock_run(void) {
    while (atomic_flag_test_and_set(&cpu.run->lock)) continue;
}

static inline void unlock_run(void) { atomic_flag_clear(&cpu.run->lock); }

static inline size_t alignment_of(size_t bytes) { return bytes < 8 ? bytes : 8; }  // sixteen may be two doubles
static inline int block_threads(void) { return (int)(cpu.block_size.x * cpu.block_size.y * cpu.block_size.z); }

extern const uint64_t uniform_masks[2][PAGE_LINES];  // in defined.c. Most pages are all one way, and share these
#define NO_BYTES ((uint64_t *)uniform_masks[0])
#define ALL_BYTES ((uint64_t *)uniform_masks[1])

// ---- permits.c

// Buffers begin at round addresses and strides are often powers of two, so groups of pages are scattered over the
// table. Within a group they stay in order, which the CPU's cache likes.
static inline Permit *permit_for(uintptr_t address, Access access) {
    enum { GROUP = 64 * PAGE };
    const uint32_t golden_ratio = 2654435761u;
    const uint32_t start = (uint32_t)(address / GROUP) * golden_ratio >> (32 - PERMIT_BITS);
    return &cpu.permits[(access << PERMIT_BITS) + (start + address / PAGE) % (1 << PERMIT_BITS)];
}

// `offset` counts from the first word that `marks` stands for.
static inline void mark_bytes(uint8_t *marks, size_t offset, size_t bytes) {
    for (size_t length; bytes; offset += length, bytes -= length) {
        length = rest_of(WORD, offset, bytes);
        marks[offset / WORD] |= WHOLE_WORD >> (WORD - length) << offset % WORD;
    }
}

void prepare_permits(void);                                                   // of the worker that calls
void grant(Access access, uintptr_t address, Region region, uint8_t *sheet);  // NULL: its accesses need no marks
void revoke_permits(void);
void set_way_to_shared(bool is_quick);  // lets the block into its shared memory, or sends each access to kernel_access
static inline bool is_way_to_shared_quick(void) { return cpu.own_bytes[READ] != 0; }

// ---- taint.c: which of the running block's threads have read bytes that nothing wrote

typedef enum { UNTAINTED, FROM_SHARED, FROM_GLOBAL } Taint;

void begin_taints(bool watches_shared);
void taint_thread(Taint taint);  // the running one
bool is_thread_tainted(void);
bool is_block_tainted(void);  // every thread of it
void follow_taint(void);      // whenever the running thread, or its taint, may have changed
void pass_taint_in_warp(int warp, uint32_t lanes);
void pass_barrier(void);
void watch_shared_access(uintptr_t address, size_t bytes, Access access, Site site);

// ---- timing.c: how long the running block would take

extern Nanos step_time;  // of one straight run of a kernel's code, from branch to branch
void begin_timing(void);
void time_threads(int count, Nanos steps);  // each has ended or waits
void time_phase(void);                      // all have
Nanos end_timing(BlockTime *time);          // returns the steps of all its threads
Nanos kernel_progress(void);                // changes for as long as the running kernel gets anywhere
long long kernel_cycles(Site site);
Nanos kernel_time(void);  // the earliest at which the running thread can have got this far

// The running thread's use of clock64(), which is how a wait loop is recognised and skipped.
typedef struct {
    Nanos waited, waited_before, last_steps;
    Site last_site;
    int waits;
    bool is_waiting;
} Spin;
Spin *running_spin(void);

// ---- stacks.c

void prepare_stacks(void);  // of the worker that calls
char *stack_top(int number);

// Saves the caller's registers on its stack, and the stack pointer in `*save`. With an `entry`, calls that on the new
// `stack` with `thread` as its argument. With none, `stack` was saved earlier, and that call now returns `result`.
int switch_stacks(Thread *thread, void **save, void *stack, void (*entry)(void), int result);

// ---- blocks.c, output.c and lockstep.c

void prepare_worker(int worker, Run *run);
Nanos run_block(long index);  // returns its threads' steps
EXPORTED _Noreturn void __sim_end_thread(Thread *own);
void require_block_order(void);  // before anything that shows it
_Noreturn void abandon_kernel(cudaError_t error);
int print_in_kernel(const char *pattern, va_list values);
void show_kernel_output(Nanos now);
void mention_lost_output(void);
void check_lockstep(uintptr_t address, size_t bytes, Access access, Site site);

// ---- footprints.c

Footprint *footprint_at(Allocation *allocation, uintptr_t address);
size_t save_before_write(Footprint *footprint);  // returns the bytes that this takes until the round is over
void forget_saved_page(Footprint *footprint);
void add_masks(Footprint *footprint, int kind, const uint64_t masks[PAGE_LINES]);
void gather_footprints(Run *run);  // that the workers have made
void free_footprint(Footprint *footprint);
bool may_hold(size_t bytes);
void count_held_bytes(long change);

// ---- drafts.c

typedef struct {
    size_t bytes;  // that its sheets and saved pages take
    long sheets;
} DraftCost;

uint8_t *sheet_for(Footprint *footprint, int kind);            // of the worker that calls
uint64_t written_bytes(const Footprint *footprint, int line);  // by this kernel, as far as that worker can know
DraftCost cost_of_drafts(int worker);
void fold_drafts(void);  // that worker's, once its part of a round is done
bool drafts_conflict(void);
void end_drafts(bool is_kept);  // those of all workers. If they are not kept, their writes are undone

// ---- accesses.c and commit.c

void kernel_access(uintptr_t address, size_t bytes, size_t alignment, Access access, Site site);
void note_kind_of_atomic(uintptr_t address, size_t bytes, int kind);  // after its access
void commit_footprints(Run *run);
void show_held_writes(Run *run);

// ---- watchdog.c, workers.c, rounds.c and kernels.c

void watch_kernel(Run *run);  // NULL once it has been executed
void sleep_on(atomic_int *word, int value);
void wake_sleepers(atomic_int *word);
int worker_count(void);
void run_on_all_workers(void (*job)(void *data), void *data);  // that wake up before the caller has finished it
void run_in_rounds(Run *run);

// With `is_skipped` the blocks take their time but do nothing. Finishing shows the writes, and frees the run.
Run *execute_kernel(const Kernel *kernel, Actor *actor, Nanos now, bool is_skipped);
void finish_kernel(Run *run);
