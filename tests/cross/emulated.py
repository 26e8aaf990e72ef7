"""The codec and the collector on aarch64, under qemu-user. scripts/cross builds them and runs this file."""

import json
import os
import re
from pathlib import Path

import pytest

import harness
from harness import SOURCE, Trace, open_mpi, program_environment, run
from survival.jobs import endings

BUILD = Path(os.environ["REEFTRACE_TEST_CROSS_BUILD"]).resolve()
ROOT = Path(os.environ["QEMU_LD_PREFIX"])
LIBRARIES = ROOT / "usr/lib/aarch64-linux-gnu"
QEMU = ["qemu-aarch64", "-E", f"LD_LIBRARY_PATH={LIBRARIES}"]
ROUNDS = 3000  # enough for several frames


def emulated(program, *arguments):
    return run(*QEMU, BUILD / program, *arguments).stdout


def traced(folder, program, *arguments):
    return [*QEMU, "-E", f"LD_PRELOAD={BUILD}/tracer/libreeftrace.so", "-E", f"REEFTRACE_DIR={folder}",
            BUILD / program, *arguments]


def run_ring(folder, ending, status):
    """The launcher is this machine's own."""
    (folder.parent / "done").touch()
    env = program_environment(PMIX_MCA_gds="hash", OMPI_MCA_btl_vader_single_copy_mechanism="none",
                              QEMU_SET_ENV=f"OMPI_MCA_mca_base_component_path={LIBRARIES}/openmpi/lib/openmpi3")
    run(*open_mpi(2), *traced(folder, "tests/survival/endings", ending, ROUNDS), env=env, cwd=folder.parent,
        status=status)
    return Trace(folder)


def assert_both_processors_read_the_same(path):
    assert json.loads(emulated("cli/reeftrace", "analyze", path, "--format", "json")) == Trace(path).analyze()


def test_codec_properties(tmp_path):
    here = run(harness.built("tests/codec/codec-properties"), tmp_path / "here").stdout
    assert "\nok " in here
    assert emulated("tests/codec/codec-properties", tmp_path / "there").count("\nok ") == here.count("\nok ")


def test_analyzer_properties():
    here = run(harness.built("tests/codec/analyzer-properties")).stdout
    assert emulated("tests/codec/analyzer-properties").count("\nok ") == here.count("\nok ") > 0


def test_trace_from_x86_reads_the_same():
    assert_both_processors_read_the_same(SOURCE / "examples/jacobi-gpu-trace")


def test_mpi_job_is_traced(folder):
    trace = run_ring(folder, "finalize", 0)
    assert trace["run"]["complete"] and trace.calls()["MPI_Sendrecv"] == 2 * ROUNDS
    assert trace.messages() == {(0, 1): (ROUNDS, 4 * ROUNDS), (1, 0): (ROUNDS, 4 * ROUNDS)}
    assert trace.export()["sends"] == 2 * ROUNDS
    assert json.loads(emulated("cli/reeftrace", "analyze", folder, "--format", "json"))["regions"] == trace["regions"]


@pytest.mark.parametrize("how, ending", [("sigkill", ("killed", None)), ("segfault", ("signal", 11))])
def test_trace_survives_its_rank(folder, how, ending):
    trace = run_ring(folder, how, None)
    assert endings(trace)[1] == ending
    assert trace.messages()[1, 0] == (ROUNDS, 4 * ROUNDS)


def test_clock_threads_and_samples(folder):
    """One thread computes for 300 ms, then another sleeps for 400."""
    run(*traced(folder, "tests/survival/plain", "use_resources"))
    trace = Trace(folder)
    _, busy, idle = trace["threads"]
    assert busy["duration_ns"] >= 290e6 and busy["cpu_ns"] >= 300e6
    assert 390e6 <= idle["duration_ns"] < 4e9 and idle["cpu_ns"] < 100e6
    assert trace.rows("hotspots", "function")["burn_300_ms"]["total_ns"] > 150e6


def test_unwinder_agrees_with_backtrace():
    counts = re.findall(r"\w+ (\d+) cut \d+ wrong (\d+)", emulated("tests/cpu/unwinder", 150))
    assert [(int(compared) > 20, int(wrong)) for compared, wrong in counts] == [(True, 0), (True, 0)]
