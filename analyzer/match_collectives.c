#include "analyzer/match_collectives.h"

#include "analyzer/table.h"
#include "archive/keyed.h"

struct member {
    struct reef_key key; // communicator, window, rank
    uint64_t entered;
    uint32_t unfinished;
    uint8_t last_operation;
};

struct instance {
    struct reef_key key; // communicator, window, ordinal
    uint32_t members;
    uint8_t operation;
    bool differs;
};

enum { BLOCKING = UINT32_MAX };
struct unfinished {
    struct reef_key key; // process and request, or BLOCKING and location
    struct reef_participation participation;
    struct member *member;
};

struct reef_collective_matcher {
    const struct reef_trace *trace;
    GHashTable *members;
    GHashTable *instances;
    GHashTable *unfinished;
    uint64_t mismatched;
    bool can_count; // no member's operations are missing, so equal ordinals mean the same operation
};

struct reef_collective_matcher *reef_collective_matcher_new(const struct reef_trace *trace)
{
    struct reef_collective_matcher *matcher = g_new(struct reef_collective_matcher, 1);
    *matcher = (struct reef_collective_matcher){trace,
                                                reef_keyed_new(g_free),
                                                reef_keyed_new(g_free),
                                                reef_keyed_new(g_free),
                                                0,
                                                trace->ranked_processes == trace->ranks};
    for (guint i = 0; i < trace->ranked_processes; i++)
        matcher->can_count &= !(reef_process_at(trace, i)->loss_effects & REEF_LOSS_HOLES);
    return matcher;
}

void reef_collective_matcher_free(struct reef_collective_matcher *matcher)
{
    g_hash_table_unref(matcher->members);
    g_hash_table_unref(matcher->instances);
    g_hash_table_unref(matcher->unfinished);
    g_free(matcher);
}

static void finish(struct reef_collective_matcher *matcher, struct reef_key key)
{
    const struct unfinished *unfinished = reef_keyed_find(matcher->unfinished, key);
    if (unfinished) {
        unfinished->member->unfinished--;
        g_hash_table_remove(matcher->unfinished, &key);
    }
}

static void join_instance(struct reef_collective_matcher *matcher, const struct reef_participation *part)
{
    struct instance *instance = reef_keyed_ensure(
        matcher->instances, REEF_KEY(part->comm, part->window, REEF_WIDE(part->ordinal)), sizeof *instance);
    instance->differs |= instance->members > 0 && instance->operation != part->operation;
    instance->operation = part->operation;
    if (++instance->members >= reef_comm_size(reef_comm_at(matcher->trace, part->comm))) {
        matcher->mismatched += instance->differs;
        g_hash_table_remove(matcher->instances, instance);
    }
}

struct reef_participation reef_participation_in(const struct reef_trace *trace,
                                                const struct reef_event *event)
{
    struct reef_participation part = {
        .comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE),
        .window = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_WINDOW, REEF_NONE),
        .operation = (uint8_t)reef_event_attribute(event, REEF_ATTRIBUTE_OPERATION, 0),
    };
    if (part.window != REEF_NONE)
        part.comm = reef_window_at(trace, part.window)->comm;
    return part;
}

static void begin(struct reef_collective_matcher *matcher, struct reef_key key, uint32_t rank,
                  const struct reef_event *event)
{
    struct reef_participation part = reef_participation_in(matcher->trace, event);
    finish(matcher, key);
    if (part.comm == REEF_NONE)
        return;
    struct member *member =
        reef_keyed_ensure(matcher->members, REEF_KEY(part.comm, part.window, rank), sizeof *member);
    part.ordinal = member->entered++;
    member->last_operation = part.operation;
    member->unfinished++;
    *(struct unfinished *)reef_keyed_ensure(matcher->unfinished, key, sizeof(struct unfinished)) =
        (struct unfinished){key, part, member};
    if (matcher->can_count)
        join_instance(matcher, &part);
}

void reef_collective_matcher_see(struct reef_collective_matcher *matcher,
                                 const struct reef_location_reader *reader, const struct reef_event *event)
{
    uint32_t process = reader->location->process;
    matcher->can_count &= reader->gaps == 0;
    switch (event->type) {
    case REEF_MPI_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_BEGIN:
        begin(matcher, REEF_KEY(BLOCKING, reader->id), reader->process->rank, event);
        break;
    case REEF_MPI_COLLECTIVE_END:
    case REEF_RMA_COLLECTIVE_END:
        if (!reader->finishing)
            finish(matcher, REEF_KEY(BLOCKING, reader->id));
        break;
    case REEF_COLLECTIVE_REQUEST:
        begin(matcher, REEF_KEY(process, REEF_WIDE(event->field[REEF_REQUEST_FIELD])), reader->process->rank,
              event);
        break;
    case REEF_COLLECTIVE_COMPLETE:
        finish(matcher, REEF_KEY(process, REEF_WIDE(event->field[REEF_COLLECTIVE_REQUEST_ID])));
        break;
    default:
        break;
    }
}

uint64_t reef_collective_matcher_unmatched(const struct reef_collective_matcher *matcher)
{
    return matcher->can_count ? matcher->mismatched + g_hash_table_size(matcher->instances) : REEF_NULL;
}

static const struct reef_participation *find(const struct reef_collective_matcher *matcher,
                                             struct reef_key key)
{
    const struct unfinished *unfinished = reef_keyed_find(matcher->unfinished, key);
    return unfinished ? &unfinished->participation : NULL;
}

const struct reef_participation *reef_blocking_collective(const struct reef_collective_matcher *matcher,
                                                          uint32_t location)
{
    return find(matcher, REEF_KEY(BLOCKING, location));
}

const struct reef_participation *reef_requested_collective(const struct reef_collective_matcher *matcher,
                                                           uint32_t process, uint64_t request)
{
    return find(matcher, REEF_KEY(process, REEF_WIDE(request)));
}

bool reef_has_joined(const struct reef_collective_matcher *matcher,
                     const struct reef_participation *collective, uint32_t rank)
{
    const struct member *member =
        reef_keyed_find(matcher->members, REEF_KEY(collective->comm, collective->window, rank));
    if (!member)
        return false;
    bool is_same_kind = member->last_operation == collective->operation;
    if (!matcher->can_count)
        return member->unfinished > 0 && is_same_kind;
    return member->entered > collective->ordinal + 1 ||
           (member->entered == collective->ordinal + 1 && is_same_kind);
}
