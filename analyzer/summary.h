// A summary is an analysis that needs one process's events at a time, so threads can share the work.
#ifndef REEF_SUMMARY_H
#define REEF_SUMMARY_H

#include "analyzer/needs.h"
#include "analyzer/pairing/pairing.h"
#include "analyzer/spans.h"
#include "analyzer/spread.h"
#include "analyzer/store/carrier.h"
#include "archive/keyed.h"
#include "archive/location_reader.h"
#include "symbols/names.h"

// What the summaries and the pairing find out about the run as a whole.
struct reef_findings {
    const struct reef_trace *trace; // seen through the view, if there is one
    struct reef_report *report;
    struct reef_names *names;
    struct reef_story *story;   // NULL if only sums are asked for
    struct reef_damage *damage; // by process
    uint64_t events;
    uint64_t tracing_ns;
    uint64_t early_work;           // GPU work that is dated before the call that caused it
    struct reef_flow_tally *flows; // several analyses add to it
    struct reef_pairing_totals pairing;
    bool is_balanced; // pairing would find nothing unmatched
};

// Each thread has a state for the process in hand, and one more state holds the total.
struct reef_summary {
    unsigned needed_for;           // enum reef_need; 0 if it is always made
    const uint8_t *records;        // the types that `see` wants, up to a 0; may be NULL
    const uint8_t *stream_records; // those that it wants of streams only; may be NULL
    unsigned families;             // as bits: it wants none in a trace without such a region. 0 for any trace
    unsigned span_kinds;           // as bits: those that `see_span` wants
    bool needs_attributes;         // it wants no event without any
    void *(*create)(const struct reef_trace *trace);
    void (*destroy)(void *state);
    // Events come in time order within the process.
    void (*see)(void *state, const struct reef_location_reader *reader, const struct reef_event *event);
    // Follows `see` for the event that ends the span.
    void (*see_span)(void *state, const struct reef_location_reader *reader, const struct reef_span *span);
    // Follows the process's last event, and does all tidying that need not wait for `merge`, which only one
    // thread at a time can run. May be NULL.
    void (*finish)(void *state);
    // Takes a finished state to an empty one of the crew's chief: all that `merge` reads of it.
    void (*carry)(void *state, struct reef_carrier *carrier);
    // Adds a process's state to the total. Processes come in their order.
    void (*merge)(void *total, void *state, uint32_t process);
    // Empties what `merge` has left, before the state's next process. Memory is best freed here, by the
    // thread that will need it again. May be NULL.
    void (*reset)(void *state);
    void (*report)(void *total, struct reef_findings *findings);
};

extern const struct reef_summary reef_ranks_summary;
extern const struct reef_summary reef_regions_summary;
extern const struct reef_summary reef_call_sites_summary;
extern const struct reef_summary reef_kernels_summary;
extern const struct reef_summary reef_messages_summary;
extern const struct reef_summary reef_collectives_summary;
extern const struct reef_summary reef_flows_summary;
extern const struct reef_summary reef_counters_summary;
extern const struct reef_summary reef_nccl_summary;
extern const struct reef_summary reef_allocations_summary;
extern const struct reef_summary reef_files_summary;
extern const struct reef_summary reef_parallel_regions_summary;
extern const struct reef_summary reef_stragglers_summary;
extern const struct reef_summary reef_balance_summary;

// Nearly every Leave concerns these summaries, so they get it without the detour through `see`.
void reef_ranks_see_leave(void *state, const struct reef_location_reader *reader,
                          const struct reef_event *event);
void reef_regions_see_leave(void *state, const struct reef_location_reader *reader,
                            const struct reef_event *event);
void reef_call_sites_see_leave(void *state, const struct reef_location_reader *reader,
                               const struct reef_event *event);
void reef_stragglers_see_leave(void *state, const struct reef_location_reader *reader,
                               const struct reef_event *event);

// These need no events of their own. `run` comes last, as it sums up the losses; all members of the
// crew call that together.
void reef_report_threads(struct reef_findings *findings, bool is_wanted);
void reef_report_stalls(struct reef_findings *findings);
void reef_report_run(struct reef_findings *findings);

// For each region, the first one that a report could not tell from it. Free with g_free.
uint32_t *reef_region_namesakes(const struct reef_trace *trace);

// A device's number on its node, or null for REEF_NONE.
static inline union reef_cell reef_device_cell(const struct reef_trace *trace, uint32_t device)
{
    return (union reef_cell)REEF_N(device == REEF_NONE ? REEF_NULL : reef_device_at(trace, device)->number);
}

#endif
