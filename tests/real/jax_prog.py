"""Trains a small network with JAX. slow: its batches are NumPy arrays, and it reads the loss in every step."""

import jax
import numpy

from common import MODE, setting, timed

batches = [numpy.ones((1024, 2048), numpy.float32) for _ in range(4)]
if MODE != "slow":
    batches = [jax.device_put(batch) for batch in batches]
weights = jax.numpy.ones((2048, 2048)) / 2048


def loss_of(weights, batch):
    return jax.numpy.mean(jax.numpy.tanh(jax.numpy.tanh(batch @ weights) @ weights) ** 2)


@jax.jit
def update(weights, batch):
    loss, gradient = jax.value_and_grad(loss_of)(weights, batch)
    return weights - 0.01 * gradient, loss


def train(steps):
    global weights
    for step in range(steps):
        weights, loss = update(weights, batches[step % len(batches)])
        if MODE == "slow":
            float(loss)


train(3)
with timed(lambda: (weights + 0).block_until_ready()):
    train(setting("STEPS", 100))
