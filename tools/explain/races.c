// The report of --races on a GPU: the races, and what was not checked. It takes the place of explain.c.
#include <string.h>

#include "../trace/panel.h"
#include "../trace/words.h"
#include "explain.h"
#include "report/libraries.h"

static const char *some(long count, const char *one, const char *many) {
    return format("%ld %s", count, count == 1 ? one : many);
}

static const char *in_words(const Party *party) { return who(party, hides_nothing); }
static bool read_the_same(const Party *a, const Party *b) { return !strcmp(in_words(a), in_words(b)); }

static bool have_same_buffer(const Finding *a, const Finding *b) {
    return a->buffer.site == b->buffer.site && a->buffer.bytes == b->buffer.bytes && a->buffer.name == b->buffer.name;
}

static bool is_same_line_elsewhere(const Party *a, const Party *b) {
    return a->name && b->name && !strcmp(a->name, b->name) && a->site == b->site && a->stream != b->stream;
}

// A loop gives its passes different streams, and all of them one buffer. Then one line races in several streams.
static bool is_shared_by_passes(const Finding *race) {
    for (const Finding *a = trace.faults; a < trace.faults + trace.fault_count; a++)
        for (const Finding *b = trace.faults; b < trace.faults + trace.fault_count; b++)
            if (have_same_buffer(race, a) && have_same_buffer(race, b) &&
                is_same_line_elsewhere(&a->subject, &b->other))
                return true;
    return false;
}

// ---- A race in the words of the program's library

static const char *cure_with(const RaceCures *cures, const Finding *race, const char *usual) {
    const Party *first = &race->other;
    const Party *second = &race->subject;
    if (!second->name) return cures->for_host ? cures->for_host : usual;
    if (cures->only_adds) return format("%s\n%s", usual, cures->for_streams);
    const char *when = trace_site(second->site) ? format(" before %s", trace_site(second->site)) : "";
    const bool may_be_used_again = second->access == WRITE && cures->for_used_again;
    const char *other_cure = may_be_used_again ? format("\n%s", cures->for_used_again) : "";
    if (!cures->has_pool && is_shared_by_passes(race))
        other_cure = "\nIf the array is only scratch space, give each stream its own instead.";
    return format("Make %s wait for %s%s. %s%s See docs/pytorch.md.", stream_name(second->stream),
                  stream_name(first->stream), when, cures->for_streams, other_cure);
}

// The size and the line of a pool's block say nothing of the array, but the size of a copy does.
static Words race_in_words(const Finding *race, const RaceCures *cures) {
    Words words = words_for(race, NULL);
    if (!cures) return words;
    words.cure = cure_with(cures, race, words.cure);
    if (!cures->has_pool || race->buffer.name) return words;
    const char *size = race->figure ? format(" The copy is of %ld bytes.", race->figure) : "";
    words.what = format("%.*s\nThe bytes are in %s memory that %s hands out.%s", (int)strcspn(words.what, "\n"),
                        words.what, race->buffer.kind == DEVICE_MEMORY ? "device" : "host", cures->name, size);
    return words;
}

// ---- One mistake, one finding

// One missing wait leaves an operation unordered with several in another stream, and one shared buffer makes every two
// passes race. Returns that other operation of the later race, or NULL if it is a mistake of its own.
static const Party *same_mistake(const Finding *race, const Finding *later, const RaceCures *cures) {
    const bool has_pool = cures && cures->has_pool;
    const bool has_same_buffer = have_same_buffer(race, later);
    const bool has_same_streams = !race->subject.name == !later->subject.name &&
                                  race->subject.stream == later->subject.stream &&
                                  race->other.stream == later->other.stream;
    if (has_same_buffer && !has_pool && race->subject.name && later->subject.name && is_shared_by_passes(race))
        return &later->subject;
    if (!has_same_streams || !(has_same_buffer || has_pool)) return NULL;
    if (read_the_same(&race->other, &later->other)) return &later->subject;
    return read_the_same(&race->subject, &later->subject) ? &later->other : NULL;
}

static void print_races(const RaceCures *cures) {
    enum { MOST_NAMED = 3 };
    bool is_told[MAX_FAULTS] = {0};
    for (int i = 0; i < trace.fault_count; i++) {
        if (is_told[i]) continue;
        Words words = race_in_words(&trace.faults[i], cures);
        const char *others = "";
        int count = 0;
        for (int later = i + 1; later < trace.fault_count; later++) {
            const Party *party = is_told[later] ? NULL : same_mistake(&trace.faults[i], &trace.faults[later], cures);
            if (!party) continue;
            is_told[later] = true;
            if (count++ < MOST_NAMED) others = format("%s%s%s", others, *others ? "; " : "", in_words(party));
        }
        if (count > MOST_NAMED) others = format("%s; and %d more", others, count - MOST_NAMED);
        if (count) words.what = format("%s\nThe same order is missing for %s.", words.what, others);
        print_words(stderr, "finding", words);
    }
    if (trace.fault_count == MAX_FAULTS) fputs("Further races are not reported. Fix these first.\n", stderr);
}

