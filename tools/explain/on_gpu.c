// The library that the CUDA driver loads into any program when CUDA_INJECTION64_PATH names it.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../gpu/python/python.h"
#include "explain.h"

static sem_t dying, reported;
static pid_t reporter_process;

static void *report_when_dying(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (sem_wait(&dying) != 0) continue;
    report();
    sem_post(&reported);
    return unused;
}

// The thread that got the signal may hold a lock of the driver's or of malloc's, so another reports, for a limited
// time.
static void report_and_die(int signal_number) {
    struct timespec limit;
    if (request.ending_signal) return;
    request.ending_signal = signal_number;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PATIENCE_S;
    alarm(2 * PATIENCE_S);  // finding the crash's line needs malloc too
    if (signal_number == SIGSEGV || signal_number == SIGBUS) trace_crash();
    if (getpid() == reporter_process && sem_post(&dying) == 0)
        while (sem_timedwait(&reported, &limit) != 0 && errno == EINTR) continue;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void say_why_lines_are_missing(void) {
    if (getpid() == reporter_process && python_notice()) fprintf(stderr, "explain: %s\n", python_notice());
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    const char *refusal = trace_whole_run();
    atexit(say_why_lines_are_missing);  // which runs after the report
    report_at_exit();
    if (refusal) {
        fprintf(stderr, "explain: %s, so there will be no report. For a .cu file, try --sim.\n", refusal);
        tell_launcher("refused");
        return 1;
    }
    pthread_t reporter;
    sem_init(&dying, 0, 0);
    sem_init(&reported, 0, 0);
    reporter_process = getpid();
    if (pthread_create(&reporter, NULL, report_when_dying, NULL) == 0) on_fatal_signals(report_and_die);
    return 1;
}
