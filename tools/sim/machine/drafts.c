// A worker's drafts (see machine.h): what it has done to each page in this round.
//
// At all times, an access that has happened is either marked on a sheet or in its footprint's masks. Only one worker
// writes on a sheet, and the masks change only between rounds, so neither needs a lock.
//
// Example: worker 0 writes the first half of a page, and worker 1 the second. Each has a draft with one sheet. When the
// round ends the sheets are folded into masks, which are found not to overlap. Together they make ALL_BYTES.
#include <string.h>

#include "machine.h"

// Things that are made once, and used again in each round.
typedef struct {
    void **all;
    int used, count;
} Supply;

typedef struct {
    _Alignas(64) Supply drafts;
    Supply sheets;
    size_t saved_bytes;
} Desk;

static Desk desks[MAX_WORKERS];

static void *take_cleared(Supply *supply, size_t bytes) {
    if (supply->used == supply->count) *APPEND(supply->all, supply->count) = allocate(1, bytes);
    return memset(supply->all[supply->used++], 0, bytes);
}

static Draft *own_draft(const Footprint *footprint) {
    Draft *draft = atomic_load_explicit(&footprint->drafts, memory_order_acquire);
    while (draft && draft->worker != cpu.worker) draft = draft->next;
    return draft;
}

uint8_t *sheet_for(Footprint *footprint, int kind) {
    Desk *desk = &desks[cpu.worker];
    Draft *draft = own_draft(footprint);
    if (!draft) {
        draft = take_cleared(&desk->drafts, sizeof *draft);
        draft->footprint = footprint;
        draft->worker = cpu.worker;
        while (!atomic_compare_exchange_weak(&footprint->drafts, &draft->next, draft)) continue;
    }
    if (!draft->sheets[kind]) {
        if (kind != READ) desk->saved_bytes += save_before_write(footprint);
        draft->sheets[kind] = take_cleared(&desk->sheets, SHEET_BYTES);
    }
    return draft->sheets[kind];
}

DraftCost cost_of_drafts(int worker) {
    const Desk *desk = &desks[worker];
    return (DraftCost){desk->saved_bytes + (size_t)desk->sheets.used * SHEET_BYTES, desk->sheets.used};
}

// Packs eight marks, each the low half of a byte, side by side. Both CPUs keep a number's low byte first.
static inline uint64_t packed(const uint8_t *marks) {
    uint64_t bits;
    memcpy(&bits, marks, sizeof bits);
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(bits | bits >> 16);
}

static inline uint64_t mask_of_line(const uint8_t *sheet, int line) {
    const uint8_t *marks = sheet + line * (LINE / WORD);
    return packed(marks) | packed(marks + 8) << 32;
}

uint64_t written_bytes(const Footprint *footprint, int line) {
    const Draft *draft = own_draft(footprint);
    uint64_t written = 0;
    for (int kind = WRITE; kind <= ATOMIC; kind++)
        if (footprint->masks[kind]) written |= footprint->masks[kind][line];
    for (int kind = WRITE; draft && kind < SHEET_KINDS; kind++)
        if (draft->sheets[kind]) written |= mask_of_line(draft->sheets[kind], line);
    return written;
}

static uint64_t *folded(uint8_t *sheet) {
    static const uint8_t full_sheet[SHEET_BYTES] = {[0 ... SHEET_BYTES - 1] = WHOLE_WORD};
    uint64_t masks[PAGE_LINES];
    if (!memcmp(sheet, full_sheet, SHEET_BYTES)) return ALL_BYTES;
    for (int line = 0; line < PAGE_LINES; line++) masks[line] = mask_of_line(sheet, line);
    return memcpy(sheet, masks, sizeof masks);
}

void fold_drafts(void) {
    const Supply *drafts = &desks[cpu.worker].drafts;
    revoke_permits();
    for (int i = 0; i < drafts->used; i++) {
        Draft *draft = drafts->all[i];
        for (int kind = 0; kind < SHEET_KINDS; kind++)
            if (draft->sheets[kind]) draft->masks[kind] = folded(draft->sheets[kind]);
    }
}

static bool overlap(const uint64_t *some, const uint64_t *others) {
    uint64_t both = 0;
    for (int line = 0; line < PAGE_LINES; line++) both |= some[line] & others[line];
    return both;
}

static bool conflict(const Draft *one, const Draft *other) {
    for (int a = 0; a < SHEET_KINDS; a++)
        for (int b = a == READ; one->masks[a] && b < SHEET_KINDS; b++)
            if (other->masks[b] && overlap(one->masks[a], other->masks[b])) return true;
    return false;
}

// Did one worker use bytes that another wrote?
bool drafts_conflict(void) {
    for (const Desk *desk = desks; desk < desks + MAX_WORKERS; desk++) {
        for (int i = 0; i < desk->drafts.used; i++) {
            const Draft *draft = desk->drafts.all[i];
            for (const Draft *other = draft->next; other; other = other->next)
                if (conflict(draft, other)) return true;
        }
    }
    return false;
}

static void keep(const Draft *draft) {
    static const Access access_of[SHEET_KINDS] = {READ, WRITE, ATOMIC, WRITE, ATOMIC};
    for (int kind = 0; kind < SHEET_KINDS; kind++) {
        if (!draft->masks[kind]) continue;
        add_masks(draft->footprint, access_of[kind], draft->masks[kind]);
        if (kind > ATOMIC) add_masks(draft->footprint, TAINTED, draft->masks[kind]);
    }
}

void end_drafts(bool is_kept) {
    for (Desk *desk = desks; desk < desks + (cpu.run->is_shared ? MAX_WORKERS : 1); desk++) {
        for (int i = 0; i < desk->drafts.used; i++) {
            const Draft *draft = desk->drafts.all[i];
            Footprint *footprint = draft->footprint;
            if (is_kept) keep(draft);
            if (!is_kept && footprint->saved)
                memcpy((void *)footprint->region.base, footprint->saved, footprint->region.bytes);
            forget_saved_page(footprint);
            atomic_store_explicit(&footprint->drafts, NULL, memory_order_relaxed);
        }
        desk->drafts.used = 0;
        desk->sheets.used = 0;
        desk->saved_bytes = 0;
    }
    gather_footprints(cpu.run);
}
