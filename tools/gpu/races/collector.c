// A thread for each context, which collects what launches touched once they have ended. The program never waits for one
// of its own kernels here, so kernels that wait for each other, or for the host, go on. And only a thread that is not
// inside a callback may call the driver.
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "races.h"

#define ALL_TICKETS UINT32_MAX

// A launch is light if each like it so far has needed few slots. Any other may need a third of the table.
enum { MOST_HEAVY = 3, LIGHT_SLOTS = TABLE_SLOTS / MOST_HEAVY / TICKETS };
typedef enum { UNWEIGHED, LIGHT, HEAVY } Weight;

// A look costs the same few calls of the driver for one launch as for all, so the collector lets some gather. If a
// thread is waiting for it, it naps only once its looks keep finding nothing.
enum { NAP_US = 100, EAGER_LOOKS = 8 };

enum { PATIENCE_S = 10 };

// One context's.
typedef struct Collector {
    CUcontext context;
    Reader reader;
    Use *launches[TICKETS];
    Tickets unused, running, light;
    int waiters;                // threads that wait for it
    int pauses;                 // those of them that want all the tickets
    bool has_strays;            // a launch went ahead with no ticket, and may still run
    bool is_stopped, is_stuck;  // stuck: a wait has run out, and no launch has ended since
    pthread_cond_t needed;
    struct Collector *next;
} Collector;

_Thread_local bool is_our_call;

static Collector *collectors;  // of the contexts that are alive. None is ever freed
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static void *weights;  // by shape

static struct timespec time_in(Nanos delay) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const Nanos nanos = now.tv_nsec + delay;
    return (struct timespec){now.tv_sec + nanos / (1000 * MILLISECOND), nanos % (1000 * MILLISECOND)};
}

static void hand_on(Collector *collector, int ticket, bool is_whole) {
    Use *launch = collector->launches[ticket];
    collector->running &= ~(1u << ticket);
    launch->is_missed |= !is_whole;
    if (launch->product) share_touches(launch);
    let_go(launch);
}

static void stop(Collector *collector) {
    collector->is_stopped = true;
    while (collector->running) hand_on(collector, __builtin_ctz(collector->running), false);
    pthread_cond_signal(&collector->needed);
    pthread_cond_broadcast(&changed);
}

static bool writes_to(const Seen *seen, uintptr_t address) {
    for (const PageTouch *at = seen->touches; at < seen->touches + seen->touch_count; at++)
        if (at->access != READ && address >= at->page && address < end_of_run(at) &&
            at->touch.lines >> address % PAGE / LINE & at->touch.bytes >> address % LINE & 1)
            return true;
    return false;
}

static void take_seen(Collector *collector, int ticket, const Seen *seen) {
    Use *launch = collector->launches[ticket];
    intptr_t *weight = (intptr_t *)slot_in(&weights, launch->shape);
    *weight = *weight == HEAVY || seen->slot_count > LIGHT_SLOTS ? HEAVY : LIGHT;
    launch->touches = seen->touches;
    launch->touch_count = seen->touch_count;
    launch->polls = seen->remarks.polled && !writes_to(seen, seen->remarks.polled);
    hand_on(collector, ticket, !seen->remarks.is_partial && !(seen->remarks.uses_barrier && launch->has_unread_code));
}

// Is called with the lock, and lets go of it meanwhile. Returns whether any launch had ended.
static bool look(Collector *collector) {
    Seen seen[TICKETS] = {0};
    const Tickets running = collector->running;
    Tickets ended = 0;
    pthread_mutex_unlock(&races_lock);
    CUresult error = find_ended(&collector->reader, running, &ended);
    if (ended) error = empty_slots(&collector->reader, ended, seen);
    pthread_mutex_lock(&races_lock);
    if (error) stop(collector);  // after a kernel's fault every call fails
    for (int ticket = 0; ticket < TICKETS; ticket++) {
        if (collector->is_stopped)
            free(seen[ticket].touches);
        else if (ended >> ticket & 1)
            take_seen(collector, ticket, &seen[ticket]);
    }
    if (!ended) return false;
    collector->unused |= ended;
    collector->light &= ~ended;
    collector->is_stuck = false;
    pthread_cond_broadcast(&changed);
    return true;
}

// If there are other contexts, one that cannot be set up only has its launches missed.
static void *collect(void *data) {
    Collector *collector = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_detach(pthread_self());
    is_our_call = true;
    const CUresult error = make_table(&collector->reader, collector->context);
    pthread_mutex_lock(&races_lock);
    if (error && collectors == collector && !collector->next)
        trace.checked.refusal = format("setting up on the GPU, which takes %zu MiB of its memory, failed with %s",
                                       sizeof(Table) >> 20, find_error((int)error)->name);
    if (error) stop(collector);
    collector->unused = ALL_TICKETS;
    pthread_cond_broadcast(&changed);
    long misses = 0;
    while (!collector->is_stopped) {
        const struct timespec end_of_nap = time_in(NAP_US * MICROSECOND);
        if (!collector->running)
            pthread_cond_wait(&collector->needed, &races_lock);
        else if (!collector->waiters || misses > EAGER_LOOKS)
            pthread_cond_timedwait(&collector->needed, &races_lock, &end_of_nap);
        if (collector->running) misses = look(collector) ? 0 : misses + 1;
    }
    pthread_mutex_unlock(&races_lock);
    return NULL;
}

