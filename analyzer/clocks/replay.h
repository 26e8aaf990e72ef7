// Joins the signs of all processes into orderings.
//
// Wrong clocks cannot say whose turn it is, so they are not asked: a process is read on for as long as few of
// its signs wait for their partners. That bounds memory, whatever the offsets are.
//
// Each lane of each member of the crew has a replay of its own. It reads some of the processes, pairs the
// messages to these, and holds some of the sittings.
#ifndef REEF_CLOCKS_REPLAY_H
#define REEF_CLOCKS_REPLAY_H

#include "analyzer/clocks/orderings.h"
#include "analyzer/clocks/signs.h"

struct reef_replay {
    const struct reef_trace *trace;
    const struct reef_ordering_visitor *visitor;
    const uint32_t *nodes; // by process. The processes themselves would not fit into the cache
    const bool *is_done;   // by process: all its signs have been seen
};

// One of the process's signs waits no more. That comes once for each that a channel or a sitting has seen.
void reef_replay_release(struct reef_replay *replay, uint32_t process);

// Pairs the nth send of a channel with the nth receive to end. Whichever message that took, n had been sent.
struct reef_channels *reef_channels_new(struct reef_replay *replay);
void reef_channels_free(struct reef_channels *channels);
void reef_channels_see(struct reef_channels *channels, const struct reef_sign *sign);
// Gives up what waits for processes that are done.
void reef_channels_tidy(struct reef_channels *channels);

// A sitting is the nth collective of a communicator, gathered from its members.
struct reef_sittings *reef_sittings_new(struct reef_replay *replay);
void reef_sittings_free(struct reef_sittings *sittings);
// Where the sign was read: gives it its ordinal and its beginning. False unless it ends a part in a sitting.
bool reef_sittings_number(struct reef_sittings *sittings, struct reef_sign *sign);
void reef_sittings_see(struct reef_sittings *sittings, const struct reef_sign *sign);
// Makes the best of those that lack only processes that are done.
void reef_sittings_tidy(struct reef_sittings *sittings);

#endif
