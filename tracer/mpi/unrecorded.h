// Counts the messages of calls that are left out, so that the reader can still pair the others.
#ifndef REEF_MPI_UNRECORDED_H
#define REEF_MPI_UNRECORDED_H

#include "tracer/core/thread.h"

void reef_unrecorded_count(const struct reef_thread *thread, struct reef_envelope envelope, bool sent);

// Writes the counts. Call before recording resumes.
void reef_unrecorded_flush(void);

#endif
