// The head of the text report: what hangs, and what the trace lacks. Ranks in the same state share a line.
#include "analyzer/print.h"
#include "analyzer/words.h"

enum { MOST_LINES = 10, MOST_HOSTS = 3 };

struct group {
    size_t first_row;
    GArray *ranks;
    GPtrArray *hosts;
    uint64_t largest;
    uint64_t sum;
};

static void free_group(void *data)
{
    struct group *group = data;
    g_array_unref(group->ranks);
    g_ptr_array_unref(group->hosts);
    g_free(group);
}

static struct group *new_group(size_t row)
{
    struct group *group = g_new(struct group, 1);
    *group = (struct group){row, g_array_new(FALSE, FALSE, sizeof(uint32_t)), g_ptr_array_new(), 0, 0};
    return group;
}

// Groups the rows, which are in rank order, that are equal in the `alike` columns, and totals one column.
// A table's texts are interned, so cells compare as numbers.
static GPtrArray *group_rows(const struct reef_table *table, const char *const *alike, const char *amount,
                             bool has_hosts)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < reef_table_rows(table); row++) {
        uint64_t rank = reef_table_get(table, row, "rank").number;
        g_autoptr(GString) key = g_string_new(rank == REEF_NULL ? "-" : "+");
        for (const char *const *column = alike; *column; column++)
            g_string_append_printf(key, " %" G_GUINT64_FORMAT, reef_table_get(table, row, *column).number);
        struct group *group = g_hash_table_lookup(by_key, key->str);
        if (!group) {
            g_ptr_array_add(groups, group = new_group(row));
            g_hash_table_insert(by_key, g_strdup(key->str), group);
        }
        if (rank != REEF_NULL &&
            (group->ranks->len == 0 || g_array_index(group->ranks, uint32_t, group->ranks->len - 1) != rank))
            g_array_append_vals(group->ranks, &(uint32_t){(uint32_t)rank}, 1);
        char *host = has_hosts ? (char *)reef_table_get(table, row, "host").text : NULL;
        if (host && group->hosts->len <= MOST_HOSTS && !g_ptr_array_find(group->hosts, host, NULL))
            g_ptr_array_add(group->hosts, host);
        group->largest = MAX(group->largest, reef_table_get(table, row, amount).number);
        group->sum += reef_table_get(table, row, amount).number;
    }
    return groups;
}

static GString *words_for_group(const struct group *group)
{
    g_autofree char *ranks = reef_words_for_ranks(group->ranks);
    GString *words = g_string_new(ranks);
    for (guint i = 0; i < group->hosts->len; i++)
        g_string_append_printf(words, i ? ", %s" : " on %s",
                               i < MOST_HOSTS ? (char *)group->hosts->pdata[i] : "...");
    return words;
}

static void print_line(FILE *out, const GString *line)
{
    g_autofree char *printable = reef_printable(line->str);
    fprintf(out, "  %s\n", printable);
}

static void print_rest(FILE *out, guint groups, const char *table)
{
    if (groups > MOST_LINES)
        fprintf(out, "  ... and %u more: see --table %s\n", groups - MOST_LINES, table);
}

static void print_stuck_group(FILE *out, const struct reef_table *stuck, const struct group *group,
                              bool with_reason)
{
    g_autoptr(GString) line = words_for_group(group);
    g_autofree char *waited = reef_words_for_time(group->largest);
    g_string_append_printf(line, ": %s %s",
                           reef_table_get(stuck, group->first_row, "polling").number ? "polling with" : "in",
                           reef_table_get(stuck, group->first_row, "region").text);
    if (group->largest > 0)
        g_string_append_printf(line, " for %s", waited);
    if (with_reason && reef_table_get(stuck, group->first_row, "where").text[0])
        g_string_append_printf(line, ", called from %s",
                               reef_table_get(stuck, group->first_row, "where").text);
    const char *reason = reef_table_get(stuck, group->first_row, "text").text;
    if (with_reason || group->ranks->len == 1)
        g_string_append_printf(line, "; %s", reason);
    else
        g_string_append_printf(line, "; rank %u, for one: %s", g_array_index(group->ranks, uint32_t, 0),
                               reason);
    print_line(out, line);
}

// Prints the groups of one deadlock, or with REEF_NULL those in none.
static void print_stuck_groups(FILE *out, const struct reef_table *stuck, const GPtrArray *groups,
                               uint64_t cycle, bool with_reasons)
{
    guint count = 0;
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        if (reef_table_get(stuck, group->first_row, "cycle").number == cycle && count++ < MOST_LINES)
            print_stuck_group(out, stuck, group, with_reasons);
    }
    print_rest(out, count, "stuck");
}

static void print_awaited(FILE *out, const struct reef_table *awaited)
{
    g_autoptr(GPtrArray) groups =
        group_rows(awaited, (const char *const[]){"last_region", NULL}, "last_ns", true);
    if (groups->len > 0)
        fputs("Ranks that the others wait for, and that do not wait in MPI themselves:\n", out);
    for (guint i = 0; i < MIN(groups->len, MOST_LINES); i++) {
        const struct group *group = groups->pdata[i];
        g_autoptr(GString) line = words_for_group(group);
        g_autofree char *when = reef_words_for_time(group->largest);
        const char *region = reef_table_get(awaited, group->first_row, "last_region").text;
        if (region[0])
            g_string_append_printf(line, ": the last MPI call was %s, %s into the run", region, when);
        else
            g_string_append(line, ": no MPI call so far");
        print_line(out, line);
    }
    print_rest(out, groups->len, "awaited");
}

