#include "analyzer/clocks/team.h"

static void take_lanes(struct reef_team *team)
{
    for (unsigned lane; (lane = team->next++) < team->lanes;)
        team->work(team->context, lane);
}

static void help(void *team, void *finished)
{
    take_lanes(team);
    g_async_queue_push(finished, team);
}

struct reef_team *reef_team_new(unsigned lanes)
{
    struct reef_team *team = g_new0(struct reef_team, 1);
    team->lanes = lanes;
    team->finished = g_async_queue_new();
    if (lanes > 1)
        team->helpers = g_thread_pool_new(help, team->finished, (int)lanes - 1, TRUE, NULL);
    return team;
}

void reef_team_free(struct reef_team *team)
{
    if (team->helpers)
        g_thread_pool_free(team->helpers, FALSE, TRUE);
    g_async_queue_unref(team->finished);
    g_free(team);
}

void reef_team_run(struct reef_team *team, reef_lane_work *work, void *context)
{
    guint helpers = team->helpers ? g_thread_pool_get_num_threads(team->helpers) : 0;
    team->work = work;
    team->context = context;
    team->next = 0;
    for (guint i = 0; i < helpers; i++)
        g_thread_pool_push(team->helpers, team, NULL);
    take_lanes(team);
    for (guint i = 0; i < helpers; i++)
        g_async_queue_pop(team->finished);
}
