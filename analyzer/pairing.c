#include "analyzer/pairing.h"

#include "analyzer/explain/holdups.h"
#include "analyzer/gpu_use.h"
#include "analyzer/stuck.h"
#include "archive/timeline.h"

struct pass {
    struct reef_message_matcher *messages;
    struct reef_collective_matcher *collectives;
    struct reef_last_calls *last_calls;
    struct reef_chains *chains;
    struct reef_gpu_use *gpus;
    struct reef_unfinished *unfinished;
    struct reef_holdups *holdups; // NULL without a story
    struct reef_spans *spans;     // NULL without a GPU
};

static void see(const struct pass *pass, const struct reef_location_reader *reader,
                const struct reef_event *event)
{
    const struct reef_span *span = pass->spans ? reef_spans_see(pass->spans, reader, event) : NULL;
    if (pass->spans)
        reef_gpu_use_see(pass->gpus, reader, event);
    // Helpers have no part in MPI.
    if (reader->process->rank == REEF_NONE)
        return;
    if (span)
        reef_unfinished_see(pass->unfinished, reader, span);
    if (span && reader->trace->uses_mpi)
        reef_chains_see_span(pass->chains, reader, span);
    if (reader->location->kind != REEF_LOCATION_THREAD)
        return;
    if (event->type != REEF_ENTER && event->type != REEF_LEAVE && !reef_is_within_nccl(reader)) {
        reef_message_matcher_see(pass->messages, reader, event);
        reef_collective_matcher_see(pass->collectives, reader, event);
    }
    if (event->type == REEF_MPI_COLLECTIVE_END || event->type == REEF_COLLECTIVE_COMPLETE)
        reef_chains_see_collective(pass->chains, reader, event);
    reef_last_calls_see(pass->last_calls, reader, event);
}

static bool has_threads(const struct reef_trace *trace)
{
    guint threads = 0;
    for (guint i = 0; i < trace->locations->len; i++)
        threads += reef_location_at(trace, i)->kind == REEF_LOCATION_THREAD;
    return threads > trace->processes->len;
}

static bool has_work_for_pass(const struct reef_trace *trace, const struct reef_story *story)
{
    bool any_is_cut_short = false;
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        any_is_cut_short |= reef_process_at(trace, i)->ending != REEF_ENDED_WELL;
    return trace->uses_mpi || trace->devices->len > 0 || any_is_cut_short || (story && has_threads(trace));
}

struct reef_pairing_totals reef_pair(const struct reef_trace *trace, struct reef_names *names,
                                     struct reef_flow_tally *flows, struct reef_story *story, bool is_needed,
                                     struct reef_report *report)
{
    struct reef_chains *chains = reef_chains_new(trace);
    struct reef_collective_matcher *collectives = reef_collective_matcher_new(trace);
    struct reef_holdups *holdups = story ? reef_holdups_new(story, collectives) : NULL;
    struct reef_message_observer observer = reef_holdups_observer(holdups);
    const struct pass pass = {
        .messages = reef_message_matcher_new(trace, flows, chains, holdups ? &observer : NULL),
        .collectives = collectives,
        .holdups = holdups,
        .last_calls = reef_last_calls_new(trace),
        .chains = chains,
        .gpus = reef_gpu_use_new(trace),
        .unfinished = reef_unfinished_new(trace),
        .spans = trace->devices->len > 0 ? reef_spans_new(0, trace->locations->len) : NULL,
    };
    struct reef_damage counted_elsewhere = {0};
    struct reef_reading *reading = reef_reading_new(trace);
    struct reef_timeline *timeline = reef_timeline_new(
        reading, 0, is_needed && has_work_for_pass(trace, story) ? trace->locations->len : 0,
        &counted_elsewhere);
    const struct reef_location_reader *reader;
    for (const struct reef_event *event; (event = reef_timeline_next(timeline, &reader));) {
        see(&pass, reader, event);
        if (holdups)
            reef_holdups_see(holdups, reader, event);
    }
    reef_timeline_free(timeline);
    reef_reading_free(reading);

    struct reef_pairing_totals totals = reef_message_matcher_finish(pass.messages);
    if (holdups)
        reef_holdups_finish(holdups);
    totals.unmatched_collectives = reef_collective_matcher_unmatched(pass.collectives);
    reef_report_stuck(trace, names, pass.last_calls, pass.messages, pass.collectives, pass.unfinished,
                      report);
    reef_chains_finish(chains, report);
    reef_gpu_use_finish(pass.gpus, report);
    if (pass.spans)
        reef_spans_free(pass.spans);
    reef_unfinished_free(pass.unfinished);
    reef_last_calls_free(pass.last_calls);
    reef_collective_matcher_free(pass.collectives);
    reef_message_matcher_free(pass.messages);
    return totals;
}

bool reef_needs_pairing(const char *table)
{
    return strstr(table, "flow") ||
           g_strv_contains((const char *const[]){"stuck", "awaited", "gpus", "staging", NULL}, table);
}
