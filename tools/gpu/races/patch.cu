// The Sanitizer API makes every kernel call these before each access to global memory. Each is given its launch's
// ticket.
#include <sanitizer_patching.h>

#include "table.h"

enum { LINE = 64, WARP = 32, MOST_TRIES = 64, STRIDE = 3163, POLLS = 16 };

typedef unsigned long long Address, Mask;

static __device__ Table *table_of(const void *ticket) { return (Table *)((Address)ticket & -(Address)TABLE_ALIGNMENT); }
static __device__ unsigned number_of(const void *ticket) { return (Address)ticket % TABLE_ALIGNMENT / sizeof(Ticket); }
static __device__ Remarks *remarks_of(const void *ticket) { return &table_of(ticket)->remarks[number_of(ticket)]; }

// The mask of a line, or NULL if the table has no room. A launch's neighbouring chunks get neighbouring slots, so they
// never collide. If a slot is emptied meanwhile, a key may get two slots, and that does no harm.
static __device__ Mask *mask_of(const void *ticket, Address address, unsigned kind) {
    Table *table = table_of(ticket);
    const unsigned long long key = KEY_OF(address / CHUNK, kind, number_of(ticket));
    unsigned slot = (unsigned)(address / CHUNK) + kind * (TABLE_SLOTS / 5) + number_of(ticket) * (TABLE_SLOTS / 37);
#pragma unroll 1
    for (int tries = 0; tries < MOST_TRIES; tries++, slot += STRIDE) {
        slot %= TABLE_SLOTS;
        // Each look costs more than the one before: in the SM's own cache, in the GPU's, and with an atomic.
        unsigned long long found = table->keys[slot];
        if (!found) found = *(volatile unsigned long long *)&table->keys[slot];
        if (!found) found = atomicCAS(&table->keys[slot], 0ull, key);
        if (!found || found == key) return &table->masks[slot][address % CHUNK / LINE];
    }
    remarks_of(ticket)->is_partial = 1;
    return NULL;
}

static __device__ Mask first_bytes(unsigned count) { return count < LINE ? (1ull << count) - 1 : ~0ull; }

static __device__ unsigned own_lane(void) {
    unsigned lane = 0;
#ifdef __CUDA_ARCH__
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#endif
    return lane;
}

// Whether the warp's threads together use whole lines, each the bytes after those of the thread before.
static __device__ bool warp_fills_lines(Address address, unsigned size, bool uses_all, unsigned kind) {
    const unsigned all = ~0u;
    if (__activemask() != all) return false;
    const Address start = address - own_lane() * size;
    const Address likeness = (start * LINE + size) * KINDS + kind;
    const bool is_alike = __shfl_sync(all, likeness, 0) == likeness;
    return __all_sync(all, is_alike && uses_all && start % LINE == 0 && size * WARP % LINE == 0);
}

// An access is aligned, so it lies in one line. `used` has a bit for each of its bytes that counts. A whole line needs
// only one thread, and no atomic.
static __device__ void note(const void *ticket, Address address, unsigned size, unsigned used, unsigned kind) {
    const unsigned bytes = (unsigned)first_bytes(size);
    const bool fills_line = warp_fills_lines(address, size, !(bytes & ~used), kind);
    if (fills_line && address % LINE) return;
    volatile Mask *mask = mask_of(ticket, address, kind);
    if (!mask) return;
    const Mask in_line = (Mask)(bytes & used) << address % LINE;
    if (fills_line)
        *mask = ~0ull;
    else if (in_line & ~*mask)
        atomicOr((Mask *)mask, in_line);
}

