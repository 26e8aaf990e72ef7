#include "tracer/mpi/abandon.h"

#include "tracer/mpi/dispatch.h"

void reef_call_abandon(struct reef_block *block, struct reef_request *request)
{
    struct reef_thread *thread = reef_self;
    if (block) {
        struct reef_pen pen = reef_pen_rewind(block, block->committed);
        reef_thread_stamp(thread, &pen, reef_ticks(), REEF_BLOCK_MARGIN);
        reef_pen_short_record(&pen, REEF_LEAVE, thread->open_regions[thread->depth - 1]);
        reef_pen_commit(&pen);
        thread->depth--;
    }
    if (request)
        reef_request_release(request);
    reef_in_mpi = false;
}
