"""Made-up jobs, event by event. They become traces through scripted.c."""

import subprocess
from collections import defaultdict

from harness import Trace, built, environment

NONE = 2**32 - 1
ENTER, LEAVE, SEND, ISEND, ISEND_COMPLETE, IRECV_REQUEST, RECV, IRECV = range(12, 20)
COLLECTIVE_BEGIN, COLLECTIVE_END, PUT, GET, COPY_COMPLETE = 22, 23, 46, 47, 49
COLLECTIVE_REQUEST, COLLECTIVE_COMPLETE = 85, 86
PEER, TAG, COMM, OPERATION, CORRELATION, FROM_MEMORY, TO_MEMORY = 0, 1, 2, 3, 6, 16, 17
CALLS, INSIDE, STREAM, EVENT = 20, 21, 29, 30
OPERATIONS = {"MPI_Barrier": 0, "MPI_Bcast": 1, "MPI_Allreduce": 11, "MPI_Iallreduce": 11, "MPI_Reduce": 12}
MEMORIES = ["host", "pinned", "device"]
WORLD, COPIES = 0, 1
START = 10**9
THREAD = 99


class Job:
    """A location is (rank, 0) or (rank, THREAD) for a thread, and (rank, n) for the stream n. Each rank has a GPU."""

    def __init__(self, ranks, tick_ns=1):
        self.ranks, self.tick_ns = ranks, tick_ns
        self.events = defaultdict(list)
        self.regions = {}
        self.devices = {rank: rank for rank in range(ranks)}
        self.node_gpus = 0
        self.correlation = 0

    def event(self, location, time, kind, *fields, attributes=None):
        self.events[location].append((time, kind, *fields, *(f"{k}={v}" for k, v in (attributes or {}).items())))

    def region(self, location, name, begin, end, inside=(), entering=None, leaving=None):
        """`inside` lists (time, kind, fields, attributes)."""
        file, paradigm = (("CUDA_KERNEL", 5) if location[1] not in (0, THREAD) else
                          ("MPI", 4) if name.startswith("MPI_") else
                          ("CUDART", 5) if name.startswith("cuda") else ("USER", 1))
        number = self.regions.setdefault((name, file, paradigm), len(self.regions))
        self.event(location, begin, ENTER, number, attributes=entering)
        for time, kind, fields, attributes in inside:
            self.event(location, time, kind, *fields, attributes=attributes)
        self.event(location, end, LEAVE, number, attributes=leaving)

    def collective(self, rank, name, begin, end, root=NONE):
        operation = OPERATIONS[name]
        self.region((rank, 0), name, begin, end, [
            (begin, COLLECTIVE_BEGIN, (), {COMM: WORLD, OPERATION: operation, PEER: root}),
            (end, COLLECTIVE_END, (operation, WORLD, root, 8, 8), None)])

    def call_cuda(self, rank, name, begin, end, thread=0, **leaving):
        """Returns the call's correlation id."""
        self.correlation += 1
        self.region((rank, thread), name, begin, end, entering={CORRELATION: self.correlation},
                    leaving={{"stream": STREAM, "event": EVENT}[key]: value for key, value in leaving.items()})
        return self.correlation

    def kernel(self, stream, name, begin, end, correlation):
        self.region(stream, name, begin, end, entering={CORRELATION: correlation})

    def copy(self, stream, source, target, size, begin, end, correlation):
        self.event(stream, begin, GET if target == "device" else PUT, 0, 0, size, 0, attributes={
            CORRELATION: correlation, FROM_MEMORY: MEMORIES.index(source), TO_MEMORY: MEMORIES.index(target)})
        self.event(stream, end, COPY_COMPLETE, 0, 0)

    def _process(self, rank, end):
        yield from ("process", f"define 1 {100 + rank} 1 0 {rank} {self.ranks}|node|boot|made-up",
                    f"define 2 {START} {START} {START}", f"define 3 {rank} {self.ranks}", f"define 13 {WORLD} 0")
        for (name, file, paradigm), number in self.regions.items():
            yield f"define 6 {number} 1 {paradigm}|{name}|{file}"
        streams = sorted(n for owner, n in self.events if owner == rank and n not in (0, THREAD))
        if streams:
            yield from (f"define 10 0 132 64 32|GPU|GPU-{self.devices[rank]}", "define 11 1 0 99",
                        f"define 13 {COPIES} 4 {NONE} 0 {NONE} {NONE}", f"define 15 0 {COPIES} 0",
                        f"define 32 {self.node_gpus} {self.node_gpus}")
            yield from (f"define 5 {number}|{name}" for number, name in enumerate(MEMORIES))
            yield from (f"define 9 {n} 0 1 {n} 0 1" for n in streams)
        threads = [(THREAD, len(streams) + 1)] if (rank, THREAD) in self.events else []
        yield from (f"define 7 {location} 1000" for _, location in threads)
        for n, location in [(0, 0), *zip(streams, streams), *threads]:
            first = START + (self.events[rank, n][0][0] * self.tick_ns if n == THREAD else 0)
            yield f"stream {location} {int(n in streams)} {first}"
            for time, *words in self.events[rank, n]:
                yield " ".join(map(str, ["event", START + time * self.tick_ns, *words]))
        last = START + end * self.tick_ns
        yield f"define 2 {last} {last} {last} 7"

    def write(self, folder, ends):
        """All ranks begin at 0."""
        script = "\n".join(line for rank, end in enumerate(ends) for line in self._process(rank, end))
        subprocess.run([built("tests/explain/scripted"), folder], input=script + "\n", text=True, check=True,
                       env=environment())
        return Trace(folder)
