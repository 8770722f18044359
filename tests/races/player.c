// Plays the record on standard input to --races, through the stand-in. See record.h.
#include <stdio.h>
#include <string.h>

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

int main(void) {
    has_host_memory = false;
    InitializeInjection();
    for (int domain, id; scanf("%d %d", &domain, &id) == 2;) {
        News news;
        memset(&news, 0, sizeof news);
        if (domain == TOUCH) play_touch(id);
        if (domain == LAUNCH_ENDED && has_ended) __atomic_store_n(has_ended, true, __ATOMIC_RELEASE);
        if (domain == LEGACY_HANDLE) N(legacy);
        if (domain >= TOUCH) continue;
        fields(domain, id, &news);
        if (domain == SANITIZER_CB_DOMAIN_DRIVER_API)
            news.call.data.functionParams = news.call.parameters,
            news.call.data.functionReturnValue = &news.call.result;
        tell(domain, id, &news);
    }
}
