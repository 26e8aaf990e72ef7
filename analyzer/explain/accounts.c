#include "analyzer/explain/accounts.h"

enum { FIRST_ITEMS = 16, FIRST_ACCOUNTS = 8, DETOURS_AN_ITEM = 256, LARGEST_FOR_SPEED = 511 };

static void start_items(struct reef_account *account, uint32_t count)
{
    account->mask = count - 1;
    account->detours = 0;
    account->items = g_new(struct reef_item, count);
    for (uint32_t i = 0; i < count; i++)
        account->items[i] = (struct reef_item){REEF_NO_ACTIVITY, 0};
}

// Its own, or the free one that would be.
static struct reef_item *place_for(const struct reef_account *account, uint64_t activity)
{
    struct reef_item *item = &account->items[activity & account->mask];
    while (item->activity != activity && item->activity != REEF_NO_ACTIVITY)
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
            if (item->activity != REEF_NO_ACTIVITY)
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

struct call_entry {
    uint64_t kind, region, site, wait_ns, accounts;
};
struct account_entry {
    uint64_t process, items;
};
struct item_entry {
    uint64_t activity_order, time_ns;
};

static void write_account(struct reef_account *account, const struct reef_activities *activities,
                          struct reef_tape_writer *writer)
{
    REEF_TAPE_WRITE(writer, struct account_entry, reef_short_id(account->process), account->used);
    for (const struct reef_item *item = account->items; item <= account->items + account->mask; item++)
        if (item->activity != REEF_NO_ACTIVITY)
            REEF_TAPE_WRITE(writer, struct item_entry, reef_activity_at(activities, item->activity)->order,
                            item->time_ns);
    g_free(account->items);
}

void reef_ledger_write(struct reef_ledger *ledger, const struct reef_activities *activities,
                       struct reef_tape_writer *writer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->calls);
    for (struct reef_waiting_call *call; g_hash_table_iter_next(&each, (void **)&call, NULL);) {
        REEF_TAPE_WRITE(writer, struct call_entry, call->key.part[REEF_CALL_KIND],
                        call->key.part[REEF_CALL_REGION], call->key.part[REEF_CALL_SITE], call->wait_ns,
                        call->used);
        write_account(&call->own, activities, writer);
        for (uint32_t i = 0; i <= call->mask; i++)
            if (call->accounts[i].items)
                write_account(&call->accounts[i], activities, writer);
        g_free(call->accounts);
    }
    g_hash_table_unref(ledger->calls);
}

void reef_ledger_read(struct reef_ledger *ledger, const struct reef_activities *activities,
                      struct reef_tape_reader *reader)
{
    for (struct call_entry entry; REEF_TAPE_READ(reader, &entry);) {
        struct reef_holdup holdup = {.kind = (enum reef_mark_kind)entry.kind,
                                     .region = (uint32_t)entry.region,
                                     .site = (uint32_t)entry.site};
        struct reef_waiting_call *call = reef_ledger_add_wait(ledger, &holdup, entry.wait_ns);
        for (uint64_t i = 0; i <= entry.accounts; i++) {
            struct account_entry head;
            REEF_TAPE_READ(reader, &head);
            struct reef_account *account =
                i == 0 ? &call->own : reef_account_of(call, reef_long_id(head.process));
            for (struct item_entry item; head.items > 0 && REEF_TAPE_READ(reader, &item); head.items--)
                reef_book_step(account, reef_activity_in_order(activities, (uint32_t)item.activity_order)->id,
                               0, item.time_ns);
        }
    }
}
