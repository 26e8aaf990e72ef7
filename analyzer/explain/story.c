#include "analyzer/explain/story.h"

enum { END, LENGTH, UNCOUNTED, KIND, CAUSE, REGION, SITE };
enum { POLLS = 8 };

static uint32_t *count_device_users(const struct reef_trace *trace)
{
    uint32_t *users = g_new0(uint32_t, trace->devices->len);
    g_autofree uint32_t *latest = g_new0(uint32_t, trace->devices->len);
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        if (location->kind != REEF_LOCATION_STREAM)
            continue;
        users[location->gpu.device] +=
            users[location->gpu.device] == 0 || latest[location->gpu.device] != location->process;
        latest[location->gpu.device] = location->process;
    }
    return users;
}

void reef_story_start(struct reef_story *story)
{
    const struct reef_trace *trace = story->trace;
    story->habits = reef_habits_of_regions(trace);
    story->device_users = count_device_users(trace);
    story->spill = reef_spill_new();
    story->activities = reef_activities_new();
    story->processes = g_new0(struct reef_process_story, trace->processes->len);
    story->has_polled = g_new0(bool, trace->locations->len);
    story->trails = g_new0(struct reef_log, trace->locations->len);
    story->holdups = g_new0(struct reef_log, trace->locations->len);
    story->signals = story->change_count ? g_new0(struct reef_log, trace->locations->len) : NULL;
    story->awaits = story->change_count ? g_new0(struct reef_log, trace->locations->len) : NULL;
}

void reef_story_clear(struct reef_story *story)
{
    struct reef_log *logs[] = {story->trails, story->holdups, story->signals, story->awaits};
    for (size_t kind = 0; kind < G_N_ELEMENTS(logs); kind++) {
        for (guint i = 0; logs[kind] && i < story->trace->locations->len; i++)
            reef_log_clear(&logs[kind][i]);
        g_free(logs[kind]);
    }
    for (guint i = 0; i < story->trace->processes->len; i++) {
        reef_log_clear(&story->processes[i].steps);
        reef_log_clear(&story->processes[i].busy);
    }
    g_free(story->processes);
    g_free(story->has_polled);
    reef_activities_free(story->activities);
    reef_spill_free(story->spill);
    g_free(story->habits);
    g_free(story->device_users);
}

struct reef_log_cache *reef_story_cache_new(const struct reef_story *story)
{
    return reef_log_cache_new(story->spill, CLAMP(8 * story->trace->locations->len, 256, 4096));
}

// Ids are stored plus one, so that REEF_NONE is short.
void reef_log_holdup(struct reef_spill *spill, struct reef_log *log, const struct reef_holdup *holdup)
{
    uint64_t begin_ns = MAX(holdup->begin_ns, log->last_ns);
    if (holdup->end_ns <= begin_ns)
        return;
    uint64_t length_ns = holdup->end_ns - begin_ns;
    REEF_LOG(spill, log, holdup->end_ns, length_ns, length_ns - MIN(holdup->wait_ns, length_ns),
             holdup->kind | (holdup->polls ? POLLS : 0), holdup->cause, (uint32_t)(holdup->region + 1),
             (uint32_t)(holdup->site + 1));
}

struct reef_holdup reef_holdup_from(const uint64_t *record)
{
    return (struct reef_holdup){.begin_ns = record[END] - record[LENGTH],
                                .end_ns = record[END],
                                .wait_ns = record[LENGTH] - record[UNCOUNTED],
                                .kind = record[KIND] % POLLS,
                                .polls = record[KIND] & POLLS,
                                .cause = (uint32_t)record[CAUSE],
                                .region = (uint32_t)record[REGION] - 1,
                                .site = (uint32_t)record[SITE] - 1};
}

struct reef_stretch reef_working_time(const struct reef_story *story)
{
    struct reef_stretch all = story->processes[0].work;
    for (uint32_t i = 1; i < story->trace->ranked_processes; i++) {
        all.begin_ns = MIN(all.begin_ns, story->processes[i].work.begin_ns);
        all.end_ns = MAX(all.end_ns, story->processes[i].work.end_ns);
    }
    all.begin_ns = MIN(all.begin_ns, all.end_ns);
    return all;
}

struct reef_stretch reef_gpu_time(const struct reef_story *story)
{
    struct reef_stretch all = {0, 0};
    for (uint32_t i = 0; i < story->trace->ranked_processes; i++) {
        struct reef_stretch own = story->processes[i].gpu;
        if (own.end_ns > 0)
            all = (struct reef_stretch){all.end_ns ? MIN(all.begin_ns, own.begin_ns) : own.begin_ns,
                                        MAX(all.end_ns, own.end_ns)};
    }
    return all;
}

uint64_t reef_kernel_time(const struct reef_process_story *process, struct reef_log_cache *cache,
                          uint64_t begin_ns, uint64_t end_ns)
{
    uint64_t sum_ns = 0;
    struct reef_log_cursor busy = reef_log_seek(cache, &process->busy, begin_ns);
    for (const uint64_t *record; (record = reef_log_next(&busy));) {
        uint64_t since_ns = record[REEF_STRETCH_END] - record[REEF_STRETCH_LENGTH];
        if (since_ns >= end_ns)
            break;
        sum_ns += MIN(record[REEF_STRETCH_END], end_ns) - MAX(since_ns, begin_ns);
    }
    return sum_ns;
}
