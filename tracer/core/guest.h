// Manners for code that lives in someone else's process.
#ifndef REEF_GUEST_H
#define REEF_GUEST_H

#include <stdbool.h>
#include <stddef.h>

#define REEF_EXPORT __attribute__((visibility("default")))
#define REEF_SHARED extern __attribute__((visibility("hidden")))

// The library is loaded at start-up, so its variables can sit at fixed offsets from the thread pointer.
#define REEF_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// One lock guards every slow path. It nests, keeps errno, and holds off thread cancellation.
void reef_lock(void);
void reef_unlock(void);

// For signal handlers, which must not wait: false if any thread has the lock, this one too.
bool reef_lock_if_free(void);

// True if the calling thread holds the lock by reef_lock_if_free, and so must stay away from malloc and
// stdio.
bool reef_lock_is_borrowed(void);

// True if the calling thread has the lock: a signal handler has interrupted the collector.
bool reef_lock_is_mine(void);
void reef_lock_reset_after_fork(void);

// A closed pipe or a file at its size limit answers a write with a signal, which the job must not get.
void reef_write_without_signals(int descriptor, const char *line, size_t length);

// Prints one line on standard error.
void reef_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same, for the collector's own failures: only the process's first is printed.
void reef_warn_once(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The definition of `name` that ours hides. Cached in `*slot`.
void *reef_next_symbol(void *_Atomic *slot, const char *name);

#endif
