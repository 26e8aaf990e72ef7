// What a thread or a stream does at one moment. Equal activities are one object, with a small number.
#ifndef REEF_ACTIVITY_H
#define REEF_ACTIVITY_H

#include "analyzer/carry_names.h"

enum reef_activity_kind {
    REEF_ACTIVITY_NOT_BEGUN, // also the numbers of these five
    REEF_ACTIVITY_ENDED,
    REEF_ACTIVITY_GPU_GAP,  // between two pieces of work
    REEF_ACTIVITY_GPU_TURN, // the same on a GPU that processes share, which takes far longer to switch
    REEF_ACTIVITY_FAR_BACK, // beyond where a chain of waits is followed
    REEF_ACTIVITY_CODE,     // the program's own
    REEF_ACTIVITY_OFF_CPU,  // the same, but asleep, blocked or without a core
    REEF_ACTIVITY_CALL,
    REEF_ACTIVITY_GPU_REGION, // a kernel, a memset or a graph
    REEF_ACTIVITY_COPY,
};

// Below these, a transfer's fixed cost outweighs that of its bytes.
enum { REEF_SMALL_MESSAGE = 8 << 10, REEF_SMALL_COPY = 32 << 10 };

enum reef_trait {
    REEF_TRAIT_LARGE = 1 << 0,       // a copy that is not small, or an MPI call with such a message
    REEF_TRAIT_COLLECTIVE = 1 << 1,  // an MPI call with a collective or one-sided operation
    REEF_TRAIT_FOR_MESSAGE = 1 << 2, // a copy that MPI or NCCL made
    REEF_TRAIT_PAGEABLE = 1 << 3,
    REEF_TRAIT_IN_GRAPH = 1 << 4,
};

// The function of samples in CUDA's libraries, outside any recorded call.
#define REEF_CUDA_DRIVER "(CUDA driver)"
// The function of samples in Python's interpreter, whose own functions say nothing of the script.
#define REEF_PYTHON "(Python)"

// Has no padding, so that it compares as bytes.
struct reef_activity_key {
    const struct reef_function *function; // of code, where samples tell it
    uint32_t region; // the call or the GPU's work; for code the innermost region. May be REEF_NONE
    uint32_t site;   // of the call or the launch; for code without a function, of the call that follows
    uint8_t kind;
    uint8_t traits;
    uint8_t from; // enum reef_memory, of a copy
    uint8_t to;
    uint32_t changes; // a bit for each what-if that makes it faster
};

struct reef_activity_totals {
    uint64_t time_ns; // on main threads and streams, waits included
    uint64_t count;   // of calls, or of pieces of work
    uint64_t messages;
    uint64_t repeats; // of those: with hardly any computing since the last to the same rank
    uint64_t bytes;   // sent or copied
};

static inline void reef_totals_add(struct reef_activity_totals *sum, const struct reef_activity_totals *part)
{
    sum->time_ns += part->time_ns;
    sum->count += part->count;
    sum->messages += part->messages;
    sum->repeats += part->repeats;
    sum->bytes += part->bytes;
}

enum reef_resource { REEF_ON_CPU, REEF_ON_GPU, REEF_ON_NETWORK };
extern const char *const reef_resource_names[];

struct reef_activity {
    struct reef_activity_key key;
    uint32_t id; // differs with the number of threads, so nothing may be ordered by it
    struct reef_activity_totals totals;

    // Known once the activities are named. Equal texts are the same pointer.
    const char *name;
    const char *where; // the function and line of the code or of the call; may be empty
    enum reef_resource on;
    uint32_t order;      // by name, and then by all else
    uint32_t name_order; // that of the first with its name
};

struct reef_activities;

struct reef_activities *reef_activities_new(void);
void reef_activities_free(struct reef_activities *activities);

// Threads may call these two at the same time.
struct reef_activity *reef_activity_of(struct reef_activities *activities,
                                       const struct reef_activity_key *key);
void reef_activity_add(struct reef_activities *activities, struct reef_activity *activity,
                       const struct reef_activity_totals *part);

// Unpacking adds that member's activities and totals.
void reef_activities_carry(struct reef_carrier *carrier, struct reef_activities *activities,
                           struct reef_names *names, uint32_t member);

// This member's id for each of that one's.
const uint32_t *reef_activity_ids_of(const struct reef_activities *activities, uint32_t member);

// Call after the last is added, and before those below.
void reef_activities_name(struct reef_activities *activities, const struct reef_trace *trace,
                          struct reef_names *names, const uint16_t *habits);

uint32_t reef_activity_count(const struct reef_activities *activities);
const struct reef_activity *reef_activity_at(const struct reef_activities *activities, uint64_t id);

// The same for all members of the crew.
const struct reef_activity *reef_activity_in_order(const struct reef_activities *activities, uint32_t order);

// The sampled function of code that has a region's name; else empty.
static inline const char *reef_function_within(const struct reef_activity *activity)
{
    return activity->key.function && activity->key.region != REEF_NONE ? activity->key.function->name : "";
}

// Whether it is a copy between the host and a device.
static inline bool reef_crosses_bus(const struct reef_activity *activity)
{
    const struct reef_activity_key *key = &activity->key;
    return key->kind == REEF_ACTIVITY_COPY && (key->from <= REEF_PINNED) != (key->to <= REEF_PINNED);
}

// A key in the making stays in registers as these, which are its bytes. Read from memory, they would have to
// wait for the stores of its fields.
struct reef_activity_words {
    uint64_t function;
    uint64_t place;
    uint64_t rest;
};
_Static_assert(sizeof(struct reef_activity_words) == sizeof(struct reef_activity_key), "the same bytes");

REEF_INLINE struct reef_activity_words reef_activity_words(const struct reef_activity_key *key)
{
    return (struct reef_activity_words){(uintptr_t)key->function, key->region | (uint64_t)key->site << 32,
                                        key->kind | (uint64_t)key->traits << 8 | (uint64_t)key->from << 16 |
                                            (uint64_t)key->to << 24 | (uint64_t)key->changes << 32};
}

// Its highest bits are the best.
REEF_INLINE uint32_t reef_activity_hash(struct reef_activity_words words)
{
    return (uint32_t)((words.place * 0xc2b2ae3d27d4eb4fULL +
                       (words.function + words.rest) * 0x9e3779b97f4a7c15ULL) >>
                      32);
}

#endif
