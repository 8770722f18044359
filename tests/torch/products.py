"""Scenes for --races in which tensor-core kernels use bulk copies: products.py SCENE [racy]."""

import sys

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

is_racy = sys.argv[2:] == ["racy"]
main = torch.cuda.current_stream()
side = torch.cuda.Stream()


def ones(*shape):
    return torch.ones(shape, device="cuda", dtype=torch.bfloat16)


def prefetch(tensor):
    """Fills the tensor with twos from the side stream. The racy run does not wait for that."""
    twos = torch.full_like(tensor, 2, device="cpu").pin_memory()
    side.wait_stream(main)
    with torch.cuda.stream(side):
        tensor.copy_(twos, non_blocking=True)
    if not is_racy:
        main.wait_stream(side)


def weight():
    inputs, weights = ones(512, 1024), ones(768, 1024)
    prefetch(weights[700:])
    return functional.linear(inputs, weights)[-1, -1].item() == 2048


def result():
    product = ones(512, 256) @ ones(256, 384)
    if not is_racy:
        side.wait_stream(main)
    with torch.cuda.stream(side):
        return product.max().item() == 256


def halves():
    """Two streams share their inputs, and each writes half of every row. In the racy run the halves overlap."""
    inputs, weights, product = ones(256, 8192), ones(8192, 256), ones(256, 512)
    middle = 248 if is_racy else 256
    side.wait_stream(main)
    torch.mm(inputs, weights, out=product[:, :256])
    with torch.cuda.stream(side):
        torch.mm(inputs, weights, out=product[:, middle : middle + 256])
    main.wait_stream(side)
    return product.min().item() == 8192


def attention():
    query, key, value = (ones(2, 4, 256, 64) for _ in range(3))
    prefetch(value)
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return functional.scaled_dot_product_attention(query, key, value).min().item() == 2


def convolution():
    images = ones(32, 64, 56, 56).contiguous(memory_format=torch.channels_last)
    filters = ones(128, 64, 3, 3).contiguous(memory_format=torch.channels_last)
    prefetch(images)
    return functional.conv2d(images, filters, padding=1).max().item() == 2 * 64 * 9


def graph():
    inputs, weights = ones(512, 256), ones(256, 384)
    product = inputs @ weights
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        torch.mm(inputs, weights, out=product)
    prefetch(weights)
    captured.replay()
    return product.min().item() == 512


def offload():
    """Each layer's input is downloaded while the layer reads it. The racy run lets its memory be used again."""
    weights = ones(512, 512) / 512
    activation = ones(1024, 512)
    kept = [torch.empty_like(activation, device="cpu").pin_memory() for _ in range(6)]
    for layer, copy in enumerate(kept):
        side.wait_stream(main)
        with torch.cuda.stream(side):
            copy.copy_(activation, non_blocking=True)
        if not is_racy:
            activation.record_stream(side)
        activation = activation @ weights if layer % 3 else activation.relu()
    torch.cuda.synchronize()
    return all(copy.min().item() == 1 for copy in kept)


def number():
    """Numbers of several types have small pinned buffers on one page. The racy run reads one without a wait."""
    total = ones(64).sum()
    early = total.to("cpu", non_blocking=True) if is_racy else total.cpu()
    return early.item() == total.item() == total.double().item() == 64


def training():
    """Mixed precision, with each batch uploaded from the side stream."""
    stem = torch.nn.Sequential(torch.nn.Conv2d(64, 64, 3, padding=1), torch.nn.Conv2d(64, 128, 3, stride=2, padding=1))
    layer = torch.nn.TransformerEncoderLayer(128, 2, 512, dropout=0, batch_first=True)
    model = torch.nn.ModuleList([stem, layer]).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batches = [torch.randn(8, 64, 32, 32).pin_memory() for _ in range(3)]
    for batch in batches:
        with torch.cuda.stream(side):
            images = batch.to("cuda", non_blocking=True)
        main.wait_stream(side)
        images.record_stream(main)
        with torch.autocast("cuda", torch.bfloat16):
            loss = layer(stem(images).flatten(2).transpose(1, 2)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.isfinite().item()


is_right = globals()[sys.argv[1]]()
torch.cuda.synchronize()
print(f"result={'ok' if is_right else 'wrong'}")