void reef_print_hang(FILE *out, const struct reef_report *report)
{
    enum { MOST_DEADLOCKS = 3 };
    const struct reef_table *stuck = reef_report_find(report, "stuck");
    if (reef_table_rows(stuck) == 0)
        return;
    g_autoptr(GPtrArray) cycles = group_rows(stuck, (const char *const[]){"cycle", NULL}, "waited_ns", false);
    g_autoptr(GPtrArray) fine =
        group_rows(stuck, (const char *const[]){"cycle", "region", "text", "where", NULL}, "waited_ns", true);
    g_autoptr(GPtrArray) coarse =
        group_rows(stuck, (const char *const[]){"cycle", "region", NULL}, "waited_ns", true);
    const GPtrArray *groups = fine->len <= MOST_LINES ? fine : coarse;
    guint deadlocks = 0;
    for (guint i = 0; i < cycles->len; i++) {
        const struct group *cycle = cycles->pdata[i];
        uint64_t number = reef_table_get(stuck, cycle->first_row, "cycle").number;
        if (number == REEF_NULL || deadlocks++ >= MOST_DEADLOCKS)
            continue;
        g_autofree char *ranks = reef_words_for_ranks(cycle->ranks);
        fprintf(out, "Deadlock: %s %s.\n", ranks,
                cycle->ranks->len == 1 ? "waits for itself" : "wait for each other");
        print_stuck_groups(out, stuck, groups, number, groups == fine);
    }
    if (deadlocks > MOST_DEADLOCKS)
        fprintf(out, "... and %u more deadlocks: see --table stuck\n", deadlocks - MOST_DEADLOCKS);
    if (cycles->len > deadlocks) {
        fputs(deadlocks ? "Also waiting, but not part of a deadlock:\n" : "Calls that have not returned:\n",
              out);
        print_stuck_groups(out, stuck, groups, REEF_NULL, groups == fine);
    }
    print_awaited(out, reef_report_find(report, "awaited"));
    fputc('\n', out);
}

// Away from the job's machine nearly every binary is missing or another, and one line says enough of that.
static guint fold_unnamed_binaries(GPtrArray *groups, const struct reef_table *losses)
{
    guint seen = 0;
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        if (g_str_has_prefix(reef_table_get(losses, group->first_row, "kind").text, "binary_") && seen++ > 0)
            g_ptr_array_remove_index(groups, i--);
    }
    return seen > 0 ? seen - 1 : 0;
}

static void print_losses(FILE *out, const struct reef_table *losses)
{
    g_autoptr(GPtrArray) groups = group_rows(losses, (const char *const[]){"text", NULL}, "count", false);
    guint folded = fold_unnamed_binaries(groups, losses);
    for (guint i = 0; i < MIN(groups->len, MOST_LINES); i++) {
        const struct group *group = groups->pdata[i];
        g_autoptr(GString) line =
            group->ranks->len ? g_string_append(words_for_group(group), ": ") : g_string_new(NULL);
        g_autofree char *count = reef_words_for_count(group->sum);
        g_string_append(line, reef_table_get(losses, group->first_row, "text").text);
        if (group->largest > 1)
            g_string_append_printf(line, " (%s)", count);
        if (folded && g_str_has_prefix(reef_table_get(losses, group->first_row, "kind").text, "binary_"))
            g_string_append_printf(line, "; likewise %u more: see --table losses", folded);
        print_line(out, line);
    }
    print_rest(out, groups->len, "losses");
}

static void print_unmatched(FILE *out, uint64_t count, const char *what)
{
    g_autofree char *number = reef_words_for_count(count);
    if (count > 0 && count != REEF_NULL)
        fprintf(out, "  %s (%s)\n", what, number);
}

static uint64_t count_of_loss(const struct reef_table *losses, const char *kind)
{
    uint64_t count = 0;
    for (size_t row = 0; row < reef_table_rows(losses); row++)
        if (strcmp(reef_table_get(losses, row, "kind").text, kind) == 0)
            count += reef_table_get(losses, row, "count").number;
    return count;
}

void reef_print_verdict(FILE *out, const struct reef_report *report)
{
    const struct reef_table *run = reef_report_find(report, "run");
    const struct reef_table *losses = reef_report_find(report, "losses");
    uint64_t messages = reef_table_get(run, 0, "unmatched_messages").number;
    uint64_t collectives = reef_table_get(run, 0, "unmatched_collectives").number;
    bool has_remarks = reef_table_rows(losses) > 0 || (messages > 0 && messages != REEF_NULL) ||
                       (collectives > 0 && collectives != REEF_NULL);
    if (!reef_table_get(run, 0, "complete").number)
        fputs("The trace is INCOMPLETE:\n", out);
    else if (count_of_loss(losses, "view") > 0)
        fputs("The trace is a PART of a complete one:\n", out);
    else
        fputs(has_remarks ? "The trace is complete, but note:\n" : "The trace is complete.\n", out);
    print_losses(out, losses);
    if (messages != count_of_loss(losses, "unpaired"))
        print_unmatched(out, messages, "sends and receives have no partner");
    print_unmatched(out, collectives, "collectives were not entered alike by all members");
}
