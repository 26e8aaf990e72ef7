"""LAMMPS and HPCC give the same results traced as untraced, and valid exports."""

import re
from pathlib import Path

import pytest

from harness import installed, open_mpi, program_environment, run, trace


def example(path):
    return Path(path) if Path(path).exists() else pytest.skip(f"{path} is not installed")


def assert_sound(result):
    assert result["run"]["complete"] and result["losses"] == []
    assert result["run"]["unmatched_messages"] == result["run"]["unmatched_collectives"] == 0
    counted = result.export()
    assert counted["unmatched"] == counted["received_before_sent"] == counted["pending_requests"] == 0
    assert result.messages() == {(row["from"], row["to"]): (row["count"], row["bytes"]) for row in counted["messages"]}


def monitored_messages(folder):
    """What Open MPI's own monitoring counted of the program's point-to-point messages."""
    rows = [re.match(r"E\s+(\d+)\s+(\d+)\s+(\d+) bytes\s+(\d+) msgs", line)
            for path in folder.glob("monitor.*.prof") for line in path.read_text().splitlines()]
    return {(int(row[1]), int(row[2])): (int(row[4]), int(row[3])) for row in rows if row}


def test_lammps(folder, tmp_path):
    def thermodynamics(job):
        return re.search(r"(?s)Step +Temp.*?(?=Loop time)", job.stdout)[0]

    command = [installed("lmp"), "-log", "none", "-in", example("/usr/share/lammps/examples/melt/in.melt")]
    monitoring = program_environment(OMPI_MCA_pml="ob1,monitoring", OMPI_MCA_pml_monitoring_enable=2,
                                     OMPI_MCA_pml_monitoring_enable_output=3,
                                     OMPI_MCA_pml_monitoring_filename=tmp_path / "monitor")
    plain = run(*open_mpi(4), *command, cwd=tmp_path, env=monitoring)
    result = trace(folder, *command, launcher=open_mpi(4), cwd=tmp_path)
    assert thermodynamics(result.job) == thermodynamics(plain)
    assert result.messages() == monitored_messages(tmp_path) != {}
    assert_sound(result)


def test_hpcc(folder, tmp_path):
    def results():
        summary = (tmp_path / "hpccoutf.txt").read_text()
        (tmp_path / "hpccoutf.txt").unlink()
        # The rest is timings, or seeded from the clock.
        return dict(re.findall(r"(?m)^(Success|HPL_[RAXB]norm\w|\w+_Errors|MPIFFT_maxErr)=(.*)", summary))

    settings = example("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"(?m)^1000( +Ns)", r"500\1", settings))
    run(*open_mpi(4), installed("hpcc"), cwd=tmp_path, env=program_environment())
    plain = results()
    result = trace(folder, "hpcc", launcher=open_mpi(4), cwd=tmp_path)
    assert results() == plain and plain["Success"] == "1" and len(plain) > 5
    assert_sound(result)
