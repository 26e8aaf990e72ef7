"""The format and the reader, on made-up jobs (codec/simulate.c) whose every time is known."""

import resource
import shutil
import struct

import pytest

from harness import SOURCE, Trace, built, reeftrace, run


def simulate(folder, ranks, steps, *options):
    run(built("tests/codec/simulate"), folder, ranks, steps, *options)
    return Trace(folder)


def frames(path):
    """Offsets and sizes, read as docs/format.md describes them."""
    data, offset, found = path.read_bytes(), 0, []
    while offset < len(data):
        magic, header_size, stored_size = struct.unpack_from("<I6xHI", data, offset)
        assert magic == 0xFE465289
        found.append((offset, header_size + stored_size))
        offset += header_size + stored_size
    return found


def file_of(trace, rank, suffix):
    return next(trace.path.glob(f"processes/*/p{rank}.{suffix}"))


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def test_codec_properties(tmp_path):
    assert run(built("tests/codec/codec-properties"), tmp_path).stdout.count("\nok ") == 5


def test_analyzer_properties():
    assert run(built("tests/codec/analyzer-properties")).stdout.count("\nok ") == 9


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, before[1]))
    yield simulate(tmp_path_factory.mktemp("large") / "trace", 1024, 20)
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_1024_ranks_are_unified(large):
    assert large["losses"] == []
    assert {key: large["run"][key] for key in ("complete", "ranks", "hosts", "events")} == {
        "complete": True, "ranks": 1024, "hosts": 128, "events": 1024 * (20 * 14 + 2)}
    assert large["run"]["unmatched_messages"] == large["run"]["unmatched_collectives"] == 0
    assert large.calls() == {"MPI_Send": 20480, "MPI_Recv": 20480, "MPI_Allreduce": 40960}
    assert large.messages() == {(rank, (rank + 1) % 1024): (20, 20 * (rank + 1)) for rank in range(1024)}
    assert [(row["size"], row["calls"]) for row in large["collectives"]] == [(32, 640)] * 64
    assert [(row["rank"], row["host"]) for row in large["ranks"]] == [(r, f"node{r // 8}") for r in range(1024)]


def test_128_clocks_become_one(large):
    assert large["run"]["duration_ns"] == pytest.approx(25_000_000, abs=10)
    for row in large["ranks"]:
        assert row["mpi_ns"] == pytest.approx(20 * 390_000, abs=200)
        assert row["duration_ns"] == pytest.approx(25_000_000 - 1000 * row["rank"], abs=10)
    messages = next(row for row in large["flows"] if row["via"] == "mpi")
    assert messages["total_ns"] / messages["count"] == pytest.approx(100_000, abs=3)


def test_1024_ranks_export_and_fit_a_screen(large):
    counted = large.export()
    assert (counted["events"], counted["communicators"]) == (large["run"]["events"], 65)
    assert counted["unmatched"] == counted["received_before_sent"] == 0
    assert len(large.text().splitlines()) < 45


def test_any_number_of_threads_gives_the_same_answer(large):
    assert len({large.text("--format", "json", "-j", threads) for threads in (1, 2, 7)}) == 1


def test_what_a_later_version_adds_is_stepped_over(folder):
    later = simulate(folder, 32, 5, "later")
    assert later.losses() == {(rank, "unknown_records"): 5 for rank in range(32)}
    assert later.calls() == {"MPI_Send": 160, "MPI_Recv": 160, "MPI_Allreduce": 320}
    assert later.export()["events"] == 32 * (5 * 14 + 2)


@pytest.fixture
def victim(folder):
    """32 ranks of about ten frames each."""
    return simulate(folder, 32, 2000)


def assert_costs_frames_of_rank_3(victim, lost):
    assert reeftrace("check", victim.path, status=1).stdout.startswith("The trace is INCOMPLETE")
    assert victim.losses()[3, "damaged_frames"] == lost
    assert {rank for rank, _ in victim.losses()} <= {3, None}
    sent = {pair[0]: count for pair, (count, _) in victim.messages().items()}
    assert 2000 - 250 * lost < sent.pop(3) < 2000 - 100 * (lost - 1)
    assert set(sent.values()) == {2000}
    assert victim["stuck"] == []
    # No call is stretched over the hole.
    assert victim["ranks"][3]["mpi_ns"] < 2000 * 390_000
    assert victim.export()["events"] == victim["run"]["events"]


