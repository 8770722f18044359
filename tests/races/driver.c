// The stand-in's side that --races sees. REFUSE names a function that is to fail, and CALLER a library that makes every
// call.
#include <fnmatch.h>
#include <pthread.h>
#include <sanitizer.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gpu/races/table.h"
#include "order/basics.h"
#include "stand_in.h"

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wunused-parameter"

// Each GPU has one context and one module.
#define FIRST_CONTEXT 0x100
#define CONTEXT_OF(gpu) ((CUcontext)(FIRST_CONTEXT + (uintptr_t)(gpu)))
#define CONTEXT CONTEXT_OF(current_gpu)
#define MODULE ((CUmodule)(0x200 + (uintptr_t)current_gpu))

int InitializeInjection(void);
bool __wrap_passes_through(uintptr_t site, const char *libraries);
bool __wrap_come_from_one_function(uintptr_t first, uintptr_t second, const char *libraries);
int __wrap_mprotect(void *start, size_t bytes, int allows);
SanitizerPatchResult on_access(void *data, uint64_t pc, void *address, uint32_t size, uint32_t flags, const void *used);
void summarise(Table *table, Tickets ended, Summary *summary);

_Thread_local struct { unsigned x, y, z; } stand_in_block;

static Sanitizer_CallbackFunc subscriber;
static _Thread_local void *launch_data;
static _Thread_local bool in_graph;
static void *patched_modules;
static void *owners;  // the context of each stream, and of each of the tool's tables
static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local CUcontext tools_context;  // of one of the tool's own threads
bool has_host_memory = true;
int bare_launches;
_Thread_local int current_gpu;
const void *module_file;

static bool is_refused(const char *name) { return getenv("REFUSE") && !strcmp(getenv("REFUSE"), name); }
#define UNLESS_REFUSED (is_refused(__func__) ? SANITIZER_ERROR_NOT_SUPPORTED : SANITIZER_SUCCESS)

static void set_owner(const void *thing, CUcontext context) {
    pthread_mutex_lock(&owners_lock);
    *slot_in(&owners, (uintptr_t)thing) = context;
    pthread_mutex_unlock(&owners_lock);
}

static CUcontext owner_of(const void *thing) {
    pthread_mutex_lock(&owners_lock);
    CUcontext context = value_in(&owners, (uintptr_t)thing);
    pthread_mutex_unlock(&owners_lock);
    return context;
}

void tell(unsigned domain, unsigned id, const void *data) {
    if (subscriber && !is_refused("callbacks")) subscriber(NULL, domain, id, data);
}

static void tell_node(Sanitizer_GraphNodeLaunchData node) {
    tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &node);
    tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_END, &node);
}

void tell_call(const char *name, void *const *parameters, const int *result) {
    const Sanitizer_ApiCallbackSite when = result ? SANITIZER_API_EXIT : SANITIZER_API_ENTER;
    tell(SANITIZER_CB_DOMAIN_DRIVER_API, 1, &(Sanitizer_CallbackData){when, name, parameters, result, NULL, CONTEXT});
}

void tell_context(void *legacy_stream) {
    if (!subscriber) InitializeInjection();
    set_owner(legacy_stream, CONTEXT);
    tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED,
         &(Sanitizer_ResourceContextData){.context = CONTEXT, .device = current_gpu % GPUS});
    tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
         &(Sanitizer_ResourceModuleData){.context = CONTEXT, MODULE, .pCubin = module_file});
}

void tell_context_end(void) {
    tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
         &(Sanitizer_ResourceContextData){.context = CONTEXT, .device = current_gpu % GPUS});
    *slot_in(&patched_modules, (uintptr_t)MODULE) = NULL;
}

void *context_handle(void) { return CONTEXT; }

void tell_stream(void *stream) {
    set_owner(stream, CONTEXT);
    tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_STREAM_CREATED,
         &(Sanitizer_ResourceStreamData){.context = CONTEXT, .hStream = stream});
}

void tell_event(void *event, void *stream, bool is_wait) {
    tell(SANITIZER_CB_DOMAIN_EVENTS, is_wait ? SANITIZER_CBID_EVENTS_STREAM_WAIT : SANITIZER_CBID_EVENTS_RECORD,
         &(Sanitizer_EventData){.event = event, .hStream = stream});
}

void tell_memory(MemoryNews news, uintptr_t address, size_t bytes, void *stream) {
    const Sanitizer_ResourceMemoryData memory = {address, bytes, .device = current_gpu % GPUS, .hStream = stream};
    if (!in_graph)
        tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC + news, &memory);
    else if (news == STREAM_ALLOC)
        tell_node((Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .memAllocData = memory});
}

void tell_peer_mapping(uintptr_t address, size_t bytes, bool begins) {
    tell(SANITIZER_CB_DOMAIN_RESOURCE,
         begins ? SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC : SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE,
         &(Sanitizer_ResourceMemoryData){address, bytes, CONTEXT, .flags = SANITIZER_MEMORY_FLAG_PEER});
}

