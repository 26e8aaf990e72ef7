// Explains the run from its story, once that is written.
#ifndef REEF_EXPLAIN_H
#define REEF_EXPLAIN_H

#include "analyzer/analyze.h"
#include "analyzer/explain/story.h"

// Adds the tables of tables.h, and sends the marks. They stay empty if `story` is NULL, or if `needs` lacks
// their bit. All members of the crew call this together.
void reef_explain(struct reef_story *story, const struct reef_question *question, unsigned needs,
                  struct reef_report *report);

#endif
