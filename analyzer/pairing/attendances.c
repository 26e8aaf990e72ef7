#include "analyzer/pairing/attendances.h"

#include "analyzer/explain/holdups.h"
#include "analyzer/pairing/journal.h"
#include "archive/recent.h"

#include <otf2/OTF2_Events.h>

// One that is never completed must not keep all later ones in memory.
enum { LONGEST_QUEUE = 4096 };

struct attendance {
    struct reef_key key; // its request, if it has one
    struct reef_participation part;
    struct series *series;
    struct attendance *next;
    struct reef_attendance_letter letter;
    uint64_t entry_ns;
    struct reef_call_ticket call;
    bool is_open;
    bool is_queued;
};

struct series {
    struct reef_membership member;
    uint32_t number;
    uint32_t queued;
    struct attendance *first; // of those that are not yet written
    struct attendance *last;
    uint64_t last_ns;
    struct reef_tape_writer letter;
};

struct reef_attendances {
    struct reef_pairing *pairing;
    uint32_t index;
    const struct reef_process *process;
    struct reef_tape_writer *journal;
    struct reef_holdups *holdups;
    GHashTable *series;
    struct reef_recent recent;
    GHashTable *requests;
    struct attendance *spare;
    struct attendance *blocking[]; // by thread
};

struct reef_attendances *reef_attendances_new(struct reef_pairing *pairing, uint32_t process_index,
                                              struct reef_tape_writer *journal, struct reef_holdups *holdups)
{
    const struct reef_process *process = reef_process_at(pairing->trace, process_index);
    struct reef_attendances *all =
        g_malloc0(sizeof *all + process->location_count * sizeof(struct attendance *));
    *all = (struct reef_attendances){pairing,
                                     process_index,
                                     process,
                                     journal,
                                     holdups,
                                     reef_keyed_new(g_free),
                                     .requests = reef_keyed_new(NULL)};
    return all;
}

static void send_round(const struct reef_attendances *all, struct series *series, uint64_t ordinal)
{
    const uint32_t *key = series->member.key.part;
    reef_mail_send(all->pairing->mail[REEF_MAIL_ATTENDANCES],
                   REEF_KEY(key[0], key[1], (uint32_t)(ordinal / REEF_ROUND_LENGTH), all->index),
                   &series->letter);
    series->last_ns = 0;
}

static void recycle(struct reef_attendances *all, struct attendance *attendance)
{
    if (attendance->is_open || attendance->is_queued)
        return;
    g_free(all->spare);
    all->spare = attendance;
}

static void write_first(struct reef_attendances *all, struct series *series)
{
    struct attendance *first = series->first;
    const struct reef_attendance_letter *letter = &first->letter;
    series->first = first->next;
    series->queued--;
    REEF_TAPE_WRITE(&series->letter, struct reef_attendance_letter, letter->operation, letter->is_root,
                    reef_step_to(&series->last_ns, first->entry_ns), letter->stay, letter->location,
                    letter->signal, letter->root_signal);
    if ((first->part.ordinal + 1) % REEF_ROUND_LENGTH == 0)
        send_round(all, series, first->part.ordinal);
    if (all->holdups) {
        struct reef_call_mention mention = reef_mention_of(all->holdups, first->call);
        REEF_JOURNAL_HEAD(all->journal, REEF_ENTRY_COLLECTIVE, 0, series->number);
        REEF_TAPE_WRITE(all->journal, struct reef_call_mention, mention.thread, mention.age);
    }
    first->is_queued = false;
    recycle(all, first);
}

static void write_closed(struct reef_attendances *all, struct series *series)
{
    while (series->first && (!series->first->is_open || series->queued > LONGEST_QUEUE))
        write_first(all, series);
}

static void close_attendance(struct reef_attendances *all, struct attendance *attendance)
{
    if (!attendance)
        return;
    struct series *series = attendance->series;
    series->member.unfinished--;
    attendance->is_open = false;
    recycle(all, attendance);
    write_closed(all, series);
}

static struct series *series_of(struct reef_attendances *all, const struct reef_participation *part)
{
    struct series *series = reef_recent_ensure(
        &all->recent, all->series, REEF_KEY(part->comm, part->window, all->process->rank), sizeof *series);
    if (series->member.entered == 0) {
        series->number = g_hash_table_size(all->series) - 1;
        uint32_t size = reef_comm_size(reef_comm_at(all->pairing->trace, part->comm));
        series->letter = reef_tape_begin(all->pairing->spill, reef_tape_block_for(size));
        REEF_JOURNAL_HEAD(all->journal, REEF_ENTRY_SERIES, 0, series->number);
        REEF_TAPE_WRITE(all->journal, struct reef_series_entry, part->comm, reef_short_id(part->window));
    }
    return series;
}

static bool is_root(const struct reef_location_reader *reader, const struct reef_event *event, uint32_t comm)
{
    uint64_t root = reef_event_attribute(event, REEF_ATTRIBUTE_PEER, REEF_NONE);
    uint32_t rank = reader->process->rank;
    return root == OTF2_COLLECTIVE_ROOT_SELF ||
           (root != REEF_NONE && reef_comm_peer(reef_comm_at(reader->trace, comm), rank, root) == rank);
}

