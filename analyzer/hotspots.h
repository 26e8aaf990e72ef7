// The tables that come from samples: `hotspots`, `hot_lines`, `hot_loops` and `call_tree`.
#ifndef REEF_HOTSPOTS_H
#define REEF_HOTSPOTS_H

#include "analyzer/summary.h"

// Unless they are wanted, they stay empty, and the samples are only checked for damage.
void reef_report_hotspots(struct reef_findings *findings, unsigned threads, bool are_wanted);

#endif
