// A seeded random program that is slow, and that can follow explain's advice about itself:  random SEED [FINDING]
// FINDING is a finding's line from --json. The program is a list of steps, each of which has a source line of its own.
// Its tasks are dealt in turn to as many GPUs as there are.
#include <string.h>
#include <time.h>

#include "check.h"

enum { MAX_STEPS = 48, MAX_TASKS = 4, MAX_PASSES = 4, BYTES = 3 << 20, CYCLES_A_MICROSECOND = 2000, NONE = -1 };

// Each task has one buffer of each kind.
enum { INPUT, OUTPUT, ON_DEVICE, RESULT, KINDS, BUFFERS = KINDS * MAX_TASKS };

enum Kind { UPLOAD, KERNEL, DOWNLOAD, RECORD, WAIT, SYNC_STREAM, SYNC_DEVICE, SYNC_EVENT, FILL, USE, THINK };

struct Step {
    Kind kind;
    int task;
    int stream;  // 0 is the default stream
    int from, also_from, to;
    int event;
    int microseconds;
    bool blocks;  // a cudaMemcpy

    // What the advice changes
    bool is_removed, has_own_stream;
    bool waits_for[MAX_STEPS];
};

static Step steps[MAX_STEPS + 1];  // the last stands for the end of the program
static int step_count, task_count, passes, gpus;
static int task_streams[MAX_TASKS];
static bool is_pageable[BUFFERS], has_ring, is_following;

static bool is_on_host(const Step *step) { return step->kind >= FILL; }
static bool is_work(const Step *step) { return step->kind <= DOWNLOAD; }
static int buffer_of(int task, int kind) { return task * KINDS + kind; }

// ---- Making the program

static unsigned seed;

static int below(int limit) { return rand_r(&seed) / 7 % limit; }
static bool one_in(int chances) { return below(chances) == 0; }

static Step *add(Kind kind, int task, int stream) {
    Step *step = &steps[step_count++];
    step->kind = kind;
    step->task = task;
    step->stream = stream;
    step->from = NONE;
    step->also_from = NONE;
    step->to = NONE;
    return step;
}

enum Mistake { SYNCS, ONE_STREAM, DEFAULT_STREAM, EVENT_CHAIN, PLAIN_COPIES, PAGEABLE, MISTAKES };

static void add_copy(Kind kind, int task, int from, int to, unsigned mistakes) {
    const bool blocks = mistakes & 1 << PLAIN_COPIES && !one_in(3);
    const bool forgets_stream = mistakes & 1 << DEFAULT_STREAM && one_in(4);
    Step *copy = add(kind, task, blocks || forgets_stream ? 0 : task_streams[task]);
    copy->from = from;
    copy->to = to;
    copy->blocks = blocks;
    is_pageable[kind == UPLOAD ? from : to] = mistakes & 1 << PAGEABLE && !one_in(3);
}

static Step *add_kernel(int task, int from, int to, unsigned mistakes) {
    const bool forgets_stream = mistakes & 1 << DEFAULT_STREAM && one_in(3);
    Step *kernel = add(KERNEL, task, forgets_stream ? 0 : task_streams[task]);
    kernel->from = from;
    kernel->to = to;
    kernel->microseconds = 300 + below(2000);
    return kernel;
}

static void add_task(int task, unsigned mistakes) {
    const int stream = task_streams[task];
    const int data = buffer_of(task && one_in(5) ? task - 1 : task, ON_DEVICE);
    const int result = buffer_of(task, RESULT);
    if (task && mistakes & 1 << EVENT_CHAIN) add(WAIT, task, stream)->event = task - 1;
    if (one_in(3)) add(FILL, task, 0)->to = buffer_of(task, INPUT);
    add_copy(UPLOAD, task, buffer_of(task, INPUT), data, mistakes);
    Step *kernel = add_kernel(task, data, result, mistakes);
    if (task && one_in(4)) kernel->also_from = buffer_of(below(task), RESULT);
    if (one_in(3)) add_kernel(task, result, result, mistakes);
    add_copy(DOWNLOAD, task, result, buffer_of(task, OUTPUT), mistakes);
    add(RECORD, task, stream)->event = task;
    if (!(mistakes & 1 << SYNCS) || one_in(5)) return;

    add((Kind)(SYNC_STREAM + below(3)), task, stream)->event = task;
    const bool is_last = task == task_count - 1;
    if (!is_last && one_in(4)) add(THINK, task, 0)->microseconds = 200 + below(1000);
    if (one_in(3)) add(USE, task, 0)->from = buffer_of(task, OUTPUT);
}

static void make_program(void) {
    below(2);
    const unsigned mistakes = 1 << below(MISTAKES) | (one_in(2) ? 1 << below(MISTAKES) : 0);
    task_count = 2 + below(MAX_TASKS - 1);
    passes = one_in(3) ? MAX_PASSES : 1;
    for (int task = 0; task < task_count; task++) {
        task_streams[task] = mistakes & 1 << ONE_STREAM ? 1 + task % gpus : 1 + task;
        add_task(task, mistakes);
    }
}

// ---- Following the advice

static int first_line;  // of the steps

