"""Encodes a sentence with a small recurrent network. slow: launches every kernel. fixed: replays a graph."""

import torch

from common import MODE, setting, timed

WIDTH = 256
torch.set_grad_enabled(False)
of_input = torch.randn(2, WIDTH, WIDTH, device="cuda") / 16
of_state = torch.randn(2, WIDTH, WIDTH, device="cuda") / 16
words = torch.randn(12, 32, WIDTH, device="cuda")


def encode():
    state = torch.zeros(32, WIDTH, device="cuda")
    for word in words:
        gate = torch.sigmoid(word @ of_input[0] + state @ of_state[0])
        proposal = torch.tanh(word @ of_input[1] + state @ of_state[1])
        state = (1 - gate) * proposal + gate * state
    return state


step = encode
step()
if MODE != "slow":
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = encode()
    step = graph.replay
    step()
with timed(torch.cuda.synchronize):
    for _ in range(setting("STEPS", 40)):
        step()
