// Puts each use's accesses into the histories of their pages, and reports those that conflict with no order between.
#include <stdlib.h>

#include "races.h"

pthread_mutex_t races_lock = PTHREAD_MUTEX_INITIALIZER;

enum { REMEMBERED = 16 };

// A kernel has few flags. One with more strong touches than this uses them to bypass a cache.
enum { MOST_FLAGS = 64 };

// Enough of a race to tell which others its cure would end too.
typedef struct {
    Stamp first, second;
    uintptr_t buffer;
} Pair;

static struct {
    Use *oldest, *newest, *unchecked;  // in one list
    void *buffers;
    Clock freed;    // the work that a free has waited for
    Clock doubted;  // the work that may have been waited for, in a way that cannot be seen
    bool doubts_all;
    Pair reported[REMEMBERED];
    unsigned reported_count;
} checker;

typedef struct {
    Finding finding;
    Pair pair;
    Doubt doubt;
    const Tensor *tensor;  // of which one of the two may use only a part,
    const Use *opponent;   // and the other of the two
} Conflict;

// The check of one use. It gets one finding: that whose cure covers most, since its other operation is the latest.
typedef struct {
    Use *use;
    const PageTouch *at;
    Conflict race, doubt, in_part;
} Check;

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

// ---- Order that cannot be seen

static void doubt_both(const Toucher *first, const Toucher *second) {
    checker.doubted = merged(merged(checker.doubted, first->clock), second->clock);
}

static bool has_flag_in(const Use *use, Access access, const PageTouch *place) {
    for (const PageTouch *flag = use->touches; flag < use->touches + use->touch_count; flag++)
        if (flag->access == access && flag->page < end_of_run(place) && place->page < end_of_run(flag) &&
            flag->touch.lines & place->touch.lines && flag->touch.bytes & place->touch.bytes)
            return true;
    return false;
}

static void meet_in_hand_over(void *context, Toucher *first, Access access, bool is_ordered) {
    const Check *check = context;
    if (!is_ordered && (access == ATOMIC || has_flag_in((Use *)first, access, check->at)))
        doubt_both(first, &check->use->order);
}

// Kernels that share an atomic or a flag may be handing data over. Their fences cannot be seen.
static void look_for_hand_over(void *context, History *history, const PageTouch *part) {
    Check *check = context;
    check->at = part;
    for (Access kind = part->access == READ ? WRITE : READ; kind <= ATOMIC; kind++)
        meet_touches(history, part->touch, kind, meet_in_hand_over, check);
}

// ---- Conflicts

// The tensor that a use only may have touched there, or NULL.
static const Tensor *guess_at(const Use *use, Access access, const PageTouch *place) {
    const Touch touch = place->touch;
    const uintptr_t end = end_of_run(place) - LINE * __builtin_clzll(touch.lines) - __builtin_clzll(touch.bytes);
    for (const Tensor *tensor = use->tensors.all; tensor < use->tensors.all + use->tensors.count; tensor++)
        if (tensor->certainty != EXACT && tensor->access == access && tensor->address < end &&
            first_byte(place->page, touch) < end_of_tensor(tensor))
            return tensor;
    return NULL;
}

// Why a conflict may be no race.
static Conflict weigh(const Check *check, const Use *first, Access access, const Placed *place) {
    const Tensor *firsts = guess_at(first, access, check->at);
    const Tensor *seconds = guess_at(check->use, check->at->access, check->at);
    const Tensor *tensor = firsts ? firsts : seconds;
    if (place && place->buffer.kind == CONSTANT_VARIABLE && (access == READ || check->at->access == READ))
        return (Conflict){.doubt = UNSEEN_CONSTANT};
    if (checker.doubts_all || knows(checker.doubted, first->order.stamp)) return (Conflict){.doubt = UNSEEN_ORDER};
    if (!tensor) return (Conflict){.doubt = NO_DOUBT};
    if ((firsts && seconds) || tensor->certainty == PERHAPS) return (Conflict){.doubt = UNSEEN_PART};
    return (Conflict){.doubt = UNSEEN_PART, .tensor = tensor, .opponent = firsts ? check->use : first};
}

