/* Events of remote memory access: MPI's one-sided calls, and the copies of accelerators. */
#include "communicators.h"
#include "read_events.h"
#include "report.h"

static const struct window *resolve_own_window(const struct walk *walk, OTF2_RmaWinRef id)
{
    const struct window *window = resolve(WINDOW, id);
    if (!window || !check_membership(window->comm, walk->process->group))
        return NULL;
    OTF2_Paradigm paradigm = window->comm->group->paradigm;
    if (paradigm == OTF2_PARADIGM_MPI)
        check_inside_mpi_call(walk);
    if (walk->exact && (paradigm == OTF2_PARADIGM_CUDA && !is_nccl_window(window)) != is_on_stream(walk))
        report("cuda-copy", "CUDA windows are for streams, and streams use no others");
    return window;
}

static OTF2_CallbackCode check_remote(const struct walk *walk, OTF2_RmaWinRef id, uint32_t remote)
{
    const struct window *window = resolve_own_window(walk, id);
    if (window)
        resolve_peer(window->comm, walk->process->group, remote);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode check_lock(const struct walk *walk, OTF2_RmaWinRef window, uint32_t remote)
{
    bool locks_all_ranks = remote == OTF2_UNDEFINED_UINT32;
    if (!locks_all_ranks)
        return check_remote(walk, window, remote);
    resolve_own_window(walk, window);
    return OTF2_CALLBACK_SUCCESS;
}

/* All streams use one matching id, so a copy pairs within its stream, not within the process. */
static OTF2_CallbackCode start_operation(struct walk *walk, OTF2_RmaWinRef window, uint32_t remote,
                                         uint64_t id)
{
    if (is_on_stream(walk)) {
        if (walk->in_copy)
            report("rma-completion", "the previous copy is not complete");
        walk->in_copy = true;
        walk->copy_id = id;
    } else {
        add_step(walk,
                 (struct step){.resource = RMA_OPERATION, .action = START_SHARED, .scope = window, .id = id});
    }
    return check_remote(walk, window, remote);
}

static OTF2_CallbackCode follow_operation(struct walk *walk, enum action action, OTF2_RmaWinRef window,
                                          uint64_t id)
{
    resolve_own_window(walk, window);
    if (!is_on_stream(walk)) {
        add_step(walk, (struct step){.resource = RMA_OPERATION, .action = action, .scope = window, .id = id});
    } else if (action == FINISH) {
        if (!walk->in_copy || walk->copy_id != id)
            report("rma-completion", "no copy with this matching id is under way");
        walk->in_copy = false;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_put(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote, uint64_t bytes,
                                uint64_t id)
{
    struct walk *walk = BEGIN_EVENT("RmaPut");
    walk->counts->rma_puts++;
    walk->counts->rma_put_bytes += bytes;
    return start_operation(walk, window, remote, id);
}

static OTF2_CallbackCode on_get(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote, uint64_t bytes,
                                uint64_t id)
{
    struct walk *walk = BEGIN_EVENT("RmaGet");
    walk->counts->rma_gets++;
    walk->counts->rma_get_bytes += bytes;
    return start_operation(walk, window, remote, id);
}

static OTF2_CallbackCode on_atomic(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                   G_GNUC_UNUSED OTF2_RmaAtomicType type, G_GNUC_UNUSED uint64_t sent,
                                   G_GNUC_UNUSED uint64_t received, uint64_t id)
{
    return start_operation(BEGIN_EVENT("RmaAtomic"), window, remote, id);
}

static OTF2_CallbackCode on_complete(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id)
{
    return follow_operation(BEGIN_EVENT("RmaOpComplete"), FINISH, window, id);
}

static OTF2_CallbackCode on_complete_remote(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id)
{
    return follow_operation(BEGIN_EVENT("RmaOpCompleteRemote"), REFER, window, id);
}

static OTF2_CallbackCode on_test(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id)
{
    return follow_operation(BEGIN_EVENT("RmaOpTest"), USE, window, id);
}

static OTF2_CallbackCode note_window_lifetime(struct walk *walk, enum action action, OTF2_RmaWinRef id)
{
    const struct window *window = resolve_own_window(walk, id);
    if (window && !window->has_lifetime_events)
        report("window-flag", "window %u is not flagged CREATE_DESTROY_EVENTS", id);
    add_step(walk, (struct step){.resource = WINDOW_HANDLE, .action = action, .id = id});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window_create(EVENT_PARAMETERS, OTF2_RmaWinRef window)
{
    /* Older Score-P creates a CUDA window once on each of its locations. */
    return note_window_lifetime(BEGIN_EVENT("RmaWinCreate"), START_SHARED, window);
}

static OTF2_CallbackCode on_window_destroy(EVENT_PARAMETERS, OTF2_RmaWinRef window)
{
    return note_window_lifetime(BEGIN_EVENT("RmaWinDestroy"), FINISH, window);
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS)
{
    struct frame *frame = innermost_frame(BEGIN_EVENT("RmaCollectiveBegin"));
    if (frame->in_rma_collective)
        report("collective-pairing", "the previous collective has not ended");
    frame->in_rma_collective = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                           G_GNUC_UNUSED OTF2_RmaSyncLevel level, OTF2_RmaWinRef id,
                                           uint32_t root, G_GNUC_UNUSED uint64_t sent,
                                           G_GNUC_UNUSED uint64_t received)
{
    struct walk *walk = BEGIN_EVENT("RmaCollectiveEnd");
    struct frame *frame = innermost_frame(walk);
    if (!frame->in_rma_collective)
        report("collective-pairing", "no collective began in this call");
    frame->in_rma_collective = false;
    const struct window *window = resolve_own_window(walk, id);
    if (window)
        check_root(window->comm, walk->process->group, operation, root);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group_sync(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_RmaSyncLevel level,
                                       OTF2_RmaWinRef window, OTF2_GroupRef group)
{
    resolve_own_window(BEGIN_EVENT("RmaGroupSync"), window);
    resolve(GROUP, group);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_lock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                 G_GNUC_UNUSED uint64_t lock, G_GNUC_UNUSED OTF2_LockType type)
{
    return check_lock(BEGIN_EVENT("RMA lock"), window, remote);
}

static OTF2_CallbackCode on_release_lock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                         G_GNUC_UNUSED uint64_t lock)
{
    return check_lock(BEGIN_EVENT("RmaReleaseLock"), window, remote);
}

static OTF2_CallbackCode on_sync(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                 G_GNUC_UNUSED OTF2_RmaSyncType type)
{
    return check_remote(BEGIN_EVENT("RmaSync"), window, remote);
}

static OTF2_CallbackCode on_wait_change(EVENT_PARAMETERS, OTF2_RmaWinRef window)
{
    resolve_own_window(BEGIN_EVENT("RmaWaitChange"), window);
    return OTF2_CALLBACK_SUCCESS;
}

void set_rma_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, on_atomic);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback(callbacks, on_complete_remote);
    OTF2_EvtReaderCallbacks_SetRmaOpTestCallback(callbacks, on_test);
    OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(callbacks, on_window_create);
    OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(callbacks, on_window_destroy);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback(callbacks, on_group_sync);
    OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaTryLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback(callbacks, on_release_lock);
    OTF2_EvtReaderCallbacks_SetRmaSyncCallback(callbacks, on_sync);
    OTF2_EvtReaderCallbacks_SetRmaWaitChangeCallback(callbacks, on_wait_change);
}
