"""What the reports on real codes must not get wrong or leave unsaid, each in a small job."""

import os
import re

import pytest

from explain import script
from explain.reports import estimates, path, waits
from generated import generate
from harness import Trace, built, installed, open_mpi, pick, program_environment, reeftrace, trace
from sources.programs import compile_to

US = 1000


def words(result):
    return " ".join(result.text().split())


def test_any_call_that_meets_a_full_queue_waits_for_the_gpu(folder):
    """JAX follows each launch with a function for the host."""
    job = script.Job(1, US)
    job.kernel((0, 1), "long", 15, 1000, job.call_cuda(0, "cudaLaunchKernel", 1, 10))
    job.call_cuda(0, "cudaLaunchHostFunc", 20, 1005)
    result = job.write(folder, [1005])
    assert waits(result) == {("gpu_sync", 0, "cudaLaunchHostFunc", 0, "long"): 980 * US}
    assert path(result)[0, "long", "gpu"] == 985 * US
    assert "The host is mostly in CUDA's calls, which costs nothing" in words(result)
    assert "offload" not in words(result)


def train(steps):
    """As in PyTorch, a second thread launches the backward pass while the first sleeps, and sleeps in turn."""
    job = script.Job(1, US)
    now = 0
    for _ in range(steps):
        for thread, name, launches in (0, "forward", 10), (script.THREAD, "backward", 20):
            for _ in range(launches):
                job.region((0, thread), name, now, now + 90)
                job.kernel((0, 1), "small", now + 102, now + 104,
                           job.call_cuda(0, "cudaLaunchKernel", now + 90, now + 100, thread=thread))
                now += 100
    job.call_cuda(0, "cudaDeviceSynchronize", now, now + 10)
    return job, now + 10


def test_the_path_follows_threads_that_take_turns_to_launch(folder):
    job, end = train(5)
    result = job.write(folder, [end])
    assert path(result)[0, "backward", "cpu"] == 5 * 20 * 90 * US
    assert path(result)[0, "forward", "cpu"] == 5 * 10 * 90 * US
    assert estimates(result, "forward=2x") == [(end - 5 * 10 * 45) * US]


def test_efficiency_covers_the_time_before_the_busiest_thread_begins(folder):
    job, end = train(5)
    run = job.write(folder, [end]).rows("efficiency", "span")["run"]
    assert pick(run, "communication", "gpu_offload") == (1, pytest.approx(1 - 5 * 20 * 10 / end))


def test_ranks_without_mpi_have_no_communication(folder):
    result = trace(folder, "sh", "-c", "sleep 0.1; true")
    assert result["run"]["ranks"] == 2
    assert {row[key] for row in result["efficiency"] for key in ("parallel", "load_balance", "communication")} == {None}
    assert "communication" not in result.text()


@pytest.mark.parametrize("status", [0, 3])
def test_a_failure_is_told(folder, status):
    result = trace(folder, "sh", "-c", f"exit {status}", status=status)
    assert re.findall(r"may have failed: (.*)", result.text()) == ["rank 0 exited with status 3."] * bool(status)


@pytest.mark.skipif(os.cpu_count() > 8, reason="it takes more ranks than CPUs")
def test_too_many_ranks_are_told(folder):
    cpus = os.cpu_count()
    result = trace(folder, built("tests/explain/delays"), "sleeping", launcher=open_mpi(cpus + 1))
    assert f"{cpus + 1} ranks share a host's {cpus} CPU" in words(result)
    assert "look for a sleep" in result.rows("advice", "rule")["imbalance"]["text"]
    # Those that wait for the sleeper spin.
    assert re.search(r"CPU hotspots.*\n.*\n.*\(in MPI\)", result.text())


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_that_are_bound_to_one_cpu_are_told(folder, tmp_path, threads):
    source = tmp_path / "team.c"
    source.write_text("#include <unistd.h>\nint main(void) {\n#pragma omp parallel\nusleep(1000);\n}\n")
    result = trace(folder, compile_to(tmp_path / "team", "gcc", source, "-fopenmp"),
                   launcher=[installed("taskset"), "-c", min(os.sched_getaffinity(0))],
                   env=program_environment(OMP_NUM_THREADS=threads))
    assert re.findall(r"(\d+) OpenMP threads of a rank share 1 CPU", result.text()) == ["3"] * (threads == 3)


def test_the_saving_of_imbalance_adds_up(folder):
    job = script.Job(2, US)
    job.region((0, 0), "solve", 0, 60_000)
    job.region((0, 0), "mix", 60_000, 100_000)
    job.collective(0, "MPI_Allreduce", 100_000, 100_010)
    job.collective(1, "MPI_Allreduce", 0, 100_010)
    advice = job.write(folder, [100_010] * 2).rows("advice", "rule")["imbalance"]
    assert advice["saving_ns"] == 50_000 * US
    assert re.match(r"solve takes 60.0 ms .* but 30.0 ms .* makes up 20.0 ms of the saving", advice["text"])


@pytest.mark.parametrize("library, name", [("libsolver.so", r"libsolver\.so\+0x\w+"),
                                           ("libcublas.so", r"\(CUDA driver\)")])
def test_a_stripped_program_goes_by_the_library_that_it_calls(folder, tmp_path, library, name):
    (tmp_path / "library.c").write_text(
        "static __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 200000000; i++); }\n"
        "int solve(void) { spin(); return 0; }\n")
    (tmp_path / "main.c").write_text("int solve(void);\nint main(void) { return !!solve(); }\n")
    compile_to(tmp_path / library, "gcc", tmp_path / "library.c", "-shared", "-fPIC", "-s")
    result = trace(folder, compile_to(tmp_path / "app", "gcc", tmp_path / "main.c", tmp_path / library, "-s"))
    busiest = next(row for row in result["critical_path"] if row["name"] != "(asleep or blocked)")
    assert re.fullmatch(name, busiest["name"]) and "(CUDA driver) (CUDA driver)" not in result.text()


def test_a_command_keeps_its_brackets(folder):
    assert re.match(r"true x+\.\.\.x+ \(last words\): 1 rank", trace(folder, "true", "x" * 60, "(last words)").text())


@pytest.mark.parametrize("options, text", [
    (["--ranks", "1,3"], r": ranks 1,3 of 4$"),
    (["--from", "1ms", "--until", "2ms"], r": from 1.00 ms to 2.00 ms of [\d.]+ ms; .* CPU time"),
])
def test_an_exported_view_says_that_it_is_one(folder, tmp_path, options, text):
    whole = generate(folder, ranks=4, steps=20)
    reeftrace("export", whole.path, "-o", tmp_path / "view", *options)
    reeftrace("export", tmp_path / "view", "-o", tmp_path / "again")
    for view in Trace(tmp_path / "view"), Trace(tmp_path / "again"):
        assert re.search(text, view.rows("losses", "kind")["view"]["text"])
        assert "The trace is a PART of a complete one" in view.text()
    whole.export()
    assert Trace(whole.anchor)["losses"] == []


def test_an_archive_without_a_command_is_named_after_its_writer(tmp_path):
    from archives.writer import Archive, otf2
    archive = Archive(tmp_path / "other")
    otf2.Archive_SetCreator(archive.handle, "Probe 1.2")
    archive.ranks(0)
    archive.close()
    assert Trace(tmp_path / "other").text().startswith("(a program traced by Probe 1.2): 1 rank")
