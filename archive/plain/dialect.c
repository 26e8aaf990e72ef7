// What other tools say later, elsewhere or not at all, and the analyses expect on the event itself.
#include "archive/plain/source.h"

#include "archive/plain/decode.h"

#include <otf2/OTF2_Definitions.h>

// A search that fails reads all the rest of a location, so they must not go on failing.
enum { MOST_FAILED_SEARCHES = 8 };

static bool has(const struct reef_event *event, enum reef_attribute_id id)
{
    return reef_event_attribute(event, id, UINT64_MAX) != UINT64_MAX;
}

// Score-P's parameters follow a kernel's Enter.
static void add_geometry(const struct reef_plain_source *source, struct reef_event *event)
{
    const struct reef_id_table *known = &source->plain->ids[OTF2_MAPPING_PARAMETER];
    if (known->dense_count + known->sparse_count == 0)
        return;
    g_auto(reef_cursor) scout = reef_cursor_scout(&source->cursor);
    for (struct reef_raw_event next;
         reef_cursor_next(&scout, &next) && next.type == REEF_PARAMETER_UNSIGNED;) {
        uint32_t id = reef_plain_id(source->plain, source->defined, OTF2_MAPPING_PARAMETER,
                                    reef_unpack(&next.fields, 4));
        if (id != REEF_NONE)
            reef_event_add_attribute(event, id, reef_unpack(&next.fields, 8));
    }
}

static void complete_enter(const struct reef_plain_source *source, struct reef_event *event)
{
    const struct reef_region *region = reef_region_at(source->trace, event->field[REEF_REGION_FIELD]);
    bool is_work = region->role == OTF2_REGION_ROLE_PARALLEL || region->role == OTF2_REGION_ROLE_TASK;
    if (region->family == REEF_FAMILY_KERNEL) {
        add_geometry(source, event);
    } else if (region->family == REEF_FAMILY_OPENMP && is_work && source->team_depth > 0) {
        uint32_t team = source->teams[(source->team_depth - 1) % REEF_TEAM_LEVELS];
        reef_event_add_attribute(
            event, REEF_ATTRIBUTE_TEAM,
            team == REEF_NONE ? source->location->local_id * REEF_TEAM_LEVELS + REEF_TEAM_LEVELS - 1 : team);
    }
}

static void localize_peer(const struct reef_plain_source *source, uint64_t comm, uint64_t *peer)
{
    const struct reef_comm *known = reef_comm_at(source->trace, comm);
    if (!reef_plain_comm_at(source->plain, comm)->has_world_peers || *peer >= source->trace->ranks)
        return;
    uint32_t position = reef_group_position(known->group, (uint32_t)*peer);
    *peer = position == REEF_NONE && known->remote ? reef_group_position(known->remote, (uint32_t)*peer)
                                                   : position;
}

// A blocking collective ends within its call, and a request at the next completion with its id.
static bool find_end(struct reef_plain_source *source, const struct reef_event *begin, uint64_t *fields)
{
    bool is_request = begin->type == REEF_COLLECTIVE_REQUEST;
    if (is_request && source->failed_searches == MOST_FAILED_SEARCHES)
        return false;
    g_auto(reef_cursor) scout = reef_cursor_scout(&source->cursor);
    uint64_t depth = 1;
    for (struct reef_raw_event next; reef_cursor_next(&scout, &next);) {
        depth += next.type == REEF_ENTER || next.type == REEF_CONTEXT_ENTER;
        depth -= next.type == REEF_LEAVE || next.type == REEF_CONTEXT_LEAVE;
        if (!is_request && (depth == 0 || next.type == begin->type))
            return false;
        if (next.type != begin->type + 1)
            continue;
        bool is_sound =
            reef_plain_read_fields(source->plain, source->defined, next, fields) == REEF_DECODED_EVENT;
        if (!is_request || fields[REEF_COLLECTIVE_REQUEST_ID] == begin->field[REEF_REQUEST_FIELD])
            return is_sound;
    }
    source->failed_searches += is_request;
    return false;
}

