"""Exact regions: the header, -finstrument-functions, and Kokkos's labels."""

import sys

import pytest

import harness
from harness import program_environment
from sources.programs import calls, compile_to, need_file, regions

FUNCTIONS = {"main": 1, "fibonacci": 177, "int solver::twice<int>(int)": 1, "solver::Step::operator()(int) const": 1,
             "land()": 3, "jump()": 3, "fail()": 1, "start_timer()": 1}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-std=c89 -pedantic -fno-pie -no-pie"),
    ("gcc", "-std=gnu17 -fpie -pie -D_FORTIFY_SOURCE=2 -include unistd.h"),
    ("g++", "-std=c++98 -pedantic -fno-pie -no-pie"), ("clang", "-std=c11 -pedantic -fno-pie -no-pie -flto"),
])
def test_header_needs_no_library(folder, tmp_path, compiler, flags):
    program = compile_to(tmp_path / "marked", compiler, "marked.c", *flags.split())
    assert harness.run(program).stdout == "done\n"
    trace = harness.trace(folder, program)
    assert trace.job.stdout == "done\n"
    assert calls(trace, "user") == {"run": 1, "step": 6, "colour 0": 3, "colour 1": 3, "(unnamed)": 1, "_Z3foov": 1,
                                    "never closed": 1}
    run, step = (regions(trace, "user")[name] for name in ["run", "step"])
    assert run["inclusive_ns"] - run["exclusive_ns"] == step["inclusive_ns"] > 0
    assert trace.export()["enters"] == 16


def test_header_can_be_compiled_away(folder, tmp_path):
    program = compile_to(tmp_path / "marked", "gcc", "marked.c", "-DREEFTRACE_DISABLE")
    assert b"confstr" not in program.read_bytes()
    assert harness.trace(folder, program)["regions"] == []


@pytest.fixture(scope="module")
def instrumented(tmp_path_factory):
    return compile_to(tmp_path_factory.mktemp("functions") / "instrumented", "g++", "instrumented.cpp",
                      "-finstrument-functions")


def test_instrumented_functions(folder, instrumented):
    trace = harness.trace(folder, instrumented)
    assert trace.job.stdout == harness.run(instrumented).stdout == "110\n"
    assert calls(trace, "compiler") == FUNCTIONS and calls(trace, "user") == {"timed": 1}
    rows = regions(trace, "compiler")
    assert rows["land()"]["inclusive_ns"] - rows["land()"]["exclusive_ns"] == rows["jump()"]["inclusive_ns"]
    assert rows["jump()"]["inclusive_ns"] == rows["jump()"]["exclusive_ns"]
    assert not trace["losses"]
    trace.export()


@pytest.mark.parametrize("patterns, left_out", [
    ("!fib*", ["fibonacci"]),
    ("!solver::*, !jump", ["int solver::twice<int>(int)", "solver::Step::operator()(int) const", "jump()"]),
    ("main,solver::*,!*::operator(),_ZL4*,!fail", ["fibonacci", "solver::Step::operator()(int) const", "fail()",
                                                   "start_timer()"]),
])
def test_filter(folder, instrumented, patterns, left_out):
    trace = harness.trace(folder, instrumented, options=["--functions", patterns])
    assert calls(trace, "compiler") == {name: count for name, count in FUNCTIONS.items() if name not in left_out}
    assert trace.losses() == {(0, "functions_filtered"): len(left_out)} and trace["run"]["complete"]


def test_library_in_the_place_of_another_has_its_own_names(folder, tmp_path):
    for name in ["alpha", "omega"]:
        compile_to(tmp_path / f"{name}.so", "gcc", "plugin.c", "-finstrument-functions", "-shared", "-fPIC",
                   f"-DNAME={name}")
    script = ("import ctypes, _ctypes\nfor name in ['alpha', 'omega', 'alpha']:\n"
              " plugin = ctypes.CDLL(f'./{name}.so'); plugin.run(); _ctypes.dlclose(plugin._handle)")
    trace = harness.trace(folder, sys.executable, "-c", script, cwd=tmp_path)
    assert calls(trace, "compiler") == {"run": 3, "alpha": 2, "omega": 1}


def kokkos_program(tmp_path_factory, *flags):
    headers = need_file("include/trilinos/Kokkos_Core.hpp", "libtrilinos-kokkos-dev").parent
    return compile_to(tmp_path_factory.mktemp("kokkos") / "kokkos", "g++", "kokkos.cpp", "-O0", "-g0", "-isystem",
                      headers, "-ltrilinos_kokkoscore", *flags)


@pytest.fixture(scope="module")
def kokkos(tmp_path_factory):
    return kokkos_program(tmp_path_factory)


@pytest.fixture(scope="module")
def with_arguments(tmp_path_factory):
    return kokkos_program(tmp_path_factory, "-DWITH_ARGUMENTS")


def test_kokkos_labels(folder, kokkos):
    trace = harness.trace(folder, "sh", "-c", f"exec {kokkos}")
    assert (trace.job.stdout, trace.job.stderr) == ("19800\n", "")
    expected = {"time step": 4, "fill": 4, "add up": 4, "first half": 1, "finished": 1}
    assert expected.items() <= calls(trace, "kokkos").items()
    assert not trace["losses"]
    trace.export()


def test_kokkos_labels_on_request_where_the_code_could_name_a_tool(folder, with_arguments):
    ours = harness.LIBRARY.with_name("libreeftrace-kokkos.so")
    trace = harness.trace(folder, "sh", "-c", f"KOKKOS_PROFILE_LIBRARY={ours} exec {with_arguments}")
    assert calls(trace, "kokkos")["add up"] == 4 and not trace["losses"]


@pytest.mark.parametrize("how", ["KOKKOS_PROFILE_LIBRARY={tool} exec {kokkos}",
                                 "exec {with_arguments} {tool}",
                                 "exec {kokkos} --kokkos-tools-library={tool}"])
def test_other_kokkos_tool_goes_on_working(folder, tmp_path, kokkos, with_arguments, how):
    tool = compile_to(tmp_path / "tool.so", "gcc", "other_tool.c", "-shared", "-fPIC")
    command = ["sh", "-c", how.format(tool=tool, kokkos=kokkos, with_arguments=with_arguments)]
    alone = harness.run(*command, env=program_environment())
    trace = harness.trace(folder, *command)
    assert (trace.job.stdout, trace.job.stderr) == (alone.stdout, alone.stderr)
    assert alone.stderr.count("tool saw add up") == 4
    assert "kokkos_unseen" in {kind for _, kind in trace.losses()} and calls(trace, "kokkos") == {}
