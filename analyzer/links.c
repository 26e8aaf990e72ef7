#include "analyzer/links.h"

#include "archive/keyed.h"

// Ids rise, so recent calls have a slot each. One that must give it up before its work has come moves to a
// table, which holds far more than a program can have queued.
enum { SLOTS = 2048, MOST_OVERDUE = 16384, MOST_WAITING = 1024 };

struct call {
    struct reef_key key; // correlation; 0 in an empty slot
    bool is_needed;
    bool lasts;
    struct reef_cause cause;
};

struct waiting {
    uint32_t correlation; // 0 once it is handed over
    struct reef_effect effect;
};

struct reef_links {
    reef_link_handler *handler;
    void *context;
    bool is_used;
    GHashTable *overdue[2];   // the newer and the older
    uint32_t highest_overdue; // work that precedes its call has a higher id, and needs no search
    uint64_t waiting_count;   // ever
    uint16_t waiting_by_slot[SLOTS];
    struct waiting waiting[MOST_WAITING];
    struct call calls[SLOTS];
};

struct reef_links *reef_links_new(reef_link_handler *handler, void *context)
{
    struct reef_links *links = g_new0(struct reef_links, 1);
    links->handler = handler;
    links->context = context;
    links->overdue[0] = reef_keyed_new(g_free);
    links->overdue[1] = reef_keyed_new(g_free);
    return links;
}

void reef_links_free(struct reef_links *links)
{
    g_hash_table_unref(links->overdue[0]);
    g_hash_table_unref(links->overdue[1]);
    g_free(links);
}

static void hand_over(struct reef_links *links, struct waiting *waiting, const struct reef_cause *cause)
{
    if (waiting->correlation == 0)
        return;
    links->waiting_by_slot[waiting->correlation % SLOTS]--;
    waiting->correlation = 0;
    links->handler(links->context, cause, &waiting->effect);
}

REEF_APART void keep_overdue(struct reef_links *links, const struct call *call)
{
    if (g_hash_table_size(links->overdue[0]) == MOST_OVERDUE) {
        g_hash_table_unref(links->overdue[1]);
        links->overdue[1] = links->overdue[0];
        links->overdue[0] = reef_keyed_new(g_free);
    }
    links->highest_overdue = MAX(links->highest_overdue, call->key.part[0]);
    *(struct call *)reef_keyed_ensure(links->overdue[0], call->key, sizeof *call) = *call;
}

REEF_APART void hand_over_waiting(struct reef_links *links, struct call *call)
{
    uint32_t correlation = call->key.part[0];
    uint64_t count = MIN(links->waiting_count, MOST_WAITING);
    for (uint64_t age = 1; age <= count && links->waiting_by_slot[correlation % SLOTS] > 0; age++) {
        struct waiting *waiting = &links->waiting[(links->waiting_count - age) % MOST_WAITING];
        if (waiting->correlation == correlation) {
            hand_over(links, waiting, &call->cause);
            call->is_needed = call->lasts;
        }
    }
}

REEF_INLINE_ACROSS void reef_links_add_cause(struct reef_links *links, uint32_t correlation, bool lasts,
                                             const struct reef_cause *cause)
{
    struct call *call = &links->calls[correlation % SLOTS];
    if (correlation == 0)
        return;
    // The slots come round too seldom to stay in the nearest cache.
    __builtin_prefetch(&links->calls[(correlation + 2) % SLOTS], 1);
    if (call->is_needed)
        keep_overdue(links, call);
    call->key.part[0] = correlation;
    call->is_needed = links->is_used = true;
    call->lasts = lasts;
    // Field by field: wider loads would wait for the caller's stores.
    call->cause.transfer = cause->transfer;
    call->cause.subjects[0] = cause->subjects[0];
    call->cause.subjects[1] = cause->subjects[1];
    call->cause.time = cause->time;
    call->cause.range = cause->range;
    if (links->waiting_by_slot[correlation % SLOTS] > 0)
        hand_over_waiting(links, call);
}

static struct call *find_call(struct reef_links *links, uint32_t correlation)
{
    struct call *call = &links->calls[correlation % SLOTS];
    if (call->key.part[0] == correlation)
        return call;
    if (correlation > links->highest_overdue)
        return NULL;
    call = reef_keyed_find(links->overdue[0], REEF_KEY(correlation));
    return call ? call : reef_keyed_find(links->overdue[1], REEF_KEY(correlation));
}

void reef_links_add_effect(struct reef_links *links, uint32_t correlation, const struct reef_effect *effect)
{
    struct call *call = correlation ? find_call(links, correlation) : NULL;
    if (call)
        call->is_needed = call->lasts;
    if (call || correlation == 0) {
        links->handler(links->context, call ? &call->cause : NULL, effect);
        return;
    }
    struct waiting *waiting = &links->waiting[links->waiting_count++ % MOST_WAITING];
    hand_over(links, waiting, NULL);
    *waiting = (struct waiting){correlation, *effect};
    links->waiting_by_slot[correlation % SLOTS]++;
}

void reef_links_finish(struct reef_links *links)
{
    for (uint64_t i = 0; i < MIN(links->waiting_count, MOST_WAITING); i++)
        hand_over(links, &links->waiting[i], NULL);
    links->waiting_count = 0;
    if (links->is_used)
        memset(links->calls, 0, sizeof links->calls);
    links->is_used = false;
    links->highest_overdue = 0;
    g_hash_table_remove_all(links->overdue[0]);
    g_hash_table_remove_all(links->overdue[1]);
}
