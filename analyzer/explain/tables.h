// The tables that come from the story. For a story that is not told, `story` is NULL and they stay empty.
#ifndef REEF_EXPLAIN_TABLES_H
#define REEF_EXPLAIN_TABLES_H

#include "analyzer/explain/story.h"
#include "analyzer/table.h"

// All members of the crew call reef_report_waits and reef_report_efficiency together.

// `waits` and `wait_causes`.
void reef_report_waits(const struct reef_story *story, unsigned threads, struct reef_report *report);

// `critical_path` and `path_names`.
void reef_report_critical_path(const struct reef_story *story, struct reef_report *report);

// `efficiency`, `efficiency_over_time` and `steps`.
void reef_report_efficiency(const struct reef_story *story, unsigned threads, struct reef_report *report);

void reef_report_what_if(const struct reef_story *story, struct reef_report *report);

// Comes last, as it reads the other tables.
void reef_report_advice(const struct reef_story *story, struct reef_report *report);

#endif
