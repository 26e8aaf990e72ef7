/* What one vertex does in each phase.
 *
 * A vertex's state is its component, named after the lowest vertex in it, or else OPEN plus the lowest pivot
 * that reaches it. States only ever fall, so it does no harm to see a neighbour's state early or late. */
#pragma once

#include "graph.h"

#define OPEN 0x80000000U
#define UNREACHED UINT32_MAX

enum phase { TRIM, FORWARD, BACKWARD };

EVERYWHERE uint32_t state_at_start(uint32_t vertex, uint32_t state, uint32_t pivots)
{
    if (state < OPEN)
        return state;
    return vertex < pivots ? OPEN + vertex : UNREACHED;
}

EVERYWHERE bool any_is_open(const struct edges *edges, const uint32_t *states)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (edges->to[slot] != NO_VERTEX && states[edges->to[slot]] >= OPEN)
            return true;
    return false;
}

/* A vertex that no open one leads to, or that leads to none, is a component by itself. */
EVERYWHERE uint32_t trimmed(uint32_t vertex, const struct edges *in, const struct edges *out,
                            const uint32_t *states)
{
    return any_is_open(in, states) && any_is_open(out, states) ? states[vertex] : vertex;
}

EVERYWHERE uint32_t reached_forward(uint32_t vertex, const struct edges *in, const uint32_t *states)
{
    uint32_t lowest = states[vertex];
    for (int slot = 0; slot < SLOTS; slot++) {
        uint32_t state = in->to[slot] == NO_VERTEX ? UNREACHED : states[in->to[slot]];
        if (state >= OPEN && state < lowest)
            lowest = state;
    }
    return lowest;
}

/* A vertex that its pivot reaches, and that leads back to the pivot, is in the pivot's component. */
EVERYWHERE uint32_t reached_backward(uint32_t vertex, const struct edges *out, const uint32_t *states)
{
    uint32_t pivot = states[vertex] - OPEN;
    bool leads_back = pivot == vertex;
    for (int slot = 0; slot < SLOTS && !leads_back && states[vertex] != UNREACHED; slot++)
        leads_back = out->to[slot] != NO_VERTEX && states[out->to[slot]] == pivot;
    return leads_back ? pivot : states[vertex];
}

EVERYWHERE uint32_t next_state(enum phase phase, uint32_t vertex, const struct edges *in,
                               const struct edges *out, const uint32_t *states)
{
    if (states[vertex] < OPEN)
        return states[vertex];
    if (phase == TRIM)
        return trimmed(vertex, in, out, states);
    return phase == FORWARD ? reached_forward(vertex, in, states) : reached_backward(vertex, out, states);
}
