// An MPI library with an ABI of its own, for which there are no wrappers.
#ifndef OTHER_MPI_H
#define OTHER_MPI_H

int MPI_Init(int *argc, char ***argv);
int MPI_Sendrecv(const long *sent, int sendcount, long sendtype, int dest, int sendtag, long *received,
                 int recvcount, long recvtype, int source, int recvtag, long comm, long *status);
int MPI_Finalize(void);

#endif
