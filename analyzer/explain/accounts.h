// What was done on the ways to one process's waits.
#ifndef REEF_ACCOUNTS_H
#define REEF_ACCOUNTS_H

#include "analyzer/explain/story.h"
#include "analyzer/store/tape.h"
#include "archive/recent.h"

#define REEF_NO_ACTIVITY UINT64_MAX

struct reef_item {
    uint64_t activity; // REEF_NO_ACTIVITY in a free place
    uint64_t time_ns;
};

// What one process did on the ways to one call: a small hash table by activity.
struct reef_account {
    struct reef_item *items; // NULL in a free place
    uint32_t process;
    uint32_t mask;
    uint32_t used;
    uint32_t detours; // uses of an item that was not in its first place
};

enum { REEF_CALL_KIND, REEF_CALL_REGION, REEF_CALL_SITE }; // the parts of a call's key

// A walk finds most accounts gone from the processor's cache. So they lie in a hash table by process
// themselves, where a GHashTable would take two more visits to memory.
struct reef_waiting_call {
    struct reef_key key;
    uint64_t wait_ns;
    struct reef_account own;
    struct reef_account *accounts;
    uint32_t mask;
    uint32_t used;
};

struct reef_ledger {
    GHashTable *calls;
    struct reef_recent recent;
};

void reef_ledger_open(struct reef_ledger *ledger);

// `wait_ns` is more than 0.
struct reef_waiting_call *reef_ledger_add_wait(struct reef_ledger *ledger, const struct reef_holdup *holdup,
                                               uint64_t wait_ns);
// It lasts until the call's next is asked for. `process` may be REEF_NONE.
struct reef_account *reef_account_of(struct reef_waiting_call *call, uint32_t process);

// These two ask the processor to fetch what will soon be needed.
void reef_expect_account(const struct reef_waiting_call *call, uint32_t process);
void reef_expect_items(const struct reef_account *account);

struct reef_item *reef_account_item(struct reef_account *account, uint64_t activity);

REEF_INLINE void reef_book_step(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns)
{
    struct reef_account *account = context;
    struct reef_item *item = &account->items[activity & account->mask];
    if (G_UNLIKELY(item->activity != activity))
        item = reef_account_item(account, activity);
    item->time_ns += end_ns - begin_ns;
}

// For a ledger's way to another member of the crew. Writing closes it, and reading adds to it.
void reef_ledger_write(struct reef_ledger *ledger, const struct reef_activities *activities,
                       struct reef_tape_writer *writer);
void reef_ledger_read(struct reef_ledger *ledger, const struct reef_activities *activities,
                      struct reef_tape_reader *reader);

#endif
