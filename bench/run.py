#!/usr/bin/env python3
"""Measures reeftrace beside its peers, and holds the figures against the targets."""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import exports
import gpu
import page
from contenders import REEFTRACE, Run, Unavailable, built, eztrace, mpirun, reeftrace, size_of, take_turns, untraced
from figures import MIB, print_slowdowns, summary_of, verdict

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def mpi_call(rounds: int) -> bool:
    """CPU time added to an MPI call, compression and writing included"""
    times = defaultdict(list)
    clock_reads = []
    # Many short runs, so that each contender meets a quiet moment on a shared machine.
    for run in take_turns(untraced() | reeftrace() | eztrace(), [built("mpi-calls"), "300000"], 6 * rounds, mpirun(1)):
        times[run.contender].append(run.figure("call_ns"))
        clock_reads.append(run.figure("clock_ns"))
    plain = times.pop("untraced")
    base = min(plain)
    print(f"  untraced   {base:6.1f} ns a call; two clock reads take {min(clock_reads):.1f} ns")
    for name, each in times.items():
        added = min(each) - base
        print(f"  {name:10} {added:+6.1f} ns, {added / min(clock_reads):.2f} times two clock reads; "
              f"between the medians {statistics.median(each) - statistics.median(plain):+.1f} ns")
    return verdict(min(times["reeftrace"]) - base <= 3.5 * min(clock_reads), "at most 3.5 times two clock reads")


def memory(rounds: int) -> bool:
    """Peak memory added by the collector"""
    met = True
    for loops, threads in ((100_000, 1), (12_000_000, 1), (100_000, 16)):
        peaks = defaultdict(list)
        command = [built("mpi-calls"), str(loops), str(threads)]
        for run in take_turns(untraced() | reeftrace(), command, min(rounds, 2), mpirun(1)):
            peaks[run.contender].append(run.figure("peak_kib") * 1024)
            if run.contender == "reeftrace":
                events = summary_of(run)["events"]
        added = (max(peaks["reeftrace"]) - min(peaks["untraced"])) / MIB
        print(f"  {events:11,} events on {threads:2} threads: {added:+.1f} MiB")
        met &= added <= 16 + threads
    return verdict(met, "at most 16 MiB, and 1 MiB for each thread")


def plain_size(run: Run) -> int:
    subprocess.run([REEFTRACE, "export", "trace", "-o", "plain"], cwd=run.folder, check=True, capture_output=True)
    return size_of(run.folder / "plain")


def lammps(rounds: int) -> bool:
    """LAMMPS, the melt example on 2 ranks"""
    if not shutil.which("lmp") or not MELT.exists():
        raise Unavailable("it needs the packages lammps and lammps-examples")
    loops = defaultdict(list)
    jobs = defaultdict(list)
    sizes = {}
    command = ["lmp", "-log", "none", "-in", str(MELT)]
    for run in take_turns(untraced() | reeftrace() | eztrace(), command, 10 * rounds, mpirun(2)):
        loops[run.contender].append(run.figure("Loop time of"))
        jobs[run.contender].append(run.seconds)
        sizes[run.contender] = size_of(run.folder / "trace")
        if run.contender == "reeftrace":
            events, plain = summary_of(run)["events"], plain_size(run)
    slowdown = print_slowdowns(loops, "time steps")
    print_slowdowns(jobs, "whole job")
    ours = sizes["reeftrace"]
    print(f"  {events:,} events in {ours:,} bytes: {ours / events:.2f} bytes an event, "
          f"{plain / ours:.1f} times smaller than as plain OTF2")
    if "EZTrace" in sizes:
        print(f"  EZTrace's archive is {sizes['EZTrace'] / ours:.1f} times as large")
    return all([verdict(slowdown < 0.01, "time steps under 1% slower"),
                verdict(ours <= 2 * events, "at most 2 bytes an event"),
                verdict(plain >= 7 * ours, "at least 7 times smaller than plain OTF2")])


def hpcc(rounds: int) -> bool:
    """HPCC on 2 ranks, with its millions of polls"""
    if not shutil.which("hpcc") or not HPCC_INPUT.exists():
        raise Unavailable("it needs the package hpcc")
    two_ranks = re.sub(r"(?m)^2( +Ps)", r"1\1", HPCC_INPUT.read_text())
    jobs = defaultdict(list)
    for run in take_turns(untraced() | reeftrace() | eztrace(), ["hpcc"], rounds, mpirun(2),
                          lambda folder: (folder / "hpccinf.txt").write_text(two_ranks)):
        jobs[run.contender].append(run.seconds)
    print_slowdowns(jobs, "whole job")
    return True


BENCHMARKS: dict[str, Callable[[int], bool]] = {
    "mpi-call": mpi_call, "memory": memory, "lammps": lammps, "hpcc": hpcc,
    "launch": gpu.launch, "graphs": gpu.graphs, "torch": gpu.torch, "endurance": gpu.endurance,
    "exports": exports.formats_and_views,
    "page-ranks": page.many_ranks, "page-events": page.many_events, "page-exact": page.every_call}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each contender (default: 7)")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not set(arguments.names) <= set(BENCHMARKS):
        parser.error(f"choose from {', '.join(BENCHMARKS)}, and at least one round")
    met = True
    for name in arguments.names or BENCHMARKS:
        print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
        try:
            met &= BENCHMARKS[name](arguments.rounds)
        except Unavailable as reason:
            print(f"  skipped: {reason}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
