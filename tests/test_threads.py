"""Joins: a region for the wait, paired with the end of the right thread, also of one that is cancelled."""

import re

import pytest

from harness import SANITIZED, built, program_environment
from sources.programs import MS, calls, kill_once_ready, play, printed, regions


def threads_in(events, record):
    """(location, sequence number) of each such record."""
    return re.findall(rf"^{record} +(\d+) .* Sequence Count: (\w+)", events, re.MULTILINE)


def test_every_kind_of_join(folder):
    trace = play(folder, "threads", "every_join")
    assert calls(trace, "pthread") == {"pthread_join": 1, "pthread_timedjoin_np": 2, "thrd_join": 1}
    assert regions(trace, "pthread")["pthread_join"]["inclusive_ns"] >= 200 * MS
    events = printed(trace)
    created = [number for _, number in threads_in(events, "THREAD_CREATE")]
    assert len(created) == 5
    assert [number for _, number in threads_in(events, "THREAD_WAIT")] == created[:4]
    assert [number for _, number in threads_in(events, "THREAD_END")][:4] == created[:4]
    assert not {number for _, number in threads_in(events, "THREAD_END")[4:]} & set(created)


def test_reused_handles_are_not_mixed_up(folder):
    events = printed(play(folder, "threads", "reused_handles", 100))
    assert len(threads_in(events, "THREAD_WAIT")) == 303
    assert sorted(threads_in(events, "THREAD_WAIT")) == sorted(threads_in(events, "THREAD_CREATE"))


def test_join_that_never_returns_is_in_the_trace(folder):
    trace = kill_once_ready(folder, built("tests/sources/threads"), "hang")
    assert calls(trace, "pthread") == {"pthread_join": 1}
    assert threads_in(printed(trace), "THREAD_WAIT") == []


LOCKED, UNLOCKING = 1, 2


@pytest.mark.parametrize("moment", [("in_sample", LOCKED), ("in_sample", UNLOCKING), ("in_write", LOCKED),
                                    ("in_write", UNLOCKING), ("before_sample",)], ids=str)
def test_thread_that_is_cancelled_within_the_collector_ends_as_cancelled(folder, moment):
    if SANITIZED and moment[0] == "in_write":
        pytest.skip("AddressSanitizer trips over its own marks on the frames that were unwound")
    trace = play(folder, "cancelled", *moment)
    assert trace.job.stdout == "cancelled\n"
    events = printed(trace)
    assert len(threads_in(events, "THREAD_WAIT")) == 1
    assert threads_in(events, "THREAD_WAIT")[0][1] == threads_in(events, "THREAD_END")[0][1]


def test_fork_and_exit_do_not_become_cancellation_points(folder):
    trace = play(folder, "cancelled", "pending", status=8, env=program_environment(REEFTRACE_QUIET=0))
    assert "the trace is in" in trace.job.stderr
