// Starts MPI before main and ends it after, and has an error handler that throws.
#include <mpi.h>
#include <stdexcept>
#include <vector>

namespace
{
struct Environment {
    Environment()
    {
        MPI_Init(nullptr, nullptr);
    }
    ~Environment()
    {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }
} environment;

void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("MPI failed");
}

bool bad_send_throws(int receiver)
{
    MPI_Errhandler throwing;
    MPI_Comm_create_errhandler(throw_error, &throwing);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, throwing);
    try {
        MPI_Send(&receiver, 1, MPI_INT, receiver, -7, MPI_COMM_WORLD);
    } catch (const std::runtime_error &) {
        return true;
    }
    return false;
}
} // namespace

int main(int argc, char **)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int next = (rank + 1) % 3;
    int previous = (rank + 2) % 3;
    if (argc > 1 && !bad_send_throws(next))
        return 1;
    std::vector<double> values(10, rank);
    MPI_Sendrecv_replace(values.data(), 10, MPI_DOUBLE, next, 0, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return values.back() == previous ? 0 : 1;
}
