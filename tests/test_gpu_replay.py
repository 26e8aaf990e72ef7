"""Buffers that the real CUPTI filled on an H200 go through the real translation, on any machine."""

import json
import re

import pytest

from gpu_answers import assert_counts, assert_links, assert_times, kernels, launches, printed
from harness import SOURCE, built, program_environment, reeftrace, trace

DONE = json.loads((SOURCE / "tests/gpu/workload.json").read_text())


def replay(folder, *options, **variables):
    env = program_environment(CUPTI_RECORDING=SOURCE / "tests/gpu/workload.cupti", **variables)
    options = ["--cupti", built("tests/gpu/libcupti-replay.so"), *options]
    result = trace(folder, built("tests/gpu/start-cuda"), options=options, env=env)
    assert result.job.stdout == "started\n"
    return result


def streams(result):
    return [name for line in printed(result, "-G") for name in re.findall(r'^LOCATION .*"(CUDA\[.*?)"', line)]


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    return replay(tmp_path_factory.mktemp("replay") / "trace")


@pytest.mark.parametrize("check", [lambda result: assert_counts(result, DONE), assert_times, assert_links],
                         ids=["counts", "times", "links"])
def test_recorded_work_is_reported(replayed, check):
    check(replayed)


def test_export_has_geometry_devices_and_arrows(replayed):
    events = printed(replayed)
    tiled = next(line for line in events if line.startswith("ENTER") and "tiled" in line)
    assert dict(re.findall(r'"(Grid .|Block .|\w+ shared memory)" <\d+>; UINT32; (\d+)', tiled)) == {
        "Grid x": "3", "Grid y": "2", "Block x": "32", "Block y": "4", "Block z": "2",
        "Static shared memory": "1024", "Dynamic shared memory": "512"}
    # One copy was asked for by a second thread, and its arrow ends there.
    ends = [re.search(r'Remote: \d+ \("(\w+)', line)[1] for line in events if line.startswith("RMA_PUT")]
    assert sorted(ends) == ["Master"] * 6 + ["Pthread"]
    definitions = "\n".join(printed(replayed, "-G"))
    assert "NVIDIA H200" in definitions and "GPU-28ae6ea3-f249-f5c0-a899-11761687074b" in definitions
    assert definitions.count('Name: "CUDA_NULL_STREAM"') == 1


def test_long_name_is_shortened_in_text_only(replayed):
    full = next(name for name in kernels(replayed) if "advance" in name)
    assert len(full) > 200 and full.endswith("double const*, double const*, double*, int)")
    assert "physics::discretisation::advance<boundary_conditions_applied_after<...> >(...)\n" in replayed.text()


def test_buffers_in_any_order_give_the_same_streams(replayed, folder):
    result = replay(folder, REPLAY_BACKWARDS=1)
    assert_counts(result, DONE)
    assert_links(result)
    assert sorted(streams(result)) == sorted(streams(replayed))


def test_overlap_within_a_stream_takes_lanes_and_keeps_its_times(folder):
    result = replay(folder, REPLAY_ONE_STREAM=1)
    assert_counts(result, DONE)
    assert_times(result)
    assert [name for name in streams(result) if ":99]" in name] == [
        "CUDA[0:99]", "CUDA[0:99] lane 2", "CUDA[0:99] lane 3"]


def test_dropped_and_untimed_records_are_counted(folder):
    result = replay(folder, REPLAY_DROPPED=7, REPLAY_UNTIMED=5)
    assert result.losses() == {(0, "gpu_dropped"): 7, (0, "gpu_untimed"): 5}
    assert launches(result)["tick"] == DONE["tick"] - 5
    assert not result["run"]["complete"]


def test_skipped_calls_keep_their_work(folder):
    result = replay(folder, "--skip", "cudaMem*")
    assert not {"cudaMemcpy", "cudaMemset"} & set(result.calls())
    assert result.losses() == {(0, "skipped"): 19 + DONE["memsets"]}
    assert result.flows()["copy", "host", "device"] == (DONE["copies host device"], DONE["bytes host device"])


@pytest.mark.parametrize("variables, reason", [
    ({"REPLAY_TAKEN": 1}, "another tool holds CUPTI"),
    ({"REPLAY_VERSION": 140000}, "version is 140000"),
    ({"REPLAY_VERSION": 17}, "version is 17"),
])
def test_unusable_cupti_is_explained(folder, variables, reason):
    result = replay(folder, **variables)
    assert reason in result.job.stderr and reason in result.text()
    assert result["run"]["complete"] and result["kernels"] == []


def test_missing_cupti_is_explained(folder):
    result = trace(folder, built("tests/gpu/start-cuda"), options=["--cupti", folder.parent / "absent.so"])
    assert result.losses() == {(0, "gpu_unavailable"): 1}
    assert "GPU work is not traced" in result.job.stderr


def test_cupti_and_mpi_stay_out_of_other_processes(folder):
    maps = trace(folder, "cat", "/proc/self/maps").job.stdout
    assert "libreeftrace" in maps and "libcupti" not in maps and "libmpi" not in maps


def test_names_stay_text_in_every_format(folder):
    name = b'=cmd("a,b")\x1b[2J\n\xff<b>'.decode(errors="surrogateescape")
    result = replay(folder, REPLAY_TICK_NAME=name)
    assert kernels(result)['=cmd("a,b")\x1b[2J\n\ufffd<b>']["launches"] == DONE["tick"]
    assert '=cmd("a,b")\\x1b[2J\\x0a\\xff<b>\n' in result.text()
    csv = reeftrace("analyze", folder, "--format", "csv", "--table", "kernels").stdout
    assert '"\'=cmd(""a,b"")\x1b[2J\n\ufffd<b>",250,' in csv
    assert result.export()["kernel_visits"] == sum(row["launches"] for row in result["kernels"])
