#include "tracer/cpu/signals.h"

#include "tracer/core/process.h"
#include "tracer/cpu/sample_signal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_function(int, sighandler_t);

enum { SIGACTION, SIGNAL, SYSV_SIGNAL, EXIT, FUNCTIONS };
static const char *const names[FUNCTIONS] = {"sigaction", "signal", "__sysv_signal", "_exit"};
static void *_Atomic next_functions[FUNCTIONS];

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE, SIGUSR1,
                                    SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ};
static atomic_bool is_watching;

static void *next(int function)
{
    return reef_next_symbol(&next_functions[function], names[function]);
}

void reef_signals_resolve(void)
{
    for (int function = 0; function < FUNCTIONS; function++)
        next(function);
    reef_sample_signal_resolve();
}

static void note_and_die(int number)
{
    reef_process_ends_abruptly(REEF_STAGE_SIGNALLED, number);
    ((sigaction_function *)next(SIGACTION))(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    // Returning first would not do: after sigsuspend or ppoll, the signal may be blocked again.
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

static sighandler_t to_install(int number, sighandler_t handler)
{
    for (size_t i = 0; handler == SIG_DFL && is_watching && i < sizeof fatal_signals / sizeof *fatal_signals;
         i++)
        if (fatal_signals[i] == number)
            return note_and_die;
    return handler;
}

static sighandler_t to_show(sighandler_t handler)
{
    return handler == note_and_die ? SIG_DFL : handler;
}

void reef_signals_watch(void)
{
    // The first process of a container ignores signals that it does not handle.
    if (getpid() == 1)
        return;
    is_watching = true;
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction current;
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &current, NULL);
    }
}

static sighandler_t set_handler(int function, int number, sighandler_t handler)
{
    struct sigaction previous;
    if (number == REEF_SAMPLE_SIGNAL &&
        reef_sample_signal_intercept(&(struct sigaction){.sa_handler = handler}, &previous))
        return previous.sa_handler;
    return to_show(((signal_function *)next(function))(number, to_install(number, handler)));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (number == REEF_SAMPLE_SIGNAL && reef_sample_signal_intercept(action, previous))
        return 0;
    struct sigaction replacement;
    if (action) {
        replacement = *action;
        replacement.sa_handler = to_install(number, action->sa_handler);
    }
    int result = ((sigaction_function *)next(SIGACTION))(number, action ? &replacement : NULL, previous);
    if (result == 0 && previous)
        previous->sa_handler = to_show(previous->sa_handler);
    return result;
}

REEF_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(SIGNAL, number, handler);
}

// What signal() means in a program compiled as strict ISO C.
REEF_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(SYSV_SIGNAL, number, handler);
}

REEF_EXPORT void _exit(int status)
{
    reef_process_ends_abruptly(REEF_STAGE_EXITED, status & 0xff);
    ((void (*)(int))next(EXIT))(status);
    __builtin_unreachable();
}

REEF_EXPORT void _Exit(int status)
{
    _exit(status);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
