"""Delays planted in real programs come back, with their causes."""

import json

import pytest

from explain.reports import analyze, path, total
from generated import generate
from harness import SOURCE, built, environment, open_mpi, pick, reeftrace, trace


def play(folder, scenario, *arguments, ranks=2, options=()):
    """Plays again if the program itself says that the machine held it up."""
    for attempt in range(4):
        result = trace(folder.with_name(f"{folder.name}-{attempt}"), built("tests/explain/delays"), scenario,
                       *arguments, launcher=open_mpi(ranks), options=options)
        if "stalled" not in result.job.stderr:
            break
    assert sum(row["path_ns"] for row in result["critical_path"]) == result["run"]["duration_ns"]
    return result, int(result.job.stdout)


@pytest.mark.parametrize("scenario, kind, region", [
    ("late_sender", "late_sender", "MPI_Recv"),
    ("waitall", "late_sender", "MPI_Waitall"),
    ("polling", "late_sender", "MPI_Test"),
    ("dozing", "late_sender", "MPI_Test"),
    ("probing", "late_sender", "MPI_Probe"),
    ("late_receiver", "late_receiver", "MPI_Send"),
    ("no_progress", "late_receiver", "MPI_Wait"),
    ("broadcast", "collective", "MPI_Bcast"),
    ("iallreduce", "collective", "MPI_Wait"),
    ("hidden", "collective", "MPI_Allreduce"),
    ("threaded", "collective", "MPI_Allreduce"),
    ("pooled", "late_sender", "MPI_Recv"),
])
def test_a_late_function_is_named(folder, scenario, kind, region):
    result, planted = play(folder, scenario)
    worst = result["waits"][0]
    assert pick(worst, "kind", "rank", "region", "cause_rank", "cause") == (kind, 1, region, 0, "extra_work")
    assert worst["wait_ns"] == pytest.approx(planted, rel=0.1)
    assert "delays.c:" in worst["where"] and "delays.c:" in worst["cause_where"]
    assert path(result)[0, "extra_work", "cpu"] == pytest.approx(planted, rel=0.1)


def test_a_loop_that_computes_between_its_polls_does_not_wait(folder):
    result, planted = play(folder, "overlapping")
    cpu_ns = total(result["hotspots"], "total_ns", function="common_work")
    # Where the rank lacked a core, it neither computed nor can be told from one that dozes.
    assert total(result["waits"], "wait_ns", region="MPI_Test") < planted - 0.8 * cpu_ns


def test_work_between_polls_is_useful_in_the_whole_run_as_in_its_steps(folder):
    result, planted = play(folder, "overlapping_often")
    report = analyze(result, "--step", "step")
    in_run, in_steps = (sum(2 * row["parallel"] * row["duration_ns"] for row in report[table])
                        for table in ("efficiency_over_time", "steps"))
    assert in_run >= in_steps > 1.1 * planted


def test_a_wait_is_followed_through_other_waits(folder):
    result, planted = play(folder, "chain", ranks=4)
    for rank in 1, 2, 3:
        assert total(result["waits"], "wait_ns", rank=rank, region="MPI_Recv", cause_rank=0,
                     cause="read input") == pytest.approx(planted, rel=0.1)
    assert pick(result["wait_causes"][0], "cause", "most_rank", "most_share") == ("read input", 0, 1)


def test_a_sleep_is_placed_by_the_call_that_follows(folder):
    result, planted = play(folder, "sleeping")
    assert pick(result["waits"][0], "rank", "cause_rank", "cause") == (1, 0, "(asleep or blocked)")
    assert result["waits"][0]["wait_ns"] == pytest.approx(planted, rel=0.1)
    assert "(asleep or blocked) before MPI_Allreduce in " in result.text()


def test_without_samples_the_rank_is_still_named(folder):
    result, planted = play(folder, "late_sender", options=["--sample-rate", 0])
    assert pick(result["waits"][0], "rank", "cause_rank", "cause") == (1, 0, "(CPU code)")
    assert result["waits"][0]["wait_ns"] == pytest.approx(planted, rel=0.1)


def test_steps_have_their_efficiency(folder):
    result, _ = play(folder, "uneven")
    report = analyze(result, "--step", "step")
    assert [row["step"] for row in report["steps"]] == [0, 1, 2, 3]
    assert sorted(row["load_balance"] for row in report["steps"])[2] == pytest.approx(0.7, abs=0.05)
    assert sorted(row["communication"] for row in report["steps"])[2] > 0.9
    assert {row["busiest_rank"] for row in report["steps"]} == {0}
    run, work = report["efficiency"]
    assert work["load_balance"] == pytest.approx(0.7, abs=0.05) and work["parallel"] > run["parallel"]
    assert sum(row["duration_ns"] for row in report["efficiency_over_time"]) == report["run"]["duration_ns"]
    assert "Steps" in result.text("--step", "step")


