#include "analyzer/needs.h"

#include <glib.h>

enum {
    PAIRED = REEF_NEED_CLOCKS | REEF_NEED_PAIRING,
    TOLD = PAIRED | REEF_NEED_STORY,
    FLOWS = PAIRED | REEF_NEED_FLOWS | REEF_NEED_NCCL,
};

// A table that is not listed gets everything.
static const struct {
    const char *table;
    unsigned needs;
} rows[] = {
    {"run", REEF_NEED_CLOCKS | REEF_NEED_HOTSPOTS},
    {"losses", REEF_NEED_CLOCKS | REEF_NEED_HOTSPOTS},
    {"stuck", PAIRED},
    {"awaited", PAIRED},
    {"advice", REEF_NEED_ALL & ~REEF_NEED_DETAILS},
    {"what_if", TOLD},
    {"critical_path", TOLD | REEF_NEED_PATH},
    {"path_names", TOLD | REEF_NEED_PATH},
    {"waits", TOLD | REEF_NEED_WAITS | REEF_NEED_DETAILS},
    {"wait_causes", TOLD | REEF_NEED_WAITS},
    {"efficiency", TOLD | REEF_NEED_EFFICIENCY},
    {"efficiency_over_time", TOLD | REEF_NEED_EFFICIENCY},
    {"steps", TOLD | REEF_NEED_EFFICIENCY},
    {"ranks", 0},
    {"stragglers", REEF_NEED_CLOCKS | REEF_NEED_STRAGGLERS},
    {"threads", REEF_NEED_CLOCKS | REEF_NEED_DETAILS},
    {"regions", REEF_NEED_REGIONS},
    {"call_sites", REEF_NEED_CALL_SITES},
    {"hotspots", REEF_NEED_HOTSPOTS},
    {"hot_lines", REEF_NEED_HOTSPOTS},
    {"hot_loops", REEF_NEED_HOTSPOTS},
    {"call_tree", REEF_NEED_HOTSPOTS},
    {"gpus", PAIRED},
    {"kernels", 0},
    {"kernel_ranges", 0},
    {"stalls", 0},
    {"flows", FLOWS},
    {"rank_flows", FLOWS | REEF_NEED_DETAILS},
    {"device_flows", FLOWS},
    {"flow_sizes", FLOWS},
    {"allocation_flows", REEF_NEED_CLOCKS | REEF_NEED_ALLOCATIONS},
    {"staging", PAIRED},
    {"unified_memory", REEF_NEED_CLOCKS | REEF_NEED_ALLOCATIONS},
    {"allocations", REEF_NEED_CLOCKS | REEF_NEED_ALLOCATIONS},
    {"messages", REEF_NEED_MESSAGES},
    {"collectives", REEF_NEED_COLLECTIVES},
    {"nccl", REEF_NEED_NCCL},
    {"parallel_regions", REEF_NEED_CLOCKS | REEF_NEED_TEAMS},
    {"parallel_work", REEF_NEED_CLOCKS | REEF_NEED_TEAMS},
    {"files", REEF_NEED_FILES},
    {"counters", REEF_NEED_CLOCKS | REEF_NEED_COUNTERS},
    {"setup", 0},
    {"clocks", REEF_NEED_CLOCKS},
};

static unsigned needs_of_table(const char *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (strcmp(rows[i].table, table) == 0)
            return rows[i].needs;
    return REEF_NEED_ALL;
}

unsigned reef_needs_of(const char *const *tables)
{
    unsigned needs = tables ? 0 : REEF_NEED_ALL;
    for (; tables && *tables; tables++)
        needs |= needs_of_table(*tables);
    return needs;
}
