"""The size of the browser report, and the time that it takes to open."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from contenders import REEFTRACE, Unavailable, built
from figures import verdict

HERE = Path(__file__).resolve().parent


def measure(rounds: int, *shape: str) -> bool:
    node, chromium = shutil.which("node"), shutil.which("chromium")
    if not node or not chromium or not (HERE.parent / "node_modules").exists():
        raise Unavailable("it needs chromium and playwright-core, which scripts/test installs")
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
        trace, page = Path(scratch) / "trace", Path(scratch) / "page.html"
        subprocess.run([built("generator/generate"), trace, *shape], check=True, capture_output=True)
        start = time.perf_counter()
        subprocess.run([REEFTRACE, "analyze", trace, "--format", "html", "-o", page], check=True)
        size = page.stat().st_size
        print(f"  generate {' '.join(shape)}: {size:,} bytes, written in {time.perf_counter() - start:.1f} s")
        openings = [subprocess.check_output([node, HERE / "open_page.js", chromium, page]) for _ in range(rounds)]
    summary, timeline = (sorted(map(float, each)) for each in zip(*map(bytes.split, openings)))
    for name, each in ("summary", summary), ("timeline", timeline):
        print(f"  the {name} shows after {each[0]:.0f} ms at best, median {each[len(each) // 2]:.0f} ms")
    return all([verdict(size < 10_000_000, "under 10 MB"),
                verdict(summary[rounds // 2] < 2000, "opens within 2 s"),
                verdict(timeline[rounds // 2] < 2000, "the timeline within 2 s")])


def many_ranks(rounds: int) -> bool:
    """The browser report of 16,384 ranks with GPUs"""
    return measure(rounds, "--ranks=16384", "--steps=10", "--gpu", "--slow-node=700")


def many_events(rounds: int) -> bool:
    """The browser report of a billion events"""
    return measure(rounds, "--ranks=64", "--steps=280000")


def every_call(rounds: int) -> bool:
    """The browser report of a trace that is just small enough to keep every call"""
    return measure(rounds, "--ranks=16", "--steps=1400")
