// Makes a few calls on the stand-in for CUPTI, and prints what the tracer makes of them. An argument is a letter and a
// context:
//   k0, n0, x0   a kernel: in the context's stream, in its legacy stream, or in a stream with the id of context 0's
//   c0, m0       a copy; a memset
//   e0, w0, d0   an event's record; a wait for context 0's event; destroying that event
//   s0, u0       a wait for the device: one that names the context, or one for the current context
//   p0, f0, h0   a copy to the next GPU: asynchronous; as a fence; or in two parts, through the host
//   b0, z0       the beginning and the end of a capture
//   r0           a reset
// Contexts 0 and 2 are on GPU 0, and 1 is on GPU 1. All three exist; 9 names none.
#include <stdio.h>
#include <string.h>

#include "stand_in.h"
#include "trace/trace.h"

#define IN(number) \
    .contextId = FIRST_CONTEXT_ID + (number), .streamId = FIRST_STREAM_ID + (number), .correlationId = call

static void issue_work(char letter, uint32_t context) {
    const uint32_t device = context % 2;
    const uint32_t stream = letter == 'n' ? FIRST_LEGACY_ID + context : FIRST_STREAM_ID + (letter == 'x' ? 0 : context);
    const uint32_t call = make_call(letter == 'f' ? "cudaMemcpyPeer_v4000" : "cudaMemcpyAsync_v3020", NULL, NULL, 0, 1);
    if (strchr("knx", letter))
        RECORD(CUpti_ActivityKernel8, CONCURRENT_KERNEL, .contextId = FIRST_CONTEXT_ID + context, .streamId = stream,
               .deviceId = device, .correlationId = call);
    if (strchr("ch", letter)) RECORD(CUpti_ActivityMemcpy5, MEMCPY, IN(context), .deviceId = device);
    if (letter == 'h') RECORD(CUpti_ActivityMemcpy5, MEMCPY, IN(!device), .deviceId = !device, .start = 1);
    if (letter == 'm') RECORD(CUpti_ActivityMemset4, MEMSET, IN(context), .deviceId = device);
    if (strchr("pf", letter))
        RECORD(CUpti_ActivityMemcpyPtoP4, MEMCPY2, IN(context), .deviceId = device, .srcDeviceId = device,
               .dstDeviceId = !device);
}

static void take_step(char letter, uint32_t context) {
    const CUstream stream = stream_handle(FIRST_STREAM_ID + context);
    cuEventRecord_params record = {event_handle(context), stream};
    cuStreamWaitEvent_params wait = {stream, event_handle(0), 0};
    CUcontext named = (CUcontext)(uintptr_t)(FIRST_CONTEXT_ID + context);
    current_context = letter == 's' ? 0 : (int)context;
    host_clock += 100;
    if (letter == 'e')
        RECORD(CUpti_ActivityStream, STREAM, .contextId = FIRST_CONTEXT_ID + context,
               .streamId = FIRST_STREAM_ID + context);
    switch (letter) {
        case 'e': make_call("cudaEventRecord_v3020", "cuEventRecord", &record, 0, 1); break;
        case 'w': make_call("cudaStreamWaitEvent_v3020", "cuStreamWaitEvent", &wait, 0, 1); break;
        case 'd': make_call("cudaEventDestroy_v3020", "cuEventDestroy_v2", &record, 0, 1); break;
        case 's': make_call("cudaDeviceSynchronize_v3020", "cuCtxSynchronize_v2", &named, 0, 1); break;
        case 'u': make_call("cudaDeviceSynchronize_v3020", "cuCtxSynchronize", NULL, 0, 1); break;
        case 'b': make_call("cudaStreamBeginCapture_v10000", "cuStreamBeginCapture_v2", &wait, 0, 1); break;
        case 'z': make_call("cudaStreamEndCapture_v10000", "cuStreamEndCapture", &wait, 0, 1); break;
        case 'r': make_call("cudaDeviceReset_v3020", NULL, NULL, 0, 1); break;
        default: issue_work(letter, context);
    }
}

static void print_op(int index) {
    const TraceOp *op = &trace.ops[index];
    printf("%d: %s in %s", index, op->name, stream_name(op->stream));
    if (op->first_launch) printf(", first");
    if (op->between_gpus) printf(", from %d to %d", op->from_gpu, op->to_gpu);
    for (int earlier = 0; earlier < index; earlier++)
        if (precedes(&trace.order, earlier, index)) printf(", after %d", earlier);
    puts(".");
}

int main(int argc, char **argv) {
    if (trace_whole_run()) return 1;
    for (int i = 1; i < argc; i++) take_step(argv[i][0], argv[i][1] - '0');
    describe_machine();
    trace_collect();
    printf("%s %s\n", trace.source.card,
           trace.mixes_contexts     ? "mixed"
           : trace.hides_peer_order ? "unseen"
           : gpu_count() > 1        ? "apart"
                                    : "one");
    for (int op = 0; op < trace.op_count; op++) print_op(op);
    for (int call = 0; call < trace.call_count; call++)
        if (trace.calls[call].role == CALL_SYNC) printf("sync of GPU %d\n", trace.calls[call].gpu);
}
