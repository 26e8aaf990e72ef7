// The signs of many processes, read one process after the other into a temporary file. To read them all side
// by side would take an expanded frame for each.
#ifndef REEF_CLOCKS_SIGN_FILE_H
#define REEF_CLOCKS_SIGN_FILE_H

#include "analyzer/clocks/signs.h"

// NULL if it cannot be written.
struct reef_sign_file *reef_sign_file_new(struct reef_reading *reading, struct reef_share processes);
void reef_sign_file_free(struct reef_sign_file *file);

// Reads a process's next signs, up to REEF_MOST_SIGNS and about as many as `wanted`, and returns how many.
uint32_t reef_sign_file_read(struct reef_sign_file *file, uint32_t process, struct reef_sign *out,
                             uint32_t wanted, bool *has_ended);

#endif
