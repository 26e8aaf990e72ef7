#include "analyzer/teams.h"

#include "archive/keyed.h"

#include <otf2/OTF2_Definitions.h>

struct team {
    struct reef_key key; // id
    bool is_running;
    uint32_t region;
    uint32_t master;
    uint64_t runs;
    uint64_t began_ns;
    GPtrArray *members;
};

struct member {
    struct reef_key key; // team, location
    struct reef_team_member part;
    struct team *team;
    uint64_t run; // of the team, that `part` belongs to
    bool is_working;
    uint64_t since_ns;
};

struct thread {
    struct reef_key key; // location
    GPtrArray *open;     // a member for each open parallel region or task, outermost first
};

struct reef_teams {
    GHashTable *teams;
    GHashTable *members;
    GHashTable *threads;
};

static void free_team(void *team)
{
    g_ptr_array_unref(((struct team *)team)->members);
    g_free(team);
}

static void free_thread(void *thread)
{
    g_ptr_array_unref(((struct thread *)thread)->open);
    g_free(thread);
}

struct reef_teams *reef_teams_new(void)
{
    struct reef_teams *teams = g_new(struct reef_teams, 1);
    *teams =
        (struct reef_teams){reef_keyed_new(free_team), reef_keyed_new(g_free), reef_keyed_new(free_thread)};
    return teams;
}

void reef_teams_free(struct reef_teams *teams)
{
    g_hash_table_unref(teams->teams);
    g_hash_table_unref(teams->members);
    g_hash_table_unref(teams->threads);
    g_free(teams);
}

void reef_teams_clear(struct reef_teams *teams)
{
    g_hash_table_remove_all(teams->teams);
    g_hash_table_remove_all(teams->members);
    g_hash_table_remove_all(teams->threads);
}

static void set_working(struct member *member, bool is_working, uint64_t time)
{
    if (member->is_working)
        member->part.work_ns += time - member->since_ns;
    member->is_working = is_working;
    member->since_ns = time;
}

static struct member *join(struct reef_teams *teams, const struct reef_location_reader *reader,
                           const struct reef_event *event, uint32_t id, bool is_task)
{
    struct member *member = reef_keyed_ensure(teams->members, REEF_KEY(id, reader->id), sizeof *member);
    if (!member->team)
        member->team = reef_keyed_ensure(teams->teams, REEF_KEY(id), sizeof *member->team);
    struct team *team = member->team;
    if (!team->members)
        team->members = g_ptr_array_new();
    if (!is_task && id / REEF_TEAM_LEVELS == reader->location->local_id) {
        *team = (struct team){team->key,    true,           (uint32_t)event->field[REEF_REGION_FIELD],
                              reader->id,   team->runs + 1, event->time,
                              team->members};
        g_ptr_array_set_size(team->members, 0);
    }
    if (team->is_running && member->run != team->runs) {
        member->part = (struct reef_team_member){reader->id, event->time, 0};
        member->run = team->runs;
        member->is_working = false;
        g_ptr_array_add(team->members, &member->part);
    }
    return member;
}

static void finish(struct team *team, uint64_t time, struct reef_finished_team *finished)
{
    // In a job that was killed, some are still at work.
    for (guint i = 0; i < team->members->len; i++)
        set_working((struct member *)((char *)team->members->pdata[i] - offsetof(struct member, part)), false,
                    time);
    team->is_running = false;
    *finished = (struct reef_finished_team){team->region, team->began_ns, time,
                                            (const struct reef_team_member *const *)team->members->pdata,
                                            team->members->len};
}

// Other tools also record loops, sections and the like, which are part of the work.
static bool starts_or_stops_work(OTF2_RegionRole role)
{
    return role == OTF2_REGION_ROLE_PARALLEL || role == OTF2_REGION_ROLE_TASK ||
           role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER ||
           role == OTF2_REGION_ROLE_TASK_WAIT;
}

bool reef_teams_see(struct reef_teams *teams, const struct reef_location_reader *reader,
                    const struct reef_event *event, struct reef_finished_team *finished)
{
    const struct reef_region *region = reef_region_at(reader->trace, event->field[REEF_REGION_FIELD]);
    if (region->family != REEF_FAMILY_OPENMP || !starts_or_stops_work(region->role))
        return false;
    struct thread *thread = reef_keyed_ensure(teams->threads, REEF_KEY(reader->id), sizeof *thread);
    if (!thread->open)
        thread->open = g_ptr_array_new();
    bool enters = event->type == REEF_ENTER;
    bool is_task = region->role == OTF2_REGION_ROLE_TASK;
    bool is_work = is_task || region->role == OTF2_REGION_ROLE_PARALLEL;
    uint64_t id = reef_event_attribute(event, REEF_ATTRIBUTE_TEAM, REEF_NONE);
    if (enters && is_work && id != REEF_NONE)
        g_ptr_array_add(thread->open, join(teams, reader, event, (uint32_t)id, is_task));
    if (thread->open->len == 0)
        return false;

    struct member *member = thread->open->pdata[thread->open->len - 1];
    set_working(member, enters == is_work, event->time);
    // A region that a crossing range has cut in two goes on at once.
    if (enters || !is_work || reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1) == 0)
        return false;
    g_ptr_array_set_size(thread->open, (gint)thread->open->len - 1);
    if (is_task || !member->team->is_running || member->team->master != reader->id)
        return false;
    finish(member->team, event->time, finished);
    return true;
}
