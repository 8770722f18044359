"""Generates text with a Llama model. slow: launches every kernel for every token. fixed: replays a graph."""

import torch
from transformers import LlamaConfig, LlamaForCausalLM, StaticCache

from common import MODE, rounds, setting, timed

PROMPT = 64
tokens = setting("STEPS", 40)
config = LlamaConfig(
    hidden_size=2048, intermediate_size=5632, num_hidden_layers=16, num_attention_heads=16, num_key_value_heads=4
)
torch.backends.cuda.enable_cudnn_sdp(False)
torch.set_grad_enabled(False)
torch.set_default_dtype(torch.bfloat16)
with torch.device("cuda"):
    model = LlamaForCausalLM(config).eval()
prompt = torch.randint(3, 32000, (1, PROMPT), device="cuda")


def generate(count):
    mask = torch.ones_like(prompt)
    model.generate(prompt, attention_mask=mask, max_new_tokens=count, min_new_tokens=count, pad_token_id=0)


def capture_step():
    cache = StaticCache(config=config, max_cache_len=PROMPT + tokens + 16)
    token = model(prompt, past_key_values=cache, use_cache=True).logits[:, -1:].argmax(-1)
    position = torch.tensor([[PROMPT]], device="cuda")
    slots = torch.arange(PROMPT + tokens + 16, device="cuda")

    def step():
        mask = (slots <= position)[None, None]
        result = model(token, position_ids=position, attention_mask=mask, past_key_values=cache, use_cache=True)
        token.copy_(result.logits[:, -1:].argmax(-1))
        position.add_(1)

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
        step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph, token, step  # the graph uses the tensors that `step` keeps


if MODE == "slow":
    generate(3)
    for _ in rounds():
        with timed(torch.cuda.synchronize):
            generate(tokens)
else:
    graph, token, step = capture_step()
    with timed(torch.cuda.synchronize):
        for _ in range(tokens):
            graph.replay()
            token.item()
