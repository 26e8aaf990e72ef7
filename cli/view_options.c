#include "cli/view_options.h"

#include "analyzer/words.h"
#include "cli/command.h"
#include "common/quantity.h"

#include <inttypes.h>

void reef_view_options_clear(struct reef_view_options *options)
{
    g_strfreev(options->ranks);
    g_strfreev(options->from);
    g_strfreev(options->until);
}

bool reef_read_quantity(const char *option, char **texts, const char *(*parse)(const char *, uint64_t *),
                        uint64_t *value)
{
    if (!texts)
        return true;
    if (texts[1])
        return !reef_refuse("%s is given twice, as %s and as %s", option, texts[0], texts[1]);
    const char *reason = parse(texts[0], value);
    return !reason || !reef_refuse("%s %s: %s", option, texts[0][0] ? texts[0] : "''", reason);
}

static bool read_window(const struct reef_view_options *options, struct reef_view *view)
{
    if (!reef_read_quantity("--from", options->from, reef_parse_time, &view->from_ns) ||
        !reef_read_quantity("--until", options->until, reef_parse_time, &view->until_ns))
        return false;
    return view->from_ns < view->until_ns ||
           !reef_refuse("--from %s --until %s: the window is empty; both count from the run's start",
                        options->from ? options->from[0] : "0", options->until[0]);
}

bool reef_view_options_are_valid(const struct reef_view_options *options)
{
    for (char **list = options->ranks; list && *list; list++) {
        bool is_listed;
        const char *reason = reef_parse_ranks(*list, 0, &is_listed);
        if (reason)
            return !reef_refuse("--ranks %s: %s", (*list)[0] ? *list : "''", reason);
    }
    return read_window(options, &REEF_WHOLE_VIEW);
}

static uint64_t highest_number(const char *list)
{
    uint64_t highest = 0;
    for (char *rest = (char *)list; (rest = strpbrk(rest, "0123456789"));) {
        uint64_t number = g_ascii_strtoull(rest, &rest, 10);
        highest = MAX(highest, number);
    }
    return highest;
}

static bool read_ranks(char **lists, const struct reef_trace *trace, struct reef_view *view)
{
    g_autofree char *list = g_strjoinv(",", lists);
    uint64_t highest = highest_number(list);
    g_autofree char *job = reef_words_for_things(trace->ranks, "rank");
    if (highest >= trace->ranks)
        return !reef_refuse("--ranks %s: there is no rank %" PRIu64 "; %s has %s, counted from 0", list,
                            highest, trace->path, job);
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool any_left_trace = false;
    for (uint32_t rank = 0; rank <= highest; rank++) {
        bool is_listed;
        if (reef_parse_ranks(list, rank, &is_listed) || !is_listed)
            continue;
        g_array_append_val(ranks, rank);
        any_left_trace |= reef_process_of_rank(trace, rank) != NULL;
    }
    if (!any_left_trace)
        return !reef_refuse("--ranks %s: none of them left files in %s", list, trace->path);
    if (ranks->len < trace->ranks || trace->ranked_processes < trace->processes->len)
        view->ranks = g_steal_pointer(&ranks);
    return true;
}

bool reef_view_from_options(const struct reef_view_options *options, const struct reef_trace *trace,
                            struct reef_view *view)
{
    *view = REEF_WHOLE_VIEW;
    if (!read_window(options, view))
        return false;
    g_autofree char *duration = reef_words_for_time(trace->duration_ns);
    if (view->from_ns > 0 && view->from_ns >= trace->duration_ns)
        return !reef_refuse("--from %s: the run in %s lasts only %s", options->from[0], trace->path,
                            duration);
    if (view->until_ns >= trace->duration_ns)
        view->until_ns = UINT64_MAX;
    return !options->ranks || read_ranks(options->ranks, trace, view);
}

// With all its digits, in the largest unit that leaves one before the point.
static void append_time(GString *words, const char *option, uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int unit = 0;
    uint64_t factor = 1;
    for (; unit + 1 < (int)G_N_ELEMENTS(units) && nanoseconds >= 1000 * factor; unit++)
        factor *= 1000;
    g_string_append_printf(words, " %s %" PRIu64, option, nanoseconds / factor);
    if (nanoseconds % factor > 0) {
        g_string_append_printf(words, ".%0*" PRIu64, 3 * unit, nanoseconds % factor);
        while (words->str[words->len - 1] == '0')
            g_string_truncate(words, words->len - 1);
    }
    g_string_append(words, units[unit]);
}

char *reef_options_of_view(const struct reef_view *view)
{
    GString *words = g_string_new(NULL);
    for (guint first = 0, next; view->ranks && first < view->ranks->len; first = next) {
        const uint32_t *rank = (const uint32_t *)view->ranks->data;
        for (next = first + 1; next < view->ranks->len && rank[next] == rank[next - 1] + 1;)
            next++;
        g_string_append_printf(words, "%s%u", first ? "," : " --ranks ", rank[first]);
        if (next > first + 1)
            g_string_append_printf(words, "-%u", rank[next - 1]);
    }
    if (view->from_ns > 0)
        append_time(words, "--from", view->from_ns);
    if (view->until_ns < UINT64_MAX)
        append_time(words, "--until", view->until_ns);
    return g_strchug(g_string_free(words, FALSE));
}
