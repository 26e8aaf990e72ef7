// Every collective in each of its forms. An argument that has no meaning on a rank is invalid there.
#include "scenario.h"

#include <stddef.h>

#ifdef HAS_MPI_4
#define PERSISTENT(name, ...)                                   \
    COUNTED(name##_init, __VA_ARGS__, MPI_INFO_NULL, &request); \
    start_and_free(&request)

// MPICH 4.0 fails on the second start of a persistent scatter.
#ifdef MPICH
enum { STARTS = 1 };
#else
enum { STARTS = 2 };
#endif

static void start_and_free(MPI_Request *request)
{
    for (int round = 0; round < STARTS; round++) {
        CALL(Start, request);
        wait_for(request);
    }
    CALL(Request_free, request);
}
#else
#define PERSISTENT(name, ...)
#endif

#define ALL_FORMS(name, immediate, ...)            \
    do {                                           \
        MPI_Request request;                       \
        COUNTED(name, __VA_ARGS__);                \
        COUNTED(immediate, __VA_ARGS__, &request); \
        wait_for(&request);                        \
        PERSISTENT(name, __VA_ARGS__);             \
    } while (0)

enum { BLOCK = 5, ROOT = 1, SPACING = 64, MOST_PEERS = 4 };

static int out[ROOM];
static int in[ROOM];
static const displacement_type places[MOST_PEERS] = {0, SPACING, 2 * SPACING, 3 * SPACING};

struct setting {
    MPI_Comm comm;
    bool in_place;
    int root;       // as this rank passes it
    int first_own;  // the world rank of this side's first member
    int first_peer; // the same for the side that it talks to
};

// One side of a call: valid if it is used, and else as invalid as can be.
struct side {
    void *buffer;
    count_type count;
    MPI_Datatype type;
    const count_type *counts;
    const displacement_type *places;
};

static struct side side(bool is_used, void *buffer, int count, const count_type *counts)
{
    return is_used ? (struct side){buffer, count, MPI_INT, counts, places}
                   : (struct side){NULL, 777, MPI_DATATYPE_NULL, NULL, NULL};
}

// In the variants with a count for each rank, world rank r's block has r + 1 ints.
static const count_type growing[] = {1, 2, 3};

static void rooted(struct setting on)
{
    bool is_root = rank == ROOT;
    bool in_place = is_root && on.in_place;
    bool has_block = on.root >= 0 && !in_place;
    struct side all = side(is_root, in, BLOCK, growing + on.first_peer);
    struct side own = side(has_block, out, BLOCK, NULL);
    own.buffer = in_place ? MPI_IN_PLACE : own.buffer;
    ALL_FORMS(Gather, Igather, own.buffer, own.count, own.type, all.buffer, all.count, all.type, on.root,
              on.comm);
    ALL_FORMS(Gatherv, Igatherv, own.buffer, rank + 1, own.type, all.buffer, all.counts, all.places, all.type,
              on.root, on.comm);
    ALL_FORMS(Scatter, Iscatter, all.buffer, all.count, all.type, own.buffer, own.count, own.type, on.root,
              on.comm);
    ALL_FORMS(Scatterv, Iscatterv, all.buffer, all.counts, all.places, all.type, own.buffer, rank + 1,
              own.type, on.root, on.comm);
    ALL_FORMS(Reduce, Ireduce, in_place ? MPI_IN_PLACE : out, in, BLOCK, MPI_INT, MPI_MAX, on.root, on.comm);
    if (!on.in_place)
        ALL_FORMS(Bcast, Ibcast, in, BLOCK, MPI_INT, on.root, on.comm);
}

static void rootless(struct setting on)
{
    int size;
    MPI_Comm_size(on.comm, &size);
    struct side own = side(!on.in_place, out, BLOCK, NULL);
    own.buffer = on.in_place ? MPI_IN_PLACE : own.buffer;
    ALL_FORMS(Allreduce, Iallreduce, own.buffer, in, BLOCK, MPI_INT, MPI_MAX, on.comm);
    ALL_FORMS(Allgather, Iallgather, own.buffer, own.count, own.type, in, BLOCK, MPI_INT, on.comm);
    ALL_FORMS(Alltoall, Ialltoall, own.buffer, own.count, own.type, in, BLOCK, MPI_INT, on.comm);
    ALL_FORMS(Allgatherv, Iallgatherv, own.buffer, rank + 1, own.type, in, growing + on.first_peer, places,
              MPI_INT, on.comm);
    ALL_FORMS(Reduce_scatter, Ireduce_scatter, own.buffer, in, growing + on.first_own, MPI_INT, MPI_MAX,
              on.comm);
    ALL_FORMS(Reduce_scatter_block, Ireduce_scatter_block, own.buffer, in, 6 / size, MPI_INT, MPI_MAX,
              on.comm);
    if (size == RANKS) {
        ALL_FORMS(Scan, Iscan, own.buffer, in, BLOCK, MPI_INT, MPI_MAX, on.comm);
        ALL_FORMS(Exscan, Iexscan, own.buffer, in, BLOCK, MPI_INT, MPI_MAX, on.comm);
    }
}

// In place, the two directions must be alike.
static int items_between(int from, int to, bool in_place)
{
    return 1 + from + (in_place ? 1 : 2) * to;
}

static void personal(struct setting on)
{
    count_type sent[RANKS] = {0};
    count_type received[RANKS] = {0};
    MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT};
    for (int i = 0, peer = on.first_peer; peer < RANKS; i++, peer++) {
        sent[i] = items_between(rank, peer, on.in_place);
        received[i] = items_between(peer, rank, on.in_place);
        // MPICH 4.0 fails on mixed types in place.
        types[i] = on.in_place || (rank + peer) % 2 ? MPI_DOUBLE : MPI_SHORT;
    }
    struct side own = side(!on.in_place, out, 0, sent);
    own.buffer = on.in_place ? MPI_IN_PLACE : own.buffer;
    ALL_FORMS(Alltoallv, Ialltoallv, own.buffer, own.counts, own.places, own.type, in, received, places,
              MPI_INT, on.comm);
    ALL_FORMS(Alltoallw, Ialltoallw, own.buffer, own.counts, own.places, on.in_place ? NULL : types, in,
              received, places, types, on.comm);
}

