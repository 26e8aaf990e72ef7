// A job of 2 ranks that leaves many kinds of record in a small trace. ../test_kept_formats.py has its
// answers. With an argument, rank 1 is killed while rank 0 waits for it.
#include "tests/cpu/burn.h"
#include "tests/gpu/fake_gpu.h"

#include <fcntl.h>
#include <mpi.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <reeftrace/regions.h>
#include <signal.h>
#include <unistd.h>

enum { ROOM = 8192, STEPS = 2000 };

static int rank;
static int peer;
static char sent[ROOM];
static char received[ROOM];

NOT_INLINED static void burn(long milliseconds)
{
    BURN(milliseconds);
}

static void *help(void *unused)
{
    reeftrace_begin("helper");
    burn(20);
    reeftrace_end();
    return unused;
}

static void compute(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, help, NULL);
    pthread_join(thread, NULL);
#pragma omp parallel num_threads(2)
    burn(10);
    reeftrace_begin("résumé");
    burn(rank == 1 ? 300 : 100);
    reeftrace_end();
    MPI_Barrier(MPI_COMM_WORLD);
}

// Enough steps for several frames.
static void exchange(void)
{
    for (int step = 0; step < STEPS; step++)
        MPI_Sendrecv(sent, 8, MPI_BYTE, peer, 1, received, 8, MPI_BYTE, peer, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Request requests[2];
    MPI_Irecv(received, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[0]);
    for (int i = 0, done; i < 50; i++)
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Isend(sent, 1000 * (rank + 1), MPI_BYTE, peer, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Irecv(received, 1, MPI_BYTE, peer, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void share(void)
{
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Win window;
    void *base;
    MPI_Comm_split(MPI_COMM_WORLD, 0, peer, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    MPI_Bcast(sent, 300, MPI_BYTE, 0, reversed);
    MPI_Iallreduce(sent, received, 5, MPI_DOUBLE, MPI_SUM, reversed, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_allocate(ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(sent, 60, MPI_BYTE, peer, 0, 60, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window);
    MPI_Get(received, 7, MPI_BYTE, peer, 0, 7, MPI_BYTE, window);
    MPI_Win_unlock(peer, window);
    MPI_Win_free(&window);
    MPI_Comm_free(&reversed);
}

static bool use_files(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, (MPI_Offset)rank * 500, sent, 500, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    int own = open(rank ? "own1.dat" : "own0.dat", O_RDWR | O_CREAT | O_TRUNC, 0600);
    return write(own, sent, 700) == 700 && pread(own, received, 200, 0) == 200 && close(own) == 0;
}

static void use_gpu(void)
{
    ncclComm_t nccl;
    fake_gpu_start((unsigned)rank);
    char *device = fake_gpu_allocate(FAKE_DEVICE, ROOM);
    char *pinned = fake_gpu_allocate(FAKE_PINNED, ROOM);
    nvtxRangePushA("step");
    fake_gpu_copy(device, FAKE_DEVICE, pinned, FAKE_PINNED, 4096);
    for (int i = 0; i < 3; i++)
        fake_gpu_launch("_Z7stencilPdi", 0, 2);
    fake_gpu_copy(received, FAKE_PAGEABLE, device, FAKE_DEVICE, 512);
    fake_gpu_synchronize();
    nvtxRangePop();
    ncclCommInitRank(&nccl, 2, (ncclUniqueId){"sample"}, rank);
    ncclAllReduce(device, device, 100, ncclFloat, ncclSum, nccl, NULL);
    fake_gpu_synchronize();
    ncclCommDestroy(nccl);
    fake_gpu_free(device);
}

int main(int argc, char **argv)
{
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    use_gpu();
    compute();
    exchange();
    share();
    if (!use_files())
        return 1;
    if (argc > 1 && rank == 0)
        MPI_Recv(received, 1, MPI_BYTE, peer, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (argc > 1) {
        sleep(2); // until the GPU's records are in the trace
        raise(SIGKILL);
    }
    return MPI_Finalize();
}
