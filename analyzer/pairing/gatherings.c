#include "analyzer/pairing/gatherings.h"

#include "archive/parallel.h"

#include <otf2/OTF2_Events.h>
#include <stdatomic.h>

enum { COMM, WINDOW, ROUND, PROCESS };

struct member {
    const struct reef_letter *letter; // the one in hand; those of later rounds may follow it
    const struct reef_letter *end;
    struct reef_tape_reader reader;
    struct reef_tape_writer answer;
    uint64_t answered_ns;
    // Its next attendance.
    struct reef_attendance_letter attendance;
    uint64_t entry_ns;
    uint32_t location;
};

struct pass {
    struct reef_pairing *pairing;
    const struct reef_letter *letters;
    GArray *bundles;
    _Atomic uint64_t unmatched;
};

// The members of a large communicator and their tapes do not fit in the processor's cache.
enum { AHEAD = 8 };

enum needs { NOBODY, ROOT, EVERYBODY };

static enum needs needs_of(const struct reef_attendance_letter *attendance)
{
    switch (attendance->operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return attendance->is_root ? NOBODY : ROOT;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return attendance->is_root ? EVERYBODY : NOBODY;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return NOBODY;
    default:
        return EVERYBODY;
    }
}

static uint64_t leaving_ns(const struct member *member)
{
    return member->attendance.stay ? member->entry_ns + member->attendance.stay - 1 : UINT64_MAX;
}

// False once it has no more.
static bool advance(const struct reef_pairing *pairing, struct member *member)
{
    while (!REEF_TAPE_READ(&member->reader, &member->attendance)) {
        const uint32_t *address = member->letter->address.part;
        reef_mail_send(pairing->mail[REEF_MAIL_GATHERINGS],
                       REEF_KEY(address[PROCESS], address[COMM], address[WINDOW], address[ROUND]),
                       &member->answer);
        reef_tape_close(&member->reader);
        if (++member->letter == member->end)
            return false;
        member->reader = reef_tape_open(pairing->spill, &member->letter->tape);
        member->entry_ns = member->answered_ns = 0;
    }
    reef_step_by(&member->entry_ns, member->attendance.entry_step);
    member->location =
        reef_process_at(pairing->trace, member->letter->address.part[PROCESS])->first_location +
        (uint32_t)member->attendance.location;
    return true;
}

static int by_entry(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct member *a = left;
    const struct member *b = right;
    return a->entry_ns != b->entry_ns ? reef_compare(a->entry_ns, b->entry_ns)
                                      : reef_compare(a->location, b->location);
}

static int by_entry_at(const void *left, const void *right)
{
    return by_entry(*(struct member *const *)left, *(struct member *const *)right, NULL);
}

static const struct member *latest_by(struct member *const *sorted, guint count, uint64_t time_ns)
{
    for (; count > 1; count -= count / 2)
        sorted += sorted[count / 2]->entry_ns <= time_ns ? count / 2 : 0;
    return *sorted;
}

static void tell_entry(struct member *member, const struct member *other, uint64_t signal)
{
    REEF_TAPE_WRITE(&member->answer, struct reef_gathering_entry,
                    reef_step_to(&member->answered_ns, other->entry_ns), other->location, signal);
}

static void answer(struct member **present, guint count)
{
    const struct member *last = present[0];
    const struct member *root = NULL;
    uint64_t first_leaving_ns = UINT64_MAX;
    for (guint i = 0; i < count; i++) {
        last = by_entry(present[i], last, NULL) > 0 ? present[i] : last;
        root = present[i]->attendance.is_root ? present[i] : root;
        first_leaving_ns = MIN(first_leaving_ns, leaving_ns(present[i]));
    }
    if (first_leaving_ns < last->entry_ns)
        qsort(present, count, sizeof(struct member *), by_entry_at);
    for (guint i = 0; i < count; i++) {
        struct member *member = present[i];
        __builtin_prefetch(present[MIN(i + AHEAD, count - 1)]->answer.at, true);
        enum needs needs = needs_of(&member->attendance);
        uint64_t left_ns = leaving_ns(member);
        bool has_left = member->attendance.stay > 0;
        bool has_root = has_left && needs == ROOT && root && root->entry_ns <= left_ns;
        REEF_TAPE_WRITE(&member->answer, struct reef_gathering_head,
                        (needs == EVERYBODY ? REEF_NEEDS_LATEST : 0) | (has_left ? REEF_HAS_LATEST : 0) |
                            (has_root ? REEF_HAS_ROOT : 0));
        const struct member *latest = last->entry_ns <= left_ns ? last : latest_by(present, count, left_ns);
        if (has_left)
            tell_entry(member, latest, latest->attendance.signal);
        if (has_root)
            tell_entry(member, root, root->attendance.root_signal);
    }
}

