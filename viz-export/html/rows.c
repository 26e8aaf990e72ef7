#include "viz-export/html/rows.h"

#include "viz-export/html/json.h"

enum { MOST_SINGLE_ROWS = 1024, MOST_GROUPS = 256 };

// REEF_ROW_KINDS for a location that has no row.
static enum reef_row_kind kind_of(const struct reef_trace *trace, uint32_t id)
{
    const struct reef_location *location = reef_location_at(trace, id);
    if (location->kind == REEF_LOCATION_COUNTERS)
        return REEF_ROW_KINDS;
    if (location->is_gpu)
        return REEF_ROW_GPU;
    return id == reef_process_at(trace, location->process)->first_location ? REEF_ROW_MAIN : REEF_ROW_THREAD;
}

static void place(struct reef_rows *rows, uint32_t location, bool in_new_row)
{
    uint32_t process = reef_location_at(rows->trace, location)->process;
    struct reef_row fresh = {kind_of(rows->trace, location), location, process, 1};
    if (in_new_row)
        g_array_append_val(rows->all, fresh);
    struct reef_row *row = &g_array_index(rows->all, struct reef_row, rows->all->len - 1);
    row->processes += row->last_process != process;
    row->last_process = process;
    rows->of_location[location] = rows->all->len - 1;
}

// Rows of one kind stay together, so that thin ones form a picture. Helpers are one group, after the ranks.
static void place_in_groups(struct reef_rows *rows, enum reef_row_kind kind)
{
    const struct reef_trace *trace = rows->trace;
    uint32_t size = trace->ranked_processes / MOST_GROUPS + (trace->ranked_processes % MOST_GROUPS > 0);
    uint32_t previous = REEF_NONE;
    for (uint32_t id = 0; id < trace->locations->len; id++) {
        if (kind_of(trace, id) != kind)
            continue;
        uint32_t process = reef_location_at(trace, id)->process;
        uint32_t group = process < trace->ranked_processes ? process / MAX(size, 1) : MOST_GROUPS;
        place(rows, id, group != previous);
        previous = group;
    }
}

struct reef_rows *reef_rows_new(const struct reef_trace *trace)
{
    struct reef_rows *rows = g_new(struct reef_rows, 1);
    *rows = (struct reef_rows){.trace = trace,
                               .all = g_array_new(FALSE, FALSE, sizeof(struct reef_row)),
                               .of_location = g_new(uint32_t, trace->locations->len)};
    uint32_t drawn = 0;
    for (uint32_t id = 0; id < trace->locations->len; id++) {
        rows->of_location[id] = REEF_NONE;
        drawn += kind_of(trace, id) != REEF_ROW_KINDS;
    }
    rows->are_grouped = drawn > MOST_SINGLE_ROWS;
    for (enum reef_row_kind kind = 0; rows->are_grouped && kind < REEF_ROW_KINDS; kind++)
        place_in_groups(rows, kind);
    for (uint32_t id = 0; !rows->are_grouped && id < trace->locations->len; id++)
        if (kind_of(trace, id) != REEF_ROW_KINDS)
            place(rows, id, true);
    return rows;
}

void reef_rows_free(struct reef_rows *rows)
{
    g_array_unref(rows->all);
    g_free(rows->of_location);
    g_free(rows);
}

static char *name_location(const struct reef_trace *trace, const struct reef_row *row)
{
    const struct reef_location *location = reef_location_at(trace, row->first_location);
    GString *name = g_string_new(NULL);
    if (location->is_gpu)
        g_string_printf(name, "GPU %u ", reef_device_at(trace, location->gpu.device)->number);
    if (location->kind == REEF_LOCATION_MIGRATIONS)
        g_string_append(name, "migrations");
    else if (location->kind == REEF_LOCATION_FAULTS)
        g_string_append(name, "page faults");
    else if (location->kind == REEF_LOCATION_RANGES)
        g_string_append(name, "ranges");
    else if (location->is_gpu)
        g_string_append_printf(name, "stream %u", location->gpu.stream);
    else if (row->kind == REEF_ROW_MAIN)
        g_string_append(name, "main thread");
    else if (!location->name || location->thread_id)
        g_string_append_printf(name, "thread %u", location->thread_id);
    if (location->is_gpu && location->gpu.lane > 0)
        g_string_append_printf(name, " lane %u", location->gpu.lane + 1);
    if (location->name)
        g_string_prepend(g_string_prepend(name, name->len ? ", " : ""), location->name);
    return g_string_free(name, FALSE);
}

void reef_describe_row(GString *json, const struct reef_rows *rows, uint32_t index)
{
    static const char *const kinds[] = {"main", "thread", "gpu"};
    static const char *const group_names[] = {"main threads", "other threads", "GPU streams"};
    const struct reef_row *row = reef_row_at(rows, index);
    const struct reef_location *location = reef_location_at(rows->trace, row->first_location);
    const struct reef_process *first = reef_process_at(rows->trace, location->process);
    g_autofree char *name =
        rows->are_grouped ? g_strdup(group_names[row->kind]) : name_location(rows->trace, row);
    reef_json_text(json, "kind", kinds[row->kind]);
    reef_json_text(json, "name", name);
    reef_json_integer(json, "begin", location->begin_ns);
    reef_json_integer(json, "end", location->end_ns);
    if (row->processes == 1) {
        reef_json_text(json, "host", reef_node_at(rows->trace, first->node)->host);
        reef_json_integer(json, "pid", first->pid);
    }
    if (first->rank != REEF_NONE) {
        reef_json_integer(json, "firstRank", first->rank);
        reef_json_integer(json, "lastRank", reef_process_at(rows->trace, row->last_process)->rank);
    }
}
