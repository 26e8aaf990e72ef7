#include "viz-export/labels.h"

char *reef_rank_label(const struct reef_trace *trace, uint32_t rank)
{
    return g_strdup_printf(trace->uses_mpi ? "MPI Rank %u" : "Process %u", rank);
}

char *reef_process_label(const struct reef_trace *trace, const struct reef_process *process)
{
    if (process->rank != REEF_NONE)
        return reef_rank_label(trace, process->rank);
    g_autofree char *program =
        g_path_get_basename(reef_string_at(trace, g_array_index(process->command, uint32_t, 0)));
    return g_strdup_printf("Helper %u (%s)", process->pid, program);
}

// `earlier` counts the process's locations of that kind before it.
static char *location_name(const struct reef_trace *trace, const struct reef_location *location,
                           uint32_t earlier)
{
    GString *name = g_string_new(NULL);
    if (location->is_gpu)
        g_string_printf(name, "CUDA[%u:%u]", reef_device_at(trace, location->gpu.device)->number,
                        location->gpu.stream);
    switch (location->kind) {
    case REEF_LOCATION_THREAD:
        g_string_printf(name, earlier ? "Pthread thread %u" : "Master thread", earlier);
        break;
    case REEF_LOCATION_STREAM:
        break;
    case REEF_LOCATION_MIGRATIONS:
        g_string_append(name, " migrations");
        break;
    case REEF_LOCATION_FAULTS:
        g_string_append(name, " page faults");
        break;
    case REEF_LOCATION_RANGES:
        g_string_printf(name, "Ranges %u", earlier + 1);
        break;
    case REEF_LOCATION_COUNTERS:
        g_string_printf(name, earlier ? "Per process metrics %u" : "Per process metrics", earlier + 1);
        break;
    }
    if (location->name)
        g_string_append_printf(name, " (%s)", location->name);
    if (location->is_gpu && location->gpu.lane > 0)
        g_string_append_printf(name, " lane %u", location->gpu.lane + 1);
    return g_string_free(name, FALSE);
}

char **reef_location_labels(const struct reef_trace *trace, const struct reef_process *process)
{
    char **labels = g_new0(char *, process->location_count + 1);
    uint32_t counts[REEF_LOCATION_COUNTERS + 1] = {0};
    for (uint32_t i = 0; i < process->location_count; i++) {
        const struct reef_location *location = reef_location_at(trace, process->first_location + i);
        labels[i] = location_name(trace, location, counts[location->kind]++);
    }
    return labels;
}
