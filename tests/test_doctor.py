"""`doctor` on this node, and on nodes with planted faults."""

import os
import re
import shutil

import pytest

from harness import REEFTRACE, built, installed, open_mpi, program_environment, reeftrace, run


def findings(text):
    """(verdict, topic, words), with the lines of each joined."""
    return [(verdict, topic.strip(), " ".join(words.split()))
            for verdict, topic, words in re.findall(r"^(ok|note|FAIL) +([A-Z].{12})(.*(?:\n .*)*)", text, re.M)]


@pytest.fixture
def doctor(tmp_path):
    """Runs it in an empty folder, which it must leave so. Most tests spare it the search for every MPI."""
    place = tmp_path / "100%j é"
    place.mkdir()

    def examine(*arguments, status=0, before=(), **variables):
        done = run(*before, REEFTRACE, "doctor", *arguments, status=status, cwd=place,
                   env=program_environment(**variables))
        assert os.listdir(place) == [] and done.stderr == ""
        return findings(done.stdout)
    return examine


def about(found, topic):
    return [(verdict, words) for verdict, name, words in found if name == topic]


def test_healthy_node(doctor):
    found = doctor("-o", "not/yet/there", status=None)
    # The node may have an MPI that this build leaves out.
    assert [words for verdict, _, words in found if verdict == "FAIL" and "no wrappers" not in words] == []
    assert about(found, "Collector")[0][0] == about(found, "CPU samples")[0][0] == "ok"
    assert re.match(r"A reading takes [1-9]\d* ns", about(found, "Clock")[0][1])
    assert about(found, "File system")[0][1].startswith("not/yet/there can hold a trace")
    version = re.search(r"\d[.\d]+", run(open_mpi(1)[0], "--version").stdout)[0]
    assert [verdict for verdict, words in about(found, "MPI") if f"Open MPI v{version}" in words] == ["ok"]


def test_under_a_launcher_it_tries_the_mpi_of_the_program(doctor):
    found = doctor(built("examples/jacobi/jacobi-cpu"), before=open_mpi(1))
    [(verdict, words)] = about(found, "Program")
    library = words.split()[-1].rstrip(".")
    assert verdict == "ok" and "has source lines" in words and "libmpi.so" in library
    [(verdict, words)] = about(found, "MPI")
    assert verdict == "ok" and library in words


def test_mpi_without_wrappers_and_mpi_that_needs_a_launcher(doctor, tmp_path):
    shutil.copy(built("tests/mpi/libother-mpi.so"), tmp_path / "libmpi.so.40")
    program = built("examples/jacobi/jacobi-cpu")
    found = about(doctor(status=1, LD_LIBRARY_PATH=tmp_path), "MPI")
    assert any(verdict == "FAIL" and f"no wrappers for {tmp_path}/libmpi.so.40" in words for verdict, words in found)
    [(verdict, words)] = about(doctor(program, OMPI_MCA_pml="absent"), "MPI")
    assert verdict == "note" and "are traced, but it does not run" in words


@pytest.mark.parametrize("flag, source, fault, remedy", [
    ("-static", "", "linked statically", "without -static"),
    ("-g", "int PMPI_Init(void) { return 0; }", "has MPI linked into it", "shared MPI"),
])
def test_programs_that_cannot_be_traced(doctor, tmp_path, flag, source, fault, remedy):
    (tmp_path / "app.c").write_text(source + "int main(void) { return 0; }")
    run(installed("cc"), flag, tmp_path / "app.c", "-o", tmp_path / "app")
    [(verdict, words)] = about(doctor(tmp_path / "app", "-o", "/proc/trace", status=1), "Program")
    assert verdict == "FAIL" and fault in words and remedy in words


def test_folder_limits_and_settings(doctor, tmp_path):
    (tmp_path / "file").write_text("")
    found = doctor("-o", tmp_path / "file/trace", status=1, REEFTRACE_DELAY=5, REEFTRACE_SAMPLERATE=1,
                   REEFTRACE_GPU="off")
    assert [verdict for verdict, _, _ in found] == ["FAIL", "note", "FAIL", "FAIL"]
    for (_, _, words), expected in zip(found, ["REEFTRACE_DELAY=5", "REEFTRACE_GPU=off", "REEFTRACE_SAMPLE_RATE?",
                                               "Not a directory"]):
        assert expected in words

    limited = [installed("prlimit"), "--fsize=5000000", "--sigpending=0"]
    found = doctor(built("examples/jacobi/jacobi-cpu"), before=limited, status=1, REEFTRACE_BUFFER_DIR=tmp_path)
    room, limit = about(found, "File system")[:2]
    assert "last 2 seconds" in room[1] and "only 5.00 MB" in limit[1] and "ulimit -f" in limit[1]
    assert about(found, "CPU samples")[0][0] == "FAIL"
    assert about(doctor(before=[installed("prlimit"), "--fsize=0"], status=1), "Collector")[0][0] == "FAIL"
    assert "no such program" in reeftrace("doctor", "./absent", status=2).stderr


@pytest.mark.parametrize("variables, expected", [
    ({}, [("ok", "a kernel and a copy on Fake (the first of 2, driver for CUDA 12.4)")]),
    ({"FAKE_CUPTI_UNIFIED": 27}, [("ok", "Fake"), ("note", "migrations of managed memory are not traced")]),
    ({"FAKE_DRIVER_INIT": 100, "CUDA_VISIBLE_DEVICES": ""}, [("note", "CUDA_VISIBLE_DEVICES hides it")]),
    ({"FAKE_DRIVER_INIT": 803}, [("FAIL", "even without CUPTI: cuInit answers CUDA_ERROR_OTHER (803)")]),
    ({"FAKE_DRIVER_HIDES": 1}, [("FAIL", "not both in the trace")]),
    ({"FAKE_CUPTI_TAKEN": 1}, [("FAIL", "another tool holds CUPTI. Run without Nsight")]),
    ({"FAKE_CUPTI_VERSION": 17}, [("FAIL", "version is 17")]),
])
def test_gpu(doctor, variables, expected):
    status = int(expected[0][0] == "FAIL")
    found = doctor("--cupti", built("tests/gpu/libfake-cupti.so"), built("examples/jacobi/jacobi-cpu"), status=status,
                   LD_LIBRARY_PATH=built("tests/doctor/libcuda.so.1").parent, **variables)
    assert [verdict for verdict, _ in about(found, "GPU")] == [verdict for verdict, _ in expected]
    assert all(part in words for (_, words), (_, part) in zip(about(found, "GPU"), expected))
    # The fake CUPTI keeps the counters for administrators.
    assert any("NVreg_Restrict" in words for _, words in about(found, "Permissions")) == (expected[0][0] == "ok")
