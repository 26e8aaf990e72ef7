#include "analyzer/allocation_map.h"
#include "analyzer/summary.h"
#include "symbols/call_sites.h"

// clang-format off
#define IDENTITY_COLUMNS \
    {"rank", REEF_COLUMN_NUMBER, "rank"}, {"address", REEF_COLUMN_ADDRESS, "address"}, \
    {"size", REEF_COLUMN_BYTES, "size"}, {"memory", REEF_COLUMN_WORD, "memory"}, {"range", REEF_COLUMN_WORD, "range"}, \
    {"where", REEF_COLUMN_NAME, "allocated in"}
// clang-format on
#define IDENTITY_CELLS(trace, row)                                                                  \
    REEF_RANK_CELL(reef_process_at(trace, (row)->process)->rank),                                   \
        REEF_N((row)->address ? (row)->address : REEF_NULL),                                        \
        REEF_N((row)->address ? (row)->bytes : REEF_NULL), REEF_T(reef_memory_name((row)->memory)), \
        REEF_T((row)->range == REEF_NONE ? "" : reef_region_at(trace, (row)->range)->name)

static void report_allocations(const GPtrArray *rows, const struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        IDENTITY_COLUMNS,
        {"device", REEF_COLUMN_NUMBER, "GPU"},
        {"first_ns", REEF_COLUMN_TIME, "first at"},
        {"allocations", REEF_COLUMN_COUNT, "allocations"},
        {"frees", REEF_COLUMN_COUNT, "frees"},
    };
    struct reef_table *table =
        reef_report_add(findings->report, "allocations", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const struct reef_allocation_row *row = rows->pdata[i];
        g_autofree char *where =
            reef_words_for_line(reef_name_call_site(findings->names, findings->trace, row->site));
        if (row->allocations > 0)
            REEF_ADD_ROW(table, IDENTITY_CELLS(findings->trace, row), REEF_T(where),
                         reef_device_cell(findings->trace, row->device), REEF_N(row->first_ns),
                         REEF_N(row->allocations), REEF_N(row->frees));
    }
}

static void report_flows(const GPtrArray *rows, const struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        IDENTITY_COLUMNS,
        {"via", REEF_COLUMN_WORD, "via"},
        {"count", REEF_COLUMN_COUNT, "count"},
        {"bytes_out", REEF_COLUMN_BYTES, "out"},
        {"bytes_in", REEF_COLUMN_BYTES, "in"},
        {"total_ns", REEF_COLUMN_TIME, "time"},
        {"bytes_per_s", REEF_COLUMN_RATE, "bandwidth"},
    };
    struct reef_table *table =
        reef_report_add(findings->report, "allocation_flows", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const struct reef_allocation_row *row = rows->pdata[i];
        g_autofree char *where =
            reef_words_for_line(reef_name_call_site(findings->names, findings->trace, row->site));
        for (enum reef_via via = 0; via < REEF_VIAS; via++) {
            const struct reef_traffic *traffic = &row->traffic[via];
            if (traffic->count > 0)
                REEF_ADD_ROW(table, IDENTITY_CELLS(findings->trace, row), REEF_T(where),
                             REEF_T(reef_via_names[via]), REEF_N(traffic->count), REEF_N(traffic->bytes_out),
                             REEF_N(traffic->bytes_in),
                             REEF_N(via <= REEF_VIA_MIGRATION ? traffic->total_ns : REEF_NULL),
                             reef_bandwidth_cell(traffic->timed_bytes, traffic->total_ns));
        }
    }
}

static void report_paging(const GPtrArray *rows, const struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        IDENTITY_COLUMNS,
        {"to_device_bytes", REEF_COLUMN_BYTES, "to GPU"},
        {"to_host_bytes", REEF_COLUMN_BYTES, "to host"},
        {"total_ns", REEF_COLUMN_TIME, "time"},
        {"gpu_faults", REEF_COLUMN_COUNT, "GPU faults"},
        {"cpu_faults", REEF_COLUMN_COUNT, "CPU faults"},
        {"bouncing_bytes", REEF_COLUMN_BYTES, "bouncing"},
        {"max_moves", REEF_COLUMN_COUNT, "moves"},
        {"bounced_bytes", REEF_COLUMN_BYTES, "moved again"},
        {"bounced_ns", REEF_COLUMN_TIME, NULL},
    };
    struct reef_table *table =
        reef_report_add(findings->report, "unified_memory", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const struct reef_allocation_row *row = rows->pdata[i];
        g_autofree char *where =
            reef_words_for_line(reef_name_call_site(findings->names, findings->trace, row->site));
        const struct reef_paging *paging = &row->paging;
        if (row->traffic[REEF_VIA_MIGRATION].count + paging->gpu_faults + paging->cpu_faults > 0)
            REEF_ADD_ROW(
                table, IDENTITY_CELLS(findings->trace, row), REEF_T(where), REEF_N(paging->to_device_bytes),
                REEF_N(paging->to_host_bytes), REEF_N(row->traffic[REEF_VIA_MIGRATION].total_ns),
                REEF_N(paging->gpu_faults), REEF_N(paging->cpu_faults), REEF_N(paging->bouncing_bytes),
                REEF_N(paging->most_moves), REEF_N(paging->bounced_bytes), REEF_N(paging->bounced_ns));
    }
    reef_table_sort(table, "total_ns");
}

void reef_report_allocations(const GPtrArray *rows, const struct reef_findings *findings)
{
    report_allocations(rows, findings);
    report_flows(rows, findings);
    report_paging(rows, findings);
}
