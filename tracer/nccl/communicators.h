// NCCL's communicators. Their members know them by the same identity with no message between them: a hash of
// the unique id, or of the parent's identity and the way it was split.
#ifndef REEF_NCCL_COMMUNICATORS_H
#define REEF_NCCL_COMMUNICATORS_H

#include <stdbool.h>
#include <stdint.h>

struct reef_nccl_comm {
    uint32_t size; // 0 if the communicator is not known
    uint32_t rank;
    uint32_t id;
    uint32_t window;
};

// Set `is_ready` once a call on it has succeeded: NCCL can then be asked for what its creation did not tell.
struct reef_nccl_comm reef_nccl_comm_of(void *handle, bool is_ready);

#endif
