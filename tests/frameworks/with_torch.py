"""Trains a convolutional network with a data loader's workers, then replays a CUDA graph.

Under torchrun it trains with DistributedDataParallel. With --profile it prints what torch.profiler saw.
"""

import json
import os
import sys
import tempfile

import torch

STEPS = 30
REPLAYS = 50
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def train():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 64, 3), torch.nn.BatchNorm2d(64), torch.nn.ReLU(), torch.nn.Conv2d(64, 64, 3),
              torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(64, 10)]
    model = torch.nn.Sequential(*layers).to(DEVICE)
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.utils.data.TensorDataset(torch.randn(STEPS * 32, 3, 64, 64), torch.randint(10, (STEPS * 32,)))
    for batch, labels in torch.utils.data.DataLoader(images, 32, num_workers=2, pin_memory=True):
        loss = torch.nn.functional.cross_entropy(model(batch.to(DEVICE, non_blocking=True)), labels.to(DEVICE))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
    if "RANK" in os.environ:
        torch.distributed.destroy_process_group()


def replay():
    values = torch.zeros(1 << 20, device=DEVICE)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1).sqrt_()
    for _ in range(REPLAYS):
        graph.replay()
    values.cpu()


def work():
    train()
    if DEVICE == "cuda":
        replay()


def profile(function):
    """What ran on the GPU: each kernel's name, and each copy's size."""
    with torch.profiler.profile(activities=torch.profiler.supported_activities()) as profiler:
        function()
    with tempfile.TemporaryDirectory() as scratch:
        profiler.export_chrome_trace(f"{scratch}/trace.json")
        with open(f"{scratch}/trace.json") as file:
            events = json.load(file)["traceEvents"]
    return {"kernels": [event["name"] for event in events if event.get("cat") == "kernel"],
            "copies": [event["args"]["bytes"] for event in events if event.get("cat") == "gpu_memcpy"]}


if __name__ == "__main__":
    print(json.dumps(profile(work)) if "--profile" in sys.argv else work())
