"""What is not asked for is not worked out. That must never change what is."""

import json

import pytest

from generated import generate
from harness import built, open_mpi, reeftrace, trace

BY_RANK = "waits", "rank_flows", "threads"


@pytest.fixture(scope="module", params=["generated", "recorded"])
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chosen") / "trace"
    if request.param == "generated":
        return generate(folder, ranks=24, steps=40, gpu=True, slow_node=1)
    return trace(folder, built("examples/jacobi/jacobi-cpu"), 256, 100, launcher=open_mpi(3))


def test_each_table_alone_has_its_rows_of_the_whole_report(job):
    whole = job.analyze()
    assert all(whole[name] for name in BY_RANK)
    for name in whole.keys() - {"schema"}:
        assert json.loads(job.text("--format", "json", "--table", name))[name] == whole[name], name


def test_summary_has_the_advice_of_the_whole_report(tmp_path):
    job = generate(tmp_path / "trace", ranks=24, steps=40, slow_node=1)
    summary = " ".join(reeftrace("analyze", job.path).stdout.split())
    assert job["advice"] and all(row["text"] in summary for row in job["advice"][:3])
