// The global definitions of an OTF2 archive, as libotf2 reads them. Ids are the archive's.
#ifndef REEF_PLAIN_DEFINITIONS_H
#define REEF_PLAIN_DEFINITIONS_H

#include "archive/plain/id_table.h"
#include "archive/plain/store_reader.h"

struct reef_anchor {
    uint64_t event_chunk_size;
    uint64_t definition_chunk_size;
    char creator[64];
    bool is_ours; // reeftrace exported it
};

// Each kind has an id, and then these fields.
#define REEF_OTF2_KINDS(X)                                                                              \
    X(string, const char *text)                                                                         \
    X(attribute, uint32_t name; uint8_t type)                                                           \
    X(parameter, uint32_t name)                                                                         \
    X(tree_node, uint32_t name; uint32_t class_name; uint32_t parent)                                   \
    X(tree_domain, uint8_t domain)                                                                      \
    X(location_group, uint32_t name; uint8_t type; uint32_t node; uint32_t creator)                     \
    X(location, uint32_t name; uint8_t type; uint64_t events; uint32_t group)                           \
    X(region, uint32_t name; uint32_t symbol; uint32_t description; uint8_t role; uint8_t paradigm;     \
      uint32_t file; uint32_t line)                                                                     \
    X(group, uint32_t name; uint8_t type; uint8_t paradigm; uint32_t flags; uint32_t count;             \
      const uint64_t *members)                                                                          \
    X(comm, uint32_t name; uint32_t group; uint32_t remote; uint32_t parent)                            \
    X(window, uint32_t comm)                                                                            \
    X(metric_member, uint32_t name; uint32_t description; uint8_t mode; uint8_t base; int64_t exponent; \
      uint32_t unit)                                                                                    \
    X(metric_class, uint8_t count; const uint32_t *members)                                             \
    X(metric_instance, uint32_t class_id; uint64_t recorder; uint8_t scope_kind; uint64_t scope)        \
    X(source_line, uint32_t file; uint32_t line)                                                        \
    X(context, uint32_t region; uint32_t source_line; uint32_t parent)                                  \
    X(interrupt, uint8_t mode; uint8_t base; int64_t exponent; uint64_t period)                         \
    X(file, uint32_t name)                                                                              \
    X(handle, uint32_t name; uint32_t file; uint32_t comm; uint32_t parent)

#define X(kind, fields)       \
    struct reef_otf2_##kind { \
        uint64_t id;          \
        fields;               \
    };
REEF_OTF2_KINDS(X)
#undef X

struct reef_otf2_list {
    GArray *all; // in the order of the file
    struct reef_id_table positions;
};

enum reef_otf2_owner { REEF_OF_TREE_NODE, REEF_OF_GROUP, REEF_OF_LOCATION, REEF_OF_CONTEXT };

struct reef_otf2_property {
    enum reef_otf2_owner owner;
    uint64_t id;
    uint32_t name;
    uint8_t type;
    uint64_t value;
};

struct reef_otf2_definitions {
    struct reef_anchor anchor;
    uint64_t ticks_per_second; // 0 if the archive does not say
    uint64_t first_ticks;
    uint64_t first_ns; // since 1970, or undefined
#define X(kind, fields) struct reef_otf2_list kind##s;
    REEF_OTF2_KINDS(X)
#undef X
    GArray *properties; // by owner and id
    GPtrArray *memory;
};

struct reef_otf2_definitions *reef_otf2_definitions_read(const struct reef_store *store, GError **error);
void reef_otf2_definitions_free(struct reef_otf2_definitions *definitions);
typedef struct reef_otf2_definitions reef_otf2_definitions;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_otf2_definitions, reef_otf2_definitions_free)

// Declares `each` as one definition of that kind after the other.
#define REEF_EACH_DEFINED(each, definitions, kind)                                               \
    for (const struct reef_otf2_##kind *(each) = (const void *)(definitions)->kind##s.all->data, \
                                       *each##_end = (each) + (definitions)->kind##s.all->len;   \
         (each) < each##_end; (each)++)

// The last definition of that kind with an id of 32 bits, or NULL.
#define REEF_DEFINED(definitions, kind, id) \
    ((const struct reef_otf2_##kind *)reef_otf2_list_find(&(definitions)->kind##s, id))
const void *reef_otf2_list_find(const struct reef_otf2_list *list, uint64_t id);

// Empty if the string is not defined.
const char *reef_otf2_text(const struct reef_otf2_definitions *definitions, uint64_t string);

// The properties of one definition, and how many there are.
const struct reef_otf2_property *reef_otf2_properties(const struct reef_otf2_definitions *definitions,
                                                      enum reef_otf2_owner owner, uint64_t id, size_t *count);

// The value of one of them, or else 0 or NULL.
uint64_t reef_otf2_number_property(const struct reef_otf2_definitions *definitions,
                                   enum reef_otf2_owner owner, uint64_t id, const char *name);
const char *reef_otf2_text_property(const struct reef_otf2_definitions *definitions,
                                    enum reef_otf2_owner owner, uint64_t id, const char *name);

// Visits the records of a file of definitions, global or local. False if the file or a visit is unsound.
typedef bool reef_record_visitor(void *context, uint8_t type, struct reef_bytes fields);
bool reef_walk_definitions(const GByteArray *file, uint64_t chunk_size, reef_record_visitor *visit,
                           void *context);

// For definitions.c and the file that has libotf2 fill them.
struct reef_otf2_definitions *reef_otf2_definitions_new(void);
void reef_otf2_definitions_index(struct reef_otf2_definitions *definitions);

#endif
