// The tables `losses` and `run`: how far the trace can be trusted, and what it holds.
#include "analyzer/clocks/report.h"
#include "analyzer/explain/story.h"
#include "analyzer/setup.h"
#include "analyzer/summary.h"
#include "archive/plain/plain.h"

#include <errno.h>

static int by_rank_and_kind(const void *left, const void *right)
{
    const struct reef_loss *a = left;
    const struct reef_loss *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    int order = strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->text, b->text);
}

struct naming {
    struct reef_names *names;
    GArray *losses;
};

static bool has_loss(const GArray *losses, const struct reef_loss *loss)
{
    for (guint i = 0; i < losses->len; i++)
        if (by_rank_and_kind(&g_array_index(losses, struct reef_loss, i), loss) == 0)
            return true;
    return false;
}

// Several members may have missed the same binary.
static void carry_naming_losses(struct reef_carrier *carrier, void *context, uint32_t member)
{
    (void)member;
    const struct naming *naming = context;
    guint count = naming->losses->len;
    REEF_CARRY(carrier, &count);
    for (guint i = 0; i < count; i++) {
        struct reef_loss loss =
            carrier->unpacks ? (struct reef_loss){0} : g_array_index(naming->losses, struct reef_loss, i);
        REEF_CARRY(carrier, &loss);
        reef_carry_text(carrier, &loss.kind);
        reef_carry_text(carrier, &loss.text);
        if (has_loss(naming->losses, &loss))
            continue;
        loss.kind = reef_names_keep(naming->names, loss.kind);
        loss.text = reef_names_keep(naming->names, loss.text);
        g_array_append_val(naming->losses, loss);
    }
}

// For all members together: what they lacked to analyse the trace.
static GArray *gather_own_losses(const struct reef_findings *findings)
{
    struct naming naming = {findings->names, g_array_new(FALSE, FALSE, sizeof(struct reef_loss))};
    reef_names_add_losses(findings->names, naming.losses);
    reef_carry_to_chief(carry_naming_losses, &naming);
    uint64_t failure = findings->story ? (uint64_t)reef_spill_failure(findings->story->spill) : 0;
    failure = MAX(failure, findings->pairing.spill_failure);
    reef_crew_max(&failure, 1);
    g_autofree char *no_room = g_strdup_printf(
        "the analysis had to keep its notes in memory, for want of a temporary file in %s: %s; %s",
        g_get_tmp_dir(), g_strerror((int)failure), failure == EMFILE ? "raise 'ulimit -n'" : "set TMPDIR");
    struct reef_loss loss = {REEF_NONE, "temporary_file", 1, reef_names_keep(findings->names, no_room),
                             false};
    return g_array_append_vals(naming.losses, &loss, failure != 0);
}

// Adds up the rows of one rank and kind. Returns whether the trace is complete.
static bool report_losses(struct reef_findings *findings, const GArray *own_losses)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},
        {"kind", REEF_COLUMN_WORD, "kind"},
        {"count", REEF_COLUMN_COUNT, "count"},
        {"text", REEF_COLUMN_SENTENCE, "text"},
    };
    g_autoptr(GArray) losses = reef_all_losses(findings->trace, findings->damage);
    g_array_append_vals(losses, own_losses->data, own_losses->len);
    if (findings->pairing.uncertain > 0) {
        struct reef_loss loss = {REEF_NONE, "unpaired", findings->pairing.uncertain,
                                 "sends and receives count as unmatched, because a partner may be missing",
                                 false};
        g_array_append_val(losses, loss);
    }
    g_array_sort(losses, by_rank_and_kind);

    struct reef_table *table = reef_report_add(findings->report, "losses", columns, G_N_ELEMENTS(columns));
    bool complete = true;
    uint64_t count = 0;
    for (guint i = 0; i < losses->len; i++) {
        const struct reef_loss *loss = &g_array_index(losses, struct reef_loss, i);
        complete &= !loss->spoils;
        count += loss->count;
        if (i + 1 < losses->len && by_rank_and_kind(loss, loss + 1) == 0)
            continue;
        REEF_ADD_ROW(table, REEF_RANK_CELL(loss->rank), REEF_T(loss->kind), REEF_N(count),
                     REEF_T(loss->text));
        count = 0;
    }
    return complete;
}

