#include "analyzer/clocks/replay.h"

#include "archive/recent.h"

// A small block may be one that this thread has freed for another, and would grow under that one's lock.
enum { FIRST_ROOM = 64 };

struct arrival {
    uint32_t process;
    uint32_t duty;
    uint64_t entered_ns;
    uint64_t left_ns;
    bool was_awaited;
};

struct sitting {
    struct reef_key key; // communicator, whether it blocks, ordinal
    GArray *arrivals;
};

struct counter {
    struct reef_key key; // communicator, whether they block, process
    uint32_t begun;      // may wrap
};

struct request {
    struct reef_key key; // process, id
    uint32_t comm;
    uint32_t ordinal;
    uint64_t entered_ns;
};

struct reef_sittings {
    struct reef_replay *replay;
    GHashTable *open;
    GHashTable *counters;
    GHashTable *requests;
    GArray *nodes;      // struct reef_attendance, of the sitting in hand
    uint32_t *position; // among those, by node
    struct reef_recent recent_counters;
};

static void free_sitting(void *sitting)
{
    g_array_unref(((struct sitting *)sitting)->arrivals);
    g_free(sitting);
}

struct reef_sittings *reef_sittings_new(struct reef_replay *replay)
{
    struct reef_sittings *sittings = g_new(struct reef_sittings, 1);
    *sittings = (struct reef_sittings){replay,
                                       reef_keyed_new(free_sitting),
                                       reef_keyed_new(g_free),
                                       reef_keyed_new(g_free),
                                       g_array_new(FALSE, FALSE, sizeof(struct reef_attendance)),
                                       g_new0(uint32_t, replay->trace->nodes->len),
                                       {{0}}};
    return sittings;
}

void reef_sittings_free(struct reef_sittings *sittings)
{
    g_hash_table_unref(sittings->open);
    g_hash_table_unref(sittings->counters);
    g_hash_table_unref(sittings->requests);
    g_array_unref(sittings->nodes);
    g_free(sittings->position);
    g_free(sittings);
}

static uint32_t node_of(const struct reef_sittings *sittings, const struct arrival *arrival)
{
    return sittings->replay->nodes[arrival->process];
}

static void attend(struct reef_sittings *sittings, const struct arrival *arrival)
{
    GArray *nodes = sittings->nodes;
    struct reef_attendance own = {node_of(sittings, arrival), arrival->was_awaited, arrival->entered_ns,
                                  arrival->left_ns};
    uint32_t *position = &sittings->position[own.node];
    if (*position >= nodes->len || g_array_index(nodes, struct reef_attendance, *position).node != own.node) {
        *position = nodes->len;
        g_array_append_val(nodes, own);
    }
    struct reef_attendance *all = &g_array_index(nodes, struct reef_attendance, *position);
    all->entered_ns = MAX(all->entered_ns, own.entered_ns);
    all->left_ns = MIN(all->left_ns, own.left_ns);
}

static int by_node(const void *left, const void *right)
{
    return reef_compare(((const struct reef_attendance *)left)->node,
                        ((const struct reef_attendance *)right)->node);
}

static void tell_rooted(const struct reef_sittings *sittings, const struct arrival *giver,
                        const struct arrival *taker)
{
    const struct reef_ordering_visitor *visitor = sittings->replay->visitor;
    struct reef_ordering ordering = {
        node_of(sittings, giver), node_of(sittings, taker), giver->entered_ns, taker->left_ns,
        taker->was_awaited && taker->left_ns - taker->entered_ns >= REEF_CLEAR_WAIT_NS};
    if (giver->duty == REEF_DUTY_GIVES && taker->duty == REEF_DUTY_TAKES && ordering.from != ordering.to)
        visitor->see_ordering(visitor->context, &ordering);
}

