// Takes tapes from the tasks of one stage to those of the next, which may be another member's of the crew.
#ifndef REEF_MAIL_H
#define REEF_MAIL_H

#include "analyzer/store/tape.h"
#include "archive/keyed.h"

struct reef_letter {
    struct reef_key address; // no two have the same
    struct reef_tape tape;
};

struct reef_mail;

// The threads sort the letters.
struct reef_mail *reef_mail_new(struct reef_spill *spill, unsigned threads);
void reef_mail_free(struct reef_mail *mail);

// Ends the writer's tape, and sends it unless it is empty. For any thread.
void reef_mail_send(struct reef_mail *mail, struct reef_key address, struct reef_tape_writer *writer);

// A letter of any bytes, to be read with reef_tape_parcel.
void reef_mail_send_parcel(struct reef_mail *mail, struct reef_key address, const GByteArray *parcel);

// All members call one of these together, after the last letter is sent.
typedef uint32_t reef_addressee(const void *context, const struct reef_key *address);
void reef_mail_deliver(struct reef_mail *mail, reef_addressee *member_at, const void *context);
void reef_mail_deliver_to_chief(struct reef_mail *mail);

// The rest is for any thread, after the delivery.

// This member's letters, by address.
const struct reef_letter *reef_mail_letters(const struct reef_mail *mail, guint *count);

// Those whose address begins with that.
const struct reef_letter *reef_mail_letters_to(const struct reef_mail *mail, uint32_t first_part,
                                               guint *count);

// Where each run of letters begins that agree in the first parts of their address, and where the last ends.
// An array of guint.
GArray *reef_mail_bundles(const struct reef_mail *mail, unsigned parts);

// A letter that never came reads as an empty one.
struct reef_tape_reader reef_mail_open(const struct reef_mail *mail, struct reef_key address);

#endif
