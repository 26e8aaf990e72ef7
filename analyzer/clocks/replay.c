#include "analyzer/clocks/replay.h"

#include "analyzer/clocks/sign_file.h"
#include "analyzer/clocks/sign_mail.h"

// In a round, a lane reads one batch of signs from each of several processes.
enum { ROUND_SIGNS = 1 << 16, ALL_BATCHES_SIGNS = 1 << 19, LEAST_BATCH = 16, MOST_SIDE_BY_SIDE = 256 };

struct player {
    uint64_t waiting; // signs
    bool has_turn;    // it is being read, or queues for that
    bool has_ended;
};

struct lane {
    struct reef_replay replay;
    struct play *play;
    unsigned index;
    struct reef_share processes;
    struct player *players; // these two by the process, from the lane's first
    struct reef_sign_reader *readers;
    struct reef_sign_file *file; // in place of the readers
    struct reef_reading *reading;
    struct reef_channels *channels;
    struct reef_sittings *sittings;
    GQueue ready;
    GArray *ended; // uint32_t: processes, in this round
};

struct play {
    const struct reef_trace *trace;
    const struct reef_ordering_visitor *visitors;
    struct reef_team *team;
    struct lane **lanes;
    struct reef_sign_mail *mail;
    const uint32_t *nodes;
    bool *is_done;
    uint32_t done_count;
    uint32_t batch;
    uint64_t allowance; // of waiting signs, for each process
};

static struct player *player_of(const struct lane *lane, uint32_t process)
{
    return &lane->players[process - lane->processes.first];
}

static void offer_turn(struct lane *lane, uint32_t process)
{
    struct player *player = player_of(lane, process);
    if (player->has_turn || player->has_ended || player->waiting >= lane->play->allowance)
        return;
    player->has_turn = true;
    g_queue_push_tail(&lane->ready, GUINT_TO_POINTER(process));
}

void reef_replay_release(struct reef_replay *replay, uint32_t process)
{
    struct lane *lane = (struct lane *)replay;
    if (process >= lane->processes.first && process < lane->processes.end) {
        player_of(lane, process)->waiting--;
        offer_turn(lane, process);
    } else {
        reef_sign_mail_keeps(lane->play->mail, lane->index,
                             &(struct reef_sign){.kind = REEF_SIGN_RELEASE, .process = process});
    }
}

static void see(void *context, const struct reef_sign *sign)
{
    struct lane *lane = context;
    if (sign->kind < REEF_SIGN_COLLECTIVE)
        reef_channels_see(lane->channels, sign);
    else if (sign->kind == REEF_SIGN_RELEASE)
        reef_replay_release(&lane->replay, sign->process);
    else
        reef_sittings_see(lane->sittings, sign);
}

static uint32_t read_batch(struct lane *lane, uint32_t process, struct reef_sign *signs, bool *has_ended)
{
    if (lane->file)
        return reef_sign_file_read(lane->file, process, signs, lane->play->batch, has_ended);
    struct reef_sign_reader *reader = &lane->readers[process - lane->processes.first];
    uint32_t count = reef_read_signs(reader, lane->reading, signs, lane->play->batch);
    *has_ended = reader->has_ended;
    return count;
}

static void take_turn(struct lane *lane, uint32_t process)
{
    struct reef_sign signs[REEF_MOST_SIGNS];
    struct player *player = player_of(lane, process);
    uint32_t count = read_batch(lane, process, signs, &player->has_ended);
    for (struct reef_sign *sign = signs; sign < signs + count; sign++) {
        sign->process = process;
        if (sign->kind >= REEF_SIGN_COLLECTIVE && !reef_sittings_number(lane->sittings, sign))
            continue;
        player->waiting++;
        if (reef_sign_mail_keeps(lane->play->mail, lane->index, sign))
            see(lane, sign);
    }
    if (player->has_ended)
        g_array_append_val(lane->ended, process);
    player->has_turn = false;
    offer_turn(lane, process);
}

static void play_round(void *context, unsigned index)
{
    const struct play *play = context;
    struct lane *lane = play->lanes[index];
    reef_sign_mail_deliver(play->mail, index, see, lane);
    for (guint turns = MIN(lane->ready.length, ROUND_SIGNS / play->batch); turns > 0; turns--)
        take_turn(lane, GPOINTER_TO_UINT(g_queue_pop_head(&lane->ready)));
}

static void tidy(void *context, unsigned index)
{
    const struct lane *lane = ((const struct play *)context)->lanes[index];
    reef_channels_tidy(lane->channels);
    reef_sittings_tidy(lane->sittings);
}

