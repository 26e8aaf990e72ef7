"""Other tools' OTF2 archives give the answers that libotf2 and their writers know."""

import collections
import re
import resource
import shutil
import subprocess

import pytest

from archives.samples import listed, sample
from archives.writer import CHUNK, NONE, STEPS, Archive, long_exchange, otf2
from harness import (OTF2CHECK, REEFTRACE, SOURCE, Trace, built, environment, installed, open_mpi, pick,
                     program_environment, reeftrace, run)

FLAWS = {
    "jacobi-mpi-omp-cuda": {"stray_files"},
    "mpi-nonblocking-subcomms": {"unrecorded_collectives"},
    "ompt-nested": {"duplicate_definitions"},
    "stencil4d-32": {"unclosed_regions", "misplaced_events"},
}


def total(trace, table, column):
    return sum(row[column] for row in trace[table])


def kinds_of_loss(trace):
    return {row["kind"] for row in trace["losses"]}


@pytest.mark.parametrize("known", listed())
def test_samples_give_their_counts(known):
    trace = Trace(sample(known["Name"]))
    kernels = [row for row in trace["regions"] if row["on"] == "gpu"]
    counts = {"Locations": trace["run"]["locations"], "Events": trace["run"]["events"],
              "Enters": total(trace, "regions", "calls"), "MPI sends": total(trace, "messages", "count"),
              "Send bytes": total(trace, "messages", "bytes"),
              "CUDA kernel visits": sum(row["calls"] for row in kernels if row["paradigm"] == "cuda")}
    assert counts == {name: int(known[name]) for name in counts}
    assert total(trace, "kernels", "launches") == sum(row["calls"] for row in kernels)
    assert pick(trace["run"], "complete", "unmatched_messages", "unmatched_collectives") == (True, 0, 0)
    assert kinds_of_loss(trace) == FLAWS.get(known["Name"], set())
    assert {pick(row, "cpu_ns", "peak_rss") for row in trace["ranks"]} == {(None, None)}


def test_times_and_copies_are_those_that_otf2_print_shows():
    """Its two nodes' clocks are days apart, and its ids are mapped."""
    folder = sample("cloverleaf-mpi-cuda")
    printed = run(installed("otf2-print"), "-A", folder / "traces.otf2").stdout
    ticks_per_ns = int(re.search(r"Ticks per Seconds: (\d+)", printed)[1]) / 1e9
    ticks = collections.Counter()
    for kind, time, name in re.findall(r'(?m)^(ENTER|LEAVE) +\d+ +(\d+) +Region: "(.*)" <', printed):
        ticks[name] += int(time) if kind == "LEAVE" else -int(time)
    trace = Trace(folder)
    for row in trace["regions"]:
        assert row["inclusive_ns"] == pytest.approx(ticks[row["name"]] / ticks_per_ns, abs=2 * row["calls"], rel=1e-5)
    for record, way in (("GET", ("host", "device")), ("PUT", ("device", "host"))):
        sizes = [int(size) for size in re.findall(rf"(?m)^RMA_{record} .*Bytes: (\d+)", printed)]
        assert trace.flows()["copy", *way] == (len(sizes), sum(sizes))
    assert {row["host"] for row in trace["gpus"]} == {"taurusi2061", "taurusi2098"}
    assert {row["block_threads"] for row in trace["kernels"]} == {None}


def test_teams_and_hardware_counters_of_score_p():
    [team] = Trace(sample("gpl-omp-tiny"))["parallel_regions"]
    assert pick(team, "calls", "threads") == (1, 4)
    folder = sample("ping-pong-papi")
    printed = run(installed("otf2-print"), "-L", 1, folder / "traces.otf2").stdout
    last = dict(re.findall(r'"(PAPI_\w+)" <\d+>; UINT64; (\d+)', printed))
    assert {row["name"]: str(row["last"]) for row in Trace(folder)["counters"] if row["rank"] == 1} == last != {}


