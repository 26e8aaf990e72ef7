#include "analyzer/match_messages.h"

#include "archive/keyed.h"

#include <otf2/OTF2_Events.h>

// The time of an end that passed while recording was paused.
#define UNRECORDED UINT64_MAX

// Sends or receives, never both, that wait for their partners. Unrecorded ones in a row are one entry.
struct end {
    uint64_t time;
    uint64_t count;
    struct reef_transfer transfer; // as far as this end knows it
    struct reef_departure *departure;
    struct reef_arrival *arrival;
    void *observed;
};
static const struct end no_end = {.time = UNRECORDED};

struct channel {
    struct reef_key key; // the route
    bool holds_sends;
    guint first;
    GArray *ends;
};

struct request {
    struct reef_key key; // process and id
    struct reef_route route;
    bool sends;
    bool is_complete;
    struct end end;
    void *observed; // until the observer knows that it is complete
    GList link;     // among the rank's posted receives
};

struct rank {
    GQueue posted; // oldest first. A complete one stays while an earlier one could take its message
    guint held;
    guint next_unrecorded;
    bool is_uncertain;
};

struct reef_message_matcher {
    const struct reef_trace *trace;
    GHashTable *channels;
    GHashTable *requests;
    struct rank *ranks; // by process
    guint sweep_at;
    struct reef_flow_tally *flows;
    struct reef_chains *chains;
    struct reef_message_observer observer;
    struct reef_pairing_totals totals;
};

static void free_channel(void *channel)
{
    g_array_unref(((struct channel *)channel)->ends);
    g_free(channel);
}

struct reef_message_matcher *reef_message_matcher_new(const struct reef_trace *trace,
                                                      struct reef_flow_tally *flows,
                                                      struct reef_chains *chains,
                                                      const struct reef_message_observer *observer)
{
    struct reef_message_matcher *matcher = g_new(struct reef_message_matcher, 1);
    *matcher =
        (struct reef_message_matcher){.trace = trace,
                                      .flows = flows,
                                      .chains = chains,
                                      .observer = observer ? *observer : (struct reef_message_observer){0},
                                      .channels = reef_keyed_new(free_channel),
                                      .requests = reef_keyed_new(g_free),
                                      .ranks = g_new0(struct rank, trace->processes->len)};
    for (guint i = 0; i < trace->processes->len; i++)
        matcher->ranks[i].is_uncertain = reef_process_at(trace, i)->loss_effects & REEF_LOSS_UNPAIRED;
    return matcher;
}

void reef_message_matcher_free(struct reef_message_matcher *matcher)
{
    g_hash_table_unref(matcher->channels);
    g_hash_table_unref(matcher->requests);
    g_free(matcher->ranks);
    g_free(matcher);
}

static struct reef_key key_of(struct reef_route route)
{
    return REEF_KEY(route.comm, route.from, route.to, route.tag);
}

// NULL for a rank that left no trace.
static struct rank *rank_state(const struct reef_message_matcher *matcher, uint32_t rank)
{
    const struct reef_process *process =
        rank == REEF_NONE ? NULL : reef_process_of_rank(matcher->trace, rank);
    return process ? &matcher->ranks[process - reef_process_at(matcher->trace, 0)] : NULL;
}

static bool is_certain(const struct rank *rank)
{
    return rank && !rank->is_uncertain;
}

static gboolean is_drained(void *channel, void *value, void *unused)
{
    (void)value;
    (void)unused;
    return ((struct channel *)channel)->ends->len == 0;
}

// Drained channels are likely to be used again, but a tag for each step must not make them pile up.
static struct channel *channel_of(struct reef_message_matcher *matcher, struct reef_route route)
{
    if (g_hash_table_size(matcher->channels) > matcher->sweep_at) {
        g_hash_table_foreach_remove(matcher->channels, is_drained, NULL);
        matcher->sweep_at =
            2 * g_hash_table_size(matcher->channels) + 8 * matcher->trace->processes->len + 1024;
    }
    struct channel *channel = reef_keyed_ensure(matcher->channels, key_of(route), sizeof *channel);
    if (!channel->ends)
        channel->ends = g_array_new(FALSE, FALSE, sizeof(struct end));
    return channel;
}

// Every recorded end comes here once. Either may be unrecorded.
static void settle(struct reef_message_matcher *matcher, const struct end *send, const struct end *receive)
{
    if (send->observed || receive->observed)
        matcher->observer.match(matcher->observer.context, send->observed, receive->observed);
    if (!matcher->flows)
        return;
    bool is_received = receive->time != UNRECORDED;
    uint64_t length_ns = is_received && receive->time > send->time ? receive->time - send->time : 0;
    struct reef_transfer transfer = send->transfer;
    transfer.to = receive->transfer.to;
    if (transfer.device == REEF_NONE && is_received)
        transfer.device = receive->transfer.device;
    if (send->time != UNRECORDED)
        reef_flow_tally_add(matcher->flows, &transfer, length_ns);
    reef_chains_join(send->departure, receive->arrival, length_ns);
}

