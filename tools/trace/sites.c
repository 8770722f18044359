// From a place in the running program to the user's own source line, and the lines that called it.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "trace.h"

enum { MAX_FRAMES = 40 };

#define IS_STACK ((Site)1 << 63)

typedef struct Stack {
    int depth;
    uintptr_t returns[MAX_FRAMES];       // innermost first
    const uintptr_t *slots[MAX_FRAMES];  // where x86-64 keeps each
    const SiteLines *script_lines;       // if it has these, they are its lines, and its frames only tell its libraries
    Site site;
    struct Stack *next;
} Stack;

static const Stack *stack_of(Site site) { return (const Stack *)(site & ~IS_STACK); }

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *data) {
    Stack *stack = data;
    if (stack->depth == MAX_FRAMES || !_Unwind_GetIP(frame)) return _URC_END_OF_STACK;
    stack->returns[stack->depth] = _Unwind_GetIP(frame);
    stack->slots[stack->depth++] = (const uintptr_t *)_Unwind_GetCFA(frame) - 1;
    return _URC_NO_REASON;
}

// The first frame is stack_here's own.
static bool is_current(const Stack *stack) {
    for (int i = 1; i < stack->depth; i++)
        if (*stack->slots[i] != stack->returns[i]) return false;
    return true;
}

// Unwinding takes as long as a launch, and would distort the times. So a stack seen before is known by its slots.
__attribute__((noinline)) static Site stack_here(void) {
    static void *by_depth, *by_returns;
    Stack **seen = (Stack **)slot_in(&by_depth, (uintptr_t)__builtin_frame_address(0));
    for (const Stack *stack = *seen; stack; stack = stack->next)
        if (is_current(stack)) return stack->site;
    Stack *stack = allocate(1, sizeof *stack);
    _Unwind_Backtrace(add_frame, stack);
    uintptr_t hash = 0;
    for (int i = 0; i < stack->depth; i++) hash = (hash ^ stack->returns[i]) * 0x100000001b3;
    void **first = slot_in(&by_returns, hash);
    if (!*first) *first = stack;
    stack->site = (Site)*first | IS_STACK;
    if (is_current(stack)) {
        stack->next = *seen;
        *seen = stack;
    } else if (*first != stack) {
        free(stack);
    }
    return (Site)*first | IS_STACK;
}

bool (*find_script_site)(Site *site);

Site site_with_lines(const SiteLines *lines) {
    return (Site)copy_of(&(Stack){.script_lines = lines}, sizeof(Stack)) | IS_STACK;
}

// One line of a script may make calls through several libraries, so it has a site for each stack.
static Site joined(Site script_site, Site stack_site) {
    static const SiteLines none;
    static void *by_script_site;
    void **known = slot_in(slot_in(&by_script_site, script_site), stack_site);
    if (!*known) {
        Stack *stack = copy_of(stack_of(stack_site), sizeof *stack);
        stack->script_lines = script_site ? stack_of(script_site)->script_lines : &none;
        *known = stack;
    }
    return (Site)*known | IS_STACK;
}

Site site_here(void) {
    Site script_site = 0;
    return find_script_site && find_script_site(&script_site) ? joined(script_site, stack_here()) : stack_here();
}

Site light_site_here(void) {
    static pthread_mutex_t stacks_lock = PTHREAD_MUTEX_INITIALIZER;
    Site site = 0;
    if (find_script_site && find_script_site(&site)) return site;
    pthread_mutex_lock(&stacks_lock);
    site = stack_here();
    pthread_mutex_unlock(&stacks_lock);
    return site;
}

static bool has_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts)) parts++;
    return *parts;
}

// nvcc makes a launch into a call of a host function with the kernel's name and line, which calls a stub. That function
// leaves no frame if it only jumps to the stub, whose name holds the kernel's mangled one.
static bool is_kernel_of(const char *stub, const char *function) {
    const int length = (int)strcspn(function, "<\n");
    const char *wanted =
        strncmp(function, "_Z", 2) ? format("%d%.*s", length, length, function) : format("%.*s", length, function);
    return !strstr(stub, "__device_stub_") || strstr(stub, wanted) ||
           strstr(stub, format("stub_%.*s", length, function));
}

// `stub` is the function of the line before, if that was in a stub.
static void take_line(SiteLines *found, const char **stub, const char *function, const char *line) {
    static const char *const not_the_users[] = {"sim/include/",  "/include/c++/", "/usr/include/",    "-linux/include/",
                                                "/include/cuda", "/include/cub/", "/include/thrust/", NULL};
    const char *name = strrchr(line, '/'), *colon = strrchr(line, ':');
    const bool is_kernel = *stub && is_kernel_of(*stub, function);
    *stub = strstr(function, "__device_stub_") || strstr(line, ".stub.c:") ? format("%s", function) : NULL;
    if (*stub) found->count = 0;
    if (*stub || is_kernel || !name || !colon || atol(colon + 1) <= 0 || has_any(line, not_the_users)) return;
    const char *place = format("%.*s:%ld", (int)(colon - name - 1), name + 1, atol(colon + 1));
    if (found->count < MAX_SITE_LINES && (!found->count || strcmp(found->lines[found->count - 1], place) != 0))
        found->lines[found->count++] = place;
}

static const struct link_map *module_of(uintptr_t address) {
    void *module = NULL;
    return dladdr1((void *)address, &(Dl_info){0}, &module, RTLD_DL_LINKMAP) ? module : NULL;
}

