// Programs that a sampler could harm. Each prints what it saw, which must be the same untraced.
#include "burn.h"
#include "scenario.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void count_signal(int number)
{
    (void)number;
    caught++;
}

NOT_INLINED static void work(void)
{
    BURN(150);
}

static void own_profiler(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    work();
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    say("about one signal in 10 ms: %d", caught >= 5 && caught <= 25);
}

static void sleeps(void)
{
    int interrupted = 0;
    errno = EDOM;
    work();
    say("errno is kept: %d", errno == EDOM);
    for (int i = 0; i < 300; i++) {
        BURN_MICROSECONDS(300);
        interrupted += usleep(100) != 0;
        interrupted += poll(NULL, 0, i % 2) != 0;
    }
    say("interrupted %d times", interrupted);
}

// No sample comes after `work`, as for a thread that never runs at a tick.
static void escapes_samples(void)
{
    work();
    unsigned long signals = 1UL << (SIGURG - 1);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &signals, NULL, sizeof signals);
    BURN(70);
    say("done");
}

static void resets_signals(void)
{
    int changed = 0;
    // Python, nohup and a shell's background jobs hand these on as ignored.
    static const int inherited[] = {SIGPIPE, SIGXFSZ, SIGHUP, SIGINT, SIGQUIT};
    for (size_t i = 0; i < sizeof inherited / sizeof *inherited; i++)
        signal(inherited[i], SIG_DFL);
    for (int number = 1; number <= SIGRTMAX; number++)
        changed += signal(number, SIG_DFL) == SIG_IGN;
    say("ignored before: %d, %d", changed, signal(SIGURG, SIG_IGN) == SIG_DFL);
    work();
    say("still ignored: %d", signal(SIGURG, SIG_DFL) == SIG_IGN);
}

static void blocks_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    BURN(300);
    say("pending: %d", sigtimedwait(&all, NULL, &(struct timespec){0}));
    raise(SIGURG);
    say("its own: %d", sigtimedwait(&all, NULL, &(struct timespec){0}));
    sigprocmask(SIG_SETMASK, &before, NULL);
    work();
}

static void takes_the_signal(void)
{
    work();
    say("default before: %d", signal(SIGURG, count_signal) == SIG_DFL);
    BURN(100);
    raise(SIGURG);
    say("caught %d", caught);
}

static void execs(void)
{
    work();
    // With no environment, the next program is not traced.
    execle("/bin/sh", "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo survived", NULL,
           (char *[]){NULL});
}

static void work_in_handler(int number)
{
    work();
    caught = number;
}

static void own_signal_stack(void)
{
    static char memory[64 << 10];
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, &before);
    say("none before: %d", before.ss_flags == SS_DISABLE);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigaltstack(&before, NULL);
    say("caught %d", caught);
}

// Leaves less room than a signal's frame takes, and calls nothing there.
NOT_INLINED static void spin_near(const char *stack_end)
{
    enum { ROOM = 700 };
    volatile char filler[(char *)__builtin_frame_address(0) - stack_end - ROOM];
    filler[0] = 0;
    for (volatile int turn = (unsigned char)filler[0]; turn < 2000000;)
        turn++;
}

static void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *end;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
    while (cpu_microseconds() < 150000)
        spin_near(end);
    return unused;
}

static void full_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    say("started: %d",
        pthread_create(&thread, &attributes, fill_stack, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

#ifdef __x86_64__
// Counts down with its stack and frame pointers wherever it is told, while its unwind table claims a frame.
void spin_lost(long turns, unsigned long pointer);
__asm__(".text; .type spin_lost, @function; spin_lost: .cfi_startproc; mov %rsp, %r8; mov %rbp, %r9;"
        "mov %rsi, %rbp; test $16, %rsi; cmovnz %rsi, %rsp; .cfi_def_cfa %rbp, 16; 1: dec %rdi; jnz 1b;"
        "mov %r8, %rsp; mov %r9, %rbp; ret; .cfi_endproc; .size spin_lost, . - spin_lost");

static void bad_stacks(void)
{
    unsigned long garbage[64];
    for (size_t i = 0; i < 64; i++)
        garbage[i] = i % 2 ? (unsigned long)spin_lost + 20 : (unsigned long)garbage;
    const unsigned long pointers[] = {0,     16,        4096,           -16UL,
                                      -32UL, 1UL << 47, 0x7fffffffeff0, (unsigned long)garbage};
    for (int i = 0; cpu_microseconds() < 300000; i++)
        spin_lost(1000000, pointers[i % 8]);
    say("found the way back");
}

static void generated_code(void)
{
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    for (long end = cpu_microseconds() + 150000; cpu_microseconds() < end;)
        ((void (*)(long))code)(1000000);
    say("done");
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"own_profiler", own_profiler},
        {"sleeps", sleeps},
        {"escapes_samples", escapes_samples},
        {"resets_signals", resets_signals},
        {"blocks_signals", blocks_signals},
        {"takes_the_signal", takes_the_signal},
        {"execs", execs},
        {"own_signal_stack", own_signal_stack},
        {"full_stack", full_stack},
#ifdef __x86_64__
        {"bad_stacks", bad_stacks},
        {"generated_code", generated_code},
#endif
        {NULL, NULL},
    };
    choose_scenario(scenarios, argc, argv)->play();
    return 0;
}
