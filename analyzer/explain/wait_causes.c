#include "analyzer/explain/wait_causes.h"

#include "analyzer/store/carrier.h"
#include "archive/parallel.h"

// A prime, so that the processes of one member of a crew spread over all.
enum { SHELVES = 61 };

// Has all that some of the processes caused.
struct shelf {
    GMutex mutex;
    GHashTable *sums;
};

struct reef_wait_causes {
    const struct reef_activities *activities;
    struct shelf shelves[SHELVES];
    GHashTable *totals; // in the end
};

struct reef_wait_causes *reef_wait_causes_new(const struct reef_activities *activities)
{
    struct reef_wait_causes *causes = g_new0(struct reef_wait_causes, 1);
    causes->activities = activities;
    for (int i = 0; i < SHELVES; i++) {
        g_mutex_init(&causes->shelves[i].mutex);
        causes->shelves[i].sums = reef_keyed_new(g_free);
    }
    return causes;
}

static void shelve(struct reef_wait_causes *causes, const struct reef_sum *sum)
{
    struct shelf *shelf = &causes->shelves[sum->key.part[REEF_WAIT_CAUSE_PROCESS] % SHELVES];
    g_mutex_lock(&shelf->mutex);
    reef_add_sum(shelf->sums, sum);
    g_mutex_unlock(&shelf->mutex);
}

void reef_wait_causes_take(struct reef_wait_causes *causes, GHashTable *sums)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);)
        shelve(causes, sum);
    g_hash_table_remove_all(sums);
}

static void carry_sum(struct reef_carrier *carrier, const struct reef_activities *activities,
                      struct reef_sum *sum)
{
    uint32_t order = carrier->unpacks ? 0 : sum->largest.activity->order;
    REEF_CARRY(carrier, sum);
    REEF_CARRY(carrier, &order);
    sum->largest.activity = reef_activity_in_order(activities, order);
}

// Afterwards each member has all that some of the processes caused.
static void exchange_sums(struct reef_wait_causes *causes)
{
    uint32_t members = reef_crew_size();
    g_autofree GByteArray **parcels = g_new(GByteArray *, members);
    for (uint32_t i = 0; i < members; i++)
        parcels[i] = g_byte_array_new();
    for (int i = 0; i < SHELVES; i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, causes->shelves[i].sums);
        for (struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);) {
            uint32_t member = sum->key.part[REEF_WAIT_CAUSE_PROCESS] % members;
            if (member == reef_crew_member())
                continue;
            carry_sum(&(struct reef_carrier){parcels[member], 0, false}, causes->activities, sum);
            g_hash_table_iter_remove(&each);
        }
    }
    reef_crew_exchange(parcels);
    for (uint32_t i = 0; i < members; i++) {
        g_auto(reef_carrier) carrier = reef_unpacking(parcels[i]);
        for (struct reef_sum sum; reef_has_more(&carrier); shelve(causes, &sum))
            carry_sum(&carrier, causes->activities, &sum);
    }
}

static void sum_over_processes(void *context, void *worker, struct reef_reading *reading, uint32_t number)
{
    (void)worker;
    (void)reading;
    struct shelf *shelf = &((struct reef_wait_causes *)context)->shelves[number];
    g_autoptr(GHashTable) by_process = shelf->sums;
    shelf->sums = reef_keyed_new(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_process);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);) {
        struct reef_key key = sum->key;
        key.part[REEF_WAIT_CAUSE_PROCESS] = REEF_NONE;
        reef_add_part(shelf->sums, key, reef_part_of(sum));
    }
}

static void clear_shelf(void *context, void *worker, uint32_t number)
{
    (void)worker;
    struct reef_wait_causes *causes = context;
    struct shelf *shelf = &causes->shelves[number];
    GHashTableIter each;
    g_hash_table_iter_init(&each, shelf->sums);
    for (const struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);)
        reef_add_sum(causes->totals, sum);
    g_hash_table_unref(shelf->sums);
    g_mutex_clear(&shelf->mutex);
}

static void carry_totals(struct reef_carrier *carrier, void *context, uint32_t member)
{
    (void)member;
    const struct reef_wait_causes *causes = context;
    if (carrier->unpacks) {
        for (struct reef_sum sum; reef_has_more(carrier); reef_add_sum(causes->totals, &sum))
            carry_sum(carrier, causes->activities, &sum);
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, causes->totals);
    for (struct reef_sum *sum; g_hash_table_iter_next(&each, (void **)&sum, NULL);)
        carry_sum(carrier, causes->activities, sum);
}

GHashTable *reef_wait_causes_finish(struct reef_wait_causes *causes, unsigned threads)
{
    if (reef_crew_size() > 1)
        exchange_sums(causes);
    GHashTable *totals = causes->totals = reef_keyed_new(g_free);
    reef_for_each_task(
        NULL, threads, SHELVES,
        &(struct reef_parallel_job){causes, .work = sum_over_processes, .gather = clear_shelf});
    reef_carry_to_chief(carry_totals, causes);
    g_free(causes);
    return totals;
}
