// The collector's life in one process, from its start to its end.
#ifndef REEF_PROCESS_H
#define REEF_PROCESS_H

#include "archive/format.h"
#include "common/settings.h"
#include "tracer/core/guest.h"

REEF_SHARED struct reef_settings reef_settings;

// Counts the traces that this memory has served. A forked child's has none of its parent's definitions, so
// whoever keeps their ids compares this.
REEF_SHARED uint32_t reef_trace_epoch;

// Starts the collector if another library's constructor needs it before ours has run.
bool reef_process_is_traced(void);

// MPI or CUDA is starting. From now on the trace is kept up to date in the background, and fatal signals
// are noted. A forked child gets a trace of its own only here. False if the process is not traced.
bool reef_process_engage(enum reef_stage stage);

// The process is about to end without running exit handlers. Safe in a signal handler.
void reef_process_ends_abruptly(enum reef_stage ending, int code);

#endif
