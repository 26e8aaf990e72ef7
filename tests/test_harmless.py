"""A traced job prints and ends as it does untraced, whatever it or its surroundings do."""

import os
import subprocess
import sys

import pytest

import harness
from harness import LIBRARY, REEFTRACE, Trace, open_mpi, program_environment, traced_command
from survival.jobs import alone, endings, kinds_of_loss, library, program

ROUNDS = 20000  # many frames, before and after whatever the program does


def habits(scenario="nothing", rounds=ROUNDS):
    return [program("habits"), scenario, rounds]


def compare(folder, command, launcher=(), env=None, options=(), warnings=0):
    """Runs a command untraced and traced. Only that many lines of ours may differ, on standard error."""
    how = {"status": None, "env": env or alone(), "cwd": folder.parent if folder.parent.is_dir() else None}
    plain = harness.run(*launcher, *command, **how)
    traced = harness.run(*traced_command(folder, command, launcher, options), **how)
    assert traced.returncode == plain.returncode, traced.stderr
    assert sorted(traced.stdout.splitlines()) == sorted(plain.stdout.splitlines())
    lines = traced.stderr.splitlines()
    assert [line for line in lines if not line.startswith("reeftrace: ")] == plain.stderr.splitlines()
    assert sum(line.startswith("reeftrace: ") for line in lines) == warnings, traced.stderr
    return Trace(folder, traced)


def assert_whole(trace, ranks, rounds):
    assert trace["losses"] == []
    assert trace["run"]["complete"]
    assert trace["run"]["ranks"] == ranks
    assert trace.calls()["MPI_Sendrecv"] == ranks * rounds
    assert trace.export()["receives"] >= ranks * rounds


@pytest.mark.parametrize("scenario, rounds, line", [
    ("nothing", 2 * ROUNDS, f"errno at the start 0, first sum {sum(range(ROUNDS))}"),
    ("fork", 2 * ROUNDS, "child ended with 0xf"),
    ("system", 2 * ROUNDS, "system gave 0x400"),
    ("close_descriptors", 3 * ROUNDS, "own file has 0 bytes"),
    ("use_up_descriptors", 3 * ROUNDS, "no more descriptors: 24"),
    ("chdir", 2 * ROUNDS, "chdir gave 0"),
    ("errno", 2 * ROUNDS, "errno changed 0 times"),
    ("signals", 2 * ROUNDS, "signal 15: default 1"),
    ("sigsuspend", 2 * ROUNDS, "child ended with 0xf"),
    ("short_threads", 2 * ROUNDS + 3000, "second sum"),
    ("pthread_exit", 2 * ROUNDS, "second sum"),
])
def test_habit_without_launcher(folder, scenario, rounds, line):
    trace = compare(folder, habits(scenario))
    assert line in trace.job.stdout
    assert trace.job.returncode == (0 if scenario == "pthread_exit" else 3)
    assert endings(trace) == {0: ("exit", trace.job.returncode)}
    assert_whole(trace, 1, rounds)


def test_relative_folder_survives_chdir(folder):
    env = alone(LD_PRELOAD=LIBRARY, REEFTRACE_DIR=folder.name)
    harness.run(*habits("chdir"), env=env, cwd=folder.parent, status=3)
    assert_whole(Trace(folder), 1, 2 * ROUNDS)


def test_singleton_with_its_daemon(folder):
    assert_whole(compare(folder, habits(), env=program_environment()), 1, 2 * ROUNDS)


@pytest.mark.parametrize("scenario", ["close_everything", "small_stack"])
def test_habit_without_mpi(folder, scenario):
    trace = compare(folder, [program("plain"), scenario])
    assert trace.job.returncode == 0
    assert len(trace["threads"]) == 2


def assert_says_what_is_missing(trace):
    assert trace.job.returncode == 3
    assert not trace["run"]["complete"]
    assert "unwritten_events" in kinds_of_loss(trace)
    assert 0 < trace.calls()["MPI_Sendrecv"] < 10 * ROUNDS
    trace.export()


@pytest.mark.parametrize("space", [0, 300, 2000, 20000, 140000])
def test_disk_fills_up(folder, space):
    env = alone(LD_PRELOAD=library("faulty_disk"), FAULTY_FOLDER=folder, DISK_SPACE=space)
    trace = compare(folder, habits(rounds=5 * ROUNDS), env=env, warnings=1)
    assert "No space left on device" in trace.job.stderr
    if space == 140000:
        assert_says_what_is_missing(trace)
    elif harness.reeftrace("analyze", folder, status=None).returncode == 0:
        assert not trace["run"]["complete"]
        trace.export()


def test_quota_is_reached(folder):
    env = alone(LD_PRELOAD=library("faulty_disk"), FAULTY_FOLDER=folder, DISK_SPACE=140000, BY_QUOTA=1)
    trace = compare(folder, habits(rounds=5 * ROUNDS), env=env, warnings=1)
    assert "quota exceeded" in trace.job.stderr
    assert_says_what_is_missing(trace)


