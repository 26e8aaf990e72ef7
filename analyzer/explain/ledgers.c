#include "analyzer/explain/ledgers.h"

#include "analyzer/explain/blame.h"
#include "analyzer/store/log_loans.h"
#include "archive/parallel.h"
#include "archive/progress.h"

uint32_t reef_processes_to_blame(const struct reef_story *story)
{
    return (uint32_t)MIN(story->periods.end_cell - story->periods.first_cell, story->trace->ranked_processes);
}

// Each batch reads the logs anew, but holds an account for every rank on the ways to each of its own. A
// member of a crew takes no more at once than its share of the ranks, or twice its share of the accounts, so
// that its memory falls with their number.
static uint32_t largest_batch(const struct reef_story *story)
{
    enum { LEAST = 8, MOST = 64, MOST_ACCOUNTS = 1 << 16, RANKS_ON_A_WAY = 2 };
    uint64_t ranks = story->periods.processes;
    uint64_t accounts = CLAMP(RANKS_ON_A_WAY * story->holdup_count / ranks, 1, ranks);
    uint64_t share = (ranks + reef_crew_size() - 1) / reef_crew_size();
    uint64_t room = MIN(MOST_ACCOUNTS, 2 * MOST_ACCOUNTS / reef_crew_size());
    return (uint32_t)CLAMP(MIN(room / accounts, share), LEAST, MOST);
}

// As many for each thread, or all would wait for the one with a batch more.
static uint32_t count_batches(const struct reef_story *story, uint32_t processes, unsigned threads)
{
    uint64_t at_once = (uint64_t)threads * largest_batch(story);
    return (uint32_t)MIN((processes + at_once - 1) / at_once * threads, processes);
}

static struct reef_share batch_of(const struct reef_ledgers *ledgers, uint32_t batch)
{
    uint64_t count = ledgers->own.end - ledgers->own.first;
    return (struct reef_share){ledgers->own.first + (uint32_t)(count * batch / ledgers->batches),
                               ledgers->own.first + (uint32_t)(count * (batch + 1) / ledgers->batches)};
}

static void add_parts(const struct reef_ledgers *ledgers, uint32_t process, struct reef_ledger *ledger)
{
    guint count;
    const struct reef_letter *letters = reef_mail_letters_to(ledgers->parts, process, &count);
    for (guint i = 0; i < count; i++) {
        struct reef_tape_reader reader = reef_tape_open(ledgers->spill, &letters[i].tape);
        reef_ledger_read(ledger, ledgers->story->activities, &reader);
        reef_tape_close(&reader);
    }
}

static struct reef_ledger *open_ledgers(struct reef_share processes)
{
    struct reef_ledger *all = g_new(struct reef_ledger, processes.end - processes.first);
    for (uint32_t i = 0; i < processes.end - processes.first; i++)
        reef_ledger_open(&all[i]);
    return all;
}

static struct reef_ledger *walk_for(const struct reef_story *story, struct reef_log_cache *cache,
                                    struct reef_share processes)
{
    struct reef_ledger *all = open_ledgers(processes);
    reef_blame(story, cache, processes, all);
    reef_progress_add(REEF_PROGRESS_ITEMS, processes.end - processes.first);
    return all;
}

struct reef_ledger *reef_ledgers_of_batch(const struct reef_ledgers *ledgers, struct reef_log_cache *cache,
                                          uint32_t batch, struct reef_share *processes)
{
    *processes = batch_of(ledgers, batch);
    if (!ledgers->parts)
        return walk_for(ledgers->story, cache, *processes);
    struct reef_ledger *all = open_ledgers(*processes);
    for (uint32_t process = processes->first; process < processes->end; process++)
        add_parts(ledgers, process, &all[process - processes->first]);
    return all;
}

static void borrow_for(const struct reef_story *story, uint32_t first_process, uint32_t end_process)
{
    if (first_process == end_process)
        return;
    const struct reef_process *last = reef_process_at(story->trace, end_process - 1);
    uint32_t first = reef_process_at(story->trace, first_process)->first_location;
    uint32_t count = last->first_location + last->location_count - first;
    reef_borrow_logs_ahead(story->loans, &story->holdups[first], count);
    reef_borrow_logs_ahead(story->loans, &story->trails[first], count);
}

// Each member starts at another place, or all would ask the same one.
static void borrow_batch(void *context, void *worker, struct reef_reading *reading, uint32_t task)
{
    (void)worker;
    (void)reading;
    const struct reef_ledgers *ledgers = context;
    struct reef_share batch = batch_of(
        ledgers, (reef_share_of(reef_crew_member(), ledgers->batches).first + task) % ledgers->batches);
    uint32_t all = ledgers->story->periods.processes;
    borrow_for(ledgers->story, MIN(batch.first, all), MIN(batch.end, all));
    borrow_for(ledgers->story, MAX(batch.first, all) - all, MAX(batch.end, all) - all);
}

static void *start_worker(void *ledgers)
{
    return reef_story_cache_new(((const struct reef_ledgers *)ledgers)->story);
}

static void end_worker(void *ledgers, void *cache)
{
    (void)ledgers;
    reef_log_cache_free(cache);
}

static void walk_and_send(void *context, void *cache, struct reef_reading *reading, uint32_t batch)
{
    (void)reading;
    const struct reef_ledgers *ledgers = context;
    const struct reef_story *story = ledgers->story;
    struct reef_share processes = batch_of(ledgers, batch);
    g_autofree struct reef_ledger *all = walk_for(story, cache, processes);
    struct reef_tape_writer writer = reef_tape_begin(ledgers->spill, REEF_TAPE_BLOCK);
    for (uint32_t i = processes.first; i < processes.end; i++) {
        reef_ledger_write(&all[i - processes.first], story->activities, &writer);
        reef_mail_send(ledgers->parts, REEF_KEY(i % story->periods.processes, reef_crew_member()), &writer);
    }
}

static uint32_t member_with_process(const void *periods, const struct reef_key *address)
{
    return reef_owner_of(address->part[0], ((const struct reef_periods *)periods)->processes);
}

struct reef_ledgers reef_ledgers_open(const struct reef_story *story, unsigned threads)
{
    const struct reef_periods *periods = &story->periods;
    uint32_t first = (uint32_t)(periods->first_cell % periods->processes);
    uint32_t count = reef_processes_to_blame(story);
    struct reef_ledgers ledgers = {story, count_batches(story, count, threads),
                                   .own = {first, first + count}};
    if (reef_crew_size() == 1 || periods->count == 1)
        return ledgers;

    if (!story->view->ranks)
        reef_for_each_task(NULL, threads, ledgers.batches,
                           &(struct reef_parallel_job){&ledgers, .work = borrow_batch});
    ledgers.spill = reef_spill_new();
    ledgers.parts = reef_mail_new(ledgers.spill, threads);
    reef_for_each_task(
        NULL, threads, ledgers.batches,
        &(struct reef_parallel_job){&ledgers, start_worker, end_worker, .work = walk_and_send});
    reef_return_freed_memory();
    reef_mail_deliver(ledgers.parts, member_with_process, periods);
    ledgers.own = reef_share_of(reef_crew_member(), story->trace->ranked_processes);
    ledgers.batches = ledgers.own.end - ledgers.own.first;
    return ledgers;
}

void reef_ledgers_close(struct reef_ledgers *ledgers, unsigned threads)
{
    g_clear_pointer(&ledgers->parts, reef_mail_free);
    if (ledgers->spill)
        reef_spill_free(g_steal_pointer(&ledgers->spill), threads);
}
