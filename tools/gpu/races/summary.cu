// Empties the slots of launches that have ended. Most pages are touched in full or not at all, so the GPU sums each up
// in a bit, and only the masks of the others go to the host.
#include "table.h"

enum { CHUNK_MASKS = CHUNK_PAGES * PAGE_MASKS };

typedef unsigned long long Bits;

static __device__ void take_remarks(Table *table, unsigned ticket, Summary *summary) {
    for (unsigned block = threadIdx.x; block < WATCHED_BLOCKS; block += blockDim.x)
        table->last_reads[ticket][block] = LastRead{};
    if (threadIdx.x) return;
    summary->remarks[ticket] = table->remarks[ticket];
    table->remarks[ticket] = Remarks{};
    table->tickets[ticket].is_done = 0;
}

// All of a block's threads call this together. A slot whose pages do not fit is left for the next summary.
static __device__ void take_slot(Table *table, unsigned slot, Summary *summary) {
    __shared__ Bits touched_pages, pages_with_gaps;
    __shared__ unsigned first_ragged;
    Bits *masks = table->masks[slot];
    if (!threadIdx.x) touched_pages = pages_with_gaps = 0;
    __syncthreads();

    Bits touched = 0;
    Bits with_gaps = 0;
    for (unsigned i = threadIdx.x; i < CHUNK_MASKS; i += blockDim.x) {
        touched |= (Bits)(masks[i] != 0) << i / PAGE_MASKS;
        with_gaps |= (Bits)(masks[i] != ~0ull) << i / PAGE_MASKS;
    }
    if (touched & ~touched_pages) atomicOr(&touched_pages, touched);
    if (with_gaps & ~pages_with_gaps) atomicOr(&pages_with_gaps, with_gaps);
    __syncthreads();

    const Bits ragged = touched_pages & pages_with_gaps;
    if (!threadIdx.x) first_ragged = ragged ? atomicAdd(&table->counts.pages, __popcll(ragged)) : 0;
    __syncthreads();

    const bool fits = first_ragged + __popcll(ragged) <= SUMMARY_PAGES;
    for (unsigned i = threadIdx.x; fits && i < CHUNK_MASKS; i += blockDim.x) {
        const Bits page = 1ull << i / PAGE_MASKS;
        if (ragged & page) summary->masks[first_ragged + __popcll(ragged & (page - 1))][i % PAGE_MASKS] = masks[i];
        if (touched_pages & page) masks[i] = 0;
    }
    __threadfence();  // a running kernel may take the slot as soon as its key is gone
    __syncthreads();

    if (threadIdx.x || !fits) return;
    summary->slots[atomicAdd(&table->counts.slots, 1)] =
        SlotSummary{table->keys[slot], touched_pages & ~ragged, ragged, first_ragged};
    table->keys[slot] = 0;
}

// A block's slots lie far apart, since one launch fills neighbouring ones. Its threads look at one each.
extern "C" __global__ void summarise(Table *table, Tickets ended, Summary *summary) {
    __shared__ unsigned found[SLOTS_A_BLOCK], found_count;
    if (blockIdx.x < TICKETS && ended >> blockIdx.x & 1) take_remarks(table, blockIdx.x, summary);
    if (!threadIdx.x) found_count = 0;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < SLOTS_A_BLOCK; i += blockDim.x) {
        const unsigned slot = i * SUMMARY_BLOCKS + blockIdx.x;
        const Bits key = table->keys[slot];
        if (key && ended >> TICKET_IN(key) & 1) found[atomicAdd(&found_count, 1)] = slot;
    }
    __syncthreads();
    for (unsigned i = 0; i < found_count; i++) take_slot(table, found[i], summary);
}
