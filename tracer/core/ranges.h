// Regions that the program opens and closes itself, so that nothing vouches for their nesting.
#ifndef REEF_RANGES_H
#define REEF_RANGES_H

#include "tracer/core/regions.h"

// A kind with the role CODE has labels for names, of which there may be too many to keep apart.
struct reef_label {
    const struct reef_region_kind *kind;
    const char *prefix; // may be NULL
    const char *name;
};

// A thread has a stack for each scope, which is any address. Where the ranges of two scopes cross, the inner
// one is cut in two, and counts once. Both return the range's level within its scope, from 0; a pop without
// a push returns -1. A NULL label keeps the level, and records nothing.
int reef_range_push(const void *scope, const struct reef_label *label);
int reef_range_pop(const void *scope);

// A push for a region that is defined already, or REEF_NONE. `team` is an attribute of its Enter, or
// REEF_NONE.
void reef_range_push_region(const void *scope, const void *tag, uint32_t region, uint32_t team);

// Pops the scope's innermost range with that tag, if there is one, and those of the scope that longjmp has
// left within it.
void reef_range_pop_tagged(const void *scope, const void *tag);

void reef_range_mark(const struct reef_label *label);

// These may overlap in any way, and end on any thread. They go to lanes of their own. The id is never 0.
uint64_t reef_range_start(const struct reef_label *label);
void reef_range_end(uint64_t id);

#endif
