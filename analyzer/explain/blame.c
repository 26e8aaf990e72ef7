// A rank waits in MPI because the way to its partner's call was longer than its own since they last met. So
// the wait goes to what took longer on that way than on its own, and not to whatever the partner happened to
// do last. Both ways are summed over all waits of one call before they are compared, which evens out the
// chance in the samples.
#include "analyzer/explain/blame.h"

#include "analyzer/explain/walk.h"
#include "archive/recent.h"

// In a pipeline every rank's chain of waits passes all before it, which would take the square of their
// number. So each location may take only a few times the mean rank's holdups in hops.
enum { FIRST_HOPS = 8192, HOPS_PER_HOLDUP = 32 };

enum { OWN = REEF_NONE - 1 };
#define NO_ACTIVITY UINT64_MAX

struct call {
    struct reef_key key; // kind, region, site
    uint32_t number;
    uint64_t wait_ns;
    struct account *latest[2]; // of the others, and its own
};

// What one process did on the ways to one call: a small hash table by activity.
struct account {
    struct reef_key key; // the call's number, and the process or OWN
    uint64_t mask;
    uint64_t used;
    struct item {
        uint64_t activity;
        uint64_t time_ns;
    } * items;
};

struct entry {
    struct reef_key key; // as its account's
    const struct reef_activity *activity;
    uint64_t time_ns;
};

struct ledger {
    const struct reef_story *story;
    struct reef_log_cache *cache;
    GPtrArray *calls;
    GHashTable *known_calls;
    GHashTable *accounts;
    struct call *call; // the one in hand
    struct reef_recent recent_calls;
    struct reef_recent recent_accounts;
};

static void free_account(void *account)
{
    g_free(((struct account *)account)->items);
    g_free(account);
}

static void empty_items(struct account *account, uint64_t count)
{
    account->mask = count - 1;
    account->items = g_new(struct item, count);
    for (uint64_t i = 0; i < count; i++)
        account->items[i] = (struct item){NO_ACTIVITY, 0};
}

// Its own, or the free one that would be.
static struct item *place_for(const struct account *account, uint64_t activity)
{
    struct item *item = &account->items[activity & account->mask];
    while (item->activity != activity && item->activity != NO_ACTIVITY)
        item = &account->items[(uint64_t)(item + 1 - account->items) & account->mask];
    return item;
}

REEF_APART struct item *find_item(struct account *account, uint64_t activity)
{
    struct item *item = place_for(account, activity);
    if (item->activity == activity)
        return item;
    if (4 * ++account->used > 3 * account->mask) {
        struct account before = *account;
        empty_items(account, 2 * (before.mask + 1));
        for (item = before.items; item <= before.items + before.mask; item++)
            if (item->activity != NO_ACTIVITY)
                *place_for(account, item->activity) = *item;
        g_free(before.items);
        item = place_for(account, activity);
    }
    item->activity = activity;
    return item;
}

REEF_INLINE void book_step(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns)
{
    struct account *account = context;
    struct item *item = &account->items[activity & account->mask];
    if (G_UNLIKELY(item->activity != activity))
        item = find_item(account, activity);
    item->time_ns += end_ns - begin_ns;
}

REEF_APART struct account *open_account(struct ledger *ledger, uint32_t process)
{
    enum { FIRST_ITEMS = 8, ITEMS_A_LINE = 4, MOST_FETCHED = 64 };
    struct account *account = reef_recent_ensure(&ledger->recent_accounts, ledger->accounts,
                                                 REEF_KEY(ledger->call->number, process), sizeof *account);
    if (!account->items)
        empty_items(account, FIRST_ITEMS);
    // Most were last used long ago, and their lines of memory come sooner together.
    for (uint64_t i = 0; i <= MIN(account->mask, MOST_FETCHED); i += ITEMS_A_LINE)
        __builtin_prefetch(&account->items[i]);
    return account;
}

REEF_INLINE void book(struct ledger *ledger, bool is_own, uint32_t location, uint64_t from_ns,
                      uint64_t until_ns)
{
    uint32_t process = is_own                  ? OWN
                       : location == REEF_NONE ? REEF_NONE
                                               : reef_location_at(ledger->story->trace, location)->process;
    struct account **account = &ledger->call->latest[is_own];
    if (!*account || (*account)->key.part[1] != process)
        *account = open_account(ledger, process);
    reef_follow_leg(ledger->story, ledger->cache, location, from_ns, until_ns, book_step, *account);
}

