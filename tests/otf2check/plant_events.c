#include "plant.h"

enum { SEND_ID, RECEIVE_ID, TAG = 7, THREAD_SEQUENCE = 1, COPY_ID = 42, MESSAGE_BYTES = 100 };
enum { WORKER_START = 1400, WORKER_JOINED = 1500 };

struct timeline {
    OTF2_EvtWriter *writer;
    OTF2_TimeStamp now;
    uint32_t rank, ranks;
};

/* The first arguments of every write: an event without attributes, one tick after the last. */
#define NEXT(line) (line)->writer, NULL, ++(line)->now

static void enter(struct timeline *line, OTF2_RegionRef region)
{
    OTF2_EvtWriter_Enter(NEXT(line), region);
}

static void leave(struct timeline *line, OTF2_RegionRef region)
{
    OTF2_EvtWriter_Leave(NEXT(line), region);
}

static uint32_t next_rank(const struct timeline *line)
{
    return (line->rank + 1) % line->ranks;
}

static uint32_t previous_rank(const struct timeline *line)
{
    return (line->rank + line->ranks - 1) % line->ranks;
}

static void begin_program(struct timeline *line)
{
    if (planted("program-span"))
        OTF2_EvtWriter_MeasurementOnOff(NEXT(line), OTF2_MEASUREMENT_ON);
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    if (!planted("process-id"))
        OTF2_AttributeList_AddUint64(attributes, PROCESS_ID_ATTRIBUTE, 4000 + line->rank);
    if (!planted("program-required"))
        OTF2_EvtWriter_ProgramBegin(line->writer, attributes, ++line->now, EMPTY_STRING, 0, NULL);
    OTF2_AttributeList_Delete(attributes);
}

static void initialize_mpi(struct timeline *line)
{
    enter(line, INIT);
    OTF2_EvtWriter_MpiCollectiveBegin(NEXT(line));
    if (!planted("comm-lifetime"))
        OTF2_EvtWriter_CommCreate(NEXT(line), WORLD);
    if (planted("comm-flag"))
        OTF2_EvtWriter_CommCreate(NEXT(line), SELF);
    OTF2_EvtWriter_MpiCollectiveEnd(NEXT(line), OTF2_COLLECTIVE_OP_CREATE_HANDLE, WORLD,
                                    planted("collective-root/rootless") ? 0 : OTF2_COLLECTIVE_ROOT_NONE, 0,
                                    0);
    leave(line, INIT);
}

/* To the next world rank, over a communicator that numbers the ranks backwards. */
static void exchange_blocking(struct timeline *line)
{
    uint32_t last = line->ranks - 1;
    OTF2_RegionRef region = planted("mpi-outside-call") ? MAIN : SENDRECV;
    enter(line, region);
    if (planted("sound/early-receive"))
        OTF2_EvtWriter_MpiRecv(NEXT(line), last - previous_rank(line), REVERSED, TAG, MESSAGE_BYTES);
    OTF2_EvtWriter_MpiSend(NEXT(line), last - next_rank(line), REVERSED, TAG, MESSAGE_BYTES);
    if (!planted("sound/early-receive"))
        OTF2_EvtWriter_MpiRecv(NEXT(line), last - previous_rank(line), REVERSED, TAG, MESSAGE_BYTES);

    if (line->rank == 0)
        OTF2_EvtWriter_MpiSend(NEXT(line), 1, FIRST_TO_REST, TAG, 1);
    if (line->rank == 2)
        OTF2_EvtWriter_MpiRecv(NEXT(line), planted("peer-rank/remote-group") ? 1 : 0, FIRST_TO_REST, TAG, 1);
    if (planted("peer-rank/self"))
        OTF2_EvtWriter_MpiSend(NEXT(line), 1, SELF, TAG, 1);
    if (planted("peer-rank/world"))
        OTF2_EvtWriter_MpiSend(NEXT(line), line->ranks, WORLD, TAG, 1);
    if (planted("comm-membership"))
        OTF2_EvtWriter_MpiSend(NEXT(line), 0, ALL_BUT_FIRST, TAG, 1);
    if (planted("comm-paradigm"))
        OTF2_EvtWriter_MpiSend(NEXT(line), 0, cuda_comm(line->rank), TAG, 1);
    leave(line, region);
}

