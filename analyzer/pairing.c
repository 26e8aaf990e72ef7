#include "analyzer/pairing.h"

#include "analyzer/stuck.h"
#include "archive/timeline.h"

struct reef_pairing_totals reef_pair(const struct reef_trace *trace, struct reef_report *report)
{
    struct reef_message_matcher *messages = reef_message_matcher_new(trace);
    struct reef_collective_matcher *collectives = reef_collective_matcher_new(trace);
    struct reef_last_calls *last_calls = reef_last_calls_new(trace);

    // Helpers come after the ranks, and have no part in MPI.
    uint32_t locations = trace->locations->len;
    if (trace->ranked_processes < trace->processes->len)
        locations = reef_process_at(trace, trace->ranked_processes)->first_location;
    struct reef_damage counted_elsewhere = {0};
    struct reef_reading *reading = reef_reading_new(trace);
    struct reef_timeline *timeline =
        reef_timeline_new(reading, 0, trace->uses_mpi ? locations : 0, &counted_elsewhere);
    const struct reef_location_reader *reader;
    for (const struct reef_event *event; (event = reef_timeline_next(timeline, &reader));) {
        if (reader->location->is_gpu)
            continue;
        if (event->type != REEF_ENTER && event->type != REEF_LEAVE) {
            reef_message_matcher_see(messages, reader, event);
            reef_collective_matcher_see(collectives, reader, event);
        }
        reef_last_calls_see(last_calls, reader, event);
    }
    reef_timeline_free(timeline);
    reef_reading_free(reading);

    struct reef_pairing_totals totals = reef_message_matcher_finish(messages);
    totals.unmatched_collectives = reef_collective_matcher_unmatched(collectives);
    reef_report_stuck(trace, last_calls, messages, collectives, report);
    reef_last_calls_free(last_calls);
    reef_collective_matcher_free(collectives);
    reef_message_matcher_free(messages);
    return totals;
}
