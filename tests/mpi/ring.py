"""Passes a buffer and a pickled object around a ring."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
following, previous = (world.rank + 1) % world.size, (world.rank - 1) % world.size

received = array("i", [-1] * 8)
request = world.Irecv(received, source=MPI.ANY_SOURCE, tag=1)
world.Send(array("i", [world.rank] * 3), dest=following, tag=1)
request.Wait()
assert received[2] == previous

request = world.isend({"from": 0}, dest=following, tag=2)
assert world.recv(source=previous, tag=2) == {"from": 0}
request.wait()

world.Allreduce(MPI.IN_PLACE, [received, 2, MPI.INT])
assert received[0] == 3
if world.rank == 0:
    print(len(MPI.pickle.dumps({"from": 0})))
