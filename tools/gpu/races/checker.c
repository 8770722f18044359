// Puts each use's accesses into the histories of their pages, and reports those that conflict with no order between.
#include <stdlib.h>

#include "races.h"

pthread_mutex_t races_lock = PTHREAD_MUTEX_INITIALIZER;

enum { CHUNK_PAGES = CHUNK / PAGE, REMEMBERED = 16 };

// Enough of a race to tell which others its cure would end too.
typedef struct {
    Stamp first, second;
    uintptr_t buffer;
} Pair;

static struct {
    Use *oldest, *newest, *unchecked;  // in one list
    void *buffers, *chunks_by_number;
    History **chunks;
    int chunk_count;
    Clock freed;    // the work that a free has waited for
    Clock doubted;  // the work that may have been waited for, in a way that cannot be seen
    bool doubts_all;
    Pair reported[REMEMBERED];
    unsigned reported_count;
} checker;

// The check of one use. It gets one finding: that whose cure covers most, since its other operation is the latest.
typedef struct {
    Use *use;
    uintptr_t address;
    Access access;
    Finding race, doubt;
    Pair pair;  // of the race
} Check;

static History *history_of(uintptr_t address) {
    static uintptr_t last_number;
    static History *last;
    if (!last || last_number != address / CHUNK) {
        last_number = address / CHUNK;
        History **chunk = (History **)slot_in(&checker.chunks_by_number, last_number);
        if (!*chunk) {
            *chunk = allocate(CHUNK_PAGES, sizeof **chunk);
            *APPEND(checker.chunks, checker.chunk_count) = *chunk;
        }
        last = *chunk;
    }
    return &last[address % CHUNK / PAGE];
}

static Party doing(const Use *use, Access access) {
    Party party = use->party;
    if (party.access < ALLOCATE) party.access = access;
    return party;
}

// An echo is a race that the cure of one already reported would end too.
static bool is_echo(Pair pair, Clock known) {
    for (const Pair *old = checker.reported; old < checker.reported + min(checker.reported_count, REMEMBERED); old++)
        if (old->buffer == pair.buffer && old->first.lane == pair.first.lane &&
            old->first.position >= pair.first.position && knows(known, old->second))
            return true;
    return false;
}

// Kernels that update the same atomic, or of which one polls, may be handing data over. Their fences cannot be seen.
static void meet_in_hand_over(void *second, Toucher *first, Access access, bool is_ordered) {
    (void)access;
    if (!is_ordered) checker.doubted = merged(merged(checker.doubted, first->clock), ((Toucher *)second)->clock);
}

static void meet(void *context, Toucher *toucher, Access access, bool is_ordered) {
    Check *check = context;
    const Use *first = (Use *)toucher, *second = check->use;
    if (is_ordered || knows(checker.freed, toucher->stamp)) return;
    if (first->polls || second->polls) meet_in_hand_over(&check->use->order, toucher, access, false);
    const Placed *place = buffer_in(&checker.buffers, check->address, 1);
    const bool is_guess = place && place->buffer.kind == CONSTANT_VARIABLE && (access == READ || check->access == READ);
    const bool is_doubted = is_guess || checker.doubts_all || knows(checker.doubted, toucher->stamp);
    Finding *race = is_doubted ? &check->doubt : &check->race;
    if (race->other.issued >= first->party.issued) return;
    const Pair pair = {toucher->stamp, second->order.stamp, place ? place->base : 0};
    if (is_echo(pair, second->order.clock)) return;
    if (race == &check->race) check->pair = pair;
    *race = (Finding){.kind = RACE,
                      .subject = doing(second, check->access),
                      .other = doing(first, access),
                      .buffer = place ? place->buffer : (Buffer){0},
                      .figure = (long)(first->copied ? first->copied : second->copied),
                      .across_threads = !pthread_equal(first->thread, second->thread)};
}

// CUDA promises only that a free waits for the buffer's own users.
static void meet_free(void *unused, Toucher *user, Access access, bool is_ordered) {
    (void)unused;
    (void)access;
    if (!is_ordered) checker.freed = merged(checker.freed, user->clock);
}

static void check_touch(Check *check, uintptr_t page, Access access, Touch touch) {
    touch.by = &check->use->order;
    check->address = first_byte(page, touch);
    check->access = access;
    History *history = history_of(page);
    for (Access kind = READ; kind <= ATOMIC && access == FREE; kind++)
        meet_touches(history, touch, kind, meet_free, NULL);
    if (access < ALLOCATE)
        add_touch(history, touch, access, meet, check);
    else if (touch.lines == UINT64_MAX && touch.bytes == UINT64_MAX)
        free_history(history);
    else
        forget_touches(history, touch);
}

// Small buffers share a page, and one touch can cover several. Each is checked apart, so that a race names the right
// one.
static void check_by_buffer(Check *check, const PageTouch *at) {
    Touch rest = at->touch;
    while (rest.lines) {
        const Placed *place = buffer_in(&checker.buffers, first_byte(at->page, rest), 1);
        const size_t lines = place ? (place->base + place->buffer.bytes - at->page + LINE - 1) / LINE : PAGE_LINES;
        Touch part = rest;
        if (lines < PAGE_LINES) part.lines &= (UINT64_C(1) << lines) - 1;
        check_touch(check, at->page, at->access, part);
        rest.lines &= ~part.lines;
    }
}

