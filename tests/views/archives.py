"""Plain archives as Python's otf2 reads them, and what a view of one should hold."""

import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

import pytest

from harness import OTF2CHECK, SOURCE, installed, reeftrace, run
from mpi.libraries import new_folder
from test_otf2check import SAMPLES

otf2 = pytest.importorskip("otf2")

# In version 3.0.2 this class inherits the fields of a plain communicator, and so fails on every intercommunicator.
if len(otf2.definitions.InterComm._fields) > 5:
    otf2.definitions.InterComm._fields = otf2.definitions.InterComm._fields[:1] + otf2.definitions.InterComm._fields[4:]

GPU_TRACE = SOURCE / "examples" / "jacobi-gpu-trace"
END = 2 ** 63


def sample(name):
    return SAMPLES / name if SAMPLES.is_dir() else pytest.skip(f"no sample archives in {SAMPLES}")


def calls(trace):
    """Regions of one name count together."""
    return sum((Counter({row["name"]: row["calls"]}) for row in trace["regions"]), Counter())


@cache
def rank_of(location):
    """By the name, which a rank keeps in every view. None for a helper."""
    group = location.group.creating_location_group or location.group
    named = re.fullmatch(r"(?:MPI Rank|Process) (\d+)", group.name)
    return named and int(named[1])


def members(comm):
    return [rank_of(location) for group in sides(comm) for location in group.members]


def sides(comm):
    return [comm.groupA, comm.groupB] if hasattr(comm, "groupA") else [comm.group]


def peer(comm, own, number):
    ranks = [[rank_of(location) for location in group.members] for group in sides(comm)]
    return (ranks[-1] if own in ranks[0] else ranks[0])[number] if ranks[0] else own


@dataclass(frozen=True, order=True)
class Message:
    sender: int
    receiver: int
    tag: int
    sent: int
    received: int
    bytes_sent: int
    bytes_received: int


class Archive:
    def __init__(self, folder):
        self.anchor = folder / "traces.otf2"
        self.visits = Counter()  # of (rank, location, region, depth, begin, end)
        self.values = defaultdict(list)  # (time, value) by rank, location and counter
        self.collectives = defaultdict(lambda: defaultdict(list))  # (begin, end, kind, root) by communicator and rank
        self.kinds = Counter()
        self.times = []
        self._open = defaultdict(list)
        self._begun = {}
        self._sends, self._receives = defaultdict(list), defaultdict(list)
        with otf2.reader.open(str(self.anchor)) as archive:
            self.ranks = sorted(rank_of(each) for each in archive.definitions.locations if each.name == "Master thread"
                                and rank_of(each) is not None)
            for location, event in archive.events:
                self._see(location, type(event).__name__, event)

    def _see(self, location, kind, event):
        rank, stack = rank_of(location), self._open[location]
        self.kinds[kind] += 1
        self.times.append(event.time)
        if kind == "Enter":
            stack.append(event.time)
        elif kind == "Leave":
            name = event.region.name.removesuffix(" (sampled)")
            self.visits[rank, location.name, name, len(stack) - 1, stack.pop(), event.time] += 1
        elif kind == "Metric":
            self.values[rank, location.name, event.metric.members[0].name].append((event.time, event.values[0]))
        elif kind in ("MpiSend", "MpiIsend"):
            route = event.communicator, rank, peer(event.communicator, rank, event.receiver), event.msg_tag
            self._sends[route].append((event.time, event.msg_length))
        elif kind in ("MpiRecv", "MpiIrecv"):
            route = event.communicator, peer(event.communicator, rank, event.sender), rank, event.msg_tag
            posted = self._begun.pop((rank, event.request_id))[0] if kind == "MpiIrecv" else len(self.times)
            self._receives[route].append((posted, event.time, event.msg_length))
        elif kind in ("MpiIrecvRequest", "NonBlockingCollectiveRequest", "MpiCollectiveBegin"):
            self._begun[rank, getattr(event, "request_id", location)] = len(self.times), event.time
        elif kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
            begin = self._begun.pop((rank, getattr(event, "request_id", location)))[1]
            root = peer(event.communicator, rank, event.root) if event.root < 2 ** 31 else None
            owner = None if members(event.communicator) else rank
            part = begin, event.time, str(event.collective_op), root
            self.collectives[event.communicator, owner][rank].append(part)

    def messages(self):
        """Paired as MPI does, by the order of posting."""
        return sorted(Message(*route[1:], sent, received, length, received_length)
                      for route, sends in self._sends.items()
                      for (sent, length), (_, received, received_length) in zip(sends, sorted(self._receives[route])))

    def operations(self):
        """For each collective operation, the communicator's members and their (rank, begin, end, kind, root)."""
        for (comm, owner), by_rank in self.collectives.items():
            parts = [[(rank, *part) for part in sorted(parts)] for rank, parts in sorted(by_rank.items())]
            assert len({len(each) for each in parts}) == 1
            for operation in zip(*parts):
                yield members(comm) or [owner], operation

    def quantile(self, share):
        """A time between two events, with that share of all before it."""
        at = bisect_left(self.times, self.times[int(share * len(self.times))] + 1)
        while self.times[at] - self.times[at - 1] < 2:
            at += 1
        return self.times[at] - 1


@dataclass
class View:
    ranks: tuple = None
    begin: int = 0
    end: int = END

    def options(self):
        return [*(["--ranks", ",".join(map(str, self.ranks))] if self.ranks else []),
                "--from", f"{self.begin}ns", *(["--until", f"{self.end}ns"] if self.end < END else [])]

    def holds(self, rank, *times):
        return (not self.ranks or rank in self.ranks) and all(self.begin <= time <= self.end for time in times)

    def visits(self, whole):
        return Counter((*place, max(begin, self.begin), min(end, self.end))
                       for *place, begin, end in whole.visits.elements()
                       if self.holds(place[0]) and begin <= self.end and end >= self.begin)

    def messages(self, whole):
        return [each for each in whole.messages()
                if self.holds(each.sender, each.sent) and self.holds(each.receiver, each.received)]


def check(anchor, *options):
    """What the strict checker counts in a view, in which nothing may lack an end."""
    counted = json.loads(run(OTF2CHECK, "--counts", *options, anchor).stdout)
    assert (counted["unmatched"], counted["pending_requests"]) == (0, 0)
    return counted


def export(trace, *options):
    folder = new_folder()
    reeftrace("export", trace, "-o", folder, *options)
    return folder


@cache
def whole_export(trace):
    return Archive(export(trace, "--no-markers"))


def without_samples(visits):
    return Counter({visit: count for visit, count in visits.items() if not visit[1].endswith(": samples")})


def markers(anchor):
    """(location, category, begin, end, text) of each, as OTF2's own tool shows them."""
    found = []
    for line in run(installed("otf2-marker"), anchor).stdout.splitlines():
        if line.startswith("MARKER_DEF"):
            category = re.search(r'Category: "(\w+)"', line)[1]
        elif marker := re.search(r'Time: (\d+), Duration:? (\d+), Scope: LOCATION:(\d+), Text: "(.*)"', line):
            found.append((int(marker[3]), category, int(marker[1]), int(marker[1]) + int(marker[2]), marker[4]))
    return found
