"""Real codes give the same results traced as untraced, and the messages that Open MPI counts itself."""

import importlib.util
import json
import re
import sys
from pathlib import Path

import pytest

from harness import SOURCE, installed, open_mpi, pick, program_environment, reeftrace, run, trace


def example(path):
    return Path(path) if Path(path).exists() else pytest.skip(f"{path} is not installed")


def monitored_messages(folder):
    """What Open MPI's own monitoring counted of the program's point-to-point messages."""
    rows = [re.match(r"E\s+(\d+)\s+(\d+)\s+(\d+) bytes\s+(\d+) msgs", line)
            for path in folder.glob("monitor.*.prof") for line in path.read_text().splitlines()]
    return {(int(row[1]), int(row[2])): (int(row[4]), int(row[3])) for row in rows if row}


def assert_every_output_is_made(result):
    assert result.text().splitlines()[1] == "The trace is complete."
    reeftrace("check", result.path)
    reeftrace("analyze", result.path, "--format", "html", "-o", result.path.with_suffix(".html"))
    reeftrace("diff", result.path, result.anchor, "--fail-above", 1)


def trace_soundly(folder, ranks, *command):
    """Open MPI counts in the same run, since some codes send more messages on a faster machine."""
    monitoring = program_environment(OMPI_MCA_pml="ob1,monitoring", OMPI_MCA_pml_monitoring_enable=2,
                                     OMPI_MCA_pml_monitoring_enable_output=3,
                                     OMPI_MCA_pml_monitoring_filename=folder.parent / "monitor",
                                     # It would take the messages of its linear MPI_Alltoall for the program's.
                                     OMPI_MCA_coll_tuned_use_dynamic_rules=1, OMPI_MCA_coll_tuned_alltoall_algorithm=2)
    result = trace(folder, *command, launcher=open_mpi(ranks), cwd=folder.parent, env=monitoring)
    assert result.messages() == monitored_messages(folder.parent) != {}
    assert result["run"]["complete"] and result["losses"] == []
    assert result["run"]["unmatched_messages"] == result["run"]["unmatched_collectives"] == 0
    assert sum(row["path_ns"] for row in result["critical_path"]) == result["run"]["duration_ns"]
    counted = result.export()
    assert pick(counted, "unmatched", "received_before_sent", "pending_requests") == (0, 0, 0)
    assert result.messages() == {(row["from"], row["to"]): (row["count"], row["bytes"]) for row in counted["messages"]}
    assert_every_output_is_made(result)
    return result


def run_plainly(folder, ranks, *command):
    return run(*open_mpi(ranks), *command, cwd=folder.parent, env=program_environment())


def test_lammps(folder):
    def thermodynamics(job):
        return re.search(r"(?s)Step +Temp.*?(?=Loop time)", job.stdout)[0]

    command = [installed("lmp"), "-log", "none", "-in", example("/usr/share/lammps/examples/melt/in.melt")]
    assert thermodynamics(trace_soundly(folder, 4, *command).job) == thermodynamics(run_plainly(folder, 4, *command))


def test_hpcc(folder, tmp_path):
    def results():
        summary = (tmp_path / "hpccoutf.txt").read_text()
        (tmp_path / "hpccoutf.txt").unlink()
        # The rest is timings, or seeded from the clock.
        return dict(re.findall(r"(?m)^(Success|HPL_[RAXB]norm\w|\w+_Errors|MPIFFT_maxErr)=(.*)", summary))

    settings = example("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"(?m)^1000( +Ns)", r"500\1", settings))
    run_plainly(folder, 4, installed("hpcc"))
    plain = results()
    trace_soundly(folder, 4, "hpcc")
    assert results() == plain and plain["Success"] == "1" and len(plain) > 5


def test_gromacs_with_a_rank_for_pme(folder, tmp_path):
    installed("gmx_mpi")
    said = run(sys.executable, SOURCE / "bench/gromacs.py", tmp_path, "--steps", 30).stdout
    command = [*said[said.index("gmx_mpi"):].split(), "-npme", 1]
    run_plainly(folder, 3, *command, "-c", "plain.gro")
    result = trace_soundly(folder, 3, *command, "-c", "traced.gro")
    assert (tmp_path / "traced.gro").read_text() == (tmp_path / "plain.gro").read_text()
    assert result["parallel_regions"]
    # It writes with stdio, and then calls fsync.
    assert "only the time in fsync is seen" in result.text() and not re.search(r"(?m)^  io .* 0/s", result.text())


def test_netpipe(folder):
    result = trace_soundly(folder, 2, installed("NPopenmpi"), "-n", 10, "-l", 1024, "-u", 65536, "-p", 0, "-a")
    sizes = [int(size) for size in re.findall(r"(\d+) bytes +10 times", result.job.stderr)]
    # Three trials of ten round trips for each size, and a hundred to find the latency.
    assert len(sizes) > 10 and result.messages()[1, 0][0] == 3 * 10 * len(sizes) + 100


def test_mumps_in_fortran(folder):
    def solution(job):
        return re.search(r"Solution is(.*)", job.stdout)[1].split()

    matrix = example("/usr/lib/mumps/input_simpletest_real")
    command = ["sh", "-c", f"exec /usr/lib/mumps/dsimpletest < {matrix}"]
    result = trace_soundly(folder, 3, *command)
    assert list(map(float, solution(result.job))) == pytest.approx([1, 2, 3, 4, 5])


PYTHON_JOB = """
import array, json, sys
from mpi4py import MPI
world = MPI.COMM_WORLD
block = array.array("d", range(1000))
def work(turns):
    return sum(i * i for i in range(turns))
for step in range(10):
    work(600_000 if world.rank == 0 else 10)
    world.Sendrecv_replace(block, 1 - world.rank, source=1 - world.rank)
    world.sendrecv({"step": step}, 1 - world.rank)
    total = world.allreduce(step)
if world.rank == 0:
    print(json.dumps(total))
"""


def test_mpi4py(folder):
    if not importlib.util.find_spec("mpi4py"):
        pytest.skip("python3-mpi4py is not installed")
    result = trace_soundly(folder, 2, sys.executable, "-c", PYTHON_JOB)
    assert json.loads(result.job.stdout) == 18
    # The interpreter's hundreds of functions are one name, which has no place.
    worst = next(row for row in result["waits"] if row["region"].startswith("MPI_Sendrecv"))
    assert pick(worst, "rank", "cause_rank", "cause", "cause_where") == (1, 0, "(Python)", "")
