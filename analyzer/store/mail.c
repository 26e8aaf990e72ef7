#include "analyzer/store/mail.h"

#include "analyzer/store/shared_sort.h"
#include "archive/crew.h"

// What a member sends to all others together, before it takes in what they have sent.
enum { ROUND_BYTES = 4 << 20 };

// Letters gather in a tray for each thread, so that threads seldom wait for each other.
struct tray {
    GMutex mutex;
    guint count;
    struct reef_letter letters[63];
};

struct reef_mail {
    struct reef_spill *spill;
    unsigned threads;
    GMutex mutex;
    GArray *letters;
    struct tray trays[REEF_SHARDS];
};

// In a parcel, each block follows one of these.
struct label {
    struct reef_key address;
    uint32_t size;
    uint32_t is_last;
};

// The letters for one member, and the one from it that is under way.
struct route {
    GArray *outgoing;
    guint next;
    struct reef_tape_reader reader;
    struct reef_tape_writer incoming;
};

struct reef_mail *reef_mail_new(struct reef_spill *spill, unsigned threads)
{
    struct reef_mail *mail = g_new(struct reef_mail, 1);
    *mail =
        (struct reef_mail){spill, threads, .letters = g_array_new(FALSE, FALSE, sizeof(struct reef_letter))};
    g_mutex_init(&mail->mutex);
    for (int i = 0; i < REEF_SHARDS; i++)
        g_mutex_init(&mail->trays[i].mutex);
    return mail;
}

void reef_mail_free(struct reef_mail *mail)
{
    g_array_unref(mail->letters);
    g_mutex_clear(&mail->mutex);
    for (int i = 0; i < REEF_SHARDS; i++)
        g_mutex_clear(&mail->trays[i].mutex);
    g_free(mail);
}

static void empty_tray(struct reef_mail *mail, struct tray *tray)
{
    g_mutex_lock(&mail->mutex);
    g_array_append_vals(mail->letters, tray->letters, tray->count);
    g_mutex_unlock(&mail->mutex);
    tray->count = 0;
}

static void empty_trays(struct reef_mail *mail)
{
    for (int i = 0; i < REEF_SHARDS; i++)
        empty_tray(mail, &mail->trays[i]);
}

void reef_mail_send(struct reef_mail *mail, struct reef_key address, struct reef_tape_writer *writer)
{
    struct reef_letter letter = {address, reef_tape_end(writer)};
    if (letter.tape.blocks == 0)
        return;
    struct tray *tray = &mail->trays[reef_shard_of_thread()];
    g_mutex_lock(&tray->mutex);
    tray->letters[tray->count++] = letter;
    if (tray->count == G_N_ELEMENTS(tray->letters))
        empty_tray(mail, tray);
    g_mutex_unlock(&tray->mutex);
}

void reef_mail_send_parcel(struct reef_mail *mail, struct reef_key address, const GByteArray *parcel)
{
    struct reef_tape_writer writer = reef_tape_begin(mail->spill, REEF_TAPE_BLOCK);
    reef_tape_add_block(&writer, parcel->data, parcel->len);
    reef_mail_send(mail, address, &writer);
}

static GByteArray *fill_parcel(struct reef_spill *spill, struct route *route)
{
    GByteArray *parcel = g_byte_array_new();
    struct reef_tape_reader *reader = &route->reader;
    while (route->next < route->outgoing->len && parcel->len < ROUND_BYTES / reef_crew_size()) {
        const struct reef_letter *letter = &g_array_index(route->outgoing, struct reef_letter, route->next);
        if (!reader->spill)
            *reader = reef_tape_open(spill, &letter->tape);
        reef_tape_next_block(reader);
        struct label label = {letter->address, (uint32_t)(reader->end - reader->at),
                              reader->next_block == letter->tape.blocks};
        g_byte_array_append(parcel, (const uint8_t *)&label, sizeof label);
        g_byte_array_append(parcel, reader->at, label.size);
        route->next += label.is_last;
        if (label.is_last)
            reef_tape_close(reader);
    }
    return parcel;
}

