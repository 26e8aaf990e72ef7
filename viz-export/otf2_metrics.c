#include "archive/keyed.h"
#include "viz-export/otf2_writer.h"

struct class
{
    struct reef_key key;
    const struct reef_counter *first;
    uint32_t id;
};

// Texts are interned, so equal ones have one address.
static struct reef_key class_key(const struct reef_counter *counter)
{
    return REEF_KEY(REEF_WIDE((uintptr_t)counter->name), counter->mode);
}

static GHashTable *find_classes(const struct reef_trace *trace)
{
    GHashTable *classes = reef_keyed_new(g_free);
    for (guint i = 0; i < trace->counters->len; i++) {
        const struct reef_counter *counter = reef_counter_at(trace, i);
        struct class *class = reef_keyed_ensure(classes, class_key(counter), sizeof *class);
        if (!class->first)
            *class = (struct class){class->key, counter, g_hash_table_size(classes) - 1};
    }
    return classes;
}

uint32_t reef_otf2_count_metric_classes(const struct reef_trace *trace)
{
    g_autoptr(GHashTable) classes = find_classes(trace);
    return g_hash_table_size(classes);
}

void reef_otf2_define_metrics(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    g_autoptr(GHashTable) classes = find_classes(trace);
    for (guint i = 0; i < trace->counters->len; i++) {
        const struct reef_counter *counter = reef_counter_at(trace, i);
        const struct class *class = reef_keyed_find(classes, class_key(counter));
        if (class->first == counter)
            REEF_DEFINE(writer, MetricMember, class->id, reef_otf2_string(writer, counter->name),
                        reef_otf2_string(writer, counter->description), OTF2_METRIC_TYPE_OTHER, counter->mode,
                        OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, reef_otf2_string(writer, counter->unit));
    }
    for (OTF2_MetricMemberRef id = 0; id < g_hash_table_size(classes); id++)
        REEF_DEFINE(writer, MetricClass, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    for (guint i = 0; i < trace->counters->len; i++) {
        const struct reef_counter *counter = reef_counter_at(trace, i);
        const struct class *class = reef_keyed_find(classes, class_key(counter));
        REEF_DEFINE(writer, MetricInstance, writer->layout->first_counter + i, class->id,
                    reef_otf2_location(writer->layout, counter->location), OTF2_SCOPE_LOCATION_GROUP,
                    reef_otf2_group_on_device(writer, counter->process, counter->device));
    }
}
