"""Wrong clocks are planted in traces, and the correction must give back the times of the same trace without them."""

import json
import re
import shutil
import struct

import pytest

from generated import generate, planted_clocks
from harness import (OTF2CHECK, Trace, built, environment, installed, open_mpi, pick, program_environment, reeftrace,
                     run, trace)
from mpi.jobs import scenario

US, MS, S = 1000, 1000_000, 1000_000_000
SKEW = {"offset": "3s", "drift": 100}
SMALL = {"ranks": 16, "per_node": 2, "steps": 200}


def event_times(anchor):
    """By location, as libotf2 reads them."""
    times = {}
    for location, time in re.findall(r"(?m)^[A-Z_]+ +(\d+) +(\d+)", run(installed("otf2-print"), anchor).stdout):
        times.setdefault(location, []).append(int(time))
    return times


def exported_times(source):
    assert source.export()["received_before_sent"] == 0
    return event_times(source.anchor)


def largest_error(corrected, true):
    """Of any event, against the first rank's clock."""
    assert {key: len(times) for key, times in corrected.items()} == {key: len(times) for key, times in true.items()}
    start = corrected["0"][0] - true["0"][0]
    return max(abs(time - start - truth) for key in true for time, truth in zip(corrected[key], true[key]))


def assert_corrected(source):
    assert sum(row["violations_found"] for row in source["clocks"]) > 0
    assert source["run"]["clock_violations"] == 0 and source["losses"] == []


@pytest.mark.parametrize("job, clocks, allowed_ns", [
    ({}, SKEW, 3 * US),
    ({"gpu": True}, SKEW, 3 * US),
    ({"no_collectives": True}, SKEW, 5 * US),
    ({"no_messages": True}, SKEW, 5 * US),
    ({"slow_node": 3}, SKEW, 5 * US),
    ({}, {"offset": "20us"}, 3 * US),
    ({"compute": "50ms"}, {"drift": 100}, 3 * US),
    ({"compute": "50ms"}, {**SKEW, "leap": "100s"}, 3 * US),
    ({"compute": "50ms", "jitter": 0.01, "imbalance": 0}, {**SKEW, "wander": 50}, 10 * US),
])
def test_every_event_gets_its_true_time_back(tmp_path, job, clocks, allowed_ns):
    true = generate(tmp_path / "true", **SMALL, **job)
    skewed = generate(tmp_path / "skewed", **SMALL, **job, **clocks)
    assert_corrected(skewed)
    assert largest_error(exported_times(skewed), exported_times(true)) < allowed_ns
    assert skewed["run"]["duration_ns"] == pytest.approx(true["run"]["duration_ns"], abs=2 * allowed_ns)
    assert (max(row["pieces"] for row in skewed["clocks"]) > 1) == ("wander" in clocks)


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """Long enough for its messages to need a temporary file."""
    folder = tmp_path_factory.mktemp("skewed") / "trace"
    return generate(folder, ranks=32, per_node=2, steps=600, compute="10ms", **SKEW)


def test_table_has_the_planted_offsets_and_drifts(skewed):
    assert_corrected(skewed)
    assert [pick(row, "host", "first_rank") for row in skewed["clocks"]] == [(f"node{n}", 2 * n) for n in range(16)]
    for row in skewed["clocks"]:
        offset_ns, drift_ppm = planted_clocks(skewed)[row["host"]]
        assert abs(row["offset_ns"] - offset_ns) <= 2 * row["uncertainty_ns"] < 10 * US
        assert row["drift_ppm"] == pytest.approx(drift_ppm, abs=0.5)
    assert skewed["run"]["clock_uncertainty_ns"] == max(row["uncertainty_ns"] for row in skewed["clocks"])
    largest_s = max(abs(offset_ns) for offset_ns, _ in planted_clocks(skewed).values()) / S
    assert f"\nThe nodes' clocks were corrected by up to {largest_s:.2f} s and " in skewed.text()


def test_same_answer_with_any_threads_and_without_a_temporary_folder(skewed):
    def clocks(threads, **variables):
        return reeftrace("analyze", skewed.path, "--format", "csv", "--table", "clocks", "-j", threads,
                         env=environment(**variables)).stdout
    assert clocks(1) == clocks(5) == clocks(2, TMPDIR=skewed.path / "missing")


def test_sums_within_ranks_are_on_each_nodes_own_clock(skewed):
    sums = json.loads(skewed.text("--format", "json", "--table", "regions,messages"))
    assert pick(sums["run"], "clock_uncertainty_ns", "clock_violations") == (None, None)
    assert [row["inclusive_ns"] for row in sums["regions"]] == pytest.approx(
        [row["inclusive_ns"] for row in skewed["regions"]], rel=1e-3)