// The step of the first "random.cu:LINE" in the text. A line that is no step's is the end of the program.
static int step_at(const char *text) {
    const int index = atoi(strstr(text, ".cu:") + strlen(".cu:")) - first_line;
    return index >= 0 && index < step_count ? index : MAX_STEPS;
}

static void pin(const Step *copy) { is_pageable[copy->kind == UPLOAD ? copy->from : copy->to] = false; }

static void change(const char *name, Step *step) {
    if (!strcmp(name, "pageable-copy")) {
        pin(step);
    } else if (!strcmp(name, "one-stream")) {
        step->has_own_stream = true;
    } else if (!strcmp(name, "default-stream")) {
        step->stream = task_streams[step->task];
    } else if (!strcmp(name, "blocking-call") && step->blocks) {
        step->blocks = false;
        step->stream = task_streams[step->task];
        pin(step);
    } else if (!strcmp(name, "blocking-call") || !strcmp(name, "wide-wait")) {
        step->is_removed = true;
    } else {
        printf("cannot follow %s\n", name);
    }
}

static void follow(const char *finding) {
    is_following = true;
    has_ring = strstr(finding, "\"needs_more_buffers\":true");
    for (const char *at = strstr(finding, "\"changes\":"); (at = strstr(at, "{\"name\":\"")) != NULL; at++) {
        char name[32];
        sscanf(at, "{\"name\":\"%31[a-z-]", name);
        for (const char *line = at; (line = strstr(line + 1, "random.cu:")) && line < strchr(at, ']');)
            change(name, &steps[step_at(line)]);
    }
    for (const char *at = finding; (at = strstr(at + 1, "\"first\":")) != NULL;)
        steps[step_at(strstr(at, "\"second\":"))].waits_for[step_at(at)] = true;
}

// ---- Running it

static unsigned *memory[BUFFERS][MAX_PASSES];
static cudaStream_t streams[MAX_TASKS + 1], own_streams[MAX_PASSES][MAX_TASKS];
static cudaEvent_t events[MAX_TASKS], after_step[MAX_STEPS], last_wait[MAX_TASKS + 1];
static cudaStream_t unjoined[MAX_TASKS + 1][MAX_PASSES * MAX_STEPS];  // the own streams that stand in for each stream
static int unjoined_count[MAX_TASKS + 1];
static unsigned checksum;

__global__ void combine(const unsigned *a, const unsigned *b, unsigned *to, long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) continue;
    if (to) *to = 31 * *a + (b ? *b : 0) + 1;
}

static void use_gpu_of(int task) {
    if (gpus > 1) CHECK(cudaSetDevice(task % gpus));
}

static void wait_for_all(void) {
    for (int gpu = 0; gpu < gpus; gpu++) {
        use_gpu_of(gpu);
        CHECK(cudaDeviceSynchronize());
    }
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static unsigned *at(int buffer, int pass) { return buffer == NONE ? NULL : memory[buffer][has_ring ? pass : 0]; }

// Whatever comes next in a stream comes after the work that has left it.
static void join(int stream) {
    for (; unjoined_count[stream]; unjoined_count[stream]--) {
        cudaEvent_t ended;
        CHECK(cudaEventCreate(&ended));
        CHECK(cudaEventRecord(ended, unjoined[stream][unjoined_count[stream] - 1]));
        CHECK(cudaStreamWaitEvent(streams[stream], ended, 0));
    }
}

// Returns the stream for a step, once it has waited for what the advice says.
static cudaStream_t prepare(const Step *step, int pass) {
    cudaStream_t stream = streams[step->stream];
    if (step->has_own_stream && is_work(step)) {
        stream = own_streams[pass][step->task];
        unjoined[step->stream][unjoined_count[step->stream]++] = stream;
        if (last_wait[step->stream]) CHECK(cudaStreamWaitEvent(stream, last_wait[step->stream], 0));
    } else if (step->stream) {
        join(step->stream);
    }
    if (step->kind == WAIT) last_wait[step->stream] = events[step->event];
    for (int i = 0; i < step_count && is_work(step); i++)
        if (step->waits_for[i] && steps[i].kind <= DOWNLOAD) CHECK(cudaStreamWaitEvent(stream, after_step[i], 0));
    return stream;
}

// The advice names the host's use by the call that follows it.
static void wait_before_use(int index, int pass, int buffer) {
    int next = index;
    while (next < step_count && is_on_host(&steps[next])) next++;
    if (next == step_count && pass + 1 < passes)
        for (next = 0; is_on_host(&steps[next]);) next++;
    const Step *call = &steps[next == step_count ? MAX_STEPS : next];
    for (int i = 0; i < step_count; i++)
        if (call->waits_for[i] && (steps[i].from == buffer || steps[i].to == buffer))
            CHECK(cudaEventSynchronize(after_step[i]));
}

static void run_on_host(int index, int pass) {
    const Step *step = &steps[index];
    if (step->kind == THINK) {
        for (const double end = now_ms() + step->microseconds / 1e3; now_ms() < end;) continue;
    } else if (step->kind == FILL) {
        wait_before_use(index, pass, step->to);
        *at(step->to, pass) = 100 * pass + index;
    } else if (!has_ring) {
        wait_before_use(index, pass, step->from);
        checksum += *at(step->from, pass);
    }
}

#define STEP()                                                                                            \
    case __LINE__:                                                                                        \
        if (!step) return __LINE__;                                                                       \
        if (gpus > 1) CHECK(cudaSetDevice(step->task % gpus));                                            \
        if (step->kind == KERNEL) combine<<<1, 1, 0, stream>>>(from, also_from, to, cycles);              \
        if (is_copy && step->blocks) CHECK(cudaMemcpy(to, from, BYTES, cudaMemcpyDefault));               \
        if (is_copy && !step->blocks) CHECK(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault, stream)); \
        if (step->kind == RECORD) CHECK(cudaEventRecord(events[step->event], stream));                    \
        if (step->kind == WAIT) CHECK(cudaStreamWaitEvent(stream, events[step->event], 0));               \
        if (step->kind == SYNC_STREAM) CHECK(cudaStreamSynchronize(stream));                              \
        if (step->kind == SYNC_DEVICE) CHECK(cudaDeviceSynchronize());                                    \
        if (step->kind == SYNC_EVENT) CHECK(cudaEventSynchronize(events[step->event]));                   \
        return __LINE__

