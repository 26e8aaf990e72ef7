#include "plant.h"

enum {
    MPI_LOCATIONS,
    WORLD_GROUP,
    SELF_GROUP,
    REVERSED_GROUP,
    FIRST_GROUP,
    REST_GROUP,
    CUDA_LOCATIONS,
    THREAD_LOCATIONS,
    SHARED_GROUP_COUNT
};

/* Its members are `count` numbers from `first`, `stride` apart. */
static void write_group(OTF2_GlobalDefWriter *writer, OTF2_GroupRef id, OTF2_GroupType type,
                        OTF2_Paradigm paradigm, uint32_t count, int64_t first, int64_t stride)
{
    uint64_t *members = g_malloc_n(count, sizeof *members);
    for (uint32_t i = 0; i < count; i++)
        members[i] = (uint64_t)(first + i * stride);
    OTF2_StringRef name = paradigm == OTF2_PARADIGM_CUDA ? text("CUDA_GROUP") : EMPTY_STRING;
    OTF2_GlobalDefWriter_WriteGroup(writer, id, name, type, paradigm, OTF2_GROUP_FLAG_NONE, count, members);
    g_free(members);
}

/* Lists each rank's master thread, then its location `partner`. */
static void write_location_pairs(OTF2_GlobalDefWriter *writer, OTF2_GroupRef id, OTF2_Paradigm paradigm,
                                 uint32_t ranks, enum location_index partner)
{
    uint64_t *members = g_malloc_n(2 * ranks, sizeof *members);
    for (uint32_t i = 0; i < 2 * ranks; i++)
        members[i] = location_id(i / 2, i % 2 ? partner : MASTER);
    OTF2_GlobalDefWriter_WriteGroup(writer, id, EMPTY_STRING, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm,
                                    OTF2_GROUP_FLAG_NONE, 2 * ranks, members);
    g_free(members);
}

void write_groups(OTF2_GlobalDefWriter *writer, uint32_t ranks)
{
    const OTF2_GroupType comm_group = OTF2_GROUP_TYPE_COMM_GROUP;
    const OTF2_Paradigm mpi = OTF2_PARADIGM_MPI;
    enum location_index listed = planted("mpi-world/thread") ? WORKER : MASTER;
    write_group(writer, MPI_LOCATIONS, OTF2_GROUP_TYPE_COMM_LOCATIONS, mpi, ranks,
                (int64_t)location_id(0, listed), 1);
    write_group(writer, WORLD_GROUP, comm_group, mpi, ranks, 0, 1);
    write_group(writer, SELF_GROUP, OTF2_GROUP_TYPE_COMM_SELF, mpi, planted("comm-self"), 0, 1);
    write_group(writer, REVERSED_GROUP, comm_group, mpi, ranks, ranks - 1, -1);
    write_group(writer, FIRST_GROUP, comm_group, mpi, planted("intercomm-groups") ? 2 : 1, 0, 1);
    write_group(writer, REST_GROUP, comm_group, mpi, ranks - 1, 1, 1);
    write_location_pairs(writer, CUDA_LOCATIONS, OTF2_PARADIGM_CUDA, ranks, STREAM);
    write_location_pairs(writer, THREAD_LOCATIONS, OTF2_PARADIGM_PTHREAD, ranks, WORKER);
    OTF2_GroupRef id = SHARED_GROUP_COUNT;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        write_group(writer, id++, comm_group, OTF2_PARADIGM_CUDA, 2, 2 * rank, 1);
        write_group(writer, id++, comm_group, OTF2_PARADIGM_PTHREAD, 2, 2 * rank, 1);
    }
    if (planted("comm-locations/second"))
        write_group(writer, id, OTF2_GROUP_TYPE_COMM_LOCATIONS, mpi, ranks, 0, 1);
    if (planted("comm-locations/missing"))
        write_group(writer, id, comm_group, OTF2_PARADIGM_OPENMP, 1, 0, 1);
    if (planted("group-index"))
        write_group(writer, id, comm_group, OTF2_PARADIGM_CUDA, 1, (int64_t)location_id(0, STREAM), 1);
    if (planted("group-duplicate"))
        write_group(writer, id, comm_group, mpi, 2, 0, 0);
}

void write_comms_and_windows(OTF2_GlobalDefWriter *writer, uint32_t ranks)
{
    OTF2_GlobalDefWriter_WriteComm(writer, WORLD, text_unless("mpi-world/name", "MPI_COMM_WORLD"),
                                   WORLD_GROUP, NONE, OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
    OTF2_GlobalDefWriter_WriteComm(writer, SELF, text("MPI_COMM_SELF"), SELF_GROUP, NONE, 0);
    OTF2_GlobalDefWriter_WriteComm(writer, REVERSED, EMPTY_STRING, REVERSED_GROUP, WORLD, 0);
    OTF2_GlobalDefWriter_WriteComm(writer, ALL_BUT_FIRST, EMPTY_STRING,
                                   planted("comm-group") ? MPI_LOCATIONS : REST_GROUP, WORLD, 0);
    OTF2_GlobalDefWriter_WriteInterComm(writer, FIRST_TO_REST, EMPTY_STRING, FIRST_GROUP, REST_GROUP, WORLD,
                                        0);
    for (uint32_t i = 0; i < 2 * ranks; i++)
        OTF2_GlobalDefWriter_WriteComm(writer, SHARED_COMM_COUNT + i, EMPTY_STRING, SHARED_GROUP_COUNT + i,
                                       NONE, 0);

    const OTF2_RmaWinFlag flagged = OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS;
    OTF2_GlobalDefWriter_WriteRmaWin(writer, MPI_WINDOW, EMPTY_STRING, WORLD,
                                     planted("window-flag") ? 0 : flagged);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_GlobalDefWriter_WriteRmaWin(writer, cuda_window(rank),
                                         text_unless("cuda-window/name", "CUDA_WINDOW"), cuda_comm(rank),
                                         planted("cuda-window/flag") ? flagged : 0);
    if (planted("cuda-window/second"))
        OTF2_GlobalDefWriter_WriteRmaWin(writer, cuda_window(ranks), text("CUDA_WINDOW"), cuda_comm(0), 0);
}
