// NCCL calls of known sizes on an even number of ranks. Built for the real NCCL and for the fake one.
#include <mpi.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef ON_FAKE_GPU
#include "fake_gpu.h"

static void *set_up(ncclUniqueId *id)
{
    fake_gpu_start(0);
    *id = (ncclUniqueId){"made up"};
    return fake_gpu_allocate(FAKE_DEVICE, 1 << 20);
}

#define synchronize fake_gpu_synchronize
#else
// NCCL refuses two ranks on one GPU, unless it takes them to be on different hosts.
static void *set_up(ncclUniqueId *id)
{
    void *buffer = NULL;
    char host[16];
    snprintf(host, sizeof host, "%d", getpid());
    setenv("NCCL_HOSTID", host, 1);
    if (cudaMalloc(&buffer, 1 << 20) != cudaSuccess || ncclGetUniqueId(id) != ncclSuccess)
        exit(1);
    return buffer;
}

#define synchronize cudaDeviceSynchronize
#endif

static void expect(ncclResult_t wanted, ncclResult_t result)
{
    if (result != wanted) {
        fprintf(stderr, "NCCL answers %d\n", result);
        exit(1);
    }
}

static void communicate(ncclComm_t world, ncclComm_t half, char *buffer, int rank, int size)
{
    char *other = buffer + (1 << 19);
    for (int i = 0; i < 5; i++)
        expect(ncclSuccess, ncclAllReduce(buffer, other, 1000, ncclFloat, ncclSum, world, NULL));
    expect(ncclSuccess, ncclBcast(buffer, 100, ncclDouble, 1, world, NULL));
    expect(ncclSuccess, ncclReduce(buffer, other, 10, ncclHalf, ncclSum, 0, world, NULL));
    for (int i = 0; i < 3; i++) {
        ncclGroupStart();
        expect(ncclSuccess, ncclSend(buffer, 2048, ncclChar, (rank + 1) % size, world, NULL));
        expect(ncclSuccess, ncclRecv(other, 2048, ncclChar, (rank + size - 1) % size, world, NULL));
        expect(ncclSuccess, ncclGroupEnd());
    }
    ncclGroupStart();
    for (int i = 0; i < 2; i++)
        expect(ncclSuccess, ncclAllReduce(buffer, other, 50, ncclInt64, ncclSum, half, NULL));
    expect(ncclSuccess, ncclGroupEnd());
    synchronize();
    expect(ncclInvalidArgument, ncclBcast(buffer, 100, ncclDouble, size, world, NULL));
}

// With an argument, only rank 0 makes a last call, and the job is ended while it waits.
int main(int argc, char **argv)
{
    int rank;
    int size;
    ncclUniqueId id;
    ncclComm_t world;
    ncclComm_t half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char *buffer = set_up(&id);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    // NCCL's ranks run against MPI's.
    expect(ncclSuccess, ncclCommInitRank(&world, size, id, size - 1 - rank));
    if (argc > 1) {
        alarm(rank == 0 ? 3 : 30);
        if (rank == 0)
            ncclAllReduce(buffer, buffer, 1000, ncclFloat, ncclSum, world, NULL);
        synchronize();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    expect(ncclSuccess, ncclCommSplit(world, rank % 2, 0, &half, NULL));
    communicate(world, half, buffer, size - 1 - rank, size);
    ncclCommDestroy(half);
    ncclCommDestroy(world);
    return MPI_Finalize();
}
