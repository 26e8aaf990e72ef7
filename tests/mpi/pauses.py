"""What must hold where the collector pauses, for a full block, next to a poll."""

from collections import defaultdict

from mpi.records import read_records


def assert_true_to_time_around_pauses(anchor, poll, least_ns):
    """For a program whose polls take at least `least_ns` each, and alternate with other calls."""
    lanes = defaultdict(list)
    for record in read_records(anchor):
        if record.kind in ("ENTER", "LEAVE", "BUFFER_FLUSH"):
            lanes[record.location].append(record)
    polls_after_pauses = 0
    for lane in lanes.values():
        for before, enter, leave, next_leave in zip(lane, lane[1:], lane[2:], lane[4:]):
            if (enter.kind, enter.call) == ("ENTER", poll):
                polls_after_pauses += before.kind == "BUFFER_FLUSH"
                assert leave.time - enter.time >= least_ns, "the poll's time went into the pause"
                assert next_leave.time > leave.time, "the poll ends after the next call"
    assert polls_after_pauses >= 2
