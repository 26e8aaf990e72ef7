// Explains the run from its story, once both passes have written that.
#ifndef REEF_EXPLAIN_H
#define REEF_EXPLAIN_H

#include "analyzer/analyze.h"
#include "analyzer/explain/story.h"

// Adds the tables of tables.h, and sends the marks. They stay empty if `story` is NULL, or if its temporary
// file failed.
void reef_explain(struct reef_story *story, const struct reef_question *question, struct reef_report *report);

// Whether the table is one of those.
bool reef_needs_story(const char *table);

#endif
