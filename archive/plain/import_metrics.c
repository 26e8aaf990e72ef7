// Makes a counter of each member of a metric, on each location that may record it.
#include "archive/plain/import.h"

#include <inttypes.h>
#include <otf2/OTF2_Definitions.h>

// Past this, the metrics that any location may record are left out and counted.
enum { MOST_COUNTERS = 1 << 22 };

// Values stay as they were recorded, so a scale goes into the unit.
static const char *unit_of(const struct reef_import *import, const struct reef_otf2_metric_member *member)
{
    if (member->exponent == 0)
        return reef_import_text(import, member->unit);
    g_autofree char *unit =
        g_strdup_printf("%d^%" PRId64 " %s", member->base == OTF2_BASE_BINARY ? 2 : 10, member->exponent,
                        reef_otf2_text(import->definitions, member->unit));
    return reef_loader_text(import->loader, unit);
}

static void add_counters(struct reef_import *import, const struct reef_otf2_metric_class *class,
                         uint32_t location, uint32_t device)
{
    static const struct reef_otf2_metric_member nameless = {0, REEF_NONE, REEF_NONE, .unit = REEF_NONE};
    for (unsigned i = 0; i < class->count; i++) {
        const struct reef_otf2_metric_member *member =
            REEF_DEFINED(import->definitions, metric_member, class->members[i]);
        member = member ? member : &nameless;
        struct reef_counter counter = {reef_location_at(import->trace, location)->process,
                                       device,
                                       location,
                                       member->mode,
                                       reef_import_text(import, member->name),
                                       unit_of(import, member),
                                       reef_import_text(import, member->description)};
        g_array_append_val(import->trace->counters, counter);
    }
}

static uint32_t device_in_scope(const struct reef_import *import,
                                const struct reef_otf2_metric_instance *instance)
{
    const struct reef_otf2_location_group *group =
        instance->scope_kind == OTF2_SCOPE_LOCATION_GROUP
            ? REEF_DEFINED(import->definitions, location_group, instance->scope)
            : NULL;
    if (group)
        return reef_id_table_find(&import->devices, group->node);
    return instance->scope_kind == OTF2_SCOPE_SYSTEM_TREE_NODE
               ? reef_id_table_find(&import->devices, instance->scope)
               : REEF_NONE;
}

static void add_metric(struct reef_import *import, GArray *pairs, uint64_t id,
                       struct reef_plain_metric metric)
{
    reef_id_pairs_add(pairs, id, import->plain->metrics->len);
    g_array_append_val(import->plain->metrics, metric);
}

static void import_instances(struct reef_import *import, GArray *pairs, GHashTable *instantiated)
{
    REEF_EACH_DEFINED (instance, import->definitions, metric_instance) {
        const struct reef_otf2_metric_class *class =
            REEF_DEFINED(import->definitions, metric_class, instance->class_id);
        uint32_t location = reef_plain_find_location(import->plain, instance->recorder);
        if (!class || location == REEF_NONE) {
            import->unusable++;
            continue;
        }
        g_hash_table_add(instantiated, (void *)class);
        add_metric(import, pairs, instance->id,
                   (struct reef_plain_metric){import->trace->counters->len, class->count, location});
        add_counters(import, class, location, device_in_scope(import, instance));
    }
}

void reef_import_metrics(struct reef_import *import)
{
    struct reef_plain *plain = import->plain;
    GArray *pairs = reef_id_pairs_new();
    g_autoptr(GHashTable) instantiated = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    import_instances(import, pairs, instantiated);
    REEF_EACH_DEFINED (class, import->definitions, metric_class) {
        if (g_hash_table_contains(instantiated, class) ||
            plain->counters_per_location + class->count > MOST_COUNTERS / plain->locations->len)
            continue;
        add_metric(import, pairs, class->id,
                   (struct reef_plain_metric){import->trace->counters->len + plain->counters_per_location,
                                              class->count, REEF_NONE});
        plain->counters_per_location += class->count;
        g_ptr_array_add(shared, (void *)class);
    }
    for (uint32_t location = 0; location < plain->locations->len; location++)
        for (guint i = 0; i < shared->len; i++)
            add_counters(import, shared->pdata[i], location, REEF_NONE);
    plain->ids[OTF2_MAPPING_METRIC] = reef_id_table_of(pairs);
}
