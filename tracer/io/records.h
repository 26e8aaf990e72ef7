// Writes the records of POSIX calls, and folds small ones in a row into one for each call and file.
#ifndef REEF_IO_RECORDS_H
#define REEF_IO_RECORDS_H

#include "tracer/io/transfer.h"

struct reef_io_outcome {
    uint64_t ticks;
    uint64_t bytes;
    int error;
};

// Both need a block that has room, and can take their ticks. The start is tentative, and is not among the
// thread's open regions: the reader closes a call that never returns.
void reef_io_write_start(struct reef_io_transfer *transfer);
void reef_io_write_end(const struct reef_io_transfer *transfer, const struct reef_io_outcome *outcome);

#endif