static bool complete_collective(struct reef_plain_source *source, struct reef_event *event)
{
    uint64_t end[REEF_MAX_FIELDS] = {0};
    if (has(event, REEF_ATTRIBUTE_OPERATION)) {
        source->awaits_request = false;
        return true;
    }
    if (!find_end(source, event, end)) {
        source->damage->bare_collectives += !source->awaits_request;
        return false;
    }
    source->awaits_request = false;
    reef_event_add_attribute(event, REEF_ATTRIBUTE_OPERATION, end[REEF_COLLECTIVE_OPERATION]);
    if (event->type == REEF_RMA_COLLECTIVE_BEGIN) {
        reef_event_add_attribute(event, REEF_ATTRIBUTE_WINDOW, end[REEF_WINDOW_COLLECTIVE_WINDOW]);
        return true;
    }
    localize_peer(source, end[REEF_COLLECTIVE_COMM], &end[REEF_COLLECTIVE_ROOT]);
    reef_event_add_attribute(event, REEF_ATTRIBUTE_COMM, end[REEF_COLLECTIVE_COMM]);
    if (end[REEF_COLLECTIVE_ROOT] != REEF_NONE)
        reef_event_add_attribute(event, REEF_ATTRIBUTE_PEER, end[REEF_COLLECTIVE_ROOT]);
    return true;
}

// A copy is a Get from its partner or a Put to it. Each end is on the device if its location is.
static void complete_copy(const struct reef_plain_source *source, struct reef_event *event)
{
    uint32_t comm = reef_window_at(source->trace, event->field[REEF_TRANSFER_WINDOW])->comm;
    const GArray *members = reef_plain_comm_at(source->plain, comm)->locations;
    uint64_t *remote = &event->field[REEF_TRANSFER_REMOTE];
    if (!members && !source->location->is_gpu)
        return;
    const struct reef_location *partner =
        members && *remote < members->len
            ? reef_location_at(source->trace, g_array_index(members, uint32_t, *remote))
            : NULL;
    if (members)
        *remote = partner && partner->process == source->location->process ? partner->local_id : 0;
    enum reef_memory here = source->location->is_gpu ? REEF_DEVICE : REEF_HOST;
    enum reef_memory there = partner && partner->is_gpu ? REEF_DEVICE : REEF_HOST;
    reef_event_add_attribute(event, REEF_ATTRIBUTE_FROM_MEMORY, event->type == REEF_RMA_GET ? there : here);
    reef_event_add_attribute(event, REEF_ATTRIBUTE_TO_MEMORY, event->type == REEF_RMA_GET ? here : there);
}

bool reef_plain_complete(struct reef_plain_source *source, struct reef_event *event)
{
    uint64_t *field = event->field;
    switch (event->type) {
    case REEF_ENTER:
        complete_enter(source, event);
        break;
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
    case REEF_MPI_RECV:
    case REEF_MPI_IRECV:
        localize_peer(source, field[REEF_MESSAGE_COMM], &field[REEF_MESSAGE_PEER]);
        break;
    case REEF_MPI_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_BEGIN:
    case REEF_COLLECTIVE_REQUEST:
        return complete_collective(source, event);
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        localize_peer(source, field[REEF_COLLECTIVE_COMM], &field[REEF_COLLECTIVE_ROOT]);
        break;
    case REEF_RMA_PUT:
    case REEF_RMA_GET:
        complete_copy(source, event);
        break;
    case REEF_RMA_WIN_CREATE:
    case REEF_RMA_WIN_DESTROY: // the windows of our copies are simply there
        return reef_comm_of_window(source->trace, field[REEF_WINDOW_FIELD])->kind != REEF_COMM_GPU;
    case REEF_BUFFER_FLUSH:
        field[0] = reef_plain_time(source->plain, source->defined, &source->clock_piece, field[0]);
        break;
    default:
        break;
    }
    return true;
}
