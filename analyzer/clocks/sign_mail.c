#include "analyzer/clocks/sign_mail.h"

// It keeps its memory from round to round. Threads that freed each other's would wait for their locks.
struct box {
    struct reef_sign *signs;
    uint32_t count;
    uint32_t room;
};

struct reef_sign_mail {
    const struct reef_trace *trace;
    unsigned lanes;
    uint32_t members;
    uint32_t member;
    struct reef_share own;
    // By the sending lane, and then the receiving one. A last row is for the signs of other members.
    struct box *filling;
    struct box *arrived;
    struct box *abroad; // by the sending lane, and then the member
};

// The parcel for a member has this, then the processes that have ended, then the signs.
struct cover {
    uint32_t is_busy;
    uint32_t ended;
};

static struct reef_share own_ranks(const struct reef_trace *trace)
{
    struct reef_share own = reef_own_processes(trace);
    return (struct reef_share){MIN(own.first, trace->ranked_processes),
                               MIN(own.end, trace->ranked_processes)};
}

struct reef_share reef_processes_of_lane(const struct reef_trace *trace, unsigned lane, unsigned lanes)
{
    struct reef_share own = own_ranks(trace);
    uint64_t count = own.end - own.first;
    return (struct reef_share){own.first + (uint32_t)((lane * count + lanes - 1) / lanes),
                               own.first + (uint32_t)(((lane + 1) * count + lanes - 1) / lanes)};
}

struct reef_sign_mail *reef_sign_mail_new(const struct reef_trace *trace, unsigned lanes)
{
    struct reef_sign_mail *mail = g_new(struct reef_sign_mail, 1);
    *mail = (struct reef_sign_mail){trace,
                                    lanes,
                                    reef_crew_size(),
                                    reef_crew_member(),
                                    own_ranks(trace),
                                    g_new0(struct box, (lanes + 1UL) * lanes),
                                    g_new0(struct box, (lanes + 1UL) * lanes),
                                    g_new0(struct box, (size_t)lanes * reef_crew_size())};
    return mail;
}

static void free_boxes(struct box *boxes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_free(boxes[i].signs);
    g_free(boxes);
}

void reef_sign_mail_free(struct reef_sign_mail *mail)
{
    free_boxes(mail->filling, (mail->lanes + 1UL) * mail->lanes);
    free_boxes(mail->arrived, (mail->lanes + 1UL) * mail->lanes);
    free_boxes(mail->abroad, (size_t)mail->lanes * mail->members);
    g_free(mail);
}

struct address {
    uint32_t member;
    uint32_t lane; // known only at that member
};

// A message is paired where its receiver is read. The sittings of a communicator go round.
static struct address address_of(const struct reef_sign_mail *mail, const struct reef_sign *sign)
{
    if (sign->kind == REEF_SIGN_COLLECTIVE || sign->kind == REEF_SIGN_COLLECTIVE_COMPLETE) {
        uint32_t turn = sign->comm + sign->ordinal;
        return (struct address){turn % mail->members, turn / mail->members % mail->lanes};
    }
    uint32_t process = reef_sign_sends(sign) ? sign->peer : sign->process;
    if (process < mail->own.first || process >= mail->own.end)
        return (struct address){reef_owner_of(process, mail->trace->processes->len), 0};
    return (struct address){mail->member, (uint32_t)((uint64_t)(process - mail->own.first) * mail->lanes /
                                                     (mail->own.end - mail->own.first))};
}

static inline void put(struct box *box, const struct reef_sign *sign)
{
    enum { LEAST_ROOM = 16 };
    if (G_UNLIKELY(box->count == box->room))
        box->signs = g_renew(struct reef_sign, box->signs, box->room = MAX(LEAST_ROOM, 2 * box->room));
    box->signs[box->count++] = *sign;
}

// One that was far from full gives its memory back, or each would end up as large as it ever was.
static void empty(struct box *box)
{
    enum { SMALL_ROOM = 256 };
    if (box->room > SMALL_ROOM && box->count < box->room / 8) {
        g_clear_pointer(&box->signs, g_free);
        box->room = 0;
    }
    box->count = 0;
}

bool reef_sign_mail_keeps(struct reef_sign_mail *mail, unsigned lane, const struct reef_sign *sign)
{
    if (mail->members == 1 && mail->lanes == 1)
        return true;
    struct address to = address_of(mail, sign);
    if (to.member != mail->member)
        put(&mail->abroad[(size_t)lane * mail->members + to.member], sign);
    else if (to.lane != lane)
        put(&mail->filling[lane * mail->lanes + to.lane], sign);
    return to.member == mail->member && to.lane == lane;
}

void reef_sign_mail_deliver(struct reef_sign_mail *mail, unsigned lane, reef_sign_visitor *visit,
                            void *context)
{
    for (unsigned from = 0; from <= mail->lanes; from++) {
        struct box *box = &mail->arrived[from * mail->lanes + lane];
        for (uint32_t i = 0, count = box->count; i < count; i++)
            visit(context, &box->signs[i]);
        empty(box);
    }
}

static GByteArray *wrap(struct reef_sign_mail *mail, uint32_t member, const GArray *ended, bool is_busy)
{
    GByteArray *parcel = g_byte_array_new();
    g_byte_array_append(parcel, (const uint8_t *)&(struct cover){is_busy, ended->len}, sizeof(struct cover));
    g_byte_array_append(parcel, (const uint8_t *)ended->data, ended->len * sizeof(uint32_t));
    for (size_t lane = 0; lane < mail->lanes; lane++) {
        struct box *box = &mail->abroad[lane * mail->members + member];
        g_byte_array_append(parcel, (const uint8_t *)box->signs, box->count * sizeof *box->signs);
        empty(box);
    }
    return parcel;
}

// Returns whether its sender is busy.
static bool unwrap(struct reef_sign_mail *mail, const GByteArray *parcel, GArray *ended)
{
    struct cover cover;
    memcpy(&cover, parcel->data, sizeof cover);
    g_array_append_vals(ended, parcel->data + sizeof cover, cover.ended);
    struct reef_sign sign;
    for (size_t at = sizeof cover + cover.ended * sizeof(uint32_t); at < parcel->len; at += sizeof sign) {
        memcpy(&sign, parcel->data + at, sizeof sign);
        put(&mail->filling[mail->lanes * mail->lanes + address_of(mail, &sign).lane], &sign);
    }
    return cover.is_busy;
}

static bool holds_any(const struct box *boxes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (boxes[i].count > 0)
            return true;
    return false;
}

bool reef_sign_mail_turn(struct reef_sign_mail *mail, GArray *ended, bool is_busy)
{
    is_busy = is_busy || ended->len > 0 || holds_any(mail->filling, (size_t)mail->lanes * mail->lanes) ||
              holds_any(mail->abroad, (size_t)mail->lanes * mail->members);
    g_autofree GByteArray **parcels = g_new(GByteArray *, mail->members);
    for (uint32_t member = 0; member < mail->members; member++)
        parcels[member] = wrap(mail, member, ended, is_busy);
    reef_crew_exchange(parcels);
    g_array_set_size(ended, 0);
    for (uint32_t member = 0; member < mail->members; member++) {
        is_busy |= unwrap(mail, parcels[member], ended);
        g_byte_array_unref(parcels[member]);
    }
    struct box *emptied = mail->arrived;
    mail->arrived = mail->filling;
    mail->filling = emptied;
    return is_busy;
}