// Where a volatile or acquiring load looks like any other, only a loop shows a kernel that waits for a flag.
static __device__ void watch_for_polling(const void *ticket, Address address, bool writes) {
    if (threadIdx.x) return;  // which spares most threads reading the other five
    if (threadIdx.y | threadIdx.z | blockIdx.y | blockIdx.z | blockIdx.x / WATCHED_BLOCKS) return;
    LastRead *last = &table_of(ticket)->last_reads[number_of(ticket)][blockIdx.x];
    last->times = last->address == address && !writes ? last->times + 1 : 0;
    last->address = address;
    if (last->times == POLLS) remarks_of(ticket)->polled = address;
}

// Strong enough for another kernel to count on. Only newer toolkits tell, and the Makefile looks in their header.
static __device__ bool is_strong([[maybe_unused]] uint32_t flags) {
#ifdef HAS_FLAG_SCOPE_GPU
    return flags & (SANITIZER_MEMORY_DEVICE_FLAG_SCOPE_GPU | SANITIZER_MEMORY_DEVICE_FLAG_SCOPE_SYS);
#else
    return false;
#endif
}

// A load may be wider than what the kernel uses of it. `data` then points to the bytes that count.
extern "C" __device__ __noinline__ SanitizerPatchResult on_access(void *ticket, uint64_t, void *address, uint32_t size,
                                                                  uint32_t flags, const void *data) {
    const bool reads = flags & SANITIZER_MEMORY_DEVICE_FLAG_READ;
    const bool writes = flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    if (!ticket || !(reads || writes) || flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) return SANITIZER_PATCH_SUCCESS;
    const unsigned kind = reads && writes ? UPDATES : (is_strong(flags) ? STRONG_READS : READS) + writes;
    watch_for_polling(ticket, (Address)address, writes);
    note(ticket, (Address)address, size, !writes && data ? *(const unsigned *)data : ~0u, kind);
    return SANITIZER_PATCH_SUCCESS;
}

extern "C" __device__ __noinline__ SanitizerPatchResult on_copy_to_shared(void *ticket, uint64_t, void *from, uint32_t,
                                                                          uint32_t size) {
    if (ticket && from) note(ticket, (Address)from, size, ~0u, READS);
    return SANITIZER_PATCH_SUCCESS;
}

// ---- Bulk copies of a range of bytes. The API does not tell of those with a tensor map: see code.h

static __device__ SanitizerPatchResult note_range(const void *ticket, Address address, unsigned blocks, unsigned kind) {
    enum { BLOCK = 16 };
    for (const Address end = address + blocks * BLOCK; ticket && address < end; address += LINE - address % LINE) {
        Mask *mask = mask_of(ticket, address, kind);
        if (mask) atomicOr(mask, first_bytes(end - address) << address % LINE);
    }
    return SANITIZER_PATCH_SUCCESS;
}

// The upper half of `data` says which blocks of a cluster get the copy.
extern "C" __device__ __noinline__ SanitizerPatchResult on_bulk_load(void *ticket, uint64_t, uint64_t from, uint32_t,
                                                                     uint32_t, uint32_t data, uint32_t) {
    return note_range(ticket, from, data & 0xffff, READS);
}

extern "C" __device__ __noinline__ SanitizerPatchResult on_bulk_store(void *ticket, uint64_t, uint64_t to, uint32_t,
                                                                      uint32_t blocks) {
    return note_range(ticket, to, blocks, WRITES);
}

extern "C" __device__ __noinline__ SanitizerPatchResult on_bulk_reduction(void *ticket, uint64_t, uint64_t to, uint32_t,
                                                                          uint32_t blocks) {
    return note_range(ticket, to, blocks, UPDATES);
}

// Where the code cannot be read, this is the only sign of a bulk load, which needs such a barrier.
extern "C" __device__ __noinline__ SanitizerPatchResult on_barrier([[maybe_unused]] void *ticket, uint64_t, void *,
                                                                   uint32_t, uint32_t) {
#if __CUDA_ARCH__ >= 900
    if (ticket && !remarks_of(ticket)->uses_barrier) remarks_of(ticket)->uses_barrier = 1;
#endif
    return SANITIZER_PATCH_SUCCESS;
}
