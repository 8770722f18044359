// A source whose trace is the saved one on standard input. It prints explain's report of it or, given any argument, how
// far the replay's length is from the measured one, in percent: as explain replays it, and then unaided.
#include <math.h>

#include "explain/explain.h"
#include "explain/trials/trials.h"
#include "file.h"

// A longer wait is not the usual delay of starting or waking.
#define LONG_WAIT (50 * MICROSECOND)

void trace_collect(void) { load_trace(stdin); }
const char *trace_notice(void) { return ""; }

static double error_percent(const Evidence *evidence) {
    const Model *model = evidence->model;
    Nanos measured = 0;
    for (int i = 0; i < model->episode_count; i++)
        measured += model->episodes[i].busy.end - model->episodes[i].busy.start;
    Replayer replayer = new_replayer(model, evidence->baseline);
    const Nanos replayed = replay(&replayer, &(Change){.scope = {0, trace.call_count, NONE}, .left_out = NOTHING});
    free_replayer(&replayer);
    return 100 * fabs((double)replayed / (double)measured - 1);
}

// The model keeps as a fixed delay whatever wait it cannot explain, which alone would nearly reproduce any trace.
// Without the long ones, only its edges and resources can. Staging, waking a host function and trimming a pool are real
// costs.
static void drop_unexplained_waits(const Evidence *evidence) {
    for (int i = 0; i < trace.op_count; i++) {
        Nanos *lag = &evidence->model->ops[i].lag;
        if (!trace.ops[i].pageable && trace.ops[i].kind != OP_HOST_FUNCTION) *lag = min(*lag, LONG_WAIT);
    }
    for (int i = 0; i < trace.call_count; i++) {
        Nanos *waking = &evidence->baseline->call_lengths[call_node(i, RETURNED)];
        if (trace.calls[i].role == CALL_SYNC && !(evidence->suspects->of_call[i] & only(SET_UP_ONCE)))
            *waking = min(*waking, LONG_WAIT);
    }
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        report_at_exit();
        return 0;
    }
    request.holds_faults = true;
    trace_collect();
    const Evidence evidence = gather_evidence();
    printf("%.2f ", error_percent(&evidence));
    drop_unexplained_waits(&evidence);
    printf("%.2f\n", error_percent(&evidence));
}
