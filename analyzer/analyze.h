#ifndef REEF_ANALYZE_H
#define REEF_ANALYZE_H

#include "analyzer/marks.h"
#include "analyzer/table.h"
#include "archive/trace.h"

struct reef_question {
    unsigned threads;
    reef_mark_visitor *see_mark; // may be NULL
    void *context;
};

// Fills every table. The report is the same for any number of threads, and outlives the trace.
struct reef_report *reef_analyze(const struct reef_trace *trace, const struct reef_question *question);

#endif
