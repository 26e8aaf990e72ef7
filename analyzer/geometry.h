// How a kernel was launched, and what that means for the use of the GPU.
#ifndef REEF_GEOMETRY_H
#define REEF_GEOMETRY_H

#include "analyzer/table.h"
#include "archive/keyed.h"
#include "archive/trace.h"

struct reef_geometry {
    uint64_t blocks;
    uint32_t block_threads;
    uint32_t registers;
    uint32_t shared_bytes;
    uint32_t resident_blocks; // 0 if unknown
    uint32_t limiter;         // a string, or REEF_NONE
    uint32_t device;
};

struct reef_geometry reef_geometry_of(const struct reef_event *launch, uint32_t device);

// Equal for launches of one configuration. Large sizes count as equal within 1%, so that they cannot pile up.
struct reef_key reef_geometry_key(const struct reef_geometry *geometry, uint32_t region);

// clang-format off
#define REEF_GEOMETRY_COLUMNS \
    {"registers", REEF_COLUMN_COUNT, "registers"}, {"shared_bytes", REEF_COLUMN_BYTES, "shared"}, \
    {"block_threads", REEF_COLUMN_COUNT, "threads"}, {"blocks", REEF_COLUMN_COUNT, "blocks"}, \
    {"occupancy", REEF_COLUMN_SHARE, "occupancy"}, {"limiter", REEF_COLUMN_WORD, "limiter"}, \
    {"idle_lanes", REEF_COLUMN_SHARE, "idle lanes"}, {"waves", REEF_COLUMN_REAL, "waves"}, \
    {"tail", REEF_COLUMN_SHARE, "tail"}
// clang-format on
enum { REEF_GEOMETRY_CELLS = 9 };

void reef_geometry_cells(const struct reef_trace *trace, const struct reef_geometry *geometry,
                         union reef_cell cells[REEF_GEOMETRY_CELLS]);

#endif
