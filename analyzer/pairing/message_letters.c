#include "analyzer/pairing/message_letters.h"

#include "analyzer/explain/holdups.h"
#include "analyzer/pairing/end_steps.h"
#include "analyzer/pairing/journal.h"

// An end waits for the GPU's record of its copy, but only for so many later ones.
enum { LONGEST_DELAY = 1024, RECENT_LINES = 128 };

// The start of a call, which the other end may have waited for.
struct moment {
    uint64_t time_ns;
    uint64_t signal;
    uint32_t thread;
};

struct end {
    struct reef_end end;
    struct moment posted;
    struct moment attended;
    struct reef_call_ticket call;
    uint64_t done_ns;
    uint64_t bytes;
    struct reef_staged_half *staged; // may be NULL
    uint64_t parts;
    uint32_t device;
    uint8_t memory;
};

struct line {
    struct reef_key key; // the peer's rank, and whether it sends
    uint32_t number;
    uint32_t peer; // a process, or REEF_NONE
    uint64_t last_ns;
    struct reef_tape_writer letter;
    struct reef_end_label in_journal;
    struct reef_end_label in_letter;
    uint64_t bytes; // of the last end
};

struct reef_message_letters {
    struct reef_pairing *pairing;
    uint32_t process;
    struct reef_tape_writer *journal;
    struct reef_holdups *holdups;
    struct reef_chains *chains;
    struct reef_ends *ends;
    uint64_t last_ns;
    GHashTable *lines;
    struct line *recent[RECENT_LINES];
    struct reef_end *first_delayed;
    struct reef_end *last_delayed;
    uint32_t delayed;
    struct reef_end *blocking_sends[]; // by thread
};

REEF_INLINE struct moment start_of_call(const struct reef_message_letters *letters,
                                        const struct reef_location_reader *reader,
                                        const struct reef_event *event)
{
    struct moment start = {event->time, REEF_NO_SIGNAL, reader->place};
    if (letters->holdups) {
        start.time_ns = reef_call_began(letters->holdups, reader, event);
        start.signal = reef_send_signal(letters->holdups, reader->id, start.time_ns, REEF_NO_SIGNAL);
    }
    return start;
}

REEF_APART void describe_buffer(const struct reef_message_letters *letters, struct end *end,
                                const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct reef_transfer transfer = reef_transfer_of(reader, event, REEF_VIA_MPI, end->bytes);
    end->parts = transfer.count;
    end->device = transfer.device;
    end->memory = end->end.sends ? transfer.from : transfer.to;
    end->staged = (end->end.sends ? reef_chains_depart : reef_chains_arrive)(letters->chains, event);
}

REEF_INLINE void take_buffer(const struct reef_message_letters *letters, struct end *end,
                             const struct reef_location_reader *reader, const struct reef_event *event)
{
    end->bytes = event->field[REEF_MESSAGE_BYTES];
    if (event->attribute_count > 0)
        describe_buffer(letters, end, reader, event);
}

REEF_INLINE void clear(struct end *end, struct moment posted)
{
    end->posted.time_ns = end->attended.time_ns = posted.time_ns;
    end->posted.signal = end->attended.signal = posted.signal;
    end->posted.thread = end->attended.thread = posted.thread;
    end->call = REEF_NO_CALL;
    end->done_ns = end->bytes = 0;
    end->staged = NULL;
    end->parts = 1;
    end->device = REEF_NONE;
    end->memory = REEF_HOST;
}

// A blocking send's record comes at the start of its call.
REEF_INLINE bool post(void *context, struct reef_end *base, const struct reef_location_reader *reader,
                      const struct reef_event *event)
{
    struct reef_message_letters *letters = context;
    struct end *end = (struct end *)base;
    clear(end, start_of_call(letters, reader, event));
    if (base->sends)
        take_buffer(letters, end, reader, event);
    if (event->type != REEF_MPI_SEND || !letters->holdups || letters->blocking_sends[end->posted.thread] ||
        letters->holdups->thread->call_depth == 0)
        return false;
    letters->blocking_sends[end->posted.thread] = base;
    return true;
}