REEF_INLINE void book_theirs(void *ledger, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    book(ledger, false, location, from_ns, until_ns);
}

REEF_INLINE void book_own(void *ledger, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    book(ledger, true, location, from_ns, until_ns);
}

static void take_call(struct ledger *ledger, const struct reef_holdup *holdup, uint64_t wait_ns)
{
    ledger->call =
        reef_recent_ensure(&ledger->recent_calls, ledger->known_calls,
                           REEF_KEY(holdup->kind, holdup->region, holdup->site), sizeof *ledger->call);
    if (ledger->call->wait_ns == 0) {
        ledger->call->number = ledger->calls->len;
        g_ptr_array_add(ledger->calls, ledger->call);
    }
    ledger->call->wait_ns += wait_ns;
}

struct waiter {
    uint32_t location;
    struct ledger *ledger;
    struct reef_log_cursor holdups;
    uint64_t next_ns; // no holdup is left that ends earlier
    uint64_t met_ns;  // the end of its last wait in MPI
    struct reef_walk walk;
};

static void book_until(struct waiter *waiter, uint64_t until_ns)
{
    struct ledger *ledger = waiter->ledger;
    struct reef_walk *walk = &waiter->walk;
    while (waiter->next_ns <= until_ns) {
        struct reef_log_cursor before = waiter->holdups;
        const uint64_t *record = reef_log_next(&waiter->holdups);
        if ((waiter->next_ns = record ? record[REEF_HOLDUP_END] : UINT64_MAX) > until_ns) {
            waiter->holdups = before;
            break;
        }
        struct reef_holdup holdup = reef_holdup_from(record);
        walk->hops_left += HOPS_PER_HOLDUP;
        // A host and its GPU are not alike, so between them only the time of the wait itself counts.
        bool is_in_mpi = holdup.kind < REEF_MARK_GPU_SYNC;
        uint64_t begin_ns = holdup.end_ns - holdup.wait_ns;
        uint64_t since_ns = is_in_mpi ? waiter->met_ns : begin_ns;
        waiter->met_ns = is_in_mpi && holdup.wait_ns > 0 ? holdup.end_ns : waiter->met_ns;
        uint64_t wait_ns = reef_time_in_view(ledger->story->view, begin_ns, holdup.end_ns);
        if (wait_ns == 0)
            continue;
        take_call(ledger, &holdup, wait_ns);
        walk->goal = waiter->location;
        walk->goal_ns = begin_ns;
        uint64_t parted_ns = reef_walk_back(walk, holdup.cause, holdup.end_ns, since_ns, book_theirs, ledger);
        walk->goal = REEF_NONE;
        reef_walk_back(walk, waiter->location, begin_ns, parted_ns, book_own, ledger);
    }
}

static int by_call_and_name(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left;
    const struct entry *b = *(const struct entry *const *)right;
    int order = reef_compare(a->key.part[0], b->key.part[0]);
    order = order ? order : reef_compare(a->activity->name_order, b->activity->name_order);
    order = order ? order : reef_compare(a->key.part[1], b->key.part[1]);
    return order ? order : reef_compare(a->activity->order, b->activity->order);
}

// The entries of one call and one name.
struct balance {
    struct entry **first;
    struct entry **end;
    uint64_t theirs_ns;
    uint64_t excess_ns;
};

static struct balance balance_at(struct entry **first, struct entry **limit)
{
    struct balance balance = {first, first, 0, 0};
    uint64_t own_ns = 0;
    for (; balance.end < limit && (*balance.end)->activity->name == (*first)->activity->name; balance.end++)
        *((*balance.end)->key.part[1] == OWN ? &own_ns : &balance.theirs_ns) += (*balance.end)->time_ns;
    balance.excess_ns = balance.theirs_ns - MIN(own_ns, balance.theirs_ns);
    return balance;
}

// Hands a total out by weights, so that the shares add up to it exactly.
struct division {
    uint64_t total;
    uint64_t weights;
    uint64_t weighed;
    uint64_t given;
};

