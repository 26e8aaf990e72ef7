"""What the formats and views of an export cost."""

import subprocess
import tempfile
import time
from pathlib import Path

from contenders import REEFTRACE, built

EXPORTS = ["--no-markers", "", "--no-markers --ranks 0-7", "--no-markers --from 100ms --until 200ms",
           "--max-size 5M", "--no-markers --to perfetto"]


def best_seconds(rounds: int, *command: str | Path) -> float:
    times = []
    for _ in range(min(rounds, 3)):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def formats_and_views(rounds: int, steps: int = 400) -> bool:
    """Exports of a generated trace of 64 ranks, and a reader on the export and through `open`"""
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as name:
        scratch = Path(name)
        trace = scratch / "trace"
        subprocess.run([built("generator/generate"), trace, "--ranks=64", f"--steps={steps}"], check=True)
        for number, options in enumerate(EXPORTS):
            output = scratch / str(number)
            seconds = best_seconds(rounds, REEFTRACE, "export", trace, "-o", output, "--force", *options.split())
            size = sum(path.stat().st_size for path in (output, *output.rglob("*")) if path.is_file())
            print(f"  export {options:40} {seconds:6.2f} s {size:13,} bytes")
        reader = ["otf2-print", "--silent"]
        print(f"  otf2-print on the export {best_seconds(rounds, *reader, scratch / '0' / 'traces.otf2'):6.2f} s")
        opening = best_seconds(rounds, REEFTRACE, "open", trace, "--no-markers", "--", *reader)
        print(f"  otf2-print through open  {opening:6.2f} s")
    return True
