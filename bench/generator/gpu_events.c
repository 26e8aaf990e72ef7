// CUDA calls, and the kernels and copies that they cause.
#include "process.h"

#include <glib.h>

static void enter_call(struct process *self, enum region call, uint32_t kernel, uint64_t true_ns)
{
    struct reef_pen *pen = &self->thread.pen;
    stream_stamp(&self->thread, ticks_at(self, true_ns));
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_CORRELATION, ++self->correlation);
    if (kernel != REEF_NONE)
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_KERNEL, kernel);
    reef_pen_end(pen, list);
    stream_enter(&self->thread, call);
}

static uint8_t *begin_work(struct process *self, uint64_t true_ns)
{
    stream_stamp(&self->gpu, ticks_at(self, true_ns));
    uint8_t *list = reef_pen_attributes(&self->gpu.pen);
    reef_pen_attribute(&self->gpu.pen, list, REEF_ATTRIBUTE_CORRELATION, self->correlation);
    return list;
}

static void launch(struct process *self, enum region kernel, uint64_t call_ns, uint64_t from_ns,
                   uint64_t until_ns)
{
    enter_call(self, LAUNCH, kernel, call_ns);
    leave_at(self, call_ns + LAUNCH_NS);
    struct reef_pen *pen = &self->gpu.pen;
    uint8_t *list = begin_work(self, from_ns);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_GRID_X, kernel == STENCIL ? 4096 : 24);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_BLOCK_X, 256);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_REGISTERS, 32);
    reef_pen_end(pen, list);
    stream_enter(&self->gpu, kernel);
    stream_stamp(&self->gpu, ticks_at(self, until_ns));
    stream_leave(&self->gpu);
}

static void copy(struct process *self, bool to_host, uint64_t call_ns, uint64_t from_ns)
{
    enter_call(self, MEMCPY, REEF_NONE, call_ns);
    leave_at(self, call_ns + LAUNCH_NS);
    struct reef_pen *pen = &self->gpu.pen;
    uint8_t *list = begin_work(self, from_ns);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_FROM_MEMORY, to_host ? REEF_DEVICE : REEF_PINNED);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_TO_MEMORY, to_host ? REEF_PINNED : REEF_DEVICE);
    reef_pen_end(pen, list);
    REEF_WRITE(pen, to_host ? REEF_RMA_PUT : REEF_RMA_GET, COPY_WINDOW, 0, DIRECTIONS * HALO_BYTES, 0);
    reef_pen_stamp(pen, ticks_at(self, from_ns + COPY_NS));
    REEF_WRITE(pen, REEF_RMA_COMPLETE_BLOCKING, COPY_WINDOW, 0);
}

static void synchronize(struct process *self, uint64_t from_ns, uint64_t until_ns)
{
    enter_call(self, SYNCHRONIZE, REEF_NONE, from_ns);
    stream_stamp(&self->thread, ticks_at(self, until_ns));
    reef_pen_one_attribute(&self->thread.pen, REEF_ATTRIBUTE_STREAM, GPU_STREAM);
    stream_leave(&self->thread);
}

void compute_on_gpu(struct process *self, uint64_t step)
{
    enum { NEXT_CALL_NS = LAUNCH_NS + GAP_NS };
    uint64_t now = compute_start_ns(self->job, self->rank, step);
    uint64_t computed = now + GPU_LATENCY_NS + compute_length_ns(self->job, self->rank, step);
    launch(self, STENCIL, now, now + GPU_LATENCY_NS, computed);
    launch(self, PACK, now + NEXT_CALL_NS, computed + GAP_NS, computed + PACK_NS - GAP_NS);
    copy(self, true, now + 2 * NEXT_CALL_NS, computed + PACK_NS);
    synchronize(self, now + 3 * NEXT_CALL_NS, computed + PACK_NS + COPY_NS + GPU_LATENCY_NS);
}

void store_halo_on_gpu(struct process *self, uint64_t from_ns)
{
    copy(self, false, from_ns, from_ns + GPU_LATENCY_NS);
    synchronize(self, from_ns + LAUNCH_NS + GAP_NS, from_ns + 2 * GPU_LATENCY_NS + COPY_NS);
}
