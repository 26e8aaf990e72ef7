// The tables that set the times of two runs side by side. A time is the mean of a rank, because that is what
// bears on the run's duration with any number of ranks. Counts and bytes are totals.
#include "analyzer/diff/diff.h"
#include "archive/keyed.h"

enum { MOST_KEYS = 3, MOST_AMOUNTS = 3, MOST_CELLS = MOST_KEYS + 4 + 2 * (MOST_AMOUNTS - 1) };

// clang-format off
#define BOTH(key, type, heading) {"before_" key, type, heading}, {"after_" key, type, "after"}
#define COLUMNS(...) (const struct reef_column[]){__VA_ARGS__}, \
    sizeof((const struct reef_column[]){__VA_ARGS__}) / sizeof(struct reef_column)

// The columns are the keys, which have the same names in a run's own table, the change, and the other amounts.
static const struct comparison {
    const char *table;
    size_t keys;
    const char *amounts[MOST_AMOUNTS]; // in a run's own table; the time first
    const struct reef_column *columns;
    size_t column_count;
} comparisons[] = {
    {"critical_path", 2, {"path_ns"},
     COLUMNS({"name", REEF_COLUMN_NAME, "name"}, {"on", REEF_COLUMN_WORD, "on"}, REEF_CHANGE_COLUMNS)},
    {"waits", 3, {"wait_ns"},
     COLUMNS({"kind", REEF_COLUMN_WORD, "kind"}, {"region", REEF_COLUMN_WORD, "call"},
             {"cause", REEF_COLUMN_NAME, "root cause"}, REEF_CHANGE_COLUMNS)},
    {"kernels", 1, {"total_ns", "launches"},
     COLUMNS({"name", REEF_COLUMN_NAME, "name"}, REEF_CHANGE_COLUMNS,
             BOTH("launches", REEF_COLUMN_COUNT, "launches"))},
    {"regions", 3, {"inclusive_ns", "calls"},
     COLUMNS({"name", REEF_COLUMN_NAME, "name"}, {"paradigm", REEF_COLUMN_WORD, NULL}, {"on", REEF_COLUMN_WORD, NULL},
             REEF_CHANGE_COLUMNS, BOTH("calls", REEF_COLUMN_COUNT, "calls"))},
    {"flows", 3, {"total_ns", "count", "bytes"},
     COLUMNS({"via", REEF_COLUMN_WORD, "via"}, {"from", REEF_COLUMN_WORD, "from"}, {"to", REEF_COLUMN_WORD, "to"},
             REEF_CHANGE_COLUMNS, BOTH("count", REEF_COLUMN_COUNT, "count"), BOTH("bytes", REEF_COLUMN_BYTES, "bytes"))},
    {"hotspots", 1, {"self_ns", "samples"},
     COLUMNS({"function", REEF_COLUMN_NAME, "function"}, REEF_CHANGE_COLUMNS,
             BOTH("samples", REEF_COLUMN_COUNT, "samples"))},
};
// clang-format on

struct pair {
    const char *keys[MOST_KEYS];
    uint64_t amounts[MOST_AMOUNTS][REEF_SIDES];
};

static guint hash_pair(const void *data)
{
    const struct pair *pair = data;
    guint hash = 0;
    for (size_t i = 0; i < MOST_KEYS && pair->keys[i]; i++)
        hash = hash * 31 + g_str_hash(pair->keys[i]);
    return hash;
}

static int by_keys(const struct pair *a, const struct pair *b)
{
    int order = 0;
    for (size_t i = 0; i < MOST_KEYS && order == 0; i++)
        order = g_strcmp0(a->keys[i], b->keys[i]);
    return order;
}

static gboolean have_equal_keys(const void *left, const void *right)
{
    return by_keys(left, right) == 0;
}

static uint64_t change_of(const struct pair *pair)
{
    const uint64_t *ns = pair->amounts[0];
    return MAX(ns[REEF_BEFORE], ns[REEF_AFTER]) - MIN(ns[REEF_BEFORE], ns[REEF_AFTER]);
}

static int largest_change_first(const void *left, const void *right)
{
    int order = reef_compare(change_of(right), change_of(left));
    return order ? order : by_keys(left, right);
}

static void gather(GHashTable *pairs, const struct comparison *comparison, const struct reef_table *table,
                   int side)
{
    for (size_t row = 0; row < reef_table_rows(table); row++) {
        struct pair wanted = {0};
        for (size_t i = 0; i < comparison->keys; i++)
            wanted.keys[i] = reef_table_get(table, row, comparison->columns[i].key).text;
        struct pair *pair = g_hash_table_lookup(pairs, &wanted);
        if (!pair) {
            pair = g_new(struct pair, 1);
            *pair = wanted;
            g_hash_table_add(pairs, pair);
        }
        for (size_t i = 0; i < MOST_AMOUNTS && comparison->amounts[i]; i++) {
            uint64_t amount = reef_table_get(table, row, comparison->amounts[i]).number;
            pair->amounts[i][side] += amount == REEF_NULL ? 0 : amount;
        }
    }
}

static void add_row(struct reef_table *table, const struct comparison *comparison, const struct pair *pair)
{
    const union reef_cell change[] = {
        REEF_CHANGE_CELLS(pair->amounts[0][REEF_BEFORE], pair->amounts[0][REEF_AFTER])};
    union reef_cell cells[MOST_CELLS];
    size_t count = 0;
    for (size_t i = 0; i < comparison->keys; i++)
        cells[count++].text = pair->keys[i];
    for (size_t i = 0; i < G_N_ELEMENTS(change); i++)
        cells[count++] = change[i];
    for (size_t i = 1; i < MOST_AMOUNTS && comparison->amounts[i]; i++)
        for (int side = 0; side < REEF_SIDES; side++)
            cells[count++].number = pair->amounts[i][side];
    reef_table_add(table, cells, count);
}

static void compare(const struct comparison *comparison, const struct reef_side sides[REEF_SIDES],
                    struct reef_report *diff)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(hash_pair, have_equal_keys, g_free, NULL);
    for (int side = 0; side < REEF_SIDES; side++)
        gather(pairs, comparison, reef_report_find(sides[side].report, comparison->table), side);
    g_autoptr(GList) all = g_hash_table_get_keys(pairs);
    // The critical path is as long as the run already.
    for (int side = 0; side < REEF_SIDES && strcmp(comparison->table, "critical_path") != 0; side++) {
        uint64_t ranks = reef_traced_ranks(sides[side].report);
        for (const GList *each = all; each; each = each->next)
            ((struct pair *)each->data)->amounts[0][side] /= ranks;
    }
    all = g_list_sort(all, largest_change_first);
    struct reef_table *table =
        reef_report_add(diff, comparison->table, comparison->columns, comparison->column_count);
    for (const GList *each = all; each; each = each->next)
        add_row(table, comparison, each->data);
}

void reef_diff_times(const struct reef_side sides[REEF_SIDES], struct reef_report *diff)
{
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        compare(&comparisons[i], sides, diff);
}
