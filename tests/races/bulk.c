// Gives the stand-in real machine code, of gpu/bulk_kernels.h, and takes one step for each argument after the module:
//   KERNEL[:ARRAY,...]   a launch in the first stream. In place of an array, "dependent" makes it such a launch
//   graph, replay        later launches go into a graph; that is made, and launched
//   set:ARRAY, get:ARRAY a memset, or a download, in the second stream
// An array is a, b or c. They lie side by side. With "left" or "right" after it, it is that half of each row; with
// "end", its last byte. An array z lies in no memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/races/launches.h"
#include "order/basics.h"
#include "stand_in.h"
#include "trace/trace.h"

#define MEMORY ((uintptr_t)1 << 40)

enum { ROW_BYTES = 1024, ROWS = 512, ARRAY_BYTES = ROWS * ROW_BYTES, MAP_WORDS = 32, MOST_MAPS = 3 };

static bool legacy = true, streams[2] = {true, true};

Site __wrap_site_here(void);
Site __wrap_site_here(void) { return 0; }
void *stream_for(void *handle) { return handle; }
const bool *end_of_work_in(void *stream) { return stream; }

static Rows array_named(const char *name) {
    Rows array = {
        .to = MEMORY + (uintptr_t)(*name - 'a') * ARRAY_BYTES, .bytes = ROW_BYTES, ROWS, ROW_BYTES, ROW_BYTES};
    if (!strcmp(name + 1, "end")) return (Rows){.to = array.to + ARRAY_BYTES - 1, .bytes = 1, .rows = 1};
    if (name[1]) array.bytes /= 2;
    if (!strcmp(name + 1, "right")) array.to += array.bytes;
    return array;
}

// As cuTensorMapEncodeTiled makes it on an H100, for 32-bit integers in two dimensions.
static void encode(uint32_t *map, Rows array) {
    memcpy(map, &array.to, sizeof array.to);
    map[2] = 0x190;
    map[3] = ROW_BYTES / 16;
    map[8] = array.bytes / 4 - 1;
    map[9] = array.rows - 1;
    map[13] = 0x1f000000;
    map[14] = 0x1f;
}

static void run_kernel(const char *name) {
    tell_access(tell_kernel(name, streams), MEMORY - 1, true, false);
    tell_kernel_end();
}

static StandInGraph *graph;

static void launch(const char *name, char *arrays) {
    uint32_t(*maps)[MAP_WORDS] = allocate(MOST_MAPS, sizeof *maps);
    void **arguments = copy_of((void *[]){maps[0], maps[1], maps[2]}, MOST_MAPS * sizeof(void *));
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    attribute.value.programmaticStreamSerializationAllowed = arrays && !strcmp(arrays, "dependent");
    for (int i = 0; arrays && i < MOST_MAPS; i++) encode(maps[i], array_named(strsep(&arrays, ",")));
    if (graph) {
        *APPEND(graph->kernels, graph->count) = (StandInKernel){name, arguments};
        return;
    }
    const CUlaunchConfig configuration = {.attrs = &attribute, .numAttrs = 1};
    const ExtendedLaunch parameters = {&configuration, (CUfunction)name, {arguments, NULL}};
    tell_call("cuLaunchKernelEx", (void *const *)&parameters, NULL);
    run_kernel(name);
    tell_call("cuLaunchKernelEx", (void *const *)&parameters, &(int){0});
}

static void replay(void) {
    void *const parameters[] = {&graph, graph};
    tell_call("cuGraphInstantiateWithFlags", parameters, NULL);
    tell_call("cuGraphInstantiateWithFlags", parameters, &(int){0});
    tell_call("cuGraphLaunch", parameters, NULL);
    tell_graph(graph, streams, true);
    for (int i = 0; i < graph->count; i++) run_kernel(graph->kernels[i].name);
    tell_graph(graph, streams, false);
    tell_call("cuGraphLaunch", parameters, &(int){0});
    graph = NULL;
}

static void download(Rows array) {
    array.from = array.to;
    array.to = MEMORY / 2;
    array.from_device = true;
    tell_rows(array, &streams[1], true);
}

static void *read_file(const char *path) {
    char *bytes = NULL;
    size_t size;
    FILE *in = fopen(path, "rb");
    FILE *out = open_memstream(&bytes, &size);
    if (!in || !out) exit(2);
    for (int byte; (byte = getc(in)) != EOF;) putc(byte, out);
    fclose(in);
    fclose(out);
    return bytes;
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    module_file = read_file(argv[1]);
    tell_context(&legacy);
    tell_memory(DEVICE_ALLOC, MEMORY, MOST_MAPS * ARRAY_BYTES, NULL);
    for (int i = 2; i < argc; i++) {
        char *arrays = argv[i];
        const char *step = strsep(&arrays, ":");
        if (!strcmp(step, "set"))
            tell_rows(array_named(arrays), &streams[1], true);
        else if (!strcmp(step, "get"))
            download(array_named(arrays));
        else if (!strcmp(step, "graph"))
            graph = allocate(1, sizeof *graph);
        else if (!strcmp(step, "replay"))
            replay();
        else
            launch(step, arrays);
    }
}
