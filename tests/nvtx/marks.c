// A program that marks its parts with the toolkit's NVTX. Its first argument names the scene.
#include <assert.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define EVENT(type, field, value)                                                                                   \
    (&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_##type, \
                              .message.field = value})
#define NAMED(text) EVENT(ASCII, ascii, text)

static void expect(int depth, int expected) { assert(depth == expected); }

static void mark(const char *pattern, int number) {
    char name[64];
    snprintf(name, sizeof name, pattern, number);
    nvtxRangePushA(name);
    nvtxRangePop();
}

static void forms(void) {
    expect(nvtxRangePushA("a"), 0);
    expect(nvtxRangePushW(L"训练 é"), 1);
    expect(nvtxRangePushEx(EVENT(UNICODE, unicode, L"c")), 2);
    nvtxMarkA("no range");
    for (int depth = 2; depth >= 0; depth--) expect(nvtxRangePop(), depth);
    expect(nvtxRangePop() < 0, 1);
    const nvtxRangeId_t first = nvtxRangeStartA("d"), second = nvtxRangeStartW(L"e");
    nvtxRangeEnd(first);
    nvtxRangeEnd(second);
    nvtxRangeEnd(nvtxRangeStartEx(EVENT(REGISTERED, registered, nvtxDomainRegisterStringW(NULL, L"f"))));
    nvtxRangePushA("open");
    nvtxRangeStartEx(NAMED("open too"));
}

static void domains(void) {
    const nvtxDomainHandle_t own = nvtxDomainCreateA("cufft_test");
    expect(nvtxRangePushA("default"), 0);
    expect(nvtxDomainRangePushEx(own, EVENT(REGISTERED, registered, nvtxDomainRegisterStringA(own, "own"))), 0);
    expect(nvtxDomainRangePop(NULL), 0);
    const char *const libraries[] = {"CCCL", "NCCL", "TSL", "cuBLAS", "libcudf", "cuml_python", NULL};
    for (const char *const *name = libraries; *name; name++) {
        const nvtxDomainHandle_t domain = nvtxDomainCreateA(*name);
        nvtxDomainRangePushEx(domain, EVENT(REGISTERED, registered, nvtxDomainRegisterStringA(domain, "hidden")));
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, NAMED("hidden")));
        nvtxDomainRangePop(domain);
    }
    expect(nvtxDomainRangePop(nvtxDomainCreateW(L"cufft_test")), 0);
    nvtxDomainRangeEnd(own, nvtxDomainRangeStartEx(own, NAMED("started")));
    nvtxDomainDestroy(own);
    expect(nvtxRangePushA("cub::DeviceScan::InclusiveSum"), 0);
    expect(nvtxRangePushA("inside"), 1);
    expect(nvtxRangePop(), 1);
    expect(nvtxRangePop(), 0);
}

static void mistakes(void) {
    char long_name[1000] = "";
    const nvtxRangeId_t id = nvtxRangeStartA("once");
    for (int i = 0; i < 2; i++) nvtxRangeEnd(id);
    nvtxRangeEnd(0);
    nvtxRangeEnd(12345);
    nvtxRangePushA(NULL);
    nvtxRangePushW(NULL);
    nvtxRangePushEx(NULL);
    for (int i = 0; i < 300; i++) strcat(long_name, "é");
    nvtxRangePushA(long_name);
}

static void numbered(void) {
    for (int i = 8; i < 11; i++) mark("step %d", i);
    mark("test %d", 1);
    mark("step %d", 11);
}

static void *take_steps(void *handed_over) {
    for (int i = 0; i < 5000; i++) {
        expect(nvtxRangePushA("step"), 0);
        expect(nvtxRangePop(), 0);
    }
    nvtxRangeEnd(*(const nvtxRangeId_t *)handed_over);
    return NULL;
}

static void threads(void) {
    pthread_t workers[4];
    nvtxRangeId_t id = nvtxRangeStartA("handed over");
    nvtxRangePushA("main");
    for (int i = 0; i < 4; i++) pthread_create(&workers[i], NULL, take_steps, &id);
    for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
    expect(nvtxRangePop(), 0);
}

static void flood(void) {
    nvtxRangePushA("training");
    for (int i = 0; i < 2000000; i++) mark("step %d", i);
    nvtxRangePop();
    mark("test %d", 1);
}

// No two of these names are alike, even apart from their numbers. Nor are any two domains.
static void babble(void) {
    for (int i = 0; i < 100000; i++) {
        const char name[] = {'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676 % 26, 'a' + i / 17576, '!', 0};
        const nvtxDomainHandle_t domain = i < 1000 ? nvtxDomainCreateA(name) : NULL;
        nvtxDomainRangePushEx(domain, NAMED(name));
        nvtxDomainRangePop(domain);
    }
}

static void call_libraries(char **paths) {
    expect(nvtxRangePushA("program"), 0);
    for (; *paths; paths++) ((void (*)(void))dlsym(dlopen(*paths, RTLD_NOW), "work"))();
    expect(nvtxRangePop(), 0);
}

int main(int count, char **arguments) {
    const char *scene = count > 1 ? arguments[1] : "";
    if (!strcmp(scene, "forms")) forms();
    if (!strcmp(scene, "domains")) domains();
    if (!strcmp(scene, "mistakes")) mistakes();
    if (!strcmp(scene, "numbered")) numbered();
    if (!strcmp(scene, "threads")) threads();
    if (!strcmp(scene, "flood")) flood();
    if (!strcmp(scene, "babble")) babble();
    if (!strcmp(scene, "libraries")) call_libraries(arguments + 2);
}
