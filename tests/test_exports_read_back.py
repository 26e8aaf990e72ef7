"""An export of one of our traces gives the answers of the trace."""

import shutil

import pytest

from cpu.profiles import compiled, hotspots
from harness import SOURCE, Trace, built, open_mpi, pick, program_environment, reeftrace, trace
from sources.programs import play

# What docs/archives.md says an export lacks.
OTHER_COLUMNS = {"run": {"trace_bytes", "written_bytes", "tracing_ns"}, "ranks": {"tracing_ns"},
                 "threads": {"start_ns", "duration_ns"}}
UNSAMPLED = ["--sample-rate", 0]


def comparable(report):
    return {name: [{key: value for key, value in row.items() if key not in OTHER_COLUMNS.get(name, ())}
                   for row in ([table] if name == "run" else table)]
            for name, table in report.items() if name != "schema"}


def read_back(original, tmp_path, *filled):
    reeftrace("export", original.path, "-o", tmp_path / "plain")
    export = Trace(tmp_path / "plain")
    assert all(original[table] for table in filled)
    expected = comparable(original.analyze())
    for name, rows in comparable(export.analyze()).items():
        assert rows == expected[name], name
    return export


def test_real_gpu_job(tmp_path):
    read_back(Trace(SOURCE / "examples/jacobi-gpu-trace"), tmp_path, "kernels", "flows", "gpus", "waits")


def test_nccl(folder, tmp_path):
    job = trace(folder, built("tests/gpu/fake-nccl-calls"), launcher=open_mpi(2), env=program_environment(),
                options=["--cupti", built("tests/gpu/libfake-cupti.so"), *UNSAMPLED])
    read_back(job, tmp_path, "nccl", "allocations", "counters")


def test_files(folder, tmp_path):
    read_back(play(folder, "files", "every_call", options=UNSAMPLED), tmp_path, "files")


def test_polls_and_call_sites(folder, tmp_path):
    program = compiled(tmp_path / "sites", "sites.c", compiler="mpicc.openmpi")
    job = trace(folder, program, launcher=open_mpi(2), options=UNSAMPLED)
    export = read_back(job, tmp_path, "call_sites", "setup")
    assert export.calls()["MPI_Iprobe"] == int(job.job.stdout)


def test_samples_give_hotspots_and_nothing_else(folder, tmp_path):
    program = compiled(tmp_path / "nested", "nested.c")
    job = trace(folder, program)
    expected = job.analyze()
    reeftrace("export", folder, "-o", tmp_path / "plain")
    program.unlink()
    export = Trace(tmp_path / "plain")
    assert pick(export["run"], "locations", "events") == pick(expected["run"], "locations", "events")
    assert export["regions"] == expected["regions"] and export["losses"] == []
    [inner] = [row for row in expected["hotspots"] if row["function"] == "inner"]
    assert pick(hotspots(export)["inner"], "module", "file", "line", "self_ns", "samples") == (
        *pick(inner, "module", "file", "line"), pytest.approx(inner["self_ns"], rel=0.07), None)
    assert export["path_names"][0]["name"] == expected["path_names"][0]["name"]
    assert "CPU hotspots, from samples" in export.text()


def test_losses_and_missing_ranks(folder, tmp_path):
    shutil.copytree(SOURCE / "examples/jacobi-gpu-trace", folder)
    for path in folder.glob("processes/*/vm-648-*"):
        path.unlink()
    assert not read_back(Trace(folder), tmp_path, "losses")["run"]["complete"]
