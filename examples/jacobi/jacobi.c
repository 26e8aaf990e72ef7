/* Solves Laplace's equation on a square plate whose left edge is hot, by Jacobi iteration.
 *
 *     mpirun -n 4 jacobi-cuda [SIZE [STEPS]]
 *
 * Each rank owns a slab of rows. The program counts its own work, so that a trace can be held against it. */
#include "backend.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 1024, DEFAULT_STEPS = 500, MAX_SIZE = 100000, MAX_STEPS = 1000000000 };
enum { STEPS_PER_RESIDUAL = 10, HALO_TAG = 1 };

struct domain {
    int size;            /* unknowns along one edge of the plate */
    int first_row, rows; /* this rank's share */
    int columns;         /* with the two fixed ones */
    int neighbour[SIDES];
};

struct traffic {
    long long messages, bytes;
};

/* Returns 0 unless the text is a number from 1 to `limit`. */
static int parse_count(const char *text, int limit)
{
    char *end;
    long value = strtol(text, &end, 10);
    return *end == '\0' && value >= 1 && value <= limit ? (int)value : 0;
}

static struct domain decompose(int size, int rank, int ranks)
{
    int first_row = (int)((long long)size * rank / ranks);
    int next_first_row = (int)((long long)size * (rank + 1) / ranks);
    return (struct domain){
        .size = size,
        .first_row = first_row,
        .rows = next_first_row - first_row,
        .columns = size + 2,
        .neighbour = {rank > 0 ? rank - 1 : MPI_PROC_NULL, rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL},
    };
}

static int rank_on_node(void)
{
    MPI_Comm node;
    int rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_free(&node);
    return rank;
}

static double *initial_values(const struct domain *domain)
{
    double *values = calloc(((size_t)domain->rows + 2) * domain->columns, sizeof *values);
    if (!values) {
        perror("jacobi");
        exit(EXIT_FAILURE);
    }
    for (int row = 0; row < domain->rows + 2; row++) {
        double y = (double)(domain->first_row + row) / (domain->size + 1);
        double edge_temperature = 4 * y * (1 - y);
        /* The first guess falls linearly towards the cold right edge. */
        for (int column = 0; column < domain->columns; column++)
            values[(size_t)row * domain->columns + column] =
                edge_temperature * (domain->size + 1 - column) / (domain->size + 1);
    }
    return values;
}

static void exchange_halos(const struct domain *domain, struct slab *slab, struct traffic *traffic)
{
    MPI_Request requests[2 * SIDES];
    int pending = 0;
    for (enum side side = ABOVE; side < SIDES; side++) {
        int neighbour = domain->neighbour[side];
        if (neighbour == MPI_PROC_NULL)
            continue;
        MPI_Irecv(slab_halo(slab, side), domain->columns, MPI_DOUBLE, neighbour, HALO_TAG, MPI_COMM_WORLD,
                  &requests[pending++]);
        MPI_Isend(slab_edge(slab, side), domain->columns, MPI_DOUBLE, neighbour, HALO_TAG, MPI_COMM_WORLD,
                  &requests[pending++]);
        traffic->messages++;
        traffic->bytes += domain->columns * (long long)sizeof(double);
    }
    MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
    for (enum side side = ABOVE; side < SIDES; side++)
        if (domain->neighbour[side] != MPI_PROC_NULL)
            slab_commit_halo(slab, side);
}

/* Returns the residual of the last step. */
static double iterate(const struct domain *domain, struct slab *slab, int steps, struct traffic *traffic)
{
    double residual = 0;
    for (int step = 1; step <= steps; step++) {
        exchange_halos(domain, slab, traffic);
        slab_step(slab);
        if (step % STEPS_PER_RESIDUAL == 0 || step == steps) {
            double own_residual = slab_residual(slab);
            MPI_Allreduce(&own_residual, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        }
    }
    return residual;
}

/* The sum of all temperatures in units of 2^-28: integers add up alike on any number of ranks. */
static long long checksum(const struct domain *domain, const double *values)
{
    long long sum = 0;
    for (int row = 1; row <= domain->rows; row++)
        for (int column = 1; column <= domain->size; column++)
            sum += (long long)(values[(size_t)row * domain->columns + column] * 0x1p28);
    return sum;
}

static void report(int rank, double residual, long long own_checksum, struct device_work work,
                   struct traffic traffic)
{
    enum { TOTALS = 7 };
    const char *names[TOTALS] = {"checksum", "launches", "copies",       "copy_bytes",
                                 "memsets",  "messages", "message_bytes"};
    long long own[TOTALS] = {own_checksum, work.launches,    work.copies,  work.copy_bytes,
                             work.memsets, traffic.messages, traffic.bytes};
    long long totals[TOTALS];
    MPI_Reduce(own, totals, TOTALS, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return;
    printf("residual %.6e\n", residual);
    for (int i = 0; i < TOTALS; i++)
        printf("%s %lld\n", names[i], totals[i]);
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int size = argc > 1 ? parse_count(argv[1], MAX_SIZE) : DEFAULT_SIZE;
    int steps = argc > 2 ? parse_count(argv[2], MAX_STEPS) : DEFAULT_STEPS;
    if (argc > 3 || size < ranks || steps == 0) {
        if (rank == 0)
            fprintf(stderr, "usage: %s [SIZE [STEPS]]    SIZE from the number of ranks to %d, STEPS from 1\n",
                    argv[0], MAX_SIZE);
        MPI_Finalize();
        return 2;
    }

    struct domain domain = decompose(size, rank, ranks);
    struct traffic traffic = {0};
    double *values = initial_values(&domain);
    struct slab *slab = slab_create(values, domain.rows, domain.columns, rank_on_node());
    double residual = iterate(&domain, slab, steps, &traffic);
    slab_download(slab, values);
    struct device_work work = slab_destroy(slab);
    report(rank, residual, checksum(&domain, values), work, traffic);

    free(values);
    MPI_Finalize();
    return 0;
}
