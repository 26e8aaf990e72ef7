#include "analyzer/pairing/scribe.h"

#include "analyzer/explain/gpu_holdups.h"
#include "analyzer/pairing/gpu_sharing.h"
#include "analyzer/pairing/message_letters.h"
#include "analyzer/pairing/remains.h"

struct reef_scribe {
    struct reef_pairing *pairing;
    uint32_t process;
    bool has_rank; // helpers have no part in MPI
    bool has_gaps;
    struct reef_tape_writer journal;
    struct reef_holdups *holdups; // NULL without a story
    struct reef_gpu_user *gpus;   // NULL without a GPU
    struct reef_chains *chains;
    struct reef_message_letters *messages;
    struct reef_attendances *collectives;
    struct reef_last_calls *last_calls;
    struct reef_last_call *last_call;   // of the thread whose turn it is; NULL without a rank
    struct reef_unfinished *unfinished; // NULL if it ended well
};

struct reef_scribe *reef_scribe_new(struct reef_pairing *pairing, uint32_t process_index)
{
    const struct reef_trace *trace = pairing->trace;
    const struct reef_process *process = reef_process_at(trace, process_index);
    struct reef_scribe *scribe = g_new(struct reef_scribe, 1);
    *scribe = (struct reef_scribe){
        .pairing = pairing,
        .process = process_index,
        .has_rank = process->rank != REEF_NONE,
        .journal = reef_tape_begin(pairing->spill, REEF_TAPE_BLOCK),
        .gpus = reef_gpu_user_new(pairing, process_index),
        .chains = reef_chains_new(reef_view_has_process(pairing->view, trace, process_index) ? pairing->view
                                                                                             : NULL),
        .last_calls = reef_last_calls_new(process),
        .unfinished = process->ending == REEF_ENDED_WELL ? NULL : reef_unfinished_new(trace, process),
    };
    if (pairing->story)
        scribe->holdups = reef_holdups_new(pairing->story, process_index, &scribe->journal, scribe->gpus);
    scribe->messages =
        reef_message_letters_new(pairing, process_index, &scribe->journal, scribe->holdups, scribe->chains);
    scribe->collectives = reef_attendances_new(pairing, process_index, &scribe->journal, scribe->holdups);
    return scribe;
}

void reef_scribe_see_span(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                          const struct reef_span *span)
{
    if (scribe->has_rank && scribe->unfinished)
        reef_unfinished_see(scribe->unfinished, reader, span);
    if (scribe->has_rank && reader->trace->uses_mpi)
        reef_chains_see_span(scribe->chains, reader, span);
}

REEF_APART void see_collective(const struct reef_scribe *scribe, const struct reef_location_reader *reader,
                               const struct reef_event *event)
{
    switch (event->type) {
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        reef_chains_see_collective(scribe->chains, reader, event);
        G_GNUC_FALLTHROUGH;
    case REEF_MPI_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_BEGIN:
    case REEF_RMA_COLLECTIVE_END:
    case REEF_COLLECTIVE_REQUEST:
        reef_attendances_see(scribe->collectives, reader, event);
        break;
    default:
        break;
    }
}

REEF_INLINE void see_operation(struct reef_scribe *scribe, const struct reef_location_reader *reader,
                               const struct reef_event *event)
{
    if (G_UNLIKELY(reader->gaps > 0))
        scribe->has_gaps = true;
    if (reef_is_within_nccl(reader))
        return;
    if (event->type >= REEF_MPI_COLLECTIVE_BEGIN)
        see_collective(scribe, reader, event);
    reef_message_letters_see(scribe->messages, reader, event);
}

REEF_INLINE_ACROSS void reef_scribe_turn_to(struct reef_scribe *scribe,
                                            const struct reef_location_reader *reader,
                                            const struct reef_event *next)
{
    scribe->last_call = scribe->has_rank ? &scribe->last_calls->by_thread[reader->place] : NULL;
    if (scribe->holdups)
        reef_holdups_turn_to(scribe->holdups, reader, next->time);
}

REEF_INLINE_ACROSS void reef_scribe_see_region(struct reef_scribe *scribe,
                                               const struct reef_location_reader *reader,
                                               const struct reef_event *event, bool enters)
{
    if (scribe->gpus)
        reef_gpu_user_see_region(scribe->gpus, reader, event, enters);
    if (scribe->last_call && enters) {
        reef_last_call_see_enter(scribe->last_call, reader, event);
    } else if (scribe->last_call) {
        reef_last_call_see_leave(scribe->last_call, reader, event);
        reef_message_letters_see_leave(scribe->messages, reader, event);
    }
    if (scribe->holdups)
        reef_holdups_see_region(scribe->holdups, reader, event, enters);
}

REEF_INLINE_ACROSS void reef_scribe_see_other(struct reef_scribe *scribe,
                                              const struct reef_location_reader *reader,
                                              const struct reef_event *event)
{
    if (scribe->last_call) {
        reef_last_call_see_other(scribe->last_call, event);
        see_operation(scribe, reader, event);
    }
    if (G_UNLIKELY(event->type == REEF_THREAD_END || event->type == REEF_THREAD_WAIT) && scribe->holdups)
        reef_holdups_see_join(scribe->holdups, reader, event);
}

REEF_INLINE_ACROSS void reef_scribe_see_stream(struct reef_scribe *scribe,
                                               const struct reef_location_reader *reader,
                                               const struct reef_event *event)
{
    if (scribe->gpus)
        reef_gpu_user_see_stream(scribe->gpus, reader, event);
    if (scribe->holdups && scribe->holdups->gpus)
        reef_see_stream(scribe->holdups, reader, event);
}

void reef_scribe_finish(struct reef_scribe *scribe)
{
    struct reef_pairing *pairing = scribe->pairing;
    const struct reef_ends *ends = reef_ends_of(scribe->messages);
    uint64_t *traits = &pairing->traits[scribe->process];
    *traits =
        (reef_ends_are_uncertain(ends) ? REEF_IS_UNCERTAIN : 0) | (scribe->has_gaps ? REEF_HAS_GAPS : 0);
    if (scribe->has_rank)
        reef_leave_remains(pairing, scribe->process, scribe->last_calls, ends, scribe->collectives,
                           scribe->unfinished);
    reef_message_letters_finish(scribe->messages);
    reef_attendances_finish(scribe->collectives);
    reef_chains_finish(scribe->chains, &scribe->journal);
    g_clear_pointer(&scribe->holdups, reef_holdups_finish);
    g_clear_pointer(&scribe->gpus, reef_gpu_user_finish);
    g_clear_pointer(&scribe->unfinished, reef_unfinished_free);
    reef_last_calls_free(scribe->last_calls);
    pairing->journals[scribe->process] = reef_tape_end(&scribe->journal);
    g_free(scribe);
}
