// Finds whom a call that never returned is waiting for, and adds that to the wait-for graph.
#ifndef REEF_WAIT_REASONS_H
#define REEF_WAIT_REASONS_H

#include "analyzer/pairing/remains.h"
#include "analyzer/pairing/wait_graph.h"

struct reef_wait {
    uint32_t location;
    uint32_t node;
    uint32_t peer;
    uint64_t since_ns;
    bool for_itself;
    bool takes_any;
    unsigned reasons;
    char *text; // the first reason
};

// The graph's first nodes are the processes with a rank.
struct reef_inquiry {
    const struct reef_trace *trace;
    const struct reef_remains *remains;
    struct reef_wait_graph *graph;
    GHashTable *gatherings;
    GArray *waits;
    bool *is_awaited; // by process
    bool *is_stuck;
    bool has_holes;
};

GHashTable *reef_gatherings_new(void);
void reef_find_reasons(struct reef_inquiry *inquiry, struct reef_wait *wait);

#endif
