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
// Gains are summed block by block, so that any team rounds alike.
enum { BLOCK = 256 };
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
    double aim;    // that force after the whole move, if it had no bounds
};

struct problem {
    const struct reef_term *terms;
    struct state *states;
    double *stiffness; // by term
    double *pushes;    // by term
    double *by_block;
    struct reef_team *team;
    struct reef_springs *springs;
    size_t term_count;
    size_t count;
    size_t work; // for one linear system, in terms visited
    double *unknowns;
    double barrier; // the weight of the logarithms
    double *move;   // in hand
    double share;   // of that
};

static size_t blocks_of(size_t terms)
{
    return (terms + BLOCK - 1) / BLOCK;
}

static void find_rough_pushes(void *context, size_t first, size_t end)
{
    const struct problem *problem = context;
    for (size_t t = first; t < end; t++) {
        const struct reef_term *term = &problem->terms[t];
        double scale = fmax(1 / term->cost_below, ROUGH_SCALE);
        problem->stiffness[t] = 1 / (scale * scale);
        problem->pushes[t] = -problem->stiffness[t] * term->constant;
    }
}

// Minimises the squares of the terms. This alone has to reach from one end of a long chain of unknowns to the
// other; what it leaves is local.
static void settle_roughly(struct problem *problem)
{
    reef_team_share(problem->team, problem->term_count, find_rough_pushes, problem);
    g_autofree double *move = reef_springs_move(problem->springs, problem->stiffness, problem->pushes,
                                                ROUGH_TOLERANCE, 2 * problem->count + USUAL_GRADIENT_STEPS);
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

static void find_pushes(void *context, size_t first, size_t end)
{
    const struct problem *problem = context;
    for (size_t t = first; t < end; t++) {
        const struct reef_term *term = &problem->terms[t];
        const struct state *state = &problem->states[t];
        double a;
        double b;
        split(term, state->value, problem->barrier, &a, &b);
        problem->stiffness[t] =
            1 / (a / (term->cost_above + state->force) + b / (term->cost_below - state->force));
        problem->pushes[t] = problem->barrier / a - term->cost_above;
    }
}

// These three give one number for a block of terms: the highest cost of a violation, or else the gain.
typedef double block_work(const struct problem *problem, size_t first, size_t end);

static double find_values(const struct problem *problem, size_t first, size_t end)
{
    double highest = 0;
    for (size_t t = first; t < end; t++) {
        const struct reef_term *term = &problem->terms[t];
        problem->states[t].value = term->constant + reef_term_product(term, problem->unknowns);
        highest = fmax(highest, -problem->states[t].value * term->cost_below);
    }
    return highest;
}

static double find_changes(const struct problem *problem, size_t first, size_t end)
{
    double gain = 0;
    for (size_t t = first; t < end; t++) {
        struct state *state = &problem->states[t];
        state->change = reef_term_product(&problem->terms[t], problem->move);
        state->aim = problem->pushes[t] - problem->stiffness[t] * state->change;
        gain += problem->pushes[t] * state->change;
    }
    return gain;
}

static double find_gains(const struct problem *problem, size_t first, size_t end)
{
    double gain = 0;
    for (size_t t = first; t < end; t++) {
        const struct state *state = &problem->states[t];
        gain += state->change * true_force(&problem->terms[t], state->value + problem->share * state->change,
                                           problem->barrier);
    }
    return gain;
}

struct sweep {
    const struct problem *problem;
    block_work *find;
};

static void sweep_blocks(void *context, size_t first, size_t end)
{
    const struct sweep *sweep = context;
    const struct problem *problem = sweep->problem;
    for (size_t block = first; block < end; block++)
        problem->by_block[block] =
            sweep->find(problem, block * BLOCK, MIN((block + 1) * BLOCK, problem->term_count));
}

static void find_by_block(const struct problem *problem, block_work *find)
{
    reef_team_share(problem->team, blocks_of(problem->term_count), sweep_blocks,
                    &(struct sweep){problem, find});
}

// How fast the cost falls, by the blocks' gains that `find` gives.
static double gain_by(const struct problem *problem, block_work *find)
{
    find_by_block(problem, find);
    double gain = 0;
    for (size_t block = 0; block < blocks_of(problem->term_count); block++)
        gain += problem->by_block[block];
    return gain;
}

static void find_true_forces(void *context, size_t first, size_t end)
{
    const struct problem *problem = context;
    for (size_t t = first; t < end; t++)
        problem->states[t].force = true_force(&problem->terms[t], problem->states[t].value, problem->barrier);
}

static void move_states(void *context, size_t first, size_t end)
{
    const struct problem *problem = context;
    for (size_t t = first; t < end; t++) {
        const struct reef_term *term = &problem->terms[t];
        struct state *state = &problem->states[t];
        state->force = CLAMP(state->aim, state->force - TO_BOUNDARY * (term->cost_above + state->force),
                             state->force + TO_BOUNDARY * (term->cost_below - state->force));
        state->value += problem->share * state->change;
    }
}

// Returns whether the unknowns have settled.
static bool take_step(struct problem *problem)
{
    reef_team_share(problem->team, problem->term_count, find_pushes, problem);
    g_autofree double *move = problem->move =
        reef_springs_move(problem->springs, problem->stiffness, problem->pushes, TOLERANCE,
                          MAX(USUAL_GRADIENT_STEPS, problem->work / problem->term_count));
    double first_gain = gain_by(problem, find_changes);
    problem->share = 1;
    while (problem->share > LEAST_SHARE && gain_by(problem, find_gains) < -OVERSHOOT * first_gain)
        problem->share /= 2;
    reef_team_share(problem->team, problem->term_count, move_states, problem);
    for (size_t i = 0; i < problem->count; i++)
        problem->unknowns[i] += problem->share * move[i];
    bool is_near = first_gain < problem->barrier * (double)problem->term_count;
    bool was_final = problem->barrier == 1;
    if (is_near)
        problem->barrier = fmax(1, BARRIER_SHRINKS_TO * problem->barrier);
    return was_final && first_gain < SETTLED * (double)problem->term_count;
}

double *reef_balance(struct reef_team *team, const struct reef_term *terms, size_t term_count,
                     size_t unknown_count, bool is_far)
{
    g_autofree struct state *states = g_new(struct state, term_count);
    g_autofree double *stiffness = g_new(double, term_count);
    g_autofree double *pushes = g_new0(double, term_count);
    g_autofree double *by_block = g_new(double, blocks_of(term_count));
    struct problem problem = {terms,
                              states,
                              stiffness,
                              pushes,
                              by_block,
                              team,
                              reef_springs_new(team, terms, term_count, unknown_count),
                              term_count,
                              unknown_count,
                              is_far ? FAR_GRADIENT_WORK : GRADIENT_WORK,
                              g_new0(double, unknown_count),
                              .barrier = 1};
    if (is_far)
        settle_roughly(&problem);
    find_by_block(&problem, find_values);
    for (size_t block = 0; block < blocks_of(term_count); block++)
        problem.barrier = fmax(problem.barrier, by_block[block]);
    reef_team_share(team, term_count, find_true_forces, &problem);
    for (int step = 0; step < MOST_NEWTON_STEPS && !take_step(&problem); step++)
        continue;
    reef_springs_free(problem.springs);
    return problem.unknowns;
}
