#include "other_mpi.h"

#include <stdio.h>

int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Sendrecv(const long *sent, int sendcount, long sendtype, int dest, int sendtag, long *received,
                 int recvcount, long recvtype, int source, int recvtag, long comm, long *status)
{
    printf("%d %ld %d %d %d %ld %d %d %ld\n", sendcount, sendtype, dest, sendtag, recvcount, recvtype, source,
           recvtag, comm);
    *received = *sent;
    *status = 12;
    return 13;
}

int MPI_Finalize(void)
{
    return 0;
}
