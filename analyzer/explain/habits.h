// What the calls of a region do, as far as waiting goes.
#ifndef REEF_HABITS_H
#define REEF_HABITS_H

#include "archive/trace.h"

enum reef_habit {
    REEF_IS_CALL = 1 << 0, // into a library; any other region labels the program's own code
    REEF_COMMUNICATES = 1 << 1,
    REEF_POLLS = 1 << 2,
    REEF_PROBES = 1 << 3,
    REEF_AWAITS_GPU = 1 << 4, // as synchronisation, a blocking copy or a free may
    REEF_DRAINS_GPU = 1 << 5, // it returns only when its stream or device is empty
    REEF_STARTS_MPI = 1 << 6,
    REEF_ENDS_MPI = 1 << 7,
    REEF_ONLY_ENQUEUES = 1 << 8, // it needs no answer from the GPU
    REEF_RECORDS_EVENT = 1 << 9,
};

// The bits for each region. Free with g_free.
uint16_t *reef_habits_of_regions(const struct reef_trace *trace);

#endif
