"""Traced MPI jobs, and the checks that hold for every sound one."""

from collections import Counter
from functools import cache, cached_property

from harness import run, trace
from mpi.libraries import RANKS, job_environment, launcher, new_folder, scenario_program
from mpi.records import read_records

SENDS = ("MPI_SEND", "MPI_ISEND")
RECEIVES = ("MPI_RECV", "MPI_IRECV")


def read_account(folder):
    """What a scenario's ranks say they did: a list of words for each line."""
    lines = [line for rank in range(RANKS) for line in (folder / f"account.{rank}").read_text().splitlines()]
    return [[int(word) if word.isdigit() else word for word in line.split()] for line in lines]


class Job:
    def __init__(self, library, *command, status=0, **variables):
        self.folder = new_folder()
        self.trace = trace(self.folder / "trace", *command, launcher=launcher(library), status=status,
                           env=job_environment(**variables), cwd=self.folder)

    @cached_property
    def exported(self):
        return self.trace.export()

    @cached_property
    def _records(self):
        assert self.exported["events"] > 0
        return read_records(self.trace.anchor)

    def records(self, *kinds, rank=None):
        return [each for each in self._records if each.kind in kinds and rank in (None, each.rank)]

    def noted(self, topic):
        return [tuple(line[1:]) for line in read_account(self.folder) if line[0] == topic]

    def noted_calls(self):
        return sum((Counter({name: count}) for name, count in self.noted("calls")), Counter())

    def sent(self):
        return Counter((each.rank, each.reference("Receiver"), each["Tag"], each["Length"])
                       for each in self.records(*SENDS))

    def received(self):
        return Counter((each.reference("Sender"), each.rank, each["Tag"], each["Length"])
                       for each in self.records(*RECEIVES))

    def assert_sound(self):
        assert self.trace.losses() == {}
        summary = self.trace["run"]
        assert (summary["complete"], summary["ranks"]) == (True, RANKS)
        assert (summary["unmatched_messages"], summary["unmatched_collectives"]) == (0, 0)
        assert self.trace["stuck"] == []
        for flaw in "unmatched", "received_before_sent", "pending_requests":
            assert self.exported[flaw] == 0, flaw

    def assert_messages(self, messages):
        """Takes a (sender, receiver, tag, bytes) for each message."""
        assert self.sent() == Counter(messages)
        assert self.received() == Counter(messages)
        table = {}
        for sender, receiver, _, size in messages:
            count, total = table.get((sender, receiver), (0, 0))
            table[sender, receiver] = (count + 1, total + size)
        assert self.trace.messages() == table

    def mpi_calls(self):
        return {row["name"]: row["calls"] for row in self.trace["regions"] if row["paradigm"] == "mpi"}

    def assert_as_noted(self):
        self.assert_sound()
        assert self.mpi_calls() == self.noted_calls()
        self.assert_messages(self.noted("message"))


@cache
def scenario(library, name):
    return Job(library, scenario_program(library), name)


def untraced_account(library, name):
    folder = new_folder()
    run(*launcher(library), scenario_program(library), name, env=job_environment(), cwd=folder)
    return read_account(folder)
