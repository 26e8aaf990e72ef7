// Every one-sided operation under every kind of synchronisation, each aimed at the next rank.
#include "scenario.h"

#define WORLD MPI_COMM_WORLD
#define INTS(buffer, count) buffer, count, MPI_INT
#define AT_NEXT(count) next, 16 * (MPI_Aint)(count), count, MPI_INT

static int out[ROOM];
static int in[ROOM];

static void fenced(MPI_Win window)
{
    CALL(Win_fence, 0, window);
    COUNTED(Put, INTS(out, 1), AT_NEXT(1), window);
    COUNTED(Get, INTS(in, 2), AT_NEXT(2), window);
    COUNTED(Accumulate, INTS(out, 3), AT_NEXT(3), MPI_SUM, window);
    COUNTED(Put, INTS(out, 1), MPI_PROC_NULL, 0, 1, MPI_INT, window);
    CALL(Win_fence, MPI_MODE_NOSUCCEED, window);
}

static void locked(MPI_Win window)
{
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, next, 0, window);
    COUNTED(Get_accumulate, INTS(out, 4), INTS(in, 4), AT_NEXT(4), MPI_SUM, window);
    CALL(Win_flush_local, next, window);
    CALL(Win_flush, next, window);
    COUNTED(Get_accumulate, INTS(out, 5), INTS(in, 5), AT_NEXT(5), MPI_NO_OP, window);
    CALL(Fetch_and_op, out, &in[8], MPI_INT, next, 0, MPI_SUM, window);
    CALL(Compare_and_swap, out, &out[1], &in[9], MPI_INT, next, 1, window);
    CALL(Win_unlock, next, window);
    CALL(Barrier, WORLD);
}

static void with_requests(MPI_Win window)
{
    MPI_Request all[4];
    CALL(Win_lock_all, 0, window);
    COUNTED(Rput, INTS(out, 6), AT_NEXT(6), window, &all[0]);
    COUNTED(Rget, INTS(in, 7), AT_NEXT(7), window, &all[1]);
    COUNTED(Raccumulate, INTS(out, 8), AT_NEXT(8), MPI_SUM, window, &all[2]);
    COUNTED(Rget_accumulate, INTS(out, 9), INTS(&in[16], 9), AT_NEXT(9), MPI_SUM, window, &all[3]);
    CALL(Waitall, 4, all, MPI_STATUSES_IGNORE);
    COUNTED(Put, INTS(out, 10), AT_NEXT(10), window);
    CALL(Win_flush_local_all, window);
    CALL(Win_flush_all, window);
    CALL(Win_sync, window);
    CALL(Win_unlock_all, window);
    CALL(Barrier, WORLD);
}

static void in_epochs(MPI_Win window)
{
    MPI_Group world;
    MPI_Group origin;
    MPI_Group target;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &previous, &origin);
    MPI_Group_incl(world, 1, &next, &target);
    for (int count = 11; count <= 12; count++) {
        CALL(Win_post, origin, 0, window);
        CALL(Win_start, target, 0, window);
        COUNTED(Put, INTS(out, count), AT_NEXT(count), window);
        CALL(Win_complete, window);
        if (count == 11)
            CALL(Win_wait, window);
        for (int is_over = count == 11; !is_over;)
            CALL(Win_test, window, &is_over);
    }
    CALL(Win_post, MPI_GROUP_EMPTY, 0, window);
    CALL(Win_wait, window);
    MPI_Group_free(&target);
    MPI_Group_free(&origin);
    MPI_Group_free(&world);
}

void one_sided(void)
{
    static int exposed[ROOM];
    MPI_Win window;
    void *memory;
    COUNTED(Win_allocate, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    fenced(window);
    locked(window);
    with_requests(window);
    in_epochs(window);
    CALL(Win_free, &window);

    COUNTED(Win_create, exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Info info;
    MPI_Info_create(&info);
    CALL(Win_set_info, window, info);
    MPI_Info_free(&info);
    CALL(Win_free, &window);
    CALL(Win_create_dynamic, MPI_INFO_NULL, WORLD, &window);
    CALL(Win_free, &window);
    COUNTED(Win_allocate_shared, sizeof exposed, sizeof(int), MPI_INFO_NULL, MPI_COMM_SELF, &memory, &window);
    CALL(Win_free, &window);
}
