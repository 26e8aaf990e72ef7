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

static void skip_to(struct reef_spread *spread, const struct reef_trace *trace, uint32_t process)
{
    process = MIN(process, trace->ranked_processes);
    if (spread->next_process < process) {
        reef_spread_add_member(spread, reef_process_at(trace, spread->next_process)->rank, 0);
        spread->ranks = spread->next_process = process;
    }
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
