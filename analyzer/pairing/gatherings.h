// Puts the members of each collective operation together, and tells each whom it may have waited for.
#ifndef REEF_GATHERINGS_H
#define REEF_GATHERINGS_H

#include "analyzer/pairing/attendances.h"

enum reef_gathering_flag {
    REEF_NEEDS_LATEST = 1 << 0, // MPI cannot do without it
    REEF_HAS_LATEST = 1 << 1,   // an entry follows: the latest before the member left
    REEF_HAS_ROOT = 1 << 2,     // then the root's, which it needs
};

// For each attendance, a head and the entries that its flags name.
struct reef_gathering_head {
    uint64_t flags;
};

struct reef_gathering_entry {
    uint64_t time_step;
    uint64_t location;
    uint64_t signal;
};

// All members of the crew call this together. It counts the unmatched collectives, and answers only where
// there is a story.
void reef_answer_attendances(struct reef_pairing *pairing, unsigned threads);

#endif
