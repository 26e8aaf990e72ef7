// Messages straight from and to device memory, for a CUDA-aware MPI. Prints the sum of what arrived.
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int) };

int main(int argc, char **argv)
{
    static int host[COUNT];
    int rank;
    void *from;
    void *to;
    if (cudaMalloc(&from, BYTES) != cudaSuccess || cudaMalloc(&to, BYTES) != cudaSuccess)
        return 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < COUNT; i++)
        host[i] = rank + 1;
    cudaMemcpy(from, host, BYTES, cudaMemcpyHostToDevice);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(from, COUNT, MPI_INT, 1 - rank, 0, to, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, to, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Sendrecv(to, COUNT, MPI_INT, 1 - rank, 0, host, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    printf("%d\n", host[0] + host[COUNT - 1]);
    return MPI_Finalize();
}