// The return address of the innermost frame that is in one of the libraries, or NULL.
static void *innermost_in(Site site, const char *libraries) {
    const Stack *stack = stack_of(site);
    for (int i = 0; site & IS_STACK && i < stack->depth; i++) {
        const struct link_map *module = module_of(stack->returns[i]);
        if (module && !fnmatch(libraries, basename(module->l_name), FNM_EXTMATCH)) return (void *)stack->returns[i];
    }
    return NULL;
}

bool passes_through(Site site, const char *libraries) { return innermost_in(site, libraries); }

// With one return address for both, the library has only called other code, which made the two calls.
bool come_from_one_function(Site first, Site second, const char *libraries) {
    void *in_first = innermost_in(first, libraries);
    void *in_second = innermost_in(second, libraries);
    if (!in_first || !in_second || in_first == in_second) return false;
    const void *function = _Unwind_FindEnclosingFunction(in_first);
    return function && function == _Unwind_FindEnclosingFunction(in_second);
}

static void *known_lines;  // by site

void name_site(Site site, const char *line) {
    *slot_in(&known_lines, site) = copy_of(&(SiteLines){.lines = {line}, .count = 1}, sizeof(SiteLines));
}

// One address in the code. Its answer is what addr2line says of it: a function and then a line, for each function that
// is inlined there, innermost first.
typedef struct {
    uintptr_t address;
    const struct link_map *module;  // NULL once there is nothing more to ask
    char **answer;
    int count;
} Place;

static void *places;  // by address
static Place **unasked;
static int unasked_count;

static bool may_be_the_users(const struct link_map *module) {
    static const char *const not_the_users[] = {"libcuda", "libcupti",     "libcublas", "libexplain",
                                                "libc.so", "libstdc++",    "libtorch",  "libc10",
                                                "python",  "libsanitizer", NULL};
    return module &&
           !has_any(*module->l_name ? basename(module->l_name) : program_invocation_short_name, not_the_users);
}

static Place *place_at(uintptr_t address) {
    Place *place = value_in(&places, address);
    if (place) return place;
    const struct link_map *module = module_of(address);
    place = copy_of(&(Place){.address = address, .module = may_be_the_users(module) ? module : NULL}, sizeof *place);
    *slot_in(&places, address) = place;
    if (place->module) *APPEND(unasked, unasked_count) = place;
    return place;
}

static int depth_of(Site site) { return site & IS_STACK ? stack_of(site)->depth : site != 0; }

static Place *place_in(Site site, int frame) {
    return place_at(site & IS_STACK ? stack_of(site)->returns[frame] : site);
}

static void foresee(Site site) {
    static void *foreseen;
    void **is_foreseen = slot_in(&foreseen, site);
    for (int frame = 0; !*is_foreseen && frame < depth_of(site); frame++) place_in(site, frame);
    *is_foreseen = &foreseen;
}

// Each answer begins with its address. The file is named by its descriptor, so that the shell never sees its path.
static void ask_addr2line(const struct link_map *module, Place **batch, int count) {
    enum { BYTES_AN_ADDRESS = 20 };
    char *addresses = allocate(count + 1, BYTES_AN_ADDRESS);
    char *end = addresses;
    for (int i = 0; i < count; i++) end += sprintf(end, " %#zx", batch[i]->address - 1 - module->l_addr);
    const int file = open(*module->l_name ? module->l_name : "/proc/self/exe", O_RDONLY);
    char *command = format("addr2line -a -f -i -e /proc/self/fd/%d%s 2>/dev/null", file, addresses);
    char *line = NULL;
    size_t size = 0;
    FILE *answer = popen(command, "r");
    for (int i = NONE; answer && getline(&line, &size, answer) > 0;) {
        if (!strncmp(line, "0x", 2) && !strchr(line, ':'))
            i++;
        else if (i != NONE && i < count)
            *APPEND(batch[i]->answer, batch[i]->count) = format("%s", line);
    }
    if (answer) pclose(answer);
    if (file >= 0) close(file);
    free(addresses);
    free(command);
    free(line);
}

// Starting addr2line takes far longer than one more address does. So it is also asked for the lines of the trace's
// calls, which a report is likely to want next.
static void ask_with_others(Place *place) {
    enum { MOST_AT_ONCE = 1000 };  // which fit on any command line
    static int calls_foreseen;
    while (calls_foreseen < trace.call_count) foresee(trace.calls[calls_foreseen++].site);
    const struct link_map *module = place->module;
    Place *batch[MOST_AT_ONCE] = {place};
    int count = 1;
    place->module = NULL;
    for (int i = 0; i < unasked_count && count < MOST_AT_ONCE; i++) {
        if (unasked[i]->module != module) continue;
        unasked[i]->module = NULL;
        batch[count++] = unasked[i];
    }
    ask_addr2line(module, batch, count);
}

static const SiteLines *lines_of(Site site) {
    SiteLines *found = value_in(&known_lines, site);
    if (found) return found;
    if (site & IS_STACK && stack_of(site)->script_lines) return stack_of(site)->script_lines;
    const char *stub = NULL;
    found = allocate(1, sizeof *found);
    *slot_in(&known_lines, site) = found;
    foresee(site);
    for (int frame = 0; frame < depth_of(site); frame++) {
        Place *place = place_in(site, frame);
        if (place->module) ask_with_others(place);
        for (int i = 0; i + 1 < place->count; i += 2) take_line(found, &stub, place->answer[i], place->answer[i + 1]);
    }
    return found;
}

const char *trace_site(Site site) { return lines_of(site)->count ? lines_of(site)->lines[0] : NULL; }

const char *trace_callers(Site site) {
    const char *callers = "";
    for (int i = 1; site & IS_STACK && i < lines_of(site)->count; i++)
        callers = format("%s, %sfrom %s", callers, i == 1 ? "called " : "", lines_of(site)->lines[i]);
    return callers;
}
