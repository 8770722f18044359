// Is linked into --races on a GPU, and saves what that is told in the file that RECORD names. See record.h.
#include <stdlib.h>
#include <string.h>

#include "gpu/races/races.h"
#include "record.h"

SanitizerResult __real_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data);
SanitizerResult __wrap_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data);
void __real_let_go(Use *use);
void __wrap_let_go(Use *use);

static FILE *record;
static Sanitizer_CallbackFunc tool;
static pthread_mutex_t one_call = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char *touches;  // of the launch that is under way

static void number(void *field, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, field, bytes);
    fprintf(record, " %lx", value);
}

static void text(const char **field) { fprintf(record, " %s", *field); }

// A stream is saved as the handle that the tool will ask for.
static News whole_call(const Sanitizer_CallbackData *api, Effect effect) {
    News news = {.call.data = *api};
    void **parameters = news.call.parameters;
    if (api->callbackSite == SANITIZER_API_EXIT) news.call.result = *(const int *)api->functionReturnValue;
    if (effect && api->functionParams) memcpy(parameters, api->functionParams, sizeof news.call.parameters);
    if (effect != AWAITS_STREAM && effect != ADDS_HOST_FUNCTION) return news;
    if (!*parameters) *parameters = has_per_thread_default(api->functionName) ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    sanitizerGetStreamHandle(api->context, *parameters, (Sanitizer_StreamHandle *)parameters);
    return news;
}

static void save(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data) {
    Sanitizer_StreamHandle legacy;
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE && id == SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED &&
        !sanitizerGetStreamHandle(((const Sanitizer_ResourceContextData *)data)->context, CU_STREAM_LEGACY, &legacy))
        fprintf(record, "%d 0", LEGACY_HANDLE), N(legacy), fputc('\n', record);
    fprintf(record, "%d %d", domain, id), fields(domain, id, (News *)data), fputc('\n', record);
}

// Threads take turns, and each launch ends before the next call, so that one thread can play the record.
static void on_callback(void *data, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *news) {
    const Sanitizer_CallbackData *api = domain == SANITIZER_CB_DOMAIN_DRIVER_API ? news : NULL;
    if (is_our_call || domain == SANITIZER_CB_DOMAIN_RUNTIME_API || (api && strstr(api->functionName, "Get"))) return;
    if (!api || api->callbackSite == SANITIZER_API_ENTER) pthread_mutex_lock(&one_call);
    const Effect effect = api ? effect_of(api->functionName) : NO_EFFECT;
    News call;
    is_our_call = true;
    save(domain, id, api ? (call = whole_call(api, effect), &call) : news);
    is_our_call = false;
    tool(data, domain, id, news);
    if (effect == LAUNCHES && api->callbackSite == SANITIZER_API_EXIT) {
        collect_all();
        fprintf(record, "%s%d 0\n", touches ? touches : "", LAUNCH_ENDED);
        free(touches), touches = NULL;
    }
    fflush(record);
    if (!api || api->callbackSite == SANITIZER_API_EXIT) pthread_mutex_unlock(&one_call);
}

void __wrap_let_go(Use *use) {
    size_t size;
    FILE *lines = use->touches && !touches ? open_memstream(&touches, &size) : NULL;
    for (const PageTouch *at = use->touches; lines && at < use->touches + use->touch_count; at++)
        for (uintptr_t page = at->page; page < end_of_run(at); page += PAGE)
            fprintf(lines, "%d %d %lx %lx %lx\n", TOUCH, at->access, page, at->touch.lines, at->touch.bytes);
    if (lines) fclose(lines);
    __real_let_go(use);
}

SanitizerResult __wrap_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data) {
    record = fopen(getenv("RECORD"), "w"), tool = to;
    return __real_sanitizerSubscribe(handle, on_callback, data);
}
