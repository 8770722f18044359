// The order that the data needs, which no change may drop. A source that sees data records it. Otherwise it is guessed
// from the usual shape of a task: an upload, its kernels and a download.
#include "steps.h"

// A download of up to this size is a number or two, such as an error that says whether a loop is done.
enum { FEW_BYTES = 64 };

static bool is_pageable_upload(int op) { return trace.ops[op].kind == OP_UPLOAD && trace.ops[op].pageable; }

// `second` must wait for a moment of `first`. Returns the new link, or NULL if that cannot be so, since it did not wait
// in this run.
static Link *add_need(Model *model, int first, int moment, int second) {
    if (first == NONE || first >= second || !in_same_episode(model, trace.ops[first].call, trace.ops[second].call))
        return NULL;
    const bool has_waited = model->measured[op_node(first, moment)] <= model->measured[op_node(second, READY)];
    if (!has_waited && !(trace.source.sees_data && is_pageable_upload(first))) return NULL;
    return add_link(
        model, &model->ops[second].first_link,
        (Link){.kind = NEEDS_RESULT, .from = op_node(first, moment), .carries = true, .only_if_pinned = !has_waited});
}

// The host uses the operation's bytes in the gap before `call`, and not before the time `used`. Likewise.
static Link *add_need_of_host(Model *model, int op, int call, Nanos used) {
    if (call >= trace.call_count || trace.ops[op].call >= call || !in_same_episode(model, call, trace.ops[op].call))
        return NULL;
    const Nanos start = trace.calls[call].start;
    if (!is_pageable_upload(op) && end_of(op) > start) return NULL;
    if (!is_pageable_upload(op)) used = max(used, end_of(op));
    return add_link(model, &model->calls[call].first_link,
                    (Link){.kind = NEEDS_RESULT,
                           .from = op_node(op, ENDED),
                           .lag = max(0, min(model->calls[call].gap, start - used)),
                           .carries = true,
                           .only_if_pinned = is_pageable_upload(op)});
}

// The thread's first call from `call` on, or the number of calls if it makes none nearby.
static int next_call_of(int thread, int call) {
    const int end = (int)min(trace.call_count, call + NEARBY_OPS);
    for (; call < end; call++)
        if (trace.calls[call].thread == thread) return call;
    return trace.call_count;
}

// ---- Where the source sees data

// Whether the GPU of `next` has just sent back the like of this download, after both GPUs had been given their work.
static bool reads_all_gpus(const Model *model, int download, int next) {
    const int other = model->ops[next].previous;
    return other != NONE && gpu_of(other) != gpu_of(download) && site_of(other) == site_of(download) &&
           other > latest_on(model, gpu_of(download), download);
}

// What the host does with a value is not seen. It is taken to choose the next step by it, so that no buffer can remove
// the need, if it reads what a host function wrote, or if it reads a number and then continues the same task:
//     step<<<1, 1, 0, s>>>(d, guess);  cudaMemcpyAsync(h, d, 4, ..., s);  cudaStreamSynchronize(s);  guess = *h;
static bool steers(const Model *model, int op, int call) {
    const TraceOp *result = &trace.ops[op];
    const int before = latest_on(model, gpu_of(op), op);
    if (result->kind == OP_HOST_FUNCTION) return true;
    if (result->kind != OP_DOWNLOAD || result->bytes > FEW_BYTES || before == NONE) return false;
    const int next = next_work(model, call - 1);
    if (next == NONE || (trace.ops[next].stream != trace.ops[before].stream && !reads_all_gpus(model, op, next)))
        return false;
    return !is_transfer(trace.ops[next].kind) || trace.ops[next].bytes <= FEW_BYTES;
}

// Managed pages that go back to the GPU after the host has had them carry the host's part into the next step.
static bool sends_pages_back(const Model *model, int op, int call) {
    const int next = next_work(model, call - 1);
    if (next == NONE || trace.ops[next].stream != trace.ops[op].stream) return false;
    return model->ops[next].faults.time || (model->ops[next].is_prefetch && trace.ops[next].kind == OP_UPLOAD);
}

