// Holds an estimate of the clocks against all orderings, and keeps the few that bind it most.
#ifndef REEF_CLOCKS_EVIDENCE_H
#define REEF_CLOCKS_EVIDENCE_H

#include "analyzer/clocks/orderings.h"

// An estimate is a GPtrArray with each node's shifts (archive/shifts.h). A stretch lies between two of them.

struct reef_evidence {
    uint64_t violations;
    double violated_ns; // their sum
    uint64_t worst_ns;
    uint64_t *violations_at; // by the node that receives
    GHashTable *troubled;    // keys of node and stretch, at either end of a violation

    // For each stretch's quarters, the tightest orderings from each partner and the tightest meetings. Such a
    // meeting is a further node here, which all send to and then receive from, and whose time is always 0.
    GArray *orderings;
    uint32_t node_count;
    GArray *meetings; // int64_t: when the first left, by the estimate
};

// All members of the crew call this, and all get the same, but that only the chief has orderings and
// meetings.
struct reef_evidence *reef_evidence_gather(struct reef_ordering_log *log, const GPtrArray *estimate);
void reef_evidence_free(struct reef_evidence *evidence);

// From the sending to the receiving, by the estimate. Negative for a violation.
int64_t reef_slack_of(const struct reef_evidence *evidence, const GPtrArray *estimate,
                      const struct reef_ordering *ordering);

// By how much each node's clock could be shifted against that of `reference`, without a violation or a worse
// one; REEF_UNBOUNDED if there is no limit. Free with g_free.
uint64_t *reef_uncertainties(const struct reef_evidence *evidence, const GPtrArray *estimate,
                             uint32_t reference, unsigned threads);

#endif
