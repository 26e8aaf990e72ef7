// Carries parcels between the members of a crew, and ends them all when one fails. See archive/crew.h.
#ifndef REEF_COURIER_H
#define REEF_COURIER_H

#include "archive/mpi_module.h"

#include <glib.h>

enum reef_courier_tag {
    REEF_TAG_FAILURE,
    REEF_TAG_DIRECT,
    REEF_TAG_TOGETHER,
    REEF_TAG_QUESTION,
    REEF_TAG_FIRST_ANSWER,
    REEF_TAG_LAST = 32767, // all that MPI promises
};

// After a failure, a thread of each member calls `abandon`, with the message if it is the chief, and then
// ends the process with `status`.
struct reef_courier_failure {
    void (*abandon)(const char *message);
    int status;
};

// False, with MPI finished again, if it cannot serve threads or connects no other process.
bool reef_courier_open(const struct reef_mpi_module *module, struct reef_courier_failure failure);
// All members close together, once every parcel has been received.
void reef_courier_close(void);

// That of one member, while the courier is closed.
const struct reef_mpi_world *reef_courier_world(void);

// Has all members ended soon. From now on, this one's threads stop wherever they use the courier.
void reef_courier_fail(const char *message);

// Any thread may call these, but no two at once with the same member and tag.

// The parcel must stay as it is until the delivery has been awaited.
struct reef_delivery *reef_courier_send(uint32_t member, int tag, const GByteArray *parcel);
void reef_courier_await(struct reef_delivery *delivery);
bool reef_courier_has_delivered(struct reef_delivery *delivery); // then awaiting takes no time
GByteArray *reef_courier_receive(uint32_t member, int tag);

// Whether anybody has sent a parcel with that tag, and who.
bool reef_courier_peek(int tag, uint32_t *member);

// One turn of a wait that began at that monotonic time. There may be more members than cores, so it sleeps.
void reef_courier_pause(int64_t since_us);

#endif
