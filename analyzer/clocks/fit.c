// Any clocks that keep every ordering are possible. The likeliest are those by which a rank that waited for a
// message got it soon after it was sent, and ranks that waited in a collective left it together.
#include "analyzer/clocks/fit.h"

#include "analyzer/clocks/mend.h"

#include <math.h>

#define LEAST_LATENCY_NS 1e3 // as a receiver that waited sees it
#define UNAWAITED_DELAY 200  // in latencies
#define USUAL_SHARE_OF_WORST 0.125
#define USUAL_DRIFT 5e-5
#define MOST_LIKELY_DRIFT 3e-4
#define ROUNDING_NS 2
#define MENDABLE_NS 3000
#define SOFTER_WALL 3e-2
#define WALL 1.0
#define FIRMER_WALL 1e3
#define FARTHEST_MOVE_NS 2e18
enum { LEAST_TERMS_TO_SHARE = 8192 };

// The unknowns are the changes of all shifts, and then those of the meetings' times.
struct fit {
    const GPtrArray *estimate;
    const struct reef_evidence *evidence;
    uint32_t reference;
    const GArray *walls;
    uint32_t *first_unknown; // by node, and then of the meetings
    GArray *terms;
    double latency_ns;
};

// Fills two of a term's places with a node's shift at that time.
static void add_shift(const struct fit *fit, struct reef_term *term, int place, uint32_t node, uint64_t ns,
                      double sign)
{
    uint32_t nodes = fit->estimate->len;
    if (node >= nodes) {
        term->unknowns[place] = fit->first_unknown[nodes] + node - nodes;
        term->factors[place] = sign;
    } else if (node != fit->reference) {
        const GArray *shifts = fit->estimate->pdata[node];
        guint stretch = MIN(reef_shift_index(shifts, ns), shifts->len - 2);
        const struct reef_shift *from = &g_array_index(shifts, struct reef_shift, stretch);
        double share = (double)(CLAMP(ns, from->at_ns, from[1].at_ns) - from->at_ns) /
                       (double)(from[1].at_ns - from->at_ns);
        for (int i = 0; i < 2; i++) {
            term->unknowns[place + i] = fit->first_unknown[node] + stretch + (uint32_t)i;
            term->factors[place + i] = sign * (i ? share : 1 - share);
        }
    }
}

static struct reef_term term_of(const struct fit *fit, const struct reef_ordering *ordering, bool was_awaited)
{
    struct reef_term term = {
        .constant = (double)(reef_slack_of(fit->evidence, fit->estimate, ordering) - ROUNDING_NS),
        .cost_above = 1 / (fit->latency_ns * (was_awaited ? 1 : UNAWAITED_DELAY)),
        .cost_below = WALL};
    add_shift(fit, &term, 0, ordering->to, ordering->received_ns, 1);
    add_shift(fit, &term, 2, ordering->from, ordering->sent_ns, -1);
    return term;
}

