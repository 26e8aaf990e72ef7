// OTF2's event records: their numbers, and their fields in the order of OTF2_EvtWriter.h.
//
// Fields: b a byte, w and q packed integers of 32 and 64 bits, s a packed signed integer, t a timestamp.
// A capital is a reference: Region, Comm, Window, String, Group, io Handle, Metric.
// A leading ! marks the records that OTF2 stores without a length.
#ifndef REEF_RECORDS_H
#define REEF_RECORDS_H

#define REEF_RECORDS(X)                    \
    X(BUFFER_FLUSH, 10, "t")               \
    X(MEASUREMENT_ON_OFF, 11, "b")         \
    X(ENTER, 12, "!R")                     \
    X(LEAVE, 13, "!R")                     \
    X(MPI_SEND, 14, "wCwq")                \
    X(MPI_ISEND, 15, "wCwqq")              \
    X(MPI_ISEND_COMPLETE, 16, "!q")        \
    X(MPI_IRECV_REQUEST, 17, "!q")         \
    X(MPI_RECV, 18, "wCwq")                \
    X(MPI_IRECV, 19, "wCwqq")              \
    X(MPI_REQUEST_TEST, 20, "!q")          \
    X(MPI_REQUEST_CANCELLED, 21, "!q")     \
    X(MPI_COLLECTIVE_BEGIN, 22, "")        \
    X(MPI_COLLECTIVE_END, 23, "bCwqq")     \
    X(OMP_FORK, 24, "!w")                  \
    X(OMP_TASK_CREATE, 28, "!q")           \
    X(OMP_TASK_SWITCH, 29, "!q")           \
    X(OMP_TASK_COMPLETE, 30, "!q")         \
    X(METRIC, 31, "Mbbq")                  \
    X(RMA_WIN_CREATE, 35, "W")             \
    X(RMA_WIN_DESTROY, 36, "W")            \
    X(RMA_COLLECTIVE_BEGIN, 37, "")        \
    X(RMA_COLLECTIVE_END, 38, "bwWwqq")    \
    X(RMA_GROUP_SYNC, 39, "wWG")           \
    X(RMA_REQUEST_LOCK, 40, "Wwqb")        \
    X(RMA_RELEASE_LOCK, 43, "Wwq")         \
    X(RMA_SYNC, 44, "Wwb")                 \
    X(RMA_PUT, 46, "Wwqq")                 \
    X(RMA_GET, 47, "Wwqq")                 \
    X(RMA_ATOMIC, 48, "Wwbqqq")            \
    X(RMA_COMPLETE_BLOCKING, 49, "Wq")     \
    X(RMA_COMPLETE_NON_BLOCKING, 50, "Wq") \
    X(RMA_COMPLETE_REMOTE, 52, "Wq")       \
    X(THREAD_CREATE, 62, "Cq")             \
    X(THREAD_BEGIN, 63, "Cq")              \
    X(THREAD_WAIT, 64, "Cq")               \
    X(THREAD_END, 65, "Cq")                \
    X(IO_CREATE_HANDLE, 69, "Hbww")        \
    X(IO_DESTROY_HANDLE, 70, "H")          \
    X(IO_SEEK, 72, "Hsbq")                 \
    X(IO_OPERATION_BEGIN, 75, "Hbwqq")     \
    X(IO_OPERATION_ISSUED, 77, "Hq")       \
    X(IO_OPERATION_COMPLETE, 78, "Hqq")    \
    X(IO_OPERATION_CANCELLED, 79, "Hq")    \
    X(PROGRAM_BEGIN, 83, "Sw")             \
    X(PROGRAM_END, 84, "s")                \
    X(COLLECTIVE_REQUEST, 85, "q")         \
    X(COLLECTIVE_COMPLETE, 86, "bCwqqq")   \
    X(COMM_CREATE, 87, "C")                \
    X(COMM_DESTROY, 88, "C")

enum reef_record {
    REEF_END_OF_CHUNK = 0,
    REEF_END_OF_BUFFER = 1,
    REEF_END_OF_FILE = 2,
    REEF_CHUNK_HEADER = 3,
    REEF_TIMESTAMP = 5,
    REEF_ATTRIBUTE_LIST = 6,
#define X(name, number, fields) REEF_##name = (number),
    REEF_RECORDS(X)
#undef X
};

// By record number; NULL for records that are not listed.
extern const char *const reef_record_layouts[256];

// Positions in reef_event.field, for the records that readers look into.
enum { REEF_REGION_FIELD = 0, REEF_REQUEST_FIELD = 0, REEF_WINDOW_FIELD = 0, REEF_HANDLE_FIELD = 0 };
enum { REEF_MESSAGE_PEER, REEF_MESSAGE_COMM, REEF_MESSAGE_TAG, REEF_MESSAGE_BYTES, REEF_MESSAGE_REQUEST };
enum {
    REEF_COLLECTIVE_OPERATION,
    REEF_COLLECTIVE_COMM,
    REEF_COLLECTIVE_ROOT,
    REEF_COLLECTIVE_SENT,
    REEF_COLLECTIVE_RECEIVED,
    REEF_COLLECTIVE_REQUEST_ID
};
enum { REEF_TRANSFER_WINDOW, REEF_TRANSFER_REMOTE, REEF_TRANSFER_BYTES, REEF_TRANSFER_ID };
enum {
    REEF_WINDOW_COLLECTIVE_OPERATION,
    REEF_WINDOW_COLLECTIVE_LEVEL,
    REEF_WINDOW_COLLECTIVE_WINDOW,
    REEF_WINDOW_COLLECTIVE_ROOT,
    REEF_WINDOW_COLLECTIVE_SENT,
    REEF_WINDOW_COLLECTIVE_RECEIVED
};
// Our metrics have one value, of type UINT64.
enum { REEF_METRIC_COUNTER, REEF_METRIC_VALUES, REEF_METRIC_TYPE, REEF_METRIC_VALUE };

#endif
