#include "other_mpi.h"

#include <stdio.h>

int main(void)
{
    long received = 0;
    long status = 0;
    MPI_Init(NULL, NULL);
    int result = MPI_Sendrecv(&(long){11}, 1, 2, 3, 4, &received, 5, 6, 7, 8, 1L << 40, &status);
    printf("%ld %ld %d\n", received, status, result);
    return MPI_Finalize();
}
