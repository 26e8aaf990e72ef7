// What a trace says about the order of events on different nodes, in the nodes' own uncorrected times.
#ifndef REEF_CLOCKS_ORDERINGS_H
#define REEF_CLOCKS_ORDERINGS_H

#include "archive/team.h"
#include "archive/trace.h"

// These two are compared byte by byte, so they have no padding.

// A message, or a rooted collective's part that goes from one node to another.
struct reef_ordering {
    uint32_t from; // nodes
    uint32_t to;
    uint64_t sent_ns;
    uint64_t received_ns;
    uint64_t was_awaited; // so it was received as soon as it arrived
};

// A node's part in a meeting: a collective that nobody can leave before all have entered.
struct reef_attendance {
    uint32_t node;
    uint32_t was_awaited; // it blocks, so all leave as soon as they can
    uint64_t entered_ns;  // by the last of its ranks
    uint64_t left_ns;     // by the first
};

struct reef_ordering_visitor {
    void *context;
    void (*see_ordering)(void *context, const struct reef_ordering *ordering);
    // Two nodes or more, in ascending order.
    void (*see_meeting)(void *context, const struct reef_attendance *nodes, uint32_t count);
};

// All members of the crew read their shares of the trace. Each lane of their teams has a visitor, and one
// of all those sees each ordering. What they see together is the same for any number of them.
void reef_read_orderings(const struct reef_trace *trace, struct reef_team *team,
                         const struct reef_ordering_visitor *visitors);

// The same for several visits. The first keeps what it reads in temporary files, for the later ones; if those
// cannot be written, they read the trace again.
struct reef_ordering_log *reef_ordering_log_new(const struct reef_trace *trace, struct reef_team *team);
void reef_ordering_log_free(struct reef_ordering_log *log);
struct reef_team *reef_ordering_log_team(const struct reef_ordering_log *log);
// False if it broke off, and must be done over.
bool reef_ordering_log_visit(struct reef_ordering_log *log, const struct reef_ordering_visitor *visitors);

#endif
