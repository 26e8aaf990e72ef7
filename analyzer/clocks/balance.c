// Newton's method with a dual estimate of each term's force, while the weight of the logarithms shrinks to 1.
#include "analyzer/clocks/balance.h"

#include "analyzer/clocks/springs.h"

#include <glib.h>
#include <math.h>

// A small problem may take more gradient steps, for the same work.
enum {
    MOST_NEWTON_STEPS = 60,
    USUAL_GRADIENT_STEPS = 50,
    GRADIENT_WORK = 1500000,
    FAR_GRADIENT_WORK = 6000000
};
#define TOLERANCE 3e-2
#define ROUGH_TOLERANCE 1e-8
#define ROUGH_SCALE 1e3 // the least by which a term is expected to miss 0
#define TO_BOUNDARY 0.95
#define OVERSHOOT 0.5
#define LEAST_SHARE 1e-4
#define BARRIER_SHRINKS_TO 0.2
#define SETTLED 1e-4 // what a step may still gain, for each term

struct state {
    double value;
    double change; // by the move in hand
    double force;  // with which the term pushes its value up: from -cost_above to cost_below
};

struct problem {
    const struct reef_term *terms;
    struct state *states;
    double *stiffness; // by term
    struct reef_springs *springs;
    size_t term_count;
    size_t count;
    size_t work; // for one linear system, in terms visited
    double *unknowns;
    double barrier; // the weight of the logarithms
};

static void spread(const struct reef_term *term, double amount, double *sums)
{
    for (int i = 0; i < REEF_TERM_UNKNOWNS; i++)
        sums[term->unknowns[i]] += term->factors[i] * amount;
}

// Minimises the squares of the terms. This alone has to reach from one end of a long chain of unknowns to the
// other; what it leaves is local.
static void settle_roughly(const struct problem *problem)
{
    g_autofree double *forces = g_new0(double, problem->count);
    for (size_t t = 0; t < problem->term_count; t++) {
        const struct reef_term *term = &problem->terms[t];
        double scale = fmax(1 / term->cost_below, ROUGH_SCALE);
        problem->stiffness[t] = 1 / (scale * scale);
        spread(term, -problem->stiffness[t] * term->constant, forces);
    }
    g_autofree double *move = reef_springs_move(problem->springs, problem->stiffness, forces, ROUGH_TOLERANCE,
                                                2 * problem->count + USUAL_GRADIENT_STEPS);
    memcpy(problem->unknowns, move, problem->count * sizeof *move);
}

// A term's value as a - b, at the least cost.
static void split(const struct reef_term *term, double value, double barrier, double *a, double *b)
{
    double half = barrier / (term->cost_above + term->cost_below);
    double reach = sqrt(value * value / 4 + half * half) + fabs(value) / 2;
    double smaller = half + half * half / reach;
    *a = smaller + fmax(value, 0);
    *b = smaller + fmax(-value, 0);
}

static double true_force(const struct reef_term *term, double value, double barrier)
{
    double a;
    double b;
    split(term, value, barrier, &a, &b);
    return barrier / a - term->cost_above;
}

static double *plan_move(const struct problem *problem)
{
    g_autofree double *forces = g_new0(double, problem->count);
    for (size_t t = 0; t < problem->term_count; t++) {
        const struct reef_term *term = &problem->terms[t];
        struct state *state = &problem->states[t];
        double a;
        double b;
        split(term, state->value, problem->barrier, &a, &b);
        problem->stiffness[t] =
            1 / (a / (term->cost_above + state->force) + b / (term->cost_below - state->force));
        spread(term, problem->barrier / a - term->cost_above, forces);
    }
    return reef_springs_move(problem->springs, problem->stiffness, forces, TOLERANCE,
                             MAX(USUAL_GRADIENT_STEPS, problem->work / problem->term_count));
}

// How fast the cost falls at that share of the move.
static double gain_at(const struct problem *problem, double share)
{
    double gain = 0;
    for (size_t t = 0; t < problem->term_count; t++) {
        const struct state *state = &problem->states[t];
        gain += state->change *
                true_force(&problem->terms[t], state->value + share * state->change, problem->barrier);
    }
    return gain;
}

// Returns whether the unknowns have settled.
static bool take_step(struct problem *problem)
{
    g_autofree double *move = plan_move(problem);
    for (size_t t = 0; t < problem->term_count; t++)
        problem->states[t].change = reef_term_product(&problem->terms[t], move);
    double first_gain = gain_at(problem, 0);
    double share = 1;
    while (share > LEAST_SHARE && gain_at(problem, share) < -OVERSHOOT * first_gain)
        share /= 2;

    for (size_t t = 0; t < problem->term_count; t++) {
        const struct reef_term *term = &problem->terms[t];
        struct state *state = &problem->states[t];
        double force =
            true_force(term, state->value, problem->barrier) - problem->stiffness[t] * state->change;
        state->force = CLAMP(force, state->force - TO_BOUNDARY * (term->cost_above + state->force),
                             state->force + TO_BOUNDARY * (term->cost_below - state->force));
        state->value += share * state->change;
    }
    for (size_t i = 0; i < problem->count; i++)
        problem->unknowns[i] += share * move[i];
    bool is_near = first_gain < problem->barrier * (double)problem->term_count;
    bool was_final = problem->barrier == 1;
    if (is_near)
        problem->barrier = fmax(1, BARRIER_SHRINKS_TO * problem->barrier);
    return was_final && first_gain < SETTLED * (double)problem->term_count;
}

double *reef_balance(const struct reef_term *terms, size_t term_count, size_t unknown_count, bool is_far)
{
    g_autofree struct state *states = g_new(struct state, term_count);
    g_autofree double *stiffness = g_new(double, term_count);
    struct problem problem = {terms,
                              states,
                              stiffness,
                              reef_springs_new(terms, term_count, unknown_count),
                              term_count,
                              unknown_count,
                              is_far ? FAR_GRADIENT_WORK : GRADIENT_WORK,
                              g_new0(double, unknown_count),
                              1};
    if (is_far)
        settle_roughly(&problem);
    for (size_t t = 0; t < term_count; t++) {
        states[t].value = terms[t].constant + reef_term_product(&terms[t], problem.unknowns);
        problem.barrier = fmax(problem.barrier, -states[t].value * terms[t].cost_below);
    }
    for (size_t t = 0; t < term_count; t++)
        states[t].force = true_force(&terms[t], states[t].value, problem.barrier);
    for (int step = 0; step < MOST_NEWTON_STEPS && !take_step(&problem); step++)
        continue;
    reef_springs_free(problem.springs);
    return problem.unknowns;
}