static void conclude(struct reef_sittings *sittings, struct sitting *sitting)
{
    const struct arrival *arrivals = (const struct arrival *)sitting->arrivals->data;
    guint count = sitting->arrivals->len;
    guint with_duty[REEF_DUTY_MEETS + 1] = {0};
    guint last[REEF_DUTY_MEETS + 1] = {0};
    GArray *nodes = g_array_set_size(sittings->nodes, 0);
    for (guint i = 0; i < count; i++) {
        reef_replay_release(sittings->replay, arrivals[i].process);
        with_duty[arrivals[i].duty]++;
        last[arrivals[i].duty] = i;
        if (arrivals[i].duty == REEF_DUTY_MEETS)
            attend(sittings, &arrivals[i]);
    }
    // The root is alone with its duty.
    for (guint i = 0; i < count; i++) {
        if (with_duty[REEF_DUTY_GIVES] == 1)
            tell_rooted(sittings, &arrivals[last[REEF_DUTY_GIVES]], &arrivals[i]);
        else if (with_duty[REEF_DUTY_TAKES] == 1)
            tell_rooted(sittings, &arrivals[i], &arrivals[last[REEF_DUTY_TAKES]]);
    }
    const struct reef_ordering_visitor *visitor = sittings->replay->visitor;
    g_array_sort(nodes, by_node);
    if (nodes->len > 1)
        visitor->see_meeting(visitor->context, (const struct reef_attendance *)nodes->data, nodes->len);
    g_hash_table_remove(sittings->open, sitting);
}

void reef_sittings_see(struct reef_sittings *sittings, const struct reef_sign *sign)
{
    bool blocks = sign->kind == REEF_SIGN_COLLECTIVE;
    struct arrival arrival = {sign->process, sign->duty, sign->since_ns, sign->time_ns, blocks};
    struct sitting *sitting =
        reef_keyed_ensure(sittings->open, REEF_KEY(sign->comm, blocks, sign->ordinal), sizeof *sitting);
    uint32_t members = reef_comm_at(sittings->replay->trace, sign->comm)->group->size;
    if (!sitting->arrivals)
        sitting->arrivals = g_array_sized_new(FALSE, FALSE, sizeof arrival, MIN(members, FIRST_ROOM));
    g_array_append_val(sitting->arrivals, arrival);
    if (sitting->arrivals->len == members)
        conclude(sittings, sitting);
}

// Those that block and those that do not are counted apart, as they never match each other.
static uint32_t begin(struct reef_sittings *sittings, const struct reef_sign *sign)
{
    struct counter *counter = reef_recent_ensure(
        &sittings->recent_counters, sittings->counters,
        REEF_KEY(sign->comm, sign->kind == REEF_SIGN_COLLECTIVE, sign->process), sizeof *counter);
    return counter->begun++;
}

bool reef_sittings_number(struct reef_sittings *sittings, struct reef_sign *sign)
{
    if (sign->kind == REEF_SIGN_COLLECTIVE) {
        sign->ordinal = begin(sittings, sign);
        return true;
    }
    struct reef_key key = REEF_KEY(sign->process, REEF_WIDE(sign->request));
    if (sign->kind == REEF_SIGN_COLLECTIVE_REQUEST) {
        struct request *begun = reef_keyed_ensure(sittings->requests, key, sizeof *begun);
        *begun = (struct request){key, sign->comm, begin(sittings, sign), sign->time_ns};
        return false;
    }
    struct request *request = reef_keyed_find(sittings->requests, key);
    if (!request)
        return false;
    sign->comm = request->comm;
    sign->ordinal = request->ordinal;
    sign->since_ns = request->entered_ns;
    return g_hash_table_remove(sittings->requests, request);
}

static bool goes_on(const struct reef_replay *replay, uint32_t process)
{
    return process != REEF_NONE && !replay->is_done[process] &&
           reef_counts_collectives(reef_process_at(replay->trace, process));
}

static uint32_t count_members_going_on(const struct reef_replay *replay, uint32_t comm)
{
    const struct reef_group *group = reef_comm_at(replay->trace, comm)->group;
    uint32_t count = 0;
    for (uint32_t i = 0; i < group->size; i++)
        count += goes_on(replay, reef_process_index(replay->trace, reef_group_member(group, i)));
    return count;
}

void reef_sittings_tidy(struct reef_sittings *sittings)
{
    g_autoptr(GPtrArray) open = reef_keyed_sorted(sittings->open);
    uint32_t comm = REEF_NONE;
    uint32_t expected = 0;
    for (guint i = 0; i < open->len; i++) {
        struct sitting *sitting = open->pdata[i];
        if (sitting->key.part[0] != comm)
            expected = count_members_going_on(sittings->replay, comm = sitting->key.part[0]);
        uint32_t present = 0;
        for (guint k = 0; k < sitting->arrivals->len; k++)
            present += goes_on(sittings->replay, g_array_index(sitting->arrivals, struct arrival, k).process);
        if (present >= expected)
            conclude(sittings, sitting);
    }
}
