#include "analyzer/pairing/partners.h"

#include "analyzer/pairing/backlog.h"
#include "analyzer/pairing/remains.h"

// The search for an end that has no partner must not load the whole letter. It stops this far ahead, and the
// end waits, until the letter is read further for later ones.
enum { FARTHEST_AHEAD = 64 };

static const struct reef_end_details no_details;

struct own_end {
    struct reef_queued queued;
    struct line *line;
    struct reef_end_entry entry;
    uint64_t bytes;
    uint64_t time_ns;
    struct reef_call_ticket call;
    const struct reef_end_details *details;
    struct reef_end_details own_details;
};

struct their_end {
    struct reef_queued queued;
    struct reef_end_letter letter;
    uint64_t posted_ns;
    uint32_t location;
    struct reef_end_details details;
};

struct line {
    uint32_t peer; // a rank
    uint32_t first_location;
    bool sends;
    bool is_doubtful; // the peer's ends may be missing
    struct reef_tape_reader letter;
    struct reef_end_label own; // of the ends that were read last
    struct reef_end_label theirs;
    struct reef_end_size size;
    uint64_t last_ns;
    int64_t own_waiting;
    int64_t theirs_waiting;
};

struct reef_partners {
    const struct reef_pairing *pairing;
    uint32_t process;
    uint32_t rank;
    bool is_in_view;
    struct reef_blocking *calls;
    struct reef_message_sums *sums;
    GPtrArray *lines;
    struct reef_backlog *backlog[2]; // for its receives and its sends, as it may send to itself
    GArray *unreceived;
    uint64_t last_ns;
    struct reef_plain_sends plain; // go to the flows at the end
};

REEF_INLINE const struct reef_end_details *details_of(const struct their_end *end)
{
    return end && end->letter.flags & REEF_END_HAS_DETAILS ? &end->details : &no_details;
}

REEF_INLINE uint64_t time_between(const struct own_end *own, const struct their_end *theirs)
{
    uint64_t their_ns = theirs ? theirs->posted_ns + theirs->letter.recorded_after_ns : own->time_ns;
    uint64_t sent_ns = own->line->sends ? own->time_ns : their_ns;
    uint64_t received_ns = own->line->sends ? their_ns : own->time_ns;
    return received_ns - MIN(sent_ns, received_ns);
}

// The sender counts a flow, and the receiver a chain of copies.
REEF_INLINE void count(struct reef_partners *partners, const struct own_end *own,
                       const struct their_end *theirs)
{
    const struct reef_end_details *other = details_of(theirs);
    if (own->line->sends && own->details == &no_details && other == &no_details &&
        reef_plain_sends_add(&partners->plain, own->bytes, time_between(own, theirs)))
        return;
    if (own->line->sends) {
        struct reef_transfer transfer = {
            own->bytes,
            own->details->further_parts + 1,
            partners->process,
            reef_long_id(own->details->device ? own->details->device : other->device),
            REEF_VIA_MPI,
            (uint8_t)own->details->memory,
            (uint8_t)other->memory};
        reef_flow_tally_add(partners->sums->flows, &transfer, time_between(own, theirs));
    } else if (own->details->staged && other->staged) {
        reef_add_staging(partners->sums->staged, REEF_VIA_MPI, own->line->peer, partners->rank,
                         &(struct reef_staging_entry){1, own->bytes, own->details->staged + other->staged - 2,
                                                      time_between(own, theirs)});
    }
}

// Many libraries move a large message only while both of its ends are in MPI.
REEF_INLINE void offer(struct reef_blocking_call *call, const struct own_end *own,
                       const struct their_end *theirs)
{
    const struct line *line = own->line;
    const struct reef_end_details *details = details_of(theirs);
    uint64_t done_ns = own->time_ns + own->entry.done_after_ns;
    struct reef_release release = {theirs->posted_ns, details->posted_signal, theirs->location,
                                   line->sends ? REEF_MARK_LATE_RECEIVER : REEF_MARK_LATE_SENDER};
    if (release.time_ns <= done_ns)
        reef_offer_release(call, line->sends ? REEF_RELEASE_RECEIVER : REEF_RELEASE_NEEDED, &release);
    release.time_ns += theirs->letter.attended_after_ns;
    release.signal = details->attended_signal;
    if (details->other_location)
        release.location = line->first_location + reef_long_id(details->other_location);
    if (theirs->letter.attended_after_ns > 0 && release.time_ns <= done_ns)
        reef_offer_release(call, REEF_RELEASE_POSSIBLE, &release);
}