static void gather_by_ordinal(struct pass *pass, struct member **present, guint count)
{
    const struct reef_pairing *pairing = pass->pairing;
    uint32_t size = reef_comm_size(reef_comm_at(pairing->trace, present[0]->letter->address.part[COMM]));
    while (count > 0) {
        bool is_odd = count < size;
        for (guint i = 1; i < count; i++)
            is_odd |= present[i]->attendance.operation != present[0]->attendance.operation;
        if (is_odd)
            pass->unmatched++;
        if (pairing->story)
            answer(present, count);
        guint left = 0;
        for (guint i = 0; i < count; i++) {
            __builtin_prefetch(present[MIN(i + AHEAD, count - 1)]->reader.at);
            if (advance(pairing, present[i]))
                present[left++] = present[i];
        }
        count = left;
    }
}

// In a trace with holes the ordinals mean nothing. There, members belong together until one of them leaves.
static void gather_by_time(const struct reef_pairing *pairing, struct member **present, guint count)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = 0; i < count; i++)
        g_sequence_insert_sorted(queue, present[i], by_entry, NULL);
    while (!g_sequence_is_empty(queue)) {
        count = 0;
        for (uint64_t until_ns = UINT64_MAX; !g_sequence_is_empty(queue);) {
            struct member *next = g_sequence_get(g_sequence_get_begin_iter(queue));
            if (count > 0 &&
                (next->entry_ns > until_ns || next->attendance.operation != present[0]->attendance.operation))
                break;
            g_sequence_remove(g_sequence_get_begin_iter(queue));
            present[count++] = next;
            until_ns = MIN(until_ns, leaving_ns(next));
        }
        answer(present, count);
        for (guint i = 0; i < count; i++)
            if (advance(pairing, present[i]))
                g_sequence_insert_sorted(queue, present[i], by_entry, NULL);
    }
}

static int by_process_and_round(const void *left, const void *right)
{
    const uint32_t *a = ((const struct reef_letter *)left)->address.part;
    const uint32_t *b = ((const struct reef_letter *)right)->address.part;
    return a[PROCESS] != b[PROCESS] ? reef_compare(a[PROCESS], b[PROCESS]) : reef_compare(a[ROUND], b[ROUND]);
}

static void work(void *context, void *worker, struct reef_reading *reading, uint32_t bundle)
{
    (void)worker;
    (void)reading;
    struct pass *pass = context;
    const struct reef_pairing *pairing = pass->pairing;
    const guint *bounds = &g_array_index(pass->bundles, guint, bundle);
    guint letter_count = bounds[1] - bounds[0];
    g_autofree struct reef_letter *letters = g_new(struct reef_letter, letter_count);
    memcpy(letters, pass->letters + bounds[0], letter_count * sizeof *letters);
    if (!pairing->can_count)
        qsort(letters, letter_count, sizeof *letters, by_process_and_round);
    uint32_t block_size =
        reef_tape_block_for(reef_comm_size(reef_comm_at(pairing->trace, letters->address.part[COMM])));
    g_autofree struct member *members = g_new(struct member, letter_count);
    g_autofree struct member **present = g_new(struct member *, letter_count);
    guint count = 0;
    for (const struct reef_letter *first = letters, *end = letters; first < letters + letter_count;
         first = end) {
        while (end < letters + letter_count && end->address.part[PROCESS] == first->address.part[PROCESS])
            end++;
        members[count] = (struct member){first, end, reef_tape_open(pairing->spill, &first->tape),
                                         .answer = reef_tape_begin(pairing->spill, block_size)};
        present[count] = &members[count];
        count += advance(pairing, present[count]);
    }
    if (pairing->can_count && count > 0)
        gather_by_ordinal(pass, present, count);
    else
        gather_by_time(pairing, present, count);
}

static uint32_t member_with_series(const void *pairing, const struct reef_key *address)
{
    uint32_t round = ((const struct reef_pairing *)pairing)->can_count ? address->part[ROUND] : 0;
    return (address->part[COMM] + address->part[WINDOW] + round) % reef_crew_size();
}

void reef_answer_attendances(struct reef_pairing *pairing, unsigned threads)
{
    if (!pairing->can_count && !pairing->story)
        return;
    struct reef_mail *mail = pairing->mail[REEF_MAIL_ATTENDANCES];
    reef_mail_deliver(mail, member_with_series, pairing);
    guint count;
    g_autoptr(GArray) bundles = reef_mail_bundles(mail, pairing->can_count ? PROCESS : ROUND);
    struct pass pass = {pairing, reef_mail_letters(mail, &count), bundles, 0};
    reef_for_each_task(pairing->trace, threads, bundles->len - 1,
                       &(struct reef_parallel_job){.context = &pass, .work = work});
    pairing->totals.unmatched_collectives = pass.unmatched;
}
