"""Samples give back the CPU time that was planted, through every output and however the program ends."""

import json
import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

import harness
from cpu.profiles import MS, about, folded, hotspots, program
from harness import Trace, installed, open_mpi, program_environment, reeftrace, run, trace

PLANTED = {"large": 400, "medium": 250, "small": 150}
MELT = Path("/usr/share/lammps/examples/melt/in.melt")


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    """Two processes, each with two threads."""
    return trace(tmp_path_factory.mktemp("shares") / "trace", program("busy"), "shares", launcher=open_mpi(2))


def test_planted_shares_come_back(shares):
    found = hotspots(shares)
    assert shares["losses"] == []
    for name, milliseconds in PLANTED.items():
        assert found[name]["total_ns"] == about(2 * milliseconds)
        assert found[name]["self_ns"] > 0.8 * found[name]["total_ns"]
        assert found[name]["least_ns"] + found[name]["most_ns"] == found[name]["self_ns"]
    assert found["main"]["total_ns"] == about(2 * 650)
    assert list(found)[:3] == list(PLANTED)
    section = r"CPU hotspots.*\n.*\n.* large  \(busy.c:\d+\)\n(.* loop at busy.c.*\n)?.* line busy.c"
    assert re.search(section, shares.text())


def test_rate_does_not_change_the_weights(folder):
    found = hotspots(trace(folder, program("busy"), "shares", options=["--sample-rate", 50]))
    assert found["large"]["total_ns"] == about(400)
    assert 10 <= found["large"]["samples"] <= 22


def test_outputs_agree(shares):
    stacks = folded(shares)
    by_function = Counter()
    for stack, weight in stacks.items():
        by_function[stack[-1]] += weight
    assert by_function == Counter({row["function"]: row["self_ns"] for row in shares["hotspots"] if row["self_ns"]})

    paths = {None: ()}
    for row in shares["call_tree"]:
        paths[row["id"]] = (*paths[row["parent"]], row["function"])
        assert row["self_ns"] == stacks.get(paths[row["id"]], 0)
        assert row["total_ns"] == sum(weight for stack, weight in stacks.items()
                                      if stack[:row["depth"] + 1] == paths[row["id"]])
    assert not [stack for stack in stacks if "begin_thread" in stack or "(reeftrace)" in stack[:-1]]
    columns = {line.split()[-1]: line.rfind(" ") for line in shares.text("--table", "call_tree").splitlines() if line}
    assert columns["large"] == columns["medium"] == columns["main"] + 2


def test_any_number_of_threads_gives_the_same(shares):
    assert shares.text("--format", "json", "-j", 1) == shares.text("--format", "json", "-j", 3)
    assert folded(shares, "-j", 1) == folded(shares, "-j", 3)


def test_otf2_has_samples_beside_their_threads(shares):
    shares.export()
    definitions = run(installed("otf2-print"), "-G", shares.anchor).stdout
    assert len(re.findall(r'LOCATION .* Name: "(Master thread|Pthread thread 1)[^"]*: samples"', definitions)) == 4
    assert re.search(r'REGION .* Name: "large" .*Paradigm: SAMPLING.*busy.c', definitions)
    spans = Counter()
    events = run("otf2-print", shares.anchor).stdout
    for kind, time, name in re.findall(r'(?m)^(ENTER|LEAVE) +\d+ +(\d+) +Region: "(\w+)"', events):
        spans[name] += int(time) if kind == "LEAVE" else -int(time)
    assert {name: spans[name] for name in PLANTED} == {name: about(2 * time) for name, time in PLANTED.items()}


def test_sampling_can_be_turned_off(folder):
    result = trace(folder, program("hostile"), "own_profiler", env=program_environment(REEFTRACE_SAMPLE_RATE=0))
    assert result["hotspots"] == result["call_tree"] == []
    refusal = reeftrace("export", folder, "--to", "folded", "-o", folder.parent / "out", status=2).stderr
    assert f"{folder}: has no samples" in refusal
    assert "a whole number" in reeftrace("run", "--sample-rate", "-1", "--", "true", status=2).stderr