static void barriers(MPI_Comm comm)
{
    MPI_Request request;
    CALL(Barrier, comm);
    CALL(Ibarrier, comm, &request);
    wait_for(&request);
#ifdef HAS_MPI_4
    CALL(Barrier_init, comm, MPI_INFO_NULL, &request);
    start_and_free(&request);
#endif
}

static void run_all(struct setting on, const char *name)
{
    CALL(Comm_set_name, on.comm, name);
    barriers(on.comm);
    rooted(on);
    rootless(on);
    personal(on);
    CALL(Comm_free, &on.comm);
}

void collectives(void)
{
    MPI_Comm comm;
    CALL(Comm_dup, MPI_COMM_WORLD, &comm);
    run_all((struct setting){.comm = comm, .root = ROOT}, "plain");
    CALL(Comm_dup, MPI_COMM_WORLD, &comm);
    run_all((struct setting){.comm = comm, .root = ROOT, .in_place = true}, "in_place");

    // Ranks 0 and 1 face rank 2.
    MPI_Comm own_side;
    const int roots[RANKS] = {MPI_PROC_NULL, MPI_ROOT, ROOT};
    int first_own = rank == 2 ? 2 : 0;
    CALL(Comm_split, MPI_COMM_WORLD, first_own, rank, &own_side);
    CALL(Intercomm_create, own_side, 0, MPI_COMM_WORLD, 2 - first_own, 0, &comm);
    run_all((struct setting){comm, false, roots[rank], first_own, 2 - first_own}, "between");
}

// World rank r sends r + 1 items where the counts vary.
static void among_neighbours(MPI_Comm comm, const char *name, int indegree, const int *sources)
{
    const count_type sent[MOST_PEERS] = {rank + 1, rank + 1, rank + 1, rank + 1};
    const MPI_Aint offsets[MOST_PEERS] = {0, SPACING, 2 * SPACING, 3 * SPACING};
    const MPI_Datatype types[MOST_PEERS] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
    count_type received[MOST_PEERS] = {0};
    for (int i = 0; i < indegree; i++)
        received[i] = 1 + (sources[i] == MPI_PROC_NULL ? rank : sources[i]);
    CALL(Comm_set_name, comm, name);
    ALL_FORMS(Neighbor_allgather, Ineighbor_allgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, comm);
    ALL_FORMS(Neighbor_alltoall, Ineighbor_alltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, comm);
    ALL_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv, out, rank + 1, MPI_INT, in, received, places,
              MPI_INT, comm);
    ALL_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv, out, sent, places, MPI_INT, in, received, places,
              MPI_INT, comm);
    ALL_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw, out, sent, offsets, types, in, received, offsets,
              types, comm);
    CALL(Comm_free, &comm);
}

void neighbours(void)
{
    MPI_Comm comm;
    CALL(Cart_create, MPI_COMM_WORLD, 1, (int[]){RANKS}, (int[]){true}, false, &comm);
    among_neighbours(comm, "ring", 2, (int[]){previous, next});

    CALL(Cart_create, MPI_COMM_WORLD, 1, (int[]){RANKS}, (int[]){false}, false, &comm);
    among_neighbours(comm, "line", 2,
                     (int[]){rank == 0 ? MPI_PROC_NULL : previous, next == 0 ? MPI_PROC_NULL : next});

    // Rank 0 is in the middle.
    CALL(Graph_create, MPI_COMM_WORLD, RANKS, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, false, &comm);
    among_neighbours(comm, "star", rank == 0 ? 2 : 1, (int[]){rank == 0 ? 1 : 0, 2});

    // Each rank sends to all higher ones.
    const int all[] = {0, 1, 2};
    const int weights[] = {1, 1, 1};
    int lower = rank < RANKS ? rank : 0;
    CALL(Dist_graph_create_adjacent, MPI_COMM_WORLD, lower, all, weights, RANKS - 1 - lower, all + lower + 1,
         weights, MPI_INFO_NULL, false, &comm);
    among_neighbours(comm, "uphill", lower, all);
}
