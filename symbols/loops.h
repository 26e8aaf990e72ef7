// Finds the loops in the machine code around an address, and their lines in the source.
#ifndef REEF_LOOPS_H
#define REEF_LOOPS_H

#include "symbols/names.h"

struct reef_loop {
    const struct reef_loop *outer; // NULL unless it is inside another loop of the same machine code
    const struct reef_place *test; // the branch that decides whether it goes on
};

struct reef_loops *reef_loops_new(struct reef_names *names);
void reef_loops_free(struct reef_loops *loops);

// The innermost loop around a place, or NULL.
const struct reef_loop *reef_loop_around(struct reef_loops *loops, const struct reef_place *place);

#endif
