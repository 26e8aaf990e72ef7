// Each location has a second clock, which skips its holdups and jumps ahead to the signals that it awaits.
// The locations go in the order of the recorded time, in which a signal comes before those who await it.
#include "analyzer/explain/replay.h"

#include "archive/keyed.h"

enum { TRAIL, HOLDUPS, SIGNALS, AWAITS, LOGS };

struct player {
    struct reef_log_cursor cursors[LOGS];
    uint64_t recorded_ns;
    double replayed_ns;
    double held_until_ns; // in a holdup: where the clock would be if that were as long as it was
    uint64_t next_ns;     // of its next signal or await
    bool sends_next;
};

// One that so many later ones have overwritten is too old to hold anybody up.
struct signal {
    uint64_t id;
    double replayed_ns;
};

struct replay {
    const double *scales;
    double round_trip_ns;
    struct signal *signals;
    uint64_t signal_count; // of each of the two kinds
    uint64_t spacing;      // between the first ones of two processes
};

static struct signal *place_of(const struct replay *replay, uint64_t id)
{
    if (id >= REEF_SHARED_SIGNAL)
        return &replay->signals[replay->signal_count + (id >> 24) % replay->signal_count];
    uint64_t count = id % (1ULL << REEF_SIGNAL_COUNT_BITS);
    return &replay
                ->signals[((id >> REEF_SIGNAL_COUNT_BITS) * replay->spacing + count) % replay->signal_count];
}

static void play_until(const struct replay *replay, struct player *player, uint64_t until_ns)
{
    while (player->recorded_ns < until_ns) {
        const uint64_t *stretch = reef_log_peek(&player->cursors[TRAIL]);
        const uint64_t *record = reef_log_peek(&player->cursors[HOLDUPS]);
        struct reef_holdup holdup = record
                                        ? reef_holdup_from(record)
                                        : (struct reef_holdup){.begin_ns = UINT64_MAX, .end_ns = UINT64_MAX};
        uint64_t stretch_end_ns = stretch ? stretch[REEF_TRAIL_END] : UINT64_MAX;
        if (stretch_end_ns <= player->recorded_ns || holdup.end_ns <= player->recorded_ns) {
            reef_log_next(&player->cursors[stretch_end_ns <= player->recorded_ns ? TRAIL : HOLDUPS]);
        } else if (holdup.begin_ns <= player->recorded_ns) {
            player->recorded_ns = MIN(holdup.end_ns, until_ns);
            player->held_until_ns = player->replayed_ns + (double)(player->recorded_ns - holdup.begin_ns);
        } else {
            uint64_t end_ns = MIN(MIN(stretch_end_ns, holdup.begin_ns), until_ns);
            double scale = stretch ? replay->scales[stretch[REEF_TRAIL_ACTIVITY]] : 1;
            player->replayed_ns += scale * (double)(end_ns - player->recorded_ns);
            player->recorded_ns = end_ns;
            player->held_until_ns = 0;
        }
    }
}

// False if it has nothing more to send or await.
static bool look_ahead(struct player *player)
{
    const uint64_t *signal = reef_log_peek(&player->cursors[SIGNALS]);
    const uint64_t *await = reef_log_peek(&player->cursors[AWAITS]);
    player->sends_next = signal && (!await || signal[REEF_SIGNAL_TIME] <= await[REEF_SIGNAL_TIME]);
    if (signal || await)
        player->next_ns = (player->sends_next ? signal : await)[REEF_SIGNAL_TIME];
    return signal || await;
}

static void play_next(const struct replay *replay, struct player *player)
{
    play_until(replay, player, player->next_ns);
    uint64_t id = reef_log_next(&player->cursors[player->sends_next ? SIGNALS : AWAITS])[REEF_SIGNAL_ID];
    struct signal *signal = place_of(replay, id);
    double now_ns = MAX(player->replayed_ns, player->held_until_ns);
    if (id == REEF_ROUND_TRIP)
        player->replayed_ns += replay->round_trip_ns;
    else if (id >= REEF_FIXED_DELAY)
        player->replayed_ns += (double)(id - REEF_FIXED_DELAY);
    else if (player->sends_next)
        *signal = (struct signal){id, MAX(signal->id == id ? signal->replayed_ns : 0, now_ns)};
    else if (signal->id == id)
        player->replayed_ns = MAX(player->replayed_ns, signal->replayed_ns);
}

static int by_next(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct player *a = left;
    const struct player *b = right;
    int order = reef_compare(a->next_ns, b->next_ns);
    order = order ? order : b->sends_next - a->sends_next;
    return order ? order : (a > b) - (a < b);
}

static void play_all(const struct replay *replay, struct player *players, guint count)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = 0; i < count; i++)
        if (look_ahead(&players[i]))
            g_sequence_insert_sorted(queue, &players[i], by_next, NULL);
    while (!g_sequence_is_empty(queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue);
        play_next(replay, g_sequence_get(first));
        if (look_ahead(g_sequence_get(first)))
            g_sequence_sort_changed(first, by_next, NULL);
        else
            g_sequence_remove(first);
    }
}

uint64_t reef_replay(const struct reef_story *story, const double *scales, uint64_t round_trip_ns)
{
    const struct reef_trace *trace = story->trace;
    guint count = trace->locations->len;
    uint64_t signal_count = MAX(1 << 20, 64 * (uint64_t)count);
    g_autofree struct signal *signals = g_new0(struct signal, 2 * signal_count);
    g_autofree struct player *players = g_new0(struct player, count);
    const struct reef_log *logs[LOGS] = {story->trails, story->holdups, story->signals, story->awaits};
    for (guint i = 0; i < count; i++)
        for (int kind = 0; kind < LOGS; kind++)
            players[i].cursors[kind] =
                reef_log_seek(reef_log_cache_new(story->spill, story->loans, 1), &logs[kind][i], 0);
    const struct replay replay = {scales, (double)round_trip_ns, signals, signal_count,
                                  signal_count / trace->processes->len};
    play_all(&replay, players, count);

    double end_ns = 0;
    uint64_t recorded_end_ns = 0;
    for (uint32_t i = 0; i < MAX(trace->ranked_processes, 1); i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        play_until(&replay, &players[process->first_location], process->end_ns);
        end_ns = MAX(end_ns, players[process->first_location].replayed_ns);
        recorded_end_ns = MAX(recorded_end_ns, process->end_ns);
    }
    for (guint i = 0; i < count; i++)
        for (int kind = 0; kind < LOGS; kind++)
            reef_log_cache_free(players[i].cursors[kind].cache);
    return (uint64_t)MIN(end_ns + 0.5, 1e18) + trace->duration_ns - MIN(recorded_end_ns, trace->duration_ns);
}
