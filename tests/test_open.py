"""`reeftrace open`: unmodified readers see what they would see in an export, and nothing stays on disk."""

import json
import os
import signal
import sys

import pytest

from generated import generate
from harness import OTF2CHECK, REEFTRACE, environment, finish, installed, reeftrace, run, start
from mpi.jobs import scenario
from test_cli import refusal
from views.archives import GPU_TRACE, export, sample

PRINT_WITH_PYTHON = """import otf2, sys
with otf2.reader.open(sys.argv[1]) as archive:
    for location, event in archive.events:
        print(location.group.name, location.name, type(event).__name__, event.time)"""


@pytest.fixture
def scratch(tmp_path):
    """Stands for $TMPDIR, with a path too long for a socket's address, and must be left empty."""
    folder = tmp_path / ("long name " * 12)
    folder.mkdir()
    yield folder
    assert os.listdir(folder) == []


def opened(scratch, *arguments, **how):
    return reeftrace("open", *arguments, env=environment(TMPDIR=scratch), **how)


@pytest.mark.parametrize("options", [[], ["--ranks", "1,2", "--from", "0.7s", "--until", "0.75s"]])
def test_readers_see_the_export(scratch, options):
    anchor = export(GPU_TRACE, *options) / "traces.otf2"
    for reader in ([installed("otf2-print")], ["otf2-print", "-G"], ["otf2-marker"], [OTF2CHECK, "--exact", "--counts"],
                   [sys.executable, "-c", PRINT_WITH_PYTHON]):
        seen = opened(scratch, GPU_TRACE, *options, "--", *reader, "{}")
        assert seen.stdout == run(*reader, anchor).stdout != ""


def test_many_chunks_corrected_clocks_and_ranks_without_files(folder, scratch):
    generate(folder, ranks=4, per_node=1, offset="50ms", steps=1500)
    for path in sorted(folder.glob("processes/*/*"))[:2]:
        path.unlink()
    seen = opened(scratch, folder, "--no-markers", "--", OTF2CHECK, "--counts")
    assert seen.stdout == run(OTF2CHECK, "--counts", export(folder, "--no-markers") / "traces.otf2").stdout
    assert json.loads(seen.stdout)["events"] > 150_000 and "has losses" in seen.stderr


def test_no_events_are_on_disk(scratch):
    script = 'otf2-print --silent "$1" >/dev/null && cd "$TMPDIR" && find . -type f'
    found = opened(scratch, scenario("openmpi", "collectives").trace.path, "--", "sh", "-c", script, "sh", "{}").stdout
    assert {os.path.basename(path) for path in found.splitlines()} == {"traces.otf2", "traces.def", "traces.marker"}


def test_reader_may_change_its_folder(scratch):
    script = 'cd "$(dirname "{}")" && otf2-print traces.otf2'
    assert "MPI_Allreduce" in opened(scratch, GPU_TRACE, "--", "sh", "-c", script).stdout


@pytest.mark.parametrize("name", ["ours", "jacobi-mpi-omp-cuda"])
def test_plain_and_packed_archives(tmp_path, scratch, name):
    plain = export(GPU_TRACE, "--until", "0.7s") if name == "ours" else sample(name)
    reeftrace("pack", plain, "-o", tmp_path / "packed")
    for reader in [installed("otf2-print")], [sys.executable, "-c", PRINT_WITH_PYTHON]:
        expected = run(*reader, plain / "traces.otf2").stdout
        for source in plain, tmp_path / "packed":
            assert opened(scratch, source, "--", *reader, "{}").stdout == expected


def test_damage_in_a_packed_archive_is_reported(tmp_path, scratch):
    reeftrace("pack", export(GPU_TRACE), "-o", tmp_path / "packed")
    part = max((tmp_path / "packed" / "parts").iterdir(), key=lambda path: path.stat().st_size)
    damaged = bytearray(part.read_bytes())
    damaged[len(damaged) * 3 // 4] ^= 0xff
    part.write_bytes(damaged)
    assert f"reeftrace: {part}" in opened(scratch, tmp_path / "packed", "--", "otf2-print", "{}", status=2).stderr


def test_exit_status_is_the_readers(scratch):
    opened(scratch, GPU_TRACE, "--", "sh", "-c", "exit 7", status=7)
    assert "cannot run" in opened(scratch, GPU_TRACE, "--", "no-such-reader", status=127).stderr
    assert "needs a command" in refusal("open", GPU_TRACE)
    assert "one trace" in refusal("open", GPU_TRACE, "otf2-print", "{}")
    assert "missing" in refusal("open", "missing", "--", "true")


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGTERM, 128 + signal.SIGTERM)])
def test_signals_are_the_readers_to_answer(scratch, number, status):
    script = 'trap "stop=1" INT; echo ready; while [ -z "$stop" ]; do sleep 0.02; done; otf2-print "$0"'
    reader = start("env", "--default-signal", REEFTRACE, "open", GPU_TRACE, "--", "sh", "-c", script,
                   env=environment(TMPDIR=scratch))
    assert reader.stdout.readline() == "ready\n"
    reader.send_signal(number)
    assert ("MPI_Allreduce" in finish(reader, status).stdout) == (status == 0)
