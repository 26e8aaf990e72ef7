// Every way to write and to read a file. The transfers of each direction move 1, 2, ... 14 ints.
#include "scenario.h"

#include <stdio.h>

static int data[ROOM];

#define INTS(count) data, count, MPI_INT
#define PLACE ((MPI_Offset)rank * 64)
#define TRANSFERS(verb)                                                     \
    static void verb##_in_every_way(MPI_File file)                          \
    {                                                                       \
        MPI_Request request;                                                \
        MPI_Status status;                                                  \
        COUNTED(File_##verb, file, INTS(1), MPI_STATUS_IGNORE);             \
        COUNTED(File_##verb##_all, file, INTS(2), &status);                 \
        COUNTED(File_##verb##_at, file, PLACE, INTS(3), MPI_STATUS_IGNORE); \
        COUNTED(File_##verb##_at_all, file, PLACE, INTS(4), &status);       \
        COUNTED(File_##verb##_shared, file, INTS(5), MPI_STATUS_IGNORE);    \
        COUNTED(File_##verb##_ordered, file, INTS(6), &status);             \
        COUNTED(File_i##verb, file, INTS(7), &request);                     \
        wait_for(&request);                                                 \
        COUNTED(File_i##verb##_all, file, INTS(8), &request);               \
        wait_for(&request);                                                 \
        COUNTED(File_i##verb##_at, file, PLACE, INTS(9), &request);         \
        wait_for(&request);                                                 \
        COUNTED(File_i##verb##_at_all, file, PLACE, INTS(10), &request);    \
        wait_for(&request);                                                 \
        COUNTED(File_i##verb##_shared, file, INTS(11), &request);           \
        wait_for(&request);                                                 \
        COUNTED(File_##verb##_all_begin, file, INTS(12));                   \
        CALL(File_##verb##_all_end, file, data, MPI_STATUS_IGNORE);         \
        COUNTED(File_##verb##_at_all_begin, file, PLACE, INTS(13));         \
        CALL(File_##verb##_at_all_end, file, data, &status);                \
        COUNTED(File_##verb##_ordered_begin, file, INTS(14));               \
        CALL(File_##verb##_ordered_end, file, data, MPI_STATUS_IGNORE);     \
    }
TRANSFERS(write)
TRANSFERS(read)

static void shared_file(void)
{
    MPI_File file;
    CALL(File_open, MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(File_preallocate, file, ROOM);
    CALL(File_set_size, file, sizeof data);
    MPI_Info info;
    MPI_Info_create(&info);
    CALL(File_set_info, file, info);
    MPI_Info_free(&info);
    CALL(File_set_atomicity, file, false);
    CALL(File_set_view, file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    write_in_every_way(file);
    CALL(File_sync, file);
    CALL(File_seek, file, 10, MPI_SEEK_SET);
    CALL(File_seek, file, -4, MPI_SEEK_CUR);
    CALL(File_seek_shared, file, 0, MPI_SEEK_SET);
    read_in_every_way(file);
    CALL(File_close, &file);
}

// Writes 15 ints, and finds no more when it asks for 100.
static void own_file(void)
{
    MPI_File file;
    char name[16];
    snprintf(name, sizeof name, "own.%d", rank);
    CALL(File_open, MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    COUNTED(File_write, file, INTS(15), MPI_STATUS_IGNORE);
    COUNTED(File_read_at, file, 0, INTS(100), MPI_STATUS_IGNORE);
    CALL(File_close, &file);
    CALL(File_delete, name, MPI_INFO_NULL);
}

void files(void)
{
    shared_file();
    own_file();
}
