# A tensor is dropped while a side stream still reads it, and its memory goes to the next one; "fixed" adds
# record_stream.
import sys

import torch

side = torch.cuda.Stream()
out = torch.zeros(1 << 20, device="cuda")
a = torch.ones(1 << 20, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    torch.cuda._sleep(20_000_000)
    torch.mul(a, 2, out=out)
if sys.argv[1:] == ["fixed"]:
    a.record_stream(side)
del a
b = torch.full((1 << 20,), 5.0, device="cuda")
torch.cuda.synchronize()
print(f"result={'ok' if out.max().item() == 2 else 'wrong'}")
