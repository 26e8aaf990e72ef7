"""What `--format html` writes, without a browser: its data, its size, and its refusals."""

import base64
import itertools
import math
import os
import pty
import random
import re
import subprocess

import pytest

from browser.pages import GPU_ANSWERS, GPU_TRACE, data_of, trace_late, trace_named, write_page
from generated import generate
from harness import REEFTRACE, SOURCE, Trace, reeftrace

MPI, KERNEL, WAITS, PATH = 2, 6, 8, 10


def calls_of(timeline):
    """Every call's name and length."""
    names = {label[0]: label[2] if isinstance(label[2], str) else label[2][1] for label in timeline["labels"]}
    for row in timeline["rows"]:
        stack = []
        for now, label in zip(itertools.accumulate(row["steps"][::2]), row["steps"][1::2]):
            if label:
                stack.append((names[label], now))
            else:
                yield stack[-1][0], now - stack.pop()[1]
        assert stack == []


def binned_ns(timeline, row, layer):
    return sum(row["shares"][layer]) / 100 * timeline["binLength"] * (row["lastRank"] - row["firstRank"] + 1)


@pytest.mark.parametrize("is_exported", [False, True])
def test_small_trace_keeps_every_call_and_message(tmp_path, is_exported):
    trace = GPU_TRACE
    if is_exported:
        reeftrace("export", trace.path, "-o", tmp_path / "plain")
        trace = Trace(tmp_path / "plain")
    [timeline] = data_of(write_page(tmp_path / "page.html", trace), "timeline")
    calls = list(calls_of(timeline))
    assert sum(name.startswith("jacobi_") for name, _ in calls) == int(GPU_ANSWERS["launches"])
    assert sum(name.startswith("[copy ") for name, _ in calls) == int(GPU_ANSWERS["copies"])
    for region in trace["regions"]:
        assert sum(length for name, length in calls if name == region["name"]) == region["inclusive_ns"]
    assert len(timeline["arrows"]) == 5 * int(GPU_ANSWERS["messages"])
    assert sum(timeline["arrows"][4::5]) == int(GPU_ANSWERS["message_bytes"])


def test_counters_follow_the_program(folder, tmp_path):
    [run] = data_of(write_page(tmp_path / "page.html", trace_late(folder)), "run")
    curves = {curve["name"]: curve for curve in run["counters"]["curves"]}
    memory = curves["Resident memory"]
    gaps = [most - least for least, most in zip(memory["least"], memory["most"]) if most]
    assert gaps[0] < 20e6 and 70e6 < max(gaps) < 110e6
    used_ns = sum(filter(None, curves["CPU time"]["most"])) * run["counters"]["binLength"] / 1e9
    assert 0.3e9 <= used_ns <= 1.1 * sum(row["cpu_ns"] for row in Trace(folder)["ranks"])


def test_long_trace_is_binned_and_loses_no_time(folder, tmp_path):
    trace = generate(folder, ranks=8, steps=4000, slow_rank=5, slowdown=50)
    [timeline] = data_of(write_page(tmp_path / "page.html", trace), "timeline")
    assert timeline["binLength"] > 0 and not timeline["isGrouped"]
    in_mpi = [binned_ns(timeline, row, MPI) for row in timeline["rows"]]
    # The others wait for rank 5 for about half a millisecond in each step.
    assert [1.8e9 < ns < 2.4e9 for ns in in_mpi] == [rank != 5 for rank in range(8)]
    assert in_mpi == pytest.approx([row["mpi_ns"] for row in trace["ranks"]], rel=0.03)
    assert [1.8e9 < binned_ns(timeline, row, WAITS) for row in timeline["rows"]] == [rank != 5 for rank in range(8)]
    assert binned_ns(timeline, timeline["rows"][5], PATH) == pytest.approx(trace["run"]["duration_ns"], rel=0.05)
    # A fair sample of the messages remains.
    assert timeline["messages"] == 8 * 4000 * 6
    senders = timeline["arrows"][::5]
    assert 20000 < len(senders) <= 50000
    assert [senders.count(rank) for rank in range(8)] == pytest.approx([len(senders) / 8] * 8, rel=0.1)


def test_many_ranks_are_grouped_alike_by_any_threads(folder, tmp_path):
    trace = generate(folder, ranks=1000, steps=2, gpu=True)
    page = write_page(tmp_path / "1.html", trace, options=["-j", 1])
    assert page.read_bytes() == write_page(tmp_path / "4.html", trace, options=["-j", 4]).read_bytes()
    [timeline], [run] = data_of(page, "timeline"), data_of(page, "run")
    assert [(row["kind"], row["firstRank"], row["lastRank"]) for row in timeline["rows"]] == [
        (kind, first, first + 3) for kind in ("main", "gpu") for first in range(0, 1000, 4)]
    assert sum(binned_ns(timeline, row, KERNEL) for row in timeline["rows"]) == pytest.approx(
        sum(row["total_ns"] for row in trace["kernels"]), rel=0.01)
    on_path = sum(sum(row["shares"][PATH]) for row in timeline["rows"]) / 100 * timeline["binLength"]
    assert on_path == pytest.approx(trace["run"]["duration_ns"], rel=0.02)
    assert run["matrixStep"] == 4
    assert sum(row[3] for row in run["digests"]["matrix"]["rows"]) == 1000 * 2 * 6 * 8192


def test_names_that_do_not_compress_stay_within_the_size(folder, tmp_path):
    noise = random.Random(1)
    trace = trace_named(folder, [base64.b64encode(noise.randbytes(size)) for size in [600000] + [1500] * 2000])
    page = write_page(tmp_path / "page.html", trace, trace)
    assert page.stat().st_size < 10_000_000
    before, after = (run["tables"]["regions"] for run in data_of(page, "run"))
    assert before == after and 100 < len(before["rows"]) < 2001 <= before["count"]


def test_refusals(tmp_path):
    page = write_page(tmp_path / "page.html", GPU_TRACE)
    command = ["analyze", GPU_TRACE.path, "--format", "html"]
    assert reeftrace(*command).stdout == page.read_text()
    assert "--force" in reeftrace(*command, "-o", page, status=2).stderr
    assert "leave out --table" in reeftrace(*command, "--table", "kernels", status=2).stderr
    screen, terminal = pty.openpty()
    done = subprocess.run([REEFTRACE, *command], stdout=terminal, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(terminal)
    os.close(screen)
    assert done.returncode == 2 and "-o report.html" in done.stderr


# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISIONS = {
    "usual": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ_OVER_WHITE = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]


def cielab(colour, vision):
    def times(matrix, vector):
        return [min(max(sum(a * b for a, b in zip(row, vector)), 0), 1) for row in matrix]
    linear = [(byte / 255) ** 2.2 for byte in bytes.fromhex(colour)]
    x, y, z = (max(value, 0.009) ** (1 / 3) for value in times(TO_XYZ_OVER_WHITE, times(VISIONS[vision], linear)))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_can_be_told_apart(vision):
    sources = SOURCE / "viz-export" / "html" / "page"
    light, dark = (dict(re.findall(r"--([\w-]+): #(\w{6})", block))
                   for block in (sources / "theme.css").read_text().split('[data-theme="dark"]'))
    names = set(re.findall(r'colour: "([\w-]+)"', (sources / "activities.js").read_text())) - {"dimmed"}
    assert {"mpi", "kernel", "wait", "path"} < names
    close = [(a, b, theme["card"]) for theme in (light, light | dark) for a, b in itertools.combinations(names, 2)
             if math.dist(cielab(theme[a], vision), cielab(theme[b], vision)) < 15]
    assert close == []
