"""Starts the cluster of this folder, and submits and watches its jobs."""

import contextlib
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import harness
from harness import REEFTRACE, Trace
from mpi.libraries import job_environment


def await_true(condition, explain):
    deadline = time.monotonic() + harness.TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)


class Cluster:
    def __init__(self, folder):
        self.enter = folder / "enter"
        # These tests may themselves run in a job of another Slurm.
        self.env = {name: value for name, value in job_environment(OMPI_MCA_oob_tcp_if_include="lo").items()
                    if not name.startswith(("SLURM", "SBATCH", "SALLOC", "SRUN", "PMI"))}
        self.env["PATH"] = f"{REEFTRACE.parent}:{self.env['PATH']}"

    def run(self, *command, cwd=None):
        return harness.run(self.enter, *command, env=self.env, cwd=cwd).stdout


class Job:
    """A batch job in a folder of its own. `before` goes in front of sbatch."""

    def __init__(self, cluster, folder, script, *options, before=()):
        self.cluster = cluster
        self.folder = folder
        (folder / "job.sh").write_text(f"#!/bin/bash\nset -e\n{script}\n")
        self.id = cluster.run(*before, "sbatch", "--parsable", "--ntasks=3", "--output=log", "--open-mode=append",
                              *options, "job.sh", cwd=folder).strip()

    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def state(self):
        return re.search(r"JobState=(\w+)", self.cluster.run("scontrol", "show", "job", self.id))[1]

    def update(self, setting):
        self.cluster.run("scontrol", "update", f"JobId={self.id}", setting)

    def await_state(self, wanted):
        await_true(lambda: self.state() in (wanted, "FAILED"), self.log)
        assert self.state() == wanted, self.log()

    def await_lines(self, line, count):
        await_true(lambda: self.log().splitlines().count(line) == count, self.log)

    def traces(self):
        """By their names, with JOB in place of the job's id."""
        return {path.name.replace(f"-{self.id}", "-JOB", 1): Trace(path) for path in self.folder.glob("trace*")}


@contextlib.contextmanager
def running_cluster(folder):
    for program in ("slurmctld", "slurmd", "sbatch", "munged", "ip"):
        if not shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin"):
            pytest.skip(f"{program} is not installed")
    if os.geteuid() != 0 or harness.run("unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "true",
                                        status=None).returncode != 0:
        pytest.skip("a Slurm for the tests needs root, and the right to make namespaces")
    with subprocess.Popen([Path(__file__).with_name("cluster"), folder], text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as daemons:
        assert daemons.stdout.readline() == "ready\n"
        yield Cluster(folder)
