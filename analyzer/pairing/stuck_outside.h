// The rows of `stuck` for threads that stand still outside MPI: blocked in the kernel, or computing without
// end.
#ifndef REEF_STUCK_OUTSIDE_H
#define REEF_STUCK_OUTSIDE_H

#include "analyzer/table.h"
#include "symbols/names.h"

// For this member's processes. `has_row` says of each location whether it gets a row elsewhere.
void reef_add_stuck_outside(const struct reef_trace *trace, struct reef_names *names, const bool *has_row,
                            struct reef_table *stuck);

#endif
