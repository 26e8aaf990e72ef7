/* The global definitions, by kind and id. A run examines one archive, so they live until it exits. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>
#include <stdbool.h>

enum kind {
    STRING,
    PARADIGM,
    IO_PARADIGM,
    TREE_NODE,
    LOCATION_GROUP,
    LOCATION,
    REGION,
    GROUP,
    COMM,
    WINDOW,
    METRIC_MEMBER,
    METRIC,
    PARAMETER,
    ATTRIBUTE,
    SOURCE_LOCATION,
    CALLING_CONTEXT,
    INTERRUPT_GENERATOR,
    CART_DIMENSION,
    CART_TOPOLOGY,
    IO_FILE,
    IO_HANDLE,
    CALLSITE,
    CALLPATH,
    KIND_COUNT
};

#define NO_RANK UINT32_MAX

struct clock {
    unsigned definitions;
    uint64_t first_tick, length;
};

struct paradigm {
    const char *name, *comm_template, *window_template;
    OTF2_ParadigmClass class;
    bool rma_only;
};

struct tree_node {
    const char *name, *class;
    const struct tree_node *parent;
    uint64_t domains; /* bit n stands for OTF2_SystemTreeDomain n */
};

struct location_group {
    OTF2_LocationGroupRef id;
    const char *name;
    OTF2_LocationGroupType type;
    const struct tree_node *node;
    struct location_group *process; /* the creator of an accelerator group, else the group itself */
    GPtrArray *locations;           /* of a process: its own and those of its accelerator groups */
    uint32_t world_rank;
};

struct location {
    OTF2_LocationRef id;
    const char *name;
    OTF2_LocationType type;
    uint64_t declared_events;
    struct location_group *group;
};

struct region {
    const char *name, *file;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    uint64_t visits;
};

struct group {
    const char *name;
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    bool has_global_ranks;
    GPtrArray *locations;  /* COMM_LOCATIONS and COMM_GROUP: by rank */
    GHashTable *processes; /* the set of those locations' processes */
};

struct comm {
    OTF2_CommRef id;
    const char *name;
    const struct group *group;
    const struct group *second_group; /* of an inter-communicator */
    bool has_lifetime_events;
};

struct window {
    const char *name;
    const struct comm *comm;
    bool has_lifetime_events;
};

/* An attribute, a parameter or a metric member. */
struct typed_name {
    const char *name;
    OTF2_Type type;
};

struct metric {
    uint8_t member_count;
    OTF2_Type member_types[UINT8_MAX];
};

struct calling_context {
    struct region *region;
};

struct io_handle {
    bool is_precreated, has_precreated_state;
};

extern struct clock archive_clock;

/* Adds a zeroed definition of `size` bytes, which is 0 where only its existence matters. */
void *define(enum kind kind, uint64_t id, size_t size);
/* In the order of their definition. */
const GPtrArray *all_definitions(enum kind kind);
void *find_definition(enum kind kind, uint64_t id);

/* These report a reference to what is not defined yet. They then return NULL, or "" for a string. */
void *resolve(enum kind kind, uint64_t id);
void *resolve_optional(enum kind kind, uint64_t id);
const char *resolve_string(OTF2_StringRef id);
const char *resolve_optional_string(OTF2_StringRef id);
void resolve_value(OTF2_Type type, OTF2_AttributeValue value);

bool is_kernel(const struct region *region);

/* Score-P has no model for NCCL. Ours is a CUDA window over the threads of several processes. */
static inline bool is_nccl_window(const struct window *window)
{
    return g_str_equal(window->name, "NCCL_WINDOW") && g_str_equal(window->comm->group->name, "NCCL_GROUP");
}
