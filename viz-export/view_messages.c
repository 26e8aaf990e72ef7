#include "viz-export/view_messages.h"

#include "analyzer/match_messages.h"

struct reef_view_messages {
    const struct reef_view *view;
    struct reef_message_matcher *matcher;
    reef_note_visitor *visit;
    void *context;
    void *note; // of the event in hand
};

// A receive gets its note only when it completes.
struct end {
    void *note;
};

static void *post(void *context, const struct reef_location_reader *reader, const struct reef_event *event)
{
    (void)reader;
    (void)event;
    struct end *end = g_new(struct end, 1);
    end->note = ((const struct reef_view_messages *)context)->note;
    return end;
}

static void complete(void *context, void *end, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    (void)reader;
    if (event && reef_is_receive(event))
        ((struct end *)end)->note = ((const struct reef_view_messages *)context)->note;
}

static void *take_note(struct end *end)
{
    void *note = end ? end->note : NULL;
    g_free(end);
    return note;
}

static void hand_back(const struct reef_view_messages *messages, void *send, void *receive)
{
    if (send || receive)
        messages->visit(messages->context, send, receive);
}

static void match(void *messages, void *send, void *receive)
{
    hand_back(messages, take_note(send), take_note(receive));
}

struct reef_view_messages *reef_view_messages_new(const struct reef_trace *trace,
                                                  const struct reef_view *view, reef_note_visitor *visit,
                                                  void *context)
{
    struct reef_view_messages *messages = g_new(struct reef_view_messages, 1);
    struct reef_message_observer observer = {messages, post, complete, match};
    *messages =
        (struct reef_view_messages){view, reef_message_matcher_new(trace, &observer), visit, context, NULL};
    return messages;
}

void reef_view_messages_finish(struct reef_view_messages *messages)
{
    reef_message_matcher_finish(messages->matcher);
    reef_message_matcher_free(messages->matcher);
    g_free(messages);
}

static bool has_both_ranks(const struct reef_view *view, const struct reef_location_reader *reader,
                           const struct reef_event *event)
{
    struct reef_route route = reef_route_of_message(reader, event);
    return route.from != REEF_NONE && route.to != REEF_NONE && reef_view_has_rank(view, route.from) &&
           reef_view_has_rank(view, route.to);
}

void reef_view_messages_see(struct reef_view_messages *messages, const struct reef_location_reader *reader,
                            const struct reef_event *event, void *note)
{
    bool sends = reef_is_send(event);
    if ((!sends && !reef_is_receive(event)) || has_both_ranks(messages->view, reader, event)) {
        messages->note = note;
        reef_message_matcher_see(messages->matcher, reader, event);
        return;
    }
    // The matcher would keep this end for good, waiting for the other.
    hand_back(messages, sends ? note : NULL, sends ? NULL : note);
    if (event->type == REEF_MPI_IRECV)
        reef_message_matcher_see(messages->matcher, reader,
                                 &(struct reef_event){.time = event->time,
                                                      .type = REEF_MPI_REQUEST_CANCELLED,
                                                      .field = {event->field[REEF_MESSAGE_REQUEST]}});
}
