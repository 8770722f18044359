#include "causes.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "../trace/findings.h"
#include "exercise.h"
#include "observed.h"
#include "places.h"
#include "questions.h"

// Most values are unsigned or float. Below MIN_TELLING_SIZE, two sizes are too often equal by chance.
enum { VALUE_BYTES = 4, MIN_TELLING_SIZE = 16 };
enum { INVALID_VALUE = 1, INVALID_HANDLE = 400, PEER_ACCESS_IS_ON = 704 };  // CUDA's codes

static const char *const sizes_are_bytes = "A size is in bytes, and each value takes 4.";

typedef struct {
    const char *name;
    int length;
    Site site;  // where it was allocated
} GivenArray;

static GivenArray *given_arrays;
static int given_array_count;
static int input_count;
static int largest_kernel_count;

void begin_noting_causes(int count) {
    given_array_count = 0;
    input_count = count;
    largest_kernel_count = 0;
}

void note_given_array(const char *name, int length) {
    const Site site = trace.call_count ? trace.calls[trace.call_count - 1].site : 0;
    *APPEND(given_arrays, given_array_count) = (GivenArray){name, length, site};
}

void note_kernel_count(int count) {
    if (count > largest_kernel_count) largest_kernel_count = count;
}

// ---- Bytes against values

static const char *kind_in_words(OpKind kind) {
    return kind == OP_UPLOAD ? "uploads" : kind == OP_DOWNLOAD ? "downloads" : "memsets";
}

static long bytes_needed(OpKind kind) {
    const Needs needs = values_needed();
    return (long)VALUE_BYTES * (kind == OP_UPLOAD     ? needs.uploaded
                                : kind == OP_DOWNLOAD ? needs.downloaded
                                                      : needs.set);
}

// Of the operations of one kind, those from one line, or with NULL all.
static long bytes_moved(OpKind kind, const char *line) {
    long bytes = 0;
    EACH(op, NULL) {
        if (op->kind == kind && (!line || strcmp(line, line_of_call(&trace.calls[op->call])) == 0))
            bytes += (long)op->bytes;
    }
    return bytes;
}

static const char *calls_of_kind(OpKind kind) {
    const char *calls = "";
    EACH(op, NULL) {
        if (op->kind == kind) calls = list_with(calls, call_in_words(&trace.calls[op->call]));
    }
    return calls;
}

// A count that is passed as a size moves a quarter of the bytes. So what is missing is three times what was moved,
// either by all the lines or by one: 256 bytes of settings in place of 1024 leave the uploads 768 short.
static const char *count_given_as_size(OpKind kind) {
    const long moved = bytes_moved(kind, NULL);
    const long missing = bytes_needed(kind) - moved;
    if (!moved || missing <= 0) return "";
    const char *calls = missing == (VALUE_BYTES - 1) * moved ? calls_of_kind(kind) : "";
    const char *tried = "";
    EACH(op, NULL) {
        const TraceCall *call = &trace.calls[op->call];
        if (*calls || op->kind != kind || list_with(tried, line_of_call(call)) == tried) continue;
        tried = list_with(tried, line_of_call(call));
        if (missing == (VALUE_BYTES - 1) * bytes_moved(kind, line_of_call(call))) calls = call_in_words(call);
    }
    if (!*calls) return "";
    const long given = missing / (VALUE_BYTES - 1);
    return format("In all, %s got a size of %ld for %ld values, which are %ld bytes.\n", calls, given, given,
                  VALUE_BYTES * given);
}

static const OpKind sized_kinds[] = {OP_UPLOAD, OP_DOWNLOAD, OP_MEMSET};

static const char *counts_given_as_sizes(void) {
    const char *text = "";
    for (int i = 0; i < COUNT_OF(sized_kinds); i++) text = format("%s%s", text, count_given_as_size(sized_kinds[i]));
    return *text ? format("%s%s", text, sizes_are_bytes) : "";
}

