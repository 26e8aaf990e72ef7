#include "analyzer/explain/activity.h"

#include "analyzer/explain/habits.h"
#include "archive/keyed.h"
#include "symbols/call_sites.h"

const char *const reef_resource_names[] = {"cpu", "gpu", "network"};

struct reef_activities {
    GMutex mutex;
    GHashTable *by_key;
    GPtrArray *by_id;
    GPtrArray *by_order;
    GPtrArray *ids_by_member;
    GStringChunk *texts;
};

static guint hash(const void *key)
{
    return reef_activity_hash(reef_activity_words(key));
}

static gboolean is_same(const void *activity, const void *key)
{
    return memcmp(&((const struct reef_activity *)activity)->key, key, sizeof(struct reef_activity_key)) == 0;
}

struct reef_activities *reef_activities_new(void)
{
    struct reef_activities *activities = g_new(struct reef_activities, 1);
    *activities = (struct reef_activities){.by_key = g_hash_table_new(hash, is_same),
                                           .by_id = g_ptr_array_new_with_free_func(g_free),
                                           .texts = g_string_chunk_new(1024)};
    activities->ids_by_member = g_ptr_array_new_with_free_func(g_free);
    activities->by_order = g_ptr_array_new();
    g_mutex_init(&activities->mutex);
    for (int kind = 0; kind <= REEF_ACTIVITY_FAR_BACK; kind++)
        reef_activity_of(activities, &(struct reef_activity_key){
                                         .region = REEF_NONE, .site = REEF_NONE, .kind = (uint8_t)kind});
    return activities;
}

void reef_activities_free(struct reef_activities *activities)
{
    g_hash_table_unref(activities->by_key);
    g_ptr_array_unref(activities->by_id);
    g_ptr_array_unref(activities->by_order);
    g_ptr_array_unref(activities->ids_by_member);
    g_string_chunk_free(activities->texts);
    g_mutex_clear(&activities->mutex);
    g_free(activities);
}

struct reef_activity *reef_activity_of(struct reef_activities *activities,
                                       const struct reef_activity_key *key)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&activities->mutex);
    struct reef_activity *activity = g_hash_table_lookup(activities->by_key, key);
    if (!activity) {
        activity = g_new(struct reef_activity, 1);
        *activity = (struct reef_activity){.key = *key, .id = activities->by_id->len};
        g_hash_table_add(activities->by_key, activity);
        g_ptr_array_add(activities->by_id, activity);
    }
    return activity;
}

void reef_activity_add(struct reef_activities *activities, struct reef_activity *activity,
                       const struct reef_activity_totals *part)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&activities->mutex);
    reef_totals_add(&activity->totals, part);
}

void reef_activities_carry(struct reef_carrier *carrier, struct reef_activities *activities,
                           struct reef_names *names, uint32_t member)
{
    guint count = activities->by_id->len;
    REEF_CARRY(carrier, &count);
    uint32_t *ids = carrier->unpacks ? g_new(uint32_t, count) : NULL;
    for (guint i = 0; i < count; i++) {
        struct reef_activity theirs =
            carrier->unpacks ? (struct reef_activity){0} : *reef_activity_at(activities, i);
        REEF_CARRY(carrier, &theirs.key);
        REEF_CARRY(carrier, &theirs.totals);
        reef_carry_function(carrier, names, &theirs.key.function);
        if (!ids)
            continue;
        struct reef_activity *own = reef_activity_of(activities, &theirs.key);
        reef_activity_add(activities, own, &theirs.totals);
        ids[i] = own->id;
    }
    g_ptr_array_set_size(activities->ids_by_member, (int)MAX(activities->ids_by_member->len, member + 1));
    activities->ids_by_member->pdata[member] = ids;
}

const uint32_t *reef_activity_ids_of(const struct reef_activities *activities, uint32_t member)
{
    return activities->ids_by_member->pdata[member];
}

