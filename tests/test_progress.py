"""The progress bar: on a terminal, and nowhere else."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import threading
import time

import pytest

from generated import generate
from harness import REEFTRACE, SANITIZED, TIMEOUT, environment, reeftrace

# Held back, even the quickest stage then lasts several times as long as the bar waits before it shows.
STEPS = 2000 if SANITIZED else 8000


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("progress")
    reeftrace("export", generate(folder / "trace", ranks=16, steps=STEPS).path, "-o", folder / "plain", "--no-markers")
    return folder


def hold_back(command, has_seen_enough):
    """Lets it run a few milliseconds at a time, so that its stages take six times as long."""
    while command.poll() is None and not has_seen_enough():
        command.send_signal(signal.SIGSTOP)
        time.sleep(0.015)
        command.send_signal(signal.SIGCONT)
        time.sleep(0.003)


def on_terminal(*arguments, cwd, awaited, columns=100):
    """What the command wrote to the terminal that is its standard error, and to its standard output."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with open(cwd / "stdout", "w") as out:
        command = subprocess.Popen([REEFTRACE, *arguments, "-j", "1"], cwd=cwd, env=environment(), stdout=out,
                                   stderr=theirs, start_new_session=True)
    os.close(theirs)
    shown = b""
    brake = threading.Thread(target=hold_back, args=[command, lambda: shown.count(awaited.encode()) > 1])
    brake.start()
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    brake.join()
    os.close(ours)
    assert command.wait(TIMEOUT) == 0, shown
    return shown.decode(), (cwd / "stdout").read_text()


def screen(shown):
    """The lines that stay visible."""
    lines = []
    for written in shown.split("\n"):
        line = ""
        for part in written.split("\r"):
            line = part + line[len(part):]
        lines.append(line.rstrip())
    return [line for line in lines if line]


@pytest.mark.parametrize("arguments, doing, last_word", [
    (["analyze", "trace", "--table", "regions"], "Analysing", None),
    (["check", "plain"], "Checking the clocks", None),
    (["diff", "trace", "trace"], "Analysing", None),
    (["export", "trace", "-o", "out", "--no-markers"], "Writing", "Wrote"),
    (["export", "trace", "-o", "out.pb", "--to", "perfetto", "--no-markers"], "Writing", "Wrote"),
    (["pack", "plain", "-o", "packed"], "Packing", "Wrote"),
])
def test_bar_advances_and_is_wiped(traces, arguments, doing, last_word):
    shown, out = on_terminal(*arguments, cwd=traces, awaited=doing)
    bars = re.findall(rf"\r{doing} \[(#*) *\] +(\d+)%, \d+ (?:s|min) left", shown)
    assert bars and all(abs(len(filled) - 0.3 * int(percent)) <= 1 for filled, percent in bars)
    assert [line.split()[0] for line in screen(shown)] == ([last_word] if last_word else [])
    assert "s left" not in out


def test_narrow_terminal_gets_a_short_line(traces):
    shown, _ = on_terminal("analyze", "trace", "--table", "regions", cwd=traces, awaited="%", columns=24)
    percents = [int(percent) for percent in re.findall(r"\r(\d+)%, ", shown)]
    assert percents and max(map(len, shown.split("\r"))) < 24


def test_no_bar_without_a_terminal(traces):
    assert reeftrace("analyze", traces / "trace", "-j", 1).stderr == ""
