#include "analyzer/pairing/series_answers.h"

#include "analyzer/pairing/gatherings.h"

#include <otf2/OTF2_Events.h>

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
    bool has_ended;
};

// What some of the members at one collective have in common.
struct overview {
    const struct member *last; // to enter; NULL if none is present
    const struct member *root;
    uint64_t first_leaving_ns;
    guint ended;
    bool is_mixed; // in its operations
};

struct gathering {
    const struct reef_pairing *pairing;
    struct member **present;
    guint count;
    struct overview all;
    struct overview *chunks;
};

enum { CHUNK = 64 }; // of members, which a team's lanes share out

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
                       REEF_KEY(address[REEF_SERIES_PROCESS], address[REEF_SERIES_COMM],
                                address[REEF_SERIES_WINDOW], address[REEF_SERIES_ROUND]),
                       &member->answer);
        reef_tape_close(&member->reader);
        if ((member->has_ended = ++member->letter == member->end))
            return false;
        member->reader = reef_tape_open(pairing->spill, &member->letter->tape);
        member->entry_ns = member->answered_ns = 0;
    }
    reef_step_by(&member->entry_ns, member->attendance.entry_step);
    member->location =
        reef_process_at(pairing->trace, member->letter->address.part[REEF_SERIES_PROCESS])->first_location +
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

static void add_overview(struct overview *all, const struct overview *later)
{
    all->ended += later->ended;
    if (!later->last)
        return;
    all->is_mixed |= later->is_mixed ||
                     (all->last && all->last->attendance.operation != later->last->attendance.operation);
    all->first_leaving_ns =
        all->last ? MIN(all->first_leaving_ns, later->first_leaving_ns) : later->first_leaving_ns;
    all->last = !all->last || by_entry(later->last, all->last, NULL) > 0 ? later->last : all->last;
    all->root = later->root ? later->root : all->root;
}

static void add_member(struct overview *all, const struct member *member)
{
    add_overview(all, &(struct overview){member, member->attendance.is_root ? member : NULL,
                                         .first_leaving_ns = leaving_ns(member)});
}

// One that leaves early is told of the latest that had entered by then.
static void prepare_answers(const struct gathering *gathering)
{
    const struct member *last = gathering->all.last;
    if (last && gathering->all.first_leaving_ns < last->entry_ns)
        qsort(gathering->present, gathering->count, sizeof(struct member *), by_entry_at);
}

static void answer_chunks(void *context, size_t first, size_t end)
{
    const struct gathering *gathering = context;
    struct member *const *present = gathering->present;
    const struct member *last = gathering->all.last;
    const struct member *root = gathering->all.root;
    end = MIN(end * CHUNK, gathering->count);
    for (size_t i = first * CHUNK; i < end; i++) {
        struct member *member = present[i];
        __builtin_prefetch(present[MIN(i + AHEAD, end - 1)]->answer.at, true);
        enum needs needs = needs_of(&member->attendance);
        uint64_t left_ns = leaving_ns(member);
        bool has_left = member->attendance.stay > 0;
        bool has_root = has_left && needs == ROOT && root && root->entry_ns <= left_ns;
        REEF_TAPE_WRITE(&member->answer, struct reef_gathering_head,
                        (needs == EVERYBODY ? REEF_NEEDS_LATEST : 0) | (has_left ? REEF_HAS_LATEST : 0) |
                            (has_root ? REEF_HAS_ROOT : 0));
        const struct member *latest =
            last->entry_ns <= left_ns ? last : latest_by(present, gathering->count, left_ns);
        if (has_left)
            tell_entry(member, latest, latest->attendance.signal);
        if (has_root)
            tell_entry(member, root, root->attendance.root_signal);
    }
}

static size_t count_chunks(const struct gathering *gathering)
{
    return (gathering->count + CHUNK - 1) / CHUNK;
}

static void advance_chunks(void *context, size_t first, size_t end)
{
    const struct gathering *gathering = context;
    size_t last_member = MIN(end * CHUNK, gathering->count) - 1;
    for (size_t chunk = first; chunk < end; chunk++) {
        struct overview seen = {0};
        for (size_t i = chunk * CHUNK; i < (chunk + 1) * CHUNK && i <= last_member; i++) {
            __builtin_prefetch(gathering->present[MIN(i + AHEAD, last_member)]->reader.at);
            if (advance(gathering->pairing, gathering->present[i]))
                add_member(&seen, gathering->present[i]);
            else
                seen.ended++;
        }
        gathering->chunks[chunk] = seen;
    }
}

