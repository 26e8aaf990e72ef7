"""The command as people use and misuse it."""

import csv
import io
import os
import re
import shutil

import pytest

from harness import (BUILD, REEFTRACE, SANITIZED, SOURCE, Trace, built, installed, open_mpi, program_environment,
                     reeftrace, run, trace)


@pytest.fixture(scope="module")
def jacobi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jacobi") / "a trace, with é"
    return trace(folder, built("examples/jacobi/jacobi-cpu"), 64, 50, launcher=open_mpi(3))


def refusal(*arguments, **how):
    done = reeftrace(*arguments, status=2, **how)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def test_example_equals_its_own_counts(jacobi):
    own = dict(line.split() for line in jacobi.job.stdout.splitlines())
    assert jacobi.job.stderr == ""
    assert jacobi.flows()["mpi", "host", "host"] == (int(own["messages"]), int(own["message_bytes"]))
    assert set(jacobi.messages()) == {(0, 1), (1, 0), (1, 2), (2, 1)}
    counted = jacobi.export()
    assert counted["regions"] == jacobi.calls()
    assert (counted["events"], counted["locations"]) == (jacobi["run"]["events"], jacobi["run"]["locations"])
    assert counted["received_before_sent"] == 0


def test_json_has_the_promised_fields(jacobi):
    promised = {
        "ranks": "rank host duration_ns cpu_ns mpi_ns gpu_busy_ns peak_rss",
        "regions": "name paradigm calls inclusive_ns exclusive_ns",
        "messages": "from to count bytes",
        "collectives": "name communicator size calls bytes_sent bytes_received",
        "flows": "via from to count bytes total_ns",
    }
    assert jacobi["schema"] == 1 and jacobi["losses"] == jacobi["kernels"] == jacobi["stuck"] == []
    assert set("complete ranks locations events duration_ns unmatched_messages".split()) <= set(jacobi["run"])
    for table, fields in promised.items():
        assert set(fields.split()) <= set(jacobi[table][0])
    assert sum(row["mpi_ns"] for row in jacobi["ranks"]) == sum(row["inclusive_ns"] for row in jacobi["regions"])


@pytest.mark.parametrize("table", ["ranks", "threads", "regions", "messages", "collectives", "flows"])
def test_csv_has_the_rows_of_json(jacobi, table):
    rows = list(csv.DictReader(io.StringIO(jacobi.text("--format", "csv", "--table", table))))
    assert rows == [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in jacobi[table]]


