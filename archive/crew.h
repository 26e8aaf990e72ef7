// The MPI processes that share one command's work. A command that no launcher started is a crew of one, and
// then none of this needs MPI.
//
// A parcel is a GByteArray of any size. Functions take over the parcels that they are given, and the caller
// owns those that come back. NULL may be given for an empty one, and never comes back.
#ifndef REEF_CREW_H
#define REEF_CREW_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

uint32_t reef_crew_size(void);
uint32_t reef_crew_member(void);

// The chief writes the results.
enum { REEF_CHIEF = 0 };
static inline bool reef_is_chief(void)
{
    return reef_crew_member() == REEF_CHIEF;
}

// For work that the chief does while the others wait: it has the threads of all members on its node, as far
// as it may use their cores.
unsigned reef_threads_of_chief(unsigned threads);

// Items are shared out in runs of nearly equal length, in the members' order. A share may be empty.
struct reef_share {
    uint32_t first;
    uint32_t end;
};
struct reef_share reef_share_of(uint32_t member, uint32_t items);
uint32_t reef_owner_of(uint32_t item, uint32_t items);

// The rest is for one thread at a time.

// Parcels from one member to another keep their order. Sending may wait for the receiver.
void reef_crew_send(uint32_t member, GByteArray *parcel);
GByteArray *reef_crew_receive(uint32_t member);

// All members call these together.

// Returns that member's parcel; the others give NULL.
GByteArray *reef_crew_broadcast(uint32_t member, GByteArray *parcel);

// `parcels` has one for each member, and then holds one from each.
void reef_crew_exchange(GByteArray **parcels);

// Each number becomes the sum, or the largest, of all members'.
void reef_crew_sum(uint64_t *numbers, size_t count);
void reef_crew_max(uint64_t *numbers, size_t count);

// Returns all members' parcels as one. A combiner adds to a parcel that of some later members.
typedef void reef_crew_combiner(GByteArray *parcel, const GByteArray *later);
GByteArray *reef_crew_combine(GByteArray *parcel, reef_crew_combiner *combine);
GByteArray *reef_crew_join(GByteArray *parcel); // end to end

// Returns once all have called it, and so never after a member has failed.
void reef_crew_meet(void);

#endif
