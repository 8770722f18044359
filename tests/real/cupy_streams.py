"""A pipeline in CuPy, in three streams, with a kernel of its own. slow: each download blocks the host."""

import cupy
import cupyx
import numpy

from common import MODE, setting, timed

COUNT = 1 << 22
shape = cupy.ElementwiseKernel(
    "float32 x", "float32 y", "y = x; for (int k = 0; k < 60; k++) y = cosf(y) * 0.9f;", "shape"
)


class Slot:
    def __init__(self):
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.host_in = cupyx.zeros_pinned(COUNT, numpy.float32)
        self.host_out = cupyx.empty_pinned(COUNT, numpy.float32)
        self.source = cupy.empty(COUNT, numpy.float32)
        self.result = cupy.empty(COUNT, numpy.float32)


def run(steps):
    for step in range(steps):
        slot = slots[step % len(slots)]
        with slot.stream:
            slot.source.set(slot.host_in, stream=slot.stream)
            shape(slot.source, slot.result)
            slot.result.get(stream=slot.stream, out=slot.host_out, blocking=MODE == "slow")


slots = [Slot() for _ in range(3)]
run(3)
with timed(cupy.cuda.Device().synchronize):
    run(setting("STEPS", 300))