// Names are interned. Processes on one host may have clocks, and so nodes, of their own.
static guint count_hosts(const struct reef_trace *trace)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->nodes->len; i++)
        g_hash_table_add(hosts, (void *)reef_node_at(trace, i)->host);
    return g_hash_table_size(hosts);
}

static guint count_used_devices(const struct reef_trace *trace)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->locations->len; i++)
        if (reef_location_at(trace, i)->is_gpu)
            g_hash_table_add(used, GUINT_TO_POINTER(reef_location_at(trace, i)->gpu.device));
    return g_hash_table_size(used);
}

// Without CUDA's calls, nothing shows when a host waits for its GPU.
static bool are_waits_complete(const struct reef_findings *findings)
{
    const struct reef_trace *trace = findings->trace;
    bool has_calls = false;
    for (guint i = 0; i < trace->regions->len; i++)
        has_calls |= reef_region_at(trace, i)->family == REEF_FAMILY_CUDA_CALL;
    return findings->pairing.unmatched_messages == 0 && findings->pairing.unmatched_collectives == 0 &&
           (has_calls || count_used_devices(trace) == 0);
}

void reef_report_run(struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"complete", REEF_COLUMN_FLAG, "complete"},
        {"ranks", REEF_COLUMN_COUNT, "ranks"},
        {"locations", REEF_COLUMN_COUNT, "locations"},
        {"events", REEF_COLUMN_COUNT, "events"},
        {"duration_ns", REEF_COLUMN_TIME, "duration"},
        {"unmatched_messages", REEF_COLUMN_COUNT, "unmatched"},
        {"unmatched_collectives", REEF_COLUMN_COUNT, NULL},
        {"early_gpu_work", REEF_COLUMN_COUNT, NULL},
        {"clock_uncertainty_ns", REEF_COLUMN_TIME, NULL},
        {"clock_violations", REEF_COLUMN_COUNT, NULL},
        {"hosts", REEF_COLUMN_COUNT, "hosts"},
        {"gpus", REEF_COLUMN_COUNT, "GPUs"},
        {"trace_bytes", REEF_COLUMN_BYTES, "size"},
        {"written_bytes", REEF_COLUMN_BYTES, NULL},
        {"tracing_ns", REEF_COLUMN_TIME, "tracing"},
        {"command", REEF_COLUMN_SENTENCE, "command"},
        {"waits_complete", REEF_COLUMN_FLAG, NULL},
        {"ranks_analysed", REEF_COLUMN_COUNT, NULL},
        {"from_ns", REEF_COLUMN_TIME, NULL},
        {"until_ns", REEF_COLUMN_TIME, NULL},
        {"is_view", REEF_COLUMN_FLAG, NULL},
    };
    const struct reef_trace *trace = findings->trace;
    g_autoptr(GArray) own_losses = gather_own_losses(findings);
    if (!reef_is_chief())
        return;
    const struct reef_view *view = reef_view_of(trace);
    bool complete = report_losses(findings, own_losses);
    struct reef_clock_totals clocks = reef_report_clocks(trace, findings->report);
    uint64_t stored = 0;
    uint64_t written = 0;
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        stored += process->stored_bytes;
        written += MAX(process->stored_bytes, process->status.bytes_written);
    }
    g_autofree char *command = reef_command_line(trace, reef_process_at(trace, 0));
    REEF_ADD_ROW(reef_report_add(findings->report, "run", columns, G_N_ELEMENTS(columns)), REEF_N(complete),
                 REEF_N(trace->ranks), REEF_N(trace->locations->len),
                 REEF_N(trace->plain && !trace->view ? trace->plain->events : findings->events),
                 REEF_N(reef_time_in_view(view, 0, trace->duration_ns)),
                 REEF_N(findings->pairing.unmatched_messages),
                 REEF_N(findings->pairing.unmatched_collectives), REEF_N(findings->early_work),
                 REEF_N(clocks.uncertainty_ns), REEF_N(clocks.violations_left), REEF_N(count_hosts(trace)),
                 REEF_N(count_used_devices(trace)), REEF_N(stored), REEF_N(written),
                 REEF_N(trace->plain || reef_view_has_window(view) ? REEF_NULL : findings->tracing_ns),
                 REEF_T(command), REEF_N(complete && are_waits_complete(findings)),
                 REEF_N(trace->chosen ? trace->chosen->len : trace->ranked_processes), REEF_N(view->from_ns),
                 REEF_N(reef_view_end(view, trace)), REEF_N(trace->view != NULL));
}
