// A record holds what a real driver told --races, as text: a line for each callback, and for each touch of a kernel.
// recorder.c writes one on a GPU, and player.c plays it to the stand-in. Each defines number() and text(), to write or
// to read one field, so that the fields are listed once.
#pragma once

#include <sanitizer.h>

// Lines that start with no domain. The second number of the last two is a count of bytes, which follow.
enum { TOUCH = 100, LAUNCH_ENDED, LEGACY_HANDLE, MODULE_FILE, ARGUMENTS };

static void number(void *field, size_t bytes);
static void text(const char **field);

#define N(field) number(&(field), sizeof(field))

typedef union {
    struct {
        Sanitizer_CallbackData data;
        void *parameters[3];
        int result;
    } call;
    Sanitizer_ResourceContextData context;
    Sanitizer_ResourceStreamData stream;
    Sanitizer_ResourceModuleData module;
    Sanitizer_ResourceMemoryData memory;
    Sanitizer_LaunchData kernel;
    Sanitizer_MemcpyData copy;
    Sanitizer_MemsetData set;
    Sanitizer_EventData event;
    Sanitizer_GraphExecData executable;
    Sanitizer_GraphLaunchData graph;
    Sanitizer_GraphNodeLaunchData node;
} News;

static void memory_fields(Sanitizer_ResourceMemoryData *m) { N(m->address), N(m->size), N(m->hStream), N(m->flags); }

static void kernel_fields(Sanitizer_LaunchData *k) {
    N(k->context), N(k->hStream), N(k->module), text(&k->functionName);
}

static void copy_fields(Sanitizer_MemcpyData *c) {
    N(c->srcAddress), N(c->dstAddress), N(c->size), N(c->width), N(c->height), N(c->depth), N(c->srcPitch);
    N(c->dstPitch), N(c->isAsync), N(c->direction), N(c->hApiStream);
}

static void set_fields(Sanitizer_MemsetData *s) {
    N(s->hStream), N(s->address), N(s->width), N(s->height), N(s->pitch), N(s->elementSize), N(s->isAsync);
}

static void resource_fields(Sanitizer_CallbackId id, News *n) {
    if (id >= SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_STARTING && id < SANITIZER_CBID_RESOURCE_STREAM_CREATED)
        N(n->context.context);
    if (id == SANITIZER_CBID_RESOURCE_STREAM_CREATED) N(n->stream.hStream);
    if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED || id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        N(n->module.context), N(n->module.module);
    if (id >= SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC && id <= SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC)
        memory_fields(&n->memory);
}

static void graph_fields(Sanitizer_CallbackId id, News *n) {
    if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED) N(n->executable.graphExec);
    if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN || id == SANITIZER_CBID_GRAPHS_LAUNCH_END)
        N(n->graph.context), N(n->graph.hStream), N(n->graph.graphExec), N(n->graph.isGraphUpload);
    if (id != SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN) return;
    N(n->node.nodeType);
    if (n->node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) kernel_fields(&n->node.launchData);
    if (n->node.nodeType == CU_GRAPH_NODE_TYPE_MEMCPY) copy_fields(&n->node.memcpyData);
    if (n->node.nodeType == CU_GRAPH_NODE_TYPE_MEMSET) set_fields(&n->node.memsetData);
    if (n->node.nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC) memory_fields(&n->node.memAllocData);
}

static void fields(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, News *n) {
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
        text(&n->call.data.functionName), N(n->call.data.callbackSite), N(n->call.data.context), N(n->call.result);
        for (int i = 0; i < 3; i++) N(n->call.parameters[i]);
    }
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE) resource_fields(id, n);
    if (domain == SANITIZER_CB_DOMAIN_LAUNCH) kernel_fields(&n->kernel);
    if (domain == SANITIZER_CB_DOMAIN_MEMCPY) copy_fields(&n->copy);
    if (domain == SANITIZER_CB_DOMAIN_MEMSET) set_fields(&n->set);
    if (domain == SANITIZER_CB_DOMAIN_GRAPHS) graph_fields(id, n);
    if (domain == SANITIZER_CB_DOMAIN_EVENTS) N(n->event.event), N(n->event.hStream);
}
