// A map from a 64-bit key to a pointer, on libc's balanced tree. For slow paths; the caller locks.
#ifndef REEF_MAP_H
#define REEF_MAP_H

#include <stddef.h>
#include <stdint.h>

// Start from all zeros. A value's first member must be its uint64_t key.
struct reef_map {
    void *root;
};

void *reef_map_find(const struct reef_map *map, uint64_t key);

// Finds the value, or adds one of `size` bytes that is zero but for its key. NULL if there is no memory.
void *reef_map_ensure(struct reef_map *map, uint64_t key, size_t size);

// Returns `value`, or NULL if there is no memory. The key must be new.
void *reef_map_add(struct reef_map *map, void *value);

// Takes the value out, and does not free it.
void reef_map_remove(struct reef_map *map, uint64_t key);

// Takes any one value out, or returns NULL.
void *reef_map_pop(struct reef_map *map);

#endif
