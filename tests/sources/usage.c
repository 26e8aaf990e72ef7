// Uses known amounts of CPU time and memory, and sleeps a known number of times.
#include "tests/survival/scenario.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 20000, NAPS = 50, CPU_MS = 300 };

static void *compute(void *unused)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < CPU_MS) {
        for (volatile int i = 0; i < 100000;)
            i = i + 1;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

static void *compute_with_memory(void *unused)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    nap(250);
    compute(NULL);
    munmap(memory, PAGES * page);
    return unused;
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void alone(void)
{
    compute_with_memory(NULL);
    for (int i = 0; i < NAPS; i++)
        nap(1);
    say("%d threads, descriptor %d", count_threads(), open("/dev/null", O_RDONLY));
}

static void on_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, compute_with_memory, NULL);
    pthread_join(thread, NULL);
}

// As a daemon does, and then with a file of its own under each of the numbers.
static void replace_descriptors(void)
{
    int file = open("own", O_RDWR | O_CREAT, 0666);
    if (write(file, "1 2 3 4 5 6 7 8 9", 17) != 17 || lseek(file, 0, SEEK_SET) != 0)
        exit(1);
    for (int descriptor = file + 1; descriptor < 1000; descriptor++)
        dup2(file, descriptor);
    compute(NULL);
    say("at %ld", (long)lseek(file, 0, SEEK_CUR));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"alone", alone},
                                                {"on_thread", on_thread},
                                                {"replace_descriptors", replace_descriptors},
                                                {NULL, NULL}};
    choose_scenario(scenarios, argc, argv)->play();
}
