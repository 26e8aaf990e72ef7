#include "analyzer/spread.h"

void reef_spread_add_member(struct reef_spread *spread, uint32_t rank, uint64_t value)
{
    if (rank == REEF_NONE)
        return;
    if (spread->ranks == 0 || value < spread->least) {
        spread->least = value;
        spread->least_rank = rank;
    }
    if (spread->ranks == 0 || value > spread->most) {
        spread->most = value;
        spread->most_rank = rank;
    }
    spread->sum += value;
    spread->ranks++;
}

// How many of the processes before that one count.
static uint32_t counted_before(const struct reef_trace *trace, uint32_t process)
{
    if (!trace->chosen)
        return MIN(process, trace->ranked_processes);
    uint32_t count = 0;
    for (uint32_t end = trace->chosen->len; count < end;) {
        uint32_t middle = count + (end - count) / 2;
        if (g_array_index(trace->chosen, uint32_t, middle) < process)
            count = middle + 1;
        else
            end = middle;
    }
    return count;
}

static void skip_to(struct reef_spread *spread, const struct reef_trace *trace, uint32_t process)
{
    uint32_t first = counted_before(trace, spread->next_process);
    uint32_t end = counted_before(trace, process);
    if (first < end) {
        uint32_t skipped = trace->chosen ? g_array_index(trace->chosen, uint32_t, first) : first;
        reef_spread_add_member(spread, reef_process_at(trace, skipped)->rank, 0);
        spread->ranks += end - first - 1;
    }
    spread->next_process = MAX(spread->next_process, process);
}

void reef_spread_add(struct reef_spread *spread, const struct reef_trace *trace, uint32_t process,
                     uint64_t value)
{
    if (process >= trace->ranked_processes)
        return;
    skip_to(spread, trace, process);
    reef_spread_add_member(spread, reef_process_at(trace, process)->rank, value);
    spread->next_process = process + 1;
}

void reef_spread_finish(struct reef_spread *spread, const struct reef_trace *trace)
{
    skip_to(spread, trace, trace->ranked_processes);
}
