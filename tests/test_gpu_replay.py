"""What the real CUPTI reported on an H200 goes through the real collector, on any machine."""

import json
import re

import pytest

from gpu_answers import (assert_counts, assert_launches, assert_links, assert_memory, assert_times, kernels, launches,
                         printed, streams)
from harness import SOURCE, built, pick, program_environment, reeftrace, trace

RECORDINGS = SOURCE / "tests/gpu/recordings"


def done(program):
    return json.loads((RECORDINGS / f"{program}.json").read_text())


DONE = done("workload")


def replay(folder, *options, program="workload", cupti=None, **variables):
    options = ["--cupti", cupti or built("tests/gpu/libfake-cupti.so"), *options]
    result = trace(folder, built("tests/gpu/replay"), RECORDINGS / f"{program}.cupti", options=options,
                   env=program_environment(**variables))
    assert result.job.stdout == "played\n"
    return result


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    return replay(tmp_path_factory.mktemp("replay") / "trace")


@pytest.mark.parametrize("check", [lambda result: assert_counts(result, DONE), assert_times, assert_links],
                         ids=["counts", "times", "links"])
def test_recorded_work_is_reported(replayed, check):
    check(replayed)


def test_export_has_geometry_devices_and_arrows(replayed):
    events = printed(replayed)
    tiled = next(line for line in events if line.startswith("ENTER") and 'Region: "tiled' in line)
    assert dict(re.findall(r'"(Grid .|Block .|\w+ shared memory)" <\d+>; UINT32; (\d+)', tiled)) == {
        "Grid x": "3", "Grid y": "2", "Block x": "32", "Block y": "4", "Block z": "2",
        "Static shared memory": "1024", "Dynamic shared memory": "512"}
    # One copy was asked for by a second thread, and its arrow ends there.
    ends = [re.search(r'Remote: \d+ \("(\w+)', line)[1] for line in events if line.startswith("RMA_PUT")]
    assert sorted(ends) == ["Master"] * 6 + ["Pthread"]
    definitions = "\n".join(printed(replayed, "-G"))
    assert all(text in definitions for text in (RECORDINGS / "device.txt").read_text().strip().split(", "))
    assert definitions.count('Name: "CUDA_NULL_STREAM"') == 1


def test_allocations_shapes_and_migrations(folder):
    assert_memory(replay(folder, program="memory"), done("memory"))


def test_driver_launches_contexts_and_synchronisation(folder):
    assert_launches(replay(folder, program="launches"), done("launches"))


def test_whole_graphs_are_one_region_each(folder):
    result = replay(folder, "--gpu-graphs", "whole", program="whole")
    assert "branch" not in launches(result)
    graphs = result.rows("regions", "name")["[CUDA graph]"]
    assert graphs["calls"] == 2 and graphs["inclusive_ns"] == pytest.approx(4_000_000, rel=0.05)
    result.export()


def test_light_keeps_the_work_and_drops_the_calls(replayed, folder):
    result = replay(folder, "--gpu", "light")
    assert launches(result) == launches(replayed) and result.flows() == replayed.flows()
    assert not [name for name in result.calls() if name.startswith("cu")]
    assert {pick(row, "linked", "delay_ns") for row in result["kernels"]} == {(0, None)}
    assert len(result["allocations"]) == 3 and result["losses"] == []


def test_gpu_can_be_left_alone(folder):
    result = replay(folder, "--gpu", "off")
    assert result["kernels"] == result["gpus"] == result["losses"] == []


def test_missing_permission_for_stalls_says_how_to_get_it(folder):
    result = replay(folder, "--gpu-stalls")
    assert "NVreg_RestrictProfilingToAdminUsers=0" in result.job.stderr
    assert result.losses() == {(0, "stalls_unavailable"): 1}
    assert result["run"]["complete"] and launches(result)["tick"] == DONE["tick"]


@pytest.mark.parametrize("program, losses", [("memory", {(0, "migrations_unavailable"): 1}), ("launches", {})])
def test_missing_migrations_matter_only_with_managed_memory(folder, program, losses):
    assert replay(folder, program=program, FAKE_CUPTI_UNIFIED=24).losses() == losses


def test_scripts_around_a_gpu_program_are_no_ranks(folder):
    command = ["sh", "-c", 'sh -c "kill -9 \\$\\$"; "$@"; true', "sh",
               built("tests/gpu/replay"), RECORDINGS / "launches.cupti"]
    result = trace(folder, *command, options=["--cupti", built("tests/gpu/libfake-cupti.so")])
    assert [row["program"] for row in result["ranks"] if row["rank"] is not None] == [str(command[4])]
    assert result["run"]["complete"] and len(result["ranks"]) == 3


def test_long_name_is_shortened_in_text_only(replayed):
    full = next(name for name in kernels(replayed) if "advance" in name)
    assert len(full) > 200 and full.endswith("double const*, double const*, double*, int)")
    assert "physics::discretisation::advance<boundary_conditions_applied_after<...> >(...)\n" in replayed.text()


def test_buffers_in_any_order_give_the_same_streams(replayed, folder):
    result = replay(folder, FAKE_CUPTI_BACKWARDS=1)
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
    result = replay(folder, FAKE_CUPTI_DROPPED=7, REPLAY_UNTIMED=5)
    assert result.losses() == {(0, "gpu_dropped"): 7, (0, "gpu_untimed"): 5}
    assert launches(result)["tick"] == DONE["tick"] - 5
    assert not result["run"]["complete"]


def test_skipped_calls_keep_their_work(folder):
    result = replay(folder, "--skip", "cudaMem*")
    assert not {"cudaMemcpy", "cudaMemset"} & set(result.calls())
    assert result.losses() == {(0, "skipped"): 19 + DONE["memsets"]}
    assert result.flows()["copy", "host", "device"] == (DONE["copies host device"], DONE["bytes host device"])


@pytest.mark.parametrize("variables, reason", [
    ({"FAKE_CUPTI_TAKEN": 1}, "another tool holds CUPTI"),
    ({"FAKE_CUPTI_VERSION": 140000}, "version is 140000"),
    ({"FAKE_CUPTI_VERSION": 17}, "version is 17"),
])
def test_unusable_cupti_is_explained(folder, variables, reason):
    result = replay(folder, **variables)
    assert reason in result.job.stderr and reason in result.text()
    assert result["run"]["complete"] and result["kernels"] == []


def test_missing_cupti_is_explained(folder):
    result = replay(folder, cupti=folder.parent / "absent.so")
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
