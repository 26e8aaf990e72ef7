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

static bool visit_frame(struct reef_frame_file *file, ZSTD_DCtx *zstd, reef_definition_visitor *visit,
                        void *context)
{
    const struct reef_frame_header *header = &file->header;
    g_autofree uint8_t *payload = g_malloc(header->stored_size + 1ULL);
    g_autofree uint8_t *expanded = g_malloc(header->expanded_size + 1ULL);
    if (!reef_frame_file_read(file, file->offset + header->header_size, payload, header->stored_size) ||
        !reef_frame_expand(zstd, header, payload, expanded))
        return false;
    for (struct reef_bytes bytes = {expanded, expanded + header->expanded_size, false};
         reef_bytes_left(&bytes);)
        if (!visit_one(&bytes, visit, context))
            return false;
    return true;
}

bool reef_read_definitions(const char *stem, ZSTD_DCtx *zstd, reef_definition_visitor *visit, void *context,
                           struct reef_definition_file *summary, GError **error)
{
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, stem, REEF_DEFINITIONS_SUFFIX, error))
        return false;
    *summary = (struct reef_definition_file){.size = file.size};
    while (reef_frame_file_next(&file))
        if (file.header.kind == REEF_FRAME_DEFINITIONS && !visit_frame(&file, zstd, visit, context))
            summary->damaged_spans++;
    summary->damaged_spans += file.damaged_spans;
    summary->ends_cut = file.ends_cut;
    reef_frame_file_close(&file);
    return true;
}
