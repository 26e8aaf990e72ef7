#include "viz-export/html/arrows.h"

#include "analyzer/match_messages.h"
#include "archive/timeline.h"

struct search {
    reef_arrow_visitor *visit;
    void *context;
};

struct end {
    bool sends;
    uint32_t location;
    uint64_t time_ns;
    uint64_t bytes;
    unsigned references; // the matcher hands it back twice
};

static void release(struct end *end)
{
    if (end && --end->references == 0)
        g_free(end);
}

static void *post(void *search, const struct reef_location_reader *reader, const struct reef_event *event)
{
    (void)search;
    bool sends = event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND;
    struct end *end = g_new(struct end, 1);
    *end = (struct end){sends, reader->id, event->time, sends ? event->field[REEF_MESSAGE_BYTES] : 0, 2};
    return end;
}

// A send counts from its start, and a receive from its completion, which comes before its match.
static void complete(void *search, void *data, const struct reef_location_reader *reader,
                     const struct reef_event *event)
{
    (void)search;
    struct end *end = data;
    if (event && !end->sends) {
        end->location = reader->id;
        end->time_ns = event->time;
    }
    release(end);
}

static void match(void *context, void *sending, void *receiving)
{
    const struct search *search = context;
    struct end *send = sending;
    struct end *receive = receiving;
    if (send && receive)
        search->visit(search->context, &(struct reef_arrow){send->location, receive->location, send->time_ns,
                                                            receive->time_ns, send->bytes});
    release(send);
    release(receive);
}

void reef_for_each_arrow(const struct reef_trace *trace, reef_arrow_visitor *visit, void *context)
{
    struct search search = {visit, context};
    struct reef_message_matcher *matcher =
        reef_message_matcher_new(trace, &(struct reef_message_observer){&search, post, complete, match});
    struct reef_damage counted_by_analysis = {0};
    struct reef_reading *reading = reef_reading_new(trace);
    struct reef_timeline *timeline =
        reef_timeline_new(reading, 0, trace->locations->len, &counted_by_analysis);
    const struct reef_location_reader *reader;
    for (const struct reef_event *event; (event = reef_timeline_next(timeline, &reader));)
        if (event->type != REEF_ENTER && event->type != REEF_LEAVE && reader->process->rank != REEF_NONE &&
            reader->location->kind == REEF_LOCATION_THREAD)
            reef_message_matcher_see(matcher, reader, event);
    reef_timeline_free(timeline);
    reef_reading_free(reading);
    reef_message_matcher_finish(matcher);
    reef_message_matcher_free(matcher);
}
