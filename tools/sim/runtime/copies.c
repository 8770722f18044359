// Copies and memsets: what they move, and which of them hold the host.
#include <string.h>

#include "runtime.h"

enum { STAGING_BYTES = 1 << 20 };

static size_t extent(Copy copy, size_t pitch) { return copy.rows ? (copy.rows - 1) * pitch + copy.bytes : 0; }

// The runtime goes by the pointer, whatever the caller says, unless it has never seen that pointer.
static bool side_is_valid(const char *address, size_t bytes, bool said_device, const void *symbol, int gpu) {
    const Allocation *allocation = allocation_at((uintptr_t)address);
    if (is_hosts_view(allocation, gpu) && allocation != allocation_at((uintptr_t)symbol)) return false;
    if (!allocation) return address && !said_device;
    return in_bounds(allocation, (uintptr_t)address, bytes) && (!allocation->freed || allocation->pages);
}

static bool counts_as_device(const Allocation *allocation, bool said_host) {
    return is_on_device(allocation) || (allocation && allocation->buffer.kind == MANAGED_MEMORY && !said_host);
}

// A variable has one address on all GPUs, and managed memory may be anywhere, so for those the call decides.
static int gpu_of_side(const Allocation *allocation, bool is_device, int named_gpu) {
    return !is_device ? NONE : allocation->buffer.kind == DEVICE_MEMORY ? allocation->buffer.gpu : named_gpu;
}

