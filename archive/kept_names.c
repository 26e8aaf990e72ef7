#include "archive/kept_names.h"

#include "archive/definition_file.h"
#include "archive/load.h"

static struct reef_key key_of(const char *module, uint64_t offset)
{
    return REEF_KEY(REEF_WIDE((uintptr_t)module), REEF_WIDE(offset));
}

struct reef_kept_place *reef_keep_place(struct reef_trace *trace, const char *module, uint64_t offset,
                                        uint32_t count, uint32_t loop_count)
{
    struct reef_key key = key_of(module, offset);
    g_hash_table_remove(trace->kept_places, &key);
    struct reef_kept_place *place =
        reef_keyed_ensure(trace->kept_places, key,
                          sizeof *place + count * sizeof *place->lines + loop_count * sizeof(uint64_t));
    place->count = count;
    place->loop_count = loop_count;
    place->loop_tests = (uint64_t *)(place->lines + count);
    return place;
}

const struct reef_kept_place *reef_kept_place_at(const struct reef_trace *trace, const char *module,
                                                 uint64_t offset)
{
    return reef_keyed_find(trace->kept_places, key_of(module, offset));
}

struct reading {
    struct reef_loader *loader;
    GPtrArray *texts;
    const struct reef_definition *definition;
    size_t taken; // of its numbers
    bool is_damaged;
};

static uint64_t take_number(struct reading *reading)
{
    return reef_number(reading->definition, reading->taken++);
}

static const char *take_text(struct reading *reading)
{
    uint64_t id = take_number(reading);
    reading->is_damaged |= id >= reading->texts->len;
    return id < reading->texts->len ? reading->texts->pdata[id] : "";
}

static void take_line(struct reading *reading, struct reef_kept_line *line)
{
    line->name = take_text(reading);
    line->symbol = take_text(reading);
    line->module = take_text(reading);
    line->declared_file = take_text(reading);
    line->declared_line = (uint32_t)take_number(reading);
    line->file = take_text(reading);
    line->line = (uint32_t)take_number(reading);
    line->discriminator = (uint32_t)take_number(reading);
}

static void take_place(struct reading *reading)
{
    enum { LINE_NUMBERS = 8 };
    struct reef_trace *trace = reading->loader->trace;
    const char *module = take_text(reading);
    uint64_t offset = take_number(reading);
    bool is_users = take_number(reading);
    uint32_t count = (uint32_t)take_number(reading);
    uint32_t loop_count = (uint32_t)take_number(reading);
    reading->is_damaged |= count == 0 || reading->taken + (uint64_t)LINE_NUMBERS * count + loop_count >
                                             reading->definition->number_count;
    if (reading->is_damaged)
        return;
    struct reef_kept_place *place = reef_keep_place(trace, module, offset, count, loop_count);
    place->is_users = is_users;
    for (uint32_t i = 0; i < count; i++)
        take_line(reading, &place->lines[i]);
    for (uint32_t i = 0; i < loop_count; i++)
        place->loop_tests[i] = take_number(reading);
    if (reading->is_damaged)
        g_hash_table_remove(trace->kept_places, place);
}

static void visit(void *context, const struct reef_definition *definition)
{
    struct reading *reading = context;
    reading->definition = definition;
    reading->taken = 0;
    if (definition->type == REEF_DEFINE_KEPT_TEXTS) {
        reading->is_damaged |= reef_number(definition, 0) != reading->texts->len;
        for (size_t i = 0; !reading->is_damaged && i < definition->text_count; i++)
            g_ptr_array_add(reading->texts, (void *)reef_loader_text(reading->loader, definition->texts[i]));
    }
    while (definition->type == REEF_DEFINE_KEPT_PLACES && !reading->is_damaged &&
           reading->taken < definition->number_count)
        take_place(reading);
}

bool reef_load_kept_names(struct reef_loader *loader, GError **error)
{
    g_autofree char *stem = g_build_filename(loader->trace->path, REEF_NAMES_STEM, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    struct reading reading = {.loader = loader, .texts = texts};
    struct reef_definition_file file;
    if (!reef_read_definitions(stem, NULL, loader->zstd, visit, &reading, &file, error))
        return false;
    reef_loader_add_loss(
        loader, (struct reef_loss){
                    REEF_NONE, "damaged_names", reading.is_damaged || file.damaged_spans || file.ends_cut,
                    REEF_NAMES_FILE " is cut short or damaged, so some names need the binaries", false});
    return true;
}