def test_right_clocks_are_left_alone(folder):
    right = generate(folder, **SMALL, offset="200ns")
    assert {pick(row, "offset_ns", "drift_ppm", "violations_found") for row in right["clocks"]} == {(0, 0, 0)}
    assert 1 * US < right["run"]["clock_uncertainty_ns"] < 10 * US
    assert "\nThe nodes' clocks are as recorded, and may be up to " in right.text()


def test_one_node_has_nothing_to_correct(folder):
    alone = generate(folder, ranks=4, per_node=4, steps=3)
    assert alone["clocks"] == [] and pick(alone["run"], "clock_uncertainty_ns", "clock_violations") == (0, 0)
    assert "clocks" not in alone.text()


def test_nodes_that_never_talk_are_uncertain(folder):
    silent = generate(folder, **SMALL, **SKEW, no_messages=True, no_collectives=True)
    assert [pick(row, "offset_ns", "uncertainty_ns") for row in silent["clocks"]] == [(0, 0)] + [(0, None)] * 7
    assert silent["run"]["clock_uncertainty_ns"] is None and "do not show how well" in silent.text()


def test_long_ring_of_nodes(folder):
    ring = generate(folder, ranks=251, per_node=1, steps=20, no_collectives=True, **SKEW)
    assert_corrected(ring)
    assert ring.export()["received_before_sent"] == 0
    for row in ring["clocks"]:
        assert abs(row["offset_ns"] - planted_clocks(ring)[row["host"]][0]) <= row["uncertainty_ns"] < 1 * MS


def test_no_violation_is_left_among_hundreds_of_nodes(folder):
    """Here each fresh fit mends some violations and makes others."""
    many = generate(folder, ranks=3000, steps=100, **SKEW)
    report = json.loads(many.text("--format", "json", "--table", "clocks"))
    assert report["run"]["clock_violations"] == 0 and "losses" not in report
    planted = planted_clocks(many)
    assert max(abs(row["offset_ns"] - planted[row["host"]][0]) for row in report["clocks"]) < 5 * US


def test_threads_that_share_a_large_fit_give_the_answer_of_one(folder):
    """A fit of a few nodes stays on one thread, and so does the sorting of a short table."""
    many = generate(folder, ranks=2000, per_node=2, steps=6, **SKEW)
    alone, *shared = (many.text("--format", "json", "--table", "clocks,messages", "-j", count) for count in (1, 2, 7))
    assert shared == [alone, alone]
    report, planted = json.loads(alone), planted_clocks(many)
    assert report["run"]["clock_violations"] == 0 and len(report["messages"]) == 6 * 2000
    assert max(abs(row["offset_ns"] - planted[row["host"]][0]) for row in report["clocks"]) < 10 * US


def files_of(source, rank):
    return list(source.path.glob(f"processes/*/p{rank}.*"))


