#include "analyzer/clocks/correct.h"

#include "analyzer/clocks/fit.h"
#include "archive/keyed.h"
#include "archive/parallel.h"
#include "archive/parcel.h"
#include "archive/progress.h"
#include "archive/retime.h"

enum {
    LEAST_FITS = 2, // the first works on evidence that wrong clocks chose
    MOST_FITS = 40,
    MOST_FITS_WITHOUT_GAIN = 5,
    MOST_SHIFTS_ADDED = 1 << 16,
    SHORTEST_STRETCH_NS = 100000,
    BOLDNESS_MUST_GAIN = 8, // else the trace pairs wrongly, and moving or bending its clocks only spoils it
};
#define WORTHWHILE 0.9

struct attempt {
    GPtrArray *estimate;
    struct reef_evidence *evidence;
    guint shifts_added;
    bool is_fitted;
    bool is_too_stiff; // to satisfy even the evidence that it was fitted to
};

static GPtrArray *estimate_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

// No shift, from each node's first event to its last.
static GPtrArray *first_estimate(const struct reef_trace *trace)
{
    GPtrArray *estimate = estimate_new();
    const struct reef_shift ends[] = {{UINT64_MAX, 0}, {0, 0}};
    for (guint node = 0; node < trace->nodes->len; node++)
        g_ptr_array_add(estimate, g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *ends), ends, 2));
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        struct reef_shift *own = (struct reef_shift *)((GArray *)estimate->pdata[process->node])->data;
        own[0].at_ns = MIN(own[0].at_ns, process->begin_ns);
        own[1].at_ns = MAX(own[1].at_ns, process->end_ns + 1);
    }
    for (guint node = 0; node < estimate->len; node++) {
        struct reef_shift *own = (struct reef_shift *)((GArray *)estimate->pdata[node])->data;
        if (own[1].at_ns == 0) { // its processes were left out
            own[0].at_ns = 0;
            own[1].at_ns = 1;
        }
    }
    return estimate;
}

// The same times. If the last was too stiff, its troubled stretches are halved, so that the drift may change
// there.
static struct attempt follow(const struct attempt *last)
{
    struct attempt next = {.estimate = estimate_new(), .shifts_added = last->shifts_added, .is_fitted = true};
    for (guint node = 0; node < last->estimate->len; node++) {
        const GArray *before = last->estimate->pdata[node];
        GArray *after = g_array_new(FALSE, FALSE, sizeof(struct reef_shift));
        g_ptr_array_add(next.estimate, after);
        for (guint i = 0; i < before->len; i++) {
            const struct reef_shift *shift = &g_array_index(before, struct reef_shift, i);
            g_array_append_vals(after, shift, 1);
            if (!last->is_too_stiff || i + 1 == before->len ||
                shift[1].at_ns - shift->at_ns < 2 * SHORTEST_STRETCH_NS ||
                !reef_keyed_find(last->evidence->troubled, REEF_KEY(node, i)))
                continue;
            uint64_t middle_ns = shift->at_ns + (shift[1].at_ns - shift->at_ns) / 2;
            struct reef_shift middle = {middle_ns, reef_shift_by(before, middle_ns)};
            g_array_append_val(after, middle);
            next.shifts_added++;
        }
    }
    return next;
}

static void drop(const struct attempt *attempt)
{
    g_ptr_array_unref(attempt->estimate);
    reef_evidence_free(attempt->evidence);
}

// What one estimate violated, no later one may.
static void add_walls(GArray *walls, const struct attempt *attempt)
{
    const struct reef_evidence *evidence = attempt->evidence;
    for (guint i = 0; i < evidence->orderings->len; i++) {
        const struct reef_ordering *ordering = &g_array_index(evidence->orderings, struct reef_ordering, i);
        if (MAX(ordering->from, ordering->to) < evidence->node_count &&
            reef_slack_of(evidence, attempt->estimate, ordering) < 0)
            g_array_append_vals(walls, ordering, 1);
    }
}

static bool is_better(const struct attempt *attempt, const struct attempt *best)
{
    bool is_bolder = !best->is_fitted || (attempt->shifts_added > 0 && best->shifts_added == 0);
    return attempt->evidence->violations == 0 ||
           attempt->evidence->violated_ns * (is_bolder ? BOLDNESS_MUST_GAIN : 1) <
               best->evidence->violated_ns;
}

// Only the chief fits, since the members' libraries of mathematics may round differently.
static void fit(struct reef_fitting *fitting, struct attempt *attempt, const struct reef_evidence *evidence)
{
    GByteArray *parcel = g_byte_array_new();
    if (reef_is_chief()) {
        reef_put_number(parcel, reef_fit_clocks(fitting, attempt->estimate, evidence));
        for (guint node = 0; node < attempt->estimate->len; node++)
            reef_put_array(parcel, attempt->estimate->pdata[node]);
    }
    fitting->fits++;
    g_autoptr(GByteArray) fitted = reef_crew_broadcast(REEF_CHIEF, parcel);
    struct reef_bytes bytes = reef_bytes_of(fitted);
    attempt->is_too_stiff = !reef_take_number(&bytes);
    for (guint node = 0; node < attempt->estimate->len; node++)
        reef_take_array(&bytes, g_array_set_size(attempt->estimate->pdata[node], 0));
}

