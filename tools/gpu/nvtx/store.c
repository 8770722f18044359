#include "store.h"

#include <ctype.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

#include "../../trace/trace.h"
#include "ranges.h"

struct RangeName {
    const char *text;
    RangeName *family;  // "step 1" and "step 20" are of the family "step N"
    bool is_a_librarys;
    bool has_begun;  // these two are of a family
    int kept_count;
};

typedef struct {
    const RangeName *name;
    Nanos start, end;  // the end is OPEN until it is known
    int outer, depth;  // of one that was pushed: its Nest's `innermost` and `depth` before that
} Range;

#define OPEN INT64_MIN

// The pushed ranges of one thread in one domain. Those that are not kept only add to the depth.
typedef struct {
    int innermost;  // the id of a kept one, or 0
    int depth;
} Nest;

// Names take 25 MB at most. Past the first limit a name gives way to its family's, and past the second it is lost.
enum { MOST_EXACT_NAMES = 50000, MOST_NAMES = 60000 };

// A hot loop must not crowd out a later part of the program. So the last tenth of the room is for names that are rare.
enum { MOST_COMMON_RANGES = TRACE_LIMIT / 10 * 9, MOST_OF_A_RARE_NAME = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // over all but the nests
static _Thread_local Nest nests[MOST_DOMAINS];
static void *names;
static RangeName lost_name = {.text = ""};
static Range *ranges;  // a range's id is its index plus 1
static int name_count, range_count;
static long left_out_count;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(take_lock, release_lock, release_lock);
}

// ---- Names

static int by_text(const void *a, const void *b) {
    return strcmp(((const RangeName *)a)->text, ((const RangeName *)b)->text);
}

static RangeName *known_name(const char *text) {
    RangeName **found = tfind(&(RangeName){.text = text}, &names, by_text);
    return found ? *found : NULL;
}

static RangeName *add_name(const char *text, RangeName *family) {
    RangeName *name = allocate(1, sizeof *name);
    name->text = copy_of(text, strlen(text) + 1);
    name->family = family ? family : name;
    name->is_a_librarys = names_library_call(text);
    tsearch(name, &names, by_text);
    name_count++;
    return name;
}

static RangeName *family_of(const char *text) {
    char folded[LONGEST_RANGE_NAME + 1];
    char *end = folded;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (!isdigit(at[0]) || !isdigit(at[1])) *end++ = isdigit(*at) ? 'N' : (char)*at;
    *end = '\0';
    RangeName *family = known_name(folded);
    if (family) return family;
    return name_count < MOST_NAMES ? add_name(folded, NULL) : &lost_name;
}

static RangeName *new_name(const char *text) {
    RangeName *family = family_of(text);
    return name_count >= MOST_EXACT_NAMES || !strcmp(family->text, text) ? family : add_name(text, family);
}

RangeName *range_name(const char *text) {
    char kept[LONGEST_RANGE_NAME + 1];
    size_t length = strnlen(text, LONGEST_RANGE_NAME);
    while (length && (text[length] & 0xc0) == 0x80) length--;  // not inside a character of UTF-8
    memcpy(kept, text, length);
    kept[length] = '\0';
    take_lock();
    RangeName *name = known_name(kept);
    if (!name) name = new_name(kept);
    release_lock();
    return name;
}

int domain_number(const char *name) {
    static const char *domains[MOST_DOMAINS];
    int number = 1;
    take_lock();
    while (number < MOST_DOMAINS && domains[number] && strcmp(domains[number], name) != 0) number++;
    if (number < MOST_DOMAINS && !domains[number]) domains[number] = format("%s", name);
    release_lock();
    return number;
}

// ---- Ranges

static bool is_first_of(RangeName *family) {
    take_lock();
    const bool is_first = !family->has_begun;
    family->has_begun = true;
    release_lock();
    return is_first;
}

static bool has_room_for(const RangeName *name) {
    if (name == &lost_name) return false;
    return range_count < (name->family->kept_count < MOST_OF_A_RARE_NAME ? TRACE_LIMIT : MOST_COMMON_RANGES);
}

// Returns its id, or 0 if it is not kept.
static int begin_range(RangeName *name, Nest nest) {
    if (name->is_a_librarys) return 0;
    if (name != &lost_name && is_first_of(name->family)) on_new_range_name();
    const Nanos now = trace_now();
    int id = 0;
    take_lock();
    if (has_room_for(name)) {
        *APPEND(ranges, range_count) = (Range){name, now, OPEN, nest.innermost, nest.depth};
        name->family->kept_count++;
        id = range_count;
    } else {
        left_out_count++;
    }
    release_lock();
    return id;
}

int push_range(int domain, RangeName *name) {
    if (domain == MOST_DOMAINS) {
        begin_range(&lost_name, (Nest){0});
        return NONE;
    }
    Nest *nest = &nests[domain];
    const int id = begin_range(name, *nest);
    if (id) nest->innermost = id;
    if (nest->depth == INT32_MAX) return NONE;  // a program may push for ever, and never pop
    return nest->depth++;
}

int pop_range(int domain) {
    if (domain == MOST_DOMAINS || !nests[domain].depth) return NONE;
    Nest *nest = &nests[domain];
    nest->depth--;
    if (!nest->innermost) return nest->depth;
    const Nanos now = trace_now();
    take_lock();
    Range *range = &ranges[nest->innermost - 1];
    if (range->depth == nest->depth) {
        range->end = now;
        nest->innermost = range->outer;
    }
    release_lock();
    return nest->depth;
}

uint64_t start_range(RangeName *name) {
    const int id = begin_range(name, (Nest){0});
    return id ? id : UNKEPT_RANGE;
}

void end_range(uint64_t id) {
    const Nanos now = trace_now();
    take_lock();
    if (id && id <= (uint64_t)range_count && ranges[id - 1].end == OPEN) ranges[id - 1].end = now;
    release_lock();
}

void collect_ranges(void) {
    const Nanos now = trace_now();
    take_lock();
    for (int i = 0; i < range_count; i++) {
        const Range *range = &ranges[i];
        const Nanos end = range->end == OPEN ? max(now, range->start) : range->end;
        *APPEND(trace.ranges, trace.range_count) = (TraceRange){range->name->text, range->start, end};
    }
    release_lock();
}

const char *ranges_notice(void) {
    take_lock();
    const long count = left_out_count;
    release_lock();
    if (!count) return NULL;
    return format(
        "There was no room for %ld of the program's NVTX ranges, so their time counts for the range around them, if "
        "any. "
        "Mark fewer parts, or make the run shorter.",
        count);
}