@pytest.mark.parametrize("name", ["cloverleaf-mpi-cuda", "gpl-partdiff-4x4", "hip-mi300", "mpi-nonblocking-subcomms"])
def test_views_of_samples_are_sound(name, tmp_path, otf2check):
    trace = Trace(sample(name))
    reeftrace("export", trace.path, "-o", tmp_path / "first", "--ranks", 0)
    reeftrace("export", trace.path, "-o", tmp_path / "later", "--from", "1ns")
    reeftrace("export", trace.path, "-o", tmp_path / "trace.pftrace", "--to", "perfetto")
    for view in ("first", "later"):
        run(OTF2CHECK, tmp_path / view / "traces.otf2")
    assert Trace(tmp_path / "later").calls() == trace.calls()
    assert Trace(tmp_path / "later").flows() == trace.flows()


def test_eztrace(tmp_path):
    run(installed("mpicc.openmpi"), SOURCE / "tests/archives/exchange.c", "-o", tmp_path / "exchange")
    run(*open_mpi(4), installed("eztrace"), "-t", "openmpi", "./exchange", cwd=tmp_path, env=program_environment())
    trace = Trace(tmp_path / "exchange_trace")
    assert trace.messages() == {(2, 0): (5, 160), (3, 1): (5, 160)}
    assert {row["name"]: row["calls"] for row in trace["regions"] if row["paradigm"] == "mpi"} == {
        "MPI_Comm_split": 4, "MPI_Send": 10, "MPI_Recv": 10, "MPI_Bcast": 20}
    assert [pick(row, "name", "size", "calls") for row in trace["collectives"]] == [("MPI_Bcast", 4, 20)]
    assert pick(trace["run"], "ranks", "complete", "unmatched_messages", "unmatched_collectives") == (4, True, 0, 0)


def test_mapping_tables_and_clock_offsets(folder):
    archive = Archive(folder, ticks_per_second=2 * 10 ** 9)
    sender, receiver = archive.ranks(1 << 40, 5)
    archive.region(10 ** 9, "MPI_Send")
    archive.region(3, "MPI_Recv")
    archive.group(2, "COMM_GROUP", [1, 0])
    archive.comm(77, "backwards", 2)
    sender.map("REGION", [3, 10 ** 9])
    sender.map("COMM", {9: 77})
    sender.offset(0, 10 ** 6)  # one alone counts for nothing
    sender.call(1, 2000, 4000, ("MpiSend", 0, 9, 1, 10))
    # From 4,000 ticks ahead, it falls back by one in two.
    receiver.offset(6000, -4000)
    receiver.offset(8000, -3000)
    receiver.write(8000, "Enter", 3)
    receiver.write(12000, "MpiRecv", 1, 77, 1, 10)
    receiver.write(12000, "Leave", 3)
    trace = Trace(archive.close())
    assert {row["name"]: row["inclusive_ns"] for row in trace["regions"]} == {"MPI_Send": 1000, "MPI_Recv": 3000}
    assert [pick(row, "via", "bytes", "total_ns") for row in trace["flows"]] == [("mpi", 10, 4500)]
    assert trace.messages() == {(0, 1): (1, 10)} and trace["run"]["duration_ns"] == 4500 and trace["losses"] == []


def test_peers_by_world_rank_and_across_intercommunicators(folder):
    archive = Archive(folder)
    ranks = archive.ranks(0, 1, 2)
    archive.region(0, "MPI_Sendrecv")
    archive.group(2, "COMM_GROUP", [2, 1], flags="GLOBAL_MEMBERS")
    archive.comm(1, "", 2)
    archive.group(3, "COMM_GROUP", [0])
    archive.group(4, "COMM_GROUP", [1, 2])
    archive.define("InterComm", 2, "", 3, 4, 0, otf2.COMM_FLAG_NONE)
    ranks[0].call(0, 1, 2, ("MpiSend", 1, 2, 0, 5))
    ranks[1].call(0, 1, 2, ("MpiSend", 2, 1, 0, 7))
    ranks[2].call(0, 3, 4, ("MpiRecv", 0, 2, 0, 5), ("MpiRecv", 1, 1, 0, 7))
    trace = Trace(archive.close())
    assert trace.messages() == {(0, 2): (1, 5), (1, 2): (1, 7)} and trace["run"]["unmatched_messages"] == 0


