// A tool for OMPT, the interface that LLVM's and Intel's runtimes offer. Its numbers are fixed by OpenMP 5.
#include "tracer/core/lookup.h"
#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/openmp/teams.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_WAIT = 16
};
enum { SCOPE_BEGIN = 1, INITIAL_TASK = 1, LEAGUE = 0x40000000 };
enum { TASK_EARLY_FULFILL = 5, TASK_LATE_FULFILL = 6, TASKWAIT_COMPLETE = 8 };
enum {
    SYNC_BARRIER = 1,
    SYNC_IMPLICIT = 2,
    SYNC_EXPLICIT = 3,
    SYNC_IMPLEMENTATION = 4,
    SYNC_WORKSHARE = 8,
    SYNC_PARALLEL = 9
};

typedef void *lookup_function(const char *name);
typedef int set_callback_function(int event, void (*callback)(void));

struct tool {
    int (*initialize)(lookup_function *lookup, int device, uint64_t *data);
    void (*finalize)(uint64_t *data);
    uint64_t data;
};
typedef struct tool *start_function(unsigned version, const char *runtime);

// Kept in the data of implicit tasks. That of explicit ones stays 0.
enum { IMPLICIT_MARK = 1 };

struct membership {
    struct reef_team team;
    bool is_worker;
    bool has_left; // a worker at the closing barrier
    bool is_waiting;
    bool runs_task;
};

// The teams that the thread is in, outermost first. Those nested deeper are only counted.
static REEF_THREAD_LOCAL struct membership memberships[REEF_TEAM_LEVELS];
static REEF_THREAD_LOCAL unsigned depth;

static struct membership *innermost(void)
{
    return depth > 0 && depth <= REEF_TEAM_LEVELS ? &memberships[depth - 1] : NULL;
}

static void join_team(struct reef_team team, bool is_worker)
{
    depth++;
    reef_count_loss(REEF_LOSS_RANGES_DROPPED, !innermost() && team.region != REEF_NONE);
    if (!innermost())
        return;
    *innermost() = (struct membership){.team = team, .is_worker = is_worker};
    reef_team_enter(team);
}

static void quit_team(void)
{
    const struct membership *member = innermost();
    if (member && !member->has_left)
        reef_team_leave();
    depth -= depth > 0;
}

// A team is stored inverted, so that data that we have not set means none.
static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *parallel, unsigned threads,
                              int flags, const void *return_address)
{
    (void)task, (void)frame, (void)threads;
    uintptr_t code =
        reef_next_parallel_code ? reef_next_parallel_code : (uintptr_t)return_address - !!return_address;
    reef_next_parallel_code = 0;
    if (flags & LEAGUE)
        return;
    struct reef_team team = reef_team_new(code, depth);
    *parallel = ~((uint64_t)team.id << 32 | team.region);
    join_team(team, false);
}

static void on_parallel_end(uint64_t *parallel, uint64_t *task, int flags, const void *return_address)
{
    (void)parallel, (void)task, (void)return_address;
    if (!(flags & LEAGUE))
        quit_team();
}

static void on_implicit_task(int endpoint, uint64_t *parallel, uint64_t *task, unsigned threads,
                             unsigned index, int flags)
{
    (void)threads;
    if (endpoint == SCOPE_BEGIN)
        *task = IMPLICIT_MARK;
    if (flags & INITIAL_TASK)
        return;
    if (endpoint == SCOPE_BEGIN && index > 0)
        join_team((struct reef_team){(uint32_t) ~*parallel, (uint32_t)(~*parallel >> 32)}, true);
    else if (endpoint != SCOPE_BEGIN && (innermost() ? innermost()->is_worker : index > 0))
        quit_team();
}

static void end_task(struct membership *member)
{
    if (member->runs_task)
        reef_team_leave();
    member->runs_task = false;
}

static void on_sync_wait(int kind, int endpoint, uint64_t *parallel, uint64_t *task,
                         const void *return_address)
{
    (void)task;
    struct membership *member = innermost();
    if (!member || (kind > SYNC_IMPLEMENTATION && kind != SYNC_WORKSHARE && kind != SYNC_PARALLEL))
        return;
    end_task(member);
    member->is_waiting = endpoint == SCOPE_BEGIN;
    // Before version 19, LLVM tells the closing barrier only by naming no code for it, and no region at its
    // end.
    bool closes = kind == SYNC_PARALLEL || (kind == SYNC_IMPLICIT && !return_address);
    if (member->is_waiting && member->is_worker && closes) {
        member->has_left = true;
        reef_team_leave();
    } else if (member->is_waiting) {
        bool is_explicit = kind == SYNC_EXPLICIT || kind == SYNC_BARRIER;
        reef_team_enter_part(member->team, is_explicit ? REEF_OPENMP_BARRIER : REEF_OPENMP_IMPLICIT_BARRIER);
    } else if (!member->has_left) {
        reef_team_leave();
    } else if (parallel && kind != SYNC_PARALLEL) {
        member->has_left = false;
        reef_team_enter(member->team);
    }
}

static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
    struct membership *member = innermost();
    bool switches =
        status != TASK_EARLY_FULFILL && status != TASK_LATE_FULFILL && status != TASKWAIT_COMPLETE;
    if (!member || !member->is_waiting || !switches || !prior || !next)
        return;
    if (*next == IMPLICIT_MARK) {
        end_task(member);
    } else if (!member->runs_task) {
        member->runs_task = true;
        reef_team_enter_part(member->team, REEF_OPENMP_TASK);
    }
}

static int initialize(lookup_function *lookup, int device, uint64_t *data)
{
    (void)device, (void)data;
    set_callback_function *set = (set_callback_function *)lookup("ompt_set_callback");
    if (!set)
        return false;
    set(ON_PARALLEL_BEGIN, (void (*)(void))on_parallel_begin);
    set(ON_PARALLEL_END, (void (*)(void))on_parallel_end);
    set(ON_IMPLICIT_TASK, (void (*)(void))on_implicit_task);
    set(ON_SYNC_WAIT, (void (*)(void))on_sync_wait);
    set(ON_TASK_SCHEDULE, (void (*)(void))on_task_schedule);
    return true;
}

static void finalize(uint64_t *data)
{
    (void)data;
}

static struct tool *start_hidden_tool(unsigned version, const char *runtime)
{
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "ompt_start_tool");
    void *library = start ? NULL : reef_find_private_library("ompt_start_tool");
    if (library)
        start = (start_function *)dlsym(library, "ompt_start_tool");
    struct tool *tool = start ? start(version, runtime) : NULL;
    if (library && !tool)
        dlclose(library);
    return tool;
}

// The runtime loads these only if we decline. ThreadSanitizer needs one, Archer, to understand OpenMP.
static bool runtime_will_load_tool(void)
{
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return (libraries && libraries[0]) || dlsym(RTLD_DEFAULT, "__tsan_init");
}

// A runtime takes one tool, and any other comes first.
REEF_EXPORT struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool ours = {initialize, finalize, 0};
    struct tool *other = start_hidden_tool(version, runtime);
    bool has_rival = other || runtime_will_load_tool();
    dlerror();
    if (!reef_process_is_traced())
        return other;
    if (has_rival)
        reef_note_unavailable("openmp_unavailable",
                              "OpenMP is not traced: the job has an OMPT tool of its own");
    return has_rival ? other : &ours;
}
