// The footprints of the kernel being executed, with the old values of what it writes. Those are held until its time is
// up, for a reader who comes too early, and saved for the length of a shared round, which may have to be undone.
//
// At all times, a page has been copied before any worker holds a permit to write it.
// Example: worker 1 is the first to write a page. It locks the footprint and copies the page. Worker 0, which wants the
// other half of that page, waits for the lock, finds the copy, and goes on.
#include <stdlib.h>
#include <string.h>

#include "machine.h"

// A kernel that would take the total past this shows its writes at once. Its races are found just the same.
enum { MAX_HELD_BYTES = 24 << 20 };

static size_t held_bytes;

bool may_hold(size_t bytes) { return held_bytes + bytes <= MAX_HELD_BYTES; }
void count_held_bytes(long change) { held_bytes += change; }

// ---- Spare memory. A launch needs thousands of pieces, and malloc would take longer than its threads do

typedef enum { FOR_FOOTPRINT, FOR_MASKS, FOR_PAGE, PIECE_KINDS } PieceKind;
enum { PIECES_AT_ONCE = 16 };  // that a worker takes, so that it seldom needs the lock

static const size_t piece_bytes[PIECE_KINDS] = {sizeof(Footprint), sizeof(uint64_t[PAGE_LINES]), PAGE};

static struct {
    void **all;
    int count, capacity;
} spares[PIECE_KINDS];

static struct {
    _Alignas(64) void *pieces[PIECE_KINDS][PIECES_AT_ONCE];
    int piece_counts[PIECE_KINDS];
    Footprint **made;
    int made_count, made_capacity;
    size_t written_bytes;  // of the pages that it was the first to write
} makers[MAX_WORKERS];

static void *take_piece(PieceKind kind) {
    void **own = makers[cpu.worker].pieces[kind];
    int *count = &makers[cpu.worker].piece_counts[kind];
    if (!*count) {
        lock_run();
        while (*count < PIECES_AT_ONCE && spares[kind].count) own[(*count)++] = spares[kind].all[--spares[kind].count];
        unlock_run();
    }
    return *count ? own[--*count] : allocate(1, piece_bytes[kind]);
}

// Never during a shared round.
static void return_piece(PieceKind kind, void *piece) {
    if (!piece || piece == ALL_BYTES) return;
    *APPEND_IN_ROOM(spares[kind].all, spares[kind].count, spares[kind].capacity) = piece;
}

// ---- Footprints

static void lock_footprint(Footprint *footprint) {
    while (atomic_exchange_explicit(&footprint->is_locked, true, memory_order_acquire)) continue;
}

static void unlock_footprint(Footprint *footprint) {
    atomic_store_explicit(&footprint->is_locked, false, memory_order_release);
}

static uint64_t find_defined_lines(const Footprint *footprint) {
    const uint64_t *defined = defined_bytes(footprint->allocation, footprint->page);
    const uintptr_t end = footprint->region.base + footprint->region.bytes;
    if (defined == ALL_BYTES || defined == NO_BYTES) return defined[0];
    uint64_t lines = UINT64_MAX;
    for (uintptr_t at = footprint->region.base; at < end; at += LINE - at % LINE)
        if (byte_mask(at, rest_of(LINE, at, end - at)) & ~defined[at % PAGE / LINE])
            lines &= ~(UINT64_C(1) << at % PAGE / LINE);
    return lines;
}

// The worker that makes it has the page's own state to itself, and others wait until it is ready.
Footprint *footprint_at(Allocation *allocation, uintptr_t address) {
    Footprint *const being_made = (Footprint *)NO_BYTES;
    Page *page = page_of(allocation, address);
    Footprint *footprint = __atomic_load_n(&page->footprint, __ATOMIC_ACQUIRE);
    if (footprint || !__atomic_compare_exchange_n(&page->footprint, &footprint, being_made, false, __ATOMIC_ACQUIRE,
                                                  __ATOMIC_ACQUIRE)) {
        while (footprint == being_made) footprint = __atomic_load_n(&page->footprint, __ATOMIC_ACQUIRE);
        return footprint;
    }
    take_back_early_writes(page);
    const uintptr_t start = max(allocation->base, address - address % PAGE);
    footprint = take_piece(FOR_FOOTPRINT);
    *footprint = (Footprint){.allocation = allocation, .page = page};
    footprint->region = (Region){start, rest_of(PAGE, start, allocation->base + allocation->buffer.bytes - start)};
    footprint->defined_lines = find_defined_lines(footprint);
    __typeof__(*makers) *own = &makers[cpu.worker];
    *APPEND_IN_ROOM(own->made, own->made_count, own->made_capacity) = footprint;
    __atomic_store_n(&page->footprint, footprint, __ATOMIC_RELEASE);
    return footprint;
}

static char *copy_of_region(Region region) { return memcpy(take_piece(FOR_PAGE), (void *)region.base, region.bytes); }

// A worker knows only its own part of a round's bytes, so a round may copy a little more than is held in the end.
size_t save_before_write(Footprint *footprint) {
    size_t *written = &makers[cpu.worker].written_bytes;
    lock_footprint(footprint);
    const bool is_first = !footprint->is_written;
    const bool saves = cpu.run->is_shared && !footprint->saved;
    if (is_first) {
        footprint->is_written = true;
        *written += footprint->region.bytes;
        if (may_hold(cpu.run->held_bytes + *written)) footprint->held = copy_of_region(footprint->region);
    }
    if (saves) footprint->saved = is_first && footprint->held ? footprint->held : copy_of_region(footprint->region);
    unlock_footprint(footprint);
    return saves ? PAGE : 0;
}

void forget_saved_page(Footprint *footprint) {
    if (footprint->saved != footprint->held) return_piece(FOR_PAGE, footprint->saved);
    footprint->saved = NULL;
}

void add_masks(Footprint *footprint, int kind, const uint64_t masks[PAGE_LINES]) {
    uint64_t *old = footprint->masks[kind];
    if (old == ALL_BYTES) return;
    if (!old && masks != ALL_BYTES) {
        footprint->masks[kind] = memcpy(take_piece(FOR_MASKS), masks, piece_bytes[FOR_MASKS]);
        return;
    }
    uint64_t all = UINT64_MAX;
    for (int line = 0; masks != ALL_BYTES && line < PAGE_LINES; line++) {
        old[line] |= masks[line];
        all &= old[line];
    }
    if (all != UINT64_MAX) return;
    return_piece(FOR_MASKS, old);
    footprint->masks[kind] = ALL_BYTES;
}

void gather_footprints(Run *run) {
    for (__typeof__(*makers) *each = makers; each < makers + (run->is_shared ? MAX_WORKERS : 1); each++) {
        if (each->made_count) {
            run->footprints = resized(run->footprints, run->footprint_count + each->made_count, sizeof(Footprint *));
            memcpy(run->footprints + run->footprint_count, each->made, each->made_count * sizeof(Footprint *));
        }
        run->footprint_count += each->made_count;
        run->held_bytes += each->written_bytes;
        each->made_count = 0;
        each->written_bytes = 0;
    }
}

void free_footprint(Footprint *footprint) {
    for (int kind = 0; kind < MASK_KINDS; kind++) return_piece(FOR_MASKS, footprint->masks[kind]);
    if (footprint->atomics) free(footprint->atomics);
    return_piece(FOR_PAGE, footprint->held);
    return_piece(FOR_FOOTPRINT, footprint);
}
