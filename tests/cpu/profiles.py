"""Builds the programs of this folder as a user would, and reads their profiles."""

from pathlib import Path

import pytest

from harness import built, installed, reeftrace, run

HERE = Path(__file__).resolve().parent
MS = 1e6


def program(name):
    return built(f"tests/cpu/{name}")


def compiled(output, source, *options, compiler="gcc"):
    run(installed(compiler), "-O2", "-g", HERE / source, "-o", output, *options, cwd=output.parent)
    return output


def line_of(source, remark):
    [number] = [i for i, line in enumerate((HERE / source).read_text().splitlines(), 1) if line.endswith(remark)]
    return number


def hotspots(trace):
    return {row["function"]: row for row in trace["hotspots"]}


def about(milliseconds):
    return pytest.approx(milliseconds * MS, rel=0.1)


def folded(trace, *options):
    """Nanoseconds by stack, outermost frame first."""
    path = trace.path.with_suffix(".folded")
    reeftrace("export", trace.path, "--to", "folded", "-o", path, "--force", *options)
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines()]
    return {tuple(stack.split(";")): int(weight) for stack, weight in lines}


def heaviest_stack(trace):
    stacks = folded(trace)
    return max(stacks, key=stacks.get)
