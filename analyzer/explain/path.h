// Shows the critical path to those who follow it, from its end to its start.
#ifndef REEF_PATH_H
#define REEF_PATH_H

#include "analyzer/explain/tables.h"

// Only the chief has followers. Either may be NULL.
struct reef_path_followers {
    struct reef_path_tally *tally;
    struct reef_path_witness *witness;
    bool need_idle_time; // on every member: whether the chief has a witness
};

// All members of the crew call this together. They take turns, each in the periods whose logs it has.
void reef_show_path(const struct reef_story *story, struct reef_path_followers followers);

#endif
