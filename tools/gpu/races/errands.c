// A callback may not call the driver, so it has another thread do that, and waits.
#include "races.h"

typedef struct {
    CUcontext context;
    void (*function)(void *data);
    void *data;
} Errand;

// Its calls are no part of any capture that the program has open.
static void *run_errand(void *data) {
    const Errand *errand = data;
    is_our_call = true;
    cuCtxSetCurrent(errand->context);
    cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    errand->function(errand->data);
    return NULL;
}

bool call_driver(CUcontext context, void (*function)(void *data), void *data) {
    pthread_t thread;
    Errand errand = {context, function, data};
    return !pthread_create(&thread, NULL, run_errand, &errand) && !pthread_join(thread, NULL);
}
