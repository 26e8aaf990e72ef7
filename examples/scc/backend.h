/* The part of the search that runs on one rank's CPU or GPU. */
#pragma once

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each repairs one flaw of the naive program. docs/tutorial.md finds them one by one. */
enum fix {
    FIX_COPIES = 1 << 0,     /* upload all that has arrived at once, not message by message */
    FIX_MESSAGES = 1 << 1,   /* send each rank one message in a step */
    FIX_GENERATION = 1 << 2, /* make the graph on the GPU */
    FIX_ALLOCATION = 1 << 3, /* keep the device's buffers from step to step */
    FIX_BLOCKS = 1 << 4,     /* launch blocks of whole warps */
    FIX_PINNING = 1 << 5,    /* copy from and to pinned memory */
    FIX_WAITING = 1 << 6,    /* do not synchronise after each launch */
};

struct update {
    uint32_t vertex, state;
};

/* A rank has the edges of `count` vertices from `first` on, and the states of all. */
struct share {
    int scale;
    uint32_t vertices, first, count;
    int rank_on_node;
    unsigned fixes;
};

struct part;

struct part *part_create(struct share share);
void part_download(struct part *part, uint32_t *states);
void part_destroy(struct part *part);

/* The open vertices below `pivots` become the pivots. */
void part_choose_pivots(struct part *part, uint32_t pivots);

/* Visits each of the rank's vertices once. Returns those that changed, in host memory, until the next sweep.
 */
const struct update *part_sweep(struct part *part, enum phase phase, uint32_t *count);

/* Host memory for the other ranks' updates. Upload them in any pieces, then apply them. */
struct update *part_inbox(struct part *part);
void part_upload(struct part *part, uint32_t first, uint32_t count);
void part_apply(struct part *part, uint32_t count);

/* Ends the program if there is no memory. */
void *allocate(size_t count, size_t size);

#ifdef __cplusplus
}
#endif
