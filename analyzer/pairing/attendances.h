// Writes down when one process entered and left each collective operation.
#ifndef REEF_ATTENDANCES_H
#define REEF_ATTENDANCES_H

#include "analyzer/pairing/pairing.h"
#include "analyzer/pairing/routes.h"

// A series is the collectives of one communicator or window. Each round of it has letters of its own, so that
// threads can share a long one.
enum { REEF_ROUND_LENGTH = 512 };

struct reef_attendance_letter {
    uint64_t operation;
    uint64_t is_root;
    uint64_t entry_step;
    uint64_t stay;     // 0 if it was not seen to leave, or else 1 more than the time until then
    uint64_t location; // its place in the process
    uint64_t signal;
    uint64_t root_signal;
};

// How far a process got in a series.
struct reef_membership {
    struct reef_key key; // communicator, window, rank
    uint64_t entered;
    uint32_t unfinished;
    uint8_t last_operation;
};

struct reef_holdups;
struct reef_attendances;

// `holdups` may be NULL.
struct reef_attendances *reef_attendances_new(struct reef_pairing *pairing, uint32_t process_index,
                                              struct reef_tape_writer *journal, struct reef_holdups *holdups);

// For the records that begin and end collectives.
void reef_attendances_see(struct reef_attendances *attendances, const struct reef_location_reader *reader,
                          const struct reef_event *event);

// What a location is blocked in, and what a request stands for; NULL if it is no collective.
const struct reef_participation *reef_blocking_collective(const struct reef_attendances *attendances,
                                                          uint32_t location);
const struct reef_participation *reef_requested_collective(const struct reef_attendances *attendances,
                                                           uint64_t request);

// Appends a reef_membership for each series.
void reef_list_memberships(const struct reef_attendances *attendances, GArray *memberships);

// Sends the letters, and frees all.
void reef_attendances_finish(struct reef_attendances *attendances);

#endif
