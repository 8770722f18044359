// Gives each operation its place in CUDA's order. Locks and joins cannot be seen, so all the host's threads share one
// clock: what one has waited for, all know.
#include <stdlib.h>

#include "races.h"

enum { HOST_LANE = LEGACY_LANE + 1, STEPS_BETWEEN_SWEEPS = 20000 };

typedef struct {
    Context *context;  // or NULL if the driver did not say, and then it is taken to be the first
    bool blocking;
    int lane;  // or NONE: a stream gets its lane, and its number, when it is first used
} Stream;

static struct {
    Order order;
    void *by_handle, *event_numbers;
    Clock *events;
    CUdevice *devices;  // of each lane; NONE stands for the first that was used
    int lane_count, event_count, next_sweep;
    int last_number;  // of a stream
    Observer host;
    Clock functions;  // the host functions, and all before them
    bool hides_order;
} streams;

// A lane's index is that of its stream in the trace. A program's only GPU needs no name, whichever it is.
static int listed(int lane, const Context *context) {
    const bool is_legacy = streams.order.lanes[lane].legacy == lane;
    *APPEND(streams.devices, streams.lane_count) = context ? context->device : NONE;
    *APPEND(trace.streams, trace.stream_count) =
        (TraceStream){.number = is_legacy || lane == HOST_LANE ? 0 : ++streams.last_number,
                      .blocking = streams.order.lanes[lane].blocking,
                      .is_legacy = is_legacy};
    for (int i = is_legacy ? 0 : lane; i <= lane && uses_several_gpus(); i++)
        trace.streams[i].gpu = streams.devices[i] == NONE ? first_gpu() : streams.devices[i];
    return lane;
}

void start_streams(void) {
    listed(add_legacy_lane(&streams.order), NULL);
    streams.host.stamp.lane = listed(add_lane(&streams.order, false), NULL);
}

static bool uses_several_contexts(void) { return uses_several_gpus() || trace.mixes_contexts; }

static Stream *stream_of(const void *handle) {
    Stream **stream = (Stream **)slot_in(&streams.by_handle, (uintptr_t)handle);
    if (!*stream) *stream = copy_of(&(Stream){.blocking = true, .lane = NONE}, sizeof **stream);
    return *stream;
}

void create_stream(CUcontext context, const void *stream, bool blocking) {
    *stream_of(stream) = (Stream){context_of(context), blocking, NONE};
}

void set_legacy_stream(CUcontext context, const void *stream) {
    context_of(context)->legacy_stream = stream;
    if (stream) create_stream(context, stream, false);
}

bool is_legacy_stream(const void *stream) {
    const Context *context = stream_of(stream)->context;
    return !stream || (context && stream == context->legacy_stream);
}

static int legacy_lane_of(Context *context) {
    if (!context) {
        note_work_without_context();
        return LEGACY_LANE;
    }
    if (context->legacy_lane == NONE) {
        note_first_use(context);
        context->legacy_lane = uses_several_contexts() ? listed(add_legacy_lane(&streams.order), context) : LEGACY_LANE;
    }
    return context->legacy_lane;
}

static int lane_of(const void *handle) {
    Stream *stream = stream_of(handle);
    const int legacy = legacy_lane_of(stream->context);
    if (is_legacy_stream(handle)) return legacy;
    if (stream->lane == NONE)
        stream->lane = listed(add_lane_beside(&streams.order, legacy, stream->blocking), stream->context);
    return stream->lane;
}

// Valid until the next call.
static Clock *clock_of(const void *event) {
    intptr_t *number = (intptr_t *)slot_in(&streams.event_numbers, (uintptr_t)event);
    if (!*number) {
        (void)APPEND(streams.events, streams.event_count);
        *number = streams.event_count;
    }
    return &streams.events[*number - 1];
}

static bool is_known_to_host(Clock clock) { return merged(streams.host.clock, clock) == streams.host.clock; }

