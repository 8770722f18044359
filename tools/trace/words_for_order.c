// The sentences for mistakes of order: a race, a timer that misses its work, and work that a capture misses.
#include "words.h"

static const char *line_or_name(const Party *party, IsHidden is_hidden) {
    if (is_hidden(party->site) || trace_site(party->site)) return line_in_words(party->site, is_hidden);
    return party->name ? op_description(party->kind, party->name) : "it uses the buffer";
}

static const char *race_cure_for_host(const Finding *race, const char *before) {
    const char *stream = stream_name(race->other.stream);
    if (race->buffer.kind == ORDINARY_MEMORY)
        return format(
            "Make the host wait for %s before %s. A flag that the two share must be atomic or volatile, or used under "
            "a mutex. See lesson 08.",
            stream, before);
    return format(
        "Make the host wait first: cudaStreamSynchronize on %s, or cudaEventSynchronize on an event recorded there, "
        "before %s. See lesson 08.",
        stream, before);
}

// An event always cures a race between two streams. These remarks say when something else is the better cure.
static const char *race_cure_by_event(const Finding *race, const char *after, const char *before) {
    const Party *first = &race->other;
    const Party *second = &race->subject;
    const char *default_stream = "";
    const char *threads = "";
    const char *too_early = "";
    const char *scratch = "";
    if (!are_on_one_gpu(first, second))
        default_stream = "Two GPUs' streams have no order between them, not even their default streams.\n";
    else if (is_default_stream(first->stream) || is_default_stream(second->stream))
        default_stream =
            "The default stream is not ordered with a non-blocking one. Both may belong in one stream; a library gets "
            "its stream from a call such as cublasSetStream. Or keep them in two streams.\n";
    if (race->across_threads)
        threads =
            " Two threads issued these, and cudaStreamPerThread is a different stream in each: record the event before "
            "the "
            "other thread is woken, and always call cudaStreamWaitEvent.";
    else if (first->access == READ)
        too_early =
            " If the read is meant to see the write, issue the write and record its event first: cudaStreamWaitEvent "
            "on an event that is not yet recorded orders nothing.";
    if (second->access == WRITE || race->across_threads)
        scratch =
            "\nIf the buffer is only scratch space, give each stream a buffer of its own instead. Then the two need no "
            "order, and can still overlap.";
    return format(
        "%sOrder them: cudaEventRecord in %s after %s, then cudaStreamWaitEvent in %s before %s.%s%s%s See lesson 08.",
        default_stream, stream_name(first->stream), after, stream_name(second->stream), before, threads, too_early,
        scratch);
}

static const char *race_cure(const Finding *race, IsHidden is_hidden) {
    const Party *first = &race->other;
    const Party *second = &race->subject;
    const char *after = line_or_name(first, is_hidden);
    const char *before = line_or_name(second, is_hidden);
    if (!second->name) return race_cure_for_host(race, before);
    if (second->access == FREE)
        return format(
            "The pool may reuse the memory as soon as %s reaches cudaFreeAsync. Free it in the stream that uses it "
            "last, or first wait for that stream: cudaEventRecord in %s after %s, then cudaStreamWaitEvent in %s "
            "before %s. "
            "See lesson 10.",
            stream_name(second->stream), stream_name(first->stream), after, stream_name(second->stream), before);
    if (race->buffer.name && second->access == WRITE && second->kind != OP_KERNEL)
        return format(
            "All streams share the one %s. Pass the values to the kernel as an argument, or give each stream a buffer "
            "of its own. To keep it, make %s wait, before %s, for an event that is recorded after the last kernel in "
            "%s that reads it. See lesson 08.",
            race->buffer.name, stream_name(second->stream), before, stream_name(first->stream));
    if (is_default_stream(first->stream) && first->kind == OP_UPLOAD && are_on_one_gpu(first, second))
        return format(
            "The default stream is not ordered with a non-blocking one, and even cudaMemcpy may return before all "
            "of a pageable upload has arrived. Upload in %s, or call cudaDeviceSynchronize after %s. See lesson 08.",
            stream_name(second->stream), after);
    return race_cure_by_event(race, after, before);
}

void describe_race(const Finding *race, IsHidden is_hidden, Words *words) {
    const Party *first = &race->other;
    const Party *second = &race->subject;
    const char *both = format("%s %s bytes that %s %s, and nothing orders the two.", who(second, is_hidden),
                              does(second), who(first, is_hidden), does(first));
    const bool are_atomics = first->access == ATOMIC && second->access == ATOMIC;
    const char *detail = are_atomics ? "Atomics do not race, but the result of these depends on which comes first."
                                     : format("The buffer is %s.", which_buffer(&race->buffer, is_hidden));
    words->what = format("%s\n%s", both, detail);
    words->cure =
        format("%s%s", are_atomics ? "If that matters, they need a fixed order. " : "", race_cure(race, is_hidden));
}

void describe_wrong_timer(const Finding *fault, IsHidden is_hidden, Words *words) {
    const char *stream = stream_name(fault->subject.stream);
    words->what = format(
        "the time from %s leaves out %s, which was issued between its two events. The %s event is in %s, and %s.",
        with_line(fault->call.name, fault->call.site, is_hidden), who(&fault->subject, is_hidden),
        fault->figure ? "first" : "second", with_line(stream_name(fault->other.stream), fault->other.site, is_hidden),
        fault->figure ? "that work began before it" : "does not wait for that work");
    words->cure = format(
        "Record both events in %s. To time several streams, make each wait for the first event, and "
        "join them with cudaStreamWaitEvent before the second. See lesson 05.",
        stream);
    if (!are_on_one_gpu(&fault->subject, &fault->other))
        words->cure =
            "Give each GPU two events of its own. To time them all together, read the host's clock before the first is "
            "given work, and again after you have waited for each. See lesson 19.";
}

void describe_capture(const Finding *fault, IsHidden is_hidden, Words *words) {
    if (fault->call.role == CALL_BEGIN_CAPTURE) {
        words->what = format(
            "%s was issued after %s, but not in a stream that is being captured. It ran once, at that "
            "moment, and is not in the graph.",
            who(&fault->subject, is_hidden), with_line(fault->call.name, fault->call.site, is_hidden));
        words->cure =
            "Pass it the stream that is being captured, or one that waits for an event from there. If it is "
            "meant to run once, issue it before the capture. See lesson 11.";
    } else {
        const char *memory = fault->buffer.kind != ORDINARY_MEMORY ? what_was_touched(fault, is_hidden)
                             : fault->buffer.free_site
                                 ? with_line("host memory that has been freed", fault->buffer.free_site, is_hidden)
                                 : "a local variable of a function that has returned";
        words->what = format("%s, launched from a graph, %s %s. A graph keeps the addresses that it was built with.",
                             who(&fault->subject, is_hidden), does(&fault->subject), memory);
        words->cure = "Keep that memory for as long as the graph is launched, or update the graph. See lesson 11.";
    }
}
