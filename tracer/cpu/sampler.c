#include "tracer/cpu/sampler.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/status.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/cpu/modules.h"
#include "tracer/cpu/peek.h"
#include "tracer/cpu/sample_log.h"
#include "tracer/cpu/sample_signal.h"
#include "tracer/cpu/unwind.h"
#include "tracer/cpu/upkeep.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_GUESS_NS 100000000ULL
#define NOTEWORTHY_HOLD_NS 250000000ULL

struct sampler {
    struct sampler *next;
    atomic_bool in_use;
    int timer;
    clockid_t cpu_clock;
    uint64_t accounted_ns; // the CPU time up to which samples stand for the thread
    bool is_new;
    bool is_held;
    uint64_t held_since_ns;
    uint64_t held_ns;
    struct itimerspec schedule; // to go on with after a hold
    void *signal_stack;
    struct reef_stack stack; // the latest
    uint32_t modules_then;
    struct reef_sample_log log;
};

static REEF_THREAD_LOCAL struct sampler *own;
static struct sampler *_Atomic samplers;
static pid_t sampled_pid; // a child of vfork shares all of this, and must leave it alone
static atomic_bool is_sampling;
static atomic_bool end_is_unreported;
static _Atomic uint64_t excluded_ns;

// The kernel looks at CPU timers only on its tick, which most short threads never meet. Their time goes to
// the first sample of a later thread.
static _Atomic uint64_t leftover_ns;

// The raw calls, because libc has these in librt before 2.34.
static bool set_timer(const struct sampler *sampler, const struct itimerspec *schedule,
                      struct itimerspec *before)
{
    return syscall(SYS_timer_settime, sampler->timer, 0, schedule, before) == 0;
}

static bool create_timer(struct sampler *sampler, uint32_t kernel_id)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = REEF_SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)kernel_id;
    return syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) == 0;
}

static void stop_timer(const struct sampler *sampler, struct itimerspec *before)
{
    set_timer(sampler, &(struct itimerspec){0}, before);
}

static void run_timer(struct sampler *sampler)
{
    // A time of zero would not start it, and neither would the first moment be a fair place for a sample.
    enum { SOON_NS = 20000 };
    uint64_t period_ns = 1000000000 / reef_settings.sample_rate;
    struct itimerspec *schedule = &sampler->schedule;
    schedule->it_interval =
        (struct timespec){(time_t)(period_ns / 1000000000), (long)(period_ns % 1000000000)};
    if (schedule->it_value.tv_sec == 0 && schedule->it_value.tv_nsec < SOON_NS)
        schedule->it_value.tv_nsec = SOON_NS;
    set_timer(sampler, schedule, NULL);
    if (!is_sampling)
        stop_timer(sampler, NULL);
}

// A handler of the program's that interrupts a hold can leave the account a little ahead of the clock.
static uint64_t unaccounted_ns(const struct sampler *sampler, uint64_t cpu_ns)
{
    return (int64_t)(cpu_ns - sampler->accounted_ns) > 0 ? cpu_ns - sampler->accounted_ns : 0;
}

static void sample(struct sampler *sampler, const ucontext_t *context)
{
    uint64_t cpu_ns = reef_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    reef_upkeep_without_thread();
    if (reef_window_turns % 2 == 1) {
        excluded_ns += unaccounted_ns(sampler, cpu_ns);
        sampler->accounted_ns = cpu_ns;
        sampler->stack.depth = 0;
        return;
    }
    if (sampler->is_new)
        sampler->accounted_ns -= atomic_exchange(&leftover_ns, 0);
    sampler->is_new = false;
    uint64_t weight_us = unaccounted_ns(sampler, cpu_ns) / 1000;
    sampler->stack.depth = reef_unwind_interrupted(context, sampler->stack.addresses, REEF_DEEPEST_STACK);
    sampler->modules_then = reef_modules_defined;
    if (reef_sample_log_add(&sampler->log, weight_us, &sampler->stack))
        sampler->accounted_ns += weight_us * 1000;
}

void reef_take_sample(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (!own || own->is_held || !is_sampling || info->si_code != SI_TIMER)
        return;
    int saved_errno = errno;
    uint64_t start = reef_ticks();
    sample(own, context);
    reef_totals.tracing_ticks += reef_ticks() - start;
    errno = saved_errno;
}

bool reef_sampler_hold(bool is_held)
{
    struct sampler *sampler = own;
    if (!sampler || sampler->is_held == is_held || !is_sampling || getpid() != sampled_pid)
        return false;
    if (is_held) {
        stop_timer(sampler, &sampler->schedule);
        sampler->held_since_ns = reef_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        atomic_signal_fence(memory_order_seq_cst);
        sampler->is_held = true;
        return true;
    }
    uint64_t held_ns = reef_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - sampler->held_since_ns;
    sampler->held_ns += held_ns;
    sampler->accounted_ns += held_ns;
    atomic_signal_fence(memory_order_seq_cst);
    sampler->is_held = false;
    run_timer(sampler);
    return true;
}

