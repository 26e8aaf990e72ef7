#include "analyzer/wait_reasons.h"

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
    const struct reef_process *process =
        rank == REEF_NONE ? NULL : reef_process_of_rank(inquiry->trace, rank);
    uint32_t index = process ? (uint32_t)(process - reef_process_at(inquiry->trace, 0)) : REEF_NONE;
    reef_wait_graph_link(inquiry->graph, node,
                         process ? index : reef_wait_graph_add(inquiry->graph, REEF_NEEDS_ALL));
    if (process)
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

static void wait_for_collective(struct reef_inquiry *inquiry, struct reef_wait *wait,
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

// No rank is known to be at fault, so this is only a text.
static char *words_for_gpu_wait(const struct reef_inquiry *inquiry, uint32_t location)
{
    const struct reef_trace *trace = inquiry->trace;
    const struct reef_last_call *call = &inquiry->calls->by_location[location];
    char *unfinished =
        reef_words_for_unfinished(inquiry->unfinished, reef_location_at(trace, location)->process,
                                  reef_region_at(trace, call->region)->name);
    if (unfinished)
        return unfinished;
    if (reef_region_at(trace, call->region)->family != REEF_FAMILY_NCCL)
        return g_strdup("waiting for the GPU or its driver");
    return g_strdup_printf("waiting for the other ranks of %s",
                           call->nccl_comm == REEF_NONE ? "NCCL"
                                                        : reef_comm_at(trace, call->nccl_comm)->name);
}

void reef_find_reasons(struct reef_inquiry *inquiry, struct reef_wait *wait)
{
    uint32_t region = inquiry->calls->by_location[wait->location].region;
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
