// CUPTI serves one profiler at a time. It refuses a second one's callbacks without a word to the first, and lets it
// take the first one's records away. So the program's own attempts are sent here, where they are refused and noted.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cupti_records.h"
#include "modules.h"

static atomic_bool was_asked;

static CUptiResult refuse(void) {
    was_asked = true;
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

// From CUDA 13 on, a profiler may ask who is in its way.
static CUptiResult refuse_by_name(void *subscriber, void *callback, void *data, void *parameters) {
    (void)subscriber;
    (void)callback;
    (void)data;
    const struct {
        size_t size;
        const char *name;
        char *old_name;
        size_t old_name_size;
    } *asked = parameters;
    if (asked && asked->old_name) snprintf(asked->old_name, asked->old_name_size, "explain");
    return refuse();
}

void turn_away_other_profilers(void) {
    Dl_info library;
    dladdr((void *)cuptiSubscribe, &library);
    void *newer_form = dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "cuptiSubscribe_v2");
    if (newer_form) redirect_function(newer_form, (void *)refuse_by_name);
    redirect_function((void *)cuptiSubscribe, (void *)refuse);
    redirect_function((void *)cuptiActivityRegisterCallbacks, (void *)refuse);
}

bool has_turned_away_a_profiler(void) { return was_asked; }
