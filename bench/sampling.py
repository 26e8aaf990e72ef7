#!/usr/bin/env python3
"""Measures what sampling costs LAMMPS, and what its profile gains the interpreter example."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from collector import MELT
from contenders import REEFTRACE, mpirun, reeftrace, size_of, take_turns
from figures import print_slowdowns, verdict

INTERPRETER = Path(__file__).resolve().parent.parent / "examples/interpreter/interpreter.c"


def lammps(rounds: int) -> bool:
    print("LAMMPS, the melt example on 2 ranks: traced with samples against traced without")
    contenders = {"untraced": reeftrace("--sample-rate", "0")["reeftrace"]} | reeftrace()
    loops = defaultdict(list)
    sizes = {}
    for run in take_turns(contenders, ["lmp", "-log", "none", "-in", str(MELT)], 10 * rounds, mpirun(2)):
        loops[run.contender].append(run.figure("Loop time of"))
        sizes[run.contender] = size_of(run.folder / "trace")
    print(f"  {sizes['reeftrace']:,} bytes with samples, {sizes['untraced']:,} without")
    return verdict(print_slowdowns(loops, "time steps ('untraced' is without samples)") < 0.01, "under 1% slower")


def guided_build(rounds: int) -> None:
    print("The interpreter example, built by clang -O2 without and with its profile")
    build = ["clang", "-O2", "-g", "-fdebug-info-for-profiling", str(INTERPRETER)]
    times = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
        for command in ([*build, "-o", "plain"], [REEFTRACE, "run", "-o", "trace", "--", "./plain"],
                        [REEFTRACE, "export", "trace", "--to", "llvm-profile", "-o", "profile"],
                        [*build, "-fprofile-sample-use=profile", "-o", "guided"]):
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        for name in ["plain", "guided"] * rounds:
            start = time.perf_counter()
            subprocess.run([f"./{name}"], cwd=scratch, check=True, capture_output=True)
            times[name].append(time.perf_counter() - start)
    for name, each in times.items():
        print(f"  {name:7} best {min(each):.3f} s, median {statistics.median(each):.3f} s")
    print(f"  best against best {min(times['guided']) / min(times['plain']) - 1:+.1%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="runs of each contender; LAMMPS gets ten times as many")
    rounds = parser.parse_args().rounds
    if rounds < 1 or not (shutil.which("clang") and shutil.which("lmp") and MELT.exists()):
        parser.error("this needs at least one round, and the packages clang, lammps and lammps-examples")
    guided_build(rounds)
    return 0 if lammps(rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
