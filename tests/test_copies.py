"""Buffers that stay on the node reach the trace as copies: rare, small, and never misread."""

import shutil
import signal
import struct
import time

from harness import Trace, built, run
from survival.jobs import kinds_of_loss, program, running

ROUNDS = 3000  # leaves a block partly full


def copies(live):
    """Offsets and expanded sizes, read as docs/format.md describes them."""
    data, offset, found = live.read_bytes(), 0, []
    while offset < len(data):
        magic, kind, stored_size, expanded_size = struct.unpack_from("<I4xB3xII", data, offset)
        assert (magic, kind) == (0xFE465289, 4)
        found.append((offset, expanded_size))
        offset += 24 + stored_size
    return found


def test_random_buffers_on_a_disk_that_cuts_writes(tmp_path):
    run(built("tests/codec/mirror-properties"), tmp_path)


def test_waiting_job_copies_little_and_survives_damage(folder, tmp_path):
    began = time.monotonic()
    with running(folder, 1, program("endings"), "sleep", ROUNDS, options=["--buffer-dir", tmp_path / "node"]) as job:
        job.await_line("done")
        job.await_trace(lambda trace: trace.calls().get("MPI_Sendrecv") == ROUNDS)
        [live] = folder.glob("processes/*/*.live")
        with_all_calls = len(copies(live))
        job.await_trace(lambda _: len(copies(live)) >= with_all_calls + 2)
        trace = job.signal_ranks(signal.SIGKILL)
    found = copies(live)
    assert len(found) <= 1 + (time.monotonic() - began) / 2
    assert found[-1][1] < 4000  # the status and the counters, but not the calls again
    assert trace.calls()["MPI_Sendrecv"] == ROUNDS
    assert kinds_of_loss(trace) == {"killed", "buffers_on_node"}

    def with_bit_flipped(offset):
        damaged = shutil.copytree(folder, tmp_path / str(offset))
        data = bytearray(live.read_bytes())
        data[offset] ^= 1
        (damaged / live.relative_to(folder)).write_bytes(data)
        return Trace(damaged)

    # A kill may cut the last copy short. The one before it is then all that is known.
    torn = with_bit_flipped(found[-1][0] + 40)
    assert torn.calls() == trace.calls() and kinds_of_loss(torn) == kinds_of_loss(trace)
    assert torn["run"]["duration_ns"] < trace["run"]["duration_ns"] - 1.9e9
    broken = with_bit_flipped(found[0][0] + 40)
    assert broken.calls()["MPI_Sendrecv"] < ROUNDS
    assert "damaged_frames" in kinds_of_loss(broken)