static struct sampler *find_sampler(void)
{
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next)
        if (!sampler->in_use)
            return sampler;
    struct sampler *sampler =
        mmap(NULL, sizeof *sampler, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sampler == MAP_FAILED)
        return NULL;
    sampler->signal_stack = reef_signal_stack_new();
    sampler->next = samplers;
    samplers = sampler;
    return sampler;
}

void reef_sampler_begin(const struct reef_thread *thread)
{
    reef_unwind_prepare_thread();
    if (!is_sampling)
        return;
    struct sampler *sampler = find_sampler();
    if (!sampler || !create_timer(sampler, thread->kernel_id)) {
        reef_count_loss(REEF_LOSS_THREAD_UNSAMPLED, 1);
        return;
    }
    uint64_t cpu_ns = reef_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    sampler->cpu_clock = thread->cpu_clock;
    sampler->is_new = thread->location != 0;
    sampler->accounted_ns = sampler->held_since_ns = cpu_ns;
    sampler->held_ns = 0;
    sampler->is_held = reef_sample_signal_is_blocked();
    sampler->schedule = (struct itimerspec){0};
    sampler->log.location = thread->location;
    sampler->log.sequence = sampler->stack.depth = 0;
    sampler->in_use = true;
    reef_signal_stack_use(sampler->signal_stack);
    own = sampler;
    if (!sampler->is_held)
        run_timer(sampler);
}

static void note_holds(const struct sampler *sampler, uint64_t cpu_ns)
{
    uint64_t held_ns = sampler->held_ns + (sampler->is_held ? cpu_ns - sampler->held_since_ns : 0);
    reef_count_loss(REEF_LOSS_SAMPLING_BLOCKED, held_ns >= NOTEWORTHY_HOLD_NS);
}

// The time since a thread's last sample is likeliest to have gone where that sample was. Not so once many
// samples are overdue: a thread that naps in step with the kernel's ticks can miss them all.
static void account_for_tail(struct sampler *sampler)
{
    enum { MOST_OVERDUE_NS = 40000000 };
    uint64_t tail_ns = sampler->is_held ? 0 : unaccounted_ns(sampler, reef_nanoseconds(sampler->cpu_clock));
    if (reef_window_turns % 2 == 1)
        excluded_ns += tail_ns;
    else if (tail_ns < 1000 || tail_ns > LONGEST_GUESS_NS ||
             tail_ns > 1000000000 / reef_settings.sample_rate + MOST_OVERDUE_NS)
        return;
    else if (sampler->stack.depth > 0 && sampler->modules_then == reef_modules_defined)
        reef_sample_log_add(&sampler->log, tail_ns / 1000, &sampler->stack);
    else if (leftover_ns + tail_ns <= LONGEST_GUESS_NS)
        leftover_ns += tail_ns;
}

void reef_sampler_end(void)
{
    struct sampler *sampler = own;
    if (!sampler)
        return;
    own = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    sampler->in_use = false;
    syscall(SYS_timer_delete, sampler->timer);
    reef_signal_stack_use(NULL);
    if (is_sampling)
        account_for_tail(sampler);
    reef_sample_log_flush(&sampler->log);
    note_holds(sampler, reef_nanoseconds(sampler->cpu_clock));
}

static void define_sampling(void)
{
    reef_define(REEF_DEFINE_SAMPLING, REEF_NUMBERS(reef_settings.sample_rate, excluded_ns), REEF_NO_TEXTS);
}

void reef_sampling_start(void)
{
    samplers = NULL;
    sampled_pid = getpid();
    leftover_ns = 0;
    reef_modules_start();
    reef_sample_logs_start();
    if (reef_settings.sample_rate == 0)
        return;
    is_sampling = reef_sample_signal_claim();
    end_is_unreported = !is_sampling;
    excluded_ns = reef_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    define_sampling();
}

void reef_sampling_give_up(void)
{
    if (getpid() != sampled_pid || !atomic_exchange(&is_sampling, false))
        return;
    end_is_unreported = true;
    for (const struct sampler *sampler = samplers; sampler; sampler = sampler->next)
        if (sampler->in_use)
            stop_timer(sampler, NULL);
    if (reef_lock_if_free()) {
        reef_count_loss(REEF_LOSS_SAMPLING_ENDED, atomic_exchange(&end_is_unreported, false));
        reef_unlock();
    }
}

void reef_sampling_finish(void)
{
    if (reef_settings.sample_rate == 0)
        return;
    if (atomic_exchange(&is_sampling, false) && own)
        account_for_tail(own);
    for (const struct sampler *sampler = samplers; sampler; sampler = sampler->next) {
        if (!sampler->in_use)
            continue;
        stop_timer(sampler, NULL);
        reef_sample_log_finish(&sampler->log);
        note_holds(sampler, reef_nanoseconds(sampler->cpu_clock));
    }
    reef_count_loss(REEF_LOSS_SAMPLING_ENDED, end_is_unreported);
    define_sampling();
}

void reef_sampling_forget_after_fork(void)
{
    own = NULL;
    is_sampling = false;
    reef_peek_forget_after_fork();
}
