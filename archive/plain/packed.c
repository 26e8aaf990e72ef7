#include "archive/plain/packed.h"

#include "archive/frame.h"
#include "archive/quick_decode.h"

bool reef_packed_header_is_sound(const struct reef_packed_header *header)
{
    return header->expanded_size > 0 && header->expanded_size <= REEF_LARGEST_PACKED_FRAME &&
           header->stored_size <= ZSTD_compressBound(REEF_LARGEST_PACKED_FRAME) &&
           header->planes <= sizeof(uint64_t) &&
           (size_t)header->stamps * (1 + header->planes) <= header->expanded_size;
}

bool reef_packed_expand(ZSTD_DCtx *zstd, const uint8_t *frame, GByteArray *buffer,
                        struct reef_columns *columns)
{
    struct reef_packed_header header;
    memcpy(&header, frame, sizeof header);
    size_t checked = sizeof header - sizeof header.checksum + header.stored_size;
    if (reef_checksum(frame + sizeof header.checksum, checked) != header.checksum)
        return false;
    size_t size = header.expanded_size;
    uint8_t *bytes = reef_quick_room(buffer, size);
    if (ZSTD_decompressDCtx(zstd, bytes, size, frame + sizeof header, header.stored_size) != size)
        return false;
    const uint8_t *times = bytes + size - (size_t)header.stamps * header.planes;
    *columns = (struct reef_columns){
        header, {bytes, times, false}, {times, header.stamps, header.stamps, header.planes}};
    return true;
}

bool reef_packed_join(struct reef_columns columns, GByteArray *out)
{
    struct reef_bytes *records = &columns.records;
    g_byte_array_set_size(out, (guint)(reef_bytes_left(records) + sizeof(uint64_t) * columns.stamps.count));
    uint8_t *to = out->data;
    const uint8_t *copied = records->at;
    uint64_t ticks = columns.header.base_ticks;
    if (columns.header.starts_chunk && columns.stamps.left > 0)
        records->at += MIN(REEF_CHUNK_HEADER_SIZE, reef_bytes_left(records));
    while (columns.stamps.left > 0) {
        size_t left = reef_bytes_left(records);
        bool is_stamp = left > 0 && *records->at == REEF_TIMESTAMP;
        size_t size = is_stamp || left == 0 ? 1 : reef_event_size(records->at, left);
        if (size > left)
            return false;
        records->at += size;
        if (is_stamp) {
            ticks += reef_next_difference(&columns.stamps);
            to = mempcpy(mempcpy(to, copied, (size_t)(records->at - copied)), &ticks, sizeof ticks);
            copied = records->at;
        }
    }
    memcpy(to, copied, (size_t)(records->end - copied));
    return true;
}
