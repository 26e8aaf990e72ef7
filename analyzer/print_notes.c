#include "analyzer/print_notes.h"

#include "analyzer/words.h"

#include <inttypes.h>

// The other ways to end are losses, and have been told.
static void print_failures(FILE *out, const struct reef_table *ranks)
{
    g_autoptr(GArray) failed = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint64_t first_status = 0;
    bool differ = false;
    for (size_t row = 0; row < reef_table_rows(ranks); row++) {
        uint64_t rank = reef_table_get(ranks, row, "rank").number;
        uint64_t status = reef_table_get(ranks, row, "status").number;
        if (rank == REEF_NULL || status == 0 || status == REEF_NULL ||
            strcmp(reef_table_get(ranks, row, "ending").text, "exit") != 0)
            continue;
        first_status = failed->len ? first_status : status;
        differ |= status != first_status;
        g_array_append_vals(failed, &(uint32_t){(uint32_t)rank}, 1);
    }
    if (failed->len == 0)
        return;
    g_autofree char *who = reef_words_for_ranks(failed);
    fprintf(out, "The program may have failed: %s exited with status %" PRIu64 "%s.\n", who, first_status,
            differ ? " and others" : "");
}

// Of a list such as "0-3,8". One that was cut short may have any number.
static uint64_t count_cpus(const char *list)
{
    uint64_t count = 0;
    for (char *end; g_ascii_isdigit(*list); list = end + 1) {
        uint64_t first = g_ascii_strtoull(list, &end, 10);
        count += (*end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first) - first + 1;
        if (*end != ',')
            return *end ? UINT64_MAX : count;
    }
    return UINT64_MAX;
}

static uint64_t read_number(const char *text)
{
    return g_ascii_strtoull(text, NULL, 10);
}

static bool is_in_setup(const struct reef_table *setup, const char *name)
{
    for (size_t row = 0; row < reef_table_rows(setup); row++)
        if (strcmp(reef_table_get(setup, row, "name").text, name) == 0)
            return true;
    return false;
}

// The largest that any rank has; 0 if none has that fact.
static uint64_t most_in_setup(const struct reef_table *setup, const char *name,
                              uint64_t (*measure)(const char *))
{
    uint64_t most = 0;
    for (size_t row = 0; row < reef_table_rows(setup); row++)
        if (strcmp(reef_table_get(setup, row, "name").text, name) == 0)
            most = MAX(most, measure(reef_table_get(setup, row, "value").text));
    return most;
}

static void print_crowding(FILE *out, const struct reef_report *report)
{
    const struct reef_table *setup = reef_report_find(report, "setup");
    const struct reef_table *teams = reef_report_find(report, "parallel_regions");
    uint64_t ranks = most_in_setup(setup, "ranks on the host", read_number);
    uint64_t host_cpus = most_in_setup(setup, "host's CPUs", count_cpus);
    uint64_t rank_cpus = most_in_setup(setup, "CPUs", count_cpus);
    uint64_t threads = 0;
    for (size_t row = 0; row < reef_table_rows(teams); row++)
        threads = MAX(threads, reef_table_get(teams, row, "threads").number);
    // Without MPI, the ranks may well run one after another.
    if (is_in_setup(setup, "MPI") && host_cpus > 0 && ranks > host_cpus) {
        g_autofree char *cpus = reef_words_for_things(host_cpus, "CPU");
        fprintf(out,
                "%" PRIu64 " ranks share a host's %s, so much of their time in MPI may be waiting for one.\n",
                ranks, cpus);
    }
    if (rank_cpus > 0 && threads > rank_cpus) {
        g_autofree char *cpus = reef_words_for_things(rank_cpus, "CPU");
        fprintf(out,
                "%" PRIu64 " OpenMP threads of a rank share %s. Check how the launcher binds the ranks.\n",
                threads, cpus);
    }
}

void reef_print_notes(FILE *out, const struct reef_report *report)
{
    print_failures(out, reef_report_find(report, "ranks"));
    print_crowding(out, report);
}
