"""The build finds CUPTI however `nvcc` came onto the path."""

import re
from pathlib import Path

import pytest

import harness
from harness import SANITIZED, SOURCE, installed

NVCC = Path("/usr/local/cuda/bin/nvcc").resolve()

pytestmark = [pytest.mark.skipif(SANITIZED, reason="configuring once is enough"),
              pytest.mark.skipif(not list(NVCC.parents[1].glob("**/libcupti.so")),
                                 reason="/usr/local/cuda has no CUPTI")]


def link(path):
    path.symlink_to(NVCC)


def script(path):
    path.write_text(f'#!/bin/sh\nexec {NVCC} "$@"\n')
    path.chmod(0o755)


@pytest.mark.parametrize("place", [link, script])
def test_toolkit_is_that_of_the_real_nvcc(tmp_path, place):
    (tmp_path / "bin").mkdir()
    place(tmp_path / "bin/nvcc")
    env = {"PATH": f"{tmp_path}/bin:{Path(installed('meson')).parent}:/usr/bin:/bin"}
    said = harness.run("meson", "setup", tmp_path / "build", SOURCE, "-Dcuda=enabled", env=env).stdout
    assert NVCC.parents[1] in Path(re.search(r"(?m)^ +CUDA +: (.*)", said)[1]).parents
    harness.run("ninja", "-C", tmp_path / "build", "examples/jacobi/jacobi-cuda", env=env)
