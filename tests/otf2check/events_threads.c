/* Events of threads, teams, tasks and locks. */
#include "read_events.h"
#include "report.h"

static OTF2_CallbackCode note_thread(struct walk *walk, enum resource resource, enum action action,
                                     OTF2_CommRef comm, uint64_t sequence)
{
    /* A thread whose creation or joining was not seen has no sequence number. */
    if (resolve_own_comm(walk, comm) && sequence != OTF2_UNDEFINED_UINT64)
        add_step(walk, (struct step){.resource = resource, .action = action, .scope = comm, .id = sequence});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_create(EVENT_PARAMETERS, OTF2_CommRef comm, uint64_t sequence)
{
    return note_thread(BEGIN_EVENT("ThreadCreate"), UNBEGUN_THREAD, START, comm, sequence);
}

static OTF2_CallbackCode on_begin(EVENT_PARAMETERS, OTF2_CommRef comm, uint64_t sequence)
{
    struct walk *walk = BEGIN_EVENT("ThreadBegin");
    if (walk->in_thread)
        report("thread-pairing", "the location's previous thread has not ended");
    walk->in_thread = true;
    return note_thread(walk, UNBEGUN_THREAD, FINISH, comm, sequence);
}

static OTF2_CallbackCode on_end(EVENT_PARAMETERS, OTF2_CommRef comm, uint64_t sequence)
{
    struct walk *walk = BEGIN_EVENT("ThreadEnd");
    if (!walk->in_thread)
        report("thread-pairing", "no thread began on this location");
    walk->in_thread = false;
    return note_thread(walk, UNJOINED_THREAD, START, comm, sequence);
}

static OTF2_CallbackCode on_wait(EVENT_PARAMETERS, OTF2_CommRef comm, uint64_t sequence)
{
    return note_thread(BEGIN_EVENT("ThreadWait"), UNJOINED_THREAD, FINISH, comm, sequence);
}

static OTF2_CallbackCode on_team(EVENT_PARAMETERS, OTF2_CommRef team)
{
    resolve_own_comm(BEGIN_EVENT("thread team"), team);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_task(EVENT_PARAMETERS, OTF2_CommRef team, G_GNUC_UNUSED uint32_t creator,
                                 G_GNUC_UNUSED uint32_t generation)
{
    resolve_own_comm(BEGIN_EVENT("thread task"), team);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_fork(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_Paradigm model,
                                 G_GNUC_UNUSED uint32_t threads)
{
    BEGIN_EVENT("ThreadFork");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_join(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_Paradigm model)
{
    BEGIN_EVENT("ThreadJoin");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_lock(EVENT_PARAMETERS, G_GNUC_UNUSED OTF2_Paradigm model,
                                 G_GNUC_UNUSED uint32_t lock, G_GNUC_UNUSED uint32_t order)
{
    BEGIN_EVENT("thread lock");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_omp_fork(EVENT_PARAMETERS, G_GNUC_UNUSED uint32_t threads)
{
    BEGIN_EVENT("OmpFork");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_omp_join(EVENT_PARAMETERS)
{
    BEGIN_EVENT("OmpJoin");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_omp_lock(EVENT_PARAMETERS, G_GNUC_UNUSED uint32_t lock,
                                     G_GNUC_UNUSED uint32_t order)
{
    BEGIN_EVENT("OpenMP lock");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_omp_task(EVENT_PARAMETERS, G_GNUC_UNUSED uint64_t task)
{
    BEGIN_EVENT("OpenMP task");
    return OTF2_CALLBACK_SUCCESS;
}

void set_thread_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetThreadCreateCallback(callbacks, on_create);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(callbacks, on_end);
    OTF2_EvtReaderCallbacks_SetThreadWaitCallback(callbacks, on_wait);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback(callbacks, on_task);
    OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(callbacks, on_task);
    OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback(callbacks, on_task);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(callbacks, on_join);
    OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback(callbacks, on_lock);
    OTF2_EvtReaderCallbacks_SetOmpForkCallback(callbacks, on_omp_fork);
    OTF2_EvtReaderCallbacks_SetOmpJoinCallback(callbacks, on_omp_join);
    OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback(callbacks, on_omp_lock);
    OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback(callbacks, on_omp_lock);
    OTF2_EvtReaderCallbacks_SetOmpTaskCreateCallback(callbacks, on_omp_task);
    OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback(callbacks, on_omp_task);
    OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback(callbacks, on_omp_task);
}
