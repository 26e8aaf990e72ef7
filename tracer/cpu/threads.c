#include "tracer/cpu/threads.h"

#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/core/thread.h"

#include <stdlib.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

struct start {
    void *(*routine)(void *);
    void *argument;
    uint32_t location;
};

static uint32_t threads_comm;

void reef_thread_events_start(void)
{
    threads_comm = REEF_NONE;
}

// OTF2 pairs ThreadCreate and ThreadBegin by a number, for which the new thread's location serves.
static struct reef_pen write_thread_record(struct reef_thread *thread, enum reef_record type,
                                           uint32_t location)
{
    struct reef_pen pen = reef_pen_open(thread->buffer.block);
    reef_thread_stamp(thread, &pen, reef_ticks(), REEF_BLOCK_MARGIN);
    reef_pen_commit(&pen);
    REEF_WRITE(&pen, type, threads_comm, location);
    return pen;
}

static void *begin_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    struct reef_thread *thread = reef_process_is_traced() ? reef_thread_attach_as(start.location) : NULL;
    if (thread) {
        struct reef_pen pen = write_thread_record(thread, REEF_THREAD_BEGIN, start.location);
        reef_pen_commit(&pen);
    }
    reef_threads_count(-1);
    return start.routine(start.argument);
}

static struct start *plan_start(void *(*routine)(void *), void *argument)
{
    reef_lock();
    struct start *start = malloc(sizeof *start);
    if (start)
        *start = (struct start){routine, argument, reef_new_location()};
    if (threads_comm == REEF_NONE)
        threads_comm = reef_define_comm(REEF_COMM_THREADS, REEF_NONE, 0, REEF_NONE, REEF_NONE);
    reef_unlock();
    return start;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                               void *argument)
{
    static void *_Atomic next;
    create_function *create = (create_function *)reef_next_symbol(&next, "pthread_create");
    // An allocator may start its threads from within one of our own calls to malloc.
    struct reef_thread *creator = reef_on_own_business || reef_lock_is_mine() ? NULL : reef_thread_attach();
    struct start *start = creator ? plan_start(routine, argument) : NULL;
    if (!start)
        return create(handle, attributes, routine, argument);

    struct reef_pen pen = write_thread_record(creator, REEF_THREAD_CREATE, start->location);
    reef_pen_offer(&pen);
    reef_threads_count(+1);
    int result = create(handle, attributes, begin_thread, start);
    if (result != 0) {
        reef_threads_count(-1);
        free(start);
        if (reef_block_fill(pen.block) == reef_pen_fill(&pen))
            reef_pen_rewind(pen.block, pen.block->committed);
    }
    return result;
}
