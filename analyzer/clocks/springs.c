#include "analyzer/clocks/springs.h"

#include <glib.h>

enum { WIDTH = REEF_TERM_UNKNOWNS };

// The matrix has a row for each unknown, with the columns of those that share a term with it.
struct reef_springs {
    struct reef_team *team;
    const struct reef_term *terms;
    size_t term_count;
    size_t unknown_count;
    // The factors that are not 0, in the order of their unknowns.
    struct factor {
        uint32_t number;        // its term times WIDTH, plus its place there
        uint32_t places[WIDTH]; // in the row, of its products with the term's factors
    } * factors;
    uint32_t *factor_ends; // by row
    uint32_t *row_ends;
    GArray *columns; // uint32_t
    double *values;  // as many
};

// Of one move. All but the first three are by row.
struct search {
    const struct reef_springs *springs;
    const double *stiffness;
    const double *pushes;
    double *forces;   // still to be balanced
    double *softness; // the reciprocal of the diagonal, or 0 for an unknown that has no spring
    double *direction;
    double *work;
};

static uint32_t start_of(const uint32_t *ends, size_t row)
{
    return row > 0 ? ends[row - 1] : 0;
}

// Rows differ in length, so the lanes share out their items, and one more for each row.
static size_t weight_before(const uint32_t *ends, size_t row)
{
    return start_of(ends, row) + row;
}

