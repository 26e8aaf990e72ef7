#include "archive/plain/packer.h"

#include "archive/frame.h"

#include <errno.h>

// Names repay a harder search, and are few beside the events.
enum { EVENTS_LEVEL = 3, OTHER_LEVEL = 9, USUAL_PLANES = 4 };

static void put(struct reef_packer *packer, const void *bytes, size_t size)
{
    if (!packer->cause && fwrite(bytes, 1, size, packer->out) != size)
        packer->cause = errno;
    packer->offset += size;
}

bool reef_packer_open(struct reef_packer *packer, const char *path, const char *first_line, GError **error)
{
    *packer = (struct reef_packer){.records = g_byte_array_new(),
                                   .path = g_strdup(path),
                                   .zstd = ZSTD_createCCtx(),
                                   .differences = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                   .frame = g_byte_array_new()};
    packer->out = fopen(path, "wxe");
    if (!packer->out)
        return reef_fail_errno(error, path, "write");
    put(packer, first_line, strlen(first_line));
    return true;
}

bool reef_packer_close(struct reef_packer *packer, GError **error)
{
    reef_packer_flush(packer);
    if (packer->out && fclose(packer->out) != 0 && !packer->cause)
        packer->cause = errno;
    errno = packer->cause;
    bool is_written = !packer->cause || reef_fail_errno(error, packer->path, "write");
    g_byte_array_unref(packer->records);
    g_byte_array_unref(packer->frame);
    g_array_unref(packer->differences);
    ZSTD_freeCCtx(packer->zstd);
    g_free(packer->path);
    return is_written;
}

static void append_planes(struct reef_packer *packer)
{
    struct reef_packed_header *header = &packer->header;
    const uint64_t *differences = (const void *)packer->differences->data;
    uint64_t all_bits = 0;
    header->stamps = (uint16_t)packer->differences->len;
    for (unsigned i = 0; i < header->stamps; i++)
        all_bits |= differences[i];
    header->planes = all_bits ? (uint8_t)((71 - __builtin_clzll(all_bits)) / 8) : 0;
    guint records = packer->records->len;
    header->expanded_size = records + (uint32_t)header->stamps * header->planes;
    uint8_t *out = g_byte_array_set_size(packer->records, header->expanded_size)->data + records;
    for (unsigned plane = 0, stamps = header->stamps; plane < header->planes; plane++)
        for (unsigned i = 0; i < stamps; i++)
            *out++ = (uint8_t)(differences[i] >> 8 * plane);
}

// Each column ends a block of zstd's, and so gets statistics of its own.
static void compress(struct reef_packer *packer)
{
    enum { WORTH_A_BLOCK = 64, BLOCK_HEADERS = 256 };
    struct reef_packed_header *header = &packer->header;
    size_t room = ZSTD_compressBound(header->expanded_size) + BLOCK_HEADERS;
    ZSTD_outBuffer out = {
        g_byte_array_set_size(packer->frame, (guint)(sizeof *header + room))->data + sizeof *header, room, 0};
    ZSTD_inBuffer in = {packer->records->data, 0, 0};
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel,
                           header->stamps ? EVENTS_LEVEL : OTHER_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(packer->zstd, header->expanded_size);
    for (int later = header->stamps >= WORTH_A_BLOCK ? header->planes : 0; later >= 0; later--) {
        in.size = header->expanded_size - (size_t)later * header->stamps;
        if (ZSTD_compressStream2(packer->zstd, &out, &in, later > 0 ? ZSTD_e_flush : ZSTD_e_end) != 0)
            packer->cause = ENOMEM;
    }
    header->stored_size = (uint32_t)out.pos;
}

