"""What the collector costs a job on CPUs: time, memory and bytes."""

import re
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import gromacs as water
from contenders import REEFTRACE, Run, Unavailable, built, eztrace, mpirun, reeftrace, size_of, take_turns, untraced
from figures import MIB, median_with_interval, print_slowdowns, summary_of, verdict

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


@dataclass
class Effort:
    rounds: int
    seconds: float | None = None
    """Takes the place of the rounds."""

    def turns(self, command: Sequence[str], launcher: Sequence[str], times: int = 1, share: float = 1,
              prepare: Callable[[Path], object] | None = None, peers: bool = True) -> Iterator[Run]:
        """Short runs take `times` as many rounds. `share` is of the seconds."""
        contenders = untraced() | reeftrace() | (eztrace() if peers else {})
        seconds = None if self.seconds is None else share * self.seconds
        return take_turns(contenders, command, times * self.rounds, launcher, prepare, seconds)


def mpi_call(effort: Effort) -> bool:
    """CPU time added to an MPI call, compression and writing included"""
    times = defaultdict(list)
    clock_reads = []
    # Many short runs, so that each contender meets a quiet moment on a shared machine.
    for run in effort.turns([built("mpi-calls"), "300000"], mpirun(1), times=6):
        times[run.contender].append(run.figure("call_ns"))
        clock_reads.append(run.figure("clock_ns"))
    plain = times.pop("untraced")
    base = min(plain)
    print(f"  untraced   {base:6.1f} ns a call; two clock reads take {min(clock_reads):.1f} ns; {len(plain)} rounds")
    for name, each in times.items():
        added = min(each) - base
        print(f"  {name:10} {added:+6.1f} ns, {added / min(clock_reads):.2f} times two clock reads; "
              f"between the medians {statistics.median(each) - statistics.median(plain):+.1f} ns")
    return verdict(min(times["reeftrace"]) - base <= 2 * min(clock_reads), "at most 2 times two clock reads")


def memory(effort: Effort) -> bool:
    """Peak memory added by the collector"""
    met = True
    for loops, threads in ((100_000, 1), (12_000_000, 1), (100_000, 16)):
        peaks = defaultdict(list)
        command = [built("mpi-calls"), str(loops), str(threads)]
        for run in take_turns(untraced() | reeftrace(), command, 1 if effort.seconds else min(effort.rounds, 2),
                              mpirun(1)):
            peaks[run.contender].append(run.figure("peak_kib") * 1024)
            if run.contender == "reeftrace":
                events = summary_of(run)["events"]
        added = (max(peaks["reeftrace"]) - min(peaks["untraced"])) / MIB
        print(f"  {events:11,} events on {threads:2} threads: {added:+.1f} MiB")
        met &= added <= 16 + threads
    return verdict(met, "at most 16 MiB, and 1 MiB for each thread")


def startup(effort: Effort) -> bool:
    """Time added to the start-up and shutdown of programs that do nothing"""
    met = True
    for what, runs in (("a plain process", effort.turns(["true"], [], times=20, share=0.1, peers=False)),
                       ("an MPI job of 2 ranks", effort.turns([built("empty-job")], mpirun(2), times=4, share=0.9))):
        times = defaultdict(list)
        for run in runs:
            times[run.contender].append(run.seconds * 1000)
        base = times.pop("untraced")
        print(f"  {what}: untraced median {statistics.median(base):.1f} ms, {len(base)} rounds")
        for name, each in times.items():
            added, low, high = median_with_interval([traced - plain for traced, plain in zip(each, base)])
            print(f"    {name:10} median {added:+.1f} ms (95% within {low:+.1f} to {high:+.1f})")
            met &= name != "reeftrace" or added < 50
    return verdict(met, "under 50 ms")


