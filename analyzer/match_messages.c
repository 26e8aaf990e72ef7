#include "analyzer/match_messages.h"

#include "analyzer/pairing/backlog.h"
#include "analyzer/pairing/end_steps.h"

struct end {
    struct reef_end end;
    void *observed;
    bool was_completed;
};

struct queued {
    struct reef_queued queued;
    void *observed; // NULL if it is unrecorded
};

struct reef_message_matcher {
    const struct reef_trace *trace;
    struct reef_message_observer observer;
    struct reef_backlog *backlog;
    struct reef_ends *in_hand;
    struct reef_ends *ends[]; // by process; NULL until its first event
};

static void match(const struct reef_message_matcher *matcher, void *send, void *receive)
{
    if (send || receive)
        matcher->observer.match(matcher->observer.context, send, receive);
}

static void see_pair(void *matcher, struct reef_route route, struct reef_queued *send,
                     struct reef_queued *receive)
{
    (void)route;
    match(matcher, send ? ((struct queued *)send)->observed : NULL,
          receive ? ((struct queued *)receive)->observed : NULL);
}

static bool post(void *context, struct reef_end *end, const struct reef_location_reader *reader,
                 const struct reef_event *event)
{
    const struct reef_message_observer *observer = &((struct reef_message_matcher *)context)->observer;
    ((struct end *)end)->observed = observer->post(observer->context, reader, event);
    ((struct end *)end)->was_completed = false;
    return false;
}

static void complete(void *context, struct reef_end *end, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    const struct reef_message_observer *observer = &((struct reef_message_matcher *)context)->observer;
    observer->complete(observer->context, ((struct end *)end)->observed, reader, event);
    ((struct end *)end)->was_completed = true;
}

static void release(void *context, struct reef_end *end)
{
    struct reef_message_matcher *matcher = context;
    void *observed = end->unrecorded ? NULL : ((struct end *)end)->observed;
    if (observed && !((struct end *)end)->was_completed)
        complete(matcher, end, NULL, NULL);
    if (end->is_void || end->is_uncertain ||
        reef_process_index(matcher->trace, end->sends ? end->route.to : end->route.from) == REEF_NONE) {
        match(matcher, end->sends ? observed : NULL, end->sends ? NULL : observed);
    } else {
        struct queued *item = g_new(struct queued, 1);
        *item = (struct queued){{NULL, MAX(end->unrecorded, 1)}, observed};
        reef_backlog_add(matcher->backlog, end->route, end->sends, &item->queued);
    }
    reef_recycle_end(matcher->in_hand, end);
}

static const struct reef_end_observer end_observer = {sizeof(struct end), post, complete, release};

struct reef_message_matcher *reef_message_matcher_new(const struct reef_trace *trace,
                                                      const struct reef_message_observer *observer)
{
    struct reef_message_matcher *matcher =
        g_malloc0(sizeof *matcher + trace->processes->len * sizeof(struct reef_ends *));
    matcher->trace = trace;
    matcher->observer = *observer;
    matcher->backlog = reef_backlog_new(see_pair, matcher);
    return matcher;
}

void reef_message_matcher_free(struct reef_message_matcher *matcher)
{
    for (guint i = 0; i < matcher->trace->processes->len; i++)
        g_clear_pointer(&matcher->ends[i], reef_ends_free);
    g_free(matcher);
}

void reef_message_matcher_see(struct reef_message_matcher *matcher, const struct reef_location_reader *reader,
                              const struct reef_event *event)
{
    struct reef_ends **ends = &matcher->ends[reader->location->process];
    if (!*ends)
        *ends = reef_ends_new(matcher->trace, reader->location->process, &end_observer, matcher);
    reef_ends_see(matcher->in_hand = *ends, &end_observer, reader, event);
}

void reef_message_matcher_finish(struct reef_message_matcher *matcher)
{
    for (guint i = 0; i < matcher->trace->processes->len; i++)
        if ((matcher->in_hand = matcher->ends[i]))
            reef_ends_give_up(matcher->in_hand);
    reef_backlog_finish(g_steal_pointer(&matcher->backlog));
}
