// Finds this job's trace folder. Its processes all come to the same answer, with no message between them.
#ifndef REEF_CLAIM_H
#define REEF_CLAIM_H

#include <limits.h>
#include <stdbool.h>

struct reef_claim {
    const char *wanted; // an absolute path
    const char *job;
    const char *launch; // tells apart several launches within one job; empty outside a launch
    bool force;
};

// Stores the wanted folder, or a sibling if another job has that. False, with errno, if none can be made.
bool reef_claim_folder(const struct reef_claim *claim, char folder[PATH_MAX]);

// Like mkdir -p.
bool reef_make_folders(const char *path);

// False, with errno, if the result does not fit.
bool reef_join_path(char path[PATH_MAX], const char *folder, const char *name);

#endif
