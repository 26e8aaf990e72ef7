#include "analyzer/analyze.h"

#include "analyzer/explain/explain.h"
#include "analyzer/hotspots.h"
#include "analyzer/reading_pass.h"
#include "analyzer/setup.h"
#include "archive/parallel.h"
#include "archive/progress.h"

struct analysis {
    const struct reef_trace *whole;
    const struct reef_question *question;
    unsigned needs;
    struct reef_findings findings;
    struct reef_pairing pairing;
    bool has_paired;
};

static unsigned needs_of(const struct reef_question *question)
{
    bool explains = question->change_count > 0 || question->see_mark;
    unsigned needs = reef_needs_of(question->tables) | (explains ? REEF_NEED_PAIRING | REEF_NEED_STORY : 0);
    return question->is_summary ? needs & ~(unsigned)REEF_NEED_DETAILS : needs;
}

// Pairing and the story need all ranks from their start, whatever the view.
static void read_whole(struct analysis *analysis, struct reef_summaries *summaries,
                       struct reef_damage *damage)
{
    REEF_READING_STAGE("Analysing", analysis->whole, 1);
    bool has_work = reef_has_work_for_pairing(&analysis->pairing);
    analysis->has_paired = true;
    if (has_work || summaries || analysis->findings.story)
        reef_read_processes(&(struct reef_reading_pass){analysis->whole, analysis->question->threads, damage,
                                                        summaries, analysis->findings.story,
                                                        has_work ? &analysis->pairing : NULL});
}

static void read_whole_again(struct analysis *analysis)
{
    g_autofree struct reef_damage *counted_before =
        g_new0(struct reef_damage, analysis->whole->processes->len);
    read_whole(analysis, NULL, counted_before);
}

static void read_summaries(const struct analysis *analysis, struct reef_summaries *summaries)
{
    const struct reef_findings *findings = &analysis->findings;
    REEF_READING_STAGE("Analysing", findings->trace, 1);
    reef_read_processes(&(struct reef_reading_pass){findings->trace, analysis->question->threads,
                                                    findings->damage, summaries, NULL, NULL});
}

// Sums can tell that everything matches. Only if they do not must the pairing count what does not.
static void read_events(struct analysis *analysis)
{
    struct reef_findings *findings = &analysis->findings;
    bool is_whole = findings->trace == analysis->whole;
    bool must_pair = analysis->needs & REEF_NEED_PAIRING;
    struct reef_summaries *summaries =
        reef_summaries_new(findings->trace, analysis->needs, is_whole && !must_pair);
    if (is_whole && must_pair)
        read_whole(analysis, summaries, findings->damage);
    else
        read_summaries(analysis, summaries);
    reef_report_hotspots(findings, analysis->question->threads, analysis->needs & REEF_NEED_HOTSPOTS);
    reef_sum_damage(analysis->whole, findings->damage);
    if (reef_is_chief())
        reef_summaries_report(summaries, findings);
    reef_summaries_free(summaries);
    uint64_t is_balanced = findings->is_balanced;
    reef_crew_max(&is_balanced, 1);
    if (is_whole ? !must_pair && !is_balanced : must_pair)
        read_whole_again(analysis);
}

static void pair(struct analysis *analysis)
{
    struct reef_findings *findings = &analysis->findings;
    findings->pairing = reef_pairing_finish(&analysis->pairing, analysis->question->threads, findings->names,
                                            findings->flows, findings->report);
    if (findings->trace != analysis->whole && !analysis->has_paired)
        findings->pairing.unmatched_messages = findings->pairing.unmatched_collectives = REEF_NULL;
    reef_flow_tally_gather(findings->flows);
    reef_flow_tally_report(findings->flows, findings->trace, analysis->needs & REEF_NEED_DETAILS,
                           findings->report);
}

struct reef_report *reef_analyze(const struct reef_trace *trace, const struct reef_question *question)
{
    struct reef_trace *seen = question->view && !reef_view_is_whole(question->view)
                                  ? reef_trace_in_view(trace, question->view)
                                  : NULL;
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    g_autoptr(reef_names) names = reef_names_new(trace);
    struct analysis analysis = {trace, question, needs_of(question),
                                .findings = {seen ? seen : trace, reef_report_new(), names, .damage = damage,
                                             .flows = reef_flow_tally_new()}};
    struct reef_findings *findings = &analysis.findings;
    findings->report->threads = reef_threads_of_chief(question->threads);
    const struct reef_view *view = reef_view_of(findings->trace);
    struct reef_story story = {
        trace, view, names, question->step, question->changes, .change_count = question->change_count};
    if (analysis.needs & REEF_NEED_STORY)
        reef_story_start(findings->story = &story);
    analysis.pairing = (struct reef_pairing){trace, view, .story = findings->story};
    reef_pairing_start(&analysis.pairing, question->threads);

    read_events(&analysis);
    reef_return_freed_memory();
    pair(&analysis);
    reef_return_freed_memory();
    reef_explain(findings->story, question, analysis.needs, findings->report);
    if (reef_is_chief()) {
        reef_report_threads(findings, analysis.needs & REEF_NEED_DETAILS);
        reef_report_stalls(findings);
        reef_report_setup(trace, findings->report);
    }
    reef_report_run(findings);

    if (findings->story)
        reef_story_clear(findings->story, question->threads);
    reef_flow_tally_free(findings->flows);
    g_clear_pointer(&seen, reef_trace_in_view_free);
    if (!reef_is_chief())
        g_clear_pointer(&findings->report, reef_report_free);
    return findings->report;
}
