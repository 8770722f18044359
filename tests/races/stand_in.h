// A stand-in for the driver and its Sanitizer API, so that the code of --races can be tested with no GPU. The program
// itself runs on the simulator: from_simulator.c listens to that, through the linker's --wrap, and driver.c plays the
// driver. Their headers cannot share a file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uintptr_t to, from;  // `from` is 0 for a memset
    size_t bytes, rows, to_pitch, from_pitch;
    bool to_device, from_device;
    int to_gpu, from_gpu;
} Rows;

typedef enum { DEVICE_ALLOC, DEVICE_FREE, HOST_ALLOC, HOST_FREE, STREAM_ALLOC, STREAM_FREE } MemoryNews;

typedef struct {
    const char *name;
    void **arguments;
} StandInKernel;

typedef struct {
    StandInKernel *kernels;
    int count;
} StandInGraph;

// ---- driver.c. Inside a graph's launch, work is told of as a node

void tell(unsigned domain, unsigned id, const void *data);
void tell_call(const char *name, void *const *parameters, const int *result);  // `result` is NULL on entry
void tell_context(void *legacy_stream);
void tell_context_end(void);
void *context_handle(void);
void tell_stream(void *stream);
void tell_event(void *event, void *stream, bool is_wait);
void tell_memory(MemoryNews news, uintptr_t address, size_t bytes, void *stream);
void tell_peer_mapping(uintptr_t address, size_t bytes, bool begins);  // of another GPU's memory
void tell_rows(Rows rows, void *stream, bool is_async);
void *tell_kernel(const char *name, void *stream);  // returns what its patch is to be given
void *data_of_launch(void);
void tell_kernel_end(void);
void tell_host_node(void);
void tell_graph(void *graph, void *stream, bool begins);
void tell_access(void *data, uintptr_t address, bool reads, bool writes);  // of one byte
void tell_strong_access(void *data, uintptr_t address, bool writes);

// The GPU is not stopped by the host's page protections.
void lift_guards(bool are_lifted);

extern bool has_host_memory;  // a record's addresses are another process's
extern int bare_launches;
extern const void *module_file;  // the ELF file of every module, or NULL

enum { GPUS = 4 };
extern _Thread_local int current_gpu;  // whose context is told of. From GPUS on, it is a second context on a GPU

// ---- from_simulator.c, scripted.c or player.c

void *stream_for(void *handle);
const bool *end_of_work_in(void *stream);  // becomes true
