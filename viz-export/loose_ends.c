#include "viz-export/loose_ends.h"

#include "archive/lend.h"
#include "archive/parcel.h"
#include "archive/timeline.h"
#include "viz-export/loose_collectives.h"
#include "viz-export/otf2_mend.h"
#include "viz-export/view_messages.h"

struct reef_loose_ends {
    GHashTable *loose;
    GHashTable *unfinished; // sends
    uint64_t messages;
};

// An operation of one process, such as a request, that has begun in the window.
struct begun {
    struct reef_key key;
    struct reef_event_place place;
    bool is_send;
    GArray *companions; // the places of those that end with it; may be NULL
};

// A send or a receive in the window.
struct message_end {
    struct reef_event_place place;
    struct reef_event_place posting;
};

struct search {
    struct reef_loose_ends *ends;
    const struct reef_view *view;
    GHashTable **begun; // by process
    uint64_t unsettled; // ends of messages
};

static void free_begun(void *begun)
{
    g_clear_pointer(&((struct begun *)begun)->companions, g_array_unref);
    g_free(begun);
}

static void settle_end(struct search *search, struct message_end *end, bool has_partner)
{
    if (!end)
        return;
    if (!has_partner) {
        reef_place_set_add(search->ends->loose, end->place);
        reef_place_set_add(search->ends->loose, end->posting);
        search->ends->messages++;
    }
    search->unsettled--;
    g_free(end);
}

static void settle(void *search, void *send, void *receive)
{
    bool is_whole = send && receive;
    settle_end(search, send, is_whole);
    settle_end(search, receive, is_whole);
}

static void leave_unfinished(struct reef_loose_ends *ends, const struct begun *begun)
{
    reef_place_set_add(begun->is_send ? ends->unfinished : ends->loose, begun->place);
    for (guint i = 0; begun->companions && i < begun->companions->len; i++)
        reef_place_set_add(ends->loose, g_array_index(begun->companions, struct reef_event_place, i));
}

// Returns where the operation began that the event ends.
static struct reef_event_place follow_operation(struct search *search, uint32_t process,
                                                const struct reef_event *event, struct reef_event_place place)
{
    struct reef_key key;
    enum reef_step step = reef_step_of(event, &key);
    if (step == REEF_NO_STEP)
        return REEF_NO_PLACE;
    if (!search->begun[process])
        search->begun[process] = reef_keyed_new(free_begun);
    struct begun *begun = reef_keyed_find(search->begun[process], key);
    struct reef_event_place beginning = begun ? begun->place : REEF_NO_PLACE;
    if (step == REEF_LAST_STEP) {
        g_hash_table_remove(search->begun[process], &key);
        return beginning;
    }
    if (begun && step == REEF_SHARED_FIRST_STEP) {
        if (!begun->companions)
            begun->companions = g_array_new(FALSE, FALSE, sizeof place);
        g_array_append_val(begun->companions, place);
        return REEF_NO_PLACE;
    }
    if (begun)
        leave_unfinished(search->ends, begun);
    *(struct begun *)reef_keyed_ensure(search->begun[process], key, sizeof *begun) =
        (struct begun){key, place, event->type == REEF_MPI_ISEND, NULL};
    return REEF_NO_PLACE;
}

// Returns the note for the event, if it is the end of a message.
static struct message_end *see_in_window(struct search *search, uint32_t process,
                                         const struct reef_event *event, struct reef_event_place place)
{
    struct reef_event_place beginning = follow_operation(search, process, event, place);
    if (!reef_is_send(event) && !reef_is_receive(event))
        return NULL;
    struct message_end *end = g_new(struct message_end, 1);
    *end = (struct message_end){place, beginning};
    search->unsettled++;
    return end;
}

