// A rank's MPI calls, as the collector records them.
#include "process.h"

#include <glib.h>
#include <otf2/OTF2_Events.h>

enum { NEXT_CALL_NS = CALL_NS + GAP_NS, REDUCED_BYTES = 8, BROADCAST_BYTES = 64 };

static void take_part(struct process *self, enum region region, const struct reef_collective *collective,
                      uint64_t from_ns, uint64_t until_ns)
{
    enter_at(self, region, from_ns);
    stream_begin_collective(&self->thread, collective);
    stream_stamp(&self->thread, ticks_at(self, until_ns));
    reef_write_collective(&self->thread.pen, REEF_MPI_COLLECTIVE_END, collective, 0);
    stream_leave(&self->thread);
}

static void allreduce(struct process *self, enum comm comm, uint64_t size, uint64_t from_ns,
                      uint64_t until_ns)
{
    struct reef_collective collective = {OTF2_COLLECTIVE_OP_ALLREDUCE, comm, REEF_NONE, REDUCED_BYTES * size,
                                         REDUCED_BYTES * size};
    take_part(self, ALLREDUCE, &collective, from_ns, until_ns);
}

static void broadcast(struct process *self, uint64_t step)
{
    const struct job *job = self->job;
    uint64_t receivers = self->rank < job->extent[0] ? job->ranks / job->extent[0] : 0;
    struct reef_collective collective = {OTF2_COLLECTIVE_OP_BCAST, MY_COLUMN, 0, BROADCAST_BYTES * receivers,
                                         BROADCAST_BYTES};
    take_part(self, BCAST, &collective, world_done_ns(job, self->rank, step) + GAP_NS,
              step_start_ns(job, self->rank, step) - GAP_NS);
}

// A message's tag is the direction in which it travels. Receives have the lower request ids.
static void post_receives(struct process *self, const uint32_t *peers, uint64_t now)
{
    for (uint32_t side = 0; side < DIRECTIONS; side++, now += NEXT_CALL_NS) {
        if (peers[side] == REEF_NONE)
            continue;
        enter_at(self, IRECV, now);
        reef_write_receive_request(&self->thread.pen, (struct reef_envelope){peers[side], WORLD, side ^ 1},
                                   side);
        leave_at(self, now + CALL_NS);
    }
}

static void exchange(struct process *self, const uint32_t *peers, uint64_t now, uint64_t until_ns)
{
    struct reef_pen *pen = &self->thread.pen;
    for (uint32_t side = 0; side < DIRECTIONS; side++, now += NEXT_CALL_NS) {
        if (peers[side] == REEF_NONE)
            continue;
        enter_at(self, ISEND, now);
        reef_write_message(pen, REEF_MPI_ISEND, (struct reef_envelope){peers[side], WORLD, side}, HALO_BYTES,
                           DIRECTIONS + side);
        leave_at(self, now + CALL_NS);
    }
    enter_at(self, WAITALL, now);
    stream_stamp(&self->thread, ticks_at(self, until_ns));
    for (uint32_t side = 0; side < DIRECTIONS; side++)
        if (peers[side] != REEF_NONE)
            reef_write_message(pen, REEF_MPI_IRECV, (struct reef_envelope){peers[side], WORLD, side ^ 1},
                               HALO_BYTES, side);
    for (uint32_t side = 0; side < DIRECTIONS; side++)
        if (peers[side] != REEF_NONE)
            reef_pen_short_record(pen, REEF_MPI_ISEND_COMPLETE, DIRECTIONS + side);
    stream_leave(&self->thread);
}

static void write_step(struct process *self, const uint32_t *peers, uint64_t step, uint64_t last_in_row)
{
    const struct job *job = self->job;
    uint32_t rank = self->rank;
    uint64_t first_send = first_send_ns(job, rank, step);
    post_receives(self, peers, step_start_ns(job, rank, step));
    if (job->has_gpus) {
        compute_on_gpu(self, step);
    } else {
        enter_at(self, COMPUTE, compute_start_ns(job, rank, step));
        leave_at(self, first_send - GAP_NS);
    }
    uint64_t now = halo_done_ns(job, rank, step);
    if (job->has_messages)
        exchange(self, peers, first_send, now);
    if (job->has_gpus)
        store_halo_on_gpu(self, now + GAP_NS);
    now = after_halo_ns(job, now);
    if (reduces_row(job, step)) {
        uint64_t done = row_done_ns(job, rank, step, last_in_row);
        allreduce(self, MY_ROW, job->extent[0], now, done);
        now = done + GAP_NS;
    }
    if (job->has_collectives)
        allreduce(self, WORLD, job->ranks, now, world_done_ns(job, rank, step + 1));
    if (broadcasts_before(job, step + 1))
        broadcast(self, step + 1);
}

static void write_events(struct process *self, const uint64_t *last_in_row)
{
    const struct job *job = self->job;
    uint32_t peers[DIRECTIONS];
    for (unsigned direction = 0; direction < DIRECTIONS; direction++)
        peers[direction] = neighbour_of(job, self->rank, direction);
    enter_at(self, INIT, process_start_ns(job, self->rank) + GAP_NS);
    leave_at(self, world_done_ns(job, self->rank, 0));
    for (uint64_t step = 0; step < job->steps; step++)
        write_step(self, peers, step, last_in_row[step / ROW_EVERY]);
    enter_at(self, FINALIZE, step_start_ns(job, self->rank, job->steps));
    leave_at(self, job_end_ns(job) - GAP_NS);
}

void write_row(const struct job *job, const char *folder, uint32_t first_rank)
{
    g_autofree uint64_t *last_in_row = g_new0(uint64_t, job->steps / ROW_EVERY + 1);
    for (uint64_t step = 0; step < job->steps; step++)
        if (reduces_row(job, step))
            last_in_row[step / ROW_EVERY] = last_in_row_ns(job, first_rank, step);
    g_autofree struct process *self = g_new0(struct process, 1);
    self->job = job;
    for (self->rank = first_rank; self->rank < first_rank + job->extent[0]; self->rank++) {
        begin_process(self, folder);
        write_events(self, last_in_row);
        end_process(self);
    }
}
