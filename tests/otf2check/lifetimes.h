/* Checks that requests, handles and threads are started, used and finished in order.
 *
 * One thread may finish what another started, yet locations are read one by one to spare file descriptors.
 * So their steps are collected, and replayed in time order once the whole process has been read. */
#pragma once

#include "definitions.h"

enum resource {
    MPI_REQUEST,
    RMA_OPERATION,
    COMM_HANDLE,
    WINDOW_HANDLE,
    FILE_HANDLE,
    IO_OPERATION,
    UNBEGUN_THREAD, /* from ThreadCreate to ThreadBegin */
    UNJOINED_THREAD /* from ThreadEnd to ThreadWait */
};

enum action {
    START,
    START_SHARED, /* may be live already */
    USE,
    FINISH,
    REFER /* may have finished already */
};

enum request_type { ANY_REQUEST, SEND_REQUEST, RECEIVE_REQUEST, COLLECTIVE_REQUEST };

struct event_place {
    const char *record;
    OTF2_LocationRef location;
    uint64_t position;
    OTF2_TimeStamp time;
};

struct step {
    enum resource resource;
    enum action action;
    uint32_t scope; /* the window, file handle or communicator within which `id` counts */
    uint64_t id;
    enum request_type type;
    struct event_place place;
};

/* `steps` holds one location after the other. Returns how many MPI requests and RMA operations stay pending.
 */
uint64_t replay_steps(GArray *steps);
