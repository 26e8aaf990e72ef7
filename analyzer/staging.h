// Finds data that goes from a device to the host, through MPI, and to a device again, by the addresses of the
// host's buffers. Copies count in the order of their calls, so the GPU's clock cannot mislead.
#ifndef REEF_STAGING_H
#define REEF_STAGING_H

#include "analyzer/spans.h"
#include "analyzer/table.h"

struct reef_chains;

// What may become the first or the second half of a chain.
struct reef_departure;
struct reef_arrival;

struct reef_chains *reef_chains_new(const struct reef_trace *trace);

// Adds the table `staging`, and frees all.
void reef_chains_finish(struct reef_chains *chains, struct reef_report *report);

void reef_chains_see_span(struct reef_chains *chains, const struct reef_location_reader *reader,
                          const struct reef_span *span);
void reef_chains_see_collective(struct reef_chains *chains, const struct reef_location_reader *reader,
                                const struct reef_event *event);

// For a send or a receive record. NULL where no chain can come of it.
struct reef_departure *reef_chains_depart(struct reef_chains *chains,
                                          const struct reef_location_reader *reader,
                                          const struct reef_event *send);
struct reef_arrival *reef_chains_arrive(struct reef_chains *chains, const struct reef_location_reader *reader,
                                        const struct reef_event *receive);

// Each half must come here once, with the other half of its message or with NULL.
void reef_chains_join(struct reef_departure *departure, struct reef_arrival *arrival, uint64_t message_ns);

#endif
