// The tables `stuck` and `awaited`: the calls that never returned, whom they wait for, and the deadlocks.
#ifndef REEF_STUCK_H
#define REEF_STUCK_H

#include "analyzer/pairing/pairing.h"

// All members call this together.
void reef_report_stuck(const struct reef_pairing *pairing, struct reef_names *names,
                       struct reef_report *report);

#endif
