// The tables `stuck` and `awaited`: the calls that never returned, whom they wait for, and the deadlocks.
#ifndef REEF_STUCK_H
#define REEF_STUCK_H

#include "analyzer/last_calls.h"
#include "analyzer/match_collectives.h"
#include "analyzer/unfinished.h"
#include "symbols/names.h"

void reef_report_stuck(const struct reef_trace *trace, struct reef_names *names,
                       const struct reef_last_calls *calls, const struct reef_message_matcher *messages,
                       const struct reef_collective_matcher *collectives,
                       const struct reef_unfinished *unfinished, struct reef_report *report);

#endif
