"""The machine's best rate of matrix multiplication in PyTorch, in GFLOP/s."""

import json
import sys
import time
from pathlib import Path

import torch

from .train import DTYPES, synchronise

SECONDS_EACH = 0.5


def peak(dtype: torch.dtype, device: str) -> float:
    best = 0.0
    for size in (256, 512, 1024, 2048) if device == "cpu" else (4096, 8192):
        left, right, product = torch.randn(3, size, size, device=device).to(dtype)
        deadline = time.perf_counter() + SECONDS_EACH
        while (start := time.perf_counter()) < deadline:
            torch.mm(left, right, out=product)
            synchronise(device)
            best = max(best, 2 * size**3 / (time.perf_counter() - start) / 1e9)
    return best


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    torch.set_num_threads(job["threads"])
    print(json.dumps({name: peak(DTYPES[name], job["device"]) for name in job["precisions"]}))
