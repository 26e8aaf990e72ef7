"""NVTX ranges, in a process without a GPU."""

import signal

import pytest

from gpu_answers import printed
from harness import built, program_environment, trace

MS = 1_000_000
WIDE = "wide \u00e9\u20ac\U0001f600"


def ranges(folder, *arguments, **how):
    return trace(folder, built("tests/gpu/ranges"), *arguments, **how)


def labels(result):
    return {row["name"]: row["calls"] for row in result["regions"] if row["paradigm"] == "nvtx"}


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return ranges(tmp_path_factory.mktemp("nvtx") / "trace")


def test_every_range_counts_once_under_its_own_name(usual):
    assert usual.job.stdout == "-1 0 1 1 0\n"
    assert labels(usual) == {"outer": 1, WIDE: 1, "_Z5innerv": 100000, "mark": 1, "first": 1, "solver:second": 1,
                             "handed over": 1, "solver:overlapping": 1, "on thread": 1}
    assert usual["losses"] == [] and usual["gpus"] == []


def test_ranges_that_cross_keep_their_true_times(usual):
    regions = usual.rows("regions", "name")
    for name, least in {"first": 40, "solver:second": 40, "handed over": 20, "solver:overlapping": 40}.items():
        assert regions[name]["inclusive_ns"] >= least * MS
    assert regions["first"]["inclusive_ns"] - regions["first"]["exclusive_ns"] >= 20 * MS
    assert regions["solver:overlapping"]["inclusive_ns"] - regions["handed over"]["inclusive_ns"] >= 19 * MS


def test_names_and_lanes_reach_the_export(usual):
    assert [row["name"] for row in usual["threads"]] == ["", "closer"]
    locations = "".join(line for line in printed(usual, "-G") if line.startswith("LOCATION "))
    assert all(f'"{name}"' in locations for name in ("Pthread thread 1 (closer)", "Ranges 1", "Ranges 2"))


def test_ranges_can_be_skipped(folder):
    result = ranges(folder, options=["--skip", "_Z*,solver:*"])
    assert set(labels(result)) == {"outer", WIDE, "mark", "first", "handed over", "on thread"}
    assert result.job.stdout == "-1 0 1 1 0\n" and result.losses() == {(0, "skipped"): 100002}


def test_excess_is_counted(folder):
    result = ranges(folder, "excessive")
    found = labels(result)
    assert found["never ended"] == 2048 and found["(other ranges)"] == result.losses()[0, "names_merged"] > 0
    assert sum(found.values()) + result.losses()[0, "ranges_dropped"] == 2100 + 100100 + 70000


def test_open_ranges_outlive_a_kill(folder):
    result = ranges(folder, "killed", status=-signal.SIGKILL)
    assert labels(result) == {"open": 1, "around": 1}
    result.export()


def test_forked_child_leaves_the_parents_ranges_alone(folder):
    result = ranges(folder, "forked")
    assert labels(result) == {"open": 1, "around": 1, "after": 1} and result["losses"] == []


def test_another_nvtx_tool_keeps_its_place(folder):
    result = ranges(folder, env=program_environment(NVTX_INJECTION64_PATH="/absent/libother.so"))
    assert labels(result) == {} and result.losses() == {(0, "nvtx_unavailable"): 1}