// A long run must not keep its past.
static void sweep_if_due(void) {
    if (--streams.next_sweep >= 0) return;
    Clock **clocks = NULL;
    int count = 0;
    drop_old_steps(&streams.order);
    sweep_uses(&clocks, &count);
    for (int i = 0; i < streams.order.step_count; i++) *APPEND(clocks, count) = &streams.order.steps[i].clock;
    for (int i = 0; i < streams.event_count; i++) *APPEND(clocks, count) = &streams.events[i];
    *APPEND(clocks, count) = &streams.host.clock;
    *APPEND(clocks, count) = &streams.functions;
    keep_only(clocks, count);
    free(clocks);
    streams.next_sweep = STEPS_BETWEEN_SWEEPS + count;
}

static Toucher add_to(const void *stream, const void *awaited_event) {
    sweep_if_due();
    pass_unguarded();
    const Clock known = merged(published(&streams.host), awaited_event ? *clock_of(awaited_event) : 0);
    const int step = add_step(&streams.order, lane_of(stream), known, NONE);
    return (Toucher){streams.order.steps[step].stamp, streams.order.steps[step].clock};
}

Use *add_operation(const void *stream, OpKind kind, const char *name) {
    const Toucher order = add_to(stream, NULL);
    return new_use(order, (Party){.name = name, .kind = kind, .stream = order.stamp.lane, .site = site_here()});
}

Use *add_host_use(void) {
    sweep_if_due();
    return new_use((Toucher){stamp_of(&streams.host), streams.host.clock}, (Party){.site = site_here()});
}

// A host function may use the buffers of the copies before it, and may tell the host that they are done.
void add_host_function(const void *stream, bool hides_order) {
    Use *use = add_operation(stream, OP_HOST_FUNCTION, op_kind_name(OP_HOST_FUNCTION));
    streams.functions = merged(streams.functions, use->order.clock);
    use->hides_order = hides_order;
    streams.hides_order |= hides_order;
    release_guards(hides_order ? after_all_steps(&streams.order, 0) : use->order.clock);
    let_go(use);
}

// A host function that has yet to run may also use the buffer of a copy after it.
void add_area(Use *use, Area area, bool holds_host) {
    *APPEND(use->areas, use->area_count) = area;
    if (holds_host || !buffer_in(&pinned_buffers, area.address, 1)) return;
    const bool may_guard = !streams.hides_order && is_known_to_host(streams.functions);
    if (!may_guard || area.rows > 1 || !guard(area, use->order.stamp)) count_unguarded(use);
}

void record_event(const void *event, const void *stream) {
    const Clock clock = add_to(stream, NULL).clock;
    *clock_of(event) = clock;
}

// For an event that was never recorded nothing joins the stream, so in the default stream that is no fence.
void await_event(const void *stream, const void *event) {
    if (*clock_of(event)) add_to(stream, event);
}

void clear_event(const void *event) { *clock_of(event) = 0; }

void cover_event(const void *event, const void *other_event) {
    const Clock other = *clock_of(other_event);
    Clock *clock = clock_of(event);
    *clock = merged(*clock, other);
}

void cover_stream(const void *event, const void *stream) {
    int count;
    const Edge *awaited = awaited_in(&streams.order, lane_of(stream), &count);
    Clock *clock = clock_of(event);
    while (count--) *clock = after_step(&streams.order, *clock, awaited[count].step);
}

// While there is one GPU, all the work that has not ended is this context's, and that is quicker to find.
void cover_context(const void *event, CUcontext context) {
    const int legacy = legacy_lane_of(context_of(context));
    const Clock work = context && uses_several_contexts() ? after_steps_beside(&streams.order, 0, legacy)
                                                          : after_all_steps(&streams.order, 0);
    *clock_of(event) = work;
}

bool host_knows(const void *event) { return is_known_to_host(*clock_of(event)); }

void host_learns(const void *event) {
    streams.host.clock = merged(streams.host.clock, *clock_of(event));
    release_guards(streams.host.clock);
    excuse_unguarded(streams.host.clock);
}
