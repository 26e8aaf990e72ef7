// The marks of a trace, for one who may need them twice: the first analysis then leaves them in a temporary
// file. All members of a crew call these together, and only the chief gets the marks and the report.
#ifndef REEF_MARK_SOURCE_H
#define REEF_MARK_SOURCE_H

#include "analyzer/analyze.h"

#include <stdio.h>

struct reef_mark_source {
    const struct reef_trace *trace;
    unsigned threads;
    FILE *kept; // starts as NULL
};

void reef_mark_source_clear(struct reef_mark_source *source);

// Gives the tables `ranks` and `messages`, and keeps its marks if there is room.
struct reef_report *reef_analyze_and_keep_marks(struct reef_mark_source *source, reef_mark_visitor *visit,
                                                void *context);

void reef_visit_marks(const struct reef_mark_source *source, reef_mark_visitor *visit, void *context);

#endif
