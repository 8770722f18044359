// Runs random programs on the simulator, and checks it against a happens-before graph that is built here, edge by
// edge from CUDA's rules, and closed by brute force.
//   property FIRST_SEED COUNT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seeded.h"
#include "sim/schedule/schedule.h"

enum { ACTIONS = 48, MAX_NODES = 4 * ACTIONS, STREAMS = 5, EVENTS = 3, BUFFERS = 4, BYTES = 192 };
enum { PINNED_BUFFERS = 2 };     // the first ones; the rest are on the device
enum { RACY = 10, CLEAN = 11 };  // exit codes of a program that passed

typedef struct {
    int buffer, first, count, stride;
    Access access;
} Use;

// A piece of work, or a moment of the host's.
typedef struct {
    int stream;  // NONE for the host
    int op;      // index into trace.ops, or NONE
    Nanos added;
    Use uses[2];
    int use_count;
} Node;

typedef struct {
    Node node;
    int delay;
} KernelArguments;

static Node nodes[MAX_NODES];
static int node_count, host_node;
static bool before[MAX_NODES][MAX_NODES], reported[MAX_NODES][MAX_NODES];

// A stream that is destroyed and made anew gets a new identity. Identity 0 is the legacy stream.
static cudaStream_t streams[STREAMS];
static int identities[STREAMS], identity_count;
static bool is_blocking[STREAMS + ACTIONS];
static cudaEvent_t events[EVENTS];
static int records[EVENTS];
static char *buffers[BUFFERS];

static unsigned long seed;
static bool avoids_races;

