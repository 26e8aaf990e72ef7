#include "analyzer/stuck.h"

#include "analyzer/wait_graph.h"
#include "analyzer/words.h"
#include "archive/keyed.h"

// A polling loop is still going if it polled this shortly before the process's last sign of life.
#define POLL_PATIENCE_NS 2000000000ULL
// A running job's ranks are seen at slightly different moments, so short waits could seem a deadlock.
#define SHORTEST_LIVE_WAIT_NS 200000000ULL

// Many ranks wait for one collective, or for anybody on one communicator. A shared node keeps the edges few.
struct gathering {
    struct reef_key key;
    uint32_t node;
    uint32_t first_absent;
    char *text;
};

struct wait {
    uint32_t location;
    uint32_t node;
    uint32_t peer;
    uint64_t since_ns;
    bool for_itself;
    unsigned reasons;
    char *text; // the first reason
};

// The graph's first nodes are the processes with a rank.
struct inquiry {
    const struct reef_trace *trace;
    const struct reef_last_calls *calls;
    const struct reef_message_matcher *messages;
    const struct reef_collective_matcher *collectives;
    struct reef_wait_graph *graph;
    GHashTable *gatherings;
    GArray *waits;
    bool *is_awaited; // by process
    bool *is_stuck;
};

static void free_gathering(void *gathering)
{
    g_free(((struct gathering *)gathering)->text);
    g_free(gathering);
}

static void clear_wait(void *wait)
{
    g_free(((struct wait *)wait)->text);
}

static bool is_stuck(const struct inquiry *inquiry, uint32_t location)
{
    const struct reef_last_call *call = &inquiry->calls->by_location[location];
    const struct reef_process *process =
        reef_process_at(inquiry->trace, reef_location_at(inquiry->trace, location)->process);
    if (call->region == REEF_NONE ||
        strcmp(reef_region_at(inquiry->trace, call->region)->name, "MPI_Abort") == 0)
        return false;
    bool was_stopped = process->ending >= REEF_ENDED_BY_SIGNAL;
    return call->never_returned ||
           (call->is_polling && was_stopped && process->end_ns - call->left_ns < POLL_PATIENCE_NS);
}

// A rank that left no trace might yet do anything.
static void link_to_rank(struct inquiry *inquiry, uint32_t node, uint32_t rank, bool by_name)
{
    const struct reef_process *process =
        rank == REEF_NONE ? NULL : reef_process_of_rank(inquiry->trace, rank);
    uint32_t index = process ? (uint32_t)(process - reef_process_at(inquiry->trace, 0)) : REEF_NONE;
    reef_wait_graph_link(inquiry->graph, node,
                         process ? index : reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL));
    if (process)
        inquiry->is_awaited[index] |= by_name;
}

static void add_reason(struct wait *wait, uint32_t peer, char *text)
{
    if (wait->reasons++ == 0) {
        wait->peer = peer;
        wait->text = text;
    } else {
        g_free(text);
    }
}

static int by_number(const void *left, const void *right)
{
    return (*(const uint32_t *)left > *(const uint32_t *)right) -
           (*(const uint32_t *)left < *(const uint32_t *)right);
}

static GArray *members_of(const struct reef_comm *comm)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const struct reef_group *sides[] = {comm->group, comm->remote};
    for (size_t side = 0; side < G_N_ELEMENTS(sides) && sides[side]; side++)
        for (uint32_t i = 0; i < sides[side]->size; i++)
            g_array_append_vals(ranks, &(uint32_t){reef_group_member(sides[side], i)}, 1);
    g_array_sort(ranks, by_number);
    return ranks;
}

static void find_absent(struct inquiry *inquiry, struct gathering *gathering,
                        const struct reef_participation *collective)
{
    g_autoptr(GArray) members = members_of(reef_comm_at(inquiry->trace, collective->comm));
    g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    gathering->node = reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL);
    for (guint i = 0; i < members->len; i++) {
        uint32_t rank = g_array_index(members, uint32_t, i);
        if (!reef_has_joined(inquiry->collectives, collective, rank)) {
            g_array_append_val(absent, rank);
            link_to_rank(inquiry, gathering->node, rank, true);
        }
    }
    g_autofree char *label = reef_comm_label(inquiry->trace, collective->comm);
    g_autofree char *ranks = reef_words_for_ranks(absent);
    gathering->first_absent = absent->len ? g_array_index(absent, uint32_t, 0) : REEF_NONE;
    if (absent->len == 0)
        gathering->text = g_strdup_printf("all members of %s entered this collective", label);
    else if (reef_process_of_rank(inquiry->trace, gathering->first_absent))
        gathering->text = g_strdup_printf("%s never entered this collective on %s", ranks, label);
    else
        gathering->text = g_strdup_printf("%s may not have entered this collective on %s", ranks, label);
}

