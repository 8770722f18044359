// Makes a site of the user's lines on the calling thread's Python stack.
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../trace/trace.h"
#include "frames.h"
#include "owners.h"
#include "python.h"

typedef struct {
    char *path;
    Owner owner;
    uint32_t number;
} File;

// A line, and some of those that called it. There is one Chain for each such list, and so one site.
typedef struct {
    SiteLines lines;
    Site site;
    uintptr_t last;  // the file's and the line's number, of the outermost
    void *longer;    // the chains that have one more caller, by their `last`
} Chain;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // over all that changes in this file
static Chain no_lines;
static bool is_interpreter, can_read_frames;

// ---- A cache, since every CUDA call asks about each of its frames

// Whole words, since the compiler would compare two halves through memory, which triples the time of a site.
typedef struct {
    const char *code;
    uint64_t serial, instruction;
    const Chain *called;  // NULL asks for the code's File. Otherwise, for this chain with the instruction's line added
} Question;

typedef struct {
    Question question;
    void *answer;
} Entry;

// A training step asks some thousands of questions. A program that compiles code without end fills any cache, so this
// one is emptied when it is half full.
enum { CACHE_BITS = 16, CACHE_SIZE = 1 << CACHE_BITS };
static Entry *cache;
static int cached_count;

static inline Entry *entry_for(Question question) {
    const uint64_t mixed =
        (uintptr_t)question.code + question.serial + 31 * (uintptr_t)question.called + (question.instruction << 24);
    for (size_t i = mixed * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS);; i = (i + 1) % CACHE_SIZE) {
        const Question *held = &cache[i].question;
        const bool is_same = held->code == question.code && held->serial == question.serial &&
                             held->instruction == question.instruction && held->called == question.called;
        if (is_same || !held->code) return &cache[i];
    }
}

static void *remember(Question question, void *answer) {
    if (++cached_count > CACHE_SIZE / 2) {
        memset(cache, 0, CACHE_SIZE * sizeof *cache);
        cached_count = 1;
    }
    *entry_for(question) = (Entry){question, answer};
    return answer;
}

// ---- From frames to lines

static int by_path(const void *a, const void *b) { return strcmp(((const File *)a)->path, ((const File *)b)->path); }

static File *look_up_file(const Frame *frame) {
    static void *files;
    static uint32_t file_count;
    File wanted = {.path = path_of(frame)};
    File **found = tfind(&wanted, &files, by_path);
    if (found) {
        free(wanted.path);
        return *found;
    }
    File *file = copy_of(&(File){wanted.path, owner_of(wanted.path), file_count++}, sizeof *file);
    tsearch(file, &files, by_path);
    return file;
}

static inline const File *file_of(const Frame *frame) {
    const Question question = {.code = frame->code, .serial = frame->serial};
    const File *file = entry_for(question)->answer;
    return file ? file : remember(question, look_up_file(frame));
}

// A line that calls itself, as one with a lambda does, is listed once.
static Chain *look_up_chain(Chain *called, const File *file, int line) {
    const uintptr_t place = (uintptr_t)file->number << 32 | (uint32_t)line;
    if (line <= 0 || place == called->last) return called;
    Chain *chain = value_in(&called->longer, place);
    if (chain) return chain;
    chain = copy_of(&(Chain){.lines = called->lines, .last = place}, sizeof *chain);
    chain->lines.lines[chain->lines.count++] = format("%s:%d", basename(file->path), line);
    chain->site = site_with_lines(&chain->lines);
    *slot_in(&called->longer, place) = chain;
    return chain;
}

static Chain *with_caller(Chain *called, const Frame *frame, const File *file) {
    const Question question = {frame->code, frame->serial, instruction_of(frame), called};
    Chain *chain = entry_for(question)->answer;
    return chain ? chain : remember(question, look_up_chain(called, file, line_of(frame)));
}

// The installed package that was run stands in for the user's files, if the stack has none of them.
static Site site_from(Frame frame) {
    Chain *users = &no_lines, *programs = &no_lines;
    do {
        const File *file = file_of(&frame);
        if (file->owner == USERS_FILE) users = with_caller(users, &frame, file);
        if (file->owner == PROGRAMS_FILE && programs->lines.count < MAX_SITE_LINES)
            programs = with_caller(programs, &frame, file);
    } while (users->lines.count < MAX_SITE_LINES && step_to_caller(&frame));
    return users->site ? users->site : programs->site;
}

// ---- Threads

// A helper is a thread that C code started, such as PyTorch's for the backward pass. It may call Python too, but its
// stack does not begin in the standard library, as that of a threading.Thread does.
typedef enum { UNKNOWN_THREAD, MAIN_THREAD, PYTHON_THREAD, HELPER_THREAD } ThreadKind;

static ThreadKind kind_of_this_thread(void) {
    Frame frame;
    if (gettid() == getpid()) return MAIN_THREAD;
    if (!innermost_frame(&frame)) return HELPER_THREAD;
    const File *outermost = NULL;
    do {
        const File *file = file_of(&frame);
        if (strcmp(file->path, "<shim>") != 0) outermost = file;  // 3.12 puts this wherever C has called Python
    } while (step_to_caller(&frame));
    return outermost && outermost->owner == PYTHONS_FILE ? PYTHON_THREAD : HELPER_THREAD;
}

// A helper works for a thread that stands at the line of its latest CUDA call, such as "loss.backward()". That thread
// is taken to be the main one, until the others have made more calls without it than it takes to fetch a few batches.
static Site helped_site;

static void note_for_helpers(Site site, ThreadKind thread) {
    enum { MOST_CALLS_TO_FETCH = 32 };
    static int calls_to_pass_over;
    if (thread == MAIN_THREAD) calls_to_pass_over = MOST_CALLS_TO_FETCH;
    if (thread == MAIN_THREAD || !calls_to_pass_over)
        helped_site = site;
    else
        calls_to_pass_over--;
}

static Site this_threads_site(void) {
    static _Thread_local ThreadKind thread;
    Frame frame;
    if (thread == UNKNOWN_THREAD) thread = kind_of_this_thread();
    const Site site = innermost_frame(&frame) ? site_from(frame) : 0;
    if (site && thread != HELPER_THREAD) note_for_helpers(site, thread);
    return !site && thread == HELPER_THREAD && is_interpreter ? helped_site : site;
}

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }

// In a compiled program that has Python inside it, a call that no Python line made has its C line.
static bool find_python_site(Site *site) {
    *site = 0;
    if (can_read_frames) {
        take_lock();
        *site = this_threads_site();
        release_lock();
    }
    return *site || is_interpreter;
}

__attribute__((constructor)) static void look_for_python(void) {
    if (!python_version()) return;
    is_interpreter = is_python_program();
    can_read_frames = learn_frame_layout();
    cache = allocate(CACHE_SIZE, sizeof *cache);
    if (is_interpreter) read_command_line();
    pthread_atfork(take_lock, release_lock, release_lock);  // a loader's workers are forked while other threads run
    find_script_site = find_python_site;
}

const char *python_notice(void) {
    if (!is_interpreter || can_read_frames) return NULL;
    return format(
        "The lines of a Python %s program cannot be read, so none is named. To see them, use Python 3.12 to 3.15.",
        python_version());
}
