"""PyTorch, JAX and CuPy on a real GPU: the trace has the kernels and copies that their profilers see."""

import importlib.util
import json
import re
import shutil
import sys
from collections import Counter

import pytest

from harness import SOURCE, pick, program_environment, run, trace


def command_for(framework):
    if not shutil.which("nvidia-smi") or not importlib.util.find_spec(framework):
        pytest.skip(f"there is no GPU, or no {framework}")
    return [sys.executable, SOURCE / f"tests/frameworks/with_{framework}.py"]


def bare(name):
    """Demanglers differ in their spaces and casts, so go by the name before any template or parameter."""
    return re.match(r"[^<(]*", name.replace("(anonymous namespace)", ""))[0]


@pytest.mark.parametrize("framework", ["torch", "jax", "cupy"])
def test_kernels_and_copies_equal_the_profilers(folder, framework):
    command = command_for(framework)
    theirs = json.loads(run(*command, "--profile", env=program_environment()).stdout)
    result = trace(folder, *command)
    assert result["run"]["complete"]
    assert result.export()["kernel_visits"] == len(theirs["kernels"]) > 0
    ours = Counter(bare(row["name"]) for row in result["kernels"] for _ in range(row["launches"]))
    assert ours == Counter(map(bare, theirs["kernels"]))
    copies = [pick(row, "count", "bytes") for row in result["flows"] if row["via"] == "copy"]
    assert [sum(column) for column in zip(*copies)] == [len(theirs["copies"]), sum(theirs["copies"])]


def test_torchrun(folder):
    python, script = command_for("torch")
    result = trace(folder, python, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1",
                   script)
    assert result["run"]["complete"] and result["run"]["ranks"] == 2
    assert {row["rank"] for row in result["ranks"] if row["gpu_busy_ns"]} == {0, 1}
    assert result.calls()["cudaGraphLaunch"] == 2 * 50
