"""What follows the events waits in temporary files. Without room for those, the answer is the same."""

import json

import pytest

from generated import generate
from harness import REEFTRACE, environment, reeftrace, run

RANKS, STEPS = 8, 4000  # some 80 frames each


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("long") / "trace", ranks=RANKS, steps=STEPS).path


def regions(job):
    return {row["name"]: row for row in json.loads(job.stdout)["regions"]}


def analyze_within(blocks, *arguments):
    return run("sh", "-c", f'ulimit -f {blocks} && exec "$@"', "sh", REEFTRACE, "analyze", *arguments,
               "--format", "json")


@pytest.mark.parametrize("blocks", ["unlimited", "8", "0"])
def test_every_frame_is_read_whatever_the_room(long, blocks):
    job = analyze_within(blocks, long, "--table", "regions", "-j", 3)
    assert regions(job)["MPI_Waitall"]["calls"] == RANKS * STEPS


def test_a_late_window_finds_its_frames(long, tmp_path):
    window = "analyze", long, "--format", "json", "--table", "regions", "--from", "2s", "--until", "4s"
    found = regions(reeftrace(*window))
    assert found == regions(reeftrace(*window, env=environment(TMPDIR=tmp_path / "gone")))
    assert RANKS * STEPS / 3 < found["MPI_Waitall"]["calls"] < RANKS * STEPS / 2


def test_a_limit_on_the_size_of_files_changes_no_answer(folder):
    """So many ranks, with wrong clocks, use every kind of temporary file."""
    wide = generate(folder, ranks=300, steps=120, offset="2s", drift=100)
    report = json.loads(analyze_within(8, wide.path, "-j", 1).stdout)
    assert all(report[table] == wide[table] for table in ("clocks", "waits", "critical_path", "flows"))
    assert [row["kind"] for row in report["losses"]] == ["temporary_file"]
