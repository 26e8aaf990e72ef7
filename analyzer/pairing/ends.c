#include "analyzer/pairing/ends.h"

#include <otf2/OTF2_Events.h>

// Receives may take any route, so they have one queue. Sends of different routes need no order between them.
enum { RECEIVES, SEND_QUEUES = 16, QUEUES = 1 + SEND_QUEUES };

// Some tools never record that a send has completed.
enum { MOST_OPEN_SENDS = 4096, REQUEST_SLOTS = 64 };

// Oldest first. A complete end stays while an earlier one could take its message.
struct queue {
    struct reef_end *first;
    struct reef_end *last;
    uint32_t length;
    uint32_t held;
};

struct reef_ends {
    const struct reef_trace *trace;
    const struct reef_process *process;
    const struct reef_end_observer *observer;
    void *context;
    struct reef_end *spares;
    guint next_unrecorded;
    bool is_uncertain;
    struct queue queues[QUEUES];
    struct reef_end *slots[REQUEST_SLOTS];
    GHashTable *crowded_out; // by request; NULL until a slot was taken
};

struct reef_ends *reef_ends_new(const struct reef_trace *trace, uint32_t process,
                                const struct reef_end_observer *observer, void *context)
{
    struct reef_ends *ends = g_new(struct reef_ends, 1);
    *ends = (struct reef_ends){.trace = trace,
                               .process = reef_process_at(trace, process),
                               .observer = observer,
                               .context = context,
                               .is_uncertain =
                                   reef_process_at(trace, process)->loss_effects & REEF_LOSS_UNPAIRED};
    return ends;
}

void reef_ends_free(struct reef_ends *ends)
{
    for (struct reef_end *end; (end = ends->spares); g_free(end))
        ends->spares = end->next;
    g_clear_pointer(&ends->crowded_out, g_hash_table_unref);
    g_free(ends);
}

void reef_recycle_end(struct reef_ends *ends, struct reef_end *end)
{
    end->next = ends->spares;
    ends->spares = end;
}

REEF_INLINE struct reef_end *new_end(struct reef_ends *ends, struct reef_route route, bool sends)
{
    struct reef_end *end = ends->spares;
    ends->spares = end ? end->next : NULL;
    end = end ? end : g_malloc(ends->observer->size);
    *end = (struct reef_end){.route = route, .sends = sends};
    return end;
}

REEF_INLINE struct reef_end *find_request(const struct reef_ends *ends, uint64_t request)
{
    struct reef_end *end = ends->slots[request % REQUEST_SLOTS];
    if (end && end->request == request)
        return end;
    return ends->crowded_out ? g_hash_table_lookup(ends->crowded_out, &request) : NULL;
}

REEF_INLINE void drop_request(struct reef_ends *ends, struct reef_end *end)
{
    if (ends->slots[end->request % REQUEST_SLOTS] == end)
        ends->slots[end->request % REQUEST_SLOTS] = NULL;
    else if (end->has_request)
        g_hash_table_remove(ends->crowded_out, &end->request);
    end->has_request = false;
}

REEF_INLINE void release(struct reef_ends *ends, const struct reef_end_observer *observer,
                         struct queue *queue, struct reef_end *end)
{
    *(end->previous ? &end->previous->next : &queue->first) = end->next;
    *(end->next ? &end->next->previous : &queue->last) = end->previous;
    queue->length--;
    queue->held -= end->is_complete;
    end->is_uncertain = ends->is_uncertain;
    observer->release(ends->context, end);
}

REEF_INLINE bool is_held_back(const struct reef_end *end)
{
    for (const struct reef_end *earlier = end->previous; earlier; earlier = earlier->previous)
        if (reef_could_take(earlier->route, end->route))
            return true;
    return false;
}

// Releases, from `next` on, the complete ends that nothing holds back any more.
REEF_APART void release_from(struct reef_ends *ends, struct queue *queue, struct reef_end *next)
{
    while (next && queue->held > 0) {
        struct reef_end *end = next;
        next = end->next;
        if (end->is_complete && !is_held_back(end))
            release(ends, ends->observer, queue, end);
    }
}

