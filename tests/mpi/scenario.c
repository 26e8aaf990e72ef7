#include "scenario.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank, next, previous;

static struct {
    const char *name;
    long count;
} calls[ROOM];
static pthread_mutex_t calls_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *account;

void count_call(const char *name)
{
    pthread_mutex_lock(&calls_lock);
    int i = 0;
    while (calls[i].name && strcmp(calls[i].name, name) != 0)
        i++;
    calls[i].name = name;
    calls[i].count++;
    pthread_mutex_unlock(&calls_lock);
}

void require(bool condition, const char *file, int line)
{
    if (condition)
        return;
    fprintf(stderr, "%s:%d: failed on rank %d\n", file, line, rank);
    exit(EXIT_FAILURE);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(account, format, arguments);
    va_end(arguments);
}

void note_message(int world_receiver, int tag, long long bytes)
{
    note("message %d %d %d %lld\n", rank, world_receiver, tag, bytes);
}

void wait_for(MPI_Request *request)
{
    CALL(Wait, request, MPI_STATUS_IGNORE);
}

static void run_in_world(void (*scenario)(void))
{
    int size;
    int provided = MPI_THREAD_MULTIPLE;
    if (scenario == threads)
        CALL(Init_thread, NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    else
        CALL(Init, NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    REQUIRE(size == RANKS && provided == MPI_THREAD_MULTIPLE);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    scenario();
    CALL(Finalize, );
}

static void (*scenario_named(const char *name))(void)
{
#define OFFER(scenario)               \
    if (strcmp(name, #scenario) == 0) \
    return scenario
    OFFER(point_to_point);
    OFFER(requests);
    OFFER(request_order);
    OFFER(freed_receive);
    OFFER(polls);
    OFFER(slow_polls);
    OFFER(collectives);
    OFFER(neighbours);
    OFFER(communicators);
    OFFER(failures);
    OFFER(aborting_handler);
    OFFER(one_sided);
    OFFER(files);
    OFFER(threads);
#ifdef HAS_MPI_4
    OFFER(mpi_4);
    OFFER(wildcard_exchange);
    OFFER(session);
#endif
    fprintf(stderr, "no scenario is named %s\n", name);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    char *notes;
    size_t length;
    account = open_memstream(&notes, &length);
    if (strcmp(name, "session") == 0)
        scenario_named(name)();
    else
        run_in_world(scenario_named(name));
    for (int i = 0; calls[i].name; i++)
        note("calls %s %ld\n", calls[i].name, calls[i].count);
    fclose(account);

    char path[32];
    snprintf(path, sizeof path, "account.%d", rank);
    FILE *file = fopen(path, "w");
    return file && fputs(notes, file) >= 0 && fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