static void meet(void *context, Toucher *toucher, Access access, bool is_ordered) {
    Check *check = context;
    const Use *first = (Use *)toucher, *second = check->use;
    if (is_ordered || knows(checker.freed, toucher->stamp)) return;
    if (first->polls || second->polls) doubt_both(toucher, &second->order);
    const Placed *place = buffer_in(&checker.buffers, first_byte(check->at->page, check->at->touch), 1);
    Conflict conflict = weigh(check, first, access, place);
    Conflict *kept = conflict.tensor ? &check->in_part : conflict.doubt ? &check->doubt : &check->race;
    if (kept->finding.other.issued >= first->party.issued) return;
    conflict.pair = (Pair){toucher->stamp, second->order.stamp, place ? place->base : 0};
    if (is_echo(conflict.pair, second->order.clock)) return;
    conflict.finding = (Finding){.kind = RACE,
                                 .subject = doing(second, check->at->access),
                                 .other = doing(first, access),
                                 .buffer = place ? place->buffer : (Buffer){0},
                                 .figure = (long)(first->copied ? first->copied : second->copied),
                                 .across_threads = !pthread_equal(first->thread, second->thread)};
    *kept = conflict;
}

// CUDA promises only that a free waits for the buffer's own users.
static void meet_free(void *unused, Toucher *user, Access access, bool is_ordered) {
    (void)unused;
    (void)access;
    if (!is_ordered) checker.freed = merged(checker.freed, user->clock);
}

static void check_history(void *context, History *history, const PageTouch *part) {
    Check *check = context;
    const Touch touch = part->touch;
    check->at = part;
    for (Access kind = READ; kind <= ATOMIC && part->access == FREE; kind++)
        meet_touches(history, touch, kind, meet_free, NULL);
    if (part->access < ALLOCATE)
        add_touch(history, touch, part->access, meet, check);
    else if (touch.lines == UINT64_MAX && touch.bytes == UINT64_MAX)
        free_history(history);
    else
        forget_touches(history, touch);
}

// The start of a run that lies in one buffer, or in none: some pages, or else some lines of the first.
static PageTouch part_in_one_buffer(PageTouch run) {
    const uintptr_t first = first_byte(run.page, run.touch);
    const Placed *place = buffer_in(&checker.buffers, first, 1);
    if (!place && buffer_in(&checker.buffers, first, end_of_run(&run) - first)) run.page_count = 1;
    if (!place) return run;
    const size_t lines = (place->base + place->buffer.bytes - run.page + LINE - 1) / LINE;
    run.page_count = (int)max(1, min(run.page_count, lines / PAGE_LINES));
    if (lines < PAGE_LINES) run.touch.lines &= (UINT64_C(1) << lines) - 1;
    return run;
}

// Small buffers share a page, and one run can cover several. Each is checked apart, so that a race names the right one.
static void check_run(void *context, PageTouch run) {
    run.touch.by = &((Check *)context)->use->order;
    while (run.page_count) {
        PageTouch rest = run;
        PageTouch part;
        do {
            part = part_in_one_buffer(rest);
            visit_histories(part, check_history, context);
            rest.touch.lines &= ~part.touch.lines;
            rest.page_count = 1;
        } while (rest.touch.lines);
        run.page = end_of_run(&part);
        run.page_count -= part.page_count;
    }
}

// New memory has no past, but a variable is not new. In stream order, allocating and freeing count as writing every
// byte.
static void check_area(Check *check, Area area) {
    const Party *party = &check->use->party;
    if (area.access == ALLOCATE) {
        place_buffer(&checker.buffers,
                     (Placed){area.address, {.kind = area.kind, area.bytes, party->site, 0, area.name, area.gpu}});
        if (!area.name) visit_range(area.address, area.bytes, ALLOCATE, check_run, check);
        if (!party->name) return;
    }
    const Placed *freed = area.access == FREE ? buffer_in(&checker.buffers, area.address, 1) : NULL;
    if (freed && !area.bytes) area.bytes = freed->buffer.bytes;
    if (area.access >= ALLOCATE && party->name) area.access = WRITE;
    for (size_t row = 0; row < area.rows; row++)
        visit_range(area.address + row * area.pitch, area.bytes, area.access, check_run, check);
}

