#include "analyzer/pairing/end_steps.h"

struct reef_ends *reef_ends_new(const struct reef_trace *trace, uint32_t process,
                                const struct reef_end_observer *observer, void *context)
{
    struct reef_ends *ends = g_new(struct reef_ends, 1);
    *ends = (struct reef_ends){.trace = trace,
                               .process = reef_process_at(trace, process),
                               .observer = observer,
                               .context = context,
                               .is_uncertain =
                                   reef_process_at(trace, process)->loss_effects & REEF_LOSS_UNPAIRED};
    return ends;
}

void reef_ends_free(struct reef_ends *ends)
{
    for (struct reef_end *end; (end = ends->spares); g_free(end))
        ends->spares = end->next;
    g_clear_pointer(&ends->crowded_out, g_hash_table_unref);
    g_free(ends);
}

void reef_recycle_end(struct reef_ends *ends, struct reef_end *end)
{
    end->next = ends->spares;
    ends->spares = end;
}

void reef_release_ends_from(struct reef_ends *ends, struct reef_end_queue *queue, struct reef_end *next)
{
    while (next && queue->held > 0) {
        struct reef_end *end = next;
        next = end->next;
        if (end->is_complete && !reef_is_held_back(end))
            reef_release_end(ends, ends->observer, queue, end);
    }
}

void reef_give_up_end(struct reef_ends *ends, struct reef_end *end, bool is_cancelled)
{
    if (end->sends && !is_cancelled) {
        reef_settle_end(ends, ends->observer, end);
        return;
    }
    struct reef_end_queue *queue = &ends->queues[end->queue];
    struct reef_end *next = end->next;
    reef_drop_request(ends, end);
    end->is_void = true;
    reef_release_end(ends, ends->observer, queue, end);
    reef_release_ends_from(ends, queue, next);
}

void reef_ends_give_up(struct reef_ends *ends)
{
    for (struct reef_end_queue *queue = ends->queues; queue < ends->queues + REEF_END_QUEUES; queue++)
        while (queue->first)
            reef_give_up_end(ends, queue->first, false);
}

static void release_unrecorded(struct reef_ends *ends, struct reef_route route, bool sends, uint64_t count)
{
    if (count == 0)
        return;
    struct reef_end *end = reef_new_end(ends, route, sends);
    end->unrecorded = count;
    end->is_uncertain = ends->is_uncertain;
    ends->observer->release(ends->context, end);
}

void reef_ends_catch_up(struct reef_ends *ends, uint64_t time_ns)
{
    const struct reef_process *process = ends->process;
    for (; ends->next_unrecorded < process->unrecorded->len; ends->next_unrecorded++) {
        const struct reef_unrecorded_messages *passed =
            &g_array_index(process->unrecorded, struct reef_unrecorded_messages, ends->next_unrecorded);
        if (passed->before_ns > time_ns)
            break;
        uint32_t peer = reef_comm_peer(reef_comm_at(ends->trace, passed->comm), process->rank, passed->peer);
        release_unrecorded(ends, (struct reef_route){passed->comm, process->rank, peer, passed->tag}, true,
                           passed->sent);
        release_unrecorded(ends, (struct reef_route){passed->comm, peer, process->rank, passed->tag}, false,
                           passed->received);
    }
}

bool reef_ends_are_uncertain(const struct reef_ends *ends)
{
    return ends->is_uncertain;
}

void reef_list_posted_receives(const struct reef_ends *ends, GArray *routes)
{
    for (const struct reef_end *end = ends->queues[REEF_RECEIVES].first; end; end = end->next)
        if (!end->is_complete)
            g_array_append_val(routes, end->route);
}
