// The table `call_sites`: the calls of MPI, CUDA and NCCL by the line that made them.
#include "symbols/call_sites.h"
#include "analyzer/summary.h"

// By site while the events are read, and by call and line in the end.
struct tally {
    uint64_t calls;
    uint64_t total_ns;
    uint32_t region;
    const struct reef_source_line *line;
};

struct sites {
    struct tally *tallies;
    GArray *touched;
};

static void *create(const struct reef_trace *trace)
{
    struct sites *sites = g_new(struct sites, 1);
    *sites =
        (struct sites){g_new0(struct tally, trace->sites->len), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return sites;
}

static void destroy(void *state)
{
    struct sites *sites = state;
    g_array_unref(sites->touched);
    g_free(sites->tallies);
    g_free(sites);
}

REEF_INLINE void add(struct sites *sites, uint32_t site, uint64_t calls, uint64_t total_ns)
{
    struct tally *tally = &sites->tallies[site];
    if (calls == 0)
        return;
    if (G_UNLIKELY(tally->calls == 0))
        g_array_append_vals(sites->touched, &(uint32_t){site}, 1);
    tally->calls += calls;
    tally->total_ns += total_ns;
}

REEF_INLINE_ACROSS void reef_call_sites_see_leave(void *state, const struct reef_location_reader *reader,
                                                  const struct reef_event *event)
{
    const struct reef_open_region *left = reader->left;
    if (left->site != REEF_NONE)
        add(state, left->site, reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1), left->inclusive_ns);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct sites *sites = data;
    reef_carry_array(carrier, sites->touched);
    for (guint i = 0; i < sites->touched->len; i++)
        REEF_CARRY(carrier, &sites->tallies[g_array_index(sites->touched, uint32_t, i)]);
}

static void merge(void *total, void *state, uint32_t process)
{
    (void)process;
    struct sites *sites = state;
    for (guint i = 0; i < sites->touched->len; i++) {
        uint32_t site = g_array_index(sites->touched, uint32_t, i);
        add(total, site, sites->tallies[site].calls, sites->tallies[site].total_ns);
        sites->tallies[site] = (struct tally){0};
    }
    g_array_set_size(sites->touched, 0);
}

static void report(void *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_WORD, "call"},      {"function", REEF_COLUMN_NAME, NULL},
        {"module", REEF_COLUMN_WORD, NULL},      {"file", REEF_COLUMN_NAME, NULL},
        {"line", REEF_COLUMN_NUMBER, NULL},      {"calls", REEF_COLUMN_COUNT, "calls"},
        {"total_ns", REEF_COLUMN_TIME, "total"}, {"where", REEF_COLUMN_NAME, "from"},
    };
    const struct sites *sites = state;
    const struct reef_trace *trace = findings->trace;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < sites->touched->len; i++) {
        uint32_t site = g_array_index(sites->touched, uint32_t, i);
        uint32_t region = reef_site_at(trace, site)->region;
        const struct reef_source_line *line = reef_name_call_site(findings->names, trace, site);
        g_autofree char *key = g_strdup_printf("%u %p %p %u", region, (const void *)line->function,
                                               (const void *)line->file, line->line);
        if (!g_hash_table_contains(rows, key))
            g_hash_table_insert(rows, g_strdup(key), g_new0(struct tally, 1));
        struct tally *row = g_hash_table_lookup(rows, key);
        *row = (struct tally){row->calls + sites->tallies[site].calls,
                              row->total_ns + sites->tallies[site].total_ns, region, line};
    }
    struct reef_table *table =
        reef_report_add(findings->report, "call_sites", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows);
    for (const struct tally *row; g_hash_table_iter_next(&each, NULL, (void **)&row);) {
        g_autofree char *where = reef_words_for_line(row->line);
        REEF_ADD_ROW(table, REEF_T(reef_region_at(trace, row->region)->name),
                     REEF_T(row->line->function->name), REEF_T(row->line->function->module),
                     REEF_T(row->line->file), REEF_N(row->line->line ? row->line->line : REEF_NULL),
                     REEF_N(row->calls), REEF_N(row->total_ns), REEF_T(where));
    }
    reef_table_sort(table, "total_ns");
}

const struct reef_summary reef_call_sites_summary = {
    .needed_for = REEF_NEED_CALL_SITES,
    .create = create,
    .destroy = destroy,
    .carry = carry,
    .merge = merge,
    .report = report,
};
