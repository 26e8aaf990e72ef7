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


def print_slowdowns(times: dict[str, list[float]], what: str) -> float:
    """A long run never meets only quiet moments, so each is compared with the untraced one of its round."""
    base = times.pop("untraced")
    print(f"  {what}: untraced best {min(base):.4f} s, median {statistics.median(base):.4f} s")
    medians = {}
    for name, each in times.items():
        slowdowns = sorted(traced / plain - 1 for traced, plain in zip(each, base))
        medians[name] = statistics.median(slowdowns)
        outside = max(0, int((len(base) - 1.96 * len(base) ** 0.5) / 2) - 1)
        print(f"    {name:10} median {medians[name]:+.2%} (95% within {slowdowns[outside]:+.2%} to "
              f"{slowdowns[-1 - outside]:+.2%}), best against best {min(each) / min(base) - 1:+.2%}")
    return medians["reeftrace"]
