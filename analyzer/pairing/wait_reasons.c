#include "analyzer/pairing/wait_reasons.h"

#include "analyzer/words.h"
#include "archive/keyed.h"

// Many ranks wait for one collective, or for anybody on one communicator. A shared node keeps the edges few.
struct gathering {
    struct reef_key key;
    uint32_t node;
    uint32_t first_absent;
    char *text;
};

static void free_gathering(void *gathering)
{
    g_free(((struct gathering *)gathering)->text);
    g_free(gathering);
}

GHashTable *reef_gatherings_new(void)
{
    return reef_keyed_new(free_gathering);
}

// A rank that left no trace might yet do anything.
static void link_to_rank(struct reef_inquiry *inquiry, uint32_t node, uint32_t rank, bool by_name)
{
    uint32_t index = reef_process_index(inquiry->trace, rank);
    reef_wait_graph_link(inquiry->graph, node,
                         index != REEF_NONE ? index : reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL));
    if (index != REEF_NONE)
        inquiry->is_awaited[index] |= by_name;
}

static void add_reason(struct reef_wait *wait, uint32_t peer, char *text)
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
    return reef_compare(*(const uint32_t *)left, *(const uint32_t *)right);
}

// Where most members left no trace, one stands for all of those, so the work follows the trace's size.
static void add_members(const struct reef_trace *trace, const struct reef_group *group, GArray *ranks)
{
    enum { ALWAYS_LISTED = 4096 };
    bool lists_all = group->size <= ALWAYS_LISTED + 2ULL * trace->ranked_processes;
    for (uint32_t i = 0; i < group->size; i++) {
        uint32_t rank = reef_group_member(group, i);
        bool stands_in = !lists_all && !reef_process_of_rank(trace, rank);
        if (lists_all || stands_in)
            g_array_append_val(ranks, rank);
        if (stands_in)
            break;
    }
    for (uint32_t i = 0; !lists_all && i < trace->ranked_processes; i++)
        if (reef_group_position(group, reef_process_at(trace, i)->rank) != REEF_NONE)
            g_array_append_val(ranks, reef_process_at(trace, i)->rank);
}

static GArray *members_of(const struct reef_trace *trace, uint32_t comm)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const struct reef_group *sides[] = {reef_comm_at(trace, comm)->group, reef_comm_at(trace, comm)->remote};
    for (size_t side = 0; side < G_N_ELEMENTS(sides) && sides[side]; side++)
        add_members(trace, sides[side], ranks);
    g_array_sort(ranks, by_number);
    return ranks;
}

