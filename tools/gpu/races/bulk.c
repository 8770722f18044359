// What a launch's configuration and arguments add to what its patch sees: the arrays of its tensor maps, and whether it
// may start before the kernel ahead of it has ended.
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

_Atomic bool has_tensor_kernels;

// cuBLAS and cuDNN, whose calls promise to use just the arrays that they are given, in the stream's order.
static bool is_a_librarys_kernel(const char *name) {
    static const char *const patterns[] = {"nvjet_*",       "sm[0-9]*_xmma_*", "cutlass3x_sm*",   "cudnn_generated_*",
                                           "_ZN8cublasLt*", "_ZN5cudnn*",      "_ZN*__5x_cudnn*", "_ZN*__5x_cublas*"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], name, 0)) return true;
    return false;
}

// Puts the arguments where the kernel will find them. Returns false if they do not fit its parameters.
static bool lay_out(const Code *code, Arguments given, char *bytes) {
    if (given.each) {
        for (int i = 0; i < code->parameter_count; i++) {
            const Parameter parameter = code->parameters[i];
            if (!parameter.size || parameter.offset + parameter.size > code->argument_bytes) return false;
            memcpy(bytes + parameter.offset, given.each[i], parameter.size);
        }
        return code->parameter_count;
    }
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (void *const *option = given.extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
        if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = option[1];
        if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) size = option[1];
    }
    if (buffer && size) memcpy(bytes, buffer, min(*size, code->argument_bytes));
    return buffer && size;
}

void add_arguments(Tensors *tensors, const Code *code, Arguments given) {
    char *bytes = allocate(1, code->argument_bytes);
    if (lay_out(code, given, bytes))
        add_tensors(tensors, code, bytes, is_a_librarys_kernel(code->name));
    else
        tensors->is_incomplete = true;
    free(bytes);
}

void read_launch(const Sanitizer_CallbackData *api) {
    if (call.form == LAUNCH_FORM) {
        const PlainLaunch *launch = api->functionParams;
        call.arguments = launch->arguments;
        call.kernel = launch->kernel;
    } else if (call.form == EXTENDED_LAUNCH_FORM) {
        const ExtendedLaunch *launch = api->functionParams;
        call.arguments = launch->arguments;
        call.kernel = launch->kernel;
        call.configuration = launch->configuration;
    }
}

// A dependent launch keeps the stream's order if its kernel waits before it touches anything. An event that a launch
// records is done before the kernel is, and is not followed.
static void check_order_of(Use *launch, const Code *code, const char *name) {
    const CUlaunchConfig *configuration = call.configuration;
    for (unsigned i = 0; configuration && i < configuration->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &configuration->attrs[i];
        const bool is_dependent = attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                                  attribute->value.programmaticStreamSerializationAllowed;
        const bool records_event = attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
                                   attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
        const bool is_early = is_dependent && !(code && code->waits_first) && !is_a_librarys_kernel(name);
        launch->hides_order |= records_event;
        if (!is_early && !records_event) continue;
        if (!trace.checked.early) trace.checked.first_early = launch->party.name;
        trace.checked.early++;
    }
}

void add_bulk_copies(Use *launch, const Sanitizer_LaunchData *kernel) {
    const ModuleCode *module = code_in(kernel->module);
    const Code *code = module ? code_of(module, kernel->functionName) : NULL;
    launch->has_unread_code |= !module || !module->is_understood;
    if (!call.in_graph) check_order_of(launch, code, kernel->functionName ?: "");
    launch->is_missed |= !code && module && module->lists_kernels;
    if (!code) return;
    launch->is_missed |= code->calls_bulk_code || (code->copies_ranges && !SEES_BULK_RANGES);
    if (code->uses_maps && call.in_graph) call.tensor_kernels++;
    if (code->uses_maps && !call.in_graph) add_arguments(&launch->tensors, code, call.arguments);
}
