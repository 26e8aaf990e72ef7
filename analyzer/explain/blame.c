// A rank waits in MPI because the way to its partner's call was longer than its own since they last met. So
// the wait goes to what took longer on that way than on its own, and not to whatever the partner happened to
// do last. Both ways are summed over all waits of one call before they are compared, which evens out the
// chance in the samples.
#include "analyzer/explain/blame.h"

#include "analyzer/explain/walk.h"

// In a pipeline every rank's chain of waits passes all before it, which would take the square of their
// number. So in each period, a location may take only a few times the mean rank's holdups in hops.
enum { FIRST_HOPS = 8192, HOPS_PER_HOLDUP = 32 };
enum { SLICES_A_BLOCK = 100 }; // of a log of holdups: one or two fall into each

struct leg {
    struct reef_waiting_call *call;
    uint32_t location;
    uint32_t process;
    uint64_t from_ns;
    uint64_t until_ns;
};

// Unless a call has so few accounts that they stay in the processor's cache, its legs are booked several at a
// time. Their accounts then come from memory side by side.
enum { FEW_ACCOUNTS = 8 };
struct legs {
    uint32_t count;
    struct leg all[16];
};

#define NOT_LOOKED_UP UINT64_MAX

struct waiter {
    uint32_t location;
    struct reef_ledger *ledger;
    struct reef_log_cursor holdups;
    struct reef_holdup next; // it ends at UINT64_MAX once none is left
    uint64_t freed_ns;       // the end of the one before, or NOT_LOOKED_UP
    uint64_t met_ns;         // the end of its last wait in MPI, or NOT_LOOKED_UP
    struct reef_share periods;
    struct reef_walk walk;
    struct reef_waiting_call *call; // the one in hand
    struct legs *unbooked;
};

REEF_APART void book_legs(const struct reef_story *story, struct reef_log_cache *cache, struct legs *legs)
{
    const struct leg *end = legs->all + legs->count;
    for (const struct leg *leg = legs->all; leg < end; leg++)
        reef_expect_items(reef_account_of(leg->call, leg->process));
    for (const struct leg *leg = legs->all; leg < end; leg++)
        reef_follow_leg(story, cache, leg->location, leg->from_ns, leg->until_ns, reef_book_step,
                        reef_account_of(leg->call, leg->process));
    legs->count = 0;
}

REEF_INLINE void book_theirs(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    const struct waiter *waiter = context;
    const struct reef_story *story = waiter->walk.story;
    uint32_t process = location == REEF_NONE ? REEF_NONE : reef_location_at(story->trace, location)->process;
    if (waiter->call->used < FEW_ACCOUNTS) {
        reef_follow_leg(story, waiter->walk.cache, location, from_ns, until_ns, reef_book_step,
                        reef_account_of(waiter->call, process));
        return;
    }
    struct legs *legs = waiter->unbooked;
    if (legs->count == G_N_ELEMENTS(legs->all))
        book_legs(story, waiter->walk.cache, legs);
    legs->all[legs->count++] = (struct leg){waiter->call, location, process, from_ns, until_ns};
    reef_expect_account(waiter->call, process);
}

REEF_INLINE void book_own(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    const struct waiter *waiter = context;
    reef_follow_leg(waiter->walk.story, waiter->walk.cache, location, from_ns, until_ns, reef_book_step,
                    &waiter->call->own);
}

REEF_INLINE void fetch_next(struct waiter *waiter)
{
    const uint64_t *record = reef_log_next(&waiter->holdups);
    waiter->freed_ns = waiter->next.end_ns;
    if (record)
        waiter->next = reef_holdup_from(record);
    else
        waiter->next.end_ns = UINT64_MAX;
}

static bool is_in_mpi(const struct reef_holdup *holdup)
{
    return holdup->kind < REEF_MARK_GPU_SYNC;
}

// For the holdups that end before the waiter's next.
REEF_APART uint64_t look_up_last_meeting(const struct waiter *waiter)
{
    const struct reef_log *log = &waiter->walk.story->holdups[waiter->location];
    for (uint64_t end_ns = waiter->next.end_ns; end_ns > 0;) {
        struct reef_log_spot spot = reef_log_spot_at(waiter->walk.cache, log, REEF_HOLDUP_WIDTH, end_ns);
        for (const uint8_t *row = spot.row;; row -= spot.layout->row_size) {
            uint64_t record[REEF_HOLDUP_WIDTH];
            reef_log_unpack(spot.layout, row, REEF_HOLDUP_WIDTH, record);
            struct reef_holdup holdup = reef_holdup_from(record);
            if (holdup.end_ns < waiter->next.end_ns && is_in_mpi(&holdup) && holdup.wait_ns > 0)
                return holdup.end_ns;
            if (row == spot.first)
                break;
        }
        end_ns = spot.before_ns;
    }
    return 0;
}

static uint64_t hops_a_period(const struct reef_story *story)
{
    return (FIRST_HOPS + HOPS_PER_HOLDUP * story->holdup_count / story->periods.processes) /
           story->periods.count;
}

