/* Events of file handles and the operations on them. */
#include "read_events.h"

static OTF2_CallbackCode note_handle(struct walk *walk, enum action action, OTF2_IoHandleRef id)
{
    const struct io_handle *handle = resolve(IO_HANDLE, id);
    if (handle && !(handle->is_precreated && handle->has_precreated_state))
        add_step(walk, (struct step){.resource = FILE_HANDLE, .action = action, .id = id});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode note_operation(struct walk *walk, enum action action, OTF2_IoHandleRef handle,
                                        uint64_t id)
{
    /* Score-P gives all blocking operations one id, also on threads that share a handle. */
    add_step(walk, (struct step){.resource = IO_OPERATION, .action = action, .scope = handle, .id = id});
    return note_handle(walk, action == START_SHARED ? USE : REFER, handle);
}

static OTF2_CallbackCode on_create(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                   G_GNUC_UNUSED OTF2_IoAccessMode mode,
                                   G_GNUC_UNUSED OTF2_IoCreationFlag creation,
                                   G_GNUC_UNUSED OTF2_IoStatusFlag status)
{
    return note_handle(BEGIN_EVENT("IoCreateHandle"), START, handle);
}

static OTF2_CallbackCode on_destroy(EVENT_PARAMETERS, OTF2_IoHandleRef handle)
{
    return note_handle(BEGIN_EVENT("IoDestroyHandle"), FINISH, handle);
}

static OTF2_CallbackCode on_duplicate(EVENT_PARAMETERS, OTF2_IoHandleRef original, OTF2_IoHandleRef copy,
                                      G_GNUC_UNUSED OTF2_IoStatusFlag status)
{
    struct walk *walk = BEGIN_EVENT("IoDuplicateHandle");
    note_handle(walk, USE, original);
    return note_handle(walk, START, copy);
}

static OTF2_CallbackCode on_seek(EVENT_PARAMETERS, OTF2_IoHandleRef handle, G_GNUC_UNUSED int64_t offset,
                                 G_GNUC_UNUSED OTF2_IoSeekOption whence, G_GNUC_UNUSED uint64_t result)
{
    return note_handle(BEGIN_EVENT("IoSeek"), USE, handle);
}

static OTF2_CallbackCode on_change_flags(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                         G_GNUC_UNUSED OTF2_IoStatusFlag status)
{
    return note_handle(BEGIN_EVENT("IoChangeStatusFlags"), USE, handle);
}

static OTF2_CallbackCode on_lock(EVENT_PARAMETERS, OTF2_IoHandleRef handle, G_GNUC_UNUSED OTF2_LockType type)
{
    return note_handle(BEGIN_EVENT("I/O lock"), USE, handle);
}

static OTF2_CallbackCode on_delete_file(EVENT_PARAMETERS, OTF2_IoParadigmRef paradigm, OTF2_IoFileRef file)
{
    BEGIN_EVENT("IoDeleteFile");
    resolve(IO_PARADIGM, paradigm);
    resolve(IO_FILE, file);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_begin(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                  G_GNUC_UNUSED OTF2_IoOperationMode mode,
                                  G_GNUC_UNUSED OTF2_IoOperationFlag flags, G_GNUC_UNUSED uint64_t bytes,
                                  uint64_t id)
{
    return note_operation(BEGIN_EVENT("IoOperationBegin"), START_SHARED, handle, id);
}

static OTF2_CallbackCode on_progress(EVENT_PARAMETERS, OTF2_IoHandleRef handle, uint64_t id)
{
    return note_operation(BEGIN_EVENT("IoOperationIssued or IoOperationTest"), USE, handle, id);
}

static OTF2_CallbackCode on_complete(EVENT_PARAMETERS, OTF2_IoHandleRef handle, G_GNUC_UNUSED uint64_t bytes,
                                     uint64_t id)
{
    return note_operation(BEGIN_EVENT("IoOperationComplete"), FINISH, handle, id);
}

static OTF2_CallbackCode on_cancelled(EVENT_PARAMETERS, OTF2_IoHandleRef handle, uint64_t id)
{
    return note_operation(BEGIN_EVENT("IoOperationCancelled"), FINISH, handle, id);
}

void set_io_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(callbacks, on_create);
    OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(callbacks, on_destroy);
    OTF2_EvtReaderCallbacks_SetIoDuplicateHandleCallback(callbacks, on_duplicate);
    OTF2_EvtReaderCallbacks_SetIoSeekCallback(callbacks, on_seek);
    OTF2_EvtReaderCallbacks_SetIoChangeStatusFlagsCallback(callbacks, on_change_flags);
    OTF2_EvtReaderCallbacks_SetIoAcquireLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetIoTryLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetIoReleaseLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetIoDeleteFileCallback(callbacks, on_delete_file);
    OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetIoOperationIssuedCallback(callbacks, on_progress);
    OTF2_EvtReaderCallbacks_SetIoOperationTestCallback(callbacks, on_progress);
    OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback(callbacks, on_cancelled);
}