REEF_INLINE void settle(struct reef_ends *ends, const struct reef_end_observer *observer,
                        struct reef_end *end)
{
    struct queue *queue = &ends->queues[end->queue];
    drop_request(ends, end);
    struct reef_end *next = end->next;
    if (!is_held_back(end)) {
        release(ends, observer, queue, end);
    } else {
        end->is_complete = true;
        queue->held++;
    }
    if (queue->held > 0)
        release_from(ends, queue, next);
}

REEF_INLINE void complete(struct reef_ends *ends, const struct reef_end_observer *observer,
                          struct reef_end *end, const struct reef_location_reader *reader,
                          const struct reef_event *event)
{
    observer->complete(ends->context, end, reader, event);
    settle(ends, observer, end);
}

void reef_complete_end(struct reef_ends *ends, struct reef_end *end,
                       const struct reef_location_reader *reader, const struct reef_event *event)
{
    complete(ends, ends->observer, end, reader, event);
}

// For one that will never be seen to complete. A send has been made all the same, unless it is cancelled.
REEF_APART void give_up(struct reef_ends *ends, struct reef_end *end, bool is_cancelled)
{
    if (end->sends && !is_cancelled) {
        settle(ends, ends->observer, end);
        return;
    }
    struct queue *queue = &ends->queues[end->queue];
    struct reef_end *next = end->next;
    drop_request(ends, end);
    end->is_void = true;
    release(ends, ends->observer, queue, end);
    release_from(ends, queue, next);
}

REEF_APART void give_up_all(struct reef_ends *ends)
{
    for (struct queue *queue = ends->queues; queue < ends->queues + QUEUES; queue++)
        while (queue->first)
            give_up(ends, queue->first, false);
}

REEF_INLINE struct reef_end *enqueue(struct reef_ends *ends, struct reef_route route, bool sends,
                                     uint64_t time_ns)
{
    struct reef_end *end = new_end(ends, route, sends);
    end->queue = sends ? 1 + (route.to + route.tag) % SEND_QUEUES : RECEIVES;
    struct queue *queue = &ends->queues[end->queue];
    if (sends && queue->length == MOST_OPEN_SENDS)
        give_up(ends, queue->first, false);
    end->time_ns = time_ns;
    end->previous = queue->last;
    *(queue->last ? &queue->last->next : &queue->first) = end;
    queue->last = end;
    queue->length++;
    return end;
}

REEF_INLINE void open_request(struct reef_ends *ends, struct reef_end *end, uint64_t request)
{
    struct reef_end *stale = find_request(ends, request);
    if (stale)
        give_up(ends, stale, false);
    end->request = request;
    end->has_request = true;
    if (!ends->slots[request % REQUEST_SLOTS]) {
        ends->slots[request % REQUEST_SLOTS] = end;
        return;
    }
    ends->crowded_out = ends->crowded_out ? ends->crowded_out : g_hash_table_new(g_int64_hash, g_int64_equal);
    g_hash_table_insert(ends->crowded_out, &end->request, end);
}

static void release_unrecorded(struct reef_ends *ends, struct reef_route route, bool sends, uint64_t count)
{
    if (count == 0)
        return;
    struct reef_end *end = new_end(ends, route, sends);
    end->unrecorded = count;
    end->is_uncertain = ends->is_uncertain;
    ends->observer->release(ends->context, end);
}

REEF_APART void catch_up(struct reef_ends *ends, uint64_t time_ns)
{
    const struct reef_process *process = ends->process;
    for (; ends->next_unrecorded < process->unrecorded->len; ends->next_unrecorded++) {
        const struct reef_unrecorded_messages *passed =
            &g_array_index(process->unrecorded, struct reef_unrecorded_messages, ends->next_unrecorded);
        if (passed->before_ns > time_ns)
            break;
        uint32_t peer = reef_comm_peer(reef_comm_at(ends->trace, passed->comm), process->rank, passed->peer);
        release_unrecorded(ends, (struct reef_route){passed->comm, process->rank, peer, passed->tag}, true,
                           passed->sent);
        release_unrecorded(ends, (struct reef_route){passed->comm, peer, process->rank, passed->tag}, false,
                           passed->received);
    }
}

