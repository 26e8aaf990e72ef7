#include "viz-export/html/labels.h"

#include "analyzer/summary.h"

#include <otf2/OTF2_Definitions.h>

enum { WAYS = REEF_MEMORIES * REEF_MEMORIES };

static bool synchronizes(uint8_t role)
{
    return role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER ||
           role == OTF2_REGION_ROLE_TASK_WAIT || role == OTF2_REGION_ROLE_CRITICAL;
}

static enum reef_activity activity_of(const struct reef_region *region)
{
    switch (region->family) {
    case REEF_FAMILY_MPI:
    case REEF_FAMILY_NCCL:
        return REEF_ACTIVITY_MPI;
    case REEF_FAMILY_CUDA_CALL:
        return REEF_ACTIVITY_CUDA_CALL;
    case REEF_FAMILY_KERNEL:
    case REEF_FAMILY_GRAPH:
        return REEF_ACTIVITY_KERNEL;
    case REEF_FAMILY_MEMSET:
    case REEF_FAMILY_FAULTS:
        return REEF_ACTIVITY_TRANSFER;
    case REEF_FAMILY_IO:
        return REEF_ACTIVITY_IO;
    case REEF_FAMILY_PTHREAD:
        return REEF_ACTIVITY_THREAD_SYNC;
    case REEF_FAMILY_OPENMP:
        return synchronizes(region->role) ? REEF_ACTIVITY_THREAD_SYNC : REEF_ACTIVITY_MARKED;
    default:
        return REEF_ACTIVITY_MARKED;
    }
}

struct reef_labels *reef_labels_new(const struct reef_trace *trace)
{
    uint32_t regions = trace->regions->len;
    uint32_t nothing = regions + 2 * WAYS;
    struct reef_labels *labels = g_new(struct reef_labels, 1);
    *labels = (struct reef_labels){trace, nothing + 1, nothing, reef_region_namesakes(trace),
                                   g_malloc(nothing + 1)};
    for (uint32_t label = 0; label < nothing; label++)
        labels->activities[label] =
            label < regions ? activity_of(reef_region_at(trace, label)) : REEF_ACTIVITY_TRANSFER;
    labels->activities[nothing] = REEF_ACTIVITY_UNTRACED;
    return labels;
}

void reef_labels_free(struct reef_labels *labels)
{
    g_free(labels->of_region);
    g_free(labels->activities);
    g_free(labels);
}

uint32_t reef_label_of_transfer(const struct reef_labels *labels, const struct reef_location *location,
                                const struct reef_event *event)
{
    return labels->trace->regions->len + (location->kind == REEF_LOCATION_STREAM ? 0 : WAYS) +
           reef_memory_of(event, REEF_ATTRIBUTE_FROM_MEMORY) * REEF_MEMORIES +
           reef_memory_of(event, REEF_ATTRIBUTE_TO_MEMORY);
}

char *reef_label_name(const struct reef_labels *labels, uint32_t label)
{
    if (label < labels->trace->regions->len)
        return g_strdup(reef_region_at(labels->trace, label)->name);
    uint32_t way = label - labels->trace->regions->len;
    return g_strdup_printf("[%s %s to %s]", way < WAYS ? "copy" : "migration",
                           reef_memory_name(way % WAYS / REEF_MEMORIES),
                           reef_memory_name(way % REEF_MEMORIES));
}
