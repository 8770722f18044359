// Patches each module as it is loaded. A matrix product then takes fifteen times as long, even if the patch does
// nothing. So a module goes bare while all its launches are products whose accesses are already known. That is
// done only in the first context, so that no more than one GPU ever has to pause.
#include <stdlib.h>
#include <string.h>

#include "work.h"

enum { MOST_ARGUMENTS = 32, LARGEST_ARGUMENT = 2048 };

typedef enum { PATCHED, BARE, LOST } State;

typedef struct Module {
    CUmodule handle;
    State state;
    ModuleCode code;
    long repeats, patience;  // known products in a row, and how many it takes to go bare
    struct Module *next;     // of those with products
} Module;

typedef struct {
    CUfunction function;
    Module *module;
    bool is_product;
    size_t sizes[MOST_ARGUMENTS];  // of its arguments, once measured, and then 0
} Kernel;

static void *modules, *kernels;  // the second by the handle that the program launches
static Module *with_products;
static bool stays_patched;

// The Sanitizer API lets one thread at a time load or apply patches.
static pthread_mutex_t patching = PTHREAD_MUTEX_INITIALIZER;

SanitizerResult add_patches(CUcontext context) {
    pthread_mutex_lock(&patching);
    const SanitizerResult result = sanitizerAddPatchesFromFile(getenv("EXPLAIN_PATCH"), context);
    pthread_mutex_unlock(&patching);
    return result;
}

static bool patch_ranges(__attribute__((unused)) CUmodule module) {
#if SEES_BULK_RANGES
    return !sanitizerPatchInstructions(SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, module, "on_bulk_load") &&
           !sanitizerPatchInstructions(SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, module, "on_bulk_store") &&
           !sanitizerPatchInstructions(SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, module,
                                       "on_bulk_reduction");
#else
    return true;
#endif
}

// A module gets the patches for bulk copies only if it may have some.
static bool patch_all(CUmodule module, const ModuleCode *code) {
    if (sanitizerPatchInstructions(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, module, "on_access") ||
        sanitizerPatchInstructions(SANITIZER_INSTRUCTION_MEMCPY_ASYNC, module, "on_copy_to_shared"))
        return false;
    if ((code->copies_ranges || !code->is_understood) && !patch_ranges(module)) return false;
    if (!code->is_understood && sanitizerPatchInstructions(SANITIZER_INSTRUCTION_CUDA_BARRIER, module, "on_barrier"))
        return false;
    return !sanitizerPatchModule(module);
}

static State set_state(const Module *module, State state) {
    pthread_mutex_lock(&patching);
    const bool has_worked =
        state == BARE ? !sanitizerUnpatchModule(module->handle) : patch_all(module->handle, &module->code);
    pthread_mutex_unlock(&patching);
    return has_worked ? state : LOST;
}

void patch_module(const Sanitizer_ResourceModuleData *loaded) {
    pthread_mutex_lock(&races_lock);
    const bool has_patches = loaded->context && context_of(loaded->context)->has_patches;
    pthread_mutex_unlock(&races_lock);
    Module *module = copy_of(&(Module){.handle = loaded->module, .code = read_module(loaded->pCubin)}, sizeof *module);
    module->state = has_patches ? set_state(module, PATCHED) : LOST;
    has_tensor_kernels |= module->code.uses_maps;
    LOCKED(*slot_in(&modules, (uintptr_t)loaded->module) = module);
}

const ModuleCode *code_in(CUmodule handle) {
    const Module *module = value_in(&modules, (uintptr_t)handle);
    return module ? &module->code : NULL;
}

void forget_module(const Sanitizer_ResourceModuleData *unloaded) {
    Module *module = value_in(&modules, (uintptr_t)unloaded->module);
    if (module) module->state = LOST;
}

