#!/usr/bin/env python3
"""Measures the analysis on generated traces, up to 100,000 ranks and a billion events. They go into $TMPDIR."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from collector import MELT
from contenders import BUILD, ENVIRONMENT, REEFTRACE, Unavailable, built, mpirun, reeftrace, size_of, take_turns
from figures import MIB, verdict

EVENTS_PER_STEP = 57
IDLE_SECONDS = 4
SUMMARY_TABLES = "regions,kernels,messages,collectives"
WRONG_CLOCKS = ("--offset=3s", "--drift=100")
WIDE_TRACES = (16_384, 100_000_000), (100_000, 50_000_000)  # ranks and events
LONG_TRACE = 256, 120_000_000
LARGE_TRACE = 16_384, 1_000_000_000
Name = TypeVar("Name")


@dataclass
class Settings:
    rounds: int
    shrink: int


@dataclass
class Cost:
    seconds: float
    peak_bytes: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s, {self.peak_bytes / MIB:6.1f} MiB"


def measure(*command: str | Path, descriptors: int = 256) -> Cost:
    """GNU time, being small, passes on no peak memory of its own, as this program would."""
    if not os.path.exists("/usr/bin/time"):
        raise Unavailable("it needs the package time")
    with tempfile.NamedTemporaryFile("r") as peak:
        limited: list[str | Path] = ["sh", "-c", f'ulimit -n {descriptors} && exec "$@"', "sh",
                                     "/usr/bin/time", "-f", "%M", "-o", peak.name]
        start = time.perf_counter()
        done = subprocess.run([*limited, *command], capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return Cost(seconds, int(peak.read()) * 1024, done.stdout)


def analyze(trace: Path, *options: str) -> Cost:
    return measure(REEFTRACE, "analyze", trace, *options)


def count_events(trace: Path) -> int:
    run = json.loads(analyze(trace, "--format", "json", "--table", "setup").output)["run"]
    if not run["complete"] or run["unmatched_messages"]:
        raise RuntimeError("the trace is not whole, so its figures mean nothing")
    return int(run["events"])


@contextmanager
def generated(settings: Settings, ranks: int, events: int, *options: str) -> Iterator[Path]:
    """Eight ranks share a node, unless the options say otherwise."""
    ranks = max(ranks // settings.shrink, min(ranks, 64))
    steps = max(events // settings.shrink // ranks // EVENTS_PER_STEP + 1, 4)
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
        trace = Path(scratch, "trace")
        measure(built("generator/generate"), trace, f"--ranks={ranks}", f"--steps={steps}", *options)
        print(f"  {ranks:,} ranks, {steps:,} steps, {size_of(trace) / MIB:,.1f} MiB {' '.join(options)}", flush=True)
        yield trace


def exported(trace: Path) -> Path:
    measure(REEFTRACE, "export", trace, "-o", trace.with_name("plain"), "--no-markers")
    return trace.with_name("plain") / "traces.otf2"


def best_of(rounds: int, contenders: Mapping[Name, Callable[[], Cost]]) -> dict[Name, float]:
    """They take turns, forwards and backwards, so that all see the same machine and none always follows the same."""
    names = list(contenders)
    orders = [names[::-1] if number % 2 else names for number in range(rounds)]
    turns = [{name: contenders[name]().seconds for name in order} for order in orders]
    return {name: min(turn[name] for turn in turns) for name in names}


def analyze_after_idling(trace: Path, seconds: float) -> Cost:
    """A virtual machine may give its free pages to the host meanwhile, and must fetch them for the temporary files."""
    time.sleep(seconds)
    return analyze(trace, "-j", "1")


def race(trace: Path, settings: Settings) -> bool:
    plain = exported(trace)
    events = count_events(trace)
    best = best_of(settings.rounds, {
        "otf2-print --silent": lambda: measure("otf2-print", "--silent", plain, descriptors=2048),
        "analyze": lambda: analyze(trace, "-j", "1"),
        "analyze, as JSON": lambda: analyze(trace, "-j", "1", "--format", "json"),
        "summary tables": lambda: analyze(trace, "-j", "1", "--table", SUMMARY_TABLES),
        "analyze, plain": lambda: analyze(plain, "-j", "1"),
        "summary tables, plain": lambda: analyze(plain, "-j", "1", "--table", SUMMARY_TABLES),
        "analyze, cold": lambda: analyze_after_idling(trace, IDLE_SECONDS / settings.shrink),
        "analyze, plain, cold": lambda: analyze_after_idling(plain, IDLE_SECONDS / settings.shrink)})
    peer = best["otf2-print --silent"]
    for name, seconds in best.items():
        print(f"    {name:22} {seconds:6.2f} s, {seconds / events * 1e9:5.0f} ns an event, {seconds / peer:.2f} times")
    met = verdict(best["analyze, as JSON"] <= peer, "every table, as JSON, as fast as otf2-print reads")
    for form in "", ", plain":
        met &= verdict(best[f"analyze{form}"] <= peer, f"all of analyze as fast as otf2-print reads{form}")
        met &= verdict(best[f"analyze{form}, cold"] <= peer, f"the same after the machine has idled{form}")
        met &= verdict(3 * best[f"summary tables{form}"] <= peer, f"the summary tables in a third of that{form}")
    return met


def speed(settings: Settings) -> bool:
    """analyze on one thread, beside otf2-print --silent on the export"""
    if not shutil.which("otf2-print"):
        raise Unavailable("it needs the package otf2-tools")
    met = True
    for ranks, events, options in [(64, 10_000_000, ["--per-node=64"]), (64, 10_000_000, ["--per-node=64", "--gpu"]),
                                   (64, 10_000_000, [*WRONG_CLOCKS]), (512, 20_000_000, ["--gpu", *WRONG_CLOCKS])]:
        with generated(settings, ranks, events, *options) as trace:
            met &= race(trace, settings)
    return met


def lammps(settings: Settings) -> bool:
    """The same on a real trace: LAMMPS's melt example on 2 ranks, with few atoms and many steps"""
    if not all(map(shutil.which, ["otf2-print", "lmp"])) or not MELT.exists():
        raise Unavailable("it needs the packages otf2-tools, lammps and lammps-examples")
    script = re.sub(r"(?m)^run.*", f"run {120_000 // settings.shrink}", MELT.read_text().replace("0 10", "0 3"))
    runs = take_turns(reeftrace(), ["lmp", "-log", "none", "-in", "in"], 1, mpirun(2),
                      lambda folder: (folder / "in").write_text(script))
    return all([race(run.folder / "trace", settings) for run in runs])


