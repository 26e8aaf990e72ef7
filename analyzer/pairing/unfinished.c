#include "analyzer/pairing/unfinished.h"

#include "analyzer/shorten.h"
#include "analyzer/words.h"
#include "archive/keyed.h"

// Younger work may well have finished, and not been flushed.
#define FLUSH_LAG_NS 1000000000ULL

enum { MOST_LAUNCHES = 1 << 16, RECENT_WORK = 256, LONGEST_NAME = 80 };

struct launch {
    struct reef_key key; // correlation
    uint64_t time;
    uint32_t what;   // the kernel, or else the call
    uint32_t within; // an NCCL call or a range, or REEF_NONE
};

struct reef_unfinished {
    const struct reef_trace *trace;
    const struct reef_process *process;
    GHashTable *launches;
    uint32_t finished[RECENT_WORK]; // work may end before its launch call does
    unsigned captures;              // launches into a graph do not run
};

struct reef_unfinished *reef_unfinished_new(const struct reef_trace *trace,
                                            const struct reef_process *process)
{
    struct reef_unfinished *unfinished = g_new(struct reef_unfinished, 1);
    *unfinished = (struct reef_unfinished){trace, process, reef_keyed_new(g_free), {0}, 0};
    return unfinished;
}

void reef_unfinished_free(struct reef_unfinished *unfinished)
{
    g_hash_table_unref(unfinished->launches);
    g_free(unfinished);
}

static void see_call(struct reef_unfinished *unfinished, const struct reef_location_reader *reader,
                     const struct reef_span *call)
{
    uint32_t id = (uint32_t)call->first.field[REEF_REGION_FIELD];
    const struct reef_region *region = reef_region_at(reader->trace, id);
    if (reef_event_attribute(call->last, REEF_ATTRIBUTE_RESULT, 0) == 0 &&
        strstr(region->name, "BeginCapture"))
        unfinished->captures++;
    else if (unfinished->captures > 0 && strstr(region->name, "EndCapture"))
        unfinished->captures--;
    bool launches = region->launching == REEF_LAUNCHES_KERNEL || region->launching == REEF_LAUNCHES_GRAPH;
    if (!launches || unfinished->captures > 0 || call->last->made_up ||
        reef_event_attribute(call->last, REEF_ATTRIBUTE_RESULT, 0) != 0 ||
        unfinished->finished[call->correlation % RECENT_WORK] == call->correlation ||
        g_hash_table_size(unfinished->launches) == MOST_LAUNCHES)
        return;
    struct launch launch = {REEF_KEY(call->correlation), call->first.time,
                            (uint32_t)reef_event_attribute(&call->first, REEF_ATTRIBUTE_KERNEL, id),
                            reef_innermost(reader, REEF_LABEL_FAMILIES | 1 << REEF_FAMILY_NCCL)};
    *(struct launch *)reef_keyed_ensure(unfinished->launches, launch.key, sizeof launch) = launch;
}

void reef_unfinished_see(struct reef_unfinished *unfinished, const struct reef_location_reader *reader,
                         const struct reef_span *span)
{
    if (span->kind == REEF_SPAN_CALL)
        see_call(unfinished, reader, span);
    else if (!g_hash_table_remove(unfinished->launches, &REEF_KEY(span->correlation)))
        unfinished->finished[span->correlation % RECENT_WORK] = span->correlation;
}

char *reef_words_for_unfinished(const struct reef_unfinished *unfinished, const char *call)
{
    if (!unfinished || unfinished->process->may_lack_tail)
        return NULL;
    const struct reef_trace *trace = unfinished->trace;
    g_autoptr(GPtrArray) launches = reef_keyed_sorted(unfinished->launches);
    if (launches->len == 0)
        return NULL;
    bool is_sure = strstr(call, "Synchronize") || strstr(call, "Query");
    const struct launch *launch = launches->pdata[is_sure ? 0 : launches->len - 1];
    if (launch->time + FLUSH_LAG_NS > unfinished->process->end_ns)
        return NULL;
    g_autofree char *when = reef_words_for_time(launch->time);
    g_autofree char *what = reef_shorten_name(reef_region_at(trace, launch->what)->name, LONGEST_NAME);
    GString *words = g_string_new(NULL);
    g_string_printf(words,
                    is_sure ? "the GPU has not finished %s, launched %s into the run"
                            : "the GPU has not reported %s, the last to be launched, %s into the run",
                    what, when);
    if (launch->within != REEF_NONE)
        g_string_append_printf(words, " in %s", reef_region_at(trace, launch->within)->name);
    return g_string_free(words, FALSE);
}
