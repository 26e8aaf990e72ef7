/* The made-up MPI+CUDA job that otf2plant writes. Each rank has a master thread, a worker and a stream. */
#pragma once

#include <glib.h>
#include <otf2/otf2.h>
#include <stdbool.h>

/* Whether `variant` was asked for. A flaw is named RULE or RULE/DETAIL, a sound variant sound/DETAIL. */
bool planted(const char *variant);

#define NONE OTF2_UNDEFINED_UINT32

enum { FIRST_TICK = 1000, LAST_TICK = 2000, UNDEFINED_ID = 99999 };

enum location_index { MASTER, WORKER, STREAM, LOCATIONS_PER_RANK };
enum region {
    MAIN,
    INIT,
    FINALIZE,
    SENDRECV,
    ISEND,
    IRECV,
    WAIT,
    BCAST,
    IBARRIER,
    PUT,
    FENCE,
    LAUNCH,
    KERNEL,
    MEMSET
};
enum { WORLD, SELF, REVERSED, ALL_BUT_FIRST, FIRST_TO_REST, SHARED_COMM_COUNT };
enum { MPI_WINDOW };
enum { PROCESS_ID_ATTRIBUTE, STREAM_ATTRIBUTE };
/* The only ones of their kinds. */
enum {
    EMPTY_STRING = 0,
    BLOCKS_PARAMETER = 0,
    MEMORY_METRIC = 0,
    MAIN_CONTEXT = 0,
    TIMER = 0,
    LOG_HANDLE = 0
};

static inline OTF2_LocationRef location_id(uint32_t rank, enum location_index index)
{
    return rank + ((uint64_t)index << 32);
}

static inline OTF2_CommRef cuda_comm(uint32_t rank)
{
    return SHARED_COMM_COUNT + 2 * rank;
}

static inline OTF2_CommRef thread_comm(uint32_t rank)
{
    return cuda_comm(rank) + 1;
}

static inline OTF2_RmaWinRef cuda_window(uint32_t rank)
{
    return MPI_WINDOW + 1 + rank;
}

struct job {
    uint32_t ranks; /* one more process, outside MPI and without events, follows them */
    uint64_t (*event_counts)[LOCATIONS_PER_RANK];
};

void write_events(OTF2_EvtWriter *writer, const struct job *job, uint32_t rank, enum location_index index);
void write_definitions(OTF2_GlobalDefWriter *writer, const struct job *job);
void write_groups(OTF2_GlobalDefWriter *writer, uint32_t ranks);
void write_comms_and_windows(OTF2_GlobalDefWriter *writer, uint32_t ranks);

/* The id of a string; text_unless gives that of another one when `flaw` is planted. */
OTF2_StringRef text(const char *wanted);
OTF2_StringRef text_unless(const char *flaw, const char *sound_text);
