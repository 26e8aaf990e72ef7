// Late senders and late receivers.
#include "analyzer/explain/blocking.h"

// One end of a message.
struct reef_party {
    struct reef_party *partner; // once matched; among the spare ones, the next
    struct reef_release posted;
    struct reef_release attended; // the start of the call that completed it
    struct reef_blocking_call *call;
    uint64_t done_ns;
    bool sends;
    bool is_matched;
    bool is_complete;
};

static struct reef_release start_of_call(struct reef_holdups *holdups,
                                         const struct reef_location_reader *reader,
                                         const struct reef_event *event, bool sends)
{
    uint64_t time_ns = reef_call_began(holdups, reader, event);
    return (struct reef_release){time_ns, reef_send_signal(holdups, reader->id, time_ns, REEF_NO_SIGNAL),
                                 reader->id, sends ? REEF_MARK_LATE_SENDER : REEF_MARK_LATE_RECEIVER};
}

static void *post(void *context, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_holdups *holdups = context;
    struct reef_party *party = holdups->spare_parties;
    holdups->spare_parties = party ? party->partner : NULL;
    party = party ? party : g_new(struct reef_party, 1);
    bool sends = event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND;
    *party = (struct reef_party){.posted = start_of_call(holdups, reader, event, sends), .sends = sends};
    return party;
}

static void offer(const struct reef_party *party, enum reef_certainty certainty,
                  const struct reef_release *release)
{
    if (party->call && release->time_ns <= party->done_ns)
        reef_offer_release(party->call, certainty, release);
}

static void offer_posting(const struct reef_party *party)
{
    if (party->is_complete && party->partner)
        offer(party, party->sends ? REEF_RELEASE_RECEIVER : REEF_RELEASE_NEEDED, &party->partner->posted);
}

static void retire(struct reef_holdups *holdups, struct reef_party *party)
{
    if (party->call)
        reef_let_go(holdups, party->call);
    party->partner = holdups->spare_parties;
    holdups->spare_parties = party;
}

// Many libraries move a large message only while both of its ends are in MPI.
static void settle(struct reef_holdups *holdups, struct reef_party *party)
{
    struct reef_party *partner = party->partner;
    if (!party->is_matched || !party->is_complete || (partner && !partner->is_complete))
        return;
    if (partner) {
        offer(party, REEF_RELEASE_POSSIBLE, &partner->attended);
        offer(partner, REEF_RELEASE_POSSIBLE, &party->attended);
        retire(holdups, partner);
    }
    retire(holdups, party);
}

static void end_party(struct reef_holdups *holdups, struct reef_party *party,
                      const struct reef_location_reader *reader, const struct reef_event *event)
{
    party->is_complete = true;
    if (reader && !reader->finishing) {
        party->call = reef_hold_call(holdups, reader->id);
        party->done_ns = event->time;
        if (reef_call_began(holdups, reader, event) > party->posted.time_ns)
            party->attended = start_of_call(holdups, reader, event, party->sends);
    }
    offer_posting(party);
    settle(holdups, party);
}

void reef_end_blocking_send(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                            const struct reef_event *event)
{
    end_party(holdups, g_steal_pointer(&holdups->threads[reader->id].blocking_send), reader, event);
}

// A blocking send's record comes at the start of its call.
static void complete(void *context, void *party, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    struct reef_holdups *holdups = context;
    struct reef_blocking_thread *thread = reader ? &holdups->threads[reader->id] : NULL;
    if (thread && event->type == REEF_MPI_SEND && thread->call_depth > 0 && !thread->blocking_send)
        thread->blocking_send = party;
    else
        end_party(holdups, party, reader, event);
}

static void match(void *context, void *send, void *receive)
{
    struct reef_party *parties[] = {send, receive};
    for (int i = 0; i < 2; i++) {
        if (!parties[i])
            continue;
        parties[i]->partner = parties[!i];
        parties[i]->is_matched = true;
        offer_posting(parties[i]);
    }
    if (send || receive)
        settle(context, send ? send : receive);
}

struct reef_message_observer reef_holdups_observer(struct reef_holdups *holdups)
{
    return (struct reef_message_observer){holdups, post, complete, match};
}

void reef_free_spare_parties(struct reef_holdups *holdups)
{
    for (struct reef_party *party; (party = holdups->spare_parties); g_free(party))
        holdups->spare_parties = party->partner;
}
