#include "analyzer/setup.h"

#include "analyzer/lists.h"
#include "archive/keyed.h"
#include "archive/setup.h"

struct row {
    enum reef_fact_kind kind;
    const char *name;
    const char *value;
    GArray *ranks;
};

struct rows {
    const struct reef_trace *trace;
    GHashTable *all; // each row is its own key
    GStringChunk *values;
    uint32_t rank;
};

static guint hash_row(const void *data)
{
    const struct row *row = data;
    return g_str_hash(row->name) * 31 + g_str_hash(row->value);
}

static gboolean are_rows_equal(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 && strcmp(a->value, b->value) == 0;
}

static void free_row(void *data)
{
    g_array_unref(((struct row *)data)->ranks);
    g_free(data);
}

static void add(struct rows *rows, enum reef_fact_kind kind, const char *name, const char *value)
{
    struct row *row = g_hash_table_lookup(rows->all, &(struct row){kind, name, value, NULL});
    if (!row) {
        row = g_new(struct row, 1);
        *row = (struct row){kind, name, g_string_chunk_insert(rows->values, value),
                            g_array_new(FALSE, FALSE, sizeof(uint32_t))};
        g_hash_table_add(rows->all, row);
    }
    if (row->ranks->len == 0 || g_array_index(row->ranks, uint32_t, row->ranks->len - 1) != rows->rank)
        g_array_append_val(row->ranks, rows->rank);
}

static void add_number(struct rows *rows, enum reef_fact_kind kind, const char *name, uint32_t number)
{
    char digits[16];
    g_snprintf(digits, sizeof digits, "%u", number);
    add(rows, kind, name, digits);
}

char *reef_command_line(const struct reef_trace *trace, const struct reef_process *process)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < process->command->len; i++)
        g_string_append_printf(line, i ? " %s" : "%s",
                               reef_string_at(trace, g_array_index(process->command, uint32_t, i)));
    return g_string_free(line, FALSE);
}

static void add_gpus(struct rows *rows, const struct reef_process *process)
{
    if (process->node_gpus > 0)
        add_number(rows, REEF_FACT_HARDWARE, "host's GPUs", process->node_gpus);
    if (process->visible_gpus > 0)
        add_number(rows, REEF_FACT_BINDING, "visible GPUs", process->visible_gpus);
    for (uint32_t i = 0; i < process->location_count; i++) {
        const struct reef_location *location = reef_location_at(rows->trace, process->first_location + i);
        if (location->kind != REEF_LOCATION_STREAM)
            continue;
        const struct reef_device *device = reef_device_at(rows->trace, location->gpu.device);
        add_number(rows, REEF_FACT_BINDING, "GPU", device->number);
        if (device->name[0])
            add(rows, REEF_FACT_HARDWARE, "GPU", device->name);
    }
}

static void add_process(struct rows *rows, const struct reef_process *process, uint32_t ranks_on_node)
{
    g_autofree char *command = reef_command_line(rows->trace, process);
    rows->rank = process->rank;
    add(rows, REEF_FACT_JOB, "command", command);
    add_number(rows, REEF_FACT_JOB, "ranks on the host", ranks_on_node);
    add_gpus(rows, process);
    for (guint i = 0; process->setup && i < process->setup->len; i++) {
        const struct reef_fact *fact = &g_array_index(process->setup, struct reef_fact, i);
        add(rows, fact->kind, fact->name, fact->value);
    }
}

static int in_order(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = a->kind != b->kind ? reef_compare(a->kind, b->kind) : strcmp(a->name, b->name);
    if (order == 0)
        order = reef_compare(g_array_index(a->ranks, uint32_t, 0), g_array_index(b->ranks, uint32_t, 0));
    return order ? order : strcmp(a->value, b->value);
}

static void fill(const struct rows *rows, struct reef_report *report)
{
    static const char *const kinds[REEF_FACT_KINDS] = {
        [REEF_FACT_JOB] = "job",           [REEF_FACT_HARDWARE] = "hardware", [REEF_FACT_BINDING] = "binding",
        [REEF_FACT_SOFTWARE] = "software", [REEF_FACT_LIBRARY] = "library",   [REEF_FACT_SETTING] = "setting",
    };
    static const struct reef_column columns[] = {
        {"kind", REEF_COLUMN_WORD, "kind"},       {"name", REEF_COLUMN_WORD, "name"},
        {"value", REEF_COLUMN_SENTENCE, "value"}, {"ranks", REEF_COLUMN_WORD, "ranks"},
        {"count", REEF_COLUMN_COUNT, NULL},
    };
    struct reef_table *table = reef_report_add(report, "setup", columns, G_N_ELEMENTS(columns));
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(rows->all), in_order);
    for (const GList *each = sorted; each; each = each->next) {
        const struct row *row = each->data;
        g_autofree char *ranks = reef_list_of_numbers(row->ranks);
        REEF_ADD_ROW(table, REEF_T(kinds[row->kind]), REEF_T(row->name), REEF_T(row->value), REEF_T(ranks),
                     REEF_N(row->ranks->len));
    }
}

void reef_report_setup(const struct reef_trace *trace, struct reef_report *report)
{
    g_autoptr(GHashTable) all = g_hash_table_new_full(hash_row, are_rows_equal, free_row, NULL);
    g_autoptr(GStringChunk) values = g_string_chunk_new(1024);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autofree uint32_t *ranks_on = g_new0(uint32_t, trace->nodes->len);
    struct rows rows = {trace, all, values, 0};
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        uint32_t node = reef_process_at(trace, i)->node;
        if (ranks_on[node]++ == 0)
            g_ptr_array_add(hosts, (char *)reef_node_at(trace, node)->host);
    }
    g_autofree char *host_list = reef_list_of_hosts(hosts);
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        add_process(&rows, process, ranks_on[process->node]);
        add_number(&rows, REEF_FACT_JOB, "ranks", trace->ranks);
        add(&rows, REEF_FACT_JOB, "hosts", host_list);
    }
    fill(&rows, report);
}