@pytest.mark.parametrize("second_operation, unmatched", [("ALLREDUCE", 0), ("BCAST", 1)])
def test_requests_learn_their_collective_from_far_ahead(folder, second_operation, unmatched):
    archive = Archive(folder)
    for number, name in enumerate(("MPI_Iallreduce", "MPI_Wait", "MPI_Barrier")):
        archive.region(number, name)
    for rank, operation in zip(archive.ranks(0, 1), ("ALLREDUCE", second_operation)):
        rank.call(0, 1, 2, ("NonBlockingCollectiveRequest", 5))
        for time in range(10, 10 + CHUNK // 10, 2):
            rank.call(1, time, time + 1)
        rank.call(2, CHUNK, CHUNK + 1, ("MpiCollectiveBegin",),
                  ("MpiCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, 0, NONE, 0, 0))
        rank.call(1, 2 * CHUNK, 2 * CHUNK + 1,
                  ("NonBlockingCollectiveComplete", getattr(otf2, f"COLLECTIVE_OP_{operation}"), 0, NONE, 8, 8, 5))
    trace = Trace(archive.close())
    assert trace["run"]["unmatched_collectives"] == unmatched and trace["losses"] == []
    assert trace.rows("collectives", "name")["MPI_Iallreduce"]["bytes_sent"] == 16


def test_kernels_and_copies_as_score_p_writes_them(folder):
    archive = Archive(folder)
    [host] = archive.ranks(0)
    archive.define("SystemTreeNode", 2, "3", "CUDA Device", 1)
    archive.define("SystemTreeNodeDomain", 2, otf2.SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE)
    archive.define("LocationGroup", 1, "CUDA Context 1", otf2.LOCATION_GROUP_TYPE_ACCELERATOR, 2, 0)
    stream = archive.location(1 << 32, 1, "CUDA[0:7]", "ACCELERATOR_STREAM")
    archive.group(2, "COMM_LOCATIONS", [1 << 32, 0], "CUDA")
    archive.group(3, "COMM_GROUP", [0, 1], "CUDA")
    archive.comm(1, "", 3)
    archive.define("RmaWin", 0, "CUDA_WINDOW", 1, otf2.RMA_WIN_FLAG_NONE)
    archive.region(0, "cudaLaunchKernel", "CUDA", "WRAPPER", "CUDART")
    archive.region(1, "_Z5scalePf", "CUDA", file="CUDA_KERNEL")
    archive.region(2, "COMPUTE IDLE", "CUDA", "ARTIFICIAL", "CUDA_IDLE")
    geometry = {"blocks per grid": 12, "threads per block": 48, "threads per kernel": 576, "static shared memory": 100,
                "dynamic shared memory": 28, "registers per thread": 31}
    for number, name in enumerate(geometry):
        archive.define("Parameter", number, name, otf2.PARAMETER_TYPE_UINT64)
    host.call(0, 0, 1000)
    stream.write(10, "Enter", 1)
    for number, value in enumerate(geometry.values()):
        stream.write(10, "ParameterUnsignedInt", number, value)
    stream.write(110, "Leave", 1)
    stream.call(2, 110, 200)
    for time, kind, partner, size in ((200, "RmaGet", 1, 1), (300, "RmaPut", 1, 20), (400, "RmaGet", 0, 300)):
        stream.write(time, kind, 0, partner, size, 42)
        stream.write(time + 10, "RmaOpCompleteBlocking", 0, 42)
    trace = Trace(archive.close())
    [kernel] = trace["kernels"]
    assert pick(kernel, "name", "total_ns", "blocks", "block_threads", "shared_bytes", "registers", "idle_lanes",
                "occupancy") == ("scale(float*)", 100, 12, 48, 128, 31, 0.25, None)
    assert trace.flows() == {("copy", "host", "device"): (1, 1), ("copy", "device", "host"): (1, 20),
                             ("copy", "device", "device"): (1, 300)}
    assert [pick(row, "rank", "gpu_busy_ns") for row in trace["ranks"]] == [(0, 130)]
    assert [pick(row, "host", "device") for row in trace["gpus"]] == [("host", 3)]


def test_calling_contexts_give_calls_sites_and_hotspots(folder):
    archive = Archive(folder)
    [rank] = archive.ranks(0)
    for number, name in enumerate(("main", "solve")):
        archive.region(number, name, "SAMPLING")
    archive.region(2, "MPI_Barrier")
    for number, line in enumerate((10, 20, 21)):
        archive.define("SourceCodeLocation", number, "app.c", line)
    for context in ((0, 0, 0, NONE), (1, 1, 1, 0), (2, 1, 2, 0), (3, 2, NONE, 2)):
        archive.define("CallingContext", *context)
    archive.define("InterruptGenerator", 0, "timer", otf2.INTERRUPT_GENERATOR_MODE_TIME, otf2.BASE_DECIMAL, -6, 250)
    for time, context in enumerate((0, 1, 1, 1)):
        rank.write(time * 10 ** 6, "CallingContextSample", context, 1, 0)
    rank.write(5 * 10 ** 6, "CallingContextEnter", 3, 2)
    rank.write(7 * 10 ** 6, "CallingContextLeave", 3)
    trace = Trace(archive.close())
    assert [pick(row, "name", "calls", "inclusive_ns") for row in trace["regions"]] == [("MPI_Barrier", 1, 2 * 10 ** 6)]
    assert [row["where"] for row in trace["call_sites"]] == ["solve (app.c:21)"]
    assert [pick(row, "function", "self_ns", "total_ns", "samples") for row in trace["hotspots"]] == [
        ("solve", 750_000, 750_000, 3), ("main", 250_000, 10 ** 6, 1)]


def test_files_count_once_through_their_layers(folder):
    archive = Archive(folder)
    [rank] = archive.ranks(0)
    archive.region(0, "MPI_File_write")
    archive.define("IoRegularFile", 0, "/data/out", 0)
    archive.define("IoHandle", 0, "", 0, 0, otf2.IO_HANDLE_FLAG_NONE, 0, NONE)
    archive.define("IoHandle", 1, "", 0, 1, otf2.IO_HANDLE_FLAG_NONE, NONE, 0)
    begins = [("IoOperationBegin", handle, otf2.IO_OPERATION_MODE_WRITE, otf2.IO_OPERATION_FLAG_NONE, 99, 1)
              for handle in (0, 1)]
    rank.call(0, 1, 2, *begins, ("IoOperationComplete", 1, 99, 1), ("IoOperationComplete", 0, 99, 1))
    trace = Trace(archive.close())
    assert trace.flows() == {("io", "host", "file"): (1, 99)} and trace["losses"] == []
    assert [row["path"] for row in trace["files"]] == ["/data/out"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return long_exchange(tmp_path_factory.mktemp("exchange") / "plain")


@pytest.fixture
def exchange(original, folder):
    return shutil.copytree(original, folder)


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_files_of_many_chunks(original):
    assert (original / "traces/0.evt").stat().st_size > 3 * CHUNK
    for path in (original, original / "traces.otf2"):
        trace = Trace(path)
        assert trace.messages() == {(0, 1): (STEPS, 64 * STEPS)} and trace["losses"] == []
        assert pick(trace["run"], "events", "unmatched_messages", "unmatched_collectives") == (14 * STEPS, 0, 0)
    assert reeftrace("check", original).stdout == "The trace is complete.\n"


def test_record_of_a_later_version_is_stepped_over(exchange):
    path = exchange / "traces/0.evt"
    overwrite(path, path.read_bytes().index(bytes([14, 7, 1, 1, 0, 1, 7, 1, 64])), bytes([200]))
    trace = Trace(exchange)
    assert trace.losses() == {(0, "unknown_records"): 1} and trace.messages()[0, 1][0] == STEPS - 1
    assert trace.calls()["MPI_Send"] == STEPS


@pytest.mark.parametrize("damage, kind, least_share", [
    (lambda path: path.unlink(), "damaged_events", 0),
    (lambda path: path.write_bytes(b""), "damaged_events", 0),
    (lambda path: path.write_bytes(path.read_bytes()[:2 * CHUNK]), "damaged_events", 0.3),
    (lambda path: path.write_bytes(path.read_bytes()[:2 * CHUNK + 5]), "damaged_events", 0.3),
    (lambda path: path.write_bytes(path.read_bytes()[:-40]), "damaged_events", 0.99),
    (lambda path: overwrite(path, CHUNK + 9000, bytes(4096)), "damaged_frames", 0.7),
    (lambda path: overwrite(path, CHUNK, b"junk"), "damaged_frames", 0.7),
], ids=["missing", "empty", "cut between chunks", "cut in a header", "cut at the end", "zeros", "header"])
def test_damaged_events_are_a_counted_loss(exchange, damage, kind, least_share):
    damage(exchange / "traces/0.evt")
    trace = Trace(exchange)
    assert trace.losses()[0, kind] == 1 and not trace["run"]["complete"]
    assert trace.calls()["MPI_Recv"] == STEPS and least_share * STEPS <= trace.calls().get("MPI_Send", 0) <= STEPS
    assert trace["stuck"] == []
    assert "traces/0.evt" in reeftrace("check", exchange, status=1).stdout or kind == "damaged_frames"


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"\3\102")])
def test_lost_local_definitions_are_told(exchange, damage):
    damage(exchange / "traces/1.def")
    assert "traces/1.def" in reeftrace("check", exchange, status=1).stdout


@pytest.mark.parametrize("name, damage, cause", [
    ("traces.def", lambda path: path.unlink(), "missing"),
    ("traces.def", lambda path: path.write_bytes(path.read_bytes()[:-30]), "cut short"),
    ("traces.def", lambda path: path.write_bytes(b""), "cut short"),
    ("traces.otf2", lambda path: path.write_bytes(path.read_bytes()[:40]), "cut short"),
    ("traces.otf2", lambda path: path.write_text("hello"), "not the anchor"),
    ("traces.otf2", lambda path: overwrite(path, 1, b"\x23"), "big-endian"),
    ("traces.otf2", lambda path: overwrite(path, 12, bytes(8)), "damaged"),
])
def test_unreadable_archive_gets_one_line(exchange, tmp_path, name, damage, cause):
    damage(exchange / name)
    for command in (["analyze"], ["pack", "-o", tmp_path / "out"], ["export", "-o", tmp_path / "out"]):
        [line] = reeftrace(*command, exchange, status=2).stderr.splitlines()
        assert str(exchange / name) in line and cause in line
    assert not (tmp_path / "out").exists()


def test_folder_with_two_archives_is_not_guessed_at(exchange):
    (exchange / "traces.otf2").rename(exchange / "a.otf2")
    shutil.copy(exchange / "a.otf2", exchange / "b.otf2")
    assert "several" in reeftrace("analyze", exchange, status=2).stderr


def test_many_ranks_need_few_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    run(built("bench/generator/generate"), "--ranks", 200, "--per-node", 200, "--steps", 2, tmp_path / "trace")
    reeftrace("export", tmp_path / "trace", "-o", tmp_path / "plain")
    done = subprocess.run([REEFTRACE, "analyze", tmp_path / "plain", "--format", "csv", "--table", "messages"],
                          preexec_fn=limit, capture_output=True, text=True, env=environment())
    assert done.stdout == Trace(tmp_path / "trace").text("--format", "csv", "--table", "messages") and not done.stderr
