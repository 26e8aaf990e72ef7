#ifndef REEF_ANALYZE_H
#define REEF_ANALYZE_H

#include "analyzer/table.h"
#include "archive/trace.h"

// Fills every table. The report is the same for any number of threads, and outlives the trace.
struct reef_report *reef_analyze(const struct reef_trace *trace, unsigned threads);

#endif
