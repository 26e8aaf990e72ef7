"""Made-up traces, whose waits, critical paths and estimates are known to the nanosecond."""

import json

import pytest

from explain.reference import Reference
from explain.simulation import TICK_NS, Simulation
from harness import reeftrace


def waits(trace):
    return {key: row["wait_ns"] for key, row in trace.rows("waits", "kind", "rank", "region", "cause_rank", "cause").items()}


def path(trace):
    return {key: row["path_ns"] for key, row in trace.rows("critical_path", "rank", "name", "on").items()}


def estimates(trace, *changes):
    options = [word for change in changes for word in ("--what-if", change)]
    report = json.loads(reeftrace("analyze", trace.path, "--format", "json", "--table", "what_if", *options).stdout)
    return [row["estimate_ns"] for row in report["what_if"]]


@pytest.mark.parametrize("seed", range(40))
def test_random_traces_agree_with_the_plain_analysis(folder, seed):
    simulation = Simulation(seed)
    trace, reference = simulation.write(folder), Reference(simulation)
    assert trace["run"]["waits_complete"]
    assert path(trace) == reference.critical_path()
    assert waits(trace) == reference.root_causes()

    duration = max(simulation.ends) * TICK_NS
    useful = [reference.outside_mpi(rank) for rank in range(simulation.ranks)]
    run = trace.rows("efficiency", "span")["run"]
    assert run["load_balance"] == pytest.approx(sum(useful) / len(useful) / max(useful), rel=1e-9)
    assert run["communication"] == pytest.approx(max(useful) / duration, rel=1e-9)
    assert estimates(trace, "solve=1x") == [duration]


@pytest.mark.parametrize("seed", range(10))
def test_estimates_agree_with_playing_the_changed_program(folder, seed):
    trace = Simulation(seed, eager=True).write(folder)
    changes = [{"solve": 4}, {"stencil": 0.25}, {"solve": 4, "stencil": 0.25}]
    played = [max(Simulation(seed, faster, eager=True).ends) * TICK_NS for faster in changes]
    assert estimates(trace, "solve=4x", "stencil=0.25x") == pytest.approx(played, rel=0.02)
