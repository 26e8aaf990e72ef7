// Writes each end of one process's messages into its journal, and into a letter to the other end's process.
#ifndef REEF_MESSAGE_LETTERS_H
#define REEF_MESSAGE_LETTERS_H

#include "analyzer/pairing/ends.h"
#include "analyzer/pairing/pairing.h"
#include "analyzer/pairing/staging.h"

struct reef_holdups;
struct reef_message_letters;

// `holdups` may be NULL.
struct reef_message_letters *reef_message_letters_new(struct reef_pairing *pairing, uint32_t process_index,
                                                      struct reef_tape_writer *journal,
                                                      struct reef_holdups *holdups,
                                                      struct reef_chains *chains);

struct reef_ends *reef_ends_of(const struct reef_message_letters *letters);

// For a thread's events but Enter and Leave, and for its Leaves, before the holdups see them.
void reef_message_letters_see(const struct reef_message_letters *letters,
                              const struct reef_location_reader *reader, const struct reef_event *event);
void reef_message_letters_see_leave(struct reef_message_letters *letters,
                                    const struct reef_location_reader *reader,
                                    const struct reef_event *event);

// Sends the letters, and frees all.
void reef_message_letters_finish(struct reef_message_letters *letters);

#endif
