"""Puts SQL queries to Perfetto's own trace processor, which runs under Node.js."""

import os
import struct
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT, installed

# The fields and values of its remote calls.
CALL, SEQUENCE, METHOD, TRACE_DATA, QUERY, APPEND_RESULT, RESULT = 1, 1, 2, 101, 103, 201, 203
APPEND, FINALIZE, RUN_QUERY = 1, 2, 3
COLUMN, ERROR, BATCH = 1, 2, 3
TYPES, INTEGERS, REALS, TEXTS, IS_LAST = 1, 2, 3, 5, 6
NULL, INTEGER, REAL, TEXT = 1, 2, 3, 4


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def read_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def fields(data):
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        yield key >> 3, value


def integers(data):
    at = 0
    while at < len(data):
        number, at = read_varint(data, at)
        yield number - (number >> 63 << 64)


def cells(batch):
    values = {INTEGER: integers(batch.get(INTEGERS, b"")),
              REAL: (each[0] for each in struct.iter_unpack("<d", batch.get(REALS, b""))),
              TEXT: iter(batch.get(TEXTS, b"").decode().split("\0"))}
    return [None if kind == NULL else next(values[kind]) for kind in batch.get(TYPES, b"")]


def tables(answers):
    columns, values = 0, []
    for _, answer in fields(answers):
        assert not dict(fields(dict(fields(answer)).get(APPEND_RESULT, b""))).get(ERROR)
        for number, value in fields(dict(fields(answer)).get(RESULT, b"")):
            assert number != ERROR, value
            columns += number == COLUMN
            batch = dict(fields(value)) if number == BATCH else {}
            values += cells(batch)
            if batch.get(IS_LAST):
                yield [tuple(values[at:at + columns]) for at in range(0, len(values), columns)]
                columns, values = 0, []


def engine_folder():
    prefix = os.environ.get("REEFTRACE_TEST_PERFETTO") or pytest.skip("REEFTRACE_TEST_PERFETTO is not set")
    return next(Path(prefix).rglob("trace_processor.wasm")).parent


def query(path, *statements):
    """The rows of each statement, for a trace that Perfetto loads without any complaint."""
    complaints = "select name, value from stats where value > 0 and severity != 'info' " \
                 "or value > 0 and name in ('misplaced_end_event', 'flow_no_enclosing_slice')"
    calls = [field(METHOD, APPEND) + field(TRACE_DATA, path.read_bytes()), field(METHOD, FINALIZE)]
    calls += [field(METHOD, RUN_QUERY) + field(QUERY, field(1, each.encode())) for each in (complaints, *statements)]
    node = [installed("node"), "--no-wasm-tier-up", "--no-wasm-dynamic-tiering"]  # or it optimises for seconds
    done = subprocess.run([*node, Path(__file__).with_name("engine.js"), engine_folder()], timeout=TIMEOUT,
                          input=b"".join(field(CALL, field(SEQUENCE, at) + call) for at, call in enumerate(calls)),
                          capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:]
    found, *results = tables(done.stdout)
    assert found == []
    return results