// In a loop, a line that stands above another, or is the same line, can follow it only in a later pass.
static bool is_in_later_pass(const Model *model, int first, int second) {
    return is_in_loop(model, trace.ops[second].call) &&
           issuer_of(model, second)->first_from_site <= issuer_of(model, first)->first_from_site;
}

static void take_use(Model *model, const TraceUse *use) {
    if (use->is_unordered || use->first == NONE || !uses_data(&trace.ops[use->first])) return;
    const int call = use->second == NONE ? next_call_of(use->thread, use->call) : NONE;
    if (call == NONE && !uses_data(&trace.ops[use->second])) return;
    Link *link = call == NONE ? add_need(model, use->first, ENDED, use->second)
                              : add_need_of_host(model, use->first, call, use->time);
    if (!link) return;
    link->carries = use->carries;
    const bool can_go = call == NONE ? !use->carries && is_in_later_pass(model, use->first, use->second)
                                     : !use->carries || !steers(model, use->first, call);
    if (can_go && (call == NONE || !sends_pages_back(model, use->first, call))) link->kind = NEEDS_BUFFER;
}

// A prefetch touches no data, but is of use only in its place. So it stays behind the work before it, and ahead of the
// next work in each stream that follows it.
static void tie_prefetches(Model *model) {
    enum { MOST_TIED = 8 };  // prefetches, for one kernel's buffers
    int recent[MOST_TIED];
    int count = 0;
    int last_kernel = NONE;
    for (int op = 0; op < trace.op_count; op++) {
        if (!has_run(&trace.ops[op])) continue;
        const int previous = model->ops[op].previous;
        for (int i = 0; i < min(count, MOST_TIED); i++) {
            const bool is_next = previous == NONE || !precedes(&trace.order, recent[i], previous);
            if (is_next && precedes(&trace.order, recent[i], op)) add_need(model, recent[i], ENDED, op);
        }
        if (trace.ops[op].kind == OP_KERNEL) last_kernel = op;
        if (!model->ops[op].is_prefetch) continue;
        recent[count++ % MOST_TIED] = op;
        add_need(model, previous, ENDED, op);
        const bool follows_own_work = previous != NONE && !model->ops[previous].is_prefetch;
        const int source = follows_own_work ? previous : last_kernel;
        if (trace.ops[op].kind != OP_DOWNLOAD || source == NONE || !precedes(&trace.order, source, op)) continue;
        add_need(model, source, ENDED, op);
        model->ops[source].prefetched_by = op;
    }
}

// The host that uses an operation's result also waits for the prefetch that brings it.
static void take_use_with_prefetch(Model *model, const TraceUse *use) {
    take_use(model, use);
    if (use->second != NONE || use->first == NONE || model->ops[use->first].prefetched_by == NONE) return;
    TraceUse of_prefetch = *use;
    of_prefetch.first = model->ops[use->first].prefetched_by;
    take_use(model, &of_prefetch);
}

// A pool gives an allocation the memory that its stream has just freed.
static void follow_frees(Model *model) {
    void *last_frees = NULL;  // by stream
    for (TraceOp *op = trace.ops; op < trace.ops + trace.op_count; op++) {
        if (op->kind != OP_MARKER) continue;
        TraceOp **last_free = (TraceOp **)slot_in(&last_frees, op->stream);
        const Role role = trace.calls[op->call].role;
        if (role == CALL_DESTROY) *last_free = op;
        if (role != CALL_ALLOCATE || !*last_free) continue;
        Link *link = add_need(model, (int)(*last_free - trace.ops), ENDED, (int)(op - trace.ops));
        if (!link) continue;
        link->kind = NEEDS_BUFFER;
        link->carries = false;
    }
}

// ---- Where it does not

// The latest work of one thread, in one stream or in any of one GPU.
typedef struct {
    int input;      // an upload, a memset or a copy within the device, or NONE
    int from_peer;  // a copy from another GPU, or NONE
    int download;   // or NONE
    int kernel;     // or NONE
    int stage;      // the latest kernel that does more than clear a buffer, or NONE
    int awaited;    // the work before the event that the stream has just waited for, or NONE
    bool iterates;  // a single number came back, as when a loop tests whether it is done
} Task;