// False once no member is left.
static bool advance_all(struct gathering *gathering, struct reef_team *team)
{
    reef_team_share(team, count_chunks(gathering), advance_chunks, gathering);
    gathering->all = (struct overview){0};
    for (size_t i = 0; i < count_chunks(gathering); i++)
        add_overview(&gathering->all, &gathering->chunks[i]);
    for (guint i = 0, kept = 0; gathering->all.ended > 0 && i < gathering->count; i++)
        if (!gathering->present[i]->has_ended)
            gathering->present[kept++] = gathering->present[i];
    gathering->count -= gathering->all.ended;
    return gathering->count > 0;
}

// Returns how many are unmatched.
static uint64_t gather_by_ordinal(const struct reef_pairing *pairing, struct reef_team *team,
                                  struct member **present, guint count)
{
    uint32_t size =
        reef_comm_size(reef_comm_at(pairing->trace, present[0]->letter->address.part[REEF_SERIES_COMM]));
    struct gathering gathering = {pairing, present, .count = count};
    gathering.chunks = g_new(struct overview, count_chunks(&gathering));
    uint64_t unmatched = 0;
    while (advance_all(&gathering, team)) {
        unmatched += gathering.count < size || gathering.all.is_mixed;
        if (!pairing->story)
            continue;
        prepare_answers(&gathering);
        reef_team_share(team, count_chunks(&gathering), answer_chunks, &gathering);
    }
    g_free(gathering.chunks);
    return unmatched;
}

// In a trace with holes the ordinals mean nothing. There, members belong together until one of them leaves.
static void gather_by_time(const struct reef_pairing *pairing, struct member **present, guint count)
{
    g_autoptr(GSequence) queue = g_sequence_new(NULL);
    for (guint i = 0; i < count; i++)
        if (advance(pairing, present[i]))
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
        struct gathering gathering = {pairing, present, .count = count};
        for (guint i = 0; i < count; i++)
            add_member(&gathering.all, present[i]);
        prepare_answers(&gathering);
        answer_chunks(&gathering, 0, count_chunks(&gathering));
        for (guint i = 0; i < count; i++)
            if (advance(pairing, present[i]))
                g_sequence_insert_sorted(queue, present[i], by_entry, NULL);
    }
}

static int by_process_and_round(const void *left, const void *right)
{
    const uint32_t *a = ((const struct reef_letter *)left)->address.part;
    const uint32_t *b = ((const struct reef_letter *)right)->address.part;
    return a[REEF_SERIES_PROCESS] != b[REEF_SERIES_PROCESS]
               ? reef_compare(a[REEF_SERIES_PROCESS], b[REEF_SERIES_PROCESS])
               : reef_compare(a[REEF_SERIES_ROUND], b[REEF_SERIES_ROUND]);
}

uint64_t reef_answer_series(const struct reef_pairing *pairing, struct reef_team *team,
                            const struct reef_letter *bundle, guint letter_count)
{
    g_autofree struct reef_letter *letters = g_new(struct reef_letter, letter_count);
    memcpy(letters, bundle, letter_count * sizeof *letters);
    if (!pairing->can_count)
        qsort(letters, letter_count, sizeof *letters, by_process_and_round);
    uint32_t block_size = reef_tape_block_for(
        reef_comm_size(reef_comm_at(pairing->trace, letters->address.part[REEF_SERIES_COMM])));
    g_autofree struct member *members = g_new(struct member, letter_count);
    g_autofree struct member **present = g_new(struct member *, letter_count);
    guint count = 0;
    for (const struct reef_letter *first = letters, *end = letters; first < letters + letter_count;
         first = end) {
        while (end < letters + letter_count &&
               end->address.part[REEF_SERIES_PROCESS] == first->address.part[REEF_SERIES_PROCESS])
            end++;
        members[count] = (struct member){first, end, reef_tape_open(pairing->spill, &first->tape),
                                         .answer = reef_tape_begin(pairing->spill, block_size)};
        present[count] = &members[count];
        count++;
    }
    if (pairing->can_count && count > 0)
        return gather_by_ordinal(pairing, team, present, count);
    gather_by_time(pairing, present, count);
    return 0;
}
