// Drives the stand-in with no simulator, on real threads, for what a simulated program cannot do or would hide.
//   scripted SCENE [COUNT]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "stand_in.h"
#include "trace/trace.h"

#define MEMORY ((uintptr_t)1 << 40)

// A stream is the flag that says whether its work has ended.
static bool legacy = true, ready[4] = {true, true, true, true}, stuck;
static long count;
static Site site;

Site __wrap_site_here(void);
Site __wrap_site_here(void) { return site; }
void *stream_for(void *handle) { return handle; }
const bool *end_of_work_in(void *stream) { return stream; }

static const char *kernel = "_Z4fillPi";
static uintptr_t argument;
static long first_reads;  // of the first byte

static void launch(bool *stream, uintptr_t first, long words, size_t stride) {
    void *const parameters[8] = {(void *)kernel, [6] = (void *[]){&argument}};
    tell_call("cuLaunchKernel", parameters, NULL);
    void *data = tell_kernel(kernel, stream);
    for (long i = 0; i < first_reads; i++) tell_access(data, MEMORY, true, false);
    for (long i = 0; i < words; i++) tell_access(data, MEMORY + first + i * stride, false, true);
    tell_kernel_end();
    tell_call("cuLaunchKernel", parameters, &(int){0});
}

static void wait_for(bool *stream) {
    tell_call("cuStreamSynchronize", (void *[]){stream}, NULL);
    tell_call("cuStreamSynchronize", (void *[]){stream}, &(int){0});
}

// Two streams hand a buffer to and fro, and the host never catches up.
static void long_run(void) {
    struct rusage usage;
    for (long i = 0; i < count; i++) {
        tell_event(&count, &ready[i % 2], true);
        if (i % 16 == 0) launch(&ready[i % 2], 0, 100, 4);
        tell_rows((Rows){.to = MEMORY + i % 1000 * 4096, .bytes = 4096, .rows = 1}, &ready[i % 2], true);
        tell_event(&count, &ready[i % 2], false);
    }
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld KiB\n", usage.ru_maxrss);
}

// The first kernel ends only after many that were issued later, one of which races with it.
static void late_kernel(void) {
    launch(&stuck, 0, 1, 4);
    for (int i = 0; i < 50; i++) launch(ready, 4 * (50 - i) - 4, 1, 4);
    __atomic_store_n(&stuck, true, __ATOMIC_RELEASE);
}

// The simulator never hands out an address twice.
static void reused_address(void) {
    for (int i = 0; i < 4; i++) {
        tell_memory(STREAM_ALLOC, MEMORY + 512, 5000, &ready[i]);
        launch(&ready[i], 512, 1250, 4);
        tell_memory(STREAM_FREE, MEMORY + 512, 5000, &ready[i]);
    }
}

// Forty products with the same argument, and then one step that races with a memset.
static void products(const char *ending) {
    const bool is_batched = !strcmp(ending, "batched");
    kernel = "sgemm", argument = MEMORY + is_batched * 8;
    for (int i = 0; i < 40; i++) launch(ready, 0, 10, 4);
    wait_for(ready);
    const int bare_before = bare_launches;
    if (!strcmp(ending, "graph"))
        tell_call("cuStreamBeginCapture", NULL, NULL), tell_call("cuStreamBeginCapture", NULL, &(int){0});
    if (!strcmp(ending, "other_kernel")) kernel = "_Z4fillPi";
    if (!strcmp(ending, "other_argument")) argument += 4096;
    const uintptr_t first = strcmp(ending, "same") && strcmp(ending, "graph") ? 4096 : 0;
    launch(ready, first, 10, 4);
    tell_rows((Rows){.to = MEMORY + first + 36, .bytes = 1, .rows = 1}, &ready[2], true);
    printf("bare: %s, then %d\n",
           bare_before >= 30 ? "most"
           : bare_before     ? "some"
                             : "none",
           bare_launches - bare_before);
}

// A kernel reads a flag that another stream sets, and may write it too.
static void polling(bool sets_it_itself) {
    first_reads = count;
    launch(ready, 0, sets_it_itself, 4);
    tell_rows((Rows){.to = MEMORY, .bytes = 4, .rows = 1}, &ready[1], true);
}

