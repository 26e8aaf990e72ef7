// Open MPI's ABI, which versions 4 and 5 share. Part of library.h.
#ifndef REEF_MPI_OPENMPI_H
#define REEF_MPI_OPENMPI_H

#define FLAVOUR reef_mpi_openmpi

#define NAMES_SENDER_OF_EXCHANGE true

#define VARIABLES(X)           \
    X(ompi_message_no_proc);   \
    X(ompi_mpi_comm_null);     \
    X(ompi_mpi_comm_self);     \
    X(ompi_mpi_comm_world);    \
    X(ompi_mpi_datatype_null); \
    X(ompi_mpi_op_no_op);      \
    X(ompi_request_empty);     \
    X(ompi_request_null)

static struct {
#define X(name) void *name // NOLINT(bugprone-macro-parentheses)
    VARIABLES(X);
#undef X
} predefined;

// The predefined handles are addresses of the library's variables.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)predefined.name)

static bool adopt(void)
{
    bool found = true;
#define X(name) found &= (predefined.name = reef_mpi_find_variable(#name)) != NULL
    VARIABLES(X);
#undef X
    return found && find_queries();
}

static __attribute__((noinline)) uint64_t ask_type_size(struct reef_mpi_thread *caches, unsigned slot,
                                                        MPI_Datatype type)
{
    MPI_Count size = 0;
    if (!type || type == MPI_DATATYPE_NULL || mpi.Type_size_x(type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    if (caches->types[slot].handle != HANDLE(type)) {
        int unused;
        int combiner = MPI_UNDEFINED;
        mpi.Type_get_envelope(type, &unused, &unused, &unused, &combiner);
        caches->types[slot].handle = HANDLE(type);
        caches->types[slot].size = combiner == MPI_COMBINER_NAMED ? size : -1;
    }
    return (uint64_t)size;
}

REEF_INLINE uint64_t type_size(struct reef_mpi_thread *caches, MPI_Datatype type)
{
    unsigned slot = reef_handle_hash(HANDLE(type), 4);
    if (REEF_UNLIKELY(caches->types[slot].handle != HANDLE(type) || caches->types[slot].size < 0))
        return ask_type_size(caches, slot, type);
    return (uint64_t)caches->types[slot].size;
}

// A Fortran program's status arrives as it is: an array of integers, and so only aligned like one.
#define STATUS_FIELD(status, name)                                                                   \
    ({                                                                                               \
        __typeof__(((MPI_Status *)0)->name) field;                                                   \
        __builtin_memcpy(&field, (const char *)(status) + offsetof(MPI_Status, name), sizeof field); \
        field;                                                                                       \
    })

REEF_INLINE uint64_t status_bytes(const MPI_Status *status)
{
    return STATUS_FIELD(status, _ucount);
}

REEF_INLINE bool status_is_cancelled(const MPI_Status *status)
{
    return STATUS_FIELD(status, _cancelled);
}

REEF_INLINE bool finished_at_once(MPI_Request request)
{
    return request == predefined.ompi_request_empty;
}

#endif
