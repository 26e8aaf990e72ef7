// The communication matrix, with at most a few hundred cells on a side.
#ifndef REEF_HTML_MATRIX_H
#define REEF_HTML_MATRIX_H

#include "analyzer/table.h"

// Ranks that share a row or column.
uint32_t reef_matrix_step(const struct reef_report *report);

// Adds the table `matrix` to `digests`: the report's `messages`, but between groups of ranks.
void reef_report_matrix(const struct reef_report *report, struct reef_report *digests);

#endif
