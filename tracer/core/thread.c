#include "tracer/core/thread.h"

#include "tracer/core/background.h"
#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/cpu/sampler.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// With timestamps this few clock reads apart, compressing them well would take several percent of the time.
enum { HURRY_CLOCK_READS = 16 };

REEF_THREAD_LOCAL struct reef_thread *reef_self;
REEF_THREAD_LOCAL bool reef_on_own_business;
static REEF_THREAD_LOCAL bool is_untraceable;

static pthread_key_t end_of_thread;
static struct reef_thread *recorders;
static _Atomic uint32_t locations;
static atomic_int living_threads;

uint32_t reef_new_location(void)
{
    return locations++;
}

const struct reef_thread *reef_recorders(void)
{
    return recorders;
}

// A process whose main thread has left ends with its last thread, which must not be ours.
void reef_threads_count(int change)
{
    if (atomic_fetch_add(&living_threads, change) + change == 0)
        reef_background_stop();
}

static void define_end(const struct reef_thread *thread)
{
    reef_define(REEF_DEFINE_THREAD_END,
                REEF_NUMBERS(thread->location, reef_ticks(), reef_nanoseconds(thread->cpu_clock)),
                REEF_NO_TEXTS);
}

static void end_thread(void *recorder)
{
    struct reef_thread *thread = recorder;
    if (thread != reef_self)
        return;
    // Wait one round, for the destructors of other keys may still call MPI or CUDA.
    if (!thread->may_end) {
        thread->may_end = true;
        pthread_setspecific(end_of_thread, thread);
        return;
    }
    reef_lock();
    reef_sampler_end();
    reef_store_block(NULL, thread->buffer.block, NULL, NULL);
    reef_block_retire(thread->buffer.block);
    define_end(thread);
    thread->in_use = false;
    reef_self = NULL;
    reef_unlock();
    reef_threads_count(-1);
}

void reef_threads_start(void)
{
    recorders = NULL;
    locations = 0;
    living_threads = 0;
    is_untraceable = false;
    pthread_key_create(&end_of_thread, end_thread);
}

static struct reef_thread *find_recorder(void)
{
    for (struct reef_thread *thread = recorders; thread; thread = thread->next)
        if (!thread->in_use)
            return thread;
    struct reef_thread *thread = mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (thread == MAP_FAILED)
        return NULL;
    if (!reef_buffers_add(&thread->buffer)) {
        munmap(thread, sizeof *thread);
        return NULL;
    }
    thread->compressor.hurry_ticks = reef_clock_reads_ticks * HURRY_CLOCK_READS / REEF_TIMED_CLOCK_READS;
    thread->next = recorders;
    return recorders = thread;
}

struct reef_thread *reef_thread_attach_as(uint32_t location)
{
    reef_lock();
    struct reef_thread *thread = find_recorder();
    if (thread) {
        thread->in_use = true;
        thread->may_end = false;
        thread->location = location;
        thread->depth = thread->sequence = thread->window_turns = thread->mpi_window_turns = 0;
        thread->kernel_id = (uint32_t)syscall(SYS_gettid);
        pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
        reef_define(REEF_DEFINE_THREAD, REEF_NUMBERS(location, thread->kernel_id), REEF_NO_TEXTS);
        reef_block_start(thread->buffer.block, location, REEF_SOURCE_INLINE, 0, reef_ticks(), NULL, 0);
        pthread_setspecific(end_of_thread, thread);
        reef_threads_count(+1);
        reef_sampler_begin(thread);
    } else {
        is_untraceable = true;
        reef_count_loss(REEF_LOSS_THREAD_UNTRACED, 1);
    }
    reef_self = thread;
    reef_unlock();
    return thread;
}

struct reef_thread *reef_thread_attach(void)
{
    if (!reef_self && !is_untraceable && !reef_on_own_business && reef_process_is_traced() && !reef_self)
        reef_thread_attach_as(reef_new_location());
    return reef_self;
}

struct reef_thread *reef_side_lane_new(enum reef_location_kind kind)
{
    reef_lock();
    struct reef_thread *lane = find_recorder();
    if (lane) {
        lane->in_use = lane->is_side_lane = true;
        lane->location = reef_new_location();
        lane->depth = lane->sequence = lane->kernel_id = 0;
        reef_define(REEF_DEFINE_SIDE_LANE, REEF_NUMBERS(lane->location, kind), REEF_NO_TEXTS);
        reef_block_start(lane->buffer.block, lane->location, REEF_SOURCE_INLINE, 0, reef_ticks(), NULL, 0);
    }
    reef_unlock();
    return lane;
}

struct restart {
    struct reef_thread *thread;
    uint64_t ticks;
};

static void restart_block(struct reef_block *block, void *context)
{
    const struct restart *restart = context;
    struct reef_thread *thread = restart->thread;
    thread->sequence += reef_fill_events(reef_block_fill(block)) > 0;
    reef_block_start(block, thread->location, REEF_SOURCE_INLINE, thread->sequence, restart->ticks,
                     thread->open_regions, thread->depth);
}

uint64_t reef_thread_make_room(struct reef_thread *thread, struct reef_block *block, uint64_t ticks,
                               size_t room)
{
    // Two cores' counters may differ by a hair.
    if (ticks < block->last_ticks)
        ticks = block->last_ticks;
    struct reef_pen pen = reef_pen_open(block);
    bool is_full = !reef_pen_has_room(&pen, room);
    if (!is_full && reef_pen_can_stamp(&pen, ticks))
        return ticks;
    if (block == &thread->discard) {
        reef_block_start(block, 0, REEF_SOURCE_INLINE, 0, ticks, NULL, 0);
        return ticks;
    }

    reef_store_block(is_full ? &thread->compressor : NULL, block, restart_block,
                     &(struct restart){thread, ticks});
    if (!is_full)
        return ticks;
    // Mark our pause, so that nobody blames the program for it.
    uint64_t resumed = reef_ticks();
    pen = reef_pen_open(block);
    REEF_WRITE(&pen, REEF_BUFFER_FLUSH, resumed);
    reef_pen_commit(&pen);
    bool between_calls = room == REEF_ROOM_FOR_A_CALL;
    return between_calls && reef_pen_can_stamp(&pen, resumed) ? resumed : ticks;
}

void reef_threads_finish(void)
{
    static struct reef_block copy;
    for (struct reef_thread *thread = recorders; thread; thread = thread->next) {
        if (!thread->in_use)
            continue;
        if (reef_block_snapshot(thread->buffer.block, &copy))
            reef_store_block(NULL, &copy, NULL, NULL);
        if (!thread->is_side_lane)
            define_end(thread);
    }
}

void reef_threads_forget_after_fork(void)
{
    // The fork may have come from within one of our wrappers, which still holds a pen.
    if (reef_self)
        reef_buffer_disown(&reef_self->buffer);
    reef_self = NULL;
    pthread_key_delete(end_of_thread);
}
