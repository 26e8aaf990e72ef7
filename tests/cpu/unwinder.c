// Holds the collector's unwinder against the C library's backtrace(), from calls and from a timer's signals.
#include "burn.h"
#include "tracer/core/store.h"
#include "tracer/cpu/unwind.h"

#include <execinfo.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { DEEPEST = 64, VALUES = 300 };

static volatile int compared;
static volatile int cut;
static volatile int wrong;
static volatile int samples;
static int modules;

bool reef_define(enum reef_definition_type type, const uint64_t *numbers, size_t number_count,
                 const char *const *texts, size_t text_count)
{
    modules +=
        type == REEF_DEFINE_MODULE && number_count > 0 && numbers[0] > 0 && text_count > 0 && texts[0][0];
    return true;
}

// From the outermost frame, because the two start at different depths.
static void compare(const uintptr_t *ours, unsigned depth, unsigned innermost)
{
    void *theirs[DEEPEST];
    int their_depth = backtrace(theirs, DEEPEST);
    compared++;
    if (depth == 0 || ours[depth - 1] == 0) {
        cut++;
        return;
    }
    bool agrees = their_depth >= (int)(depth - innermost);
    for (unsigned i = 1; agrees && i + innermost <= depth; i++)
        agrees = (uintptr_t)theirs[their_depth - (int)i] - ours[depth - i] <= 1;
    wrong += !agrees || depth <= innermost + 1;
}

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    uintptr_t addresses[DEEPEST];
    compare(addresses, reef_unwind_interrupted(context, addresses, DEEPEST), 0);
    samples++;
}

NOT_INLINED static void check_callers(void)
{
    uintptr_t addresses[DEEPEST];
    compare(addresses, reef_callers(addresses, DEEPEST, &(struct reef_trail){0}), 2);
    wrong += reef_call_site(__builtin_return_address(0)) + 1 != (uintptr_t)__builtin_return_address(0);
    wrong += reef_call_site(addresses) != 0;
}

static void on_signal(int number)
{
    check_callers();
    wrong += number != SIGUSR1;
}

static void (*in_comparison)(void);

static int by_sine(const void *left, const void *right)
{
    if (in_comparison)
        in_comparison();
    return (sin(*(const double *)left) > sin(*(const double *)right)) * 2 - 1;
}

// An aligned array beside one of variable size makes the compiler describe the frame by expressions.
NOT_INLINED static void sort(int count)
{
    _Alignas(64) char text[64];
    double values[count];
    for (int i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%ld.5", random());
        values[i] = strtod(text, NULL);
    }
    qsort(values, (size_t)count, sizeof *values, by_sine);
}

int main(int argc, char **argv)
{
    long wanted = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    reef_unwind_prepare_thread();
    in_comparison = check_callers;
    sort(VALUES / 10 + argc);
    in_comparison = NULL;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
#ifdef __x86_64__ // elsewhere a signal's trampoline may have no unwind table
    raise(SIGUSR1);
#endif
    printf("calls %d cut %d wrong %d\n", compared, cut, wrong);

    compared = cut = wrong = 0;
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (samples < wanted)
        sort(VALUES + argc);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    printf("samples %d cut %d wrong %d\nmodules %d\n", compared, cut, wrong, modules);
    return 0;
}