def jacobi(settings: Settings) -> bool:
    """The same on real traces from a GPU: the Jacobi example on 1 rank, and on 2 that share it"""
    program = BUILD / "examples/jacobi/jacobi-cuda"
    if not shutil.which("otf2-print") or not program.exists() or not Path("/dev/nvidiactl").exists():
        raise Unavailable("it needs a GPU, the CUDA examples and the package otf2-tools")
    met = True
    for ranks, steps in (1, 200_000), (2, 30_000):
        print(f"  ranks: {ranks}, {steps // settings.shrink:,} steps", flush=True)
        for run in take_turns(reeftrace(), [str(program), "128", str(steps // settings.shrink)], 1, mpirun(ranks)):
            met &= race(run.folder / "trace", settings)
    return met


def up_to_cores() -> list[int]:
    cores = len(os.sched_getaffinity(0))
    return sorted({cores} | {1 << power for power in range(cores.bit_length())})


def seconds_side_by_side(copies: int, trace: Path, *options: str) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(copies) as pool:
        list(pool.map(lambda _: analyze(trace, "-j", "1", *options), range(copies)))
    return time.perf_counter() - start


def scales(settings: Settings, trace: Path, what: str, *options: str) -> bool:
    counts = up_to_cores()
    cores = counts[-1]
    best = best_of(settings.rounds, {n: partial(analyze, trace, "-j", str(n), *options) for n in counts})
    print(f"    {what}: {best[1]:.2f} s; " + ", ".join(f"-j {n} {best[1] / best[n]:.2f}x" for n in counts[1:]))
    apart = min(seconds_side_by_side(cores, trace, *options) for _ in range(settings.rounds))
    print(f"    {cores} separate runs at once, which is all that the machine can gain: {cores * best[1] / apart:.2f}x")
    return verdict(best[1] / best[cores] >= 0.75 * cores, f"{what} at 75% of linear on {cores} cores")


def threads(settings: Settings) -> bool:
    """The gain from threads, on a long trace"""
    with generated(settings, *LONG_TRACE) as trace:
        met = scales(settings, trace, "analyze")
        return scales(settings, trace, "summary tables", "--table", SUMMARY_TABLES) and met


def threads_wide(settings: Settings) -> bool:
    """The same on short traces of many ranks"""
    met = True
    for ranks, events in WIDE_TRACES:
        with generated(settings, ranks, events, *WRONG_CLOCKS) as trace:
            met &= scales(settings, trace, "analyze")
    return met


def analyze_together(trace: Path, processes: int, *options: str) -> list[Cost]:
    """The cost for each process, the largest first."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        command: list[str | Path] = [*mpirun(processes), "--bind-to", "none", "/usr/bin/time", "-f", "%M", "-a", "-o",
                                     peaks.name, REEFTRACE, "analyze", trace, "-j", "1", *options]
        start = time.perf_counter()
        output = subprocess.check_output(command, env=ENVIRONMENT, text=True)
        seconds = time.perf_counter() - start
        return [Cost(seconds, peak * 1024, output) for peak in sorted(map(int, peaks.read().split()), reverse=True)]


def share_out(trace: Path, is_wide: bool) -> bool:
    runs = [analyze_together(trace, count) for count in (1, 2, 4, 8, 16)]
    medians = [costs[len(costs) // 2].peak_bytes for costs in runs]
    for costs, median in zip(runs, medians):
        has_cores = len(costs) <= len(os.sched_getaffinity(0))
        gain = f"{runs[0][0].seconds / costs[0].seconds:.2f}x" if has_cores else "on too few cores"
        print(f"    -n {len(costs):<3} {costs[0]}, median {median / MIB:6.1f} MiB, {gain}")
    is_same = verdict(len({costs[0].output for costs in runs}) == 1, "the same output for any N")
    if not is_wide:  # Then one process needs hardly more than MPI itself.
        return is_same
    print(f"    as JSON, with the long tables by rank: -n 16 {analyze_together(trace, 16, '--format', 'json')[0]}")
    return all([is_same, verdict(medians == sorted(medians, reverse=True), "the median's memory falls with N"),
                verdict(runs[-1][0].peak_bytes < runs[0][0].peak_bytes, "so does the largest's")])


def over_mpi(settings: Settings) -> bool:
    """mpirun -n N analyze, with a thread each: the time, and the memory of the largest and the median process"""
    with generated(settings, *LONG_TRACE) as trace:
        met = share_out(trace, is_wide=False)
    for ranks, events in WIDE_TRACES:
        with generated(settings, ranks, events, *WRONG_CLOCKS) as trace:
            met &= share_out(trace, is_wide=True)
    return met


def large(settings: Settings) -> bool:
    """A trace both wide and long, once each on one thread, on all cores' threads and on as many MPI processes"""
    cores = up_to_cores()[-1]
    with generated(settings, *LARGE_TRACE, *WRONG_CLOCKS) as trace:
        costs = {"one thread": analyze(trace, "-j", "1"), f"-j {cores}": analyze(trace, "-j", str(cores)),
                 f"-n {cores}": analyze_together(trace, cores)[0]}
    alone, on_threads, _ = costs.values()
    for name, cost in costs.items():
        print(f"    {name:11} {cost}, {alone.seconds / cost.seconds:.2f}x")
    return all([verdict(len({cost.output for cost in costs.values()}) == 1, "the same output"),
                verdict(alone.seconds / on_threads.seconds >= 0.75 * cores, f"75% of linear on {cores} cores")])


def memory(settings: Settings) -> bool:
    """Peak memory at ten times the events"""
    met = True
    for options in (), WRONG_CLOCKS:
        peaks = []
        for events in 10_000_000, 100_000_000:
            with generated(settings, 64, events, *options) as trace:
                cost = analyze(trace)
                print(f"    {cost}")
                peaks.append(cost.peak_bytes)
        met &= verdict(peaks[1] <= 1.2 * peaks[0], "at most a fifth more")
    return met


def ranks_16384(settings: Settings) -> bool:
    """16,384 ranks under ulimit -n 256, long enough for each to fill a frame"""
    with generated(settings, 16_384, 100_000_000, *WRONG_CLOCKS) as trace:
        costs = {"our trace": analyze(trace), "as JSON": analyze(trace, "--format", "json"),
                 "plain archive": analyze(exported(trace))}
    for name, cost in costs.items():
        print(f"    {name:14} {cost}")
    return verdict(max(cost.peak_bytes for cost in costs.values()) <= 1024 * MIB, "at most 1 GiB, 256 descriptors")


def show(trace: Path) -> bool:
    events = count_events(trace)
    cost = analyze(trace)
    lines = cost.output.splitlines()
    print(f"    {events:,} events: {cost}, {cost.seconds / events * 1e9:.0f} ns an event, {len(lines)} lines")
    return verdict("The trace is complete." in lines and len(lines) < 100, "whole, in a report of under 100 lines")


def ranks_100000(settings: Settings) -> bool:
    """100,000 ranks"""
    with generated(settings, 100_000, 50_000_000, *WRONG_CLOCKS) as trace:
        return show(trace)


def billion(settings: Settings) -> bool:
    """A billion events"""
    with generated(settings, 256, 1_000_000_000, *WRONG_CLOCKS) as trace:
        return show(trace)


BENCHMARKS: dict[str, Callable[[Settings], bool]] = {
    "speed": speed, "lammps": lammps, "jacobi": jacobi, "threads": threads, "threads-wide": threads_wide,
    "mpi": over_mpi, "large": large, "memory": memory, "16384": ranks_16384, "100000": ranks_100000,
    "billion": billion}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each contender (default: 3)")
    parser.add_argument("--shrink", type=int, default=1, help="divide the sizes by this, to try the benchmarks out")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.shrink) < 1 or not set(arguments.names) <= set(BENCHMARKS):
        parser.error(f"choose from {', '.join(BENCHMARKS)}; --rounds and --shrink start at 1")
    met = True
    for name in arguments.names or BENCHMARKS:
        print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
        try:
            met &= BENCHMARKS[name](Settings(arguments.rounds, arguments.shrink))
        except Unavailable as reason:
            print(f"  skipped: {reason}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
