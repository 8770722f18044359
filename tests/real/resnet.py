"""Trains ResNet-50. slow: pageable batches, and .item() in every step. starved: one slow worker loads them."""

import time

import torch
import torchvision

from common import MODE, rounds, setting, timed


class Images(torch.utils.data.Dataset):
    def __init__(self):
        self.pool = torch.randn(16, 3, 224, 224)

    def __len__(self):
        return 1 << 20

    def __getitem__(self, index):
        if MODE == "starved":
            time.sleep(0.0008)  # as decoding a JPEG would
        return self.pool[index % 16], index % 1000


is_pinned = MODE != "slow"
workers = 1 if MODE == "starved" else 8
loader = torch.utils.data.DataLoader(Images(), batch_size=128, num_workers=workers, pin_memory=is_pinned)
model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
batches = iter(loader)


def train(steps):
    total = 0
    for _ in range(steps):
        images, labels = next(batches)
        images = images.to("cuda", non_blocking=is_pinned).contiguous(memory_format=torch.channels_last)
        labels = labels.to("cuda", non_blocking=is_pinned)
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item() if MODE == "slow" else loss.detach()


train(5)
for _ in rounds():
    with timed(torch.cuda.synchronize):
        train(setting("STEPS", 24))
