// Events in the terms of an excerpt.
#include "viz-export/otf2_excerpt.h"

#include <otf2/OTF2_Events.h>

// The records that name a rank: its field, and that of their communicator or window.
static const struct rank_field {
    bool exists;
    uint8_t rank;
    uint8_t scope;
} rank_fields[256] = {
    [REEF_MPI_SEND] = {true, REEF_MESSAGE_PEER, REEF_MESSAGE_COMM},
    [REEF_MPI_ISEND] = {true, REEF_MESSAGE_PEER, REEF_MESSAGE_COMM},
    [REEF_MPI_RECV] = {true, REEF_MESSAGE_PEER, REEF_MESSAGE_COMM},
    [REEF_MPI_IRECV] = {true, REEF_MESSAGE_PEER, REEF_MESSAGE_COMM},
    [REEF_MPI_COLLECTIVE_END] = {true, REEF_COLLECTIVE_ROOT, REEF_COLLECTIVE_COMM},
    [REEF_COLLECTIVE_COMPLETE] = {true, REEF_COLLECTIVE_ROOT, REEF_COLLECTIVE_COMM},
    [REEF_RMA_COLLECTIVE_END] = {true, REEF_WINDOW_COLLECTIVE_ROOT, REEF_WINDOW_COLLECTIVE_WINDOW},
    [REEF_RMA_PUT] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
    [REEF_RMA_GET] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
    [REEF_RMA_ATOMIC] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
    [REEF_RMA_REQUEST_LOCK] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
    [REEF_RMA_RELEASE_LOCK] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
    [REEF_RMA_SYNC] = {true, REEF_TRANSFER_REMOTE, REEF_WINDOW_FIELD},
};

// False for a field whose ids stay as they are.
static bool find_kind(char field, enum reef_reference *kind)
{
    static const enum reef_reference kinds[128] = {['G'] = REEF_REF_GROUP,
                                                   ['C'] = REEF_REF_COMM,
                                                   ['W'] = REEF_REF_WINDOW,
                                                   ['H'] = REEF_REF_FILE,
                                                   ['M'] = REEF_REF_COUNTER};
    *kind = kinds[(uint8_t)field];
    return *kind != REEF_REF_REGION;
}

static uint32_t comm_of(const struct reef_excerpt *excerpt, const struct reef_event *event)
{
    uint8_t scope = rank_fields[event->type].scope;
    bool is_window = reef_record_layouts[event->type][scope] == 'W';
    return is_window ? reef_window_at(excerpt->whole, event->field[scope])->comm
                     : (uint32_t)event->field[scope];
}

// False if the rank is left out. Wildcards and the like stay as they are, and so do NCCL's ranks.
static bool translate_rank(const struct reef_excerpt *excerpt, uint32_t location, uint32_t comm_id,
                           uint64_t *rank)
{
    uint32_t id = reef_excerpt_id(excerpt, REEF_REF_COMM, comm_id);
    if (id == REEF_NONE || *rank >= OTF2_COLLECTIVE_ROOT_THIS_GROUP)
        return id != REEF_NONE;
    const struct reef_comm *whole = reef_comm_at(excerpt->whole, comm_id);
    const struct reef_comm *comm = reef_comm_at(&excerpt->trace, id);
    if (comm->kind == REEF_COMM_NCCL)
        return g_hash_table_contains(comm->nccl.positions, GUINT_TO_POINTER(*rank));
    if (!comm->group)
        return true;
    uint32_t own = reef_process_at(excerpt->whole, reef_location_at(excerpt->whole, location)->process)->rank;
    uint32_t peer = reef_view_position(excerpt->view, reef_comm_peer(whole, own, *rank));
    if (peer != REEF_NONE && excerpt->renumbers_ranks) {
        uint32_t position = reef_group_position(comm->group, peer);
        *rank = position == REEF_NONE && comm->remote ? reef_group_position(comm->remote, peer) : position;
    }
    return peer != REEF_NONE;
}

bool reef_excerpt_can_hold(const struct reef_excerpt *excerpt, uint32_t location,
                           const struct reef_event *event)
{
    const char *layout = reef_record_layouts[event->type];
    if (!excerpt->processes || layout[0] == '!')
        return true;
    enum reef_reference kind;
    for (size_t i = 0; layout[i]; i++)
        if (find_kind(layout[i], &kind) && reef_excerpt_id(excerpt, kind, event->field[i]) == REEF_NONE)
            return false;
    const struct rank_field *field = &rank_fields[event->type];
    uint64_t rank = event->field[field->rank];
    return !field->exists || translate_rank(excerpt, location, comm_of(excerpt, event), &rank);
}

// Those that name what is left out go.
static void translate_attributes(const struct reef_excerpt *excerpt, uint32_t location,
                                 struct reef_event *event)
{
    uint32_t comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
    unsigned count = event->attribute_count;
    reef_event_drop_attributes(event);
    for (unsigned i = 0; i < count; i++) {
        struct reef_attribute attribute = event->attributes[i];
        bool stays = true;
        if (attribute.id == REEF_ATTRIBUTE_PEER && excerpt->renumbers_ranks) {
            stays = translate_rank(excerpt, location, comm, &attribute.value);
        } else if (attribute.type == OTF2_TYPE_COMM || attribute.type == OTF2_TYPE_RMA_WIN) {
            attribute.value = reef_excerpt_id(
                excerpt, attribute.type == OTF2_TYPE_COMM ? REEF_REF_COMM : REEF_REF_WINDOW, attribute.value);
            stays = attribute.value != REEF_NONE;
        }
        if (stays)
            reef_event_put(event, attribute);
    }
}

void reef_excerpt_translate(const struct reef_excerpt *excerpt, uint32_t location, struct reef_event *event)
{
    if (!excerpt->processes)
        return;
    translate_attributes(excerpt, location, event);
    const struct rank_field *field = &rank_fields[event->type];
    if (field->exists)
        translate_rank(excerpt, location, comm_of(excerpt, event), &event->field[field->rank]);
    const char *layout = reef_record_layouts[event->type];
    enum reef_reference kind;
    for (size_t i = 0; layout[0] != '!' && layout[i]; i++)
        if (find_kind(layout[i], &kind))
            event->field[i] = reef_excerpt_id(excerpt, kind, event->field[i]);
}
