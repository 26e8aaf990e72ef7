// How a total is spread over the ranks: least, mean, most, and who.
#ifndef REEF_SPREAD_H
#define REEF_SPREAD_H

#include "analyzer/table.h"
#include "archive/trace.h"

// Start from all zeros, and add processes in their order. Helpers are left out, and so are ranks
// outside the trace's view.
struct reef_spread {
    uint64_t sum;
    uint64_t least;
    uint64_t most;
    uint32_t least_rank;
    uint32_t most_rank;
    uint32_t next_process;
    uint32_t ranks;
};

// A rank that is stepped over counts as 0.
void reef_spread_add(struct reef_spread *spread, const struct reef_trace *trace, uint32_t process,
                     uint64_t value);

// Counts the ranks after the last one added.
void reef_spread_finish(struct reef_spread *spread, const struct reef_trace *trace);

// For a total that concerns only some ranks: just those that are added count.
void reef_spread_add_member(struct reef_spread *spread, uint32_t rank, uint64_t value);

#define REEF_SPREAD_COLUMNS(unit, type)                                         \
    {"least_" unit, type, "least"}, {"least_rank", REEF_COLUMN_NUMBER, "rank"}, \
        {"mean_" unit, type, "mean"}, {"most_" unit, type, "most"},             \
    {                                                                           \
        "most_rank", REEF_COLUMN_NUMBER, "rank"                                 \
    }

#define REEF_SPREAD_CELL(spread, value) REEF_N((spread).ranks ? (value) : REEF_NULL)
#define REEF_SPREAD_CELLS(spread)                                                                         \
    REEF_SPREAD_CELL(spread, (spread).least), REEF_SPREAD_CELL(spread, (spread).least_rank),              \
        REEF_SPREAD_CELL(spread, (spread).sum / (spread).ranks), REEF_SPREAD_CELL(spread, (spread).most), \
        REEF_SPREAD_CELL(spread, (spread).most_rank)

#endif
