#include "archive/definition_file.h"

#include "archive/frame_file.h"
#include "archive/parcel.h"

enum { MOST_TEXTS = 1 << 16, MOST_BYTES = 1 << 30, FEW = 32 };

static bool visit_one(struct reef_bytes *bytes, reef_definition_visitor *visit, void *context)
{
    struct reef_definition definition = {.type = (enum reef_definition_type)reef_unpack(bytes, 4)};
    uint64_t number_count = reef_unpack(bytes, 8);
    uint64_t text_count = reef_unpack(bytes, 8);
    if (number_count > reef_bytes_left(bytes) || text_count > MIN(reef_bytes_left(bytes), MOST_TEXTS))
        return false;

    uint64_t few_numbers[FEW];
    const char *few_texts[FEW];
    g_autofree uint64_t *many_numbers = number_count > FEW ? g_new(uint64_t, number_count) : NULL;
    g_autofree const char **many_texts = text_count > FEW ? g_new(const char *, text_count) : NULL;
    uint64_t *numbers = many_numbers ? many_numbers : few_numbers;
    const char **texts = many_texts ? many_texts : few_texts;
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

// A parcel has frames, each after its header, then an empty header, the pending definitions, and the summary.
static bool fetch_frame(struct reef_frame_file *file, GByteArray *parcel)
{
    guint start = parcel->len;
    REEF_PUT(parcel, file->header);
    g_byte_array_set_size(parcel, parcel->len + file->header.stored_size);
    if (reef_frame_file_read(file, file->offset + file->header.header_size,
                             parcel->data + start + sizeof file->header, file->header.stored_size))
        return true;
    g_byte_array_set_size(parcel, start);
    return false;
}

bool reef_fetch_definitions(const char *stem, const struct reef_pending *pending, GByteArray *parcel,
                            GError **error)
{
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, stem, REEF_DEFINITIONS_SUFFIX, error))
        return false;
    struct reef_definition_file summary = {.size = file.size};
    uint64_t frames_end = 0;
    while (parcel->len <= MOST_BYTES && reef_frame_file_next(&file)) {
        frames_end = file.next;
        if (file.header.kind == REEF_FRAME_DEFINITIONS)
            summary.damaged_spans += !fetch_frame(&file, parcel);
    }
    if (!reef_frame_file_close(&file, error))
        return false;
    if (parcel->len > MOST_BYTES)
        return reef_fail(error, "%s" REEF_DEFINITIONS_SUFFIX ": past the limit of 1 GiB of definitions",
                         stem);
    REEF_PUT(parcel, (struct reef_frame_header){0});
    bool counts = pending && frames_end <= reef_pending_offset(pending);
    reef_put_block(parcel, counts ? pending->bytes : NULL, counts ? reef_pending_size(pending) : 0);
    summary.damaged_spans += file.damaged_spans;
    summary.ends_cut = file.ends_cut || (counts && frames_end < reef_pending_offset(pending));
    REEF_PUT(parcel, summary);
    return true;
}

void reef_visit_definitions(struct reef_bytes fetched, ZSTD_DCtx *zstd, reef_definition_visitor *visit,
                            void *context, struct reef_definition_file *summary)
{
    memcpy(summary, fetched.end - sizeof *summary, sizeof *summary);
    struct reef_frame_header header;
    for (REEF_TAKE(&fetched, header); header.kind == REEF_FRAME_DEFINITIONS; REEF_TAKE(&fetched, header)) {
        g_autofree uint8_t *payload = g_malloc(header.expanded_size + 1ULL);
        summary->damaged_spans +=
            !reef_frame_expand(zstd, &header, reef_take_bytes(&fetched, header.stored_size), payload) ||
            !visit_all(payload, header.expanded_size, visit, context);
    }
    struct reef_bytes pending = reef_take_block(&fetched);
    summary->damaged_spans += !visit_all(pending.at, reef_bytes_left(&pending), visit, context);
}

bool reef_read_definitions(const char *stem, const struct reef_pending *pending, ZSTD_DCtx *zstd,
                           reef_definition_visitor *visit, void *context,
                           struct reef_definition_file *summary, GError **error)
{
    g_autoptr(GByteArray) fetched = g_byte_array_new();
    if (!reef_fetch_definitions(stem, pending, fetched, error))
        return false;
    reef_visit_definitions(reef_bytes_of(fetched), zstd, visit, context, summary);
    return true;
}
