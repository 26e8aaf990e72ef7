// All that the command needs of MPI. It is a module of its own for each library, so that the command starts
// where there is none. One thread calls at a time, and only `start` and `finish` wait.
#ifndef REEF_MPI_MODULE_H
#define REEF_MPI_MODULE_H

#include <stdbool.h>
#include <stdint.h>

#define REEF_MPI_MODULE_SYMBOL "reef_mpi_module"

enum { REEF_ANY_MEMBER = -1, REEF_ANY_TAG = -1 };

struct reef_mpi_world {
    int member;
    int size;
    int on_this_node;
};

struct reef_mpi_envelope {
    int member;
    int tag;
    int size;
};

typedef uint64_t reef_mpi_request;

struct reef_mpi_module {
    bool (*start)(struct reef_mpi_world *world); // false if only one thread may call the library
    void (*finish)(void);                        // on the thread that started it

    // Whether a message from that member with that tag has come. If so, the envelope becomes its own.
    bool (*peek)(struct reef_mpi_envelope *envelope);
    reef_mpi_request (*send)(struct reef_mpi_envelope envelope, const void *bytes);
    reef_mpi_request (*receive)(struct reef_mpi_envelope envelope, void *bytes);
    reef_mpi_request (*sum)(int64_t *number);
    bool (*is_done)(reef_mpi_request *request);
};

#endif
