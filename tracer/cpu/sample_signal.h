// Borrows a signal and an alternate stack for sampling, so that the program cannot tell.
#ifndef REEF_CPU_SAMPLE_SIGNAL_H
#define REEF_CPU_SAMPLE_SIGNAL_H

#include <signal.h>
#include <stdbool.h>

// Hardly anybody uses it, and it is ignored by default: a stray one kills nothing, even after exec.
#define REEF_SAMPLE_SIGNAL SIGURG

// Looks up libc's functions now, because a signal handler could not.
void reef_sample_signal_resolve(void);

// Installs the sampler's handler. False if the program has one of its own there.
bool reef_sample_signal_claim(void);

bool reef_sample_signal_is_blocked(void);

// Stands in for sigaction on that signal. False if the call should go to libc: the signal is the program's.
bool reef_sample_signal_intercept(const struct sigaction *action, struct sigaction *previous);

// A signal's frame takes kilobytes, which a thread's own stack may not have to spare. NULL without memory.
void *reef_signal_stack_new(void);

// Serves the calling thread whenever the program gives it no alternate stack. NULL ends that.
void reef_signal_stack_use(void *stack);

#endif
