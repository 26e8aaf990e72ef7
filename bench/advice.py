#!/usr/bin/env python3
"""Runs each flawed program and its repair, and sets the saving that the advice predicts beside the real one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from contenders import BUILD, ENVIRONMENT, REEFTRACE, mpirun, reeftrace, take_turns, untraced
from figures import verdict

CPU_RULES = ["imbalance", "small_messages"]
GPU_RULES = ["pageable_copies", "small_copies", "blocking_copies", "needless_sync", "allocation_in_loop",
             "migration", "launch_bound", "low_occupancy", "partial_warps", "tail", "gpu_turns", "hot_cpu_loop",
             "staging"]


def launcher_for(rule: str, repaired: bool) -> list[str]:
    if rule == "staging":
        prefix = os.environ.get("REEFTRACE_TEST_OPENMPI5") or sys.exit("staging needs REEFTRACE_TEST_OPENMPI5")
        libraries = f"LD_LIBRARY_PATH={prefix}/lib:{ENVIRONMENT.get('LD_LIBRARY_PATH', '')}"
        return ["env", libraries, "OMPI_MCA_opal_cuda_support=1", f"{prefix}/bin/mpirun", "-n", "2"]
    return mpirun(2 if rule in CPU_RULES or (rule == "gpu_turns" and not repaired) else 1)


def measure(rule: str, repaired: bool, rounds: int, keep: Path | None) -> tuple[dict[str, float], int]:
    """The best time in milliseconds of each contender, and the saving that the best traced run was promised."""
    program = BUILD / "tests/explain" / ("mpi-flaws" if rule in CPU_RULES else "gpu-flaws")
    command = [str(program), rule, *["repaired"] * repaired]
    best: dict[str, float] = {}
    promised = 0
    for run in take_turns(untraced() | reeftrace(), command, rounds, launcher_for(rule, repaired)):
        milliseconds = run.figure("loop_ns") / 1e6
        if milliseconds >= best.get(run.contender, float("inf")):
            continue
        best[run.contender] = milliseconds
        if run.contender == "reeftrace":
            report = subprocess.check_output([REEFTRACE, "analyze", "trace", "--format", "json"], cwd=run.folder)
            promised = sum(row["saving_ns"] for row in json.loads(report)["advice"] if row["rule"] == rule)
            if keep:
                target = keep / (rule + "-repaired" * repaired)
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(run.folder / "trace", target)
    return best, promised


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", help=f"of {', '.join(CPU_RULES + GPU_RULES)}; by default all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the traces")
    options = parser.parse_args()
    print(f"{'ms':20} {'flawed':>8} {'promised':>8} {'saved':>8} {'untraced':>8}")
    as_advised = True
    for rule in options.rules or CPU_RULES + GPU_RULES:
        flawed, promised = measure(rule, False, options.rounds, options.keep)
        repaired, left = measure(rule, True, options.rounds, options.keep)
        saved = {name: flawed[name] - repaired[name] for name in flawed}
        print(f"{rule:20} {flawed['reeftrace']:8.1f} {promised / 1e6:8.1f} {saved['reeftrace']:8.1f} "
              f"{saved['untraced']:8.1f}{'  the repair draws it too' * (left > 0)}")
        as_advised &= promised > 0 and left == 0
    return 0 if verdict(as_advised, "each flaw draws its advice, and no repair does") else 1


if __name__ == "__main__":
    sys.exit(main())
