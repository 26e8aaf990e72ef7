// Every way to make a communicator. Each is named, used for a message and a barrier, and mostly freed at
// once, so that the next one gets its handle.
#include "scenario.h"

#define WORLD MPI_COMM_WORLD

static int world_rank_of(MPI_Group group, int member)
{
    MPI_Group world;
    int world_rank;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &member, world, &world_rank);
    MPI_Group_free(&world);
    return world_rank;
}

// Every member sends one int to every peer.
static void use(MPI_Comm comm, const char *name)
{
    if (comm == MPI_COMM_NULL)
        return;
    int is_inter;
    int peers;
    MPI_Group group;
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &group);
    MPI_Group_size(group, &peers);
    CALL(Comm_set_name, comm, name);

    MPI_Request all[2 * RANKS];
    int senders[RANKS];
    for (int peer = 0; peer < peers; peer++) {
        CALL(Irecv, &senders[peer], 1, MPI_INT, peer, 0, comm, &all[2 * peer]);
        CALL(Isend, &rank, 1, MPI_INT, peer, 0, comm, &all[2 * peer + 1]);
        note_message(world_rank_of(group, peer), 0, sizeof rank);
    }
    CALL(Waitall, 2 * peers, all, MPI_STATUSES_IGNORE);
    CALL(Barrier, comm);
    MPI_Group_free(&group);
}

static void use_and_free(MPI_Comm comm, const char *name)
{
    use(comm, name);
    if (comm != MPI_COMM_NULL)
        CALL(Comm_free, &comm);
}

static void duplicates(void)
{
    MPI_Comm comm;
    CALL(Comm_dup, WORLD, &comm);
    CALL(Comm_set_name, comm, "a name that is replaced");
    use_and_free(comm, "dup");
    CALL(Comm_dup_with_info, WORLD, MPI_INFO_NULL, &comm);
    MPI_Info info;
    MPI_Info_create(&info);
    CALL(Comm_set_info, comm, info);
    MPI_Info_free(&info);
    use_and_free(comm, "dup_with_info");
    CALL(Comm_dup, MPI_COMM_SELF, &comm);
    use_and_free(comm, "dup_of_self");

    MPI_Comm two[2];
    MPI_Request both[2];
    CALL(Comm_idup, WORLD, &two[0], &both[0]);
    CALL(Comm_idup, WORLD, &two[1], &both[1]);
    CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
    use_and_free(two[1], "second_idup");
    use(two[0], "first_idup");
    CALL(Comm_disconnect, &two[0]);
}

static void subsets(void)
{
    MPI_Comm comm;
    MPI_Comm inner;
    CALL(Comm_split, WORLD, rank % 2, -rank, &comm);
    CALL(Comm_dup, comm, &inner);
    use_and_free(comm, rank % 2 ? "odd" : "even");
    use_and_free(inner, rank % 2 ? "dup_of_odd" : "dup_of_even");
    CALL(Comm_split, WORLD, rank == 0 ? MPI_UNDEFINED : 0, 0, &comm);
    use_and_free(comm, "without_0");
    CALL(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, next, MPI_INFO_NULL, &comm);
    use_and_free(comm, "node");

    MPI_Group world;
    MPI_Group pair;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){2, 1}, &pair);
    for (int round = 0; round < 2 && rank != 0; round++) {
        CALL(Comm_create_group, WORLD, pair, 7, &comm);
        use_and_free(comm, round == 0 ? "first_group" : "second_group");
    }
    CALL(Comm_create, WORLD, pair, &comm);
    use_and_free(comm, "created");
    MPI_Group_free(&pair);
    MPI_Group_free(&world);
}

static void topologies(void)
{
    MPI_Comm comm;
    MPI_Comm row;
    CALL(Cart_create, WORLD, 2, (int[]){1, 2}, (int[]){false, false}, false, &comm);
    if (comm != MPI_COMM_NULL) {
        CALL(Cart_sub, comm, (int[]){true, false}, &row);
        use_and_free(row, rank == 0 ? "left_column" : "right_column");
    }
    use_and_free(comm, "grid");
    CALL(Dist_graph_create, WORLD, 1, &rank, (int[]){1}, &next, (int[]){1}, MPI_INFO_NULL, false, &comm);
    use_and_free(comm, "dist_graph");
}

// Ranks 2 and 0 face rank 1.
static void intercommunicators(void)
{
    MPI_Comm side;
    MPI_Comm between;
    MPI_Comm comm;
    CALL(Comm_split, WORLD, rank % 2, -rank, &side);
    CALL(Intercomm_create, side, 0, WORLD, rank == 1 ? 2 : 1, 0, &between);
    use_and_free(between, "first_inter");
    CALL(Intercomm_create, side, 0, WORLD, rank == 1 ? 2 : 1, 0, &between);
    use(between, "second_inter");
    CALL(Comm_dup, between, &comm);
    use_and_free(comm, "dup_of_inter");
    CALL(Comm_split, between, 0, rank, &comm);
    use_and_free(comm, "split_of_inter");
    CALL(Intercomm_merge, between, rank != 1, &comm);
    use(comm, "merged"); // none of these three is ever freed
}

// A communicator lives on until its operations are complete.
static void freed_while_in_use(void)
{
    MPI_Comm comm;
    MPI_Request both[2];
    int sender;
    CALL(Comm_dup, WORLD, &comm);
    CALL(Irecv, &sender, 1, MPI_INT, previous, 1, comm, &both[0]);
    CALL(Isend, &rank, 1, MPI_INT, next, 1, comm, &both[1]);
    note_message(next, 1, sizeof rank);
    CALL(Comm_free, &comm);
    CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
}

void communicators(void)
{
    duplicates();
    subsets();
    topologies();
    intercommunicators();
    freed_while_in_use();
}