static int any_stream_of(int gpu) { return NONE - gpu; }

static Task *task_of(void **tasks, int op, int stream) {
    Task **task = (Task **)slot_in(tasks, (uintptr_t)thread_of(op) << 32 | (uint32_t)stream);
    if (!*task)
        *task = copy_of(
            &(Task){.input = NONE, .from_peer = NONE, .download = NONE, .kernel = NONE, .stage = NONE, .awaited = NONE},
            sizeof **task);
    return *task;
}

// A kernel often comes twice in a Python expression, as in a @ b + c @ d. That does not end the chain of a graph, which
// has nothing else to set its floor. A longer row of like kernels may be independent tasks.
static bool is_second_of_pair(const Model *model, int op, int first) {
    const int before = model->ops[first].previous;
    return trace.is_python && trace.ops[op].in_graph && before != NONE && !are_alike(before, first);
}

// As torch.zeros and cupy.zeros do, and libraries before their own kernels. It reads nothing.
static bool clears_buffer(const TraceOp *op) { return trace.is_python && only_fills(op); }

// What was cleared since the last stage is for this kernel, and so belongs to the same task.
static void follow_stage(Model *model, int op, int stage) {
    int first = op;
    while (model->ops[first].previous > stage && clears_buffer(&trace.ops[model->ops[first].previous]))
        first = model->ops[first].previous;
    add_need(model, stage, ENDED, first);
}

// A kernel needs the latest input. It needs the kernel before it if the two are stages of one task, or steps of a loop
// that tests a number and has no new input. In Python an expression is a chain of kernels, so a task needs no input.
static void guess_for_kernel(Model *model, int op, const Task *own, const Task *any) {
    add_need(model, own->input != NONE ? own->input : any->input, ENDED, op);
    add_need(model, any->from_peer, ENDED, op);
    if (own->kernel != own->stage) add_need(model, own->kernel, ENDED, op);
    if (own->stage == NONE || clears_buffer(&trace.ops[op])) return;
    const bool has_new_input = own->input > own->stage;
    const bool is_in_task = own->input != NONE || trace.is_python;
    const bool is_next_stage =
        is_in_task && !has_new_input && (!are_alike(own->stage, op) || is_second_of_pair(model, op, own->stage));
    const bool is_next_step = own->iterates && !(has_new_input && trace.ops[own->input].kind == OP_UPLOAD);
    if (is_next_stage || is_next_step) follow_stage(model, op, own->stage);
}

// A download or a host function needs all earlier work of its stream. One in the default stream, or in a stream that
// has no kernels, gathers the results of the other streams.
static void guess_for_output(Model *model, int op, const Task *own, const Task *any) {
    add_need(model, (int)max(own->input, own->kernel), STREAM_ENDED, op);
    const bool gathers = is_default_stream(trace.ops[op].stream) || own->kernel == NONE;
    if (gathers && !add_need(model, any->kernel, ALL_ENDED, op)) add_need(model, any->kernel, ENDED, op);
}

// A copy between GPUs is an output of the one and an input of the other.
static void guess_for_peer_copy(Model *model, void **tasks, int op, const Task *own) {
    const TraceOp *copy = &trace.ops[op];
    const bool sends = gpu_of(op) == copy->from_gpu && own->kernel != NONE;
    add_need(model, sends ? own->kernel : task_of(tasks, op, any_stream_of(copy->from_gpu))->kernel, ENDED, op);
    task_of(tasks, op, any_stream_of(copy->to_gpu))->from_peer = op;
}

