"""`reeftrace diff`, on real jobs and on generated ones whose times are known."""

import csv
import io
import json
import shutil

import pytest

from generated import generate
from harness import built, open_mpi, pick, program_environment, reeftrace, trace

MS = 1_000_000
EXACT = {"jitter": 0, "imbalance": 0, "steps": 20, "gpu": True}


def diff(before, after, *options):
    return json.loads(reeftrace("diff", before.path, after.path, "--format", "json", *options).stdout)


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("fast") / "trace", ranks=8, compute="1ms", **EXACT)


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("slow") / "trace", ranks=8, compute="3ms", **EXACT)


def jacobi(folder, ranks, steps, **variables):
    return trace(folder, built("examples/jacobi/jacobi-cpu"), 62, steps, launcher=open_mpi(ranks),
                 env=program_environment(**variables))


def test_the_slower_kernel_comes_first_in_both_directions(fast, slow):
    for before, after, sign in ((fast, slow, 1), (slow, fast, -1)):
        result = diff(before, after)
        assert result["run"]["change_ns"] == after["run"]["duration_ns"] - before["run"]["duration_ns"]
        assert result["run"]["change_ns"] == pytest.approx(sign * 40 * MS, rel=0.02)
        first, *others = result["kernels"]
        assert first["change_ns"] == pytest.approx(sign * 40 * MS, rel=0.001)
        assert first["growth"] == pytest.approx(2 if sign > 0 else -2 / 3, rel=0.001)
        assert pick(first, "before_launches", "after_launches") == (160, 160)
        assert all(abs(row["change_ns"]) < 1000 for row in others)
        changes = [abs(row["change_ns"]) for row in result["regions"]]
        assert changes == sorted(changes, reverse=True)
        text = reeftrace("diff", before.path, after.path).stdout
        assert ("+40.0 ms  +200%" if sign > 0 else "-40.0 ms  -67%") in text


def test_a_late_rank_shows_in_the_waits_and_on_the_path(tmp_path):
    even, uneven = (generate(tmp_path / str(late), ranks=4, steps=20, jitter=0, imbalance=0, no_messages=True,
                             slow_rank=3, slowdown=late) for late in (0, 100))
    result = diff(even, uneven)
    # Three ranks of four wait for a millisecond in each step.
    waits = [row for row in result["waits"] if pick(row, "kind", "region") == ("collective", "MPI_Allreduce")]
    assert result["waits"][0] == waits[0] and waits[0]["change_ns"] == pytest.approx(15 * MS, rel=0.05)
    path = result["critical_path"]
    assert path[0]["name"] == waits[0]["cause"] and path[0]["change_ns"] == pytest.approx(20 * MS, rel=0.05)
    assert sum(row["change_ns"] for row in path) == result["run"]["change_ns"]


def test_twice_the_ranks_with_the_same_work_each_is_no_change(fast, folder):
    result = diff(fast, generate(folder, ranks=16, compute="1ms", **EXACT))
    assert all(abs(row["change_ns"]) < 1000 for row in result["kernels"])
    assert {pick(row, "before_launches", "after_launches") for row in result["kernels"]} == {(160, 320)}
    assert {row["name"]: pick(row, "before", "after") for row in result["setup"] if row["change"] != "unknown"} == {
        "ranks": ("8", "16"), "hosts": ("node0", "node[0-1]")}


def test_real_jobs_lead_with_their_set_up(tmp_path):
    before = jacobi(tmp_path / "before", 2, 10, OMP_NUM_THREADS=1, UCX_TLS="sm")
    after = jacobi(tmp_path / "after", 2, 30, OMP_NUM_THREADS=4, NCCL_ALGO="\x1b[31mRing")
    result = diff(before, after)
    program = built("examples/jacobi/jacobi-cpu")
    assert {row["name"]: pick(row, "change", "before", "after") for row in result["setup"]} == {
        "command": ("changed", f"{program} 62 10", f"{program} 62 30"), "OMP_NUM_THREADS": ("changed", "1", "4"),
        "UCX_TLS": ("removed", "sm", ""), "NCCL_ALGO": ("added", "", "\x1b[31mRing")}
    messages = next(row for row in result["flows"] if row["via"] == "mpi")
    assert pick(messages, "before_count", "after_count", "before_bytes", "after_bytes") == (20, 60, 20 * 512, 60 * 512)

    text = reeftrace("diff", before.path, after.path).stdout
    assert text.index("OMP_NUM_THREADS: 1 -> 4") < text.index("The run takes")
    assert "UCX_TLS: sm -> (none)" in text and "\x1b" not in text
    assert "The set-up is the same." in reeftrace("diff", before.path, before.path).stdout

    # A trace without a set-up has not lost all its settings.
    plain = generate(tmp_path / "plain", ranks=2, steps=1)
    assert {row["kind"] for row in diff(before, plain)["setup"]} == {"job"}


