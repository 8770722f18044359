// A library with a profiler in it, as PyTorch has.
#include "stand_in.h"

static void CUPTIAPI ignore_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)unused;
    (void)domain;
    (void)id;
    (void)data;
}

int start_own_profiler(void) {
    CUpti_SubscriberHandle subscriber;
    return cuptiSubscribe(&subscriber, ignore_call, NULL);
}
