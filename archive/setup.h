// What each process ran on and with.
#ifndef REEF_SETUP_H
#define REEF_SETUP_H

#include "archive/definition.h"
#include "archive/trace.h"

struct reef_fact {
    uint64_t kind; // enum reef_fact_kind; so wide that equal facts have equal bytes
    const char *name;
    const char *value; // the last that the process recorded
};

// Takes in a definition of the set-up or of the GPU counts.
struct reef_unifier;
void reef_unify_setup(struct reef_unifier *unifier, const struct reef_definition *definition);

#endif
