#include "analyzer/explain/evidence.h"

#include "analyzer/explain/walk.h"

enum { LONGEST_LEAD_IN_NS = 2000 };

// Going back along the path, a needless synchronisation looks like this: GPU work, the gap before it, host
// code, launches and copies, the end of the synchronisation, and work that left nothing for the host to read.
struct synchronisation {
    enum { SEEKING, ON_HOST, IN_CALL, ON_GPU } stage;
    const struct reef_activity *call;
    uint64_t lost_ns;   // outright: the launch's delay, and waking up
    uint64_t host_ns;   // could have overlapped the work before
    uint64_t launch_ns; // the part of that in calls
};

struct gathering {
    struct reef_evidence *evidence;
    struct reef_log_cache *cache;
    const struct reef_activity *next; // on the path, later in time
    const struct reef_activity *next_work;
    struct synchronisation sync;
};

static bool is_gpu_work(const struct reef_activity *activity)
{
    return activity->key.kind >= REEF_ACTIVITY_GPU_REGION;
}

static void see_gpu_before_sync(struct gathering *gathering, const struct reef_activity *activity,
                                uint64_t length_ns)
{
    struct synchronisation *sync = &gathering->sync;
    bool gives_result = activity->key.kind == REEF_ACTIVITY_COPY && activity->key.to != REEF_DEVICE;
    if (sync->stage == IN_CALL && !gives_result) {
        gathering->evidence->path[sync->call->id].needless_ns += sync->lost_ns;
        gathering->evidence->path[sync->call->id].needless_count++;
        sync->stage = ON_GPU;
    }
    if (sync->stage == ON_GPU) {
        gathering->evidence->path[sync->call->id].needless_ns += MIN(sync->host_ns, length_ns);
        sync->host_ns -= MIN(sync->host_ns, length_ns);
    } else {
        sync->stage = SEEKING;
    }
    sync->lost_ns = is_gpu_work(activity) ? 0 : length_ns;
}

static void follow_synchronisation(struct gathering *gathering, const struct reef_activity *activity,
                                   bool follows_gpu, uint64_t length_ns)
{
    struct synchronisation *sync = &gathering->sync;
    if (activity->on == REEF_ON_GPU) {
        see_gpu_before_sync(gathering, activity, length_ns);
        return;
    }
    if (follows_gpu)
        *sync = (struct synchronisation){ON_HOST, NULL, sync->lost_ns, 0, 0};
    const struct reef_region *call = reef_call_of(gathering->evidence, activity);
    uint16_t habits = call ? gathering->evidence->story->habits[activity->key.region] : 0;
    bool synchronises = habits & REEF_AWAITS_GPU && call && strstr(call->name, "Synchronize");
    if (sync->stage == ON_HOST && call && !(habits & REEF_ONLY_ENQUEUES))
        gathering->evidence->path[activity->id].restart_ns += sync->lost_ns + sync->launch_ns;
    if (sync->stage == ON_HOST && synchronises) {
        sync->stage = IN_CALL;
        sync->call = activity;
        sync->lost_ns += length_ns;
    } else if (sync->stage == ON_HOST &&
               (!call || habits & REEF_ONLY_ENQUEUES || call->launching != REEF_LAUNCHES_NOTHING)) {
        sync->host_ns += length_ns;
        sync->launch_ns += call ? length_ns : 0;
    } else {
        sync->stage = SEEKING;
    }
}

static void see_stretch(void *context, uint32_t location, const struct reef_activity *activity,
                        uint64_t begin_ns, uint64_t end_ns)
{
    struct gathering *gathering = context;
    const struct reef_story *story = gathering->evidence->story;
    uint32_t index = reef_location_at(story->trace, location)->process;
    const struct reef_process_story *process = &story->processes[index];
    struct reef_path_time *time = &gathering->evidence->path[activity->id];
    time->all_ns += end_ns - begin_ns;
    if (activity->key.kind == REEF_ACTIVITY_CODE && gathering->next &&
        end_ns - begin_ns <= LONGEST_LEAD_IN_NS)
        gathering->evidence->path[gathering->next->id].lead_in_ns += end_ns - begin_ns;
    bool follows_gpu = gathering->next && gathering->next->on == REEF_ON_GPU;
    gathering->next = activity;
    begin_ns = MAX(begin_ns, process->gpu.begin_ns);
    end_ns = MIN(end_ns, process->gpu.end_ns);
    if (begin_ns >= end_ns)
        return;
    time->steady_ns += end_ns - begin_ns;
    time->visits++;
    if (activity->key.kind == REEF_ACTIVITY_GPU_GAP && gathering->next_work)
        gathering->evidence->path[gathering->next_work->id].delay_ns += end_ns - begin_ns;
    if (activity->key.kind == REEF_ACTIVITY_GPU_TURN && gathering->next_work)
        gathering->evidence->path[gathering->next_work->id].turns_ns += end_ns - begin_ns;
    if (activity->key.kind == REEF_ACTIVITY_CODE)
        time->idle_ns +=
            end_ns - begin_ns - reef_kernel_time(story, index, gathering->cache, begin_ns, end_ns);
    follow_synchronisation(gathering, activity, follows_gpu, end_ns - begin_ns);
    gathering->next_work = is_gpu_work(activity) ? activity : gathering->next_work;
}

// Starting CUDA takes much of a short run, so in one with GPUs the time from their first work to their last
// counts.
static uint64_t measure_work(const struct reef_story *story)
{
    struct reef_stretch working = reef_working_time(story);
    struct reef_stretch gpus = reef_gpu_time(story);
    uint64_t work_ns = working.end_ns - working.begin_ns;
    return gpus.end_ns > 0 ? MAX(gpus.end_ns - gpus.begin_ns, work_ns / 4) : work_ns;
}

struct reef_evidence reef_gather_evidence(const struct reef_story *story, const struct reef_report *report)
{
    uint32_t count = reef_activity_count(story->activities);
    struct reef_evidence evidence = {story,
                                     report,
                                     reef_report_find(report, "advice"),
                                     count,
                                     g_new(const struct reef_activity *, count),
                                     g_new0(struct reef_path_time, count),
                                     measure_work(story)};
    for (uint32_t id = 0; id < count; id++)
        evidence.activities[reef_activity_at(story->activities, id)->order] =
            reef_activity_at(story->activities, id);
    struct gathering gathering = {.evidence = &evidence, .cache = reef_story_cache_new(story)};
    reef_walk_critical_path(story, see_stretch, &gathering);
    reef_log_cache_free(gathering.cache);
    return evidence;
}

void reef_evidence_clear(struct reef_evidence *evidence)
{
    g_free(evidence->activities);
    g_free(evidence->path);
}
