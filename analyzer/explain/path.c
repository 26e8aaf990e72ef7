#include "analyzer/explain/path.h"

#include "analyzer/explain/walk.h"
#include "archive/parcel.h"

enum { PARCEL_BYTES = 256 << 10 };

// As it travels to the chief.
struct stretch {
    uint32_t process;
    uint32_t activity_order;
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t idle_ns;
};

struct turn {
    const struct reef_story *story;
    struct reef_path_followers followers;
    struct reef_log_cache *cache;
    struct reef_log_cache *kernels; // another, as a leg holds on to what it reads
    GByteArray **parcel;            // NULL on the chief
    uint32_t process;               // of the leg in hand
};

REEF_INLINE void show(struct reef_path_followers followers, const struct reef_activity *activity,
                      const struct stretch *stretch)
{
    if (followers.tally)
        reef_path_tally_add(followers.tally, stretch->process, activity->id,
                            stretch->end_ns - stretch->begin_ns);
    if (followers.witness)
        reef_path_witness_see(followers.witness, stretch->process, activity, stretch->begin_ns,
                              stretch->end_ns, stretch->idle_ns);
}

REEF_APART void send_to_chief(GByteArray **parcel, struct stretch stretch)
{
    if (REEF_PUT(*parcel, stretch)->len < PARCEL_BYTES)
        return;
    reef_crew_send(REEF_CHIEF, *parcel);
    *parcel = g_byte_array_new();
}

REEF_APART uint64_t time_without_kernels(const struct turn *turn, struct reef_stretch stretch)
{
    return reef_length_of(stretch) -
           reef_kernel_time(turn->story, turn->process, turn->kernels, stretch.begin_ns, stretch.end_ns);
}

REEF_INLINE void see_stretch(void *context, uint64_t id, uint64_t begin_ns, uint64_t end_ns)
{
    const struct turn *turn = context;
    const struct reef_activity *activity = reef_activity_at(turn->story->activities, id);
    struct stretch stretch = {turn->process, activity->order, begin_ns, end_ns, 0};
    struct reef_stretch steady = {begin_ns, end_ns};
    if (reef_cut_to_gpu_span(&turn->story->processes[turn->process], &steady) &&
        activity->key.kind == REEF_ACTIVITY_CODE && turn->followers.need_idle_time)
        stretch.idle_ns = time_without_kernels(turn, steady);
    if (turn->parcel)
        send_to_chief(turn->parcel, stretch);
    else
        show(turn->followers, activity, &stretch);
}

static void see_leg(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    struct turn turn = *(const struct turn *)context;
    turn.process = reef_location_at(turn.story->trace, location)->process;
    reef_follow_leg(turn.story, turn.cache, location, from_ns, until_ns, see_stretch, &turn);
}

static struct reef_path_point take_turn(struct turn turn, struct reef_path_point from, uint32_t first_period)
{
    turn.cache = reef_story_cache_new(turn.story);
    turn.kernels = reef_story_cache_new(turn.story);
    struct reef_path_point reached = reef_walk_critical_path(
        turn.story, turn.cache, from, turn.story->periods.bounds[first_period], see_leg, &turn);
    reef_log_cache_free(turn.kernels);
    reef_log_cache_free(turn.cache);
    return reached;
}

static void send_point(uint32_t member, struct reef_path_point point)
{
    reef_crew_send(member, REEF_PUT(g_byte_array_new(), point));
}

static struct reef_path_point receive_point(uint32_t member)
{
    g_autoptr(GByteArray) parcel = reef_crew_receive(member);
    struct reef_bytes bytes = reef_bytes_of(parcel);
    struct reef_path_point point;
    REEF_TAKE(&bytes, point);
    return point;
}

// The last parcel of stretches is the first that is not full.
static void walk_for_chief(const struct reef_story *story, struct reef_path_followers followers,
                           uint32_t first_period)
{
    GByteArray *parcel = g_byte_array_new();
    struct reef_path_point reached = take_turn((struct turn){story, followers, .parcel = &parcel},
                                               receive_point(REEF_CHIEF), first_period);
    reef_crew_send(REEF_CHIEF, parcel);
    send_point(REEF_CHIEF, reached);
}

static struct reef_path_point have_walked(const struct reef_story *story,
                                          struct reef_path_followers followers, uint32_t member,
                                          struct reef_path_point from)
{
    send_point(member, from);
    for (bool is_full = true; is_full;) {
        g_autoptr(GByteArray) parcel = reef_crew_receive(member);
        is_full = parcel->len >= PARCEL_BYTES;
        for (struct reef_bytes bytes = reef_bytes_of(parcel); reef_bytes_left(&bytes) > 0;) {
            struct stretch stretch;
            REEF_TAKE(&bytes, stretch);
            show(followers, reef_activity_in_order(story->activities, stretch.activity_order), &stretch);
        }
    }
    return receive_point(member);
}

void reef_show_path(const struct reef_story *story, struct reef_path_followers followers)
{
    if (!reef_is_chief()) {
        struct reef_share own = reef_share_of(reef_crew_member(), story->periods.count);
        if (own.first < own.end)
            walk_for_chief(story, followers, own.first);
        return;
    }
    struct reef_path_point point = reef_end_of_path(story);
    for (uint32_t member = reef_crew_size() - 1; member != REEF_CHIEF; member--) {
        struct reef_share theirs = reef_share_of(member, story->periods.count);
        if (theirs.first < theirs.end)
            point = have_walked(story, followers, member, point);
    }
    take_turn((struct turn){story, .followers = followers}, point, 0);
}
