#include "analyzer/explain/division.h"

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
        if (item->activity == REEF_NO_ACTIVITY)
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
            item->activity == REEF_NO_ACTIVITY ? NULL : reef_activity_at(closing->activities, item->activity);
        if (activity && closing->balances[activity->name_order].among_theirs.total > 0)
            parts[count++] =
                (struct reef_part){activity, item->time_ns, process, call->key.part[REEF_CALL_SITE]};
    }
    if (count > 1)
        qsort(parts, count, sizeof *parts, by_activity);
    for (struct reef_part *part = parts; part < parts + count; part++) {
        uint32_t name = part->activity->name_order;
        part->time_ns = share_for(&closing->balances[name].among_theirs, part->time_ns);
        if (part->time_ns > 0)
            append_sum(closing->waits,
                       &(struct reef_sum){REEF_KEY(call->key.part[REEF_CALL_KIND], region, name, process),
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
    uint32_t region = call->key.part[REEF_CALL_REGION];
    return REEF_KEY(call->key.part[REEF_CALL_KIND], region == REEF_NONE ? region : namesakes[region]);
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
            close_call(closing, calls->pdata[end], name.part[REEF_CALL_REGION]);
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
