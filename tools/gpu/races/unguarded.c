// Counts the copies whose pinned buffer cannot be guarded. Each keeps the all-clear away, unless none of the program's
// own code runs before the wait. PyTorch's .item() is such a copy: one function downloads a few bytes, and waits.
#include "races.h"

// This thread's latest operation, if that was such a copy.
static _Thread_local struct {
    Site site;
    Stamp stamp;
    bool is_waiting;
} latest;

void count_unguarded(const Use *copy) {
    trace.checked.unguarded++;
    latest.site = copy->party.site;
    latest.stamp = copy->order.stamp;
    latest.is_waiting = true;
}

void pass_unguarded(void) { latest.is_waiting = false; }

void excuse_unguarded(Clock done) {
    if (latest.is_waiting && knows(done, latest.stamp) && come_from_one_function(latest.site, site_here(), "libtorch*"))
        trace.checked.unguarded--;
    pass_unguarded();
}
