// The arrays of the tensor maps in each executable graph. A graph's launch does not show its kernels' arguments, so
// they are read whenever the program sets them.
#include <stdlib.h>

#include "work.h"

// A node of the graph itself. That of a child graph stands for all its kernels.
typedef struct {
    CUgraphNode node;
    Tensors tensors;
    int kernels;  // that use tensor maps
} Node;

typedef struct {
    Node *nodes;
    int count;
} Executable;

static void *executables;  // by handle

// ---- These call the driver, so they run on a thread of their own

static void read_kernel(Node *into, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    CUfunction function = kernel->func;
    CUmodule module;
    const char *name;
    if (!function && cuKernelGetFunction(&function, kernel->kern)) return;
    if (cuFuncGetModule(&module, function) || cuFuncGetName(&name, function)) return;
    pthread_mutex_lock(&races_lock);
    const Code *code = code_in(module) ? code_of(code_in(module), name) : NULL;
    if (code && code->uses_maps) {
        into->kernels++;
        add_arguments(&into->tensors, code, (Arguments){kernel->kernelParams, kernel->extra});
    }
    pthread_mutex_unlock(&races_lock);
}

// The caller frees the list.
static CUgraphNode *nodes_of(CUgraph graph, size_t *count) {
    if (cuGraphGetNodes(graph, NULL, count)) *count = 0;
    CUgraphNode *nodes = allocate(*count, sizeof *nodes);
    if (*count && cuGraphGetNodes(graph, nodes, count)) *count = 0;
    return nodes;
}

static void read_child(Node *into, CUgraph graph);

// A kernel that cannot be read is not counted, and the graph's launch then finds one too many.
static void read_node(Node *into, CUgraphNode node) {
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUgraph child;
    if (cuGraphNodeGetType(node, &type)) return;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && !cuGraphKernelNodeGetParams(node, &kernel)) read_kernel(into, &kernel);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !cuGraphChildGraphNodeGetGraph(node, &child)) read_child(into, child);
}

static void read_child(Node *into, CUgraph graph) {
    size_t count;
    CUgraphNode *nodes = nodes_of(graph, &count);
    for (size_t i = 0; i < count; i++) read_node(into, nodes[i]);
    free(nodes);
}

// With `only` NULL, all of them.
static void forget_nodes(Executable *executable, CUgraphNode only) {
    for (int i = executable->count - 1; i >= 0; i--) {
        if (only && executable->nodes[i].node != only) continue;
        free(executable->nodes[i].tensors.all);
        executable->nodes[i] = executable->nodes[--executable->count];
    }
}

static void keep_node(Executable *executable, Node node) {
    if (node.kernels) *APPEND(executable->nodes, executable->count) = node;
}

typedef struct {
    Form form;
    void *const *parameters;
    Executable *executable;
} Change;

static void read_change(void *data) {
    const Change *change = data;
    Executable *executable = change->executable;
    if (change->form == SET_KERNEL_FORM || change->form == SET_CHILD_FORM) {
        Node changed = {.node = change->parameters[1]};
        forget_nodes(executable, changed.node);
        if (change->form == SET_KERNEL_FORM) read_kernel(&changed, change->parameters[2]);
        if (change->form == SET_CHILD_FORM) read_child(&changed, change->parameters[2]);
        keep_node(executable, changed);
        return;
    }
    size_t count;
    CUgraphNode *nodes = nodes_of(change->parameters[1], &count);
    forget_nodes(executable, NULL);
    for (size_t i = 0; i < count; i++) {
        Node added = {.node = nodes[i]};
        read_node(&added, nodes[i]);
        keep_node(executable, added);
    }
    free(nodes);
}

// ---- What the callbacks use

static Executable *executable_of(CUgraphExec handle) {
    Executable **executable = (Executable **)slot_in(&executables, (uintptr_t)handle);
    if (!*executable) *executable = allocate(1, sizeof **executable);
    return *executable;
}

// CUDA lets only one thread at a time use a graph, so its nodes need no lock.
void follow_graph_call(const Sanitizer_CallbackData *api) {
    if (!has_tensor_kernels || call.form < INSTANTIATE_FORM || call.form > SET_OTHER_NODE_FORM) return;
    void *const *parameters = api->functionParams;
    CUgraphExec handle = call.form == INSTANTIATE_FORM ? *(CUgraphExec *)parameters[0] : parameters[0];
    Change change = {call.form, parameters, NULL};
    LOCKED(change.executable = executable_of(handle));
    if (call.form == SET_OTHER_NODE_FORM || !call_driver(api->context, read_change, &change))
        forget_nodes(change.executable, NULL);
}

void add_graph_tensors(Use *launch, CUgraphExec handle) {
    const Executable *executable = executable_of(handle);
    int kernels = 0;
    for (const Node *node = executable->nodes; node < executable->nodes + executable->count; node++)
        kernels += node->kernels;
    launch->is_missed |= kernels != call.tensor_kernels;
    if (kernels != call.tensor_kernels) return;
    for (const Node *node = executable->nodes; node < executable->nodes + executable->count; node++) {
        launch->tensors.is_incomplete |= node->tensors.is_incomplete;
        for (int i = 0; i < node->tensors.count; i++)
            *APPEND(launch->tensors.all, launch->tensors.count) = node->tensors.all[i];
    }
}
