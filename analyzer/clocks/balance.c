// Newton's method with a dual estimate of each term's force, while the weight of the logarithms shrinks to 1.
// Conjugate gradients solve the linear systems, so time and memory follow the terms, not the square of the
// unknowns.
#include "analyzer/clocks/balance.h"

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
    double stiffness;
};

struct problem {
    const struct reef_term *terms;
    struct state *states;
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

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

// Finds the move that balances `forces`, and uses those up.
static double *find_move(const struct problem *problem, double *forces, double tolerance, size_t most_steps)
{
    size_t count = problem->count;
    double *move = g_new0(double, count);
    g_autofree double *direction = g_new0(double, count);
    g_autofree double *work = g_new(double, count);
    g_autofree double *diagonal = g_new0(double, count);
    for (size_t t = 0; t < problem->term_count; t++)
        for (int i = 0; i < REEF_TERM_UNKNOWNS; i++)
            diagonal[problem->terms[t].unknowns[i]] +=
                problem->states[t].stiffness * pow(problem->terms[t].factors[i], 2);
    double first_size = 0;
    double last_size = 1;
    for (size_t step = 0; step < most_steps; step++) {
        for (size_t i = 0; i < count; i++)
            work[i] = diagonal[i] > 0 ? forces[i] / diagonal[i] : 0;
        double size = dot(forces, work, count);
        first_size = step == 0 ? size : first_size;
        if (size <= tolerance * tolerance * first_size)
            break;
        for (size_t i = 0; i < count; i++) {
            direction[i] = work[i] + size / last_size * direction[i];
            work[i] = 0;
        }
        for (size_t t = 0; t < problem->term_count; t++)
            spread(&problem->terms[t],
                   problem->states[t].stiffness * reef_term_product(&problem->terms[t], direction), work);
        double curvature = dot(direction, work, count);
        if (!(curvature > 0))
            break;
        for (size_t i = 0; i < count; i++) {
            move[i] += size / curvature * direction[i];
            forces[i] -= size / curvature * work[i];
        }
        last_size = size;
    }
    return move;
}

// Minimises the squares of the terms. This alone has to reach from one end of a long chain of unknowns to the
// other; what it leaves is local.
static void settle_roughly(const struct problem *problem)
{
    g_autofree double *forces = g_new0(double, problem->count);
    for (size_t t = 0; t < problem->term_count; t++) {
        const struct reef_term *term = &problem->terms[t];
        double scale = fmax(1 / term->cost_below, ROUGH_SCALE);
        problem->states[t].stiffness = 1 / (scale * scale);
        spread(term, -problem->states[t].stiffness * term->constant, forces);
    }
    g_autofree double *move =
        find_move(problem, forces, ROUGH_TOLERANCE, 2 * problem->count + USUAL_GRADIENT_STEPS);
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
        state->stiffness =
            1 / (a / (term->cost_above + state->force) + b / (term->cost_below - state->force));
        spread(term, problem->barrier / a - term->cost_above, forces);
    }
    return find_move(problem, forces, TOLERANCE,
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
        double force = true_force(term, state->value, problem->barrier) - state->stiffness * state->change;
        state->force = CLAMP(force, state->force - TO_BOUNDARY * (term->cost_above + state->force),
                             state->force + TO_BOUNDARY * (term->cost_below - state->force));
        state->value += share * state->change;
    }
    double longest = 0;
    for (size_t i = 0; i < problem->count; i++) {
        problem->unknowns[i] += share * move[i];
        longest = fmax(longest, fabs(move[i]));
    }
    bool is_near = first_gain < problem->barrier * (double)problem->term_count;
    bool was_final = problem->barrier == 1;
    if (is_near)
        problem->barrier = fmax(1, BARRIER_SHRINKS_TO * problem->barrier);
    return was_final && first_gain < SETTLED * (double)problem->term_count;
}

double *reef_balance(const struct reef_term *terms, size_t term_count, size_t unknown_count, bool is_far)
{
    g_autofree struct state *states = g_new(struct state, term_count);
    struct problem problem = {terms,
                              states,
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
    return problem.unknowns;
}
