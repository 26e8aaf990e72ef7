#include "tracer/core/process.h"

#include "tracer/core/background.h"
#include "tracer/core/cancellation.h"
#include "tracer/core/identity.h"
#include "tracer/core/loss.h"
#include "tracer/core/setup.h"
#include "tracer/core/spokesman.h"
#include "tracer/core/status.h"
#include "tracer/core/store.h"
#include "tracer/core/window.h"
#include "tracer/cpu/sampler.h"
#include "tracer/cpu/signals.h"
#include "tracer/cpu/standstills.h"
#include "tracer/cpu/threads.h"
#include "tracer/cpu/usage.h"
#include "tracer/cuda/injection.h"
#include "tracer/io/files.h"
#include "tracer/io/wrappers.h"
#include "tracer/mpi/dispatch.h"
#include "tracer/openmp/runtimes.h"
#include "tracer/regions/kokkos.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define HEARTBEAT_NS 500000000ULL
#define FIRST_RECORD_NS 10000000000ULL

struct reef_settings reef_settings;
uint32_t reef_trace_epoch;

static _Atomic enum { UNSTARTED, STARTING, TRACED, UNTRACED, FORKED } state;
static pid_t traced_pid;
static bool is_engaged;
static uint64_t started_ns;

// A child of vfork shares our memory, and gets no fork handler.
static bool is_traced_here(void)
{
    return state == TRACED && getpid() == traced_pid;
}

static void finish(int status, void *unused)
{
    (void)unused;
    if (!is_traced_here())
        return;
    if (reef_lock_is_mine()) {
        reef_process_ends_abruptly(REEF_STAGE_EXITED, status & 0xff);
        return;
    }
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    reef_background_stop();
    reef_mpi_process_ends();
    reef_cuda_process_ends();
    reef_setup_record_libraries();
    reef_usage_finish();
    reef_lock();
    reef_sampling_finish();
    reef_threads_finish();
    reef_flush_losses();
    reef_status_measure_memory();
    reef_status_end(REEF_STAGE_EXITED, status & 0xff);
    // On a full disk the live file, whose room was reserved, is all that can tell of the end.
    bool recorded = reef_status_record();
    if (!recorded)
        reef_buffers_leave_node();
    reef_buffers_close(recorded);
    reef_store_close();
    state = UNTRACED;
    reef_unlock();
    reef_spokesman_close();
    reef_allow_cancellation(cancellation);
}

void reef_process_ends_abruptly(enum reef_stage ending, int code)
{
    if (!is_traced_here())
        return;
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    reef_status_end(ending, code);
    reef_cuda_process_dies(ending != REEF_STAGE_EXITED);
    reef_buffers_leave_node();
    reef_spokesman_close();
    reef_allow_cancellation(cancellation);
}

static void forget_parent(void)
{
    int saved_errno = errno;
    struct reef_cancellation cancellation = reef_hold_off_cancellation();
    reef_lock_reset_after_fork();
    reef_spokesman_forget_after_fork();
    if (state == TRACED) {
        // The child of a process that uses MPI or CUDA can use neither.
        state = is_engaged ? UNTRACED : FORKED;
        reef_sampling_forget_after_fork();
        reef_threads_forget_after_fork();
        reef_usage_forget_after_fork();
        reef_buffers_close(false);
        reef_store_close();
    }
    errno = saved_errno;
    reef_allow_cancellation(cancellation);
}

static bool open_files(void)
{
    char stem[PATH_MAX];
    if (!reef_identity_place(stem))
        return false;
    if (!reef_store_open(stem)) {
        reef_warn_once("%s: cannot create the trace's files: %s; this process runs untraced", stem,
                       strerror(errno));
        return false;
    }
    traced_pid = getpid();
    reef_trace_epoch++;
    started_ns = reef_nanoseconds(CLOCK_MONOTONIC);
    reef_forget_losses();
    reef_status_start();
    reef_buffers_open(stem);
    reef_identity_define();
    reef_status_record();
    reef_setup_record();
    reef_threads_start();
    reef_files_start();
    reef_thread_events_start();
    reef_window_start();
    reef_sampling_start();
    reef_thread_attach_as(reef_new_location());
    // A second reading of the clocks gives their rate, should the process be killed at once.
    reef_status_publish();
    reef_buffers_follow_clock(started_ns);
    return true;
}

static void start(void)
{
    reef_lock();
    if (state == UNSTARTED) {
        state = STARTING;
        reef_choose_clock();
        bool traced = reef_identity_start() && open_files();
        if (traced) {
            // Unlike atexit, on_exit is tied to no library, so it runs after every destructor.
            on_exit(finish, NULL);
            pthread_atfork(NULL, NULL, forget_parent);
            reef_cuda_prepare();
            reef_kokkos_prepare();
        }
        state = traced ? TRACED : UNTRACED;
        reef_usage_start();
    }
    reef_unlock();
}

__attribute__((constructor)) static void start_with_program(void)
{
    reef_signals_resolve();
    reef_io_resolve();
    reef_gomp_resolve();
    start();
}

bool reef_process_is_traced(void)
{
    if (state == UNSTARTED || state == STARTING)
        start();
    return state == TRACED;
}

// The heartbeat tells when a killed or hanging process was last alive. What is appended to the
// definitions comes ever more rarely, so that they stay small in a job of any length.
static uint64_t keep_trace_current(uint64_t now_ns)
{
    static uint64_t record_due_ns;
    static uint64_t losses_due_ns;
    uint64_t age_ns = now_ns - started_ns;
    if (now_ns >= record_due_ns) {
        record_due_ns = now_ns + FIRST_RECORD_NS + age_ns / 8;
        reef_status_record();
    }
    if (now_ns >= losses_due_ns) {
        losses_due_ns = now_ns + HEARTBEAT_NS + age_ns / 4;
        reef_flush_losses();
    }
    reef_watch_for_standstills(now_ns);
    reef_status_publish();
    uint64_t window_ns = reef_window_follow_clock();
    uint64_t usage_ns = reef_usage_follow_clock(now_ns);
    uint64_t mirror_ns = reef_buffers_follow_clock(now_ns);
    return MIN(MIN(window_ns, usage_ns), MIN(mirror_ns, now_ns + HEARTBEAT_NS));
}

bool reef_process_engage(enum reef_stage stage)
{
    reef_process_is_traced();
    reef_lock();
    if (state == FORKED) {
        state = STARTING;
        state = open_files() ? TRACED : UNTRACED;
        reef_usage_start();
    }
    if (state == TRACED) {
        reef_status_reach(stage);
        reef_setup_record();
        if (!is_engaged) {
            is_engaged = true;
            reef_window_follow_clock();
            reef_signals_watch();
            if (!reef_background_start(keep_trace_current))
                reef_note_unavailable("no_background",
                                      "no background thread: if killed, the trace ends early");
        }
    }
    reef_unlock();
    return state == TRACED;
}