// Every recorded end comes here once. `theirs` may be NULL.
REEF_INLINE void settle(struct reef_partners *partners, const struct own_end *own,
                        const struct their_end *theirs)
{
    if (partners->is_in_view && reef_view_has_time(partners->pairing->view, own->time_ns))
        count(partners, own, theirs);
    struct reef_blocking_call *call = reef_call_with(partners->calls, own->call);
    if (call && theirs)
        offer(call, own, theirs);
    if (call)
        reef_let_go(call);
}

REEF_APART void settle_unmatched(struct reef_partners *partners, const struct own_end *own, bool is_uncertain)
{
    if (own->details->unrecorded)
        return;
    settle(partners, own, NULL);
    partners->sums->unmatched++;
    partners->sums->uncertain += is_uncertain;
}

static void join(struct reef_partners *partners, struct reef_route route, const struct own_end *own,
                 const struct their_end *theirs)
{
    if (own && !theirs && own->line->sends)
        g_array_append_val(partners->unreceived, route);
    if (own && (!theirs || own->details->unrecorded || details_of(theirs)->unrecorded))
        settle_unmatched(partners, own, theirs || own->line->is_doubtful);
    else if (own)
        settle(partners, own, theirs);
}

static void see_received(void *partners, struct reef_route route, struct reef_queued *send,
                         struct reef_queued *receive)
{
    join(partners, route, (const struct own_end *)receive, (const struct their_end *)send);
}

static void see_sent(void *partners, struct reef_route route, struct reef_queued *send,
                     struct reef_queued *receive)
{
    join(partners, route, (const struct own_end *)send, (const struct their_end *)receive);
}

static void free_line(void *line)
{
    reef_tape_close(&((struct line *)line)->letter);
    g_free(line);
}

struct reef_partners *reef_partners_new(const struct reef_pairing *pairing, uint32_t process,
                                        struct reef_blocking *calls, struct reef_message_sums *sums)
{
    struct reef_partners *partners = g_new(struct reef_partners, 1);
    *partners = (struct reef_partners){
        pairing,
        process,
        reef_process_at(pairing->trace, process)->rank,
        reef_view_has_process(pairing->view, pairing->trace, process),
        calls,
        sums,
        g_ptr_array_new_with_free_func(free_line),
        {reef_backlog_new(see_received, partners), reef_backlog_new(see_sent, partners)},
        g_array_new(FALSE, FALSE, sizeof(struct reef_route)),
        .last_ns = 0};
    return partners;
}

void reef_partners_read_line(struct reef_partners *partners, struct reef_tape_reader *journal)
{
    const struct reef_pairing *pairing = partners->pairing;
    struct reef_line_entry entry;
    REEF_TAPE_READ(journal, &entry);
    uint32_t peer = reef_process_index(pairing->trace, reef_long_id(entry.peer));
    struct line *line = g_new(struct line, 1);
    *line = (struct line){.peer = reef_long_id(entry.peer),
                          .first_location =
                              peer == REEF_NONE ? 0 : reef_process_at(pairing->trace, peer)->first_location,
                          .sends = entry.sends,
                          .is_doubtful = peer == REEF_NONE || pairing->traits[peer] & REEF_IS_UNCERTAIN,
                          .letter = reef_mail_open(pairing->mail[REEF_MAIL_MESSAGES],
                                                   REEF_KEY(partners->process, !entry.sends, peer))};
    g_ptr_array_add(partners->lines, line);
}

REEF_INLINE bool read_theirs(struct line *line, struct their_end *end)
{
    if (!REEF_TAPE_READ(&line->letter, &end->letter))
        return false;
    end->posted_ns = reef_step_by(&line->last_ns, end->letter.posted_step);
    if (end->letter.flags & REEF_END_HAS_LABEL)
        REEF_TAPE_READ(&line->letter, &line->theirs);
    if (end->letter.flags & REEF_END_HAS_DETAILS)
        REEF_TAPE_READ(&line->letter, &end->details);
    end->location = line->first_location + (uint32_t)line->theirs.thread;
    return true;
}

static struct reef_route route_on(const struct reef_partners *partners, const struct line *line,
                                  const struct reef_end_label *label)
{
    return (struct reef_route){(uint32_t)label->comm, line->sends ? partners->rank : line->peer,
                               line->sends ? line->peer : partners->rank, (uint32_t)label->tag};
}

