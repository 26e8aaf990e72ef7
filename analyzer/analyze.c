#include "analyzer/analyze.h"

#include "analyzer/explain/explain.h"
#include "analyzer/explain/trail.h"
#include "analyzer/hotspots.h"
#include "analyzer/setup.h"
#include "analyzer/summary.h"
#include "archive/parallel.h"
#include "archive/progress.h"
#include "archive/timeline.h"

static const struct reef_summary *const summaries[] = {
    &reef_ranks_summary,       &reef_regions_summary,  &reef_call_sites_summary,
    &reef_kernels_summary,     &reef_messages_summary, &reef_collectives_summary,
    &reef_flows_summary,       &reef_counters_summary, &reef_nccl_summary,
    &reef_allocations_summary, &reef_files_summary,    &reef_parallel_regions_summary,
    &reef_stragglers_summary,  &reef_balance_summary,
};
enum { SUMMARIES = G_N_ELEMENTS(summaries) };

struct worker {
    void *states[SUMMARIES];
    struct reef_trail_writer *trails; // NULL without a story
    uint64_t events;
};

struct pass {
    struct reef_findings findings;
    struct worker *total;
    bool must_pair;
    unsigned listeners[256]; // by record type, a bit for each summary
};

static void *start_worker(void *context)
{
    const struct pass *pass = context;
    struct worker *worker = g_new0(struct worker, 1);
    for (size_t i = 0; i < SUMMARIES; i++)
        worker->states[i] = summaries[i]->create(pass->findings.trace);
    worker->trails = pass->findings.story ? reef_trail_writer_new(pass->findings.story) : NULL;
    return worker;
}

static void end_worker(void *context, void *data)
{
    (void)context;
    struct worker *worker = data;
    for (size_t i = 0; i < SUMMARIES; i++)
        summaries[i]->destroy(worker->states[i]);
    g_clear_pointer(&worker->trails, reef_trail_writer_free);
    g_free(worker);
}

static void read_process(void *context, void *data, struct reef_reading *reading, uint32_t index)
{
    const struct pass *pass = context;
    struct worker *worker = data;
    const struct reef_process *process = reef_process_at(reading->trace, index);
    struct reef_timeline *timeline = reef_timeline_new(
        reading, process->first_location, process->location_count, &pass->findings.damage[index]);
    struct reef_spans *spans =
        process->devices.count > 0 ? reef_spans_new(process->first_location, process->location_count) : NULL;
    if (worker->trails)
        reef_trail_writer_begin(worker->trails, reading, index);
    const struct reef_location_reader *reader;
    for (const struct reef_event *event; (event = reef_timeline_next(timeline, &reader)); worker->events++) {
        for (unsigned listeners = pass->listeners[event->type]; listeners; listeners &= listeners - 1) {
            int i = __builtin_ctz(listeners);
            summaries[i]->see(worker->states[i], reader, event);
        }
        if (worker->trails)
            reef_trail_writer_see(worker->trails, reader, event);
        const struct reef_span *span = spans ? reef_spans_see(spans, reader, event) : NULL;
        for (size_t i = 0; span && i < SUMMARIES; i++)
            if (summaries[i]->see_span)
                summaries[i]->see_span(worker->states[i], reader, span);
    }
    if (worker->trails)
        reef_trail_writer_end(worker->trails);
    if (spans)
        reef_spans_free(spans);
    reef_timeline_free(timeline);
}

static void gather_process(void *context, void *data, uint32_t index)
{
    struct pass *pass = context;
    struct worker *worker = data;
    for (size_t i = 0; i < SUMMARIES; i++)
        summaries[i]->merge(pass->total->states[i], worker->states[i], index);
    pass->findings.events += worker->events;
    worker->events = 0;
}

static void *pair(void *context)
{
    struct pass *pass = context;
    struct reef_findings *findings = &pass->findings;
    findings->pairing = reef_pair(findings->trace, findings->names, findings->flows, findings->story,
                                  pass->must_pair || !findings->is_balanced, findings->report);
    return NULL;
}

static bool wants_any(const struct reef_question *question, bool (*is_of_kind)(const char *))
{
    for (const char *const *table = question->tables; table && *table; table++)
        if (is_of_kind(*table))
            return true;
    return !question->tables;
}

static void choose_listeners(struct pass *pass)
{
    const struct reef_trace *trace = pass->findings.trace;
    unsigned families = 0;
    for (guint i = 0; i < trace->regions->len; i++)
        families |= 1U << reef_region_at(trace, i)->family;
    for (size_t i = 0; i < SUMMARIES; i++) {
        bool listens = summaries[i] == &reef_balance_summary
                           ? !pass->must_pair
                           : !summaries[i]->families || summaries[i]->families & families;
        for (const uint8_t *type = summaries[i]->records; listens && *type; type++)
            pass->listeners[*type] |= 1U << i;
    }
}

struct reef_report *reef_analyze(const struct reef_trace *trace, const struct reef_question *question)
{
    bool explains = question->change_count > 0 || wants_any(question, reef_needs_story);
    bool must_pair = explains || wants_any(question, reef_needs_pairing);
    REEF_READING_STAGE("Analysing", trace, must_pair && (trace->uses_mpi || trace->devices->len > 0) ? 2 : 1);
    unsigned threads = question->threads;
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    struct pass pass = {
        .must_pair = must_pair,
        .findings = {
            .trace = trace, .report = reef_report_new(), .damage = damage, .flows = reef_flow_tally_new()}};
    pass.findings.names = reef_names_new(trace);
    struct reef_story story = {.trace = trace,
                               .names = pass.findings.names,
                               .step = question->step,
                               .changes = question->changes,
                               .change_count = question->change_count};
    if (explains)
        reef_story_start(pass.findings.story = &story);
    pass.total = start_worker(&pass);
    choose_listeners(&pass);

    // Pairing reads all ranks at once, so it takes a pass, and a thread, of its own.
    GThread *pairing = must_pair && threads > 1 ? g_thread_try_new("pairing", pair, &pass, NULL) : NULL;
    reef_for_each_process(
        trace, pairing ? threads - 1 : threads,
        &(struct reef_parallel_job){&pass, start_worker, end_worker, read_process, gather_process});
    if (pairing)
        g_thread_join(pairing);
    for (size_t i = 0; i < SUMMARIES; i++)
        summaries[i]->report(pass.total->states[i], &pass.findings);
    if (!pairing)
        pair(&pass);
    end_worker(&pass, pass.total);
    reef_flow_tally_report(pass.findings.flows, trace, pass.findings.report);
    reef_flow_tally_free(pass.findings.flows);
    reef_report_threads(&pass.findings);
    reef_report_stalls(&pass.findings);
    reef_report_setup(trace, pass.findings.report);
    reef_report_hotspots(&pass.findings, threads);
    reef_explain(pass.findings.story, question, pass.findings.report);
    reef_report_run(&pass.findings);
    g_clear_pointer(&pass.findings.story, reef_story_clear);
    reef_names_free(pass.findings.names);
    return pass.findings.report;
}
