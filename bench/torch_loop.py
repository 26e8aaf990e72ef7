"""Trains a small transformer, with a Triton kernel in each step. Prints the time for each step.

With --profile it prints instead, as JSON, how often torch.profiler saw each kernel in the whole run.
"""

import json
import sys
import time
from collections import Counter

import torch  # type: ignore[import]
import triton  # type: ignore[import]
import triton.language as tl  # type: ignore[import]

WARM_UP = 20
STEPS = 200


@triton.jit  # type: ignore[misc]
def halve(values: tl.tensor, count: tl.constexpr) -> None:
    places = values + tl.arange(0, count)
    tl.store(places, tl.load(places) / 2)


def train() -> float:
    torch.manual_seed(0)
    layers = [torch.nn.TransformerEncoderLayer(256, 4, 512, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(16, 64, 256).pin_memory()
    scratch = torch.ones(128).cuda()
    start = 0.0
    for step in range(WARM_UP + STEPS):
        if step == WARM_UP:
            start = time.perf_counter()
        with torch.cuda.nvtx.range("forward"):
            loss = model(batch.cuda(non_blocking=True)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        halve[(1,)](scratch, 128)
        loss.item()
    return (time.perf_counter() - start) / STEPS


def count_kernels() -> Counter[str]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train()
    return Counter(event.name() for event in profile.profiler.kineto_results.events()
                   if event.device_type() == torch.autograd.DeviceType.CUDA and not event.name().startswith("Mem"))


if __name__ == "__main__":
    print(json.dumps(count_kernels()) if "--profile" in sys.argv else f"step_ns {train() * 1e9:.0f}")
