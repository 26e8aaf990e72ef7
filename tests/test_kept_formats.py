"""Traces that earlier releases wrote, one set for each version of the formats. formats/sample.c gives the answers."""

import json
import re

import pytest

from harness import SOURCE, Trace, pick, reeftrace, run

KEPT = sorted((SOURCE / "tests/formats").glob("format-*.tar.xz"))
MS = 1_000_000

MESSAGES = {(0, 1): (2001, 17000), (1, 0): (2001, 18000)}
CALLS = {"MPI_Sendrecv": 4000, "MPI_Test": 100, "MPI_Irecv": 4, "MPI_Barrier": 4, "MPI_Win_fence": 4, "MPI_Cancel": 2,
         "résumé": 2, "helper": 2, "pthread_join": 2, "write": 2, "pread": 2}
GPU_CALLS = {"step": 2, "stencil(double*, int)": 6, "cudaLaunchKernel": 8, "ncclAllReduce": 2}
FLOWS = {("mpi", "host", "host"): (4002, 35000), ("collective", "host", "host"): (4, 760),
         ("rma", "host", "host"): (4, 134), ("io", "host", "file"): (4, 2400), ("io", "file", "host"): (2, 400),
         ("copy", "pinned", "device"): (2, 8192), ("copy", "device", "host"): (2, 1024),
         ("nccl", "device", "device"): (2, 1600)}


@pytest.fixture(scope="module", params=KEPT, ids=lambda path: path.name.split(".")[0])
def kept(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    run("tar", "-xf", request.param, "-C", folder)
    return folder


def test_every_version_has_a_sample():
    newest = int(re.search(r"trace format (\d+)", reeftrace("--version").stdout)[1])
    assert {path.name for path in KEPT} == {f"format-{version}.tar.xz" for version in range(1, newest + 1)}


def assert_times_as_first_read(trace, answers):
    first = json.loads(answers.read_text())
    regions = trace.rows("regions", "name")
    expected = {row["name"]: row["inclusive_ns"] for row in first["regions"] if row["name"] in CALLS}
    assert {name: regions[name]["inclusive_ns"] for name in CALLS} == expected
    assert trace["run"]["duration_ns"] == first["run"]["duration_ns"]


@pytest.mark.parametrize("name", ["whole", "named", "packed"])
def test_a_finished_job_opens_whole(kept, name):
    trace = Trace(kept / name)
    assert reeftrace("check", trace.path).stdout.startswith("The trace is complete")
    assert pick(trace["run"], "ranks", "gpus", "unmatched_messages", "unmatched_collectives") == (2, 2, 0, 0)
    assert (trace.messages(), trace.flows()) == (MESSAGES, FLOWS)
    assert {**CALLS, **GPU_CALLS}.items() <= trace.calls().items()
    assert_times_as_first_read(trace, kept / "whole.json")

    stencil = trace.rows("kernels", "name")["stencil(double*, int)"]
    assert pick(stencil, "range", "registers", "block_threads", "occupancy") == ("step", 64, 100, 0.5)
    assert stencil["total_ns"] == pytest.approx(12 * MS, rel=0.02)
    assert pick(trace.rows("collectives", "name")["MPI_Bcast"], "communicator", "bytes_sent") == ("reversed", 600)
    assert {row["path"].split("/")[-1] for row in trace["files"]} == {"shared.dat", "own0.dat", "own1.dat"}
    assert [pick(row, "calls", "threads") for row in trace["parallel_regions"]] == [(2, 2)]
    assert [row["peak"] for row in trace["counters"] if row["name"] == "CUDA Memory"] == [8192, 8192]
    assert any(pick(row, "rank", "region", "cause_rank") == (0, "MPI_Barrier", 1) for row in trace["waits"])


@pytest.mark.parametrize("name", ["named", "packed"])
def test_samples_keep_their_names(kept, name):
    # Rank 0 burns 140 ms and rank 1 340 ms.
    burnt = [row["total_ns"] for row in Trace(kept / name)["hotspots"] if row["function"] == "burn"]
    assert burnt == [pytest.approx(480 * MS, rel=0.2)]


def test_lines_call_sites_and_set_up(kept):
    trace = Trace(kept / "named")
    assert trace["losses"] == []
    [site] = [row for row in trace["call_sites"] if row["name"] == "MPI_Sendrecv"]
    assert pick(site, "function", "calls") == ("exchange", 4000) and site["file"].endswith("formats/sample.c")
    assert {("OMP_WAIT_POLICY", "passive"), ("GPU", "Fake")} <= {pick(row, "name", "value") for row in trace["setup"]}


def test_a_killed_job_is_read_from_its_live_buffers(kept):
    trace = Trace(kept / "killed")
    reeftrace("check", trace.path, status=1)
    assert len(list(trace.path.glob("processes/*/*.live"))) == 2
    assert trace.rows("ranks", "rank")[1]["ending"] == "killed"
    assert trace.messages() == MESSAGES and CALLS.items() <= trace.calls().items()
    assert pick(trace.rows("stuck", "rank")[0], "region", "peer") == ("MPI_Recv", 1)
    assert_times_as_first_read(trace, kept / "killed.json")


@pytest.mark.parametrize("name", ["whole", "killed", "packed"])
def test_libotf2_reads_the_export(kept, name):
    counted = Trace(kept / name).export()
    assert (counted["sends"], counted["send_bytes"]) == (4002, 35000)
