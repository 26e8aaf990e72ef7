#ifndef REEF_ANALYZE_H
#define REEF_ANALYZE_H

#include "analyzer/explain/change.h"
#include "analyzer/marks.h"
#include "analyzer/table.h"
#include "archive/view.h"

struct reef_question {
    unsigned threads;
    reef_mark_visitor *see_mark; // may be NULL
    void *context;
    const char *const *tables;    // those that are wanted, up to a NULL, which may be faster. NULL for all
    bool is_summary;              // with all tables: only what the text summary prints is wanted
    const struct reef_view *view; // the part to report on; NULL for all
    const char *step;             // the region that is one time step; may be NULL
    const struct reef_change *changes;
    unsigned change_count;
    uint32_t *named_changes; // gets a bit for each of those whose name the run has; may be NULL
};

// Has every table, but those that are not wanted may lack rows.
// The report is the same for any number of threads and members, and outlives the trace. All members of the
// crew call this together; only the chief gets the report and the marks, and the others NULL.
struct reef_report *reef_analyze(const struct reef_trace *trace, const struct reef_question *question);

#endif
