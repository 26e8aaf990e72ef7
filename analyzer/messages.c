// The table `messages`: point-to-point traffic between pairs of ranks, counted at the sender.
#include "analyzer/summary.h"
#include "archive/recent.h"

enum { FROM, TO };
struct pair {
    struct reef_key key;
    uint64_t count;
    uint64_t bytes;
};

struct pairs {
    GHashTable *table;
    struct reef_recent recent;
};

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    struct pairs *pairs = g_new0(struct pairs, 1);
    pairs->table = reef_keyed_new(g_free);
    return pairs;
}

static void destroy(void *pairs)
{
    g_hash_table_unref(((struct pairs *)pairs)->table);
    g_free(pairs);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct pairs *pairs = data;
    uint32_t from = reader->process->rank;
    uint32_t to = reef_comm_peer(reef_comm_at(reader->trace, event->field[REEF_MESSAGE_COMM]), from,
                                 event->field[REEF_MESSAGE_PEER]);
    struct pair *pair = reef_recent_ensure(&pairs->recent, pairs->table, REEF_KEY(from, to), sizeof *pair);
    pair->count++;
    pair->bytes += event->field[REEF_MESSAGE_BYTES];
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_carry_keyed(carrier, ((struct pairs *)data)->table, sizeof(struct pair), NULL);
}

static void merge(void *totals, void *data, uint32_t process)
{
    (void)process;
    struct pairs *pairs = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, pairs->table);
    for (const struct pair *pair; g_hash_table_iter_next(&each, (void **)&pair, NULL);) {
        struct pair *total = reef_keyed_ensure(((struct pairs *)totals)->table, pair->key, sizeof *total);
        total->count += pair->count;
        total->bytes += pair->bytes;
    }
    g_hash_table_remove_all(pairs->table);
    pairs->recent = (struct reef_recent){0};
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
    GHashTableIter each;
    g_hash_table_iter_init(&each, ((struct pairs *)pairs)->table);
    for (const struct pair *pair; g_hash_table_iter_next(&each, (void **)&pair, NULL);)
        REEF_ADD_ROW(table, REEF_RANK_CELL(pair->key.part[FROM]), REEF_RANK_CELL(pair->key.part[TO]),
                     REEF_N(pair->count), REEF_N(pair->bytes));
    reef_table_sort(table, "bytes");
}

const struct reef_summary reef_messages_summary = {
    .needed_for = REEF_NEED_MESSAGES,
    .records = (const uint8_t[]){REEF_MPI_SEND, REEF_MPI_ISEND, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .carry = carry,
    .merge = merge,
    .report = report,
};
