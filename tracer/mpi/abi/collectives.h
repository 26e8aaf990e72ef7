// Collective operations, and their sizes as Score-P counts them: every pairwise transfer, the one to
// oneself included unless it is made in place. Sizes are worked out after the call has vouched for the
// arguments, and only from those that count on this rank.
#ifndef REEF_MPI_COLLECTIVES_H
#define REEF_MPI_COLLECTIVES_H

#include "tracer/mpi/abi/starting.h"

#include <otf2/OTF2_Events.h>

// The blocks that go to, or come from, each peer.
struct blocks {
    MPI_Count count;
    const void *counts;
    bool has_large_counts;
    MPI_Datatype type;
    const MPI_Datatype *types;
};
#define SAME(each, of) ((struct blocks){.count = (each), .type = (of)})
#define VARIED(list, of) \
    ((struct blocks){.counts = (list), .has_large_counts = sizeof *(list) > 4, .type = (of)})
#define TYPED(list, of) \
    ((struct blocks){.counts = (list), .has_large_counts = sizeof *(list) > 4, .types = (of)})

static inline MPI_Count count_at(const struct blocks *blocks, uint32_t peer)
{
    if (!blocks->counts)
        return blocks->count;
    return blocks->has_large_counts ? ((const MPI_Count *)blocks->counts)[peer]
                                    : ((const int *)blocks->counts)[peer];
}

REEF_INLINE uint64_t block_bytes(struct reef_call *call, struct blocks blocks, uint32_t peer)
{
    return bytes_of(call, count_at(&blocks, peer), blocks.types ? blocks.types[peer] : blocks.type);
}

REEF_INLINE uint64_t total_bytes(struct reef_call *call, struct blocks blocks, uint32_t peers)
{
    if (!blocks.counts)
        return bytes_of(call, blocks.count * peers, blocks.type);
    uint64_t bytes = 0;
    MPI_Count count = 0;
    for (uint32_t peer = 0; peer < peers; peer++) {
        if (blocks.types)
            bytes += block_bytes(call, blocks, peer);
        else
            count += count_at(&blocks, peer);
    }
    return bytes + bytes_of(call, count, blocks.type);
}

// The bytes of all blocks but, in place, one's own.
REEF_INLINE uint64_t exchanged_bytes(struct reef_call *call, struct blocks blocks, bool in_place)
{
    return total_bytes(call, blocks, call->comm->peers) -
           (in_place ? block_bytes(call, blocks, call->comm->rank) : 0);
}

REEF_INLINE bool describe_collective(struct reef_call *call, OTF2_CollectiveOp operation, MPI_Comm handle,
                                     int root)
{
    call->comm = comm_of(call, handle);
    if (!call->comm)
        return false;
    uint32_t recorded_root = (uint32_t)root < call->comm->peers ? (uint32_t)root : OTF2_COLLECTIVE_ROOT_NONE;
    if (root == MPI_ROOT)
        recorded_root = OTF2_COLLECTIVE_ROOT_SELF;
    else if (root == MPI_PROC_NULL)
        recorded_root = OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    call->collective =
        (struct reef_collective){.operation = operation, .comm = call->comm->id, .root = recorded_root};
    return true;
}

REEF_INLINE void collective_begin(struct reef_call *call, OTF2_CollectiveOp operation, MPI_Comm comm,
                                  int root)
{
    if (!describe_collective(call, operation, comm, root))
        return;
    reef_write_pending_collective(&call->pen, &call->collective);
    reef_pen_end(&call->pen, reef_pen_begin(&call->pen, REEF_MPI_COLLECTIVE_BEGIN));
}

REEF_INLINE bool is_sized(const struct reef_call *call)
{
    return call->comm && call->succeeded;
}

// For the operations that have buffers, once they are sized.
REEF_INLINE void note_buffers(struct reef_call *call, const void *from, const void *to)
{
    if (call->request) {
        call->request->from = from;
        call->request->to = to;
    } else {
        annotate_collective(&call->pen, &call->collective, from, to);
    }
}

REEF_INLINE void collective_end(struct reef_call *call)
{
    struct reef_collective collective = call->collective;
    if (is_sized(call))
        reef_write_collective(&call->pen, REEF_MPI_COLLECTIVE_END, &collective, 0);
}

