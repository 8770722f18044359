// The one place that tells CUDA's calls apart by name, the runtime's (cuda…) and the driver's (cu…) alike.
#include "calls.h"

#include <fnmatch.h>
#include <string.h>

// Issuing work takes a few microseconds, so a call that takes far longer is holding the host.
#define LONGEST_ISSUE (60 * MICROSECOND)

// With no more time than this between two queries, the host did nothing else.
#define LONGEST_POLL_GAP (2 * MICROSECOND)

typedef struct {
    const char *pattern;
    int meaning;
} Rule;

// The first that matches holds.
static const Rule roles[] = {{"cu*Synchronize", CALL_SYNC},
                             {"cu*StreamQuery", CALL_QUERY},
                             {"cu*EventQuery", CALL_QUERY},
                             {"cu*BeginCapture*", CALL_BEGIN_CAPTURE},
                             {"cu*EndCapture", CALL_END_CAPTURE},
                             {"cudaCreateChannelDesc", CALL_PROBE},
                             {"cu*Create*", CALL_CREATE},
                             {"cu*GraphInstantiate*", CALL_CREATE},
                             {"cu*GraphAdd*", CALL_CREATE},
                             {"cu*Destroy*", CALL_DESTROY},
                             {"cu*Graph*", CALL_OTHER},
                             {"cu*Launch*Kernel*", CALL_LAUNCH},
                             {"cu*Mem[cs][pe][yt]*Async", CALL_ASYNC_COPY},
                             {"cu*Mem[cs][pe][yt]*", CALL_COPY},
                             {"cu*MemPrefetch*", CALL_ASYNC_COPY},
                             {"cudaMalloc*", CALL_ALLOCATE},
                             {"cuMemAlloc*", CALL_ALLOCATE},
                             {"cu*HostAlloc", CALL_ALLOCATE},
                             {"cu*HostRegister", CALL_ALLOCATE},
                             {"cu*FreeAsync", CALL_DESTROY},
                             {"cu*Free*", CALL_FREE},
                             {"cu*HostUnregister", CALL_FREE},
                             {"cuda*LastError", CALL_LAST_ERROR},
                             {"cudaGetError*", CALL_LAST_ERROR},
                             {"cu*Func[GS]etAttribute*", CALL_LOAD},
                             {"cu*Occupancy*", CALL_LOAD},
                             {"cuModuleGetLoadingMode", CALL_PROBE},
                             {"cuModule[LG]*", CALL_LOAD},
                             {"cu[A-Z]*Get*", CALL_PROBE},
                             {"cuGet*", CALL_PROBE},
                             {"cuDeviceCanAccessPeer", CALL_PROBE},
                             {"cu*ProfilerStart", CALL_START_PROFILE},
                             {"cu*ProfilerStop", CALL_STOP_PROFILE},
                             {"*", CALL_OTHER}};

// These names keep their suffixes.
static const Rule effects[] = {{"cuLaunchHostFunc*", ADDS_HOST_FUNCTION},
                               {"cuStreamAddCallback*", ADDS_HOST_FUNCTION},
                               {"cuLaunch*", LAUNCHES},
                               {"cuGraphLaunch*", LAUNCHES},
                               {"cuGraph[A-Z]*", MAKES_GRAPH},
                               {"cuStreamBeginCapture*", MAKES_GRAPH},
                               {"cu[TS]*ObjectCreate", HIDES_ACCESSES},
                               {"cuStreamCreate*", CREATES_STREAM},
                               {"cuMemHostRegister*", REGISTERS},
                               {"cu*GetGlobal*", LOCATES_VARIABLE},
                               {"cuCtxDestroy*", MAY_END_CONTEXT},
                               {"cuDevicePrimaryCtxRe[ls]*", MAY_END_CONTEXT},
                               {"cudaDeviceReset", MAY_END_CONTEXT},
                               {"cuMemcpy*Peer*Async*", NO_EFFECT},
                               {"cuMemcpy*Peer*", HIDES_ORDER},
                               {"cuStreamWaitValue*", HIDES_ORDER},
                               {"cuStreamWriteValue*", HIDES_ORDER},
                               {"cuStreamBatchMemOp*", HIDES_ORDER},
                               {"cu*ExternalSemaphoresAsync*", HIDES_ORDER},
                               {"cuIpc*EventHandle*", HIDES_ORDER},
                               {"cu*Ctx*Event*", HIDES_ORDER},
                               {"cuGreenCtxStreamCreate*", HIDES_ORDER},
                               {"cuStreamSynchronize*", AWAITS_STREAM},
                               {"cuStreamQuery*", AWAITS_STREAM},
                               {"cuEventSynchronize*", AWAITS_EVENT},
                               {"cuEventQuery*", AWAITS_EVENT},
                               {"cuEventElapsedTime*", AWAITS_TIMER},
                               {"cuCtxSynchronize*", AWAITS_DEVICE},
                               {"*", NO_EFFECT}};

