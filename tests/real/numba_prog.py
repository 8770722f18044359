"""A pipeline in Numba, in four streams. slow: one launch is given no stream."""

import math

import numpy

from common import MODE, setting, timed

# Some versions of numba-cuda ask for names that NumPy no longer has.
vars(numpy).update(row_stack=numpy.vstack, trapz=numpy.trapezoid, in1d=lambda a, b: numpy.isin(a, b).ravel())

from numba import cuda

COUNT = 1 << 23
THREADS = 256


@cuda.jit
def simulate(source, result):
    index = cuda.grid(1)
    value = source[index]
    for _ in range(150):
        value = math.sin(value) + numpy.float32(0.1)
    result[index] = value


@cuda.jit
def scale(values):
    values[cuda.grid(1)] *= numpy.float32(2)


class Slot:
    def __init__(self):
        self.stream = cuda.stream()
        self.host_in = cuda.pinned_array(COUNT, numpy.float32)
        self.host_out = cuda.pinned_array(COUNT, numpy.float32)
        self.source = cuda.device_array(COUNT, numpy.float32, stream=self.stream)
        self.result = cuda.device_array(COUNT, numpy.float32, stream=self.stream)
        self.host_in[:] = 1


def run(steps):
    for step in range(steps):
        slot = slots[step % len(slots)]
        slot.source.copy_to_device(slot.host_in, stream=slot.stream)
        simulate[COUNT // THREADS, THREADS, slot.stream](slot.source, slot.result)
        scale[COUNT // THREADS, THREADS, 0 if MODE == "slow" else slot.stream](slot.result)
        slot.result.copy_to_host(slot.host_out, stream=slot.stream)


slots = [Slot() for _ in range(4)]
run(4)
with timed(cuda.synchronize):
    run(setting("STEPS", 500))
