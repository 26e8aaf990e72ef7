// Protocol Buffers' wire format, as far as a writer of numbers, texts and nested messages needs it.
#ifndef REEF_PROTOBUF_H
#define REEF_PROTOBUF_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum reef_wire_type { REEF_WIRE_VARINT = 0, REEF_WIRE_FIXED64 = 1, REEF_WIRE_LENGTH = 2 };
enum { REEF_LONGEST_VARINT = 10 };

static inline size_t reef_pb_encode(char *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (char)(value | 0x80);
    out[size++] = (char)value;
    return size;
}

static inline void reef_pb_varint(GString *out, uint64_t value)
{
    size_t at = out->len;
    if (at + REEF_LONGEST_VARINT >= out->allocated_len)
        g_string_set_size(out, at + REEF_LONGEST_VARINT);
    out->len = at + reef_pb_encode(out->str + at, value);
}

static inline void reef_pb_number(GString *out, unsigned field, uint64_t value)
{
    reef_pb_varint(out, field << 3 | REEF_WIRE_VARINT);
    reef_pb_varint(out, value);
}

static inline void reef_pb_fixed(GString *out, unsigned field, uint64_t value)
{
    reef_pb_varint(out, field << 3 | REEF_WIRE_FIXED64);
    g_string_append_len(out, (const char *)&value, sizeof value);
}

// Strict readers refuse a whole file for one text that is not UTF-8.
static inline void reef_pb_text(GString *out, unsigned field, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    reef_pb_varint(out, field << 3 | REEF_WIRE_LENGTH);
    reef_pb_varint(out, strlen(valid));
    g_string_append(out, valid);
}

// Returns what reef_pb_close needs.
static inline size_t reef_pb_open(GString *out, unsigned field)
{
    reef_pb_varint(out, field << 3 | REEF_WIRE_LENGTH);
    reef_pb_varint(out, 0);
    return out->len;
}

static inline void reef_pb_close(GString *out, size_t start)
{
    char length[REEF_LONGEST_VARINT];
    size_t size = reef_pb_encode(length, out->len - start);
    out->str[start - 1] = length[0];
    if (size > 1)
        g_string_insert_len(out, (gssize)start, length + 1, (gssize)size - 1);
}

#endif