def test_spread_names_the_ranks(jacobi):
    """The middle rank has two neighbours and the outer ones one."""
    row = next(row for row in jacobi["flows"] if row["via"] == "mpi")
    edge = row["bytes"] // 4
    assert [row[key] for key in ("least_bytes", "least_rank", "mean_bytes", "most_bytes", "most_rank")] == [
        edge, 0, 4 * edge // 3, 2 * edge, 1]


def test_text_is_short_and_aligned_with_the_largest_first(jacobi):
    lines = jacobi.text().splitlines()
    assert lines[1] == "The trace is complete."
    assert len(lines) <= 80 and max(map(len, lines)) <= 110
    heading = 1 + next(index for index, line in enumerate(lines) if line.startswith("Calls on the CPU"))
    names = [line[len(lines[heading]) - len("name"):] for line in lines[heading + 1:heading + 9]]
    by_time = sorted(jacobi["regions"], key=lambda row: -row["inclusive_ns"])
    assert names == [row["name"] for row in by_time[:8]]


def test_trace_may_be_moved_linked_and_named_by_its_anchor(jacobi, tmp_path):
    moved = shutil.copytree(jacobi.path, tmp_path / "moved")
    (tmp_path / "link").symlink_to(moved)
    before = {path: path.stat().st_mtime_ns for path in moved.rglob("*")}
    for path in (f"{moved}/", tmp_path / "link", moved / "reeftrace.anchor"):
        assert Trace(path).analyze() == jacobi.analyze()
    assert before == {path: path.stat().st_mtime_ns for path in moved.rglob("*")}


@pytest.mark.parametrize("command", [["analyze"], ["check"], ["export", "-o", "out"]])
def test_bad_paths_get_one_line(tmp_path, command):
    for name, anchor in (("empty", None), ("other", None), ("newer", "reeftrace format 999\n"), ("garbled", "x"),
                         ("hollow", "reeftrace format 1\n")):
        (tmp_path / name).mkdir()
        if anchor:
            (tmp_path / name / "reeftrace.anchor").write_text(anchor)
    (tmp_path / "other" / "notes.txt").write_text("notes")
    for path, cause in (("missing", "No such file"), ("empty", "empty"), ("other", "not a trace"),
                        ("other/notes.txt", "not a trace"), ("newer", "needs a newer reeftrace"),
                        ("garbled", "damaged"), ("hollow", "no process"), ("", "empty")):
        message = refusal(*command, path, cwd=tmp_path)
        assert path in message and cause in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("arguments, hint", [
    ([], "--help"), (["analyse"], "no such command"), (["analyze"], "one trace"), (["analyze", "a", "b"], "one trace"),
    (["analyze", "t", "--formt", "json"], "--formt"), (["analyze", "t", "--format", "xml"], "csv or html"),
    (["analyze", "t", "--table", "kernel"], "kernels"), (["analyze", "t", "--format", "csv"], "--table"),
    (["analyze", "t", "-j", "0"], "threads"), (["export", "t"], "-o"), (["run"], "needs a command"),
    (["run", "--max-size", "lots", "true"], "500M"), (["run", "--max-size", "1,5G", "true"], "comma"),
    (["run", "--delay", "5", "true"], "unit"), (["run", "--ranks", "3-1", "true"], "lower"),
    (["run", "--keep", "last", "true"], "--max-size"), (["run", "-o", "", "true"], "needs a value"),
])
def test_bad_usage_gets_one_line(tmp_path, arguments, hint):
    assert hint in refusal(*arguments, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_run_ends_as_its_command_does(folder):
    done = trace(folder, "sh", "-c", 'echo "$@"; exit 7', "sh", "-o", "--", "x", status=7)
    assert (done.job.stdout, done["ranks"][0]["status"]) == ("-o -- x\n", 7)
    assert "no-such-program" in reeftrace("run", "-o", folder, "no-such-program", status=127).stderr


def test_nothing_is_overwritten_without_force(jacobi, tmp_path):
    report = tmp_path / "report"
    report.write_text("mine")
    assert "--force" in refusal("analyze", jacobi.path, "-o", report) and report.read_text() == "mine"
    reeftrace("analyze", jacobi.path, "-o", report, "--force")
    assert report.read_text() == jacobi.text()

    reeftrace("export", jacobi.path, "-o", tmp_path)
    assert "--force" in refusal("export", jacobi.path, "-o", tmp_path)
    reeftrace("export", jacobi.path, "-o", tmp_path, "--force", "--no-markers")
    assert sorted(os.listdir(tmp_path)) == ["report", "traces", "traces.def", "traces.otf2"]
    (tmp_path / "traces" / "thesis.tex").write_text("mine")
    assert "in the way" in refusal("export", jacobi.path, "-o", tmp_path, "--force")
    assert "lies in a trace" in refusal("export", jacobi.path, "-o", jacobi.path / "plain")


def test_failed_output_is_reported_and_leaves_nothing(jacobi, tmp_path):
    assert "No space left" in refusal("analyze", jacobi.path, "-o", "/dev/full")
    limited = 'trap "" XFSZ; ulimit -f 4; exec "$@"'
    done = run("sh", "-c", limited, "sh", REEFTRACE, "export", jacobi.path, "-o", tmp_path, status=2)
    assert "File too large" in done.stderr and os.listdir(tmp_path) == []


def test_library_exports_only_what_it_interposes():
    listing = run(installed("nm"), "-D", "--defined-only", BUILD / "tracer/libreeftrace.so").stdout
    names = {line.split()[-1] for line in listing.splitlines()}
    assert "MPI_Send" in names
    names -= {name for name in names if re.fullmatch(r"GOMP_\w+|(__)?p?(read|write)v?(64)?(v?2)?(_chk)?", name)}
    assert {name for name in names if not name.startswith(("MPI_", "PMPI_", "nccl", "__odr_asan"))} == {
        "close", "fsync", "fdatasync", "confstr", "ompt_start_tool", "__cyg_profile_func_enter",
        "__cyg_profile_func_exit", "pthread_join", "pthread_tryjoin_np", "pthread_timedjoin_np", "pthread_clockjoin_np",
        "thrd_create", "thrd_join", "dlclose",
        "InitializeInjection", "InitializeInjectionNvtx2",
        "dlclose", "pthread_sigmask", "sigaltstack", "sigprocmask",
        "pthread_create", "sigaction", "signal", "__sysv_signal", "_exit", "_Exit"}


@pytest.mark.skipif(SANITIZED, reason="one installation is enough")
def test_installed_prefix_works_wherever_it_is_moved(tmp_path):
    run(installed("meson"), "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "staged", cwd=SOURCE)
    prefix = next((tmp_path / "staged").rglob("bin")).parent.rename(tmp_path / "my prefix")
    run(prefix / "bin/reeftrace", "run", "--", "true", cwd=tmp_path, env=program_environment())
    assert (prefix / "include/reeftrace/regions.h").exists() and (prefix / "lib/libreeftrace-kokkos.so").exists()
    assert run(prefix / "bin/reeftrace", "check", "reeftrace-trace", cwd=tmp_path).stdout == "The trace is complete.\n"