def test_an_estimate_agrees_with_the_real_change(tmp_path):
    """Five times faster, `solve` drops below `mix`, which then sets the pace."""
    before, after = (play(tmp_path / str(speedup), "uneven", speedup)[0] for speedup in (1, 5))
    estimate = analyze(before, "--what-if", "solve=5x")["what_if"][0]
    work_ns = [result.rows("efficiency", "span")["work"]["duration_ns"] for result in (before, after)]
    assert estimate["duration_ns"] - estimate["estimate_ns"] == pytest.approx(work_ns[0] - work_ns[1], rel=0.1)


def test_a_sampled_function_can_be_made_faster(folder):
    result, planted = play(folder, "late_sender")
    estimate = analyze(result, "--what-if", "extra_work=2x")["what_if"][0]
    assert estimate["duration_ns"] - estimate["estimate_ns"] == pytest.approx(planted / 2, rel=0.1)


@pytest.mark.parametrize("options, message", [
    (["--step", "stride"], "has no such region"),
    (["--step", "MPI_Alreduce"], "did you mean MPI_Allreduce?"),
    (["--what-if", "jacobi_stencl=2x"], "did you mean jacobi_stencil?"),
    (["--what-if", "nothing=2x"], "no kernel, region or sampled function named nothing"),
    (["--what-if", "jacobi_stencil"], "expected NAME=2x"),
    (["--what-if", "jacobi_stencil=50%"], "how many times faster"),
    (["--what-if", "jacobi_stencil=0"], "how many times faster"),
    (["--what-if", "gpu-link=5us"], "a latency and a bandwidth"),
    (["--what-if", "gpu-link=5us,100Gb/s"], "bits or bytes"),
    (["--what-if", "gpu-link=5us,0GB/s"], "above 0"),
])
def test_bad_questions_are_refused(options, message):
    refusal = reeftrace("analyze", SOURCE / "examples/jacobi-gpu-trace", *options, status=2)
    assert message in refusal.stderr and options[1] in refusal.stderr and not refusal.stdout


def test_a_killed_job_gets_a_partial_answer(folder):
    result = trace(folder, built("tests/explain/delays"), "dying", launcher=open_mpi(2), status=None)
    assert not result["run"]["waits_complete"] and "the critical path and the advice are partial" in result.text()
    assert total(result["waits"], "wait_ns", region="MPI_Recv", cause="extra_work") == pytest.approx(
        int(result.job.stdout), rel=0.1)
    assert sum(row["path_ns"] for row in result["critical_path"]) == result["run"]["duration_ns"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its story does not fit the part that stays in memory."""
    return generate(tmp_path_factory.mktemp("large") / "trace", ranks=27, steps=400, gpu=True, slow_rank=13)


def test_any_number_of_threads_explains_alike(large):
    one, five = (analyze(large, "-j", threads, "--what-if", "stencil=1x") for threads in (1, 5))
    assert one == five
    assert pick(one["wait_causes"][1], "kind", "cause", "most_rank")[1:] == ("stencil(double*, double const*, int)", 13)
    assert one["what_if"][0]["estimate_ns"] == one["run"]["duration_ns"]


def test_without_a_temporary_file_the_answer_is_the_same(large, tmp_path):
    answer = reeftrace("analyze", large.path, "--format", "json", env=environment(TMPDIR=tmp_path / "gone"))
    report = json.loads(answer.stdout)
    assert all(report[table] == large[table] for table in ("waits", "critical_path", "flows", "regions"))
    assert [row["kind"] for row in report["losses"] if str(tmp_path / "gone") in row["text"]] == ["temporary_file"]


def test_rows_do_not_grow_with_the_square_of_the_ranks(folder):
    result = generate(folder, ranks=1024, per_node=1024, steps=25, jitter=50)
    rows = [row for row in result["waits"] if row["rank"] == 7]
    assert sum(row["cause_rank"] is not None for row in rows) == 2**16 // 1024 < len(rows)
    assert sum(row["wait_ns"] for row in result["waits"]) == sum(row["wait_ns"] for row in result["wait_causes"])
