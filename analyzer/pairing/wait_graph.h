// A wait-for graph, and the deadlocks in it.
#ifndef REEF_WAIT_GRAPH_H
#define REEF_WAIT_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

// A node that needs all of no others is free to go on. One that needs any of no others never will.
enum reef_need { REEF_NEEDS_ALL, REEF_NEEDS_ANY };

struct reef_wait_graph;

struct reef_wait_graph *reef_wait_graph_new(void);
void reef_wait_graph_free(struct reef_wait_graph *graph);

// Nodes are numbered from 0 in the order of adding.
uint32_t reef_wait_graph_add(struct reef_wait_graph *graph, enum reef_need need);
void reef_wait_graph_link(struct reef_wait_graph *graph, uint32_t waiter, uint32_t awaited);

// Sets aside all nodes that could still go on, and finds the strongly connected components of the rest.
// Returns each node's component, or REEF_NONE for one on no cycle. Free with g_free.
uint32_t *reef_wait_graph_cycles(const struct reef_wait_graph *graph);

#endif
