// A sign is what one process's events say about its dealings with other nodes.
#ifndef REEF_CLOCKS_SIGNS_H
#define REEF_CLOCKS_SIGNS_H

#include "archive/timeline.h"

enum reef_sign_kind {
    REEF_SIGN_SEND,
    REEF_SIGN_RECEIVE,
    REEF_SIGN_UNRECORDED_SENDS,
    REEF_SIGN_UNRECORDED_RECEIVES,
    REEF_SIGN_COLLECTIVE,
    REEF_SIGN_COLLECTIVE_REQUEST,
    REEF_SIGN_COLLECTIVE_COMPLETE,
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
    uint32_t comm;
    uint32_t peer; // a process
    uint32_t tag;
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
    struct reef_sign *awaited;  // its sign, while that is among those being read
    guint unrecorded_signs;
    bool has_ended;
};

// Reads up to `most` signs, and returns how many. Ends at the first gap in the events, after which nothing
// can be counted. Always use the same `reading`.
uint32_t reef_read_signs(struct reef_sign_reader *signs, struct reef_reading *reading, struct reef_sign *out,
                         uint32_t most);

static inline bool reef_counts_messages(const struct reef_process *process)
{
    return !(process->loss_effects & REEF_LOSS_UNPAIRED);
}

static inline bool reef_counts_collectives(const struct reef_process *process)
{
    return !(process->loss_effects & REEF_LOSS_HOLES);
}

#endif