static void check_range(Check *check, uintptr_t address, size_t bytes, Access access) {
    while (bytes) {
        Touch touches[3];
        const size_t length = rest_of(PAGE, address, bytes);
        for (int i = touches_of_range(address % PAGE, length, touches) - 1; i >= 0; i--)
            check_touch(check, address - address % PAGE, access, touches[i]);
        address += length;
        bytes -= length;
    }
}

// New memory has no past, but a variable is not new. In stream order, allocating and freeing count as writing every
// byte.
static void check_area(Check *check, Area area) {
    const Party *party = &check->use->party;
    if (area.access == ALLOCATE) {
        place_buffer(&checker.buffers,
                     (Placed){area.address, {.kind = area.kind, area.bytes, party->site, 0, area.name, area.gpu}});
        if (!area.name) check_range(check, area.address, area.bytes, ALLOCATE);
        if (!party->name) return;
    }
    const Placed *freed = area.access == FREE ? buffer_in(&checker.buffers, area.address, 1) : NULL;
    if (freed && !area.bytes) area.bytes = freed->buffer.bytes;
    if (area.access >= ALLOCATE && party->name) area.access = WRITE;
    for (size_t row = 0; row < area.rows; row++)
        check_range(check, area.address + row * area.pitch, area.bytes, area.access);
}

static void check_use(Use *use) {
    Check check = {.use = use};
    checker.doubts_all |= use->hides_order;
    if (use->party.kind == OP_HOST_FUNCTION) checker.doubted = merged(checker.doubted, use->order.clock);
    for (PageTouch *at = use->touches; at < use->touches + use->touch_count; at++) {
        at->touch.by = &use->order;
        if (at->access == ATOMIC) meet_touches(history_of(at->page), at->touch, ATOMIC, meet_in_hand_over, &use->order);
    }
    for (int i = 0; i < use->area_count; i++) check_area(&check, use->areas[i]);
    for (const PageTouch *at = use->touches; at < use->touches + use->touch_count; at++) check_by_buffer(&check, at);
    if (use->is_missed && !trace.checked.missed) trace.checked.first_missed = copy_of(&use->party, sizeof use->party);
    trace.checked.missed += use->is_missed;
    trace.checked.has_accesses |= use->touch_count > 0;
    free(use->areas);
    free(use->touches);
    use->areas = NULL;
    use->touches = NULL;
    use->area_count = 0;
    use->touch_count = 0;
    if (check.race.other.issued) {
        add_fault(check.race, use->party.issued);
        checker.reported[checker.reported_count++ % REMEMBERED] = check.pair;
    }
    if (check.doubt.other.issued) {
        if (!trace.checked.doubts) {
            trace.checked.doubt = copy_of(&check.doubt, sizeof(Finding));
            trace.checked.reason_for_doubt =
                check.doubt.buffer.kind == CONSTANT_VARIABLE ? UNSEEN_CONSTANT : UNSEEN_ORDER;
        }
        trace.checked.doubts++;
    }
}

Use *new_use(Toucher order, Party party) {
    static Nanos count;
    party.issued = ++count;  // times here mean nothing, but a report needs their order
    Use *use = copy_of(&(Use){order, party, pthread_self(), .holds = 1}, sizeof *use);
    *(checker.oldest ? &checker.newest->next : &checker.oldest) = use;
    if (!checker.unchecked) checker.unchecked = use;
    checker.newest = use;
    return use;
}

void let_go(Use *use) {
    use->holds--;
    while (checker.unchecked && !checker.unchecked->holds) {
        check_use(checker.unchecked);
        checker.unchecked = checker.unchecked->next;
    }
}

void check_the_rest(void) {
    while (checker.unchecked) {
        checker.unchecked->is_missed |= checker.unchecked->holds > 0;
        check_use(checker.unchecked);
        checker.unchecked = checker.unchecked->next;
    }
}

// A history keeps only the last uses of each byte, so what is left depends on the memory, not on the length of the run.
void sweep_uses(Clock ***clocks, int *count) {
    for (int i = 0; i < checker.chunk_count * CHUNK_PAGES; i++) {
        const History *history = &checker.chunks[i / CHUNK_PAGES][i % CHUNK_PAGES];
        for (const Touches *list = history->of; list <= &history->of[ATOMIC]; list++)
            for (int j = 0; j < list->count; j++) ((Use *)list->all[j].by)->is_needed = true;
    }
    bool is_checked = true;
    Use **link = &checker.oldest;
    while (*link) {
        Use *use = *link;
        is_checked &= use != checker.unchecked;
        if (is_checked && !use->is_needed) {
            *link = use->next;
            free(use);
            continue;
        }
        use->is_needed = false;
        checker.newest = use;
        link = &use->next;
        *APPEND(*clocks, *count) = &use->order.clock;
    }
    *APPEND(*clocks, *count) = &checker.freed;
    *APPEND(*clocks, *count) = &checker.doubted;
}