static void find_absent(struct reef_inquiry *inquiry, struct gathering *gathering,
                        const struct reef_participation *collective)
{
    g_autoptr(GArray) members = members_of(inquiry->trace, collective->comm);
    g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    gathering->node = reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL);
    for (guint i = 0; i < members->len; i++) {
        uint32_t rank = g_array_index(members, uint32_t, i);
        if (!reef_has_joined(inquiry->remains, collective, rank)) {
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

static void wait_for_collective(struct reef_inquiry *inquiry, struct reef_wait *wait,
                                const struct reef_participation *collective)
{
    // Where the trace has holes the ordinals mean nothing, and all who are in one kind of call are together.
    bool can_count = inquiry->remains->pairing->can_count;
    struct reef_key key = REEF_KEY(collective->comm, collective->window, collective->operation,
                                   can_count ? (uint32_t)collective->ordinal : 0);
    struct gathering *gathering = reef_keyed_ensure(inquiry->gatherings, key, sizeof *gathering);
    if (!gathering->text)
        find_absent(inquiry, gathering, collective);
    reef_wait_graph_link(inquiry->graph, wait->node, gathering->node);
    add_reason(wait, gathering->first_absent, g_strdup(gathering->text));
}

// MPI_Init is a collective before there is any communicator. Ranks without a trace may have called it.
static void wait_for_start(struct reef_inquiry *inquiry, struct reef_wait *wait)
{
    struct gathering *gathering =
        reef_keyed_ensure(inquiry->gatherings, REEF_KEY(REEF_NONE), sizeof *gathering);
    if (gathering->node == 0) {
        g_autoptr(GArray) absent = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        gathering->node = reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL);
        for (uint32_t i = 0; i < inquiry->trace->ranked_processes; i++) {
            const struct reef_process *process = reef_process_at(inquiry->trace, i);
            if (!(process->status.stages & REEF_STAGE_MPI_STARTED)) {
                g_array_append_val(absent, process->rank);
                link_to_rank(inquiry, gathering->node, process->rank, true);
            }
        }
        if (absent->len > 0) {
            g_autofree char *ranks = reef_words_for_ranks(absent);
            gathering->first_absent = g_array_index(absent, uint32_t, 0);
            gathering->text = g_strdup_printf("%s never called MPI_Init", ranks);
        }
    }
    reef_wait_graph_link(inquiry->graph, wait->node, gathering->node);
    if (gathering->text)
        add_reason(wait, gathering->first_absent, g_strdup(gathering->text));
}

static uint32_t anybody_on(struct reef_inquiry *inquiry, uint32_t comm)
{
    struct gathering *gathering =
        reef_keyed_ensure(inquiry->gatherings, REEF_KEY(comm, 0, REEF_NONE), sizeof *gathering);
    if (gathering->node == 0) {
        g_autoptr(GArray) members = members_of(inquiry->trace, comm);
        gathering->node = reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ANY);
        for (guint i = 0; i < members->len; i++)
            link_to_rank(inquiry, gathering->node, g_array_index(members, uint32_t, i), false);
    }
    return gathering->node;
}

static void wait_for_message(struct reef_inquiry *inquiry, struct reef_wait *wait, struct reef_route route,
                             bool sends)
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
static void add_reasons(struct reef_inquiry *inquiry, struct reef_wait *wait, bool of_sends)
{
    const GArray *all = inquiry->remains->threads[wait->location].awaited;
    for (guint i = 0; i < all->len; i++) {
        const struct reef_awaited *awaited = &g_array_index(all, struct reef_awaited, i);
        if (awaited->sends != of_sends)
            continue;
        if (awaited->is_collective)
            wait_for_collective(inquiry, wait, &awaited->collective);
        else if (awaited->is_probed || !reef_partner_is_ready(inquiry->remains, awaited->route, of_sends))
            wait_for_message(inquiry, wait, awaited->route, of_sends);
    }
}

// No rank is known to be at fault, so this is only a text.
static char *words_for_gpu_wait(const struct reef_inquiry *inquiry, uint32_t location)
{
    const struct reef_trace *trace = inquiry->trace;
    const struct reef_last_call *call = &inquiry->remains->threads[location].call;
    if (inquiry->remains->threads[location].unfinished)
        return g_strdup(inquiry->remains->threads[location].unfinished);
    if (reef_region_at(trace, call->region)->family != REEF_FAMILY_NCCL)
        return g_strdup("waiting for the GPU or its driver");
    return g_strdup_printf("waiting for the other ranks of %s",
                           call->nccl_comm == REEF_NONE ? "NCCL"
                                                        : reef_comm_at(trace, call->nccl_comm)->name);
}

void reef_find_reasons(struct reef_inquiry *inquiry, struct reef_wait *wait)
{
    uint32_t region = inquiry->remains->threads[wait->location].call.region;
    if (reef_region_at(inquiry->trace, region)->family != REEF_FAMILY_MPI) {
        wait->text = words_for_gpu_wait(inquiry, wait->location);
        return;
    }
    // A small send finishes without its receiver, so sends are to blame only if nothing else is.
    add_reasons(inquiry, wait, false);
    if (wait->reasons == 0)
        add_reasons(inquiry, wait, true);
    if (wait->reasons == 0 && g_str_has_prefix(reef_region_at(inquiry->trace, region)->name, "MPI_Init"))
        wait_for_start(inquiry, wait);
}
