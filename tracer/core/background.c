#include "tracer/core/background.h"

#include "tracer/core/thread.h"

#include <signal.h>

static atomic_bool has_started;
static atomic_bool stopping;

static void *run(void *argument)
{
    reef_chore *chore = (reef_chore *)argument;
    reef_on_own_business = true;
    pthread_setname_np(pthread_self(), "reeftrace");
    while (!stopping) {
        uint64_t due = chore(reef_nanoseconds(CLOCK_MONOTONIC));
        struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
    return NULL;
}

bool reef_background_start(reef_chore *chore)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool was_own_business = reef_on_own_business;
    reef_on_own_business = true;
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run, (void *)chore) == 0;
    reef_on_own_business = was_own_business;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
        has_started = true;
    }
    return started;
}

bool reef_background_has_started(void)
{
    return has_started;
}

void reef_background_stop(void)
{
    stopping = true;
}