class Sizes:
    """Of each contender's first trace."""

    def __init__(self) -> None:
        self.traces: dict[str, int] = {}
        self.events = self.plain = 0

    def note(self, run: Run) -> None:
        if run.contender in self.traces:
            return
        self.traces[run.contender] = size_of(run.folder / "trace")
        if run.contender == "reeftrace":
            self.events = summary_of(run)["events"]
            # Markers are findings of the analysis, which no trace holds.
            subprocess.run([REEFTRACE, "export", "trace", "-o", "plain", "--no-markers"], cwd=run.folder, check=True,
                           capture_output=True)
            self.plain = size_of(run.folder / "plain")

    def judge(self, what: str = "") -> bool:
        ours = self.traces["reeftrace"]
        print(f"  {what}{self.events:,} events in {ours:,} bytes: {ours / self.events:.2f} bytes an event, "
              f"{self.plain / ours:.1f} times smaller than as plain OTF2")
        if self.traces.get("EZTrace"):
            print(f"  EZTrace's archive is {self.traces['EZTrace'] / ours:.1f} times as large")
        return verdict(self.plain >= 10 * ours, "at least 10 times smaller than plain OTF2")


def simulation(runs: Iterator[Run], seconds_of_steps: Callable[[Run], float]) -> bool:
    steps = defaultdict(list)
    jobs = defaultdict(list)
    sizes = Sizes()
    for run in runs:
        steps[run.contender].append(seconds_of_steps(run))
        jobs[run.contender].append(run.seconds)
        sizes.note(run)
    slowdown = print_slowdowns(steps, "time steps")
    print_slowdowns(jobs, "whole job")
    return all([verdict(slowdown < 0.01, "time steps under 1% slower"), sizes.judge()])


def lammps(effort: Effort) -> bool:
    """LAMMPS, the melt example on 2 ranks"""
    if not shutil.which("lmp") or not MELT.exists():
        raise Unavailable("it needs the packages lammps and lammps-examples")
    command = ["lmp", "-log", "none", "-in"]
    met = simulation(effort.turns([*command, str(MELT)], mpirun(2), times=10, share=0.97),
                     lambda run: run.figure("Loop time of"))
    longer = re.sub(r"(?m)^run\s+(\d+)", r"run \g<1>0", MELT.read_text())
    sizes = Sizes()
    for run in take_turns(reeftrace(), [*command, "in"], 1, mpirun(2), lambda at: (at / "in").write_text(longer)):
        sizes.note(run)
    return sizes.judge("with ten times the steps, ") and met


def gromacs(effort: Effort) -> bool:
    """GROMACS, 250 steps of 5,000 atoms of water with PME on 2 ranks"""
    if not water.is_installed():
        raise Unavailable("it needs the package gromacs")
    with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as name:
        water.make_input(Path(name), steps=250)
        # EZTrace 2.0 crashes in its MPI_Scatterv.
        runs = effort.turns([*water.MDRUN, "-noconfout"], mpirun(2), times=6, peers=False,
                            prepare=lambda folder: shutil.copy(Path(name) / "water.tpr", folder))
        # Its speed has more digits than its time. 250 steps are 0.25 ps, and it counts one more.
        return simulation(runs, lambda run: 0.251e-3 / run.figure("Performance: *") * 86400)


def hpcc(effort: Effort) -> bool:
    """HPCC on 2 ranks, with its millions of polls"""
    if not shutil.which("hpcc") or not HPCC_INPUT.exists():
        raise Unavailable("it needs the package hpcc")
    two_ranks = re.sub(r"(?m)^2( +Ps)", r"1\1", HPCC_INPUT.read_text())
    jobs = defaultdict(list)
    sizes = Sizes()
    for run in effort.turns(["hpcc"], mpirun(2), times=2,
                            prepare=lambda folder: (folder / "hpccinf.txt").write_text(two_ranks)):
        jobs[run.contender].append(run.seconds)
        sizes.note(run)
    return all([verdict(print_slowdowns(jobs, "whole job") < 0.1, "under 10% slower"), sizes.judge()])


# With each one's share of the time. The smaller a difference, the more rounds it takes to show.
BENCHMARKS: dict[str, tuple[Callable[[Effort], bool], int]] = {
    "mpi-call": (mpi_call, 7), "memory": (memory, 3), "startup": (startup, 5),
    "lammps": (lammps, 35), "gromacs": (gromacs, 35), "hpcc": (hpcc, 15)}
