"""Which line made each call. test_gpu.py has those of CUDA."""

import re
import shutil

import pytest

from cpu.profiles import HERE, MS, compiled, line_of
from gpu_answers import printed
from harness import installed, open_mpi, pick, trace
from mpi.libraries import compile_program


def by_line(result, call):
    return {row["line"]: row for row in result["call_sites"] if row["name"] == call}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("sites") / "sites", "sites.c", compiler="mpicc.openmpi")


def test_calls_are_told_apart_by_line(program, folder):
    result = trace(folder, program, launcher=open_mpi(2))
    quick, slow, inlined = (line_of("sites.c", f"// {which} barrier") for which in ("quick", "slow", "inlined"))
    barriers = by_line(result, "MPI_Barrier")
    assert {line: pick(row, "function", "calls") for line, row in barriers.items()} == {
        quick: ("main", 10), inlined: ("inlined", 20), slow: ("main", 2)}
    assert barriers[slow]["total_ns"] > 250 * MS and barriers[slow]["file"].endswith("/sites.c")
    assert by_line(result, "MPI_Iprobe")[line_of("sites.c", "// polling")]["calls"] == int(result.job.stdout)
    assert sum(row["total_ns"] for row in barriers.values()) == result.rows("regions", "name")["MPI_Barrier"][
        "inclusive_ns"]
    assert f"main (sites.c:{slow})" in result.text()

    entered = [line for line in printed(result) if line.startswith("ENTER") and '"MPI_Barrier"' in line]
    assert {int(re.search(r'sites.c:(\d+)"', line)[1]) for line in entered} == {quick, slow, inlined}


def test_hang_names_its_line(program, folder):
    result = trace(folder, program, "hang", launcher=open_mpi(2), status=None)
    where = f"main (sites.c:{line_of('sites.c', '// receive')})"
    assert result["stuck"][0]["where"] == where and f"called from {where}" in result.text()


def test_missing_program_gives_offsets_and_no_names(program, folder):
    copy = shutil.copy(program, folder.with_name("gone"))
    result = trace(folder, copy, launcher=open_mpi(2))
    copy.unlink()
    assert all(row["function"].startswith("gone+0x") and row["line"] is None for row in result["call_sites"])
    assert sum(row["calls"] for row in result["call_sites"] if row["name"] == "MPI_Barrier") == 32
    assert result["run"]["complete"] and "gone" in result["losses"][0]["text"]


@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_fortran_lines_lie_beyond_the_binding(folder, library, module):
    program = compile_program(library, "mpif90", "-O2", "-g", f"-DMODULE={module}", HERE / "sites.F90")
    launcher = open_mpi(1) if library == "openmpi" else [installed("mpirun.mpich"), "-n", 1]
    result = trace(folder, program, launcher=launcher)
    assert {line: row["calls"] for line, row in by_line(result, "MPI_Barrier").items()} == {
        line_of("sites.F90", "! every step"): 700, line_of("sites.F90", "! some steps"): 100}
