// Takes terms as springs, and finds the move that balances given forces. Conjugate gradients do that in a
// time and memory that follow the terms, not the square of the unknowns.
#ifndef REEF_CLOCKS_SPRINGS_H
#define REEF_CLOCKS_SPRINGS_H

#include "analyzer/clocks/balance.h"

// The terms must outlive it. `team` may be NULL.
struct reef_springs *reef_springs_new(struct reef_team *team, const struct reef_term *terms,
                                      size_t term_count, size_t unknown_count);
void reef_springs_free(struct reef_springs *springs);

// `stiffness` and `pushes`, the forces on their values, are by term. Free the move with g_free.
double *reef_springs_move(struct reef_springs *springs, const double *stiffness, const double *pushes,
                          double tolerance, size_t most_steps);

#endif
