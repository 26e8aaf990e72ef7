#include "analyzer/explain/explain.h"

#include "analyzer/explain/path.h"
#include "analyzer/explain/polling.h"
#include "analyzer/explain/walk.h"
#include "analyzer/needs.h"

struct marking {
    const struct reef_question *question;
    struct reef_mark path; // grows until the path leaves its location
};

static void send_path(const struct marking *marking)
{
    if (marking->path.end_ns > marking->path.begin_ns)
        marking->question->see_mark(marking->question->context, &marking->path);
}

static void mark_path(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    struct marking *marking = context;
    if (from_ns <= until_ns)
        return;
    if (location != marking->path.location) {
        send_path(marking);
        marking->path = (struct reef_mark){REEF_MARK_CRITICAL_PATH, location, REEF_NONE, 0, from_ns};
    }
    marking->path.begin_ns = until_ns;
}

static void send_marks(const struct reef_story *story, const struct reef_question *question)
{
    struct reef_log_cache *cache = reef_story_cache_new(story);
    for (guint i = 0; i < story->trace->locations->len; i++) {
        struct reef_log_cursor holdups = reef_log_seek(cache, &story->holdups[i], 0);
        for (const uint64_t *record; (record = reef_log_next(&holdups));) {
            struct reef_holdup holdup = reef_holdup_from(record);
            if (holdup.wait_ns > 0)
                question->see_mark(question->context,
                                   &(struct reef_mark){holdup.kind, i, holdup.cause,
                                                       holdup.end_ns - holdup.wait_ns, holdup.end_ns});
        }
    }
    struct marking marking = {question, {.location = REEF_NONE}};
    reef_walk_critical_path(story, cache, reef_end_of_path(story), 0, mark_path, &marking);
    send_path(&marking);
    reef_log_cache_free(cache);
}

static void finish_story(struct reef_story *story, const struct reef_question *question)
{
    for (guint i = 0; i < story->trace->locations->len; i++)
        if (story->has_polled[i])
            reef_shorten_busy_polling(story, i);
    reef_story_share(story);
    reef_activities_name(story->activities, story->trace, story->names, story->habits);
    for (uint32_t i = 0; question->named_changes && i < reef_activity_count(story->activities); i++)
        *question->named_changes |= reef_activity_at(story->activities, i)->key.changes;
}

struct path_task {
    const struct reef_story *story; // NULL where nobody follows the path
    struct reef_path_followers followers;
};

static void *follow_path(void *data)
{
    const struct path_task *task = data;
    if (task->story)
        reef_show_path(task->story, task->followers);
    return NULL;
}

// With a core shared between two of many threads, all others would end up waiting for those. The path takes
// about as long as the waits of a few ranks, so a core of its own pays while each thread has few.
static unsigned threads_beside_path(const struct reef_story *story, unsigned threads)
{
    enum { MANY_THREADS = 8, PATH_IN_RANKS = 4 };
    bool pays = threads >= MANY_THREADS && story->trace->ranked_processes / threads < PATH_IN_RANKS * threads;
    return threads - pays;
}

void reef_explain(struct reef_story *story, const struct reef_question *question, unsigned needs,
                  struct reef_report *report)
{
    if (story)
        finish_story(story, question);
    bool leads = story && reef_is_chief();
    bool advises = story && needs & REEF_NEED_ADVICE && story->ranks > 0;
    struct path_task path = {needs & (REEF_NEED_PATH | REEF_NEED_ADVICE) ? story : NULL,
                             {leads && needs & REEF_NEED_PATH ? reef_path_tally_new(story) : NULL,
                              leads && advises ? reef_path_witness_new(story) : NULL, advises}};
    // One thread at a time can follow the path, so that is done meanwhile. A crew's other exchanges would
    // come between its parcels.
    GThread *follower = path.story && question->threads > 1 && reef_crew_size() == 1
                            ? g_thread_try_new("path", follow_path, &path, NULL)
                            : NULL;
    reef_report_waits(needs & REEF_NEED_WAITS ? story : NULL,
                      follower ? threads_beside_path(story, question->threads) : question->threads,
                      needs & REEF_NEED_DETAILS, report);
    reef_report_efficiency(needs & REEF_NEED_EFFICIENCY ? story : NULL, question->threads, report);
    if (follower)
        g_thread_join(follower);
    else
        follow_path(&path);
    // What is left follows one path, or all ranks in the order of time.
    if (reef_is_chief()) {
        if (story && question->see_mark)
            send_marks(story, question);
        reef_report_critical_path(path.followers.tally, report);
        reef_report_what_if(story, report);
        reef_report_advice(path.followers.witness, report);
    }
    if (story)
        reef_story_unshare(story);
}
