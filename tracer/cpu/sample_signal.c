#include "tracer/cpu/sample_signal.h"

#include "tracer/cpu/sampler.h"

#include <sys/mman.h>
#include <unistd.h>

// The program's handlers run here too if they ask for an alternate stack. Untouched pages cost no memory.
enum { STACK_SIZE = 512 << 10, GUARD_SIZE = 64 << 10 };

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef int mask_function(int, const sigset_t *, sigset_t *);
typedef int stack_function(const stack_t *, stack_t *);

enum { SIGACTION, PROCESS_MASK, THREAD_MASK, SIGALTSTACK, FUNCTIONS };
static const char *const names[FUNCTIONS] = {"sigaction", "sigprocmask", "pthread_sigmask", "sigaltstack"};
static void *_Atomic next_functions[FUNCTIONS];

static struct sigaction shown; // what the program believes to be installed
static pid_t claimed_by;
static REEF_THREAD_LOCAL void *own_stack;

static void *next(int function)
{
    return reef_next_symbol(&next_functions[function], names[function]);
}

void reef_sample_signal_resolve(void)
{
    for (int function = 0; function < FUNCTIONS; function++)
        next(function);
}

static void set_action(const struct sigaction *action, struct sigaction *previous)
{
    ((sigaction_function *)next(SIGACTION))(REEF_SAMPLE_SIGNAL, action, previous);
}

static bool ignores(const struct sigaction *action)
{
    return action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN;
}

bool reef_sample_signal_claim(void)
{
    struct sigaction current;
    set_action(NULL, &current);
    if (ignores(&current))
        shown = current;
    else if (current.sa_sigaction != reef_take_sample)
        return false;
    struct sigaction ours = {.sa_sigaction = reef_take_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    // Unlike sigfillset, this also holds off the signal by which libc cancels a thread.
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    set_action(&ours, NULL);
    claimed_by = getpid();
    return true;
}

bool reef_sample_signal_intercept(const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction current;
    set_action(NULL, &current);
    if (current.sa_sigaction != reef_take_sample)
        return false;
    if (action && (!ignores(action) || getpid() != claimed_by)) {
        reef_sampling_give_up();
        // Ignoring the signal also discards any that are pending.
        set_action(&shown, NULL);
        return false;
    }
    current = shown;
    if (action)
        shown = *action;
    if (previous)
        *previous = current;
    return true;
}

bool reef_sample_signal_is_blocked(void)
{
    sigset_t mask;
    return ((mask_function *)next(THREAD_MASK))(SIG_BLOCK, NULL, &mask) == 0 &&
           sigismember(&mask, REEF_SAMPLE_SIGNAL);
}

// A signal of ours must never be pending: sigwait and signalfd would return it, and it would end sigsuspend.
static int change_mask(mask_function *change, int how, const sigset_t *set, sigset_t *previous)
{
    bool is_listed = set && sigismember(set, REEF_SAMPLE_SIGNAL);
    bool unblocks = set && how == (is_listed ? SIG_UNBLOCK : SIG_SETMASK);
    bool has_held = is_listed && !unblocks && reef_sampler_hold(true);
    sigset_t before;
    if (has_held && !previous)
        previous = &before;
    int result = change(how, set, previous);
    // If it was blocked behind our back, as inside a handler, it will be unblocked behind our back too.
    if (has_held ? result != 0 || sigismember(previous, REEF_SAMPLE_SIGNAL) : unblocks)
        reef_sampler_hold(false);
    return result;
}

void *reef_signal_stack_new(void)
{
    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    mprotect(memory, GUARD_SIZE, PROT_NONE);
    return memory + GUARD_SIZE;
}

static int set_stack(const stack_t *stack, stack_t *previous)
{
    return ((stack_function *)next(SIGALTSTACK))(stack, previous);
}

static void install_own_stack(void)
{
    set_stack(&(stack_t){.ss_sp = own_stack, .ss_size = STACK_SIZE, .ss_flags = own_stack ? 0 : SS_DISABLE},
              NULL);
}

void reef_signal_stack_use(void *stack)
{
    stack_t current;
    bool is_ours =
        set_stack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE || current.ss_sp == own_stack);
    own_stack = stack;
    if (is_ours)
        install_own_stack();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask((mask_function *)next(PROCESS_MASK), how, set, previous);
}

REEF_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask((mask_function *)next(THREAD_MASK), how, set, previous);
}

REEF_EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    int result = set_stack(stack, previous);
    if (result != 0 || !own_stack)
        return result;
    if (previous && previous->ss_sp == own_stack)
        *previous = (stack_t){.ss_flags = SS_DISABLE};
    if (disables)
        install_own_stack();
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
