"""The export for Perfetto, as Perfetto's own trace processor reads it, against the export as OTF2."""

from collections import Counter

import pytest

from generated import generate
from harness import Trace, reeftrace, trace
from mpi.jobs import scenario
from sources.programs import compile_to
from views.archives import GPU_TRACE, View, calls, export, markers, sample, whole_export
from views.perfetto import query

PLACED = """(select slice.*, process.name as process, coalesce(thread.name, track.name) as place from slice
    join track on track.id = slice.track_id left join thread_track on thread_track.id = track.id
    left join thread using (utid) left join process_track on process_track.id = track.id
    join process on process.upid = coalesce(thread.upid, process_track.upid))"""
SLICES = f"select process, place, name, depth, ts, ts + dur, category from {PLACED}"
FLOWS = f"""select a.process, a.category, a.ts, a.ts + a.dur, extract_arg(a.arg_set_id, 'debug.Correlation id'),
    b.process, b.category, b.ts, b.ts + b.dur, extract_arg(b.arg_set_id, 'debug.Correlation id')
    from flow join {PLACED} a on a.id = slice_out join {PLACED} b on b.id = slice_in"""
COUNTERS = """select process.name, track.name, ts, value from counter
    join process_counter_track track on track.id = track_id join process using (upid) order by counter.id"""
NO_REGIONS = ("copy", "migration", "message", "wait", "critical_path")


def ask(tmp_path, path, options, *statements):
    reeftrace("export", path, "--to", "perfetto", "-o", tmp_path / "out.pftrace", "--force", *options)
    return query(tmp_path / "out.pftrace", *statements)


def rank(process):
    return int(process.split()[-1]) if process[-1].isdigit() else None


def visits(slices):
    return Counter((rank(process), *rest) for process, *rest, category in slices if category not in NO_REGIONS)


def assert_flows_are(flows, messages):
    """Each message leads from a slice around its send to one around its receive."""
    arrows = [(rank(a), rank(b), a_begin, a_end, b_begin, b_end)
              for a, category, a_begin, a_end, _, b, _, b_begin, b_end, _ in flows if category in ("mpi", "message")]
    assert len(arrows) == len(messages) > 0
    for message in messages:
        arrows.remove(min((each for each in arrows if each[:2] == (message.sender, message.receiver)
                           and each[2] <= message.sent <= each[3] and each[4] <= message.received <= each[5]),
                          key=lambda each: each[3] - each[2] + each[5] - each[4]))


@pytest.mark.parametrize("is_whole", [True, False])
def test_gpu_trace(tmp_path, is_whole):
    whole = whole_export(GPU_TRACE)
    view = View() if is_whole else View((1, 2), whole.quantile(0.4), whole.quantile(0.6))
    slices, flows = ask(tmp_path, GPU_TRACE, view.options(), SLICES, FLOWS)
    assert visits(slices) == view.visits(whole)
    assert_flows_are(flows, view.messages(whole))

    launches = [flow for flow in flows if flow[1] == "cuda"]
    assert launches and all((flow[0], flow[4]) == (flow[5], flow[9]) and flow[4] for flow in launches)
    if is_whole:
        work = Counter(each[-1] for each in slices if each[-1] in ("kernel", "copy", "memset"))
        assert Counter(flow[6] for flow in launches) == work
        assert work["copy"] == whole.kinds["RmaOpCompleteBlocking"]


@pytest.mark.parametrize("name", ["point_to_point", "request_order"])
def test_messages_samples_and_counters(tmp_path, name):
    job = scenario("openmpi", name).trace
    sums = "select sum(extract_arg(arg_set_id, 'debug.Bytes sent')) from slice " \
           "where extract_arg(arg_set_id, 'debug.Communicator') is null"
    slices, flows, counters, [(sent,)] = ask(tmp_path, job.path, [], SLICES, FLOWS, COUNTERS, sums)
    assert visits(slices) == whole_export(job.path).visits
    assert_flows_are(flows, whole_export(job.path).messages())
    assert sent == sum(size for _, size in job.messages().values())
    assert counters and Counter((rank(process), *rest) for process, *rest in counters) == Counter(
        (key[0], key[2], *value) for key, values in whole_export(job.path).values.items() for value in values)


def test_waits_and_path_have_tracks_and_nodes_may_share_ids(folder, tmp_path):
    generate(folder, ranks=4, per_node=1, steps=10, slow_rank=2, gpu=True)
    slices, processes = ask(tmp_path, folder, [], SLICES, "select name from process where name is not null")
    assert processes == [(f"MPI Rank {each}",) for each in range(4)]
    marks = sorted((rank(process), name, begin, end) for process, _, name, _, begin, end, category in slices
                   if category in ("wait", "critical_path"))
    assert marks and marks == sorted((location % 2 ** 32, kind, begin, end)
                                     for location, kind, begin, end, _ in markers(export(folder) / "traces.otf2"))


@pytest.mark.parametrize("name", ["jacobi-mpi-omp-cuda", "stencil4d-32"])
def test_other_tools_archives(tmp_path, name):
    source = Trace(sample(name))
    slices, flows = ask(tmp_path, source.path, [], SLICES, FLOWS)
    assert Counter(visit[2] for visit in visits(slices).elements()) == calls(source)
    assert Counter((rank(flow[0]), rank(flow[5])) for flow in flows if flow[1] in ("mpi", "message")) == {
        route: count for route, (count, _) in source.messages().items()}


def test_names_stay_text(folder, tmp_path):
    names = [b'"quoted" <b>', b"=1+1;\x1b[2J\n", b"not \xff\xfe UTF-8", "größe".encode(), b"long" * 5000]
    source = tmp_path / "names.c"
    marks = "".join('reeftrace_mark("' + "".join(f"\\{byte:03o}" for byte in name) + '");' for name in names)
    source.write_text(f"#include <reeftrace/regions.h>\nint main(void) {{ {marks} return 0; }}\n")
    job = trace(folder, compile_to(tmp_path / "names", "cc", source))
    expected = [name.decode(errors="replace") for name in names]
    assert sorted(name for name in job.calls() if name in expected) == sorted(expected)
    assert [visit[2] for visit in whole_export(folder).visits if visit[2] in expected] == expected
    assert ask(tmp_path, folder, [], "select name from slice where category = 'user' order by id") == [
        [(name,) for name in expected]]
    assert "\n'=1+1;" in job.text("--format", "csv", "--table", "regions").replace('"', "")
    assert "\x1b" not in job.text("--table", "regions")
