"""analyze with --ranks, --from and --until."""

import json
import re

import pytest

from explain import script
from explain.reports import analyze, total
from generated import generate
from harness import REEFTRACE, pick, reeftrace, run

US = 1000
STEPS = 6000


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """In each step of 100 µs, rank r solves for 20 (r + 1) µs and then waits for the last. It fills many frames."""
    job = script.Job(4, US)
    for rank in range(4):
        job.event((rank, 0), 0, script.ENTER, job.regions.setdefault(("main", "USER", 1), 0))
        for now in range(0, 100 * STEPS, 100):
            job.region((rank, 0), "solve", now, now + 20 * (rank + 1))
            job.collective(rank, "MPI_Barrier", now + 20 * (rank + 1), now + 100)
        job.event((rank, 0), 100 * STEPS, script.LEAVE, 0)
    return job.write(tmp_path_factory.mktemp("steady") / "trace", [100 * STEPS] * 4)


WINDOW = "--from", "400010us", "--until", "401070us"  # ten steps, and from 10 to 70 µs of another


@pytest.mark.parametrize("tables", [("--table", "regions,ranks"), ()])
def test_regions_are_cut_at_the_edges(steady, tables):
    report = analyze(steady, "--ranks", "1,3", *WINDOW, *tables)
    regions = {row["name"]: row for row in report["regions"]}
    assert pick(regions["main"], "calls", "inclusive_ns", "exclusive_ns") == (2, 2 * 1060 * US, 0)
    assert pick(regions["solve"], "calls", "least_ns", "least_rank", "most_ns", "most_rank") == (
        22, 430 * US, 1, 860 * US, 3)
    assert regions["MPI_Barrier"]["inclusive_ns"] == (630 + 200) * US
    assert [pick(row, "rank", "duration_ns", "mpi_ns") for row in report["ranks"]] == [
        (1, 1060 * US, 630 * US), (3, 1060 * US, 200 * US)]
    assert pick(report["run"], "is_view", "ranks", "ranks_analysed", "from_ns", "until_ns", "duration_ns") == (
        True, 4, 2, 400010 * US, 401070 * US, 1060 * US)
    assert report["run"]["unmatched_collectives"] == (None if tables else 0)


def test_waits_keep_their_causes_outside_the_view(steady):
    report = analyze(steady, "--ranks", "0-1", *WINDOW)
    assert {pick(row, "rank", "cause_rank", "cause"): row["wait_ns"] for row in report["waits"]} == {
        (0, 3, "solve"): (600 + 50) * US, (1, 3, "solve"): (400 + 30) * US}
    assert total(report["critical_path"], "path_ns") == 1060 * US
    assert total(report["critical_path"], "path_ns", rank=3, name="solve") == 860 * US
    whole = next(row for row in report["efficiency"] if row["span"] == "run")
    assert pick(whole, "begin_ns", "duration_ns", "busiest_rank") == (400010 * US, 1060 * US, 1)
    assert whole["load_balance"] == pytest.approx((210 + 430) / 2 / 430)


def bytes_read(tmp_path, *arguments):
    log = tmp_path / "strace.log"
    run("strace", "-f", "-y", "-e", "trace=pread64", "-o", log, "-E", "LSAN_OPTIONS=detect_leaks=0",
        REEFTRACE, "analyze", *arguments, "-j1")
    sizes = [int(size) for size in re.findall(r"\.events>.* = (\d+)$", log.read_text(), re.MULTILINE)]
    return sum(size for size in sizes if size > 256)


@pytest.fixture(scope="module")
def with_gpus(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("gpus") / "trace", ranks=2, steps=12000, gpu=True)


def test_the_sums_leave_other_frames_unread(with_gpus, tmp_path):
    middle = with_gpus["run"]["duration_ns"] // 2
    opening = bytes_read(tmp_path, with_gpus.path, "--table", "kernels", "--from", "1ns", "--until", "2ns")
    part, whole = (bytes_read(tmp_path, with_gpus.path, "--table", "kernels", *options) - opening
                   for options in (("--from", f"{middle}ns", "--until", f"{middle + middle // 10}ns"), ()))
    assert 0 < part < whole / 5


def test_windows_add_up_to_the_whole(with_gpus):
    edges = [with_gpus["run"]["duration_ns"] * part // 3 for part in range(4)]
    parts = [analyze(with_gpus, "--from", f"{begin}ns", "--until", f"{end}ns") for begin, end in zip(edges, edges[1:])]
    for table, column in [("regions", "exclusive_ns"), ("kernels", "total_ns"), ("messages", "bytes"),
                          ("waits", "wait_ns"), ("gpus", "busy_ns"), ("critical_path", "path_ns")]:
        assert sum(total(part[table], column) for part in parts) == total(with_gpus[table], column) > 0, table
    assert sum(total(part["flows"], "bytes", via="mpi") for part in parts) == total(with_gpus["messages"], "bytes")


def test_a_plain_archive_gives_the_same_part(steady, tmp_path):
    reeftrace("export", steady.path, "-o", tmp_path / "plain", "--no-markers")
    ours, plain = (json.loads(reeftrace("analyze", path, "--format", "json", "--ranks", "2", *WINDOW).stdout)
                   for path in (steady.path, tmp_path / "plain"))
    assert ours["regions"] == plain["regions"] and ours["waits"] == plain["waits"] != []


def test_the_text_says_that_it_is_a_part(steady):
    assert "only about 2 ranks, from 400 ms until 401 ms" in reeftrace("analyze", steady.path, "--ranks", "0,2",
                                                                       *WINDOW).stdout


@pytest.mark.parametrize("options, complaint", [
    (("--ranks", "9"), "no rank 9"), (("--from", "1h"), "--from"),
    (("--from", "1ms", "--what-if", "ideal-network"), "whole runs"), (("--ranks", "0", "--format", "html"), "zoom")])
def test_what_cannot_be_done_is_refused(steady, tmp_path, options, complaint):
    answer = reeftrace("analyze", steady.path, *options, "-o", tmp_path / "out", status=2)
    assert complaint in answer.stderr and not (tmp_path / "out").exists()
