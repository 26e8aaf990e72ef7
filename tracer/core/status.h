// The process's status: how far it got, what it used, and what its clocks read.
#ifndef REEF_STATUS_H
#define REEF_STATUS_H

#include "archive/format.h"
#include "tracer/core/guest.h"

#include <stdatomic.h>

struct reef_totals {
    _Atomic uint64_t stages;
    _Atomic uint64_t exit_status;
    _Atomic uint64_t frames_written;
    _Atomic uint64_t bytes_written;
    _Atomic uint64_t events_unwritten;
    _Atomic uint64_t tracing_ticks;
};
REEF_SHARED struct reef_totals reef_totals;

void reef_status_start(void);

// These three update the live file only, take no lock, and are safe in a signal handler.
void reef_status_publish(void);
void reef_status_reach(enum reef_stage stage);
// The first ending counts: after MPI_Abort, the signal that follows is only its consequence.
void reef_status_end(enum reef_stage ending, int code);

// Appends the status to the definitions. False if that failed.
bool reef_status_record(void);

// Brings the peak memory up to date where only /proc knows it. Opens a file, so not for background threads.
void reef_status_measure_memory(void);

#endif
