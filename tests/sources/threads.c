// Joins threads in every way.
#include "tests/survival/scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (say("line %d failed", __LINE__), exit(1)))

static void *echo(void *argument)
{
    return argument;
}

static int answer(void *unused)
{
    (void)unused;
    return 42;
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static void await_main_thread_blocked(void)
{
    char path[64];
    char text[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", getpid());
    while (strtol(text, NULL, 10) != SYS_futex) {
        nap(5);
        FILE *file = fopen(path, "r");
        CHECK(file && fgets(text, sizeof text, file));
        fclose(file);
    }
}

static void *keep_joiner_waiting(void *argument)
{
    await_main_thread_blocked();
    nap(200);
    return argument;
}

static void *never_end(void *says_so)
{
    for (int i = 0; says_so && i < 10; i++)
        await_main_thread_blocked();
    if (says_so)
        say("ready");
    sleep_forever();
}

static void every_join(void)
{
    void *result;
    CHECK(pthread_join(start(keep_joiner_waiting, &result), &result) == 0 && result == &result);
    CHECK(pthread_timedjoin_np(start(echo, NULL), NULL, &(struct timespec){.tv_sec = time(NULL) + 100}) == 0);
    for (pthread_t thread = start(echo, NULL); pthread_tryjoin_np(thread, NULL) != 0;)
        nap(1);
    thrd_t c11_thread;
    int number;
    CHECK(thrd_create(&c11_thread, answer, NULL) == thrd_success &&
          thrd_join(c11_thread, &number) == thrd_success && number == 42);
    CHECK(pthread_timedjoin_np(start(never_end, NULL), NULL, &(struct timespec){.tv_sec = 1}) != 0);
}

static void *start_and_join(void *unused)
{
    for (long i = 0; i < scenario_number(); i++)
        CHECK(pthread_join(start(echo, NULL), NULL) == 0);
    return unused;
}

// libc gives a handle to one creator the moment that another has joined it.
static void reused_handles(void)
{
    pthread_t creators[3];
    for (int i = 0; i < 3; i++)
        creators[i] = start(start_and_join, NULL);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(creators[i], NULL) == 0);
}

static void hang(void)
{
    pthread_join(start(never_end, "say"), NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"every_join", every_join}, {"reused_handles", reused_handles}, {"hang", hang}, {NULL, NULL}};
    choose_scenario(scenarios, argc, argv)->play();
}
