#include "archive/relay.h"

#include "archive/parallel.h"
#include "archive/progress.h"

#include <stdatomic.h>

// A member works ahead of its turn until it holds that many bytes.
enum { MOST_HELD_BYTES = 32 << 20, BATCH_BYTES = 256 << 10, MOST_ITEMS_IN_TASK = 64, TASKS_PER_THREAD = 16 };

struct run {
    const struct reef_relay *relay;
    struct reef_share own;
    uint32_t items_in_task;
    uint32_t next_to_take;
    GQueue batches; // not sent yet
    size_t held_bytes;
    bool has_turn;
    GError *_Atomic error;
};

static void note_error(struct run *run, GError *error)
{
    GError *none = NULL;
    if (error && !atomic_compare_exchange_strong(&run->error, &none, error))
        g_error_free(error);
}

static void take_batch(struct run *run, GByteArray *batch)
{
    GError *error = NULL;
    for (struct reef_bytes bytes = reef_bytes_of(batch); reef_bytes_left(&bytes) > 0 && !error;) {
        struct reef_bytes result = reef_take_block(&bytes);
        run->relay->take(run->relay->context, run->next_to_take++, &result, &error);
        reef_progress_add(REEF_PROGRESS_ITEMS, 1);
    }
    note_error(run, error);
    g_byte_array_unref(batch);
}

static void take_others_until(struct run *run, uint32_t end)
{
    const struct reef_relay *relay = run->relay;
    while (run->next_to_take < end && !run->error && (reef_is_chief() || !relay->only_to_chief)) {
        uint32_t owner = reef_owner_of(run->next_to_take, relay->items);
        take_batch(run, relay->only_to_chief ? reef_crew_receive(owner) : reef_crew_broadcast(owner, NULL));
    }
}

static void hand_over(struct run *run)
{
    take_others_until(run, run->own.first);
    run->has_turn = true;
    run->held_bytes = 0;
    for (GByteArray *batch; !run->error && (batch = g_queue_pop_head(&run->batches));) {
        if (!run->relay->only_to_chief)
            take_batch(run, reef_crew_broadcast(reef_crew_member(), batch));
        else if (reef_is_chief())
            take_batch(run, batch);
        else
            reef_crew_send(REEF_CHIEF, batch);
    }
}

static void *start_worker(void *run)
{
    (void)run;
    return g_byte_array_new();
}

static void end_worker(void *run, void *results)
{
    (void)run;
    g_byte_array_unref(results);
}

static void work(void *context, void *results, struct reef_reading *reading, uint32_t task)
{
    struct run *run = context;
    uint32_t first = run->own.first + task * run->items_in_task;
    g_autoptr(GByteArray) result = g_byte_array_new();
    for (uint32_t item = first; item < MIN(first + run->items_in_task, run->own.end) && !run->error; item++) {
        GError *error = NULL;
        run->relay->put(run->relay->context, reading, item, g_byte_array_set_size(result, 0), &error);
        note_error(run, error);
        if (run->relay->take)
            reef_put_block(results, result->data, result->len);
        else
            reef_progress_add(REEF_PROGRESS_ITEMS, reef_crew_size());
    }
}

static void gather(void *context, void *worker, uint32_t task)
{
    (void)task;
    struct run *run = context;
    GByteArray *results = worker;
    GByteArray *batch = g_queue_peek_tail(&run->batches);
    if (!batch || batch->len >= BATCH_BYTES)
        g_queue_push_tail(&run->batches, batch = g_byte_array_new());
    g_byte_array_append(batch, results->data, results->len);
    run->held_bytes += results->len;
    g_byte_array_set_size(results, 0);
    if (run->held_bytes >= (run->has_turn ? BATCH_BYTES : MOST_HELD_BYTES))
        hand_over(run);
}

bool reef_relay(const struct reef_relay *relay, GError **error)
{
    struct run run = {.relay = relay, .own = reef_share_of(reef_crew_member(), relay->items)};
    uint32_t count = run.own.end - run.own.first;
    run.items_in_task = CLAMP(count / relay->threads / TASKS_PER_THREAD, 1, MOST_ITEMS_IN_TASK);
    run.has_turn = run.own.first == 0;
    reef_for_each_task(relay->trace, relay->threads, (count + run.items_in_task - 1) / run.items_in_task,
                       &(struct reef_parallel_job){&run, start_worker, end_worker, work,
                                                   relay->take ? gather : NULL, relay->opens_briefly});
    if (relay->take) {
        hand_over(&run);
        take_others_until(&run, relay->items);
    }
    for (GByteArray *batch; (batch = g_queue_pop_head(&run.batches));)
        g_byte_array_unref(batch);
    GError *failure = run.error;
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