REEF_APART void queue_theirs(const struct reef_partners *partners, struct line *line,
                             const struct their_end *end)
{
    struct their_end *copy = g_new(struct their_end, 1);
    *copy = *end;
    copy->queued.count = MAX(details_of(end)->unrecorded, 1);
    struct reef_waiting change = reef_backlog_add(
        partners->backlog[line->sends], route_on(partners, line, &line->theirs), !line->sends, &copy->queued);
    line->theirs_waiting += change.own;
    line->own_waiting += change.others;
}

REEF_APART void queue_own(const struct reef_partners *partners, struct line *line, const struct own_end *end)
{
    struct own_end *copy = g_new(struct own_end, 1);
    *copy = *end;
    copy->details = end->details == &no_details ? &no_details : &copy->own_details;
    copy->queued.count = MAX(end->details->unrecorded, 1);
    struct reef_waiting change = reef_backlog_add(
        partners->backlog[line->sends], route_on(partners, line, &line->own), line->sends, &copy->queued);
    line->own_waiting += change.own;
    line->theirs_waiting += change.others;
}

REEF_APART void read_ahead(const struct reef_partners *partners, struct line *line, int64_t farthest)
{
    struct their_end theirs;
    while (line->own_waiting > 0 && line->theirs_waiting - line->own_waiting < farthest &&
           read_theirs(line, &theirs))
        queue_theirs(partners, line, &theirs);
}

void reef_partners_read_end(struct reef_partners *partners, struct reef_tape_reader *journal,
                            uint32_t line_number, unsigned flags)
{
    struct own_end own;
    struct line *line = own.line = partners->lines->pdata[line_number];
    REEF_TAPE_READ(journal, &own.entry);
    own.time_ns = reef_step_by(&partners->last_ns, own.entry.time_step);
    if (flags & REEF_END_HAS_LABEL)
        REEF_TAPE_READ(journal, &line->own);
    if (flags & REEF_END_HAS_SIZE)
        REEF_TAPE_READ(journal, &line->size);
    own.bytes = line->size.bytes;
    own.call =
        reef_ticket_of(partners->calls, (struct reef_call_mention){line->own.thread, own.entry.call_age});
    own.details = flags & REEF_END_HAS_DETAILS && REEF_TAPE_READ(journal, &own.own_details) ? &own.own_details
                                                                                            : &no_details;
    if (G_UNLIKELY(flags & REEF_END_IS_VOID)) {
        settle(partners, &own, NULL);
        return;
    }
    struct their_end theirs;
    bool waits_for_none = line->own_waiting == 0 && line->theirs_waiting == 0;
    if (G_UNLIKELY(flags & REEF_END_IS_UNCERTAIN ||
                   (line->is_doubtful && waits_for_none && !reef_tape_has_more(&line->letter)))) {
        settle_unmatched(partners, &own, true);
        return;
    }
    // Mostly both sides go through their messages in the same order.
    if (waits_for_none && read_theirs(line, &theirs)) {
        if (line->theirs.comm == line->own.comm && line->theirs.tag == line->own.tag &&
            !own.details->unrecorded && !details_of(&theirs)->unrecorded) {
            settle(partners, &own, &theirs);
            return;
        }
        queue_theirs(partners, line, &theirs);
    }
    queue_own(partners, line, &own);
    read_ahead(partners, line, FARTHEST_AHEAD);
}

void reef_partners_read_staging(struct reef_partners *partners, struct reef_tape_reader *journal)
{
    struct reef_staging_entry sums;
    REEF_TAPE_READ(journal, &sums);
    reef_add_staging(partners->sums->staged, REEF_VIA_COLLECTIVE, partners->rank, partners->rank, &sums);
}

void reef_partners_finish(struct reef_partners *partners)
{
    for (guint i = 0; i < partners->lines->len; i++)
        read_ahead(partners, partners->lines->pdata[i], INT64_MAX);
    reef_backlog_finish(partners->backlog[false]);
    reef_backlog_finish(partners->backlog[true]);
    reef_flow_tally_add_plain(partners->sums->flows, partners->process, &partners->plain);
    reef_leave_unreceived(partners->pairing, partners->process, partners->unreceived);
    g_array_unref(partners->unreceived);
    g_ptr_array_unref(partners->lines);
    g_free(partners);
}
