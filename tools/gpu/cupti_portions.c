// Keeps the calls and operations of a run of any length in bounded memory. The run is cut into portions. Once there are
// too many, some are dropped, so that the rest lie evenly over the run. In the end those are joined, with no time
// between them. For example, with room for five:
//
//     the run   A B C D E F G H I J K L
//     kept      A       E       I   K L
#include <pthread.h>
#include <stdlib.h>

#include "../trace/findings.h"
#include "cupti_records.h"
#include "nvtx/ranges.h"

// Sixteen show a run's phases, and each still holds several steps of a large network.
enum { MOST_RECORDS = TRACE_LIMIT, PORTION_RECORDS = MOST_RECORDS / 16 };

// The rest of the room stays free for an even sample.
enum { MOST_PINNED = 6 };

typedef struct {
    Records records;
    uint32_t first_id, end_id;  // of its calls
    int number;                 // among all the run's portions
    bool is_marked;             // some of it lies between cudaProfilerStart and cudaProfilerStop, or there are no marks
    bool is_pinned;             // a new NVTX range begins in it
} Portion;

static pthread_mutex_t portions_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static Portion *portions;  // the last is being filled
static int portion_count, pinned_count;
static int kept_records, records_since_cut;
static uint32_t highest_id;
static bool has_marks, is_outside_marks;
static Records rescued;  // calls of dropped portions

static Portion *newest_portion(void) {
    if (!portion_count) *APPEND(portions, portion_count) = (Portion){.end_id = UINT32_MAX};
    return &portions[portion_count - 1];
}

static bool is_mark(const RawCall *raw) {
    return raw->call.role == CALL_START_PROFILE || raw->call.role == CALL_STOP_PROFILE;
}

static bool is_failed_query(const RawCall *raw) { return raw->call.role == CALL_QUERY && raw->error == NOT_READY; }

// ---- Dropping

static bool is_new_failure(const RawCall *raw) {
    if (!raw->error || is_failed_query(raw)) return false;
    int failures = 0;
    for (const RawCall *old = rescued.calls; old < rescued.calls + rescued.call_count; old++) {
        if (old->error == raw->error && old->call.name == raw->call.name && old->call.site == raw->call.site)
            return false;
        failures += old->error != 0;
    }
    return failures < MAX_FAULTS;
}

// Errors are reported wherever they are. And the last mark says whether the next portion begins marked.
static void rescue_calls(const Records *records) {
    const RawCall *last_mark = NULL;
    for (const RawCall *raw = records->calls; raw < records->calls + records->call_count; raw++) {
        if (is_mark(raw)) last_mark = raw;
        if (is_new_failure(raw)) *APPEND(rescued.calls, rescued.call_count) = *raw;
        if (raw->host_function && raw->host_function->end) free((void *)raw->host_function);
    }
    if (last_mark) *APPEND(rescued.calls, rescued.call_count) = *last_mark;
}

static void drop_portion(int index) {
    const Portion dropped = portions[index];
    rescue_calls(&dropped.records);
    *(dropped.is_marked ? &trace.sample.calls_left_out : &trace.sample.unmarked_left_out) += dropped.records.call_count;
    kept_records -= dropped.records.call_count + dropped.records.op_count;
    free(dropped.records.calls);
    free(dropped.records.ops);
    portion_count--;
    for (int i = index; i < portion_count; i++) portions[i] = portions[i + 1];
}

// An unmarked one, or else the one that leaves the smallest hole. The first has the start-up. The last two have the
// teardown, and the newest may hold no more than a few calls.
static int least_needed(void) {
    int chosen = NONE;
    int smallest_hole = INT32_MAX;
    for (int i = 1; i < portion_count - 2; i++) {
        const int hole = portions[i].is_marked ? portions[i + 1].number - portions[i - 1].number : 0;
        if (hole >= smallest_hole || (portions[i].is_pinned && portions[i].is_marked)) continue;
        chosen = i;
        smallest_hole = hole;
    }
    return chosen;
}

// ---- Keeping

// The portion that takes a record of this call, or NULL. Portions can outgrow their room, as when a few launches of a
// graph issue very many kernels, and CUPTI's ids can outgrow an int. Then nothing more is kept.
static Portion *portion_for(uint32_t id) {
    while (kept_records >= MOST_RECORDS && least_needed() != NONE) drop_portion(least_needed());
    trace.truncated |= kept_records >= 2 * MOST_RECORDS || id > INT32_MAX;
    if (trace.truncated) return NULL;
    if (id > highest_id) highest_id = id;
    records_since_cut++;
    Portion *portion = newest_portion();
    while (id < portion->first_id) portion--;
    if (id >= portion->end_id) return NULL;
    kept_records++;
    return portion;
}

static void cut(void) {
    const Portion next = {.first_id = highest_id + 1, .end_id = UINT32_MAX, .number = newest_portion()->number + 1};
    newest_portion()->end_id = next.first_id;
    *APPEND(portions, portion_count) = next;
    records_since_cut = 0;
}

// Until the first mark everything counts as marked, and that is undone if it is a start.
static void follow_mark(Role mark) {
    if (!has_marks && mark == CALL_START_PROFILE) {
        for (int i = 0; i < portion_count; i++) portions[i].is_marked = false;
        trace.sample.unmarked_left_out = trace.sample.calls_left_out;
        trace.sample.calls_left_out = 0;
    }
    has_marks = true;
    is_outside_marks = mark == CALL_STOP_PROFILE;
}

