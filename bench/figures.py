"""What the benchmarks share in judging and printing their figures."""

import json
import statistics
import subprocess
from typing import Any

from contenders import REEFTRACE, Run

MIB = 1 << 20


def verdict(met: bool, target: str) -> bool:
    print(f"  {'met' if met else 'MISSED'}: {target}")
    return met


def summary_of(run: Run) -> dict[str, Any]:
    command = [REEFTRACE, "analyze", "trace", "--format", "json", "--table", "run"]
    summary: dict[str, Any] = json.loads(subprocess.check_output(command, cwd=run.folder))["run"]
    if not summary["complete"]:
        raise RuntimeError("the trace is incomplete, so its figures mean nothing")
    return summary


def median_with_interval(values: list[float]) -> tuple[float, float, float]:
    """The interval holds the true median 95 times in 100, given at least 6 values."""
    ordered = sorted(values)
    outside = max(0, int((len(values) - 1.96 * len(values) ** 0.5) / 2) - 1)
    return statistics.median(ordered), ordered[outside], ordered[-1 - outside]


def best_quarter(times: list[float]) -> float:
    return statistics.mean(sorted(times)[:max(1, len(times) // 4)])


def print_slowdowns(times: dict[str, list[float]], what: str) -> float:
    """A long run never meets only quiet moments, so each is compared with the untraced one of its round."""
    base = times.pop("untraced")
    print(f"  {what}: untraced best {min(base):.4f} s, median {statistics.median(base):.4f} s, {len(base)} rounds")
    medians = {}
    for name, each in times.items():
        medians[name], low, high = median_with_interval([traced / plain - 1 for traced, plain in zip(each, base)])
        print(f"    {name:10} median {medians[name]:+.2%} (95% within {low:+.2%} to {high:+.2%}), "
              f"between the best quarters {best_quarter(each) / best_quarter(base) - 1:+.2%}")
    return medians["reeftrace"]
