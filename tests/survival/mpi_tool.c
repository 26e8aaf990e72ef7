// Somebody else's preloaded MPI tool. With FATAL_CALL=N, the process is killed in its Nth MPI_Sendrecv.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static long calls;

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                 MPI_Status *status)
{
    const char *fatal_call = getenv("FATAL_CALL");
    calls++;
    if (fatal_call && calls == strtol(fatal_call, NULL, 10))
        raise(SIGKILL);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source,
                         recvtag, comm, status);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %ld calls\n", calls);
    return PMPI_Finalize();
}
