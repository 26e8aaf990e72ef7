#!/usr/bin/env python3
"""Makes an input for GROMACS from the files that come with it: a cube of water, with PME."""

import argparse
import shutil
import subprocess
from pathlib import Path

TOPOLOGY = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""

PARAMETERS = """\
nsteps = {steps}
dt = 0.001
coulombtype = PME
rcoulomb = 0.9
rvdw = 0.9
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
ld-seed = 1
gen-vel = yes
gen-seed = 1
"""

# The edge of the box of 216 molecules that GROMACS comes with, in nm.
BOX = 1.86206

# Without balancing by the clock, so that every run sends the same messages and gives the same numbers.
MDRUN = ["gmx_mpi", "mdrun", "-s", "water.tpr", "-ntomp", "1", "-pin", "off", "-reprod", "-dlb", "no", "-notunepme"]


def is_installed() -> bool:
    return shutil.which("gmx_mpi") is not None and shutil.which("gmx") is not None


def make_input(folder: Path, steps: int = 500, copies: int = 2) -> None:
    """Writes water.tpr into the folder, with about 640 times copies^3 atoms. MDRUN runs it there."""
    def gmx(*arguments: str) -> None:
        done = subprocess.run(["gmx", "-quiet", *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"gmx {arguments[0]} failed:\n{done.stderr}")

    (folder / "water.top").write_text(TOPOLOGY)
    (folder / "water.mdp").write_text(PARAMETERS.format(steps=steps))
    gmx("solvate", "-cs", "spc216.gro", "-box", f"{copies * BOX:.5f}", "-p", "water.top", "-o", "water.gro")
    gmx("grompp", "-f", "water.mdp", "-c", "water.gro", "-p", "water.top", "-o", "water.tpr")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=500, help="time steps (default: 500)")
    parser.add_argument("--copies", type=int, default=2, help="boxes of about 640 atoms along each edge (default: 2)")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    make_input(arguments.folder, arguments.steps, arguments.copies)
    print(f"In {arguments.folder}, run: mpirun -n 2 {' '.join(MDRUN)}")
