// As much of NCCL as nccl_calls.c calls, on the fake GPUs. It moves nothing. As the real one does, it
// launches one kernel for each call or outermost group, and calls its own public functions.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the signatures are NCCL's
#include "fake_gpu.h"

#include <nccl.h>
#include <stdlib.h>

struct ncclComm {
    int size;
    int rank;
};

static int group_depth;
static bool has_work;

ncclResult_t ncclGetVersion(int *version)
{
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    *comm = malloc(sizeof **comm);
    **comm = (struct ncclComm){nranks, rank};
    return ncclSuccess;
}

// Only for colours that alternate.
ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm, ncclConfig_t *config)
{
    return ncclCommInitRank(newcomm, comm->size / 2, (ncclUniqueId){0}, comm->rank / 2);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *count)
{
    *count = comm->size;
    return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank)
{
    *rank = comm->rank;
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void)
{
    group_depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    if (--group_depth == 0 && has_work) {
        has_work = false;
        fake_gpu_launch("ncclDevKernel", 0, getenv("FAKE_NCCL_HANGS") ? 1e6 : 2);
    }
    return ncclSuccess;
}

static ncclResult_t enqueue(ncclComm_t comm, int peer)
{
    if (peer >= comm->size)
        return ncclInvalidArgument;
    ncclGroupStart();
    has_work = true;
    return ncclGroupEnd();
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(comm, 0);
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                           int root, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(comm, root);
}

ncclResult_t ncclBcast(void *buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                       cudaStream_t stream)
{
    return ncclBroadcast(buff, buff, count, datatype, root, comm, stream);
}

ncclResult_t ncclReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(comm, root);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    return enqueue(comm, peer);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    return enqueue(comm, peer);
}
// NOLINTEND(misc-unused-parameters)
