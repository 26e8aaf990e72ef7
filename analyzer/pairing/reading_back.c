#include "analyzer/pairing/reading_back.h"

#include "analyzer/pairing/gatherings.h"
#include "analyzer/pairing/gpu_sharing.h"
#include "analyzer/pairing/partners.h"
#include "archive/parallel.h"
#include "archive/progress.h"

struct pass {
    struct reef_pairing *pairing;
    GMutex mutex;
    struct reef_message_sums total;
};

struct series {
    struct reef_series_entry entry;
    uint64_t ordinal;
    uint64_t last_ns;
    struct reef_tape_reader answers;
};

struct reader {
    const struct reef_pairing *pairing;
    uint32_t process;
    struct reef_tape_reader journal;
    struct reef_blocking *calls; // NULL without a story
    GArray *series;
};

static void offer_entry(struct series *series, struct reef_blocking_call *call, enum reef_certainty certainty)
{
    struct reef_gathering_entry entry;
    REEF_TAPE_READ(&series->answers, &entry);
    struct reef_release release = {reef_step_by(&series->last_ns, entry.time_step), entry.signal,
                                   (uint32_t)entry.location, REEF_MARK_COLLECTIVE};
    if (call)
        reef_offer_release(call, certainty, &release);
}

static void read_collective(struct reader *reader, struct series *series)
{
    if (series->ordinal % REEF_ROUND_LENGTH == 0) {
        reef_tape_close(&series->answers);
        series->answers = reef_mail_open(reader->pairing->mail[REEF_MAIL_GATHERINGS],
                                         REEF_KEY(reader->process, (uint32_t)series->entry.comm,
                                                  reef_long_id(series->entry.window),
                                                  (uint32_t)(series->ordinal / REEF_ROUND_LENGTH)));
        series->last_ns = 0;
    }
    series->ordinal++;
    struct reef_call_mention mention;
    struct reef_gathering_head head;
    REEF_TAPE_READ(&reader->journal, &mention);
    REEF_TAPE_READ(&series->answers, &head);
    struct reef_call_ticket ticket = reef_ticket_of(reader->calls, mention);
    struct reef_blocking_call *call = reef_call_with(reader->calls, ticket);
    if (head.flags & REEF_HAS_LATEST)
        offer_entry(series, call,
                    head.flags & REEF_NEEDS_LATEST ? REEF_RELEASE_NEEDED : REEF_RELEASE_POSSIBLE);
    if (head.flags & REEF_HAS_ROOT)
        offer_entry(series, call, REEF_RELEASE_NEEDED);
    if (call)
        reef_let_go(call);
}

static void read_entries(struct reader *reader, struct reef_partners *partners)
{
    struct series series = {0};
    for (struct reef_entry_head head; REEF_TAPE_READ(&reader->journal, &head);) {
        uint32_t subject = (uint32_t)head.subject;
        unsigned flags = (unsigned)(head.kind_and_flags / REEF_ENTRY_KINDS);
        enum reef_entry_kind kind = head.kind_and_flags % REEF_ENTRY_KINDS;
        switch (kind) {
        case REEF_ENTRY_LINE:
            reef_partners_read_line(partners, &reader->journal);
            break;
        case REEF_ENTRY_END:
            reef_partners_read_end(partners, &reader->journal, subject, flags);
            break;
        case REEF_ENTRY_STAGING:
            reef_partners_read_staging(partners, &reader->journal);
            break;
        case REEF_ENTRY_SERIES:
            REEF_TAPE_READ(&reader->journal, &series.entry);
            g_array_append_val(reader->series, series);
            break;
        case REEF_ENTRY_COLLECTIVE:
            read_collective(reader, &g_array_index(reader->series, struct series, subject));
            break;
        default:
            reef_blocking_read(reader->calls, &reader->journal, kind, subject, flags);
            break;
        }
    }
}

static void work(void *context, void *sums, struct reef_reading *reading, uint32_t process)
{
    (void)reading;
    const struct reef_pairing *pairing = ((struct pass *)context)->pairing;
    g_autoptr(GArray) series = g_array_new(FALSE, FALSE, sizeof(struct series));
    struct reader reader = {pairing, process, reef_tape_open(pairing->spill, &pairing->journals[process]),
                            pairing->story ? reef_blocking_new(pairing->story, process) : NULL, series};
    struct reef_partners *partners = reef_partners_new(pairing, process, reader.calls, sums);
    read_entries(&reader, partners);
    reef_partners_finish(partners);
    reef_flow_tally_settle(((struct reef_message_sums *)sums)->flows);
    for (guint i = 0; i < series->len; i++)
        reef_tape_close(&g_array_index(series, struct series, i).answers);
    reef_tape_close(&reader.journal);
    g_clear_pointer(&reader.calls, reef_blocking_finish);
    if (pairing->story)
        reef_read_gpu_turns(pairing, process);
    reef_progress_add(REEF_PROGRESS_ITEMS, 1);
}

static void *start_worker(void *context)
{
    (void)context;
    struct reef_message_sums *sums = g_new(struct reef_message_sums, 1);
    *sums = (struct reef_message_sums){reef_flow_tally_new(), reef_keyed_new(g_free), 0, 0};
    return sums;
}

static void end_worker(void *context, void *worker)
{
    struct pass *pass = context;
    struct reef_message_sums *sums = worker;
    g_mutex_lock(&pass->mutex);
    reef_flow_tally_merge(pass->total.flows, sums->flows);
    reef_keyed_move(pass->total.staged, sums->staged);
    pass->total.unmatched += sums->unmatched;
    pass->total.uncertain += sums->uncertain;
    g_mutex_unlock(&pass->mutex);
    reef_flow_tally_free(sums->flows);
    g_hash_table_unref(sums->staged);
    g_free(sums);
}

void reef_read_journals_back(struct reef_pairing *pairing, unsigned threads, struct reef_flow_tally *flows,
                             struct reef_report *report)
{
    struct reef_share own = reef_own_processes(pairing->trace);
    REEF_STAGE("Matching", REEF_PROGRESS_ITEMS, own.end - own.first);
    g_autoptr(GHashTable) staged = reef_keyed_new(g_free);
    struct pass pass = {pairing, .total = {flows, staged, 0, 0}};
    g_mutex_init(&pass.mutex);
    reef_for_each_process(pairing->trace, threads,
                          &(struct reef_parallel_job){&pass, start_worker, end_worker, .work = work});
    g_mutex_clear(&pass.mutex);
    pairing->totals.unmatched_messages = pass.total.unmatched;
    pairing->totals.uncertain = pass.total.uncertain;
    reef_report_staging(staged, report);
}
