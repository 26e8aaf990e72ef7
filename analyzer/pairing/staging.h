// Finds data that goes from a device to the host, through MPI, and to a device again, by the addresses of the
// host's buffers. Copies count in the order of their calls, so the GPU's clock cannot mislead.
#ifndef REEF_STAGING_H
#define REEF_STAGING_H

#include "analyzer/flow_tally.h"
#include "analyzer/pairing/journal.h"
#include "analyzer/spans.h"
#include "archive/view.h"

// One process's latest copies and arrivals.
struct reef_chains;

// Collectives count if they end in `view`, which may be NULL for none.
struct reef_chains *reef_chains_new(const struct reef_view *view);

// Writes the sums of the collectives into the journal, and frees all.
void reef_chains_finish(struct reef_chains *chains, struct reef_tape_writer *journal);

void reef_chains_see_span(struct reef_chains *chains, const struct reef_location_reader *reader,
                          const struct reef_span *span);
void reef_chains_see_collective(struct reef_chains *chains, const struct reef_location_reader *reader,
                                const struct reef_event *event);

// What may become the first or the second half of a chain.
struct reef_staged_half;

// For a send or a receive record. NULL where no chain can come of it.
struct reef_staged_half *reef_chains_depart(struct reef_chains *chains, const struct reef_event *send);
struct reef_staged_half *reef_chains_arrive(struct reef_chains *chains, const struct reef_event *receive);

// Whether later events can no longer change what it comes to.
bool reef_staged_half_is_known(const struct reef_staged_half *half);

// Returns 0, or 1 more than its part of the time of its download or upload. It is then gone.
uint64_t reef_staged_half_finish(struct reef_staged_half *half);

// `rows` is a keyed table.
void reef_add_staging(GHashTable *rows, enum reef_via via, uint32_t from, uint32_t to,
                      const struct reef_staging_entry *sums);

// All members call this together, each with its own rows.
void reef_report_staging(GHashTable *rows, struct reef_report *report);

#endif
