// Draws an episode as the replay says that it would run with a fix.
#include <stdlib.h>

#include "report.h"

// The picture is a part of a finding, so it is kept low. If the streams do not fit, a few show the pattern.
enum { MOST_ROWS = 8, ROWS_OF_A_SAMPLE = 4 };

// Until the rows are chosen, a bar's row is its stream. The streams that the fix adds follow the trace's, and
// each GPU has room for MOST_ROWS of them.
typedef struct {
    const Model *model;
    Panel panel;
    int *streams;  // of each operation that has a bar
    Nanos new_stream_ends[TRACE_GPU_LIMIT][MOST_ROWS];
} Picture;

static int first_new_stream(int gpu) { return trace.stream_count + gpu * MOST_ROWS; }

// The added stream of its GPU that has the work whose result this operation needs, or NONE.
static int stream_of_producer(const Picture *picture, int op, int first_op) {
    const Model *model = picture->model;
    for (int i = model->ops[op].first_link; i != NONE; i = model->links[i].next) {
        const int producer = op_at(model->links[i].from);
        if (model->links[i].carries && producer >= first_op && gpu_of(producer) == gpu_of(op) &&
            picture->streams[producer] >= trace.stream_count)
            return picture->streams[producer] - first_new_stream(gpu_of(op));
    }
    return NONE;
}

// Takes the wanted stream if it is free by then. Otherwise it adds one, and once there are enough, it takes the one
// that has been free the longest.
static int take_new_stream(Picture *picture, int gpu, int wanted, Span span) {
    Nanos *ends = picture->new_stream_ends[gpu];
    int stream = wanted;
    if (stream == NONE || ends[stream] > span.start) {
        stream = 0;
        for (int i = 1; i < MOST_ROWS; i++)
            if (ends[i] < ends[stream]) stream = i;
    }
    ends[stream] = max(ends[stream], span.end);
    return first_new_stream(gpu) + stream;
}

static void add_bar(Picture *picture, int op, int stream, Span span) {
    *APPEND(picture->panel.bars, picture->panel.bar_count) =
        (Bar){span.start, span.end, mark_of(&trace.ops[op]), stream, trace.ops[op].name, gpu_of(op)};
}

// The replay knows only how long a piece takes in all. Its chunks are laid out here: each stage of a chunk follows that
// chunk's stage before, and the same stage of the chunk before.
static void add_chunks(Picture *picture, const Change *change, const Piece *piece, Nanos start) {
    Nanos stage_ends[OP_RECORD] = {0};
    for (int chunk = 0; chunk < piece->chunks; chunk++) {
        Nanos now = start;
        for (int op = piece->first_op; op < piece->end_op; op++) {
            if (!is_in_piece(picture->model, op, piece)) continue;
            const OpKind kind = trace.ops[op].kind;
            const bool is_split = kind != OP_KERNEL || piece->splits_kernels;
            const Nanos length = cost_of_op(picture->model, change, op).length / (is_split ? piece->chunks : 1);
            if (is_split) now = max(now, stage_ends[kind]);
            add_bar(picture, op, first_new_stream(gpu_of(op)) + chunk, (Span){now, now + length});
            now += length;
            stage_ends[kind] = now;
        }
    }
}

static void add_prefetch(Picture *picture, int op, OpKind direction, Span span) {
    if (span.end <= span.start) return;
    *APPEND(picture->panel.bars, picture->panel.bar_count) =
        (Bar){span.start, span.end, (int)direction, picture->streams[op], "prefetch", gpu_of(op)};
}

// A prefetch for the host follows the work that the host had waited for.
static void add_prefetches_for_host(Picture *picture, const Replayer *replayer, const Change *change) {
    for (int call = change->scope.first_call; call < change->scope.end_call; call++) {
        const int awaited = replayer->baseline->awaited[call];
        if (cures_of(change, call) & only(PREFETCH) && awaited != NONE &&
            trace.ops[awaited].call >= change->scope.first_call)
            add_prefetch(picture, awaited, OP_DOWNLOAD, replayed_faults(replayer, change, call));
    }
}

static void add_bars(Picture *picture, const Replayer *replayer, const Change *change) {
    const Model *model = picture->model;
    const int first_op = model->calls[change->scope.first_call].first_op;
    for (int op = first_op; op < model->calls[change->scope.end_call].first_op; op++) {
        if (!has_run(&trace.ops[op])) continue;
        const Span span = replayed_span(replayer, op);
        if (cures_of(change, trace.ops[op].call) & only(CUT_INTO_CHUNKS)) {
            const Piece *piece = &model->pieces[model->ops[op].piece];
            if (op == piece->first_op) add_chunks(picture, change, piece, span.start);
            continue;
        }
        int stream = stream_after(model, change, op);
        if (stream == OWN_STREAM)
            stream = take_new_stream(picture, gpu_of(op), stream_of_producer(picture, op, first_op), span);
        picture->streams[op] = stream;
        add_prefetch(picture, op, trace.ops[op].kind == OP_KERNEL ? OP_UPLOAD : OP_DOWNLOAD,
                     replayed_prefetch(replayer, op));
        add_bar(picture, op, stream, span);
    }
    add_prefetches_for_host(picture, replayer, change);
}

static Span span_in_replay(const void *replayer, int op) { return replayed_span(replayer, op); }

// Of the episode of `call`, or only of some `steps` in it. The panel's length is that of the episode, changed or not.
static Panel draw_fix(const Evidence *evidence, const Change *fix, int call, const Ops *steps) {
    const Model *model = evidence->model;
    const Episode *episode = &model->episodes[model->calls[call].episode];
    Change change = *fix;
    change.scope.first_call = (int)max(change.scope.first_call, episode->first_call);
    change.scope.end_call = (int)min(change.scope.end_call, episode->end_call);

    Picture picture = {.model = model, .streams = allocate(trace.op_count, sizeof(int))};
    Replayer replayer = new_replayer(model, evidence->baseline);
    const Nanos length = replay(&replayer, &change);
    add_bars(&picture, &replayer, &change);
    if (steps) crop_bars(&picture.panel, span_of_steps(*steps, span_in_replay, &replayer));
    free_replayer(&replayer);
    free(picture.streams);

    Panel *panel = &picture.panel;
    panel->origin = INT64_MAX;
    for (int i = 0; i < panel->bar_count; i++) panel->origin = min(panel->origin, panel->bars[i].start);
    // A replay does not let an upload and a download slow each other, so it can end before the floor.
    const Nanos floor = floor_of(model, &change).time;
    const double stretch = (double)max(length, floor) / (double)max(1, length);
    for (Bar *bar = panel->bars; bar < panel->bars + panel->bar_count; bar++) {
        bar->start = (Nanos)(stretch * (double)(bar->start - panel->origin));
        bar->end = (Nanos)(stretch * (double)(bar->end - panel->origin));
    }
    panel->length =
        max(length, episode->busy.end - max(episode->busy.start, trace.calls[change.scope.first_call].start));
    assign_rows(panel, count_streams(panel) <= MOST_ROWS ? MOST_ROWS : ROWS_OF_A_SAMPLE);
    return *panel;
}

Panel picture_of_fix(const Evidence *evidence, const Change *change, int call) {
    return draw_fix(evidence, change, call, NULL);
}

Panel picture_of_fixed_steps(const Evidence *evidence, const Change *change, Ops steps, Nanos length) {
    Panel panel = draw_fix(evidence, change, trace.ops[steps.first].call, &steps);
    panel.length = length;
    return panel;
}
