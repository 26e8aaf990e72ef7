// What some of the orderings say against an estimate of the clocks. Findings add up to the same in any order.
#ifndef REEF_CLOCKS_FINDINGS_H
#define REEF_CLOCKS_FINDINGS_H

#include "archive/keyed.h"
#include "archive/parcel.h"
#include "archive/team.h"

struct reef_tightest {
    struct reef_key key;
    int64_t slack_ns;
    uint64_t size;
    void *facts;
};

enum { REEF_PLACE_PART = 3, REEF_PLACES = 38 };

// The tightest so far of those whose keys differ only in the last part, their place.
struct reef_contest {
    struct reef_key key;
    struct reef_leader {
        int64_t slack_ns;
        uint64_t size;
        union {
            uint64_t brief[4];
            void *lengthy;
        } facts;
    } * leaders;
    uint8_t count;
    uint8_t numbers[REEF_PLACES]; // among the leaders, from 1; 0 while nothing has that place
};

struct reef_findings {
    unsigned __int128 violated_ns;
    uint64_t worst_ns;
    GHashTable *troubled; // of bare keys
    GHashTable *contests; // until the tightest are listed
    GPtrArray *lists;     // GByteArray: the tightest, all in the order of their keys, which begin with a node
};

void reef_findings_start(struct reef_findings *findings);
void reef_findings_clear(struct reef_findings *findings);

static inline void reef_findings_trouble(struct reef_findings *findings, struct reef_key key)
{
    reef_keyed_ensure(findings->troubled, key, sizeof key);
}

static inline struct reef_contest *reef_contest_for(struct reef_findings *findings, struct reef_key key)
{
    return reef_keyed_ensure(findings->contests, key, sizeof(struct reef_contest));
}

void reef_contest_judge(struct reef_contest *contest, uint32_t place, int64_t slack_ns, const void *facts,
                        size_t size);

// Keeps the facts if none in that place has less slack.
static inline void reef_contest_offer(struct reef_contest *contest, uint32_t place, int64_t slack_ns,
                                      const void *facts, size_t size)
{
    if (!contest->numbers[place] || slack_ns <= contest->leaders[contest->numbers[place] - 1].slack_ns)
        reef_contest_judge(contest, place, slack_ns, facts, size);
}

// Ends the offers to each lane's findings, and adds them up in the first. All members of the crew call this,
// and then each has the findings of all. Only the chief has any lists.
void reef_findings_add_up(struct reef_team *team, struct reef_findings *const *findings, uint32_t nodes);

// The next of a list. Its facts stay there.
struct reef_tightest reef_take_tightest(struct reef_bytes *list);

#endif
