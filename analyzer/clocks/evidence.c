#include "analyzer/clocks/evidence.h"

#include "analyzer/clocks/findings.h"

// Partners share these places, so that a node that talks to all others costs no more.
enum {
    WINDOWS_PER_STRETCH = 4,
    PLACES_FOR_PARTNERS = 31,
    PLACES_FOR_MEETINGS = REEF_PLACES - PLACES_FOR_PARTNERS
};

// A node's stretch in hand.
struct cursor {
    struct reef_shift_piece piece;
    double windows_a_ns;
    uint32_t stretch;
    bool is_troubled;
    uint8_t window;
    struct reef_contest *contest; // of that window; may be NULL
};

// One lane's part.
struct scan {
    const GPtrArray *estimate;
    struct cursor *cursors;
    uint64_t *violations_at;
    struct reef_findings findings; // the tightest by node, stretch, window and place
};

REEF_APART void move_cursor(const struct scan *scan, uint32_t node, uint64_t ns)
{
    const GArray *shifts = scan->estimate->pdata[node];
    struct reef_shift_piece piece = reef_shift_piece_at(shifts, ns);
    scan->cursors[node] = (struct cursor){piece, WINDOWS_PER_STRETCH / (double)piece.length_ns,
                                          reef_shift_index(shifts, ns), .contest = NULL};
}

REEF_INLINE struct cursor *seek(const struct scan *scan, uint32_t node, uint64_t ns)
{
    if (G_UNLIKELY(!reef_shift_piece_holds(&scan->cursors[node].piece, ns)))
        move_cursor(scan, node, ns);
    return &scan->cursors[node];
}

// The estimate may reach back before the origin.
REEF_INLINE int64_t corrected(const struct scan *scan, uint32_t node, uint64_t ns)
{
    return (int64_t)ns + reef_shift_piece_by(&seek(scan, node, ns)->piece, ns);
}

REEF_INLINE void mark_troubled(struct scan *scan, uint32_t node, uint64_t ns)
{
    if (seek(scan, node, ns)->is_troubled)
        return;
    scan->cursors[node].is_troubled = true;
    reef_findings_trouble(&scan->findings, REEF_KEY(node, scan->cursors[node].stretch));
}

REEF_INLINE struct reef_contest *contest_at(struct scan *scan, uint32_t node, uint64_t ns)
{
    struct cursor *cursor = seek(scan, node, ns);
    uint8_t window = (uint8_t)((double)(ns - cursor->piece.first_ns) * cursor->windows_a_ns);
    if (G_UNLIKELY(!cursor->contest || cursor->window != window)) {
        cursor->contest = reef_contest_for(&scan->findings, REEF_KEY(node, cursor->stretch, window));
        cursor->window = window;
    }
    return cursor->contest;
}

static void see_ordering(void *context, const struct reef_ordering *ordering)
{
    struct scan *scan = context;
    int64_t slack_ns = corrected(scan, ordering->to, ordering->received_ns) -
                       corrected(scan, ordering->from, ordering->sent_ns);
    reef_contest_offer(contest_at(scan, ordering->to, ordering->received_ns),
                       ordering->from % PLACES_FOR_PARTNERS, slack_ns, ordering, sizeof *ordering);
    if (slack_ns < 0) {
        scan->violations_at[ordering->to]++;
        scan->findings.violated_ns += -(uint64_t)slack_ns;
        scan->findings.worst_ns = MAX(scan->findings.worst_ns, -(uint64_t)slack_ns);
        mark_troubled(scan, ordering->from, ordering->sent_ns);
        mark_troubled(scan, ordering->to, ordering->received_ns);
    }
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
    struct scan *scan = context;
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
    reef_contest_offer(contest_at(scan, nodes->node, nodes->left_ns), place, least_ns, nodes,
                       count * sizeof *nodes);
}

