#include "analyzer/explain/launches.h"

#include "archive/encode.h"

#include <glib.h>

// Far more than a program can have queued. The rest were captured into graphs, or failed.
enum { MOST_PENDING = 16384, GRAPHS_UNDER_WAY = 8 };

static void make_room(struct reef_launches *launches)
{
    struct reef_launch *all = launches->by_correlation;
    uint32_t begun_graphs = 0;
    for (uint32_t i = 0; i < launches->count; i++)
        begun_graphs += all[i].lasts && all[i].is_answered;
    uint32_t kept = 0;
    for (uint32_t i = launches->count >= MOST_PENDING ? MOST_PENDING / 4 : 0; i < launches->count; i++)
        if (!all[i].is_answered || !all[i].left_ns || (all[i].lasts && begun_graphs-- <= GRAPHS_UNDER_WAY))
            all[kept++] = all[i];
    launches->count = kept;
    if (2 * kept >= launches->room && launches->room < MOST_PENDING) {
        launches->room = MAX(16, 2 * launches->room);
        launches->by_correlation = g_renew(struct reef_launch, all, launches->room);
    }
}

REEF_APART struct reef_launch *insert(struct reef_launches *launches, uint32_t correlation)
{
    enum { FARTHEST_BACK = 64 };
    if (launches->count == launches->room)
        make_room(launches);
    // Threads overtake each other by a little. Ids that fall further have wrapped around.
    struct reef_launch *all = launches->by_correlation;
    if (launches->count > FARTHEST_BACK && all[launches->count - FARTHEST_BACK].correlation > correlation)
        launches->count = 0;
    uint32_t at = launches->count++;
    for (; at > 0 && all[at - 1].correlation > correlation; at--)
        all[at] = all[at - 1];
    return &all[at];
}

REEF_INLINE_ACROSS struct reef_launch *reef_launches_add(struct reef_launches *launches, uint32_t correlation)
{
    uint32_t count = launches->count;
    bool is_next =
        count > 0 && count < launches->room && launches->by_correlation[count - 1].correlation <= correlation;
    return is_next ? &launches->by_correlation[launches->count++] : insert(launches, correlation);
}

struct reef_launch *reef_launches_find(const struct reef_launches *launches, uint32_t correlation)
{
    if (launches->count == 0 || correlation == 0)
        return NULL;
    struct reef_launch *first = launches->by_correlation;
    // The GPU mostly keeps up with its host.
    enum { LATEST = 3 };
    for (uint32_t age = 1; age <= MIN(LATEST, launches->count); age++)
        if (first[launches->count - age].correlation == correlation)
            return &first[launches->count - age];
    for (uint32_t count = launches->count; count > 1; count -= count / 2)
        first += first[count / 2].correlation <= correlation ? count / 2 : 0;
    return first->correlation == correlation ? first : NULL;
}

void reef_launches_clear(struct reef_launches *launches)
{
    g_free(launches->by_correlation);
    *launches = (struct reef_launches){0};
}
