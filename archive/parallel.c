#include "archive/parallel.h"

#include <malloc.h>
#include <sched.h>

// With a spare worker, a thread goes on while its result waits for its turn to be gathered.
// Very many tasks are short ones, of which more pile up behind one that is held up.
enum { LEAST_WORKERS_A_THREAD = 2, MOST_WORKERS_A_THREAD = 8, TASKS_A_WORKER = 512 };
// Where nothing is gathered, a thread takes a run of tasks, as one may be over sooner than the wait for the
// mutex.
enum { LONGEST_RUN = 32, RUNS_A_THREAD = 64 };

struct seat {
    void *worker;
    bool is_started;
};

struct team {
    const struct reef_trace *trace;
    const struct reef_parallel_job *job;
    GThread *caller;
    unsigned threads;
    uint32_t end;
    uint32_t run_length;
    uint32_t next_to_work;
    uint32_t next_to_gather;
    bool is_gathering;
    unsigned sleepers;
    uint32_t seat_count;
    GPtrArray *free_seats; // the one that was used last is at the end
    struct seat **done;    // by task, modulo `seat_count`
    GMutex mutex;
    GCond seat_freed;
};

// These two hold the mutex, but not throughout. False when all tasks are taken.
static bool take_tasks(struct team *team, struct seat **seat, struct reef_share *tasks)
{
    while (team->next_to_work < team->end && team->free_seats->len == 0) {
        team->sleepers++;
        g_cond_wait(&team->seat_freed, &team->mutex);
        team->sleepers--;
    }
    if (team->next_to_work == team->end) {
        g_cond_broadcast(&team->seat_freed);
        return false;
    }
    *seat = g_ptr_array_steal_index(team->free_seats, team->free_seats->len - 1);
    tasks->first = team->next_to_work;
    tasks->end = team->next_to_work += MIN(team->run_length, team->end - team->next_to_work);
    if (team->sleepers > 0 && team->free_seats->len > 0)
        g_cond_signal(&team->seat_freed);
    return true;
}

// Where gathering is what takes longest, it must not wake a thread for each seat. It wakes one for several,
// which wakes the next.
static void gather_what_is_due(struct team *team)
{
    if (team->is_gathering)
        return;
    team->is_gathering = true;
    for (struct seat *seat; (seat = g_steal_pointer(&team->done[team->next_to_gather % team->seat_count]));) {
        uint32_t task = team->next_to_gather++;
        g_mutex_unlock(&team->mutex);
        team->job->gather(team->job->context, seat->worker, task);
        g_mutex_lock(&team->mutex);
        g_ptr_array_add(team->free_seats, seat);
        if (team->sleepers > 0 && team->free_seats->len == 1 + team->seat_count / 4)
            g_cond_signal(&team->seat_freed);
    }
    team->is_gathering = false;
}

static void *run_thread(void *data)
{
    struct team *team = data;
    const struct reef_parallel_job *job = team->job;
    // MPI may open a connection on any thread. Where unsharing is forbidden, the work only takes longer.
    if (job->opens_briefly && reef_crew_size() == 1 && g_thread_self() != team->caller)
        (void)unshare(CLONE_FILES);
    struct reef_reading *reading = team->trace ? reef_reading_new(team->trace) : NULL;
    // In an archive, each of a process's locations has a file, and they are read in turns.
    if (reading && reading->store && !job->opens_briefly)
        reef_reading_keep_files_open(reading, team->threads);
    struct seat *seat;
    g_mutex_lock(&team->mutex);
    for (struct reef_share tasks; take_tasks(team, &seat, &tasks);) {
        g_mutex_unlock(&team->mutex);
        if (!seat->is_started && job->start_worker)
            seat->worker = job->start_worker(job->context);
        seat->is_started = true;
        for (uint32_t task = tasks.first; task < tasks.end; task++)
            job->work(job->context, seat->worker, reading, task);
        g_mutex_lock(&team->mutex);
        if (job->gather) {
            team->done[tasks.first % team->seat_count] = seat;
            gather_what_is_due(team);
        } else {
            g_ptr_array_add(team->free_seats, seat);
        }
    }
    while (team->free_seats->len > 0) {
        seat = g_ptr_array_steal_index(team->free_seats, team->free_seats->len - 1);
        g_mutex_unlock(&team->mutex);
        if (seat->is_started && job->end_worker)
            job->end_worker(job->context, seat->worker);
        g_mutex_lock(&team->mutex);
    }
    g_mutex_unlock(&team->mutex);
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
    uint32_t tasks_a_thread = (tasks.end - tasks.first) / MAX(threads, 1);
    uint32_t seat_count =
        CLAMP(tasks_a_thread / TASKS_A_WORKER, LEAST_WORKERS_A_THREAD, MOST_WORKERS_A_THREAD) *
        MAX(threads, 1);
    g_autofree struct seat *seats = g_new0(struct seat, seat_count);
    g_autofree struct seat **done = g_new0(struct seat *, seat_count);
    g_autoptr(GPtrArray) free_seats = g_ptr_array_new();
    for (uint32_t i = 0; i < seat_count; i++)
        g_ptr_array_add(free_seats, &seats[i]);
    uint32_t run_length = CLAMP(tasks_a_thread / RUNS_A_THREAD, 1, LONGEST_RUN);
    struct team team = {.trace = trace,
                        .job = job,
                        .caller = g_thread_self(),
                        .threads = MAX(threads, 1),
                        .end = tasks.end,
                        .run_length = job->gather ? 1 : run_length,
                        .next_to_work = tasks.first,
                        .next_to_gather = tasks.first,
                        .seat_count = seat_count,
                        .free_seats = free_seats,
                        .done = done};
    g_mutex_init(&team.mutex);
    g_cond_init(&team.seat_freed);
    reef_run_on_threads(MIN(threads, tasks.end - tasks.first), run_thread, &team);
    g_cond_clear(&team.seat_freed);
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
