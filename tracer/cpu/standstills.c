#include "tracer/cpu/standstills.h"

#include "archive/identity.h"
#include "archive/sample_format.h"
#include "tracer/core/map.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/cpu/unwind.h"

#include <stdio.h>
#include <stdlib.h>

// Each note makes the next one of its thread wait longer, so that they stay few in a job of any length.
#define PATIENCE_NS 1500000000ULL
#define MORE_PATIENCE_NS 100000000ULL
// A thread that uses less than this part of the time is at rest, though it may wake to look at something.
enum { RESTING_SHARE = 50, DEEPEST_NOTE = 64, HEAD_NUMBERS = 4 };

// One for each recorder.
struct watch {
    uint64_t key;
    uint32_t location;
    uint64_t progress;
    uint64_t cpu_ns;
    bool is_busy;
    uint64_t since_ns; // of that state
    uint64_t since_ticks;
    enum reef_standstill noted;
    uint64_t noted_cpu_ns;
    uint64_t noted_stack; // its hash
    uint64_t looked_ns;
    uint64_t patience_ns;
};

static struct reef_map watches;
static uint64_t last_round_ns;
static uint64_t last_progress_ns;

static void note(struct watch *watch, enum reef_standstill standstill, const uintptr_t *addresses,
                 unsigned depth)
{
    uint64_t numbers[HEAD_NUMBERS + DEEPEST_NOTE] = {watch->location, reef_ticks(), watch->since_ticks,
                                                     standstill};
    for (unsigned i = 0; i < depth; i++)
        numbers[HEAD_NUMBERS + i] = addresses[i];
    reef_define(REEF_DEFINE_STANDSTILL, numbers, HEAD_NUMBERS + depth, REEF_NO_TEXTS);
    watch->noted = standstill;
    watch->patience_ns += MORE_PATIENCE_NS;
}

// The kernel ends this file with the stack pointer and the pc of a thread that is not running.
static unsigned read_stack(const struct reef_thread *thread, uintptr_t *addresses)
{
    char path[64];
    char text[256];
    snprintf(path, sizeof path, "/proc/self/task/%u/syscall", thread->kernel_id);
    reef_read_small_file(path, text, sizeof text);
    char *pc = strrchr(text, ' ');
    const char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp)
        return 0;
    // The pc is past the system call, which may be a function's last instruction.
    return reef_unwind_other(strtoull(pc, NULL, 16) - 1, strtoull(sp, NULL, 16), addresses, DEEPEST_NOTE);
}

static void note_resting(struct watch *watch, const struct reef_thread *thread, uint64_t now_ns)
{
    uintptr_t addresses[DEEPEST_NOTE];
    unsigned depth = read_stack(thread, addresses);
    if (depth == 0 || reef_nanoseconds(thread->cpu_clock) != watch->cpu_ns)
        return;
    uint64_t hash = reef_hash(addresses, depth * sizeof *addresses);
    if (watch->noted != REEF_STANDSTILL_BLOCKED || hash != watch->noted_stack) {
        if (watch->noted == REEF_STANDSTILL_BLOCKED)
            watch->since_ticks = reef_ticks();
        note(watch, REEF_STANDSTILL_BLOCKED, addresses, depth);
    }
    watch->noted_stack = hash;
    watch->noted_cpu_ns = watch->cpu_ns;
    watch->looked_ns = now_ns;
}

static void follow(struct watch *watch, const struct reef_thread *thread, uint64_t now_ns)
{
    const struct reef_block *block = thread->buffer.block;
    uint64_t progress = reef_block_fill(block) ^ (uint64_t)block->generation << 48;
    uint64_t cpu_ns = reef_nanoseconds(thread->cpu_clock);
    if (watch->location != thread->location || watch->patience_ns == 0)
        *watch = (struct watch){.key = watch->key, .location = thread->location, .patience_ns = PATIENCE_NS};
    bool is_busy = cpu_ns - watch->cpu_ns > (now_ns - last_round_ns) / RESTING_SHARE;
    if (progress != watch->progress)
        last_progress_ns = now_ns;
    if (progress != watch->progress || is_busy != watch->is_busy) {
        // An event tells the reader by itself that a note is out of date.
        if (watch->noted != REEF_STANDSTILL_OVER && progress == watch->progress)
            note(watch, REEF_STANDSTILL_OVER, NULL, 0);
        watch->noted = REEF_STANDSTILL_OVER;
        watch->since_ns = now_ns;
        watch->since_ticks = reef_ticks();
    }
    watch->progress = progress;
    watch->is_busy = is_busy;
    watch->cpu_ns = cpu_ns;
}

static void note_if_still(struct watch *watch, const struct reef_thread *thread, uint64_t now_ns)
{
    bool is_quiet = now_ns - last_progress_ns >= watch->patience_ns && reef_window_turns % 2 == 0;
    bool is_settled = now_ns - watch->since_ns >= watch->patience_ns / 2;
    if (watch->noted == REEF_STANDSTILL_BLOCKED) {
        if (watch->cpu_ns != watch->noted_cpu_ns && now_ns - watch->looked_ns >= watch->patience_ns)
            note_resting(watch, thread, now_ns);
    } else if (watch->noted == REEF_STANDSTILL_OVER && is_quiet && is_settled) {
        if (watch->is_busy)
            note(watch, REEF_STANDSTILL_BUSY, NULL, 0);
        else
            note_resting(watch, thread, now_ns);
    }
}

static void for_each_thread(void (*visit)(struct watch *, const struct reef_thread *, uint64_t),
                            uint64_t now_ns)
{
    for (const struct reef_thread *thread = reef_recorders(); thread; thread = thread->next) {
        struct watch *watch = thread->in_use && !thread->is_side_lane
                                  ? reef_map_ensure(&watches, (uintptr_t)thread, sizeof *watch)
                                  : NULL;
        if (watch)
            visit(watch, thread, now_ns);
    }
}

void reef_watch_for_standstills(uint64_t now_ns)
{
    reef_lock();
    for_each_thread(follow, now_ns);
    for_each_thread(note_if_still, now_ns);
    last_round_ns = now_ns;
    reef_unlock();
}
