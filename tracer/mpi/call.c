#include "tracer/mpi/call.h"

#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/mpi/unrecorded.h"

#include <stdlib.h>

_Atomic uint32_t reef_mpi_regions[REEF_MPI_CALLS];

static atomic_bool is_skipped[REEF_MPI_CALLS];

static const OTF2_RegionRole roles[REEF_MPI_CALLS] = {
#define EACH(name, role, ...) OTF2_REGION_ROLE_##role,
#include "tracer/mpi/each_call.def"
};

static bool starts_mpi(enum reef_mpi_call id)
{
    return id == REEF_CALL_Init || id == REEF_CALL_Init_thread || id == REEF_CALL_Session_init;
}

static void set_up(struct reef_thread *thread, enum reef_mpi_call id)
{
    reef_lock();
    if (!thread->mpi)
        thread->mpi = calloc(1, sizeof(struct reef_mpi_thread));
    is_skipped[id] = reef_is_skipped(reef_mpi_names[id]);
    if (!is_skipped[id] && !reef_mpi_regions[id])
        reef_mpi_regions[id] =
            1 + reef_define_region(reef_mpi_names[id], REEF_FILE_MPI, roles[id], OTF2_PARADIGM_MPI);
    reef_unlock();
}

struct reef_block *reef_call_prepare(enum reef_mpi_call id)
{
    if (starts_mpi(id))
        reef_process_engage(REEF_STAGE_MPI_STARTED);
    struct reef_thread *thread = reef_thread_attach();
    if (thread && (!thread->mpi || (!reef_mpi_regions[id] && !is_skipped[id])))
        set_up(thread, id);
    if (!thread || !thread->mpi)
        return NULL;

    reef_window_note(thread);
    bool is_paused = thread->window_turns % 2 == 1;
    if (!is_paused && thread->window_turns != thread->mpi_window_turns)
        reef_unrecorded_flush();
    thread->mpi_window_turns = thread->window_turns;
    // A rank's first and last calls frame its timeline, whatever the window.
    bool frames_rank = starts_mpi(id) || id == REEF_CALL_Finalize || id == REEF_CALL_Abort;
    if (!is_skipped[id] && (!is_paused || frames_rank))
        return thread->buffer.block;
    reef_count_loss(is_skipped[id] ? REEF_LOSS_CALLS_SKIPPED : REEF_LOSS_CALLS_PAUSED, 1);
    return &thread->discard;
}

void *reef_scratch_grow(struct reef_scratch *scratch, size_t size)
{
    reef_lock();
    free(scratch->memory);
    scratch->memory = malloc(2 * size);
    scratch->size = scratch->memory ? 2 * size : 0;
    reef_unlock();
    if (!scratch->memory)
        reef_count_loss(REEF_LOSS_REQUEST_UNTRACKED, 1);
    return scratch->memory;
}
