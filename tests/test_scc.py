"""The tutorial's example finds the components that serial Tarjan finds."""

import pytest

from harness import built, open_mpi, program_environment, run, trace


def answers(done):
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}


@pytest.mark.parametrize("ranks, scale, fix", [(1, 15, "all"), (2, 14, "copies"), (3, 13, "waiting"), (5, 9, "all"),
                                               (2, 12, "messages"), (4, 2, "all")])
def test_every_vertex_agrees_with_tarjan(ranks, scale, fix):
    found = answers(run(*open_mpi(ranks), built("examples/scc/scc-cpu"), "--scale", scale, "--fix", fix, "--check",
                        env=program_environment()))
    assert (found["wrong"], found["vertices"]) == (0, 2 ** scale)
    if scale > 10:
        # About half the vertices are in one component, and a quarter of the others in rings of four.
        others = found["vertices"] - found["with_vertex_0"]
        assert others == pytest.approx(found["vertices"] / 2, rel=0.1)
        assert found["components"] == pytest.approx(others * 13 / 16, rel=0.05)


def test_fixing_the_messages_sends_the_same_bytes_in_fewer(tmp_path):
    naive, fixed = (trace(tmp_path / fix, built("examples/scc/scc-cpu"), "--scale", 15, "--fix", fix,
                          launcher=open_mpi(2)) for fix in ("copies", "messages"))
    (many, size), (few, same_size) = (result.flows()["mpi", "host", "host"] for result in (naive, fixed))
    assert size == same_size and many >= size / 2000 and few <= 2 * answers(fixed.job)["sweeps"] < many


@pytest.mark.parametrize("arguments", ["--fix everything", "--scale 99", "--scale 5x", "12"])
def test_bad_usage(arguments):
    done = run(*open_mpi(1), built("examples/scc/scc-cpu"), *arguments.split(), status=2, env=program_environment())
    assert "usage:" in done.stderr


@pytest.mark.parametrize("ranks, options", [(2, []), (3, ["--fix", "all"]), (1, ["--fix", "all"])])
def test_on_a_gpu(ranks, options):
    done = run(*open_mpi(ranks), built("examples/scc/scc-cuda"), "--scale", 16, "--check", *options, status=None,
               env=program_environment())
    if "cudaGetDeviceCount" in done.stderr:
        pytest.skip("there is no GPU")
    assert (done.returncode, answers(done)["wrong"]) == (0, 0)
