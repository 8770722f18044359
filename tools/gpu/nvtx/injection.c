// The functions that NVTX calls. Each library of a program has its own copy of NVTX, which asks for them on first use.
#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "../../order/basics.h"
#include "../names.h"
#include "store.h"

// ---- Libraries, whose ranges say nothing of the parts that the user cares about

#define LIBRARIES                                                                                          \
    "@(cccl|nccl|nvshmem|tsl|xprof|tensorrt|nvinfer|dali|nvjpeg|nvcomp|rmm|kvikio|rapidsmpf|ucxx|xgboost|" \
    "cu@(blas|dnn|fft|rand|solver|sparse|tensor|dss|file|df|ml|graph|vs))"

static bool matches(const char *pattern, const char *text) {
    return !fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD);
}

// CCCL is all headers, and RAPIDS is partly Python, so their ranges come from files that make the user's too.
static bool is_a_librarys_domain(const char *name) {
    return matches("?(lib|pylib|dask_)" LIBRARIES "?(Lt|_python|_polars|_pandas)", name);
}

static bool is_in_a_library(const void *address) {
    Dl_info file;
    return dladdr(address, &file) &&
           matches("@(lib" LIBRARIES "|libraft|xla_cuda_plugin)*.so*", basename(file.dli_fname));
}

// ---- Domains and strings. A domain's handle is its number, so NULL is the default one, as NVTX requires

#define LIBRARYS_DOMAIN ((nvtxDomainHandle_t)(MOST_DOMAINS + 1))

static bool is_the_users(nvtxDomainHandle_t domain) { return (uintptr_t)domain <= MOST_DOMAINS; }
static int number_of(nvtxDomainHandle_t domain) { return (int)(uintptr_t)domain; }

typedef struct {
    char text[LONGEST_RANGE_NAME + MOST_BYTES_A_CHARACTER];
} Narrow;

static const char *in_utf8(const wchar_t *wide, Narrow *narrow) {
    char *end = narrow->text;
    while (wide && *wide && end < narrow->text + LONGEST_RANGE_NAME) end = append_utf8(end, *wide++);
    *end = '\0';
    return narrow->text;
}

static RangeName *name_a(const char *text) { return range_name(text ? text : ""); }
static RangeName *name_w(const wchar_t *text) { return range_name(in_utf8(text, &(Narrow){""})); }

static RangeName *name_ex(const nvtxEventAttributes_t *event) {
    const int type = event ? event->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered)
        return (RangeName *)event->message.registered;
    if (type == NVTX_MESSAGE_TYPE_UNICODE) return name_w(event->message.unicode);
    return name_a(type == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : NULL);
}

static nvtxDomainHandle_t create_domain_a(const char *name) {
    if (!name) return NULL;
    return is_a_librarys_domain(name) ? LIBRARYS_DOMAIN : (nvtxDomainHandle_t)(uintptr_t)domain_number(name);
}

static nvtxDomainHandle_t create_domain_w(const wchar_t *name) {
    return name ? create_domain_a(in_utf8(name, &(Narrow){""})) : NULL;
}

static nvtxStringHandle_t register_a(nvtxDomainHandle_t domain, const char *text) {
    return is_the_users(domain) ? (nvtxStringHandle_t)name_a(text) : NULL;
}

static nvtxStringHandle_t register_w(nvtxDomainHandle_t domain, const wchar_t *text) {
    return is_the_users(domain) ? (nvtxStringHandle_t)name_w(text) : NULL;
}

// ---- Ranges

static int push_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    return is_the_users(domain) ? push_range(number_of(domain), name_ex(event)) : NVTX_NO_PUSH_POP_TRACKING;
}

static int pop_in(nvtxDomainHandle_t domain) {
    return is_the_users(domain) ? pop_range(number_of(domain)) : NVTX_NO_PUSH_POP_TRACKING;
}

static nvtxRangeId_t start_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    return is_the_users(domain) ? start_range(name_ex(event)) : UNKEPT_RANGE;
}

static void end_in(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    if (is_the_users(domain)) end_range(id);
}

static int push_a(const char *text) { return push_range(0, name_a(text)); }
static int push_w(const wchar_t *text) { return push_range(0, name_w(text)); }
static int push_ex(const nvtxEventAttributes_t *event) { return push_range(0, name_ex(event)); }
static int pop(void) { return pop_range(0); }
static nvtxRangeId_t start_a(const char *text) { return start_range(name_a(text)); }
static nvtxRangeId_t start_w(const wchar_t *text) { return start_range(name_w(text)); }
static nvtxRangeId_t start_ex(const nvtxEventAttributes_t *event) { return start_range(name_ex(event)); }

// ---- The tables. NVTX makes each function that is not listed do nothing

typedef struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} Handler;

// The conditional has the compiler check the function's type.
#define HANDLER(module, call, function)                                          \
    {                                                                            \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##call,                    \
            (NvtxFunctionPointer)(true ? function : (nvtx##call##_impl_fntype)0) \
    }

static const Handler handlers[] = {
    HANDLER(CORE, RangePushA, push_a),
    HANDLER(CORE, RangePushW, push_w),
    HANDLER(CORE, RangePushEx, push_ex),
    HANDLER(CORE, RangePop, pop),
    HANDLER(CORE, RangeStartA, start_a),
    HANDLER(CORE, RangeStartW, start_w),
    HANDLER(CORE, RangeStartEx, start_ex),
    HANDLER(CORE, RangeEnd, end_range),
    HANDLER(CORE2, DomainCreateA, create_domain_a),
    HANDLER(CORE2, DomainCreateW, create_domain_w),
    HANDLER(CORE2, DomainRegisterStringA, register_a),
    HANDLER(CORE2, DomainRegisterStringW, register_w),
    HANDLER(CORE2, DomainRangePushEx, push_in),
    HANDLER(CORE2, DomainRangePop, pop_in),
    HANDLER(CORE2, DomainRangeStartEx, start_in),
    HANDLER(CORE2, DomainRangeEnd, end_in),
};

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table);

// A known library gets no functions, so its ranges cost nothing, in whatever domain. Returning 0 would unload this
// file.
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || is_in_a_library(export_table)) return 1;
    for (const Handler *handler = handlers; handler < handlers + COUNT_OF(handlers); handler++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(handler->module, &table, &size) && handler->id < size &&
            table[handler->id])
            *table[handler->id] = handler->function;
    }
    return 1;
}
