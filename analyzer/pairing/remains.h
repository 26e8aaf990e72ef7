// What each process leaves open at its end. If any is stuck, the chief of the crew gets all of that.
#ifndef REEF_REMAINS_H
#define REEF_REMAINS_H

#include "analyzer/pairing/attendances.h"
#include "analyzer/pairing/ends.h"
#include "analyzer/pairing/last_calls.h"
#include "analyzer/pairing/unfinished.h"

// Stage 1, before the ends and attendances are finished. It also notes who is stuck. `unfinished` may be
// NULL.
void reef_leave_remains(struct reef_pairing *pairing, uint32_t process_index,
                        const struct reef_last_calls *calls, const struct reef_ends *ends,
                        const struct reef_attendances *attendances, const struct reef_unfinished *unfinished);

// Stage 3: a route for each of its sends that no receive took.
void reef_leave_unreceived(const struct reef_pairing *pairing, uint32_t process, GArray *routes);

// A message or a collective that a stuck call is in, or whose request it names.
struct reef_awaited {
    bool is_collective;
    bool sends;
    bool is_probed;
    struct reef_route route;
    struct reef_participation collective;
};

struct reef_thread_remains {
    struct reef_last_call call; // without its requests
    bool is_stuck;
    GArray *awaited;  // these two only if it is stuck
    char *unfinished; // words for the GPU work that never came, or NULL
};

struct reef_remains {
    const struct reef_pairing *pairing;
    struct reef_thread_remains *threads; // by location
    GArray **posted;                     // by process with a rank: the routes of its open receives
    GHashTable *memberships;
    GHashTable *unreceived;
};

// All members call this together. NULL but for the chief, and if nobody is stuck.
struct reef_remains *reef_gather_remains(const struct reef_pairing *pairing);
void reef_remains_free(struct reef_remains *remains);

// Whether the partner has done its part: sent what a receive asks for, or posted a receive for a send.
bool reef_partner_is_ready(const struct reef_remains *remains, struct reef_route route, bool sends);

bool reef_has_joined(const struct reef_remains *remains, const struct reef_participation *collective,
                     uint32_t rank);

#endif
