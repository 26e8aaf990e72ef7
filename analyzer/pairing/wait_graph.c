#include "analyzer/pairing/wait_graph.h"

#include "archive/format.h"

#include <glib.h>

enum direction { FORWARD, BACKWARD };

// Edges are chained by index, in both directions.
struct node {
    uint32_t first_edge[2];
    uint32_t awaited;
    enum reef_need need;
};

struct edge {
    uint32_t end[2];
    uint32_t next[2];
};

struct reef_wait_graph {
    GArray *nodes;
    GArray *edges;
};

static struct node *node_at(const struct reef_wait_graph *graph, uint32_t index)
{
    return &g_array_index(graph->nodes, struct node, index);
}

static const struct edge *edge_at(const struct reef_wait_graph *graph, uint32_t index)
{
    return &g_array_index(graph->edges, struct edge, index);
}

struct reef_wait_graph *reef_wait_graph_new(void)
{
    struct reef_wait_graph *graph = g_new(struct reef_wait_graph, 1);
    graph->nodes = g_array_new(FALSE, FALSE, sizeof(struct node));
    graph->edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    return graph;
}

void reef_wait_graph_free(struct reef_wait_graph *graph)
{
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_free(graph);
}

uint32_t reef_wait_graph_add(struct reef_wait_graph *graph, enum reef_need need)
{
    g_array_append_vals(graph->nodes, &(struct node){{REEF_NONE, REEF_NONE}, 0, need}, 1);
    return graph->nodes->len - 1;
}

void reef_wait_graph_link(struct reef_wait_graph *graph, uint32_t waiter, uint32_t awaited)
{
    struct node *from = node_at(graph, waiter);
    struct node *to = node_at(graph, awaited);
    struct edge edge = {{awaited, waiter}, {from->first_edge[FORWARD], to->first_edge[BACKWARD]}};
    from->first_edge[FORWARD] = to->first_edge[BACKWARD] = graph->edges->len;
    from->awaited++;
    g_array_append_val(graph->edges, edge);
}

// Marks the nodes that can go on, and those that they would release in turn.
static void mark_free(const struct reef_wait_graph *graph, bool *is_free)
{
    uint32_t count = graph->nodes->len;
    g_autofree uint32_t *missing = g_new(uint32_t, count);
    g_autofree uint32_t *freed = g_new(uint32_t, count);
    uint32_t freed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        missing[i] = node_at(graph, i)->need == REEF_NEEDS_ALL ? node_at(graph, i)->awaited : 1;
        if (missing[i] == 0)
            freed[freed_count++] = i;
    }
    for (uint32_t i = 0; i < freed_count; i++) {
        is_free[freed[i]] = true;
        for (uint32_t e = node_at(graph, freed[i])->first_edge[BACKWARD]; e != REEF_NONE;
             e = edge_at(graph, e)->next[BACKWARD]) {
            uint32_t waiter = edge_at(graph, e)->end[BACKWARD];
            if (missing[waiter] > 0 && --missing[waiter] == 0)
                freed[freed_count++] = waiter;
        }
    }
}

// Depth first, without recursion: a ring of ranks is as deep as the job is large. Appends the nodes that
// it reaches to `finished`, each after all that it leads to.
static void search(const struct reef_wait_graph *graph, enum direction direction, uint32_t start, bool *seen,
                   GArray *finished)
{
    struct visit {
        uint32_t node;
        uint32_t edge;
    };
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct visit));
    for (uint32_t next = start;;) {
        if (!seen[next])
            g_array_append_vals(path, &(struct visit){next, node_at(graph, next)->first_edge[direction]}, 1);
        seen[next] = true;
        if (path->len == 0)
            return;
        struct visit *visit = &g_array_index(path, struct visit, path->len - 1);
        if (visit->edge == REEF_NONE) {
            g_array_append_val(finished, visit->node);
            g_array_set_size(path, path->len - 1);
        } else {
            next = edge_at(graph, visit->edge)->end[direction];
            visit->edge = edge_at(graph, visit->edge)->next[direction];
        }
    }
}

// Kosaraju's algorithm.
uint32_t *reef_wait_graph_cycles(const struct reef_wait_graph *graph)
{
    uint32_t count = graph->nodes->len;
    uint32_t *components = g_new(uint32_t, count);
    g_autofree bool *seen_forward = g_new0(bool, count);
    g_autofree bool *seen_backward = g_new(bool, count);
    mark_free(graph, seen_forward);
    for (uint32_t i = 0; i < count; i++) {
        seen_backward[i] = seen_forward[i];
        components[i] = REEF_NONE;
    }
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        search(graph, FORWARD, i, seen_forward, order);

    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = order->len; i-- > 0; g_array_set_size(members, 0)) {
        uint32_t root = g_array_index(order, uint32_t, i);
        search(graph, BACKWARD, root, seen_backward, members);
        for (guint j = 0; members->len > 1 && j < members->len; j++)
            components[g_array_index(members, uint32_t, j)] = root;
    }
    return components;
}
