#ifndef REEF_CLOCKS_FIT_H
#define REEF_CLOCKS_FIT_H

#include "analyzer/clocks/evidence.h"

// What all fits of one trace share.
struct reef_fitting {
    struct reef_team *team;
    uint32_t reference;      // the node whose clock stays
    uint64_t worst_found_ns; // of the violations by the recorded clocks
    GArray *walls;           // further orderings, which only have to hold
    unsigned fits;           // so far
    bool may_mend;           // the estimate is likely enough, and need only lose its violations
};

// Moves the estimate's shifts to where they suit the evidence best, which must have been gathered with an
// estimate that gives the same times. Returns whether all its orderings and the walls now hold.
bool reef_fit_clocks(const struct reef_fitting *fitting, GPtrArray *estimate,
                     const struct reef_evidence *evidence);

#endif
