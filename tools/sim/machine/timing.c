// Works out how long a block would take on a GPU. A phase is the stretch between two barriers.
//
// At all times, the block's time is the sum of its finished phases, and a phase lasts as long as its slowest thread.
// Example: if 255 threads take 2 steps before a barrier and one takes 40, the phase takes 40 steps.
#include <string.h>

#include "machine.h"

enum { FREE_STEPS = 8 };    // a block's first steps, so that a kernel without loops is over at once
enum { KNOWN_WAITS = 16 };  // on the clock in one phase, that later threads can skip

#define MAX_SPIN (600000 * MILLISECOND)

typedef struct {
    Site site;
    Nanos length;
} KnownWait;

typedef struct {
    _Alignas(64) struct {
        Nanos steps, spinning;  // of the finished phases
        Nanos phase_steps, phase_spin;
        Nanos all_steps;  // of all threads together
    } block;
    Spin spin;
    KnownWait known_waits[KNOWN_WAITS];
    long blocks_begun;
    const Nanos *steps_left;  // of the worker's running thread
} Timing;

static Timing timings[MAX_WORKERS];

Nanos step_time;

static Nanos computing_time(Nanos steps) { return max(0, steps - FREE_STEPS) * step_time; }
static Nanos thread_steps(void) { return MAX_STEPS - cpu.steps_left; }

Spin *running_spin(void) { return &timings[cpu.worker].spin; }

void begin_timing(void) {
    Timing *own = &timings[cpu.worker];
    memset(&own->block, 0, sizeof own->block);
    own->spin = (Spin){0};
    own->blocks_begun++;
    own->steps_left = &cpu.steps_left;
    cpu.any_spin = false;
}

void time_threads(int count, Nanos steps) {
    Timing *own = &timings[cpu.worker];
    own->block.phase_steps = max(own->block.phase_steps, steps);
    own->block.all_steps += count * steps;
    if (!cpu.any_spin) return;
    own->block.phase_spin = max(own->block.phase_spin, own->spin.waited);
    own->spin = (Spin){0};
}

void time_phase(void) {
    Timing *own = &timings[cpu.worker];
    own->block.steps += own->block.phase_steps;
    own->block.spinning += own->block.phase_spin;
    own->block.phase_steps = 0;
    own->block.phase_spin = 0;
    if (cpu.any_spin) memset(own->known_waits, 0, sizeof own->known_waits);
}

Nanos end_timing(BlockTime *time) {
    const Timing *own = &timings[cpu.worker];
    time->computing = computing_time(own->block.steps);
    time->spinning = own->block.spinning;
    time->busy_threads = 0;
    if (!time->computing) return own->block.all_steps;
    const double computing_share = (double)time->computing / (double)(time->computing + time->spinning + 1);
    time->busy_threads = (float)(computing_share * own->block.all_steps / (own->block.steps + 1.0));
    return own->block.all_steps;
}

// The watchdog calls this from a thread of its own.
Nanos kernel_progress(void) {
    Nanos sum = 0;
    for (const Timing *each = timings; each < timings + MAX_WORKERS; each++) {
        if (!each->steps_left) continue;
        sum += each->blocks_begun * MAX_STEPS + each->block.all_steps + each->spin.waited - max(0, *each->steps_left);
    }
    return sum;
}

Nanos kernel_time(void) {
    const Timing *own = &timings[cpu.worker];
    return cpu.run->start + own->block.spinning + computing_time(own->block.steps + thread_steps()) + own->spin.waited;
}

// From here on each of the block's threads is timed by itself.
static Timing *begin_spin(const char *what, Site site) {
    if (!cpu.run) refuse_outside(what, site);
    cpu.any_spin = true;
    stop_row();
    return &timings[cpu.worker];
}

// A wait grows by 1/128 a reading. The block's later threads jump to where an earlier one got in the same wait, since
// the block lasts as long as its slowest thread anyway.
static void wait_longer(Timing *own, Site site) {
    Spin *spin = &own->spin;
    Nanos length = spin->waited - spin->waited_before;
    if (spin->waits <= KNOWN_WAITS) {
        KnownWait *known = &own->known_waits[spin->waits - 1];
        length = max(known->length, length);
        *known = (KnownWait){site, length};
    }
    spin->waited = spin->waited_before + length + max(length / 128, MICROSECOND);
    if (spin->waited > MAX_SPIN) report_endless_kernel(cpu.run);
}

// A loop that does nothing but read the clock is waiting. So is a thread that arrives where an earlier one waited.
long long kernel_cycles(Site site) {
    enum { STEPS_OF_EMPTY_LOOP = 4 };
    Timing *own = begin_spin("clock64", site);
    Spin *spin = &own->spin;
    const bool repeats = site == spin->last_site && thread_steps() - spin->last_steps <= STEPS_OF_EMPTY_LOOP;
    const bool arrives = spin->last_site && site != spin->last_site && spin->waits < KNOWN_WAITS &&
                         site == own->known_waits[spin->waits].site;
    if (arrives || (repeats && !spin->is_waiting)) {
        spin->waited_before = spin->waited;
        spin->waits++;
    }
    if (repeats) cpu.steps_left = MAX_STEPS - spin->last_steps;
    spin->is_waiting = arrives || repeats;
    if (spin->is_waiting) wait_longer(own, site);
    spin->last_site = site;
    spin->last_steps = thread_steps();
    return CLOCK_GHZ * kernel_time();
}

long long clock64(void) { return kernel_cycles(CALLER); }

void __sim_sleep_thread(unsigned nanoseconds) { begin_spin("__nanosleep", CALLER)->spin.waited += nanoseconds; }
