// What a trace that is an OTF2 archive, plain or packed, needs besides `struct reef_trace`.
//
// Its ticks are nanoseconds, with the archive's clock offsets applied. Nodes' clocks take it from there.
#ifndef REEF_PLAIN_H
#define REEF_PLAIN_H

#include "archive/plain/cursor.h"
#include "archive/plain/id_table.h"
#include "archive/sampling.h"
#include "archive/view.h"

// Records that OTF2 has, and our own traces do not.
enum {
    REEF_PARAMETER_UNSIGNED = 34,
    REEF_TEAM_BEGIN = 55,
    REEF_TEAM_END = 56,
    REEF_CONTEXT_ENTER = 66,
    REEF_CONTEXT_LEAVE = 67,
    REEF_CONTEXT_SAMPLE = 68,
    REEF_LAST_KNOWN_RECORD = REEF_COMM_DESTROY,
};

// Stands for a definition whose records are left out on purpose.
#define REEF_IGNORED (REEF_NONE - 1)

// The archive's functions and calling contexts are addresses in one made-up module.
#define REEF_FUNCTION_ADDRESS(region) (1ULL << 32 | (region))
#define REEF_CONTEXT_ADDRESS(context) (2ULL << 32 | (context))

struct reef_clock_offset {
    uint64_t ticks;
    int64_t offset;
};

struct reef_plain_location {
    uint64_t id;
    const struct reef_stored_file *events;                  // NULL if the file is missing
    const struct reef_id_table *mappings[OTF2_MAPPING_MAX]; // each may be NULL
    GArray *offsets;                                        // by time; NULL unless there are two
    uint32_t stream;                                        // its number, if it is one
    bool is_cut;                                            // which the trace's losses say already
    bool lacks_definitions;                                 // known only where it is readable
    struct reef_plain_location *samples;                    // the sibling in an export of ours, or NULL
};

struct reef_plain_comm {
    bool has_world_peers; // its events name ranks of MPI_COMM_WORLD
    uint32_t team;        // as the attribute has it, or REEF_NONE
    GArray *locations;    // uint32_t: its members, if it is REEF_COMM_GPU
};

struct reef_plain_metric {
    uint32_t first_counter; // of the first location, if each has its own
    uint32_t count;
    uint32_t location; // the one that records it, or REEF_NONE for any
};

struct reef_plain_context {
    uint32_t region;
    uint32_t site;
    uint32_t parent;
};

struct reef_plain {
    struct reef_store *store;
    struct reef_event_files files;
    bool is_ours;         // an export of reeftrace's
    bool has_world_peers; // any of its communicators
    uint64_t events;      // as OTF2 counts them
    const struct reef_module *module;
    uint64_t definition_chunk_size;

    uint64_t first_ticks;
    unsigned __int128 ns_per_tick; // fixed point, with 64 bits of fraction

    // From the archive's ids to the trace's, or to positions in the arrays below. Parameters become
    // attributes.
    struct reef_id_table ids[OTF2_MAPPING_MAX];
    GHashTable *location_ids;
    GPtrArray *mappings;
    GHashTable *mappings_by_bytes;
    GArray *locations; // as in the trace
    GArray *comms;     // likewise
    GArray *metrics;
    uint32_t counters_per_location;
    GArray *contexts;
    GArray *sample_weights;  // uint64_t, by interrupt generator; 0 for one that does not count time
    bool *is_idle;           // by region: it says that a GPU does nothing
    bool *begins_collective; // by region: a non-blocking one
};

struct reef_loader;
bool reef_plain_load(struct reef_loader *loader, const char *path, GError **error);
void reef_plain_free(struct reef_plain *plain);

// Reads the mapping tables and clock offsets of those of the processes that are in the view.
void reef_plain_make_readable(const struct reef_trace *trace, const struct reef_view *view,
                              struct reef_share processes);

static inline struct reef_plain_location *reef_plain_location_at(const struct reef_plain *plain, uint64_t id)
{
    return &g_array_index(plain->locations, struct reef_plain_location, id);
}

static inline struct reef_plain_comm *reef_plain_comm_at(const struct reef_plain *plain, uint64_t id)
{
    return &g_array_index(plain->comms, struct reef_plain_comm, id);
}

// The trace's location for one of the archive, or REEF_NONE.
uint32_t reef_plain_find_location(const struct reef_plain *plain, uint64_t id);

// The archive's id for one in a location's events.
REEF_INLINE uint64_t reef_plain_global_id(const struct reef_plain_location *location, OTF2_MappingType kind,
                                          uint64_t id)
{
    uint32_t mapped = location->mappings[kind] ? reef_id_table_find(location->mappings[kind], id) : REEF_NONE;
    return mapped == REEF_NONE ? id : mapped;
}

// And the trace's, or REEF_NONE.
REEF_INLINE uint32_t reef_plain_id(const struct reef_plain *plain, const struct reef_plain_location *location,
                                   OTF2_MappingType kind, uint64_t id)
{
    return reef_id_table_find(&plain->ids[kind], reef_plain_global_id(location, kind, id));
}

// A location's own time on the archive's clock. `*piece` remembers where the last one lay, and starts as 0.
uint64_t reef_plain_correct(const struct reef_plain_location *location, guint *piece, uint64_t ticks);

REEF_INLINE uint64_t reef_plain_ns(const struct reef_plain *plain, uint64_t corrected_ticks)
{
    uint64_t since = corrected_ticks - MIN(corrected_ticks, plain->first_ticks);
    return (uint64_t)(since * plain->ns_per_tick >> 64) & INT64_MAX;
}

REEF_INLINE uint64_t reef_plain_time(const struct reef_plain *plain,
                                     const struct reef_plain_location *location, guint *piece, uint64_t ticks)
{
    return reef_plain_ns(plain, location->offsets ? reef_plain_correct(location, piece, ticks) : ticks);
}

#endif