// The first module from this one on that is to change. With `only` NULL, any may.
static Module *next_to_change(Module *module, const Module *only, State to) {
    const State from = to == BARE ? PATCHED : BARE;
    if (to == BARE && stays_patched) return NULL;
    while (module && (module->state != from || (only && module != only))) module = module->next;
    return module;
}

// Is called with the lock, and lets go of it meanwhile. Code must not change under a running kernel.
static void change_modules(const Module *only, State to) {
    if (!next_to_change(with_products, only, to)) return;
    call.ticket_context = first_context;
    UNLOCKED(call.ticket = pause_launches(call.ticket_context, call.ticket));
    stays_patched |= !call.ticket;
    for (Module *module = next_to_change(with_products, only, to); module; module = next_to_change(module, only, to)) {
        State state = LOST;
        module->state = BARE;  // so that patch_for_good waits for the change
        if (call.ticket) UNLOCKED(state = set_state(module, to));
        module->state = state;
        module->patience *= to == BARE ? 2 : 1;
    }
    if (call.ticket) UNLOCKED(resume_launches(call.ticket_context));
}

// A graph keeps the code that its kernels had when it was made.
void patch_for_good(void) {
    stays_patched = true;
    change_modules(NULL, PATCHED);
}

static void measure_arguments(void *data) {
    Kernel *kernel = data;
    size_t sizes[MOST_ARGUMENTS] = {0};
    size_t count = 0, offset, size = 0;
    while (count < MOST_ARGUMENTS && size <= LARGEST_ARGUMENT &&
           !cuFuncGetParamInfo(kernel->function, count, &offset, &size))
        sizes[count++] = size;
    pthread_mutex_lock(&races_lock);
    kernel->is_product = count && count < MOST_ARGUMENTS && size <= LARGEST_ARGUMENT;
    memcpy(kernel->sizes, sizes, sizeof sizes);
    pthread_mutex_unlock(&races_lock);
}

static Product *product_for(Kernel *kernel, void *const *arguments) {
    static char bytes[sizeof kernel + MOST_ARGUMENTS * LARGEST_ARGUMENT];
    if (!kernel->sizes[0]) UNLOCKED(call_driver(first_context, measure_arguments, kernel));
    if (!kernel->is_product || !kernel->sizes[0]) return NULL;
    char *end = mempcpy(bytes, &kernel, sizeof kernel);
    for (int i = 0; kernel->sizes[i]; i++) end = mempcpy(end, arguments[i], kernel->sizes[i]);
    return product_of(bytes, end - bytes);
}

// A kernel that is new may be in any module.
void prepare_launch(void) {
    Kernel *kernel = value_in(&kernels, (uintptr_t)call.kernel);
    Module *module = kernel && kernel->module->state != LOST ? kernel->module : NULL;
    const bool is_product = module && kernel->is_product && call.arguments.each;
    call.product = is_product ? product_for(kernel, call.arguments.each) : NULL;
    const bool is_known = call.product && call.product->touches;
    if (module) module->repeats = is_known ? module->repeats + 1 : 0;
    if (!is_known)
        change_modules(module, PATCHED);
    else if (module->repeats >= module->patience)
        change_modules(module, BARE);
}

bool will_be_seen(const Sanitizer_LaunchData *launched) {
    Module *module = value_in(&modules, (uintptr_t)launched->module);
    Kernel **kernel = (Kernel **)slot_in(&kernels, (uintptr_t)call.kernel);
    if (module && call.kernel && launched->context == first_context && (!*kernel || (*kernel)->module != module)) {
        const bool is_product =
            strstr(call.launch->party.name, "gemm") && passes_through(call.launch->party.site, "libcublas*");
        *kernel = copy_of(&(Kernel){launched->function, module, is_product, {0}}, sizeof **kernel);
        if (is_product && !module->patience) {
            module->patience = 1;
            module->next = with_products;
            with_products = module;
        }
    }
    call.launch->product = call.product;
    return module && (module->state == PATCHED || (module->state == BARE && call.product && call.product->touches));
}
