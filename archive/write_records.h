// The records with several fields that collectors write. Those of one field use reef_pen_short_record.
#ifndef REEF_WRITE_RECORDS_H
#define REEF_WRITE_RECORDS_H

#include "archive/block.h"

struct reef_envelope {
    uint32_t peer;
    uint32_t comm;
    uint32_t tag;
};

struct reef_collective {
    uint8_t operation;
    uint32_t comm;
    uint32_t root;
    uint64_t sent;
    uint64_t received;
};

// MpiSend, MpiRecv, MpiIsend or MpiIrecv; the last two carry the request.
REEF_INLINE void reef_write_message(struct reef_pen *pen, enum reef_record type,
                                    struct reef_envelope envelope, uint64_t bytes, uint32_t request)
{
    uint8_t *fields = reef_pen_begin(pen, type);
    reef_pen_number(pen, envelope.peer);
    reef_pen_number(pen, envelope.comm);
    reef_pen_number(pen, envelope.tag);
    reef_pen_number(pen, bytes);
    if (type == REEF_MPI_ISEND || type == REEF_MPI_IRECV)
        reef_pen_number(pen, request);
    reef_pen_end(pen, fields);
}

REEF_INLINE void reef_write_receive_request(struct reef_pen *pen, struct reef_envelope wanted,
                                            uint32_t request)
{
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_PEER, wanted.peer);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_TAG, wanted.tag);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_COMM, wanted.comm);
    reef_pen_end(pen, list);
    reef_pen_short_record(pen, REEF_MPI_IRECV_REQUEST, request);
}

// Names, on the next record, a collective operation whose end may never come.
REEF_INLINE void reef_write_pending_collective(struct reef_pen *pen, const struct reef_collective *collective)
{
    uint8_t *list = reef_pen_attributes(pen);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_OPERATION, collective->operation);
    reef_pen_attribute(pen, list, REEF_ATTRIBUTE_COMM, collective->comm);
    if (collective->root != REEF_NONE)
        reef_pen_attribute(pen, list, REEF_ATTRIBUTE_PEER, collective->root);
    reef_pen_end(pen, list);
}

// MpiCollectiveEnd, or NonBlockingCollectiveComplete, which carries the request.
REEF_INLINE void reef_write_collective(struct reef_pen *pen, enum reef_record type,
                                       const struct reef_collective *collective, uint32_t request)
{
    uint8_t *fields = reef_pen_begin(pen, type);
    reef_pen_byte(pen, collective->operation);
    reef_pen_number(pen, collective->comm);
    reef_pen_number(pen, collective->root);
    reef_pen_number(pen, collective->sent);
    reef_pen_number(pen, collective->received);
    if (type == REEF_COLLECTIVE_COMPLETE)
        reef_pen_number(pen, request);
    reef_pen_end(pen, fields);
}

// Any record with a length, by its layout: the slower way, for the rarer ones. By value, so that the
// caller's pen can stay in registers.
struct reef_pen reef_write_fields(struct reef_pen pen, enum reef_record type, const uint64_t *fields,
                                  size_t count);

#define REEF_WRITE(pen, type, ...) (*(pen) = reef_write_fields(*(pen), type, REEF_NUMBERS(__VA_ARGS__)))

// Expands to a pointer and a count.
#define REEF_NUMBERS(...) \
    (const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

#endif