void tell_rows(Rows rows, void *stream, bool is_async) {
    const Sanitizer_MemsetData set = {
        .hStream = stream, rows.to, rows.bytes, rows.rows, rows.to_pitch, 1, .isAsync = is_async};
    const Sanitizer_MemcpyData copy = {.srcContext = rows.from_device ? CONTEXT_OF(rows.from_gpu) : NULL,
                                       .dstContext = rows.to_device ? CONTEXT_OF(rows.to_gpu) : NULL,
                                       .srcAddress = rows.from,
                                       rows.to,
                                       rows.bytes * rows.rows,
                                       rows.bytes,
                                       rows.rows,
                                       1,
                                       rows.from_pitch,
                                       rows.to_pitch,
                                       is_async,
                                       SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST + rows.to_device + 2 * rows.from_device,
                                       .hApiStream = stream};
    if (in_graph && rows.from)
        tell_node((Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpyData = copy});
    if (in_graph && !rows.from)
        tell_node((Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_MEMSET, .memsetData = set});
    if (!in_graph && rows.from) tell(SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING, &copy);
    if (!in_graph && !rows.from) tell(SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING, &set);
}

void *tell_kernel(const char *name, void *stream) {
    const Sanitizer_LaunchData kernel = {CONTEXT, .hStream = stream, MODULE, .functionName = name};
    launch_data = NULL;
    if (in_graph)
        tell_node((Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_KERNEL, .launchData = kernel});
    else
        tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &kernel);
    if (!value_in(&patched_modules, (uintptr_t)MODULE)) return bare_launches++, NULL;
    return is_refused("on_access") ? NULL : launch_data;
}

void *data_of_launch(void) { return launch_data; }

bool __wrap_passes_through(uintptr_t site, const char *libraries) {
    return getenv("CALLER") && !fnmatch(libraries, getenv("CALLER"), FNM_EXTMATCH);
}

bool __wrap_come_from_one_function(uintptr_t first, uintptr_t second, const char *libraries) {
    return first == second && __wrap_passes_through(first, libraries);
}

void tell_kernel_end(void) {
    if (!in_graph) tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, &(Sanitizer_LaunchData){0});
}

void tell_host_node(void) {
    if (in_graph) tell_node((Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_HOST});
}

void tell_graph(void *graph, void *stream, bool begins) {
    tell(SANITIZER_CB_DOMAIN_GRAPHS,
         (in_graph = begins) ? SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN : SANITIZER_CBID_GRAPHS_LAUNCH_END,
         &(Sanitizer_GraphLaunchData){CONTEXT, .hStream = stream, graph});
}

void tell_access(void *data, uintptr_t address, bool reads, bool writes) {
    on_access(data, 0, (void *)address, 1,
              reads * SANITIZER_MEMORY_DEVICE_FLAG_READ | writes * SANITIZER_MEMORY_DEVICE_FLAG_WRITE, NULL);
}

void tell_strong_access(void *data, uintptr_t address, bool writes) {
    enum { SCOPE_GPU = 0x40 };  // see on_the_cpu.h
    on_access(data, 0, (void *)address, 1,
              SCOPE_GPU | (writes ? SANITIZER_MEMORY_DEVICE_FLAG_WRITE : SANITIZER_MEMORY_DEVICE_FLAG_READ), NULL);
}

// ---- Page protections, as a list of the changes that still count

static struct Change {
    char *start, *end;
    int allows;
} changes[10000];
static int change_count;

int __wrap_mprotect(void *start, size_t bytes, int allows) {
    if (!has_host_memory) return 0;
    const struct Change change = {start, (char *)start + bytes, allows};
    int kept = 0;
    changes[change_count] = change;
    for (int i = 0; i <= change_count; i++)
        if ((i == change_count || changes[i].start < change.start || changes[i].end > change.end) &&
            (kept || !(changes[i].allows & PROT_WRITE)))
            changes[kept++] = changes[i];
    change_count = kept;
    return mprotect(start, bytes, allows);
}

void lift_guards(bool are_lifted) {
    for (const struct Change *change = changes; change < changes + change_count; change++)
        mprotect(change->start, change->end - change->start, are_lifted ? PROT_READ | PROT_WRITE : change->allows);
}

// ---- The Sanitizer API

static struct {
    void *place;
    const bool *is_due;
    int gpu;
} marks[GPUS * TICKETS];
static pthread_mutex_t marks_lock = PTHREAD_MUTEX_INITIALIZER;

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc callback, void *data) {
    subscriber = UNLESS_REFUSED ? NULL : callback;
    return UNLESS_REFUSED;
}

SanitizerResult sanitizerEnableAllDomains(uint32_t enable, Sanitizer_SubscriberHandle handle) { return UNLESS_REFUSED; }
SanitizerResult sanitizerAddPatchesFromFile(const char *path, CUcontext context) { return UNLESS_REFUSED; }
SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId id, CUmodule module, const char *name) {
    return UNLESS_REFUSED;
}

