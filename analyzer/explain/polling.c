#include "analyzer/explain/polling.h"

static uint64_t time_computing(const struct reef_story *story, struct reef_log_cache *cache,
                               uint32_t location, const struct reef_holdup *holdup)
{
    uint64_t computing_ns = 0;
    struct reef_log_cursor trail = reef_log_seek(cache, &story->trails[location], holdup->begin_ns + 1);
    uint64_t now_ns = holdup->begin_ns;
    for (const uint64_t *record; now_ns < holdup->end_ns && (record = reef_log_next(&trail));) {
        uint64_t end_ns = MIN(record[REEF_TRAIL_END], holdup->end_ns);
        if (reef_activity_at(story->activities, record[REEF_TRAIL_ACTIVITY])->key.function)
            computing_ns += end_ns - now_ns;
        now_ns = end_ns;
    }
    return computing_ns;
}

void reef_shorten_busy_polling(struct reef_story *story, uint32_t location)
{
    struct reef_log shortened = {0};
    struct reef_log_cache *cache = reef_log_cache_new(story->spill, NULL, 4);
    struct reef_log_cursor holdups = reef_log_seek(cache, &story->holdups[location], 0);
    for (const uint64_t *record; (record = reef_log_next(&holdups));) {
        struct reef_holdup holdup = reef_holdup_from(record);
        holdup.begin_ns += holdup.polls ? time_computing(story, cache, location, &holdup) : 0;
        reef_log_holdup(story->spill, &shortened, &holdup);
    }
    reef_log_cache_free(cache);
    reef_log_close(story->spill, &shortened);
    reef_log_clear(&story->holdups[location]);
    story->holdups[location] = shortened;
}
