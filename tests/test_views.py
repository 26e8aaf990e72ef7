"""Views of a trace as plain OTF2, against what the whole export says they should hold."""

import re
import shutil
import signal
from collections import Counter

import pytest

from generated import generate
from harness import REEFTRACE, Trace, built, open_mpi, program_environment, reeftrace, run, trace
from mpi.jobs import scenario
from mpi.libraries import new_folder
from test_cli import refusal
from test_otf2check import SAMPLE_COUNTS
from test_outputs import contents, interrupt
from views.archives import (GPU_TRACE, Archive, View, calls, check, export, markers, otf2, sample, whole_export,
                            without_samples)

MS = 1_000_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("large") / "trace", ranks=96, steps=60, slow_rank=77, slowdown=60).path


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return trace(tmp_path_factory.mktemp("sampled") / "trace", built("examples/jacobi/jacobi-cpu"), 1024, 100,
                 launcher=open_mpi(3)).path


def assert_view(trace_path, view, *options):
    whole = whole_export(trace_path)
    part = Archive(export(trace_path, "--no-markers", *view.options()))
    check(part.anchor, *options)
    assert without_samples(part.visits) == without_samples(view.visits(whole))
    assert part.messages() == view.messages(whole)
    kept = [tuple(each for each in parts if each[0] in part.ranks) for ranks, parts in whole.operations()
            if all(view.holds(rank, begin, end) and root in [None, *part.ranks]
                   for rank, begin, end, _, root in parts if rank in part.ranks)]
    assert Counter(parts for _, parts in part.operations()) == Counter(filter(None, kept))
    assert part.kinds["RmaRequestLock"] == part.kinds["RmaReleaseLock"]
    assert part.kinds["IoOperationBegin"] == part.kinds["IoOperationComplete"] + part.kinds["IoOperationCancelled"]
    return part


@pytest.mark.parametrize("name", ["point_to_point", "collectives", "communicators", "one_sided", "files"])
def test_view_holds_just_what_lies_within_it(name):
    path = scenario("openmpi", name).trace.path
    at = whole_export(path).quantile
    for view in View((0, 2)), View(None, at(0.35), at(0.6)), View((1, 2), at(0.5)), View(None, 0, at(0.45)):
        assert_view(path, view, "--exact")


def test_receives_that_complete_out_of_order_keep_their_sends():
    path = scenario("openmpi", "request_order").trace.path
    for message in whole_export(path).messages()[::2]:
        part = assert_view(path, View(None, 0, message.received), "--exact")
        assert all(each.bytes_sent == each.bytes_received for each in part.messages())


def test_threads_that_outlast_the_window_begin_and_end_with_it():
    path = scenario("openmpi", "threads").trace.path
    whole = whole_export(path)
    view = View(None, whole.quantile(0.4), whole.quantile(0.6))
    part = Archive(export(path, *view.options()))
    check(part.anchor, "--exact")
    assert part.kinds["ThreadBegin"] == part.kinds["ThreadEnd"] > 0
    assert without_samples(part.visits) == without_samples(view.visits(whole))


