// What each event does to a process's ends. The steps name the observer again and are inlined, so that a
// constant one is inlined too.
#ifndef REEF_END_STEPS_H
#define REEF_END_STEPS_H

#include "analyzer/pairing/ends.h"

#include <otf2/OTF2_Events.h>

// Receives may take any route, so they have one queue. Sends of different routes need no order between them.
enum { REEF_RECEIVES, REEF_SEND_QUEUES = 16, REEF_END_QUEUES = 1 + REEF_SEND_QUEUES };

// Some tools never record that a send has completed.
enum { REEF_MOST_OPEN_SENDS = 4096, REEF_REQUEST_SLOTS = 64 };

// Oldest first. A complete end stays while an earlier one could take its message.
struct reef_end_queue {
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
    struct reef_end_queue queues[REEF_END_QUEUES];
    struct reef_end *slots[REEF_REQUEST_SLOTS];
    GHashTable *crowded_out; // by request; NULL until a slot was taken
};

// Releases, from `next` on, the complete ends that nothing holds back any more.
void reef_release_ends_from(struct reef_ends *ends, struct reef_end_queue *queue, struct reef_end *next);
// For one that will never be seen to complete. A send has been made all the same, unless it is cancelled.
void reef_give_up_end(struct reef_ends *ends, struct reef_end *end, bool is_cancelled);
// Releases the unrecorded ones before that time.
void reef_ends_catch_up(struct reef_ends *ends, uint64_t time_ns);

REEF_INLINE struct reef_end *reef_new_end(struct reef_ends *ends, struct reef_route route, bool sends)
{
    struct reef_end *end = ends->spares;
    ends->spares = end ? end->next : NULL;
    end = end ? end : g_malloc(ends->observer->size);
    *end = (struct reef_end){.route = route, .sends = sends};
    return end;
}

// The open one with that request id, or NULL.
REEF_INLINE struct reef_end *reef_end_of_request(const struct reef_ends *ends, uint64_t request)
{
    struct reef_end *end = ends->slots[request % REEF_REQUEST_SLOTS];
    if (end && end->request == request)
        return end;
    return ends->crowded_out ? g_hash_table_lookup(ends->crowded_out, &request) : NULL;
}

REEF_INLINE void reef_drop_request(struct reef_ends *ends, struct reef_end *end)
{
    if (ends->slots[end->request % REEF_REQUEST_SLOTS] == end)
        ends->slots[end->request % REEF_REQUEST_SLOTS] = NULL;
    else if (end->has_request)
        g_hash_table_remove(ends->crowded_out, &end->request);
    end->has_request = false;
}

REEF_INLINE void reef_release_end(struct reef_ends *ends, const struct reef_end_observer *observer,
                                  struct reef_end_queue *queue, struct reef_end *end)
{
    *(end->previous ? &end->previous->next : &queue->first) = end->next;
    *(end->next ? &end->next->previous : &queue->last) = end->previous;
    queue->length--;
    queue->held -= end->is_complete;
    end->is_uncertain = ends->is_uncertain;
    observer->release(ends->context, end);
}

REEF_INLINE bool reef_is_held_back(const struct reef_end *end)
{
    for (const struct reef_end *earlier = end->previous; earlier; earlier = earlier->previous)
        if (reef_could_take(earlier->route, end->route))
            return true;
    return false;
}

REEF_INLINE void reef_settle_end(struct reef_ends *ends, const struct reef_end_observer *observer,
                                 struct reef_end *end)
{
    struct reef_end_queue *queue = &ends->queues[end->queue];
    reef_drop_request(ends, end);
    struct reef_end *next = end->next;
    if (!reef_is_held_back(end)) {
        reef_release_end(ends, observer, queue, end);
    } else {
        end->is_complete = true;
        queue->held++;
    }
    if (queue->held > 0)
        reef_release_ends_from(ends, queue, next);
}

REEF_INLINE void reef_complete_end(struct reef_ends *ends, const struct reef_end_observer *observer,
                                   struct reef_end *end, const struct reef_location_reader *reader,
                                   const struct reef_event *event)
{
    observer->complete(ends->context, end, reader, event);
    reef_settle_end(ends, observer, end);
}

