// What was done on the ways to one process's waits, and how the waits are divided among that.
#ifndef REEF_ACCOUNTS_H
#define REEF_ACCOUNTS_H

#include "analyzer/explain/blame.h"
#include "archive/recent.h"

// In place of a process: the way of the one that waited.
enum { REEF_OWN_WAY = REEF_NONE - 1 };

// What one process did on the ways to one call: a small hash table by activity.
struct reef_account {
    struct reef_key key; // the call's number, and the process
    uint64_t mask;
    uint64_t used;
    struct reef_item {
        uint64_t activity;
        uint64_t time_ns;
    } * items, first_items[16];
};

struct reef_waiting_call {
    struct reef_key key; // kind, region, site
    uint32_t number;
    uint64_t wait_ns;
    struct reef_account *latest[2]; // of the others, and its own
};

struct reef_ledger {
    GPtrArray *calls;
    GHashTable *known_calls;
    GHashTable *accounts;
    struct reef_recent recent_calls;
    struct reef_recent recent_accounts;
};

void reef_ledger_open(struct reef_ledger *ledger);

// `wait_ns` is more than 0.
struct reef_waiting_call *reef_ledger_add_wait(struct reef_ledger *ledger, const struct reef_holdup *holdup,
                                               uint64_t wait_ns);
struct reef_account *reef_ledger_account(struct reef_ledger *ledger, const struct reef_waiting_call *call,
                                         uint32_t process);
struct reef_item *reef_account_item(struct reef_account *account, uint64_t activity);

REEF_INLINE void reef_book_step(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns)
{
    struct reef_account *account = context;
    struct reef_item *item = &account->items[activity & account->mask];
    if (G_UNLIKELY(item->activity != activity))
        item = reef_account_item(account, activity);
    item->time_ns += end_ns - begin_ns;
}

// Closes the ledgers one by one, and shows each one's waits.
void reef_divide_waits(const struct reef_story *story, const uint32_t *namesakes, struct reef_ledger *ledgers,
                       uint32_t first_process, uint32_t count, const struct reef_waits_visitor *visitor);

#endif
