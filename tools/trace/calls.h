// What a source on a GPU needs to know of calls, beyond what trace.h has for every reader.
#pragma once

#include "trace.h"

// Which parameters a call of the driver has, for the calls whose parameters a source reads.
typedef enum {
    OTHER_FORM,
    EVENT_RECORD_FORM,
    EVENT_DESTROY_FORM,
    STREAM_WAIT_FORM,
    BEGIN_CAPTURE_FORM,
    END_CAPTURE_FORM,
    HOST_FUNCTION_FORM,
    CALLBACK_FORM,
    LAUNCH_FORM,           // the kernel comes first
    EXTENDED_LAUNCH_FORM,  // a configuration comes first, and then the kernel
    CONTEXT_SYNC_FORM,     // it names the context, where the older form takes the current one

    // These set what an executable graph will launch. The executable comes first, or in the first form a pointer to it
    INSTANTIATE_FORM,  // and then the graph
    UPDATE_FORM,       // likewise
    SET_KERNEL_FORM,   // and then the node and its parameters
    SET_CHILD_FORM,    // and then the node and its graph
    SET_OTHER_NODE_FORM,
} Form;

Form form_of(const char *call);  // the name must last; not for two threads at once

// Whether the call is the one before it once more, with no time between them for anything else.
bool repeats_at_once(const TraceCall *before, const TraceCall *call);

bool has_per_thread_default(const char *call);  // stream 0 means the calling thread's own in this call
char *plain_call_name(const char *call);        // "cudaMemcpyAsync_ptsz_v7000" becomes "cudaMemcpyAsync"