REEF_INLINE struct reef_end *reef_enqueue_end(struct reef_ends *ends, struct reef_route route, bool sends,
                                              uint64_t time_ns)
{
    struct reef_end *end = reef_new_end(ends, route, sends);
    end->queue = sends ? 1 + (route.to + route.tag) % REEF_SEND_QUEUES : REEF_RECEIVES;
    struct reef_end_queue *queue = &ends->queues[end->queue];
    if (sends && queue->length == REEF_MOST_OPEN_SENDS)
        reef_give_up_end(ends, queue->first, false);
    end->time_ns = time_ns;
    end->previous = queue->last;
    *(queue->last ? &queue->last->next : &queue->first) = end;
    queue->last = end;
    queue->length++;
    return end;
}

REEF_INLINE void reef_open_request(struct reef_ends *ends, struct reef_end *end, uint64_t request)
{
    struct reef_end *stale = reef_end_of_request(ends, request);
    if (stale)
        reef_give_up_end(ends, stale, false);
    end->request = request;
    end->has_request = true;
    if (!ends->slots[request % REEF_REQUEST_SLOTS]) {
        ends->slots[request % REEF_REQUEST_SLOTS] = end;
        return;
    }
    ends->crowded_out = ends->crowded_out ? ends->crowded_out : g_hash_table_new(g_int64_hash, g_int64_equal);
    g_hash_table_insert(ends->crowded_out, &end->request, end);
}

REEF_INLINE void reef_ends_see_send(struct reef_ends *ends, const struct reef_end_observer *observer,
                                    const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_end *end = reef_enqueue_end(ends, reef_route_of_message(reader, event), true, event->time);
    bool stays_open = observer->post(ends->context, end, reader, event);
    if (event->type == REEF_MPI_ISEND)
        reef_open_request(ends, end, event->field[REEF_MESSAGE_REQUEST]);
    else if (!stays_open)
        reef_complete_end(ends, observer, end, reader, event);
}

REEF_INLINE struct reef_end *
reef_post_receive(struct reef_ends *ends, const struct reef_end_observer *observer, struct reef_route route,
                  const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_end *end = reef_enqueue_end(ends, route, false, event->time);
    observer->post(ends->context, end, reader, event);
    return end;
}

// A blocking receive is as good as posted last.
REEF_INLINE void reef_ends_see_receive(struct reef_ends *ends, const struct reef_end_observer *observer,
                                       const struct reef_location_reader *reader,
                                       const struct reef_event *event)
{
    struct reef_route route = reef_route_of_message(reader, event);
    struct reef_end *end =
        event->type == REEF_MPI_IRECV ? reef_end_of_request(ends, event->field[REEF_MESSAGE_REQUEST]) : NULL;
    end = end && !end->sends ? end : reef_post_receive(ends, observer, route, reader, event);
    end->route = route;
    end->time_ns = event->time;
    reef_complete_end(ends, observer, end, reader, event);
}

// For any event of a thread but Enter and Leave.
REEF_INLINE void reef_ends_see(struct reef_ends *ends, const struct reef_end_observer *observer,
                               const struct reef_location_reader *reader, const struct reef_event *event)
{
    if (G_UNLIKELY(reader->gaps > 0 && !ends->is_uncertain)) {
        reef_ends_give_up(ends);
        ends->is_uncertain = true;
    }
    if (G_UNLIKELY(ends->process->unrecorded))
        reef_ends_catch_up(ends, event->time);
    struct reef_end *end = NULL;
    switch (event->type) {
    case REEF_MPI_SEND:
    case REEF_MPI_ISEND:
        reef_ends_see_send(ends, observer, reader, event);
        break;
    case REEF_MPI_IRECV_REQUEST:
        reef_open_request(ends,
                          reef_post_receive(ends, observer, reef_route_wanted(reader, event), reader, event),
                          event->field[REEF_REQUEST_FIELD]);
        break;
    case REEF_MPI_IRECV:
    case REEF_MPI_RECV:
        reef_ends_see_receive(ends, observer, reader, event);
        break;
    case REEF_MPI_ISEND_COMPLETE:
    case REEF_MPI_REQUEST_CANCELLED:
        end = reef_end_of_request(ends, event->field[REEF_REQUEST_FIELD]);
        if (end && end->sends && event->type == REEF_MPI_ISEND_COMPLETE)
            reef_complete_end(ends, observer, end, reader, event);
        else if (end)
            reef_give_up_end(ends, end, true);
        break;
    case REEF_MEASUREMENT_ON_OFF:
        // What was posted before a pause may well complete in it, unseen.
        if (event->field[0] == OTF2_MEASUREMENT_OFF)
            reef_ends_give_up(ends);
        break;
    default:
        break;
    }
}

#endif
