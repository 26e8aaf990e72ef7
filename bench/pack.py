#!/usr/bin/env python3
"""Compares `reeftrace pack` with tar and zstd: how small, how fast there, and how fast back."""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from collector import HPCC_INPUT, MELT
from contenders import REEFTRACE, eztrace, mpirun, reeftrace, size_of, take_turns
from figures import verdict


def best_time(command: str, output: Path, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        start = time.perf_counter()
        subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, capture_output=True, cwd=output)
        times.append(time.perf_counter() - start)
    return min(times)


def compare(name: str, archive: Path, rounds: int, threads: int) -> bool:
    source, program = shlex.quote(str(archive)), shlex.quote(REEFTRACE)
    ways = {"reeftrace pack": (f"{program} pack {source} -o . -j {threads}",
                               f"{program} export ../packed -o . -j {threads}")}
    for level in (3, 9):
        ways[f"tar, zstd -{level}"] = (f"tar -c -C {source} . | zstd -{level} -T{threads} -o all.zst",
                                       "zstd -dc ../packed/all.zst | tar -x")
    plain = size_of(archive)
    print(f"{name}: {plain / 1e6:.1f} MB")
    sizes = []
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
        packed, back = Path(scratch) / "packed", Path(scratch) / "back"
        for way, (there, and_back) in ways.items():
            speeds = [plain / 1e6 / best_time(command, output, rounds)
                      for command, output in ((there, packed), (and_back, back))]
            if size_of(back) != plain:
                raise RuntimeError(f"{way} did not give all of {name} back")
            sizes.append(size_of(packed))
            print(f"  {way:14} {plain / sizes[-1]:5.1f} times smaller, {speeds[0]:5.0f} MB/s there, "
                  f"{speeds[1]:5.0f} MB/s back", flush=True)
    return verdict(sizes[0] < min(sizes[1:]), "smaller than with tar and zstd")


def recorded_archives() -> Iterator[tuple[str, Path]]:
    """Real programs on 2 ranks, as EZTrace writes them and as we export them."""
    jobs = {"LAMMPS": (["lmp", "-log", "none", "-in", "in.melt"], MELT, "in.melt", r"(?m)^(run\s+)\d+", r"\g<1>5000"),
            "HPCC": (["hpcc"], HPCC_INPUT, "hpccinf.txt", r"(?m)^2( +Ps)", r"1\1")}
    for job, (command, model, name, pattern, replacement) in jobs.items():
        if not shutil.which(command[0]) or not model.exists():
            print(f"{job}: skipped, because it is not installed")
            continue
        text = re.sub(pattern, replacement, model.read_text())
        for run in take_turns(eztrace() | reeftrace(), command, 1, mpirun(2),
                              lambda folder: (folder / name).write_text(text)):
            if run.contender == "reeftrace":
                subprocess.run([REEFTRACE, "export", "trace", "-o", "plain"], cwd=run.folder, check=True,
                               capture_output=True)
            for anchor in run.folder.rglob("*.otf2"):
                yield f"{job} by {run.contender}", anchor.parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="*", type=Path, metavar="FOLDER",
                        help="folders that hold one archive (default: record LAMMPS and HPCC)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each; the best counts (default: 3)")
    parser.add_argument("--threads", type=int, default=1, help="for both (default: 1)")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not shutil.which("zstd") or not all(path.is_dir() for path in arguments.archives):
        parser.error("this needs at least one round, the package zstd, and folders that exist")
    archives = [(path.name, path.resolve()) for path in arguments.archives] or recorded_archives()
    return 0 if all([compare(name, path, arguments.rounds, arguments.threads) for name, path in archives]) else 1


if __name__ == "__main__":
    sys.exit(main())
