// One process's allocations by address, and what has moved into and out of each.
#ifndef REEF_ALLOCATION_MAP_H
#define REEF_ALLOCATION_MAP_H

#include "analyzer/flow_tally.h"
#include "archive/keyed.h"

struct reef_traffic {
    uint64_t count;
    uint64_t bytes_out;
    uint64_t bytes_in;
    uint64_t total_ns;
    uint64_t timed_bytes; // each once, also where it stays within the allocation
};

struct reef_paging {
    uint64_t to_device_bytes;
    uint64_t to_host_bytes;
    uint64_t gpu_faults;
    uint64_t cpu_faults;
    // A page bounces if it moves more than twice: there and back is what any use of a GPU takes.
    uint64_t bouncing_bytes;
    uint64_t bounced_bytes; // in the moves after the second
    uint64_t bounced_ns;
    uint64_t most_moves;
};

// Stands for all of a process's allocations with one address and size, as a loop makes them.
struct reef_allocation_row {
    struct reef_key key;
    uint32_t process;
    uint32_t device;
    uint32_t range; // these two: of the first
    uint32_t site;
    enum reef_memory memory;
    uint64_t address; // 0, with no size, for the row that takes what has none of its own
    uint64_t bytes;
    uint64_t first_ns;
    uint64_t allocations;
    uint64_t frees;
    struct reef_traffic traffic[REEF_VIAS];
    struct reef_paging paging;
};

struct reef_allocation_map;

struct reef_allocation_map *reef_allocation_map_new(void);
void reef_allocation_map_free(struct reef_allocation_map *map);

// Appends the rows to `rows`, which then owns them, in the order of their first use. Empties the map.
void reef_allocation_map_finish(struct reef_allocation_map *map, GPtrArray *rows);

void reef_allocation_map_add(struct reef_allocation_map *map, const struct reef_allocation_row *made);

// A freed allocation is still found until its addresses are used again: its last work may run later.
struct reef_allocation_row *reef_allocation_at(struct reef_allocation_map *map, uint64_t address);

// The same, but managed memory that no call has allocated gets a row too.
struct reef_allocation_row *reef_managed_at(struct reef_allocation_map *map, uint32_t process,
                                            uint64_t address);

// Counts a move of each page, for reef_paging's figures of bouncing.
void reef_allocation_map_move_pages(struct reef_allocation_map *map, uint32_t process, uint64_t address,
                                    uint64_t bytes, uint64_t length_ns);

struct reef_findings;

// Adds the tables `allocations`, `allocation_flows` and `unified_memory`.
void reef_report_allocations(const GPtrArray *rows, const struct reef_findings *findings);

#endif