// The copy's two GPUs are those that the call named, or the current one.
cudaError_t copy_work(Copy copy, cudaMemcpyKind kind, Work *work) {
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice,
               said = kind != cudaMemcpyDefault;
    if ((unsigned)kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    if (copy.bytes > copy.to_pitch || copy.bytes > copy.from_pitch) return cudaErrorInvalidPitchValue;
    if (!side_is_valid(copy.to, extent(copy, copy.to_pitch), to_device, copy.symbol, copy.to_gpu) ||
        !side_is_valid(copy.from, extent(copy, copy.from_pitch), from_device, copy.symbol, copy.from_gpu))
        return cudaErrorInvalidValue;
    const Allocation *to = allocation_at((uintptr_t)copy.to), *from = allocation_at((uintptr_t)copy.from);
    const bool up = counts_as_device(to, said && !to_device), down = counts_as_device(from, said && !from_device);
    copy.to_gpu = gpu_of_side(to, up, copy.to_gpu);
    copy.from_gpu = gpu_of_side(from, down, copy.from_gpu);
    if (is_between_gpus(&copy) && to->buffer.kind == DEVICE_VARIABLE && from->buffer.kind == DEVICE_VARIABLE)
        cannot_simulate("a copy from one GPU's __device__ variable straight to another's", CALL_SITE);
    copy.through_host = is_between_gpus(&copy) && !may_reach(copy.to_gpu, from) && !may_reach(copy.from_gpu, to);
    *work = (Work){.kind = up == down ? OP_DEVICE_COPY : up ? OP_UPLOAD : OP_DOWNLOAD, .copy = copy};
    work->name = is_between_gpus(&copy) ? "peer copy" : up || down ? op_kind_name(work->kind) : "host copy";
    work->copy.pageable = !to || !from;
    return cudaSuccess;
}

// The driver copies a small pageable upload to a pinned buffer of its own, and lets the host go.
static void stage(Copy *copy) {
    const size_t bytes = extent(*copy, copy->from_pitch);
    if (watches_ordinary_memory()) touch_range(NULL, (uintptr_t)copy->from, bytes, READ, host_actor(CALL_SITE));
    copy->from = copy_of(copy->from, bytes);
    copy->staged = true;
    host_spends((Nanos)bytes * MICROSECOND / computer.card.speeds->pageable -
                (Nanos)bytes * MICROSECOND / computer.card.speeds->pinned);
}

void __sim_know_room(size_t in_source, size_t in_target) {
    this_host()->known_room[READ] = in_source + 1;
    this_host()->known_room[WRITE] = in_target + 1;
}

// CUDA does not know how long an ordinary buffer is, and copies past its end. That is reported, and the copy cut short.
static void keep_inside(Work *work, Access access, size_t known_room, const Stream *stream) {
    Copy *copy = &work->copy;
    const char *start = access == READ ? copy->from : copy->to;
    const size_t pitch = access == READ ? copy->from_pitch : copy->to_pitch;
    if (allocation_at((uintptr_t)start)) return;
    HeapBlock block = heap_block_at(start);
    if (!block.region.base && known_room) block.region = (Region){(uintptr_t)start, known_room - 1};
    const size_t room = block.region.base + block.region.bytes - (uintptr_t)start;
    if (!block.region.base || extent(*copy, pitch) <= room) return;
    const Finding overrun = {.kind = BAD_ACCESS,
                             .subject = {work->name, work->kind, stream->id, CALL_SITE, host_time(), access},
                             .buffer = {.kind = ORDINARY_MEMORY, .bytes = block.region.bytes, .site = block.site},
                             .misuse = PAST_ORDINARY_MEMORY,
                             .figure = (long)(extent(*copy, pitch) - room)};
    add_fault(overrun, host_time());
    copy->bytes = min(copy->bytes, room);
    copy->rows = copy->bytes ? 1 + (room - copy->bytes) / pitch : 0;
}

// A pageable upload returns once it is done with its source. Nothing promises that the data has landed.
static void hold_for_upload(const Stream *stream, Copy copy) {
    hold_host_until_done(last_op_in(stream));
    for (size_t row = 0; row < copy.rows; row++)
        forget_ordinary_memory((uintptr_t)copy.from + row * copy.from_pitch, copy.bytes);
}

static bool is_waited_for(const Work *work, cudaMemcpyKind kind, bool async) {
    if (work->copy.pageable) return true;
    if (work->kind != OP_DEVICE_COPY) return !async;
    return !counts_as_device(allocation_at((uintptr_t)work->copy.to), kind == cudaMemcpyHostToHost);
}

// A plain copy between two GPUs is a fence on both, and on the current one: it stands in all their null streams.
static cudaError_t issue_as_fence(Stream *stream, Work work) {
    const int gpus[] = {work.copy.from_gpu, work.copy.to_gpu};
    for (int i = 0; i < COUNT_OF(gpus); i++) {
        Stream *other = null_stream_of(gpus[i]);
        TRY(other->is_legacy ? forbid_legacy_use(other->gpu) : forbid_capture(other));
        if (other != stream) order_streams(other, stream);
    }
    TRY(issue(stream, work));
    for (int i = 0; i < COUNT_OF(gpus); i++)
        if (gpus[i] != stream->gpu) order_streams(stream, null_stream_of(gpus[i]));
    return cudaSuccess;
}

static cudaError_t copy(Copy copy, cudaMemcpyKind kind, cudaStream_t handle, bool async) {
    Work work;
    size_t known_room[2];
    memcpy(known_room, this_host()->known_room, sizeof known_room);
    __sim_know_room(SIZE_MAX, SIZE_MAX);
    USE_STREAM(stream, handle);
    if (!async) TRY(forbid_capture(stream));
    if (!copy.bytes || !copy.rows) return cudaSuccess;
    TRY(copy_work(copy, kind, &work));
    for (Access access = READ; access <= WRITE; access++) keep_inside(&work, access, known_room[access], stream);
    copy = work.copy;
    if (stream->capture) return issue(stream, work);
    if (!async && is_between_gpus(&copy)) return issue_as_fence(stream, work);
    const bool pageable_upload = work.kind == OP_UPLOAD && work.copy.pageable;
    if (pageable_upload && async && extent(copy, copy.from_pitch) <= STAGING_BYTES) stage(&work.copy);
    if (pageable_upload && !async) host_waits_for_stream(stream, false);
    TRY(issue(stream, work));
    for (size_t row = 0; work.copy.staged && request.wants_uses && row < copy.rows; row++)
        use_ordinary_memory((uintptr_t)copy.from + row * copy.from_pitch, copy.bytes, READ, &last_op_in(stream)->actor);
    if (pageable_upload && !work.copy.staged)
        hold_for_upload(stream, copy);
    else if (!pageable_upload && is_waited_for(&work, kind, async))
        host_waits_for(last_op_in(stream));
    return cudaSuccess;
}

Copy rectangle(const void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height) {
    return (Copy){.to = (char *)to,
                  .from = from,
                  .bytes = width,
                  .rows = height,
                  .to_pitch = to_pitch,
                  .from_pitch = from_pitch,
                  .to_gpu = CURRENT_GPU,
                  .from_gpu = CURRENT_GPU};
}

Copy span(const void *to, const void *from, size_t bytes) { return rectangle(to, bytes, from, bytes, bytes, 1); }

// A peer copy's numbers are documented as the GPUs of its pointers, and nothing is promised for others. A driver may go
// by the pointers and succeed. Here the call fails, so that the mistake shows.
static cudaError_t check_peer_side(const char *side, const void *address, int named_gpu) {
    static Site told_at;
    const Allocation *allocation = allocation_at((uintptr_t)address);
    if (!allocation || gpu_of_side(allocation, true, named_gpu) == named_gpu) return cudaSuccess;
    if (told_at != CALL_SITE) {
        fflush(stdout);
        fprintf(stderr,
                "%s names GPU %d for its %s, but that memory is on GPU %d.\n"
                "Each pointer is followed by the number of its own GPU: (to, to_gpu, from, from_gpu, bytes).\n",
                this_host()->call.name, named_gpu, side, allocation->buffer.gpu);
    }
    told_at = CALL_SITE;
    return cudaErrorInvalidValue;
}

static cudaError_t copy_peer(Copy bytes, int to_gpu, int from_gpu, cudaStream_t stream, bool async) {
    TRY(check_gpu(to_gpu));
    TRY(check_gpu(from_gpu));
    if (bytes.bytes) {
        TRY(check_peer_side("target", bytes.to, to_gpu));
        TRY(check_peer_side("source", bytes.from, from_gpu));
    }
    bytes.to_gpu = to_gpu;
    bytes.from_gpu = from_gpu;
    return copy(bytes, cudaMemcpyDeviceToDevice, stream, async);
}

static cudaError_t copy_symbol(const void *symbol, Copy bytes, cudaMemcpyKind kind, cudaStream_t stream, bool async) {
    const Allocation *allocation = registered_in((uintptr_t)symbol, 1);
    bytes.symbol = symbol;
    return allocation && allocation->buffer.kind != REGISTERED_MEMORY ? copy(bytes, kind, stream, async)
                                                                      : cudaErrorInvalidSymbol;
}

cudaError_t memset_work(Copy copy, Work *work) {
    if (copy.bytes > copy.to_pitch || !side_is_valid(copy.to, extent(copy, copy.to_pitch), true, NULL, CURRENT_GPU))
        return cudaErrorInvalidValue;
    const Allocation *to = allocation_at((uintptr_t)copy.to);
    copy.to_gpu = gpu_of_side(to, counts_as_device(to, false), CURRENT_GPU);
    copy.from_gpu = NONE;
    *work = (Work){.kind = OP_MEMSET, .name = "memset", .copy = copy};
    return cudaSuccess;
}

static cudaError_t set(Copy area, int value, cudaStream_t handle, bool async) {
    Work work;
    USE_STREAM(stream, handle);
    if (!area.bytes || !area.rows) return cudaSuccess;
    area.value = (value & 0xff) * 0x01010101u;
    TRY(memset_work(area, &work));
    TRY(issue(stream, work));
    if (!async && !counts_as_device(allocation_at((uintptr_t)area.to), false)) host_waits_for(last_op_in(stream));
    return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) { return API(set(span(to, NULL, bytes), value, 0, false)); }
cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    return API(set(span(to, NULL, bytes), value, stream, true));
}
cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return API(set(rectangle(to, pitch, NULL, 0, width, height), value, 0, false));
}
cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    return API(set(rectangle(to, pitch, NULL, 0, width, height), value, stream, true));
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return API(copy(span(to, from, bytes), kind, 0, false));
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return API(copy(span(to, from, bytes), kind, stream, true));
}
cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return API(copy(rectangle(to, to_pitch, from, from_pitch, width, height), kind, 0, false));
}
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return API(copy(rectangle(to, to_pitch, from, from_pitch, width, height), kind, stream, true));
}
cudaError_t cudaMemcpyPeer(void *to, int to_gpu, const void *from, int from_gpu, size_t bytes) {
    return API(copy_peer(span(to, from, bytes), to_gpu, from_gpu, 0, false));
}
cudaError_t cudaMemcpyPeerAsync(void *to, int to_gpu, const void *from, int from_gpu, size_t bytes,
                                cudaStream_t stream) {
    return API(copy_peer(span(to, from, bytes), to_gpu, from_gpu, stream, true));
}
cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return API(copy_symbol(symbol, span((const char *)symbol + offset, from, bytes), kind, 0, false));
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return API(copy_symbol(symbol, span(to, (const char *)symbol + offset, bytes), kind, 0, false));
}
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    return API(copy_symbol(symbol, span((const char *)symbol + offset, from, bytes), kind, stream, true));
}
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    return API(copy_symbol(symbol, span(to, (const char *)symbol + offset, bytes), kind, stream, true));
}
