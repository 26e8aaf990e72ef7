// Waiting for the other members of a collective operation.
#include "analyzer/explain/blocking.h"
#include "archive/keyed.h"

#include <otf2/OTF2_Events.h>

// One operation of all members.
struct gathering {
    struct reef_key key; // communicator, window, ordinal
    struct reef_release latest;
    struct reef_release root;
    uint32_t missing;
    uint32_t users; // the table, and the members that are in it
    bool is_listed;
    uint8_t operation;
    GSList *early_leavers; // their calls
};

struct reef_attendance {
    struct reef_key key; // process and request
    struct gathering *gathering;
    bool is_root;
};

enum needs { NOBODY, ROOT, EVERYBODY };

static enum needs needs_of(uint8_t operation, bool is_root)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return is_root ? NOBODY : ROOT;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return is_root ? EVERYBODY : NOBODY;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return NOBODY;
    default:
        return EVERYBODY;
    }
}

static void stop_using(struct gathering *gathering)
{
    if (--gathering->users == 0)
        g_free(gathering);
}

// No more members will come.
static void close_gathering(struct reef_holdups *holdups, struct gathering *gathering)
{
    if (!gathering->is_listed)
        return;
    gathering->is_listed = false;
    g_hash_table_remove(holdups->gatherings, gathering);
    for (const GSList *each = gathering->early_leavers; each; each = each->next) {
        reef_offer_release(each->data, REEF_RELEASE_NEEDED, &gathering->latest);
        reef_let_go(holdups, each->data);
    }
    g_slist_free(gathering->early_leavers);
    stop_using(gathering);
}

// In a trace with holes the ordinals mean nothing. There, members belong together until one of them leaves.
static bool has_holes(const struct reef_holdups *holdups)
{
    return reef_collective_matcher_unmatched(holdups->collectives) == REEF_NULL;
}

static struct gathering *gathering_for(struct reef_holdups *holdups, const struct reef_participation *part)
{
    uint64_t ordinal = has_holes(holdups) ? UINT64_MAX - part->operation : part->ordinal;
    struct gathering *gathering = reef_keyed_ensure(
        holdups->gatherings, REEF_KEY(part->comm, part->window, REEF_WIDE(ordinal)), sizeof *gathering);
    if (gathering->users == 0)
        *gathering =
            (struct gathering){.key = gathering->key,
                               .missing = reef_comm_size(reef_comm_at(holdups->story->trace, part->comm)),
                               .users = 1,
                               .is_listed = true,
                               .operation = part->operation};
    return gathering;
}

static struct reef_attendance *attend(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                                      const struct reef_event *event, const struct reef_participation *part)
{
    struct gathering *gathering = gathering_for(holdups, part);
    uint64_t root = reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE);
    uint32_t rank = reader->process->rank;
    struct reef_attendance *attendance = g_new(struct reef_attendance, 1);
    *attendance = (struct reef_attendance){
        .gathering = gathering,
        .is_root = root == OTF2_COLLECTIVE_ROOT_SELF ||
                   (root != REEF_NONE &&
                    reef_comm_peer(reef_comm_at(reader->trace, part->comm), rank, root) == rank)};

    uint64_t time_ns = reef_call_began(holdups, reader, event);
    struct reef_release entry = {time_ns,
                                 reef_send_signal(holdups, reader->id, time_ns, gathering->latest.signal),
                                 reader->id, REEF_MARK_COLLECTIVE};
    if (time_ns >= gathering->latest.time_ns)
        gathering->latest = entry;
    if (attendance->is_root) {
        gathering->root = entry;
        gathering->root.signal = reef_send_signal(holdups, reader->id, time_ns, REEF_NO_SIGNAL);
    }
    gathering->users++;
    if (--gathering->missing == 0)
        close_gathering(holdups, gathering);
    return attendance;
}

static void forget(struct reef_attendance *attendance)
{
    if (attendance)
        stop_using(attendance->gathering);
    g_free(attendance);
}

static void leave(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                  struct reef_attendance *attendance)
{
    struct reef_blocking_call *call =
        attendance && !reader->finishing ? reef_hold_call(holdups, reader->id) : NULL;
    if (call) {
        struct gathering *gathering = attendance->gathering;
        enum needs needs = needs_of(gathering->operation, attendance->is_root);
        if (needs == ROOT)
            reef_offer_release(call, REEF_RELEASE_NEEDED, &gathering->root);
        reef_offer_release(call, needs == EVERYBODY ? REEF_RELEASE_NEEDED : REEF_RELEASE_POSSIBLE,
                           &gathering->latest);
        // MPI_Init has no communicator to name until it returns, so the others' entries may be yet to come.
        bool starts_mpi = holdups->story->habits[call->holdup.region] & REEF_STARTS_MPI;
        if (starts_mpi && gathering->is_listed)
            gathering->early_leavers = g_slist_prepend(gathering->early_leavers, call);
        else
            reef_let_go(holdups, call);
        if (!starts_mpi && has_holes(holdups))
            close_gathering(holdups, gathering);
    }
    forget(attendance);
}

static struct reef_attendance *take_request(struct reef_holdups *holdups, struct reef_key key)
{
    struct reef_attendance *attendance = reef_keyed_find(holdups->attendances, key);
    g_hash_table_remove(holdups->attendances, &key);
    return attendance;
}

void reef_see_collective(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                         const struct reef_event *event)
{
    struct reef_blocking_thread *thread = &holdups->threads[reader->id];
    uint32_t process = reader->location->process;
    if (thread->call_depth == 0 || reader->process->rank == REEF_NONE)
        return;
    if (event->type == REEF_COLLECTIVE_COMPLETE) {
        uint64_t request = event->field[REEF_COLLECTIVE_REQUEST_ID];
        leave(holdups, reader, take_request(holdups, REEF_KEY(process, REEF_WIDE(request))));
    } else if (event->type == REEF_COLLECTIVE_REQUEST) {
        uint64_t request = event->field[REEF_REQUEST_FIELD];
        const struct reef_participation *part =
            reef_requested_collective(holdups->collectives, process, request);
        forget(take_request(holdups, REEF_KEY(process, REEF_WIDE(request))));
        if (!part)
            return;
        struct reef_attendance *attendance = attend(holdups, reader, event, part);
        attendance->key = REEF_KEY(process, REEF_WIDE(request));
        g_hash_table_add(holdups->attendances, attendance);
    } else if (event->type == REEF_MPI_COLLECTIVE_BEGIN || event->type == REEF_RMA_COLLECTIVE_BEGIN) {
        const struct reef_participation *part = reef_blocking_collective(holdups->collectives, reader->id);
        forget(thread->collective);
        thread->collective = part ? attend(holdups, reader, event, part) : NULL;
    } else {
        leave(holdups, reader, g_steal_pointer(&thread->collective));
    }
}

void reef_finish_collectives(struct reef_holdups *holdups)
{
    for (guint i = 0; i < holdups->story->trace->locations->len; i++)
        forget(holdups->threads[i].collective);
    g_list_free_full(g_hash_table_get_values(holdups->attendances), (GDestroyNotify)forget);
    g_autoptr(GPtrArray) open = reef_keyed_sorted(holdups->gatherings);
    for (guint i = 0; i < open->len; i++)
        close_gathering(holdups, open->pdata[i]);
}
