// Sums the critical path by line, and folds the small sums together.
#include "account.h"

#include <stdlib.h>

// A smaller part gets no line of its own.
#define LEAST_PART_SHARE 0.03

// A pinned copy takes its bytes' time on the link, and this much more. A copy that takes three times that is slow:
// even one that shares the link with a copy in the other direction takes less.
#define COPY_LATENCY (10 * MICROSECOND)
enum { SLOW_COPY_FACTOR = 3 };

// A part while it is being summed.
typedef struct {
    Part part;
    Nanos longest;     // of its segments
    int last_counted;  // the call or operation
    Nanos time_after[CAUSES];
    Wait waits[CAUSES];
    Nanos slow_time;
} Sum;

typedef struct {
    Sum *all;
    int count;
    void *numbers[SPENDINGS];  // by site, and then by name: the index of its sum, plus one
} Sums;

static bool is_slow_copy(const Segment *segment) {
    if (segment->spending >= FAULTS_OF_WORK) return true;
    if (segment->spending == (Spending)OP_DEVICE_COPY) return trace.ops[segment->op].through_host;
    if (!is_transfer((OpKind)segment->spending)) return false;
    const TraceOp *copy = &trace.ops[segment->op];
    return copy->pageable || length_of(copy) > SLOW_COPY_FACTOR * (crossing_time(copy->bytes) + COPY_LATENCY);
}

// A library makes many different calls and launches from one site, or from none that is known.
static const char *name_in(const Segment *segment) {
    const bool is_launch = segment->spending == (Spending)OP_KERNEL && !trace.ops[segment->op].in_graph;
    return is_launch ? trace.ops[segment->op].name : trace.calls[segment->call].name;
}

static void add_segment(Sums *sums, const Segment *segment, Nanos time, Wait wait) {
    void **names = slot_in(&sums->numbers[segment->spending], trace.calls[segment->call].site);
    intptr_t *number = (intptr_t *)slot_in(names, (uintptr_t)name_in(segment));
    if (!*number) {
        *APPEND(sums->all, sums->count) = (Sum){.part.spending = segment->spending, .last_counted = NONE};
        *number = sums->count;
    }
    Sum *sum = &sums->all[*number - 1];
    const int counted = is_on_gpu(segment->spending) ? segment->op : segment->call;
    const int gpu = segment->op == NONE ? NONE : gpu_of(segment->op);
    sum->part.gpu = !sum->part.count || sum->part.gpu == gpu ? gpu : NONE;
    if (segment->spending == (Spending)OP_KERNEL && sum->longest)
        sum->part.mixes_kernels |= trace.ops[segment->op].name != trace.ops[sum->part.op].name;
    sum->part.time += time;
    sum->part.count += counted != sum->last_counted;
    sum->last_counted = counted;
    if (time > sum->longest) {
        sum->longest = time;
        sum->part.call = segment->call;
        sum->part.op = segment->op;
    }
    sum->time_after[wait.cause] += time;
    sum->waits[wait.cause] = wait;
    if (is_slow_copy(segment)) sum->slow_time += time;
}

// Stream order is everywhere, so any other wait is named in its place if it is an eighth as common. The first of
// several passes waits for nothing, so NO_CAUSE is the answer only where there is no other.
static Wait usual_wait(const Sum *sum) {
    enum { STREAM_ORDER_DISCOUNT = 8 };
    Wait usual = NO_WAIT;
    Nanos most = 0;
    for (Cause cause = IN_STREAM; cause < CAUSES; cause++) {
        const Nanos weight = sum->time_after[cause] * (cause == IN_STREAM ? 1 : STREAM_ORDER_DISCOUNT);
        if (weight <= most) continue;
        most = weight;
        usual = sum->waits[cause];
    }
    return usual;
}

// Takes up to `overhead` out of the sums of some kinds, in proportion to their times. Returns what it could not take.
static Nanos take_out(Sums *sums, Nanos overhead, Spending first, Spending last) {
    Nanos total = 0;
    for (const Sum *sum = sums->all; sum < sums->all + sums->count; sum++)
        if (sum->part.spending >= first && sum->part.spending <= last) total += sum->part.time;
    for (Sum *sum = sums->all; sum < sums->all + sums->count && total > 0; sum++) {
        if (sum->part.spending < first || sum->part.spending > last) continue;
        const double share = (double)sum->part.time / (double)total;
        const Nanos taken = min(sum->part.time, (Nanos)(share * (double)overhead));
        total -= sum->part.time;
        overhead -= taken;
        sum->part.time -= taken;
    }
    return overhead;
}

