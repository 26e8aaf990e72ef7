#include "viz-export/sample_lane.h"

struct walk {
    const struct reef_sample_lane *lane;
    GPtrArray *open; // functions, outermost first
    GPtrArray *next;
    const struct reef_place *places[REEF_DEEPEST_STACK];
    bool has_places; // those of the sample before
    uint64_t now_ns; // whatever the view
};

static uint64_t time_in_view(const struct walk *walk)
{
    return CLAMP(walk->now_ns, walk->lane->view->from_ns, walk->lane->view->until_ns);
}

static void leave_down_to(struct walk *walk, guint depth)
{
    while (walk->open->len > depth)
        walk->lane->visit(walk->lane->context, REEF_LEAVE,
                          g_ptr_array_remove_index(walk->open, walk->open->len - 1), time_in_view(walk));
}

static void name_stack(struct walk *walk, const struct reef_sample *sample)
{
    g_ptr_array_set_size(walk->next, 0);
    for (uint32_t level = 0; level < sample->depth; level++) {
        bool is_new = !walk->has_places || level >= sample->kept || !sample->frames[level].module;
        if (walk->lane->see_code) {
            if (is_new)
                walk->lane->see_code(walk->lane->context, sample->frames[level], level + 1 == sample->depth);
            continue;
        }
        if (is_new)
            walk->places[level] =
                reef_name_frame(walk->lane->names, sample->frames[level], level + 1 == sample->depth);
        for (uint32_t i = 0; i < walk->places[level]->count; i++)
            g_ptr_array_add(walk->next, (void *)walk->places[level]->lines[i].function);
    }
    walk->has_places = true;
}

// A sample covers the CPU time before it. Where the thread also rested, the lane stays empty.
static void add_sample(void *context, const struct reef_sample *sample)
{
    enum { IGNORED_PART = 16 };
    struct walk *walk = context;
    const struct reef_view *view = walk->lane->view;
    if (sample->time_ns - MIN(sample->time_ns, walk->now_ns) >
        sample->weight_ns + sample->weight_ns / IGNORED_PART) {
        leave_down_to(walk, 0);
        walk->now_ns = sample->time_ns - sample->weight_ns;
    }
    if (sample->time_ns < view->from_ns || walk->now_ns >= view->until_ns) {
        walk->has_places = false;
        walk->now_ns = MAX(sample->time_ns, walk->now_ns);
        return;
    }
    name_stack(walk, sample);
    guint shared = 0;
    while (shared < MIN(walk->open->len, walk->next->len) &&
           walk->open->pdata[shared] == walk->next->pdata[shared])
        shared++;
    leave_down_to(walk, shared);
    for (guint i = shared; i < walk->next->len; i++) {
        walk->lane->visit(walk->lane->context, REEF_ENTER, walk->next->pdata[i], time_in_view(walk));
        g_ptr_array_add(walk->open, walk->next->pdata[i]);
    }
    walk->now_ns = MAX(sample->time_ns, walk->now_ns);
}

void reef_read_sampled_regions(const struct reef_sample_lane *lane, uint32_t location,
                               struct reef_damage *damage)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    struct walk walk = {.lane = lane,
                        .open = open,
                        .next = next,
                        .now_ns = reef_location_at(lane->reading->trace, location)->begin_ns};
    reef_read_samples(lane->reading, location, damage, add_sample, &walk);
    leave_down_to(&walk, 0);
}
