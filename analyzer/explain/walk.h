// Walks back through the story: along one location, and at each holdup over to the location that caused it.
#ifndef REEF_WALK_H
#define REEF_WALK_H

#include "analyzer/explain/story.h"
#include "analyzer/store/log_cache.h"

// A leg is a part of the way on one location. The location is REEF_NONE for what lies beyond the last hop.
typedef void reef_leg_visitor(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns);

struct reef_walk {
    const struct reef_story *story;
    struct reef_log_cache *cache;
    uint64_t hops_left;
    // It ends early on coming to this location by that time.
    uint32_t goal;
    uint64_t goal_ns;
};

// Clocks that disagree can make locations seem to wait for each other at one instant. Brent's method finds
// that.
struct reef_circle {
    uint32_t anchor;
    uint32_t hops;
};

REEF_INLINE bool reef_closes_circle(struct reef_circle *circle, uint32_t location)
{
    if (circle->hops > 0 && circle->anchor == location)
        return true;
    circle->hops++;
    if ((circle->hops & (circle->hops - 1)) == 0)
        circle->anchor = location;
    return false;
}

// Visits the latest leg first, and returns the time at which it ended. Like reef_follow_leg it is inlined, so
// that `visit` can be.
REEF_INLINE uint64_t reef_walk_back(struct reef_walk *walk, uint32_t location, uint64_t from_ns,
                                    uint64_t until_ns, reef_leg_visitor *visit, void *context)
{
    struct reef_circle circle = {0};
    uint32_t cause = REEF_NONE; // of the holdup that the last leg ended at, if that is known
    while (from_ns > until_ns && (location != walk->goal || from_ns > walk->goal_ns)) {
        struct reef_log_spot spot = {0};
        if (cause == REEF_NONE || circle.hops > 0) {
            spot = reef_log_spot_at(walk->cache, &walk->story->holdups[location], REEF_HOLDUP_WIDTH, from_ns);
            bool holds = spot.row && reef_log_number(spot.layout, spot.row, REEF_HOLDUP_END) -
                                             reef_log_number(spot.layout, spot.row, REEF_HOLDUP_LENGTH) <
                                         from_ns;
            cause = holds ? (uint32_t)reef_log_number(spot.layout, spot.row, REEF_HOLDUP_CAUSE) : REEF_NONE;
        }
        if (cause == REEF_NONE || reef_closes_circle(&circle, location)) {
            const uint8_t *before = spot.row != spot.first ? spot.row - spot.layout->row_size : NULL;
            uint64_t free_ns = MAX(
                before ? reef_log_number(spot.layout, before, REEF_HOLDUP_END) : spot.before_ns, until_ns);
            cause = before ? (uint32_t)reef_log_number(spot.layout, before, REEF_HOLDUP_CAUSE) : REEF_NONE;
            visit(context, location, from_ns, free_ns);
            from_ns = free_ns;
            circle.hops = 0;
        } else if (walk->hops_left > 0) {
            walk->hops_left--;
            location = cause;
        } else {
            visit(context, REEF_NONE, from_ns, until_ns);
            return until_ns;
        }
    }
    return from_ns;
}

typedef void reef_step_visitor(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns);

// Visits what was done on a leg, the latest first.
REEF_INLINE void reef_follow_leg(const struct reef_story *story, struct reef_log_cache *cache,
                                 uint32_t location, uint64_t from_ns, uint64_t until_ns,
                                 reef_step_visitor *visit, void *context)
{
    if (location == REEF_NONE) {
        visit(context, REEF_ACTIVITY_FAR_BACK, until_ns, from_ns);
        return;
    }
    while (from_ns > until_ns) {
        struct reef_log_spot spot =
            reef_log_spot_at(cache, &story->trails[location], REEF_TRAIL_WIDTH, from_ns);
        uint64_t activity = REEF_ACTIVITY_ENDED;
        if (spot.row) {
            // The visitor's stores cannot change a copy.
            struct reef_log_layout layout = *spot.layout;
            const uint8_t *row = spot.row;
            activity = reef_log_number(&layout, row, REEF_TRAIL_ACTIVITY);
            while (row != spot.first) {
                row -= layout.row_size;
                uint64_t begin_ns = reef_log_number(&layout, row, REEF_TRAIL_END);
                if (begin_ns <= until_ns)
                    break;
                visit(context, activity, begin_ns, from_ns);
                from_ns = begin_ns;
                activity = reef_log_number(&layout, row, REEF_TRAIL_ACTIVITY);
            }
        }
        uint64_t begin_ns = MAX(spot.before_ns, until_ns);
        visit(context, activity, begin_ns, from_ns);
        from_ns = begin_ns;
    }
}

struct reef_path_point {
    uint32_t location;
    uint64_t time_ns;
};

struct reef_path_point reef_end_of_path(const struct reef_story *story);

// Visits its legs, back to the first that reaches `pause_ns` or the view's start, and returns where to go on.
// The visitor may use the cache.
struct reef_path_point reef_walk_critical_path(const struct reef_story *story, struct reef_log_cache *cache,
                                               struct reef_path_point from, uint64_t pause_ns,
                                               reef_leg_visitor *visit, void *context);

#endif
