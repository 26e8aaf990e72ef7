// Goes through a communicator's collectives with all its members, and tells each whom it waited for.
#ifndef REEF_SERIES_ANSWERS_H
#define REEF_SERIES_ANSWERS_H

#include "analyzer/pairing/pairing.h"
#include "archive/team.h"

// The parts of the address of a letter of attendances.
enum { REEF_SERIES_COMM, REEF_SERIES_WINDOW, REEF_SERIES_ROUND, REEF_SERIES_PROCESS };

// For the letters of one round, or of all rounds where the collectives cannot be counted. `team` may be NULL.
// Returns how many collectives are unmatched.
uint64_t reef_answer_series(const struct reef_pairing *pairing, struct reef_team *team,
                            const struct reef_letter *bundle, guint letter_count);

#endif
