#include "viz-export/perfetto/details.h"

#include "archive/block.h"
#include "viz-export/view_messages.h"

static void detail_attribute(struct reef_packets *packets, const struct reef_trace *trace,
                             const struct reef_attribute *attribute)
{
    const char *name = reef_attribute_names[attribute->id];
    switch (attribute->type) {
    case OTF2_TYPE_STRING:
        reef_detail_text(packets, name, reef_string_at(trace, attribute->value));
        break;
    case OTF2_TYPE_REGION:
        reef_detail_text(packets, name, reef_region_at(trace, attribute->value)->name);
        break;
    case OTF2_TYPE_UINT32:
        if (attribute->value != REEF_NONE)
            reef_detail_number(packets, name, attribute->value);
        break;
    case OTF2_TYPE_UINT64:
        if (attribute->id == REEF_ATTRIBUTE_ADDRESS || attribute->id == REEF_ATTRIBUTE_FROM_ADDRESS ||
            attribute->id == REEF_ATTRIBUTE_TO_ADDRESS)
            reef_detail_address(packets, name, attribute->value);
        else
            reef_detail_number(packets, name, attribute->value);
        break;
    default:
        break;
    }
}

void reef_detail_attributes(struct reef_packets *packets, const struct reef_trace *trace,
                            const struct reef_event *event)
{
    for (unsigned i = 0; i < event->attribute_count; i++)
        detail_attribute(packets, trace, &event->attributes[i]);
}

static void add_message(struct reef_direction *direction, uint32_t peer, const struct reef_event *event)
{
    uint32_t tag = (uint32_t)event->field[REEF_MESSAGE_TAG];
    bool is_first = direction->messages++ == 0;
    direction->peer = is_first || direction->peer == peer ? peer : REEF_NONE;
    direction->tag = is_first || direction->tag == tag ? tag : REEF_NONE;
    direction->bytes += event->field[REEF_MESSAGE_BYTES];
}

void reef_traffic_add(struct reef_traffic *traffic, const struct reef_trace *trace, uint32_t location,
                      const struct reef_event *event)
{
    enum { FILE_BYTES = 1 };
    const uint64_t *field = event->field;
    if (reef_is_send(event) || reef_is_receive(event)) {
        uint32_t rank = reef_process_at(trace, reef_location_at(trace, location)->process)->rank;
        add_message(
            reef_is_send(event) ? &traffic->sent : &traffic->received,
            reef_comm_peer(reef_comm_at(trace, field[REEF_MESSAGE_COMM]), rank, field[REEF_MESSAGE_PEER]),
            event);
    }
    switch (event->type) {
    case REEF_MPI_COLLECTIVE_END:
    case REEF_COLLECTIVE_COMPLETE:
        traffic->comm = (uint32_t)field[REEF_COLLECTIVE_COMM] + 1;
        traffic->sent.bytes += field[REEF_COLLECTIVE_SENT];
        traffic->received.bytes += field[REEF_COLLECTIVE_RECEIVED];
        break;
    case REEF_RMA_COLLECTIVE_END:
        traffic->sent.bytes += field[REEF_WINDOW_COLLECTIVE_SENT];
        traffic->received.bytes += field[REEF_WINDOW_COLLECTIVE_RECEIVED];
        break;
    case REEF_RMA_PUT:
        traffic->sent.bytes += field[REEF_TRANSFER_BYTES];
        break;
    case REEF_RMA_GET:
        traffic->received.bytes += field[REEF_TRANSFER_BYTES];
        break;
    case REEF_IO_OPERATION_COMPLETE:
        traffic->file = (uint32_t)field[REEF_HANDLE_FIELD] + 1;
        traffic->file_bytes += field[FILE_BYTES];
        break;
    default:
        break;
    }
}

static void detail_direction(struct reef_packets *packets, const struct reef_direction *direction, bool sends)
{
    if (direction->bytes > 0 || direction->messages > 0)
        reef_detail_number(packets, sends ? "Bytes sent" : "Bytes received", direction->bytes);
    if (direction->messages > 1)
        reef_detail_number(packets, sends ? "Messages sent" : "Messages received", direction->messages);
    if (direction->messages > 0 && direction->peer != REEF_NONE)
        reef_detail_number(packets, sends ? "To rank" : "From rank", direction->peer);
    if (direction->messages > 0 && direction->tag != REEF_NONE)
        reef_detail_number(packets, sends ? "Tag sent" : "Tag received", direction->tag);
}

void reef_detail_traffic(struct reef_packets *packets, const struct reef_trace *trace,
                         const struct reef_traffic *traffic)
{
    detail_direction(packets, &traffic->sent, true);
    detail_direction(packets, &traffic->received, false);
    if (traffic->comm) {
        g_autofree char *label = reef_comm_label(trace, traffic->comm - 1);
        reef_detail_text(packets, "Communicator", label);
    }
    if (traffic->file) {
        reef_detail_text(packets, "File", reef_file_at(trace, traffic->file - 1)->path);
        reef_detail_number(packets, "File bytes", traffic->file_bytes);
    }
}
