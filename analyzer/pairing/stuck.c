#include "analyzer/pairing/stuck.h"

#include "analyzer/pairing/stuck_outside.h"
#include "analyzer/pairing/wait_reasons.h"
#include "analyzer/words.h"
#include "archive/keyed.h"
#include "symbols/call_sites.h"

// Short waits could seem a deadlock in a running job, whose ranks are seen at slightly different moments,
// and in a trace with holes, which cannot tell whether a message is already on its way.
#define SHORTEST_TELLING_WAIT_NS 200000000ULL

static void clear_wait(void *wait)
{
    g_free(((struct reef_wait *)wait)->text);
}

static bool is_stuck(const struct reef_inquiry *inquiry, uint32_t location)
{
    return inquiry->remains->threads[location].is_stuck;
}

// When a thread of the process that is neither stuck nor gone last left a call.
static uint64_t last_work_ns(const struct reef_inquiry *inquiry, const struct reef_process *process)
{
    uint64_t latest = 0;
    for (uint32_t i = process->first_location; i < process->first_location + process->location_count; i++)
        if (!is_stuck(inquiry, i) && !reef_location_at(inquiry->trace, i)->has_ended)
            latest = MAX(latest, inquiry->remains->threads[i].call.left_ns);
    return latest;
}

static void add_wait(struct reef_inquiry *inquiry, uint32_t location)
{
    const struct reef_last_call *call = &inquiry->remains->threads[location].call;
    uint32_t index = reef_location_at(inquiry->trace, location)->process;
    const struct reef_process *process = reef_process_at(inquiry->trace, index);
    const char *name = reef_region_at(inquiry->trace, call->region)->name;
    bool takes_any =
        !call->never_returned || strcmp(name, "MPI_Waitany") == 0 || strcmp(name, "MPI_Waitsome") == 0;
    struct reef_wait wait = {
        .location = location,
        .node = reef_wait_graph_add(inquiry->graph, takes_any ? REEF_NEEDS_ANY : REEF_NEEDS_ALL),
        .peer = REEF_NONE,
        .takes_any = takes_any,
        .since_ns = call->never_returned ? call->entered_ns : call->polling_ns,
    };
    reef_find_reasons(inquiry, &wait);

    bool is_fleeting = (process->ending == REEF_STILL_RUNNING || inquiry->has_holes) &&
                       process->end_ns - wait.since_ns < SHORTEST_TELLING_WAIT_NS;
    // A thread that waits for orders beside one that works does not hold up its rank.
    bool may_go_on = wait.reasons == 0 || is_fleeting || last_work_ns(inquiry, process) > wait.since_ns;
    reef_wait_graph_link(inquiry->graph, index,
                         may_go_on ? reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL) : wait.node);
    g_array_append_val(inquiry->waits, wait);
}

// A rank can go on if any of its stuck threads can. Without any, it can unless it has ended by itself.
static void build_graph(struct reef_inquiry *inquiry)
{
    const struct reef_trace *trace = inquiry->trace;
    for (uint32_t i = 0; i < trace->locations->len; i++)
        inquiry->is_stuck[reef_location_at(trace, i)->process] |= is_stuck(inquiry, i);
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        inquiry->has_holes |=
            reef_process_at(trace, i)->loss_effects & (REEF_LOSS_HOLES | REEF_LOSS_UNPAIRED);
        bool is_free = !inquiry->is_stuck[i] && reef_process_at(trace, i)->ending >= REEF_ENDED_BY_SIGNAL;
        reef_wait_graph_add(inquiry->graph, is_free ? REEF_NEEDS_ALL : REEF_NEEDS_ANY);
    }
    for (uint32_t i = 0; i < trace->locations->len; i++)
        if (is_stuck(inquiry, i))
            add_wait(inquiry, i);
}

// Numbers the deadlocks from 1. A wait for anybody loops back to its own rank, which alone is no deadlock.
static uint64_t *number_cycles(const struct reef_inquiry *inquiry)
{
    struct cycle {
        struct reef_key key;
        uint32_t weight;
        uint64_t number;
    };
    g_autofree uint32_t *components = reef_wait_graph_cycles(inquiry->graph);
    g_autoptr(GHashTable) cycles = reef_keyed_new(g_free);
    for (uint32_t i = 0; i < inquiry->trace->ranked_processes; i++)
        ((struct cycle *)reef_keyed_ensure(cycles, REEF_KEY(components[i]), sizeof(struct cycle)))->weight++;

    uint64_t *numbers = g_new(uint64_t, inquiry->waits->len + 1);
    uint64_t count = 0;
    for (guint i = 0; i < inquiry->waits->len; i++) {
        const struct reef_wait *wait = &g_array_index(inquiry->waits, struct reef_wait, i);
        struct cycle *cycle = components[wait->node] == REEF_NONE
                                  ? NULL
                                  : reef_keyed_find(cycles, REEF_KEY(components[wait->node]));
        if (cycle && !cycle->number && (cycle->weight > 1 || wait->for_itself))
            cycle->number = ++count;
        numbers[i] = cycle && cycle->number ? cycle->number : REEF_NULL;
    }
    return numbers;
}

