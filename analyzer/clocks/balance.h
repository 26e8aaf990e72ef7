// Finds the unknowns that minimise a sum of convex costs, each of a linear form in a few of them.
#ifndef REEF_CLOCKS_BALANCE_H
#define REEF_CLOCKS_BALANCE_H

#include "archive/team.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REEF_TERM_UNKNOWNS = 4 };

// Its value is `constant` plus the unknowns times their factors. Written as a - b with both positive, it
// costs
//     cost_above * a - log a + cost_below * b - log b
// at the least. With a steep `cost_below` that keeps the value positive if it can be, and likes it near
// 1 / cost_above.
struct reef_term {
    uint32_t unknowns[REEF_TERM_UNKNOWNS];
    double factors[REEF_TERM_UNKNOWNS];
    double constant;
    double cost_above;
    double cost_below;
};

// Returns the unknowns, to be freed with g_free. One that has no factor stays 0. If 0 `is_far` from the
// answer, the search starts where the squares of the values are least. Every sum is taken in one order, so
// any team gives the same answer, and so does NULL.
double *reef_balance(struct reef_team *team, const struct reef_term *terms, size_t term_count,
                     size_t unknown_count, bool is_far);

static inline double reef_term_product(const struct reef_term *term, const double *unknowns)
{
    double sum = 0;
    for (int i = 0; i < REEF_TERM_UNKNOWNS; i++)
        sum += term->factors[i] * unknowns[term->unknowns[i]];
    return sum;
}

#endif
