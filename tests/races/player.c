// Plays the record on standard input to --races, through the stand-in. See record.h.
#include <stdio.h>
#include <string.h>

#include "gpu/races/launches.h"
#include "order/conflicts.h"
#include "record.h"
#include "stand_in.h"
#include "trace/trace.h"

int InitializeInjection(void);
Site __wrap_site_here(void);

static void *legacy;
static bool *has_ended;

Site __wrap_site_here(void) { return 0; }
void *stream_for(void *handle) { return handle == CU_STREAM_LEGACY ? legacy : handle; }
const bool *end_of_work_in(void *stream) { return (void)stream, has_ended = allocate(1, sizeof(bool)); }

static void number(void *field, size_t bytes) {
    uint64_t value = 0;
    if (scanf("%lx", &value) == 1) memcpy(field, &value, bytes);
}

static void text(const char **field) {
    if (scanf("%ms", (char **)field) != 1) *field = "";
}

static void play_touch(Access access) {
    uint64_t page, lines, bytes;
    N(page), N(lines), N(bytes);
    for (int at = 0; at < PAGE; at++)
        if (lines >> at / LINE & bytes >> at % LINE & 1)
            tell_access(data_of_launch(), page + at, access != WRITE, access != READ);
}

static void *read_bytes(size_t count) {
    uint8_t *bytes = allocate(count, 1);
    for (size_t i = 0; i < count && scanf("%2hhx", &bytes[i]) == 1; i++) continue;
    return bytes;
}

// A launch's call only points to these, so they can be filled in later.
static size_t argument_bytes;
static void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, NULL, CU_LAUNCH_PARAM_BUFFER_SIZE, &argument_bytes, NULL};

static const void *parameters_of(News *news) {
    static PlainLaunch plain = {.arguments.extra = extra};
    static ExtendedLaunch extended = {.arguments.extra = extra};
    const char *name = news->call.data.functionName;
    if (!strncmp(name, "cuLaunchKernelEx", strlen("cuLaunchKernelEx"))) return &extended;
    if (!strncmp(name, "cuLaunchKernel", strlen("cuLaunchKernel"))) return &plain;
    return news->call.parameters;
}

static void play_own_line(int kind, int figure) {
    if (kind == TOUCH) play_touch(figure);
    if (kind == LAUNCH_ENDED && has_ended) __atomic_store_n(has_ended, true, __ATOMIC_RELEASE);
    if (kind == LEGACY_HANDLE) N(legacy);
    if (kind == MODULE_FILE) module_file = read_bytes(figure);
    if (kind == ARGUMENTS) {
        argument_bytes = figure;
        extra[1] = read_bytes(figure);
    }
}

int main(void) {
    has_host_memory = false;
    InitializeInjection();
    for (int domain, id; scanf("%d %d", &domain, &id) == 2;) {
        if (domain >= TOUCH) {
            play_own_line(domain, id);
            continue;
        }
        News news;
        memset(&news, 0, sizeof news);
        fields(domain, id, &news);
        if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
            news.call.data.functionParams = parameters_of(&news);
            news.call.data.functionReturnValue = &news.call.result;
        }
        if (domain == SANITIZER_CB_DOMAIN_RESOURCE && id == SANITIZER_CBID_RESOURCE_MODULE_LOADED) {
            news.module.pCubin = module_file;
            module_file = NULL;
        }
        tell(domain, id, &news);
    }
}
