"""POSIX reads and writes: counted exactly, by file, without a flood, and wherever a program may make them."""

import csv
import io
import re
import sys

import pytest

import harness
from harness import built, open_mpi
from sources.programs import calls, kill_once_ready, play, printed

BLOCK = 8192


def files(trace, via="posix"):
    """Reads, their bytes, writes and theirs, for each file in the job's working directory."""
    folder = f"{trace.path.parent}/" if via == "posix" else ""
    return {row["path"][len(folder):]: (row["reads"], row["read_bytes"], row["writes"], row["written_bytes"])
            for row in trace["files"] if row["via"] == via and row["path"].startswith(folder)}


def flows(trace):
    return {(source, target): moved for (via, source, target), moved in trace.flows().items() if via == "io"}


def test_every_call_counts(folder):
    trace = play(folder, "files", "every_call")
    assert calls(trace, "io") == {"write": 2, "pwrite": 1, "writev": 1, "pwritev": 2, "fsync": 1, "fdatasync": 1,
                                  "read": 2, "pread": 2, "readv": 1, "preadv": 2}
    assert files(trace) == {"data": (7, 105 + 3 * BLOCK, 5, 7 * BLOCK)}
    assert flows(trace) == {("file", "host"): (7, 105 + 3 * BLOCK), ("host", "file"): (5, 7 * BLOCK)}
    assert len(trace["files"]) == 1 and trace["files"][0]["sync_ns"] > 0
    assert trace["run"]["complete"] and not trace["losses"]
    definitions = printed(trace, "-G")
    assert re.search(r'IO_HANDLE .*/data" <0>, I/O Paradigm: "POSIX I/O"', definitions), definitions
    assert printed(trace).count(f"Bytes Request: {2 * BLOCK},") == 4


def test_only_regular_files_count(folder):
    trace = play(folder, "files", "no_files")
    assert (trace["files"], trace["regions"], trace["losses"]) == ([], [], [])


def test_descriptor_is_followed_from_file_to_file(folder):
    trace = play(folder, "files", "one_descriptor")
    assert files(trace) == {"first": (0, 0, 1, 1), "second": (0, 0, 1, 2), "third": (0, 0, 1, 3),
                            "=4th\t\033[0m \ufffd": (0, 0, 1, 4)}
    assert "\033" not in trace.text()
    assert len(list(csv.DictReader(io.StringIO(trace.text("--format", "csv", "--table", "files"))))) == 4
    trace.export()


def test_bytes_one_at_a_time_stay_exact_and_few(folder):
    size = 200_000
    trace = play(folder, "files", "copy_bytes", size)
    assert files(trace) == {"from": (size + 1, size, 0, 0), "to": (0, 0, size, size)}
    assert calls(trace, "io") == {"read": size + 1, "write": size}
    assert flows(trace) == {("file", "host"): (size + 1, size), ("host", "file"): (size, size)}
    assert trace.export()["events"] == trace["run"]["events"] < size / 10
    inside_ns = sum(row["total_ns"] for row in trace["files"])
    assert inside_ns == sum(row["inclusive_ns"] for row in trace["regions"]) < trace["run"]["duration_ns"]


def test_kill_loses_no_small_call(folder):
    trace = kill_once_ready(folder, built("tests/sources/files"), "copy_bytes_and_wait", 5000)
    assert files(trace) == {"from": (5001, 5000, 0, 0), "to": (0, 0, 5000, 5000)}


def test_call_that_never_returns_is_in_the_trace(folder):
    trace = kill_once_ready(folder, built("tests/sources/files"), "hang")
    assert calls(trace, "io") == {"pwrite": 1}
    events = printed(trace)
    assert re.search(r"IO_OPERATION_BEGIN .* Mode: WRITE", events) and "IO_OPERATION_COMPLETE" not in events


def test_files_past_the_limit_share_a_row(folder):
    trace = play(folder, "files", "many_files", 10_500)
    assert set(files(trace).values()) == {(0, 0, 1, 3)} and len(files(trace)) == 10_000
    others, = (row for row in trace["files"] if row["path"] == "(other files)")
    assert (others["writes"], others["written_bytes"]) == (500, 1500)
    assert trace.losses() == {(0, "files_merged"): 500} and trace["run"]["complete"]


def test_handler_may_write_within_a_call_or_jump_out_of_it(folder):
    trace = play(folder, "files", "interrupted_calls")
    assert files(trace) == {"log": (0, 0, 2, 11)}
    assert calls(trace, "io") == {"pwrite": 1, "write": 2}
    assert not trace["losses"]
    trace.export()


def test_every_write_of_a_signal_storm_is_recorded_or_counted(folder):
    steps = 100_000
    trace = play(folder, "files", "signal_storm", steps)
    handled = int(trace.job.stdout)
    assert handled == (folder.parent / "log").stat().st_size > 100
    assert files(trace)["data"] == (0, 0, steps, steps // 2 * (BLOCK + 1))
    assert set(trace.losses()) <= {(0, "io_unrecorded")}
    assert files(trace)["log"][2] + sum(trace.losses().values()) == handled
    assert (trace.calls()["step"], trace.calls()["pwrite"]) == (steps, steps)
    trace.export()


def test_write_remains_a_cancellation_point(folder):
    trace = play(folder, "files", "cancellation")
    assert files(trace)["log"][2] == int(trace.job.stdout)
    trace.export()


def test_children_that_share_our_buffers_leave_them_alone(folder):
    trace = play(folder, "files", "children")
    assert files(trace) == {"log": (0, 0, 2, 3)} and not trace["losses"]


@pytest.mark.parametrize("options, left_out", [(["--skip", "read"], {"skipped": 11}), (["--paused"], {"paused": 21})])
def test_calls_that_are_left_out_are_counted(folder, options, left_out):
    trace = play(folder, "files", "copy_bytes", 10, options=options)
    assert {kind: count for (_, kind), count in trace.losses().items()} == left_out
    assert files(trace) == ({"to": (0, 0, 10, 10)} if "skipped" in left_out else {})


def test_python_and_a_shell_are_seen(folder):
    script = "open('out', 'wb').write(open('in', 'rb').read() * 3)"
    trace = harness.trace(folder, "sh", "-c", f'echo 123456789 >in; {sys.executable} -c "{script}"',
                          cwd=folder.parent)
    assert {name: (row[1], row[3]) for name, row in files(trace).items()} == {"in": (10, 10), "out": (0, 30)}


def test_mpi_io_counts_once(folder):
    trace = harness.trace(folder, built("tests/mpi/scenarios-openmpi"), "files", launcher=open_mpi(3),
                          cwd=folder.parent)
    size = 3 * 4 * sum(range(1, 15))
    assert files(trace, "mpi") == {"shared": (42, size, 42, size)} | {f"own.{i}": (1, 60, 1, 60) for i in range(3)}
    assert files(trace) == {}
    trace.export()