// The terms begin with those of the evidence's orderings, and then of the walls.
static void set_ordering_terms(void *context, size_t first, size_t end)
{
    const struct fit *fit = context;
    const GArray *orderings = fit->evidence->orderings;
    for (size_t i = first; i < end; i++) {
        bool is_wall = i >= orderings->len;
        const struct reef_ordering *ordering =
            is_wall ? &g_array_index(fit->walls, struct reef_ordering, i - orderings->len)
                    : &g_array_index(orderings, struct reef_ordering, i);
        g_array_index(fit->terms, struct reef_term, i) =
            term_of(fit, ordering, !is_wall && ordering->was_awaited);
    }
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double median_of(const GPtrArray *estimate, double (*measure)(const GArray *shifts))
{
    g_autofree double *values = g_new(double, estimate->len);
    for (guint node = 0; node < estimate->len; node++)
        values[node] = measure(estimate->pdata[node]);
    return median(values, estimate->len);
}

// On a slow network or a crowded node, "soon" is later, and says less.
static double usual_latency_ns(const struct reef_evidence *evidence, const GPtrArray *estimate)
{
    g_autofree double *slacks = g_new(double, evidence->orderings->len);
    size_t count = 0;
    for (guint i = 0; i < evidence->orderings->len; i++) {
        const struct reef_ordering *ordering = &g_array_index(evidence->orderings, struct reef_ordering, i);
        if (ordering->was_awaited)
            slacks[count++] = (double)reef_slack_of(evidence, estimate, ordering);
    }
    return fmax(LEAST_LATENCY_NS, count > 0 ? median(slacks, count) / 2 : 0);
}

static double first_shift(const GArray *shifts)
{
    return (double)g_array_index(shifts, struct reef_shift, 0).by_ns;
}

static double last_shift(const GArray *shifts)
{
    return (double)g_array_index(shifts, struct reef_shift, shifts->len - 1).by_ns;
}

// A clock never runs backwards, which only a short stretch could be tempted to.
static void expect_slopes(const struct fit *fit, uint32_t node, double usual_slope)
{
    const GArray *shifts = fit->estimate->pdata[node];
    const struct reef_shift *shift = (const struct reef_shift *)shifts->data;
    uint32_t unknown = fit->first_unknown[node];
    for (guint i = 1; i < shifts->len; i++, shift++, unknown++) {
        double length = (double)(shift[1].at_ns - shift->at_ns);
        double rise = (double)(shift[1].by_ns - shift->by_ns);
        double cost = 1 / (USUAL_DRIFT * length + 1);
        struct reef_term near_usual = {
            {unknown, unknown + 1}, {-1, 1}, rise - usual_slope * length, cost, cost};
        struct reef_term forwards = {{unknown, unknown + 1}, {-1, 1}, rise + length, 1 / length, FIRMER_WALL};
        g_array_append_val(fit->terms, near_usual);
        if (shifts->len > 2)
            g_array_append_val(fit->terms, forwards);
    }
}

// Mere likelihood must not make a drift that no crystal has; a violation may.
static void limit_drift(const struct fit *fit, uint32_t node, double usual_slope)
{
    const GArray *shifts = fit->estimate->pdata[node];
    const struct reef_shift *first = (const struct reef_shift *)shifts->data;
    double length = (double)(first[shifts->len - 1].at_ns - first->at_ns);
    double excess = (reef_mean_slope(shifts) - usual_slope) * length;
    for (int sign = -1; sign <= 1; sign += 2) {
        struct reef_term limit = {{fit->first_unknown[node], fit->first_unknown[node + 1] - 1},
                                  {-sign, sign},
                                  MOST_LIKELY_DRIFT * length + sign * excess,
                                  1 / length,
                                  SOFTER_WALL};
        g_array_append_val(fit->terms, limit);
    }
}

// Where the evidence says little, a clock agrees with most others as it was recorded: the more so, the
// smaller the violations were.
static void add_expectations(const struct fit *fit, uint64_t worst_found_ns, bool is_first)
{
    double usual_first = median_of(fit->estimate, first_shift);
    double usual_last = median_of(fit->estimate, last_shift);
    double usual_slope = median_of(fit->estimate, reef_mean_slope);
    double cost = 1 / ((double)worst_found_ns * USUAL_SHARE_OF_WORST + LEAST_LATENCY_NS);
    for (guint node = 0; node < fit->estimate->len; node++) {
        if (node == fit->reference)
            continue;
        const GArray *shifts = fit->estimate->pdata[node];
        struct reef_term ends[] = {
            {{fit->first_unknown[node]}, {1}, first_shift(shifts) - usual_first, cost, cost},
            {{fit->first_unknown[node + 1] - 1}, {1}, last_shift(shifts) - usual_last, cost, cost}};
        g_array_append_vals(fit->terms, ends, G_N_ELEMENTS(ends));
        expect_slopes(fit, node, usual_slope);
        if (!is_first)
            limit_drift(fit, node, usual_slope);
    }
}

static void move_shifts(GArray *shifts, const double *changes)
{
    struct reef_shift *shift = (struct reef_shift *)shifts->data;
    for (guint i = 0; i < shifts->len; i++) {
        double by_ns = (double)shift[i].by_ns + changes[i];
        if (fabs(by_ns) < FARTHEST_MOVE_NS)
            shift[i].by_ns += llround(changes[i]);
        if (i > 0)
            shift[i].by_ns =
                MAX(shift[i].by_ns, shift[i - 1].by_ns - (int64_t)(shift[i].at_ns - shift[i - 1].at_ns) + 1);
    }
}

bool reef_fit_clocks(const struct reef_fitting *fitting, GPtrArray *estimate,
                     const struct reef_evidence *evidence)
{
    bool is_first = fitting->fits == 0;
    g_autofree uint32_t *first_unknown = g_new0(uint32_t, estimate->len + 1);
    for (guint node = 0; node < estimate->len; node++)
        first_unknown[node + 1] = first_unknown[node] + ((const GArray *)estimate->pdata[node])->len;
    enum { MOST_EXPECTATIONS_A_SHIFT = 3 };
    guint ordering_terms = evidence->orderings->len + fitting->walls->len;
    g_autoptr(GArray) terms =
        g_array_sized_new(FALSE, FALSE, sizeof(struct reef_term),
                          ordering_terms + MOST_EXPECTATIONS_A_SHIFT * first_unknown[estimate->len]);
    struct fit fit = {estimate,
                      evidence,
                      fitting->reference,
                      fitting->walls,
                      first_unknown,
                      g_array_set_size(terms, ordering_terms),
                      is_first ? LEAST_LATENCY_NS : usual_latency_ns(evidence, estimate)};
    struct reef_team *team = ordering_terms >= LEAST_TERMS_TO_SHARE ? fitting->team : NULL;
    reef_team_share(team, ordering_terms, set_ordering_terms, &fit);
    add_expectations(&fit, fitting->worst_found_ns, is_first);

    const struct reef_term *all = (const struct reef_term *)terms->data;
    size_t unknowns = first_unknown[estimate->len] + evidence->meetings->len;
    g_autofree double *changes = fitting->may_mend && evidence->worst_ns <= MENDABLE_NS
                                     ? reef_mend(all, ordering_terms, unknowns)
                                     : NULL;
    if (!changes)
        changes = reef_balance(team, all, terms->len, unknowns, is_first);
    for (guint node = 0; node < estimate->len; node++)
        move_shifts(estimate->pdata[node], changes + first_unknown[node]);
    for (guint i = 0; i < ordering_terms; i++)
        if (all[i].constant + reef_term_product(&all[i], changes) < -ROUNDING_NS)
            return false;
    return true;
}
