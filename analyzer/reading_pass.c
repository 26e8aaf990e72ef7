#include "analyzer/reading_pass.h"

#include "analyzer/explain/trail.h"
#include "analyzer/pairing/scribe.h"
#include "archive/parallel.h"
#include "archive/timeline.h"

static const struct reef_summary *const kinds[] = {
    &reef_balance_summary,          &reef_ranks_summary,
    &reef_regions_summary,          &reef_call_sites_summary,
    &reef_kernels_summary,          &reef_messages_summary,
    &reef_collectives_summary,      &reef_flows_summary,
    &reef_counters_summary,         &reef_nccl_summary,
    &reef_allocations_summary,      &reef_files_summary,
    &reef_parallel_regions_summary, &reef_stragglers_summary,
};
enum { BALANCE, RANKS, REGIONS, CALL_SITES, KINDS = G_N_ELEMENTS(kinds), STRAGGLERS = KINDS - 1 };

struct states {
    void *of[KINDS];
    uint64_t events;
};

// Sets of summaries have a bit for each.
struct reef_summaries {
    struct states total;
    unsigned active;
    unsigned span_listeners[REEF_SPAN_KINDS];
    unsigned listeners[2][UINT8_MAX + 1]
                      [2]; // by whether it is a stream, the record type, and whether it has attributes
};

struct worker {
    struct states states;
    struct reef_trail_writer *trails;
};

struct job {
    const struct reef_reading_pass *pass;
    struct reef_spill *spill;
    struct reef_mail *parts; // to the chief: from a process
};

#define EACH_KIND(kind, set)                                                                        \
    for (unsigned left = (set), (kind) = 0; left && ((kind) = (unsigned)__builtin_ctz(left), true); \
         left &= left - 1)

static struct states create_states(const struct reef_trace *trace, unsigned set)
{
    struct states states = {0};
    EACH_KIND(i, set)
    states.of[i] = kinds[i]->create(trace);
    return states;
}

static void destroy_states(const struct states *states)
{
    for (size_t i = 0; i < KINDS; i++)
        if (states->of[i])
            kinds[i]->destroy(states->of[i]);
}

static void listen_to(unsigned (*listeners)[2], const uint8_t *types, unsigned kind)
{
    for (; types && *types; types++)
        for (int has_attributes = kinds[kind]->needs_attributes; has_attributes <= true; has_attributes++)
            listeners[*types][has_attributes] |= 1U << kind;
}

static void listen(struct reef_summaries *summaries, unsigned kind, bool has_its_regions)
{
    summaries->active |= 1U << kind;
    for (int span = 0; span < REEF_SPAN_KINDS; span++)
        summaries->span_listeners[span] |= (kinds[kind]->span_kinds >> span & 1) << kind;
    for (int is_stream = false; has_its_regions && is_stream <= true; is_stream++)
        listen_to(summaries->listeners[is_stream], kinds[kind]->records, kind);
    listen_to(summaries->listeners[true], kinds[kind]->stream_records, kind);
}

struct reef_summaries *reef_summaries_new(const struct reef_trace *trace, unsigned needs, bool checks_balance)
{
    struct reef_summaries *summaries = g_new0(struct reef_summaries, 1);
    summaries->total = create_states(trace, (1U << KINDS) - 1);
    unsigned families = 0;
    for (guint i = 0; i < trace->regions->len; i++)
        families |= 1U << reef_region_at(trace, i)->family;
    for (unsigned i = checks_balance ? BALANCE : BALANCE + 1; i < KINDS; i++)
        if (!kinds[i]->needed_for || kinds[i]->needed_for & needs)
            listen(summaries, i, !kinds[i]->families || kinds[i]->families & families);
    return summaries;
}

void reef_summaries_report(struct reef_summaries *summaries, struct reef_findings *findings)
{
    findings->events = summaries->total.events;
    for (size_t i = 0; i < KINDS; i++)
        kinds[i]->report(summaries->total.of[i], findings);
}

void reef_summaries_free(struct reef_summaries *summaries)
{
    destroy_states(&summaries->total);
    g_free(summaries);
}

