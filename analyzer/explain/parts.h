// Sums of time that remember their largest part, by which a row can say more than its key.
#ifndef REEF_PARTS_H
#define REEF_PARTS_H

#include "analyzer/explain/activity.h"
#include "archive/keyed.h"

struct reef_part {
    const struct reef_activity *activity;
    uint64_t time_ns;
    uint32_t process; // may be REEF_NONE
    uint32_t site;
};

struct reef_sum {
    struct reef_key key;
    uint64_t time_ns;
    uint64_t parts;
    struct reef_part largest;
};

// The result does not depend on the order of adding.
static inline void reef_sum_add(struct reef_sum *sum, const struct reef_sum *more)
{
    const struct reef_part *largest = &sum->largest;
    const struct reef_part *part = &more->largest;
    int order = reef_compare(part->time_ns, largest->time_ns);
    order = order || !sum->parts ? order : reef_compare(largest->process, part->process);
    order = order || !sum->parts ? order : reef_compare(largest->activity->order, part->activity->order);
    order = order ? order : reef_compare(largest->site, part->site);
    if (sum->parts == 0 || order > 0)
        sum->largest = *part;
    sum->parts += more->parts;
    sum->time_ns += more->time_ns;
}

// `sums` is a keyed table of reef_sum.
static inline void reef_add_sum(GHashTable *sums, const struct reef_sum *more)
{
    reef_sum_add(reef_keyed_ensure(sums, more->key, sizeof *more), more);
}

static inline void reef_add_part(GHashTable *sums, struct reef_key key, struct reef_part part)
{
    reef_add_sum(sums, &(struct reef_sum){key, part.time_ns, 1, part});
}

// A sum as a part of a coarser one.
static inline struct reef_part reef_part_of(const struct reef_sum *sum)
{
    struct reef_part part = sum->largest;
    part.time_ns = sum->time_ns;
    return part;
}

static inline uint32_t reef_rank_of_process(const struct reef_trace *trace, uint32_t process)
{
    return process == REEF_NONE ? REEF_NONE : reef_process_at(trace, process)->rank;
}

#endif
