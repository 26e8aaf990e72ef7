"""The C API gives what the command gives, and works from an installed prefix."""

import collections
import json
import re

import pytest

from harness import BUILD, SANITIZED, SOURCE, Trace, built, environment, installed, pick, reeftrace, run, trace

EXAMPLE = SOURCE / "examples/jacobi-gpu-trace"
END, OTHER, ENTER, LEAVE, SEND, RECEIVE, COLLECTIVE, COPY, COUNTER = range(9)


@pytest.fixture(scope="module")
def dump():
    return json.loads(run(built("tests/archives/dump"), EXAMPLE).stdout)


@pytest.fixture(scope="module")
def report():
    return Trace(EXAMPLE)


def tally(events, kind, key, amount):
    totals = collections.Counter()
    for event in events:
        if event["kind"] == kind:
            totals[key(event)] += event[amount]
    return dict(totals)


def test_tables_are_those_of_the_command(dump, report):
    expected = {**report.analyze(), "run": [report["run"]]}
    assert set(dump["tables"]) == set(expected) - {"schema"}
    for name, rows in dump["tables"].items():
        assert rows == [pytest.approx(row, rel=1e-5) for row in expected[name]], name
    assert dump["absent"] == [None] * 5


def test_events_add_up_to_the_tables(dump, report):
    *events, end = dump["events"]
    *locations, past_the_last = dump["locations"]
    ranks = [rank for _, rank, _, _ in locations]
    assert (dump["ranks"], dump["duration"], len(locations), len(events)) == pick(
        report["run"], "ranks", "duration_ns", "locations", "events")
    assert past_the_last == [0, None, None, False] and set(end.values()) == {END, None}
    assert locations[0] == [1, 0, report["ranks"][0]["host"], True]
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)

    assert tally(events, LEAVE, lambda event: event["name"], "calls") == report.calls()
    assert tally(events, LEAVE, lambda event: event["name"], "duration") == {
        row["name"]: row["inclusive_ns"] for row in report["regions"]}
    routes = {route: size for route, (_, size) in report.messages().items()}
    assert tally(events, SEND, lambda event: (ranks[event["location"]], event["peer"]), "bytes") == routes
    assert tally(events, RECEIVE, lambda event: (event["peer"], ranks[event["location"]]), "bytes") == routes
    assert tally(events, COLLECTIVE, lambda event: event["name"], "bytes") == {
        row["name"]: row["bytes_sent"] for row in report["collectives"]}
    assert tally(events, COPY, lambda event: event["from"], "bytes")["device"] == sum(
        size for (via, origin, _), (_, size) in report.flows().items() if (via, origin) == ("copy", "device"))
    on_streams = {pick(event, "name", "blocks") for event in events
                  if event["kind"] == ENTER and locations[event["location"]][0] == 2}
    for kernel in report["kernels"]:
        assert any(name == kernel["name"] and kernel["blocks"] % along_x == 0 for name, along_x in on_streams)


def test_counters_have_their_values(folder):
    expected = {row["name"]: row["last"] for row in trace(folder, "sleep", 0.2)["counters"]}
    events = json.loads(run(built("tests/archives/dump"), folder).stdout)["events"]
    assert {event["name"]: event["value"] for event in events if event["kind"] == COUNTER} == expected != {}


def test_library_exports_the_header_and_nothing_else():
    declared = set(re.findall(r"\b(reeftrace_\w+)\(", (SOURCE / "include/reeftrace/read.h").read_text()))
    symbols = run(installed("nm"), "--dynamic", "--defined-only", built("api/libreeftrace-read.so")).stdout
    assert set(re.findall(r"(?m) [^A] (\w+)", symbols)) == declared


@pytest.mark.skipif(SANITIZED, reason="a program that is not instrumented cannot load that library")
def test_example_builds_against_an_installed_prefix(tmp_path, report):
    run(installed("meson"), "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "staged", cwd=SOURCE)
    prefix = next((tmp_path / "staged").rglob("bin")).parent.rename(tmp_path / "prefix")
    flags = run(installed("pkgconf"), "--cflags", "--libs", "reeftrace-read",
                env=environment(PKG_CONFIG_PATH=prefix / "lib/pkgconfig")).stdout.split()
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", SOURCE / "examples/reading/longest_call.c", *flags]
    run(installed("g++"), "-x", "c++", *strict, "-o", tmp_path / "example")
    run(installed("cc"), "-std=c99", *strict, "-o", tmp_path / "example")

    lines = run(tmp_path / "example", EXAMPLE).stdout.splitlines()
    longest = [re.fullmatch(r"rank (\d): (MPI_\w+) took (\d+) ns", line).groups() for line in lines[:4]]
    assert [rank for rank, _, _ in longest] == ["0", "1", "2", "3"]
    finalize = report.rows("regions", "name")["MPI_Finalize"]["inclusive_ns"]
    assert sum(int(ns) for _, name, ns in longest if name == "MPI_Finalize") == finalize
    assert lines[4:] == ["{from} to {to}: {bytes} bytes".format(**row) for row in report["messages"][:3]]

    reeftrace("export", EXAMPLE, "-o", tmp_path / "plain")
    reeftrace("pack", tmp_path / "plain", "-o", tmp_path / "packed")
    assert run(tmp_path / "example", tmp_path / "packed").stdout.splitlines() == lines
    assert "nowhere: cannot open" in run(tmp_path / "example", "nowhere", status=2, cwd=tmp_path).stderr
