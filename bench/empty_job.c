// An MPI job that does nothing, so that all of its time is start-up and shutdown.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Finalize();
    return 0;
}
