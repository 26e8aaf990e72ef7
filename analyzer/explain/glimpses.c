#include "analyzer/explain/glimpses.h"

enum { TIME, WEIGHT, FUNCTION, CHANGES, COMPUTES };

struct reef_glimpses {
    struct reef_log log;
    struct reef_log_cursor cursor;
    GPtrArray *functions;
};

// What a stack tells, from its outermost frame down to one of them.
struct level {
    const struct reef_function *users;
    const struct reef_function *innermost;
    uint32_t changes;
    bool polls;
    bool in_cuda;
};

struct reduction {
    const struct reef_story *story;
    struct reef_glimpses *glimpses;
    GHashTable *numbers; // of the functions, plus one
    const struct reef_function *cuda;
    const struct reef_function *python;
    struct level levels[REEF_DEEPEST_STACK + 1];
};

static bool belongs_to_polling(const struct reef_function *function)
{
    const char *name = function->name;
    if (g_str_has_prefix(function->module, "libc."))
        return strstr(name, "sleep") || strstr(name, "sched_yield");
    return g_str_has_prefix(function->module, "libmpi") || strcmp(name, "(reeftrace)") == 0;
}

static struct level descend(const struct reef_story *story, struct level level,
                            const struct reef_place *place)
{
    level.innermost = reef_line_of(place)->function;
    // The collector starts threads, and CUDA calls back, so only what follows the user's last frame counts.
    if (place->is_users && !level.innermost->is_cudas)
        level = (struct level){level.innermost, level.innermost, level.changes, false, false};
    level.in_cuda |= level.innermost->is_cudas;
    level.polls |= level.in_cuda || belongs_to_polling(level.innermost);
    for (uint32_t i = 0; i < place->count; i++)
        level.changes |=
            reef_changes_naming(story->changes, story->change_count, place->lines[i].function->name);
    return level;
}

static bool is_pythons(const struct reef_function *function)
{
    return g_str_has_prefix(function->module, "python") || g_str_has_prefix(function->module, "libpython");
}

// Without symbols, the program's own functions say less than the library's function that they called.
static const struct reef_function *function_of(const struct reduction *reduction, const struct level *level)
{
    if (level->in_cuda)
        return reduction->cuda;
    const struct reef_function *inner = level->innermost;
    bool is_basic = !inner->module[0] || g_str_has_prefix(inner->module, "libc.");
    if (level->users && is_pythons(level->users))
        return is_basic || is_pythons(inner) ? reduction->python : inner;
    bool says_more = level->users && (level->users->symbol[0] || (is_basic && !inner->symbol[0]));
    return says_more ? level->users : inner;
}

static void reduce(void *context, const struct reef_sample *sample)
{
    struct reduction *reduction = context;
    const struct reef_story *story = reduction->story;
    for (uint32_t i = sample->kept; i < sample->depth; i++)
        reduction->levels[i + 1] =
            descend(story, reduction->levels[i], reef_name_code(story->names, sample->frames[i]));
    const struct level *level = &reduction->levels[sample->depth];
    void *function = (void *)function_of(reduction, level);
    GPtrArray *functions = reduction->glimpses->functions;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(reduction->numbers, function));
    if (number == 0) {
        g_ptr_array_add(functions, function);
        g_hash_table_insert(reduction->numbers, function, GUINT_TO_POINTER(number = functions->len));
    }
    REEF_LOG(story->spill, &reduction->glimpses->log, sample->time_ns, sample->weight_ns, number - 1,
             level->changes, !level->polls);
}

struct reef_glimpses *reef_glimpses_new(const struct reef_story *story, struct reef_reading *reading,
                                        uint32_t location)
{
    if (!reef_may_have_samples(story->trace, location))
        return NULL;
    struct reef_glimpses *glimpses = g_new0(struct reef_glimpses, 1);
    glimpses->functions = g_ptr_array_new();
    struct reduction reduction = {
        .story = story,
        .glimpses = glimpses,
        .numbers = g_hash_table_new(NULL, NULL),
        .cuda = reef_line_of(reef_name_stand_in(story->names, REEF_CUDA_DRIVER))->function,
        .python = reef_line_of(reef_name_stand_in(story->names, REEF_PYTHON))->function};
    struct reef_damage counted_elsewhere = {0};
    reef_read_samples(reading, location, &counted_elsewhere, reduce, &reduction);
    g_hash_table_unref(reduction.numbers);
    reef_log_close(story->spill, &glimpses->log);
    glimpses->cursor = reef_log_seek(reef_log_cache_new(story->spill, NULL, 1), &glimpses->log, 0);
    return glimpses;
}

void reef_glimpses_free(struct reef_glimpses *glimpses)
{
    reef_log_cache_free(glimpses->cursor.cache);
    reef_log_clear(&glimpses->log);
    g_ptr_array_unref(glimpses->functions);
    g_free(glimpses);
}

void reef_glimpses_next(struct reef_glimpses *glimpses, struct reef_glimpse *glimpse)
{
    const uint64_t *record = glimpses ? reef_log_next(&glimpses->cursor) : NULL;
    if (!record) {
        *glimpse = (struct reef_glimpse){.time_ns = UINT64_MAX, .resting_ns = UINT64_MAX};
        return;
    }
    uint64_t since_ns = record[TIME] - glimpse->time_ns;
    *glimpse = (struct reef_glimpse){record[TIME],
                                     record[WEIGHT],
                                     since_ns - MIN(record[WEIGHT], since_ns),
                                     glimpses->functions->pdata[record[FUNCTION]],
                                     (uint32_t)record[CHANGES],
                                     record[COMPUTES]};
}
