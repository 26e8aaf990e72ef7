#include "analyzer/explain/story.h"

#include "analyzer/store/log_loans.h"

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
    story->span = (struct reef_stretch){story->view->from_ns, reef_view_end(story->view, trace)};
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        story->ranks += reef_view_has_process(story->view, trace, i);
    size_t locations = trace->locations->len;
    size_t by_location = (story->change_count ? 4 : 2) * locations;
    story->log_count = by_location + 3 * (size_t)trace->processes->len;
    story->trails = reef_logs_new(story->log_count);
    story->holdups = story->trails + locations;
    story->signals = story->change_count ? story->holdups + locations : NULL;
    story->awaits = story->change_count ? story->signals + locations : NULL;
    story->steps = story->trails + by_location;
    story->busy = story->steps + trace->processes->len;
    story->milestones = story->busy + trace->processes->len;
}

void reef_story_clear(struct reef_story *story, unsigned threads)
{
    reef_logs_free(story->trails, story->log_count);
    g_free(story->processes);
    g_free(story->has_polled);
    reef_activities_free(story->activities);
    reef_spill_free(story->spill, threads);
    g_free(story->habits);
    g_free(story->device_users);
}

static uint32_t writer_of(const void *context, size_t log)
{
    const struct reef_story *story = context;
    const struct reef_trace *trace = story->trace;
    size_t by_location = (size_t)(story->steps - story->trails);
    uint32_t process = log < by_location ? reef_location_at(trace, log % trace->locations->len)->process
                                         : (uint32_t)((log - by_location) % trace->processes->len);
    return reef_owner_of(process, trace->processes->len);
}

static const uint32_t *ids_in(const void *context, size_t log)
{
    const struct reef_story *story = context;
    return story->trails + log < story->holdups
               ? reef_activity_ids_of(story->activities, writer_of(story, log))
               : NULL;
}

static void carry_processes(struct reef_carrier *carrier, void *context, uint32_t member)
{
    struct reef_story *story = context;
    struct reef_share share = reef_share_of(member, story->trace->processes->len);
    reef_carry(carrier, story->processes + share.first, (share.end - share.first) * sizeof *story->processes);
    reef_activities_carry(carrier, story->activities, story->names, member);
}

// A process's other logs are read beside the trail of its lead.
static void seat_logs(struct reef_story *story)
{
    struct reef_share own = reef_own_processes(story->trace);
    for (uint32_t i = own.first; i < own.end; i++) {
        const struct reef_process *process = reef_process_at(story->trace, i);
        for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
             id++)
            story->trails[id].seat = story->holdups[id].seat = id;
        story->steps[i].seat = story->processes[i].lead + 1;
        story->busy[i].seat = story->processes[i].lead + 2;
        story->milestones[i].seat = story->processes[i].lead;
    }
}

void reef_story_share(struct reef_story *story)
{
    uint64_t holdup_count = story->holdup_count;
    reef_crew_sum(&holdup_count, 1);
    story->holdup_count = holdup_count;
    reef_carry_to_all(carry_processes, story);
    seat_logs(story);
    story->periods = reef_periods_of(story);
    struct reef_share own = reef_periods_in_reach(&story->periods);
    story->loans = reef_log_loans_open(&(struct reef_log_shelf){
        story->spill, story->trails, story->log_count, story, writer_of, ids_in,
        .from_ns = story->periods.bounds[own.first], .until_ns = story->periods.bounds[own.end]});
}

void reef_story_unshare(struct reef_story *story)
{
    reef_log_loans_close(g_steal_pointer(&story->loans));
    g_clear_pointer(&story->periods.bounds, g_free);
}

void reef_close_holdups(struct reef_story *story, uint32_t location)
{
    reef_log_close(story->spill, &story->holdups[location]);
    if (story->signals) {
        reef_log_close(story->spill, &story->signals[location]);
        reef_log_close(story->spill, &story->awaits[location]);
    }
}

struct reef_log_cache *reef_story_cache_new(const struct reef_story *story)
{
    return reef_log_cache_new(story->spill, story->loans, CLAMP(8 * story->trace->locations->len, 256, 2048));
}

// Ids are stored plus one, so that REEF_NONE is short.
REEF_INLINE_ACROSS void reef_log_holdup(struct reef_spill *spill, struct reef_log *log,
                                        const struct reef_holdup *holdup)
{
    uint64_t begin_ns = MAX(holdup->begin_ns, log->last_ns);
    if (holdup->end_ns <= begin_ns)
        return;
    uint64_t length_ns = holdup->end_ns - begin_ns;
    REEF_LOG(spill, log, holdup->end_ns, length_ns, length_ns - MIN(holdup->wait_ns, length_ns),
             holdup->kind | (holdup->polls ? REEF_HOLDUP_POLLS : 0), holdup->cause,
             (uint32_t)(holdup->region + 1), (uint32_t)(holdup->site + 1));
}

static struct reef_stretch within_view(const struct reef_story *story, struct reef_stretch all)
{
    uint64_t end_ns = CLAMP(all.end_ns, story->view->from_ns, story->view->until_ns);
    return (struct reef_stretch){CLAMP(all.begin_ns, story->view->from_ns, end_ns), end_ns};
}

struct reef_stretch reef_working_time(const struct reef_story *story)
{
    struct reef_stretch all = {UINT64_MAX, 0};
    for (uint32_t i = 0; i < MAX(story->trace->ranked_processes, 1); i++) {
        if (!reef_view_has_process(story->view, story->trace, i))
            continue;
        all.begin_ns = MIN(all.begin_ns, story->processes[i].work.begin_ns);
        all.end_ns = MAX(all.end_ns, story->processes[i].work.end_ns);
    }
    return within_view(story, all);
}

struct reef_stretch reef_gpu_time(const struct reef_story *story)
{
    struct reef_stretch all = {0, 0};
    for (uint32_t i = 0; i < story->trace->ranked_processes; i++) {
        struct reef_stretch own = story->processes[i].gpu;
        if (own.end_ns > 0 && reef_view_has_process(story->view, story->trace, i))
            all = (struct reef_stretch){all.end_ns ? MIN(all.begin_ns, own.begin_ns) : own.begin_ns,
                                        MAX(all.end_ns, own.end_ns)};
    }
    return all.end_ns > 0 ? within_view(story, all) : all;
}

uint64_t reef_kernel_time(const struct reef_story *story, uint32_t process, struct reef_log_cache *cache,
                          uint64_t begin_ns, uint64_t end_ns)
{
    uint64_t sum_ns = 0;
    struct reef_log_cursor busy = reef_log_seek(cache, &story->busy[process], begin_ns);
    for (struct reef_log_rows rows; (rows = reef_log_next_rows(&busy)).first;) {
        for (const uint8_t *row = rows.first; row < rows.end; row += rows.layout.row_size) {
            uint64_t until_ns = reef_log_number(&rows.layout, row, REEF_STRETCH_END);
            uint64_t since_ns = until_ns - reef_log_number(&rows.layout, row, REEF_STRETCH_LENGTH);
            if (since_ns >= end_ns)
                return sum_ns;
            sum_ns += MIN(until_ns, end_ns) - MAX(since_ns, begin_ns);
        }
    }
    return sum_ns;
}
