#include "lifetimes.h"

#include "report.h"
#include "tuple_table.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *rule, *noun;
} resources[] = {
    [MPI_REQUEST] = {.rule = "request-lifetime", "request"},
    [RMA_OPERATION] = {.rule = "rma-completion", "RMA operation"},
    [COMM_HANDLE] = {.rule = "comm-lifetime", "communicator"},
    [WINDOW_HANDLE] = {.rule = "window-lifetime", "window"},
    [FILE_HANDLE] = {.rule = "io-handle-lifetime", "I/O handle"},
    [IO_OPERATION] = {.rule = "io-completion", "I/O operation"},
    [UNBEGUN_THREAD] = {.rule = "thread-pairing", "the ThreadCreate of thread"},
    [UNJOINED_THREAD] = {.rule = "thread-pairing", "the ThreadEnd of thread"},
};

struct lifetime {
    /* Score-P gives several RMA operations one id and completes them together, so `unfinished` may stay
     * above 0 for an id that is no longer pending. */
    uint64_t unfinished;
    bool was_started, is_pending;
    enum request_type type;
};

static struct lifetime *lifetime_of(GHashTable *lifetimes, const struct step *step)
{
    struct tuple key = {{step->resource, step->scope, step->id}};
    return tuple_table_get_or_add(lifetimes, key, sizeof(struct lifetime));
}

/* NULL if the step may come now. */
static const char *objection_to(const struct step *step, GHashTable *lifetimes)
{
    const struct lifetime *lifetime = lifetime_of(lifetimes, step);
    if (step->action == START_SHARED)
        return NULL;
    if (step->action == START)
        return lifetime->unfinished > 0 ? "is still live" : NULL;
    if (!lifetime->was_started)
        return "has not come about";
    if (step->action != REFER && lifetime->unfinished == 0)
        return "is over already";
    if (step->type != ANY_REQUEST && step->type != lifetime->type)
        return "was started as another kind";
    return NULL;
}

static void take_step(const struct step *step, GHashTable *lifetimes)
{
    const char *objection = objection_to(step, lifetimes);
    if (objection) {
        report_at_event(step->place.record, step->place.location, step->place.position);
        report(resources[step->resource].rule, "%s %" PRIu64 " %s", resources[step->resource].noun, step->id,
               objection);
    }
    struct lifetime *lifetime = lifetime_of(lifetimes, step);
    if (step->action == START || step->action == START_SHARED) {
        lifetime->unfinished = step->action == START ? 1 : lifetime->unfinished + 1;
        lifetime->was_started = true;
        lifetime->is_pending = step->resource == MPI_REQUEST || step->resource == RMA_OPERATION;
        lifetime->type = step->type;
    } else if (step->action == FINISH && lifetime->unfinished > 0) {
        lifetime->unfinished--;
        lifetime->is_pending = false;
    }
}

/* Equal timestamps on different locations have no order: if the first step does not fit, let another go
 * first. */
static void break_tie(struct step *steps, size_t count, GHashTable *lifetimes)
{
    if (!objection_to(&steps[0], lifetimes))
        return;
    for (size_t i = 1; i < count && steps[i].place.time == steps[0].place.time; i++) {
        bool is_next_of_its_location = steps[i].place.location != steps[i - 1].place.location;
        if (is_next_of_its_location && !objection_to(&steps[i], lifetimes)) {
            struct step fitting = steps[i];
            memmove(steps + 1, steps, i * sizeof *steps);
            steps[0] = fitting;
            return;
        }
    }
}

static int compare_times(gconstpointer first, gconstpointer second)
{
    const struct step *a = first;
    const struct step *b = second;
    return (a->place.time > b->place.time) - (a->place.time < b->place.time);
}

uint64_t replay_steps(GArray *steps)
{
    g_autoptr(GHashTable) lifetimes = tuple_table_new(g_free);
    g_array_sort(steps, compare_times); /* stable, so each location keeps its order */
    for (guint i = 0; i < steps->len; i++) {
        struct step *step = &g_array_index(steps, struct step, i);
        break_tie(step, steps->len - i, lifetimes);
        take_step(step, lifetimes);
    }

    uint64_t pending = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lifetimes);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);)
        pending += ((const struct lifetime *)value)->is_pending;
    return pending;
}
