#include "analyzer/pairing/gatherings.h"

#include "archive/parallel.h"
#include "archive/team.h"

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

// The threads share a large communicator's members, in chunks. Smaller ones they take whole.
enum { LARGE_COMM = 4096, CHUNK = 64 };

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
        if ((member->has_ended = ++member->letter == member->end))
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
    if (gathering->all.first_leaving_ns < gathering->all.last->entry_ns)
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

static void gather_by_ordinal(struct pass *pass, struct reef_team *team, struct gathering gathering)
{
    const struct reef_pairing *pairing = pass->pairing;
    uint32_t size =
        reef_comm_size(reef_comm_at(pairing->trace, gathering.present[0]->letter->address.part[COMM]));
    g_autofree struct overview *chunks = gathering.chunks = g_new(struct overview, count_chunks(&gathering));
    while (advance_all(&gathering, team)) {
        if (gathering.count < size || gathering.all.is_mixed)
            pass->unmatched++;
        if (!pairing->story)
            continue;
        prepare_answers(&gathering);
        reef_team_share(team, count_chunks(&gathering), answer_chunks, &gathering);
    }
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
    return a[PROCESS] != b[PROCESS] ? reef_compare(a[PROCESS], b[PROCESS]) : reef_compare(a[ROUND], b[ROUND]);
}

// `team` may be NULL.
static void answer_bundle(struct pass *pass, struct reef_team *team, uint32_t bundle)
{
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
        count++;
    }
    if (pairing->can_count)
        gather_by_ordinal(pass, team, (struct gathering){pairing, present, .count = count});
    else
        gather_by_time(pairing, present, count);
}

static bool is_large(const struct pass *pass, uint32_t bundle)
{
    const guint *bounds = &g_array_index(pass->bundles, guint, bundle);
    return pass->pairing->can_count && bounds[1] - bounds[0] >= LARGE_COMM;
}

static void answer_small(void *pass, void *worker, struct reef_reading *reading, uint32_t bundle)
{
    (void)worker;
    (void)reading;
    if (!is_large(pass, bundle))
        answer_bundle(pass, NULL, bundle);
}

static void answer_large(struct pass *pass, unsigned threads)
{
    struct reef_team *team = NULL;
    for (uint32_t bundle = 0; bundle < pass->bundles->len - 1; bundle++) {
        if (!is_large(pass, bundle))
            continue;
        team = team ? team : reef_team_new(threads);
        answer_bundle(pass, team, bundle);
    }
    g_clear_pointer(&team, reef_team_free);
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
                       &(struct reef_parallel_job){.context = &pass, .work = answer_small});
    answer_large(&pass, threads);
    pairing->totals.unmatched_collectives = pass.unmatched;
}
