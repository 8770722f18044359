# A right training loop with a prefetching loader. Bare, it reads the loss in every step; "fixed" reads it once.
import sys
import time

import torch
from torch.utils.data import DataLoader, TensorDataset

fixed = sys.argv[1:] == ["fixed"]
torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
data = TensorDataset(torch.randn(4, 8192, 1024), torch.randint(10, (4, 8192)))
batches = list(DataLoader(data, batch_size=None, pin_memory=True))
side, main = torch.cuda.Stream(), torch.cuda.current_stream()
total = 0
start = time.perf_counter()
for batch in batches * 8:
    with torch.cuda.stream(side):
        x, y = (tensor.to("cuda", non_blocking=True) for tensor in batch)
    main.wait_stream(side)
    x.record_stream(main), y.record_stream(main)
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    total += loss.detach() if fixed else loss.item()
total = float(total)
print(f"elapsed_ms={(time.perf_counter() - start) * 1e3:.2f} result={'ok' if 0 < total < 1000 else 'wrong'}")
