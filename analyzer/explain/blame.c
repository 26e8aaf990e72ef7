// A rank waits in MPI because the way to its partner's call was longer than its own since they last met. So
// the wait goes to what took longer on that way than on its own, and not to whatever the partner happened to
// do last. Both ways are summed over all waits of one call before they are compared, which evens out the
// chance in the samples.
#include "analyzer/explain/blame.h"

#include "analyzer/explain/accounts.h"
#include "analyzer/explain/walk.h"

// In a pipeline every rank's chain of waits passes all before it, which would take the square of their
// number. So each location may take only a few times the mean rank's holdups in hops.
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

struct waiter {
    uint32_t location;
    struct reef_ledger *ledger;
    struct reef_log_cursor holdups;
    struct reef_holdup next; // it ends at UINT64_MAX once none is left
    uint64_t met_ns;         // the end of its last wait in MPI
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
    if (record)
        waiter->next = reef_holdup_from(record);
    else
        waiter->next.end_ns = UINT64_MAX;
}

static void book_until(struct waiter *waiter, uint64_t until_ns)
{
    struct reef_walk *walk = &waiter->walk;
    for (; waiter->next.end_ns <= until_ns; fetch_next(waiter)) {
        const struct reef_holdup *holdup = &waiter->next;
        walk->hops_left += HOPS_PER_HOLDUP;
        // A host and its GPU are not alike, so between them only the time of the wait itself counts.
        bool is_in_mpi = holdup->kind < REEF_MARK_GPU_SYNC;
        uint64_t begin_ns = holdup->end_ns - holdup->wait_ns;
        uint64_t since_ns = is_in_mpi ? waiter->met_ns : begin_ns;
        waiter->met_ns = is_in_mpi && holdup->wait_ns > 0 ? holdup->end_ns : waiter->met_ns;
        uint64_t wait_ns = reef_time_in_view(walk->story->view, begin_ns, holdup->end_ns);
        if (wait_ns == 0)
            continue;
        waiter->call = reef_ledger_add_wait(waiter->ledger, holdup, wait_ns);
        walk->goal = waiter->location;
        walk->goal_ns = begin_ns;
        uint64_t parted_ns =
            reef_walk_back(walk, holdup->cause, holdup->end_ns, since_ns, book_theirs, waiter);
        walk->goal = REEF_NONE;
        reef_walk_back(walk, waiter->location, begin_ns, parted_ns, book_own, waiter);
    }
}

void reef_blame(const struct reef_story *story, struct reef_log_cache *cache, const uint32_t *namesakes,
                uint32_t first, uint32_t count, const struct reef_waits_visitor *visitor)
{
    g_autofree struct reef_ledger *ledgers = g_new(struct reef_ledger, count);
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter));
    struct legs unbooked = {0};
    uint64_t holdup_blocks = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct reef_process *process = reef_process_at(story->trace, first + i);
        reef_ledger_open(&ledgers[i]);
        for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
             id++) {
            struct waiter waiter = {id, &ledgers[i], reef_log_seek(cache, &story->holdups[id], 0),
                                    .unbooked = &unbooked,
                                    .walk = {story, cache,
                                             .hops_left = FIRST_HOPS + HOPS_PER_HOLDUP * story->holdup_count /
                                                                           story->trace->ranked_processes}};
            if (story->holdups[id].index.block_count == 0 || !reef_view_has_rank(story->view, process->rank))
                continue;
            fetch_next(&waiter);
            g_array_append_val(waiters, waiter);
            holdup_blocks += story->holdups[id].index.block_count;
        }
    }
    // Ranks that wait at the same time walk much the same way, so they take turns in thin slices of time.
    uint64_t slices = 1 + holdup_blocks * SLICES_A_BLOCK / MAX(waiters->len, 1);
    for (uint64_t slice = 1; slice <= slices; slice++)
        for (guint i = 0; i < waiters->len; i++)
            book_until(&g_array_index(waiters, struct waiter, i),
                       slice < slices ? story->trace->duration_ns / slices * slice : UINT64_MAX - 1);
    book_legs(story, cache, &unbooked);
    reef_divide_waits(story, namesakes, ledgers, first, count, visitor);
}
