#include "tracer/cpu/threads.h"

#include "tracer/core/map.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/store.h"

#include <stdlib.h>
#include <threads.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

struct start {
    void *(*routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
    uint32_t location;
    bool is_noted;
};

// libc reuses handles, so those of threads that are never joined do not pile up.
struct joinable {
    uint64_t handle;
    uint32_t location;
};

static uint32_t threads_comm;
static struct reef_map joinables;

void reef_thread_events_start(void)
{
    threads_comm = REEF_NONE;
    joinables = (struct reef_map){0};
}

// OTF2 pairs a thread's records by a number, for which its location serves. The record is tentative.
static uint64_t offer_record(struct reef_thread *thread, enum reef_record type, uint32_t location)
{
    if (!reef_writing_begin())
        return 0;
    struct reef_pen pen = reef_thread_pen(thread, reef_ticks());
    reef_pen_commit(&pen);
    REEF_WRITE(&pen, type, threads_comm, location);
    reef_pen_offer(&pen);
    reef_writing_end();
    return reef_pen_fill(&pen);
}

// Keeps the record that was offered last, or takes it back, unless others have followed it.
static void settle_record(struct reef_thread *thread, uint64_t fill, bool keep)
{
    struct reef_block *block = thread->buffer.block;
    if (!reef_writing_begin())
        return;
    if (reef_block_fill(block) == fill) {
        struct reef_pen pen = keep ? reef_pen_open(block) : reef_pen_rewind(block, block->committed);
        reef_pen_commit(&pen);
    }
    reef_writing_end();
}

// The creator and the new thread both come here. The first notes the handle, before anybody can join it, and
// before the thread can free the memory that holds it. The second frees the start.
static void note_handle(struct start *start, const pthread_t *handle)
{
    reef_lock();
    if (start->is_noted) {
        free(start);
    } else {
        start->is_noted = true;
        struct joinable *joinable = reef_map_ensure(&joinables, (uint64_t)*handle, sizeof *joinable);
        if (joinable)
            joinable->location = start->location;
    }
    reef_unlock();
}

static struct start take_start(struct start *planned)
{
    struct start start = {planned->routine, planned->c11_routine, planned->argument, planned->location,
                          false};
    struct reef_thread *thread = reef_process_is_traced() ? reef_thread_attach_as(start.location) : NULL;
    if (thread)
        settle_record(thread, offer_record(thread, REEF_THREAD_BEGIN, start.location), true);
    note_handle(planned, &(pthread_t){pthread_self()});
    reef_threads_count(-1);
    return start;
}

REEF_CANCELLABLE static void *begin_thread(void *planned)
{
    struct start start = take_start(planned);
    return start.routine(start.argument);
}

REEF_CANCELLABLE static int begin_c11_thread(void *planned)
{
    struct start start = take_start(planned);
    return start.c11_routine(start.argument);
}

struct creation {
    struct start *start; // NULL if the thread is not followed
    struct reef_thread *creator;
    uint64_t offered_fill;
};

static struct creation begin_creation(struct start wanted)
{
    // An allocator may start its threads from within one of our own calls to malloc.
    struct creation creation = {
        .creator = reef_on_own_business || reef_lock_is_mine() ? NULL : reef_thread_attach()};
    if (!creation.creator)
        return creation;
    reef_lock();
    creation.start = malloc(sizeof wanted);
    wanted.location = creation.start ? reef_new_location() : REEF_NONE;
    if (threads_comm == REEF_NONE)
        threads_comm = reef_define_comm(REEF_COMM_THREADS, REEF_NONE, 0, REEF_NONE, REEF_NONE);
    reef_unlock();
    if (creation.start) {
        *creation.start = wanted;
        creation.offered_fill = offer_record(creation.creator, REEF_THREAD_CREATE, wanted.location);
        reef_threads_count(+1);
    }
    return creation;
}

static void end_creation(const struct creation *creation, const pthread_t *handle, bool succeeded)
{
    if (succeeded) {
        note_handle(creation->start, handle);
    } else {
        reef_threads_count(-1);
        free(creation->start);
    }
    settle_record(creation->creator, creation->offered_fill, succeeded);
}

uint32_t reef_location_of_handle(pthread_t handle)
{
    reef_lock();
    const struct joinable *joinable = reef_map_find(&joinables, (uint64_t)handle);
    uint32_t location = joinable ? joinable->location : REEF_NONE;
    reef_unlock();
    return location;
}

void reef_thread_joined(pthread_t handle, uint32_t location)
{
    reef_lock();
    struct joinable *joinable = reef_map_find(&joinables, (uint64_t)handle);
    if (joinable && joinable->location == location) {
        reef_map_remove(&joinables, (uint64_t)handle);
        free(joinable);
    }
    reef_define(REEF_DEFINE_THREAD_JOINED, REEF_NUMBERS(location), REEF_NO_TEXTS);
    reef_unlock();
    settle_record(reef_self, offer_record(reef_self, REEF_THREAD_WAIT, location), true);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                               void *argument)
{
    static void *_Atomic next;
    create_function *create = (create_function *)reef_next_symbol(&next, "pthread_create");
    struct creation creation = begin_creation((struct start){.routine = routine, .argument = argument});
    if (!creation.start)
        return create(handle, attributes, routine, argument);
    int result = create(handle, attributes, begin_thread, creation.start);
    end_creation(&creation, handle, result == 0);
    return result;
}

// glibc starts these past pthread_create.
REEF_EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    static void *_Atomic next;
    __typeof__(&thrd_create) create = (__typeof__(&thrd_create))reef_next_symbol(&next, "thrd_create");
    struct creation creation = begin_creation((struct start){.c11_routine = routine, .argument = argument});
    if (!creation.start)
        return create(handle, routine, argument);
    int result = create(handle, begin_c11_thread, creation.start);
    end_creation(&creation, handle, result == thrd_success);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