void reef_packer_flush(struct reef_packer *packer)
{
    struct reef_packed_header *header = &packer->header;
    if (packer->records->len == 0)
        return;
    append_planes(packer);
    compress(packer);
    uint8_t *frame = memcpy(packer->frame->data, header, sizeof *header);
    size_t size = sizeof *header + header->stored_size;
    header->checksum = reef_checksum(frame + sizeof header->checksum, size - sizeof header->checksum);
    put(packer, memcpy(frame, header, sizeof *header), size);
    *header = (struct reef_packed_header){.base_ticks = packer->ticks};
    g_byte_array_set_size(packer->records, 0);
    g_array_set_size(packer->differences, 0);
}

void reef_packer_add_bytes(struct reef_packer *packer, const uint8_t *bytes, size_t size, size_t limit)
{
    while (size > 0) {
        size_t taken = MIN(size, limit - MIN(limit, packer->records->len));
        g_byte_array_append(packer->records, bytes, (guint)taken);
        if (packer->records->len >= limit)
            reef_packer_flush(packer);
        bytes += taken;
        size -= taken;
    }
}

// Takes timestamps and whole events until the frame is full. The first may be of any size.
static void fill_frame(struct reef_packer *packer, struct reef_bytes *chunk, size_t limit)
{
    size_t filled = packer->records->len;
    size_t stamps = 0;
    size_t first_size =
        reef_begins_event(*chunk->at) ? reef_event_size(chunk->at, reef_bytes_left(chunk)) : 0;
    uint8_t *records = g_byte_array_set_size(packer->records, (guint)(filled + limit + first_size))->data;
    uint64_t *differences = (void *)g_array_set_size(packer->differences, UINT16_MAX)->data;
    for (size_t left, start = filled; (left = reef_bytes_left(chunk)) > 0;) {
        bool is_stamp = *chunk->at == REEF_TIMESTAMP;
        size_t size = is_stamp ? REEF_TIMESTAMP_SIZE : reef_event_size(chunk->at, left);
        bool is_full =
            filled > start && (filled + size + USUAL_PLANES * stamps > limit || stamps == UINT16_MAX);
        if (is_full || size > left || !(is_stamp || reef_begins_event(*chunk->at)))
            break;
        if (is_stamp) {
            uint64_t ticks;
            memcpy(&ticks, chunk->at + 1, sizeof ticks);
            if (packer->ticks == 0 && stamps == 0)
                packer->ticks = packer->header.base_ticks = ticks;
            differences[stamps++] = ticks - packer->ticks;
            packer->ticks = ticks;
            records[filled++] = REEF_TIMESTAMP;
        } else {
            filled = (size_t)((uint8_t *)mempcpy(records + filled, chunk->at, size) - records);
        }
        chunk->at += size;
    }
    g_byte_array_set_size(packer->records, (guint)filled);
    g_array_set_size(packer->differences, (guint)stamps);
}

static bool begins_record(const struct reef_bytes *chunk)
{
    size_t left = reef_bytes_left(chunk);
    if (left == 0 || *chunk->at == REEF_TIMESTAMP)
        return left >= REEF_TIMESTAMP_SIZE;
    return reef_begins_event(*chunk->at) && reef_event_size(chunk->at, left) <= left;
}

void reef_packer_add_chunk(struct reef_packer *packer, const uint8_t *bytes, size_t size, size_t limit)
{
    reef_packer_flush(packer);
    packer->header = (struct reef_packed_header){.base_ticks = packer->ticks, .starts_chunk = true};
    packer->last_chunk = packer->offset;
    struct reef_bytes chunk = {bytes + MIN(size, REEF_CHUNK_HEADER_SIZE), bytes + size, false};
    g_byte_array_append(packer->records, bytes, (guint)(chunk.at - bytes));
    for (bool is_first = true; begins_record(&chunk); is_first = false) {
        if (!is_first)
            reef_packer_flush(packer);
        fill_frame(packer, &chunk, limit);
    }
    reef_packer_add_bytes(packer, chunk.at, reef_bytes_left(&chunk), limit);
    reef_packer_flush(packer);
}
