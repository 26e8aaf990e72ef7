#include "analyzer/pairing/backlog.h"

// It exists only while sends or receives wait in it, never both.
struct channel {
    struct reef_key key;
    struct reef_route route;
    bool holds_sends;
    struct reef_queued *first;
    struct reef_queued *last;
};

struct reef_backlog {
    GHashTable *by_route;
    reef_pair_visitor *visit;
    void *context;
};

struct reef_backlog *reef_backlog_new(reef_pair_visitor *visit, void *context)
{
    struct reef_backlog *backlog = g_new(struct reef_backlog, 1);
    *backlog = (struct reef_backlog){reef_keyed_new(g_free), visit, context};
    return backlog;
}

static void drop_first(struct channel *channel)
{
    struct reef_queued *first = channel->first;
    channel->first = first->next;
    g_free(first);
}

struct reef_waiting reef_backlog_add(struct reef_backlog *backlog, struct reef_route route, bool sends,
                                     struct reef_queued *item)
{
    struct reef_waiting change = {0, 0};
    struct channel *channel = reef_keyed_ensure(backlog->by_route, reef_key_of_route(route), sizeof *channel);
    while (item->count > 0 && channel->first && channel->holds_sends != sends) {
        struct reef_queued *partner = channel->first;
        backlog->visit(backlog->context, route, sends ? item : partner, sends ? partner : item);
        uint64_t pairs = MIN(item->count, partner->count);
        item->count -= pairs;
        if ((partner->count -= pairs) == 0) {
            drop_first(channel);
            change.others--;
        }
    }
    if (item->count == 0) {
        g_free(item);
        if (!channel->first)
            g_hash_table_remove(backlog->by_route, channel);
        return change;
    }
    item->next = NULL;
    *(channel->first ? &channel->last->next : &channel->first) = item;
    channel->last = item;
    channel->route = route;
    channel->holds_sends = sends;
    change.own++;
    return change;
}

void reef_backlog_finish(struct reef_backlog *backlog)
{
    g_autoptr(GPtrArray) left = reef_keyed_sorted(backlog->by_route);
    for (guint i = 0; i < left->len; i++)
        for (struct channel *channel = left->pdata[i]; channel->first; drop_first(channel))
            backlog->visit(backlog->context, channel->route, channel->holds_sends ? channel->first : NULL,
                           channel->holds_sends ? NULL : channel->first);
    g_hash_table_unref(backlog->by_route);
    g_free(backlog);
}