static int largest_first(const void *a, const void *b) {
    const Part *left = a;
    const Part *right = b;
    if (left->time != right->time) return COMPARE(right->time, left->time);
    return left->call != right->call ? COMPARE(left->call, right->call) : COMPARE(left->spending, right->spending);
}

// Lines that are too small are folded by their kind, so that a hundred different kernels are still seen as kernels.
// The largest line is always listed.
static Part *parts_of(const Sums *sums, Nanos length, int *count) {
    Part *parts = allocate(sums->count + SPENDINGS, sizeof *parts);
    for (int i = 0; i < sums->count; i++) parts[i] = sums->all[i].part;
    qsort(parts, sums->count, sizeof *parts, largest_first);
    Part folded[SPENDINGS] = {0};
    for (int i = 0; i < sums->count; i++) {
        const bool is_large = (double)parts[i].time >= LEAST_PART_SHARE * (double)length;
        if (i == 0 || (is_large && *count < MAX_PARTS - 2)) {
            parts[(*count)++] = parts[i];
            continue;
        }
        Part *kind = &folded[parts[i].spending];
        if (!kind->count) {
            *kind = parts[i];
            continue;
        }
        *kind = (Part){.spending = kind->spending,
                       .call = NONE,
                       .op = NONE,
                       .gpu = NONE,
                       .time = kind->time + parts[i].time,
                       .count = kind->count + parts[i].count};
    }
    for (Spending spending = 0; spending < SPENDINGS; spending++)
        if ((double)folded[spending].time >= LEAST_PART_SHARE * (double)length && folded[spending].count)
            parts[(*count)++] = folded[spending];
    qsort(parts, *count, sizeof *parts, largest_first);
    return parts;
}

// Rounding the running total, and not each part, makes the percentages add up to 100.
static void list_parts(Account *account, const Sums *sums) {
    int count = 0;
    Part *parts = parts_of(sums, account->length, &count);
    Nanos listed = 0;
    int listed_percent = 0;
    for (int i = 0; i < count && i < MAX_PARTS - 1; i++) {
        listed += parts[i].time;
        parts[i].percent = (int)(100.0 * (double)listed / (double)account->length + 0.5) - listed_percent;
        listed_percent += parts[i].percent;
        account->parts[account->count++] = parts[i];
    }
    if (listed < account->length)
        account->parts[account->count++] = (Part){.spending = SPENDINGS,
                                                  .call = NONE,
                                                  .op = NONE,
                                                  .gpu = NONE,
                                                  .time = account->length - listed,
                                                  .percent = 100 - listed_percent};
    free(parts);
}

// The first work follows whatever came before this time, and that is none of this account's business.
static Wait wait_within(const Stretch *time, Wait wait) {
    const bool is_within = wait.op != NONE && time_within(time, (Span){trace.ops[wait.op].start, end_of(wait.op)}) > 0;
    if (is_within) return wait;
    return NO_WAIT;
}

Nanos overhead_on_path(const CriticalPath *path, const Stretch *time) {
    Nanos overhead = 0;
    int last_call = NONE;
    for (const Segment *segment = path->segments; segment < path->segments + path->count; segment++) {
        if (segment->op != NONE || segment->call == last_call || !time_within(time, segment->span)) continue;
        last_call = segment->call;
        overhead += trace.source.call_overhead;
        if (trace.calls[last_call].role == CALL_LAUNCH) overhead += trace.source.launch_overhead;
    }
    return overhead;
}

Account account_for(const CriticalPath *path, const Stretch *time, Nanos overhead) {
    Sums sums = {0};
    for (const Segment *segment = path->segments; segment < path->segments + path->count; segment++) {
        const Nanos within = time_within(time, segment->span);
        if (within > 0) add_segment(&sums, segment, within, wait_within(time, segment->wait));
    }
    // Tracing slows the calls, so its overhead is looked for there first.
    overhead = take_out(&sums, overhead, ISSUING, ISSUING);
    overhead = take_out(&sums, overhead, INSIDE_CALL, LATE_START);
    take_out(&sums, overhead, 0, SPENDINGS);

    Account account = {0};
    Nanos most_slow_time = 0;
    for (Sum *sum = sums.all; sum < sums.all + sums.count; sum++) {
        sum->part.wait = usual_wait(sum);
        account.length += sum->part.time;
        account.slow_copy_time += sum->slow_time;
        if (!is_on_gpu(sum->part.spending) && sum->part.time > account.largest_off_gpu.time)
            account.largest_off_gpu = sum->part;
        if (sum->slow_time > most_slow_time) {
            most_slow_time = sum->slow_time;
            account.largest_slow_copy = sum->part;
        }
    }
    if (account.length > 0) list_parts(&account, &sums);
    free(sums.all);
    return account;
}
