"""Traces for the browser report, and the data that a page of them holds."""

import base64
import json
import re
import zlib

import harness
from harness import SOURCE, Trace, built, reeftrace

GPU_TRACE = Trace(SOURCE / "examples" / "jacobi-gpu-trace")
# What that program counted itself.
GPU_ANSWERS = dict(line.split() for line in (SOURCE / "examples" / "jacobi-gpu-trace.txt").read_text().splitlines())


def write_page(path, *traces, options=()):
    """Of one trace, or the comparison of two."""
    command = "analyze" if len(traces) == 1 else "diff"
    done = reeftrace(command, *(trace.path for trace in traces), "--format", "html", "-o", path, *options)
    assert done.stdout == ""
    return path


def data_of(page, kind):
    """The elements of the class `run`, `timeline` or `comparison`."""
    packed = re.findall(f'<script type="text/plain" class="{kind}">(.*)</script>', page.read_text())
    return [json.loads(zlib.decompress(base64.b64decode(text))) for text in packed]


def trace_late(folder):
    return harness.trace(folder, built("tests/browser/late"), launcher=harness.open_mpi(2), cwd=folder.parent)


def trace_named(folder, names, *arguments):
    (folder.parent / "names").write_bytes(b"".join(name + b"\n" for name in names))
    return harness.trace(folder, built("tests/browser/named"), "names", *arguments, cwd=folder.parent)