static void wait_for_collective(struct inquiry *inquiry, struct wait *wait,
                                const struct reef_participation *collective)
{
    // Where the trace has holes the ordinals mean nothing, and all who are in one kind of call are together.
    bool can_count = reef_collective_matcher_unmatched(inquiry->collectives) != REEF_NULL;
    struct reef_key key = REEF_KEY(collective->comm, collective->window, collective->operation,
                                   can_count ? (uint32_t)collective->ordinal : 0);
    struct gathering *gathering = reef_keyed_ensure(inquiry->gatherings, key, sizeof *gathering);
    if (!gathering->text)
        find_absent(inquiry, gathering, collective);
    reef_wait_graph_link(inquiry->graph, wait->node, gathering->node);
    add_reason(wait, gathering->first_absent, g_strdup(gathering->text));
}

static uint32_t anybody_on(struct inquiry *inquiry, uint32_t comm)
{
    struct gathering *gathering =
        reef_keyed_ensure(inquiry->gatherings, REEF_KEY(comm, 0, REEF_NONE), sizeof *gathering);
    if (gathering->node == 0) {
        g_autoptr(GArray) members = members_of(reef_comm_at(inquiry->trace, comm));
        gathering->node = reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ANY);
        for (guint i = 0; i < members->len; i++)
            link_to_rank(inquiry, gathering->node, g_array_index(members, uint32_t, i), false);
    }
    return gathering->node;
}

static void wait_for_message(struct inquiry *inquiry, struct wait *wait, struct reef_route route, bool sends)
{
    uint32_t peer = sends ? route.to : route.from;
    g_autofree char *label = reef_comm_label(inquiry->trace, route.comm);
    g_autofree char *tag =
        route.tag == REEF_NONE ? g_strdup("any tag") : g_strdup_printf("tag %u", route.tag);
    g_autofree char *whom = peer == REEF_NONE ? g_strdup("any rank") : g_strdup_printf("rank %u", peer);
    if (peer == REEF_NONE)
        reef_wait_graph_link(inquiry->graph, wait->node, anybody_on(inquiry, route.comm));
    else
        link_to_rank(inquiry, wait->node, peer, true);
    wait->for_itself |= route.from == route.to;
    add_reason(wait, peer,
               g_strdup_printf(sends ? "waiting for %s to receive (%s on %s)"
                                     : "waiting for a message from %s (%s on %s)",
                               whom, tag, label));
}

// Goes through the call's receives and collectives, or its sends.
static void add_reasons(struct inquiry *inquiry, struct wait *wait, bool of_sends)
{
    const struct reef_last_call *call = &inquiry->calls->by_location[wait->location];
    uint32_t process = reef_location_at(inquiry->trace, wait->location)->process;
    const struct reef_participation *collective =
        reef_blocking_collective(inquiry->collectives, wait->location);
    if (!of_sends && collective)
        wait_for_collective(inquiry, wait, collective);
    if (!of_sends && call->probes)
        wait_for_message(inquiry, wait, call->probe, false);
    if (of_sends && call->sends && !reef_partner_is_ready(inquiry->messages, call->send, true))
        wait_for_message(inquiry, wait, call->send, true);
    for (guint i = 0; call->requests && i < call->requests->len; i++) {
        uint64_t id = g_array_index(call->requests, uint64_t, i);
        struct reef_route route;
        bool sends;
        if (!of_sends && (collective = reef_requested_collective(inquiry->collectives, process, id)))
            wait_for_collective(inquiry, wait, collective);
        else if (reef_open_request(inquiry->messages, process, id, &route, &sends) && sends == of_sends &&
                 !reef_partner_is_ready(inquiry->messages, route, sends))
            wait_for_message(inquiry, wait, route, sends);
    }
}

static void add_wait(struct inquiry *inquiry, uint32_t location)
{
    const struct reef_last_call *call = &inquiry->calls->by_location[location];
    uint32_t index = reef_location_at(inquiry->trace, location)->process;
    const struct reef_process *process = reef_process_at(inquiry->trace, index);
    const char *name = reef_region_at(inquiry->trace, call->region)->name;
    bool takes_any =
        !call->never_returned || strcmp(name, "MPI_Waitany") == 0 || strcmp(name, "MPI_Waitsome") == 0;
    struct wait wait = {
        .location = location,
        .node = reef_wait_graph_add(inquiry->graph, takes_any ? REEF_NEEDS_ANY : REEF_NEEDS_ALL),
        .peer = REEF_NONE,
        .since_ns = call->never_returned ? call->entered_ns : call->polling_ns,
    };
    // A small send finishes without its receiver, so sends are to blame only if nothing else is.
    add_reasons(inquiry, &wait, false);
    if (wait.reasons == 0)
        add_reasons(inquiry, &wait, true);

    bool is_fleeting =
        process->ending == REEF_STILL_RUNNING && process->end_ns - wait.since_ns < SHORTEST_LIVE_WAIT_NS;
    bool may_go_on = wait.reasons == 0 || is_fleeting;
    reef_wait_graph_link(inquiry->graph, index,
                         may_go_on ? reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL) : wait.node);
    g_array_append_val(inquiry->waits, wait);
}