static char *words_for_wait(const struct reef_wait *wait)
{
    if (wait->reasons <= 1)
        return g_strdup(wait->text ? wait->text : "no rank is known to hold it up");
    g_autofree char *others = reef_words_for_things(wait->reasons - 1, "other request");
    return g_strdup_printf("%s, %s for %s", wait->text, wait->takes_any ? "or" : "and", others);
}

static void report_waits(const struct reef_inquiry *inquiry, struct reef_names *names,
                         struct reef_table *table)
{
    const struct reef_trace *trace = inquiry->trace;
    g_autofree uint64_t *cycles = number_cycles(inquiry);
    for (guint i = 0; i < inquiry->waits->len; i++) {
        const struct reef_wait *wait = &g_array_index(inquiry->waits, struct reef_wait, i);
        const struct reef_last_call *call = &inquiry->remains->threads[wait->location].call;
        const struct reef_process *process =
            reef_process_at(trace, reef_location_at(trace, wait->location)->process);
        g_autofree char *text = words_for_wait(wait);
        g_autofree char *where = reef_words_for_line(reef_name_call_site(names, trace, call->site));
        REEF_ADD_ROW(table, REEF_N(process->rank), REEF_T(reef_region_at(trace, call->region)->name),
                     REEF_RANK_CELL(wait->peer), REEF_N(wait->since_ns), REEF_N(cycles[i]),
                     REEF_N(process->end_ns - wait->since_ns), REEF_N(!call->never_returned),
                     REEF_T(reef_node_at(trace, process->node)->host), REEF_T(text), REEF_T(where));
    }
}

static void report_awaited(const struct reef_inquiry *inquiry, struct reef_table *table)
{
    const struct reef_trace *trace = inquiry->trace;
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        const struct reef_thread_remains *threads = &inquiry->remains->threads[process->first_location];
        const struct reef_last_call *last = &threads->call;
        if (!inquiry->is_awaited[i] || inquiry->is_stuck[i])
            continue;
        for (uint32_t j = 1; j < process->location_count; j++)
            last = threads[j].call.mpi_ns > last->mpi_ns ? &threads[j].call : last;
        bool has_call = last->mpi_region != REEF_NONE;
        REEF_ADD_ROW(table, REEF_N(process->rank), REEF_T(reef_node_at(trace, process->node)->host),
                     REEF_T(has_call ? reef_region_at(trace, last->mpi_region)->name : ""),
                     REEF_N(has_call ? last->mpi_ns : REEF_NULL));
    }
}

static void inquire(const struct reef_remains *remains, struct reef_names *names, struct reef_table *stuck,
                    struct reef_table *awaited)
{
    const struct reef_trace *trace = remains->pairing->trace;
    g_autoptr(GHashTable) gatherings = reef_gatherings_new();
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct reef_wait));
    g_autofree bool *are_awaited = g_new0(bool, trace->processes->len);
    g_autofree bool *are_stuck = g_new0(bool, trace->processes->len);
    g_array_set_clear_func(waits, clear_wait);
    struct reef_inquiry inquiry = {trace,     remains, reef_wait_graph_new(), gatherings, waits, are_awaited,
                                   are_stuck, false};
    build_graph(&inquiry);
    report_waits(&inquiry, names, stuck);
    report_awaited(&inquiry, awaited);
    reef_wait_graph_free(inquiry.graph);
}

static int by_rank(const void *left, const void *right)
{
    return reef_compare(((const union reef_cell *)left)->number, ((const union reef_cell *)right)->number);
}

void reef_report_stuck(const struct reef_pairing *pairing, struct reef_names *names,
                       struct reef_report *report)
{
    static const struct reef_column stuck_columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},      {"region", REEF_COLUMN_WORD, "call"},
        {"peer", REEF_COLUMN_NUMBER, "peer"},      {"since_ns", REEF_COLUMN_TIME, "since"},
        {"cycle", REEF_COLUMN_NUMBER, "deadlock"}, {"waited_ns", REEF_COLUMN_TIME, "waited"},
        {"polling", REEF_COLUMN_FLAG, NULL},       {"host", REEF_COLUMN_WORD, "host"},
        {"text", REEF_COLUMN_SENTENCE, "text"},    {"where", REEF_COLUMN_NAME, "from"},
    };
    static const struct reef_column awaited_columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},
        {"host", REEF_COLUMN_WORD, "host"},
        {"last_region", REEF_COLUMN_WORD, "last call"},
        {"last_ns", REEF_COLUMN_TIME, "at"},
    };
    struct reef_table *stuck = reef_report_add(report, "stuck", stuck_columns, G_N_ELEMENTS(stuck_columns));
    struct reef_table *awaited =
        reef_report_add(report, "awaited", awaited_columns, G_N_ELEMENTS(awaited_columns));
    struct reef_remains *remains = reef_gather_remains(pairing);
    if (remains) {
        inquire(remains, names, stuck, awaited);
        reef_remains_free(remains);
    }
    reef_add_stuck_outside(pairing->trace, names, pairing->is_stuck, stuck);
    reef_table_gather(stuck);
    g_array_sort(stuck->cells, by_rank);
}