// A way that reaches back into earlier periods has their hops too. Before the view, there is no telling how
// many.
REEF_APART uint64_t hops_since(const struct reef_story *story, uint32_t period, uint64_t since_ns)
{
    const struct reef_periods *periods = &story->periods;
    uint32_t earlier = 0;
    while (earlier < period && since_ns < periods->bounds[period - earlier])
        earlier++;
    return hops_a_period(story) * (since_ns < periods->bounds[0] ? periods->count - 1 : earlier);
}

static void book_until(struct waiter *waiter, uint32_t period, uint64_t until_ns)
{
    struct reef_walk *walk = &waiter->walk;
    uint64_t began_ns = walk->story->periods.bounds[period];
    for (; waiter->next.end_ns <= until_ns; fetch_next(waiter)) {
        const struct reef_holdup *holdup = &waiter->next;
        walk->hops_left += HOPS_PER_HOLDUP;
        uint64_t begin_ns = holdup->end_ns - holdup->wait_ns;
        if (G_UNLIKELY(begin_ns >= walk->story->view->until_ns)) {
            waiter->next.end_ns = UINT64_MAX;
            return;
        }
        if (holdup->wait_ns == 0)
            continue;
        // A host and its GPU are not alike, so between them only the time of the wait itself counts.
        uint64_t since_ns = begin_ns;
        if (is_in_mpi(holdup)) {
            since_ns = waiter->met_ns == NOT_LOOKED_UP ? look_up_last_meeting(waiter) : waiter->met_ns;
            waiter->met_ns = holdup->end_ns;
        }
        uint64_t wait_ns = reef_time_in_view(walk->story->view, begin_ns, holdup->end_ns);
        if (wait_ns == 0)
            continue;
        if (G_UNLIKELY(since_ns < began_ns))
            walk->hops_left += hops_since(walk->story, period, since_ns);
        waiter->call = reef_ledger_add_wait(waiter->ledger, holdup, wait_ns);
        walk->goal = waiter->location;
        walk->goal_ns = begin_ns;
        uint64_t parted_ns =
            reef_walk_back(walk, holdup->cause, holdup->end_ns, since_ns, book_theirs, waiter);
        walk->goal = REEF_NONE;
        // Mostly nothing else held the waiter up on its own way.
        if (waiter->freed_ns <= parted_ns && holdup->begin_ns == begin_ns)
            book_own(waiter, waiter->location, begin_ns, parted_ns);
        else
            reef_walk_back(walk, waiter->location, begin_ns, parted_ns, book_own, waiter);
    }
}

// Ranks that wait at the same time walk much the same way, so they take turns in thin slices of time.
static void book_period(const struct reef_story *story, uint32_t period, GArray *waiters, uint64_t slices)
{
    const struct reef_periods *periods = &story->periods;
    const uint64_t *bounds = &periods->bounds[period];
    uint64_t hops = hops_a_period(story);
    uint64_t end_ns = period + 1 < periods->count ? bounds[1] : UINT64_MAX - 1;
    for (uint64_t slice = 1; slice <= slices; slice++) {
        uint64_t until_ns = slice < slices ? bounds[0] + (bounds[1] - bounds[0]) / slices * slice : end_ns;
        for (guint i = 0; i < waiters->len; i++) {
            struct waiter *waiter = &g_array_index(waiters, struct waiter, i);
            if (slice == 1)
                waiter->walk.hops_left = hops;
            if (waiter->periods.first <= period && period < waiter->periods.end)
                book_until(waiter, period, until_ns);
        }
    }
}

// Adds one like `model` for each of the process's locations that has holdups left. Returns their logs'
// blocks.
static uint64_t add_waiters(GArray *waiters, const struct reef_process *process, const struct waiter *model)
{
    const struct reef_story *story = model->walk.story;
    uint64_t blocks = 0;
    for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
         id++) {
        struct waiter waiter = *model;
        waiter.location = id;
        waiter.holdups = reef_log_seek(model->walk.cache, &story->holdups[id],
                                       story->periods.bounds[model->periods.first] + 1);
        fetch_next(&waiter);
        if (waiter.next.end_ns == UINT64_MAX)
            continue;
        g_array_append_val(waiters, waiter);
        blocks += story->holdups[id].index.block_count;
    }
    return blocks;
}

void reef_blame(const struct reef_story *story, struct reef_log_cache *cache, struct reef_share processes,
                struct reef_ledger *ledgers)
{
    const struct reef_periods *periods = &story->periods;
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter));
    struct legs unbooked = {0};
    uint64_t blocks = 0;
    for (uint32_t i = processes.first; i < processes.end; i++) {
        const struct reef_process *process = reef_process_at(story->trace, i % periods->processes);
        if (reef_view_has_rank(story->view, process->rank))
            blocks +=
                add_waiters(waiters, process,
                            &(struct waiter){.ledger = &ledgers[i - processes.first],
                                             .next.end_ns = NOT_LOOKED_UP,
                                             .met_ns = NOT_LOOKED_UP,
                                             .periods = reef_own_periods(periods, i % periods->processes),
                                             .walk = {story, .cache = cache},
                                             .unbooked = &unbooked});
    }
    uint64_t slices = 1 + blocks * SLICES_A_BLOCK / MAX(waiters->len, 1) / periods->count;
    struct reef_share own = reef_periods_in_reach(periods);
    for (uint32_t period = own.first; period < own.end; period++)
        book_period(story, period, waiters, slices);
    book_legs(story, cache, &unbooked);
}
