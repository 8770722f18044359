"""Solves for a plate's temperature with CuPy. slow: reads the error in every step."""

import cupy

from common import MODE, setting, timed

plate = cupy.zeros((2048, 2048), cupy.float32)
plate[0] = 1


def solve(steps):
    errors = []
    for _ in range(steps):
        inner = 0.25 * (plate[2:, 1:-1] + plate[:-2, 1:-1] + plate[1:-1, 2:] + plate[1:-1, :-2])
        error = cupy.abs(inner - plate[1:-1, 1:-1]).max()
        errors.append(float(error) if MODE == "slow" else error)
        plate[1:-1, 1:-1] = inner


solve(3)
with timed(cupy.cuda.Device().synchronize):
    solve(setting("STEPS", 200))
