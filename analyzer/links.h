// Ties one process's GPU work to the calls that caused it, whichever of the two the trace dates first.
#ifndef REEF_LINKS_H
#define REEF_LINKS_H

#include "analyzer/flow_tally.h"
#include "analyzer/spans.h"

// What a user of the links wants to remember of a call.
struct reef_cause {
    struct reef_transfer transfer;
    void *subjects[2];
    uint64_t time;
    uint32_t range;
};

// And of a piece of work.
struct reef_effect {
    uint64_t start_ns;
    uint64_t length_ns;
    uint64_t count;
    uint64_t bytes;
    void *subject;
};

// Called once for each effect. `cause` is NULL if its call was not seen.
typedef void reef_link_handler(void *context, const struct reef_cause *cause,
                               const struct reef_effect *effect);

struct reef_links;

struct reef_links *reef_links_new(reef_link_handler *handler, void *context);
void reef_links_free(struct reef_links *links);

// A call that `lasts`, as the launch of a graph does, is kept after its first effect.
void reef_links_add_cause(struct reef_links *links, uint32_t correlation, bool lasts,
                          const struct reef_cause *cause);
void reef_links_add_effect(struct reef_links *links, uint32_t correlation, const struct reef_effect *effect);

// At the end of a process: hands over the effects that still wait, and forgets all calls.
void reef_links_finish(struct reef_links *links);

#endif