// A real module does not survive being patched twice, nor a change under a running kernel.
static void set_patched(CUmodule module, bool is_patched) {
    void **patched = slot_in(&patched_modules, (uintptr_t)module);
    for (int i = 0; module == MODULE && i < COUNT_OF(marks); i++)
        if (marks[i].place && marks[i].gpu == current_gpu) abort();
    if (is_patched == (*patched != NULL)) abort();
    *patched = is_patched ? module : NULL;
}

SanitizerResult sanitizerPatchModule(CUmodule module) { return set_patched(module, true), UNLESS_REFUSED; }
SanitizerResult sanitizerUnpatchModule(CUmodule module) { return set_patched(module, false), UNLESS_REFUSED; }

SanitizerResult sanitizerGetResultString(SanitizerResult result, const char **text) {
    return *text = "SANITIZER_ERROR_NOT_SUPPORTED", SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetStreamHandle(CUcontext context, CUstream stream, Sanitizer_StreamHandle *handle) {
    *handle = stream_for(stream);
    const bool is_foreign = owner_of(*handle) && owner_of(*handle) != context;
    return *handle && !is_foreign ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle launch, CUfunction kernel,
                                               Sanitizer_StreamHandle stream, const void *data) {
    const void *table = (const void *)((uintptr_t)data & -TABLE_ALIGNMENT);
    if (data && owner_of(stream) && owner_of(table) != owner_of(stream)) abort();  // a kernel cannot reach that table
    launch_data = (void *)data;
    return UNLESS_REFUSED;
}

SanitizerResult sanitizerMemset(void *place, int value, size_t bytes, Sanitizer_StreamHandle stream) {
    int unused = 0;
    pthread_mutex_lock(&marks_lock);
    while (marks[unused].place) unused++;
    marks[unused].gpu = current_gpu;
    marks[unused].place = place, marks[unused].is_due = end_of_work_in(stream);
    pthread_mutex_unlock(&marks_lock);
    return SANITIZER_SUCCESS;
}

// ---- The calls of the tool's own threads

CUresult cuCtxSetCurrent(CUcontext context) { return tools_context = context, CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) { return CUDA_SUCCESS; }
CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) { return CUDA_SUCCESS; }
CUresult cuModuleLoad(CUmodule *module, const char *path) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }

// The tool launches only one kernel.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                        unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void **arguments, void **extra) {
    for (stand_in_block.x = 0; stand_in_block.x < blocks; stand_in_block.x++)
        summarise(*(Table **)arguments[0], *(Tickets *)arguments[1], *(Summary **)arguments[2]);
    return CUDA_SUCCESS;
}

// Every kernel takes one pointer.
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    return *offset = 0, *size = sizeof(void *), index ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **memory, size_t bytes) { return *memory = allocate(1, bytes), CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) {
    *memory = ((CUdeviceptr)allocate(1, bytes + TABLE_ALIGNMENT) + TABLE_ALIGNMENT - 1) & -TABLE_ALIGNMENT;
    set_owner((void *)*memory, tools_context);
    const bool is_first_context = tools_context == CONTEXT_OF(0);
    return is_refused("cuMemAlloc") || (!is_first_context && is_refused("later tables")) ? CUDA_ERROR_OUT_OF_MEMORY
                                                                                         : CUDA_SUCCESS;
}

// A graph is a StandInGraph, and a node one of its kernels. A kernel's handle is its name.
CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    StandInGraph *graph = (StandInGraph *)handle;
    *count = graph->count;
    for (int i = 0; nodes && i < graph->count; i++) nodes[i] = (CUgraphNode)&graph->kernels[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    *type = CU_GRAPH_NODE_TYPE_KERNEL;
    return UNLESS_REFUSED ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters) {
    const StandInKernel *kernel = (const StandInKernel *)node;
    *parameters = (CUDA_KERNEL_NODE_PARAMS){.func = (CUfunction)kernel->name, .kernelParams = kernel->arguments};
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuFuncGetModule(CUmodule *module, CUfunction function) { return *module = MODULE, CUDA_SUCCESS; }
CUresult cuFuncGetName(const char **name, CUfunction function) { return *name = (const char *)function, CUDA_SUCCESS; }

// A whole table is set only when it is new, and so already zero.
CUresult cuMemsetD8Async(CUdeviceptr place, unsigned char value, size_t bytes, CUstream stream) {
    if (bytes < 100 << 20) memset((void *)place, value, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    pthread_mutex_lock(&marks_lock);
    for (int i = 0; i < COUNT_OF(marks); i++)
        if (marks[i].place && __atomic_load_n(marks[i].is_due, __ATOMIC_ACQUIRE))
            memset(marks[i].place, 1, sizeof(unsigned)), marks[i].place = NULL;
    pthread_mutex_unlock(&marks_lock);
    memcpy(to, (void *)from, bytes);
    return CUDA_SUCCESS;
}
