#include "tracer/core/map.h"

#include <search.h>
#include <stdlib.h>

static int by_key(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void *reef_map_find(const struct reef_map *map, uint64_t key)
{
    void **node = tfind(&key, &map->root, by_key);
    return node ? *node : NULL;
}

void *reef_map_add(struct reef_map *map, void *value)
{
    return tsearch(value, &map->root, by_key) ? value : NULL;
}

void *reef_map_ensure(struct reef_map *map, uint64_t key, size_t size)
{
    uint64_t *value = reef_map_find(map, key);
    if (value || !(value = calloc(1, size)))
        return value;
    *value = key;
    if (reef_map_add(map, value))
        return value;
    free(value);
    return NULL;
}

void reef_map_remove(struct reef_map *map, uint64_t key)
{
    tdelete(&key, &map->root, by_key);
}

void *reef_map_pop(struct reef_map *map)
{
    uint64_t *value = map->root ? *(void **)map->root : NULL;
    if (value)
        reef_map_remove(map, *value);
    return value;
}
