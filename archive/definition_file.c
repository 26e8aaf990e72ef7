#include "archive/definition_file.h"

#include "archive/frame_file.h"

enum { MOST_TEXTS = 1 << 16 };

static bool visit_one(struct reef_bytes *bytes, reef_definition_visitor *visit, void *context)
{
    struct reef_definition definition = {.type = (enum reef_definition_type)reef_unpack(bytes, 4)};
    uint64_t number_count = reef_unpack(bytes, 8);
    uint64_t text_count = reef_unpack(bytes, 8);
    if (number_count > reef_bytes_left(bytes) || text_count > MIN(reef_bytes_left(bytes), MOST_TEXTS))
        return false;

    g_autofree uint64_t *numbers = g_new(uint64_t, number_count + 1);
    g_autofree const char **texts = g_new(const char *, text_count + 1);
    for (size_t i = 0; i < number_count; i++)
        numbers[i] = reef_unpack(bytes, 8);
    for (size_t i = 0; i < text_count; i++) {
        const uint8_t *end = memchr(bytes->at, 0, MIN(reef_bytes_left(bytes), REEF_MAX_NAME + 1));
        if (!end)
            return false;
        texts[i] = (const char *)bytes->at;
        bytes->at = end + 1;
    }
    if (bytes->failed)
        return false;

    definition.numbers = numbers;
    definition.number_count = number_count;
    definition.texts = texts;
    definition.text_count = text_count;
    visit(context, &definition);
    return true;
}

static bool visit_all(const uint8_t *payload, size_t size, reef_definition_visitor *visit, void *context)
{
    for (struct reef_bytes bytes = {payload, payload + size, false}; reef_bytes_left(&bytes);)
        if (!visit_one(&bytes, visit, context))
            return false;
    return true;
}

bool reef_read_definitions(const char *stem, const struct reef_pending *pending, ZSTD_DCtx *zstd,
                           reef_definition_visitor *visit, void *context,
                           struct reef_definition_file *summary, GError **error)
{
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, stem, REEF_DEFINITIONS_SUFFIX, error))
        return false;
    *summary = (struct reef_definition_file){.size = file.size};
    uint64_t frames_end = 0;
    while (reef_frame_file_next(&file)) {
        frames_end = file.next;
        if (file.header.kind != REEF_FRAME_DEFINITIONS)
            continue;
        g_autofree uint8_t *payload = reef_frame_file_expand(&file, zstd);
        summary->damaged_spans += !payload || !visit_all(payload, file.header.expanded_size, visit, context);
    }
    summary->damaged_spans += file.damaged_spans;
    summary->ends_cut = file.ends_cut;
    reef_frame_file_close(&file);
    if (pending && frames_end <= reef_pending_offset(pending)) {
        summary->damaged_spans += !visit_all(pending->bytes, reef_pending_size(pending), visit, context);
        summary->ends_cut |= frames_end < reef_pending_offset(pending);
    }
    return true;
}
