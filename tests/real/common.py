"""Shared by these programs. The first argument chooses the mistake or its repair."""

import contextlib
import os
import sys
import time

MODE = sys.argv[1] if len(sys.argv) > 1 else "slow"


def setting(name, default):
    return int(os.environ.get(name, default))


@contextlib.contextmanager
def timed(synchronize):
    synchronize()
    start = time.perf_counter()
    yield
    synchronize()
    print(f"elapsed_ms={(time.perf_counter() - start) * 1e3:.1f}", flush=True)


def rounds():
    """One round; or for tools/bench/tracing, which sets TRACER, a round for each line of input."""
    if "TRACER" not in os.environ:
        yield
        return
    if os.environ["TRACER"] == "torch.profiler":
        import torch

        profiler = torch.profiler.profile()
        profiler.start()
    yield from sys.stdin
    os._exit(0)  # both tracers would now take seconds to sum up
