// Gives each kernel a short name that its user can recognise, and that no other kernel of the run has.
#include <regex.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "libraries.h"

// Kernels that only run what their template arguments say.
#define WRAPPERS                                                                                                  \
    "^(.*elementwise.*kernel.*|reduce_kernel|multi_tensor_apply_kernel|_kernel_agent|(static|for_each|transform|" \
    "device)_kernel|[Kk]ernel[0-9]?)$"

// Arguments that say how the work is run, and not what it is.
#define PLUMBING                                                                                                  \
    "^(bool|char|short|int|long|unsigned|signed|float|double|void|const|true|false|u?int[0-9]+_t|B?Float16|Half|" \
    "complex|"                                                                                                    \
    "array|Array|tuple|lambda|operator|gpu_[a-z_]*kernel.*|[AB]?(Un|Bin)aryFunctor|ReduceOp|func_wrapper_t|"      \
    ".*(Metadata|[Pp]olicy|[Ii]terator|_ptr|_tag|Agent|_transform_f|for_each_f|wrapped_function|_wrapper).*|pointer)$"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

// The names of cutlass's kernels are about this long.
enum { LONGEST_ARGUMENT = 72 };

typedef struct {
    regex_t wrappers, plumbing;
} Patterns;

static bool matches(const regex_t *pattern, const char *word) { return regexec(pattern, word, 0, NULL, 0) == 0; }

// The first word that is no namespace, number or plumbing; or NULL. In Thrust's "__fill::functor" it is the first.
static char *telling_word(const Patterns *patterns, const char *arguments) {
    for (const char *at = arguments; *(at += strcspn(at, LETTERS));) {
        const int length = (int)strspn(at, LETTERS);
        char *word = format("%.*s", (int)min(length, LONGEST_ARGUMENT), at);
        at += length;
        const bool is_namespace = *at == ':' && strncmp(at, "::functor", strlen("::functor")) != 0;
        if (!is_namespace && *word > '9' && !matches(&patterns->plumbing, word)) return word;
        free(word);
    }
    return NULL;
}

// Takes out each part that goes from `opening` to the next `closing`.
static void remove_all(char *text, const char *opening, const char *closing) {
    for (char *start, *end; (start = strstr(text, opening)) && (end = strstr(start, closing));) {
        end += strlen(closing);
        memmove(start, end, strlen(end) + 1);
    }
}

// Where the name begins, once its namespaces are taken off.
static const char *own_name(const char *name) {
    const char *own = name + strcspn(name, "<");
    while (own > name && own[-1] != ':') own--;
    return own;
}

// "at::native::elementwise_kernel<4, at::native::FillFunctor<int>, ...>" becomes "elementwise_kernel<FillFunctor>".
// Numba puts a long tag after the function's name.
static const char *readable_name(const Patterns *patterns, const char *name) {
    if (short_kernel_name(name) == name) return name;
    char *plain = format("%s", name);
    remove_all(plain, "[abi:", "]");
    remove_all(plain, "(anonymous namespace)", "::");
    const char *own = own_name(plain);
    const char *arguments = own + strcspn(own, "<");
    const char *kernel = format("%.*s", (int)(arguments - own), own);
    const char *word = matches(&patterns->wrappers, kernel) ? telling_word(patterns, arguments) : NULL;
    return word ? format("%s<%s>", kernel, word) : short_kernel_name(*arguments ? plain : own);
}

// A name, and how many different kernels have been given it.
typedef struct {
    const char *text;
    int count;
} Name;

typedef struct {
    Name *full;  // its count is the kernel's number among those of one short name
    Name *shown;
} Kernel;

static int by_text(const void *a, const void *b) { return strcmp(((const Name *)a)->text, ((const Name *)b)->text); }

static Name *name_in(void **names, const char *text) {
    return *(Name **)tsearch(copy_of(&(Name){.text = text}, sizeof(Name)), names, by_text);
}

// A search for races keeps no operations, and counts for itself.
KernelCounts count_kernels(void) {
    if (trace.checked.kernels.count) return trace.checked.kernels;
    KernelCounts counts = {0};
    for (const TraceOp *op = trace.ops; op < trace.ops + trace.op_count; op++)
        if (op->kind == OP_KERNEL) tally_launch(&counts, op->name);
    return counts;
}

// Kernels that would share a name are numbered, in the order of their first launches.
static void give_names(const Patterns *patterns) {
    void *full_names = NULL;
    void *short_names = NULL;
    const KernelCounts counts = count_kernels();
    const KernelCount *launched = counts.all;
    const int count = counts.count;
    Kernel *kernels = allocate(count, sizeof *kernels);
    for (int i = 0; i < count; i++) {
        kernels[i] = (Kernel){name_in(&full_names, launched[i].name),
                              name_in(&short_names, readable_name(patterns, launched[i].name))};
        if (!kernels[i].full->count) kernels[i].full->count = ++kernels[i].shown->count;
    }
    for (int i = 0; i < count; i++) {
        const Name *shown = kernels[i].shown;
        name_kernel(launched[i].name,
                    shown->count > 1 ? format("%s #%d", shown->text, kernels[i].full->count) : shown->text);
    }
    free(kernels);
}

void shorten_kernel_names(void) {
    Patterns patterns;
    if (regcomp(&patterns.wrappers, WRAPPERS, REG_EXTENDED | REG_NOSUB)) return;
    if (regcomp(&patterns.plumbing, PLUMBING, REG_EXTENDED | REG_NOSUB) == 0) {
        give_names(&patterns);
        regfree(&patterns.plumbing);
    }
    regfree(&patterns.wrappers);
}
