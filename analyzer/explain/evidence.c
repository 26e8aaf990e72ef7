#include "analyzer/explain/evidence.h"

#include "analyzer/explain/tables.h"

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

struct reef_path_witness {
    struct reef_evidence evidence;
    const struct reef_activity *next; // on the path, later in time
    const struct reef_activity *next_work;
    struct synchronisation sync;
};

static bool is_gpu_work(const struct reef_activity *activity)
{
    return activity->key.kind >= REEF_ACTIVITY_GPU_REGION;
}

static void see_gpu_before_sync(struct reef_path_witness *witness, const struct reef_activity *activity,
                                uint64_t length_ns)
{
    struct synchronisation *sync = &witness->sync;
    bool gives_result = activity->key.kind == REEF_ACTIVITY_COPY && activity->key.to != REEF_DEVICE;
    if (sync->stage == IN_CALL && !gives_result) {
        witness->evidence.path[sync->call->id].needless_ns += sync->lost_ns;
        witness->evidence.path[sync->call->id].needless_count++;
        sync->stage = ON_GPU;
    }
    if (sync->stage == ON_GPU) {
        witness->evidence.path[sync->call->id].needless_ns += MIN(sync->host_ns, length_ns);
        sync->host_ns -= MIN(sync->host_ns, length_ns);
    } else {
        sync->stage = SEEKING;
    }
    sync->lost_ns = is_gpu_work(activity) ? 0 : length_ns;
}

static void follow_synchronisation(struct reef_path_witness *witness, const struct reef_activity *activity,
                                   bool follows_gpu, uint64_t length_ns)
{
    struct synchronisation *sync = &witness->sync;
    if (activity->on == REEF_ON_GPU) {
        see_gpu_before_sync(witness, activity, length_ns);
        return;
    }
    if (follows_gpu)
        *sync = (struct synchronisation){ON_HOST, NULL, sync->lost_ns, 0, 0};
    const struct reef_region *call = reef_call_of(&witness->evidence, activity);
    uint16_t habits = call ? witness->evidence.story->habits[activity->key.region] : 0;
    bool synchronises = habits & REEF_AWAITS_GPU && call && strstr(call->name, "Synchronize");
    if (sync->stage == ON_HOST && call && !(habits & REEF_ONLY_ENQUEUES))
        witness->evidence.path[activity->id].restart_ns += sync->lost_ns + sync->launch_ns;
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

// For a stretch between its process's first and last GPU work.
REEF_APART void see_steady(struct reef_path_witness *witness, const struct reef_activity *activity,
                           uint64_t begin_ns, uint64_t end_ns, uint64_t idle_ns)
{
    struct reef_path_time *time = &witness->evidence.path[activity->id];
    bool follows_gpu = witness->next && witness->next->on == REEF_ON_GPU;
    time->steady_ns += end_ns - begin_ns;
    time->visits++;
    if (activity->key.kind == REEF_ACTIVITY_GPU_GAP && witness->next_work)
        witness->evidence.path[witness->next_work->id].delay_ns += end_ns - begin_ns;
    if (activity->key.kind == REEF_ACTIVITY_GPU_TURN && witness->next_work)
        witness->evidence.path[witness->next_work->id].turns_ns += end_ns - begin_ns;
    time->idle_ns += idle_ns;
    follow_synchronisation(witness, activity, follows_gpu, end_ns - begin_ns);
    witness->next_work = is_gpu_work(activity) ? activity : witness->next_work;
}

REEF_INLINE_ACROSS void reef_path_witness_see(struct reef_path_witness *witness, uint32_t process_index,
                                              const struct reef_activity *activity, uint64_t begin_ns,
                                              uint64_t end_ns, uint64_t idle_ns)
{
    witness->evidence.path[activity->id].all_ns += end_ns - begin_ns;
    if (activity->key.kind == REEF_ACTIVITY_CODE && witness->next && end_ns - begin_ns <= LONGEST_LEAD_IN_NS)
        witness->evidence.path[witness->next->id].lead_in_ns += end_ns - begin_ns;
    struct reef_stretch steady = {begin_ns, end_ns};
    if (reef_cut_to_gpu_span(&witness->evidence.story->processes[process_index], &steady))
        see_steady(witness, activity, steady.begin_ns, steady.end_ns, idle_ns);
    witness->next = activity;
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

struct reef_path_witness *reef_path_witness_new(const struct reef_story *story)
{
    uint32_t count = reef_activity_count(story->activities);
    struct reef_path_witness *witness = g_new(struct reef_path_witness, 1);
    *witness = (struct reef_path_witness){
        .evidence = {story, NULL, NULL, count, g_new(const struct reef_activity *, count),
                     g_new0(struct reef_path_time, count), measure_work(story)}};
    for (uint32_t id = 0; id < count; id++)
        witness->evidence.activities[reef_activity_at(story->activities, id)->order] =
            reef_activity_at(story->activities, id);
    return witness;
}

struct reef_evidence reef_evidence_of(struct reef_path_witness *witness, const struct reef_report *report)
{
    struct reef_evidence evidence = witness->evidence;
    evidence.report = report;
    evidence.advice = reef_report_find(report, "advice");
    g_free(witness);
    return evidence;
}

void reef_evidence_clear(struct reef_evidence *evidence)
{
    g_free(evidence->activities);
    g_free(evidence->path);
}