REEF_INLINE void plan_collective(struct reef_call *call, OTF2_CollectiveOp operation, MPI_Comm comm, int root)
{
    struct reef_request *request = planned_request(call);
    if (request && describe_collective(call, operation, comm, root)) {
        request->parts = REEF_REQUEST_COLLECTIVE;
        request->collective = call->collective;
        request->made_comm = REEF_NONE;
    }
}

REEF_INLINE bool is_root(const struct reef_call *call, int root)
{
    return call->comm->remote_group == REEF_NONE ? (uint32_t)root == call->comm->rank : root == MPI_ROOT;
}

// In an intercommunicator, the root's own side has no blocks: its members name no rank as the root.
REEF_INLINE bool has_own_block(int root)
{
    return root >= 0;
}

REEF_INLINE void size_scatter(struct reef_call *call, int root, struct blocks all, struct blocks own,
                              const void *buffer)
{
    bool in_place = is_root(call, root) && has_own_block(root) && buffer == MPI_IN_PLACE;
    call->collective.sent = is_root(call, root) ? exchanged_bytes(call, all, in_place) : 0;
    call->collective.received = has_own_block(root) && !in_place ? block_bytes(call, own, 0) : 0;
}

REEF_INLINE void size_gather(struct reef_call *call, int root, struct blocks own, struct blocks all,
                             const void *buffer)
{
    size_scatter(call, root, all, own, buffer);
    uint64_t gathered = call->collective.sent;
    call->collective.sent = call->collective.received;
    call->collective.received = gathered;
}

REEF_INLINE void size_bcast(struct reef_call *call, int root, MPI_Count count, MPI_Datatype type)
{
    size_scatter(call, root, SAME(count, type), SAME(count, type), NULL);
}

REEF_INLINE void size_alltoall(struct reef_call *call, struct blocks sent, struct blocks received,
                               const void *buffer)
{
    bool in_place = buffer == MPI_IN_PLACE;
    call->collective.received = exchanged_bytes(call, received, in_place);
    call->collective.sent = in_place ? call->collective.received : exchanged_bytes(call, sent, false);
}

REEF_INLINE void size_allgatherv(struct reef_call *call, struct blocks own, struct blocks all,
                                 const void *buffer)
{
    size_alltoall(call, own, all, buffer);
    if (buffer == MPI_IN_PLACE)
        call->collective.sent = (call->comm->peers - 1) * block_bytes(call, all, call->comm->rank);
}

REEF_INLINE void size_reduce_scatter(struct reef_call *call, struct blocks blocks, const void *buffer)
{
    uint64_t own = block_bytes(call, blocks, call->comm->rank);
    uint64_t spared = buffer == MPI_IN_PLACE ? own : 0;
    call->collective.sent = total_bytes(call, blocks, call->comm->size) - spared;
    call->collective.received = call->comm->peers * own - spared;
}

REEF_INLINE void size_scan(struct reef_call *call, MPI_Count count, MPI_Datatype type, bool includes_self)
{
    uint64_t bytes = bytes_of(call, count, type);
    call->collective.sent = (call->comm->size - call->comm->rank - 1 + includes_self) * bytes;
    call->collective.received = (call->comm->rank + includes_self) * bytes;
}

struct degrees {
    int in;
    int out;
};

static __attribute__((noinline)) struct degrees degrees_of(MPI_Comm comm, int rank)
{
    struct degrees degrees = {0};
    int topology = MPI_UNDEFINED;
    int is_weighted;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART && mpi.Cartdim_get(comm, &degrees.in) == MPI_SUCCESS)
        degrees.out = degrees.in *= 2;
    else if (topology == MPI_GRAPH && mpi.Graph_neighbors_count(comm, rank, &degrees.in) == MPI_SUCCESS)
        degrees.out = degrees.in;
    else if (topology == MPI_DIST_GRAPH)
        mpi.Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &is_weighted);
    return degrees;
}

REEF_INLINE void size_neighbours(struct reef_call *call, MPI_Comm comm, struct blocks sent,
                                 struct blocks received)
{
    struct degrees degrees = degrees_of(comm, (int)call->comm->rank);
    call->collective.sent = total_bytes(call, sent, (uint32_t)degrees.out);
    call->collective.received = total_bytes(call, received, (uint32_t)degrees.in);
}

#endif