def test_what_only_one_run_has_counts_as_nothing_in_the_other(fast, folder):
    on_cpu = generate(folder, ranks=8, steps=1)
    gone, new = diff(fast, on_cpu)["kernels"][0], diff(on_cpu, fast)["kernels"][0]
    assert pick(gone, "after_ns", "after_launches", "growth", "change_ns") == (0, 0, -1, -gone["before_ns"])
    assert pick(new, "before_ns", "growth", "change_ns") == (0, None, gone["before_ns"])


@pytest.mark.parametrize("table", ["setup", "critical_path", "kernels", "regions", "flows"])
def test_csv_has_the_rows_of_json(fast, slow, table):
    printed = reeftrace("diff", slow.path, fast.path, "--format", "csv", "--table", table).stdout
    rows, wanted = list(csv.DictReader(io.StringIO(printed))), diff(slow, fast)[table]
    assert len(rows) == len(wanted) > 0
    for row, same in zip(rows, wanted):
        assert {key: type(same[key])(cell) if same[key] is not None else cell or None
                for key, cell in row.items()} == same


def test_fail_above(fast, slow):
    growth = 100 * (slow["run"]["duration_ns"] / fast["run"]["duration_ns"] - 1)
    for limit, status in ((f"{growth - 0.01:.4f}", 1), (f"{growth + 0.01:.4f}%", 0), ("0", 1), ("1 %", 1)):
        done = reeftrace("diff", fast.path, slow.path, "--fail-above", limit, status=status)
        assert "GPU kernels" in done.stdout and (f"grew by {growth:.2f}%" in done.stderr) == (status == 1)
    reeftrace("diff", slow.path, fast.path, "--fail-above", "0")
    reeftrace("diff", fast.path, fast.path, "--fail-above", "0%")


def test_losses_come_first(fast, folder):
    damaged = shutil.copytree(fast.path, folder)
    for path in damaged.glob("processes/*/p3.*"):
        path.unlink()
    done = reeftrace("diff", fast.path, damaged, "--fail-above", "10", status=1)
    assert f"{damaged}: fails" in reeftrace("diff", damaged, fast.path, "--fail-above", "1000", status=1).stderr
    assert done.stdout.splitlines()[2] == "The trace is INCOMPLETE:" and "incomplete" in done.stderr
    result = json.loads(reeftrace("diff", fast.path, damaged, "--format", "json", "--table", "kernels").stdout)
    assert not result["run"]["complete"] and {row["trace"] for row in result["losses"]} == {"after"}
    assert all(abs(row["change_ns"]) < 1000 for row in result["kernels"])
    assert "INCOMPLETE" in reeftrace("diff", damaged, fast.path, "--format", "csv", "--table", "flows").stderr


@pytest.mark.parametrize("arguments, hint", [
    (["t"], "two traces"), (["t", "t", "t"], "two traces"), (["t", "missing"], "missing: cannot open"),
    (["missing", "t"], "missing: cannot open"), (["t", "t", "--table", "stuck"], "kernels"),
    (["t", "t", "--format", "csv"], "--table"), (["t", "t", "-o", "mine"], "--force"),
    *((["t", "t", f"--fail-above={limit}"], "percentage") for limit in ("-5", "ten", "", "nan", "10%%", "1e2")),
    (["t", "t", "--fail-above", "2,5"], "comma"),
])
def test_bad_usage_gets_one_line(fast, tmp_path, arguments, hint):
    (tmp_path / "t").symlink_to(fast.path)
    (tmp_path / "mine").write_text("mine")
    done = reeftrace("diff", *arguments, cwd=tmp_path, status=2)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1 and hint in done.stderr
    assert (tmp_path / "mine").read_text() == "mine"
