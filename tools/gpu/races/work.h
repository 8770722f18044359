// What sanitizer.c, which follows the program's calls, shares with the files that take the work that they issue.
#pragma once

#include <sanitizer.h>

#include "launches.h"
#include "races.h"

// Each runs one statement: with the lock, or with the lock let go.
#define LOCKED(statement)                  \
    do {                                   \
        pthread_mutex_lock(&races_lock);   \
        statement;                         \
        pthread_mutex_unlock(&races_lock); \
    } while (0)
#define UNLOCKED(statement)                \
    do {                                   \
        pthread_mutex_unlock(&races_lock); \
        statement;                         \
        pthread_mutex_lock(&races_lock);   \
    } while (0)

// Only newer toolkits let a patch see a bulk copy that has no tensor map. The Makefile looks in their header.
#ifdef HAS_BULK_REDUCTION_SHARED_TO_GLOBAL
#define SEES_BULK_RANGES true
#else
#define SEES_BULK_RANGES false
#endif

// The call that this thread is in. Its address stands for the work that the call waits for.
typedef struct {
    Effect effect;
    Form form;
    bool is_inside, is_counted, makes_non_blocking, waits;
    Ticket *ticket;
    CUcontext ticket_context;  // only a launch there can use the ticket
    const void *kernel;        // the handle that is launched
    Arguments arguments;
    const CUlaunchConfig *configuration;  // or NULL
    Product *product;
    Use *launch;  // of a kernel or a graph
    Sanitizer_StreamHandle stream;
    bool in_graph;
    int tensor_kernels;  // of the graph, so far
    bool awaits_copy;    // a graph's node is a copy, but has not said of what
} Call;

extern _Thread_local Call call;

// The first context to launch a kernel, or NULL until then. Only its modules ever go bare: see patches.c.
extern _Atomic(CUcontext) first_context;

// ---- variables.c. These need the lock

void find_variables(const Sanitizer_ResourceModuleData *loaded);
void locate_variable(CUcontext context, const char *name, const CUdeviceptr *address);
void add_constants(Use *launch, CUmodule module);

// ---- patches.c. All but the first two need the lock

SanitizerResult add_patches(CUcontext context);
void patch_module(const Sanitizer_ResourceModuleData *loaded);
void forget_module(const Sanitizer_ResourceModuleData *unloaded);
void patch_for_good(void);
const ModuleCode *code_in(CUmodule module);  // or NULL
void prepare_launch(void);                   // as its call begins
bool will_be_seen(const Sanitizer_LaunchData *launched);

// ---- bulk.c. These need the lock

extern _Atomic bool has_tensor_kernels;  // one has been loaded

void read_launch(const Sanitizer_CallbackData *api);  // into `call`, as that begins
void add_arguments(Tensors *tensors, const Code *code, Arguments given);
void add_bulk_copies(Use *launch, const Sanitizer_LaunchData *kernel);

// ---- graph_tensors.c

void follow_graph_call(const Sanitizer_CallbackData *api);  // that has worked
void add_graph_tensors(Use *launch, CUgraphExec handle);    // as its launch ends. This needs the lock

// ---- work.c

void take_ticket_for(CUcontext context, bool may_wait);  // as a launch is about to happen there
void begin_kernel(const Sanitizer_LaunchData *kernel);
void end_launch(void);
void take_graph(Sanitizer_CallbackId id, const void *data);

// These need the lock. `in_stream` names the call, if it is in stream order.
void take_copy(const Sanitizer_MemcpyData *copy);
void take_memset(const Sanitizer_MemsetData *set);
void take_memory(const Sanitizer_ResourceMemoryData *memory, Access access, bool on_host, const char *in_stream);
void forget_host_memory(void);  // as a context ends
void take_host_access(uintptr_t address, Access access);