static void read_threads(struct search *search, const struct reef_excerpt *excerpt)
{
    const struct reef_trace *trace = excerpt->whole;
    struct reef_view_messages *messages = reef_view_messages_new(trace, search->view, settle, search);
    struct reef_loose_collectives *collectives = reef_loose_collectives_new(excerpt, search->ends->loose);
    g_autofree uint64_t *numbers = g_new0(uint64_t, trace->locations->len);
    g_autoptr(GArray) threads = reef_view_locations(search->view, trace, true);
    struct reef_damage counted_later = {0};
    struct reef_reading *reading = reef_reading_new(trace);
    struct reef_timeline *timeline = reef_timeline_of(reading, threads, &counted_later);
    const struct reef_location_reader *reader;
    for (const struct reef_event *event; (event = reef_timeline_next(timeline, &reader));) {
        struct reef_event_place place = {reader->id, numbers[reader->id]++};
        bool is_past = event->time > search->view->until_ns;
        // Which send a receive has taken may depend on one that was posted before it, and ends later.
        if (is_past && search->unsettled == 0)
            break;
        if (event->type == REEF_ENTER || event->type == REEF_LEAVE || reef_lacks_its_call(reader, event))
            continue;
        bool is_inside = reef_view_has_time(search->view, event->time);
        reef_view_messages_see(messages, reader, event,
                               is_inside ? see_in_window(search, reader->location->process, event, place)
                                         : NULL);
        if (!is_past)
            reef_loose_collectives_see(collectives, reader, event, is_inside ? place : REEF_NO_PLACE);
    }
    reef_timeline_free(timeline);
    reef_reading_free(reading);
    reef_view_messages_finish(messages);
    reef_loose_collectives_finish(collectives);
}

static void search_view(struct reef_loose_ends *ends, const struct reef_excerpt *excerpt)
{
    g_autofree GHashTable **begun = g_new0(GHashTable *, excerpt->whole->processes->len);
    read_threads(&(struct search){ends, excerpt->view, begun, 0}, excerpt);
    for (guint i = 0; i < excerpt->whole->processes->len; i++) {
        if (!begun[i])
            continue;
        GHashTableIter each;
        g_hash_table_iter_init(&each, begun[i]);
        for (void *operation; g_hash_table_iter_next(&each, &operation, NULL);)
            leave_unfinished(ends, operation);
        g_hash_table_unref(begun[i]);
    }
}

// A member keeps the pages of its own processes.
static void share_places(GHashTable *set, const struct reef_trace *trace)
{
    GByteArray *pages = g_byte_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (const struct reef_place_page *page; g_hash_table_iter_next(&each, (void **)&page, NULL);)
        REEF_PUT(pages, *page);
    g_autoptr(GByteArray) all = reef_crew_broadcast(REEF_CHIEF, pages);
    struct reef_place_page page;
    for (struct reef_bytes bytes = reef_bytes_of(all); !reef_is_chief() && reef_bytes_left(&bytes) > 0;) {
        REEF_TAKE(&bytes, page);
        if (reef_process_at(trace, reef_location_at(trace, page.key.part[0])->process)->is_readable)
            *(struct reef_place_page *)reef_keyed_ensure(set, page.key, sizeof page) = page;
    }
}

struct reef_loose_ends *reef_loose_ends_find(const struct reef_excerpt *excerpt)
{
    struct reef_loose_ends *ends = g_new(struct reef_loose_ends, 1);
    *ends = (struct reef_loose_ends){reef_place_set_new(), reef_place_set_new(), 0};
    reef_lend_to_chief(excerpt->whole, excerpt->view);
    if (reef_is_chief())
        search_view(ends, excerpt);
    if (reef_crew_size() > 1) {
        share_places(ends->loose, excerpt->whole);
        share_places(ends->unfinished, excerpt->whole);
    }
    return ends;
}

void reef_loose_ends_free(struct reef_loose_ends *ends)
{
    g_hash_table_unref(ends->loose);
    g_hash_table_unref(ends->unfinished);
    g_free(ends);
}

uint64_t reef_loose_messages(const struct reef_loose_ends *ends)
{
    return ends->messages;
}

bool reef_tie_up(const struct reef_loose_ends *ends, uint32_t location, uint64_t number,
                 struct reef_event *event)
{
    struct reef_event_place place = {location, number};
    if (event->type == REEF_MPI_ISEND && reef_place_set_has(ends->unfinished, place))
        event->type = REEF_MPI_SEND;
    return event->type == REEF_ENTER || event->type == REEF_LEAVE || !reef_place_set_has(ends->loose, place);
}
