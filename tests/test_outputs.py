"""What a command writes appears whole or not at all."""

import os
import signal
import time

import pytest

from harness import REEFTRACE, TIMEOUT, built, finish, reeftrace, run, start


def simulated(folder, steps):
    run(built("tests/codec/simulate"), folder, 32, steps)
    return folder


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("short") / "trace", 3)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("long") / "trace", 20000)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def interrupt(folder, number, *arguments):
    """Signals the command once it has begun to write."""
    command = start("env", "--default-signal", REEFTRACE, *arguments)
    deadline = time.monotonic() + TIMEOUT
    while not list(folder.glob(".unfinished-*/*")):
        assert command.poll() is None and time.monotonic() < deadline
        time.sleep(0.001)
    command.send_signal(number)
    assert finish(command, -number).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_leaves_the_older_report(long, tmp_path, number):
    (tmp_path / "report").write_text("older")
    before = contents(tmp_path)
    interrupt(tmp_path, number, "analyze", long, "-j", 1, "-o", tmp_path / "report", "--force")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", [["export", "--no-markers"], ["export", "--no-markers", "--to", "perfetto"]])
def test_signal_leaves_the_older_export_or_none(short, long, tmp_path, command):
    output = tmp_path / "out"
    beside = tmp_path if "perfetto" in command else output
    interrupt(beside, signal.SIGINT, *command, long, "-o", output)
    assert contents(tmp_path) == {}
    reeftrace(*command, short, "-o", output)
    before = contents(tmp_path)
    interrupt(beside, signal.SIGTERM, *command, long, "-o", output, "--force")
    assert contents(tmp_path) == before


def test_failure_leaves_the_older_report(short, tmp_path):
    (tmp_path / "report").write_text("older")
    before = contents(tmp_path)
    done = run("sh", "-c", 'ulimit -f 1; exec "$@"', "sh", REEFTRACE, "analyze", short, "--format", "json", "-o",
               tmp_path / "report", "--force", status=2)
    assert "report: cannot write: File too large" in done.stderr
    reeftrace("analyze", tmp_path / "missing", "-o", tmp_path / "report", "--force", status=2)
    assert contents(tmp_path) == before


def test_links_lead_to_the_report_and_stay(short, tmp_path):
    report = reeftrace("analyze", short).stdout
    (tmp_path / "reports").mkdir()
    (tmp_path / "latest").symlink_to("reports/first")
    reeftrace("analyze", short, "-o", tmp_path / "latest")
    target = tmp_path / "reports" / "first"
    assert target.read_text() == report
    target.write_text("older")
    target.chmod(0o640)
    assert "--force" in reeftrace("analyze", short, "-o", tmp_path / "latest", status=2).stderr
    reeftrace("analyze", short, "-o", tmp_path / "latest", "--force")
    assert (tmp_path / "latest").is_symlink() and os.listdir(tmp_path / "reports") == ["first"]
    assert (target.read_text(), target.stat().st_mode & 0o777) == (report, 0o640)


def test_descriptors_and_pipes_are_written_to_directly(short, tmp_path):
    report = reeftrace("analyze", short).stdout
    assert reeftrace("analyze", short, "-o", "/dev/stdout").stdout == report
    run("sh", "-c", 'echo first > log; "$@" >> log', "sh", REEFTRACE, "analyze", short, "-o", "/dev/stdout",
        cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "first\n" + report
    os.mkfifo(tmp_path / "pipe")
    reader = start("cat", tmp_path / "pipe")
    reeftrace("analyze", short, "-o", tmp_path / "pipe")
    assert finish(reader).stdout == report and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("name, cause", [("missing/report", "No such file"), (".", "Is a directory"),
                                         ("loop", "Too many levels")])
def test_bad_output_is_refused_before_the_trace_is_read(tmp_path, name, cause):
    (tmp_path / "loop").symlink_to("loop")
    assert f"{name}: cannot write: {cause}" in reeftrace("analyze", "unread", "-o", name, cwd=tmp_path, status=2).stderr
