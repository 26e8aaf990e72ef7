// Reads a process's definitions.
#ifndef REEF_DEFINITION_FILE_H
#define REEF_DEFINITION_FILE_H

#include "archive/definition.h"
#include "archive/error.h"
#include "archive/live.h"

struct reef_definition_file {
    uint64_t size;
    uint64_t damaged_spans;
    bool ends_cut;
};

typedef void reef_definition_visitor(void *context, const struct reef_definition *definition);

// Calls `visit` for each definition, in order. `summary->size` is set before the first call.
// `pending` may be NULL, and counts unless the file has got its frame meanwhile.
bool reef_read_definitions(const char *stem, const struct reef_pending *pending, ZSTD_DCtx *zstd,
                           reef_definition_visitor *visit, void *context,
                           struct reef_definition_file *summary, GError **error);

// The same in two steps, for a member of the crew to take each. The first adds to the parcel.
bool reef_fetch_definitions(const char *stem, const struct reef_pending *pending, GByteArray *parcel,
                            GError **error);
void reef_visit_definitions(struct reef_bytes fetched, ZSTD_DCtx *zstd, reef_definition_visitor *visit,
                            void *context, struct reef_definition_file *summary);

// A definition from an older writer may be shorter: what it lacks is 0 or empty.
static inline uint64_t reef_number(const struct reef_definition *definition, size_t index)
{
    return index < definition->number_count ? definition->numbers[index] : 0;
}

static inline const char *reef_text(const struct reef_definition *definition, size_t index)
{
    return index < definition->text_count ? definition->texts[index] : "";
}

#endif
