"""The benchmarks that need a GPU."""

import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from contenders import BUILD, ENVIRONMENT, REEFTRACE, Unavailable, built, nsys, reeftrace, size_of, take_turns, untraced
from figures import print_slowdowns, summary_of, verdict


def require_gpu() -> None:
    if subprocess.run([built("launch"), "1"], capture_output=True).returncode != 0 or not nsys():
        raise Unavailable("it needs a GPU and nsys")


def variant(name: str, *options: str) -> dict[str, list[str]]:
    return {name: reeftrace(*options)["reeftrace"]}


def time_launches(contenders: dict[str, list[str]], launches: int, nodes: int,
                  rounds: int) -> tuple[dict[str, float], dict[str, float]]:
    """Returns the best time that each tracer adds to a kernel, and its bytes for each."""
    require_gpu()
    times = defaultdict(list)
    means = defaultdict(list)
    sizes = {}
    for run in take_turns(untraced() | contenders | nsys(), [built("launch"), str(launches), str(nodes)], rounds):
        times[run.contender].append(run.figure("launch_ns"))
        means[run.contender].append(run.figure("mean_ns"))
        sizes[run.contender] = size_of(run.folder / "trace") / run.figure("kernels")
        if run.contender in contenders:
            summary_of(run)
    added = {name: min(each) - min(times["untraced"]) for name, each in times.items()}
    for name, each in times.items():
        print(f"  {name:10} best batch {min(each):5.0f} ns ({added[name]:+5.0f}); whole runs: best "
              f"{min(means[name]):5.0f} ns, median {statistics.median(means[name]):5.0f} ns; {sizes[name]:4.1f} bytes")
    return added, sizes


def launch(rounds: int) -> bool:
    """Time for each launch of an empty kernel"""
    contenders = reeftrace() | variant("light", "--gpu", "light") | variant("stalls", "--gpu-stalls")
    added, sizes = time_launches(contenders, 150_000, 0, rounds)
    print(f"  of what nsys adds: {added['reeftrace'] / added['nsys']:.2f}, "
          f"and light {added['light'] / added['nsys']:.2f}")
    return all([verdict(added["reeftrace"] <= added["nsys"], "no more than under nsys"),
                verdict(added["light"] <= 0.7 * added["nsys"], "light adds at most 0.7 times what nsys adds"),
                verdict(sizes["reeftrace"] <= sizes["nsys"] / 4, "at most a quarter of nsys's bytes")])


def graphs(rounds: int) -> bool:
    """Time for each empty kernel in a graph of 100, which nsys records whole"""
    time_launches(reeftrace() | variant("whole", "--gpu-graphs", "whole"), 300_000, 100, rounds)
    return True


def torch(rounds: int) -> bool:
    """A training loop in PyTorch"""
    require_gpu()
    if not importlib.util.find_spec("triton"):
        raise Unavailable("it needs PyTorch and Triton")
    steps = defaultdict(list)
    command = [sys.executable, str(Path(__file__).resolve().with_name("torch_loop.py"))]
    for run in take_turns(untraced() | reeftrace() | nsys(), command, rounds):
        steps[run.contender].append(run.figure("step_ns") / 1e9)
        if run.contender == "reeftrace":
            summary_of(run)
    print_slowdowns(steps, "each step")
    return verdict(min(steps["reeftrace"]) <= min(steps["nsys"]), "no slower than under nsys")


def endurance(_rounds: int) -> bool:
    """30 million kernels, nine in ten of them nodes of a graph"""
    require_gpu()
    kernels = 30_000_000
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
        command = [*reeftrace()["reeftrace"], str(BUILD / "tests/gpu/endings"), "many"]
        own = json.loads(subprocess.check_output(command, cwd=scratch, env=ENVIRONMENT | {"KERNELS": str(kernels)}))
        start = time.perf_counter()
        report = json.loads(subprocess.check_output([REEFTRACE, "analyze", "trace", "--format", "json"], cwd=scratch))
    kernel, = report["kernels"]
    growth = (own["peak_kib"] - own["early_peak_kib"]) / 1024
    print(f"  {kernel['launches']:,} kernels, {kernel['linked']:,} tied to their calls, "
          f"{report['run']['early_gpu_work']:,} dated before them; "
          f"{report['run']['trace_bytes'] / kernels:.1f} bytes each")
    print(f"  memory grew by {growth:.1f} MiB after the first tenth; "
          f"the analysis took {time.perf_counter() - start:.1f} s")
    return all([verdict(kernel["launches"] == kernels and not report["losses"], "nothing lost"),
                verdict(growth <= 16, "flat memory")])
