// A node's clock can be put back by the least slack on any chain of orderings that leads to it from the
// reference, and forward by that on the way back. These are shortest paths.
#include "analyzer/clocks/evidence.h"

#include "archive/keyed.h"
#include "archive/parallel.h"

struct edge {
    uint32_t target;
    uint32_t next; // of the same node, plus one
    uint64_t slack_ns;
};

static int by_distance(const void *left, const void *right, void *distances)
{
    const uint64_t *of = distances;
    guint a = GPOINTER_TO_UINT(left);
    guint b = GPOINTER_TO_UINT(right);
    return of[a] != of[b] ? reef_compare(of[a], of[b]) : reef_compare(a, b);
}

static uint64_t *distances_from(const struct reef_evidence *evidence, const GPtrArray *estimate,
                                uint32_t reference, bool backwards)
{
    uint32_t count = evidence->node_count + evidence->meetings->len;
    g_autofree uint32_t *first_edge = g_new0(uint32_t, count);
    g_autofree struct edge *edges = g_new(struct edge, evidence->orderings->len);
    for (guint i = 0; i < evidence->orderings->len; i++) {
        const struct reef_ordering *ordering = &g_array_index(evidence->orderings, struct reef_ordering, i);
        uint32_t *first = &first_edge[backwards ? ordering->to : ordering->from];
        int64_t slack_ns = reef_slack_of(evidence, estimate, ordering);
        edges[i] = (struct edge){backwards ? ordering->from : ordering->to, *first, (uint64_t)ABS(slack_ns)};
        *first = i + 1;
    }

    uint64_t *distances = g_new0(uint64_t, count);
    for (uint32_t node = 0; node < count; node++)
        distances[node] = node == reference ? 0 : REEF_UNBOUNDED;
    g_autoptr(GSequence) frontier = g_sequence_new(NULL);
    g_autofree GSequenceIter **places = g_new0(GSequenceIter *, count);
    g_sequence_append(frontier, GUINT_TO_POINTER(reference));
    while (!g_sequence_is_empty(frontier)) {
        guint node = GPOINTER_TO_UINT(g_sequence_get(g_sequence_get_begin_iter(frontier)));
        g_sequence_remove(g_sequence_get_begin_iter(frontier));
        for (uint32_t i = first_edge[node]; i > 0; i = edges[i - 1].next) {
            const struct edge *edge = &edges[i - 1];
            uint64_t distance;
            if (!g_uint64_checked_add(&distance, distances[node], edge->slack_ns) ||
                distance >= distances[edge->target])
                continue;
            g_clear_pointer(&places[edge->target], g_sequence_remove);
            distances[edge->target] = distance;
            places[edge->target] =
                g_sequence_insert_sorted(frontier, GUINT_TO_POINTER(edge->target), by_distance, distances);
        }
    }
    return distances;
}

struct search {
    const struct reef_evidence *evidence;
    const GPtrArray *estimate;
    uint32_t reference;
    uint64_t *distances[2]; // by whether they are taken backwards
};

static void search_one_way(void *context, void *worker, struct reef_reading *reading, uint32_t backwards)
{
    (void)worker;
    (void)reading;
    struct search *search = context;
    search->distances[backwards] =
        distances_from(search->evidence, search->estimate, search->reference, backwards);
}

uint64_t *reef_uncertainties(const struct reef_evidence *evidence, const GPtrArray *estimate,
                             uint32_t reference, unsigned threads)
{
    struct search search = {evidence, estimate, reference, {NULL}};
    reef_for_each_task(NULL, threads, G_N_ELEMENTS(search.distances),
                       &(struct reef_parallel_job){&search, .work = search_one_way});
    uint64_t *back = search.distances[false];
    g_autofree uint64_t *forward = search.distances[true];
    for (uint32_t node = 0; node < evidence->node_count; node++)
        back[node] = MAX(back[node], forward[node]);
    return back;
}