static const char *size_given_as_count(void) {
    bool is_a_size = largest_kernel_count == (long)VALUE_BYTES * input_count;
    EACH(op, "copy") {
        is_a_size |= largest_kernel_count >= MIN_TELLING_SIZE && op->bytes == (size_t)largest_kernel_count;
    }
    if (!is_a_size || !largest_kernel_count) return "";
    return format("A kernel got a count of %d, which is also a size in bytes here. A kernel's count is in values. %s%s",
                  largest_kernel_count, sizes_are_bytes, issued_at(NULL));
}

static const char *too_few_bytes_moved(void) {
    for (int i = 0; i < COUNT_OF(sized_kinds); i++) {
        const OpKind kind = sized_kinds[i];
        const long moved = bytes_moved(kind, NULL);
        if (moved && moved < bytes_needed(kind))
            return format("The %s covered only %ld of the %ld bytes that are needed: %s.", kind_in_words(kind), moved,
                          bytes_needed(kind), calls_of_kind(kind));
    }
    return "";
}

// The host's own copies are not in the trace, so their lines come from the student's file, which is in this folder.
static const char *lines_with_memcpy(void) {
    glob_t found;
    if (glob("exercise??.cu", 0, NULL, &found) != 0) return "";
    FILE *source = fopen(found.gl_pathv[0], "r");
    const char *lines = "";
    char *text = NULL;
    size_t room = 0;
    for (int number = 1; source && getline(&text, &room, source) > 0; number++) {
        const char *call = strstr(text, "memcpy");
        const char *comment = strstr(text, "//");
        if (call && (!comment || call < comment)) lines = list_with(lines, format("%s:%d", found.gl_pathv[0], number));
    }
    free(text);
    if (source) fclose(source);
    globfree(&found);
    return lines;
}

static const char *short_memcpy(void) {
    const char *lines = is_right_for_a_quarter() ? lines_with_memcpy() : "";
    if (!*lines) return "";
    return format("So only the first quarter of a copy seems to have arrived. Look at memcpy, at %s. %s", lines,
                  sizes_are_bytes);
}

// ---- Page faults

static const char *given_array_from(Site allocation) {
    for (const GivenArray *array = given_arrays; array < given_arrays + given_array_count; array++)
        if (array->site == allocation) return array->name;
    return NULL;
}

static const char *paging_in_words(const TracePaging *paging) {
    const char *array = given_array_from(paging->allocated_at);
    const char *pages = format("%zu bytes of %s", paging->bytes, array ? format("`%s`", array) : "managed memory");
    if (paging->op == NONE || trace.ops[paging->op].kind == OP_HOST_FUNCTION)
        return format("The host waited for %s to come from the GPU.", pages);
    return format("The kernel %s (%s) waited for %s to come from the host.", trace.ops[paging->op].name,
                  line_of_call(&trace.calls[paging->call]), pages);
}

// The host's last touches are noted at the first call after the student's.
const char *page_faults(void) {
    enum { MOST_SHOWN = 3 };
    const char *sentences = "";
    int shown = 0;
    for (const TracePaging *paging = trace.pagings; paging < trace.pagings + trace.paging_count; paging++) {
        if (paging->call < observed.first_call || paging->call > observed.end_call) continue;
        const char *sentence = paging_in_words(paging);
        if (strstr(sentences, sentence)) continue;
        sentences = format("%s\n%s", sentences, sentence);
        if (++shown == MOST_SHOWN) break;
    }
    return shown ? sentences + 1 : NULL;
}

// ---- Indexes and handles

static const char *index_past_given_array(const Finding *fault) {
    for (const GivenArray *array = given_arrays; array < given_arrays + given_array_count; array++) {
        if (array->site != fault->buffer.site) continue;
        const long element_bytes = (long)fault->buffer.bytes / array->length;
        const long rounded_down = fault->figure < 0 ? fault->figure - (element_bytes - 1) : fault->figure;
        return format("That is %s[%ld], but `%s` has only %d elements, numbered from 0.", array->name,
                      rounded_down / element_bytes, array->name, array->length);
    }
    return "";
}

