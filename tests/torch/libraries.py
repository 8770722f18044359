# Right work in two side streams, in libraries that set themselves up on first use.
import torch

results = []
for stream in [torch.cuda.Stream(), torch.cuda.Stream()] * 2:
    with torch.cuda.stream(stream):
        eye = torch.eye(600, device="cuda")
        results.append(torch.fft.fft2(eye)[0, 0].real + torch.linalg.cholesky(eye).sum() + eye.flatten().cumsum(0)[-1])
torch.cuda.synchronize()
print(f"result={'ok' if all(abs(result - 1800) < 1 for result in results) else 'wrong'}")