static void settle_alone(struct reef_message_matcher *matcher, const struct end *end, bool sends)
{
    settle(matcher, sends ? end : &no_end, sends ? &no_end : end);
}

static void give_up(struct reef_message_matcher *matcher, struct end end, bool sends)
{
    settle_alone(matcher, &end, sends);
    uint64_t recorded = end.time == UNRECORDED ? 0 : end.count;
    matcher->totals.unmatched_messages += recorded;
    matcher->totals.uncertain += recorded;
}

static void join(struct reef_message_matcher *matcher, const struct end *send, const struct end *receive)
{
    if (send->time == UNRECORDED)
        give_up(matcher, *receive, false);
    else if (receive->time == UNRECORDED)
        give_up(matcher, *send, true);
    else
        settle(matcher, send, receive);
}

static void add_end(struct reef_message_matcher *matcher, struct reef_route route, bool sends, struct end end)
{
    if (!is_certain(rank_state(matcher, sends ? route.from : route.to))) {
        give_up(matcher, end, sends);
        return;
    }
    struct channel *channel = channel_of(matcher, route);
    while (end.count > 0 && channel->ends->len > 0 && channel->holds_sends != sends) {
        struct end *partner = &g_array_index(channel->ends, struct end, channel->first);
        uint64_t pairs = MIN(end.count, partner->count);
        join(matcher, sends ? &end : partner, sends ? partner : &end);
        end.count -= pairs;
        partner->count -= pairs;
        if (partner->count == 0 && 2 * ++channel->first >= channel->ends->len) {
            g_array_remove_range(channel->ends, 0, channel->first);
            channel->first = 0;
        }
    }
    if (end.count == 0)
        return;
    if (!is_certain(rank_state(matcher, sends ? route.to : route.from))) {
        give_up(matcher, end, sends);
        return;
    }
    channel->holds_sends = sends;
    g_array_append_val(channel->ends, end);
}

static bool could_take(struct reef_route wanted, struct reef_route message)
{
    return wanted.comm == REEF_NONE ||
           (wanted.comm == message.comm && (wanted.from == REEF_NONE || wanted.from == message.from) &&
            (wanted.tag == REEF_NONE || wanted.tag == message.tag));
}

static bool is_held_back(const struct request *receive)
{
    for (const GList *earlier = receive->link.prev; earlier; earlier = earlier->prev)
        if (could_take(((const struct request *)earlier->data)->route, receive->route))
            return true;
    return false;
}

static void release(struct reef_message_matcher *matcher, struct rank *rank, struct request *receive)
{
    g_queue_unlink(&rank->posted, &receive->link);
    add_end(matcher, receive->route, false, receive->end);
    rank->held--;
    g_free(receive);
}

// Releases, from `link` on, the complete receives that nothing holds back any more.
static void release_from(struct reef_message_matcher *matcher, struct rank *rank, GList *link)
{
    while (link && rank->held > 0) {
        struct request *receive = link->data;
        link = link->next;
        if (receive->is_complete && !is_held_back(receive))
            release(matcher, rank, receive);
    }
}

static void *observe(const struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    return matcher->observer.post ? matcher->observer.post(matcher->observer.context, reader, event) : NULL;
}

static void observe_completion(const struct reef_message_matcher *matcher, void *observed,
                               const struct reef_location_reader *reader, const struct reef_event *event)
{
    if (observed)
        matcher->observer.complete(matcher->observer.context, observed, reader, event);
}

// For a request that will never be seen to complete.
static void stop_observing(const struct reef_message_matcher *matcher, struct request *request)
{
    void *observed = g_steal_pointer(&request->observed);
    observe_completion(matcher, observed, NULL, NULL);
    if (observed && !request->sends)
        matcher->observer.match(matcher->observer.context, NULL, observed);
}

static void forget(struct reef_message_matcher *matcher, struct rank *rank, struct request *request)
{
    stop_observing(matcher, request);
    GList *later = request->link.next;
    if (!request->sends)
        g_queue_unlink(&rank->posted, &request->link);
    g_hash_table_remove(matcher->requests, request);
    release_from(matcher, rank, later);
}

// For when the completions of the posted receives will not be seen.
static void release_all(struct reef_message_matcher *matcher, struct rank *rank)
{
    for (GList *link = rank->posted.head; link;) {
        struct request *receive = link->data;
        link = link->next;
        if (receive->is_complete)
            release(matcher, rank, receive);
    }
}

