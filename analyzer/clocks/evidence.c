#include "analyzer/clocks/evidence.h"

#include "archive/keyed.h"

// Partners share these places, so that a node that talks to all others costs no more.
enum { WINDOWS_PER_STRETCH = 4, PLACES_FOR_PARTNERS = 31, PLACES_FOR_MEETINGS = 7 };

struct tightest {
    struct reef_key key; // node, stretch, window, place
    bool is_set;
    int64_t slack_ns;
    struct reef_ordering ordering;
    GArray *meeting; // struct reef_attendance, in place of the ordering
};

// A node's stretch in hand.
struct cursor {
    struct reef_shift_piece piece;
    uint32_t stretch;
};

struct scan {
    const GPtrArray *estimate;
    struct reef_evidence *evidence;
    struct cursor *cursors;
    GHashTable *tightest;
};

static void free_tightest(void *tightest)
{
    g_clear_pointer(&((struct tightest *)tightest)->meeting, g_array_unref);
    g_free(tightest);
}

static const struct cursor *seek(const struct scan *scan, uint32_t node, uint64_t ns)
{
    struct cursor *cursor = &scan->cursors[node];
    const GArray *shifts = scan->estimate->pdata[node];
    if (!reef_shift_piece_holds(&cursor->piece, ns))
        *cursor = (struct cursor){reef_shift_piece_at(shifts, ns), reef_shift_index(shifts, ns)};
    return cursor;
}

// The estimate may reach back before the origin.
static int64_t corrected(const struct scan *scan, uint32_t node, uint64_t ns)
{
    return (int64_t)ns + reef_shift_piece_by(&seek(scan, node, ns)->piece, ns);
}

static void mark_troubled(const struct scan *scan, uint32_t node, uint64_t ns)
{
    reef_keyed_ensure(scan->evidence->troubled, REEF_KEY(node, seek(scan, node, ns)->stretch),
                      sizeof(struct reef_key));
}

// NULL if the place holds a tighter one.
static struct tightest *claim(const struct scan *scan, uint32_t node, uint64_t ns, uint32_t place,
                              int64_t slack_ns)
{
    const struct cursor *cursor = seek(scan, node, ns);
    double share = (double)(ns - cursor->piece.first_ns) / (double)cursor->piece.length_ns;
    struct tightest *tightest = reef_keyed_ensure(
        scan->tightest, REEF_KEY(node, cursor->stretch, (uint32_t)(share * WINDOWS_PER_STRETCH), place),
        sizeof *tightest);
    if (tightest->is_set && tightest->slack_ns <= slack_ns)
        return NULL;
    tightest->is_set = true;
    tightest->slack_ns = slack_ns;
    return tightest;
}

// Returns whether it is violated.
static bool weigh(const struct scan *scan, const struct reef_ordering *ordering)
{
    int64_t slack_ns = corrected(scan, ordering->to, ordering->received_ns) -
                       corrected(scan, ordering->from, ordering->sent_ns);
    struct tightest *tightest =
        claim(scan, ordering->to, ordering->received_ns, ordering->from % PLACES_FOR_PARTNERS, slack_ns);
    if (tightest)
        tightest->ordering = *ordering;
    if (slack_ns < 0) {
        scan->evidence->violated_ns -= (double)slack_ns;
        scan->evidence->worst_ns = MAX(scan->evidence->worst_ns, -(uint64_t)slack_ns);
        mark_troubled(scan, ordering->from, ordering->sent_ns);
        mark_troubled(scan, ordering->to, ordering->received_ns);
    }
    return slack_ns < 0;
}

static void see_ordering(void *context, const struct reef_ordering *ordering)
{
    const struct scan *scan = context;
    scan->evidence->violations_at[ordering->to] += weigh(scan, ordering);
}

static const struct reef_attendance *last_to_enter(const struct scan *scan,
                                                   const struct reef_attendance *nodes, uint32_t count,
                                                   int64_t *entered_ns)
{
    const struct reef_attendance *last = nodes;
    *entered_ns = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) {
        int64_t ns = corrected(scan, nodes[i].node, nodes[i].entered_ns);
        last = ns > *entered_ns ? &nodes[i] : last;
        *entered_ns = MAX(*entered_ns, ns);
    }
    return last;
}

