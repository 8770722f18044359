"""late: only the marked part matters, and it comes after a long first phase. profiler: it uses torch.profiler."""

import torch

from common import MODE, setting

if MODE == "late":
    layer = torch.nn.Linear(256, 256).cuda()
    small = torch.ones(8, 256, device="cuda")
    large = torch.ones(1 << 24)
    with torch.no_grad():
        for _ in range(setting("STEPS", 2000)):
            layer(small)
    torch.cuda.synchronize()
    torch.cuda.profiler.start()
    torch.cuda.nvtx.range_push("mine")
    for _ in range(50):
        large.to("cuda").sum().item()
    torch.cuda.nvtx.range_pop()
    torch.cuda.profiler.stop()
else:
    values = torch.ones(1 << 24, device="cuda")
    with torch.profiler.profile() as profiler:
        for _ in range(50):
            values.add_(1).sum().item()
    print("its own profiler saw", sum(event.device_type.name == "CUDA" for event in profiler.events()), "GPU events")
    for _ in range(500):
        values.add_(1).sum().item()
