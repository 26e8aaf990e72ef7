#include "tracer/mpi/unrecorded.h"

#include "tracer/core/loss.h"
#include "tracer/core/map.h"
#include "tracer/core/store.h"

#include <stdlib.h>

enum { MOST_CHANNELS = 16384 };

struct channel {
    uint64_t key;
    struct reef_envelope envelope;
    uint64_t sent;
    uint64_t received;
};

static struct reef_map channels;
static size_t channel_count;

void reef_unrecorded_count(const struct reef_thread *thread, struct reef_envelope envelope, bool sent)
{
    // Skipped calls mingle with recorded ones, so a count could not tell which message was whose.
    bool is_paused = thread->window_turns % 2 == 1;
    uint64_t key = reef_hash(&envelope, sizeof envelope);
    reef_lock();
    struct channel *channel = is_paused ? reef_map_find(&channels, key) : NULL;
    if (is_paused && !channel && channel_count < MOST_CHANNELS) {
        channel = reef_map_ensure(&channels, key, sizeof *channel);
        channel_count++;
    }
    if (channel) {
        channel->envelope = envelope;
        channel->sent += sent;
        channel->received += !sent;
    }
    reef_unlock();
    reef_count_loss(REEF_LOSS_MESSAGES_UNCOUNTED, !channel);
}

void reef_unrecorded_flush(void)
{
    reef_lock();
    uint64_t ticks = reef_ticks();
    for (struct channel *channel; (channel = reef_map_pop(&channels)); free(channel))
        reef_define(REEF_DEFINE_UNRECORDED_MESSAGES,
                    REEF_NUMBERS(ticks, channel->envelope.comm, channel->envelope.peer, channel->envelope.tag,
                                 channel->sent, channel->received),
                    REEF_NO_TEXTS);
    channel_count = 0;
    reef_unlock();
}
