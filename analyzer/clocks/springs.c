#include "analyzer/clocks/springs.h"

#include <glib.h>

enum { WIDTH = REEF_TERM_UNKNOWNS };

// The matrix has a row for each unknown, with the columns of those that share a term with it.
struct reef_springs {
    const struct reef_term *terms;
    size_t term_count;
    size_t unknown_count;
    uint32_t *row_ends;
    GArray *columns;                  // uint32_t
    double *values;                   // as many
    uint32_t (*places)[WIDTH][WIDTH]; // among those, by term
};

// The factors that are not 0, each as its term times WIDTH plus its place there, in the order of their
// unknowns. `ends` tells where those of each unknown end.
static uint32_t *factors_by_unknown(const struct reef_springs *springs, uint32_t *ends)
{
    for (size_t i = 0; i < springs->term_count * WIDTH; i++)
        ends[springs->terms[i / WIDTH].unknowns[i % WIDTH]] +=
            springs->terms[i / WIDTH].factors[i % WIDTH] != 0;
    uint32_t count = 0;
    for (size_t unknown = 0; unknown < springs->unknown_count; unknown++) {
        uint32_t own = ends[unknown];
        ends[unknown] = count;
        count += own;
    }
    uint32_t *factors = g_new0(uint32_t, count);
    for (size_t i = 0; i < springs->term_count * WIDTH; i++)
        if (springs->terms[i / WIDTH].factors[i % WIDTH] != 0)
            factors[ends[springs->terms[i / WIDTH].unknowns[i % WIDTH]]++] = (uint32_t)i;
    return factors;
}

static void lay_out(struct reef_springs *springs)
{
    g_autofree uint32_t *factor_ends = g_new0(uint32_t, springs->unknown_count);
    g_autofree uint32_t *factors = factors_by_unknown(springs, factor_ends);
    g_autofree uint32_t *latest_end = g_new0(uint32_t, springs->unknown_count); // of an entry in that column
    for (uint32_t row = 0, at = 0; row < springs->unknown_count; row++) {
        uint32_t row_start = springs->columns->len;
        for (; at < factor_ends[row]; at++) {
            const struct reef_term *term = &springs->terms[factors[at] / WIDTH];
            for (int i = 0; i < WIDTH; i++) {
                if (term->factors[i] == 0)
                    continue;
                uint32_t column = term->unknowns[i];
                if (latest_end[column] <= row_start)
                    latest_end[column] = g_array_append_val(springs->columns, column)->len;
                springs->places[factors[at] / WIDTH][factors[at] % WIDTH][i] = latest_end[column] - 1;
            }
        }
        springs->row_ends[row] = springs->columns->len;
    }
}

struct reef_springs *reef_springs_new(const struct reef_term *terms, size_t term_count, size_t unknown_count)
{
    struct reef_springs *springs = g_new(struct reef_springs, 1);
    *springs = (struct reef_springs){terms,
                                     term_count,
                                     unknown_count,
                                     g_new(uint32_t, unknown_count),
                                     g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                     .places = g_malloc0_n(term_count, sizeof *springs->places)};
    lay_out(springs);
    springs->values = g_new(double, MAX(springs->columns->len, 1));
    return springs;
}

void reef_springs_free(struct reef_springs *springs)
{
    g_free(springs->places);
    g_free(springs->values);
    g_array_unref(springs->columns);
    g_free(springs->row_ends);
    g_free(springs);
}

// Returns the reciprocals of the matrix's diagonal, and 0 for an unknown that has no spring.
static double *fill_matrix(struct reef_springs *springs, const double *stiffness)
{
    double *diagonal = g_new0(double, springs->unknown_count);
    memset(springs->values, 0, springs->columns->len * sizeof *springs->values);
    for (size_t t = 0; t < springs->term_count; t++) {
        const struct reef_term *term = &springs->terms[t];
        for (int row = 0; row < WIDTH; row++) {
            double weight = stiffness[t] * term->factors[row];
            diagonal[term->unknowns[row]] += weight * term->factors[row];
            for (int column = 0; column < WIDTH; column++)
                if (weight != 0 && term->factors[column] != 0)
                    springs->values[springs->places[t][row][column]] += weight * term->factors[column];
        }
    }
    for (size_t i = 0; i < springs->unknown_count; i++)
        diagonal[i] = diagonal[i] > 0 ? 1 / diagonal[i] : 0;
    return diagonal;
}

// Two sums, so that each addition need not wait for the one before.
static void find_forces(const struct reef_springs *springs, const double *move, double *forces)
{
    const uint32_t *columns = (const uint32_t *)(void *)springs->columns->data;
    const double *values = springs->values;
    for (size_t row = 0, at = 0; row < springs->unknown_count; at = springs->row_ends[row++]) {
        double even = 0;
        double odd = 0;
        for (; at + 1 < springs->row_ends[row]; at += 2) {
            even += values[at] * move[columns[at]];
            odd += values[at + 1] * move[columns[at + 1]];
        }
        forces[row] = even + odd + (at < springs->row_ends[row] ? values[at] * move[columns[at]] : 0);
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

double *reef_springs_move(struct reef_springs *springs, const double *stiffness, double *forces,
                          double tolerance, size_t most_steps)
{
    size_t count = springs->unknown_count;
    double *move = g_new0(double, count);
    g_autofree double *direction = g_new0(double, count);
    g_autofree double *work = g_new(double, count);
    g_autofree double *softness = fill_matrix(springs, stiffness);
    double first_size = 0;
    double last_size = 1;
    for (size_t step = 0; step < most_steps; step++) {
        double size = 0;
        for (size_t i = 0; i < count; i++)
            size += forces[i] * (work[i] = forces[i] * softness[i]);
        first_size = step == 0 ? size : first_size;
        if (size <= tolerance * tolerance * first_size)
            break;
        for (size_t i = 0; i < count; i++)
            direction[i] = work[i] + size / last_size * direction[i];
        find_forces(springs, direction, work);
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