// Makes the step's call from the given line, and returns that. For a line that has no step, it returns 0.
static int call_from(int line, const Step *step, int pass, cudaStream_t stream) {
    const bool is_copy = step && (step->kind == UPLOAD || step->kind == DOWNLOAD);
    const unsigned *from = step ? at(step->from, pass) : NULL;
    const unsigned *also_from = step ? at(step->also_from, pass) : NULL;
    unsigned *to = step ? at(step->to, pass) : NULL;
    const long long cycles = step ? (long long)step->microseconds * CYCLES_A_MICROSECOND : 0;
    switch (line) {
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
        STEP();
    }
    return 0;
}

static void run_pass(int pass) {
    for (int i = 0; i < step_count; i++) {
        const Step *step = &steps[i];
        if (is_on_host(step)) run_on_host(i, pass);
        if (is_on_host(step) || step->is_removed) continue;
        if (is_following) use_gpu_of(step->task);  // the advice must name the step's own line as the next call
        const cudaStream_t stream = prepare(step, pass);
        call_from(first_line + i, step, pass, stream);
        bool is_awaited = false;
        for (const Step &other : steps) is_awaited |= other.waits_for[i];
        if (is_awaited) CHECK(cudaEventRecord(after_step[i], stream));
    }
}

static void set_up(void) {
    for (int task = 0; task < MAX_TASKS; task++) {
        use_gpu_of(task);
        CHECK(cudaStreamCreate(&streams[1 + task]));
        CHECK(cudaEventCreate(&events[task]));
        for (int peer = 0; task < gpus && peer < gpus; peer++)
            if (peer != task) CHECK(cudaDeviceEnablePeerAccess(peer, 0));
    }
    for (int i = 0; i < MAX_PASSES * MAX_TASKS; i++) {
        use_gpu_of(i % MAX_TASKS);
        CHECK(cudaStreamCreate(&own_streams[i / MAX_TASKS][i % MAX_TASKS]));
    }
    for (int i = 0; i < MAX_STEPS; i++) {
        use_gpu_of(steps[i].task);
        CHECK(cudaEventCreate(&after_step[i]));
    }
    for (int buffer = 0; buffer < KINDS * task_count; buffer++) {
        use_gpu_of(buffer / KINDS);
        for (int pass = 0; pass < (has_ring ? passes : 1); pass++) {
            unsigned **place = &memory[buffer][pass];
            if (buffer % KINDS >= ON_DEVICE)
                CHECK(cudaMalloc(place, BYTES));
            else if (is_pageable[buffer])
                *place = (unsigned *)malloc(BYTES);
            else
                CHECK(cudaMallocHost(place, BYTES));
            if (buffer % KINDS == INPUT) **place = buffer;
        }
    }
    for (int gpu = 0; gpu < gpus; gpu++) {
        use_gpu_of(gpu);
        combine<<<1, 1>>>(NULL, NULL, NULL, 0);
    }
    wait_for_all();
}

int main(int argc, char **argv) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);  // so that the streams which the advice adds share no queue
    while (!call_from(first_line, NULL, 0, 0)) first_line++;
    seed = (unsigned)atoi(argv[1]) * 2654435761u;
    CHECK(cudaGetDeviceCount(&gpus));
    make_program();
    if (argc > 2) follow(argv[2]);
    set_up();

    const double begun = now_ms();
    for (int pass = 0; pass < passes; pass++) run_pass(pass);
    wait_for_all();
    const double elapsed = now_ms() - begun;

    for (int pass = 0; pass < passes && has_ring; pass++)
        for (int i = 0; i < step_count; i++)
            if (steps[i].kind == USE) checksum += *at(steps[i].from, pass);
    for (int task = 0; task < task_count; task++) checksum += *at(buffer_of(task, OUTPUT), passes - 1);
    printf("elapsed_ms=%.3f checksum=%u\n", elapsed, checksum);
}
