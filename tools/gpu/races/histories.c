// The history of every page. Large arrays are mostly used in full, so a chunk whose pages all have the same history
// keeps it once.
#include <stdlib.h>
#include <string.h>

#include "races.h"

typedef struct {
    History shared;
    History *pages;  // or NULL while they share one
} Chunk;

static void *chunks_by_number;
static Chunk **chunks;
static int chunk_count;

static Chunk *chunk_of(uintptr_t address) {
    static uintptr_t last_number;
    static Chunk *last;
    if (last && last_number == address / CHUNK) return last;
    last_number = address / CHUNK;
    Chunk **chunk = (Chunk **)slot_in(&chunks_by_number, last_number);
    if (!*chunk) {
        *chunk = allocate(1, sizeof **chunk);
        *APPEND(chunks, chunk_count) = *chunk;
    }
    last = *chunk;
    return last;
}

static void split_chunk(Chunk *chunk) {
    chunk->pages = allocate(CHUNK_PAGES, sizeof *chunk->pages);
    for (History *page = chunk->pages; page < chunk->pages + CHUNK_PAGES; page++)
        for (Access kind = READ; kind <= ATOMIC; kind++)
            for (int i = 0; i < chunk->shared.of[kind].count; i++)
                *APPEND(page->of[kind].all, page->of[kind].count) = chunk->shared.of[kind].all[i];
    free_history(&chunk->shared);
}

static bool are_alike(const History *a, const History *b) {
    for (Access kind = READ; kind <= ATOMIC; kind++) {
        const int count = a->of[kind].count;
        if (count != b->of[kind].count || (count && memcmp(a->of[kind].all, b->of[kind].all, count * sizeof(Touch))))
            return false;
    }
    return true;
}

static void join_if_alike(Chunk *chunk) {
    for (int page = 1; page < CHUNK_PAGES; page++)
        if (!are_alike(chunk->pages, &chunk->pages[page])) return;
    chunk->shared = chunk->pages[0];
    for (int page = 1; page < CHUNK_PAGES; page++) free_history(&chunk->pages[page]);
    free(chunk->pages);
    chunk->pages = NULL;
}

void visit_histories(PageTouch run, Visit *visit, void *context) {
    for (const uintptr_t end = end_of_run(&run); run.page < end;) {
        Chunk *chunk = chunk_of(run.page);
        const uintptr_t stop = run.page + rest_of(CHUNK, run.page, end - run.page);
        const bool is_whole = stop - run.page == CHUNK;
        if (!is_whole && !chunk->pages) split_chunk(chunk);
        run.page_count = chunk->pages ? 1 : CHUNK_PAGES;
        for (; run.page < stop; run.page = end_of_run(&run))
            visit(context, chunk->pages ? &chunk->pages[run.page % CHUNK / PAGE] : &chunk->shared, &run);
        if (is_whole && chunk->pages) join_if_alike(chunk);
    }
}

void visit_range(uintptr_t address, size_t bytes, Access access, RunVisit *visit, void *context) {
    while (bytes) {
        Touch touches[3];
        const size_t length = rest_of(PAGE, address, bytes);
        const int pages = length == PAGE ? (int)min(bytes / PAGE, INT32_MAX) : 1;
        for (int i = touches_of_range(address % PAGE, length, touches) - 1; i >= 0; i--)
            visit(context, (PageTouch){address - address % PAGE, pages, access, false, touches[i]});
        address += pages * length;
        bytes -= pages * length;
    }
}

void visit_tensor(const Tensor *tensor, RunVisit *visit, void *context) {
    const size_t rows = row_count(tensor);
    for (size_t row = 0; row < rows; row++)
        visit_range(row_address(tensor, row), tensor->row_bytes, tensor->access, visit, context);
}

typedef struct {
    const Toucher *toucher;
    bool has_gap;
} Coverage;

static void look_for_gap(void *context, History *history, const PageTouch *run) {
    Coverage *coverage = context;
    uint64_t lines = run->touch.lines;
    for (Access kind = run->access == READ ? WRITE : READ; kind <= ATOMIC; kind++)
        for (int i = 0; i < history->of[kind].count; i++) {
            const Touch *at = &history->of[kind].all[i];
            if (at->by == coverage->toucher && !(run->touch.bytes & ~at->bytes)) lines &= ~at->lines;
        }
    coverage->has_gap |= lines != 0;
}

static void look_for_gaps(void *context, PageTouch run) {
    if (!((Coverage *)context)->has_gap) visit_histories(run, look_for_gap, context);
}

bool conflicts_with_all_of(const Toucher *toucher, const Tensor *tensor) {
    Coverage coverage = {toucher, false};
    visit_tensor(tensor, look_for_gaps, &coverage);
    return !coverage.has_gap;
}

static void mark_uses_in(const History *history) {
    for (const Touches *list = history->of; list <= &history->of[ATOMIC]; list++)
        for (int i = 0; i < list->count; i++) ((Use *)list->all[i].by)->is_needed = true;
}

void mark_needed_uses(void) {
    for (int i = 0; i < chunk_count; i++) {
        mark_uses_in(&chunks[i]->shared);
        for (int page = 0; chunks[i]->pages && page < CHUNK_PAGES; page++) mark_uses_in(&chunks[i]->pages[page]);
    }
}
