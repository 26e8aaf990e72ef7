#include "analyzer/explain/explain.h"

#include "analyzer/explain/holdups.h"
#include "analyzer/explain/tables.h"
#include "analyzer/explain/walk.h"

bool reef_needs_story(const char *table)
{
    static const char *const names[] = {
        "waits", "wait_causes", "critical_path", "path_names", "efficiency", "efficiency_over_time",
        "steps", "advice",      "what_if",       NULL};
    return g_strv_contains(names, table);
}

struct marking {
    const struct reef_question *question;
    struct reef_mark path; // grows until the path leaves its location
};

static void send_path(const struct marking *marking)
{
    if (marking->path.end_ns > marking->path.begin_ns)
        marking->question->see_mark(marking->question->context, &marking->path);
}

static void mark_path(void *context, uint32_t location, const struct reef_activity *activity,
                      uint64_t begin_ns, uint64_t end_ns)
{
    (void)activity;
    struct marking *marking = context;
    if (location != marking->path.location) {
        send_path(marking);
        marking->path = (struct reef_mark){REEF_MARK_CRITICAL_PATH, location, REEF_NONE, 0, end_ns};
    }
    marking->path.begin_ns = begin_ns;
}

static void send_marks(const struct reef_story *story, const struct reef_question *question,
                       struct reef_log_cache *cache)
{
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
    reef_walk_critical_path(story, mark_path, &marking);
    send_path(&marking);
}

static void finish_story(struct reef_story *story, const struct reef_question *question)
{
    reef_activities_name(story->activities, story->trace, story->names, story->habits);
    for (uint32_t i = 0; question->named_changes && i < reef_activity_count(story->activities); i++)
        *question->named_changes |= reef_activity_at(story->activities, i)->key.changes;
    struct reef_log_cache *cache = reef_story_cache_new(story);
    for (guint i = 0; i < story->trace->locations->len; i++)
        if (story->has_polled[i])
            reef_shorten_busy_polling(story, cache, i);
    if (question->see_mark && !reef_spill_failure(story->spill))
        send_marks(story, question, cache);
    reef_log_cache_free(cache);
}

void reef_explain(struct reef_story *story, const struct reef_question *question, struct reef_report *report)
{
    if (story)
        finish_story(story, question);
    story = story && !reef_spill_failure(story->spill) ? story : NULL;
    reef_report_waits(story, question->threads, report);
    reef_report_critical_path(story, report);
    reef_report_efficiency(story, question->threads, report);
    reef_report_what_if(story, report);
    reef_report_advice(story, report);
}
