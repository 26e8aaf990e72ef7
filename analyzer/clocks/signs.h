// A sign is what one process's events say about its dealings with other nodes.
#ifndef REEF_CLOCKS_SIGNS_H
#define REEF_CLOCKS_SIGNS_H

#include "analyzer/recent_peers.h"
#include "archive/timeline.h"

enum reef_sign_kind {
    REEF_SIGN_SEND,
    REEF_SIGN_RECEIVE,
    REEF_SIGN_UNRECORDED_SENDS,
    REEF_SIGN_UNRECORDED_RECEIVES,
    REEF_SIGN_COLLECTIVE,
    REEF_SIGN_COLLECTIVE_REQUEST,
    REEF_SIGN_COLLECTIVE_COMPLETE,
    REEF_SIGN_RELEASE, // no event gives it: one of the process's signs has found its partner in another lane
};

// A rank's part in a collective.
enum reef_duty {
    REEF_DUTY_GIVES = 1, // those who take cannot leave before it has entered
    REEF_DUTY_TAKES = 2,
    REEF_DUTY_MEETS = REEF_DUTY_GIVES | REEF_DUTY_TAKES,
};

// A call that takes this long has probably waited.
enum { REEF_CLEAR_WAIT_NS = 10000 };

struct reef_sign {
    uint8_t kind;
    uint8_t duty;
    bool was_awaited;
    uint32_t process; // not set by reading
    uint32_t comm;
    uint32_t peer; // a process
    union {
        uint32_t tag;
        uint32_t ordinal; // of a collective, once it is numbered
    };
    uint64_t time_ns;
    union {
        uint64_t since_ns; // when a collective began
        uint64_t count;
        uint64_t request;
    };
};

struct reef_sign_reader {
    const struct reef_trace *trace;
    const struct reef_process *process;
    struct reef_timeline *timeline;
    struct reef_damage counted_elsewhere;
    const struct reef_location_reader *reader;
    const struct reef_event *held;
    uint64_t last_receiving_ns; // when that call began
    guint unrecorded_signs;
    bool has_ended;
    struct reef_recent_peers peers; // their processes; REEF_NONE unless their messages give signs
};

enum { REEF_LARGEST_BATCH = 256, REEF_MOST_SIGNS = REEF_LARGEST_BATCH + 1 };

// Reads that many signs and at most one more, and returns how many: fewer where they are rare. Ends at the
// first gap in the events, after which nothing can be counted. Always use the same `reading`.
uint32_t reef_read_signs(struct reef_sign_reader *signs, struct reef_reading *reading, struct reef_sign *out,
                         uint32_t wanted);

static inline bool reef_sign_sends(const struct reef_sign *sign)
{
    return sign->kind == REEF_SIGN_SEND || sign->kind == REEF_SIGN_UNRECORDED_SENDS;
}

static inline bool reef_counts_messages(const struct reef_process *process)
{
    return !(process->loss_effects & REEF_LOSS_UNPAIRED);
}

static inline bool reef_counts_collectives(const struct reef_process *process)
{
    return !(process->loss_effects & REEF_LOSS_HOLES);
}

#endif
