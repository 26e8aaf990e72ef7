// Carries signs between the lanes of all members of a crew. What is sent in one round arrives in the next.
#ifndef REEF_CLOCKS_SIGN_MAIL_H
#define REEF_CLOCKS_SIGN_MAIL_H

#include "analyzer/clocks/signs.h"

// The lanes' shares of this member's ranks.
struct reef_share reef_processes_of_lane(const struct reef_trace *trace, unsigned lane, unsigned lanes);

struct reef_sign_mail *reef_sign_mail_new(const struct reef_trace *trace, unsigned lanes);
void reef_sign_mail_free(struct reef_sign_mail *mail);

// Whether the sign is for that lane itself. If not, it is sent on.
bool reef_sign_mail_keeps(struct reef_sign_mail *mail, unsigned lane, const struct reef_sign *sign);

typedef void reef_sign_visitor(void *context, const struct reef_sign *sign);
void reef_sign_mail_deliver(struct reef_sign_mail *mail, unsigned lane, reef_sign_visitor *visit,
                            void *context);

// All members call this between rounds. `ended` has some processes of this one, as uint32_t, and then has
// those of all. Returns whether anything is on its way, or any member `is_busy`.
bool reef_sign_mail_turn(struct reef_sign_mail *mail, GArray *ended, bool is_busy);

#endif
