// Runs each random program twice: as it is, and with sweeps between its calls. Between each launch and the
// next, both runs must find the same lines racing. What they race with may differ, since a short history drops more
// reads that a later one follows. The programs use few lines and many bytes, so that a sweep finds much to join.
//   sweeps FIRST_SEED COUNT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seeded.h"
#include "sim/schedule/schedule.h"

enum { ACTIONS = 300, GPUS = 2, STREAMS = 4, EVENTS = 4, BUFFERS = 3, BYTES = 32 };

typedef struct {
    unsigned races[ACTIONS + 1];  // by launch: bit 0 for kernels, and one for each of the host's lines
    int kept_operations;
} Outcome;

static Outcome *outcome;
static int launches;
static cudaStream_t streams[STREAMS];  // a stream's or an event's GPU is its index modulo GPUS
static cudaEvent_t events[EVENTS];
static char *buffers[BUFFERS];

void __wrap_add_fault(Finding fault, Nanos when);

void __wrap_add_fault(Finding fault, Nanos when) {
    (void)when;
    if (fault.kind != RACE) abort();
    outcome->races[launches] |= 1u << (fault.subject.name ? 0 : fault.subject.site);
}

void __tsan_read1(void *address);
void __tsan_write1(void *address);

typedef struct {
    char *byte;
    bool writes;
    int delay;
} Arguments;

static void run_thread(Thread *thread) {
    const Arguments *arguments = (const void *)cpu.arguments;
    __sim_sleep_thread(arguments->delay);
    (arguments->writes ? __tsan_write1 : __tsan_read1)(arguments->byte);
    __sim_end_thread(thread);
}

static char *random_byte(void) {
    char *buffer = buffers[below(BUFFERS)];
    return buffer + below(BYTES);
}

static void launch(cudaStream_t stream) {
    static SimKernel kernel = {.name = "random", .most_threads = 1};
    Arguments arguments = {.byte = random_byte()};
    arguments.writes = below(2);
    arguments.delay = below(20000);
    __sim_set_launch((uint3){1, 1, 1}, (uint3){1, 1, 1}, 0, stream);
    __sim_launch(&kernel, (void (*)(void))run_thread, &arguments, sizeof arguments);
    __sim_end_launch();
    launches++;
}

static void act(void) {
    const int stream = below(STREAMS), event = below(EVENTS), buffer = below(BUFFERS), choice = below(100);
    cudaSetDevice(stream % GPUS);
    if (choice < 50) {
        launch(streams[stream]);
    } else if (choice < 75) {
        char *byte = random_byte();
        host_access((uintptr_t)byte, 1, (Access)below(2), 1 + below(2));
    } else if (choice < 83) {
        cudaEventRecord(events[event - event % GPUS + stream % GPUS], streams[stream]);
    } else if (choice < 91) {
        cudaStreamWaitEvent(streams[stream], events[event], 0);
    } else if (choice < 94) {
        cudaEventSynchronize(events[event]);
    } else if (choice < 96) {
        cudaStreamSynchronize(streams[stream]);
    } else if (choice < 97) {
        cudaDeviceSynchronize();
    } else if (choice < 98) {
        launch(0);
    } else if (choice < 99) {
        cudaFreeHost(buffers[buffer]);
        cudaMallocHost((void **)&buffers[buffer], BYTES);
    } else {
        cudaStreamDestroy(streams[stream]);
        cudaStreamCreateWithFlags(&streams[stream], below(2));
    }
}

static void run_program(unsigned long seed, bool sweeps) {
    seed_with(seed);
    setenv("SIM_GPUS", "2", 1);
    for (int i = 0; i < BUFFERS; i++) cudaMallocHost((void **)&buffers[i], BYTES);
    for (int i = 0; i < STREAMS; i++) {
        cudaSetDevice(i % GPUS);
        cudaStreamCreateWithFlags(&streams[i], below(2));
        cudaEventCreate(&events[i]);
    }
    for (int action = 0; action < ACTIONS; action++) {
        act();
        close_windows();
        if (sweeps && action % (1 + seed % 7) == 0) sweep();
    }
    outcome->kept_operations = computer.op_count;
}

// Each run gets a fresh simulator.
static Outcome outcome_of(unsigned long seed, bool sweeps) {
    int status = 0;
    *outcome = (Outcome){0};
    if (fork() == 0) {
        run_program(seed, sweeps);
        _Exit(EXIT_SUCCESS);
    }
    wait(&status);
    if (!status) return *outcome;
    printf("seed %lu crashed\n", seed);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sweeps FIRST_SEED COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    long races = 0, issued = 0, kept = 0;
    outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (unsigned long seed = strtoul(argv[1], NULL, 10), end = seed + atoi(argv[2]); seed < end; seed++) {
        const Outcome plain = outcome_of(seed, false), swept = outcome_of(seed, true);
        for (int i = 0; i <= ACTIONS; i++) {
            races += plain.races[i] != 0;
            if (plain.races[i] == swept.races[i]) continue;
            printf("seed %lu: the races differ after launch %d\n", seed, i);
            return EXIT_FAILURE;
        }
        issued += plain.kept_operations;
        kept += swept.kept_operations;
    }
    printf("%ld %ld %ld\n", races, issued, kept);
    return EXIT_SUCCESS;
}