static void see_meeting(void *context, const struct reef_attendance *nodes, uint32_t count)
{
    // No correction mends what is out of order within a node.
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].left_ns < nodes[i].entered_ns)
            return;
    const struct scan *scan = context;
    int64_t entered_ns;
    const struct reef_attendance *last = last_to_enter(scan, nodes, count, &entered_ns);
    int64_t least_ns = INT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        int64_t slack_ns = corrected(scan, nodes[i].node, nodes[i].left_ns) - entered_ns;
        least_ns = MIN(least_ns, slack_ns);
        if (slack_ns < 0)
            see_ordering(context, &(struct reef_ordering){last->node, nodes[i].node, last->entered_ns,
                                                          nodes[i].left_ns, false});
    }
    uint32_t place = PLACES_FOR_PARTNERS + (count + nodes[count - 1].node) % PLACES_FOR_MEETINGS;
    struct tightest *tightest = claim(scan, nodes->node, nodes->left_ns, place, least_ns);
    if (!tightest)
        return;
    if (!tightest->meeting)
        tightest->meeting = g_array_new(FALSE, FALSE, sizeof *nodes);
    g_array_append_vals(g_array_set_size(tightest->meeting, 0), nodes, count);
}

static void keep_meeting(const struct scan *scan, const GArray *meeting)
{
    struct reef_evidence *evidence = scan->evidence;
    const struct reef_attendance *nodes = (const struct reef_attendance *)meeting->data;
    uint32_t hub = evidence->node_count + evidence->meetings->len;
    int64_t left_ns = INT64_MAX;
    for (guint i = 0; i < meeting->len; i++) {
        int64_t ns = corrected(scan, nodes[i].node, nodes[i].left_ns);
        left_ns = MIN(left_ns, ns);
        struct reef_ordering both[] = {{nodes[i].node, hub, nodes[i].entered_ns, 0, false},
                                       {hub, nodes[i].node, 0, nodes[i].left_ns, nodes[i].was_awaited}};
        g_array_append_vals(evidence->orderings, both, G_N_ELEMENTS(both));
    }
    g_array_append_val(evidence->meetings, left_ns);
}

struct reef_evidence *reef_evidence_gather(struct reef_ordering_log *log, const GPtrArray *estimate)
{
    struct reef_evidence *evidence = g_new(struct reef_evidence, 1);
    *evidence = (struct reef_evidence){.violations_at = g_new0(uint64_t, estimate->len),
                                       .troubled = reef_keyed_new(g_free),
                                       .orderings = g_array_new(FALSE, FALSE, sizeof(struct reef_ordering)),
                                       .node_count = estimate->len,
                                       .meetings = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    g_autofree struct cursor *cursors = g_new0(struct cursor, estimate->len);
    g_autoptr(GHashTable) all = reef_keyed_new(free_tightest);
    struct scan scan = {estimate, evidence, cursors, all};
    reef_ordering_log_visit(log, &(struct reef_ordering_visitor){&scan, see_ordering, see_meeting});
    for (guint i = 0; i < estimate->len; i++)
        evidence->violations += evidence->violations_at[i];

    g_autoptr(GPtrArray) sorted = reef_keyed_sorted(all);
    for (guint i = 0; i < sorted->len; i++) {
        const struct tightest *tightest = sorted->pdata[i];
        if (tightest->meeting)
            keep_meeting(&scan, tightest->meeting);
        else
            g_array_append_val(evidence->orderings, tightest->ordering);
    }
    return evidence;
}

void reef_evidence_free(struct reef_evidence *evidence)
{
    g_free(evidence->violations_at);
    g_hash_table_unref(evidence->troubled);
    g_array_unref(evidence->orderings);
    g_array_unref(evidence->meetings);
    g_free(evidence);
}

static int64_t time_at(const struct reef_evidence *evidence, const GPtrArray *estimate, uint32_t node,
                       uint64_t ns)
{
    return node < evidence->node_count
               ? (int64_t)ns + reef_shift_by(estimate->pdata[node], ns)
               : g_array_index(evidence->meetings, int64_t, node - evidence->node_count);
}

int64_t reef_slack_of(const struct reef_evidence *evidence, const GPtrArray *estimate,
                      const struct reef_ordering *ordering)
{
    return time_at(evidence, estimate, ordering->to, ordering->received_ns) -
           time_at(evidence, estimate, ordering->from, ordering->sent_ns);
}
