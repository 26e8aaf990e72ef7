// Remembers what a process's messages have lately needed to know about a rank of a communicator.
#ifndef REEF_RECENT_PEERS_H
#define REEF_RECENT_PEERS_H

#include "archive/encode.h"
#include "archive/recent.h"

#include <glib.h>

enum { REEF_RECENT_PEER_BITS = 6 };

// Starts as zeros.
struct reef_recent_peers {
    struct reef_recent_peer {
        uint64_t key; // 0 in a free place
        union {
            void *record;
            uint32_t number;
        };
    } places[1 << REEF_RECENT_PEER_BITS];
};

// Gives the peer a place. Where it had none, the result is false, and the caller must fill it.
REEF_INLINE bool reef_recall_peer(struct reef_recent_peers *peers, uint32_t comm, uint32_t peer,
                                  struct reef_recent_peer **place)
{
    uint64_t key = ((uint64_t)comm << 32 | peer) + 1;
    *place = &peers->places[reef_slot_of(key, REEF_RECENT_PEER_BITS)];
    if (G_LIKELY((*place)->key == key))
        return true;
    (*place)->key = key;
    return false;
}

#endif
