// Tells from sums alone that every message and collective has its partners, which saves the pass that pairs
// them.
#include "analyzer/pairing/routes.h"
#include "analyzer/summary.h"

struct sequence {
    struct reef_key key; // communicator and window
    uint64_t hash;       // of the operations, in their order
    uint32_t members;
};

struct balance {
    const struct reef_trace *trace;
    uint64_t messages; // each send adds a hash of its route, and each receive takes it away
    GHashTable *sequences;
    bool is_in_doubt;
};

static void *create(const struct reef_trace *trace)
{
    struct balance *balance = g_new(struct balance, 1);
    *balance = (struct balance){.trace = trace, .sequences = reef_keyed_new(g_free)};
    return balance;
}

static void destroy(void *state)
{
    g_hash_table_unref(((struct balance *)state)->sequences);
    g_free(state);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 32) * 0xc2b2ae3d27d4eb4fULL;
    return hash ^ hash >> 29;
}

static void see_collective(struct balance *balance, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    struct reef_participation part = reef_participation_in(reader->trace, event);
    if (part.comm == REEF_NONE || reef_is_within_nccl(reader))
        return;
    struct sequence *sequence =
        reef_keyed_ensure(balance->sequences, REEF_KEY(part.comm, part.window), sizeof *sequence);
    sequence->hash = mix(sequence->hash + 1, part.operation);
}

static void see(void *state, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct balance *balance = state;
    if (reader->process->rank == REEF_NONE || reader->location->kind != REEF_LOCATION_THREAD)
        return;
    bool sends = event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND;
    balance->is_in_doubt |= reader->gaps > 0;
    if (sends || event->type == REEF_MPI_RECV || event->type == REEF_MPI_IRECV) {
        struct reef_route route = reef_route_of_message(reader, event);
        uint64_t hash =
            mix(mix(1, (uint64_t)route.comm << 32 | route.tag), (uint64_t)route.from << 32 | route.to);
        balance->messages += sends ? hash : -hash;
    } else if (event->type == REEF_MPI_REQUEST_CANCELLED || event->type == REEF_MEASUREMENT_ON_OFF) {
        balance->is_in_doubt = true;
    } else {
        see_collective(balance, reader, event);
    }
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct balance *own = data;
    REEF_CARRY(carrier, &own->messages);
    REEF_CARRY(carrier, &own->is_in_doubt);
    reef_carry_keyed(carrier, own->sequences, sizeof(struct sequence), NULL);
}

static void merge(void *total, void *state, uint32_t index)
{
    struct balance *all = total;
    struct balance *own = state;
    const struct reef_process *process = reef_process_at(all->trace, index);
    all->messages += own->messages;
    all->is_in_doubt |= own->is_in_doubt || process->loss_effects || process->unrecorded;
    GHashTableIter each;
    g_hash_table_iter_init(&each, own->sequences);
    for (const struct sequence *part; g_hash_table_iter_next(&each, (void **)&part, NULL);) {
        if (reef_comm_size(reef_comm_at(all->trace, part->key.part[0])) == 1)
            continue;
        struct sequence *sequence = reef_keyed_ensure(all->sequences, part->key, sizeof *sequence);
        all->is_in_doubt |= sequence->members++ > 0 && sequence->hash != part->hash;
        sequence->hash = part->hash;
    }
}

static void reset(void *data)
{
    struct balance *own = data;
    g_hash_table_remove_all(own->sequences);
    own->messages = 0;
}

static void report(void *total, struct reef_findings *findings)
{
    const struct balance *all = total;
    const struct reef_trace *trace = findings->trace;
    bool is_balanced = !all->is_in_doubt && all->messages == 0 && trace->ranked_processes == trace->ranks;
    for (guint i = 0; i < trace->processes->len; i++)
        is_balanced &= findings->damage[i].frames == 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, all->sequences);
    for (const struct sequence *sequence; g_hash_table_iter_next(&each, (void **)&sequence, NULL);)
        is_balanced &= sequence->members == reef_comm_size(reef_comm_at(trace, sequence->key.part[0]));
    findings->is_balanced = is_balanced;
}

const struct reef_summary reef_balance_summary = {
    .records =
        (const uint8_t[]){REEF_MPI_SEND, REEF_MPI_ISEND, REEF_MPI_RECV, REEF_MPI_IRECV,
                          REEF_MPI_REQUEST_CANCELLED, REEF_MEASUREMENT_ON_OFF, REEF_MPI_COLLECTIVE_BEGIN,
                          REEF_RMA_COLLECTIVE_BEGIN, REEF_COLLECTIVE_REQUEST, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
