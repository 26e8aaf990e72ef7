#include "analyzer/explain/accounts.h"

#include "analyzer/explain/parts.h"

#define NO_ACTIVITY UINT64_MAX

static void free_items(const struct reef_account *account, struct reef_item *items)
{
    if (items != account->first_items)
        g_free(items);
}

static void free_account(void *account)
{
    free_items(account, ((struct reef_account *)account)->items);
    g_free(account);
}

static void start_items(struct reef_account *account, struct reef_item *items, uint64_t count)
{
    account->mask = count - 1;
    account->items = items;
    for (uint64_t i = 0; i < count; i++)
        items[i] = (struct reef_item){NO_ACTIVITY, 0};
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
    if (item->activity == activity)
        return item;
    if (4 * ++account->used > 3 * account->mask) {
        struct reef_item *before = account->items;
        uint64_t count = account->mask + 1;
        start_items(account, g_new(struct reef_item, 2 * count), 2 * count);
        for (item = before; item < before + count; item++)
            if (item->activity != NO_ACTIVITY)
                *place_for(account, item->activity) = *item;
        free_items(account, before);
        item = place_for(account, activity);
    }
    item->activity = activity;
    return item;
}

void reef_ledger_open(struct reef_ledger *ledger)
{
    *ledger = (struct reef_ledger){g_ptr_array_new(), reef_keyed_new(g_free),
                                   .accounts = reef_keyed_new(free_account)};
}

REEF_INLINE_ACROSS struct reef_waiting_call *
reef_ledger_add_wait(struct reef_ledger *ledger, const struct reef_holdup *holdup, uint64_t wait_ns)
{
    struct reef_waiting_call *call =
        reef_recent_ensure(&ledger->recent_calls, ledger->known_calls,
                           REEF_KEY(holdup->kind, holdup->region, holdup->site), sizeof *call);
    if (call->wait_ns == 0) {
        call->number = ledger->calls->len;
        g_ptr_array_add(ledger->calls, call);
    }
    call->wait_ns += wait_ns;
    return call;
}

struct reef_account *reef_ledger_account(struct reef_ledger *ledger, const struct reef_waiting_call *call,
                                         uint32_t process)
{
    enum { ITEMS_A_LINE = 4, MOST_FETCHED = 64 };
    struct reef_account *account = reef_recent_ensure(&ledger->recent_accounts, ledger->accounts,
                                                      REEF_KEY(call->number, process), sizeof *account);
    if (!account->items)
        start_items(account, account->first_items, G_N_ELEMENTS(account->first_items));
    // Most were last used long ago, and their lines of memory come sooner together.
    for (uint64_t i = 0; i <= MIN(account->mask, MOST_FETCHED); i += ITEMS_A_LINE)
        __builtin_prefetch(&account->items[i]);
    return account;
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
};

static void weigh(const struct closing *closing, const struct reef_account *account)
{
    for (const struct reef_item *item = account->items; item <= account->items + account->mask; item++) {
        if (item->activity == NO_ACTIVITY)
            continue;
        uint32_t name = reef_activity_at(closing->activities, item->activity)->name_order;
        struct balance *balance = &closing->balances[name];
        if (!balance->is_listed)
            g_array_append_val(closing->names, name);
        balance->is_listed = true;
        *(account->key.part[1] == REEF_OWN_WAY ? &balance->own_ns : &balance->among_theirs.weights) +=
            item->time_ns;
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

// In an order that does not depend on the activities' ids, since the shares are rounded as they come.
static void charge(const struct closing *closing, const struct reef_account *account,
                   const struct reef_waiting_call *call, uint32_t region, GHashTable *waits)
{
    uint32_t process = account->key.part[1];
    struct reef_part *parts =
        (struct reef_part *)(void *)g_array_set_size(closing->parts, account->used)->data;
    size_t count = 0;
    for (const struct reef_item *item = account->items; item <= account->items + account->mask; item++) {
        const struct reef_activity *activity =
            item->activity == NO_ACTIVITY ? NULL : reef_activity_at(closing->activities, item->activity);
        if (activity && closing->balances[activity->name_order].among_theirs.total > 0)
            parts[count++] = (struct reef_part){activity, item->time_ns, process, call->key.part[2]};
    }
    if (count > 1)
        qsort(parts, count, sizeof *parts, by_activity);
    for (struct reef_part *part = parts; part < parts + count; part++) {
        uint32_t name = part->activity->name_order;
        part->time_ns = share_for(&closing->balances[name].among_theirs, part->time_ns);
        if (part->time_ns > 0)
            reef_add_part(waits, REEF_KEY(call->key.part[0], region, name, process), *part);
    }
}

static void close_ledger(const struct closing *closing, struct reef_ledger *ledger, const uint32_t *namesakes,
                         GHashTable *waits)
{
    g_autoptr(GPtrArray) sorted = reef_keyed_sorted(ledger->accounts);
    struct reef_account **accounts = (struct reef_account **)sorted->pdata;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        const struct reef_waiting_call *call = ledger->calls->pdata[accounts[first]->key.part[0]];
        for (; end < sorted->len && accounts[end]->key.part[0] == call->number; end++)
            weigh(closing, accounts[end]);
        divide_by_name(closing, call->wait_ns);
        uint32_t region = call->key.part[1];
        for (guint i = first; i < end; i++)
            if (accounts[i]->key.part[1] != REEF_OWN_WAY)
                charge(closing, accounts[i], call, region == REEF_NONE ? region : namesakes[region], waits);
        for (guint i = 0; i < closing->names->len; i++)
            closing->balances[g_array_index(closing->names, uint32_t, i)] = (struct balance){0};
        g_array_set_size(closing->names, 0);
    }
    g_hash_table_unref(ledger->accounts);
    g_hash_table_unref(ledger->known_calls);
    g_ptr_array_unref(ledger->calls);
}

void reef_divide_waits(const struct reef_story *story, const uint32_t *namesakes, struct reef_ledger *ledgers,
                       uint32_t first_process, uint32_t count, const struct reef_waits_visitor *visitor)
{
    g_autofree struct balance *balances = g_new0(struct balance, reef_activity_count(story->activities));
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct reef_part));
    g_autoptr(GHashTable) waits = reef_keyed_new(g_free);
    for (uint32_t i = 0; i < count; i++) {
        close_ledger(&(struct closing){story->activities, balances, names, parts}, &ledgers[i], namesakes,
                     waits);
        visitor->see(visitor->context, first_process + i, waits);
        g_hash_table_remove_all(waits);
    }
}