static void *start_worker(void *context)
{
    const struct reef_reading_pass *pass = ((const struct job *)context)->pass;
    struct worker *worker = g_new(struct worker, 1);
    *worker = (struct worker){create_states(pass->trace, pass->summaries ? pass->summaries->active : 0),
                              pass->story ? reef_trail_writer_new(pass->story) : NULL};
    return worker;
}

static void end_worker(void *context, void *data)
{
    (void)context;
    struct worker *worker = data;
    destroy_states(&worker->states);
    g_clear_pointer(&worker->trails, reef_trail_writer_free);
    g_free(worker);
}

// All that see one process's events. Each pointer but the first two may be NULL.
struct audience {
    const struct reef_summaries *summaries;
    void *const *states;
    struct reef_spans *spans;
    struct reef_trail_writer *trails;
    struct reef_scribe *scribe;
};

REEF_APART void tell_listeners(unsigned set, void *const *states, const struct reef_location_reader *reader,
                               const struct reef_event *event)
{
    EACH_KIND(i, set)
    kinds[i]->see(states[i], reader, event);
}

REEF_INLINE void sum_up(const struct audience *all, const struct reef_location_reader *reader,
                        const struct reef_event *event, bool is_stream, uint8_t type)
{
    void *const *states = all->states;
    unsigned set = all->summaries->listeners[is_stream][type][event->attribute_count > 0];
    if (set)
        tell_listeners(set, states, reader, event);
    if (type != REEF_LEAVE)
        return;
    if (states[RANKS] && !is_stream)
        reef_ranks_see_leave(states[RANKS], reader, event);
    if (states[REGIONS])
        reef_regions_see_leave(states[REGIONS], reader, event);
    if (states[CALL_SITES])
        reef_call_sites_see_leave(states[CALL_SITES], reader, event);
    if (states[STRAGGLERS])
        reef_stragglers_see_leave(states[STRAGGLERS], reader, event);
}

REEF_APART void see_span_bound(const struct audience *all, const struct reef_location_reader *reader,
                               const struct reef_event *event)
{
    const struct reef_span *span = all->spans ? reef_spans_see(all->spans, reader, event) : NULL;
    if (!span)
        return;
    EACH_KIND(i, all->summaries->span_listeners[span->kind])
    kinds[i]->see_span(all->states[i], reader, span);
    if (all->scribe)
        reef_scribe_see_span(all->scribe, reader, span);
}

REEF_INLINE void see_region(const struct audience *all, const struct reef_location_reader *reader,
                            const struct reef_event *event, bool enters)
{
    sum_up(all, reader, event, false, enters ? REEF_ENTER : REEF_LEAVE);
    if (event->family == REEF_FAMILY_CUDA_CALL)
        see_span_bound(all, reader, event);
    if (all->trails)
        reef_trail_see_region(all->trails, reader, event, enters);
    if (all->scribe)
        reef_scribe_see_region(all->scribe, reader, event, enters);
}

REEF_INLINE void see_other(const struct audience *all, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    sum_up(all, reader, event, false, event->type);
    if (all->trails)
        reef_trail_see_other(all->trails, event);
    if (all->scribe)
        reef_scribe_see_other(all->scribe, reader, event);
}

REEF_APART void see_off_thread(const struct audience *all, const struct reef_location_reader *reader,
                               const struct reef_event *event)
{
    bool is_stream = reader->kind == REEF_LOCATION_STREAM;
    sum_up(all, reader, event, is_stream, event->type);
    see_span_bound(all, reader, event);
    if (all->trails)
        reef_trail_see_off_thread(all->trails, reader, event);
    if (all->scribe && is_stream)
        reef_scribe_see_stream(all->scribe, reader, event);
}

// Returns how many events there were. Each kind has a way of its own, along which its type is a constant.
REEF_APART uint64_t read_events(const struct audience *all, struct reef_timeline *timeline)
{
    uint64_t events = 0;
    for (struct reef_event *event = NULL; (event = reef_timeline_turn(timeline, event));) {
        struct reef_location_reader *reader = timeline->spent;
        bool is_thread = reader->kind == REEF_LOCATION_THREAD;
        if (is_thread && all->trails)
            reef_trail_turn_to(all->trails, reader);
        if (is_thread && all->scribe)
            reef_scribe_turn_to(all->scribe, reader, event);
        do {
            events++;
            if (!is_thread)
                see_off_thread(all, reader, event);
            else if (event->type == REEF_ENTER)
                see_region(all, reader, event, true);
            else if (event->type == REEF_LEAVE)
                see_region(all, reader, event, false);
            else
                see_other(all, reader, event);
        } while ((event = reef_location_reader_next_inline(reader)) && event->time < timeline->horizon_ns);
    }
    return events;
}

