// Lets the members of a crew ask each other at any time. Parcels are owned as in archive/crew.h.
#ifndef REEF_DESK_H
#define REEF_DESK_H

#include "archive/crew.h"

// All members call these two together. In between, a thread of each answers the others. A desk gives one
// answer at a time, also to its own member, and must not ask.
typedef GByteArray *reef_desk_answer(void *context, const GByteArray *question);
void reef_desk_open(reef_desk_answer *answer, void *context);
void reef_desk_close(void);

// The rest is for any thread, while the desks are open.

GByteArray *reef_desk_ask(uint32_t member, GByteArray *question);

// Answers the questions that have come, and returns whether there were any. Busy threads should call it
// often, since the desk's own gets a busy core only after milliseconds. Not for a crew of one.
bool reef_desk_tend(void);

#endif
