// Makes three MPI calls from a callback that MPI_Finalize runs, as libraries do to clean up.
#include <mpi.h>

static int clean_up(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key;
    (void)value;
    (void)state;
    int failures = 0;
    for (int i = 0; i < 3; i++)
        failures += MPI_Barrier(comm) != MPI_SUCCESS;
    return failures;
}

int main(int argc, char **argv)
{
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return MPI_Finalize();
}
