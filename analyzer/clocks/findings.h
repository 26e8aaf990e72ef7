// What some of the orderings say against an estimate of the clocks. Findings add up to the same in any order.
#ifndef REEF_CLOCKS_FINDINGS_H
#define REEF_CLOCKS_FINDINGS_H

#include "archive/parcel.h"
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
    GHashTable *tightest; // until they are listed
    struct reef_recent recently_tightest;
    GByteArray *list; // of the tightest, in the order of their keys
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

// Ends the offers. It takes a while, so each lane does it for its own.
void reef_findings_list(struct reef_findings *findings);

// Adds up listed findings in the first. All members of the crew call this, and then each has the findings of
// all. The list is empty but for the chief's.
void reef_findings_add_up(struct reef_findings *const *findings, unsigned count);

// The next of a list. Its facts stay there.
struct reef_tightest reef_take_tightest(struct reef_bytes *list);

#endif
