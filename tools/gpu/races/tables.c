// The driver's calls that make a context's table and read it. Only that context's collector makes them, and it does not
// hold the lock meanwhile.
#include <stdlib.h>
#include <string.h>

#include "races.h"

_Static_assert(CHUNK == CHUNK_PAGES * PAGE && (int)PAGE_MASKS == PAGE_LINES, "the GPU's pages are the histories'");

// The driver makes this the highest that there is. A summary then overtakes the waiting blocks of a long kernel.
enum { URGENT = -100 };

#define TRY(call)                        \
    do {                                 \
        const CUresult failure = (call); \
        if (failure) return failure;     \
    } while (0)

static CUresult clear(const Reader *reader, const void *place, size_t bytes) {
    return cuMemsetD8Async((CUdeviceptr)place, 0, bytes, reader->stream);
}

static CUresult fetch(const Reader *reader, void *to, const void *from, size_t bytes) {
    TRY(cuMemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, reader->stream));
    return cuStreamSynchronize(reader->stream);
}

static CUresult make_summary(Reader *reader, Tickets ended) {
    void *arguments[] = {&reader->table, &ended, &reader->summary};
    TRY(clear(reader, &reader->table->counts, sizeof(Counts)));
    TRY(cuLaunchKernel(reader->summarise, SUMMARY_BLOCKS, 1, 1, SUMMARY_THREADS, 1, 1, 0, reader->stream, arguments,
                       NULL));
    return fetch(reader, &reader->summary->counts, &reader->table->counts, sizeof(Counts));
}

// These calls are no part of any capture that the program has open. A kernel's first launch may wait for the whole GPU,
// so that is made here, before any of the program's.
CUresult make_table(Reader *reader, CUcontext context) {
    CUmodule module;
    TRY(cuCtxSetCurrent(context));
    TRY(cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED}));
    TRY(cuStreamCreateWithPriority(&reader->stream, CU_STREAM_NON_BLOCKING, URGENT));
    TRY(cuModuleLoad(&module, format("%s.summary", getenv("EXPLAIN_PATCH") ?: "")));
    TRY(cuModuleGetFunction(&reader->summarise, module, "summarise"));
    TRY(cuMemAllocHost((void **)&reader->summary, sizeof(Summary)));
    TRY(cuMemAlloc((CUdeviceptr *)&reader->table, sizeof(Table)));
    TRY(clear(reader, reader->table, sizeof(Table)));
    return make_summary(reader, 0);
}

CUresult find_ended(const Reader *reader, Tickets running, Tickets *ended) {
    TRY(fetch(reader, reader->summary->tickets, reader->table->tickets, sizeof reader->summary->tickets));
    *ended = 0;
    for (int i = 0; i < TICKETS; i++)
        if (reader->summary->tickets[i].is_done) *ended |= running & 1u << i;
    return CUDA_SUCCESS;
}

// `run` has the page and the kind of access.
static void add_whole_pages(Seen *seen, PageTouch run, uint64_t pages) {
    run.touch = (Touch){UINT64_MAX, UINT64_MAX, NULL};
    while (pages) {
        const int first = __builtin_ctzll(pages);
        const uint64_t beyond = ~(pages >> first);
        PageTouch *added = APPEND(seen->touches, seen->touch_count);
        *added = run;
        added->page += first * PAGE;
        added->page_count = beyond ? __builtin_ctzll(beyond) : CHUNK_PAGES;
        pages &= pages + (UINT64_C(1) << first);
    }
}

// A stride gives page after page the same touch, and those are one run.
static void add_ragged_page(Seen *seen, PageTouch page, const uint64_t masks[PAGE_LINES]) {
    Touch touches[PAGE_LINES];
    for (int i = touches_of_masks(masks, UINT64_MAX, touches) - 1; i >= 0; i--) {
        PageTouch *last = seen->touch_count ? &seen->touches[seen->touch_count - 1] : NULL;
        page.touch = touches[i];
        if (last && end_of_run(last) == page.page && last->access == page.access && last->is_strong == page.is_strong &&
            last->touch.lines == page.touch.lines && last->touch.bytes == page.touch.bytes)
            last->page_count++;
        else
            *APPEND(seen->touches, seen->touch_count) = page;
    }
}

static void add_slot(Seen *seen, const SlotSummary *slot, const Summary *summary) {
    const Kind kind = KIND_IN(slot->key);
    const bool is_strong = kind >= STRONG_READS;
    const PageTouch first = {CHUNK_IN(slot->key) * CHUNK, 1, is_strong ? kind - STRONG_READS : kind, is_strong, {0}};
    unsigned ragged = slot->first_ragged;
    seen->slot_count++;
    add_whole_pages(seen, first, slot->whole_pages);
    for (uint64_t pages = slot->ragged_pages; pages; pages &= pages - 1) {
        PageTouch page = first;
        page.page += __builtin_ctzll(pages) * PAGE;
        add_ragged_page(seen, page, summary->masks[ragged++]);
    }
}

static int by_slot_key(const void *a, const void *b) {
    return COMPARE(((const SlotSummary *)a)->key, ((const SlotSummary *)b)->key);
}

// Slots arrive in any order. They are sorted so that a report does not depend on that.
CUresult empty_slots(Reader *reader, Tickets ended, Seen seen[TICKETS]) {
    Summary *summary = reader->summary;
    bool is_first = true;
    do {
        TRY(make_summary(reader, ended));
        for (int i = 0; i < TICKETS && is_first; i++) seen[i].remarks = summary->remarks[i];
        is_first = false;
        qsort(summary->slots, summary->counts.slots, sizeof *summary->slots, by_slot_key);
        for (const SlotSummary *slot = summary->slots; slot < summary->slots + summary->counts.slots; slot++)
            add_slot(&seen[TICKET_IN(slot->key)], slot, summary);
    } while (summary->counts.pages > SUMMARY_PAGES);
    return CUDA_SUCCESS;
}
