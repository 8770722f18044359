// The machine's memory: allocations, and the history of who touched each byte. machine.h adds the kernels that run on
// it.
//
// An Allocation has a Page for each 4 KiB that it lies in. A page's history names Actors: operations, and the host at
// one line. Every access to CUDA's memory ends in touch_page, on one thread at a time. An upload of 6 KiB, say, is one
// actor with a write in the histories of two pages, and a kernel that later reads either page is checked against it.
#pragma once

#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "../../trace/findings.h"
#include "../include/cuda_runtime_api.h"

#define CALLER ((Site)__builtin_return_address(0))
#define CALLERS (request.wants_uses ? site_here() : CALLER)  // for explain, which also names a wrapper's caller
#define EXPORTED __attribute__((visibility("default")))
#define NEVER INT64_MAX

// The C library's own version of a function that the simulator replaces.
#define REAL(name)                                 \
    (*({                                           \
        static __typeof__(name) *real;             \
        if (!real) real = dlsym(RTLD_NEXT, #name); \
        real;                                      \
    }))

struct Run;

enum { MAX_GPUS = 4 };

typedef unsigned GpuSet;  // a bit for each
static inline GpuSet only_gpu(int gpu) { return 1u << gpu; }

// Whoever touches memory: an operation, or a host thread at one line between two calls.
typedef struct Actor {
    Toucher order;
    Party party;
    int traced;       // its index in trace.ops, or NONE
    int gpu;          // that runs it, if it is an operation
    bool has_fenced;  // a kernel that used __threadfence
    bool in_graph;
    // So that a pair is looked at once: the last that it was checked against for a race, the last that was found to use
    // its bytes, and the last that read what it wrote.
    const struct Actor *last_met, *last_used_by, *last_fed;
    // For past.c:
    struct Actor *heir;  // that takes over its touches
    bool is_remembered;  // some history still names it
} Actor;

// A side is a GPU's number, or NONE for the host.
typedef uint8_t SideSet;
static inline SideSet only_side(int side) { return (SideSet)(1u << (side + 1)); }

// Where a page of managed memory is, and what cudaMemAdvise has said of it.
typedef struct {
    SideSet holders, preferred, mapped_by;
    bool is_read_mostly;
} Placement;

typedef struct {
    History history;
    Placement placement;
    struct Users *users;          // see uses.c
    uint64_t *defined, *tainted;  // a bit for each byte; see defined.c
    struct Origin *origin;        // of the taint
    struct Footprint *footprint;  // of the kernel being executed
    struct Footprint *early;      // of a kernel whose time is not up, but whose writes are still in the page
} Page;

typedef struct {
    uintptr_t base;
    Buffer buffer;
    Page *pages;
    size_t used_pages;  // those after this many have never been touched, and cost nothing to free
    bool freed, free_issued, has_raced;
    GpuSet address_known_on;  // of a device variable: the host has been told where it is on these
    const GpuSet *peers;      // of device memory: the other GPUs whose kernels may use it, or NULL
    bool in_graph;            // a graph allocates it anew at each launch
    Actor *born;              // the operation of cudaMallocAsync
    struct Pool *pool;
    Stamp last_fault;  // of managed memory: who last had to fetch some of it
} Allocation;

typedef struct {
    uintptr_t base;
    size_t bytes;
} Region;

static inline bool within(Region region, uintptr_t address) { return address - region.base < region.bytes; }

static inline bool is_on_device(const Allocation *allocation) {
    return allocation && (allocation->buffer.kind == DEVICE_MEMORY || allocation->buffer.kind == DEVICE_VARIABLE);
}

// Whether a kernel on this GPU may touch an allocation of device memory.
static inline bool may_reach(int gpu, const Allocation *allocation) {
    return allocation->buffer.gpu == gpu || (allocation->peers && *allocation->peers & only_gpu(gpu));
}

static inline bool in_bounds(const Allocation *allocation, uintptr_t address, size_t bytes) {
    const size_t offset = address - allocation->base;
    return offset <= allocation->buffer.bytes && bytes <= allocation->buffer.bytes - offset;
}

static inline bool fits(const Allocation *allocation, uintptr_t address, size_t bytes) {
    return !allocation->freed && in_bounds(allocation, address, bytes);
}

// ---- faults.c

void report_race(Allocation *allocation, const Actor *a, Access a_access, const Actor *b, Access b_access);
void excuse_host_races(void);  // from now on
void report_misuse(const Actor *actor, Misuse misuse, const Allocation *allocation, long figure, Access access,
                   Site site);
void report_bad_access(const Actor *actor, const Allocation *allocation, uintptr_t address, Access access, Site site);
__attribute__((noreturn)) void cannot_simulate(const char *what, Site site);
_Noreturn void refuse_outside(const char *what, Site site);  // of what only a kernel may call
_Noreturn void report_endless_kernel(const struct Run *run);

// A list of places that hold clocks. Each is listed once.
typedef struct {
    Clock **all;
    int count;
} Clocks;

static inline void add_clock(Clocks *clocks, Clock *place) { *APPEND(clocks->all, clocks->count) = place; }

// ---- reach.c: what it costs to touch memory that is somewhere else

typedef struct {
    size_t peer_bytes;     // that a kernel read or wrote in other GPUs' memory
    bool is_denied;        // it had no access to some of them
    size_t host_bytes[2];  // that it read and wrote in managed pages that stayed with the host
    Nanos fault_time;      // that it waited for managed pages to come
} Reach;

extern Nanos fault_speed;  // bytes a microsecond

void note_reach(Allocation *allocation, Page *page, const Touch *touches, int count, Access access, const Actor *actor);
Reach take_reach(void);  // of the kernel that has just been executed

// Each takes the whole pages that a region of managed memory lies in, and none if it is any other memory.
size_t bytes_elsewhere(const Allocation *allocation, Region region, int side);
void bring_pages(const Allocation *allocation, Region region, int side, Access access);
void advise_pages(const Allocation *allocation, Region region, cudaMemoryAdvise advice, int side);

// ---- late.c

void add_late_order(Stamp stamp, Clock learned);  // what an operation learned only while it ran
bool is_ordered_late(const Actor *first, const Actor *second);
void list_late_clocks(Clocks *clocks);

// ---- uses.c, only if request.wants_uses

void use_page(Allocation *allocation, Page *page, const Touch *touches, int count, Access access, Actor *actor);
void use_atomically(Page *page, const uint64_t masks[PAGE_LINES], SimAtomic kind, Actor *actor);
void use_to_free(Page *page, Actor *actor);
void forget_users(Page *page);
void count_fetched_bytes(Page *page, const uint64_t masks[PAGE_LINES], const Actor *kernel);  // after use_page
void use_ordinary_page(uintptr_t address, const Touch *touches, int count, Access access, Actor *actor);
void use_ordinary_memory(uintptr_t address, size_t bytes, Access access, Actor *actor);  // `access` may be FREE
bool has_users(uintptr_t address, size_t bytes, Access access);          // near enough for the host's access to matter
Region unused_part_of(Region region, uintptr_t address, Access access);  // around the address; may be empty

// ---- pages.c. Ordinary host memory has no allocation

static inline size_t page_count(const Allocation *allocation) {
    return (allocation->base % PAGE + allocation->buffer.bytes + PAGE - 1) / PAGE;
}

static inline Page *page_of(const Allocation *allocation, uintptr_t address) {
    return &allocation->pages[address / PAGE - allocation->base / PAGE];
}

// The pages of one allocation, or one page of ordinary memory. All that exist are in one list.
typedef struct Book {
    struct Book *previous, *next;
    Allocation *allocation;
    size_t page_count;
    Page pages[];
} Book;
extern Book *books;

Page *new_pages(Allocation *allocation);
void free_pages(Page *pages);
Page *page_at(Allocation *allocation, uintptr_t address);  // NULL for ordinary memory that nothing can race on
void watch_ordinary_memory(int change);                    // counts the queued operations that may use some
bool watches_ordinary_memory(void);
void swap_written_bytes(const struct Footprint *footprint);
void take_back_early_writes(Page *page);
void touch_page(Allocation *allocation, Page *page, const Touch *touches, int count, Access access, Actor *actor);
void touch_range(Allocation *allocation, uintptr_t address, size_t bytes, Access access, Actor *actor);
void touch_to_free(Allocation *allocation, Actor *actor);
void forget_ordinary_memory(uintptr_t address, size_t bytes);
void meet_fenced_kernels(const Page *page, Touch touch);  // that have updated the same bytes atomically
Clock after_users_of(const Allocation *allocation, Clock clock);

// ---- defined.c

const uint64_t *defined_bytes(const Allocation *allocation, const Page *page);
void note_undefined_read(Allocation *allocation, uintptr_t address, uint64_t mask, Site site);  // NULL: shared memory
void reach_host(struct Origin *origin);
void define_bytes(Allocation *allocation, Page *page, const uint64_t masks[PAGE_LINES], struct Origin *taint);
void define_copy(Allocation *to, uintptr_t to_address, Allocation *from, uintptr_t from_address, size_t bytes);
void forget_definitions(Page *page);
void report_undefined_reads(void);

// ---- allocations.c

#define ARENA (UINT64_C(1) << 44)  // a fixed place makes printed pointers the same in every run
enum { PLOT = 16 << 20, PLOTS = 1 << 22 };
extern Allocation *plot_owners[PLOTS];

static inline Allocation *mapped_allocation_at(uintptr_t address) {
    return (address - ARENA) / PLOT < PLOTS ? plot_owners[(address - ARENA) / PLOT] : NULL;
}

Allocation *allocation_at(uintptr_t address);  // also finds one that the address misses by a long way
Region ordinary_memory_around(uintptr_t address);
Allocation *registered_in(uintptr_t base, size_t bytes);
Allocation *add_allocation(uintptr_t base, Buffer buffer);  // a base of 0 maps new memory; NULL if there is none
void set_free_issued(Allocation *allocation, bool is_issued, Site site);
void release(Allocation *allocation);
void release_memory_of(int gpu, Site site);  // with the host memory that was pinned while it was current
size_t bytes_in_use(MemoryKind kind);
size_t bytes_on_gpu(int gpu);
long live_buffers(void);

// ---- variables.c: the host's own view of the device's variables, and the constants that both sides have here

void add_variable(const void *symbol, Buffer buffer);
void show_variables_of(int gpu);  // before anything on that GPU touches memory
void reset_variables(int gpu);
void tell_host(const void *bytes, size_t count);  // these came from the device, and may hold a variable's address
bool is_hosts_view(const Allocation *allocation,
                   int gpu);  // a pointer to it must be the variable's name, used on the host
bool is_constant(uintptr_t address);
void note_vtable(uintptr_t table, bool by_device);  // an object has been given this table of virtual functions
bool is_devices_vtable(uintptr_t table);
bool is_in_hosts_vtable(uintptr_t address);

// ---- heap.c: the program's own blocks from malloc and new

typedef struct {
    Region region;
    Site site;
} HeapBlock;

void *note_heap_block(void *start, size_t bytes, Site site);  // returns `start`
bool forget_heap_block(const void *start);                    // returns whether it was known
HeapBlock heap_block_at(const void *address);                 // empty if it is not known

// ---- windows.c: the host's accesses. Each line of its code gets a window on the page that it last used

enum { WINDOWS = 128 };
typedef struct {
    Site key;
    Region region;
    uint64_t lines;
    bool is_recorded;
    Page *page;  // NULL if nothing can race there
    Allocation *allocation;
    uint64_t masks[PAGE_LINES];
} Window;
extern Window windows[WINDOWS];

static inline Site window_key(Site site, Access access) { return 4 * site + access; }
static inline Window *window_for(Site key) {
    return &windows[(uint32_t)key * 2654435761u / (UINT32_MAX / WINDOWS + 1)];
}

Actor *host_actor(Site site);
void host_access(uintptr_t address, size_t bytes, Access access, Site site);
void forget_host_actors(void);
void close_windows(void);  // before the host learns or starts anything, and before anyone else runs
void host_frees(void *memory, Site site);

// ---- past.c: what a long run may forget

Actor *new_host_actor(void);
long host_actor_count(void);

// `roots` are the clocks from which all future ones will be made. Frees the host's actors that no history needs, and
// sets `is_remembered` in the operations that one does. Returns how many pages and touches it went through.
long thin_histories(const Clocks *roots);
void reset_actor(Actor *actor);  // of each that stays, once some have been freed

// ---- kept.c: the ordinary memory that graphs copy

void keep_address(const void *address);
void note_freed(void *memory, Site site);
bool is_gone(const void *address, const void *stack_end, Site *freed_at);

// ---- copies.c

typedef struct {
    char *to;          // NULL for a prefetch
    const char *from;  // NULL for a memset
    size_t bytes, rows, to_pitch, from_pitch;
    unsigned value;  // four bytes, repeated
    bool pageable, staged;
    const void *symbol;    // the device variable that the call named, or NULL
    int to_gpu, from_gpu;  // whose memory each side is, or NONE for the host's
    Region prefetched;     // its `bytes` are counted only as it starts
    bool through_host;     // it goes between two GPUs that have no peer access
} Copy;

static inline bool is_between_gpus(const Copy *copy) {
    return copy->to_gpu != NONE && copy->from_gpu != NONE && copy->to_gpu != copy->from_gpu;
}

void run_copy(const Copy *copy, Actor *actor);
