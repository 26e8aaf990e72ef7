"""Narrow terminals, NO_COLOR and closed pipes."""

import fcntl
import os
import pty
import signal
import struct
import subprocess
import termios

import pytest

from harness import REEFTRACE, SOURCE, TIMEOUT, environment, reeftrace

TRACE = SOURCE / "examples/jacobi-gpu-trace"
CUT = "Some columns are left out"


def on_terminal(columns, *arguments, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = subprocess.Popen([REEFTRACE, *arguments], stdout=theirs, env=environment(**{"COLUMNS": "", **variables}))
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert command.wait(TIMEOUT) == 0
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("columns", [50, 80])
@pytest.mark.parametrize("arguments", [["analyze", TRACE], ["analyze", TRACE, "--table", "kernels,flows,advice"],
                                       ["diff", TRACE, TRACE, "--table", "kernels"], ["analyze", "--help"]])
def test_text_fits(columns, arguments):
    shown = on_terminal(columns, *arguments)
    piped = reeftrace(*arguments).stdout
    assert max(map(len, piped.splitlines())) > columns
    assert [line for line in shown.splitlines() if len(line) > columns and str(TRACE) not in line] == []
    assert shown.split() == piped.split() if "--help" in arguments else CUT in shown or "jacobi_stencil(...)" in shown


def test_what_a_narrow_terminal_keeps():
    shown = on_terminal(200, "analyze", TRACE, COLUMNS=60)
    row = next(line.split() for line in shown.splitlines() if "jacobi_stencil" in line)
    assert (row[:3], row[-1]) == (["800", "17.1", "ms"], "jacobi_stencil(...)") and CUT in shown


@pytest.mark.parametrize("variables", [{}, {"NO_COLOR": 1}, {"TERM": "dumb"}])
def test_a_wide_terminal_gets_the_plain_text(variables):
    shown = on_terminal(200, "analyze", TRACE, **variables)
    assert shown == reeftrace("analyze", TRACE, env=environment(COLUMNS=40)).stdout and "\x1b" not in shown


def test_data_is_never_wrapped():
    for options in (["--format", "json"], ["--format", "csv", "--table", "kernels"]):
        assert on_terminal(40, "analyze", TRACE, *options).split("\n") == reeftrace(
            "analyze", TRACE, *options).stdout.split("\n")


@pytest.mark.parametrize("handling, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 2)])
@pytest.mark.parametrize("arguments", [
    ["--help"], ["run", "--help"], ["check", TRACE], ["analyze", TRACE], ["analyze", TRACE, "--format", "html"],
    ["diff", TRACE, TRACE], ["export", TRACE, "--to", "perfetto", "-o", "/dev/stdout"]], ids=lambda words: words[0])
def test_a_closed_pipe_ends_it_in_silence(tmp_path, arguments, handling, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([REEFTRACE, *arguments], stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path, timeout=TIMEOUT,
                          env=environment(TMPDIR=tmp_path), preexec_fn=lambda: signal.signal(signal.SIGPIPE, handling))
    os.close(writer)
    assert (done.returncode, done.stderr, os.listdir(tmp_path)) == (status, b"", [])
