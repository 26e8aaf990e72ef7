#include "viz-export/loose_collectives.h"

// Members make their operations in the same order, and so also those of one series.
enum series { BLOCKING, REQUESTED, ON_WINDOW };

struct member {
    struct reef_key key; // series, communicator or window, process
    uint32_t turns;
};

struct part {
    struct reef_key key; // BLOCKING or ON_WINDOW and a location, or REQUESTED, a process and a request
    struct reef_event_place begin;
    bool has_turn;
    uint32_t turn;
};

struct operation {
    struct reef_key key; // series, communicator or window, turn
    uint32_t ended;      // members
    bool is_loose;
    GArray *places;
};

struct reef_loose_collectives {
    const struct reef_excerpt *excerpt;
    GHashTable *loose;
    GHashTable *members;
    GHashTable *parts;
    GHashTable *operations;
    uint32_t *sizes; // by communicator, once they are needed
    bool has_holes;  // so the members' turns may stand for different operations
};

static void free_operation(void *operation)
{
    g_array_unref(((struct operation *)operation)->places);
    g_free(operation);
}

struct reef_loose_collectives *reef_loose_collectives_new(const struct reef_excerpt *excerpt,
                                                          GHashTable *loose)
{
    struct reef_loose_collectives *collectives = g_new(struct reef_loose_collectives, 1);
    *collectives = (struct reef_loose_collectives){excerpt,
                                                   loose,
                                                   reef_keyed_new(g_free),
                                                   reef_keyed_new(g_free),
                                                   reef_keyed_new(free_operation),
                                                   g_new(uint32_t, excerpt->whole->comms->len + 1),
                                                   false};
    memset(collectives->sizes, 0xff, excerpt->whole->comms->len * sizeof(uint32_t));
    for (guint i = 0; i < excerpt->trace.ranked_processes; i++)
        collectives->has_holes |= reef_process_at(&excerpt->trace, i)->loss_effects & REEF_LOSS_HOLES;
    return collectives;
}

static bool has_all_members(const struct reef_trace *trace, const struct reef_group *group)
{
    for (uint32_t position = 0; group && position < group->size; position++)
        if (!reef_process_of_rank(trace, reef_group_member(group, position)))
            return false;
    return true;
}

// The processes that the archive lists for a communicator; 0 if one of them has no events there.
static uint32_t members_of(struct reef_loose_collectives *collectives, uint32_t whole_id)
{
    uint32_t *size = &collectives->sizes[whole_id];
    if (*size != REEF_NONE)
        return *size;
    const struct reef_trace *trace = &collectives->excerpt->trace;
    uint32_t id = reef_excerpt_id(collectives->excerpt, REEF_REF_COMM, whole_id);
    const struct reef_comm *comm = id == REEF_NONE ? NULL : reef_comm_at(trace, id);
    if (!comm || !has_all_members(trace, comm->group) || !has_all_members(trace, comm->remote))
        return *size = 0;
    return *size = comm->kind == REEF_COMM_NCCL ? comm->nccl.processes->len : reef_comm_size(comm);
}

static uint32_t take_turn(struct reef_loose_collectives *collectives, enum series series, uint64_t scope,
                          uint32_t process)
{
    struct member *member =
        reef_keyed_ensure(collectives->members, REEF_KEY(series, (uint32_t)scope, process), sizeof *member);
    return member->turns++;
}

static void loosen(const struct reef_loose_collectives *collectives, struct operation *operation)
{
    for (guint i = 0; i < operation->places->len; i++)
        reef_place_set_add(collectives->loose, g_array_index(operation->places, struct reef_event_place, i));
    g_array_set_size(operation->places, 0);
}

static struct part *begin(struct reef_loose_collectives *collectives, struct reef_key key,
                          struct reef_event_place place)
{
    const struct part *endless = reef_keyed_find(collectives->parts, key);
    if (endless)
        reef_place_set_add(collectives->loose, endless->begin);
    struct part *part = reef_keyed_ensure(collectives->parts, key, sizeof *part);
    *part = (struct part){.key = key, .begin = place};
    return part;
}

