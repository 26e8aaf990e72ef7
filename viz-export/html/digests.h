// Tables that the page draws, made from the report's. Those can be far too long for the browser to add up.
#ifndef REEF_HTML_DIGESTS_H
#define REEF_HTML_DIGESTS_H

#include "analyzer/table.h"

// Ranks that share a row or column of the matrix.
uint32_t reef_matrix_step(const struct reef_report *report);

// Adds to `digests`: `matrix`, like `messages` but between groups of ranks; and `wait_totals` and
// `path_totals`, which are `waits` and `critical_path` over all ranks.
void reef_add_digests(struct reef_report *digests, const struct reef_report *report);

#endif
