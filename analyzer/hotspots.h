// The tables that come from samples: `hotspots`, `hot_lines`, `hot_loops` and `call_tree`.
#ifndef REEF_HOTSPOTS_H
#define REEF_HOTSPOTS_H

#include "analyzer/summary.h"

void reef_report_hotspots(struct reef_findings *findings, unsigned threads);

#endif
