// The ABI of MPICH and its kin. Part of library.h.
#ifndef REEF_MPI_MPICH_H
#define REEF_MPI_MPICH_H

#define FLAVOUR reef_mpi_mpich

// The status of MPI_Isendrecv is left unset.
#define NAMES_SENDER_OF_EXCHANGE false

static bool adopt(void)
{
    return reef_mpi_find_function("MPIR_Dup_fn") && find_queries();
}

// A handle's top bits tell its kind of object and whether it is built in. A built-in type holds its size.
REEF_INLINE uint64_t type_size(struct reef_mpi_thread *caches, MPI_Datatype type)
{
    enum { OBJECT_KIND = 0x3c000000, BUILT_IN = 1 };
    (void)caches;
    MPI_Count size = 0;
    if ((type & OBJECT_KIND) != MPI_DATATYPE_NULL || type == MPI_DATATYPE_NULL)
        return 0;
    if ((unsigned)type >> 30 == BUILT_IN && (type & 0xff00) != 0)
        return (unsigned)type >> 8 & 0xff;
    return mpi.Type_size_x(type, &size) == MPI_SUCCESS && size > 0 ? (uint64_t)size : 0;
}

#define STATUS_FIELD(status, name) ((status)->name)

REEF_INLINE uint64_t status_bytes(const MPI_Status *status)
{
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo;
}

REEF_INLINE bool status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

REEF_INLINE bool finished_at_once(MPI_Request request)
{
    enum { BUILT_IN = 1 };
    return (unsigned)request >> 30 == BUILT_IN;
}

#endif