def test_real_disk_fills_up(folder, tmp_path):
    """Only a real one raises SIGBUS for a mapped page that it has no room for."""
    small = tmp_path / "small"
    small.mkdir()
    mount = f"mount -t tmpfs -o size=100k none {small}"
    if subprocess.run(f"unshare -m {mount}", shell=True, capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small file system")
    script = f'{mount} && "$@"; status=$?; cp -r {small}/trace {folder}; exit $status'
    command = traced_command(small / "trace", habits("short_threads", 5 * ROUNDS))
    job = harness.run("unshare", "-m", "sh", "-c", script, "sh", *command, env=alone(), status=3)
    assert job.stdout.endswith(f"second sum {sum(range(5 * ROUNDS))}\n")
    assert job.stderr.count("\n") == 1
    assert_says_what_is_missing(Trace(folder, job))


@pytest.mark.parametrize("limit", [0, 1000, 140000])
def test_file_size_limit(folder, limit):
    launcher = [harness.installed("prlimit"), f"--fsize={limit}"]
    trace = compare(folder, habits(rounds=5 * ROUNDS), launcher, warnings=1)
    assert trace.job.returncode == 3
    assert "File too large" in trace.job.stderr
    if limit == 140000:
        assert_says_what_is_missing(trace)


def test_unwritable_folder(tmp_path):
    (tmp_path / "file").touch()
    trace = compare(tmp_path / "file" / "trace", habits(rounds=10), open_mpi(2), program_environment(),
                    warnings=1)
    assert "the job runs untraced" in trace.job.stderr


def test_unwritable_buffer_folder(folder):
    trace = compare(folder, habits(), options=["--buffer-dir", "/proc/buffers"], warnings=1)
    assert_whole(trace, 1, 2 * ROUNDS)


def test_used_folder_is_kept_or_replaced(folder):
    first = harness.trace(folder, *habits(rounds=1), launcher=open_mpi(2))
    second = harness.trace(folder, *habits(rounds=2), launcher=open_mpi(3))
    assert second.job.stderr == f"reeftrace: {folder} is in use, so this job's trace goes to {folder}.1\n"
    assert_whole(first, 2, 2)
    assert_whole(Trace(folder.with_suffix(".1")), 3, 4)

    (folder / "notes.txt").write_text("mine")
    forced = harness.trace(folder, *habits(rounds=3), launcher=open_mpi(4), options=["--force"])
    assert forced.job.stderr == ""
    assert_whole(forced, 4, 6)
    assert len(forced["ranks"]) == 4
    assert (folder / "notes.txt").read_text() == "mine"


def test_force_spares_what_is_no_trace(folder):
    precious = folder / "processes" / "00" / "mine.events"
    precious.parent.mkdir(parents=True)
    precious.write_text("mine")
    harness.trace(folder, *habits(rounds=1), launcher=open_mpi(2), options=["--force"])
    assert [path for path in folder.rglob("*") if path.is_file()] == [precious]
    assert_whole(Trace(folder.with_suffix(".1")), 2, 2)


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_two_launches_within_one_run(folder, options):
    launches = [" ".join(map(str, [*open_mpi(ranks), *habits(rounds=ranks)])) for ranks in (2, 3)]
    first = harness.trace(folder, "sh", "-c", "; ".join(launches), options=options)
    assert f"{folder}.1" in first.job.stderr
    assert_whole(first, 2, 4)
    assert_whole(Trace(folder.with_suffix(".1")), 3, 6)


def test_run_around_mpirun(folder):
    trace = compare(folder, [*open_mpi(2), *habits(rounds=5)], env=program_environment())
    assert [row["rank"] for row in trace["ranks"]] == [0, 1]
    assert_whole(trace, 2, 10)


def by_hand(folder):
    return ["env", f"LD_PRELOAD={LIBRARY}", f"REEFTRACE_DIR={folder}"]


def test_preloaded_by_hand(folder):
    harness.run(*open_mpi(2), *by_hand(folder), *habits(rounds=5), env=program_environment())
    assert_whole(Trace(folder), 2, 10)


def test_preloaded_by_hand_into_bash(folder):
    """Its children must learn the job's name and the folder's full path from it."""
    harness.run(*by_hand(folder.name), "bash", "-c", "cd /; /bin/true; /bin/true; :", cwd=folder.parent,
                env=program_environment())
    assert [row["program"] for row in Trace(folder)["ranks"]] == ["bash", "/bin/true", "/bin/true"]


def test_only_some_ranks_preloaded(folder):
    command = habits(rounds=5)
    job = harness.run(*open_mpi(1), *command, ":", "-n", 2, *by_hand(folder), *command,
                      env=program_environment())
    sums = sorted(line for line in job.stdout.splitlines() if line.startswith("second"))
    assert sums == ["second sum 10", "second sum 15", "second sum 20"]
    trace = Trace(folder)
    assert trace.losses()[None, "missing_ranks"] == 1
    assert trace.messages() == {(1, 2): (10, 40), (2, 0): (10, 40)}
    assert trace.export()["sends"] == 20


def test_another_mpi_tool(folder):
    trace = compare(folder, habits(), env=alone(LD_PRELOAD=library("mpi_tool")))
    assert f"the other tool saw {2 * ROUNDS} calls" in trace.job.stdout
    assert_whole(trace, 1, 2 * ROUNDS)


@pytest.mark.skipif(harness.SANITIZED, reason="AddressSanitizer is an allocator itself")
@pytest.mark.parametrize("ours_first", [True, False])
def test_another_allocator(folder, ours_first):
    libraries = [LIBRARY, library("allocator")][::1 if ours_first else -1]
    env = alone(LD_PRELOAD=":".join(map(str, libraries)), REEFTRACE_DIR=folder)
    job = harness.run(*habits("fork"), env=env, status=3)
    assert job.stderr == ""
    assert_whole(Trace(folder), 1, 2 * ROUNDS)


SCRIPT = "exec 3>&1 9>&1; trap 'echo caught' USR1; kill -USR1 $$; (echo inner) | cat >&9; trap; exit 4"
PYTHON = """
import multiprocessing, os, signal, subprocess, sys, threading
threading.Thread(target=print, args=["from a thread"]).start()
assert multiprocessing.Pool(2).map(abs, [-1, -2]) == [1, 2]
assert subprocess.check_output(["echo", "child"]) == b"child\\n"
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
assert not any(name in open("/proc/self/maps").read() for name in ["libmpi", "libcupti"])
sys.exit(4)
"""


@pytest.mark.parametrize("command", [["sh", "-c", SCRIPT], ["bash", "-c", SCRIPT],
                                     [sys.executable, "-c", PYTHON]], ids=["sh", "bash", "python"])
def test_interpreter_without_mpi(folder, command):
    trace = compare(folder, command)
    assert endings(trace)[0] == ("exit", 4)
    assert trace["run"]["complete"], trace["losses"]
    trace.export()


def test_ranks_without_mpi_come_from_the_launcher(folder):
    trace = harness.trace(folder, "sh", "-c", "echo $OMPI_COMM_WORLD_RANK $$; /bin/true; :",
                          launcher=open_mpi(3))
    pids = dict(map(int, line.split()) for line in trace.job.stdout.splitlines())
    assert {row["rank"]: row["pid"] for row in trace["ranks"] if row["rank"] is not None} == pids
    assert trace["run"]["complete"]


def test_ranks_without_launcher_follow_the_order_of_starting(folder):
    trace = harness.trace(folder, "sh", "-c", "/bin/true; /bin/false; exit 0")
    assert [(row["rank"], row["program"], row["status"]) for row in trace["ranks"]] == [
        (0, "sh", 0), (1, "/bin/true", 0), (2, "/bin/false", 1)]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_scripts_around_ranks_have_no_rank(folder, shell):
    trace = harness.trace(folder, shell, "-c", '/bin/false; "$@"; :', "sh", *habits(rounds=5),
                          launcher=open_mpi(2))
    found = [(row["rank"], os.path.basename(row["program"])) for row in trace["ranks"]]
    assert found[:2] == [(0, "habits"), (1, "habits")]
    assert sorted(found[2:]) == sorted([(None, "false"), (None, shell)] * 2)
    assert_whole(trace, 2, 10)


def test_time_and_memory_are_those_planted(folder):
    trace = harness.trace(folder, program("plain"), "use_resources")
    [process] = trace["ranks"]
    main, burner, sleeper = trace["threads"]
    assert 200 << 20 <= process["peak_rss"] < 300 << 20
    assert 300e6 <= burner["cpu_ns"] < 400e6
    assert sleeper["cpu_ns"] < 100e6
    assert process["cpu_ns"] == pytest.approx(main["cpu_ns"] + 300e6, abs=100e6)
    assert burner["duration_ns"] > 290e6
    assert sleeper["duration_ns"] > 390e6
    assert burner["start_ns"] + burner["duration_ns"] <= sleeper["start_ns"]
    assert sleeper["start_ns"] + sleeper["duration_ns"] <= process["duration_ns"]


def test_peak_memory_is_not_the_launchers(folder):
    script = "import os, sys; ballast = b'x' * (300 << 20); os.execv(sys.argv[1], sys.argv[1:])"
    trace = harness.trace(folder, "true", launcher=[sys.executable, "-c", script])
    assert 0 < trace["ranks"][0]["peak_rss"] < 150 << 20


def test_run_reports_a_missing_command(folder):
    job = harness.run(REEFTRACE, "run", "-o", folder, "--", folder.parent / "absent", status=127)
    assert "absent: cannot run" in job.stderr
    assert not folder.exists()