static void keep_meeting(struct reef_evidence *evidence, const struct scan *scan,
                         const struct reef_attendance *nodes, size_t count)
{
    uint32_t hub = evidence->node_count + evidence->meetings->len;
    int64_t left_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t ns = corrected(scan, nodes[i].node, nodes[i].left_ns);
        left_ns = MIN(left_ns, ns);
        struct reef_ordering both[] = {{nodes[i].node, hub, nodes[i].entered_ns, 0, false},
                                       {hub, nodes[i].node, 0, nodes[i].left_ns, nodes[i].was_awaited}};
        g_array_append_vals(evidence->orderings, both, G_N_ELEMENTS(both));
    }
    g_array_append_val(evidence->meetings, left_ns);
}

static void keep_tightest(struct reef_evidence *evidence, const struct scan *scan, const GByteArray *listed)
{
    for (struct reef_bytes list = reef_bytes_of(listed); reef_bytes_left(&list) > 0;) {
        struct reef_tightest tightest = reef_take_tightest(&list);
        if (tightest.key.part[REEF_PLACE_PART] >= PLACES_FOR_PARTNERS)
            keep_meeting(evidence, scan, tightest.facts, tightest.size / sizeof(struct reef_attendance));
        else
            g_array_append_vals(evidence->orderings, tightest.facts, 1);
    }
}

static void clear_scan(struct scan *scan)
{
    g_free(scan->cursors);
    g_free(scan->violations_at);
    reef_findings_clear(&scan->findings);
}

// False, with no scan left, if the log broke off.
static bool scan_all(struct reef_ordering_log *log, const GPtrArray *estimate, struct scan *scans)
{
    unsigned lanes = reef_ordering_log_team(log)->lanes;
    g_autofree struct reef_ordering_visitor *visitors = g_new(struct reef_ordering_visitor, lanes);
    for (unsigned i = 0; i < lanes; i++) {
        scans[i] = (struct scan){.estimate = estimate,
                                 .cursors = g_new0(struct cursor, estimate->len),
                                 .violations_at = g_new0(uint64_t, estimate->len)};
        reef_findings_start(&scans[i].findings);
        visitors[i] = (struct reef_ordering_visitor){&scans[i], see_ordering, see_meeting};
    }
    bool is_whole = reef_ordering_log_visit(log, visitors);
    for (unsigned i = 0; !is_whole && i < lanes; i++)
        clear_scan(&scans[i]);
    return is_whole;
}

static void clear_later_scan(void *scans, unsigned lane)
{
    if (lane > 0)
        clear_scan(&((struct scan *)scans)[lane]);
}

// Leaves the sum of all lanes and members in the first.
static void add_up(struct reef_team *team, struct scan *scans)
{
    guint nodes = scans->estimate->len;
    g_autofree struct reef_findings **findings = g_new(struct reef_findings *, team->lanes);
    for (unsigned i = 0; i < team->lanes; i++)
        findings[i] = &scans[i].findings;
    reef_findings_add_up(team, findings, nodes);
    for (unsigned i = 1; i < team->lanes; i++)
        for (guint node = 0; node < nodes; node++)
            scans->violations_at[node] += scans[i].violations_at[node];
    reef_team_run(team, clear_later_scan, scans);
    reef_crew_sum(scans->violations_at, nodes);
}

struct reef_evidence *reef_evidence_gather(struct reef_ordering_log *log, const GPtrArray *estimate)
{
    struct reef_team *team = reef_ordering_log_team(log);
    g_autofree struct scan *scan = g_new0(struct scan, team->lanes);
    while (!scan_all(log, estimate, scan))
        continue;
    add_up(team, scan);

    struct reef_evidence *evidence = g_new(struct reef_evidence, 1);
    *evidence = (struct reef_evidence){.violated_ns = (double)scan->findings.violated_ns,
                                       .worst_ns = scan->findings.worst_ns,
                                       .violations_at = g_steal_pointer(&scan->violations_at),
                                       .troubled = g_hash_table_ref(scan->findings.troubled),
                                       .orderings = g_array_new(FALSE, FALSE, sizeof(struct reef_ordering)),
                                       .node_count = estimate->len,
                                       .meetings = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    for (guint i = 0; i < estimate->len; i++)
        evidence->violations += evidence->violations_at[i];
    for (guint i = 0; i < scan->findings.lists->len; i++)
        keep_tightest(evidence, scan, scan->findings.lists->pdata[i]);
    clear_scan(scan);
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
