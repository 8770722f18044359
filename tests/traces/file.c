// A line for each record. Its name comes last, and times count from the first call. The lines on_gpu and
// between_gpus add to the call or the operation above them.
#include "file.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "trace/findings.h"

// ---- Saving

// An address means nothing in another process, so a site is saved as a number, and once with its line.
static int site_number(FILE *out, Site site) {
    static void *numbers;
    static intptr_t count;
    void **number = slot_in(&numbers, site);
    if (*number) return (int)(intptr_t)*number;
    *number = (void *)++count;
    if (trace_site(site)) fprintf(out, "site %d 0 %s%s\n", (int)count, trace_site(site), trace_callers(site));
    return (int)count;
}

void save_trace(FILE *out) {
    const Source *source = &trace.source;
    const Nanos origin = trace.calls[0].start - MILLISECOND;
    fprintf(out, "device %d %d %ld %s\n", source->is_simulated, source->copy_engines, source->link_bytes_per_us,
            source->card);
    fprintf(out, "tracer %ld %ld %d %d %ld %ld\n", source->call_overhead, source->launch_overhead,
            source->launch_queue_depth, source->hides_loading, source->work_overhead, source->graph_overhead);
    if (source->two_way_percent) fprintf(out, "two_way %d 0\n", source->two_way_percent);
    if (trace.is_python) fputs("python 0 0\n", out);
    if (trace.is_pytorch) fputs("pytorch 0 0\n", out);
    if (trace.is_cupy) fputs("cupy 0 0\n", out);
    if (trace.sample.parts > 1)
        fprintf(out, "sample %d %ld %ld %ld\n", trace.sample.parts, trace.sample.calls_left_out,
                trace.sample.unmarked_left_out, trace.sample.time_left_out);
    if (trace.has_managed_variables) fputs("has_managed_variables 0 0\n", out);
    if (trace.mixes_contexts) fputs("mixes_contexts 0 0\n", out);
    if (trace.hides_peer_order) fputs("hides_peer_order 0 0\n", out);
    for (const TraceStream *stream = trace.streams; stream < trace.streams + trace.stream_count; stream++)
        fprintf(out, "stream %d %d %d %d %d\n", stream->number, stream->blocking, stream->priority, stream->gpu,
                stream->is_legacy);
    for (const TraceRange *range = trace.ranges; range < trace.ranges + trace.range_count; range++)
        fprintf(out, "range %ld %ld %s\n", range->start - origin, range->end - origin, range->name);
    for (const TraceCall *call = trace.calls; call < trace.calls + trace.call_count; call++) {
        const int site = site_number(out, call->site);
        fprintf(out, "call %ld %ld %d %d %d %d %d %s\n", call->start - origin, call->end - call->start, site,
                call->thread, call->target.kind, call->target.index, call->target.start, call->name);
        if (call->gpu) fprintf(out, "on_gpu %d 0\n", call->gpu);
    }
    for (const TraceOp *op = trace.ops; op < trace.ops + trace.op_count; op++) {
        fprintf(out, "op %d %d %d %d %d %ld %ld %zu %.9g %d %d %d %s\n", op->kind, op->stream, op->call, op->queue,
                op->after, op->end ? op->start - origin : 0, op->end ? op->end - op->start : NONE, op->bytes, op->fill,
                op->pageable, op->first_launch, op->in_graph, op->name);
        if (op->between_gpus) fprintf(out, "between_gpus %d %d %d\n", op->from_gpu, op->to_gpu, op->through_host);
    }
    for (const Finding *fault = trace.faults; fault < trace.faults + trace.fault_count; fault++)
        for (int i = 0; i < fault->count && fault->kind == API_ERROR; i++)
            fprintf(out, "failed %ld %ld %s\n", fault->times[i] - origin, fault->figure, fault->call.name);
}

// ---- Loading

static char *rest;  // of the line being read

