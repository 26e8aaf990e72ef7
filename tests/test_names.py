"""Addresses get the right functions, files, lines and loops, and never wrong ones."""

import json
import os
import re

import pytest

import harness
from cpu.profiles import HERE, MS, about, compiled, folded, heaviest_stack, hotspots, line_of
from harness import BUILD, SOURCE, Trace, environment, installed, reeftrace, run

FINDS_LOOPS = "REEF_WITH_ZYDIS" in (BUILD / "compile_commands.json").read_text() or os.uname().machine == "aarch64"


def trace(*command, **how):
    """These programs are brief, so they get all the samples that the kernel can give."""
    return harness.trace(*command, options=["--sample-rate", 1000], **how)


def nested_line(remark):
    return line_of("nested.c", remark)


def assert_named(result):
    inner, outer = hotspots(result)["inner"], hotspots(result)["outer"]
    assert (inner["file"], inner["line"]) == (str(HERE / "nested.c"), nested_line("inner is declared"))
    assert (outer["file"], outer["line"]) == (str(HERE / "nested.c"), nested_line("outer is declared"))
    assert inner["self_ns"] == about(200) and outer["total_ns"] == about(200)
    assert result["losses"] == []


def own_functions(result):
    return [row["function"] for row in result["hotspots"] if row["module"] == "nested"]


@pytest.mark.parametrize("compiler, options", [("gcc", ["-pie", "-fPIE"]), ("gcc", ["-no-pie", "-gdwarf-4", "-gz"]),
                                               ("gcc", ["-gsplit-dwarf", "-O0"]), ("clang", ["-fno-unroll-loops"])])
def test_static_and_inlined_functions(folder, tmp_path, compiler, options):
    result = trace(folder, compiled(tmp_path / "nested", "nested.c", *options, compiler=compiler))
    assert_named(result)
    assert heaviest_stack(result)[-3:] == ("main", "outer", "inner")
    lines = {(row["function"], row["line"]): row for row in result["hot_lines"]}
    in_loop = [lines.get(("inner", nested_line(remark)), {"self_ns": 0}) for remark in ("inner loop", "hot line")]
    assert sum(row["self_ns"] for row in in_loop) == about(200)
    assert lines["outer", nested_line("inlined call")]["total_ns"] == about(200)
    if FINDS_LOOPS:
        loops = {(row["function"], row["line"]): row for row in result["hot_loops"]}
        assert loops["inner", nested_line("inner loop")]["self_ns"] == about(200)
        assert loops["outer", nested_line("outer loop")]["total_ns"] == about(200)
        assert loops["outer", nested_line("outer loop")]["self_ns"] < 20 * MS


@pytest.mark.skipif(not FINDS_LOOPS, reason="built without Zydis")
def test_the_linkers_stubs_are_no_loop(folder, tmp_path):
    result = trace(folder, compiled(tmp_path / "stubs", "stubs.c", "-fno-builtin", "-fcf-protection=none"))
    loops = {(row["function"], row["line"]) for row in result["hot_loops"] if row["module"] == "stubs"}
    assert ("main", line_of("stubs.c", "the calls")) in loops
    assert {function for function, _ in loops} == {"main"}


@pytest.mark.skipif(not FINDS_LOOPS, reason="built without Zydis")
def test_cudas_libraries_have_hotspots_but_no_loops(folder, tmp_path):
    libraries = [compiled(tmp_path / f"lib{name}.so", "plugin.c", "-shared", "-fPIC", f"-DNAME={name}", debug)
                 for name, debug in [("cublas", "-g0"), ("melon", "-g0"), ("cuda_helpers", "-g")]]
    result = trace(folder, compiled(tmp_path / "host", "host.c", "-ldl"), *libraries)
    assert hotspots(result)["cublas"]["total_ns"] == about(100)
    assert {row["function"] for row in result["hot_loops"]} & {"cublas", "melon", "cuda_helpers"} == {
        "melon", "cuda_helpers"}


def test_cxx_names(folder, tmp_path):
    [top, *_] = trace(folder, compiled(tmp_path / "shapes", "shapes.cpp", compiler="g++"))["hotspots"]
    assert top["function"] == "geometry::Grid<long>::relax(long) const"
    assert (top["file"], top["line"]) == (str(HERE / "shapes.cpp"), line_of("shapes.cpp", "relax is declared"))