REEF_INLINE void see_send(struct reef_ends *ends, const struct reef_end_observer *observer,
                          const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_end *end = enqueue(ends, reef_route_of_message(reader, event), true, event->time);
    bool stays_open = observer->post(ends->context, end, reader, event);
    if (event->type == REEF_MPI_ISEND)
        open_request(ends, end, event->field[REEF_MESSAGE_REQUEST]);
    else if (!stays_open)
        complete(ends, observer, end, reader, event);
}

REEF_INLINE struct reef_end *post_receive(struct reef_ends *ends, const struct reef_end_observer *observer,
                                          struct reef_route route, const struct reef_location_reader *reader,
                                          const struct reef_event *event)
{
    struct reef_end *end = enqueue(ends, route, false, event->time);
    observer->post(ends->context, end, reader, event);
    return end;
}

// A blocking receive is as good as posted last.
REEF_INLINE void see_receive(struct reef_ends *ends, const struct reef_end_observer *observer,
                             const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_route route = reef_route_of_message(reader, event);
    struct reef_end *end =
        event->type == REEF_MPI_IRECV ? find_request(ends, event->field[REEF_MESSAGE_REQUEST]) : NULL;
    end = end && !end->sends ? end : post_receive(ends, observer, route, reader, event);
    end->route = route;
    end->time_ns = event->time;
    complete(ends, observer, end, reader, event);
}

REEF_INLINE_ACROSS void reef_ends_see(struct reef_ends *ends, const struct reef_end_observer *observer,
                                      const struct reef_location_reader *reader,
                                      const struct reef_event *event)
{
    if (G_UNLIKELY(reader->gaps > 0 && !ends->is_uncertain)) {
        give_up_all(ends);
        ends->is_uncertain = true;
    }
    if (G_UNLIKELY(ends->process->unrecorded))
        catch_up(ends, event->time);
    struct reef_end *end = NULL;
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        see_send(ends, observer, reader, event);
        break;
    case REEF_MPI_IRECV_REQUEST:
        open_request(ends, post_receive(ends, observer, reef_route_wanted(reader, event), reader, event),
                     event->field[REEF_REQUEST_FIELD]);
        break;
    case REEF_MPI_IRECV:
    case REEF_MPI_RECV:
        see_receive(ends, observer, reader, event);
        break;
    case REEF_MPI_ISEND_COMPLETE:
    case REEF_MPI_REQUEST_CANCELLED:
        end = find_request(ends, event->field[REEF_REQUEST_FIELD]);
        if (end && end->sends && event->type == REEF_MPI_ISEND_COMPLETE)
            complete(ends, observer, end, reader, event);
        else if (end)
            give_up(ends, end, true);
        break;
    case REEF_MEASUREMENT_ON_OFF:
        // What was posted before a pause may well complete in it, unseen.
        if (event->field[0] == OTF2_MEASUREMENT_OFF)
            give_up_all(ends);
        break;
    default:
        break;
    }
}

void reef_ends_finish(struct reef_ends *ends)
{
    give_up_all(ends);
}

bool reef_ends_are_uncertain(const struct reef_ends *ends)
{
    return ends->is_uncertain;
}

const struct reef_end *reef_end_of_request(const struct reef_ends *ends, uint64_t request)
{
    return find_request(ends, request);
}

void reef_list_posted_receives(const struct reef_ends *ends, GArray *routes)
{
    for (const struct reef_end *end = ends->queues[RECEIVES].first; end; end = end->next)
        if (!end->is_complete)
            g_array_append_val(routes, end->route);
}