static void offer_all_turns(void *context, unsigned index)
{
    struct lane *lane = ((const struct play *)context)->lanes[index];
    for (uint32_t process = lane->processes.first; process < lane->processes.end; process++)
        offer_turn(lane, process);
}

static void start_lane(void *context, unsigned index)
{
    struct play *play = context;
    const struct reef_trace *trace = play->trace;
    struct reef_share processes = reef_processes_of_lane(trace, index, play->team->lanes);
    struct reef_share own = reef_own_processes(trace);
    uint32_t count = processes.end - processes.first;
    struct lane *lane = play->lanes[index] = g_new(struct lane, 1);
    *lane = (struct lane){.replay = {trace, &play->visitors[index], play->nodes, play->is_done},
                          .play = play,
                          .index = index,
                          .processes = processes,
                          .players = g_new0(struct player, count),
                          .reading = reef_reading_new(trace),
                          .ended = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    lane->channels = reef_channels_new(&lane->replay);
    lane->sittings = reef_sittings_new(&lane->replay);
    if (own.end - own.first > MOST_SIDE_BY_SIDE)
        lane->file = reef_sign_file_new(lane->reading, processes);
    lane->readers = lane->file ? NULL : g_new(struct reef_sign_reader, count);
    if (lane->readers)
        reef_reading_keep_files_open(lane->reading, play->team->lanes);
    for (uint32_t i = 0; lane->readers && i < count; i++)
        lane->readers[i] =
            (struct reef_sign_reader){.trace = trace, .process = reef_process_at(trace, processes.first + i)};
    offer_all_turns(play, index);
}

static void end_lane(void *context, unsigned index)
{
    struct lane *lane = ((const struct play *)context)->lanes[index];
    reef_sittings_free(lane->sittings);
    reef_channels_free(lane->channels);
    reef_reading_free(lane->reading);
    g_clear_pointer(&lane->file, reef_sign_file_free);
    g_array_unref(lane->ended);
    g_free(lane->readers);
    g_free(lane->players);
    g_free(lane);
}

// Until nothing moves in any member. Returns whether anything did.
static bool play_on(struct play *play)
{
    g_autoptr(GArray) ended = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (bool has_moved = false;; has_moved = true) {
        bool is_busy = false;
        for (unsigned i = 0; i < play->team->lanes; i++) {
            struct lane *lane = play->lanes[i];
            is_busy |= lane->ready.length > 0;
            g_array_append_vals(ended, lane->ended->data, lane->ended->len);
            g_array_set_size(lane->ended, 0);
        }
        if (!reef_sign_mail_turn(play->mail, ended, is_busy))
            return has_moved;
        reef_team_run(play->team, play_round, play);
        // Only now have their last signs arrived.
        for (guint i = 0; i < ended->len; i++)
            play->is_done[g_array_index(ended, uint32_t, i)] = true;
        play->done_count += ended->len;
        g_array_set_size(ended, 0);
    }
}

void reef_read_orderings(const struct reef_trace *trace, struct reef_team *team,
                         const struct reef_ordering_visitor *visitors)
{
    uint32_t batch = CLAMP(ALL_BATCHES_SIGNS / trace->ranked_processes, LEAST_BATCH, REEF_LARGEST_BATCH);
    g_autofree struct lane **lanes = g_new(struct lane *, team->lanes);
    g_autofree bool *is_done = g_new0(bool, trace->ranked_processes);
    g_autofree uint32_t *nodes = g_new(uint32_t, trace->ranked_processes);
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        nodes[i] = reef_process_at(trace, i)->node;
    // A release from another lane takes two rounds.
    uint64_t allowance = team->lanes > 1 || reef_crew_size() > 1 ? 2 * batch : batch;
    struct play play = {trace, visitors, team, lanes, reef_sign_mail_new(trace, team->lanes),
                        nodes, is_done,  0,    batch, allowance};
    reef_team_run(team, start_lane, &play);
    for (play_on(&play);;) {
        bool were_all_done = play.done_count == trace->ranked_processes;
        reef_team_run(team, tidy, &play);
        bool has_moved = play_on(&play);
        if (were_all_done)
            break;
        if (has_moved)
            continue;
        // All wait for each other, so that many are truly in flight.
        play.allowance += play.allowance / 2;
        reef_team_run(team, offer_all_turns, &play);
        play_on(&play);
    }
    reef_team_run(team, end_lane, &play);
    reef_sign_mail_free(play.mail);
}