// One kernel writes a word and then a flag, and another reads both. Each of the two may use the flag plainly.
static void flag(const char *strong_ones) {
    for (int writes = 1; writes >= 0; writes--) {
        tell_call("cuLaunchKernel", (void *[8]){0}, NULL);
        void *data = tell_kernel(writes ? "produce" : "consume", &ready[writes]);
        tell_access(data, MEMORY, !writes, writes);
        if (strstr(strong_ones, writes ? "store" : "load"))
            tell_strong_access(data, MEMORY + 8, writes);
        else
            tell_access(data, MEMORY + 8, !writes, writes);
        tell_kernel_end();
        tell_call("cuLaunchKernel", (void *[8]){0}, &(int){0});
    }
}

// Each launch is a kernel's name and then the letter of its stream. All write one word.
static void named(char **launches) {
    for (; launches[0] && launches[1]; launches += 2) {
        kernel = launches[0];
        launch(&ready[*launches[1] - 'a'], 0, 1, 4);
    }
}

// Twice, a memset of a megabyte and then a kernel in another stream that writes a word of it.
static void two_memsets(const char *second_stream) {
    tell_rows((Rows){.to = MEMORY, .bytes = 1 << 20, .rows = 1}, &ready[3], true);
    kernel = "early";
    launch(&ready[0], 300000, 1, 4);
    tell_rows((Rows){.to = MEMORY + (1 << 20), .bytes = 1 << 20, .rows = 1}, &ready[3], true);
    kernel = "late";
    site++;
    launch(&ready[*second_stream - 'a'], 1900000, 1, 4);
}

// Three passes, each in a stream of its own, have two kernels that write the same word.
static void shared_scratch(void) {
    for (int i = 0; i < 6; i++) {
        kernel = i % 2 ? "second" : "first";
        site = 1 + i % 2;
        launch(&ready[i / 2], 0, 1, 4);
    }
}

// A kernel touches more pages in part than one summary holds. A memset then takes one byte of the last.
static void ragged(size_t offset) {
    launch(&ready[0], 0, count, 4096);
    tell_rows((Rows){.to = MEMORY + (count - 1) * 4096 + offset, .bytes = 1, .rows = 1}, &ready[1], true);
}

// A download into a pinned word that shares its page with another, and a wait.
static void small_download(const char *between) {
    static _Alignas(1024) char pinned[1024];
    tell_memory(HOST_ALLOC, (uintptr_t)pinned, 4, NULL);
    tell_memory(HOST_ALLOC, (uintptr_t)pinned + 512, 4, NULL);
    tell_rows((Rows){.to = (uintptr_t)pinned, .from = MEMORY, .bytes = 4, .rows = 1, .from_device = true}, ready, true);
    if (!strcmp(between, "memset")) tell_rows((Rows){.to = MEMORY, .bytes = 4, .rows = 1}, ready, true);
    if (!strcmp(between, "other_wait")) wait_for(&ready[1]);
    if (!strcmp(between, "return")) site++;
    wait_for(ready);
}

static void *own_work(void *stream) {
    for (long i = 0; i < count; i++) {
        launch(stream, ((bool *)stream - ready) * 4, 1000, 16);
        if (i % 50 == 0) wait_for(stream);
    }
    return NULL;
}

static void threads(void) {
    pthread_t ids[4];
    for (int i = 0; i < 4; i++) pthread_create(&ids[i], NULL, own_work, &ready[i]);
    for (int i = 0; i < 4; i++) pthread_join(ids[i], NULL);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    count = argc > 2 ? atol(argv[2]) : 0;
    tell_context(&legacy);
    if (!strcmp(argv[1], "long_run")) long_run();
    if (!strcmp(argv[1], "late_kernel")) late_kernel();
    if (!strcmp(argv[1], "reused_address")) reused_address();
    if (!strcmp(argv[1], "products")) products(argv[2]);
    if (!strcmp(argv[1], "polling")) polling(argc > 3);
    if (!strcmp(argv[1], "flag")) flag(argv[2]);
    if (!strcmp(argv[1], "named")) named(argv + 2);
    if (!strcmp(argv[1], "two_memsets")) two_memsets(argv[2]);
    if (!strcmp(argv[1], "shared_scratch")) shared_scratch();
    if (!strcmp(argv[1], "ragged")) ragged(atol(argv[3]));
    if (!strcmp(argv[1], "small_download")) small_download(argv[2]);
    if (!strcmp(argv[1], "threads")) threads();
    if (!strcmp(argv[1], "scattered")) launch(ready, 0, count, 1 << 20);
}
