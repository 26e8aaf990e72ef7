#include "analyzer/explain/periods.h"

#include "analyzer/explain/story.h"
#include "archive/parcel.h"

// In a shorter period, a rank would not fill the blocks of its logs that are borrowed for it.
enum { LEAST_HOLDUPS_A_RANK = 256, MOST_PERIODS = 1024 };

static uint32_t find_longest_log(const struct reef_story *story)
{
    uint64_t longest = 0;
    for (uint32_t id = 0; id < story->trace->locations->len; id++)
        longest = MAX(longest, (uint64_t)story->holdups[id].index.block_count << 32 | id);
    reef_crew_max(&longest, 1);
    return (uint32_t)longest;
}

// Evenly in the blocks of that log.
static GByteArray *choose_bounds(const struct reef_story *story, const struct reef_log *log)
{
    struct reef_log_cache *cache = reef_log_cache_new(story->spill, NULL, 1);
    uint64_t end_ns = MAX(story->span.begin_ns, story->span.end_ns);
    uint64_t first = reef_log_seek(cache, log, story->span.begin_ns).block;
    uint64_t blocks = reef_log_seek(cache, log, end_ns).block - first;
    uint64_t holdups_a_rank = story->holdup_count / MAX(story->trace->ranked_processes, 1);
    uint64_t in_view = holdups_a_rank * blocks / MAX(log->index.block_count, 1);
    uint64_t count = MIN(in_view / LEAST_HOLDUPS_A_RANK, MIN(blocks, MOST_PERIODS));
    GByteArray *bounds = REEF_PUT(g_byte_array_new(), story->span.begin_ns);
    for (uint64_t i = 1; i < count; i++) {
        uint64_t bound_ns = reef_log_block_end(cache, log, (uint32_t)(first + blocks * i / count - 1));
        REEF_PUT(bounds, bound_ns);
    }
    reef_log_cache_free(cache);
    return REEF_PUT(bounds, end_ns);
}

static uint64_t count_cells(const struct reef_periods *periods)
{
    return (uint64_t)periods->count * periods->processes;
}

static uint64_t divide_up(uint64_t number, uint64_t by)
{
    return (number + by - 1) / by;
}

struct reef_periods reef_periods_of(const struct reef_story *story)
{
    const struct reef_trace *trace = story->trace;
    uint32_t longest = find_longest_log(story);
    uint32_t writer = reef_owner_of(reef_location_at(trace, longest)->process, trace->processes->len);
    GByteArray *bounds = reef_crew_broadcast(
        writer, writer == reef_crew_member() ? choose_bounds(story, &story->holdups[longest]) : NULL);
    struct reef_periods periods = {.count = bounds->len / sizeof(uint64_t) - 1,
                                   .processes = MAX(trace->ranked_processes, 1)};
    periods.bounds = (uint64_t *)(void *)g_byte_array_free(bounds, FALSE);
    periods.first_cell = divide_up(count_cells(&periods) * reef_crew_member(), reef_crew_size());
    periods.end_cell = divide_up(count_cells(&periods) * (reef_crew_member() + 1), reef_crew_size());
    return periods;
}

struct reef_share reef_own_periods(const struct reef_periods *periods, uint32_t process)
{
    uint64_t later_processes = periods->processes - 1 - process;
    return (struct reef_share){(uint32_t)((periods->first_cell + later_processes) / periods->processes),
                               (uint32_t)((periods->end_cell + later_processes) / periods->processes)};
}