// What was read as a tensor map must lie in the program's memory, or it was misread.
static void check_tensor(Check *check, const Tensor *tensor) {
    const bool is_in_memory =
        buffer_in(&checker.buffers, tensor->address, 1) && buffer_in(&checker.buffers, end_of_tensor(tensor) - 1, 1);
    if (is_in_memory)
        visit_tensor(tensor, check_run, check);
    else
        check->use->is_missed = true;
}

// ---- Uses

// Each conflict's other party is still in the histories, since the two are not ordered.
static void report_conflicts(Check *check) {
    const Conflict *in_part = &check->in_part;
    if (in_part->tensor) {
        Conflict *kept =
            conflicts_with_all_of(&in_part->opponent->order, in_part->tensor) ? &check->race : &check->doubt;
        if (kept->finding.other.issued < in_part->finding.other.issued) *kept = *in_part;
    }
    if (check->race.finding.other.issued) {
        add_fault(check->race.finding, check->use->party.issued);
        checker.reported[checker.reported_count++ % REMEMBERED] = check->race.pair;
    }
    if (!check->doubt.finding.other.issued) return;
    if (!trace.checked.doubts) {
        trace.checked.doubt = copy_of(&check->doubt.finding, sizeof(Finding));
        trace.checked.reason_for_doubt = check->doubt.doubt;
    }
    trace.checked.doubts++;
}

static int count_flags(const Use *use) {
    int count = 0;
    for (int i = 0; i < use->touch_count; i++) count += use->touches[i].is_strong * use->touches[i].page_count;
    return count;
}

// A later use needs to know only which of these touches were flags, and which tensors were guesses.
static void keep_little(Use *use, bool has_flags) {
    PageTouch *flags = NULL;
    Tensors guesses = {0};
    int flag_count = 0;
    for (int i = 0; i < use->touch_count && has_flags; i++)
        if (use->touches[i].is_strong) *APPEND(flags, flag_count) = use->touches[i];
    for (int i = 0; i < use->tensors.count; i++)
        if (use->tensors.all[i].certainty != EXACT) *APPEND(guesses.all, guesses.count) = use->tensors.all[i];
    free(use->areas);
    free(use->touches);
    free(use->tensors.all);
    use->areas = NULL;
    use->area_count = 0;
    use->touches = flags;
    use->touch_count = flag_count;
    use->tensors = guesses;
}

static void check_use(Use *use) {
    Check check = {.use = use};
    const bool has_flags = count_flags(use) <= MOST_FLAGS;
    checker.doubts_all |= use->hides_order;
    if (use->party.kind == OP_HOST_FUNCTION) checker.doubted = merged(checker.doubted, use->order.clock);
    for (PageTouch *at = use->touches; at < use->touches + use->touch_count; at++) {
        at->touch.by = &use->order;
        if (at->access == ATOMIC || (at->is_strong && has_flags)) visit_histories(*at, look_for_hand_over, &check);
    }
    for (int i = 0; i < use->area_count; i++) check_area(&check, use->areas[i]);
    for (int i = 0; i < use->tensors.count; i++) check_tensor(&check, &use->tensors.all[i]);
    for (int i = 0; i < use->touch_count; i++) check_run(&check, use->touches[i]);
    use->is_missed |= use->tensors.is_incomplete;
    if (use->is_missed && !trace.checked.missed) trace.checked.first_missed = copy_of(&use->party, sizeof use->party);
    trace.checked.missed += use->is_missed;
    trace.checked.has_accesses |= use->touch_count || use->tensors.count;
    report_conflicts(&check);
    keep_little(use, has_flags);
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
    mark_needed_uses();
    bool is_checked = true;
    Use **link = &checker.oldest;
    while (*link) {
        Use *use = *link;
        is_checked &= use != checker.unchecked;
        if (is_checked && !use->is_needed) {
            *link = use->next;
            free(use->touches);
            free(use->tensors.all);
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