static bool has_room(const Collector *collector) {
    const Tickets heavy = ~(collector->unused | collector->light);
    return collector->unused && __builtin_popcount(heavy) < MOST_HEAVY;
}

static bool may_launch(const Collector *collector) { return has_room(collector) && !collector->pauses; }
static bool has_all_tickets(const Collector *collector) { return collector->unused == ALL_TICKETS; }
static bool is_idle(const Collector *collector) { return !collector->running; }

static void wait_until(Collector *collector, bool (*holds)(const Collector *)) {
    const struct timespec limit = time_in(PATIENCE_S * 1000 * MILLISECOND);
    collector->waiters++;
    while (!holds(collector) && !collector->is_stopped && !collector->is_stuck) {
        pthread_cond_signal(&collector->needed);
        if (pthread_cond_timedwait(&changed, &races_lock, &limit)) collector->is_stuck = !holds(collector);
    }
    collector->waiters--;
}

static Collector *collector_of(CUcontext context) {
    Collector *collector = collectors;
    while (collector && collector->context != context) collector = collector->next;
    return collector;
}

static bool is_ticket_of(const Collector *collector, const Ticket *ticket) {
    return (uintptr_t)ticket - (uintptr_t)collector->reader.table < TABLE_ALIGNMENT;
}

// A launch that cannot wait, or has waited in vain, still gets a ticket if there is one. The table may have room.
Ticket *take_ticket(CUcontext context, bool may_wait) {
    Ticket *ticket = NULL;
    pthread_mutex_lock(&races_lock);
    Collector *collector = collector_of(context);
    if (!collector) {
        const Collector fresh = {.context = context, .needed = PTHREAD_COND_INITIALIZER, .next = collectors};
        collector = copy_of(&fresh, sizeof fresh);
        collectors = collector;
        collector->is_stopped = pthread_create(&(pthread_t){0}, NULL, collect, collector) != 0;
    }
    if (may_wait) wait_until(collector, may_launch);
    if (collector->unused && !collector->is_stopped) {
        ticket = &collector->reader.table->tickets[__builtin_ctz(collector->unused)];
        collector->unused &= collector->unused - 1;
    }
    collector->has_strays |= !ticket;
    pthread_mutex_unlock(&races_lock);
    return ticket;
}

// Repeats of a product run far faster once the first has been collected, so few may be sent after it until then.
static void watch(Collector *collector, int ticket, Use *launch) {
    if (!collector->running) pthread_cond_signal(&collector->needed);
    collector->launches[ticket] = launch;
    collector->running |= 1u << ticket;
    const bool is_new_product = launch->product && !launch->product->touches;
    if ((intptr_t)value_in(&weights, launch->shape) == LIGHT && !is_new_product) collector->light |= 1u << ticket;
    launch->holds++;
}

void return_ticket(const Ticket *ticket, Use *launch) {
    pthread_mutex_lock(&races_lock);
    Collector *collector = collectors;
    while (collector && !is_ticket_of(collector, ticket)) collector = collector->next;
    const bool is_collected = collector && !collector->is_stopped;
    const int number = is_collected ? (int)(ticket - collector->reader.table->tickets) : NONE;
    if (launch && is_collected) watch(collector, number, launch);
    if (launch && !is_collected) launch->is_missed = true;
    if (!launch && is_collected) collector->unused |= 1u << number;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&races_lock);
}

Ticket *pause_launches(CUcontext context, const Ticket *own) {
    Ticket *ticket = NULL;
    if (own) return_ticket(own, NULL);
    pthread_mutex_lock(&races_lock);
    Collector *collector = collector_of(context);
    if (collector) {
        collector->pauses++;
        wait_until(collector, has_all_tickets);
        collector->pauses--;
        if (has_all_tickets(collector) && !collector->has_strays && !collector->is_stopped) {
            ticket = &collector->reader.table->tickets[0];
            collector->unused = 0;
        }
    }
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&races_lock);
    return ticket;
}

void resume_launches(CUcontext context) {
    pthread_mutex_lock(&races_lock);
    Collector *collector = collector_of(context);
    if (collector) collector->unused = ALL_TICKETS & ~1u;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&races_lock);
}

void collect_all(void) {
    pthread_mutex_lock(&races_lock);
    for (Collector *collector = collectors; collector; collector = collector->next) {
        collector->is_stuck = false;
        wait_until(collector, is_idle);
    }
    pthread_mutex_unlock(&races_lock);
}

void stop_collecting(CUcontext context) {
    pthread_mutex_lock(&races_lock);
    Collector **link = &collectors;
    while (*link) {
        if (context && (*link)->context != context) {
            link = &(*link)->next;
            continue;
        }
        stop(*link);
        *link = (*link)->next;
    }
    pthread_mutex_unlock(&races_lock);
}