static void announce(struct reef_holdups *holdups, struct attendance *attendance,
                     const struct reef_location_reader *reader, const struct reef_event *event)
{
    const struct reef_participation *part = &attendance->part;
    uint64_t entry_ns = attendance->entry_ns = reef_call_began(holdups, reader, event);
    attendance->letter.signal = reef_send_signal(
        holdups, reader->id, entry_ns, reef_signal_of_collective(part->comm, part->window, part->ordinal));
    if (attendance->letter.is_root)
        attendance->letter.root_signal = reef_send_signal(holdups, reader->id, entry_ns, REEF_NO_SIGNAL);
}

// NULL if the record does not name its communicator.
static struct attendance *attend(struct reef_attendances *all, const struct reef_location_reader *reader,
                                 const struct reef_event *event)
{
    struct reef_participation part = reef_participation_in(reader->trace, event);
    if (part.comm == REEF_NONE)
        return NULL;
    struct series *series = series_of(all, &part);
    part.ordinal = series->member.entered++;
    series->member.last_operation = part.operation;
    series->member.unfinished++;
    struct attendance *attendance = all->spare ? g_steal_pointer(&all->spare) : g_new(struct attendance, 1);
    *attendance = (struct attendance){
        .part = part,
        .series = series,
        .letter = {part.operation, is_root(reader, event, part.comm), .location = reader->place},
        .entry_ns = event->time,
        .call = REEF_NO_CALL,
        .is_open = true,
        .is_queued = true};
    if (all->holdups)
        announce(all->holdups, attendance, reader, event);
    *(series->queued++ ? &series->last->next : &series->first) = attendance;
    series->last = attendance;
    write_closed(all, series);
    return attendance;
}

static void leave(struct reef_attendances *all, struct attendance *attendance,
                  const struct reef_location_reader *reader, const struct reef_event *event)
{
    if (attendance && attendance->is_queued) {
        attendance->letter.stay = 1 + event->time - MIN(attendance->entry_ns, event->time);
        attendance->call = all->holdups ? reef_mention_call(all->holdups, reader) : REEF_NO_CALL;
    }
    close_attendance(all, attendance);
}

static struct attendance *take_request(struct reef_attendances *all, uint64_t request)
{
    struct attendance *attendance = reef_keyed_find(all->requests, REEF_KEY(REEF_WIDE(request)));
    g_hash_table_remove(all->requests, &REEF_KEY(REEF_WIDE(request)));
    return attendance;
}

void reef_attendances_see(struct reef_attendances *attendances, const struct reef_location_reader *reader,
                          const struct reef_event *event)
{
    struct attendance **blocking = &attendances->blocking[reader->place];
    if (event->type == REEF_COLLECTIVE_COMPLETE) {
        leave(attendances, take_request(attendances, event->field[REEF_COLLECTIVE_REQUEST_ID]), reader,
              event);
    } else if (event->type == REEF_COLLECTIVE_REQUEST) {
        close_attendance(attendances, take_request(attendances, event->field[REEF_REQUEST_FIELD]));
        struct attendance *attendance = attend(attendances, reader, event);
        if (!attendance)
            return;
        attendance->key = REEF_KEY(REEF_WIDE(event->field[REEF_REQUEST_FIELD]));
        g_hash_table_add(attendances->requests, attendance);
    } else if (event->type == REEF_MPI_COLLECTIVE_BEGIN || event->type == REEF_RMA_COLLECTIVE_BEGIN) {
        close_attendance(attendances, *blocking);
        *blocking = attend(attendances, reader, event);
    } else if (!reader->finishing) {
        leave(attendances, g_steal_pointer(blocking), reader, event);
    }
}

const struct reef_participation *reef_blocking_collective(const struct reef_attendances *attendances,
                                                          uint32_t location)
{
    const struct attendance *attendance =
        attendances->blocking[location - attendances->process->first_location];
    return attendance ? &attendance->part : NULL;
}

const struct reef_participation *reef_requested_collective(const struct reef_attendances *attendances,
                                                           uint64_t request)
{
    const struct attendance *attendance =
        reef_keyed_find(attendances->requests, REEF_KEY(REEF_WIDE(request)));
    return attendance ? &attendance->part : NULL;
}

void reef_list_memberships(const struct reef_attendances *attendances, GArray *memberships)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, attendances->series);
    for (const struct series *series; g_hash_table_iter_next(&each, (void **)&series, NULL);)
        g_array_append_val(memberships, series->member);
}

void reef_attendances_finish(struct reef_attendances *attendances)
{
    for (uint32_t i = 0; i < attendances->process->location_count; i++)
        close_attendance(attendances, attendances->blocking[i]);
    g_autoptr(GPtrArray) requests = reef_keyed_sorted(attendances->requests);
    g_hash_table_unref(attendances->requests);
    for (guint i = 0; i < requests->len; i++)
        close_attendance(attendances, requests->pdata[i]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, attendances->series);
    for (struct series *series; g_hash_table_iter_next(&each, (void **)&series, NULL);)
        send_round(attendances, series, series->member.entered - 1);
    g_hash_table_unref(attendances->series);
    g_free(attendances->spare);
    g_free(attendances);
}
