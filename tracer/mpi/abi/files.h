// MPI-IO.
#ifndef REEF_MPI_FILES_H
#define REEF_MPI_FILES_H

#include "tracer/mpi/abi/starting.h"

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

enum {
    IO_ALONE = OTF2_IO_OPERATION_FLAG_NONE,
    IO_TOGETHER = OTF2_IO_OPERATION_FLAG_COLLECTIVE,
    IO_LATER = OTF2_IO_OPERATION_FLAG_NON_BLOCKING,
    SPLIT_TRANSFER_ID = REEF_FIRST_BLOCKING_ID - 1, // a file has at most one split transfer at a time
    AT_POINTER = -1,                                // in place of an offset
};

REEF_INLINE void file_opened(struct reef_call *call, MPI_Comm handle, const char *path, int mode,
                             const MPI_File *made)
{
    struct reef_mpi_comm *comm = call->succeeded ? comm_of(call, handle) : NULL;
    if (!comm)
        return;
    unsigned access = mode & MPI_MODE_RDONLY   ? OTF2_IO_ACCESS_MODE_READ_ONLY
                      : mode & MPI_MODE_WRONLY ? OTF2_IO_ACCESS_MODE_WRITE_ONLY
                                               : OTF2_IO_ACCESS_MODE_READ_WRITE;
    unsigned creation = (mode & MPI_MODE_CREATE ? OTF2_IO_CREATION_FLAG_CREATE : 0) |
                        (mode & MPI_MODE_EXCL ? OTF2_IO_CREATION_FLAG_EXCLUSIVE : 0) |
                        (mode & MPI_MODE_UNIQUE_OPEN ? OTF2_IO_CREATION_FLAG_UNIQUE : 0) |
                        (mode & MPI_MODE_SEQUENTIAL ? OTF2_IO_CREATION_FLAG_NO_SEEK : 0);
    unsigned state = (mode & MPI_MODE_APPEND ? OTF2_IO_STATUS_FLAG_APPEND : 0) |
                     (mode & MPI_MODE_DELETE_ON_CLOSE ? OTF2_IO_STATUS_FLAG_DELETE_ON_CLOSE : 0);
    uint32_t id = reef_mpi_file_add(HANDLE(*made), comm, path);
    REEF_WRITE(&call->pen, REEF_IO_CREATE_HANDLE, id, access, creation, state);
}

REEF_INLINE void file_close_begin(struct reef_call *call, const MPI_File *file)
{
    call->handle = file ? HANDLE(*file) : 0;
    call->object_id = reef_mpi_file_find(call->handle);
}

REEF_INLINE void file_close_end(struct reef_call *call)
{
    if (!call->succeeded || call->object_id == REEF_NONE)
        return;
    reef_mpi_file_forget(call->handle, call->object_id);
    REEF_WRITE(&call->pen, REEF_IO_DESTROY_HANDLE, call->object_id);
}

REEF_INLINE void file_sought(struct reef_call *call, MPI_File file, MPI_Offset offset, int whence,
                             int (*get_position)(MPI_File, MPI_Offset *))
{
    uint32_t id = call->succeeded ? reef_mpi_file_find(HANDLE(file)) : REEF_NONE;
    MPI_Offset position = offset;
    if (id == REEF_NONE || (whence != MPI_SEEK_SET && get_position(file, &position) != MPI_SUCCESS))
        return;
    unsigned from = whence == MPI_SEEK_SET   ? OTF2_IO_SEEK_FROM_START
                    : whence == MPI_SEEK_CUR ? OTF2_IO_SEEK_FROM_CURRENT
                                             : OTF2_IO_SEEK_FROM_END;
    REEF_WRITE(&call->pen, REEF_IO_SEEK, id, (uint64_t)offset, from, (uint64_t)position);
}

REEF_INLINE void plan_transfer(struct reef_call *call, MPI_File file)
{
    uint32_t id = reef_mpi_file_find(HANDLE(file));
    if (planned_request(call) && id != REEF_NONE) {
        call->request->parts = REEF_REQUEST_ACCESSES_FILE;
        call->request->object = id;
    }
}

REEF_INLINE uint32_t transfer_id(const struct reef_call *call, unsigned flags)
{
    if (call->request)
        return call->request->id;
    return flags & IO_LATER ? SPLIT_TRANSFER_ID : reef_call_own_request_id(call);
}

REEF_INLINE void transfer_begin(struct reef_call *call, MPI_File file, OTF2_IoOperationMode mode,
                                unsigned flags, MPI_Offset offset, MPI_Count count, MPI_Datatype type)
{
    uint32_t id = reef_mpi_file_find(HANDLE(file));
    if (id == REEF_NONE)
        return;
    if (offset != AT_POINTER)
        reef_pen_one_attribute(&call->pen, REEF_ATTRIBUTE_OFFSET, (uint64_t)offset);
    REEF_WRITE(&call->pen, REEF_IO_OPERATION_BEGIN, id, mode, flags, bytes_of(call, count, type),
               transfer_id(call, flags));
}

REEF_INLINE void transfer_issued(struct reef_call *call, MPI_File file)
{
    uint32_t id = call->succeeded ? reef_mpi_file_find(HANDLE(file)) : REEF_NONE;
    if (id != REEF_NONE)
        REEF_WRITE(&call->pen, REEF_IO_OPERATION_ISSUED, id, transfer_id(call, IO_LATER));
}

REEF_INLINE void transfer_end(struct reef_call *call, MPI_File file, unsigned flags, const MPI_Status *status)
{
    uint32_t id = call->succeeded ? reef_mpi_file_find(HANDLE(file)) : REEF_NONE;
    if (id != REEF_NONE)
        REEF_WRITE(&call->pen, REEF_IO_OPERATION_COMPLETE, id, status_bytes(status),
                   transfer_id(call, flags));
}

#endif