static size_t row_at_weight(const struct reef_springs *springs, const uint32_t *ends, size_t weight)
{
    size_t first = 0;
    for (size_t end = springs->unknown_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (weight_before(ends, middle) < weight)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

// Each lane takes a part of the terms, and later of the rows.
struct layout {
    struct reef_springs *springs;
    unsigned lanes;
    uint32_t *counters; // by lane, and then by unknown
    GArray **columns;   // by lane
};

static uint32_t *counters_of(const struct layout *layout, size_t lane)
{
    return layout->counters + lane * layout->springs->unknown_count;
}

static size_t first_factor(const struct layout *layout, unsigned lane)
{
    return layout->springs->term_count * lane / layout->lanes * WIDTH;
}

static void count_factors(void *context, unsigned lane)
{
    const struct layout *layout = context;
    const struct reef_term *terms = layout->springs->terms;
    uint32_t *counts = counters_of(layout, lane);
    for (size_t i = first_factor(layout, lane), end = first_factor(layout, lane + 1); i < end; i++)
        counts[terms[i / WIDTH].unknowns[i % WIDTH]] += terms[i / WIDTH].factors[i % WIDTH] != 0;
}

// Turns each count into the place of the first.
static void place_factors(const struct layout *layout)
{
    struct reef_springs *springs = layout->springs;
    uint32_t count = 0;
    for (size_t unknown = 0; unknown < springs->unknown_count; unknown++) {
        for (unsigned lane = 0; lane < layout->lanes; lane++) {
            uint32_t own = counters_of(layout, lane)[unknown];
            counters_of(layout, lane)[unknown] = count;
            count += own;
        }
        springs->factor_ends[unknown] = count;
    }
    springs->factors = g_new0(struct factor, count);
}

static void list_factors(void *context, unsigned lane)
{
    const struct layout *layout = context;
    const struct reef_springs *springs = layout->springs;
    uint32_t *next = counters_of(layout, lane);
    for (size_t i = first_factor(layout, lane), end = first_factor(layout, lane + 1); i < end; i++)
        if (springs->terms[i / WIDTH].factors[i % WIDTH] != 0)
            springs->factors[next[springs->terms[i / WIDTH].unknowns[i % WIDTH]]++].number = (uint32_t)i;
}

static size_t first_row(const struct layout *layout, unsigned lane)
{
    const struct reef_springs *springs = layout->springs;
    return row_at_weight(springs, springs->factor_ends,
                         weight_before(springs->factor_ends, springs->unknown_count) * lane / layout->lanes);
}

// The rows' ends count from the lane's first column.
static void list_columns(void *context, unsigned lane)
{
    const struct layout *layout = context;
    const struct reef_springs *springs = layout->springs;
    GArray *columns = layout->columns[lane] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *latest_end = g_new0(uint32_t, springs->unknown_count); // of an entry in that column
    for (size_t row = first_row(layout, lane), end = first_row(layout, lane + 1); row < end; row++) {
        uint32_t row_start = columns->len;
        for (uint32_t at = start_of(springs->factor_ends, row); at < springs->factor_ends[row]; at++) {
            struct factor *factor = &springs->factors[at];
            const struct reef_term *term = &springs->terms[factor->number / WIDTH];
            for (int i = 0; i < WIDTH; i++) {
                uint32_t column = term->unknowns[i];
                if (term->factors[i] != 0 && latest_end[column] <= row_start)
                    latest_end[column] = g_array_append_val(columns, column)->len;
                // A product of 0 may go anywhere in the row, which no other thread writes.
                factor->places[i] = term->factors[i] != 0 ? latest_end[column] - 1 - row_start : 0;
            }
        }
        springs->row_ends[row] = columns->len;
    }
}

static void join_columns(const struct layout *layout)
{
    struct reef_springs *springs = layout->springs;
    springs->columns = layout->columns[0];
    for (unsigned lane = 1; lane < layout->lanes; lane++) {
        for (size_t row = first_row(layout, lane), end = first_row(layout, lane + 1); row < end; row++)
            springs->row_ends[row] += springs->columns->len;
        g_array_append_vals(springs->columns, layout->columns[lane]->data, layout->columns[lane]->len);
        g_array_unref(layout->columns[lane]);
    }
}

static void in_each_lane(struct layout *layout, reef_lane_work *work)
{
    if (layout->springs->team)
        reef_team_run(layout->springs->team, work, layout);
    else
        work(layout, 0);
}

struct reef_springs *reef_springs_new(struct reef_team *team, const struct reef_term *terms,
                                      size_t term_count, size_t unknown_count)
{
    struct reef_springs *springs = g_new(struct reef_springs, 1);
    *springs = (struct reef_springs){team,
                                     terms,
                                     term_count,
                                     unknown_count,
                                     .factor_ends = g_new0(uint32_t, unknown_count),
                                     .row_ends = g_new(uint32_t, unknown_count)};
    unsigned lanes = team ? team->lanes : 1;
    g_autofree uint32_t *counters = g_new0(uint32_t, lanes * unknown_count);
    g_autofree GArray **columns = g_new0(GArray *, lanes);
    struct layout layout = {springs, lanes, counters, columns};
    in_each_lane(&layout, count_factors);
    place_factors(&layout);
    in_each_lane(&layout, list_factors);
    in_each_lane(&layout, list_columns);
    join_columns(&layout);
    springs->values = g_new(double, MAX(springs->columns->len, 1));
    return springs;
}

void reef_springs_free(struct reef_springs *springs)
{
    g_free(springs->values);
    g_array_unref(springs->columns);
    g_free(springs->row_ends);
    g_free(springs->factor_ends);
    g_free(springs->factors);
    g_free(springs);
}

static void fill_row(const struct search *search, size_t row)
{
    const struct reef_springs *springs = search->springs;
    uint32_t start = start_of(springs->row_ends, row);
    double *values = memset(springs->values + start, 0, (springs->row_ends[row] - start) * sizeof *values);
    double diagonal = 0;
    double force = 0;
    for (uint32_t at = start_of(springs->factor_ends, row); at < springs->factor_ends[row]; at++) {
        const struct factor *factor = &springs->factors[at];
        size_t t = factor->number / WIDTH;
        const double *factors = springs->terms[t].factors;
        double own = factors[factor->number % WIDTH];
        double weight = search->stiffness[t] * own;
        diagonal += weight * own;
        force += own * search->pushes[t];
        for (int i = 0; i < WIDTH; i++)
            values[factor->places[i]] += weight * factors[i];
    }
    search->softness[row] = diagonal > 0 ? 1 / diagonal : 0;
    search->forces[row] = force;
}

static void fill_rows(void *context, size_t first, size_t end)
{
    const struct search *search = context;
    const struct reef_springs *springs = search->springs;
    size_t end_row = row_at_weight(springs, springs->factor_ends, end);
    for (size_t row = row_at_weight(springs, springs->factor_ends, first); row < end_row; row++)
        fill_row(search, row);
}

// Puts into `work` the forces that a move in the direction takes. There are two sums, so that each addition
// need not wait for the one before.
static void find_forces(void *context, size_t first, size_t end)
{
    const struct search *search = context;
    const struct reef_springs *springs = search->springs;
    const uint32_t *columns = (const uint32_t *)(void *)springs->columns->data;
    const double *values = springs->values;
    const double *move = search->direction;
    size_t end_row = row_at_weight(springs, springs->row_ends, end);
    for (size_t row = row_at_weight(springs, springs->row_ends, first); row < end_row; row++) {
        double even = 0;
        double odd = 0;
        size_t at = start_of(springs->row_ends, row);
        for (; at + 1 < springs->row_ends[row]; at += 2) {
            even += values[at] * move[columns[at]];
            odd += values[at + 1] * move[columns[at + 1]];
        }
        search->work[row] = even + odd + (at < springs->row_ends[row] ? values[at] * move[columns[at]] : 0);
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

double *reef_springs_move(struct reef_springs *springs, const double *stiffness, const double *pushes,
                          double tolerance, size_t most_steps)
{
    size_t count = springs->unknown_count;
    double *move = g_new0(double, count);
    g_autofree double *direction = g_new0(double, count);
    g_autofree double *work = g_new(double, count);
    g_autofree double *forces = g_new0(double, count);
    g_autofree double *softness = g_new0(double, count);
    struct search search = {springs, stiffness, pushes, forces, softness, direction, work};
    reef_team_share(springs->team, weight_before(springs->factor_ends, count), fill_rows, &search);
    double first_size = 0;
    for (size_t i = 0; i < count; i++)
        first_size += forces[i] * (forces[i] * softness[i]);
    double size = first_size;
    double last_size = 1;
    // Only the lanes write to `work`, so that it stays in their caches.
    for (size_t step = 0; step < most_steps && size > tolerance * tolerance * first_size; step++) {
        for (size_t i = 0; i < count; i++)
            direction[i] = forces[i] * softness[i] + size / last_size * direction[i];
        reef_team_share(springs->team, weight_before(springs->row_ends, count), find_forces, &search);
        double curvature = dot(direction, work, count);
        if (!(curvature > 0))
            break;
        double length = size / curvature;
        last_size = size;
        size = 0;
        for (size_t i = 0; i < count; i++) {
            move[i] += length * direction[i];
            forces[i] -= length * work[i];
            size += forces[i] * (forces[i] * softness[i]);
        }
    }
    return move;
}
