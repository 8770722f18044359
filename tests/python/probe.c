// Stands in for the libraries that the driver loads. Python calls it where a program would call CUDA.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "gpu/python/python.h"
#include "trace/trace.h"

Trace trace;

void *__real_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name);

static const char *pretended_version(void) { return getenv("PRETEND_VERSION"); }

// Its current frame is at an address that cannot be read.
static const void *strange_thread(void) {
    static char thread[256];
    return memset(thread, 0x10, sizeof thread);
}

void *__wrap_dlsym(void *library, const char *name) {
    if (!strcmp(name, "Py_GetVersion") && pretended_version()) return pretended_version;
    if (!strcmp(name, "PyGILState_GetThisThreadState") && getenv("PRETEND_NEW_LAYOUT")) return strange_thread;
    return __real_dlsym(library, name);
}

#pragma GCC visibility push(default)
Site light_site(void);
Site full_site(void);
Site on_c_thread(Site (*call)(void));
const char *in_words(Site site);
bool is_through(Site site, const char *libraries);
const char *notice(void);
long nanoseconds_a_site(void);

Site light_site(void) { return light_site_here(); }
Site full_site(void) { return site_here(); }
bool is_through(Site site, const char *libraries) { return passes_through(site, libraries); }
const char *notice(void) { return python_notice(); }

const char *in_words(Site site) {
    return trace_site(site) ? format("%s%s", trace_site(site), trace_callers(site)) : "no line";
}

static void *make_call(void *call) { return (void *)((Site(*)(void))call)(); }

Site on_c_thread(Site (*call)(void)) {
    pthread_t thread;
    void *site = NULL;
    if (pthread_create(&thread, NULL, make_call, call) == 0) pthread_join(thread, &site);
    return (Site)site;
}

static Nanos threads_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

long nanoseconds_a_site(void) {
    enum { TRIES = 20, CALLS = 10000 };
    Nanos best = INT64_MAX;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const Nanos start = threads_time();
        for (int i = 0; i < CALLS; i++) light_site_here();
        best = min(best, threads_time() - start);
    }
    return best / CALLS;
}