REEF_INLINE void complete(void *context, struct reef_end *base, const struct reef_location_reader *reader,
                          const struct reef_event *event)
{
    const struct reef_message_letters *letters = context;
    struct end *end = (struct end *)base;
    if (!base->sends)
        take_buffer(letters, end, reader, event);
    if (!letters->holdups || reader->finishing)
        return;
    end->call = reef_mention_call(letters->holdups, reader);
    end->done_ns = event->time;
    if (reef_call_began(letters->holdups, reader, event) > end->posted.time_ns)
        end->attended = start_of_call(letters, reader, event);
}

REEF_APART struct line *find_line(struct reef_message_letters *letters, uint32_t peer, bool sends)
{
    struct line *line = reef_keyed_ensure(letters->lines, REEF_KEY(peer, sends), sizeof *line);
    if (line->letter.spill)
        return line;
    line->number = g_hash_table_size(letters->lines) - 1;
    line->peer = reef_process_index(letters->pairing->trace, peer);
    line->letter = reef_tape_begin(letters->pairing->spill, reef_tape_block_for(2 * line->number));
    REEF_JOURNAL_HEAD(letters->journal, REEF_ENTRY_LINE, 0, line->number);
    REEF_TAPE_WRITE(letters->journal, struct reef_line_entry, reef_short_id(peer), sends);
    return line;
}

static inline struct line *line_of(struct reef_message_letters *letters, const struct reef_end *end)
{
    uint32_t peer = end->sends ? end->route.to : end->route.from;
    struct line **recent = &letters->recent[(peer * 0x9e3779b1U >> 26) * 2 + end->sends];
    if (!*recent || (*recent)->key.part[0] != peer)
        *recent = find_line(letters, peer, end->sends);
    return *recent;
}

REEF_APART void write_details(struct reef_tape_writer *tape, const struct end *end, uint64_t staged)
{
    REEF_TAPE_WRITE(tape, struct reef_end_details, end->end.unrecorded, end->parts - 1, end->memory,
                    reef_short_id(end->device), staged,
                    end->attended.thread == end->posted.thread ? 0 : reef_short_id(end->attended.thread),
                    end->posted.signal, end->attended.signal);
}

// The flag for a label that must be written.
REEF_INLINE unsigned relabel(struct reef_end_label *last, struct reef_end_label label)
{
    if (last->comm == label.comm && last->tag == label.tag && last->thread == label.thread)
        return 0;
    *last = label;
    return REEF_END_HAS_LABEL;
}

REEF_APART void write_label(struct reef_tape_writer *tape, const struct reef_end_label *label)
{
    REEF_TAPE_WRITE(tape, struct reef_end_label, label->comm, label->tag, label->thread);
}

REEF_INLINE void write_letter(struct line *line, const struct end *end, unsigned details, uint64_t staged)
{
    const struct reef_end *base = &end->end;
    unsigned label = relabel(&line->in_letter,
                             (struct reef_end_label){base->route.comm, base->route.tag, end->posted.thread});
    REEF_TAPE_WRITE(&line->letter, struct reef_end_letter, details | label,
                    reef_step_to(&line->last_ns, end->posted.time_ns), base->time_ns - end->posted.time_ns,
                    end->attended.time_ns - end->posted.time_ns);
    if (label)
        write_label(&line->letter, &line->in_letter);
    if (details)
        write_details(&line->letter, end, staged);
}

static void write_down(struct reef_message_letters *letters, struct end *end)
{
    const struct reef_end *base = &end->end;
    struct line *line = line_of(letters, base);
    uint64_t staged = end->staged ? reef_staged_half_finish(end->staged) : 0;
    bool has_details = base->unrecorded || end->parts != 1 || end->memory || end->device != REEF_NONE ||
                       staged || end->posted.signal || end->attended.thread != end->posted.thread;
    unsigned details = has_details ? REEF_END_HAS_DETAILS : 0;
    unsigned doubts =
        (base->is_void ? REEF_END_IS_VOID : 0) | (base->is_uncertain ? REEF_END_IS_UNCERTAIN : 0);
    struct reef_call_mention call = reef_mention_of(letters->holdups, end->call);
    unsigned label =
        relabel(&line->in_journal, (struct reef_end_label){base->route.comm, base->route.tag, call.thread});
    uint64_t bytes = base->sends || staged ? end->bytes : 0;
    unsigned size = bytes != line->bytes ? REEF_END_HAS_SIZE : 0;
    REEF_JOURNAL_HEAD(letters->journal, REEF_ENTRY_END, doubts | details | label | size, line->number);
    REEF_TAPE_WRITE(letters->journal, struct reef_end_entry, reef_step_to(&letters->last_ns, base->time_ns),
                    end->done_ns - MIN(base->time_ns, end->done_ns), call.age);
    if (label)
        write_label(letters->journal, &line->in_journal);
    if (size)
        REEF_TAPE_WRITE(letters->journal, struct reef_end_size, line->bytes = bytes);
    if (details)
        write_details(letters->journal, end, staged);
    if (!doubts && line->peer != REEF_NONE)
        write_letter(line, end, details, staged);
    reef_recycle_end(letters->ends, &end->end);
}

