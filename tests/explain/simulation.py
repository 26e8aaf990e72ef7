"""Plays a random MPI+CUDA program, and keeps the truth about each call beside the job's events."""

import random
from dataclasses import dataclass, field

from explain import script

TICK_NS = 100


@dataclass
class Stretch:
    """A region's visit. The lists hold (time, location, kind of wait) for what the call depends on."""
    location: tuple
    name: str
    begin: int
    end: int
    needed: list = field(default_factory=list)
    receivers: list = field(default_factory=list)
    possible: list = field(default_factory=list)
    launch: "Stretch" = None


class Simulation:
    def __init__(self, seed, faster=None, eager=False, ranks=None, length=60):
        """`faster` divides the time of regions and kernels by their names. With `eager` no send waits."""
        self.random = random.Random(seed)
        self.ranks = ranks or self.random.randint(2, 5)
        self.faster, self.eager = faster or {}, eager
        self.job = script.Job(self.ranks, TICK_NS)
        self.stretches = []
        self.now = [0] * self.ranks
        self.last_kernel = [None] * self.ranks
        self.request = 0
        moves = [self.compute] * 5 + [self.launch] * 3 + [
            self.message, self.message, self.exchange, self.collective, self.overlapped_collective, self.poll,
            self.synchronize, self.synchronize]
        for _ in range(length):
            self.random.choice(moves)()
        for rank in range(self.ranks):
            self.synchronize(rank)
        self.ends = [self.after((rank, 0), self.now[rank]) for rank in range(self.ranks)]

    def after(self, location, time, least=1):
        """Each location has times of its own, so that no two events coincide."""
        time += least
        return time + (2 * location[0] + location[1] - time) % (2 * self.ranks)

    def soon(self, rank, time=0):
        return self.after((rank, 0), max(time, self.now[rank]), self.random.randint(1, 30))

    def note(self, rank, name, begin, end):
        self.now[rank] = end
        self.stretches.append(Stretch((rank, 0), name, begin, end))
        return self.stretches[-1]

    def call(self, rank, name, begin, end, inside=(), **attributes):
        self.job.region((rank, 0), name, begin, end, inside, **attributes)
        return self.note(rank, name, begin, end)

    def length_of(self, name):
        return round(self.random.randint(10, 1500) / self.faster.get(name, 1))

    def compute(self, rank=None):
        rank = self.random.randrange(self.ranks) if rank is None else rank
        name, begin = self.random.choice(["solve", "mix", "tidy"]), self.soon(rank)
        self.call(rank, name, begin, self.after((rank, 0), begin, self.length_of(name)))

    def message(self):
        source, target = self.random.sample(range(self.ranks), 2)
        sent, posted = self.soon(source), self.soon(target)
        waits = self.random.random() < 0.5 and not self.eager
        left, received = self.soon(source, max(sent, posted * waits)), self.soon(target, max(sent, posted))
        send = self.call(source, "MPI_Send", sent, left, [(sent, script.SEND, (target, 0, 7, 8), None)])
        receive = self.call(target, "MPI_Recv", posted, received, [(received, script.RECV, (source, 0, 7, 8), None)])
        send.receivers.append((posted, receive.location, "late_receiver"))
        receive.needed.append((sent, send.location, "late_sender"))

    def post(self, rank, name, kind, *fields, attributes=None):
        self.request += 1
        begin = self.soon(rank)
        record = (begin, kind, (*fields, self.request), attributes)
        return self.call(rank, name, begin, self.soon(rank, begin), [record]), self.request

    def post_receive(self, rank, source):
        return self.post(rank, "MPI_Irecv", script.IRECV_REQUEST,
                         attributes={script.PEER: source, script.TAG: 3, script.COMM: 0})

    def exchange(self):
        """A ring of some ranks, who compute between posting and waiting."""
        ring = self.random.sample(range(self.ranks), self.random.randint(2, self.ranks))
        before = {rank: ring[i - 1] for i, rank in enumerate(ring)}
        behind = {source: rank for rank, source in before.items()}
        receives = {rank: self.post_receive(rank, before[rank]) for rank in ring}
        sends = {rank: self.post(rank, "MPI_Isend", script.ISEND, behind[rank], 0, 3, 8) for rank in ring}
        waits = {}
        for rank in ring:
            if self.random.random() < 0.5:
                self.compute(rank)
            begin = self.soon(rank)
            end = self.soon(rank, max(begin, sends[before[rank]][0].begin))
            waits[rank] = self.call(rank, "MPI_Waitall", begin, end, [
                (end, script.IRECV, (before[rank], 0, 3, 8, receives[rank][1]), None),
                (end, script.ISEND_COMPLETE, (sends[rank][1],), None)])
        for rank, wait in waits.items():
            source, target = before[rank], behind[rank]
            wait.needed.append((sends[source][0].begin, (source, 0), "late_sender"))
            wait.receivers.append((receives[target][0].begin, (target, 0), "late_receiver"))
            wait.possible += [(waits[source].begin, (source, 0), "late_sender"),
                              (waits[target].begin, (target, 0), "late_receiver")]

    def poll(self):
        source, target = self.random.sample(range(self.ranks), 2)
        request = self.post_receive(target, source)[1]
        sent = self.soon(source)
        self.call(source, "MPI_Send", sent, self.soon(source, sent), [(sent, script.SEND, (target, 0, 3, 8), None)]) \
            .receivers.append((self.stretches[-2].begin, (target, 0), "late_receiver"))
        begin = self.soon(target)
        failed = self.soon(target, max(begin, sent))
        end = self.soon(target, failed)
        self.job.region((target, 0), "MPI_Test", begin, failed, leaving={script.CALLS: 50, script.INSIDE: 50})
        self.job.region((target, 0), "MPI_Test", failed, end, [(end, script.IRECV, (source, 0, 3, 8, request), None)])
        self.note(target, "MPI_Test", begin, end).needed.append((sent, (source, 0), "late_sender"))
        self.stretches[-2].possible.append((failed, (target, 0), "late_receiver"))

    def collective(self):
        name, root = self.random.choice(["MPI_Allreduce", "MPI_Bcast", "MPI_Reduce"]), self.random.randrange(self.ranks)
        entries = [(self.soon(rank), (rank, 0), "collective") for rank in range(self.ranks)]
        for rank, (begin, _, _) in enumerate(entries):
            needed = {"MPI_Allreduce": entries, "MPI_Bcast": [entries[root]],
                      "MPI_Reduce": entries if rank == root else []}[name]
            end = self.soon(rank, max([begin, *(time for time, _, _ in needed)]))
            self.job.collective(rank, name, begin, end, script.NONE if name == "MPI_Allreduce" else root)
            call = self.note(rank, name, begin, end)
            call.needed, call.possible = needed, entries

    def overlapped_collective(self):
        operation = script.OPERATIONS["MPI_Iallreduce"]
        starts = [self.post(rank, "MPI_Iallreduce", script.COLLECTIVE_REQUEST,
                            attributes={script.COMM: 0, script.OPERATION: operation}) for rank in range(self.ranks)]
        entries = [(call.begin, call.location, "collective") for call, _ in starts]
        for rank, (_, request) in enumerate(starts):
            self.compute(rank)
            begin = self.soon(rank)
            end = self.soon(rank, max(begin, max(entries)[0]))
            self.call(rank, "MPI_Wait", begin, end, [
                (end, script.COLLECTIVE_COMPLETE, (operation, 0, script.NONE, 8, 8, request), None)]).needed = entries

    def launch(self):
        rank, name = self.random.randrange(self.ranks), self.random.choice(["stencil", "reduce"])
        begin = self.soon(rank)
        call = self.note(rank, "cudaLaunchKernel", begin, self.soon(rank, begin))
        correlation = self.job.call_cuda(rank, call.name, call.begin, call.end)
        earlier = self.last_kernel[rank]
        start = self.after((rank, 1), max(call.end, earlier.end if earlier else 0), self.random.randint(1, 30))
        kernel = Stretch((rank, 1), name, start, self.after((rank, 1), start, self.length_of(name)), launch=call)
        self.job.kernel(kernel.location, name, kernel.begin, kernel.end, correlation)
        self.stretches.append(kernel)
        self.last_kernel[rank] = kernel

    def synchronize(self, rank=None):
        rank = self.random.randrange(self.ranks) if rank is None else rank
        kernel, begin = self.last_kernel[rank], self.soon(rank)
        call = self.note(rank, "cudaStreamSynchronize", begin, self.soon(rank, max(begin, kernel.end if kernel else 0)))
        self.job.call_cuda(rank, call.name, call.begin, call.end, stream=1)
        call.needed = [(kernel.end, kernel.location, "gpu_sync")] if kernel else []

    def write(self, folder):
        return self.job.write(folder, self.ends)
