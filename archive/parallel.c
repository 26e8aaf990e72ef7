#include "archive/parallel.h"

#include <malloc.h>
#include <stdatomic.h>

struct team {
    const struct reef_trace *trace;
    const struct reef_parallel_job *job;
    uint32_t end;
    atomic_uint next_to_work;
    uint32_t next_to_gather;
    GMutex mutex;
    GCond turn;
};

static void gather_in_turn(struct team *team, void *worker, uint32_t process)
{
    g_mutex_lock(&team->mutex);
    while (team->next_to_gather != process)
        g_cond_wait(&team->turn, &team->mutex);
    team->job->gather(team->job->context, worker, process);
    team->next_to_gather++;
    g_cond_broadcast(&team->turn);
    g_mutex_unlock(&team->mutex);
}

static void *run_worker(void *data)
{
    struct team *team = data;
    const struct reef_parallel_job *job = team->job;
    struct reef_reading *reading = team->trace ? reef_reading_new(team->trace) : NULL;
    void *worker = job->start_worker ? job->start_worker(job->context) : NULL;
    for (uint32_t process; (process = team->next_to_work++) < team->end;) {
        job->work(job->context, worker, reading, process);
        if (job->gather)
            gather_in_turn(team, worker, process);
    }
    if (job->end_worker)
        job->end_worker(job->context, worker);
    g_clear_pointer(&reading, reef_reading_free);
    return NULL;
}

void reef_run_on_threads(unsigned threads, GThreadFunc run, void *data)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (unsigned i = 1; i < threads; i++) {
        GThread *thread = g_thread_try_new("reader", run, data, NULL);
        if (thread)
            g_ptr_array_add(others, thread);
    }
    run(data);
    for (guint i = 0; i < others->len; i++)
        g_thread_join(others->pdata[i]);
}

static void run_team(const struct reef_trace *trace, unsigned threads, struct reef_share tasks,
                     const struct reef_parallel_job *job)
{
    struct team team = {.trace = trace,
                        .job = job,
                        .end = tasks.end,
                        .next_to_work = tasks.first,
                        .next_to_gather = tasks.first};
    g_mutex_init(&team.mutex);
    g_cond_init(&team.turn);
    reef_run_on_threads(MIN(threads, tasks.end - tasks.first), run_worker, &team);
    g_cond_clear(&team.turn);
    g_mutex_clear(&team.mutex);
}

void reef_for_each_process(const struct reef_trace *trace, unsigned threads,
                           const struct reef_parallel_job *job)
{
    run_team(trace, threads, reef_own_processes(trace), job);
}

void reef_for_each_task(const struct reef_trace *trace, unsigned threads, uint32_t count,
                        const struct reef_parallel_job *job)
{
    run_team(trace, threads, (struct reef_share){0, count}, job);
}

void reef_return_freed_memory(void)
{
    malloc_trim(0);
}
