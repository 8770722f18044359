// Once a kernel has been executed, its footprints go into the histories of their pages, which finds its races.
//
// At all times, pages are committed in the order of their addresses, so reports do not depend on the number of cores.
// Example: a kernel races with a copy on pages 3 and 9 of a buffer. The report is of page 3, whoever got there first.
#include <stdlib.h>

#include "machine.h"

static void refuse_other_gpu(void *kernel, Toucher *toucher, Access access, bool is_ordered) {
    (void)access;
    const Actor *first = (Actor *)toucher, *second = kernel;
    if (is_ordered || !first->party.name || first->party.kind != OP_KERNEL || first->gpu == second->gpu) return;
    if (is_ordered_late(first, second)) return;
    cannot_simulate(format("kernel %s on GPU %d, whose atomics update the same bytes as those of kernel %s on GPU %d, "
                           "with no order between the two. A plain atomic holds only within one GPU. Use the form that "
                           "ends in _system, such as atomicAdd_system",
                           second->party.name, second->gpu, first->party.name, first->gpu),
                    second->party.site);
}

static void commit_kinds_of_atomics(Actor *kernel, const Footprint *footprint) {
    Touch touches[PAGE_LINES];
    for (int i = touches_of_masks(footprint->atomics[WITHIN_GPU], UINT64_MAX, touches) - 1; i >= 0; i--) {
        touches[i].by = &kernel->order;
        meet_touches(&footprint->page->history, touches[i], ATOMIC, refuse_other_gpu, kernel);
    }
    for (SimAtomic kind = 0; request.wants_uses && kind < SIM_ATOMIC_KINDS; kind++)
        use_atomically(footprint->page, footprint->atomics[kind], kind, kernel);
}

static void commit(Run *run, const Footprint *footprint, Access access) {
    Touch touches[PAGE_LINES];
    const uint64_t *masks = footprint->masks[access];
    const int count = touches_of_masks(masks, UINT64_MAX, touches);
    touch_page(footprint->allocation, footprint->page, touches, count, access, run->actor);
    if (access != READ) define_bytes(footprint->allocation, footprint->page, masks, NULL);
    if (access == ATOMIC && footprint->atomics) commit_kinds_of_atomics(run->actor, footprint);

    const MemoryKind memory = footprint->allocation->buffer.kind;
    if (memory != PINNED_MEMORY && memory != REGISTERED_MEMORY) return;
    for (int i = 0; i < count; i++) run->mapped_bytes[access != READ] += LINE * __builtin_popcountll(touches[i].lines);
    if (request.wants_uses && access == READ) count_fetched_bytes(footprint->page, masks, run->actor);
}

// A kernel that fences its writes and then updates an atomic hands them to any kernel that uses that atomic later.
static void take_hand_overs(Run *run) {
    const Clock before = run->actor->order.clock;
    for (Footprint **each = run->footprints; each < run->footprints + run->footprint_count; each++) {
        Touch touches[PAGE_LINES];
        for (int i = (*each)->masks[ATOMIC] ? touches_of_masks((*each)->masks[ATOMIC], UINT64_MAX, touches) : 0; i--;)
            meet_fenced_kernels((*each)->page, (Touch){touches[i].lines, touches[i].bytes, &run->actor->order});
    }
    if (run->actor->order.clock != before) add_late_order(run->actor->order.stamp, run->actor->order.clock);
}

static int by_address(const void *a, const void *b) {
    return COMPARE((*(Footprint *const *)a)->region.base, (*(Footprint *const *)b)->region.base);
}

static Footprint *on_next_page(const Footprint *footprint) {
    const Allocation *allocation = footprint->allocation;
    return footprint->page + 1 < allocation->pages + page_count(allocation) ? footprint->page[1].footprint : NULL;
}

// Most footprints lie in a few stretches of neighbouring pages, so only the first of each needs sorting.
static void sort_footprints(Run *run) {
    int stretches = 0;
    if (run->footprint_count < 2) return;
    for (int i = 0; i < run->footprint_count; i++) {
        Footprint *each = run->footprints[i];
        if (each->page == each->allocation->pages || !each->page[-1].footprint) run->footprints[stretches++] = each;
    }
    qsort(run->footprints, stretches, sizeof *run->footprints, by_address);
    Footprint **firsts = copy_of(run->footprints, stretches * sizeof *firsts), **place = run->footprints;
    for (int i = 0; i < stretches; i++)
        for (Footprint *each = firsts[i]; each; each = on_next_page(each)) *place++ = each;
    free(firsts);
}

// Reads go first, while the writes that they depend on are still in the history.
static void commit_page(Run *run, const Footprint *footprint) {
    for (Access access = READ; access <= ATOMIC; access++)
        if (footprint->masks[access]) commit(run, footprint, access);
    if (footprint->masks[TAINTED])
        define_bytes(footprint->allocation, footprint->page, footprint->masks[TAINTED], run->origin);
    if (footprint->is_written && !is_on_device(footprint->allocation))
        tell_host((void *)footprint->region.base, footprint->region.bytes);
}

// Atomics are never held back, or two kernels counting together would lose counts.
void commit_footprints(Run *run) {
    static bool any_fences;
    sort_footprints(run);
    any_fences |= run->actor->has_fenced;
    if (any_fences) take_hand_overs(run);
    if (run->actor->has_fenced || !may_hold(run->held_bytes)) run->held_bytes = 0;
    count_held_bytes((long)run->held_bytes);
    int kept = 0;
    for (int i = 0; i < run->footprint_count; i++) {
        Footprint *footprint = run->footprints[i];
        commit_page(run, footprint);
        footprint->page->footprint = NULL;
        if (run->held_bytes && footprint->held && footprint->masks[WRITE]) {
            footprint->page->early = footprint;
            run->footprints[kept++] = footprint;
        } else {
            free_footprint(footprint);
        }
    }
    run->footprint_count = kept;
}

void show_held_writes(Run *run) {
    for (Footprint **each = run->footprints; each < run->footprints + run->footprint_count; each++) {
        if ((*each)->allocation->pages && (*each)->page->early == *each)
            (*each)->page->early = NULL;
        else if (!(*each)->allocation->freed)
            swap_written_bytes(*each);
        free_footprint(*each);
    }
    count_held_bytes(-(long)run->held_bytes);
    free(run->footprints);
}
