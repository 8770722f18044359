# The CPU sums a tensor whose non_blocking download has not ended; "fixed" waits first.
import sys

import torch

host = torch.zeros(1 << 20, pin_memory=True)
a = torch.ones(1 << 20, device="cuda")
torch.cuda._sleep(20_000_000)
host.copy_(a, non_blocking=True)
if sys.argv[1:] == ["fixed"]:
    torch.cuda.current_stream().synchronize()
print(f"result={'ok' if host.sum().item() == 1 << 20 else 'wrong'}")
