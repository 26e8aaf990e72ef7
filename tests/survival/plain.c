// Programs without MPI.
#include "scenario.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void burn(long milliseconds)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void *burn_300_ms(void *unused)
{
    burn(300);
    return unused;
}

static void *nap_400_ms(void *unused)
{
    nap(400);
    return unused;
}

static void run_thread(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
}

// The memory is given back, so only a true peak shows it.
static void use_resources(void)
{
    size_t size = 200 << 20;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(memset(memory, 1, size), size);
    run_thread(burn_300_ms);
    run_thread(nap_400_ms);
}

static void *do_nothing(void *unused)
{
    return unused;
}

// As a daemon does: the files that it opens afterwards must become 0, 1 and 2.
static void close_everything(void)
{
    closefrom(0);
    run_thread(do_nothing);
    for (int expected = 0; expected < 4; expected++)
        if (open("/dev/null", O_RDWR) != expected)
            exit(1);
}

static pthread_barrier_t all_started;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&all_started);
    return unused;
}

static void start_crowd(void)
{
    enum { CROWD = 100 };
    pthread_t threads[CROWD];
    pthread_barrier_init(&all_started, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        pthread_create(&threads[i], NULL, wait_for_all, NULL);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

// Whatever we do at a thread's start and end must fit on the smallest stack.
static void start_small_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        exit(1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"use_resources", use_resources},
        {"close_everything", close_everything},
        {"small_stack", start_small_thread},
        {"crowd", start_crowd},
        {NULL, NULL},
    };
    choose_scenario(scenarios, argc, argv)->play();
    return 0;
}
