#include "tracer/cpu/upkeep.h"

#include "tracer/core/background.h"
#include "tracer/core/status.h"
#include "tracer/core/window.h"
#include "tracer/cpu/usage.h"

#include <sys/param.h>

#define INTERVAL_NS 250000000ULL

void reef_upkeep_without_thread(void)
{
    static _Atomic uint64_t due_ns;
    if (reef_background_has_started())
        return;
    uint64_t now_ns = reef_nanoseconds(CLOCK_MONOTONIC);
    if (now_ns < due_ns || !reef_lock_if_free())
        return;
    uint64_t window_ns = reef_window_follow_clock();
    reef_usage_follow_clock(now_ns);
    reef_status_publish();
    due_ns = MIN(MIN(window_ns, reef_buffers_follow_clock(now_ns)), now_ns + INTERVAL_NS);
    reef_unlock();
}
