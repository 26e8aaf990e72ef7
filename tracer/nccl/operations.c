// NCCL's collectives, sends and receives. They become one-sided records on the communicator's window: a call
// only queues its work, so its times say nothing about when the peer's half happens.
#include "tracer/cuda/memory.h"
#include "tracer/nccl/communicators.h"
#include "tracer/nccl/library.h"

#include <otf2/OTF2_Events.h>

enum { SEND = 100, RECEIVE, NO_PEER = -1 };

struct operation {
    const char *name;
    int kind; // an OTF2_CollectiveOp, SEND or RECEIVE
    const void *from;
    const void *to;
    size_t count;
    int type;
    int peer; // or root
    void *comm;
};

static uint64_t block_bytes(const struct operation *operation)
{
    // By ncclDataType_t. Later types are of 8 bits or fewer.
    static const uint8_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
    return operation->count * ((size_t)operation->type < sizeof sizes ? sizes[operation->type] : 1);
}

static OTF2_RegionRole role_of(int kind)
{
    if (kind == OTF2_COLLECTIVE_OP_BCAST || kind == OTF2_COLLECTIVE_OP_SCATTER)
        return OTF2_REGION_ROLE_COLL_ONE2ALL;
    if (kind == OTF2_COLLECTIVE_OP_REDUCE || kind == OTF2_COLLECTIVE_OP_GATHER)
        return OTF2_REGION_ROLE_COLL_ALL2ONE;
    return kind >= SEND ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_COLL_ALL2ALL;
}

// The Enter says what the call is about, in case it never returns.
static struct reef_nccl_call begin(const struct operation *operation)
{
    struct reef_nccl_call call = reef_nccl_prepare(operation->name, role_of(operation->kind));
    struct reef_nccl_comm comm =
        call.thread ? reef_nccl_comm_of(operation->comm, false) : (struct reef_nccl_comm){0};
    if (comm.size > 0) {
        uint8_t *list = reef_pen_attributes(&call.pen);
        reef_pen_attribute(&call.pen, list, REEF_ATTRIBUTE_COMM, comm.id);
        if (operation->peer != NO_PEER)
            reef_pen_attribute(&call.pen, list, REEF_ATTRIBUTE_PEER, (uint32_t)operation->peer);
        reef_pen_end(&call.pen, list);
    }
    reef_nccl_enter(&call);
    return call;
}

// Sizes count every pairwise transfer, as those of MPI's collectives do.
static void write_collective(struct reef_pen *pen, const struct operation *operation,
                             struct reef_nccl_comm comm)
{
    OTF2_RegionRole role = role_of(operation->kind);
    uint64_t block = block_bytes(operation);
    uint64_t all =
        operation->peer == NO_PEER || (uint32_t)operation->peer == comm.rank ? comm.size * block : 0;
    uint64_t sent = role == OTF2_REGION_ROLE_COLL_ALL2ONE ? block : all;
    uint64_t received = role == OTF2_REGION_ROLE_COLL_ONE2ALL ? block : all;
    reef_pen_end(pen, reef_pen_begin(pen, REEF_RMA_COLLECTIVE_BEGIN));
    reef_memory_annotate(pen, sent ? operation->from : NULL, received ? operation->to : NULL);
    REEF_WRITE(pen, REEF_RMA_COLLECTIVE_END, (uint64_t)operation->kind, OTF2_RMA_SYNC_LEVEL_NONE, comm.window,
               (uint32_t)operation->peer, sent, received);
}

// The sender draws the arrow, so a receive only has attributes on its Leave.
static void write_receive(struct reef_pen *pen, const struct operation *operation, struct reef_nccl_comm comm)
{
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_COMM, comm.id);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_BYTES, block_bytes(operation));
    if (reef_memory_is_followed)
        reef_memory_describe(pen, list, NULL, operation->to);
    reef_pen_end(pen, list);
}

static int end(struct reef_nccl_call *call, const struct operation *operation, int result)
{
    bool worked = reef_nccl_returned(call, result) && call->thread;
    struct reef_nccl_comm comm =
        worked ? reef_nccl_comm_of(operation->comm, result == REEF_NCCL_SUCCESS) : (struct reef_nccl_comm){0};
    if (comm.size > 0 && operation->kind == SEND) {
        reef_memory_annotate(&call->pen, operation->from, NULL);
        REEF_WRITE(&call->pen, REEF_RMA_PUT, comm.window, (uint32_t)operation->peer, block_bytes(operation),
                   call->thread->location);
        REEF_WRITE(&call->pen, REEF_RMA_COMPLETE_BLOCKING, comm.window, call->thread->location);
    } else if (comm.size > 0 && operation->kind == RECEIVE) {
        write_receive(&call->pen, operation, comm);
    } else if (comm.size > 0) {
        write_collective(&call->pen, operation, comm);
    }
    return reef_nccl_leave(call, result);
}

#define UNWRAP(...) __VA_ARGS__
#define WRAP(name, kind, from, to, peer, parameters, arguments)                              \
    REEF_EXPORT int name(UNWRAP parameters, void *comm, void *stream)                        \
    {                                                                                        \
        const struct operation operation = {#name, kind, from, to, count, type, peer, comm}; \
        struct reef_nccl_call call = begin(&operation);                                      \
        return end(&call, &operation, REEF_NCCL_REAL(name)(UNWRAP arguments, comm, stream)); \
    }
#define BUFFERS const void *from, void *to, size_t count, int type
#define COLLECTIVE(name, kind, root, parameters, arguments) \
    WRAP(name, OTF2_COLLECTIVE_OP_##kind, from, to, root, parameters, arguments)

// clang-format off
COLLECTIVE(ncclAllReduce, ALLREDUCE, NO_PEER, (BUFFERS, int op), (from, to, count, type, op))
COLLECTIVE(ncclReduceScatter, REDUCE_SCATTER_BLOCK, NO_PEER, (BUFFERS, int op), (from, to, count, type, op))
COLLECTIVE(ncclAllGather, ALLGATHER, NO_PEER, (BUFFERS), (from, to, count, type))
COLLECTIVE(ncclAlltoAll, ALLTOALL, NO_PEER, (BUFFERS), (from, to, count, type))
COLLECTIVE(ncclReduce, REDUCE, root, (BUFFERS, int op, int root), (from, to, count, type, op, root))
COLLECTIVE(ncclGather, GATHER, root, (BUFFERS, int root), (from, to, count, type, root))
COLLECTIVE(ncclScatter, SCATTER, root, (BUFFERS, int root), (from, to, count, type, root))
COLLECTIVE(ncclBroadcast, BCAST, root, (BUFFERS, int root), (from, to, count, type, root))
WRAP(ncclBcast, OTF2_COLLECTIVE_OP_BCAST, to, to, root, (void *to, size_t count, int type, int root), (to, count, type, root))
WRAP(ncclSend, SEND, from, NULL, peer, (const void *from, size_t count, int type, int peer), (from, count, type, peer))
WRAP(ncclRecv, RECEIVE, NULL, to, peer, (void *to, size_t count, int type, int peer), (to, count, type, peer))
// clang-format on