// A GPU that sends something to the host and gets as much back, with no kernel anywhere in between, exchanges a halo.
// Its next step then needs its own last one, and its neighbours'.
static void guess_for_halo(Model *model, void **tasks, int upload, const Task *any) {
    for (int gpu = 0; gpu < model->gpu_count; gpu++)
        if (task_of(tasks, upload, any_stream_of(gpu))->kernel >= any->download) return;
    for (int gpu = 0; gpu < model->gpu_count; gpu++) {
        const int download = task_of(tasks, upload, any_stream_of(gpu))->download;
        if (gpu == gpu_of(upload) || download == NONE || trace.ops[download].bytes != trace.ops[upload].bytes) continue;
        add_need(model, download, ENDED, upload);
        add_need(model, any->download, ENDED, upload);
    }
}

// Python's libraries clear and copy their own buffers between the kernels of one task, so that is no new input.
static bool acts_as_kernel(const TraceOp *op) { return trace.is_python ? counts_as_kernel(op) : op->kind == OP_KERNEL; }

static void guess_for_op(Model *model, void **tasks, int index) {
    const TraceOp *op = &trace.ops[index];
    if (!has_run(op) && op->kind != OP_WAIT) return;
    Task *own = task_of(tasks, index, op->stream);
    Task *any = task_of(tasks, index, any_stream_of(gpu_of(index)));
    if (op->kind == OP_WAIT) {
        own->awaited = op->after == NONE ? NONE : model->ops[op->after].previous;
        return;
    }
    // An event is meant for the work just before it, unless that is only another launch of the same kernel.
    if (own->awaited != NONE && !are_alike(own->awaited, index)) add_need(model, own->awaited, ENDED, index);
    own->awaited = NONE;

    if (acts_as_kernel(op)) {
        guess_for_kernel(model, index, own, any);
        own->kernel = index;
        if (!clears_buffer(op)) own->stage = index;
        any->kernel = index;
    } else if (op->kind == OP_DOWNLOAD || op->kind == OP_HOST_FUNCTION) {
        guess_for_output(model, index, own, any);
        if (op->kind == OP_DOWNLOAD) any->download = index;
        if (op->kind == OP_DOWNLOAD) own->iterates = op->bytes <= sizeof(double);
    } else if (op->between_gpus) {
        guess_for_peer_copy(model, tasks, index, own);
    } else {
        if (op->kind == OP_UPLOAD) guess_for_halo(model, tasks, index, any);
        own->input = index;
        any->input = index;
    }
}

// The host cannot use what stays on the device. So a wait for an event that follows a download and then kernels is
// meant for the download. A wait just after a host function is meant for that.
static void guess_for_host(Model *model, int call) {
    const Target target = trace.calls[call].target;
    const int last_op = model->calls[call].first_op - 1;
    if (model->calls[call].block == NOT_BLOCKED || last_op < 0) return;
    const int next_call = next_call_of(trace.calls[call].thread, call + 1);
    if (trace.ops[last_op].kind == OP_HOST_FUNCTION && has_run(&trace.ops[last_op]))
        add_need_of_host(model, last_op, next_call, 0);
    if (target.kind != AN_EVENT || target.index == NONE) return;

    int work = model->ops[target.index].previous;
    if (work == NONE || trace.ops[work].kind != OP_KERNEL) return;
    while (work != NONE && trace.ops[work].kind == OP_KERNEL && target.index - work < NEARBY_OPS)
        work = model->ops[work].previous;
    if (work != NONE && trace.ops[work].kind == OP_DOWNLOAD &&
        issuer_of(model, work)->round == model->calls[call].round)
        add_need_of_host(model, work, next_call, 0);
}

static void guess_needs(Model *model) {
    void *tasks = NULL;
    for (int op = 0; op < trace.op_count; op++) guess_for_op(model, &tasks, op);
    for (int call = 0; call < trace.call_count; call++) guess_for_host(model, call);
}

void find_needs(Model *model) {
    if (trace.source.sees_data)
        follow_frees(model);
    else
        guess_needs(model);
    tie_prefetches(model);
    for (int i = 0; i < trace.use_count; i++) take_use_with_prefetch(model, &trace.uses[i]);
    for (OpFacts *op = model->ops; op < model->ops + trace.op_count; op++)
        for (int i = op->first_link; i != NONE; i = model->links[i].next)
            op->needs_previous |= model->links[i].carries && op_at(model->links[i].from) == op->previous;
}
