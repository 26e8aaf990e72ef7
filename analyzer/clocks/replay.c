#include "analyzer/clocks/replay.h"

// A round reads one batch of signs from each of several processes.
enum { ROUND_SIGNS = 1 << 16, ALL_BATCHES_SIGNS = 1 << 19, LEAST_BATCH = 16, MOST_BATCH = 1024 };

struct round {
    struct reef_replay *replay;
    uint32_t batch;
    uint32_t turns;
    uint32_t processes[ROUND_SIGNS / LEAST_BATCH];
    uint32_t counts[ROUND_SIGNS / LEAST_BATCH];
    struct reef_sign signs[ROUND_SIGNS];
};

// The processes that one thread reads. Their readers share its `reading`.
struct lane {
    struct round *round;
    struct reef_reading *reading;
    unsigned index;
    unsigned count;
    GThread *thread;
};

static void offer_turn(struct reef_replay *replay, uint32_t process)
{
    struct reef_player *player = &replay->players[process];
    if (player->has_turn || player->is_done || player->waiting >= replay->allowance)
        return;
    player->has_turn = true;
    g_queue_push_tail(&replay->ready, GUINT_TO_POINTER(process));
}

void reef_replay_release(struct reef_replay *replay, uint32_t process)
{
    replay->players[process].waiting--;
    offer_turn(replay, process);
}

static void *read_lane(void *data)
{
    const struct lane *lane = data;
    struct round *round = lane->round;
    for (uint32_t turn = 0; turn < round->turns; turn++)
        if (round->processes[turn] % lane->count == lane->index)
            round->counts[turn] =
                reef_read_signs(&round->replay->players[round->processes[turn]].signs, lane->reading,
                                &round->signs[turn * round->batch], round->batch);
    return NULL;
}

static void read_round(struct round *round, struct lane *lanes)
{
    GQueue *ready = &round->replay->ready;
    for (round->turns = 0; ready->length > 0 && round->turns < ROUND_SIGNS / round->batch; round->turns++)
        round->processes[round->turns] = GPOINTER_TO_UINT(g_queue_pop_head(ready));
    for (unsigned i = 1; i < lanes->count; i++)
        lanes[i].thread = round->turns > 1 ? g_thread_try_new("clocks", read_lane, &lanes[i], NULL) : NULL;
    for (unsigned i = 0; i < lanes->count; i++) {
        if (lanes[i].thread)
            g_thread_join(lanes[i].thread);
        else
            read_lane(&lanes[i]);
    }
}

static void play_round(const struct round *round, struct reef_channels *channels,
                       struct reef_sittings *sittings)
{
    for (uint32_t turn = 0; turn < round->turns; turn++) {
        uint32_t process = round->processes[turn];
        const struct reef_sign *signs = &round->signs[turn * round->batch];
        for (uint32_t i = 0; i < round->counts[turn]; i++) {
            if (signs[i].kind >= REEF_SIGN_COLLECTIVE)
                reef_sittings_see(sittings, process, &signs[i]);
            else
                reef_channels_see(channels, process, &signs[i]);
        }
        struct reef_player *player = &round->replay->players[process];
        player->is_done = player->signs.has_ended;
        player->has_turn = false;
        offer_turn(round->replay, process);
    }
}

// For when all wait for each other: that many are truly in flight. False if all are done.
static bool raise_allowance(struct reef_replay *replay)
{
    bool is_any_left = false;
    replay->allowance += replay->allowance / 2;
    for (uint32_t i = 0; i < replay->trace->ranked_processes; i++) {
        is_any_left |= !replay->players[i].is_done;
        offer_turn(replay, i);
    }
    return is_any_left;
}

void reef_read_orderings(const struct reef_trace *trace, unsigned threads,
                         const struct reef_ordering_visitor *visitor)
{
    uint32_t processes = trace->ranked_processes;
    uint32_t batch = CLAMP(ALL_BATCHES_SIGNS / processes, LEAST_BATCH, MOST_BATCH);
    g_autofree struct reef_player *players = g_new0(struct reef_player, processes);
    struct reef_replay replay = {trace, visitor, players, batch, G_QUEUE_INIT};
    for (uint32_t i = 0; i < processes; i++) {
        players[i].signs = (struct reef_sign_reader){.trace = trace, .process = reef_process_at(trace, i)};
        offer_turn(&replay, i);
    }
    g_autofree struct round *round = g_new0(struct round, 1);
    round->replay = &replay;
    round->batch = batch;
    unsigned lane_count = CLAMP(processes, 1, threads);
    g_autofree struct lane *lanes = g_new(struct lane, lane_count);
    for (unsigned i = 0; i < lane_count; i++)
        lanes[i] = (struct lane){round, reef_reading_new(trace), i, lane_count, NULL};
    struct reef_channels *channels = reef_channels_new(&replay);
    struct reef_sittings *sittings = reef_sittings_new(&replay);

    do {
        while (replay.ready.length > 0) {
            read_round(round, lanes);
            play_round(round, channels, sittings);
        }
        reef_channels_tidy(channels);
        reef_sittings_tidy(sittings);
    } while (replay.ready.length > 0 || raise_allowance(&replay));

    reef_sittings_free(sittings);
    reef_channels_free(channels);
    for (unsigned i = 0; i < lane_count; i++)
        reef_reading_free(lanes[i].reading);
}