def test_missing_ranks_and_lost_frames_mislead_nobody(folder):
    partial = generate(folder, ranks=16, per_node=2, steps=3000, compute="100us", **SKEW)
    for path in files_of(partial, 5):
        path.unlink()
    events = next(path for path in files_of(partial, 8) if path.suffix == ".events")
    data = events.read_bytes()
    events.write_bytes(data[:len(data) // 4] + data[len(data) // 2:])
    assert not partial["run"]["complete"] and partial["run"]["clock_violations"] == 0
    for row in partial["clocks"]:
        assert row["offset_ns"] == pytest.approx(planted_clocks(partial)[row["host"]][0], abs=5 * US)


def test_contradictions_are_a_loss_and_bend_no_clock(tmp_path):
    """One rank of a node comes from a run at half the speed, so no clock suits both of the node's ranks."""
    mixed = generate(tmp_path / "mixed", **SMALL, no_collectives=True)
    slower = generate(tmp_path / "slower", **SMALL, no_collectives=True, compute="2ms")
    for path in files_of(slower, 5):
        shutil.copy(path, mixed.path / path.relative_to(slower.path))
    between_nodes = mixed.export()["received_before_sent"] - SMALL["steps"]
    assert 0 < mixed["run"]["clock_violations"] == mixed.losses()[None, "clock_violations"] == between_nodes
    assert {pick(row, "offset_ns", "drift_ppm") for row in mixed["clocks"]} == {(0, 0)}


def bend_archive(anchor, location, points):
    """Has OTF2 readers add these offsets to a location's times, with straight lines between the times given."""
    path = anchor.parent / "traces" / f"{location}.def"
    records = b"".join(struct.pack("<BBQBqd", 6, 25, time, 8, offset, 0) for time, offset in points)
    data = path.read_bytes()
    path.write_bytes(data[:-2] + records + data[-2:])


@pytest.mark.parametrize("points, drift_ppm", [
    ([(0, 2 * S), (10 * S, 2 * S + 1 * MS)], 100),
    ([(0, 5 * MS), (100 * MS, 5 * MS), (100 * MS + 1, 2 * S), (10 * S, 2 * S)], None),
], ids=["drift", "step"])
def test_plain_archive_is_corrected_for_analysis_and_copied_unchanged(tmp_path, points, drift_ppm):
    true = generate(tmp_path / "true", **SMALL)
    true.export()
    for location in 6, 7:
        bend_archive(true.anchor, location, points)
    assert json.loads(run(OTF2CHECK, "--counts", true.anchor, status=None).stdout)["received_before_sent"] > 0
    plain = Trace(true.anchor)
    assert_corrected(plain)
    assert plain["clocks"][3]["offset_ns"] == pytest.approx(points[0][1], abs=10 * US)
    assert plain["run"]["duration_ns"] == pytest.approx(true["run"]["duration_ns"], abs=20 * US)
    if drift_ppm:
        assert plain["clocks"][3]["drift_ppm"] == pytest.approx(drift_ppm, abs=15)
        reeftrace("diff", true.path, true.anchor, "--fail-above", "1%")

    reeftrace("export", true.anchor, "-o", tmp_path / "copy")
    assert event_times(tmp_path / "copy" / "traces.otf2") == event_times(true.anchor)


def relocated(source, folder, per_node, clocks):
    shutil.copytree(source.path, folder)
    run(built("tests/codec/relocate"), folder, per_node, *(word for clock in clocks for word in clock))
    return Trace(folder)


def late_sender_ns(source):
    """What rank 3 waits in MPI_Recv for rank 2."""
    return sum(row["wait_ns"] for row in source["waits"]
               if pick(row, "kind", "rank", "region", "cause_rank") == ("late_sender", 3, "MPI_Recv", 2))


def test_real_job_on_skewed_nodes(tmp_path):
    true = trace(tmp_path / "true", built("tests/mpi/late-rank"), 200, launcher=open_mpi(4))
    clocks = [(0, 0, 0), (2 * S, 100, 0), (-3 * S, -100, 60 * S), (7 * MS, 30, -60 * S)]
    skewed = relocated(true, tmp_path / "skewed", 1, clocks)
    assert_corrected(skewed)
    allowed_ns = 2 * skewed["run"]["clock_uncertainty_ns"] + 100 * US
    assert allowed_ns < 20 * MS
    assert largest_error(exported_times(skewed), exported_times(true)) < allowed_ns
    assert [row["offset_ns"] for row in skewed["clocks"]] == pytest.approx([each[0] for each in clocks], abs=allowed_ns)
    assert late_sender_ns(skewed) == pytest.approx(late_sender_ns(true), abs=200 * allowed_ns)
    assert late_sender_ns(skewed) > 0.5 * 20 * 20 * MS
    # Samples and call sites keep their modules.
    assert {row["function"] for row in skewed["hotspots"]} == {row["function"] for row in true["hotspots"]}
    assert {row["where"] for row in skewed["call_sites"]} == {row["where"] for row in true["call_sites"]}


@pytest.mark.parametrize("name", ["collectives", "communicators", "neighbours", "point_to_point", "requests",
                                  "request_order", "threads"])
def test_every_kind_of_call_allows_the_true_clocks(folder, name):
    """Nothing may be taken for an ordering that MPI does not promise."""
    clocks = [(0, 0, 0), (1 * S, 0, 0), (-1 * S, 0, 0)]
    skewed = relocated(scenario("openmpi", name).trace, folder, 1, clocks)
    assert skewed["run"]["clock_violations"] == 0
    assert skewed.export()["received_before_sent"] == 0
    for row, (offset_ns, _, _) in zip(skewed["clocks"], clocks):
        assert row["pieces"] == 1
        assert row["uncertainty_ns"] is None or abs(row["offset_ns"] - offset_ns) < 2 * row["uncertainty_ns"] + 1 * MS


def test_messages_are_counted_through_a_pause(tmp_path):
    true = trace(tmp_path / "true", built("tests/survival/long_runs"), "resume_for_last_phase", 100,
                 launcher=open_mpi(2), options=["--paused"], env=program_environment())
    skewed = relocated(true, tmp_path / "skewed", 1, [(0, 0, 0), (1 * S, 0, 0)])
    assert pick(skewed["clocks"][0], "violations_found", "violations_left") == (10, 0)
    assert skewed["clocks"][1]["offset_ns"] == pytest.approx(1 * S, abs=20 * MS)
