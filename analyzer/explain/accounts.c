#include "analyzer/explain/accounts.h"

#include "analyzer/explain/parts.h"

#define NO_ACTIVITY UINT64_MAX

enum { KIND, REGION, SITE }; // a call's key
enum { FIRST_ITEMS = 16, FIRST_ACCOUNTS = 8, DETOURS_AN_ITEM = 256, LARGEST_FOR_SPEED = 511 };

static void start_items(struct reef_account *account, uint32_t count)
{
    account->mask = count - 1;
    account->detours = 0;
    account->items = g_new(struct reef_item, count);
    for (uint32_t i = 0; i < count; i++)
        account->items[i] = (struct reef_item){NO_ACTIVITY, 0};
}

// Its own, or the free one that would be.
static struct reef_item *place_for(const struct reef_account *account, uint64_t activity)
{
    struct reef_item *item = &account->items[activity & account->mask];
    while (item->activity != activity && item->activity != NO_ACTIVITY)
        item = &account->items[(uint64_t)(item + 1 - account->items) & account->mask];
    return item;
}

__attribute__((noinline)) struct reef_item *reef_account_item(struct reef_account *account, uint64_t activity)
{
    struct reef_item *item = place_for(account, activity);
    account->used += item->activity != activity;
    // One that is used often is worth the room in which each activity has a place of its own.
    bool is_busy = ++account->detours > DETOURS_AN_ITEM * account->mask && account->mask < LARGEST_FOR_SPEED;
    if (is_busy || 4 * account->used > 3 * account->mask) {
        g_autofree struct reef_item *before = account->items;
        uint32_t count = account->mask + 1;
        start_items(account, 2 * count);
        for (item = before; item < before + count; item++)
            if (item->activity != NO_ACTIVITY)
                *place_for(account, item->activity) = *item;
        item = place_for(account, activity);
    }
    item->activity = activity;
    return item;
}

void reef_ledger_open(struct reef_ledger *ledger)
{
    *ledger = (struct reef_ledger){reef_keyed_new(g_free), {{0}}};
}

REEF_INLINE_ACROSS struct reef_waiting_call *
reef_ledger_add_wait(struct reef_ledger *ledger, const struct reef_holdup *holdup, uint64_t wait_ns)
{
    struct reef_waiting_call *call = reef_recent_ensure(
        &ledger->recent, ledger->calls, REEF_KEY(holdup->kind, holdup->region, holdup->site), sizeof *call);
    if (call->wait_ns == 0) {
        start_items(&call->own, FIRST_ITEMS);
        call->accounts = g_new0(struct reef_account, FIRST_ACCOUNTS);
        call->mask = FIRST_ACCOUNTS - 1;
    }
    call->wait_ns += wait_ns;
    return call;
}

REEF_INLINE uint32_t home_of(const struct reef_waiting_call *call, uint32_t process)
{
    return (uint32_t)(process * 0x9e3779b97f4a7c15ULL >> 32) & call->mask;
}

REEF_INLINE_ACROSS void reef_expect_account(const struct reef_waiting_call *call, uint32_t process)
{
    __builtin_prefetch(&call->accounts[home_of(call, process)]);
}

// Its own, or the free one that would be.
REEF_INLINE struct reef_account *place_of_process(const struct reef_waiting_call *call, uint32_t process)
{
    uint32_t at = home_of(call, process);
    while (call->accounts[at].process != process && call->accounts[at].items)
        at = (at + 1) & call->mask;
    return &call->accounts[at];
}

REEF_APART struct reef_account *open_account(struct reef_waiting_call *call, uint32_t process)
{
    if (2 * ++call->used > call->mask) {
        g_autofree struct reef_account *before = call->accounts;
        uint32_t count = call->mask + 1;
        call->accounts = g_new0(struct reef_account, 2 * count);
        call->mask = 2 * count - 1;
        for (const struct reef_account *account = before; account < before + count; account++)
            if (account->items)
                *place_of_process(call, account->process) = *account;
    }
    struct reef_account *account = place_of_process(call, process);
    account->process = process;
    start_items(account, FIRST_ITEMS);
    return account;
}

