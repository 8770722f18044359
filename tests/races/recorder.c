// Is linked into --races on a GPU, and saves what that is told in the file that RECORD names. See record.h.
// With RECORD_CODE it also saves the modules that make bulk copies. That is for the tests' own kernels, not a
// library's.
#include <stdlib.h>
#include <string.h>

#include "gpu/races/work.h"
#include "record.h"

SanitizerResult __real_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data);
SanitizerResult __wrap_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data);
void __real_let_go(Use *use);
void __wrap_let_go(Use *use);
void __real_add_tensors(Tensors *tensors, const Code *code, const char *arguments, bool is_a_librarys);
void __wrap_add_tensors(Tensors *tensors, const Code *code, const char *arguments, bool is_a_librarys);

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

static void save_bytes(int kind, const void *bytes, size_t count) {
    fprintf(record, "%d %zu ", kind, count);
    for (size_t i = 0; i < count; i++) fprintf(record, "%02x", ((const uint8_t *)bytes)[i]);
    fputc('\n', record);
}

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
    const Sanitizer_ResourceModuleData *module = data;
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE && id == SANITIZER_CBID_RESOURCE_MODULE_LOADED &&
        getenv("RECORD_CODE") && read_module(module->pCubin).uses_maps)
        save_bytes(MODULE_FILE, module->pCubin, module->cubinSize);
    fprintf(record, "%d %d", domain, id), fields(domain, id, (News *)data), fputc('\n', record);
}

// Threads take turns, and each launch ends before the next call, so that one thread can play the record.
static void on_callback(void *data, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *news) {
    const Sanitizer_CallbackData *api = domain == SANITIZER_CB_DOMAIN_DRIVER_API ? news : NULL;
    if (is_our_call || domain == SANITIZER_CB_DOMAIN_RUNTIME_API || (api && strstr(api->functionName, "Get"))) return;
    if (!api || api->callbackSite == SANITIZER_API_ENTER) pthread_mutex_lock(&one_call);
    const Effect effect = api ? effect_of(api->functionName) : NO_EFFECT;
    const bool begins_launch = domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN;
    News whole;
    if (begins_launch) tool(data, domain, id, news);  // which saves the arguments, and they must come first
    is_our_call = true;
    save(domain, id, api ? (whole = whole_call(api, effect), &whole) : news);
    is_our_call = false;
    if (!begins_launch) tool(data, domain, id, news);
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

void __wrap_add_tensors(Tensors *tensors, const Code *code, const char *arguments, bool is_a_librarys) {
    save_bytes(ARGUMENTS, arguments, code->argument_bytes);
    __real_add_tensors(tensors, code, arguments, is_a_librarys);
}

SanitizerResult __wrap_sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc to, void *data) {
    record = fopen(getenv("RECORD"), "w"), tool = to;
    return __real_sanitizerSubscribe(handle, on_callback, data);
}