static void empty_parcel(struct reef_mail *mail, struct route *route, GByteArray *parcel)
{
    struct label label;
    for (size_t at = 0; at < parcel->len; at += sizeof label + label.size) {
        memcpy(&label, parcel->data + at, sizeof label);
        reef_tape_add_block(&route->incoming, parcel->data + at + sizeof label, label.size);
        if (label.is_last)
            reef_mail_send(mail, label.address, &route->incoming);
    }
    g_byte_array_unref(parcel);
}

static void exchange(struct reef_mail *mail, struct route *routes, uint32_t members)
{
    g_autofree GByteArray **parcels = g_new(GByteArray *, members);
    for (uint64_t has_more = true; has_more; reef_crew_max(&has_more, 1)) {
        has_more = false;
        for (uint32_t i = 0; i < members; i++) {
            parcels[i] = fill_parcel(mail->spill, &routes[i]);
            has_more |= routes[i].next < routes[i].outgoing->len;
        }
        reef_crew_exchange(parcels);
        for (uint32_t i = 0; i < members; i++)
            empty_parcel(mail, &routes[i], parcels[i]);
    }
}

static void forward(struct reef_mail *mail, reef_addressee *member_at, const void *context)
{
    uint32_t members = reef_crew_size();
    g_autofree struct route *routes = g_new0(struct route, members);
    for (uint32_t i = 0; i < members; i++)
        routes[i] = (struct route){.outgoing = g_array_new(FALSE, FALSE, sizeof(struct reef_letter)),
                                   .incoming = reef_tape_begin(mail->spill, REEF_TAPE_BLOCK)};
    struct reef_letter *letters = (struct reef_letter *)(void *)mail->letters->data;
    guint kept = 0;
    for (guint i = 0; i < mail->letters->len; i++) {
        uint32_t member = member_at(context, &letters[i].address);
        if (member == reef_crew_member())
            letters[kept++] = letters[i];
        else
            g_array_append_val(routes[member].outgoing, letters[i]);
    }
    g_array_set_size(mail->letters, kept);
    exchange(mail, routes, members);
    empty_trays(mail);
    for (uint32_t i = 0; i < members; i++)
        g_array_unref(routes[i].outgoing);
}

void reef_mail_deliver(struct reef_mail *mail, reef_addressee *member_at, const void *context)
{
    empty_trays(mail);
    if (reef_crew_size() > 1)
        forward(mail, member_at, context);
    reef_sort_by_key(mail->letters, mail->threads);
}

static uint32_t chief(const void *context, const struct reef_key *address)
{
    (void)context;
    (void)address;
    return REEF_CHIEF;
}

void reef_mail_deliver_to_chief(struct reef_mail *mail)
{
    reef_mail_deliver(mail, chief, NULL);
}

const struct reef_letter *reef_mail_letters(const struct reef_mail *mail, guint *count)
{
    *count = mail->letters->len;
    return (const struct reef_letter *)(void *)mail->letters->data;
}

const struct reef_letter *reef_mail_letters_to(const struct reef_mail *mail, uint32_t first_part,
                                               guint *count)
{
    guint all;
    const struct reef_letter *letters = reef_mail_letters(mail, &all);
    guint first = 0;
    for (guint end = all; first < end;) {
        guint middle = first + (end - first) / 2;
        if (letters[middle].address.part[0] < first_part)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < all && letters[first + *count].address.part[0] == first_part;)
        ++*count;
    return *count > 0 ? letters + first : NULL;
}

GArray *reef_mail_bundles(const struct reef_mail *mail, unsigned parts)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(guint));
    guint count;
    const struct reef_letter *letters = reef_mail_letters(mail, &count);
    for (guint i = 0; i < count; i++)
        if (i == 0 ||
            memcmp(letters[i].address.part, letters[i - 1].address.part, parts * sizeof(uint32_t)) != 0)
            g_array_append_val(starts, i);
    return g_array_append_val(starts, count);
}

struct reef_tape_reader reef_mail_open(const struct reef_mail *mail, struct reef_key address)
{
    guint count;
    const struct reef_letter *letters = reef_mail_letters(mail, &count);
    const struct reef_letter *letter =
        count > 0 ? bsearch(&address, letters, count, sizeof *letters, reef_compare_keys) : NULL;
    return reef_tape_open(mail->spill, letter ? &letter->tape : NULL);
}