static void run_collectives(struct timeline *line)
{
    enter(line, BCAST);
    if (!planted("collective-pairing/no-begin"))
        OTF2_EvtWriter_MpiCollectiveBegin(NEXT(line));
    if (!planted("collective-pairing/no-end"))
        OTF2_EvtWriter_MpiCollectiveEnd(NEXT(line), OTF2_COLLECTIVE_OP_BCAST, WORLD,
                                        planted("collective-root/outside") ? line->ranks : 0, 0, 8);
    leave(line, planted("region-nesting") ? WAIT : BCAST);

    /* The send takes this request's id afterwards. */
    enter(line, IBARRIER);
    OTF2_EvtWriter_NonBlockingCollectiveRequest(NEXT(line), SEND_ID);
    leave(line, IBARRIER);
    enter(line, WAIT);
    if (!planted("request-lifetime/reused-early"))
        OTF2_EvtWriter_NonBlockingCollectiveComplete(NEXT(line), OTF2_COLLECTIVE_OP_BARRIER, WORLD,
                                                     OTF2_COLLECTIVE_ROOT_NONE, 0, 0, SEND_ID);
    leave(line, WAIT);
}

static void access_window(struct timeline *line)
{
    enter(line, PUT);
    if (!planted("window-lifetime"))
        OTF2_EvtWriter_RmaWinCreate(NEXT(line), MPI_WINDOW);
    OTF2_EvtWriter_RmaPut(NEXT(line), MPI_WINDOW, planted("peer-rank/window") ? line->ranks : 0, 8, 1);
    if (planted("cuda-copy"))
        OTF2_EvtWriter_RmaPut(NEXT(line), cuda_window(line->rank), 1, 8, COPY_ID);
    leave(line, PUT);
    enter(line, FENCE);
    if (!planted("collective-pairing/rma"))
        OTF2_EvtWriter_RmaCollectiveBegin(NEXT(line));
    OTF2_EvtWriter_RmaOpCompleteNonBlocking(NEXT(line), MPI_WINDOW,
                                            planted("rma-completion/unknown-id") ? 2 : 1);
    OTF2_EvtWriter_RmaWinDestroy(NEXT(line), MPI_WINDOW);
    OTF2_EvtWriter_RmaCollectiveEnd(NEXT(line), OTF2_COLLECTIVE_OP_BARRIER, OTF2_RMA_SYNC_LEVEL_PROCESS,
                                    MPI_WINDOW, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    leave(line, FENCE);
}

static void launch_kernel(struct timeline *line)
{
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    OTF2_LocationRef stream =
        planted("undefined-reference/value") ? UNDEFINED_ID : location_id(line->rank, STREAM);
    OTF2_AttributeList_AddLocationRef(
        attributes, planted("attribute-type") ? PROCESS_ID_ATTRIBUTE : STREAM_ATTRIBUTE, stream);
    OTF2_RegionRef region = planted("region-placement/kernel-on-host") ? KERNEL : LAUNCH;
    OTF2_EvtWriter_Enter(line->writer, attributes, ++line->now, region);
    OTF2_AttributeList_Delete(attributes);
    leave(line, region);

    OTF2_Type type = planted("metric-values") ? OTF2_TYPE_INT64 : OTF2_TYPE_UINT64;
    OTF2_EvtWriter_Metric(NEXT(line), MEMORY_METRIC, 1, &type, &(OTF2_MetricValue){.unsigned_int = 4096});
}

static void write_log(struct timeline *line)
{
    if (!planted("io-handle-lifetime"))
        OTF2_EvtWriter_IoCreateHandle(NEXT(line), LOG_HANDLE, OTF2_IO_ACCESS_MODE_WRITE_ONLY, 0, 0);
    if (!planted("io-completion"))
        OTF2_EvtWriter_IoOperationBegin(NEXT(line), LOG_HANDLE, OTF2_IO_OPERATION_MODE_WRITE, 0, 80, 1);
    OTF2_EvtWriter_IoOperationComplete(NEXT(line), LOG_HANDLE, 80, 1);
    OTF2_EvtWriter_IoDestroyHandle(NEXT(line), LOG_HANDLE);
}

/* The master sends and the worker receives, and each completes the other's request. */
static void exchange_with_worker(struct timeline *line)
{
    enter(line, ISEND);
    OTF2_EvtWriter_MpiIsend(NEXT(line), next_rank(line), WORLD, TAG, MESSAGE_BYTES, SEND_ID);
    leave(line, ISEND);
    if (!planted("thread-pairing/no-create"))
        OTF2_EvtWriter_ThreadCreate(NEXT(line), thread_comm(line->rank), THREAD_SEQUENCE);

    /* The receive completes in the very tick in which the worker, a later location, starts it. */
    line->now = WORKER_START + 1;
    enter(line, WAIT);
    if (planted("request-lifetime/wrong-kind"))
        OTF2_EvtWriter_MpiIsendComplete(NEXT(line), RECEIVE_ID);
    else if (!planted("sound/killed"))
        OTF2_EvtWriter_MpiIrecv(NEXT(line), previous_rank(line), WORLD, TAG, MESSAGE_BYTES, RECEIVE_ID);
    if (planted("request-lifetime/completed-twice"))
        OTF2_EvtWriter_MpiRequestCancelled(NEXT(line), RECEIVE_ID);
    if (planted("request-lifetime/never-started"))
        OTF2_EvtWriter_MpiRequestTest(NEXT(line), UNDEFINED_ID);
    leave(line, WAIT);

    line->now = WORKER_JOINED;
    OTF2_EvtWriter_ThreadWait(NEXT(line), thread_comm(line->rank), THREAD_SEQUENCE);
}

static void finalize_mpi(struct timeline *line)
{
    enter(line, FINALIZE);
    OTF2_EvtWriter_MpiCollectiveBegin(NEXT(line));
    OTF2_EvtWriter_CommDestroy(NEXT(line), WORLD);
    OTF2_EvtWriter_MpiCollectiveEnd(NEXT(line), OTF2_COLLECTIVE_OP_DESTROY_HANDLE, WORLD,
                                    OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    leave(line, FINALIZE);
}

static void write_master(struct timeline *line)
{
    begin_program(line);
    if (!planted("region-balance/no-enter"))
        enter(line, MAIN);
    if (planted("undefined-reference/event"))
        enter(line, UNDEFINED_ID);
    if (planted("mixed-call-styles"))
        OTF2_EvtWriter_CallingContextSample(NEXT(line), MAIN_CONTEXT, 1, TIMER);
    initialize_mpi(line);
    exchange_blocking(line);
    run_collectives(line);
    access_window(line);
    launch_kernel(line);
    write_log(line);
    exchange_with_worker(line);
    finalize_mpi(line);
    if (!planted("region-balance/no-leave"))
        leave(line, MAIN);
    line->now = planted("clock-range/late") ? LAST_TICK : LAST_TICK - 1;
    if (!planted("program-pairing") && !planted("program-required"))
        OTF2_EvtWriter_ProgramEnd(NEXT(line), 0);
}

static void write_worker(struct timeline *line)
{
    line->now = WORKER_START;
    OTF2_EvtWriter_ThreadBegin(NEXT(line), thread_comm(line->rank), THREAD_SEQUENCE);
    enter(line, IRECV);
    OTF2_EvtWriter_MpiIrecvRequest(NEXT(line), RECEIVE_ID);
    leave(line, IRECV);
    enter(line, WAIT);
    OTF2_EvtWriter_MpiIsendComplete(NEXT(line), SEND_ID);
    leave(line, WAIT);
    if (!planted("thread-pairing/no-end"))
        OTF2_EvtWriter_ThreadEnd(NEXT(line), thread_comm(line->rank), THREAD_SEQUENCE);
}

static void write_stream(struct timeline *line)
{
    OTF2_RmaWinRef window = cuda_window(line->rank);
    line->now = planted("clock-range/early") ? FIRST_TICK - 2 : FIRST_TICK + 100;
    OTF2_EvtWriter_RmaGet(NEXT(line), window, 0, 1000, COPY_ID);
    if (!planted("rma-completion/overlapping-copies"))
        OTF2_EvtWriter_RmaOpCompleteBlocking(NEXT(line), window, COPY_ID);
    OTF2_RegionRef first_work = planted("region-placement/call-on-stream") ? LAUNCH : MEMSET;
    enter(line, first_work);
    leave(line, first_work);
    enter(line, KERNEL);
    if (planted("parameter-type"))
        OTF2_EvtWriter_ParameterInt(NEXT(line), BLOCKS_PARAMETER, 64);
    else
        OTF2_EvtWriter_ParameterUnsignedInt(NEXT(line), BLOCKS_PARAMETER, 64);
    leave(line, KERNEL);
    OTF2_EvtWriter_RmaPut(NEXT(line), window, 0, 500, COPY_ID);
    if (!planted("rma-completion/open-copy"))
        OTF2_EvtWriter_RmaOpCompleteBlocking(NEXT(line), window, COPY_ID);
}

void write_events(OTF2_EvtWriter *writer, const struct job *job, uint32_t rank, enum location_index index)
{
    struct timeline line = {writer, FIRST_TICK - 1, rank, job->ranks};
    if (index == MASTER)
        write_master(&line);
    else if (index == WORKER)
        write_worker(&line);
    else
        write_stream(&line);
}
