"""Parallel regions under GCC's and LLVM's runtimes, against what the threads measured themselves."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import harness
from harness import installed, program_environment
from sources.programs import HERE, MS, calls, compile_to, kill_once_ready, need_file

EVERY_KIND = "531100 6 3\n"
PLACE = re.compile(r"omp parallel @(\w+|\.omp_outlined\.)")


def libomp():
    return need_file("lib/llvm-*/lib/libomp.so", "libomp-dev")


def passive(**changes):
    return program_environment(OMP_WAIT_POLICY="passive", **changes)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openmp")

    def build(runtime):
        if runtime != "gcc":
            libomp()
        if not (folder / runtime).exists():
            linking = [libomp(), f"-Wl,-rpath,{libomp().parent}"] if runtime == "gcc-on-libomp" else []
            compile_to(folder / runtime, runtime.split("-")[0], "openmp.c", "-fopenmp", *linking)
        return folder / runtime
    return build


def rows_in(trace, function, table="parallel_regions"):
    return [row for row in trace[table] if PLACE.match(row["name"])[1] == function]


@pytest.mark.parametrize("runtime", ["gcc", "clang", "gcc-on-libomp"])
def test_planted_imbalance_comes_back(folder, program, runtime):
    trace = harness.trace(folder, program(runtime), "planted", env=passive())
    lines = [line.split() for line in trace.job.stdout.splitlines()]
    for name in ["lopsided", "in_turns"] + ["with_tasks"] * (runtime != "gcc"):
        rounds = [[int(ns) for ns in line[1:]] for line in lines if line[0] == name]
        row, = rows_in(trace, name)
        assert (row["calls"], row["threads"]) == (len(rounds), 3)
        work_ns = sum(map(sum, rounds))
        assert work_ns <= row["work_ns"] <= work_ns + 100 * MS
        assert row["imbalance_ns"] == pytest.approx(sum(max(ns) - sum(ns) / 3 for ns in rounds), abs=50 * MS)
        assert row["barrier_ns"] <= 3 * row["total_ns"] - work_ns
        if name != "with_tasks":
            assert row["barrier_ns"] >= 0.75 * 2 * 6 * 60 * MS
        threads = rows_in(trace, name, "parallel_work")
        assert sorted(thread["work_ns"] for thread in threads) == pytest.approx(sorted(map(sum, zip(*rounds))),
                                                                                abs=60 * MS)
        assert sum(thread["barrier_ns"] for thread in threads) == row["barrier_ns"]
    assert not trace["losses"] and "OpenMP parallel regions" in trace.text()
    assert trace.text("-j", 1, "--format", "json") == trace.text("-j", 3, "--format", "json")
    trace.export()


@pytest.mark.parametrize("runtime", ["gcc", "clang", "gcc-on-libomp"])
def test_every_kind_of_region_counts_once(folder, program, runtime):
    trace = harness.trace(folder, program(runtime), 2000, env=passive())
    assert trace.job.stdout == EVERY_KIND
    assert sorted((row["calls"], row["threads"]) for row in trace["parallel_regions"]) == [
        (1, 2), (1, 3), (1, 3), (1, 3), (1, 3), (2, 3), (2000, 2)]
    assert sum(count for name, count in calls(trace, "openmp").items() if "barrier" in name) >= 3 * 2000
    assert not trace["losses"]
    trace.export()


@pytest.mark.parametrize("runtime", ["gcc", "clang"])
def test_place_leads_to_the_directive(folder, program, runtime):
    row, = rows_in(harness.trace(folder, program(runtime), env=passive()), "team_bits")
    place = harness.run(installed("addr2line"), "-e", row["module"], hex(row["offset"])).stdout
    line = int(re.search(r"openmp\.c:(\d+)", place)[1])
    assert (HERE / "openmp.c").read_text().splitlines()[line - 1] == "#pragma omp parallel num_threads(2)"


@pytest.mark.parametrize("runtime", ["gcc", "clang"])
def test_region_that_never_ends_is_reported(folder, program, runtime):
    trace = kill_once_ready(folder, program(runtime), "hang", env=passive())
    row, = trace["parallel_regions"]
    assert (row["calls"], row["threads"]) == (1, 3) and row["work_ns"] + row["barrier_ns"] <= 3 * row["total_ns"]
    trace.export()


def test_fortran(folder, tmp_path):
    trace = harness.trace(folder, compile_to(tmp_path / "summing", "gfortran", "openmp.f90", "-fopenmp"),
                          env=passive())
    assert trace.job.stdout == "25250\n"
    assert [(row["name"], row["calls"], row["threads"]) for row in trace["parallel_regions"]] == [
        ("omp parallel @MAIN__._omp_fn.0", 5, 2)]


def test_each_late_library_keeps_its_own_runtime(folder, tmp_path):
    """As under Python, whose packages bring renamed copies of libgomp, and may load one of them globally."""
    original = harness.run(installed("gcc"), "-print-file-name=libgomp.so.1").stdout.strip()
    (tmp_path / "libgomq.so.1").write_bytes(Path(original).read_bytes().replace(b"libgomp.so.1", b"libgomq.so.1"))
    first = compile_to(tmp_path / "first.so", "gcc", "openmp.c", "-fopenmp", "-shared", "-fPIC", "-DIN_CONSTRUCTOR")
    second = compile_to(tmp_path / "second.so", "gcc", "openmp.c", "-fopenmp", "-shared", "-fPIC",
                        f"-Wl,-rpath,{tmp_path}")
    second.write_bytes(second.read_bytes().replace(b"libgomp.so.1", b"libgomq.so.1"))
    script = (f"from ctypes import *; first, second = CDLL('{first}'), CDLL('{second}');"
              "CDLL('libgomp.so.1', RTLD_GLOBAL); print(first.team_bits(2), second.team_bits(5))")
    trace = harness.trace(folder, sys.executable, "-c", script, env=passive())
    assert trace.job.stdout == "3 3\n"
    assert {row["module"]: (row["calls"], row["threads"]) for row in trace["parallel_regions"]} == {
        str(first): (3, 2), str(second): (5, 2)}


def test_late_llvm_runtime(folder, tmp_path):
    libomp()
    library = compile_to(tmp_path / "late.so", "clang", "openmp.c", "-fopenmp", "-shared", "-fPIC")
    trace = harness.trace(folder, sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}').team_bits(4)",
                          env=passive())
    assert [(row["calls"], row["threads"]) for row in trace["parallel_regions"]] == [(4, 2)]


def test_stripped_program_gives_module_and_offset(folder, tmp_path, program):
    stripped = shutil.copy(program("gcc"), tmp_path / "bare")
    harness.run(installed("strip"), stripped)
    rows = harness.trace(folder, stripped, env=passive())["parallel_regions"]
    assert len(rows) == 7 and all(row["name"] == f"omp parallel @bare+{row['offset']:#x}" for row in rows)


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_other_ompt_tool_goes_on_working(folder, tmp_path, program, variable):
    env = passive(**{variable: compile_to(tmp_path / "tool.so", "gcc", "other_tool.c", "-shared", "-fPIC")})
    trace = harness.trace(folder, program("clang"), env=env)
    assert trace.job.stdout == EVERY_KIND and trace.job.stderr.count("tool saw a parallel region") == 8
    assert trace.losses() == {(0, "openmp_unavailable"): 1} and trace["run"]["complete"]
