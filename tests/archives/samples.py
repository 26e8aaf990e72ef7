"""Real archives from Score-P, where there are some. They are no part of the project."""

import os
from pathlib import Path

import pytest

from harness import SOURCE

SAMPLES = Path(os.environ.get("REEFTRACE_TEST_SAMPLES", SOURCE.parent / "shared" / "otf2-samples"))


def listed():
    """The rows of the table in SOURCES.md, which has counts made with other readers."""
    if not (SAMPLES / "SOURCES.md").exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"there are no sample archives in {SAMPLES}"))]
    lines = [line for line in (SAMPLES / "SOURCES.md").read_text().splitlines() if line.startswith("| ")]
    names, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [pytest.param(dict(zip(names, row)), id=row[0]) for row in rows]


def sample(name):
    return SAMPLES / name if (SAMPLES / name).exists() else pytest.skip(f"there is no {name} in {SAMPLES}")
