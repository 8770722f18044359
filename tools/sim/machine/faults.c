// Races and bad accesses go into the trace. What cannot be simulated ends the program.
//
// A report copies all that it says, so it outlives its actors and its buffer. It reads the same whichever side was seen
// last: if the host reads a result before the download has run, the download finds the race, but the host is the
// subject.
#include <stdlib.h>

#include "machine.h"

static Party doing(const Actor *actor, Access access, const Allocation *allocation) {
    Party party = actor->party;
    party.access = !party.name || party.kind != OP_MARKER ? access : actor == allocation->born ? ALLOCATE : FREE;
    return party;
}

static bool excuses_host;

void excuse_host_races(void) { excuses_host = true; }

void report_race(Allocation *allocation, const Actor *a, Access a_access, const Actor *b, Access b_access) {
    if (excuses_host && (!a->party.name || !b->party.name)) return;
    // The host is named second, since it is the one that has to wait.
    const bool a_is_first = a->party.name && (!b->party.name || a->party.issued <= b->party.issued);
    Finding race = {.kind = RACE, .buffer = allocation ? allocation->buffer : (Buffer){.kind = ORDINARY_MEMORY}};
    *(a_is_first ? &race.other : &race.subject) = doing(a, a_access, allocation);
    *(a_is_first ? &race.subject : &race.other) = doing(b, b_access, allocation);
    if (allocation) allocation->has_raced = true;
    add_fault(race, race.subject.issued);
}

void report_misuse(const Actor *actor, Misuse misuse, const Allocation *allocation, long figure, Access access,
                   Site site) {
    Finding fault = {
        .kind = BAD_ACCESS, .subject = actor->party, .call.site = site, .misuse = misuse, .figure = figure};
    fault.subject.access = access == ATOMIC ? WRITE : access;
    if (actor->in_graph && misuse == USE_AFTER_FREE) fault.kind = GRAPH_CAPTURE;
    if (allocation) fault.buffer = allocation->buffer;
    add_fault(fault, fault.subject.issued);
}

void report_bad_access(const Actor *actor, const Allocation *allocation, uintptr_t address, Access access, Site site) {
    const bool is_by_host = !actor->party.name || actor->party.kind == OP_HOST_FUNCTION;
    const Misuse misuse = !allocation                              ? DEVICE_ON_HOST_MEMORY
                          : allocation->freed                      ? USE_AFTER_FREE
                          : is_by_host && is_on_device(allocation) ? HOST_ON_DEVICE_MEMORY
                                                                   : OUT_OF_BOUNDS;
    const size_t offset = !allocation                    ? 0
                          : fits(allocation, address, 1) ? allocation->buffer.bytes
                                                         : address - allocation->base;
    report_misuse(actor, misuse, allocation, (long)offset, access, site);
}

void cannot_simulate(const char *what, Site site) {
    const char *line = trace_site(site);
    fflush(stdout);
    fprintf(stderr,
            "%s%sthe simulator cannot run %s.\nSee docs/simulator.md for its limits. A real GPU (BACKEND=gpu) has "
            "other ones.\n",
            line ? line : "", line ? ": " : "", what);
    _Exit(EXIT_FAILURE);
}

void refuse_outside(const char *what, Site site) { cannot_simulate(format("%s outside a kernel", what), site); }

void report_endless_kernel(const Run *run) {
    cannot_simulate(
        format("kernel %s, which does not finish. It loops for ever, or for longer than a CPU can follow (200 "
               "million steps), or it waits for the host, a kernel or another thread to change a value, "
               "and here they cannot run at the same time as it",
               run->actor->party.name),
        run->actor->party.site);
}
