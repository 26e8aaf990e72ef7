#include "archive/team.h"

#include <time.h>

// To wake a thread can take longer than a round, so it stays awake for that long.
enum { WAKEFUL_US = 300 };

static void await(struct reef_team *team, const atomic_uint *counter, unsigned value)
{
    for (int64_t until_us = g_get_monotonic_time() + WAKEFUL_US;
         *counter != value && g_get_monotonic_time() < until_us;)
        g_thread_yield();
    if (*counter == value)
        return;
    g_mutex_lock(&team->mutex);
    while (*counter != value)
        g_cond_wait(&team->changed, &team->mutex);
    g_mutex_unlock(&team->mutex);
}

static void announce(struct reef_team *team)
{
    g_mutex_lock(&team->mutex);
    g_cond_broadcast(&team->changed);
    g_mutex_unlock(&team->mutex);
}

// A thread keeps its lanes, and so their data stays in its core's cache.
static void take_lanes(const struct reef_team *team, unsigned thread)
{
    for (unsigned lane = thread; lane < team->lanes; lane += team->helpers->len + 1)
        team->work(team->context, lane);
}

static void *help(void *data)
{
    struct reef_team *team = data;
    unsigned thread = ++team->joined;
    for (unsigned round = 1;; round++) {
        await(team, &team->rounds, round);
        if (!team->work)
            return NULL;
        take_lanes(team, thread);
        if (++team->finished == round * team->helpers->len)
            announce(team);
    }
}

struct reef_team *reef_team_new(unsigned lanes)
{
    struct reef_team *team = g_new0(struct reef_team, 1);
    team->lanes = lanes;
    team->helpers = g_ptr_array_new();
    g_mutex_init(&team->mutex);
    g_cond_init(&team->changed);
    for (unsigned i = 1; i < lanes; i++) {
        GThread *helper = g_thread_try_new("team", help, team, NULL);
        if (helper)
            g_ptr_array_add(team->helpers, helper);
    }
    return team;
}

static void begin_round(struct reef_team *team, reef_lane_work *work, void *context)
{
    team->work = work;
    team->context = context;
    team->rounds++;
    announce(team);
}

void reef_team_free(struct reef_team *team)
{
    begin_round(team, NULL, NULL);
    for (guint i = 0; i < team->helpers->len; i++)
        g_thread_join(team->helpers->pdata[i]);
    g_ptr_array_unref(team->helpers);
    g_cond_clear(&team->changed);
    g_mutex_clear(&team->mutex);
    g_free(team);
}

void reef_team_run(struct reef_team *team, reef_lane_work *work, void *context)
{
    begin_round(team, work, context);
    take_lanes(team, 0);
    await(team, &team->finished, team->rounds * team->helpers->len);
}

struct sharing {
    size_t count;
    unsigned lanes;
    reef_range_work *work;
    void *context;
    int64_t first_lane_ns; // of CPU time
};

static int64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void take_range(void *context, unsigned lane)
{
    struct sharing *sharing = context;
    int64_t began_ns = lane == 0 ? read_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    sharing->work(sharing->context, sharing->count * lane / sharing->lanes,
                  sharing->count * (lane + 1) / sharing->lanes);
    if (lane == 0)
        sharing->first_lane_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
}

// On a busy machine, each round waits until every helper has had a core. So once sharing has lost time, this
// thread works alone for several times as long before it tries again.
void reef_team_share(struct reef_team *team, size_t count, reef_range_work *work, void *context)
{
    enum { MOST_SAVINGS_NS = 50000000, PATIENCE = 8 };
    if (!team || team->lanes == 1) {
        work(context, 0, count);
        return;
    }
    int64_t began_ns = read_ns(CLOCK_MONOTONIC);
    if (team->saved_ns < 0) {
        work(context, 0, count);
        team->saved_ns += (read_ns(CLOCK_MONOTONIC) - began_ns) / PATIENCE;
        return;
    }
    struct sharing sharing = {count, team->lanes, work, context, 0};
    reef_team_run(team, take_range, &sharing);
    team->saved_ns += sharing.first_lane_ns * team->lanes - (read_ns(CLOCK_MONOTONIC) - began_ns);
    team->saved_ns = MIN(team->saved_ns, MOST_SAVINGS_NS);
}
