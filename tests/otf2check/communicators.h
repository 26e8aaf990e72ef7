/* Who belongs to a communicator, and whom a rank in an event means. */
#pragma once

#include "definitions.h"

/* NULL if the paradigm has no such group. */
const struct group *comm_locations_of(OTF2_Paradigm paradigm);
struct location_group *process_at(const struct group *group, uint32_t rank);

/* These report what does not fit, and then return false or NULL. */
bool check_membership(const struct comm *comm, const struct location_group *process);
const struct location_group *resolve_peer(const struct comm *comm, const struct location_group *process,
                                          uint32_t rank);
void check_root(const struct comm *comm, const struct location_group *process, OTF2_CollectiveOp operation,
                uint32_t root);
