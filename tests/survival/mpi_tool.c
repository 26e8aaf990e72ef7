// Somebody else's preloaded MPI tool.
#include <mpi.h>
#include <stdio.h>

static long calls;

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                 MPI_Status *status)
{
    calls++;
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source,
                         recvtag, comm, status);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %ld calls\n", calls);
    return PMPI_Finalize();
}
