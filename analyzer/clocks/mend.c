// The relaxation method of Agmon and Motzkin: each negative term in turn moves its unknowns the shortest way
// to a little above 0.
#include "analyzer/clocks/mend.h"

#include <glib.h>

enum { MOST_ROUNDS = 50, SWEEPS_A_ROUND = 200 };
#define MARGIN 10
#define NEAR 200 // terms above this sit out the rest of a round

static double value_of(const struct reef_term *term, const double *unknowns)
{
    return term->constant + reef_term_product(term, unknowns);
}

// Returns whether anything was negative.
static bool sweep(const GPtrArray *terms, double *unknowns)
{
    bool has_moved = false;
    for (guint t = 0; t < terms->len; t++) {
        const struct reef_term *term = terms->pdata[t];
        double value = value_of(term, unknowns);
        if (value >= 0)
            continue;
        double weight = 0;
        for (int i = 0; i < REEF_TERM_UNKNOWNS; i++)
            weight += term->factors[i] * term->factors[i];
        for (int i = 0; weight > 0 && i < REEF_TERM_UNKNOWNS; i++)
            unknowns[term->unknowns[i]] += term->factors[i] * (MARGIN - value) / weight;
        has_moved = true;
    }
    return has_moved;
}

double *reef_mend(const struct reef_term *terms, size_t term_count, size_t unknown_count)
{
    g_autofree double *unknowns = g_new0(double, unknown_count);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        g_autoptr(GPtrArray) near = g_ptr_array_new();
        for (size_t t = 0; t < term_count; t++)
            if (value_of(&terms[t], unknowns) < NEAR)
                g_ptr_array_add(near, (void *)&terms[t]);
        if (!sweep(near, unknowns))
            return g_steal_pointer(&unknowns);
        for (int i = 1; i < SWEEPS_A_ROUND && sweep(near, unknowns); i++)
            continue;
    }
    return NULL;
}
