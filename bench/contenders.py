"""Runs a program untraced and under each tracer, in turns, so that all see the same machine."""

import glob
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("REEFTRACE_BENCH_BUILD", Path(__file__).resolve().parent.parent / "build")).resolve()
REEFTRACE = str(BUILD / "cli" / "reeftrace")

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("REEFTRACE_")},
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,ofi,uct,openib",
    "OMP_NUM_THREADS": "1",
}


class Unavailable(Exception):
    """The benchmark cannot run on this machine."""


@dataclass
class Run:
    contender: str
    output: str
    seconds: float
    folder: Path
    """The working directory, with the contender's trace in `trace`. Gone after the next run."""

    def figure(self, name: str) -> float:
        found = re.search(rf"{name} ([0-9.]+)", self.output)
        if not found:
            raise RuntimeError(f"{self.contender} did not print {name}:\n{self.output}")
        return float(found[1])


def untraced() -> dict[str, list[str]]:
    return {"untraced": []}


def reeftrace(*options: str) -> dict[str, list[str]]:
    return {"reeftrace": [REEFTRACE, "run", "-o", "trace", *options, "--"]}


def eztrace() -> dict[str, list[str]]:
    return {"EZTrace": ["eztrace", "-t", "openmpi", "-o", "trace"]} if shutil.which("eztrace") else {}


def nsys() -> dict[str, list[str]]:
    bundled = glob.glob("/opt/nvidia/nsight-*/*/host/target-linux-x64/nsys")
    program = shutil.which("nsys") or max(bundled, default=None)
    return {"nsys": [program, "profile", "-t", "cuda", "-o", "trace/report"]} if program else {}


def mpirun(ranks: int) -> list[str]:
    return [shutil.which("mpirun.openmpi") or "mpirun", "--oversubscribe", "-n", str(ranks)]


def built(name: str) -> str:
    if not (BUILD / "bench" / name).exists():
        raise Unavailable(f"{name} is not built; configure with -Dtests=true")
    return str(BUILD / "bench" / name)


def orders(names: list[str]) -> list[list[str]]:
    return [each[first:] + each[:first] for each in (names, names[::-1]) for first in range(len(names))]


def take_turns(contenders: dict[str, list[str]], command: Sequence[str], rounds: int, launcher: Sequence[str] = (),
               prepare: Callable[[Path], object] | None = None, seconds: float | None = None) -> Iterator[Run]:
    """Changes the order with each round, so that no contender always follows the same one.

    Given `seconds`, it starts new rounds for that long, however many they are."""
    began = time.monotonic()
    for round_number, order in enumerate(itertools.cycle(orders(list(contenders)))):
        if round_number > 0 and (round_number >= rounds if seconds is None else time.monotonic() - began >= seconds):
            return
        for name in order:
            with tempfile.TemporaryDirectory(prefix="reeftrace-bench-") as scratch:
                (Path(scratch) / "trace").mkdir()
                if prepare:
                    prepare(Path(scratch))
                start = time.perf_counter()
                done = subprocess.run([*launcher, *contenders[name], *command], cwd=scratch, env=ENVIRONMENT,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
                if done.returncode != 0 and name in ("untraced", "reeftrace"):
                    raise RuntimeError(f"{name} failed:\n{done.stdout}")
                yield Run(name, done.stdout, time.perf_counter() - start, Path(scratch))


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
