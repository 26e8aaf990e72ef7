// Ranks 0 and 1 connect through a port, and then all three are joined by a child outside their world.
#include <mpi.h>
#include <stdio.h>

static void exchange_through_port(int rank)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm connection;
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank > 1)
        return;
    (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &connection);
    MPI_Sendrecv_replace(&rank, 1, MPI_INT, 0, 0, 0, 0, connection, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&connection);
}

int main(int argc, char **argv)
{
    int rank;
    int members = 1;
    MPI_Comm family;
    MPI_Comm merged;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&family);
    int is_child = family != MPI_COMM_NULL;
    if (!is_child) {
        exchange_through_port(rank);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family,
                       MPI_ERRCODES_IGNORE);
    }
    MPI_Intercomm_merge(family, is_child, &merged);
    MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, merged);
    if (!is_child && rank == 0)
        printf("%d\n", members);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&family);
    return MPI_Finalize();
}