REEF_INLINE_ACROSS struct reef_account *reef_account_of(struct reef_waiting_call *call, uint32_t process)
{
    struct reef_account *account = place_of_process(call, process);
    return G_LIKELY(account->items) ? account : open_account(call, process);
}

REEF_INLINE_ACROSS void reef_expect_items(const struct reef_account *account)
{
    enum { ITEMS_A_LINE = 4, MOST_FETCHED = 128 };
    for (uint32_t i = 0; i <= account->mask && account->mask < MOST_FETCHED; i += ITEMS_A_LINE)
        __builtin_prefetch(&account->items[i]);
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

// Of one name, on the ways to the call in hand.
struct balance {
    struct division among_theirs;
    uint64_t own_ns;
    bool is_listed;
};

struct closing {
    const struct reef_activities *activities;
    struct balance *balances; // by the name's order
    GArray *names;            // uint32_t: those in use
    GArray *parts;            // struct reef_part
    GArray *waits;            // struct reef_sum
};

static void weigh(const struct closing *closing, const struct reef_account *account, bool is_own)
{
    for (const struct reef_item *item = account->items; item <= account->items + account->mask; item++) {
        if (item->activity == NO_ACTIVITY)
            continue;
        uint32_t name = reef_activity_at(closing->activities, item->activity)->name_order;
        struct balance *balance = &closing->balances[name];
        if (!balance->is_listed)
            g_array_append_val(closing->names, name);
        balance->is_listed = true;
        *(is_own ? &balance->own_ns : &balance->among_theirs.weights) += item->time_ns;
    }
}

static uint64_t excess_of(const struct balance *balance)
{
    return balance->among_theirs.weights - MIN(balance->own_ns, balance->among_theirs.weights);
}

static int by_number(const void *left, const void *right)
{
    return reef_compare(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void divide_by_name(const struct closing *closing, uint64_t wait_ns)
{
    g_array_sort(closing->names, by_number);
    const uint32_t *names = (const uint32_t *)(void *)closing->names->data;
    struct division by_name = {.total = wait_ns};
    for (guint i = 0; i < closing->names->len; i++)
        by_name.weights += excess_of(&closing->balances[names[i]]);
    for (guint i = 0; i < closing->names->len; i++)
        closing->balances[names[i]].among_theirs.total =
            share_for(&by_name, excess_of(&closing->balances[names[i]]));
}

static int by_activity(const void *left, const void *right)
{
    return reef_compare(((const struct reef_part *)left)->activity->order,
                        ((const struct reef_part *)right)->activity->order);
}

// Adds it to the last one, if that has its key.
static void append_sum(GArray *sums, const struct reef_sum *sum)
{
    struct reef_sum *last = sums->len > 0 ? &g_array_index(sums, struct reef_sum, sums->len - 1) : NULL;
    if (last && reef_keys_are_equal(last->key, sum->key))
        reef_sum_add(last, sum);
    else
        g_array_append_vals(sums, sum, 1);
}

// In an order that does not depend on the activities' ids, since the shares are rounded as they come.
static void charge(const struct closing *closing, const struct reef_account *account,
                   const struct reef_waiting_call *call, uint32_t region)
{
    uint32_t process = account->process;
    struct reef_part *parts =
        (struct reef_part *)(void *)g_array_set_size(closing->parts, account->used)->data;
    size_t count = 0;
    for (const struct reef_item *item = account->items; item <= account->items + account->mask; item++) {
        const struct reef_activity *activity =
            item->activity == NO_ACTIVITY ? NULL : reef_activity_at(closing->activities, item->activity);
        if (activity && closing->balances[activity->name_order].among_theirs.total > 0)
            parts[count++] = (struct reef_part){activity, item->time_ns, process, call->key.part[SITE]};
    }
    if (count > 1)
        qsort(parts, count, sizeof *parts, by_activity);
    for (struct reef_part *part = parts; part < parts + count; part++) {
        uint32_t name = part->activity->name_order;
        part->time_ns = share_for(&closing->balances[name].among_theirs, part->time_ns);
        if (part->time_ns > 0)
            append_sum(closing->waits,
                       &(struct reef_sum){REEF_KEY(call->key.part[KIND], region, name, process),
                                          part->time_ns, 1, *part});
    }
}

static int by_process(const void *left, const void *right)
{
    return reef_compare(((const struct reef_account *)left)->process,
                        ((const struct reef_account *)right)->process);
}

static void close_call(const struct closing *closing, struct reef_waiting_call *call, uint32_t region)
{
    g_autofree struct reef_account *accounts = call->accounts;
    for (uint32_t i = 0, kept = 0; kept < call->used; i++)
        if (accounts[i].items)
            accounts[kept++] = accounts[i];
    qsort(accounts, call->used, sizeof *accounts, by_process);
    weigh(closing, &call->own, true);
    g_free(call->own.items);
    for (uint32_t i = 0; i < call->used; i++)
        weigh(closing, &accounts[i], false);
    divide_by_name(closing, call->wait_ns);
    for (uint32_t i = 0; i < call->used; i++) {
        charge(closing, &accounts[i], call, region);
        g_free(accounts[i].items);
    }
    for (guint i = 0; i < closing->names->len; i++)
        closing->balances[g_array_index(closing->names, uint32_t, i)] = (struct balance){0};
    g_array_set_size(closing->names, 0);
}

static struct reef_key name_of(const struct reef_waiting_call *call, const uint32_t *namesakes)
{
    uint32_t region = call->key.part[REGION];
    return REEF_KEY(call->key.part[KIND], region == REEF_NONE ? region : namesakes[region]);
}

static int by_name(const void *left, const void *right, void *namesakes)
{
    struct reef_key names[] = {name_of(*(void *const *)left, namesakes),
                               name_of(*(void *const *)right, namesakes)};
    return reef_compare_keys(&names[0], &names[1]);
}

// Those from `first` on.
static void join_equal_sums(GArray *sums, guint first)
{
    g_autoptr(GHashTable) joined = reef_keyed_new(g_free);
    for (guint i = first; i < sums->len; i++)
        reef_add_sum(joined, &g_array_index(sums, struct reef_sum, i));
    reef_keyed_drain(joined, g_array_set_size(sums, first));
}

// Only calls of one name can have equal sums.
static void close_ledger(const struct closing *closing, struct reef_ledger *ledger, const uint32_t *namesakes)
{
    g_autoptr(GPtrArray) calls = reef_keyed_records(ledger->calls);
    g_ptr_array_sort_with_data(calls, by_name, (void *)namesakes);
    for (guint first = 0, end = 0; first < calls->len; first = end) {
        struct reef_key name = name_of(calls->pdata[first], namesakes);
        guint first_sum = closing->waits->len;
        for (; end < calls->len && reef_keys_are_equal(name_of(calls->pdata[end], namesakes), name); end++)
            close_call(closing, calls->pdata[end], name.part[REGION]);
        if (end - first > 1)
            join_equal_sums(closing->waits, first_sum);
    }
    g_hash_table_unref(ledger->calls);
}

void reef_divide_waits(const struct reef_story *story, const uint32_t *namesakes, struct reef_ledger *ledgers,
                       uint32_t first_process, uint32_t count, const struct reef_waits_visitor *visitor)
{
    g_autofree struct balance *balances = g_new0(struct balance, reef_activity_count(story->activities));
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct reef_part));
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct reef_sum));
    for (uint32_t i = 0; i < count; i++) {
        close_ledger(&(struct closing){story->activities, balances, names, parts, waits}, &ledgers[i],
                     namesakes);
        visitor->see(visitor->context, first_process + i, waits);
        g_array_set_size(waits, 0);
    }
}
