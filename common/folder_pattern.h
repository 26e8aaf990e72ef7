// A folder as the user names it: %j stands for the job's id, and %% for one %.
#ifndef REEF_FOLDER_PATTERN_H
#define REEF_FOLDER_PATTERN_H

#include <limits.h>
#include <stdbool.h>

// Stores a pattern that means the same from every working directory. False, with errno, if there is none.
bool reef_pattern_make_absolute(const char *pattern, char absolute[PATH_MAX]);

// `job` stands in where no batch system gives an id. False, with errno, if the result does not fit.
bool reef_pattern_expand(const char *pattern, const char *job, char folder[PATH_MAX]);

#endif
