/* A made-up directed graph of 2^scale vertices, shaped like the web: half of them form one large component,
 * and the others lie in layers upstream and downstream of it, alone or in small rings.
 *
 * Edge k of a vertex leads where permutation k sends it, so a rank finds a vertex's incoming edges by itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define EVERYWHERE static inline __host__ __device__
#else
#define EVERYWHERE static inline
#endif

#define NO_VERTEX UINT32_MAX

enum { SLOTS = 8, RING = 4, LAYERS = 16, CORE = 4, LAST_CORE_LAYER = 11 };

/* A vertex's neighbours, and NO_VERTEX in the slots that it does not use. */
struct edges {
    uint32_t to[SLOTS];
};

EVERYWHERE uint32_t scramble(uint32_t x)
{
    x = (x ^ x >> 16) * 0x9e3779b1;
    x = (x ^ x >> 15) * 0x85ebca6b;
    return x ^ x >> 16;
}

/* Each step can be undone: the shifts undo themselves, and the factors have inverses modulo 2^32. */
EVERYWHERE uint32_t permute(uint32_t x, int slot, int scale, bool backwards)
{
    uint32_t mask = (1U << scale) - 1;
    int half = (scale + 1) / 2;
    x = (x ^ scramble(slot + (backwards ? SLOTS : 0))) * (backwards ? 0xa5cb9243 : 0x9e3779b1) & mask;
    x ^= x >> half;
    return (x * (backwards ? 0x0e8b2f51 : 0x85ebca6b) ^ scramble(slot + (backwards ? 0 : SLOTS))) & mask;
}

/* Vertex 0 lies in the core. */
EVERYWHERE uint32_t layer_of(uint32_t vertex)
{
    uint32_t layer = (scramble(vertex / RING) + CORE) % LAYERS;
    return layer >= CORE && layer <= LAST_CORE_LAYER ? (uint32_t)CORE : layer;
}

EVERYWHERE struct edges edges_of(uint32_t vertex, int scale, bool incoming)
{
    struct edges edges;
    bool is_in_ring = scramble(vertex / RING) / LAYERS % 4 == 0;
    edges.to[0] = is_in_ring ? vertex / RING * RING + (vertex + (incoming ? RING - 1 : 1)) % RING : NO_VERTEX;
    for (int slot = 1; slot < SLOTS; slot++) {
        uint32_t other = permute(vertex, slot, scale, incoming);
        uint32_t from = layer_of(incoming ? other : vertex);
        uint32_t to = layer_of(incoming ? vertex : other);
        bool exists = other != vertex && (from < to || (from == CORE && to == CORE));
        edges.to[slot] = exists ? other : NO_VERTEX;
    }
    return edges;
}

static inline void make_edges(struct edges *edges, uint32_t first, uint32_t count, int scale, bool incoming)
{
    for (uint32_t i = 0; i < count; i++)
        edges[i] = edges_of(first + i, scale, incoming);
}
