// Notes how a process ends when it does not return from main: by _exit, or by a signal.
#ifndef REEF_CPU_SIGNALS_H
#define REEF_CPU_SIGNALS_H

// Looks up libc's functions now, because a signal handler could not.
void reef_signals_resolve(void);

// From now on a handler of ours stands in for the default action of fatal signals. The program cannot
// tell: it sees SIG_DFL, its own handlers replace ours, and the process dies as it would have.
void reef_signals_watch(void);

#endif
