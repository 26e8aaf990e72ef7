// A balance moves every unknown a little, so among many nodes each fit causes a few new violations. The last
// small ones go only if nothing moves that need not.
#ifndef REEF_CLOCKS_MEND_H
#define REEF_CLOCKS_MEND_H

#include "analyzer/clocks/balance.h"

// Returns unknowns near 0 that make no term's value negative, to be freed with g_free; NULL if it finds none.
// The costs do not count.
double *reef_mend(const struct reef_term *terms, size_t term_count, size_t unknown_count);

#endif