static const char *cause_of_overrun(const Finding *fault) {
    const char *index = index_past_given_array(fault);
    if (*index) return index;
    const size_t bytes = fault->buffer.bytes;
    const bool is_a_count = bytes % VALUE_BYTES != 0 || bytes == (size_t)input_count;
    if (is_a_count && !values_are_bytes() && !is_in_harness(fault->buffer.site))
        return format("Those %zu bytes have room for only %zu values. %s", bytes, bytes / VALUE_BYTES, sizes_are_bytes);
    return size_given_as_count();
}

static const char *dead_or_made_up(const Finding *fault, const char *thing, const char *destroyers) {
    const char *destroyed = "";
    EACH_CALL(call) {
        // A call that failed is in the trace too, and ends at the fault's time.
        if (call->end < fault->times[0] && is_call_of(call, destroyers))
            destroyed = list_with(destroyed, call_in_words(call));
    }
    if (*destroyed)
        return format("%s was given a %s that does not exist. It was destroyed already (see %s), or never created.",
                      fault->call.name, thing, destroyed);
    return format(
        "%s was given a %s that was never created. Look for a variable that is not set, or an index past the ones "
        "that were created.",
        fault->call.name, thing);
}

static const char *cause_of_failed_call(const Finding *fault) {
    const TraceCall *call = &fault->call;
    if (fault->figure == INVALID_HANDLE) {
        if (fault->misuse == STREAM_OF_OTHER_GPU || fault->misuse == EVENT_OF_OTHER_GPU) return "";  // the cure says it
        if (is_call_of(call, "cudaEventElapsedTime*")) return "";  // its error has other causes too
        if (is_call_of(call, "cuda@(EventRecord*|StreamWaitEvent)"))
            return dead_or_made_up(fault, "stream or an event", "cuda@(Stream|Event)Destroy");
        if (is_call_of(call, "cudaEvent*")) return dead_or_made_up(fault, "handle for an event", "cudaEventDestroy");
        return dead_or_made_up(fault, "stream", "cudaStreamDestroy");
    }
    if (fault->figure == PEER_ACCESS_IS_ON)
        return "The check calls your function several times, and peer access stays on from one call to the next. "
               "cudaDeviceDisablePeerAccess turns it off.";
    if (fault->figure != INVALID_VALUE) return "";
    if (is_call_of(call, "cudaGraph@(Launch|ExecDestroy)"))
        return dead_or_made_up(fault, "graph", "cudaGraphExecDestroy");
    if (is_call_of(call, "cudaGraph@(Instantiate*|Destroy)"))
        return dead_or_made_up(fault, "graph", "cudaGraphDestroy");
    if (is_call_of(call, "cudaMemcpyPeer*"))
        return "Is each pointer followed by the number of the GPU that its memory is on? If so, does the copy reach "
               "past the end of a buffer?";
    if (!is_call_of(call, "cudaMem@(cpy|set)*")) return "";
    if (values_are_bytes()) return "Does it reach past the end of a buffer?";
    return "Does it reach past the end of a buffer? Its size is in bytes, but `pointer + n` moves by n values, "
           "which is 4 * n bytes.";
}

const char *cause_of_fault(void) {
    if (!trace.fault_count) return "";
    const Finding *fault = &trace.faults[0];
    if (fault->kind == API_ERROR) return cause_of_failed_call(fault);
    if (fault->kind == BAD_ACCESS && fault->misuse == OUT_OF_BOUNDS) return cause_of_overrun(fault);
    if (fault->kind == UNINITIALIZED) return counts_given_as_sizes();
    return "";
}

typedef const char *Suspect(void);

const char *cause_of_wrong_results(double share_done_by_kernels) {
    static Suspect *const suspects[] = {counts_given_as_sizes, too_few_bytes_moved, short_memcpy, size_given_as_count};
    for (int i = 0; i < COUNT_OF(suspects); i++) {
        const char *cause = suspects[i]();
        if (*cause) return cause;
    }
    if (share_done_by_kernels > 0 && share_done_by_kernels < 1)
        return format("The given kernels handled only %d%% of the elements.%s", (int)(100 * share_done_by_kernels),
                      launched_at());
    const char *work = issued_at(NULL);
    return *work ? work + 1 : "";
}
