"""A traced job ends with one line that names its trace, however it is started and however it ends."""

import os
import shlex
import subprocess
import sys

import pytest

from harness import (LIBRARY, REEFTRACE, TIMEOUT, Trace, built, installed, open_mpi, program_environment, reeftrace,
                     run)


def spoken(**variables):
    return program_environment(REEFTRACE_QUIET=0, **variables)


def line_for(folder):
    return f"reeftrace: the trace is in {folder}; next: reeftrace analyze {folder}\n"


def words(command):
    return shlex.join(map(str, command))


@pytest.fixture
def jacobi():
    return [built("examples/jacobi/jacobi-cpu"), 16, 2]


@pytest.mark.parametrize("script", [
    "{mpirun} {run} -- {app}",
    "{mpirun} {run} --ranks 2,1 -- {app}",
    "{run} -- {mpirun} {app}",
    "{run} -- {mpirun} sh -c '{app}; true'",
    "{run} -- bash -c 'exec {mpirun} {app}'",
    "{run} -- sh -c 'ls; {mpirun} {app}; ls'",
    "{mpirun} -x LD_PRELOAD={library} -x REEFTRACE_DIR=trace {app}",
    "{run} -- env env ls",  # which closes its standard error
], ids=["under", "some ranks", "around", "wrapped ranks", "exec", "script", "by hand", "serial"])
def test_one_line_for_the_job(tmp_path, jacobi, script):
    command = script.format(mpirun=words(open_mpi(3)), run=words([REEFTRACE, "run", "-o", "trace/"]),
                            app=words(jacobi), library=LIBRARY)
    job = run("sh", "-c", command, cwd=tmp_path, env=spoken(REEFTRACE_SAMPLERATE=1))
    warning = "reeftrace: REEFTRACE_SAMPLERATE has no effect: did you mean REEFTRACE_SAMPLE_RATE?\n"
    assert job.stderr == warning + line_for(tmp_path / "trace")


def test_each_launch_of_a_script_names_its_own_folder(folder, jacobi):
    launch = words([*open_mpi(2), *jacobi])
    said = reeftrace("run", "-o", folder, "sh", "-c", f"{launch}; {launch}; true", env=spoken()).stderr
    assert said.splitlines(True)[1:] == [line_for(f"{folder}.1"), line_for(folder)]


def test_the_command_that_it_names_works(tmp_path):
    folder = tmp_path / "Zoë's $run (2)"
    said = reeftrace("run", "-o", folder, "true", env=spoken()).stderr
    report = run("sh", "-c", said.partition("next: ")[2], env=spoken(PATH=f"{REEFTRACE.parent}:{os.environ['PATH']}"))
    assert report.stdout == Trace(folder).text()


def test_it_can_be_turned_off(folder):
    for option in ("-q", "--quiet"):
        assert reeftrace("run", "-o", folder, "--force", option, "true", env=spoken()).stderr == ""


def test_a_job_that_is_ended_by_a_signal(folder):
    program = "import mpi4py.MPI, os; os.kill(os.getpid(), 15)"
    pytest.importorskip("mpi4py")
    job = reeftrace("run", "-o", folder, sys.executable, "-c", program, status=-15,
                    env=spoken(OMPI_MCA_ess_singleton_isolated=1))
    assert job.stderr == line_for(folder)


def test_it_never_lands_in_a_file_of_the_program(folder, tmp_path):
    program = "import os; f = os.open('data', os.O_WRONLY | os.O_CREAT); [os.dup2(f, n) for n in range(%d)]"
    for descriptors, expected in ((10, line_for(folder)), (1000, "")):
        job = reeftrace("run", "-o", folder, "--force", sys.executable, "-c", program % descriptors, cwd=tmp_path,
                        env=spoken())
        assert (job.stderr, (tmp_path / "data").read_text()) == (expected, "")


def test_a_closed_pipe_does_not_change_the_status(folder):
    reader, writer = os.pipe()
    os.close(reader)
    job = subprocess.run([REEFTRACE, "run", "-o", folder, "sh", "-c", "exit 7"], stderr=writer, env=spoken(),
                         timeout=TIMEOUT)
    os.close(writer)
    assert job.returncode == 7


def test_a_daemon_does_not_hold_the_pipe(folder, tmp_path):
    os.mkfifo(tmp_path / "gate")
    script = "(exec >&- 2>&-; read -r line <gate) &"
    assert reeftrace("run", "-o", folder, installed("bash"), "-c", script, cwd=tmp_path,
                     env=spoken()).stderr == line_for(folder)
    (tmp_path / "gate").write_text("go\n")
