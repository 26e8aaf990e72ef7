#pragma once

#include "graph.h"

/* Tarjan's serial algorithm. Stores for each vertex the lowest vertex of its component. */
void tarjan(const struct edges *out, uint32_t vertices, uint32_t *components);