REEF_APART void write_delayed(struct reef_message_letters *letters, uint32_t most_left)
{
    for (struct end *end; (end = (struct end *)letters->first_delayed); letters->delayed--) {
        if (letters->delayed <= most_left && end->staged && !reef_staged_half_is_known(end->staged))
            break;
        letters->first_delayed = end->end.next;
        write_down(letters, end);
    }
}

REEF_INLINE void release(void *context, struct reef_end *base)
{
    struct reef_message_letters *letters = context;
    struct end *end = (struct end *)base;
    if (base->unrecorded)
        clear(end, (struct moment){0});
    if (letters->blocking_sends[end->posted.thread] == base)
        letters->blocking_sends[end->posted.thread] = NULL;
    if (base->is_void && !base->sends) {
        reef_recycle_end(letters->ends, base);
    } else if (!end->staged && letters->delayed == 0) {
        write_down(letters, end);
    } else {
        base->next = NULL;
        *(letters->delayed++ ? &letters->last_delayed->next : &letters->first_delayed) = base;
        letters->last_delayed = base;
        write_delayed(letters, LONGEST_DELAY);
    }
}

static const struct reef_end_observer observer = {sizeof(struct end), post, complete, release};

REEF_INLINE_ACROSS void reef_message_letters_see(const struct reef_message_letters *letters,
                                                 const struct reef_location_reader *reader,
                                                 const struct reef_event *event)
{
    reef_ends_see(letters->ends, &observer, reader, event);
}

REEF_INLINE_ACROSS void reef_message_letters_see_leave(struct reef_message_letters *letters,
                                                       const struct reef_location_reader *reader,
                                                       const struct reef_event *event)
{
    struct reef_end **send = &letters->blocking_sends[reader->place];
    if (*send && reader->depth < letters->holdups->thread->call_depth)
        reef_complete_end(letters->ends, &observer, g_steal_pointer(send), reader, event);
}

struct reef_message_letters *reef_message_letters_new(struct reef_pairing *pairing, uint32_t process_index,
                                                      struct reef_tape_writer *journal,
                                                      struct reef_holdups *holdups,
                                                      struct reef_chains *chains)
{
    const struct reef_process *process = reef_process_at(pairing->trace, process_index);
    struct reef_message_letters *letters =
        g_malloc0(sizeof *letters + process->location_count * sizeof(struct reef_end *));
    *letters = (struct reef_message_letters){pairing,
                                             process_index,
                                             journal,
                                             holdups,
                                             chains,
                                             reef_ends_new(pairing->trace, process_index, &observer, letters),
                                             .lines = reef_keyed_new(g_free)};
    return letters;
}

struct reef_ends *reef_ends_of(const struct reef_message_letters *letters)
{
    return letters->ends;
}

void reef_message_letters_finish(struct reef_message_letters *letters)
{
    reef_ends_give_up(letters->ends);
    write_delayed(letters, 0);
    GHashTableIter each;
    g_hash_table_iter_init(&each, letters->lines);
    for (struct line *line; g_hash_table_iter_next(&each, (void **)&line, NULL);)
        reef_mail_send(letters->pairing->mail[REEF_MAIL_MESSAGES],
                       REEF_KEY(line->peer, line->key.part[1], letters->process), &line->letter);
    g_hash_table_unref(letters->lines);
    reef_ends_free(letters->ends);
    g_free(letters);
}