static long number(void) { return strtol(rest, &rest, 10); }
static char *name(void) { return format("%.*s", (int)strcspn(rest + 1, "\n"), rest + 1); }

// Calls or kernels of one name share it, as they do in a source.
static const char *shared_name(void) {
    static void *known;
    return *(char **)tsearch(name(), &known, (int (*)(const void *, const void *))strcmp);
}

static void load_call(TraceCall *call) {
    call->start = number();
    call->end = call->start + number();
    call->site = number();
    call->thread = number();
    call->target.kind = number();
    call->target.index = number();
    call->target.start = number();
    call->name = shared_name();
    call->role = role_of(call->name);
}

static void load_op(TraceOp *op) {
    op->kind = (OpKind)number();
    op->stream = number();
    op->call = number();
    op->queue = number();
    op->after = number();
    op->start = number();
    const Nanos length = number();
    op->end = length == NONE ? 0 : op->start + length;
    op->bytes = number();
    op->fill = strtod(rest, &rest);
    op->pageable = number();
    op->first_launch = number();
    op->in_graph = number();
    op->name = shared_name();
}

static void load_stream(TraceStream *stream) {
    stream->number = number();
    stream->blocking = number();
    stream->priority = number();
    stream->gpu = number();
    stream->is_legacy = number();
}

static void load_other(const char *kind, long first, long second) {
    if (!strcmp(kind, "on_gpu")) trace.calls[trace.call_count - 1].gpu = first;
    if (!strcmp(kind, "between_gpus")) {
        TraceOp *copy = &trace.ops[trace.op_count - 1];
        copy->between_gpus = true;
        copy->from_gpu = first;
        copy->to_gpu = second;
        copy->through_host = number();
    }
    if (!strcmp(kind, "range")) *APPEND(trace.ranges, trace.range_count) = (TraceRange){name(), first, second};
    if (!strcmp(kind, "site")) name_site(first, name());
    if (!strcmp(kind, "failed")) add_if_failed(name(), 0, second, first);
    if (!strcmp(kind, "python") || !strcmp(kind, "pytorch")) trace.is_python = true;
    if (!strcmp(kind, "pytorch")) trace.is_pytorch = true;
    if (!strcmp(kind, "cupy")) trace.is_cupy = true;
    if (!strcmp(kind, "has_managed_variables")) trace.has_managed_variables = true;
    if (!strcmp(kind, "mixes_contexts")) trace.mixes_contexts = true;
    if (!strcmp(kind, "hides_peer_order")) trace.hides_peer_order = true;
    if (!strcmp(kind, "device")) {
        trace.source.is_simulated = first;
        trace.source.copy_engines = second;
        trace.source.link_bytes_per_us = number();
        trace.source.card = name();
    }
    if (!strcmp(kind, "tracer")) {
        trace.source.call_overhead = first;
        trace.source.launch_overhead = second;
        trace.source.launch_queue_depth = number();
        trace.source.hides_loading = number();
        trace.source.work_overhead = number();
        trace.source.graph_overhead = number();
    }
    if (!strcmp(kind, "two_way")) trace.source.two_way_percent = first;
    if (!strcmp(kind, "sample")) {
        trace.sample = (Sample){.parts = first, .calls_left_out = second};
        trace.sample.unmarked_left_out = number();
        trace.sample.time_left_out = number();
    }
}

void load_trace(FILE *in) {
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, in) > 0;) {
        rest = line;
        const char *kind = strsep(&rest, " ");
        if (!strcmp(kind, "op")) {
            load_op(APPEND(trace.ops, trace.op_count));
        } else if (!strcmp(kind, "call")) {
            load_call(APPEND(trace.calls, trace.call_count));
        } else if (!strcmp(kind, "stream")) {
            load_stream(APPEND(trace.streams, trace.stream_count));
        } else {
            const long first = number();
            load_other(kind, first, number());
        }
    }
    free(line);
    order_trace();
}
