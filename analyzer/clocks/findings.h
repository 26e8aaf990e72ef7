// What some of the orderings say against an estimate of the clocks. Findings add up to the same in any order.
#ifndef REEF_CLOCKS_FINDINGS_H
#define REEF_CLOCKS_FINDINGS_H

#include "archive/recent.h"

struct reef_tightest {
    struct reef_key key;
    int64_t slack_ns;
    uint64_t size;
    void *facts;
};

struct reef_findings {
    unsigned __int128 violated_ns;
    uint64_t worst_ns;
    GHashTable *troubled; // of bare keys
    GHashTable *tightest;
    struct reef_recent recently_tightest;
};

void reef_findings_start(struct reef_findings *findings);
void reef_findings_clear(struct reef_findings *findings);

static inline void reef_findings_trouble(struct reef_findings *findings, struct reef_key key)
{
    reef_keyed_ensure(findings->troubled, key, sizeof key);
}

void reef_tightest_offer(struct reef_tightest *tightest, int64_t slack_ns, const void *facts, size_t size);

// Keeps the facts if none under that key has less slack.
static inline void reef_findings_offer(struct reef_findings *findings, struct reef_key key, int64_t slack_ns,
                                       const void *facts, size_t size)
{
    struct reef_tightest *tightest =
        reef_recent_ensure(&findings->recently_tightest, findings->tightest, key, sizeof *tightest);
    if (!tightest->facts || slack_ns <= tightest->slack_ns)
        reef_tightest_offer(tightest, slack_ns, facts, size);
}

void reef_findings_add(struct reef_findings *findings, const struct reef_findings *more);

// All members of the crew call this, and then each has the findings of all. Only the chief has the tightest.
void reef_findings_share(struct reef_findings *findings);

#endif