static struct request *open_request(struct reef_message_matcher *matcher, struct rank *rank,
                                    struct reef_key key, struct reef_route route, bool sends)
{
    struct request *stale = reef_keyed_find(matcher->requests, key);
    if (stale)
        forget(matcher, rank, stale);
    struct request *request = g_new(struct request, 1);
    *request = (struct request){.key = key, .route = route, .sends = sends, .link.data = request};
    g_hash_table_add(matcher->requests, request);
    if (!sends)
        g_queue_push_tail_link(&rank->posted, &request->link);
    return request;
}

// `receive` is NULL for a blocking one, which is as good as posted last.
static void complete_receive(struct reef_message_matcher *matcher, struct rank *rank, struct request *receive,
                             struct reef_route route, struct end end)
{
    if (receive && !receive->sends) {
        g_hash_table_steal(matcher->requests, receive);
    } else if (!rank->posted.head) {
        add_end(matcher, route, false, end);
        return;
    } else {
        receive = g_new0(struct request, 1);
        receive->link.data = receive;
        g_queue_push_tail_link(&rank->posted, &receive->link);
    }
    receive->route = route;
    receive->end = end;
    receive->is_complete = true;
    rank->held++;
    release_from(matcher, rank, &receive->link);
}

// A cancelled send was never delivered, and would shift all later pairs.
static void withdraw_send(struct reef_message_matcher *matcher, const struct request *send)
{
    struct channel *channel = channel_of(matcher, send->route);
    for (guint i = channel->ends->len; channel->holds_sends && i-- > channel->first;) {
        if (g_array_index(channel->ends, struct end, i).time == send->end.time) {
            settle_alone(matcher, &g_array_index(channel->ends, struct end, i), true);
            g_array_remove_index(channel->ends, i);
            break;
        }
    }
    if (channel->first == channel->ends->len)
        g_array_set_size(channel->ends, channel->first = 0);
}

static void catch_up(struct reef_message_matcher *matcher, struct rank *rank,
                     const struct reef_process *process, uint64_t time)
{
    for (; process->unrecorded && rank->next_unrecorded < process->unrecorded->len; rank->next_unrecorded++) {
        const struct reef_unrecorded_messages *passed =
            &g_array_index(process->unrecorded, struct reef_unrecorded_messages, rank->next_unrecorded);
        if (passed->before_ns > time)
            break;
        uint32_t peer =
            reef_comm_peer(reef_comm_at(matcher->trace, passed->comm), process->rank, passed->peer);
        add_end(matcher, (struct reef_route){passed->comm, process->rank, peer, passed->tag}, true,
                (struct end){.time = UNRECORDED, .count = passed->sent});
        add_end(matcher, (struct reef_route){passed->comm, peer, process->rank, passed->tag}, false,
                (struct end){.time = UNRECORDED, .count = passed->received});
    }
}

struct reef_route reef_route_of_message(const struct reef_location_reader *reader,
                                        const struct reef_event *event)
{
    uint32_t comm = (uint32_t)event->field[REEF_MESSAGE_COMM];
    uint32_t self = reader->process->rank;
    uint32_t peer = reef_comm_peer(reef_comm_at(reader->trace, comm), self, event->field[REEF_MESSAGE_PEER]);
    bool sends = event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND;
    return (struct reef_route){comm, sends ? self : peer, sends ? peer : self,
                               (uint32_t)event->field[REEF_MESSAGE_TAG]};
}

struct reef_route reef_route_wanted(const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_route route = {(uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE),
                               REEF_NONE, reader->process->rank,
                               (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_TAG, REEF_NONE)};
    if (route.comm != REEF_NONE)
        route.from = reef_comm_peer(reef_comm_at(reader->trace, route.comm), route.to,
                                    reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE));
    return route;
}

static struct reef_key request_key(const struct reef_location_reader *reader, uint64_t id)
{
    return REEF_KEY(reader->location->process, REEF_WIDE(id));
}

static struct end end_of(struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                         const struct reef_event *event, bool sends)
{
    struct end end = {.time = event->time, .count = 1};
    if (!matcher->flows)
        return end;
    end.transfer = reef_transfer_of(reader, event, REEF_VIA_MPI, event->field[REEF_MESSAGE_BYTES]);
    if (event->attribute_count > 0 && sends)
        end.departure = reef_chains_depart(matcher->chains, reader, event);
    else if (event->attribute_count > 0)
        end.arrival = reef_chains_arrive(matcher->chains, reader, event);
    return end;
}

