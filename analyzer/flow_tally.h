// Adds up transfers, for the tables `flows`, `rank_flows`, `device_flows` and `flow_sizes`.
#ifndef REEF_FLOW_TALLY_H
#define REEF_FLOW_TALLY_H

#include "analyzer/store/carrier.h"
#include "analyzer/table.h"
#include "archive/location_reader.h"

enum reef_via {
    REEF_VIA_COPY,
    REEF_VIA_MIGRATION,
    REEF_VIA_MPI,
    REEF_VIA_COLLECTIVE,
    REEF_VIA_RMA,
    REEF_VIA_NCCL,
    REEF_VIA_IO,
    REEF_VIAS
};
extern const char *const reef_via_names[REEF_VIAS];

struct reef_transfer {
    uint64_t bytes;
    uint64_t count; // several, where one record stands for a batch
    uint32_t process;
    uint32_t device; // the one that it is charged to, or REEF_NONE
    uint8_t via;
    uint8_t from;
    uint8_t to;
};

// With the kinds of memory and the device that the event's attributes or its location give.
struct reef_transfer reef_transfer_of(const struct reef_location_reader *reader,
                                      const struct reef_event *event, enum reef_via via, uint64_t bytes);

// The same for a collective. A rank that only sends or only receives has its one buffer at both ends.
struct reef_transfer reef_collective_transfer_of(const struct reef_location_reader *reader,
                                                 const struct reef_event *event, enum reef_via via,
                                                 uint64_t bytes);

// The number of bits in the size.
static inline uint32_t reef_size_class(uint64_t bytes)
{
    return bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
}

enum { REEF_PLAIN_SIZE_BITS = 24 };

// A quicker way for the commonest transfers: one process's messages between host memories, each of one part.
// Starts as zeros.
struct reef_plain_sends {
    struct reef_like_sends {
        uint64_t count;
        uint64_t bytes;
        uint64_t total_ns;
    } by_size[REEF_PLAIN_SIZE_BITS + 1];
};

// False if it is too large to be counted here.
static inline bool reef_plain_sends_add(struct reef_plain_sends *sends, uint64_t bytes, uint64_t time_ns)
{
    if (bytes >> REEF_PLAIN_SIZE_BITS != 0)
        return false;
    struct reef_like_sends *like = &sends->by_size[reef_size_class(bytes)];
    like->count++;
    like->bytes += bytes;
    like->total_ns += time_ns;
    return true;
}

struct reef_flow_tally;

struct reef_flow_tally *reef_flow_tally_new(void);
void reef_flow_tally_free(struct reef_flow_tally *tally);

void reef_flow_tally_add(struct reef_flow_tally *tally, const struct reef_transfer *transfer,
                         uint64_t time_ns);

// For a transfer that has been added before its time was known.
void reef_flow_tally_add_time(struct reef_flow_tally *tally, const struct reef_transfer *transfer,
                              uint64_t time_ns);

void reef_flow_tally_add_plain(struct reef_flow_tally *tally, uint32_t process,
                               const struct reef_plain_sends *sends);

// May follow a process's last transfer, to spare the merge some work.
void reef_flow_tally_settle(struct reef_flow_tally *tally);

void reef_flow_tally_merge(struct reef_flow_tally *total, struct reef_flow_tally *part);
void reef_flow_tally_reset(struct reef_flow_tally *tally);

// Unpacking needs an empty one.
void reef_flow_tally_carry(struct reef_carrier *carrier, struct reef_flow_tally *tally);

// All members of the crew call this together. The chief adds the others' to its own.
void reef_flow_tally_gather(struct reef_flow_tally *tally);

// `rank_flows` gets rows only `by_rank`.
void reef_flow_tally_report(struct reef_flow_tally *tally, const struct reef_trace *trace, bool by_rank,
                            struct reef_report *report);

// Null where no time is known.
union reef_cell reef_bandwidth_cell(uint64_t bytes, uint64_t time_ns);

#endif
