// Reads each location of each trace that it is given with care, the quick way, and by skimming, and aborts
// unless they agree. Prints a line for each trace: its events, those that could go the quick way, and the
// messages that were skimmed.
#include "archive/location_skim.h"

#include <stdio.h>

struct counts {
    uint64_t events;
    uint64_t quick;
    uint64_t skimmed;
};

struct way {
    struct reef_damage damage;
    struct reef_location_reader *reader;
    struct reef_reading *reading;
};

static void start(struct way *way, const struct reef_trace *trace, uint32_t location)
{
    *way = (struct way){.reading = reef_reading_new(trace)};
    way->reader = reef_location_reader_new(way->reading, location, &way->damage);
}

static void stop(struct way *way)
{
    reef_location_reader_free(way->reader);
    reef_reading_free(way->reading);
}

static const struct reef_event *next_with_care(struct way *way)
{
    way->reader->sole = NULL;
    way->reader->calm_source = NULL;
    return reef_location_reader_next(way->reader);
}

static GByteArray *encoded(const struct reef_event *event)
{
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), (guint)reef_event_bound(event));
    return g_byte_array_set_size(bytes, (guint)(reef_event_encode(event, bytes->data) - bytes->data));
}

static void compare(const struct reef_event *event, const struct reef_event *expected)
{
    g_assert_true(event);
    g_autoptr(GByteArray) bytes = encoded(event);
    g_autoptr(GByteArray) expected_bytes = encoded(expected);
    g_assert_cmpmem(bytes->data, bytes->len, expected_bytes->data, expected_bytes->len);
    g_assert_true(event->time == expected->time && event->made_up == expected->made_up);
    g_assert_true(event->type != REEF_ENTER || event->site == expected->site);
}

static void read_quickly(const struct reef_trace *trace, uint32_t location, struct counts *counts)
{
    struct way careful;
    struct way quick;
    start(&careful, trace, location);
    start(&quick, trace, location);
    for (const struct reef_event *expected; (expected = next_with_care(&careful)); counts->events++) {
        counts->quick += quick.reader->sole || quick.reader->calm_source;
        compare(reef_location_reader_next(quick.reader), expected);
    }
    g_assert_true(!reef_location_reader_next(quick.reader));
    g_assert_cmpmem(&quick.damage, sizeof quick.damage, &careful.damage, sizeof careful.damage);
    stop(&quick);
    stop(&careful);
}

struct skimming {
    struct way careful;
    struct way skimmer;
    uint64_t skimmed;
};

static const struct reef_event *next_message(struct way *careful)
{
    const struct reef_event *event;
    while ((event = next_with_care(careful)) && !reef_is_message(event->type))
        continue;
    return event;
}

static void compare_message(struct skimming *skimming, const struct reef_event *message)
{
    const struct reef_event *expected = next_message(&skimming->careful);
    g_assert_true(expected && message->type == expected->type && message->time == expected->time);
    for (int i = 0; i <= REEF_MESSAGE_TAG; i++)
        g_assert_cmpuint(message->field[i], ==, expected->field[i]);
    const struct reef_location_reader *a = skimming->skimmer.reader;
    const struct reef_location_reader *b = skimming->careful.reader;
    g_assert_cmpuint(a->depth, ==, b->depth);
    for (uint32_t i = 0; i < a->depth; i++)
        g_assert_true(a->stack[i].region == b->stack[i].region &&
                      a->stack[i].entered_ns == b->stack[i].entered_ns);
}

static bool see_skimmed(void *context, const struct reef_event *message)
{
    struct skimming *skimming = context;
    compare_message(skimming, message);
    return ++skimming->skimmed % 7 != 0;
}

static void skim(const struct reef_trace *trace, uint32_t location, struct counts *counts)
{
    struct skimming skimming = {.skimmed = 0};
    start(&skimming.careful, trace, location);
    start(&skimming.skimmer, trace, location);
    for (const struct reef_event *event; (event = reef_location_reader_next(skimming.skimmer.reader));) {
        if (reef_is_message(event->type))
            compare_message(&skimming, event);
        reef_skim(skimming.skimmer.reader, UINT64_MAX, see_skimmed, &skimming);
    }
    g_assert_true(!next_message(&skimming.careful));
    counts->skimmed += skimming.skimmed;
    stop(&skimming.skimmer);
    stop(&skimming.careful);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct reef_trace *trace = reef_trace_open(argv[i], NULL);
        g_assert_true(trace);
        struct counts counts = {0};
        for (uint32_t location = 0; location < trace->locations->len; location++) {
            read_quickly(trace, location, &counts);
            skim(trace, location, &counts);
        }
        printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", counts.events,
               counts.quick, counts.skimmed);
        reef_trace_free(trace);
    }
    return 0;
}
