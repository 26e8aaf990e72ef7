#include "analyzer/clocks/sign_file.h"

#include "analyzer/store/time_steps.h"
#include "archive/nameless_file.h"

enum { LARGEST_SIGN = 1 + 5 * REEF_PACKED_MAX, USUAL_SIGN = 14, DUTY_SHIFT = 4, AWAITED_SHIFT = 7 };

struct cursor {
    uint64_t offset;
    uint64_t end;
    uint64_t last_ns;
};

struct reef_sign_file {
    FILE *file;
    uint64_t room; // that is left in it
    bool is_full;
    uint32_t first_process;
    uint8_t buffer[REEF_MOST_SIGNS * LARGEST_SIGN];
    char unwritten[128 << 10]; // with its own buffer, stdio would call the kernel for every 4 KiB
    struct cursor cursors[];
};

static uint8_t *encode(uint8_t *out, const struct reef_sign *sign, uint64_t *last_ns)
{
    *out++ = (uint8_t)(sign->kind | sign->duty << DUTY_SHIFT | sign->was_awaited << AWAITED_SHIFT);
    out = reef_pack_time(reef_pack(out, sign->comm), last_ns, sign->time_ns);
    if (sign->kind < REEF_SIGN_COLLECTIVE)
        out = reef_pack(reef_pack(out, sign->peer), sign->tag);
    if (sign->kind == REEF_SIGN_COLLECTIVE)
        return reef_pack(out, sign->time_ns - sign->since_ns);
    return sign->kind > REEF_SIGN_RECEIVE ? reef_pack(out, sign->count) : out;
}

static struct reef_sign decode(struct reef_bytes *bytes, uint64_t *last_ns)
{
    uint8_t head = *bytes->at++;
    struct reef_sign sign = {.kind = head & ((1 << DUTY_SHIFT) - 1),
                             .duty = head >> DUTY_SHIFT & REEF_DUTY_MEETS,
                             .was_awaited = head >> AWAITED_SHIFT};
    sign.comm = (uint32_t)reef_unpack(bytes, 4);
    sign.time_ns = reef_unpack_time(bytes, last_ns);
    if (sign.kind < REEF_SIGN_COLLECTIVE) {
        sign.peer = (uint32_t)reef_unpack(bytes, 4);
        sign.tag = (uint32_t)reef_unpack(bytes, 4);
    }
    if (sign.kind > REEF_SIGN_RECEIVE)
        sign.count = reef_unpack(bytes, 8);
    if (sign.kind == REEF_SIGN_COLLECTIVE)
        sign.since_ns = sign.time_ns - sign.count;
    return sign;
}

// Returns the bytes that they take.
static uint64_t write_signs(struct reef_sign_file *file, struct reef_reading *reading, uint32_t process)
{
    struct reef_sign_reader reader = {.trace = reading->trace,
                                      .process = reef_process_at(reading->trace, process)};
    struct reef_sign signs[REEF_MOST_SIGNS];
    uint64_t size = 0;
    for (uint64_t last_ns = 0; !reader.has_ended;) {
        uint32_t count = reef_read_signs(&reader, reading, signs, REEF_LARGEST_BATCH);
        uint8_t *end = file->buffer;
        for (uint32_t i = 0; i < count; i++)
            end = encode(end, &signs[i], &last_ns);
        size_t length = (size_t)(end - file->buffer);
        file->is_full =
            file->is_full || length > file->room || fwrite(file->buffer, 1, length, file->file) != length;
        file->room -= length;
        size += length;
    }
    return size;
}

struct reef_sign_file *reef_sign_file_new(struct reef_reading *reading, struct reef_share processes)
{
    struct reef_sign_file *file =
        g_malloc(sizeof *file + (processes.end - processes.first) * sizeof(struct cursor));
    file->file = reef_open_nameless_file();
    if (file->file)
        (void)setvbuf(file->file, file->unwritten, _IOFBF, sizeof file->unwritten);
    file->room = reef_largest_file();
    file->is_full = !file->file;
    file->first_process = processes.first;
    uint64_t offset = 0;
    for (uint32_t i = processes.first; i < processes.end && !file->is_full; i++) {
        uint64_t size = write_signs(file, reading, i);
        file->cursors[i - processes.first] = (struct cursor){offset, offset + size, 0};
        offset += size;
    }
    if (file->is_full || fflush(file->file) != 0)
        g_clear_pointer(&file, reef_sign_file_free);
    return file;
}

void reef_sign_file_free(struct reef_sign_file *file)
{
    g_clear_pointer(&file->file, fclose);
    g_free(file);
}

uint32_t reef_sign_file_read(struct reef_sign_file *file, uint32_t process, struct reef_sign *out,
                             uint32_t wanted, bool *has_ended)
{
    struct cursor *cursor = &file->cursors[process - file->first_process];
    size_t size = MIN(cursor->end - cursor->offset, wanted * USUAL_SIGN + LARGEST_SIGN);
    reef_read_back(file->file, file->buffer, size, cursor->offset);
    size_t spare = cursor->offset + size == cursor->end ? 0 : LARGEST_SIGN;
    struct reef_bytes bytes = {file->buffer, file->buffer + size, false};
    uint32_t count = 0;
    while (count < wanted && reef_bytes_left(&bytes) > spare)
        out[count++] = decode(&bytes, &cursor->last_ns);
    cursor->offset += (uint64_t)(bytes.at - file->buffer);
    *has_ended = cursor->offset == cursor->end;
    return count;
}
