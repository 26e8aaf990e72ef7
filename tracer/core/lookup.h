// Finds symbols in libraries that were loaded late and privately, as Python loads them.
#ifndef REEF_LOOKUP_H
#define REEF_LOOKUP_H

#include <stdbool.h>

// A handle for dlsym that reaches another definition of `symbol` than ours, or NULL.
void *reef_find_private_library(const char *symbol);

void reef_for_each_loaded(void (*visit)(const char *path));

bool reef_is_loaded(const char *part_of_path);

#endif