@pytest.mark.parametrize("frame, within", [(0, 100), (4, 100), (4, 0), (4, 13), (4, 30), (-1, 70), (-1, 5)])
def test_flipped_bit_costs_one_frame(victim, frame, within):
    assert reeftrace("check", victim.path).stdout == "The trace is complete.\n"
    events = file_of(victim, 3, "events")
    flip(events, frames(events)[frame][0] + within)
    assert_costs_frames_of_rank_3(victim, 1)


@pytest.mark.parametrize("kept", [0, 10, 80])
def test_cut_file_costs_the_frames_after_the_cut(victim, kept):
    events = file_of(victim, 3, "events")
    events.write_bytes(events.read_bytes()[:frames(events)[-2][0] + kept])
    assert_costs_frames_of_rank_3(victim, 2)


def test_frame_cut_short_in_the_middle_costs_itself_alone(victim):
    events = file_of(victim, 3, "events")
    (offset, size), data = frames(events)[4], events.read_bytes()
    events.write_bytes(data[:offset + 80] + data[offset + size:])
    assert_costs_frames_of_rank_3(victim, 1)


def test_messages_after_a_gap_are_never_paired_wrongly(victim):
    events = file_of(victim, 3, "events")
    flip(events, frames(events)[4][0] + 100)
    messages = next(row for row in victim["flows"] if row["via"] == "mpi")
    unmatched = victim["run"]["unmatched_messages"]
    assert unmatched > 2000 and (None, "unpaired") in victim.losses()
    # Each true pair takes 100 us, and a wrong one at least a step more, or nothing.
    pairs = (messages["count"] + victim.export()["receives"] - unmatched) / 2
    assert messages["total_ns"] == pytest.approx(pairs * 100_000, rel=1e-4)


def test_any_lost_definition_still_gives_an_answer(tmp_path):
    whole = simulate(tmp_path / "whole", 32, 3)
    for index, (offset, size) in enumerate(frames(file_of(whole, 3, "defs"))):
        damaged = Trace(shutil.copytree(whole.path, tmp_path / str(index)))
        flip(file_of(damaged, 3, "defs"), offset + size - 1)
        assert not damaged["run"]["complete"]
        assert any(kind == "damaged_definitions" for _, kind in damaged.losses())
        assert damaged.messages()[7, 8] == (3, 24)
        reeftrace("export", damaged.path, "-o", tmp_path / f"{index}-otf2")


def test_missing_ranks_are_named_and_exported_empty(folder):
    partial = simulate(folder, 32, 3)
    for rank in (0, 5, 6, 31):
        for suffix in ("defs", "events"):
            file_of(partial, rank, suffix).unlink()
    assert "no trace from rank 0,5-6,31 (4)" in partial.text()
    assert (partial["run"]["ranks"], len(partial["ranks"]), partial["run"]["complete"]) == (32, 28, False)
    assert partial.export()["locations"] == 32


def test_huge_claims_are_refused_at_once(tmp_path):
    for ranks, command, reason in ((1 << 25, ["analyze"], "past the limit"), (1 << 24, ["export", "-o", "x"], "limit")):
        run(built("tests/codec/simulate"), tmp_path / str(ranks), ranks, 1, "alone")
        assert reason in reeftrace(*command, str(ranks), status=2, cwd=tmp_path).stderr
    huge = Trace(tmp_path / str(1 << 24))
    assert huge.losses()[None, "missing_ranks"] == (1 << 24) - 1
    assert [(row["rank"], row["region"], row["peer"]) for row in huge["stuck"]] == [(0, "MPI_Allreduce", 1)]


def test_recorded_gpu_trace_of_format_1_opens_whole(tmp_path):
    """What the program counted in that run is kept beside the trace."""
    recorded = Trace(shutil.copytree(SOURCE / "examples/jacobi-gpu-trace", tmp_path / "trace"))
    own = dict(line.split() for line in (SOURCE / "examples/jacobi-gpu-trace.txt").read_text().splitlines())
    assert recorded["run"]["complete"] and recorded["losses"] == []
    assert sum(row["launches"] for row in recorded["kernels"]) == int(own["launches"])
    assert sum(row["bytes"] for row in recorded["flows"] if row["via"] == "copy") == int(own["copy_bytes"])
    counted = recorded.export()
    assert (counted["kernel_visits"], counted["sends"]) == (int(own["launches"]), int(own["messages"]))
