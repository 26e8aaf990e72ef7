// The table `setup` of a comparison: only what differs.
#include "analyzer/diff/diff.h"

struct fact {
    const char *kind;
    const char *name;
    size_t first[REEF_SIDES]; // its rows in each run's table follow each other
    size_t count[REEF_SIDES];
};

struct setups {
    const struct reef_table *tables[REEF_SIDES];
    uint64_t ranks[REEF_SIDES];
};

static const char *text_at(const struct reef_table *table, size_t row, const char *key)
{
    return reef_table_get(table, row, key).text;
}

// Another tool's archive tells of its job and its GPUs at most.
static bool is_recorded(const struct reef_table *table)
{
    for (size_t row = 0; row < reef_table_rows(table); row++)
        if (strcmp(text_at(table, row, "name"), "CPU") == 0)
            return true;
    return false;
}

static GPtrArray *list_facts(const struct setups *setups)
{
    GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int side = 0; side < REEF_SIDES; side++) {
        const struct reef_table *table = setups->tables[side];
        for (size_t row = 0; row < reef_table_rows(table); row++) {
            struct fact seen = {.kind = text_at(table, row, "kind"), .name = text_at(table, row, "name")};
            g_autofree char *key = g_strconcat(seen.kind, " ", seen.name, NULL);
            struct fact *fact = g_hash_table_lookup(by_name, key);
            if (!fact) {
                fact = g_new(struct fact, 1);
                *fact = seen;
                g_ptr_array_add(facts, fact);
                g_hash_table_insert(by_name, g_steal_pointer(&key), fact);
            }
            if (fact->count[side]++ == 0)
                fact->first[side] = row;
        }
    }
    return facts;
}

// "0 (rank 0); 1 (ranks 1-3)", or the value alone if it holds for the whole job.
static char *describe(const struct setups *setups, const struct fact *fact, int side, bool with_ranks)
{
    const struct reef_table *table = setups->tables[side];
    bool is_one_ranks_to_tell = strcmp(fact->kind, "library") == 0 || strcmp(fact->kind, "software") == 0;
    GString *words = g_string_new(NULL);
    for (size_t row = fact->first[side]; row < fact->first[side] + fact->count[side]; row++) {
        uint64_t ranks = reef_table_get(table, row, "count").number;
        g_string_append_printf(words, row > fact->first[side] ? "; %s" : "%s", text_at(table, row, "value"));
        if (with_ranks && (fact->count[side] > 1 || (ranks < setups->ranks[side] && !is_one_ranks_to_tell)))
            g_string_append_printf(words, " (rank%s %s)", ranks > 1 ? "s" : "", text_at(table, row, "ranks"));
    }
    return g_string_free(words, FALSE);
}

// More ranks with the same values are no news.
static bool differs(const struct setups *setups, const struct fact *fact)
{
    bool with_ranks = setups->ranks[REEF_BEFORE] == setups->ranks[REEF_AFTER];
    g_autofree char *before = describe(setups, fact, REEF_BEFORE, with_ranks);
    g_autofree char *after = describe(setups, fact, REEF_AFTER, with_ranks);
    return fact->count[REEF_BEFORE] != fact->count[REEF_AFTER] || strcmp(before, after) != 0;
}

void reef_diff_setup(const struct reef_side sides[REEF_SIDES], struct reef_report *diff)
{
    static const struct reef_column columns[] = {
        {"kind", REEF_COLUMN_WORD, "kind"},       {"name", REEF_COLUMN_WORD, "name"},
        {"change", REEF_COLUMN_WORD, "change"},   {"before", REEF_COLUMN_SENTENCE, "before"},
        {"after", REEF_COLUMN_SENTENCE, "after"},
    };
    struct reef_table *table = reef_report_add(diff, "setup", columns, G_N_ELEMENTS(columns));
    struct setups setups;
    bool knows[REEF_SIDES];
    for (int side = 0; side < REEF_SIDES; side++) {
        setups.tables[side] = reef_report_find(sides[side].report, "setup");
        setups.ranks[side] = reef_traced_ranks(sides[side].report);
        knows[side] = is_recorded(setups.tables[side]);
    }
    g_autoptr(GPtrArray) facts = list_facts(&setups);
    for (guint i = 0; i < facts->len; i++) {
        const struct fact *fact = facts->pdata[i];
        bool is_new = fact->count[REEF_BEFORE] == 0;
        bool is_gone = fact->count[REEF_AFTER] == 0;
        if ((is_new && !knows[REEF_BEFORE]) || (is_gone && !knows[REEF_AFTER]) || !differs(&setups, fact))
            continue;
        g_autofree char *before = describe(&setups, fact, REEF_BEFORE, true);
        g_autofree char *after = describe(&setups, fact, REEF_AFTER, true);
        const char *change = is_gone ? "removed" : "changed";
        REEF_ADD_ROW(table, REEF_T(fact->kind), REEF_T(fact->name), REEF_T(is_new ? "added" : change),
                     REEF_T(before), REEF_T(after));
    }
    if (!knows[REEF_BEFORE] || !knows[REEF_AFTER])
        REEF_ADD_ROW(table, REEF_T("job"), REEF_T("hardware, software and settings"), REEF_T("unknown"),
                     REEF_T(knows[REEF_BEFORE] ? "recorded" : "not recorded"),
                     REEF_T(knows[REEF_AFTER] ? "recorded" : "not recorded"));
}
