"""With few descriptors, a reader gives the whole answer or says what it lacks. It never blames the trace."""

import json
import re

import pytest

from cpu.profiles import program
from crew.launch import launcher
from generated import generate
from harness import REEFTRACE, Trace, built, failing, installed, reeftrace, run, trace

SHORTAGE = r"reeftrace: \S+: cannot .*: Too many open files.*\n"


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("descriptors")
    generate(folder / "ours", ranks=96, steps=150, offset="2s", drift=100)
    reeftrace("export", folder / "ours", "-o", folder / "plain")
    reeftrace("pack", folder / "plain", "-o", folder / "packed")
    return folder


def with_descriptors(count, *command, status=0):
    """The limit is ample, but the parent has used up the rest of it."""
    crowd = f'ulimit -n 256 && for i in {{{count}..255}}; do eval "exec $i</dev/null"; done && exec "$@"'
    return run("bash", "-c", crowd, "bash", *command, status=status)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("form", ["ours", "plain"])
def test_files_kept_open_leave_room_for_the_rest(traces, form, threads):
    command = [REEFTRACE, "analyze", traces / form, "--format", "json", "-j", threads]
    expected = Trace(traces / form).analyze()
    assert json.loads(run("sh", "-c", 'ulimit -n 24 && exec "$@"', "sh", *command).stdout) == expected
    for count in range(24, 40, 3):
        assert json.loads(with_descriptors(count, *command).stdout) == expected


def test_longer_archive_is_opened_no_more_often(tmp_path):
    """On a parallel file system each opening asks a server. The files of a rank, or of all, are read in turns."""
    def count_openings(steps):
        ours, plain, log = (tmp_path / f"{name}-{steps}" for name in ("ours", "plain", "log"))
        generate(ours, ranks=4, steps=steps, gpu=True, per_node=2)
        reeftrace("export", ours, "-o", plain, "--no-markers")
        run(installed("strace"), "-f", "-o", log, "-E", "LSAN_OPTIONS=detect_leaks=0", "-e", "trace=openat",
            REEFTRACE, "analyze", plain, "-j", 1)
        return log.read_text().count('.evt"')
    assert 0 < count_openings(10_000) == count_openings(1000)


@pytest.mark.parametrize("form", ["ours", "plain", "packed"])
def test_report_is_whole_or_refused(traces, form):
    expected = Trace(traces / form).analyze()
    statuses = set()
    for count in 4, 5, 6, 8, 12, 64:
        done = with_descriptors(count, REEFTRACE, "analyze", traces / form, "--format", "json", "-j", 8, status=None)
        statuses.add(done.returncode)
        if done.returncode != 0:
            assert re.fullmatch(SHORTAGE, done.stderr) and not done.stdout
            continue
        report = json.loads(done.stdout)
        assert {**report, "losses": []} == expected
        assert all(row["kind"] == "temporary_file" and "ulimit -n" in row["text"] for row in report["losses"])
    assert statuses == {0, 2}


@pytest.mark.parametrize("command", [["export"], ["export", "--to", "perfetto"], ["pack"]], ids=" ".join)
def test_refused_output_leaves_nothing(traces, tmp_path, command):
    for count in 4, 5, 6:
        done = with_descriptors(count, REEFTRACE, *command, traces / "plain", "-o", tmp_path / "out", "-j", 8,
                                status=None)
        if done.returncode == 0:
            assert "losses" not in done.stderr
            break
        assert done.returncode == 2 and re.fullmatch(SHORTAGE, done.stderr)
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("processes", [1, 3])
@pytest.mark.parametrize("command", [["check"], ["analyze"], ["export", "-o", "out"]], ids=" ".join)
def test_shortage_after_loading_is_no_damage(traces, tmp_path, command, processes):
    [events] = (traces / "ours").glob("processes/*/p70.events")
    crew = launcher("mpich", processes) if processes > 1 else []
    done = run(*crew, *failing(events, "openat", "EMFILE", "2+"), REEFTRACE, *command, traces / "ours", "-j", 1,
               status=2, cwd=tmp_path)
    assert re.fullmatch(SHORTAGE, done.stderr) and str(events) in done.stderr
    assert not done.stdout and not list(tmp_path.iterdir())


def test_shortage_is_no_missing_binary(folder, tmp_path):
    trace(folder, program("busy"), "too_deep")
    done = run(*failing(program("busy"), "openat", "EMFILE", "1+"), REEFTRACE, "pack", folder, "-o", tmp_path / "out",
               status=2)
    assert re.fullmatch(SHORTAGE, done.stderr) and str(program("busy")) in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("form", ["ours", "plain", "packed"])
def test_api_reads_all_locations_side_by_side(traces, form):
    done = with_descriptors(16, built("tests/archives/side_by_side"), traces / form)
    assert int(done.stdout) == Trace(traces / form)["run"]["events"]