static void see_send(struct reef_message_matcher *matcher, struct rank *rank,
                     const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_route route = reef_route_of_message(reader, event);
    struct end end = end_of(matcher, reader, event, true);
    end.observed = observe(matcher, reader, event);
    add_end(matcher, route, true, end);
    if (event->type == REEF_MPI_SEND) {
        observe_completion(matcher, end.observed, reader, event);
        return;
    }
    struct request *request =
        open_request(matcher, rank, request_key(reader, event->field[REEF_MESSAGE_REQUEST]), route, true);
    request->end.time = event->time;
    request->observed = end.observed;
}

static void see_receive(struct reef_message_matcher *matcher, struct rank *rank,
                        const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct request *request =
        event->type == REEF_MPI_IRECV
            ? reef_keyed_find(matcher->requests, request_key(reader, event->field[REEF_MESSAGE_REQUEST]))
            : NULL;
    struct end end = end_of(matcher, reader, event, false);
    end.observed =
        request && !request->sends ? g_steal_pointer(&request->observed) : observe(matcher, reader, event);
    observe_completion(matcher, end.observed, reader, event);
    complete_receive(matcher, rank, request, reef_route_of_message(reader, event), end);
}

// Receives that were posted before a pause may well complete in it, unseen.
static void see_pause(struct reef_message_matcher *matcher, struct rank *rank)
{
    release_all(matcher, rank);
    while (rank->posted.head)
        forget(matcher, rank, rank->posted.head->data);
}

void reef_message_matcher_see(struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                              const struct reef_event *event)
{
    struct rank *rank = &matcher->ranks[reader->location->process];
    if (reader->gaps > 0 && !rank->is_uncertain) {
        see_pause(matcher, rank);
        rank->is_uncertain = true;
    }
    catch_up(matcher, rank, reader->process, event->time);
    struct request *request = NULL;
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        see_send(matcher, rank, reader, event);
        break;
    case REEF_MPI_IRECV_REQUEST:
        open_request(matcher, rank, request_key(reader, event->field[REEF_REQUEST_FIELD]),
                     reef_route_wanted(reader, event), false)
            ->observed = observe(matcher, reader, event);
        break;
    case REEF_MPI_IRECV:
    case REEF_MPI_RECV:
        see_receive(matcher, rank, reader, event);
        break;
    case REEF_MPI_ISEND_COMPLETE:
    case REEF_MPI_REQUEST_CANCELLED:
        request = reef_keyed_find(matcher->requests, request_key(reader, event->field[REEF_REQUEST_FIELD]));
        if (request && request->sends && event->type == REEF_MPI_REQUEST_CANCELLED)
            withdraw_send(matcher, request);
        else if (request && request->sends)
            observe_completion(matcher, g_steal_pointer(&request->observed), reader, event);
        if (request)
            forget(matcher, rank, request);
        break;
    case REEF_MEASUREMENT_ON_OFF:
        if (event->field[0] == OTF2_MEASUREMENT_OFF)
            see_pause(matcher, rank);
        break;
    default:
        break;
    }
}

struct reef_pairing_totals reef_message_matcher_finish(struct reef_message_matcher *matcher)
{
    for (guint i = 0; i < matcher->trace->processes->len; i++)
        release_all(matcher, &matcher->ranks[i]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, matcher->requests);
    for (struct request *request; g_hash_table_iter_next(&each, (void **)&request, NULL);)
        stop_observing(matcher, request);
    g_hash_table_iter_init(&each, matcher->channels);
    for (const struct channel *channel; g_hash_table_iter_next(&each, (void **)&channel, NULL);) {
        for (guint i = channel->first; i < channel->ends->len; i++) {
            const struct end *end = &g_array_index(channel->ends, struct end, i);
            matcher->totals.unmatched_messages += end->time != UNRECORDED;
            settle_alone(matcher, end, channel->holds_sends);
        }
    }
    return matcher->totals;
}

bool reef_open_request(const struct reef_message_matcher *matcher, uint32_t process, uint64_t id,
                       struct reef_route *route, bool *sends)
{
    const struct request *request = reef_keyed_find(matcher->requests, REEF_KEY(process, REEF_WIDE(id)));
    if (!request || request->route.comm == REEF_NONE)
        return false;
    *route = request->route;
    *sends = request->sends;
    return true;
}

bool reef_partner_is_ready(const struct reef_message_matcher *matcher, struct reef_route route, bool sends)
{
    const struct rank *receiver = rank_state(matcher, route.to);
    if (!is_certain(rank_state(matcher, route.from)) || !is_certain(receiver))
        return false;
    const struct channel *channel = reef_keyed_find(matcher->channels, key_of(route));
    guint unreceived = channel && channel->holds_sends ? channel->ends->len - channel->first : 0;
    guint posted = 0;
    for (const GList *link = receiver->posted.head; link; link = link->next)
        posted += could_take(((const struct request *)link->data)->route, route);
    return sends ? posted >= unreceived : unreceived > 0 && unreceived >= posted;
}
