#include "analyzer/pairing/pairing.h"

#include "analyzer/pairing/gatherings.h"
#include "analyzer/pairing/gpu_sharing.h"
#include "analyzer/pairing/gpu_use.h"
#include "analyzer/pairing/reading_back.h"
#include "analyzer/pairing/stuck.h"

void reef_pairing_start(struct reef_pairing *pairing, unsigned threads)
{
    const struct reef_trace *trace = pairing->trace;
    pairing->spill = reef_spill_new();
    for (int kind = 0; kind < REEF_MAIL_KINDS; kind++)
        pairing->mail[kind] = reef_mail_new(pairing->spill, threads);
    pairing->gpus = reef_gpu_use_new(trace, pairing->view);
    pairing->journals = g_new0(struct reef_tape, trace->processes->len);
    pairing->traits = g_new0(uint64_t, trace->processes->len);
    pairing->is_stuck = g_new0(bool, trace->locations->len);
}

static void clear(struct reef_pairing *pairing, unsigned threads)
{
    g_free(pairing->is_stuck);
    g_free(pairing->traits);
    g_free(pairing->journals);
    reef_gpu_use_free(pairing->gpus);
    for (int kind = 0; kind < REEF_MAIL_KINDS; kind++)
        reef_mail_free(pairing->mail[kind]);
    reef_spill_free(pairing->spill, threads);
}

static bool has_threads(const struct reef_trace *trace)
{
    guint threads = 0;
    for (guint i = 0; i < trace->locations->len; i++)
        threads += reef_location_at(trace, i)->kind == REEF_LOCATION_THREAD;
    return threads > trace->processes->len;
}

bool reef_has_work_for_pairing(const struct reef_pairing *pairing)
{
    const struct reef_trace *trace = pairing->trace;
    bool any_is_cut_short = false;
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        any_is_cut_short |= reef_process_at(trace, i)->ending != REEF_ENDED_WELL;
    return trace->uses_mpi || trace->devices->len > 0 || any_is_cut_short ||
           (pairing->story && has_threads(trace));
}

static bool has_no_holes(const struct reef_pairing *pairing)
{
    const struct reef_trace *trace = pairing->trace;
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        if (reef_process_at(trace, i)->loss_effects & REEF_LOSS_HOLES || pairing->traits[i] & REEF_HAS_GAPS)
            return false;
    return trace->ranked_processes == trace->ranks;
}

static uint32_t member_with_process(const void *trace, const struct reef_key *address)
{
    return reef_owner_of(address->part[0], ((const struct reef_trace *)trace)->processes->len);
}

static void add_up_totals(struct reef_pairing *pairing)
{
    struct reef_pairing_totals *totals = &pairing->totals;
    uint64_t sums[] = {totals->unmatched_messages, totals->uncertain, totals->unmatched_collectives};
    reef_crew_sum(sums, G_N_ELEMENTS(sums));
    *totals = (struct reef_pairing_totals){sums[0], sums[1], pairing->can_count ? sums[2] : REEF_NULL,
                                           (uint64_t)reef_spill_failure(pairing->spill)};
    reef_crew_max(&totals->spill_failure, 1);
}

struct reef_pairing_totals reef_pairing_finish(struct reef_pairing *pairing, unsigned threads,
                                               struct reef_names *names, struct reef_flow_tally *flows,
                                               struct reef_report *report)
{
    reef_crew_max(pairing->traits, pairing->trace->processes->len);
    pairing->can_count = has_no_holes(pairing);
    reef_answer_attendances(pairing, threads);
    reef_answer_gpu_work(pairing, threads);
    const enum reef_mail_kind for_processes[] = {REEF_MAIL_MESSAGES, REEF_MAIL_GATHERINGS,
                                                 REEF_MAIL_GPU_TURNS};
    for (size_t i = 0; i < G_N_ELEMENTS(for_processes); i++)
        reef_mail_deliver(pairing->mail[for_processes[i]], member_with_process, pairing->trace);
    reef_read_journals_back(pairing, threads, flows, report);
    reef_report_gpu_use(pairing->gpus, report);
    reef_report_stuck(pairing, names, report);
    add_up_totals(pairing);
    clear(pairing, threads);
    return pairing->totals;
}
