// Tells the environment variables that tune a run from all others, which may hold secrets.
#ifndef REEF_TRACER_VARIABLES_H
#define REEF_TRACER_VARIABLES_H

#include <stdbool.h>

// Takes "NAME=VALUE".
bool reef_variable_is_setting(const char *entry);

#endif