static uint64_t share_for(struct division *division, uint64_t weight)
{
    uint64_t before = division->given;
    division->weighed += weight;
    if (division->weights > 0)
        division->given =
            (uint64_t)((unsigned __int128)division->total * division->weighed / division->weights);
    return division->given - before;
}

static void divide(const struct call *call, struct entry **first, struct entry **limit, uint32_t region,
                   GHashTable *waits)
{
    struct division by_name = {.total = call->wait_ns};
    for (struct balance each = {.end = first}; each.end < limit; by_name.weights += each.excess_ns)
        each = balance_at(each.end, limit);
    for (struct balance each = {.end = first}; each.end < limit;) {
        each = balance_at(each.end, limit);
        struct division by_process = {share_for(&by_name, each.excess_ns), each.theirs_ns, 0, 0};
        for (struct entry **entry = each.first; entry < each.end; entry++) {
            uint32_t process = (*entry)->key.part[1];
            uint64_t share_ns = process == OWN ? 0 : share_for(&by_process, (*entry)->time_ns);
            if (share_ns > 0)
                reef_add_part(waits,
                              REEF_KEY(call->key.part[0], region, (*entry)->activity->name_order, process),
                              (struct reef_part){(*entry)->activity, share_ns, process, call->key.part[2]});
        }
    }
}

static GArray *list_entries(const struct ledger *ledger)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->accounts);
    for (const struct account *account; g_hash_table_iter_next(&each, (void **)&account, NULL);) {
        for (const struct item *item = account->items; item <= account->items + account->mask; item++) {
            if (item->activity == NO_ACTIVITY)
                continue;
            struct entry entry = {account->key, reef_activity_at(ledger->story->activities, item->activity),
                                  item->time_ns};
            g_array_append_val(entries, entry);
        }
    }
    return entries;
}

static void close_ledger(struct ledger *ledger, const uint32_t *namesakes, GHashTable *waits)
{
    g_autoptr(GArray) all = list_entries(ledger);
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(all->len);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(sorted, &g_array_index(all, struct entry, i));
    g_ptr_array_sort(sorted, by_call_and_name);
    struct entry **entries = (struct entry **)sorted->pdata;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        const struct call *call = ledger->calls->pdata[entries[first]->key.part[0]];
        while (end < sorted->len && entries[end]->key.part[0] == call->number)
            end++;
        uint32_t region = call->key.part[1];
        divide(call, entries + first, entries + end, region == REEF_NONE ? region : namesakes[region], waits);
    }
    g_hash_table_unref(ledger->accounts);
    g_hash_table_unref(ledger->known_calls);
    g_ptr_array_unref(ledger->calls);
}

void reef_blame(const struct reef_story *story, struct reef_log_cache *cache, const uint32_t *namesakes,
                uint32_t first, uint32_t count, GHashTable *const *waits)
{
    g_autofree struct ledger *ledgers = g_new(struct ledger, count);
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter));
    uint32_t slices = 1; // of time, each with about a block of a log
    for (uint32_t i = 0; i < count; i++) {
        const struct reef_process *process = reef_process_at(story->trace, first + i);
        ledgers[i] = (struct ledger){.story = story,
                                     .cache = cache,
                                     .calls = g_ptr_array_new(),
                                     .known_calls = reef_keyed_new(g_free),
                                     .accounts = reef_keyed_new(free_account)};
        for (uint32_t id = process->first_location; id < process->first_location + process->location_count;
             id++) {
            struct waiter waiter = {id, &ledgers[i], reef_log_seek(cache, &story->holdups[id], 0),
                                    .walk = {story, cache,
                                             .hops_left = FIRST_HOPS + HOPS_PER_HOLDUP * story->holdup_count /
                                                                           story->trace->ranked_processes}};
            if (story->holdups[id].block_count > 0 && reef_view_has_rank(story->view, process->rank))
                g_array_append_val(waiters, waiter);
            slices = MAX(slices, story->trails[id].block_count);
        }
    }
    for (uint32_t slice = 1; slice <= slices; slice++)
        for (guint i = 0; i < waiters->len; i++)
            book_until(&g_array_index(waiters, struct waiter, i),
                       slice < slices ? story->trace->duration_ns / slices * slice : UINT64_MAX - 1);
    for (uint32_t i = 0; i < count; i++)
        close_ledger(&ledgers[i], namesakes, waits[i]);
}