// False if the stretches cannot be halved any further.
static bool try_next(struct reef_ordering_log *log, struct reef_fitting *fitting, const struct attempt *last,
                     struct attempt *next)
{
    *next = follow(last);
    bool is_stuck =
        last->is_too_stiff && last->evidence->violations > 0 && next->shifts_added == last->shifts_added;
    if (is_stuck || next->shifts_added > MOST_SHIFTS_ADDED) {
        g_ptr_array_unref(next->estimate);
        return false;
    }
    fitting->may_mend = fitting->fits >= LEAST_FITS && !last->is_too_stiff;
    fit(fitting, next, last->evidence);
    next->evidence = reef_evidence_gather(log, next->estimate);
    add_walls(fitting->walls, next);
    return true;
}

// Takes over `best`, and returns the best.
static struct attempt improve(struct reef_ordering_log *log, uint32_t reference, struct attempt best,
                              unsigned threads)
{
    g_autoptr(GArray) walls = g_array_new(FALSE, FALSE, sizeof(struct reef_ordering));
    struct reef_team *readers = reef_ordering_log_team(log);
    unsigned lanes = reef_threads_of_chief(threads);
    struct reef_team *fitters = lanes > threads ? reef_team_new(lanes) : NULL;
    struct reef_fitting fitting = {
        fitters ? fitters : readers, reference, best.evidence->worst_ns, walls, 0, false};
    struct attempt last = best;
    double least_ns = best.evidence->violated_ns;
    unsigned gained_at = 0;
    for (struct attempt next; (last.evidence->violations > 0 || fitting.fits < LEAST_FITS) &&
                              fitting.fits < MIN(MOST_FITS, gained_at + MOST_FITS_WITHOUT_GAIN) &&
                              try_next(log, &fitting, &last, &next);) {
        if (last.estimate != best.estimate)
            drop(&last);
        last = next;
        if (is_better(&last, &best)) {
            drop(&best);
            best = last;
        }
        if (last.evidence->violated_ns < WORTHWHILE * least_ns) {
            least_ns = last.evidence->violated_ns;
            gained_at = fitting.fits;
        }
    }
    if (last.estimate != best.estimate)
        drop(&last);
    g_clear_pointer(&fitters, reef_team_free);
    return best;
}

static void describe(struct reef_trace *trace, uint32_t reference, const struct attempt *attempt,
                     unsigned threads)
{
    g_autofree uint64_t *uncertainties = reef_is_chief()
                                             ? reef_uncertainties(attempt->evidence, attempt->estimate,
                                                                  reference, reef_threads_of_chief(threads))
                                             : g_new0(uint64_t, trace->nodes->len);
    reef_crew_max(uncertainties, trace->nodes->len);
    for (guint node = 0; node < trace->nodes->len; node++) {
        const GArray *shifts = attempt->estimate->pdata[node];
        double slope = reef_mean_slope(shifts);
        struct reef_skew *skew = &reef_node_at(trace, node)->skew;
        skew->offset_ns = -g_array_index(shifts, struct reef_shift, 0).by_ns;
        skew->drift = slope == 0 ? 0 : -slope / (1 + slope);
        skew->pieces = node == reference ? 1 : shifts->len - 1;
        skew->uncertainty_ns = uncertainties[node];
        skew->violations_left = attempt->evidence->violations_at[node];
    }
    struct reef_loss loss = {REEF_NONE, "clock_violations", attempt->evidence->violations,
                             "messages and collectives still end before they began on another node; "
                             "no correction of the clocks was found for them",
                             false};
    if (loss.count > 0)
        g_array_append_val(trace->losses, loss);
}

// With later times, the sums here could overflow.
static bool is_correctable(const struct reef_trace *trace)
{
    return trace->uses_mpi && reef_spans_nodes(trace) && trace->duration_ns < 1ULL << 61;
}

void reef_correct_clocks(struct reef_trace *trace, unsigned threads)
{
    if (!is_correctable(trace))
        return;
    REEF_READING_STAGE("Checking the clocks", trace, 1);
    uint32_t reference = reef_process_at(trace, 0)->node;
    struct reef_share own = reef_own_processes(trace);
    struct reef_team *team = reef_team_new(CLAMP(own.end - own.first, 1, threads));
    struct reef_ordering_log *log = reef_ordering_log_new(trace, team);
    struct attempt attempt = {.estimate = first_estimate(trace)};
    attempt.evidence = reef_evidence_gather(log, attempt.estimate);
    for (guint node = 0; node < trace->nodes->len; node++)
        reef_node_at(trace, node)->skew.violations_found = attempt.evidence->violations_at[node];
    if (attempt.evidence->violations > 0)
        attempt = improve(log, reference, attempt, threads);
    reef_ordering_log_free(log);
    reef_team_free(team);

    describe(trace, reference, &attempt, threads);
    if (attempt.is_fitted)
        reef_retime(trace, attempt.estimate);
    trace->has_checked_clocks = true;
    drop(&attempt);
    reef_return_freed_memory();
}