def test_gpu_work_at_the_edges():
    whole = whole_export(GPU_TRACE)
    kernels = sorted(visit[-2:] for visit in whole.visits if visit[1].startswith("CUDA["))
    view = View((1, 2), sum(kernels[len(kernels) // 3]) // 2, sum(kernels[len(kernels) // 2]) // 2)
    part = assert_view(GPU_TRACE, view, "--exact")
    assert part.kinds["RmaPut"] + part.kinds["RmaGet"] == part.kinds["RmaOpCompleteBlocking"] > 0


def test_samples_are_cut_like_regions_and_counters_start_with_their_last_value(sampled):
    whole = whole_export(sampled)
    view = View((0, 2), whole.quantile(0.3), whole.quantile(0.8))
    part = Archive(export(sampled, *view.options()))
    assert part.visits == view.visits(whole) != without_samples(part.visits)
    expected = {counter: [(view.begin, value) for time, value in values if time < view.begin][-1:]
                + [(time, value) for time, value in values if view.holds(counter[0], time)]
                for counter, values in whole.values.items() if view.holds(counter[0])}
    assert part.values == {counter: values for counter, values in expected.items() if values}
    assert any(values[0][0] == view.begin for values in part.values.values())


def test_a_window_that_begins_just_before_a_thread_wakes_does_not_stretch_its_sample(sampled):
    whole = whole_export(sampled)
    visits = [(visit[0], *visit[-2:]) for visit in whole.visits if visit[1] == "Master thread: samples"]
    woken_ns, rank = max((begin, rank) for rank, begin, _ in visits
                         if not any(rank == other and since < begin <= end + 10 for other, since, end in visits))
    view = View((rank,), woken_ns - 5)
    assert Archive(export(sampled, *view.options())).visits == view.visits(whole)


def test_nccl(folder):
    trace(folder, built("tests/gpu/fake-nccl-calls"), launcher=open_mpi(2), env=program_environment(),
          options=["--cupti", built("tests/gpu/libfake-cupti.so")])
    whole = whole_export(folder)
    calls = sorted(visit[-2] for visit in whole.visits if visit[2] == "ncclAllReduce")
    for view in View((1,)), View(None, calls[4] + 1):
        part = assert_view(folder, view, "--exact")
        assert 0 < part.kinds["RmaCollectiveEnd"] < whole.kinds["RmaCollectiveEnd"]


def write_tangled_archive(folder, ranks):
    """Ranks in reverse on a communicator of the even ones, which pass a message round and broadcast from each."""
    with otf2.writer.open(str(folder), timer_resolution=10 ** 9) as archive:
        define, mpi = archive.definitions, otf2.Paradigm.MPI
        node = define.system_tree_node("node")
        groups = [define.location_group(f"MPI Rank {rank}", system_tree_parent=node) for rank in range(ranks)]
        threads = [define.location("Master thread", group=group) for group in groups]
        even = threads[::2][::-1]
        define.group("all", group_type=otf2.GroupType.COMM_LOCATIONS, paradigm=mpi, members=threads)
        kind = otf2.GroupType.COMM_GROUP
        _, comm = (define.comm(name, define.group(name, group_type=kind, paradigm=mpi, members=members))
                   for name, members in [("MPI_COMM_WORLD", threads), ("even", even)])
        call = define.region("MPI_Call", paradigm=mpi, source_file="MPI")
        for thread in threads:
            events = archive.event_writer_from_location(thread)
            events.enter(0, call)
            if thread in even:
                own = even.index(thread)
                events.mpi_send(1, (own + 1) % len(even), comm, 7, 100 + own)
                events.mpi_recv(2, (own - 1) % len(even), comm, 7, 100 + (own - 1) % len(even))
                for root in range(len(even)):
                    events.mpi_collective_begin(10 + 2 * root)
                    events.mpi_collective_end(11 + 2 * root, otf2.CollectiveOp.BCAST, comm, root, 0, 8)
            events.leave(1000, call)


def test_few_ranks_of_many_keep_their_names_partners_and_roots(folder, large):
    write_tangled_archive(folder, 80)
    part = assert_view(folder, View((3, 10, 12, 14, 78)))
    assert part.ranks == [3, 10, 12, 14, 78]
    assert [(each.sender, each.receiver) for each in part.messages()] == [(12, 10), (14, 12)]
    assert [parts[0][-1] for _, parts in part.operations()] == [78, 14, 12, 10]

    counted = check(export(large, "--ranks", "8-9,77") / "traces.otf2")
    assert counted["locations"] == 3 and counted["sends"] > 0 and counted["collectives"] > 0


def test_views_of_damaged_and_partial_traces(folder):
    generate(folder, ranks=4, steps=300)
    files = sorted(folder.glob("processes/*/*.events"))
    files[0].write_bytes(files[0].read_bytes()[:len(files[0].read_bytes()) * 2 // 3])
    damaged = bytearray(files[1].read_bytes())
    damaged[len(damaged) // 2] ^= 0xff
    files[1].write_bytes(damaged)
    for path in files[2].parent.glob(files[2].stem + ".*"):
        path.unlink()
    for options in ["--from", "20ms", "--until", "300ms"], ["--ranks", "0-2"]:
        assert check(export(folder, *options) / "traces.otf2", "--exact")["enters"] > 0


@pytest.mark.parametrize("name", sorted(set(SAMPLE_COUNTS) - {"cloverleaf-mpi-cuda", "hip-mi300"}))
def test_views_of_other_tools_archives(name):
    source = Trace(sample(name))
    duration = source["run"]["duration_ns"]
    everything = check(export(source.path, "--max-size", "1G") / "traces.otf2")
    assert everything["regions"] == calls(source)
    assert everything["sends"] == sum(count for count, _ in source.messages().values())
    check(export(source.path, "--from", f"{duration // 2}ns", "--until", f"{duration * 9 // 10}ns") / "traces.otf2")
    if source["run"]["ranks"] > 2:
        among_two = sum(count for route, (count, _) in source.messages().items() if set(route) <= {0, 1})
        assert check(export(source.path, "--ranks", "0,1") / "traces.otf2")["sends"] == among_two


def size_of(path):
    return int(run("du", "--bytes", "--summarize", path).stdout.split()[0])


@pytest.mark.parametrize("to", ["otf2", "perfetto"])
@pytest.mark.parametrize("size, limit", [("60 kB", 60_000), ("0.25MiB", 2 ** 18), ("2M", 2_000_000)])
def test_max_size_is_kept_and_used(large, tmp_path, to, size, limit):
    said = reeftrace("export", large, "--to", to, "-o", tmp_path / "out", "--max-size", size).stderr
    assert limit * 0.7 < size_of(tmp_path / "out") <= limit
    assert "Rank 77 is the slowest" in said and "is typical" in said
    assert re.search(r"critical path runs most on ranks? [\d,-]*77", said)
    chosen = re.search("chose (.*)", said)[1].split()
    again = reeftrace("export", large, "--to", to, "-o", tmp_path / "again", *chosen).stderr
    assert re.search("with .* events", said)[0] in again
    if to == "otf2":
        assert check(tmp_path / "out" / "traces.otf2")["sends"] > 0


def test_max_size_finds_the_one_delay(folder, tmp_path):
    program = tmp_path / "late.py"
    program.write_text("from mpi4py import MPI\nimport time\nworld = MPI.COMM_WORLD\n"
                       "for step in range(6000):\n"
                       "    time.sleep(1.5 if (step, world.rank) == (4500, 1) else 0)\n"
                       "    world.Barrier()\n")
    pytest.importorskip("mpi4py")
    trace(folder, "/usr/bin/python3", program, launcher=open_mpi(2), options=["--sample-rate", 0])
    part = Archive(export(folder, "--max-size", "100k"))
    lengths = [end - begin for rank, _, name, _, begin, end in part.visits if (rank, name) == (0, "MPI_Barrier")]
    assert max(lengths) > 1400 * MS and len(lengths) < 3000


def test_max_size_says_when_all_or_nothing_fits(large, tmp_path):
    assert "All fits into 1.00 GB" in reeftrace("export", large, "-o", tmp_path / "all", "--max-size", "1G").stderr
    assert "nothing of" in refusal("export", large, "-o", tmp_path / "none", "--max-size", "2k")
    assert not (tmp_path / "none").exists()
    said = reeftrace("export", large, "-o", tmp_path / "few", "--max-size", "30k", "--ranks", "0-3", "--until", "20ms")
    part = Archive(tmp_path / "few")
    assert part.ranks == [0, 1, 2, 3] and max(part.times) <= 20 * MS and "chose --ranks 0-3 " in said.stderr


def test_markers_are_the_waits_and_the_critical_path(folder):
    job = generate(folder, ranks=4, steps=20, slow_rank=2, gpu=True)
    marked = export(folder)
    totals = Counter()
    for location, kind, begin, end, _ in markers(marked / "traces.otf2"):
        totals[kind, location % 2 ** 32] += end - begin
    expected = Counter()
    for row in job["waits"]:
        expected[row["kind"], row["rank"]] += row["wait_ns"]
    for row in job["critical_path"]:
        expected["critical_path", row["rank"]] += row["path_ns"]
    assert totals == expected and len({kind for kind, _ in totals}) > 3
    assert "Waited for rank 2" in {marker[-1] for marker in markers(marked / "traces.otf2")}

    view = View((1, 2), 5 * MS, 15 * MS)
    assert sorted(markers(export(folder, *view.options()) / "traces.otf2")) == sorted(
        (location, kind, max(begin, view.begin), min(end, view.end), text)
        for location, kind, begin, end, text in markers(marked / "traces.otf2")
        if view.holds(location % 2 ** 32) and begin < view.end and end > view.begin)

    events = contents(marked / "traces")
    reeftrace("export", folder, "-o", marked, "--force", "--no-markers")
    assert not (marked / "traces.marker").exists() and contents(marked / "traces") == events


def test_markers_are_bounded(folder, tmp_path):
    generate(folder, ranks=16, steps=1500)
    said = reeftrace("export", folder, "-o", tmp_path / "out").stderr
    assert "Marked the longest 20,000 of" in said and len(markers(tmp_path / "out" / "traces.otf2")) == 20000


def test_profiles_of_views_add_up_to_the_whole(sampled, tmp_path):
    def folded(*options):
        reeftrace("export", sampled, "--to", "folded", "-o", tmp_path / "out", "--force", *options)
        lines = (line.rsplit(" ", 1) for line in (tmp_path / "out").read_text().splitlines())
        return Counter({stack: int(weight) for stack, weight in lines})

    whole = folded()
    assert folded("--ranks", "1") + folded("--ranks", "2", "--ranks", "0") == whole
    del whole["(not sampled)"]
    middle = whole_export(sampled).quantile(0.5)
    assert folded("--until", f"{middle}ns") + folded("--from", f"{middle + 1} ns") == whole
    assert "that view of it has no samples" in refusal("export", sampled, "--to", "folded", "-o", tmp_path / "none",
                                                       "--until", "1ns")


@pytest.mark.parametrize("options, reason", [
    (["--ranks", ""], "expected ranks such as"), (["--ranks", "3-1"], "lower rank"), (["--ranks", "1,"], "such as"),
    (["--ranks", "0-4"], "no rank 4"), (["--from", "5"], "with its unit"), (["--from", "1,5s"], "comma"),
    (["--from", "2m"], "min or ms"), (["--until", ""], "with its unit"), (["--from", "-1s"], "with its unit"),
    (["--from", "1h"], "lasts only"), (["--from", "0.2s", "--until", "200 ms"], "window is empty"),
    (["--until", "0"], "window is empty"), (["--from", "1ms", "--from", "2ms"], "twice"),
    (["--max-size", "lots"], "such as 500M"), (["--max-size", "0"], "nothing fits"),
    (["--max-size", "1M", "--to", "folded"], "for otf2 and perfetto")])
def test_unclear_or_empty_views_are_refused(tmp_path, options, reason):
    assert reason in refusal("export", GPU_TRACE, "-o", tmp_path / "out", *options)
    assert contents(tmp_path) == {}


def test_view_of_everything_is_the_whole_export():
    everything = export(GPU_TRACE, "--ranks", " 0 - 2, 3", "--from", "0", "--until", "1 h")
    assert contents(everything / "traces") == contents(whole_export(GPU_TRACE).anchor.parent / "traces")


def test_view_does_not_replace_its_own_archive():
    archive = export(GPU_TRACE)
    for source in archive, archive / "traces.otf2":
        assert "never written to" in refusal("export", source, "-o", archive, "--ranks", "0", "--force")


@pytest.mark.parametrize("to", ["otf2", "perfetto"])
def test_signal_or_failure_leaves_the_older_export(tmp_path, to):
    long = generate(new_folder() / "trace", ranks=16, steps=3000).path
    output = tmp_path / "out" if to == "perfetto" else tmp_path
    reeftrace("export", GPU_TRACE, "--to", to, "-o", output)
    before = contents(tmp_path)
    arguments = ["export", long, "--to", to, "-o", output, "--force", "--no-markers", "-j", 1]
    interrupt(tmp_path, signal.SIGINT, *arguments)
    assert contents(tmp_path) == before
    assert "File too large" in run("sh", "-c", 'ulimit -f 8; exec "$@"', "sh", REEFTRACE, *arguments, status=2).stderr
    assert contents(tmp_path) == before
    shutil.rmtree(long)