def test_profile_is_not_overwritten(shares, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert "exists" in reeftrace("export", shares.path, "--to", "folded", "-o", tmp_path / "out", status=2).stderr
    assert (tmp_path / "out").read_text() == "mine"


def test_short_threads_are_accounted_for(folder):
    result = trace(folder, program("busy"), "short_threads")
    found = hotspots(result)
    threads_ns = sum(row["cpu_ns"] for row in result["threads"][1:])
    assert sum(row["self_ns"] for row in result["hotspots"]) >= threads_ns >= 600 * MS
    # Threads that start on a kernel tick, as on a busy machine, never meet the next one.
    assert found.get("brief", {"total_ns": 0})["total_ns"] + found["(not sampled)"]["self_ns"] > 500 * MS


def test_window_holds_for_samples(folder):
    found = hotspots(trace(folder, program("busy"), "phases", options=["--delay", "1.4s", "--duration", "1.7s"]))
    assert "small" not in found
    assert found["medium"]["total_ns"] > 0
    assert sum(row["self_ns"] for row in found.values()) < 330 * MS


@pytest.mark.parametrize("on_node", [False, True])
def test_plain_program_keeps_its_samples_when_killed(folder, tmp_path, on_node):
    options = ["--buffer-dir", tmp_path / "node"] if on_node else []
    burnt = 2200 if on_node else 600  # the buffers are copied every 2 s
    job = harness.start(*harness.traced_command(folder, [program("busy"), "killed", burnt], options=options),
                        env=program_environment(), cwd=tmp_path)
    assert job.stdout.readline() == "burnt\n"
    assert len(os.listdir(f"/proc/{job.pid}/task")) == 1
    job.kill()
    harness.finish(job, -signal.SIGKILL)
    [events] = folder.glob("processes/*/*.events")
    assert events.stat().st_size > 0 and len(list(events.parent.iterdir())) == 3
    found = hotspots(Trace(folder))
    assert found["wander"]["total_ns"] > (200 if on_node else 550) * MS
    assert on_node or found["small"]["total_ns"] == about(150)
    Trace(folder).export()


@pytest.mark.parametrize("keep", ["first", "last"])
def test_size_limit_holds_for_samples(folder, keep):
    result = trace(folder, program("busy"), "bulky_stacks", 1900, options=["--max-size", "256K", "--keep", keep])
    assert sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) <= 256000
    assert set(result.losses()) == {(0, "counters_off"), (0, "samples_dropped" if keep == "first" else "overwritten")}
    assert sum(row["self_ns"] for row in result["hotspots"]) == about(2050)
    assert keep == "first" or hotspots(result)["small"]["total_ns"] == about(150)


def test_samples_are_compressed(folder):
    # AddressSanitizer's own signal stack is too small to compress on.
    env = program_environment()
    env["ASAN_OPTIONS"] += ":use_sigaltstack=0"
    result = trace(folder, program("busy"), "deep_stacks", 400, env=env)
    assert hotspots(result)["wander"]["total_ns"] == about(400)
    # As they are recorded, stacks this deep take over 500 bytes each.
    assert result["run"]["trace_bytes"] < 400 / 5 * 200


def test_damaged_samples_are_counted(folder):
    before = hotspots(trace(folder, program("busy"), "deep_stacks", 400))
    [events] = folder.glob("processes/*/*.events")
    content = bytearray(events.read_bytes())
    content[1000] ^= 1
    events.write_bytes(content)
    damaged = Trace(folder)
    assert damaged.losses() == {(0, "damaged_frames"): 1}
    assert 0 < hotspots(damaged)["main"]["total_ns"] < before["main"]["total_ns"]
    assert json.loads(damaged.text("--format", "json", "--table", "regions"))["losses"] == damaged["losses"]
    damaged.export()


def test_stack_that_is_too_deep_says_so(folder):
    stacks = [stack for stack in folded(trace(folder, program("busy"), "too_deep")) if "wander" in stack]
    assert {stack[0] for stack in stacks if "main" not in stack} == {"(unknown callers)"}


def test_lammps_agrees_with_perf(folder, tmp_path):
    if not MELT.exists():
        pytest.skip(f"{MELT} is not installed")
    (tmp_path / "in.melt").write_text(re.sub(r"(?m)^run.*", "run 600", MELT.read_text()))
    command = harness.traced_command(folder, [installed("lmp"), "-log", "none", "-in", "in.melt"])
    perf = [installed("perf"), "record", "-N", "-e", "cpu-clock", "-F", 1999, "-o", "perf.data"]
    if run(*perf, "true", status=None, cwd=tmp_path).returncode != 0:
        pytest.skip("perf may not record here")
    run(*perf, *command, cwd=tmp_path, env=program_environment(OMPI_MCA_ess_singleton_isolated=1, DEBUGINFOD_URLS=""))
    report = run("perf", "report", "-i", "perf.data", "--stdio", "-n", "--sort", "symbol", cwd=tmp_path,
                 env=harness.environment(DEBUGINFOD_URLS="")).stdout
    theirs = {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (LAMMPS_NS::[\w:]+)", report)}
    ours = Counter()
    for row in Trace(folder)["hotspots"]:
        ours[row["function"].split("(")[0]] += row["self_ns"] * row["function"].startswith("LAMMPS_NS::")
    assert [name for name, _ in ours.most_common(2)] == list(theirs)[:2]
    for name in list(theirs)[:5]:
        assert ours[name] / ours.total() == pytest.approx(theirs[name] / sum(theirs.values()), abs=0.06)
