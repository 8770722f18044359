"""Classifies pinned batches with a vision transformer. slow: uploads in the same stream. fixed: in a side stream."""

import timm
import torch

from common import MODE, setting, timed

torch.set_grad_enabled(False)
model = timm.create_model("vit_small_patch16_224").eval().cuda().bfloat16()
batches = [torch.ones(128, 3, 224, 224).pin_memory() for _ in range(3)]
main = torch.cuda.current_stream()
uploads = main if MODE == "slow" else torch.cuda.Stream()


def classify(steps):
    answers = []
    for step in range(steps):
        with torch.cuda.stream(uploads):
            images = batches[step % len(batches)].to("cuda", non_blocking=True)
        if MODE != "slow":
            main.wait_stream(uploads)
            images.record_stream(main)
        answers.append(model(images.bfloat16()).argmax(1))
    return answers


classify(4)
with timed(torch.cuda.synchronize):
    classify(setting("STEPS", 30))