def test_fortran_names(folder, tmp_path):
    result = trace(folder, compiled(tmp_path / "solver", "solver.f90", "-fno-inline", compiler="gfortran"))
    assert heaviest_stack(result)[-3:] == ("solver", "drive", "physics::advance")
    assert hotspots(result)["physics::advance"]["line"] == line_of("solver.f90", "advance is declared")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_libraries_that_take_turns_at_one_address(folder, tmp_path, build_id):
    for name in ("apple", "melon"):
        compiled(tmp_path / f"lib{name}.so", "plugin.c", "-shared", "-fPIC", f"-DNAME={name}",
                 f"-Wl,--build-id={build_id}")
    result = trace(folder, compiled(tmp_path / "host", "host.c", "-ldl"), "./libapple.so", "./libmelon.so",
                   "./libapple.so", cwd=tmp_path)
    found = hotspots(result)
    assert len(set(result.job.stdout.split())) < 3
    assert (found["apple"]["module"], found["apple"]["total_ns"]) == ("libapple.so", about(200))
    assert (found["melon"]["module"], found["melon"]["total_ns"]) == ("libmelon.so", about(100))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_binary_that_is_rebuilt_or_gone(folder, tmp_path, build_id):
    binary = compiled(tmp_path / "nested", "nested.c", f"-Wl,--build-id={build_id}")
    assert_named(trace(folder, binary))
    compiled(binary, "nested.c", "-Douter=other", f"-Wl,--build-id={build_id}")
    for kind in ("binary_changed", "binary_missing"):
        result = Trace(folder)
        assert result.losses() == {(None, kind): 1} and result["run"]["complete"]
        assert str(binary) in result["losses"][0]["text"]
        assert {re.sub("0x[0-9a-f]+", "", name) for name in own_functions(result)} == {"nested+"}
        binary.unlink(missing_ok=True)


def test_only_tables_that_need_names_look_for_the_binaries(folder, tmp_path):
    binary = compiled(tmp_path / "nested", "nested.c")
    whole = trace(folder, binary)

    def only(tables):
        return json.loads(reeftrace("analyze", folder, "--format", "json", "--table", tables).stdout)
    for table in "hotspots", "hot_lines", "hot_loops", "call_tree":
        assert only(table)[table] == whole[table]
    binary.unlink()
    assert "losses" not in only("ranks,regions,kernels,messages,collectives")
    for table in "hotspots", "losses", "run":
        assert [row["kind"] for row in only(table)["losses"]] == ["binary_missing"]


def test_missing_binaries_take_one_line_of_the_report(folder, tmp_path):
    library = compiled(tmp_path / "libapple.so", "plugin.c", "-shared", "-fPIC", "-DNAME=apple")
    host = compiled(tmp_path / "host", "host.c", "-ldl")
    trace(folder, host, "./libapple.so", cwd=tmp_path)
    library.unlink()
    host.unlink()
    assert [row["kind"] for row in Trace(folder)["losses"]] == ["binary_missing"] * 2
    line, = [line for line in reeftrace("analyze", folder).stdout.splitlines() if "cannot be read" in line]
    assert line.endswith("likewise 1 more: see --table losses")


def test_stripped_binary_and_its_debug_file(folder, tmp_path):
    binary = compiled(tmp_path / "nested", "nested.c", "-Wl,--build-id=0x0123456789abcdef")
    [start] = re.findall(r"0*(\w+) t outer", run(installed("nm"), binary).stdout)
    debug = tmp_path / "nested.debug"
    run("objcopy", "--only-keep-debug", binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    assert_named(trace(folder, binary))

    by_id = tmp_path / "store/.build-id/01/23456789abcdef.debug"
    by_id.parent.mkdir(parents=True)
    debug.rename(by_id)
    compiled(debug, "nested.c", "-Douter=other")
    stripped = Trace(folder)
    assert hotspots(stripped)[f"nested+0x{start}"]["self_ns"] == about(200)
    assert stripped["losses"] == []

    binary.unlink()
    report = reeftrace("analyze", folder, env=environment(REEFTRACE_DEBUG_DIRS=tmp_path / "store")).stdout
    assert "inner  (nested.c:" in report and "The trace is complete.\n" in report


def test_names_stay_text(folder, tmp_path):
    binary = compiled(tmp_path / "nested", "nested.c", "-g0", "-fno-ipa-sra")
    run(installed("objcopy"), "--redefine-sym", "outer=a;b 1\n\x1b[2J", binary)
    result = trace(folder, binary)
    assert result["hotspots"][0]["function"] == "a;b 1\n\x1b[2J"
    assert heaviest_stack(result)[-2] == "main" and heaviest_stack(result)[-1].startswith(r"a\x3bb 1")
    assert "\x1b" not in result.text() + "".join(map("".join, folded(result)))
    result.export()


def test_clang_uses_the_profile(folder, tmp_path):
    build = [installed("clang"), "-O2", "-g", "-fdebug-info-for-profiling",
             SOURCE / "examples/interpreter/interpreter.c", "-o", tmp_path / "interpreter"]
    run(*build)
    answer = trace(folder, tmp_path / "interpreter", 20000).job.stdout
    reeftrace("export", folder, "--to", "llvm-profile", "-o", tmp_path / "profile")
    remarks = run(*build, f"-fprofile-sample-use={tmp_path / 'profile'}", "-Rpass-analysis=sample-profile").stderr
    assert re.search(r"interpreter.c:\d+:\d+: remark: Applied \d+ samples from profile", remarks)
    assert "warning" not in remarks
    assert run(tmp_path / "interpreter", 20000).stdout == answer