static void carry_states(const struct reef_summaries *summaries, struct states *states,
                         struct reef_carrier *carrier)
{
    REEF_CARRY(carrier, &states->events);
    EACH_KIND(i, summaries->active)
    kinds[i]->carry(states->of[i], carrier);
}

static void reset_states(const struct reef_summaries *summaries, const struct states *states)
{
    EACH_KIND(i, summaries->active)
    if (kinds[i]->reset)
        kinds[i]->reset(states->of[i]);
}

static void read_process(void *context, void *data, struct reef_reading *reading, uint32_t index)
{
    static const struct reef_summaries none;
    const struct job *job = context;
    const struct reef_reading_pass *pass = job->pass;
    const struct reef_summaries *summaries = pass->summaries ? pass->summaries : &none;
    struct worker *worker = data;
    const struct reef_process *process = reef_process_at(pass->trace, index);
    bool is_read = reef_view_has_rank(reef_view_of(pass->trace), process->rank);
    struct reef_timeline *timeline = reef_timeline_new(
        reading, process->first_location, is_read ? process->location_count : 0, &pass->damage[index]);
    struct reef_spans *spans = process->devices.count > 0 ? reef_spans_new(process->location_count) : NULL;
    struct reef_scribe *scribe = pass->pairing ? reef_scribe_new(pass->pairing, index) : NULL;
    reset_states(summaries, &worker->states);
    if (worker->trails)
        reef_trail_writer_begin(worker->trails, reading, index);
    worker->states.events = read_events(
        &(struct audience){summaries, worker->states.of, spans, worker->trails, scribe}, timeline);
    if (worker->trails)
        reef_trail_writer_end(worker->trails);
    g_clear_pointer(&scribe, reef_scribe_finish);
    g_clear_pointer(&spans, reef_spans_free);
    reef_timeline_free(timeline);
    EACH_KIND(i, summaries->active)
    if (kinds[i]->finish)
        kinds[i]->finish(worker->states.of[i]);
    if (pass->summaries && !reef_is_chief()) {
        g_auto(reef_carrier) carrier = reef_packing();
        carry_states(summaries, &worker->states, &carrier);
        reef_mail_send_parcel(job->parts, REEF_KEY(index), carrier.parcel);
    }
}

static void merge_states(struct reef_summaries *summaries, const struct states *states, uint32_t process)
{
    EACH_KIND(i, summaries->active)
    kinds[i]->merge(summaries->total.of[i], states->of[i], process);
    summaries->total.events += states->events;
}

static void gather_process(void *context, void *worker, uint32_t index)
{
    merge_states(((const struct job *)context)->pass->summaries, &((struct worker *)worker)->states, index);
}

static void gather_members(const struct job *job)
{
    struct reef_summaries *summaries = job->pass->summaries;
    reef_mail_deliver_to_chief(job->parts);
    guint count;
    const struct reef_letter *letters = reef_mail_letters(job->parts, &count);
    struct states states = create_states(job->pass->trace, count > 0 ? summaries->active : 0);
    for (guint i = 0; i < count; i++) {
        g_auto(reef_carrier) carrier = reef_unpacking(reef_tape_parcel(job->spill, &letters[i].tape));
        carry_states(summaries, &states, &carrier);
        merge_states(summaries, &states, letters[i].address.part[0]);
        reset_states(summaries, &states);
    }
    destroy_states(&states);
}

void reef_read_processes(const struct reef_reading_pass *pass)
{
    struct job job = {pass, reef_spill_new(), NULL};
    job.parts = reef_mail_new(job.spill, pass->threads);
    reef_for_each_process(pass->trace, pass->threads,
                          &(struct reef_parallel_job){&job, start_worker, end_worker, read_process,
                                                      .gather = pass->summaries ? gather_process : NULL});
    if (pass->summaries)
        gather_members(&job);
    reef_mail_free(job.parts);
    reef_spill_free(job.spill, pass->threads);
}
