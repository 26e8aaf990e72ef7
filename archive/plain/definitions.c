#include "archive/plain/definitions.h"

#include "archive/keyed.h"

struct reef_otf2_definitions *reef_otf2_definitions_new(void)
{
    struct reef_otf2_definitions *definitions = g_new0(struct reef_otf2_definitions, 1);
#define X(kind, fields) \
    definitions->kind##s.all = g_array_sized_new(FALSE, FALSE, sizeof(struct reef_otf2_##kind), 1);
    REEF_OTF2_KINDS(X)
#undef X
    definitions->properties = g_array_sized_new(FALSE, FALSE, sizeof(struct reef_otf2_property), 1);
    definitions->memory = g_ptr_array_new_with_free_func(g_free);
    return definitions;
}

static void clear_list(struct reef_otf2_list *list)
{
    g_array_unref(list->all);
    reef_id_table_clear(&list->positions);
}

void reef_otf2_definitions_free(struct reef_otf2_definitions *definitions)
{
#define X(kind, fields) clear_list(&definitions->kind##s);
    REEF_OTF2_KINDS(X)
#undef X
    g_array_unref(definitions->properties);
    g_ptr_array_unref(definitions->memory);
    g_free(definitions);
}

static const void *element_at(const struct reef_otf2_list *list, size_t position)
{
    return list->all->data + position * g_array_get_element_size(list->all);
}

static void index_list(struct reef_otf2_list *list)
{
    GArray *pairs = reef_id_pairs_new();
    for (guint i = 0; i < list->all->len; i++)
        reef_id_pairs_add(pairs, *(const uint64_t *)element_at(list, i), i);
    list->positions = reef_id_table_of(pairs);
}

static int by_owner(const void *left, const void *right)
{
    const struct reef_otf2_property *a = left;
    const struct reef_otf2_property *b = right;
    return a->owner != b->owner ? reef_compare(a->owner, b->owner) : reef_compare(a->id, b->id);
}

void reef_otf2_definitions_index(struct reef_otf2_definitions *definitions)
{
#define X(kind, fields) index_list(&definitions->kind##s);
    REEF_OTF2_KINDS(X)
#undef X
    g_array_sort(definitions->properties, by_owner);
}

const void *reef_otf2_list_find(const struct reef_otf2_list *list, uint64_t id)
{
    uint32_t position = reef_id_table_find(&list->positions, id);
    return position == REEF_NONE ? NULL : element_at(list, position);
}

const char *reef_otf2_text(const struct reef_otf2_definitions *definitions, uint64_t string)
{
    const struct reef_otf2_string *defined = REEF_DEFINED(definitions, string, string);
    return defined ? defined->text : "";
}

const struct reef_otf2_property *reef_otf2_properties(const struct reef_otf2_definitions *definitions,
                                                      enum reef_otf2_owner owner, uint64_t id, size_t *count)
{
    const struct reef_otf2_property wanted = {.owner = owner, .id = id};
    const struct reef_otf2_property *all = (const void *)definitions->properties->data;
    size_t length = definitions->properties->len;
    const struct reef_otf2_property *first = bsearch(&wanted, all, length, sizeof wanted, by_owner);
    while (first && first > all && by_owner(first - 1, &wanted) == 0)
        first--;
    for (*count = 0; first && first + *count < all + length && by_owner(first + *count, &wanted) == 0;)
        ++*count;
    return first;
}

static const struct reef_otf2_property *find_property(const struct reef_otf2_definitions *definitions,
                                                      enum reef_otf2_owner owner, uint64_t id,
                                                      const char *name, OTF2_Type type)
{
    size_t count;
    const struct reef_otf2_property *all = reef_otf2_properties(definitions, owner, id, &count);
    for (size_t i = 0; i < count; i++)
        if (all[i].type == type && strcmp(reef_otf2_text(definitions, all[i].name), name) == 0)
            return &all[i];
    return NULL;
}

uint64_t reef_otf2_number_property(const struct reef_otf2_definitions *definitions,
                                   enum reef_otf2_owner owner, uint64_t id, const char *name)
{
    const struct reef_otf2_property *found = find_property(definitions, owner, id, name, OTF2_TYPE_UINT64);
    return found ? found->value : 0;
}

const char *reef_otf2_text_property(const struct reef_otf2_definitions *definitions,
                                    enum reef_otf2_owner owner, uint64_t id, const char *name)
{
    const struct reef_otf2_property *found = find_property(definitions, owner, id, name, OTF2_TYPE_STRING);
    return found ? reef_otf2_text(definitions, found->value) : NULL;
}

bool reef_walk_definitions(const GByteArray *file, uint64_t chunk_size, reef_record_visitor *visit,
                           void *context)
{
    for (uint64_t start = 0; start + REEF_CHUNK_HEADER_SIZE < file->len; start += chunk_size) {
        const uint8_t *header = file->data + start;
        struct reef_bytes chunk = {header + REEF_CHUNK_HEADER_SIZE,
                                   file->data + MIN(start + chunk_size, file->len), false};
        if (header[0] != REEF_CHUNK_HEADER || header[1] != REEF_LITTLE_ENDIAN_MARK)
            return false;
        for (uint8_t type; (type = (uint8_t)reef_read_fixed(&chunk, 1)) != REEF_END_OF_CHUNK;) {
            if (type <= REEF_CHUNK_HEADER)
                return type == REEF_END_OF_FILE;
            struct reef_bytes fields = reef_read_body(&chunk);
            if (fields.failed || !visit(context, type, fields))
                return false;
        }
    }
    return false;
}