// A tight polling loop would fill all the room within a second.
static bool extends_last_poll(const RawCall *raw) {
    const Records *records = &newest_portion()->records;
    if (!is_failed_query(raw) || !records->call_count) return false;
    RawCall *last = &records->calls[records->call_count - 1];
    if (!is_failed_query(last) || !repeats_at_once(&last->call, &raw->call)) return false;
    last->call.end = raw->call.end;
    return true;
}

void keep_call(const RawCall *raw, bool may_cut_after) {
    pthread_mutex_lock(&portions_lock);
    if (is_mark(raw)) follow_mark(raw->call.role);
    Portion *portion = extends_last_poll(raw) ? NULL : portion_for(raw->id);
    if (portion) {
        *APPEND(portion->records.calls, portion->records.call_count) = *raw;
        portion->is_marked |= !is_outside_marks;
        if (may_cut_after && records_since_cut >= PORTION_RECORDS) cut();
    }
    pthread_mutex_unlock(&portions_lock);
}

void keep_op(const RawOp *raw) {
    pthread_mutex_lock(&portions_lock);
    Portion *portion = portion_for((uint32_t)raw->op.call);
    if (portion) *APPEND(portion->records.ops, portion->records.op_count) = *raw;
    pthread_mutex_unlock(&portions_lock);
}

void on_new_range_name(void) {
    pthread_mutex_lock(&portions_lock);
    Portion *portion = newest_portion();
    if (!portion->is_pinned && pinned_count < MOST_PINNED) {
        portion->is_pinned = true;
        pinned_count++;
    }
    pthread_mutex_unlock(&portions_lock);
}

// ---- Joining

static Span *cuts;  // of the host's time
static int cut_count;

Nanos joined_time(Nanos time) {
    Nanos removed = 0;
    for (const Span *each = cuts; each < cuts + cut_count; each++)
        removed += max(0, min(time, each->end) - each->start);
    return time - removed;
}

bool is_cut_between(Nanos first, Nanos second) {
    for (const Span *each = cuts; each < cuts + cut_count; each++)
        if (first <= joined_time(each->end) && joined_time(each->end) <= second) return true;
    return false;
}

// From the last call of one portion to the first of another. A call that lasts all that time is passed over.
static Span gap_between_calls(const Records *before, const Records *after) {
    Span gap = {0, INT64_MAX};
    for (int i = 0; i < after->call_count; i++) gap.end = min(gap.end, after->calls[i].call.start);
    for (int i = 0; i < before->call_count; i++)
        if (before->calls[i].call.end <= gap.end) gap.start = max(gap.start, before->calls[i].call.end);
    return gap;
}

static Nanos gap_between_work(const Records *before, const Records *after) {
    Span gap = {0, INT64_MAX};
    for (int i = 0; i < before->op_count; i++) gap.start = max(gap.start, before->ops[i].op.end);
    for (int i = 0; i < after->op_count; i++)
        if (after->ops[i].op.end) gap.end = min(gap.end, after->ops[i].op.start);
    return gap.end - gap.start;
}

// The host may be far ahead of the GPU. As much is cut out as both can spare, so that it stays as far ahead.
static Nanos cut_out_time(const Portion *before, const Portion *after) {
    if (before->end_id == after->first_id) return 0;
    const Span gap = gap_between_calls(&before->records, &after->records);
    const Nanos length = max(0, min(gap.end - gap.start, gap_between_work(&before->records, &after->records)));
    *APPEND(cuts, cut_count) = (Span){gap.end - length, gap.end};
    return length;
}

static void add_work(Records *all, RawOp raw, Nanos removed) {
    if (raw.op.end) {
        raw.op.start -= removed;
        raw.op.end -= removed;
    }
    *APPEND(all->ops, all->op_count) = raw;
}

static void add_portion(Records *all, const Records *records, Nanos removed) {
    for (int i = 0; i < records->op_count; i++) add_work(all, records->ops[i], removed);
    for (const RawCall *raw = records->calls; raw < records->calls + records->call_count; raw++) {
        const HostFunction *ran = raw->host_function;
        if (ran) add_work(all, raw_op(OP_HOST_FUNCTION, ran->stream, raw->id, ran->start, ran->end), removed);
        *APPEND(all->calls, all->call_count) = *raw;
    }
}

// The program's other threads may go on calling, so what they add from now on falls into no portion.
Records join_portions(void) {
    pthread_mutex_lock(&portions_lock);
    Records all = rescued;
    for (int i = 0; i < portion_count; i++) {
        if (i > 0) trace.sample.time_left_out += cut_out_time(&portions[i - 1], &portions[i]);
        add_portion(&all, &portions[i].records, trace.sample.time_left_out);
    }
    for (RawCall *raw = all.calls; raw < all.calls + all.call_count; raw++) {
        raw->call.start = joined_time(raw->call.start);
        raw->call.end = joined_time(raw->call.end);
    }
    for (int i = 0; i < portion_count; i++) {
        free(portions[i].records.calls);
        free(portions[i].records.ops);
    }
    portions = allocate(1, sizeof *portions);
    portion_count = 1;
    kept_records = 0;
    trace.sample.parts = cut_count + 1;
    pthread_mutex_unlock(&portions_lock);
    return all;
}