static void require(bool holds, const char *problem, int a, int b) {
    if (holds) return;
    printf("seed %lu: %s (nodes %d and %d)\n", seed, problem, a, b);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

static void succeed(cudaError_t error) { require(!error, cudaGetErrorName(error), node_count - 1, NONE); }

// ---- The graph

static void add_edge(int from, int to) {
    if (from == NONE) return;
    before[from][to] = true;
    for (int i = 0; i < from; i++) before[i][to] |= before[i][from];
}

static bool streams_are_ordered(int a, int b) {
    return a == b || (a == 0 && is_blocking[b]) || (b == 0 && is_blocking[a]);
}

static int add_node(int stream) {
    const int node = node_count++;
    nodes[node] = (Node){.stream = stream, .op = NONE, .added = trace_now()};
    if (node) add_edge(host_node, node);
    if (stream == NONE) return host_node = node;
    for (int i = 0; i < node; i++)
        if (nodes[i].stream != NONE && streams_are_ordered(nodes[i].stream, stream)) add_edge(i, node);
    return node;
}

static void host_follows_stream(int stream) {
    add_node(NONE);
    for (int i = 0; i < host_node; i++)
        if (nodes[i].stream == stream || (nodes[i].stream != NONE && stream == 0 && is_blocking[nodes[i].stream]))
            add_edge(i, host_node);
}

static bool covers(const Use *use, int byte) {
    const int offset = byte - use->first;
    return offset >= 0 && offset % use->stride == 0 && offset / use->stride < use->count;
}

static bool conflict_at(const Node *a, const Node *b, int buffer, int byte) {
    for (const Use *x = a->uses; x < a->uses + a->use_count; x++)
        for (const Use *y = b->uses; y < b->uses + b->use_count; y++)
            if (x->buffer == buffer && y->buffer == buffer && covers(x, byte) && covers(y, byte) &&
                (x->access == WRITE || x->access != y->access))
                return true;
    return false;
}

static bool race_at(int a, int b, int buffer, int byte) {
    return !before[a][b] && conflict_at(&nodes[a], &nodes[b], buffer, byte);
}

static bool race(int a, int b) {
    for (int i = 0; i < nodes[a].use_count; i++)
        for (int byte = 0; byte < BYTES; byte++)
            if (race_at(a, b, nodes[a].uses[i].buffer, byte)) return true;
    return false;
}

// Half the programs leave out whatever would race, so that false alarms have nowhere to hide.
static bool keep_last_node(void) {
    const int node = node_count - 1;
    for (int i = 0; avoids_races && i < node; i++) {
        if (!race(i, node)) continue;
        nodes[node].use_count = 0;
        if (nodes[node].stream == NONE) return false;
        for (int j = 0; j < node; j++) before[j][node] = false;
        node_count--;
        return false;
    }
    return true;
}

// ---- What the simulator reports

// The host's accesses give their node as their site, so the linker's stand-in for add_fault can name both nodes.
static int node_of(Party party) {
    for (int i = node_count - 1; party.name && i >= 0; i--)
        if (nodes[i].op != NONE && nodes[i].added < party.issued) return i;
    return (int)party.site;
}

void __wrap_add_fault(Finding fault, Nanos when);

void __wrap_add_fault(Finding fault, Nanos when) {
    if (fault.kind == UNINITIALIZED) return;
    const int first = node_of(fault.other), second = node_of(fault.subject);
    require(fault.kind == RACE && first < second && when == fault.subject.issued, "a wrong report", first, second);
    reported[first][second] = true;
}

// ---- The random program

void __tsan_read1(void *address);
void __tsan_write1(void *address);

static void run_thread(Thread *thread) {
    const KernelArguments *arguments = (const void *)cpu.arguments;
    __sim_sleep_thread(arguments->delay);
    for (const Use *use = arguments->node.uses; use < arguments->node.uses + arguments->node.use_count; use++) {
        for (int i = 0; i < use->count; i++) {
            char *byte = buffers[use->buffer] + use->first + i * use->stride;
            if (use->access == ATOMIC)
                __sim_atomic_access(byte, 1, run_thread, SIM_ADD, false);
            else
                (use->access == READ ? __tsan_read1 : __tsan_write1)(byte);
        }
    }
    __sim_end_thread(thread);
}

static Use random_use(int buffer, int count, int stride, Access access) {
    return (Use){buffer, below(BYTES - (count - 1) * stride), count, stride, access};
}

// Call this before issuing, since the simulator may report the operation before the call returns.
static Node *add_operation(int slot) {
    Node *node = &nodes[add_node(identities[slot])];
    node->op = trace.op_count;
    return node;
}

static void launch_kernel(int slot) {
    Node *node = add_operation(slot);
    for (int count = 1 + below(2); node->use_count < count; node->use_count++) {
        const int buffer = below(BUFFERS), length = 1 + below(40), stride = 1 + below(3);
        node->uses[node->use_count] = random_use(buffer, length, stride, (Access)below(3));
    }
    if (!keep_last_node()) return;
    const KernelArguments arguments = {*node, below(200000)};
    __sim_set_launch((uint3){1, 1, 1}, (uint3){1, 1, 1}, 0, streams[slot]);
    static SimKernel kernel = {.name = "random", .most_threads = 1};
    __sim_launch(&kernel, (void (*)(void))run_thread, &arguments, sizeof arguments);
    __sim_end_launch();
    succeed(cudaGetLastError());
}

static void copy(int slot, bool async) {
    const int from = below(BUFFERS), count = 1 + below(80);
    const int to = from < PINNED_BUFFERS ? PINNED_BUFFERS + below(BUFFERS - PINNED_BUFFERS)
                                         : (from + 1 + below(BUFFERS - 1)) % BUFFERS;
    Node *node = add_operation(slot);
    node->uses[node->use_count++] = random_use(from, count, 1, READ);
    node->uses[node->use_count++] = random_use(to, count, 1, WRITE);
    if (!keep_last_node()) return;
    char *target = buffers[to] + node->uses[1].first, *source = buffers[from] + node->uses[0].first;
    succeed(async ? cudaMemcpyAsync(target, source, count, cudaMemcpyDefault, streams[slot])
                  : cudaMemcpy(target, source, count, cudaMemcpyDefault));
    if (!async && (from < PINNED_BUFFERS || to < PINNED_BUFFERS)) host_follows_stream(0);
}

static void touch_on_host(void) {
    Node *node = &nodes[add_node(NONE)];
    const int buffer = below(PINNED_BUFFERS), count = 1 + below(40);
    const Use use = node->uses[node->use_count++] = random_use(buffer, count, 1, (Access)below(2));
    if (keep_last_node()) host_access((uintptr_t)buffers[buffer] + use.first, count, use.access, host_node);
}

static void create_stream(int slot) {
    identities[slot] = ++identity_count;
    is_blocking[identity_count] = below(2);
    const unsigned flags = is_blocking[identity_count] ? cudaStreamDefault : cudaStreamNonBlocking;
    succeed(cudaStreamCreateWithPriority(&streams[slot], flags, -below(3)));
}

static void wait_on_host(int slot, int event) {
    const int first_new = node_count;
    switch (below(5)) {
        case 0:
            succeed(cudaStreamSynchronize(streams[slot]));
            host_follows_stream(identities[slot]);
            break;
        case 1:
            succeed(cudaEventSynchronize(events[event]));
            add_edge(records[event], add_node(NONE));
            break;
        case 2:
            if (cudaEventQuery(events[event]) == cudaSuccess) add_edge(records[event], add_node(NONE));
            break;
        case 3:
            if (slot && cudaStreamQuery(streams[slot]) == cudaSuccess) host_follows_stream(identities[slot]);
            break;
        default:
            succeed(cudaDeviceSynchronize());
            add_node(NONE);
            for (int i = 0; i < first_new; i++) add_edge(i, host_node);
    }
    for (int i = 0; i < node_count; i++) {
        if (nodes[i].op == NONE) continue;
        require(knows(trace_state().host, trace.order.steps[nodes[i].op].stamp) == before[i][host_node],
                "the host's order differs", i, host_node);
        require(!before[i][host_node] || computer.ops[nodes[i].op]->done, "a wait returned too soon", i, host_node);
    }
}

static void act(void) {
    const int slot = below(STREAMS), event = below(EVENTS), choice = below(20);
    if (choice < 5) {
        launch_kernel(slot);
    } else if (choice < 8) {
        copy(slot, true);
    } else if (choice < 9) {
        copy(0, false);
    } else if (choice < 12) {
        records[event] = (int)(add_operation(slot) - nodes);
        succeed(cudaEventRecord(events[event], streams[slot]));
    } else if (choice < 15) {
        if (records[event] != NONE) add_edge(records[event], (int)(add_operation(slot) - nodes));
        succeed(cudaStreamWaitEvent(streams[slot], events[event], 0));
    } else if (choice < 17) {
        wait_on_host(slot, event);
    } else if (choice < 19) {
        touch_on_host();
    } else if (slot) {
        succeed(cudaStreamDestroy(streams[slot]));
        create_stream(slot);
    } else {
        usleep(below(300));
    }
}

// ---- The comparison

static void check_schedule(int a, int b) {
    if (nodes[a].op == NONE || nodes[b].op == NONE) return;
    require(precedes(&trace.order, nodes[a].op, nodes[b].op) == before[a][b], "the order differs", a, b);
    require(!precedes(&trace.order, nodes[b].op, nodes[a].op), "later work is ordered first", a, b);
    const TraceOp *first = &trace.ops[nodes[a].op], *second = &trace.ops[nodes[b].op];
    const bool apart = first->end <= second->start || second->end <= first->start;
    require(!before[a][b] || first->end <= second->start, "work started too soon", a, b);
    require(!is_transfer(first->kind) || first->kind != second->kind || apart, "two copies shared an engine", a, b);
}

// An access hides the older ones that it follows, so not every racing pair is named. Every byte with a race must be.
static bool check_byte(int buffer, int byte) {
    int first = NONE, second = NONE;
    for (int b = 0; b < node_count; b++) {
        for (int a = 0; a < b && nodes[b].use_count; a++) {
            if (!race_at(a, b, buffer, byte)) continue;
            if (reported[a][b]) return true;
            first = a, second = b;
        }
    }
    require(first == NONE, "a race was missed", first, second);
    return false;
}

static int run_program(void) {
    static const char *const queues[] = {"1", "2", "8"};
    seed_with(seed);
    avoids_races = seed % 2;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", queues[below(3)], 1);
    setenv("SIM_CARD", below(2) ? "large" : "small", 1);
    trace_start();
    for (int i = 0; i < BUFFERS; i++)
        succeed((i < PINNED_BUFFERS ? cudaMallocHost : cudaMalloc)((void **)&buffers[i], BYTES));
    for (int i = 1; i < STREAMS; i++) create_stream(i);
    for (int i = 0; i < EVENTS; i++) {
        succeed(cudaEventCreate(&events[i]));
        records[i] = NONE;
    }
    add_node(NONE);
    for (int i = 0; i < ACTIONS; i++) act();
    trace_collect();

    for (int b = 0; b < node_count; b++) {
        require(nodes[b].op == NONE || computer.ops[nodes[b].op]->done, "work never ran", b, b);
        for (int a = 0; a < b; a++) {
            check_schedule(a, b);
            require(!reported[a][b] || race(a, b), "a false alarm", a, b);
        }
    }
    bool is_racy = false;
    for (int i = 0; i < BUFFERS * BYTES; i++) is_racy |= check_byte(i / BYTES, i % BYTES);
    return is_racy ? RACY : CLEAN;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: property FIRST_SEED COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    int racy = 0, clean = 0;
    seed = strtoul(argv[1], NULL, 10);
    for (int left = atoi(argv[2]); left > 0; left--, seed++) {
        int status = 0;
        if (fork() == 0) _Exit(run_program());  // each program gets a fresh simulator
        wait(&status);
        if (!WIFEXITED(status) || WEXITSTATUS(status) < RACY) {
            printf("seed %lu failed\n", seed);
            return EXIT_FAILURE;
        }
        ++*(WEXITSTATUS(status) == RACY ? &racy : &clean);
    }
    printf("%d with races, %d without\n", racy, clean);
    return EXIT_SUCCESS;
}
