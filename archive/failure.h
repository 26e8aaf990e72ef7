// What follows when the system fails a reader that has no way to return an error. That is not damage: the
// next pass over the same bytes may succeed, and the passes would then disagree without a word.
#ifndef REEF_FAILURE_H
#define REEF_FAILURE_H

#include "archive/error.h"

// It gets a line that names the file and the cause, and errno, on any thread. It must not return.
typedef void reef_process_ender(const char *message, int cause);
void reef_end_process_with(reef_process_ender *end);

// With errno as the cause. If no ender is set, the process aborts as when memory runs out.
G_GNUC_NORETURN void reef_end_process(const char *path, const char *action);

// Holds the first failure among all threads that read a trace.
struct reef_failure {
    _Atomic(char *) message;
    bool is_survived; // its owner looks at it, so the process goes on even if an ender is set
};

// With errno as the cause. If this returns, the reader goes on as after damage, and its result is void.
void reef_note_failure(struct reef_failure *failure, const char *path, const char *action);

// Whether there was none. Otherwise it moves into `error`.
bool reef_take_failure(struct reef_failure *failure, GError **error);

#endif
