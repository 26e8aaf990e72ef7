#include "analyzer/clocks/replay.h"

#include "archive/recent.h"

// A sign that waits in a channel, or for its next use.
struct link {
    struct reef_sign sign;
    struct link *next;
};

// Holds sends or receives, never both.
struct channel {
    struct reef_key key; // communicator, sender, receiver, tag
    struct link *first;
    struct link *last;
    bool holds_sends;
    bool is_counted;
};

struct reef_channels {
    struct reef_replay *replay;
    GHashTable *table;
    struct reef_recent recent;
    guint count; // in the table
    guint tidy_at;
    struct link *spare;
};

struct reef_channels *reef_channels_new(struct reef_replay *replay)
{
    struct reef_channels *channels = g_new0(struct reef_channels, 1);
    channels->replay = replay;
    channels->table = reef_keyed_new(g_free);
    return channels;
}

// The last tidying has emptied them.
void reef_channels_free(struct reef_channels *channels)
{
    g_hash_table_unref(channels->table);
    for (struct link *link; (link = channels->spare); g_free(link))
        channels->spare = link->next;
    g_free(channels);
}

static bool is_recorded(const struct reef_sign *sign)
{
    return sign->kind == REEF_SIGN_SEND || sign->kind == REEF_SIGN_RECEIVE;
}

static void drop_first(struct reef_channels *channels, struct channel *channel)
{
    struct link *link = channel->first;
    reef_replay_release(channels->replay, link->sign.process);
    channel->first = link->next;
    __builtin_prefetch(channel->first);
    link->next = channels->spare;
    channels->spare = link;
}

REEF_INLINE void wait_for_partner(struct reef_channels *channels, struct channel *channel,
                                  const struct reef_sign *sign)
{
    if (channels->replay->is_done[sign->peer]) {
        reef_replay_release(channels->replay, sign->process);
        return;
    }
    channel->holds_sends = reef_sign_sends(sign);
    struct link *link = channels->spare ? channels->spare : g_new0(struct link, 1);
    channels->spare = link->next;
    __builtin_prefetch(channels->spare, true);
    *link = (struct link){*sign, NULL};
    *(channel->first ? &channel->last->next : &channel->first) = link;
    channel->last = link;
}

static gboolean is_spent(void *key, void *value, void *context)
{
    (void)value;
    struct reef_channels *channels = context;
    struct channel *channel = key;
    while (channel->first && channels->replay->is_done[channel->first->sign.peer])
        drop_first(channels, channel);
    return !channel->first;
}

void reef_channels_tidy(struct reef_channels *channels)
{
    g_hash_table_foreach_remove(channels->table, is_spent, channels);
    channels->recent = (struct reef_recent){0};
    struct reef_share own = reef_own_processes(channels->replay->trace);
    channels->count = g_hash_table_size(channels->table);
    channels->tidy_at = 2 * channels->count + 8 * (own.end - own.first);
}

static void tell(const struct reef_replay *replay, const struct reef_sign *send,
                 const struct reef_sign *receive)
{
    struct reef_ordering ordering = {replay->nodes[receive->peer], replay->nodes[send->peer], send->time_ns,
                                     receive->time_ns, receive->was_awaited};
    replay->visitor->see_ordering(replay->visitor->context, &ordering);
}

static uint64_t messages_of(const struct reef_sign *sign)
{
    return is_recorded(sign) ? 1 : sign->count;
}

// False if nothing is left of it.
static bool use_up(struct reef_sign *sign, uint64_t messages)
{
    return !is_recorded(sign) && (sign->count -= messages) > 0;
}

// Where either side has messages that were not recorded.
REEF_APART void see_in_bulk(struct reef_channels *channels, struct channel *channel,
                            const struct reef_sign *sign)
{
    struct reef_sign rest = *sign;
    bool is_send = reef_sign_sends(sign);
    bool waits = true;
    while (waits && channel->first && reef_sign_sends(&channel->first->sign) != is_send) {
        struct reef_sign *partner = &channel->first->sign;
        uint64_t pairs = MIN(messages_of(&rest), messages_of(partner));
        if (!use_up(partner, pairs))
            drop_first(channels, channel);
        waits = use_up(&rest, pairs);
    }
    if (waits)
        wait_for_partner(channels, channel, &rest);
    else
        reef_replay_release(channels->replay, sign->process);
}

void reef_channels_see(struct reef_channels *channels, const struct reef_sign *sign)
{
    // A tag for each step must not make empty channels pile up.
    if (channels->count > channels->tidy_at)
        reef_channels_tidy(channels);
    bool is_send = reef_sign_sends(sign);
    struct channel *channel = reef_recent_ensure(&channels->recent, channels->table,
                                                 REEF_KEY(sign->comm, is_send ? sign->process : sign->peer,
                                                          is_send ? sign->peer : sign->process, sign->tag),
                                                 sizeof *channel);
    if (G_UNLIKELY(!channel->is_counted)) {
        channel->is_counted = true;
        channels->count++;
    }
    const struct reef_sign *partner =
        channel->first && channel->holds_sends != is_send ? &channel->first->sign : NULL;
    if (!partner) {
        wait_for_partner(channels, channel, sign);
    } else if (is_recorded(partner) && is_recorded(sign)) {
        tell(channels->replay, is_send ? sign : partner, is_send ? partner : sign);
        drop_first(channels, channel);
        reef_replay_release(channels->replay, sign->process);
    } else {
        see_in_bulk(channels, channel, sign);
    }
}
