// What the rules of advice judge by: the critical path's time for each activity, and how they report.
#ifndef REEF_EVIDENCE_H
#define REEF_EVIDENCE_H

#include "analyzer/explain/story.h"
#include "analyzer/table.h"

// One activity's time on the critical path.
struct reef_path_time {
    uint64_t all_ns;
    uint64_t lead_in_ns; // of a call: the few instructions before it, which would go with it
    // The others count only between a process's first and last GPU work, which leaves out start-up.
    uint64_t steady_ns;
    uint64_t delay_ns;   // of GPU work: the gaps before it
    uint64_t turns_ns;   // the same on a shared GPU
    uint64_t restart_ns; // of a call that empties the GPU: the launch after it, and that one's delay
    uint64_t visits;
    uint64_t idle_ns;     // of code: while no kernel ran
    uint64_t needless_ns; // of a synchronisation that only further launches followed: what it cost
    uint64_t needless_count;
};

struct reef_evidence {
    const struct reef_story *story;
    const struct reef_report *report;
    struct reef_table *advice;
    uint32_t count;
    const struct reef_activity **activities; // in their order
    struct reef_path_time *path;             // by their id
    uint64_t work_ns;                        // the part of the run that savings are measured against
};

struct reef_path_witness;

// Frees the witness.
struct reef_evidence reef_evidence_of(struct reef_path_witness *witness, const struct reef_report *report);
void reef_evidence_clear(struct reef_evidence *evidence);

// The activities that a rule objects to.
struct reef_finding {
    uint64_t saving_ns;
    struct reef_activity_totals totals;
    const struct reef_activity *worst;
    uint64_t worst_ns;
};

void reef_finding_add(struct reef_finding *finding, const struct reef_activity *activity, uint64_t saving_ns);

// Whether a saving is large enough to mention.
bool reef_is_worth_advice(const struct reef_evidence *evidence, uint64_t saving_ns);

// Adds a row, if the saving is worth it.
void reef_advise(const struct reef_evidence *evidence, const char *rule, uint64_t saving_ns,
                 const char *where, const char *format, ...) G_GNUC_PRINTF(5, 6);

// Its place in the source, or else its name.
static inline const char *reef_place_of(const struct reef_activity *activity)
{
    return !activity ? "" : activity->where[0] ? activity->where : activity->name;
}

static inline const struct reef_region *reef_call_of(const struct reef_evidence *evidence,
                                                     const struct reef_activity *activity)
{
    return activity->key.kind == REEF_ACTIVITY_CALL
               ? reef_region_at(evidence->story->trace, activity->key.region)
               : NULL;
}

// Of a CUDA call.
static inline uint64_t reef_cost_of_call(const struct reef_evidence *evidence,
                                         const struct reef_activity *call)
{
    return evidence->path[call->id].steady_ns + evidence->path[call->id].lead_in_ns;
}

// A name that fits into a sentence. Free with g_free.
char *reef_brief_name(const char *name);

// The sum of a column; nulls count as 0.
uint64_t reef_column_sum(const struct reef_evidence *evidence, const char *table, const char *key);

void reef_advise_on_mpi(const struct reef_evidence *evidence);
void reef_advise_on_copies(const struct reef_evidence *evidence);
void reef_advise_on_host(const struct reef_evidence *evidence);
void reef_advise_on_kernels(const struct reef_evidence *evidence);

#endif
