// Ends a call that an exception has left, as one that failed.
#ifndef REEF_MPI_ABANDON_H
#define REEF_MPI_ABANDON_H

#include "tracer/mpi/requests.h"

// `block` holds the call's Enter, and is NULL if there is none. `request` is in no bucket, or NULL.
void reef_call_abandon(struct reef_block *block, struct reef_request *request);

#endif