static void end(struct reef_loose_collectives *collectives, struct reef_key key,
                const struct reef_location_reader *reader, const struct reef_event *event,
                struct reef_event_place place)
{
    enum series series = key.part[0];
    uint64_t scope = event->field[series == ON_WINDOW ? REEF_WINDOW_COLLECTIVE_WINDOW : REEF_COLLECTIVE_COMM];
    uint32_t comm = series == ON_WINDOW ? reef_window_at(reader->trace, scope)->comm : (uint32_t)scope;
    const struct part *part = reef_keyed_find(collectives->parts, key);
    struct reef_event_place places[] = {part ? part->begin : REEF_NO_PLACE, place};
    uint32_t turn = part && part->has_turn ? part->turn
                                           : take_turn(collectives, series, scope, reader->location->process);
    g_hash_table_remove(collectives->parts, &key);

    uint32_t members = members_of(collectives, comm);
    struct operation *operation = reef_keyed_ensure(
        collectives->operations, REEF_KEY(series, (uint32_t)scope, turn), sizeof *operation);
    if (!operation->places)
        operation->places = g_array_new(FALSE, FALSE, sizeof place);
    g_array_append_vals(operation->places, places, G_N_ELEMENTS(places));
    operation->is_loose |= members == 0 || places[0].location == REEF_NONE ||
                           (collectives->has_holes && members > 1) ||
                           !reef_excerpt_can_hold(collectives->excerpt, reader->id, event);
    if (operation->is_loose)
        loosen(collectives, operation);
    if (++operation->ended >= members)
        g_hash_table_remove(collectives->operations, operation);
}

static void request(struct reef_loose_collectives *collectives, uint32_t process,
                    const struct reef_event *event, struct reef_event_place place)
{
    struct part *part =
        begin(collectives, REEF_KEY(REQUESTED, process, REEF_WIDE(event->field[REEF_REQUEST_FIELD])), place);
    uint64_t comm = reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
    part->has_turn = comm != REEF_NONE;
    if (part->has_turn)
        part->turn = take_turn(collectives, REQUESTED, comm, process);
}

void reef_loose_collectives_see(struct reef_loose_collectives *collectives,
                                const struct reef_location_reader *reader, const struct reef_event *event,
                                struct reef_event_place place)
{
    uint32_t process = reader->location->process;
    collectives->has_holes |= reader->gaps > 0;
    switch (event->type) {
    case REEF_MPI_COLLECTIVE_BEGIN:
        begin(collectives, REEF_KEY(BLOCKING, reader->id), place);
        break;
    case REEF_MPI_COLLECTIVE_END:
        end(collectives, REEF_KEY(BLOCKING, reader->id), reader, event, place);
        break;
    case REEF_RMA_COLLECTIVE_BEGIN:
        begin(collectives, REEF_KEY(ON_WINDOW, reader->id), place);
        break;
    case REEF_RMA_COLLECTIVE_END:
        end(collectives, REEF_KEY(ON_WINDOW, reader->id), reader, event, place);
        break;
    case REEF_COLLECTIVE_REQUEST:
        request(collectives, process, event, place);
        break;
    case REEF_COLLECTIVE_COMPLETE:
        end(collectives, REEF_KEY(REQUESTED, process, REEF_WIDE(event->field[REEF_COLLECTIVE_REQUEST_ID])),
            reader, event, place);
        break;
    default:
        break;
    }
}

void reef_loose_collectives_finish(struct reef_loose_collectives *collectives)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, collectives->parts);
    for (const struct part *part; g_hash_table_iter_next(&each, (void **)&part, NULL);)
        reef_place_set_add(collectives->loose, part->begin);
    g_hash_table_iter_init(&each, collectives->operations);
    for (struct operation *operation; g_hash_table_iter_next(&each, (void **)&operation, NULL);)
        loosen(collectives, operation);
    g_hash_table_unref(collectives->members);
    g_hash_table_unref(collectives->parts);
    g_hash_table_unref(collectives->operations);
    g_free(collectives->sizes);
    g_free(collectives);
}
