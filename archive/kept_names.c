#include "archive/kept_names.h"

static struct reef_key key_of(const char *module, uint64_t offset)
{
    return REEF_KEY(REEF_WIDE((uintptr_t)module), REEF_WIDE(offset));
}

struct reef_kept_place *reef_keep_place(struct reef_trace *trace, const char *module, uint64_t offset,
                                        uint32_t count)
{
    struct reef_key key = key_of(module, offset);
    g_hash_table_remove(trace->kept_places, &key);
    struct reef_kept_place *place =
        reef_keyed_ensure(trace->kept_places, key, sizeof *place + count * sizeof *place->lines);
    place->count = count;
    return place;
}

const struct reef_kept_place *reef_kept_place_at(const struct reef_trace *trace, const char *module,
                                                 uint64_t offset)
{
    return reef_keyed_find(trace->kept_places, key_of(module, offset));
}