// A rank can go on if any of its stuck threads can. Without any, it can unless it has ended by itself.
static void build_graph(struct inquiry *inquiry)
{
    const struct reef_trace *trace = inquiry->trace;
    for (uint32_t i = 0; i < trace->locations->len; i++)
        inquiry->is_stuck[reef_location_at(trace, i)->process] |= is_stuck(inquiry, i);
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        bool is_free = !inquiry->is_stuck[i] && reef_process_at(trace, i)->ending >= REEF_ENDED_BY_SIGNAL;
        reef_wait_graph_add(inquiry->graph, is_free ? REEF_NEEDS_ALL : REEF_NEEDS_ANY);
    }
    for (uint32_t i = 0; i < trace->locations->len; i++)
        if (is_stuck(inquiry, i))
            add_wait(inquiry, i);
}

// Numbers the deadlocks from 1. A wait for anybody loops back to its own rank, which alone is no deadlock.
static uint64_t *number_cycles(const struct inquiry *inquiry)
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
        const struct wait *wait = &g_array_index(inquiry->waits, struct wait, i);
        struct cycle *cycle = components[wait->node] == REEF_NONE
                                  ? NULL
                                  : reef_keyed_find(cycles, REEF_KEY(components[wait->node]));
        if (cycle && !cycle->number && (cycle->weight > 1 || wait->for_itself))
            cycle->number = ++count;
        numbers[i] = cycle && cycle->number ? cycle->number : REEF_NULL;
    }
    return numbers;
}

static void report_waits(const struct inquiry *inquiry, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},      {"region", REEF_COLUMN_WORD, "call"},
        {"peer", REEF_COLUMN_NUMBER, "peer"},      {"since_ns", REEF_COLUMN_TIME, "since"},
        {"cycle", REEF_COLUMN_NUMBER, "deadlock"}, {"waited_ns", REEF_COLUMN_TIME, "waited"},
        {"polling", REEF_COLUMN_FLAG, NULL},       {"host", REEF_COLUMN_WORD, "host"},
        {"text", REEF_COLUMN_SENTENCE, "text"},
    };
    const struct reef_trace *trace = inquiry->trace;
    struct reef_table *table = reef_report_add(report, "stuck", columns, G_N_ELEMENTS(columns));
    g_autofree uint64_t *cycles = number_cycles(inquiry);
    for (guint i = 0; i < inquiry->waits->len; i++) {
        const struct wait *wait = &g_array_index(inquiry->waits, struct wait, i);
        const struct reef_last_call *call = &inquiry->calls->by_location[wait->location];
        const struct reef_process *process =
            reef_process_at(trace, reef_location_at(trace, wait->location)->process);
        g_autofree char *text = wait->reasons > 1
                                    ? g_strdup_printf("%s, and %u more", wait->text, wait->reasons - 1)
                                    : g_strdup(wait->text ? wait->text : "no rank is known to hold it up");
        REEF_ADD_ROW(table, REEF_N(process->rank), REEF_T(reef_region_at(trace, call->region)->name),
                     REEF_RANK_CELL(wait->peer), REEF_N(wait->since_ns), REEF_N(cycles[i]),
                     REEF_N(process->end_ns - wait->since_ns), REEF_N(!call->never_returned),
                     REEF_T(reef_node_at(trace, process->node)->host), REEF_T(text));
    }
}

static void report_awaited(const struct inquiry *inquiry, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},
        {"host", REEF_COLUMN_WORD, "host"},
        {"last_region", REEF_COLUMN_WORD, "last call"},
        {"last_ns", REEF_COLUMN_TIME, "at"},
    };
    const struct reef_trace *trace = inquiry->trace;
    struct reef_table *table = reef_report_add(report, "awaited", columns, G_N_ELEMENTS(columns));
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        const struct reef_last_call *calls = &inquiry->calls->by_location[process->first_location];
        const struct reef_last_call *last = calls;
        if (!inquiry->is_awaited[i] || inquiry->is_stuck[i])
            continue;
        for (uint32_t j = 1; j < process->location_count; j++)
            last = calls[j].left_ns > last->left_ns ? &calls[j] : last;
        bool has_call = last->region != REEF_NONE;
        REEF_ADD_ROW(
            table, REEF_N(process->rank), REEF_T(reef_node_at(trace, process->node)->host),
            REEF_T(has_call ? reef_region_at(trace, last->region)->name : ""),
            REEF_N(has_call ? (last->never_returned ? last->entered_ns : last->left_ns) : REEF_NULL));
    }
}

void reef_report_stuck(const struct reef_trace *trace, const struct reef_last_calls *calls,
                       const struct reef_message_matcher *messages,
                       const struct reef_collective_matcher *collectives, struct reef_report *report)
{
    g_autoptr(GHashTable) gatherings = reef_keyed_new(free_gathering);
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
    g_autofree bool *awaited = g_new0(bool, trace->processes->len);
    g_autofree bool *stuck = g_new0(bool, trace->processes->len);
    g_array_set_clear_func(waits, clear_wait);
    struct inquiry inquiry = {trace,      calls, messages, collectives, reef_wait_graph_new(),
                              gatherings, waits, awaited,  stuck};
    build_graph(&inquiry);
    report_waits(&inquiry, report);
    report_awaited(&inquiry, report);
    reef_wait_graph_free(inquiry.graph);
}
