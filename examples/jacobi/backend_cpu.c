#include "backend.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct slab {
    size_t rows, columns, bytes;
    double *current, *previous;
};

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory) {
        perror("jacobi");
        exit(EXIT_FAILURE);
    }
    return memory;
}

struct slab *slab_create(const double *values, int rows, int columns, int rank_on_node)
{
    (void)rank_on_node;
    size_t bytes = ((size_t)rows + 2) * columns * sizeof(double);
    struct slab *slab = allocate(sizeof *slab);
    *slab = (struct slab){rows, columns, bytes, allocate(bytes), allocate(bytes)};
    memcpy(slab->current, values, bytes);
    memcpy(slab->previous, values, bytes);
    return slab;
}

void slab_download(struct slab *slab, double *values)
{
    memcpy(values, slab->current, slab->bytes);
}

struct device_work slab_destroy(struct slab *slab)
{
    free(slab->current);
    free(slab->previous);
    free(slab);
    return (struct device_work){0};
}

const double *slab_edge(struct slab *slab, enum side side)
{
    return slab->current + (side == ABOVE ? 1 : slab->rows) * slab->columns;
}

double *slab_halo(struct slab *slab, enum side side)
{
    return slab->current + (side == ABOVE ? 0 : slab->rows + 1) * slab->columns;
}

void slab_commit_halo(struct slab *slab, enum side side)
{
    /* The halo arrived in place. */
    (void)slab;
    (void)side;
}

void slab_step(struct slab *slab)
{
    double *in = slab->current;
    double *out = slab->previous;
    size_t columns = slab->columns;
    for (size_t row = 1; row <= slab->rows; row++)
        for (size_t i = row * columns + 1; i < (row + 1) * columns - 1; i++)
            out[i] = 0.25 * (in[i - columns] + in[i + columns] + in[i - 1] + in[i + 1]);
    slab->current = out;
    slab->previous = in;
}

double slab_residual(struct slab *slab)
{
    double largest = 0;
    for (size_t i = slab->columns; i < (slab->rows + 1) * slab->columns; i++)
        largest = fmax(largest, fabs(slab->current[i] - slab->previous[i]));
    return largest;
}
