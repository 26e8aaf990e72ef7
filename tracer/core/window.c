#include "tracer/core/window.h"

#include "tracer/core/process.h"
#include "tracer/core/reentry.h"

#include <fnmatch.h>
#include <otf2/OTF2_Events.h>
#include <stdio.h>

// Late events are under a second old, so only the latest turns matter.
enum { REMEMBERED_TURNS = 4096 };

_Atomic uint32_t reef_window_turns;

static uint64_t turn_ticks[REMEMBERED_TURNS];
static uint64_t opens_ns;
static uint64_t closes_ns;
static bool is_paused;
static bool is_due;

static void update(void)
{
    bool is_off = is_paused || !is_due;
    if (is_off != (reef_window_turns % 2 == 1)) {
        turn_ticks[reef_window_turns % REMEMBERED_TURNS] = reef_ticks();
        reef_window_turns++;
    }
}

void reef_window_start(void)
{
    reef_window_turns = 0;
    is_paused = reef_settings.paused;
    opens_ns = reef_nanoseconds(CLOCK_MONOTONIC) + reef_settings.delay_ns;
    closes_ns = reef_settings.duration_ns ? opens_ns + reef_settings.duration_ns : UINT64_MAX;
    reef_window_follow_clock();
}

void reef_window_pause(bool paused)
{
    reef_lock();
    is_paused = paused;
    update();
    reef_unlock();
}

uint64_t reef_window_follow_clock(void)
{
    reef_lock();
    uint64_t now = reef_nanoseconds(CLOCK_MONOTONIC);
    is_due = opens_ns <= now && now < closes_ns;
    update();
    reef_unlock();
    return now < opens_ns ? opens_ns : now < closes_ns ? closes_ns : UINT64_MAX;
}

bool reef_window_was_open(uint64_t ticks)
{
    uint32_t turns = reef_window_turns;
    uint32_t oldest = turns > REMEMBERED_TURNS ? turns - REMEMBERED_TURNS : 0;
    while (turns > oldest && turn_ticks[(turns - 1) % REMEMBERED_TURNS] > ticks)
        turns--;
    return turns % 2 == 0;
}

void reef_window_note(struct reef_thread *thread)
{
    uint32_t turns = reef_window_turns;
    bool changed = (turns - thread->window_turns) % 2 == 1;
    thread->window_turns = turns;
    if (!changed)
        return;
    bool is_outermost = reef_writing_begin();
    struct reef_pen pen = reef_thread_pen(thread, turn_ticks[(turns - 1) % REMEMBERED_TURNS]);
    REEF_WRITE(&pen, REEF_MEASUREMENT_ON_OFF, turns % 2 ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON);
    reef_pen_commit(&pen);
    if (is_outermost)
        reef_writing_end();
}

bool reef_is_skipped(const char *call)
{
    for (const char *rest = reef_settings.skip; rest && *(rest += strspn(rest, ", "));) {
        char pattern[256];
        size_t length = strcspn(rest, ", ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, rest);
        if (fnmatch(pattern, call, 0) == 0)
            return true;
        rest += length;
    }
    return false;
}