static char *name_of(const struct reef_trace *trace, const struct reef_activity_key *key)
{
    static const char *const stand_ins[] = {
        [REEF_ACTIVITY_NOT_BEGUN] = "(start-up)",       [REEF_ACTIVITY_ENDED] = "(exit)",
        [REEF_ACTIVITY_GPU_GAP] = "(launch delay)",     [REEF_ACTIVITY_GPU_TURN] = "(turn on a shared GPU)",
        [REEF_ACTIVITY_FAR_BACK] = "(further back)",    [REEF_ACTIVITY_CODE] = "(CPU code)",
        [REEF_ACTIVITY_OFF_CPU] = "(asleep or blocked)"};
    if (key->kind == REEF_ACTIVITY_COPY)
        return g_strdup_printf("[copy %s to %s]", reef_memory_name(key->from), reef_memory_name(key->to));
    if (key->region != REEF_NONE)
        return g_strdup(reef_region_at(trace, key->region)->name);
    return g_strdup(key->function ? key->function->name : stand_ins[key->kind]);
}

static char *place_of(const struct reef_trace *trace, struct reef_names *names,
                      const struct reef_activity_key *key)
{
    if (key->function && key->function->name[0] == '(' && !key->function->module[0])
        return g_strdup("");
    if (key->function)
        return reef_words_for_line(
            &(struct reef_source_line){key->function, key->function->file, key->function->line, 0});
    char *line = reef_words_for_line(reef_name_call_site(names, trace, key->site));
    if (key->kind > REEF_ACTIVITY_OFF_CPU || !line[0])
        return line;
    g_autofree char *next_call = line;
    return g_strdup_printf("before %s in %s",
                           reef_region_at(trace, reef_site_at(trace, key->site)->region)->name, next_call);
}

static enum reef_resource resource_of(const struct reef_activity_key *key, const uint16_t *habits)
{
    if (key->kind == REEF_ACTIVITY_CALL)
        return habits[key->region] & REEF_COMMUNICATES ? REEF_ON_NETWORK : REEF_ON_CPU;
    bool is_gap = key->kind == REEF_ACTIVITY_GPU_GAP || key->kind == REEF_ACTIVITY_GPU_TURN;
    return is_gap || key->kind >= REEF_ACTIVITY_GPU_REGION ? REEF_ON_GPU : REEF_ON_CPU;
}

static int by_name(const void *left, const void *right)
{
    const struct reef_activity *a = *(const struct reef_activity *const *)left;
    const struct reef_activity *b = *(const struct reef_activity *const *)right;
    int order = strcmp(a->name, b->name);
    order = order ? order : reef_compare(a->on, b->on);
    order = order ? order : strcmp(a->where, b->where);
    if (!order && a->key.function && b->key.function)
        order = strcmp(a->key.function->module, b->key.function->module);
    size_t rest = offsetof(struct reef_activity_key, region);
    return order ? order : memcmp((const char *)a + rest, (const char *)b + rest, sizeof a->key - rest);
}

void reef_activities_name(struct reef_activities *activities, const struct reef_trace *trace,
                          struct reef_names *names, const uint16_t *habits)
{
    GPtrArray *sorted = activities->by_order;
    for (guint i = 0; i < activities->by_id->len; i++) {
        struct reef_activity *activity = activities->by_id->pdata[i];
        g_autofree char *name = name_of(trace, &activity->key);
        g_autofree char *where = place_of(trace, names, &activity->key);
        activity->name = g_string_chunk_insert_const(activities->texts, name);
        activity->where = g_string_chunk_insert_const(activities->texts, where);
        activity->on = resource_of(&activity->key, habits);
        g_ptr_array_add(sorted, activity);
    }
    g_ptr_array_sort(sorted, by_name);
    struct reef_activity **all = (struct reef_activity **)sorted->pdata;
    for (guint i = 0; i < sorted->len; i++) {
        all[i]->order = i;
        all[i]->name_order = i > 0 && all[i - 1]->name == all[i]->name ? all[i - 1]->name_order : i;
    }
}

uint32_t reef_activity_count(const struct reef_activities *activities)
{
    return activities->by_id->len;
}

const struct reef_activity *reef_activity_at(const struct reef_activities *activities, uint64_t id)
{
    return activities->by_id->pdata[id];
}

const struct reef_activity *reef_activity_in_order(const struct reef_activities *activities, uint32_t order)
{
    return activities->by_order->pdata[order];
}
