// The table `messages`: point-to-point traffic between pairs of ranks, counted at the sender.
#include "analyzer/recent_peers.h"
#include "analyzer/summary.h"

enum { FROM, TO };
struct pair {
    struct reef_key key;
    uint64_t count;
    uint64_t bytes;
};

struct pairs {
    GHashTable *table;
    struct reef_recent_peers recent;
    GArray *finished; // struct pair: those whose sender has no more
};

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    struct pairs *pairs = g_new0(struct pairs, 1);
    pairs->table = reef_keyed_new(g_free);
    pairs->finished = g_array_new(FALSE, FALSE, sizeof(struct pair));
    return pairs;
}

static void destroy(void *pairs)
{
    g_hash_table_unref(((struct pairs *)pairs)->table);
    g_array_unref(((struct pairs *)pairs)->finished);
    g_free(pairs);
}

REEF_APART struct pair *find_pair(struct pairs *pairs, const struct reef_location_reader *reader,
                                  const struct reef_event *event)
{
    uint32_t from = reader->process->rank;
    uint32_t to = reef_comm_peer(reef_comm_at(reader->trace, event->field[REEF_MESSAGE_COMM]), from,
                                 event->field[REEF_MESSAGE_PEER]);
    return reef_keyed_ensure(pairs->table, REEF_KEY(from, to), sizeof(struct pair));
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct pairs *pairs = data;
    struct reef_recent_peer *recent;
    if (!reef_recall_peer(&pairs->recent, (uint32_t)event->field[REEF_MESSAGE_COMM],
                          (uint32_t)event->field[REEF_MESSAGE_PEER], &recent))
        recent->record = find_pair(pairs, reader, event);
    struct pair *pair = recent->record;
    pair->count++;
    pair->bytes += event->field[REEF_MESSAGE_BYTES];
}

static void finish(void *data)
{
    struct pairs *pairs = data;
    reef_keyed_drain(pairs->table, pairs->finished);
    pairs->recent = (struct reef_recent_peers){0};
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_carry_array(carrier, ((struct pairs *)data)->finished);
}

// Only the processes without a rank can have pairs in common.
static void merge(void *totals, void *data, uint32_t process)
{
    (void)process;
    struct pairs *all = totals;
    GArray *own = ((struct pairs *)data)->finished;
    for (guint i = 0; i < own->len; i++) {
        const struct pair *pair = &g_array_index(own, struct pair, i);
        if (pair->key.part[FROM] != REEF_NONE) {
            g_array_append_vals(all->finished, pair, 1);
            continue;
        }
        struct pair *total = reef_keyed_ensure(all->table, pair->key, sizeof *total);
        total->count += pair->count;
        total->bytes += pair->bytes;
    }
    g_array_set_size(own, 0);
}

static void report(void *pairs, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"from", REEF_COLUMN_NUMBER, "from"},
        {"to", REEF_COLUMN_NUMBER, "to"},
        {"count", REEF_COLUMN_COUNT, "messages"},
        {"bytes", REEF_COLUMN_BYTES, "bytes"},
    };
    struct reef_table *table = reef_report_add(findings->report, "messages", columns, G_N_ELEMENTS(columns));
    finish(pairs);
    const GArray *all = ((struct pairs *)pairs)->finished;
    for (guint i = 0; i < all->len; i++) {
        const struct pair *pair = &g_array_index(all, struct pair, i);
        REEF_ADD_ROW(table, REEF_RANK_CELL(pair->key.part[FROM]), REEF_RANK_CELL(pair->key.part[TO]),
                     REEF_N(pair->count), REEF_N(pair->bytes));
    }
    reef_table_sort(table, "bytes");
}

const struct reef_summary reef_messages_summary = {
    .needed_for = REEF_NEED_MESSAGES,
    .records = (const uint8_t[]){REEF_MPI_SEND, REEF_MPI_ISEND, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .report = report,
};
