/* The part of the solver that runs on one rank's CPU or GPU. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum side { ABOVE, BELOW, SIDES };

/* What the backend asked of a GPU. */
struct device_work {
    long long launches, copies, copy_bytes, memsets;
};

/* A slab is `rows` rows of the grid between two halo rows. Its first and last columns stay fixed. */
struct slab;

/* `values` has (rows + 2) x columns entries. */
struct slab *slab_create(const double *values, int rows, int columns, int rank_on_node);
void slab_download(struct slab *slab, double *values);
struct device_work slab_destroy(struct slab *slab);

/* The slab's outermost row on that side, in host memory, valid until the next step. */
const double *slab_edge(struct slab *slab, enum side side);
/* Host memory for the neighbour's row; slab_commit_halo makes it count for the next step. */
double *slab_halo(struct slab *slab, enum side side);
void slab_commit_halo(struct slab *slab, enum side side);

void slab_step(struct slab *slab);
/* The largest change of a point in the last step. Unlike a sum, it does not depend on the decomposition. */
double slab_residual(struct slab *slab);

#ifdef __cplusplus
}
#endif