// ---- What was not checked

static void print_doubt(const Checked *checked, const RaceCures *cures) {
    static const char *const reasons[] = {
        [UNSEEN_ORDER] =
            "This is a race unless a host function, an atomic or a flag in memory orders the two, which "
            "cannot be seen here.",
        [UNSEEN_CONSTANT] =
            "This is a race if the kernel does read those bytes. Reads of constant memory cannot be seen here, "
            "so that is a guess.",
        [UNSEEN_PART] =
            "This is a race if the kernel does use those bytes in that way. They are in an array that it is given for "
            "bulk copies (TMA), and the copies themselves cannot be seen, so that is a guess."};
    Words words = race_in_words(checked->doubt, cures);
    words.cost = checked->doubts > 1 ? format("This is the first of %ld.", checked->doubts) : "";
    const bool can_simulate = checked->reason_for_doubt != UNSEEN_PART && (!cures || cures->only_adds);
    words.cure = format("%s%s", reasons[checked->reason_for_doubt],
                        can_simulate ? " ./explain --sim on the source can tell." : "");
    print_words(stderr, "note", words);
}

// Returns whether there is any.
static bool print_gaps(const Checked *checked, const RaceCures *cures) {
    if (checked->doubts) print_doubt(checked, cures);
    if (checked->missed) {
        const Party *first = checked->first_missed;
        print_hanging(stderr, format("Not checked: all or part of %s. The first is %s. docs/races.md lists the causes.",
                                     some(checked->missed, "operation", "operations"),
                                     with_line(op_description(first->kind, first->name), first->site, hides_nothing)));
    }
    if (checked->early)
        print_hanging(stderr, format("Not checked: the order of %s that may overlap the kernel before or after. The "
                                     "first is of %s.",
                                     some(checked->early, "dependent launch", "dependent launches"),
                                     op_description(OP_KERNEL, checked->first_early)));
    const bool is_blind = checked->launches && !checked->has_accesses;
    if (is_blind && !checked->missed)
        print_hanging(stderr, "Not checked: the kernels. None was seen to touch any memory.");
    if (trace.mixes_contexts)
        print_hanging(
            stderr,
            "Not checked: which GPU or context each stream belongs to. The program used two contexts on one GPU, or a "
            "stream whose GPU the driver did not name, so a wait may have been taken to cover too much.");
    if (checked->has_textures) print_hanging(stderr, "Not checked: what kernels touch through textures and surfaces.");
    if (checked->unguarded)
        print_hanging(stderr, format("Not checked: whether the host used the pinned buffer of %s too early.",
                                     some(checked->unguarded, "copy", "copies")));
    return checked->doubts || checked->missed || checked->early || is_blind || checked->has_textures ||
           checked->unguarded || trace.mixes_contexts || request.ending_signal;
}

Outcome explain_run(const Settings *settings) {
    const Checked *checked = &trace.checked;
    const RaceCures *cures = find_race_cures();
    (void)settings;
    fputc('\n', stderr);
    shorten_kernel_names();
    print_races(cures);
    if (checked->has_refused_call)
        print_words(
            stderr, "finding",
            (Words){
                "race",
                "a system call, as inside fread or fwrite, was given a pinned buffer that a queued copy still used.",
                "The check protects such buffers, so the call failed with EFAULT.",
                "Wait for the copy before you read a file into its buffer, or write one from it. See lesson 08."});
    const bool has_races = trace.fault_count || checked->has_refused_call;
    if (checked->refusal) {
        print_hanging(stderr, format("No kernel could be checked: %s. For a .cu file, try --sim.", checked->refusal));
        tell_launcher("refused");
        return FAILED;
    }
    const char *work = format("%s and %s", some(checked->launches, "launch", "launches"),
                              some(checked->copies, "copy or memset", "copies and memsets"));
    const bool has_gaps = print_gaps(checked, cures) || !(checked->launches + checked->copies);
    if (!has_races)
        print_hanging(stderr, has_gaps ? format("No race was found in %s, but this is no all-clear.", work)
                                       : format("No race between streams was found in %s.", work));
    print_hanging(
        stderr,
        format("Not covered: races inside one kernel%s; the host's use of memory that a "
               "kernel uses%s.",
               checked->has_graphs ? " or one graph" : "",
               checked->threads > 1 ? "; a thread that relies on another thread having waited first, by luck" : ""));
    if (has_races) return FAILED;
    return has_gaps ? DOUBTFUL : CLEAN;
}
