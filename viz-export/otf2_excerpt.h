// The definitions that an archive of a view needs, and the way from the whole trace's ids to theirs.
#ifndef REEF_OTF2_EXCERPT_H
#define REEF_OTF2_EXCERPT_H

#include "archive/view.h"

// Up to this many ranks outside a view stay as empty locations, so that all keep their numbers. Readers pay
// a descriptor and a chunk for each.
enum { REEF_MOST_EMPTY_RANKS = 64 };

struct reef_excerpt {
    struct reef_trace trace; // only for its definitions. Strings, regions and call sites are the whole's
    const struct reef_trace *whole;
    const struct reef_view *view;
    bool renumbers_ranks; // the world is just the view's ranks
    // By the whole's ids, REEF_NONE for what is left out. All are NULL if the view has all ranks.
    uint32_t *processes;
    uint32_t *ids[REEF_REF_KINDS];
};

struct reef_excerpt *reef_excerpt_new(const struct reef_trace *trace, const struct reef_view *view);
void reef_excerpt_free(struct reef_excerpt *excerpt);

// These take the whole's ids.

// REEF_NONE if it is left out.
uint32_t reef_excerpt_location(const struct reef_excerpt *excerpt, uint32_t location);

static inline uint32_t reef_excerpt_id(const struct reef_excerpt *excerpt, enum reef_reference kind,
                                       uint64_t id)
{
    return excerpt->ids[kind] && id != REEF_NONE ? excerpt->ids[kind][id] : (uint32_t)id;
}

// False if the event names a rank or a definition that is left out.
bool reef_excerpt_can_hold(const struct reef_excerpt *excerpt, uint32_t location,
                           const struct reef_event *event);
void reef_excerpt_translate(const struct reef_excerpt *excerpt, uint32_t location, struct reef_event *event);

// The number in the job of one of the excerpt's ranks.
static inline uint32_t reef_excerpt_true_rank(const struct reef_excerpt *excerpt, uint32_t rank)
{
    return excerpt->renumbers_ranks ? g_array_index(excerpt->view->ranks, uint32_t, rank) : rank;
}

#endif