static const Rule forms[] = {{"cuEventRecord*", EVENT_RECORD_FORM},
                             {"cuEventDestroy*", EVENT_DESTROY_FORM},
                             {"cuStreamWaitEvent*", STREAM_WAIT_FORM},
                             {"cuStreamBeginCapture*", BEGIN_CAPTURE_FORM},
                             {"cuStreamEndCapture*", END_CAPTURE_FORM},
                             {"cuLaunchHostFunc*", HOST_FUNCTION_FORM},
                             {"cuStreamAddCallback*", CALLBACK_FORM},
                             {"cuLaunchKernelEx*", EXTENDED_LAUNCH_FORM},
                             {"cuLaunchKernel*", LAUNCH_FORM},
                             {"cuCtxSynchronize_v2", CONTEXT_SYNC_FORM},
                             {"cuGraphInstantiate*", INSTANTIATE_FORM},
                             {"cuGraphExecUpdate*", UPDATE_FORM},
                             {"cuGraphExecKernelNodeSetParams_v2", SET_KERNEL_FORM},
                             {"cuGraphExecChildGraphNodeSetParams", SET_CHILD_FORM},
                             {"cuGraphExecKernelNodeSetParams*", SET_OTHER_NODE_FORM},
                             {"cuGraphExecNodeSetParams*", SET_OTHER_NODE_FORM},
                             {"*", OTHER_FORM}};

static int look_up(const char *call, const Rule *rules, void **known) {
    const Rule **rule = (const Rule **)slot_in(known, (uintptr_t)call);
    for (; !*rule; rules++)
        if (fnmatch(rules->pattern, call, 0) == 0) *rule = rules;
    return (*rule)->meaning;
}

Role role_of(const char *call) {
    static void *known;
    return look_up(call, roles, &known);
}

Effect effect_of(const char *call) {
    static void *known;
    return look_up(call, effects, &known);
}

Form form_of(const char *call) {
    static void *known;
    return look_up(call, forms, &known);
}

bool has_trait(const char *call, Trait trait) {
    static const char *const patterns[] = {
        [USES_POOL] = "cu*@([Aa]lloc|Free)*Async",
        [BUILDS_GRAPH] = "cu*@(Graph|Capture)*",
        [INSTANTIATES] = "cu*GraphInstantiate*",
        [QUERIES_EVENT] = "cu*EventQuery",
        [ALLOCATES_MANAGED] = "cu*[Aa]llocManaged",
        [PREFETCHES] = "cu*MemPrefetch*",
        [PINS] = "cu*@([Aa]llocHost|HostAlloc|HostRegister)",
        [ONLY_ASKS] = "cu*@(Get|IsCapturing|CanAccess|SetDevice|Current|TensorMap|ExchangeStreamCapture)*",
        [TELLS_NOTHING] = "cuda@(GetDevice|*CallConfiguration|Register*|Unregister*|InitModule|GetProcAddress)"};
    return fnmatch(patterns[trait], call, FNM_EXTMATCH) == 0;
}

bool names_library_call(const char *range) { return fnmatch("@(cub|thrust)::*", range, FNM_EXTMATCH) == 0; }

bool has_per_thread_default(const char *call) { return strstr(call, "_ptsz"); }

char *plain_call_name(const char *call) {
    call += strspn(call, "_");
    return format("%.*s", (int)strcspn(call, "_"), call);
}

bool repeats_at_once(const TraceCall *before, const TraceCall *call) {
    return before->thread == call->thread && !strcmp(before->name, call->name) &&
           call->start - before->end <= LONGEST_POLL_GAP;
}

void add_call(TraceCall call) {
    TraceCall *last = trace.call_count ? &trace.calls[trace.call_count - 1] : NULL;
    call.role = role_of(call.name);
    if (last && last->role == CALL_QUERY && !last->target.kind && repeats_at_once(last, &call))
        last->end = call.end;
    else
        *APPEND(trace.calls, trace.call_count) = call;
}

bool call_waits(const TraceCall *call) { return call->role == CALL_SYNC || call->end - call->start > LONGEST_ISSUE; }

// Parts of the names of the kernels that PyTorch and CuPy use as a memset.
static const char *const fill_kernels[] = {"FillFunctor", "cupy_fill"};

bool only_fills(const TraceOp *op) {
    for (int i = 0; op->kind == OP_KERNEL && i < COUNT_OF(fill_kernels); i++)
        if (strstr(op->name, fill_kernels[i])) return true;
    return op->kind == OP_MEMSET;
}

int first_call_from(Nanos time) {
    int low = 0, high = trace.call_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (trace.calls[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int first_op_from(int call) {
    int low = 0, high = trace.op_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (trace.ops[middle].call < call)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
